"""Searching all slices for groups that are weak, treated unequally, worse than before or miscalibrated."""

from collections.abc import Iterator, Mapping, Sequence
from math import erfc, sqrt
from typing import Any, NamedTuple

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.evaluation.groups.segments import segment_finding, weak_segments
from reportgen.evaluation.groups.slices import as_intervals, slice_of, with_champion
from reportgen.evaluation.row_errors import Errors, as_error, is_much_higher, mix_of_groups
from reportgen.evaluation.task import FEW_CASES, Task
from reportgen.findings import about_model
from reportgen.predictions import CANDIDATE, CHAMPION, Inputs, Predictions
from reportgen.report.figures import Contrast, Estimate, Figures, Results
from reportgen.report.model import Finding, Group, Report, Segment, Slice
from reportgen.stats import unpaired
from reportgen.stats.arrays import Floats
from reportgen.stats.intervals import Intervals, Z, wilson
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.sample import Sample, times
from reportgen.stats.significance import (
    binomial_p_value,
    bonferroni_intervals,
    effective_cases,
    holm,
    rao_scott_lower,
)
from reportgen.stats.unpaired import leading_pairs, pairs_among, picked

_FINDINGS_KEPT = 10
# Readers know these two errors by their opposites.
_OPPOSITES = {"fnr": ("recall", "recall_micro"), "error_rate": ("accuracy",)}
# With millions of rows every gap in calibration is significant, so it must also be at least this large.
_SMALLEST_FACTOR, _SMALLEST_GAP = 1.25, 0.05
_MISCALIBRATED_KEPT = 5


def analyse_groups(
    task: Task[Any], models: Mapping[str, Any], inputs: Inputs, whole: Results
) -> tuple[tuple[Slice, ...], tuple[Segment, ...], list[Finding]]:
    """Return the measured slices, the weak segments and the findings on both. `whole` is over all rows."""
    test = inputs.test
    errors = task.errors(models[CANDIDATE]) if test.slices or test.explored else {}
    if test.explored and not errors and not task.thresholds:
        raise ReportgenError(
            "explore: it searches for errors, and raw scores make none without a threshold. "
            "Give one with --threshold."
        )
    segments = tuple(weak_segments(task, models[CANDIDATE], errors, inputs))
    measured = [slice_of(name, task, models, inputs, list(errors)) for name in test.slices]
    slices, weak = mark_weak_groups(measured, errors, test, whole, task)
    slices, losses = mark_losses(slices, errors, test, task, models)
    unequal = unequal_errors(slices, errors, test, task)
    gathered = (segment_finding(each, task.metrics[each.weak_on[0]]) for each in segments)
    return slices, segments, [*losses, *unequal, *weak, *gathered]


class _Test(NamedTuple):
    """The test of one group's error against that of the rest of its slice."""

    slice: str
    group: str
    metric: str
    value: float
    rest: float
    p_value: float

    def as_said(self, figures: Figures) -> "_Test":
        """Restate an error as the opposite that readers know, such as the miss rate as recall."""
        known = [key for key in _OPPOSITES.get(self.metric, ()) if key in figures]
        return self._replace(metric=known[0], value=1 - self.value, rest=1 - self.rest) if known else self


def mark_weak_groups(
    slices: Sequence[Slice], errors: Mapping[str, Errors], test: Predictions, whole: Results, task: Task[Any]
) -> tuple[tuple[Slice, ...], list[Finding]]:
    """Mark the groups whose errors are clearly higher than the rest's, and return a finding for each."""
    tests = [
        each
        for one in slices
        for key, of_rows in errors.items()
        for each in _tests(one, key, of_rows, test, whole, task)
    ]
    weak: dict[tuple[str, str], list[_Test]] = {}
    for position in holm([each.p_value for each in tests]):
        weak.setdefault(tests[position][:2], []).append(
            tests[position].as_said(whole.figures(task.operating))
        )

    def marked(one: Slice) -> Slice:
        found = ([each.metric for each in weak.get((one.name, group.name), [])] for group in one.groups)
        groups = (
            group.model_copy(update={"weak": bool(keys), "weak_on": tuple(keys)})
            for group, keys in zip(one.groups, found, strict=True)
        )
        return one.model_copy(update={"groups": tuple(groups)})

    return tuple(map(marked, slices)), [
        about_model.WEAK_GROUP(
            slice=name, group=group, **about_model.error_values(task.metrics[key], value=value, rest=rest)
        )
        for (name, group, key, value, rest, _), *_ in list(weak.values())[:_FINDINGS_KEPT]
    ]


def _errors_by_group(
    one: Slice, metric: Metric, threshold: str | None, errors: Errors, test: Predictions
) -> Intervals:
    """Return each group's error, with the ends that can be trusted far into the tail, and NaN for others."""
    figures = as_intervals([group.candidate.figures(threshold)[metric.key] for group in one.groups])
    value, low, high = errors.in_figure(metric, figures)
    if metric.unit != "share":
        # The mean of a few errors is not normal enough for the small p-values that a search needs.
        is_few = np.array([(group.candidate.overall["rows"].value or 0) < FEW_CASES for group in one.groups])
        return Intervals(value, np.where(is_few, np.nan, low), high)
    if test.sample.weight is None:
        return Intervals(value, low, high)
    # A group in which the few heavy cases happen to agree seems more precise than Kish's size allows.
    grouping, at_risk = test.slices[one.name], errors.mass(Sample())
    mass, square = (
        np.bincount(grouping.index, times(at_risk, each), len(one.groups))
        for each in (test.sample.mass, test.sample.square)
    )
    sizes = dict(zip(grouping.names, mass**2 / square, strict=True))
    least, most = wilson(value, np.array([sizes[group.name] for group in one.groups]))
    return Intervals(value, np.minimum(low, least), np.maximum(high, most))


def _tests(
    one: Slice, key: str, errors: Errors, test: Predictions, whole: Results, task: Task[Any]
) -> Iterator[_Test]:
    measured, mix = [group.candidate for group in one.groups] + [whole], mix_of_groups(errors, one, test)
    groups = _errors_by_group(one, metric := task.metrics[key], task.operating, errors, test)
    overall = errors.in_figure(metric, whole.figures(task.operating)[key].numbers)
    value, low, high = map(np.append, groups, overall)
    if len(known := np.flatnonzero(np.isfinite(value + high)[:-1])) < 2:
        return
    weight = np.nan_to_num([task.denominator(key, results, task.operating)[1] for results in measured])
    reach = np.nan_to_num((high - value) * weight)[:-1]
    all_reach = float(reach @ reach)

    def size(at: int) -> float:
        return effective_cases(value[at], low[at], high[at])

    for at in known.tolist():
        rest_weight = weight[-1] - weight[at]
        rest = max((value[-1] * weight[-1] - value[at] * weight[at]) / rest_weight, 0.0)
        # This is what the group's error would be if it had the same mix of labels as the rest.
        like_for_like = value[at] - mix[at] * weight[-1] / rest_weight
        judged = min(value[at], like_for_like)
        if not is_much_higher(metric, judged, rest):
            p_value = 1.0
        elif metric.unit == "share":
            rest_cases = size(-1) * rest_weight / weight[-1]
            p_value = rao_scott_lower(1 - judged, size(at), 1 - rest, rest_cases)
        elif np.isnan(low[at]):
            p_value = 1.0
        else:
            margin = sqrt((value[at] - low[at]) ** 2 + max(all_reach - reach[at] ** 2, 0) / rest_weight**2)
            p_value = erfc(Z * (judged - rest) / margin / sqrt(2)) / 2
        ours, others = (errors.as_figure(metric, float(each)) for each in (value[at], rest))
        yield _Test(one.name, one.groups[at].name, key, ours, others, p_value)


def unequal_errors(
    slices: Sequence[Slice], errors: Mapping[str, Errors], test: Predictions, task: Task[Any]
) -> list[Finding]:
    """Return findings on two groups whose errors lie far apart, at most one for each slice and error."""
    found = [
        each
        for one in slices
        for key, of_rows in errors.items()
        for each in _surest(one, task.metrics[key], task.operating, of_rows, test, len(slices) * len(errors))
    ]
    return [finding for _, finding in sorted(found, key=lambda each: -each[0])]


def _surest(
    one: Slice, metric: Metric, threshold: str | None, errors: Errors, test: Predictions, searches: int
) -> Iterator[tuple[float, Finding]]:
    every, mix = _errors_by_group(one, metric, threshold, errors, test), mix_of_groups(errors, one, test)
    if len(known := np.flatnonzero(np.isfinite(every).all(axis=0))) < 2:
        return
    names, groups = [one.groups[at].name for at in known], picked(every, known)
    wide = bonferroni_intervals(groups, as_error(metric), searches * pairs_among(len(known)))
    wide = Intervals(*(part - mix[known] for part in wide))
    choices = [leading_pairs(wide, widest=False)]
    if one.reference in names:
        others, reference = np.arange(len(known)), np.full(len(known), names.index(one.reference))
        choices.insert(0, (np.append(others, reference), np.append(reference, others)))
    for higher, lower in choices:
        gap, least, _ = unpaired.difference(picked(wide, higher), picked(wide, lower))
        value, other = groups.value[higher], groups.value[lower]
        counts = (
            (least > 0) & is_much_higher(metric, value, other) & is_much_higher(metric, other + gap, other)
        )
        if counts.any():
            at = np.where(counts, least, 0).argmax()
            ours, theirs = (errors.as_figure(metric, float(each[at])) for each in (value, other))
            figures = about_model.error_values(metric, value=ours, rest=theirs)
            pair = {"group": names[higher[at]], "other": names[lower[at]]}
            yield (
                gap[at] / (gap[at] - least[at]),
                about_model.UNEQUAL_ERRORS(slice=one.name, **pair, **figures),
            )
            return


def mark_losses(
    slices: Sequence[Slice],
    errors: Mapping[str, Errors],
    test: Predictions,
    task: Task[Any],
    models: Mapping[str, Any],
) -> tuple[tuple[Slice, ...], list[Finding]]:
    """Mark the groups in which the candidate errs more than the champion, and return a finding for each.

    Measuring both models in every group is slow, so it is done only in slices where a cheap search finds a
    loss.
    """
    if not slices or CHAMPION not in models:
        return tuple(slices), []
    theirs = task.errors(models[CHAMPION])
    tests = [
        (name, group, key, erfc(z / sqrt(2)))
        for key in errors
        if key in theirs
        for name, scores in _scores(errors[key], theirs[key], test)
        for group, z in zip(test.slices[name].names, scores.tolist(), strict=True)
    ]
    lost = [tests[position][:3] for position in holm([each[3] for each in tests])]
    measured = {
        one.name: with_champion(one, task, models, test) if one.name in {name for name, *_ in lost} else one
        for one in slices
    }
    groups = {(one.name, group.name): group for one in measured.values() for group in one.groups}
    findings = []
    for name, group_name, key in lost:
        group, metric = groups[name, group_name], task.metrics[key]
        if (loss := _contrast(group, metric, task.operating)).reading == "worse":
            groups[name, group_name] = group.model_copy(update={"loses_on": (*group.loses_on, key)})
            figures = about_model.error_values(metric, value=loss.ours or 0.0, champion=loss.theirs or 0.0)
            findings.append(about_model.WORSE_THAN_CHAMPION(slice=name, group=group_name, **figures))
    return tuple(
        one.model_copy(update={"groups": tuple(groups[one.name, group.name] for group in one.groups)})
        for one in measured.values()
    ), findings[:_FINDINGS_KEPT]


def _scores(ours: Errors, theirs: Errors, test: Predictions) -> Iterator[tuple[str, Floats]]:
    """Yield McNemar's statistic for each group of each slice, summed by cluster (Obuchowski 1998).

    A loss over all rows belongs to no one group, so a group must lose more than its share of that.
    """
    differ = ours.size != theirs.size
    rows = np.flatnonzero(differ if ours.among is None else differ & ours.among)
    sample, change = test.sample.take(rows), np.subtract(ours.size[rows], theirs.size[rows], dtype=np.float64)
    added = times(change, sample.mass)
    for name, grouping in test.slices.items():
        index, groups = grouping.index[rows], len(grouping.names)
        loss = np.bincount(index, added, groups)
        variance = np.bincount(index, times(change**2, sample.square), groups)
        if sample.cluster is not None:
            cells, cell = np.unique(sample.cluster.astype(np.intp) * groups + index, return_inverse=True)
            variance = np.maximum(
                variance, np.bincount(cells % groups, np.bincount(cell, added) ** 2, groups)
            )
        if added.sum() > 0:
            weight = np.bincount(grouping.index, ours.mass(test.sample), groups)
            loss = loss - added.sum() * weight / weight.sum()
        yield name, np.where(variance > 0, loss / np.sqrt(variance), 0.0)


def _contrast(group: Group, metric: Metric, threshold: str | None) -> Contrast:
    sides = (group.candidate, group.champion, group.difference)
    return Contrast.paired(metric, *(each.figures(threshold) if each else {} for each in sides))


def miscalibrated_groups(report: Report) -> Iterator[Finding]:
    """Yield a finding for each group whose probabilities are clearly too high or too low.

    What the model gets wrong everywhere is one finding about the model, and none about a group.
    """
    overall = report.candidate.overall.get("observed_expected", Estimate()).value
    is_off_overall = report.calibration and report.calibration.conclusion in ("overstates", "understates")
    p_values: list[float] = []
    findings: list[Finding | None] = []
    for one in report.slices:
        for group in one.groups if overall is not None and len(one.groups) > 1 else ():
            ratio, figures = group.candidate.overall["observed_expected"], group.candidate.overall
            expected = figures["mean_probability"].value
            if ratio.value is None or ratio.low is None or ratio.high is None or expected is None:
                continue
            observed = min(ratio.value * expected, 1.0)
            is_large = max(observed, expected) >= _SMALLEST_FACTOR * min(observed, expected)
            is_own = not (is_off_overall and ratio.low <= (overall or 0.0) <= ratio.high)
            matters = is_own and (is_large or abs(observed - expected) >= _SMALLEST_GAP)
            # A few cases that all turn out alike have a narrow interval. The tail for their mean chance is
            # at least that for their own chances (Hoeffding 1956), and must be small too.
            rate = figures["prevalence" if report.data.task == "binary" else "accuracy"]
            cases = min(figures["rows"].value or 0.0, effective_cases(*map(float, rate.numbers)))
            by_count = binomial_p_value(observed, cases, expected)
            p_values.append(
                max(by_count, _p_value(ratio.value, ratio.low if ratio.value > 1 else ratio.high))
            )
            found = (
                about_model.MISCALIBRATED_GROUP(
                    slice=one.name, group=group.name, observed=observed, expected=expected
                )
                if matters
                else None
            )
            findings.append(found)
    yield from list(filter(None, (findings[position] for position in holm(p_values))))[:_MISCALIBRATED_KEPT]


def _p_value(ratio: float, end: float) -> float:
    """Return the two-sided p-value that the ratio is 1, from the end of its interval that faces 1.

    It works on square roots, as a count then has the same variance at every size.
    """
    reach = abs(sqrt(ratio) - sqrt(end))
    return erfc(Z * abs(sqrt(ratio) - 1) / reach / sqrt(2)) if reach else 1.0
