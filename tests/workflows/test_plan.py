"""What a test can show: `plan`, the supported limit in a report, and the limit that `init` proposes."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from statsmodels.stats.proportion import proportion_confint

import reportgen
from reportgen.errors import ReportgenError
from reportgen.rendering.renderer import Renderer
from tests.command.running import reportgen as command
from tests.rendering.reading import text_of

CATCHES = {"catches": {"metric": "recall", "at_least": 0.8}}


def caught(hits, positives, negatives=600):
    """A table whose recall at 0.5 is exactly this."""
    score = np.repeat([0.9, 0.3, 0.7, 0.1], [hits, positives - hits, 20, negatives - 20])
    return pd.DataFrame({"label": np.repeat([1, 0], [positives, negatives]), "score": score})


def exact_chance(recall, positives, limit):
    hits = np.arange(positives + 1)
    passes = proportion_confint(hits, positives, method="wilson")[0] >= limit
    return binom.pmf(hits[passes], positives, recall).sum()


def test_a_plan_for_a_rate_agrees_with_the_exact_binomial():
    table = caught(170, 200)
    (plan,) = reportgen.plan(table, gates=CATCHES, rows=3200)
    assert (plan.gate, plan.estimate) == ("catches", 0.85)
    assert plan.supported_limit == pytest.approx(proportion_confint(170, 200, method="wilson")[0])
    assert plan.chance == pytest.approx(exact_chance(0.85, 800, 0.8), abs=0.03)
    assert exact_chance(0.85, plan.rows_needed // 4, 0.8) == pytest.approx(0.8, abs=0.05)


def scored(rows=3000):
    random = np.random.default_rng(0)
    label, group = random.random(rows) < 0.3, random.choice(list("abc"), rows)
    new, old = 1 / (1 + np.exp(1 - 2 * label - random.normal(size=(2, rows))))
    split = np.where(np.arange(rows) % 3, "test", "later")
    table = pd.DataFrame({"label": label, "score": new, "old": old, "group": group, "part": split})
    return table.assign(score=table.score.mask(np.arange(rows) % 1500 == 1))


@pytest.mark.parametrize(
    ("gate", "key", "stricter"),
    [
        ({"metric": "recall"}, "at_least", 1),
        ({"metric": "fpr", "slice": "group"}, "at_most", -1),
        ({"metric": "roc_auc"}, "max_worsening", -1),
        ({"metric": "recall", "slice": "group"}, "max_gap", -1),
        ({"metric": "recall", "slice": "group"}, "min_ratio", 1),
        ({"metric": "brier", "dataset": "later"}, "at_most", -1),
        ({"metric": "recall", "against": "later"}, "max_worsening", -1),
        ({"metric": "recall", "basis": "estimate"}, "at_least", 1),
    ],
    ids=str,
)
def test_the_supported_limit_passes_and_no_stricter_one_does(gate, key, stricter):
    settings = {
        "data": {"score": "score", "missing": "drop", "where": {"part": "test"}},
        "datasets": {"later": {"where": {"part": "later"}}},
        "champion": {"score": "old"},
        "slices": {"group": {"column": "group"}},
    }
    (plan,) = reportgen.plan(scored(), settings, gates={"g": gate | {key: 0.5}})
    assert 0 <= plan.chance <= 1
    limits = {"at": plan.supported_limit, "beyond": plan.supported_limit + stricter * 1e-6}
    report = reportgen.evaluate(
        scored(), settings, gates={name: gate | {key: at} for name, at in limits.items()}
    )
    assert {each.name: each.status == "pass" for each in report.gates} == {"at": True, "beyond": False}


def test_every_group_must_pass_so_a_slice_needs_more_rows_than_its_worst_group():
    table = pd.concat([caught(170, 200).assign(group=name) for name in "abc"])
    gates = {
        "each": CATCHES["catches"] | {"slice": "group"},
        "one": CATCHES["catches"] | {"slice": "group", "group": "a"},
    }
    plans = {plan.gate: plan for plan in reportgen.plan(table, gates=gates, slices=["group"])}
    assert plans["each"].chance == pytest.approx(plans["one"].chance ** 3)
    assert plans["each"].rows_needed > 1.3 * plans["one"].rows_needed


def test_repeated_cases_need_more_rows_than_their_printed_interval_suggests():
    once = caught(180, 200).assign(id=range(800))
    (distinct,), (twice,) = (
        reportgen.plan(rows, gates=CATCHES, id="id") for rows in (once, pd.concat([once] * 2))
    )
    assert twice.rows_needed > 1.5 * distinct.rows_needed


def test_no_size_helps_a_model_that_misses_the_limit_or_a_pass_that_is_not_earned():
    (missed,) = reportgen.plan(caught(150, 200), gates=CATCHES)
    assert (missed.rows_needed, missed.chance < 0.01) == (None, True)
    (tuned,) = reportgen.plan(caught(190, 200), gates=CATCHES, thresholds={"t": {"best": "f1"}})
    assert tuned[2:] == (None, None, None)


@pytest.mark.parametrize(
    ("asked", "says"), [({"gates": CATCHES, "rows": 0}, '--rows: found "0"'), ({}, "gates: none")]
)
def test_what_cannot_be_planned_is_refused(asked, says):
    with pytest.raises(ReportgenError, match=says):
        reportgen.plan(caught(170, 200), **asked)


def test_the_command_prints_the_plan_and_writes_nothing():
    caught(170, 200).to_csv("p.csv", index=False)
    asked = ("plan", "p.csv", "--set", "gates.catches={metric: recall, at_least: 0.8}")
    (plan,) = json.loads(command(*asked, "--json").stdout)
    assert list(plan) == ["gate", "estimate", "supported_limit", "chance", "rows_needed"]
    said = command(*asked, "--rows", "3200").stdout
    assert "support: at least 79.3%" in said
    assert f"about {plan['rows_needed']:,}" in said
    assert "with 3,200 new cases: 9" in said
    assert "Choose the limits before the test" in said
    assert [each.name for each in Path().iterdir()] == ["p.csv"]


def test_an_inconclusive_gate_gives_its_supported_limit_rounded_to_the_safe_side():
    report = reportgen.evaluate(caught(170, 200), gates=CATCHES)
    assert report.gates[0].supported_limit == pytest.approx(0.79394, abs=1e-5)
    text = text_of(Renderer(report).html())
    assert "This test supports a limit of at least 79.3%." in text
    assert "Limits are chosen before the test." in text


@pytest.mark.parametrize(("hits", "positives", "limit"), [(190, 200, "0.8"), (30, 35, "0.7"), (0, 35, None)])
def test_init_proposes_only_a_limit_that_the_data_supports(hits, positives, limit):
    caught(hits, positives).to_csv("p.csv", index=False)
    command("init", "p.csv")
    text = Path("reportgen.yaml").read_text()
    assert re.findall(r"at_least: ([\d.]+)", text) == ([limit] if limit else [])
    if limit:
        Path("reportgen.yaml").write_text(re.sub(r"# (gates:|  good_enough)", r"\1", text))
        assert reportgen.evaluate(None, "reportgen.yaml").verdict == "pass"
