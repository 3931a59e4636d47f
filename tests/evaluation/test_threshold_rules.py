import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from reportgen.errors import ReportgenError
from tests.evaluation.building import FRAUD, codes, columns, predictions, random_binary, report_of, seeds


def by_brute_force(label, score, amount, rule):
    """Try every score. Of equally good thresholds the highest wins; capacity alone takes the lowest."""
    allowed = []
    for threshold in np.unique(score):
        flagged = score >= threshold
        tp, fp, fn = (flagged & label).sum(), (flagged & ~label).sum(), (~flagged & label).sum()
        denominators = {"precision": tp + fp, "recall": tp + fn}
        floors = rule.get("at_least", {}).items()
        if flagged.mean() <= rule.get("capacity", 1) + 1e-12 and all(
            proportion_confint(tp, denominators[key], method="wilson")[0] >= floor for key, floor in floors
        ):
            merit = {
                None: -threshold,
                "cost": -(3 * fp + amount[~flagged & label].sum()),
                "recall": tp,
                "precision": tp / (tp + fp),
                "f1": 2 * tp / (2 * tp + fp + fn),
                "error_rate": -(fp + fn),
            }[rule.get("best")]
            allowed.append((round(merit, 12), threshold))
    return max(allowed)[1] if allowed else None


@settings(max_examples=150)
@given(
    seeds,
    st.sampled_from([None, "cost", "recall", "precision", "f1", "error_rate"]),
    st.sampled_from([0.01, 0.1, 0.29, 0.5, 1]),
    st.dictionaries(st.sampled_from(["precision", "recall"]), st.sampled_from([0.1, 0.4, 0.7])),
)
def test_rules_agree_with_brute_force(seed, best, capacity, floors):
    random, label, score, _ = random_binary(seed)
    amount = random.integers(0, 20, len(label)).astype(float)
    rule = {"capacity": capacity} | ({"best": best, "at_least": floors} if best else {})
    report = report_of(label, score, {"thresholds": {"rule": rule}}, costs=(3.0, amount))
    assert report.thresholds[0].value == by_brute_force(label, score, amount, rule)


def test_a_team_that_can_review_200_gets_the_threshold_that_fills_its_capacity():
    thresholds = {"review": {"capacity": 0.02}, "high": 0.9, "low": 0.5, "free": {"best": "cost"}}
    report = report_of(*columns(FRAUD), {"thresholds": thresholds}, costs=(10.0, 200.0))
    review, high, low, free = report.thresholds
    assert [entry.value for entry in report.thresholds] == [0.7, 0.9, 0.5, 0.5]
    assert (review.capacity_left, high.capacity_left, low.capacity_left) == (0, 100, -300)
    assert (review.saving, review.capacity_cost, free.saving) == (
        40_000 - 16_800,
        16_800 - 8_250,
        40_000 - 8_250,
    )
    assert [finding.values for finding in report.findings if finding.code == "threshold-tuned-on-test"] == [
        {"threshold": "free"}
    ]


@pytest.mark.parametrize(
    ("floor", "expected"),
    [({"precision": 0.5}, 0.7), ({"recall": 0.5}, 0.7), ({"recall": 0.3, "precision": 0.2}, 0.5)],
)
def test_a_floor_alone_spends_the_rest_on_the_opposite_aim(floor, expected):
    assert (
        report_of(*columns(FRAUD), {"thresholds": {"t": {"at_least": floor}}}).thresholds[0].value == expected
    )


@pytest.mark.parametrize("rule", [{"capacity": 0.001}, {"best": "recall", "at_least": {"precision": 0.8}}])
def test_a_rule_that_cannot_be_met_takes_no_value(rule):
    report = report_of(
        *columns(FRAUD), {"thresholds": {"t": rule}, "gates": {"g": {"metric": "recall", "at_least": 0.1}}}
    )
    assert (report.thresholds[0].value, report.candidate.at["t"]["recall"].value) == (None, None)
    assert (report.verdict, report.gates[0].note, codes(report)[0]) == (
        "inconclusive",
        "no-threshold",
        "threshold-rule-unmet",
    )


@pytest.mark.parametrize(
    ("basis", "tuned_apart", "status"),
    [("interval", False, "inconclusive"), ("estimate", False, "pass"), ("interval", True, "pass")],
)
def test_a_gate_at_a_threshold_tuned_on_its_own_rows_cannot_pass(basis, tuned_apart, status):
    tuning = (
        predictions(*columns([(90, 1, 0.5), (10, 0, 0.5), (10, 1, 0.2), (890, 0, 0.2)]))
        if tuned_apart
        else None
    )
    asked = {
        "thresholds": {"t": {"best": "f1"}},
        "gates": {"g": {"metric": "recall", "at_least": 0.3, "basis": basis}},
    }
    report = report_of(*columns(FRAUD), asked, tuning=tuning)
    assert (report.verdict, report.thresholds[0].value) == (status, 0.5 if tuned_apart else 0.7)
    assert ("threshold-tuned-on-test" in codes(report)) != tuned_apart


def test_a_floor_holds_on_the_interval_that_clusters_widen():
    _, label, score, _ = random_binary(7, rows=400)
    copies = np.repeat(np.arange(400), 8)
    asked = {"thresholds": {"t": {"best": "precision", "at_least": {"recall": 0.7}}}}
    naive, clustered = (
        report_of(label[copies], score[copies], asked, **more) for more in ({}, {"cluster": copies})
    )
    assert 0.7 <= clustered.candidate.at["t"]["recall"].low < 0.76
    assert clustered.thresholds[0].value <= naive.thresholds[0].value
    assert clustered.candidate.at["t"]["recall"].value >= 0.73


def test_a_float32_score_meets_the_threshold_that_it_is_written_as():
    report = report_of(
        [1, 0], np.float32([0.7, 0.2]), {"thresholds": {"set": 0.7, "solved": {"capacity": 0.5}}}
    )
    assert [(entry.value, report.candidate.at[entry.name]["tp"].value) for entry in report.thresholds] == [
        (0.7, 1),
        (0.7, 1),
    ]


def test_a_threshold_written_as_a_percentage_is_refused():
    with pytest.raises(ReportgenError, match=r"thresholds\.70: 70 .* Write 70% as 0\.7"):
        report_of(*columns(FRAUD), {"thresholds": [70]})


def test_the_projection_mixes_the_classes_anew():
    report = report_of(*columns(FRAUD), {"thresholds": [0.7], "prevalence": 0.005})
    caught, false_alarms = 0.005 * 0.6, 0.995 * 80 / 9800
    projected = report.projection.at["0.7"]
    assert projected["flag_rate"].value == pytest.approx(caught + false_alarms)
    assert projected["precision"].value == pytest.approx(caught / (caught + false_alarms))
    assert projected["precision"].low < projected["precision"].value < projected["precision"].high < 0.35


def test_the_test_data_given_again_as_tuning_data_does_not_let_a_gate_pass():
    label, score = columns(FRAUD)
    asked = {"thresholds": {"t": {"best": "f1"}}, "gates": {"g": {"metric": "recall", "at_least": 0.3}}}
    report = report_of(label, score, asked, tuning=predictions(label[::-1], score[::-1]))
    assert (report.verdict, report.thresholds[0].solved_on) == ("inconclusive", "test")


def test_a_capacity_that_does_not_bind_costs_nothing():
    report = report_of(*columns(FRAUD), {"thresholds": {"t": {"capacity": 0.9}}}, costs=(1.0, 1.0))
    assert report.thresholds[0].capacity_cost == 0
