"""What follows from a Report's figures, such as its weakest groups. None of it is stored."""

from collections.abc import Iterable, Sequence
from math import erfc, inf, sqrt
from typing import Literal, NamedTuple, get_args

import numpy as np

from reportgen.report.figures import WITHHELD, Contrast, Estimate, Figures, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Group, Report, Run, Severity, Slice, Threshold
from reportgen.settings.data_sections import FOLD
from reportgen.stats.intervals import Z
from reportgen.stats.metrics.metric_kinds import Rate
from reportgen.stats.metrics.registry import Registry
from reportgen.stats.significance import bonferroni_intervals, effective_cases, holm

_FEW_CASES = 30
_GRAVEST_WARNINGS = (
    "flags-nothing",
    "flags-everything",
    "no-better-than-random",
    "no-better-than-constant",
    "worse-than-champion",
    "worse-than-naive",
    "review-overdue",
    "worse-than-signed",
    "scores-shifted",
    "runs-apart",
    "run-not-finished",
    "confidence-suspected",
    "classes-merged",
    "weights-unused",
    "yes-taken-for-pass",
    "grades-missing",
    "judge-unchecked",
    "champion-grades-missing",
    "suspiciously-perfect",
    "tuning-overlaps-test",
    "tuning-resembles-test",
    "no-saving",
    "projection-misses-gate",
    "weak-group",
    "unequal-errors",
    "miscalibrated-group",
    "weak-segment",
    "over-capacity",
)
_MILDEST_WARNINGS = ("miscalibrated", "accuracy-misleading")
_WORKLOADS = ("flag_rate", "answered_rate")
# With millions of rows every slope differs from 1, so it must also differ by at least this factor.
_SMALLEST_SLOPE_FACTOR = 1.25


def figures_at(results: Results, threshold: str | None) -> Figures:
    """Return the overall figures, with those at the threshold if the model has any there."""
    return results.figures(threshold if threshold in results.at else None)


def lacks_grades(results: Results) -> bool:
    """Tell whether some answers have no grade, so that the spread of the grades is not known."""
    return any(each.note == "grades-missing" for each in results.overall.values())


def value_of(figures: Figures, key: str) -> float | None:
    return figures[key].value if key in figures else None


def logged_run(report: Report) -> Run:
    """Return the MLflow run whose own figures a self-reported report shows."""
    run = report.data.origins["model"].run
    assert run is not None
    return run


def group_estimate(group: Group, slice_: Slice) -> Estimate:
    return figures_at(group.candidate, slice_.threshold).get(slice_.metric, Estimate())


def ranked(one: Slice, metrics: Registry) -> Slice:
    """Return the slice with its best and worst groups named, worst first unless they are periods."""
    sign = 1 if metrics[one.metric].better == "higher" else -1
    values = {group.name: group_estimate(group, one).value for group in one.groups}
    merit = {name: sign * value for name, value in values.items() if value is not None}
    update: dict[str, object] = {}
    if one.kind != "period":
        update["groups"] = tuple(sorted(one.groups, key=lambda group: merit.get(group.name, inf)))
    if len(merit) > 1:
        ordered = sorted(merit, key=merit.__getitem__)
        update |= {"worst": ordered[0], "best": ordered[-1], "gap": merit[ordered[-1]] - merit[ordered[0]]}
    return one.model_copy(update=update)


def periods_of(one: Slice) -> list[Group]:
    """Return the periods of a slice, without the undated cases or a pool of small periods."""
    return [group for group in one.groups if group.name and not group.missing]


def trend_of(report: Report) -> list[Group]:
    """Return the periods of the report's first slice by time."""
    return next((periods_of(one) for one in report.slices if one.kind == "period"), [])


def is_on_all_cases(gate: Gate) -> bool:
    """Tell whether the gate limits one figure of all the cases, and compares it with nothing."""
    is_of_part = gate.slice is not None or gate.class_name is not None or gate.every_class
    return not (is_of_part or gate.compares or gate.against)


def last_period_if_it_misses(report: Report) -> Group | None:
    """Return the last period if it clearly misses a required limit, which a pass over all periods can hide.

    The whole interval must miss, with Bonferroni's correction for the number of limits.
    """
    gates = [gate for gate in report.gates if gate.blocking and is_on_all_cases(gate)]
    for last in trend_of(report)[-1:]:
        sizes = (value_of(each.overall, "positives") or 0 for each in last.candidate.classes.values())
        has_small_class = any(size < _FEW_CASES for size in sizes)
        for gate in gates:
            # An average over classes of a few cases each runs low, and its interval does not show that.
            if has_small_class and _is_mean_of_classes(gate):
                continue
            found = figures_at(last.candidate, gate.threshold).get(gate.metric, Estimate())
            _, low, high = map(float, bonferroni_intervals(found.numbers, gate.definition, len(gates)))
            if gate.margin(low) < 0 and gate.margin(high) < 0:
                return last
    return None


def _is_mean_of_classes(gate: Gate) -> bool:
    is_averaged = gate.definition.average in ("macro", "weighted")
    return is_averaged or gate.metric in ("balanced_accuracy", "roc_auc_ovo")


def weakest_classes(report: Report) -> list[str]:
    """Return the classes by recall, lowest first. Classes with no cases come last."""
    recalls = {name: value_of(each.overall, "recall") for name, each in report.candidate.classes.items()}
    return sorted(recalls, key=lambda name: (recalls[name] is None, recalls[name] or 0))


def classes_to_judge(report: Report) -> list[str]:
    """Return the classes, weakest first, without those that the evaluation found too small."""
    small = (finding.values["minimum"] for finding in report.findings if finding.code == "small-classes")
    fewest, classes = float(next(small, 1)), report.candidate.classes
    return [
        name
        for name in weakest_classes(report)
        if (value_of(classes[name].overall, "positives") or 0) >= fewest
    ]


def groups_to_judge(slice_: Slice, metrics: Registry) -> list[Group]:
    """Return the groups, weakest first, without those that are too small to show anything."""
    large = [group for group in slice_.groups if group.weak or not group.small]
    measured = [group for group in large if group_estimate(group, slice_).value is not None]
    is_loss = metrics[slice_.metric].better == "lower"
    return sorted(measured, key=lambda group: group_estimate(group, slice_).value or 0, reverse=is_loss)


def by_its_weakness(slice_: Slice, report: Report) -> Slice:
    """Rank the slice by the error that its groups are weak on, unless a gate has chosen its metric."""
    weak_on = [key for group in slice_.groups for key in group.weak_on]
    if not weak_on or slice_.metric in weak_on or any(gate.slice == slice_.name for gate in report.gates):
        return slice_
    slice_ = slice_.model_copy(update={"metric": weak_on[0], "threshold": report.operating})
    order = {group.name: position for position, group in enumerate(groups_to_judge(slice_, report.metrics))}
    groups = sorted(slice_.groups, key=lambda group: order.get(group.name, len(order)))
    return slice_ if slice_.kind == "period" else slice_.model_copy(update={"groups": tuple(groups)})


def are_gaps_at_issue(slice_: Slice, report: Report) -> bool:
    """Tell whether the settings ask about the gaps between groups, by a gate or by naming the reference."""
    asked = report.settings.slices.get(slice_.name)
    is_gated = any(gate.slice == slice_.name and gate.is_between_groups for gate in report.gates)
    return is_gated or bool(asked and asked.reference)


def rests_on_too_few(report: Report, gate: Gate) -> bool:
    """Tell whether the gate is inconclusive with a figure from a group that is too small to mean anything."""
    groups = (group for each in report.slices if each.name == gate.slice for group in each.groups)
    is_small = gate.note == WITHHELD or any(group.small and group.name == gate.group for group in groups)
    return gate.status == "inconclusive" and is_small


def weakest_groups(slice_: Slice, most: int, metrics: Registry) -> list[Group]:
    """Return at most this many of the weakest groups, in the slice's own order.

    Groups that are shown to be weak are picked first, so that tiny groups at 0% do not crowd them out.
    """
    sign = -1 if metrics[slice_.metric].better == "lower" else 1

    def rank(position: int) -> tuple[bool, bool, bool, float]:
        group = slice_.groups[position]
        value = group_estimate(group, slice_).value
        return not group.weak, group.name != slice_.worst, value is None, sign * (value or 0)

    return [slice_.groups[n] for n in sorted(sorted(range(len(slice_.groups)), key=rank)[:most])]


def least_calibrated(report: Report) -> list[tuple[Slice, Group]]:
    """Return the groups of every slice, sorted by how surely their observed over expected differs from 1."""

    def distance(group: Group) -> float:
        value, low, high = map(float, group.candidate.overall["observed_expected"].numbers)
        reach = value - low if value > 1 else high - value
        return abs(value - 1) / reach if reach > 0 else 0.0

    groups = [
        (one, group)
        for one in report.slices
        for group in one.groups
        if len(one.groups) > 1 and value_of(group.candidate.overall, "observed_expected") is not None
    ]
    return sorted(groups, key=lambda each: -distance(each[1]))


def capacity_use(report: Report, threshold: Threshold) -> Literal["spare", "full", "about", "over"] | None:
    """Return how the threshold's workload compares with the capacity.

    `full` means that not one more case fits. `about` means over the capacity by no more than chance explains.
    """
    if threshold.capacity_left is None or report.capacity is None:
        return None
    figures = figures_at(report.candidate, threshold.name)
    if threshold.capacity_left < 0:
        return "about" if (figures["flag_rate"].low or 0) <= report.capacity else "over"
    mass = sum(value_of(figures, key) or 0 for key in ("tp", "fp", "fn", "tn"))
    return "full" if threshold.capacity_left < mass / (value_of(figures, "rows") or 1) else "spare"


def against_champion(report: Report, metric: str, threshold: str | None) -> Contrast | None:
    if (comparison := report.comparison) is None:
        return None
    sides = (report.candidate, comparison.champion, comparison.difference)
    contrast = Contrast.paired(report.metric(metric), *(figures_at(side, threshold) for side in sides))
    return None if contrast.difference.value is None else contrast


def losses_to_champion(report: Report, headline_metrics: Sequence[str]) -> list[Contrast]:
    """Return the clear losses on the gated and the main metrics. A search of all would have little power."""
    gated = [(gate.metric, gate.threshold) for gate in report.gates if gate.class_name is None]
    asked = [*gated, *((key, report.operating) for key in headline_metrics)]
    return clear_losses(_surely_against_champion(report, key, threshold) for key, threshold in asked)


def _surely_against_champion(report: Report, key: str, threshold: str | None) -> Contrast | None:
    """Leave the pairing out for a rate of a few cases, as its paired interval may then be too narrow."""
    paired, metric = against_champion(report, key, threshold), report.metric(key)
    if not (paired and report.comparison and isinstance(metric, Rate)):
        return paired
    sides = [figures_at(each, threshold) for each in (report.candidate, report.comparison.champion)]
    is_few = any(np.round(effective_cases(*map(float, each[key].numbers))) < _FEW_CASES for each in sides)
    return Contrast.unpaired(metric, *sides) if is_few else paired


def by_consequence(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group the findings by kind, with the kind that should weigh most with a signer first."""
    kinds: dict[str, list[Finding]] = {}
    for finding in findings:
        kinds.setdefault(finding.code, []).append(finding)

    def rank(alike: list[Finding]) -> tuple[int, bool, int]:
        code, severity = alike[0].code, get_args(Severity).index(alike[0].severity)
        return severity, code in _MILDEST_WARNINGS, (*_GRAVEST_WARNINGS, code).index(code)

    return sorted(kinds.values(), key=rank)


def is_graver_than(finding: Finding, code: str) -> bool:
    return finding.code in _GRAVEST_WARNINGS[: _GRAVEST_WARNINGS.index(code)]


def has_less_of(error: str, finding: Finding, report: Report) -> bool:
    """Tell whether a finding's group has clearly less of an error than what the finding sets it against."""
    values = finding.values
    groups = {
        group.name: group for one in report.slices if one.name == values["slice"] for group in one.groups
    }
    if (group := groups.get(str(values["group"]))) is None:
        return False

    def estimate(results: Results | None) -> Estimate:
        return figures_at(results, report.operating).get(error, Estimate()) if results else Estimate()

    if "champion" in values:
        ours, theirs = estimate(group.difference).high, 0.0
    elif "other" in values:
        other = groups.get(str(values["other"]))
        ours, theirs = estimate(group.candidate).high, estimate(other.candidate if other else None).low or 0.0
    else:
        ours, theirs = estimate(group.candidate).high, estimate(report.candidate).value or 0.0
    return ours is not None and ours < theirs


def reading_of(contrast: Contrast) -> Literal["better", "worse", "unclear", "higher", "lower"]:
    """Return how our side compares. A workload has no merit by itself: a useless model may flag nothing."""
    if contrast.metric not in _WORKLOADS or contrast.reading == "unclear":
        return contrast.reading
    return "higher" if (contrast.difference.value or 0.0) > 0 else "lower"


def slopes_that_are_off(every: Sequence[Figures]) -> list[Literal["steep", "flat"] | None]:
    """Return which calibration slopes are clearly, and by much, above or below 1, after Holm's correction."""
    slopes = [figures.get("calibration_slope", Estimate()) for figures in every]
    clear = holm([_p_value(Estimate.of(*(float(end) - 1 for end in each.numbers))) for each in slopes])

    def side(slope: float) -> Literal["steep", "flat"] | None:
        return (
            "steep"
            if slope >= _SMALLEST_SLOPE_FACTOR
            else "flat"
            if slope * _SMALLEST_SLOPE_FACTOR <= 1
            else None
        )

    return [side(each.value or 0.0) if at in clear else None for at, each in enumerate(slopes)]


def is_evaluation(report: Report) -> bool:
    """Tell whether the report only describes a model, since no criterion was set."""
    is_measured = report.kind == "signoff" and report.data.task is not None
    return is_measured and not (report.gates or report.waived_gates)


def assumed_threshold(report: Report) -> float | None:
    """Return the operating threshold if it is the usual one, taken because the settings give none."""
    if report.settings.thresholds or report.settings.operating:
        return None
    return next((each.value for each in report.thresholds if each.name == report.operating), None)


def lean_of(bias: Estimate) -> Literal["high", "low"] | None:
    """Return whether the model runs high or low, if its bias's whole interval lies on one side of zero."""
    if bias.low is None or bias.high is None or bias.low <= 0 <= bias.high:
        return None
    return "high" if bias.low > 0 else "low"


def cheapest_threshold(report: Report) -> Threshold | None:
    """Return the threshold that was solved for the lowest cost under no other limit, if there is one."""
    for threshold in report.thresholds:
        rule = threshold.rule
        if rule and rule.best in ("cost", "cost_per_case") and not (rule.capacity or rule.at_least):
            return None if threshold.value is None else threshold
    return None


def has_own_decisions(report: Report) -> bool:
    """Tell whether the model gave a decision for each case as well as a score."""
    return report.data.scale is not None and "tp" in report.candidate.overall


def weakest_labels(report: Report) -> list[str]:
    """Return the labels by F1, or else by average precision, lowest first.

    Rare and absent labels come last.
    """

    def rank(name: str) -> tuple[bool, bool, float]:
        figures = figures_at(report.candidate.classes[name], report.operating)
        merit = value_of(figures, "f1" if "f1" in figures else "average_precision")
        return not value_of(figures, "positives"), name in rare, merit or 0.0

    rare = set(report.multilabel.rare if report.multilabel else ())
    return sorted(report.candidate.classes, key=rank)


def labels_to_judge(report: Report) -> list[str]:
    """Return the labels, weakest first, without those that the evaluation found too rare."""
    rare = set(report.multilabel.rare if report.multilabel else ())
    return [name for name in weakest_labels(report) if name not in rare]


def thresholds_by_label(report: Report) -> dict[str, float]:
    """Return the operating threshold of each label that has one."""
    labels = report.candidate.classes.items()
    values = {name: value_of(figures_at(each, report.operating), "threshold") for name, each in labels}
    return {name: value for name, value in values.items() if value is not None}


class LabelChange(NamedTuple):
    label: str
    contrast: Contrast
    reading: Literal["better", "worse", "unclear"]
    """The reading after Holm's correction, as some among many labels differ by luck."""


def labels_against_champion(report: Report, key: str) -> list[LabelChange]:
    """Return each label's change from the champion, clear losses first. Rare labels are left out."""
    if (comparison := report.comparison) is None:
        return []
    metric, sides = report.metric(key), (report.candidate, comparison.champion, comparison.difference)
    every = (
        (name, Contrast.paired(metric, *(figures_at(side.classes[name], report.operating) for side in sides)))
        for name in labels_to_judge(report)
    )
    measured = [(name, each) for name, each in every if each.difference.value is not None]
    readings = corrected_readings([each for _, each in measured])
    changes = [LabelChange(*each, reading) for each, reading in zip(measured, readings, strict=True)]
    return sorted(changes, key=lambda one: (one.reading != "worse", one.contrast.difference.value))


def corrected_readings(contrasts: Sequence[Contrast]) -> list[Literal["better", "worse", "unclear"]]:
    """Return each contrast's reading after Holm's correction, as one of several may be clear by luck."""
    clear = set(holm([_p_value(each.difference) for each in contrasts]))
    return [each.reading if at in clear else "unclear" for at, each in enumerate(contrasts)]


def clear_losses(contrasts: Iterable[Contrast | None]) -> list[Contrast]:
    """Return the contrasts that are still worse after Holm's correction, at most one for each metric."""
    tested = [
        each
        for each in dict.fromkeys(contrasts)
        if each and each.better and each.difference.value is not None
    ]
    lost: dict[str, Contrast] = {}
    for each, reading in zip(tested, corrected_readings(tested), strict=True):
        if reading == "worse":
            lost.setdefault(each.metric, each)
    return list(lost.values())


def _p_value(difference: Estimate) -> float:
    """Return the two-sided p-value of no difference, from the end of the interval that faces zero."""
    value, low, high = map(float, difference.numbers)
    reach = value - low if value > 0 else high - value
    return erfc(Z * abs(value) / reach / sqrt(2)) if reach > 0 else 1.0


def fit_metric(report: Report) -> str | None:
    """Return the metric by which data sets are compared.

    The first of these do not depend on how common each class is, since training data is often rebalanced.
    """
    figures = figures_at(report.candidate, report.operating)
    keys: tuple[str, ...] = (
        "roc_auc",
        "roc_auc_macro",
        "balanced_accuracy",
        "roc_auc_micro",
        "f1_micro",
        "accuracy",
        "mae",
    )
    keys += tuple(each.judged_key or each.key for each in report.grades if each.is_pass_or_fail)
    return next((key for key in keys if value_of(figures, key) is not None), None)


def is_of_folds(slice_name: object, report: Report) -> bool:
    return slice_name == FOLD and report.settings.data.fold is not None


def folds_of(report: Report) -> tuple[Group, ...]:
    return next((one.groups for one in report.slices if is_of_folds(one.name, report)), ())


def cases_tested(report: Report) -> float | None:
    """Return the number of test cases. One that a repeated cross-validation predicted again counts once."""
    counted = (each.values.get("cases") for each in report.findings if each.code == "cross-validated")
    return float(cases) if (cases := next(counted, None)) else value_of(report.candidate.overall, "rows")
