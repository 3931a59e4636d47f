"""Every metric. Settings, the CSV, the glossary and the invariant tests all read this catalogue."""

from functools import partial
from types import MappingProxyType

import numpy as np

from reportgen.resources import translatable as _
from reportgen.stats.arrays import Floats
from reportgen.stats.metric import Counts, Influence, Loss, Metric, OfCounts, OfRanking, Rate, Tally, Truth
from reportgen.stats.regression.catalogue import OF_NUMBERS

AVERAGES = ("macro", "weighted", "micro")
_UNBOUNDED = (0.0, np.inf)
_count = partial(OfCounts, range=_UNBOUNDED, unit="count")

rows = Metric("rows", _("Cases"), _("The number of cases evaluated."), "", None, _UNBOUNDED, "count")
positives = Metric(
    "positives", _("Positives"), _("The cases that the model should flag."), "", None, _UNBOUNDED, "count"
)


@Rate(
    "prevalence",
    _("Prevalence"),
    _("The share of all cases that are positive."),
    "(TP + FN) / N",
    better=None,
    at_threshold=False,
)
def prevalence(c: Counts) -> tuple[Floats, Floats]:
    return c.tp + c.fn, c.fp + c.tn


@OfRanking(
    "average_precision",
    _("Average precision"),
    _("Precision averaged over every level of recall. Random is the prevalence; perfect is 1."),
    "Σ precision × Δrecall",
    unit="number",
    averaged=True,
)
def average_precision(tally: Tally) -> Influence:
    """The step sum, never the trapezoid, which is optimistic (Davis and Goadrich 2006)."""
    # In place, as there can be as many bins as rows.
    precision, flagged = tally.positive.cumsum(), tally.negative.cumsum()
    positives = precision[-1]
    flagged += precision
    precision /= np.maximum(flagged, np.finfo(np.float64).tiny, out=flagged)
    value = float((tally.positive * precision).sum() / positives)
    pull = np.divide(tally.positive / positives, flagged, out=flagged)
    # A row changes the precision at its own bin and at every lower one.
    negative = _sum_from_each_on(-precision * pull)
    positive = (precision - value) / positives
    positive += _sum_from_each_on(pull)
    positive += negative
    return Influence(value, positive, negative)


def _sum_from_each_on(bins: Floats) -> Floats:
    bins[::-1].cumsum(out=bins[::-1])
    return bins


@OfRanking(
    "roc_auc",
    _("ROC AUC"),
    _("The chance that a positive case scores above a negative one. Random is 0.5; perfect is 1."),
    unit="number",
    averaged=True,
    form="mean over pairs",
)
def roc_auc(tally: Tally) -> Influence:
    """The Mann-Whitney statistic, ties counting half; the influences are DeLong's placements."""
    positive_total, negative_total = tally.positive.sum(), tally.negative.sum()
    negatives_below = 1 - (tally.negative.cumsum() - tally.negative / 2) / negative_total
    positives_above = (tally.positive.cumsum() - tally.positive / 2) / positive_total
    value = float((tally.positive * negatives_below).sum() / positive_total)
    return Influence(
        value, (negatives_below - value) / positive_total, (positives_above - value) / negative_total
    )


gini = Metric(
    "gini",
    _("Gini coefficient"),
    _("How well the scores rank the cases. Random is 0; perfect is 1."),
    "2 · ROC AUC − 1",
    range=(-1.0, 1.0),
    unit="number",
)


@OfRanking(
    "ks",
    _("KS statistic"),
    _("The widest gap, at any threshold, between the shares of positives and of negatives flagged."),
    "max (TP / (TP + FN) − FP / (FP + TN))",
    unit="number",
    form="largest gap",
)
def ks(tally: Tally) -> Influence:
    """One-sided, so that a score that points the wrong way earns nothing."""
    caught, alarms = (side.cumsum() / side.sum() for side in tally)
    best = int((caught - alarms).argmax())
    is_flagged = np.arange(len(caught)) <= best
    positive = (is_flagged - caught[best]) / tally.positive.sum()
    negative = (alarms[best] - is_flagged) / tally.negative.sum()
    return Influence(float(caught[best] - alarms[best]), positive, negative)


@Loss(
    "brier",
    _("Brier score"),
    _("The mean squared gap between the probability given and what happened. Lower is better."),
    "Σ (p − y)² / N",
    better="lower",
    unit="number",
    series=(0, 0, 1, 0, 0, 0, 0),
)
def brier(truth: Truth) -> Floats:
    return np.square(1 - truth.probability())


@Loss(
    "log_loss",
    _("Log loss"),
    _("A penalty on probabilities that grows steeply for confident mistakes. Lower is better."),
    "−Σ ln p(y) / N",
    better="lower",
    range=_UNBOUNDED,
    unit="number",
    series=(0, 1, 1 / 2, 1 / 3, 1 / 4, 1 / 5, 1 / 6),
)
def log_loss(truth: Truth) -> Floats:
    return -truth.log_probability()


_calibration = partial(Metric, better=None, range=(-np.inf, np.inf), unit="number", undefined="separated")
mean_probability = Metric(
    "mean_probability",
    _("Predicted rate"),
    _("The mean of the probabilities given."),
    "Σ p / N",
    None,
    is_bare=True,
)
observed_expected = _calibration(
    "observed_expected",
    _("Observed over expected"),
    _("How often the outcome came, against how often the probabilities said it would. Ideal is 1."),
    "Σ y / Σ p",
    range=_UNBOUNDED,
    undefined="nothing-expected",
)
calibration_slope = _calibration(
    "calibration_slope",
    _("Calibration slope"),
    _("Ideal is 1. Below it the probabilities are too extreme, and above it too cautious."),
)
calibration_intercept = _calibration(
    "calibration_intercept",
    _("Calibration intercept"),
    _("Ideal is 0. Below it the probabilities run too high, and above it too low."),
)

threshold = Metric(
    "threshold",
    _("Threshold"),
    _("The score at which flagging starts. A case with that very score is flagged."),
    better=None,
    range=(-np.inf, np.inf),
    unit="number",
    at_threshold=True,
    is_bare=True,
)


@_count("tp", _("Caught"), _("Positives that were flagged: true positives."), "TP")
def tp(c: Counts) -> Floats:
    return c.tp


@_count(
    "fp",
    _("False alarms"),
    _("Negatives that were flagged: false positives, or type I errors."),
    "FP",
    "lower",
)
def fp(c: Counts) -> Floats:
    return c.fp


@_count(
    "fn",
    _("Misses"),
    _("Positives that were not flagged: false negatives, or type II errors."),
    "FN",
    "lower",
)
def fn(c: Counts) -> Floats:
    return c.fn


@_count("tn", _("Rightly cleared"), _("Negatives that were not flagged: true negatives."), "TN")
def tn(c: Counts) -> Floats:
    return c.tn


@_count("flagged", _("Flagged"), _("The cases that the model flags."), "TP + FP", None)
def flagged(c: Counts) -> Floats:
    return c.tp + c.fp


@Rate("flag_rate", _("Workload"), _("The share of all cases that are flagged."), "(TP + FP) / N", "lower")
def flag_rate(c: Counts) -> tuple[Floats, Floats]:
    return c.tp + c.fp, c.fn + c.tn


@Rate("pass_rate", _("Pass rate"), _("The share of all cases that are not flagged."), "(FN + TN) / N")
def pass_rate(c: Counts) -> tuple[Floats, Floats]:
    return c.fn + c.tn, c.tp + c.fp


@Rate(
    "precision",
    _("Precision"),
    _("The share of flagged cases that really are positive."),
    "TP / (TP + FP)",
    undefined="nothing-flagged",
    averaged=True,
)
def precision(c: Counts) -> tuple[Floats, Floats]:
    return c.tp, c.fp


@Rate(
    "recall",
    _("Recall"),
    _("The share of positives that the model catches."),
    "TP / (TP + FN)",
    undefined="no-positives",
    averaged=True,
)
def recall(c: Counts) -> tuple[Floats, Floats]:
    return c.tp, c.fn


@Rate(
    "specificity",
    _("Specificity"),
    _("The share of negatives that are rightly cleared."),
    "TN / (TN + FP)",
    undefined="no-negatives",
    averaged=True,
)
def specificity(c: Counts) -> tuple[Floats, Floats]:
    return c.tn, c.fp


@Rate(
    "npv",
    _("Negative predictive value"),
    _("The share of cleared cases that really are negative."),
    "TN / (TN + FN)",
    undefined="everything-flagged",
)
def npv(c: Counts) -> tuple[Floats, Floats]:
    return c.tn, c.fn


@Rate(
    "fpr",
    _("False alarm rate"),
    _("The share of negatives that are flagged by mistake."),
    "FP / (FP + TN)",
    better="lower",
    undefined="no-negatives",
)
def fpr(c: Counts) -> tuple[Floats, Floats]:
    return c.fp, c.tn


@Rate(
    "fnr",
    _("Miss rate"),
    _("The share of positives that the model misses."),
    "FN / (TP + FN)",
    better="lower",
    undefined="no-positives",
)
def fnr(c: Counts) -> tuple[Floats, Floats]:
    return c.fn, c.tp


@Rate(
    "accuracy",
    _("Accuracy"),
    _("The share of all cases decided rightly. It flatters a model when one class is rare."),
    "(TP + TN) / N",
)
def accuracy(c: Counts) -> tuple[Floats, Floats]:
    return c.tp + c.tn, c.fp + c.fn


@Rate("error_rate", _("Error rate"), _("The share of all cases decided wrongly."), "(FP + FN) / N", "lower")
def error_rate(c: Counts) -> tuple[Floats, Floats]:
    return c.fp + c.fn, c.tp + c.tn


@OfCounts(
    "balanced_accuracy",
    _("Balanced accuracy"),
    _("Accuracy as if every class were equally common."),
    "(TP / (TP + FN) + TN / (TN + FP)) / 2",
)
def balanced_accuracy(c: Counts) -> Floats:
    return (recall.value(c) + specificity.value(c)) / 2


@Rate(
    "f1",
    _("F1"),
    _("One number for precision and recall, high only when both are."),
    "2 TP / (2 TP + FP + FN)",
    unit="number",
    undefined="no-positives",
    averaged=True,
)
def f1(c: Counts) -> tuple[Floats, Floats]:
    return 2 * c.tp, c.fp + c.fn


@Rate(
    "f_beta",
    _("F-beta"),
    _("Like F1, with recall counted β times as important as precision."),
    "(1 + β²) TP / ((1 + β²) TP + β² FN + FP)",
    unit="number",
    undefined="no-positives",
    averaged=True,
)
def f_beta(c: Counts) -> tuple[Floats, Floats]:
    return (1 + c.beta**2) * c.tp, c.beta**2 * c.fn + c.fp


@OfCounts(
    "mcc",
    _("Matthews correlation"),
    _("The correlation between the model's decisions and the truth. Random is 0; perfect is 1."),
    "(TP·TN − FP·FN) / √((TP + FP)(TP + FN)(TN + FP)(TN + FN))",
    range=(-1.0, 1.0),
    unit="number",
    undefined="no-variation",
)
def mcc(c: Counts) -> Floats:
    margins = (c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn)
    return (c.tp * c.tn - c.fp * c.fn) / np.sqrt(margins)


@OfCounts(
    "kappa",
    _("Cohen's kappa"),
    _("Agreement with the truth beyond what chance gives. Random is 0; perfect is 1."),
    "2 (TP·TN − FP·FN) / ((TP + FP)(FP + TN) + (TP + FN)(FN + TN))",
    range=(-1.0, 1.0),
    unit="number",
    undefined="no-variation",
)
def kappa(c: Counts) -> Floats:
    chance = (c.tp + c.fp) * (c.fp + c.tn) + (c.tp + c.fn) * (c.fn + c.tn)
    return 2 * (c.tp * c.tn - c.fp * c.fn) / chance


@OfCounts(
    "lift",
    _("Lift"),
    _("How many times more often a flagged case is positive than one picked at random."),
    "(TP / (TP + FP)) / ((TP + FN) / N)",
    range=_UNBOUNDED,
    unit="number",
    undefined="no-lift",
)
def lift(c: Counts) -> Floats:
    return precision.value(c) / prevalence.value(c)


@OfCounts(
    "lr_positive",
    _("Likelihood ratio of a flag"),
    _("How many times a flag multiplies the odds that the case is positive."),
    "(TP / (TP + FN)) / (FP / (FP + TN))",
    range=_UNBOUNDED,
    unit="number",
    undefined="no-likelihood-ratio",
)
def lr_positive(c: Counts) -> Floats:
    return recall.value(c) / fpr.value(c)


@OfCounts(
    "lr_negative",
    _("Likelihood ratio of no flag"),
    _("What is left of those odds when a case is not flagged. Lower is better."),
    "(FN / (TP + FN)) / (TN / (TN + FP))",
    better="lower",
    range=_UNBOUNDED,
    unit="number",
    undefined="no-likelihood-ratio",
)
def lr_negative(c: Counts) -> Floats:
    return fnr.value(c) / specificity.value(c)


cost = Metric(
    "cost",
    _("Cost"),
    _("The total cost of the false alarms and the misses in this data."),
    better="lower",
    range=_UNBOUNDED,
    unit="money",
    undefined="no-costs",
    at_threshold=True,
)


cost_per_case = Metric(
    "cost_per_case",
    _("Cost per case"),
    _("The cost of the false alarms and the misses, spread over all cases."),
    better="lower",
    range=_UNBOUNDED,
    unit="money",
    undefined="no-costs",
    at_threshold=True,
)


@OfCounts(
    "net_benefit",
    _("Net benefit"),
    _("Positives caught per case, less false alarms weighed by the odds of the threshold t."),
    "(TP − FP · t / (1 − t)) / N",
    range=(-np.inf, 1.0),
    unit="number",
    undefined="no-odds",
)
def net_benefit(c: Counts) -> Floats:
    return (c.tp - c.fp * c.odds) / c.total


roc_auc_ovo = Metric(
    "roc_auc_ovo",
    _("ROC AUC, class against class"),
    _("ROC AUC averaged over every pair of classes."),
    unit="number",
    undefined="undefined-class",
)

_OF_CLASSES = [entry for entry in list(globals().values()) if isinstance(entry, Metric)]
_OF_ANSWERS = (
    Metric(
        "answered_rate",
        _("Share answered"),
        _("The share of cases that the model is sure enough to answer. A person decides the others."),
    ),
    Metric(
        "accuracy_answered",
        _("Accuracy when answering"),
        _("Of the cases that the model is sure enough to answer, the share that it gets right."),
        undefined="nothing-answered",
    ),
)
_OF_ALL_LABELS = (
    Metric(
        "hamming_loss",
        _("Hamming loss"),
        _("The share of wrong answers, with one yes-or-no answer for each case and label. Lower is better."),
        "(FP + FN) / (TP + FP + FN + TN)",
        better="lower",
        at_threshold=True,
    ),
    Metric(
        "exact_match",
        _("Exact match"),
        _("The share of cases that get all of their true labels and no other."),
        at_threshold=True,
    ),
)
METRICS = MappingProxyType(
    {entry.key: entry for entry in (*_OF_CLASSES, *_OF_ANSWERS, *_OF_ALL_LABELS, *OF_NUMBERS)}
)
"""Every metric by its key, in the order of the CSV."""

AVERAGED_KEYS = tuple(f"{key}_{average}" for key in METRICS if METRICS[key].averaged for average in AVERAGES)
GATEABLE_KEYS = (*(key for key in METRICS if METRICS[key].has_interval), *AVERAGED_KEYS)
CLASSIFIER_KEYS = (*(entry.key for entry in _OF_CLASSES), *AVERAGED_KEYS)
REGRESSION_KEYS = (rows.key, *(entry.key for entry in OF_NUMBERS))
ANSWER_KEYS = tuple(metric.key for metric in _OF_ANSWERS)
ALL_LABELS_KEYS = tuple(metric.key for metric in _OF_ALL_LABELS)


def split_key(key: str) -> tuple[Metric, str | None]:
    """The metric behind a key, and its average: `recall_macro` is recall and "macro".

    A stored report may hold a metric that this release lacks. It goes by its key, as a plain number.
    """
    base, _separator, average = key.rpartition("_")
    if key not in METRICS and base in METRICS and average in AVERAGES:
        return METRICS[base], average
    return METRICS.get(key) or Metric(key, key, "", "", None, (-np.inf, np.inf), "number"), None
