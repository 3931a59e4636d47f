"""Measuring each group of a slice at the thresholds of all rows, and the gaps between the groups."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from reportgen.disclosure.small_groups import Pool, pools_of
from reportgen.evaluation.task import FEW_CASES, Task
from reportgen.predictions import CANDIDATE, CHAMPION, Grouping, Inputs, Predictions
from reportgen.report.figures import Contrast, Estimate, Figures, Results
from reportgen.report.gates import Gate
from reportgen.report.judgements import ranked
from reportgen.report.model import Group, Report, Slice
from reportgen.settings.criteria import BETWEEN_GROUPS, EVERY_CLASS
from reportgen.settings.model import Settings
from reportgen.stats.arrays import Indices
from reportgen.stats.intervals import Intervals
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.unpaired import lowest_ratio, widest_gap

GapScale = Literal["gaps", "ratios"]


class _FigurePlace(NamedTuple):
    """Where a figure stands in a set of Results."""

    class_name: str | None
    threshold: str | None
    metric: Metric

    def figure(self, results: Results) -> Estimate:
        within = results if self.class_name is None else results.classes[self.class_name]
        figures = within.overall if self.threshold is None else within.at[self.threshold]
        return figures.get(self.metric.key, Estimate())


def slice_of(
    name: str, task: Task[Any], models: Mapping[str, Any], inputs: Inputs, errors: Sequence[str]
) -> Slice:
    settings, grouping = inputs.settings, inputs.test.slices[name]
    measured = task.measure(_per_group(CANDIDATE, members_of(grouping), task, models, inputs.test))
    metric, threshold = _ranked_by(name, settings, task, measured[0])
    groups = tuple(
        Group(
            name=group,
            missing=position == grouping.missing,
            small=task.denominator(metric, measured[position], threshold)[0] < FEW_CASES,
            candidate=measured[position],
        )
        for position, group in enumerate(grouping.names)
    )
    asked = settings.slices[name]
    largest = max(groups, key=lambda group: (not group.missing, group.candidate.overall["rows"].value))
    found = Slice(
        name=name,
        kind="period" if asked.every else "bins" if asked.bins else "category",
        metric=metric,
        threshold=threshold,
        groups=groups,
        reference=asked.reference or largest.name,
        errors=tuple(errors),
    )
    if any(gate.slice == name and gate.max_worsening is not None for gate in settings.gates.values()):
        found = with_champion(found, task, models, inputs.test)
    return ranked(with_gaps(found, _compared(found, settings, task)), task.metrics)


def with_pools(report: Report, task: Task[Any], models: Mapping[str, Any], test: Predictions) -> Report:
    """Measure the line that documents show for each slice's smallest groups."""

    def measured(one: Slice, pool: Pool) -> Slice:
        names, grouping = {group.name for group in pool.members}, test.slices[one.name]
        rows = np.flatnonzero(np.array([name in names for name in grouping.names])[grouping.index])
        (results,) = task.measure(_per_group(CANDIDATE, [rows], task, models, test))
        line = pool.line(
            results, is_small=task.denominator(one.metric, results, one.threshold)[0] < FEW_CASES
        )
        reference = [group for group in one.groups if group.name == one.reference and group.name not in names]
        pair = one.model_copy(update={"groups": (*reference, line)})
        return one.model_copy(
            update={"pooled": with_gaps(pair, _compared(one, report.settings, task)).groups[-1]}
        )

    pools = pools_of(report)
    slices = tuple(measured(one, pools[one.name]) if one.name in pools else one for one in report.slices)
    return report.model_copy(update={"slices": slices})


def with_champion(one: Slice, task: Task[Any], models: Mapping[str, Any], test: Predictions) -> Slice:
    if one.groups[0].champion:
        return one
    rows = dict(zip(test.slices[one.name].names, members_of(test.slices[one.name]), strict=True))
    members = [rows[group.name] for group in one.groups]
    ours, theirs, again = (
        _per_group(model, members, task, models, test) for model in (CANDIDATE, CHAMPION, CHAMPION)
    )
    measured = zip(
        one.groups, task.measure(again), task.differences(zip(ours, theirs, strict=True)), strict=True
    )
    groups = (
        group.model_copy(update={"champion": old, "difference": change}) for group, old, change in measured
    )
    return one.model_copy(update={"groups": tuple(groups)})


def members_of(grouping: Grouping) -> list[Indices]:
    # numpy sorts 16-bit numbers by radix, in linear time.
    index = grouping.index.astype(np.min_scalar_type(len(grouping.names)), copy=False)
    order = np.argsort(index, kind="stable")
    return np.split(
        order, np.searchsorted(index, np.arange(1, len(grouping.names), dtype=index.dtype), sorter=order)
    )


def _per_group(
    model: str, members: list[Indices], task: Task[Any], models: Mapping[str, Any], test: Predictions
) -> Iterator[Any]:
    return (task.within(models[model], test.take(rows, [model])) for rows in members)


def _compared(one: Slice, settings: Settings, task: Task[Any]) -> Iterator[_FigurePlace]:
    """Yield the figures whose gaps are taken: who is flagged, the errors, and what the gates judge."""
    example = one.groups[0].candidate

    def place(key: str, threshold: str | None = None, class_name: str | None = None) -> _FigurePlace:
        metric = task.metrics[key]
        return _FigurePlace(
            class_name, (threshold or task.operating) if metric.at_threshold else None, metric
        )

    usual = ("flag_rate", "pass_rate", *one.errors, *task.group_metrics)
    yield from (place(key) for key in usual if key in example.figures(task.operating))
    for gate in settings.gates.values():
        if gate.slice == one.name and gate.limit[0] in BETWEEN_GROUPS:
            classes = example.classes if gate.class_ == EVERY_CLASS else [gate.class_]
            yield from (place(gate.metric, gate.threshold, name) for name in classes)


def _ranked_by(name: str, settings: Settings, task: Task[Any], example: Results) -> tuple[str, str | None]:
    """Return the metric and threshold that rank the groups: its first gate's, or else the task's."""
    for gate in settings.gates.values():
        metric = task.metrics[gate.metric]
        # A total such as cost would rank the groups by their size.
        if gate.slice == name and gate.class_ is None and metric.better and not metric.is_total:
            return gate.metric, (gate.threshold or task.operating) if metric.at_threshold else None
    key = next(key for key in task.group_metrics if key in example.figures(task.operating))
    return key, task.operating if task.metrics[key].at_threshold else None


def with_gaps(one: Slice, places: Iterable[_FigurePlace]) -> Slice:
    """Add each group's gap from the reference group, and the gap between the two that lie furthest apart."""
    if len(one.groups) < 2:
        return one
    figures = {place: [place.figure(group.candidate) for group in one.groups] for place in places}
    signed = {place for place in figures if place.metric.range[0] < 0}
    reference = [group.name for group in one.groups].index(one.reference or "")

    def against_reference(position: int) -> dict[str, Results]:
        contrasts = {
            place: Contrast.unpaired(
                place.metric, {place.metric.key: of[position]}, {place.metric.key: of[reference]}
            )
            for place, of in figures.items()
        }
        return {
            "gaps": _results({place: each.difference for place, each in contrasts.items()}),
            "ratios": _results(
                {place: each.ratio for place, each in contrasts.items() if place not in signed}
            ),
        }

    groups = tuple(
        group if position == reference else group.model_copy(update=against_reference(position))
        for position, group in enumerate(one.groups)
    )
    gaps = {place: furthest_apart("gaps", place.metric, of) for place, of in figures.items()}
    ratios = {
        place: furthest_apart("ratios", place.metric, of)
        for place, of in figures.items()
        if place not in signed
    }
    return one.model_copy(update={"groups": groups, "gaps": _results(gaps), "ratios": _results(ratios)})


def scale_of(gate: Gate) -> GapScale:
    return "gaps" if gate.requirement == "max_gap" else "ratios"


def furthest_apart(scale: GapScale, metric: Metric, figures: Sequence[Estimate]) -> Estimate:
    """Return the widest gap, or the lowest ratio, among the groups that have the figure."""
    groups = as_intervals([each for each in figures if each.value is not None])
    if len(groups.value) < 2:
        return Estimate(note="one-group")
    if scale == "ratios" and not groups.value.any():
        return Estimate(note="no-ratio")
    found = Estimate.of(*(widest_gap if scale == "gaps" else lowest_ratio)(groups, metric))
    is_open = None in (found.low, found.high) and np.isnan(groups.low).any()
    return replace(found, note="too-few-cases") if is_open else found


def as_intervals(figures: Sequence[Estimate]) -> Intervals:
    numbers = np.array([(each.value, each.low, each.high) for each in figures], np.float64).reshape(-1, 3)
    return Intervals(*numbers.T)


def _results(figures: dict[_FigurePlace, Estimate]) -> Results:
    by_class: dict[str, dict[_FigurePlace, Estimate]] = {}
    overall: Figures = {}
    at: dict[str, Figures] = {}
    for place, found in figures.items():
        if place.class_name is not None:
            by_class.setdefault(place.class_name, {})[place._replace(class_name=None)] = found
        else:
            (overall if place.threshold is None else at.setdefault(place.threshold, {}))[place.metric.key] = (
                found
            )
    classes = {name: _results(each) for name, each in by_class.items()}
    return Results.model_construct(overall=overall, at=at, classes=classes)
