"""What follows from the order of amounts: quantiles, the median's interval and the weight of the tail."""

from math import isqrt, sqrt
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.exposure import UNSEEN, Exposure
from reportgen.stats.intervals import Interval, Z
from reportgen.stats.population import Population
from reportgen.stats.rounding import ROUNDING
from reportgen.stats.sample import Sample

_FEWEST_IN_TAIL = 10


class Ordered(NamedTuple):
    values: Floats
    """Rising."""
    cumulative: Floats | None
    """The weight up to and including each. None: each weighs 1."""

    @classmethod
    def of(cls, values: Floats, mass: Floats | None) -> "Ordered":
        """It may reorder `values`, to spare a copy."""
        if mass is None:
            values.sort()
            return cls(values, None)
        order = np.argsort(values)
        return cls(values[order], np.cumsum(mass[order]))

    @property
    def mass(self) -> float:
        return float(len(self.values) if self.cumulative is None else self.cumulative[-1])

    def quantiles(self, shares: Floats | list[float]) -> Floats:
        """Where a share falls exactly between two values, their mean. Beyond 0 and 1 they are infinite."""
        asked = np.asarray(shares)
        wanted = np.multiply.outer([1 - ROUNDING, 1 + ROUNDING], asked * self.mass)
        places = np.floor(wanted) if self.cumulative is None else np.searchsorted(self.cumulative, wanted)
        below, above = self._at(places.astype(np.intp))
        return np.where(asked < 0, -np.inf, np.where(asked > 1, np.inf, (below + above) / 2))

    def sums_of_largest(self, shares: list[float]) -> list[float]:
        """Weighted, of each share of the cases. The case on the edge counts in part."""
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


class Median(NamedTuple):
    interval: Interval
    exposure: Exposure


def median_of(amounts: Floats, population: Population) -> Median:
    """Woodruff's (1952) interval, corrected for continuity: for plain cases, the sign test's.

    It may reorder `amounts`.
    """
    sample, is_clustered = population.sample, population.cluster is not None
    ordered = Ordered.of(amounts.copy() if is_clustered else amounts, sample.mass)
    variance = 0.25 / population.effective_cases
    if is_clustered:
        sides = np.where(amounts < ordered.quantiles([0.5])[0], -0.5, 0.5)
        variance = population.spread(sides / population.mass).variance
    half = Z * sqrt(variance) + 2 * variance
    unseen = UNSEEN * float(population.unit.max()) / population.mass / 2
    value, low, high, lowest, highest = ordered.quantiles(
        [0.5, 0.5 - half, 0.5 + half, 0.5 - unseen, 0.5 + unseen]
    ).tolist()
    return Median(Interval(value, low, high), Exposure(value, lowest, highest))


def tail_index(amounts: Floats, sample: Sample) -> float:
    """Hill's (1975) estimate on the largest √n of n amounts above zero; infinite if they are too few to tell.

    Moments of this order and above are infinite. It may reorder `amounts`.
    """
    cases, ordered = sample.cases(amounts > 0), Ordered.of(amounts, sample.count)
    if (largest := isqrt(cases)) < _FEWEST_IN_TAIL:
        return np.inf
    ranks = ordered.mass - np.arange(largest + 1) - 0.5
    top = ordered.quantiles(ranks / ordered.mass)
    excess = float(np.log(top[:-1] / top[-1]).mean())
    return 1 / excess if excess > 0 else np.inf
