"""Weak segments, which are proposed on one half of the cases and judged on the other.

A search makes whatever it finds look worse than it is, so only the second half counts as evidence.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice
from math import log, prod
from typing import Any, NamedTuple

import numpy as np

from reportgen.evaluation.row_errors import Errors, as_error, is_much_higher
from reportgen.evaluation.task import FEW_CASES, Task
from reportgen.findings import about_model
from reportgen.predictions import CANDIDATE, Grouping, Inputs
from reportgen.report.figures import Contrast
from reportgen.report.model import Finding, Segment
from reportgen.settings.model import threshold_name
from reportgen.stats import unpaired
from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.intervals import Intervals
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.sample import Sample, times
from reportgen.stats.significance import bonferroni_intervals

_MOST_PAIRED_GROUPS = 100
# Half of the rows show only roughly how high a segment's error is, so the search asks less than the test.
_LEAST_RATIO = 1.1
_MOST = 3
# The seed is unusual, so that the data was not drawn with it too. RandomState's streams never change.
_SEED = 0x5E63E275


class _Span(NamedTuple):
    """One group of a column, or a run of its bins."""

    column: str
    first: int
    last: int


_Proposal = tuple[_Span, ...]


def _rows_in(segment: _Proposal, columns: Mapping[str, Grouping]) -> Flags:
    within = [(columns[name].index >= first) & (columns[name].index <= last) for name, first, last in segment]
    return np.asarray(np.logical_and.reduce(within))


def _proposals(
    columns: Mapping[str, Grouping], errors: Sequence[Errors], sample: Sample, searched: Flags
) -> Iterator[_Proposal]:
    """Yield the segment with the most excess error, then the best of the remaining rows, and so on."""
    while True:
        kinds = [_ErrorSums(each, columns, sample, searched) for each in errors]
        alone = [_Choices.of(name, grouping) for name, grouping in columns.items()]
        families = [*((each,) for each in alone), *combinations([each.largest(columns) for each in alone], 2)]
        merit, segment = max(_best(family, kinds) for family in families)
        if merit <= 0:
            return
        yield segment
        searched = searched & ~_rows_in(segment, columns)


class _Choices(NamedTuple):
    """The spans that one column offers."""

    column: str
    groups: int
    first: Indices
    last: Indices
    lumped: Indices | None = None
    """Each group's new number, if the small groups are put together as the last one."""

    @classmethod
    def of(cls, column: str, grouping: Grouping) -> "_Choices":
        groups, bins = len(grouping.names), len(grouping.edges) + 1
        first, last = np.triu_indices(bins, 1)
        every = np.arange(groups)
        return cls(column, groups, np.append(every, first), np.append(every, last))

    def largest(self, columns: Mapping[str, Grouping]) -> "_Choices":
        """Keep only the largest groups, for pairs of columns.

        A table of 10,000 by 10,000 would be almost empty.
        """
        if self.groups <= _MOST_PAIRED_GROUPS:
            return self
        kept = np.argsort(-np.bincount(columns[self.column].index), kind="stable")[:_MOST_PAIRED_GROUPS]
        lumped = np.full(self.groups, len(kept), np.int32)
        lumped[kept] = np.arange(len(kept))
        return _Choices(self.column, len(kept) + 1, kept, kept, lumped)

    def sums(self, table: Floats, axis: int) -> Floats:
        """Turn the sums of each group along this axis into the sums of each span."""
        first, last = (each if self.lumped is None else self.lumped[each] for each in (self.first, self.last))
        running = table.cumsum(axis)
        return np.asarray(running.take(last, axis) - running.take(first, axis) + table.take(first, axis))


class _ErrorSums:
    """One kind of error on the searched rows."""

    def __init__(
        self, errors: Errors, columns: Mapping[str, Grouping], sample: Sample, searched: Flags
    ) -> None:
        rows = np.flatnonzero(searched if errors.among is None else searched & errors.among)
        size, sample = errors.size[rows].astype(np.float64), sample.take(rows)
        self._index = {name: grouping.index[rows].astype(np.intp) for name, grouping in columns.items()}
        self._wrong = np.flatnonzero(size)
        if not len(self._wrong):
            return
        # One wild error would otherwise make a segment of its neighbours.
        size = np.minimum(size, np.quantile(size[self._wrong], 0.99))
        self._observed = times(size, sample.mass)[self._wrong]
        self._expected = sample.mass if errors.usual is None else times(errors.usual[rows], sample.mass)
        self._sample = sample
        self._total = float(self._observed.sum())
        mean = np.average(size, weights=sample.mass)
        self._dispersion = float(np.average((size - mean) ** 2, weights=sample.mass) / mean)

    def evidence(self, family: Sequence[_Choices]) -> Floats | float:
        """Return Kulldorff's (1997) log likelihood ratio for each segment, allowing for sizes and weights."""
        if not len(self._wrong):
            return 0.0
        cell, *second = (
            self._index[each.column] if each.lumped is None else each.lumped[self._index[each.column]]
            for each in family
        )
        if second:
            cell = cell * family[1].groups + second[0]

        def summed(cells: Indices, amounts: Floats | None) -> Floats:
            shape = [each.groups for each in family]
            table: Floats = np.bincount(cells, amounts, prod(shape)).astype(np.float64).reshape(shape)
            for axis, each in enumerate(family):
                table = each.sums(table, axis)
            return table

        sample, total = self._sample, self._total
        mass = summed(cell, sample.mass)
        weight = 1.0 if sample.weight is None else summed(cell, sample.square) / mass
        share = mass if self._expected is sample.mass else summed(cell, self._expected)
        expected = total * share / (len(cell) if self._expected is None else self._expected.sum())
        observed = summed(cell[self._wrong], self._observed)
        rest, expected_rest = np.maximum(total - observed, 1e-12 * total), total - expected
        ratio = observed * np.log(observed / expected) + rest * np.log(rest / expected_rest)
        counts = (mass / weight >= FEW_CASES) & (observed * expected_rest > _LEAST_RATIO * rest * expected)
        return np.where(counts & np.isfinite(ratio), ratio / weight / self._dispersion, 0.0)


def _best(family: Sequence[_Choices], kinds: Sequence[_ErrorSums]) -> tuple[float, _Proposal]:
    """Return the best segment of these columns, with its merit.

    The merit is lowered by the number of choices behind it, so that a second column must earn its place.
    """
    shape = [len(each.first) for each in family]
    evidence = np.asarray(sum((kind.evidence(family) for kind in kinds), np.zeros(shape)))
    best = np.unravel_index(evidence.argmax(), shape)
    spans = (
        _Span(one.column, int(one.first[at]), int(one.last[at])) for one, at in zip(family, best, strict=True)
    )
    return float(evidence.max()) - log(prod(shape)), tuple(spans)


def weak_segments(
    task: Task[Any], model: Any, errors: Mapping[str, Errors], inputs: Inputs
) -> Iterator[Segment]:
    """Yield the segments that prove weak on the unseen half.

    A case counts in the first segment that it fits.
    """
    test, columns = inputs.test, inputs.test.explored
    if not columns or not errors:
        return
    whole = test.sample if inputs.same_case is None else replace(test.sample, cluster=inputs.same_case)
    (searched, first_half), (unseen, second_half) = _halves(whole, len(test.label))
    search = _proposals(columns, list(errors.values()), first_half, searched)
    proposed, left = list(islice(search, _MOST)), np.ones_like(unseen)
    test = replace(test, sample=second_half)
    for segment in proposed:
        inside = left & _rows_in(segment, columns)
        parts = [np.flatnonzero(unseen & left & side) for side in (inside, ~inside)]
        if not all(map(len, parts)):
            continue
        results = task.measure(task.within(model, test.take(rows, [CANDIDATE])) for rows in parts)
        ours, rest = (each.figures(task.operating) for each in results)
        sureness = {}
        for key, of_rows in errors.items():
            mix = of_rows.mix_by_group(np.where(left, inside, 2), 3, whole)
            sides = [of_rows.in_figure(task.metrics[key], each[key].numbers) for each in (ours, rest)]
            sureness[key] = _sureness(
                task.metrics[key], sides, max(mix[1] - mix[0], 0), len(proposed) * len(errors)
            )
        if weak_on := sorted((key for key in errors if sureness[key] > 1), key=lambda key: -sureness[key]):
            yield Segment(
                conditions=tuple(_condition(span, columns[span.column]) for span in segment),
                cases=whole.cases(inside),
                share=float(np.average(inside, weights=whole.mass)),
                threshold=task.operating,
                weak_on=tuple(weak_on),
                figures={key: ours[key] for key in ("rows", *errors)},
                elsewhere={key: rest[key] for key in ("rows", *errors)},
            )
            left &= ~inside


def segment_finding(segment: Segment, metric: Metric) -> Finding:
    found = Contrast.unpaired(metric, segment.figures, segment.elsewhere)
    figures = about_model.error_values(metric, value=found.ours or 0.0, rest=found.theirs or 0.0)
    return about_model.WEAK_SEGMENT(segment=segment.name, share=segment.share, **figures)


def _halves(sample: Sample, rows: int) -> list[tuple[Flags, Sample]]:
    """Split the cases at random into two halves, each with its rows and their sample.

    A cluster stays whole, and a row that stands for many cases is shared between the halves.
    """
    random = np.random.RandomState(_SEED)
    if sample.cluster is None and sample.count is not None:
        first = random.binomial(sample.count.astype(np.int64), 0.5).astype(np.float64)
        return [(count > 0, replace(sample, count=count)) for count in (first, sample.count - first)]
    unit = np.arange(rows) if sample.cluster is None else sample.cluster
    is_first = (random.random_sample(int(unit.max()) + 1) < 0.5)[unit]
    return [(is_first, sample), (~is_first, sample)]


def _sureness(metric: Metric, sides: Sequence[Intervals], mix: float, tests: int) -> float:
    """Return a number above 1 if the error is clearly and much higher than for like labels elsewhere."""
    inside, outside = (bonferroni_intervals(side, as_error(metric), tests) for side in sides)
    gap, least, _ = unpaired.difference(inside, outside)
    return (
        float((gap - mix) / (gap - least))
        if is_much_higher(metric, inside.value - mix, outside.value)
        else 0.0
    )


def _condition(span: _Span, grouping: Grouping) -> str:
    """Write the span with signs such as ≤, which read the same in every language."""
    (column, first, last), edges = span, [threshold_name(edge) for edge in grouping.edges]
    if not edges or first > len(edges):
        return f"{column} = {grouping.names[first]}"
    if last == len(edges):
        return f"{column} ≥ {edges[first - 1]}" if first else f"{column} ≠ {grouping.names[-1]}"
    return f"{edges[first - 1]} ≤ {column} < {edges[last]}" if first else f"{column} < {edges[last]}"
