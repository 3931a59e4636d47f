"""Quantiles of weighted amounts, their intervals, and how heavy the amounts' tail is."""

from math import isfinite, isqrt, sqrt
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import ROUNDING, Floats, Indices
from reportgen.stats.intervals import UNDEFINED, Interval, Z
from reportgen.stats.sample import Population, Sample

_WITH_VARIANCE = 2.0
"""The tail index from which an amount has a variance, as the interval of its mean assumes."""
_FEWEST_IN_TAIL = 10
# At an index of 1 the mean is infinite, which could not be printed.
_HEAVIEST_TAIL = 1.25


class Ordered(NamedTuple):
    """Amounts in rising order, with their weights."""

    values: Floats
    cumulative: Floats | None
    """The total weight up to and including each value, or None if every value weighs 1."""

    @classmethod
    def of(cls, values: Floats, mass: Floats | None) -> "Ordered":
        """Sort the values. To spare a copy, this may reorder the array that is passed in."""
        if mass is None:
            values.sort()
            return cls(values, None)
        order = np.argsort(values)
        return cls(values[order], np.cumsum(mass[order]))

    @property
    def mass(self) -> float:
        return float(len(self.values) if self.cumulative is None else self.cumulative[-1])

    def quantiles(self, shares: Floats | list[float]) -> Floats:
        """Return the quantiles at these shares.

        A share that falls exactly between two values gives their mean. A share below 0 or above 1 gives
        infinity.
        """
        asked = np.asarray(shares)
        wanted = np.multiply.outer([1 - ROUNDING, 1 + ROUNDING], asked * self.mass)
        places = np.floor(wanted) if self.cumulative is None else np.searchsorted(self.cumulative, wanted)
        below, above = self._at(places.astype(np.intp))
        return np.where(asked < 0, -np.inf, np.where(asked > 1, np.inf, (below + above) / 2))

    def sums_of_largest(self, shares: list[float]) -> list[float]:
        """Return the weighted sum of the largest amounts, for each share.

        The case on the edge counts in part.
        """
        starts = self.mass * (1 - np.array(shares))
        if self.cumulative is None:
            edges = starts.astype(np.intp)
            parts = (starts - edges) * self._at(edges)
            return [float(self.values[edge:].sum() - part) for edge, part in zip(edges, parts, strict=True)]
        return [
            float(np.diff(self.cumulative[edge:], prepend=start) @ self.values[edge:])
            for start, edge in zip(starts, np.searchsorted(self.cumulative, starts), strict=True)
        ]

    def _at(self, ranks: Indices) -> Floats:
        return self.values.take(ranks, mode="clip").astype(np.float64)


def band_of(values: Floats, edges: Floats) -> Indices:
    """Return how many of a few edges lie below each value. Counting is several times faster than a search."""
    band = np.zeros(len(values), np.uint8)
    for edge in edges:
        band += values > edge
    return band


def quantile_of(amounts: Floats, level: float, population: Population) -> Interval:
    """Return a quantile with Woodruff's (1952) interval, corrected for continuity.

    For the median of plain cases, that is the interval of the sign test. The call may reorder `amounts`.
    """
    sample, is_clustered = population.sample, population.cluster is not None
    ordered = Ordered.of(amounts.copy() if is_clustered else amounts, sample.mass)
    if np.isnan(ordered.values[-1]):
        return UNDEFINED
    per_case = level * (1 - level)
    variance = per_case / population.effective_cases
    if is_clustered:
        sides = np.where(amounts < ordered.quantiles([level])[0], level - 1, level)
        variance = population.spread(sides / population.mass).variance
    half = Z * sqrt(variance) + variance / per_case / 2
    return Interval(*ordered.quantiles([level, level - half, level + half]).tolist())


class TailIndex(NamedTuple):
    value: float
    """Moments of this order and above are infinite."""
    cases: int
    """The number of largest amounts that the index is from."""

    @property
    def is_known(self) -> bool:
        return self.cases >= _FEWEST_IN_TAIL and isfinite(self.value)

    @property
    def is_heavy(self) -> bool:
        """Whether the amounts have no variance, by a test at 5%.

        The true index over the estimate is the mean of that many exponential variables (Hill 1975).
        """
        from scipy.special import gammaincc

        return self.is_known and bool(gammaincc(self.cases, self.cases * _WITH_VARIANCE / self.value) < 0.05)

    @property
    def size_beyond(self) -> float:
        """The mean of an amount beyond the largest seen, as a multiple of that one, in Pareto's tail.

        It is zero if the tail is light, as the interval then allows for such amounts itself.
        """
        index = max(self.value, _HEAVIEST_TAIL)
        return index / (index - 1) if index < _WITH_VARIANCE else 0.0


def tail_of(amounts: Floats, sample: Sample) -> TailIndex:
    """Return Hill's (1975) tail index, from the largest √n of the n amounts above zero.

    With too few amounts to tell, the index is infinite. The call may reorder `amounts`.
    """
    cases, ordered = sample.cases(amounts > 0), Ordered.of(amounts, sample.count)
    if (largest := isqrt(cases)) < 3:
        return TailIndex(np.inf, largest)
    ranks = ordered.mass - np.arange(largest + 1) - 0.5
    top = ordered.quantiles(ranks / ordered.mass)
    excess = float(np.log(top[:-1] / top[-1]).mean())
    return TailIndex(1 / excess if excess > 0 else np.inf, largest)
