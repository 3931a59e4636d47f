"""Gaps between groups, weak segments and losses to the champion, on synthetic data."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

import reportgen
from reportgen.rendering.metrics_csv import metrics_csv
from reportgen.rendering.renderer import Renderer
from tests.evaluation.building import codes, columns, report_of
from tests.rendering.reading import text_of

LOANS = {"report": {"per": {"cases": "applicants", "positive": "defaulters"}}}


def two_groups(a, b, settings=None, **arrays):
    """Each is (caught, missed, false alarms, cleared)."""
    cells = ((1, 0.9), (1, 0.1), (0, 0.9), (0, 0.1))
    runs = [
        (n, *cell, name) for name, four in (("A", a), ("B", b)) for n, cell in zip(four, cells, strict=True)
    ]
    label, score, groups = columns(runs)
    slices = {"thresholds": [0.5], "slices": {"g": {"column": "g", "reference": "A"}}}
    return report_of(label, score, slices | LOANS | (settings or {}), groups=groups, **arrays)


def page_one(report, language=None):
    return text_of(Renderer(report, language=language).html(), "decision")


def test_gaps_have_newcombe_s_interval_and_stand_in_the_csv():
    report = two_groups((400, 100, 30, 970), (2400, 600, 200, 800))
    group = next(each for each in report.slices[0].groups if each.name == "B")
    gap = group.gaps.at["0.5"]["fpr"]
    assert (gap.low, gap.high) == pytest.approx(confint_proportions_2indep(200, 1000, 30, 1000, "newcomb"))
    rows = {
        tuple(line.split(",")[2:6:3]): line.split(",")[6]
        for line in metrics_csv(report).decode().splitlines()
    }
    assert [
        float(rows[key]) for key in (("B", "fpr_gap"), ("B", "fpr_ratio"), ("", "fpr_ratio"))
    ] == pytest.approx([0.17, 20 / 3, 0.15])


def test_false_alarms_of_3_against_20_in_100_are_the_first_risk():
    report = two_groups((400, 100, 30, 970), (2400, 600, 200, 800))
    said = "Of 100 applicants that should be cleared, 20 are flagged in g “B”, against 3 in “A”."
    assert f"Main risk It raises more false alarms in one group. {said}" in page_one(report)
    groups = text_of(Renderer(report).html(), "slices")
    assert "False alarm rate by g runs from 20.0% for “B” to 3.0% for “A”" in groups
    assert "+17.0 pts" in groups


def test_the_group_with_twice_the_false_alarms_is_named_though_its_precision_is_the_higher():
    report = two_groups((160, 40, 500, 9500), (2400, 600, 700, 6300))
    named = {each.code: each.values["group"] for each in report.findings if each.values.get("metric")}
    assert named == {"unequal-errors": "B", "weak-group": "B"}
    assert "10 are flagged in g “B”, against 5 in “A”" in page_one(report)


def test_a_safe_group_is_not_weaker_for_its_few_positives():
    report = two_groups((80, 20, 500, 9500), (800, 200, 500, 9500))
    assert not {"weak-group", "unequal-errors"} & set(codes(report))


@pytest.mark.parametrize(
    ("gate", "status", "said"),
    [
        (
            {"metric": "fpr", "max_gap": 0.05},
            "fail",
            "between “g” groups must be at most 5 pts; the result is 17.0 pts",
        ),
        ({"metric": "fnr", "max_gap": 0.08}, "pass", "Must be at most 8 pts"),
        ({"metric": "fnr", "max_gap": 0.02}, "inconclusive", "too close to call"),
        (
            {"metric": "pass_rate", "min_ratio": 0.8},
            "fail",
            "must be at least 80%; the result is 49.1% for “B”",
        ),
        ({"metric": "fpr", "group": "A", "at_most": 0.05}, "pass", "flagged by mistake for g “A”"),
    ],
)
def test_gates_between_groups(gate, status, said):
    report = two_groups((400, 100, 30, 970), (2400, 600, 200, 800), {"gates": {"g": {"slice": "g", **gate}}})
    assert report.verdict == status
    assert said in page_one(report)


@pytest.mark.parametrize(
    ("b", "note"), [((0, 0, 10, 990), "undefined-group"), ((20, 0, 10, 990), "small-group")]
)
def test_no_gap_passes_over_a_group_that_cannot_be_judged(b, note):
    gate = {"metric": "fnr", "slice": "g", "max_gap": 0.9}
    label, score, groups = columns(
        [(500, 1, 0.9, name) for name in "AC"] + [(b[0], 1, 0.9, "B"), (sum(b[2:]), 0, 0.1, "B")]
    )
    report = report_of(label, score, {"gates": {"g": gate}}, groups=groups)
    assert (report.verdict, report.gates[0].note) == ("inconclusive", note)


def test_equal_groups_seldom_show_a_gap_and_a_gap_at_the_limit_seldom_passes():
    random, found, passes = np.random.default_rng(0), 0, 0
    groups, label = np.arange(2400) % 8, np.arange(2400) % 3 == 0
    gates = {"g": {"metric": "fpr", "slice": "g", "max_gap": 0.15}}
    for _ in range(60):
        wrong = random.random(2400) < 0.2
        found += "unequal-errors" in codes(report_of(label, label ^ wrong, groups=groups))
        wrong = random.random(2400) < np.where(groups == 0, 0.25, 0.1)
        passes += report_of(label, label ^ wrong, {"gates": gates}, groups=groups).verdict == "pass"
    assert max(found, passes) <= 3


def test_a_winner_that_clearly_loses_in_one_group_says_so():
    runs = [(700, 1, 1, 1, "A"), (250, 1, 1, 0, "A"), (50, 1, 0, 0, "A"), (900, 0, 0, 0, "A")]
    runs += [(130, 1, 1, 1, "B"), (60, 1, 0, 1, "B"), (10, 1, 0, 0, "B"), (200, 0, 0, 0, "B")]
    label, ours, theirs, groups = columns(runs)
    report = report_of(label, ours, LOANS, champion=theirs, groups=groups)
    assert report.comparison.difference.overall["recall"].low > 0
    said = "Of 100 defaulters, 35 are missed in g “B”, against 5 with the current model."
    assert f"Main risk It misses more defaulters in one group. {said}" in page_one(report)
    assert "Miss rate, in g “B” 35.0% 5.0%" in text_of(Renderer(report).html(), "champion")


def cases(random, rows):
    return pd.DataFrame(
        {
            "region": random.choice(list("abcde"), rows),
            "channel": random.choice(list("vwxyz") * 2 + [None], rows),
            "amount": random.lognormal(3, 1, rows),
            "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(0, 180, rows), "D"),
        }
    )


def outcomes(task, random, factor):
    wrong, rows = random.random(len(factor)) < 0.08 * factor, len(factor)
    if task == "regression":
        label = random.normal(100, 20, rows)
        return {"y": label, "p": label + random.normal(0, 3 * factor)}
    if task == "multilabel":
        names = np.array(["a", "b", "a|b"])
        label = random.integers(0, 3, rows)
        return {"y": names[label], "p": names[(label + wrong) % 3]}
    label = random.integers(0, 2 if task == "binary" else 3, rows)
    return {"y": label, "p": (label + wrong) % (label.max() + 1)}


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression", "multilabel"])
def test_every_task_finds_a_planted_segment_and_its_group(task):
    random = np.random.default_rng(1)
    table = cases(random, 30_000)
    planted = (table.region == "b") & (table.amount >= 47)
    explore = list(table)
    table = table.assign(**outcomes(task, random, np.where(planted, 6, 1)))
    settings = {"task": task, "explore": explore}
    report = reportgen.evaluate(table, settings, label="y", predicted="p", slices=["region"])
    (segment,) = report.segments
    assert (segment.conditions[0], segment.conditions[1][:10]) == ("region = b", "amount ≥ 4")
    assert segment.cases == pytest.approx(planted.sum(), rel=0.05)
    assert segment.figures["rows"].value == pytest.approx(segment.cases / 2, rel=0.1)
    assert [group.name for group in report.slices[0].groups if group.weak] == ["b"]
    for language in ("en", "zh"):
        html = Renderer(report, language=language).html()
        assert "region = b, amount ≥ 4" in text_of(html, "findings")
        # The segment lies in the weak group, so page 1 has one risk for both.
        assert (text_of(html, "decision").count("“b”"), "region = b" in text_of(html, "decision")) == (
            1,
            False,
        )


def test_with_no_weak_segment_one_is_seldom_reported_and_the_report_says_so():
    random = np.random.default_rng(2)
    table = cases(random, 3000)
    reports = [
        reportgen.evaluate(
            table.assign(**outcomes("binary", random, np.ones(3000))),
            {"explore": list(table)},
            label="y",
            predicted="p",
        )
        for _ in range(40)
    ]
    assert sum(bool(each.segments) for each in reports) <= 2
    assert "found no weak segment" in text_of(Renderer(reports[0]).html(), "slices")
