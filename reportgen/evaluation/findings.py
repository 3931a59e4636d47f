"""Looking over the figures for what a signer should know."""

from collections.abc import Iterator

from reportgen.evaluation.slices import FEW_CASES
from reportgen.findings import about_model
from reportgen.report.figures import Estimate
from reportgen.report.model import Finding, Report

_ALMOST_PERFECT = 0.9999


def findings_of(report: Report, champion_tuned_on_test: bool) -> Iterator[Finding]:
    """In order of importance within each severity."""
    yield from _about_discrimination(report)
    yield from _about_thresholds(report, champion_tuned_on_test)
    yield from _about_evidence(report)
    yield from _about_projection(report)
    yield from _about_usefulness(report)
    yield from _about_probabilities(report)


def _about_discrimination(report: Report) -> Iterator[Finding]:
    overall, classes = report.candidate.overall, report.candidate.classes
    auc = overall["roc_auc_macro" if classes else "roc_auc"]
    if sum(size > 0 for size in _class_sizes(report)) == 1:
        yield about_model.ONE_CLASS()
        return
    if auc.value is not None and auc.value <= 0.5:
        yield (
            about_model.SCORE_INVERTED(auc=auc.value) if _is_clearly_inverted(auc) else about_model.NO_SKILL()
        )
    best = auc.value if auc.value is not None else overall.get("accuracy", Estimate()).value
    if best is not None and best >= _ALMOST_PERFECT:
        yield about_model.SUSPICIOUSLY_PERFECT()


def _is_clearly_inverted(auc: Estimate) -> bool:
    """Just under 0.5 is what a useless model scores half the time."""
    return (auc.high or 1.0) < 0.5 or (auc.value or 0.0) <= 0.4


def _about_thresholds(report: Report, champion_tuned_on_test: bool) -> Iterator[Finding]:
    questions = list(report.candidate.classes.values()) or [report.candidate]
    if not report.thresholds and report.data.task == "binary" and report.data.scale is not None:
        yield about_model.NO_THRESHOLD()
    for threshold in report.thresholds:
        name = threshold.name
        unmet = [results.at[name]["threshold"].value is None for results in questions]
        if any(unmet):
            yield about_model.RULE_UNMET(threshold=name)
        if all(unmet):
            continue
        if threshold.tuned_on_test:
            yield about_model.TUNED_ON_TEST(threshold=name)
        if report.comparison is None or report.data.task != "binary" or report.data.champion_scale is None:
            continue
        own = report.settings.champion.thresholds if report.settings.champion else {}
        if threshold.champion_value is None:
            yield about_model.CHAMPION_NOT_COMPARABLE(threshold=name)
        elif threshold.rule is None and name not in own and report.data.champion_scale == "raw":
            yield about_model.CHAMPION_THRESHOLD_ASSUMED(threshold=name)
        elif champion_tuned_on_test and threshold.rule and threshold.rule.uses_labels and name not in own:
            yield about_model.CHAMPION_TUNED_ON_TEST(threshold=name)


def _about_evidence(report: Report) -> Iterator[Finding]:
    sizes = _class_sizes(report)
    if report.data.task == "multiclass":
        if small := sum(size < FEW_CASES for size in sizes):
            yield about_model.SMALL_CLASSES(small=small, classes=len(sizes), minimum=FEW_CASES)
    else:
        negatives, positives = sizes
        if 0 < positives < FEW_CASES:
            yield about_model.FEW_POSITIVES(positives=positives)
        if 0 < negatives < FEW_CASES:
            yield about_model.FEW_NEGATIVES(negatives=negatives)
    if report.data.clusters is not None and report.data.clusters < FEW_CASES:
        yield about_model.FEW_CLUSTERS(clusters=report.data.clusters)


def _about_projection(report: Report) -> Iterator[Finding]:
    """Gates judge what was observed, and precision falls when positives are rarer."""
    if report.projection is None:
        return
    for gate in report.gates:
        value = report.projection.at.get(gate.threshold or "", {}).get(gate.metric, Estimate()).value
        if value is None or gate.slice or gate.status == "fail" or gate.requirement == "max_worsening":
            continue
        if value < gate.limit if gate.requirement == "at_least" else value > gate.limit:
            yield about_model.PROJECTION_MISSES_GATE(
                metric=gate.metric, value=value, limit=gate.limit, prevalence=report.projection.prevalence
            )


def _about_usefulness(report: Report) -> Iterator[Finding]:
    figures = report.candidate.figures(report.operating)
    operating = next((entry for entry in report.thresholds if entry.name == report.operating), None)
    flag_rate = figures.get("flag_rate", Estimate())
    # A rule solved on tuning data overshoots by chance half the time, which is no finding.
    if (
        report.capacity is not None
        and flag_rate.value is not None
        and (flag_rate.low or 0.0) > report.capacity
    ):
        yield about_model.OVER_CAPACITY(
            excess=flag_rate.value / report.capacity - 1, capacity=report.capacity
        )
    if operating is not None and operating.saving is not None and operating.saving <= 0:
        yield about_model.COSTS_MORE_THAN_NOTHING()
    accuracy = figures.get("accuracy", Estimate()).value
    trivial = report.baselines["majority" if report.candidate.classes else "nothing"]["accuracy"].value or 0.0
    baseline = trivial if report.candidate.classes else max(trivial, 1 - trivial)
    if accuracy is not None and baseline < 1 and accuracy <= baseline + 1e-12:
        yield about_model.ACCURACY_MISLEADING(accuracy=accuracy, baseline=baseline)


def _about_probabilities(report: Report) -> Iterator[Finding]:
    calibration = report.calibration
    if calibration is not None and calibration.conclusion not in ("calibrated", "unclear"):
        example = calibration.bins[calibration.example]
        yield about_model.MISCALIBRATED(expected=example.expected, observed=example.observed.value or 0.0)
    if report.candidate.overall["log_loss"].note == "clipped":
        yield about_model.CERTAIN_AND_WRONG()


def _class_sizes(report: Report) -> list[int]:
    if report.candidate.classes:
        return [int(results.overall["positives"].value or 0) for results in report.candidate.classes.values()]
    rows, positives = (int(report.candidate.overall[key].value or 0) for key in ("rows", "positives"))
    return [rows - positives, positives]
