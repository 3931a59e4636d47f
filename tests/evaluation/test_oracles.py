import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from statsmodels.stats.proportion import proportion_confint

from reportgen.predictions import Output
from tests.evaluation.building import random_binary, random_multiclass, report_of, seeds


def close(expected):
    return None if np.isnan(expected) else pytest.approx(expected, abs=1e-9)


@given(seeds, st.booleans())
def test_binary_figures_agree_with_scikit_learn(seed, weighted):
    random, label, score, _ = random_binary(seed)
    weights = {"weight": random.uniform(0.1, 5, len(label))} if weighted else {}
    threshold = float(random.choice(score))
    found = report_of(label, score, {"thresholds": {"t": threshold}, "beta": 2}, **weights).candidate.figures(
        "t"
    )
    flagged, by = score >= threshold, {"sample_weight": weights.get("weight")}
    expected = {
        "average_precision": sk.average_precision_score(label, score, **by),
        "roc_auc": sk.roc_auc_score(label, score, **by),
        "brier": sk.brier_score_loss(label, score, **by),
        "log_loss": sk.log_loss(label, score, **by),
        "precision": sk.precision_score(label, flagged, **by),
        "recall": sk.recall_score(label, flagged, **by),
        "specificity": sk.recall_score(~label, ~flagged, **by),
        "npv": sk.precision_score(~label, ~flagged, zero_division=np.nan, **by),
        "accuracy": sk.accuracy_score(label, flagged, **by),
        "error_rate": sk.zero_one_loss(label, flagged, **by),
        "balanced_accuracy": sk.balanced_accuracy_score(label, flagged, **by),
        "f1": sk.f1_score(label, flagged, **by),
        "f_beta": sk.fbeta_score(label, flagged, beta=2, **by),
        "kappa": sk.cohen_kappa_score(label, flagged, **by),
        "mcc": np.nan if flagged.all() else sk.matthews_corrcoef(label, flagged, **by),
    } | dict(zip(("tn", "fp", "fn", "tp"), sk.confusion_matrix(label, flagged, **by).ravel(), strict=True))
    assert {key: found[key].value for key in expected} == {
        key: close(value) for key, value in expected.items()
    }


@given(seeds, st.booleans())
def test_multiclass_figures_agree_with_scikit_learn(seed, weighted):
    random, label, score, _ = random_multiclass(seed)
    weights = {"weight": random.uniform(0.1, 5, len(label))} if weighted else {}
    found = report_of(label, score, classes=4, **weights).candidate.overall
    predicted, by = score.argmax(axis=1), {"sample_weight": weights.get("weight")}
    expected = {
        "accuracy": sk.accuracy_score(label, predicted, **by),
        "balanced_accuracy": sk.balanced_accuracy_score(label, predicted, **by),
        "mcc": sk.matthews_corrcoef(label, predicted, **by),
        "kappa": sk.cohen_kappa_score(label, predicted, **by),
        "log_loss": sk.log_loss(label, score, **by),
    }
    for average in ("macro", "weighted", "micro"):
        by["average"] = average
        expected |= {
            f"precision_{average}": sk.precision_score(label, predicted, **by),
            f"recall_{average}": sk.recall_score(label, predicted, **by),
            f"f1_{average}": sk.f1_score(label, predicted, **by),
            f"roc_auc_{average}": sk.roc_auc_score(np.eye(4)[label], score, **by),
            f"average_precision_{average}": sk.average_precision_score(np.eye(4)[label], score, **by),
        }
    if not weighted:
        expected["roc_auc_ovo"] = sk.roc_auc_score(label, score, multi_class="ovo")
    assert {key: found[key].value for key in expected} == {
        key: close(value) for key, value in expected.items()
    }


@given(seeds)
def test_rates_have_wilson_intervals(seed):
    _, label, score, _ = random_binary(seed)
    found = report_of(label, score, {"thresholds": {"t": float(score[0])}}).candidate.figures("t")
    tp, fp, fn, tn = (found[key].value for key in ("tp", "fp", "fn", "tn"))
    for key, hits, others in [
        ("recall", tp, fn),
        ("precision", tp, fp),
        ("fpr", fp, tn),
        ("accuracy", tp + tn, fp + fn),
    ]:
        expected = proportion_confint(hits, hits + others, method="wilson")
        assert (found[key].low, found[key].high) == pytest.approx(expected, abs=1e-12)
    jaccard = np.array(proportion_confint(tp, tp + fp + fn, method="wilson"))
    assert (found["f1"].low, found["f1"].high) == pytest.approx(2 * jaccard / (1 + jaccard))


def test_multiclass_accuracy_has_the_wilson_interval():
    _, label, score, _ = random_multiclass(1)
    found = report_of(label, score, classes=4).candidate.overall["accuracy"]
    expected = proportion_confint((score.argmax(axis=1) == label).sum(), len(label), method="wilson")
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-6)


@given(seeds)
def test_paired_auc_is_delong_by_brute_force(seed):
    _, label, *scores = random_binary(seed, rows=1500)
    wins = [np.sign(score[label, None] - score[~label]) / 2 + 0.5 for score in scores]
    gap = wins[0] - wins[1]
    error = np.sqrt(
        gap.mean(axis=1).var(ddof=1) / label.sum() + gap.mean(axis=0).var(ddof=1) / (~label).sum()
    )
    found = report_of(label, scores[0], champion=scores[1]).comparison.difference.overall["roc_auc"]
    assert (found.low, found.value, found.high) == pytest.approx(
        gap.mean() + 1.959964 * error * np.arange(-1, 2), abs=1e-7
    )


@pytest.mark.parametrize("rows", [50, 5_000])
def test_every_point_kept_on_a_curve_is_exact(rows):
    _, label, score, _ = random_binary(3, rows)
    score = (score * np.random.default_rng(0).uniform(0.9, 1, rows)).astype(np.float32)
    curve = report_of(label, score).curve
    flagged = score >= np.array(curve.threshold, dtype=np.float32)[:, None]
    assert list(curve.tp) == (flagged & label).sum(axis=1).tolist()
    assert list(curve.fp) == (flagged & ~label).sum(axis=1).tolist()
    assert (curve.tp[-1], curve.fp[-1]) == (curve.positives, curve.negatives)
    assert len(curve.threshold) < 450


def test_calibration_bins_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    score = np.concatenate([[0.0, 1.0], random.random(2998)])
    label = random.random(len(score)) < score
    observed, expected = calibration_curve(label, score, n_bins=10, strategy="quantile")
    bins = report_of(label, score).calibration.bins
    assert [entry.observed.value for entry in bins] == pytest.approx(observed)
    assert [entry.expected for entry in bins] == pytest.approx(expected)


def test_declared_logits_give_the_figures_of_their_probabilities():
    _, label, score, _ = random_binary(5, rows=300)
    logits = report_of(label, Output(np.log(score / (1 - score)), "logit")).candidate.figures("0")
    plain = report_of(label, score).candidate.figures("0.5")
    for key in ("brier", "log_loss", "recall", "net_benefit"):
        assert logits[key].value == pytest.approx(plain[key].value)


@pytest.mark.parametrize("only", [False, True])
def test_one_class_leaves_undefined_what_needs_both(only):
    with warnings.catch_warnings(action="error"):
        report = report_of([only] * 3, [0.2, 0.6, 0.9], champion=[0.1, 0.2, 0.3], groups=list("aab"))
    found = report.candidate.figures("0.5")
    for key in (
        "roc_auc",
        "average_precision",
        "balanced_accuracy",
        "mcc",
        "specificity" if only else "recall",
    ):
        assert (found[key].value, bool(found[key].note)) == (None, True)
    assert found["brier"].value == pytest.approx(sk.brier_score_loss([int(only)] * 3, [0.2, 0.6, 0.9]))
    assert report.findings[0].code == "one-class"


def test_log_loss_from_large_logits_is_not_cut_off():
    binary = report_of([1, 0], Output(np.array([-100.0, -50.0]), "logit")).candidate.overall["log_loss"]
    logits = np.array([[0.0, 900, 0], [0, 900, 0], [0, 0, 900]])
    several = report_of([0, 1, 2], Output(logits, "logit"), classes=3).candidate.overall["log_loss"]
    assert (binary.value, binary.note, several.value, several.note) == (
        pytest.approx(50),
        None,
        pytest.approx(300),
        None,
    )
