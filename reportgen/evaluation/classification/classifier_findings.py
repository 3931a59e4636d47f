"""The findings that binary, multiclass and multilabel reports have in common."""

from collections.abc import Iterator, Sequence

from reportgen.evaluation.safeguards import is_champion_value_guessed
from reportgen.findings import about_model
from reportgen.report.figures import Estimate, Results
from reportgen.report.model import Finding, Report, Threshold
from reportgen.stats.arrays import ROUNDING

_ALMOST_PERFECT = 0.9999


def about_discrimination(report: Report, auc_key: str, class_sizes: Sequence[int]) -> Iterator[Finding]:
    auc, accuracy = (report.candidate.overall.get(key, Estimate()) for key in (auc_key, "accuracy"))
    if sum(size > 0 for size in class_sizes) == 1:
        yield about_model.ONE_CLASS()
    elif auc.value is not None and auc.value <= 0.5:
        # Just under 0.5 is what a useless model scores half the time.
        is_inverted = (auc.high or 1.0) < 0.5 or auc.value <= 0.4
        yield about_model.SCORE_INVERTED(auc=auc.value) if is_inverted else about_model.NO_SKILL()
    elif (auc.value or accuracy.value or 0.0) >= _ALMOST_PERFECT:
        yield about_model.SUSPICIOUSLY_PERFECT()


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
