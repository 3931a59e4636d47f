"""What a regression gate needs to pass, and what a signer is told."""

import numpy as np
import pytest

from reportgen.errors import ReportgenError
from reportgen.report.figures import NOTES, REMEDIES
from tests.evaluation import building as classifiers
from tests.evaluation.building import codes
from tests.evaluation.regression.building import report_of

RANDOM = np.random.default_rng(0)
LABEL, NOISE = RANDOM.normal(100, 10, 3000), RANDOM.normal(0, 3, 3000)


def judged(gate, label=LABEL, errors=NOISE, settings=None, **arrays):
    (found,) = report_of(label, label + errors, {"gates": {"g": gate}} | (settings or {}), **arrays).gates
    assert found.note is None or (found.note in NOTES and found.note in REMEDIES)
    return found.status, found.note


@pytest.mark.parametrize(
    ("metric", "side", "limits"),
    [
        ("mae", "at_most", (2.6, 2.4, 2.2)),
        ("rmse", "at_most", (3.4, 3.0, 2.8)),
        ("r2", "at_least", (0.88, 0.908, 0.93)),
        ("median_ae", "at_most", (2.2, 2.05, 1.8)),
        ("wape", "at_most", (0.026, 0.024, 0.022)),
        ("mape", "at_most", (0.027, 0.0243, 0.022)),
        ("within_tolerance", "at_least", (0.64, 0.68, 0.72)),
        ("bias", "at_most", (0.3, 0, -0.3)),
        ("bias", "at_least", (-0.3, 0, 0.3)),
    ],
)
def test_a_gate_is_judged_on_the_interval(metric, side, limits):
    found = [judged({"metric": metric, side: limit}, settings={"tolerance": 3})[0] for limit in limits]
    assert found == ["pass", "inconclusive", "fail"]


def test_heavy_tails_withhold_a_pass_on_squares_but_not_on_sizes():
    errors = np.random.default_rng(1).standard_t(2.5, 3000)
    for gate in ({"metric": "rmse", "at_most": 9}, {"metric": "r2", "at_least": 0.1}):
        assert judged(gate, errors=errors) == ("inconclusive", "heavy-tail")
        assert judged(gate | {"basis": "estimate"}, errors=errors) == ("pass", None)
    assert judged({"metric": "rmse", "at_most": 0.5}, errors=errors) == ("fail", None)
    assert judged({"metric": "mae", "at_most": 2}, errors=errors) == ("pass", None)
    assert "heavy-tailed-errors" in codes(report_of(LABEL, LABEL + errors))


def test_labels_near_zero_withhold_a_pass_on_mape():
    assert judged({"metric": "mape", "at_most": 1e6}, LABEL - 100) == ("inconclusive", "heavy-tail")


def test_a_copy_of_the_champion_passes_only_with_room_for_a_failure_that_was_not_seen():
    def against_itself(rows):
        gate, label, errors = {"metric": "mae", "max_worsening": 0.1}, LABEL[:rows], NOISE[:rows]
        return judged(gate, label, errors, champion=label + errors + errors / 1e4)

    assert [against_itself(200), against_itself(3000)] == [("inconclusive", None), ("pass", None)]


@pytest.mark.parametrize(
    "gate",
    [
        {"metric": "mae", "at_most": 2.6},
        {"metric": "bias", "at_most": 0.3},
        {"metric": "bias", "at_least": -0.3},
        {"metric": "within_tolerance", "at_least": 0.65},
        {"metric": "interval_coverage", "at_least": 0.87},
    ],
    ids=str,
)
def test_rows_with_no_prediction_count_as_failures(gate):
    given = {"settings": {"tolerance": 3}, "interval": (LABEL + NOISE)[:, None] + [-5, 5]}
    assert judged(gate, unscored=[100], **given) == ("pass", None)
    assert judged(gate, unscored=LABEL[:200], **given) == ("inconclusive", "unscored-rows")


@pytest.mark.parametrize("metric", ["mae", "rmse", "bias", "median_ae", "wape"])
@pytest.mark.parametrize("rows", [1, 100], ids=["one row", "one cluster"])
def test_one_independent_case_has_no_interval_and_neither_passes_nor_fails(metric, rows):
    for limit in (0, 1000):
        found = judged({"metric": metric, "at_most": limit}, LABEL[:rows], NOISE[:rows], cluster=[0] * rows)
        assert found == ("inconclusive", "too-few-cases")


def test_a_tiny_unit_is_not_taken_for_rounding():
    assert judged({"metric": "mae", "at_most": 1e-15}, LABEL * 1e-15, NOISE * 1e-15) == ("fail", None)


def test_a_constant_that_is_predicted_exactly_passes_nothing():
    assert judged({"metric": "mae", "at_most": 1}, np.ones(50), 0) == ("inconclusive", "constant-label")


@pytest.mark.parametrize(
    ("label", "predicted", "expected"),
    [
        (LABEL, LABEL + NOISE, []),
        (LABEL, LABEL[::-1], ["no-better-than-constant"]),
        (LABEL, LABEL, ["suspiciously-exact"]),
        (np.ones(50), np.arange(50), ["constant-label"]),
        (LABEL[:20], (LABEL + NOISE)[:20], ["few-cases"]),
        ([0] * 45 + [100] * 5, [12] * 45 + [90] * 5, ["baseline-as-good"]),
    ],
)
def test_findings(label, predicted, expected):
    assert codes(report_of(label, predicted)) == expected


def test_prediction_intervals_are_held_to_their_level():
    ours = LABEL + NOISE
    found = [codes(report_of(LABEL, ours, interval=ours[:, None] + [-half, half])) for half in (4, 5)]
    assert found == [["intervals-too-narrow"], []]


def test_a_loss_to_the_champion_and_a_weak_group_are_found():
    groups = np.arange(3000) % 3
    ours = LABEL + NOISE * np.where(groups == 1, 2, 1)
    report = report_of(LABEL, ours, {"tolerance": 3}, champion=LABEL + NOISE, groups=groups)
    assert {"worse-than-champion", "weak-group"} <= set(codes(report))
    assert [group.name for group in report.slices[0].groups if group.weak] == ["1"]


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"gates": {"g": {"metric": "recall", "at_least": 0.5}}}, "a regression model has no recall"),
        ({"gates": {"g": {"metric": "within_tolerance", "at_least": 0.5}}}, "needs a tolerance"),
        ({"gates": {"g": {"metric": "interval_width", "at_most": 5}}}, "Set data.interval"),
        ({"gates": {"g": {"metric": "mae", "at_most": 5, "class": "a"}}}, "no classes"),
        ({"thresholds": [0.5]}, "thresholds: this is for binary"),
    ],
)
def test_what_a_regression_cannot_serve_is_refused(settings, says):
    with pytest.raises(ReportgenError, match=says):
        report_of([1, 2], [1, 3], settings)


def test_a_classifier_refuses_what_is_for_regression():
    with pytest.raises(ReportgenError, match=r"(?s)tolerance: this is for regression.*has no mae"):
        classifiers.report_of(
            [0, 1], [0.2, 0.7], {"tolerance": 0, "gates": {"g": {"metric": "mae", "at_most": 1}}}
        )
