import numpy as np
import pytest

from reportgen.predictions import Output
from reportgen.report.model import Changes, Enclosure
from tests.evaluation.building import codes, columns, predictions, report_of


def compared(runs, settings=None, **arrays):
    label, score, champion = columns(runs)
    return report_of(label, score, settings, champion=champion, **arrays)


def test_cases_newly_caught_and_missed_are_counted():
    runs = [
        (7, 1, 0.9, 0.1),
        (3, 1, 0.1, 0.9),
        (20, 1, 0.9, 0.9),
        (2, 0, 0.9, 0.1),
        (5, 0, 0.1, 0.9),
        (50, 0, 0.1, 0.1),
    ]
    assert compared(runs).comparison.changes["0.5"] == Changes(
        newly_caught=7, newly_missed=3, new_false_alarms=2, false_alarms_removed=5
    )


def test_models_that_never_disagree_get_tangos_interval():
    found = compared([(15, 1, 0.9, 0.8), (5, 1, 0.1, 0.2), (100, 0, 0.1, 0.1)]).comparison.difference.at[
        "0.5"
    ]["recall"]
    bound = 1.959964**2 / (20 + 1.959964**2)
    assert (found.low, found.value, found.high, found.note) == (
        pytest.approx(-bound),
        0,
        pytest.approx(bound),
        "no-disagreement",
    )


def test_at_equal_workload_a_champion_that_only_scores_lower_is_no_worse():
    score = np.linspace(0.01, 0.99, 99)
    comparison = report_of(score > 0.3, score, {"thresholds": [0.5]}, champion=score / 2).comparison
    matched = comparison.equal_workload["0.5"]
    assert comparison.difference.at["0.5"]["recall"].value > 0.7
    assert (matched.threshold, matched.champion["flagged"].value, matched.difference["recall"].value) == (
        0.25,
        50,
        0,
    )


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([(50, 1, 0.9, 0.8), (50, 0, 0.2, 0.1)], Enclosure(leader="same")),
        ([(50, 1, 0.9, 0.5), (50, 0, 0.2, 0.5)], Enclosure(leader="candidate")),
        ([(50, 1, 0.5, 0.9), (50, 0, 0.5, 0.2)], Enclosure(leader="champion")),
        (
            [(25, 1, 0.9, 0.8), (25, 1, 0.1, 0.8), (10, 0, 0.5, 0.8), (90, 0, 0.5, 0.1)],
            Enclosure(leader="candidate", crossings=(0.505,)),
        ),
    ],
)
def test_curves_enclose_or_cross(runs, expected):
    assert compared(runs).comparison.enclosure == expected


def test_a_champion_on_another_scale_needs_its_own_threshold():
    runs = [(50, 1, 0.9, 700.0), (50, 0, 0.2, 300.0)]
    without = compared(runs, {"thresholds": {"t": 0.5}})
    assert without.comparison.difference.at["t"]["recall"].value is None
    assert "champion-threshold-missing" in codes(without)
    own = compared(runs, {"thresholds": {"t": 0.5}, "champion": {"thresholds": {"t": 500}}})
    assert (own.thresholds[0].champion_value, own.comparison.champion.at["t"]["fp"].value) == (500, 0)


def test_a_rule_is_solved_for_each_model():
    report = compared(
        [(10, 1, 0.9, 0.4), (90, 0, 0.2, 0.1)],
        {"thresholds": {"t": {"best": "f1"}}},
        tuning=predictions([1, 0], [0.8, 0.3]),
    )
    assert (report.thresholds[0].value, report.thresholds[0].champion_value) == (0.8, 0.4)
    assert "champion-tuned-on-test" in codes(report)


@pytest.mark.parametrize(
    ("candidate", "champion", "settings"),
    [
        ([0.9, 0.8, 0.1], [True, False, False], {"thresholds": [0.5]}),
        ([True, True, False], [0.9, 0.4, 0.1], {"champion": {"thresholds": {"its": 0.5}}}),
        ([True, True, False], [True, False, False], {}),
    ],
)
def test_either_model_may_give_hard_labels(candidate, champion, settings):
    report = report_of([1, 1, 0], candidate, settings, champion=champion)
    difference = report.comparison.difference.figures(report.operating)
    assert (difference["recall"].value, difference["roc_auc"].note) == (0.5, "no-scores")


def test_no_equal_workload_is_claimed_where_ties_keep_the_champion_far_from_it():
    score = np.linspace(0.01, 0.99, 99)
    champion = np.select([score > 0.9, score > 0.4], [0.95, 0.6], 0.1)
    assert (
        report_of(score > 0.3, score, {"thresholds": [0.5]}, champion=champion).comparison.equal_workload
        == {}
    )


def test_net_benefits_at_different_thresholds_are_not_compared():
    runs = [(50, 1, 0.9, 0.9), (50, 0, 0.7, 0.7)]
    at = compared(
        runs, {"thresholds": {"same": 0.3, "own": 0.3}, "champion": {"thresholds": {"own": 0.6}}}
    ).comparison.difference.at
    assert (at["same"]["net_benefit"].value, at["own"]["net_benefit"].value) == (0, None)


def test_one_number_on_two_raw_scales_is_a_finding():
    assert "champion-threshold-assumed" in codes(
        compared([(50, 1, 9.0, 700.0), (50, 0, 2.0, 300.0)], {"thresholds": [5]})
    )


def test_a_candidate_with_scores_and_its_own_decisions_is_compared_with_either():
    label, score = np.array([1, 1, 0, 0]), np.array([0.9, 0.4, 0.6, 0.1])
    ours = Output(score, "probability", np.array([True, True, False, False]))
    scored, decided = (report_of(label, ours, champion=one) for one in (score, score >= 0.5))
    assert scored.comparison.difference.overall["recall"].value == 0.5
    assert "champion-threshold-assumed" in codes(scored)
    assert decided.comparison.difference.overall["recall"].value == 0.5
