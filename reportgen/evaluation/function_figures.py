"""Calling a metric's Python function on some rows and on their resamples, and the figures that follow."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.errors import quoted
from reportgen.report.figures import Estimate
from reportgen.stats.arrays import Indices
from reportgen.stats.bootstrap import Resampled, Resampling
from reportgen.stats.metrics.own_kinds import OfFunction
from reportgen.stats.sample import Population, Sample

MOST_GROUPS = 50
"""The groups of a larger slice get no interval, as each takes over a thousand calls."""
_KINDS_TRIED = 64


@dataclass(frozen=True)
class FunctionCall:
    """A function with its arguments for one model on one set of rows."""

    metric: OfFunction
    label: NDArray[Any]
    output: NDArray[Any]
    sample: Sample

    @cached_property
    def resampling(self) -> Resampling:
        return Resampling(len(self.label), self.sample)

    @cached_property
    def value(self) -> float:
        return self._or_nan(self.resampling.cases)

    @cached_property
    def resampled(self) -> Resampled:
        return self.resampling.of(self._or_nan)

    def problem(self) -> str | None:
        """Return what is wrong with the function, if a call on all the rows shows a fault."""
        try:
            self._on(self.resampling.cases)
        except Exception as error:  # noqa: BLE001 (the user's code can raise anything)
            return f"the function fails with {type(error).__name__}: {quoted(error)}. Mend it."
        twice = self._or_nan(self.resampling.cases.repeat(2))
        if self.value and twice / self.value > 1.9 and not self.metric.is_total:
            return "its value grows with the number of cases. Divide it by that number, or set total: true."
        return None

    def with_case(self, row: int, weight: float) -> float:
        """Return the value with one more case like this row, of this weight."""
        return self._or_nan(np.append(self.resampling.cases, row), weight)

    def _or_nan(self, rows: Indices, last_weight: float | None = None) -> float:
        try:
            value = self._on(rows, last_weight)
        except Exception:  # noqa: BLE001 (the user's code can raise anything)
            return np.nan
        return value if isfinite(value) else np.nan

    def _on(self, rows: Indices, last_weight: float | None = None) -> float:
        """Call the function on copies of the rows, so that it cannot change what others are measured on."""
        assert self.metric.compute is not None
        name, weight = self.metric.weights_as, self.sample.weight
        weights = {name: np.ones(len(rows)) if weight is None else weight[rows]} if name else {}
        if name and last_weight is not None:
            weights[name][-1] = last_weight
        # A warning about one resample would be repeated for hundreds of them.
        with warnings.catch_warnings(action="ignore"):
            result: Any = self.metric.compute(self.label[rows], self.output[rows], **weights)
        if np.ndim(result) or np.asarray(result).dtype.kind not in "biuf":
            raise TypeError(f"it returns {type(result).__name__}, and one number is needed")
        return float(result)


def function_estimate(sides: Sequence[FunctionCall], *, with_interval: bool = True) -> Estimate:
    """Return one model's figure, or the first model's less the second's on the same resamples."""
    # Two runs may number their clusters differently, or only one may have blocks of time.
    shared = sides[-1].sample
    sides = [each if each.sample is shared else replace(each, sample=shared) for each in sides]
    ours, *theirs = sides
    value = ours.value - sum(each.value for each in theirs)
    if not isfinite(value):
        return Estimate(note="function-undefined")
    if not with_interval:
        return Estimate(value, note="too-many-groups")
    if not ours.resampling.has_enough_units:
        return Estimate(value, note="too-few-cases")
    resampled = ours.resampled.minus(theirs[0].resampled) if theirs else ours.resampled
    _, low, high = resampled.interval(_heavy_cases(sides, value))
    note = "resamples-undefined" if resampled.has_undefined else None
    if not isfinite(low + high):
        return Estimate(value, note=note or "no-spread")
    least, most = ours.metric.range
    least, most = (least - most, most - least) if theirs else (least, most)
    return Estimate(value, min(max(low, least), value), max(min(high, most), value), note)


def _heavy_cases(sides: Sequence[FunctionCall], value: float) -> list[float]:
    """Return how far the figure moves with one more case of each of some kinds, at a heavy weight.

    Where some cases were sampled thinly, a failure that was seen only among the others may be among them too.
    """
    ours, *theirs = sides
    if ours.sample.weight is None or np.ptp(ours.sample.weight) == 0:
        return []
    is_binary = ours.label.ndim == 1 and ours.label.dtype.kind == "i" and np.isin(ours.label, (0, 1)).all()
    strata = ours.label == 1 if is_binary else np.zeros(len(ours.label), np.bool_)
    heavy = Population(strata, replace(ours.sample, cluster=None)).unit[strata.astype(np.intp)]
    moved = (
        ours.with_case(row, heavy[row]) - sum(each.with_case(row, heavy[row]) for each in theirs) - value
        for row in _unlike_rows(sides).tolist()
    )
    return [each for each in moved if isfinite(each)]


def _unlike_rows(sides: Sequence[FunctionCall]) -> Indices:
    """Return a row of each mix of label and outputs or, if those are many, some and the furthest off."""
    columns = [sides[0].label, *(each.output for each in sides)]
    kinds = np.unique(np.column_stack(columns), axis=0, return_index=True)[1]
    some = kinds[np.linspace(0, len(kinds) - 1, _KINDS_TRIED).astype(np.intp)]
    numbers = [each for each in columns if each.ndim == 1 and each.dtype.kind in "if"]
    gaps = [first - second for first, second in combinations(numbers, 2)]
    return np.unique([*some, *map(np.argmin, gaps), *map(np.argmax, gaps)])
