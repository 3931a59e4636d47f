"""A finding is a test too: it is rare without its fault, and it appears with it."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import expit

import reportgen
from benchmarks import false_alarms
from benchmarks.false_alarms import FACTS, LAST_PERIOD, SIMULATED, counted, is_shown_to_exceed
from benchmarks.sound_models import Design, Draw, plain_settings, settings_of
from reportgen.findings import KINDS, all_findings
from reportgen.rendering.renderer import Renderer
from tests.evaluation.building import FRAUD, codes, columns, report_of
from tests.rendering.reading import text_of


def table_of(design, seed=0):
    return Draw(design, np.random.default_rng(seed)).table()


def severities(report, code):
    return [each.severity for each in report.findings if each.code == code]


def test_every_finding_is_either_simulated_or_a_plain_fact():
    assert sorted([*SIMULATED, *FACTS]) == sorted([*KINDS, LAST_PERIOD])
    assert all(any(map(can_raise, false_alarms.DESIGNS)) for can_raise in SIMULATED.values())


def test_a_share_is_blamed_only_beyond_the_error_of_the_simulation():
    assert is_shown_to_exceed(10, 100, cells=1)
    assert not is_shown_to_exceed(9, 100, cells=1)
    assert not is_shown_to_exceed(10, 100, cells=2)


def test_the_table_counts_the_findings_that_appear_too_often(monkeypatch, capsys):
    monkeypatch.setattr(false_alarms, "DESIGNS", [Design("binary", 40)])
    monkeypatch.setattr(false_alarms, "SIMULATED", dict.fromkeys(["few-positives", "one-class"], bool))
    with ThreadPoolExecutor(1) as pool:
        assert false_alarms.print_false_alarms(pool, 3) == 1
    assert "| `few-positives` | 1 | 100.0% | 100.0% | binary, 40 rows |" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("code", "design", "runs"),
    [
        ("miscalibrated", Design("binary", 500, sampling="weights"), 30),
        ("unequal-errors", Design("binary", 500, 5, "weights"), 20),
        ("unequal-errors", Design("regression", 80, 20), 20),
        ("intervals-too-narrow", Design("regression", 60, has=("one series",)), 80),
        ("labels-uneven", Design("binary", 500, 4, "clusters", ("recheck", "labels missing")), 5),
    ],
)
def test_designs_that_are_apt_to_mislead_seldom_raise_a_finding(code, design, runs):
    assert not is_shown_to_exceed(counted(design, runs)[code], runs, cells=1)


@pytest.mark.parametrize("sampling", ["plain", "weights", "negatives 1 in 5", "clusters"])
def test_real_faults_are_still_found(sampling):
    design = Design("binary", 8_000, 4, sampling)
    rows, settings = table_of(design), plain_settings(design) | {"slices": {"g": {"column": "g"}}}
    logit = np.log(rows.p / (1 - rows.p))
    # The errors cancel in the total, so the bins must show them.
    uneven = rows.p + 0.2 * rows.p.between(0.15, 0.25) - 0.2 * rows.p.between(0.35, 0.55)
    assert "miscalibrated" in codes(reportgen.evaluate(rows.assign(p=uneven), plain_settings(design)))
    worse = rows.assign(p=expit(logit - 2 * (rows.g == 0)))
    found = codes(reportgen.evaluate(worse, settings | {"champion": {"score": "old"}}))
    assert {"weak-group", "unequal-errors", "miscalibrated-group", "worse-than-champion"} <= {*found}


def test_a_regression_s_unequal_errors_are_still_found():
    design = Design("regression", 400, 4)
    rows = table_of(design)
    rows["p"] += (rows.p - rows.y) * 1.5 * (rows.g == 0)
    report = reportgen.evaluate(rows, plain_settings(design) | {"slices": {"g": {"column": "g"}}})
    assert {"weak-group", "unequal-errors"} <= {*codes(report)}


def test_narrow_ranges_are_still_found_when_errors_run_in_streaks():
    design = Design("regression", 500, has=("one series",))
    rows = table_of(design).assign(low=lambda rows: rows.p - 1, high=lambda rows: rows.p + 1)
    assert "intervals-too-narrow" in codes(reportgen.evaluate(rows, settings_of(design)))


@pytest.mark.parametrize(("metrics", "is_said"), [(["recall"], True), (["recall", "fpr", "npv"], False)])
def test_a_narrow_loss_among_several_metrics_may_be_luck(metrics, is_said):
    runs = [(150, 1, 1, 1), (13, 1, 0, 1), (4, 1, 1, 0), (33, 1, 0, 0), (700, 0, 0, 0), (100, 0, 1, 1)]
    label, ours, theirs = (each.astype(bool) for each in columns(runs))
    gates = {key: {"metric": key, "max_worsening": 0.2} for key in metrics}
    report = report_of(label, ours, {"gates": gates}, champion=theirs)
    assert report.comparison.difference.overall["recall"].high < 0
    assert ("worse-than-champion" in [each.code for each in all_findings(report)]) == is_said


def shuffled(design, seed):
    """Return a report on a model's outputs beside the labels of other cases."""
    rows, other = table_of(design, seed), table_of(design, seed + 100)
    rows = rows.assign(**{name: other[name] for name in rows if re.fullmatch("y(_.)?", name)})
    settings = plain_settings(design)
    if "hard labels" in design.has and design.task == "multiclass":
        rows["guess"] = rows.filter(regex="^p_").idxmax(axis=1).str[-1]
        settings["data"] = {"label": "y", "predicted": "guess"}
    return reportgen.evaluate(rows, settings)


@pytest.mark.parametrize(
    "design",
    [
        *(Design(task, 2_000) for task in ("binary", "multiclass", "multilabel")),
        *(Design(task, 2_000, has=("hard labels",)) for task in ("binary", "multiclass")),
    ],
    ids=str,
)
def test_noise_is_called_no_better_than_random(design):
    found = [severities(shuffled(design, seed), "no-better-than-random") for seed in range(6)]
    assert found.count(["critical"]) >= 5


def test_noise_is_called_so_even_if_a_label_has_no_case():
    design = Design("multilabel", 2_000)
    rows = table_of(design).assign(**table_of(design, 1).filter(like="y_")).assign(y_e=0)
    assert severities(reportgen.evaluate(rows, plain_settings(design)), "no-better-than-random") == [
        "critical"
    ]


def test_a_regression_that_is_ahead_of_a_fixed_guess_by_luck_is_no_better():
    label, noise = np.random.default_rng(0).normal(size=(2, 2_000))
    guess = label.mean() + 0.02 * noise * np.sign(noise @ label)
    rows = {"y": label, "p": guess}
    report = reportgen.evaluate(rows, {"task": "regression"}, label="y", predicted="p")
    assert report.candidate.overall["r2"].value > 0
    assert severities(report, "no-better-than-constant") == ["critical"]


def test_a_tiny_test_of_a_regression_only_cannot_tell():
    rows = {"y": [1.0, 2, 3, 4, 5], "p": [2.5, 1, 3.5, 3, 4]}
    report = reportgen.evaluate(rows, {"task": "regression"}, label="y", predicted="p")
    assert severities(report, "no-better-than-constant") == ["warning"]


@pytest.mark.parametrize(
    ("runs", "verdict", "says"),
    [
        (
            [(2, 1, 0.9), (1, 1, 0.1), (300, 0, 0.2), (100, 0, 0.05)],
            "pass",
            "cannot show that the model beats",
        ),
        ([(1, 1, 0.9), (2, 1, 0.01), (400, 0, 0.2)], "pass", "cannot show that the model beats"),
        (
            [(21, 1, 0.9), (380, 1, 0.2), (20, 0, 0.9), (380, 0, 0.2)],
            "inconclusive",
            "is no better than chance",
        ),
    ],
)
def test_a_tiny_test_is_told_from_a_useless_model(runs, verdict, says):
    report = report_of(
        *columns(runs), {"thresholds": [0.5], "gates": {"g": {"metric": "fpr", "at_most": 0.2}}}
    )
    assert report.verdict == verdict
    assert says in text_of(Renderer(report).html(), "decision")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"thresholds": [0.95]}, ["flags-nothing"]),
        ({"thresholds": [0.05]}, ["flags-everything"]),
        ({"thresholds": [0.7, 0.95, 0.05]}, []),
        (
            {
                "thresholds": [0.7, 0.95],
                "gates": {"g": {"metric": "fpr", "at_most": 0.1, "threshold": "0.95"}},
            },
            ["flags-nothing"],
        ),
    ],
)
def test_a_threshold_in_use_that_flags_nothing_or_everything_is_said(settings, expected):
    report = report_of(*columns(FRAUD), settings)
    assert [code for code in codes(report) if code.startswith("flags-")] == expected
    assert ("The model flags n" in text_of(Renderer(report).html(), "decision")) == bool(expected)


@pytest.mark.parametrize(("cut", "code"), [(1.0, "flags-nothing"), (1e-5, "flags-everything")])
def test_that_is_said_of_several_labels_too(cut, code):
    design = Design("multilabel", 300)
    assert code in codes(reportgen.evaluate(table_of(design), plain_settings(design) | {"thresholds": [cut]}))


@pytest.mark.parametrize(("flagged_negatives", "is_said"), [(2, False), (29, True)])
def test_a_model_may_flag_nearly_all_if_nearly_all_are_positive(flagged_negatives, is_said):
    runs = [(970, True, True), (flagged_negatives, False, True), (30 - flagged_negatives, False, False)]
    assert ("flags-everything" in codes(report_of(*columns(runs)))) == is_said
