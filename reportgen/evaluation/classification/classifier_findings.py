"""The findings that binary, multiclass and multilabel reports have in common."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from reportgen.evaluation.groups.slices import as_intervals
from reportgen.evaluation.safeguards import is_champion_value_guessed
from reportgen.findings import about_model
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.judgements import value_of
from reportgen.report.model import Finding, Report, Threshold
from reportgen.stats.arrays import ROUNDING
from reportgen.stats.intervals import Intervals
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.significance import bonferroni_intervals

_ALMOST_PERFECT = 0.9999
_CHANCE = 0.5
# By custom a ROC AUC under this is a failure, so a model whose interval ends there is shown to be of no use.
_LEAST_USEFUL = 0.6
_NEARLY_ALL = 0.95


def about_discrimination(report: Report, auc_key: str, class_sizes: Sequence[int]) -> Iterator[Finding]:
    auc, accuracy = (report.candidate.overall.get(key, Estimate()) for key in (auc_key, "accuracy"))
    if sum(size > 0 for size in class_sizes) == 1:
        yield about_model.ONE_CLASS()
    elif auc.value is not None and auc.high is not None and auc.high < _CHANCE:
        yield about_model.SCORE_INVERTED(auc=auc.value)
    else:
        yield from about_skill(report)
        if ((accuracy.value if auc.value is None else auc.value) or 0.0) >= _ALMOST_PERFECT:
            yield about_model.SUSPICIOUSLY_PERFECT()


def about_skill(report: Report) -> Iterator[Finding]:
    """Say so unless the model clearly beats chance, over all classes or for one of them.

    Balanced accuracy is the ROC AUC of decisions, so it serves for a model that gives no scores.
    """
    key = "roc_auc" if report.data.scale else "balanced_accuracy"
    figures = (each.overall.get(key, Estimate()) for each in _questions(report))
    if not (defined := [each for each in figures if each.value is not None]):
        return
    each = as_intervals(defined)
    mean = report.candidate.overall.get(f"{key}_macro", Estimate())
    _, low, high = _mean_of(each) if mean.value is None else mean.numbers
    if not (low > _CHANCE or (bonferroni_intervals(each, SHIPPED[key], len(defined)).low > _CHANCE).any()):
        yield about_model.NO_SKILL(**({} if high < _LEAST_USEFUL else {"too_few": 1}))


def _mean_of(figures: Intervals) -> Intervals:
    """Return the mean of independent figures, by square-and-add (Zou and Donner 2008)."""
    value, low, high = figures
    down, up = (np.linalg.norm(end - value) / len(value) for end in (low, high))
    return Intervals(value.mean(), value.mean() - down, value.mean() + up)


def _questions(report: Report) -> list[Results]:
    """Return the figures of each yes-or-no question that the model answers: one, or one for each class."""
    return list(report.candidate.classes.values()) or [report.candidate]


def about_workload(report: Report) -> Iterator[Finding]:
    """Warn if the decisions in use, or those that a gate judges, flag nothing or nearly everything."""
    gated = (gate.threshold for gate in report.gates if gate.threshold and not gate.of_bands)
    for name in dict.fromkeys([report.operating, *gated]):
        questions = [each.figures(name) for each in _questions(report)]
        shares = [value_of(each, "flag_rate") for each in questions]
        named = {} if name is None else {"threshold": name}
        if all(share == 0 for share in shares):
            yield about_model.FLAGS_NOTHING(**named)
        elif all(map(_flags_nearly_all, questions)):
            yield about_model.FLAGS_EVERYTHING(**named, share=fmean(filter(None, shares)))


def _flags_nearly_all(figures: Figures) -> bool:
    # Where nearly every case is positive, a good model flags nearly all too, but few of the negatives.
    return (value_of(figures, "flag_rate") or 0.0) >= _NEARLY_ALL and (value_of(figures, "fpr") or 0.0) > 0.5


def about_threshold(threshold: Threshold, questions: Sequence[Results]) -> Iterator[Finding]:
    unmet = [results.at[threshold.name]["threshold"].value is None for results in questions]
    if any(unmet):
        yield about_model.RULE_UNMET(threshold=threshold.name)
    if threshold.tuned_on_test and not all(unmet):
        yield about_model.TUNED_ON_TEST(threshold=threshold.name)


def about_champion(
    threshold: Threshold, report: Report, *, is_set: bool, tuned_on_test: bool
) -> Iterator[Finding]:
    name, champion = threshold.name, report.settings.champion
    is_given = champion is not None and name in champion.thresholds
    if not is_set:
        yield about_model.CHAMPION_NOT_COMPARABLE(threshold=name)
    elif is_champion_value_guessed(threshold, report):
        yield about_model.CHAMPION_THRESHOLD_ASSUMED(threshold=name)
    elif tuned_on_test and threshold.is_tuned and not is_given:
        yield about_model.CHAMPION_TUNED_ON_TEST(threshold=name)


def about_accuracy(report: Report, baseline: float) -> Iterator[Finding]:
    accuracy = report.candidate.figures(report.operating).get("accuracy", Estimate()).value
    if accuracy is not None and baseline < 1 and accuracy <= baseline + ROUNDING:
        yield about_model.ACCURACY_MISLEADING(accuracy=accuracy, baseline=baseline)


def about_probabilities(report: Report) -> Iterator[Finding]:
    calibration = report.calibration
    if calibration is not None and calibration.conclusion not in ("calibrated", "unclear"):
        example = calibration.bins[calibration.example]
        yield about_model.MISCALIBRATED(expected=example.expected, observed=example.observed.value or 0.0)
    if report.candidate.overall["log_loss"].note == "clipped":
        yield about_model.CERTAIN_AND_WRONG()
