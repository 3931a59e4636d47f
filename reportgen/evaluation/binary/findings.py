"""What a signer should know of a classifier's figures. The public helpers serve multiclass too."""

from collections.abc import Iterator, Sequence

from reportgen.evaluation.binary.losses import loss_bounds
from reportgen.evaluation.binary.metrics import grid_error
from reportgen.evaluation.binary.rows import BinaryRows
from reportgen.evaluation.earned_pass import is_champion_value_guessed
from reportgen.evaluation.task import FEW_CASES
from reportgen.findings import about_model
from reportgen.report.figures import Estimate, Results
from reportgen.report.model import Finding, Report, Threshold
from reportgen.stats import catalogue
from reportgen.stats.rounding import ROUNDING

_ALMOST_PERFECT = 0.9999


def binary_findings(report: Report, rows: BinaryRows, *, champion_tuned_on_test: bool) -> Iterator[Finding]:
    overall = report.candidate.overall
    cases, positives = (int(overall[key].value or 0) for key in ("rows", "positives"))
    if overall["roc_auc"].note == "on-grid":
        auc, ap = (grid_error(metric, rows) for metric in (catalogue.roc_auc, catalogue.average_precision))
        bounds = {"auc_error": auc, "ap_error": ap}
        yield about_model.SCORES_ON_GRID(**bounds, **loss_bounds(rows, [rows]) if rows.scale != "raw" else {})
    yield from about_discrimination(report, "roc_auc", [cases - positives, positives])
    if not report.thresholds and rows.predicted is None:
        yield about_model.NO_THRESHOLD()
    for threshold in report.thresholds:
        yield from about_threshold(threshold, [report.candidate])
        if threshold.value is not None and report.data.champion_scale is not None:
            is_set = threshold.champion_value is not None
            yield from about_champion(threshold, report, is_set=is_set, tuned_on_test=champion_tuned_on_test)
    if 0 < positives < FEW_CASES:
        yield about_model.FEW_POSITIVES(positives=positives)
    if 0 < cases - positives < FEW_CASES:
        yield about_model.FEW_NEGATIVES(negatives=cases - positives)
    yield from _about_projection(report)
    yield from _about_usefulness(report)
    trivial = report.baselines["nothing"]["accuracy"].value or 0.0
    yield from about_accuracy(report, max(trivial, 1 - trivial))
    yield from about_probabilities(report)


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


def _about_projection(report: Report) -> Iterator[Finding]:
    """Gates judge what was observed, and precision falls when positives are rarer."""
    if report.projection is None:
        return
    for gate in report.gates:
        value = report.projection.at.get(gate.threshold or "", {}).get(gate.metric, Estimate()).value
        if value is None or gate.slice or gate.status == "fail" or gate.compares:
            continue
        if not gate.is_met_by(value):
            yield about_model.PROJECTION_MISSES_GATE(
                metric=gate.metric, value=value, limit=gate.limit, prevalence=report.projection.prevalence
            )


def _about_usefulness(report: Report) -> Iterator[Finding]:
    rate, capacity = report.candidate.figures(report.operating).get("flag_rate", Estimate()), report.capacity
    # A rule solved on tuning data overshoots by chance half the time, which is no finding.
    if capacity is not None and rate.value is not None and (rate.low or 0.0) > capacity:
        yield about_model.OVER_CAPACITY(excess=rate.value / capacity - 1, capacity=capacity)
    saving = next((entry.saving for entry in report.thresholds if entry.name == report.operating), None)
    if saving is not None and saving <= 0:
        yield about_model.COSTS_MORE_THAN_NOTHING()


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
