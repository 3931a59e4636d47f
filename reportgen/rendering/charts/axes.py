"""The range of an axis, and the round numbers along it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, inf, isclose, log10
from typing import Self, TypeVar

import numpy as np

from reportgen.language import Language
from reportgen.report.figures import Estimate
from reportgen.stats.arrays import Floats
from reportgen.stats.metrics.metric_kinds import Metric

_Values = TypeVar("_Values", float, Floats)
_MOST_DECADES = 3


@dataclass(frozen=True)
class Axis:
    """An axis of a chart, or of an interval bar in a table. By default it runs from 0% to 100%."""

    low: float = 0.0
    high: float = 1.0
    percent: bool = True
    names: Sequence[tuple[float, str]] = ()
    """Places and their texts, to use as ticks in place of round numbers."""
    signed: bool = False
    """Whether the values are differences, which are written with a plus or minus sign."""
    linear_below: float | None = None
    """If set, the axis is logarithmic above this value. It is linear below it, and so has room for zero."""

    @classmethod
    def of_chances(cls, chances: Sequence[float], high: float, language: Language) -> Self:
        """Return an axis from zero. It is logarithmic if most chances would else be in its first tenth."""
        if not 0 < np.median(chances) < high / 10:
            return cls(0, high)
        highest = floor(log10(high))
        lowest = max(floor(log10(np.quantile(chances, 0.25) or np.median(chances))), highest - _MOST_DECADES)
        powers = [10.0**power for power in range(min(lowest, highest - 1), highest + 1)]
        names = [(value, language.share(value, 0)) for value in (0, *powers)]
        return cls(0, high, names=names, linear_below=powers[0] / 4)

    @classmethod
    def around(
        cls, metric: Metric, estimates: Sequence[Estimate], mark: float | None, *, signed: bool = False
    ) -> Self:
        """Return an axis between round numbers that has room for a metric's intervals and for the mark."""
        ends = [end for each in estimates for end in (each.low, each.value, each.high)]
        points = [point for point in (*ends, mark) if point is not None] or [0.0]
        axis = cls.holding(points, (-inf, inf) if signed else metric.range)
        return cls(axis.low, axis.high, metric.unit == "share", signed=signed)

    @classmethod
    def holding(cls, points: Sequence[float], limits: tuple[float, float]) -> Self:
        """Return an axis between round numbers, which goes past `limits` only as far as the points do."""
        # Points that differ only in their last digits leave no round numbers between them.
        span = 0 if isclose(min(points), max(points), rel_tol=1e-12) else max(points) - min(points)
        margin = span * 0.1 or abs(points[0]) / 10 or 0.1
        low, high = min(points) - margin, max(points) + margin
        step = _round_step(high - low)
        low, high = floor(low / step) * step, ceil(high / step) * step
        return cls(max(low, min(limits[0], *points)), min(high, max(limits[1], *points)), percent=False)

    def place(self, value: _Values) -> _Values:
        """Return how far along the axis a value lies, as a percentage of its length."""
        low, high = self._stretched(self.low), self._stretched(self.high)
        return 100 * (self._stretched(value) - low) / (high - low)

    def _stretched(self, value: _Values) -> _Values:
        if self.linear_below is None:
            return value
        stretched: _Values = np.arcsinh(value / self.linear_below)
        return stretched

    def ticks(self, language: Language) -> Sequence[tuple[float, str]]:
        """Return the value and the text of each tick."""
        step = _round_step(self.high - self.low)
        values = [n * step for n in range(ceil(self.low / step - 1e-6), floor(self.high / step + 1e-6) + 1)]
        return self.names or [(value, self.label(value, language)) for value in values]

    def label(self, value: float, language: Language) -> str:
        """Write a value with just enough decimals to tell the ticks apart."""
        scale = 100 if self.percent else 1
        step, value = _round_step(self.high - self.low) * scale, round(value, 15)
        decimals, sign = max(0, -floor(log10(step) + 1e-6)), "+" if self.signed and value > 0 else ""
        decimals = decimals if value or not self.percent else 0
        if step >= 1000:
            return sign + language.compact(value)
        if self.percent and not self.signed:
            return language.share(value, decimals)
        return sign + language.number(value * scale, decimals)


def _round_step(span: float) -> float:
    """Return the smallest of 1, 2 or 5 times a power of ten that covers the span in at most five steps."""
    power = 10.0 ** floor(log10(span / 5))
    return next(n * power for n in (1, 2, 5, 10) if n * power >= span / 5.001)
