"""Calibration, score bands and the scorecard's figures, against statsmodels, SciPy and pandas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn.metrics import class_likelihood_ratios, roc_auc_score

from reportgen.predictions import Output
from tests.evaluation.building import random_multiclass, report_of


def loans(rows, seed=0, shift=0.0, stretch=1.0):
    """Synthetic: about 4% default. The model's log-odds are stretched and shifted from the true ones."""
    random = np.random.default_rng(seed)
    logit = random.normal(-3.6, 1.0, rows)
    return random.random(rows) < special.expit(logit), special.expit((logit + 3.6) * stretch - 3.6 + shift)


def whole(found):
    return found.value, found.low, found.high


def refits(label, score, weight=None, **covariance):
    logit, family = special.logit(score.astype(float)), sm.families.Binomial()
    slope = sm.GLM(label, sm.add_constant(logit), family, var_weights=weight).fit(**covariance)
    level = sm.GLM(label, np.ones(len(label)), family, offset=logit, var_weights=weight).fit(**covariance)
    return {
        key: (fit.params[-1], *fit.conf_int()[-1])
        for key, fit in (("calibration_slope", slope), ("calibration_intercept", level))
    }


@pytest.mark.parametrize(("rows", "dtype"), [(2_000, float), (60_000, float), (60_000, np.float32)])
def test_slope_and_intercept_are_those_of_a_logistic_regression(rows, dtype):
    label, score = loans(rows, shift=0.4, stretch=1.5)
    found = report_of(label, score.astype(dtype)).candidate.overall
    for key, expected in refits(label, score.astype(dtype)).items():
        assert whole(found[key]) == pytest.approx(expected, abs=1e-5)
    assert found["observed_expected"].value == pytest.approx(label.sum() / score.sum())


@pytest.mark.parametrize("rows", [3_000, 30_000])
def test_weights_get_sandwich_errors(rows):
    label, score = loans(rows, stretch=0.7)
    weight = np.random.default_rng(1).integers(1, 20, rows).astype(float)
    found = report_of(label, score, weight=weight).candidate.overall
    for key, expected in refits(label, score, weight, cov_type="HC0").items():
        assert whole(found[key]) == pytest.approx(expected, abs=2e-5)


def test_rows_repeated_in_a_cluster_are_no_new_evidence():
    label, score = loans(3_000)
    again = np.tile(np.arange(3_000), 4)
    found = report_of(label[again], score[again], cluster=again).candidate.overall
    for key, expected in refits(label, score, cov_type="HC0").items():
        assert whole(found[key]) == pytest.approx(expected, abs=1e-3)


def test_logits_far_too_confident_are_still_fitted():
    label, score = loans(20_000)
    found = report_of(label, Output(special.logit(score) * 40, "logit")).candidate.overall
    expected = refits(label, score)["calibration_slope"][0] / 40
    assert found["calibration_slope"].value == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("rows", [1_000, 20_000])
def test_a_certainty_that_came_true_changes_no_fit_and_one_that_failed_leaves_none(rows):
    label, score = loans(rows)
    plain = report_of(label, score).candidate.overall["calibration_slope"]
    right, wrong = (
        report_of(np.append(label, outcomes), np.append(score, [0.0, 1.0])).candidate.overall
        for outcomes in ([False, True], [True, True])
    )
    assert whole(right["calibration_slope"]) == pytest.approx(whole(plain))
    assert (wrong["calibration_slope"].value, wrong["calibration_slope"].note) == (None, "certain-and-wrong")
    assert wrong["observed_expected"].value == pytest.approx((label.sum() + 2) / (score.sum() + 1))


def test_classes_that_do_not_overlap_have_no_slope():
    found = report_of([0, 0, 1, 1], [0.1, 0.2, 0.7, 0.9]).candidate.overall
    assert (found["calibration_slope"].value, found["calibration_slope"].note) == (None, "separated")


def test_a_rare_outcome_in_many_rows_is_enough_to_judge():
    calibration = report_of(*loans(60_000)).calibration
    assert calibration.conclusion == "calibrated"
    assert [entry.positives + entry.negatives for entry in calibration.bins] == [6_000] * 10
    assert report_of(*loans(60_000, stretch=0.6, shift=0.28)).calibration.conclusion == "mixed"


def test_bands_of_points_are_those_of_pandas():
    label, score = loans(5_000)
    points = 600 + 20 * special.logit(score)
    bands = report_of(label, Output(points, "raw")).score_bands
    table = pd.DataFrame({"y": label, "s": points}).groupby(pd.qcut(points, 10), observed=True)
    assert [(band.low, band.high) for band in bands] == list(zip(table.s.min(), table.s.max(), strict=True))
    assert [band.observed.value for band in bands] == pytest.approx(list(table.y.mean()))


def test_a_band_never_splits_ties():
    bands = report_of([0, 1, 0, 1], [0.0, 0.0, 0.6, 0.9], count=[9_890, 10, 40, 60]).score_bands
    assert [(band.low, band.high, band.positives) for band in bands] == [(0.0, 0.0, 10), (0.6, 0.9, 60)]


def test_gini_ks_and_likelihood_ratios():
    label, score = loans(4_000)
    score = score.round(2)
    found = report_of(label, score, {"thresholds": [0.05]}).candidate.figures("0.05")
    assert found["gini"].value == pytest.approx(2 * roc_auc_score(label, score) - 1)
    assert found["ks"].value == pytest.approx(stats.ks_2samp(score[label], score[~label]).statistic)
    size = label.sum() * (~label).sum() / len(label)
    assert found["ks"].high - found["ks"].value == pytest.approx(stats.kstwobign.ppf(0.95) / size**0.5, 1e-4)
    ratios = found["lr_positive"].value, found["lr_negative"].value
    assert ratios == pytest.approx(class_likelihood_ratios(label, score >= 0.05))
    assert report_of(label, 1 - score).candidate.overall["ks"].value < 0.02


@pytest.mark.parametrize(
    ("metric", "met", "missed"),
    [("gini", 0.4, 0.7), ("ks", 0.25, 0.6), ("calibration_slope", 0.8, 1.3), ("observed_expected", 0.8, 1.3)],
)
def test_they_can_be_gated(metric, met, missed):
    gates = {str(limit): {"metric": metric, "at_least": limit} for limit in (met, missed)}
    assert [gate.status for gate in report_of(*loans(40_000), {"gates": gates}).gates] == ["pass", "fail"]


def test_a_gate_may_say_sensitivity():
    gates = {"g": {"metric": "sensitivity", "at_least": 0.1}}
    assert report_of(*loans(500), {"gates": gates}).gates[0].metric == "recall"


def test_multiclass_is_judged_by_the_probability_of_its_answer():
    _, label, score, *_ = random_multiclass(3)
    found = report_of(label, score, classes=4).candidate.overall["observed_expected"]
    assert found.value == pytest.approx((score.argmax(axis=1) == label).sum() / score.max(axis=1).sum())


def by_quarter(seed, shifts, rows=60_000):
    label, score = loans(rows, seed)
    quarter = np.arange(rows) % 4
    score = special.expit(special.logit(score) + np.take(shifts, quarter))
    report = report_of(label, score, groups=np.array(["Q1", "Q2", "Q3", "Q4"])[quarter])
    return [found.values for found in report.findings if found.code == "miscalibrated-group"], label, score


def test_one_quarter_with_more_defaults_than_predicted_is_named():
    (found,), label, score = by_quarter(0, [0, 0, 0, -0.55])
    expected = {"observed": label[3::4].mean(), "expected": score[3::4].mean()}
    assert (found.pop("slice"), found.pop("group")) == ("g", "Q4")
    assert found == pytest.approx(expected)


def test_sound_groups_are_seldom_named():
    assert sum(bool(by_quarter(seed, [0] * 4, 2_000)[0]) for seed in range(60)) <= 4
