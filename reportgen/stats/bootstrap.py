"""A seeded bootstrap for a statistic of which nothing is known, by cluster where there are any."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import hypot, inf, sqrt
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import ROUNDING, Floats, Indices
from reportgen.stats.intervals import Interval, Z, quantile
from reportgen.stats.sample import Sample
from reportgen.stats.streaks import BLOCKS

MAX_CASES = 1_000_000
_FEWEST_UNITS = 20
"""With fewer cases or clusters than this, resamples say too little about other samples."""
_MOST_RESAMPLES, _FEWEST_RESAMPLES = 999, 199
# Between those two, the number of resamples is chosen so that they hold this many cases in all.
_CASES_DRAWN = 50_000_000
_JACKKNIFE_PARTS = 100
_SEED = 0x0B007

Statistic = Callable[[Indices], float]
"""A function of the rows to use, which may repeat. It gives NaN where it is undefined."""


class Resampled(NamedTuple):
    """A statistic on all cases, on each resample, and with each part of the cases left out in turn."""

    value: float
    replicates: Floats
    left_out: Floats
    freedom: float

    def minus(self, other: "Resampled") -> "Resampled":
        """Return the paired difference from another statistic that had the same resamples."""
        differences = self.replicates - other.replicates, self.left_out - other.left_out
        return Resampled(self.value - other.value, *differences, self.freedom)

    @property
    def has_undefined(self) -> bool:
        return bool(np.isnan(self.replicates).any() or np.isnan(self.left_out).any())

    def interval(self, unseen: Sequence[float] = ()) -> Interval:
        """Return the outer ends of the percentile interval and of Efron's (1987) BCa interval.

        Both are expanded for small samples (Hesterberg 2015). Resamples hold no case that the sample lacks,
        so each end also allows for one more part like the furthest seen, as Fay and Feuer's (1997) does. An
        undefined resample counts as lying beyond both ends. An end that shows no spread is infinite.

        `unseen` holds the changes that single cases which the sample lacks would make. An end also reaches
        the score bound for a count of the largest of them.
        """
        down, up = (self._reach(sign, max([0.0, *(sign * each for each in unseen)])) for sign in (-1, 1))
        return Interval(self.value, self.value - down, self.value + up)

    def _reach(self, sign: int, unseen: float) -> float:
        from scipy.special import ndtr, ndtri

        away, influence = sign * (self.replicates - self.value), sign * (self.left_out.mean() - self.left_out)
        nil = ROUNDING * max(abs(self.value), float(np.abs(np.nan_to_num(away)).max()))
        if np.isnan(influence).any() or not (away > nil).any():
            return inf
        z = float(quantile(self.freedom)) * sqrt(1 + 1 / self.freedom)
        bias = float(ndtri(np.mean(away < -nil) + np.mean(np.abs(away) <= nil) / 2))
        square = float(influence @ influence)
        acceleration = float(np.sum(influence**3)) / square**1.5 / 6 if square else 0.0
        slowed = 1 - acceleration * (bias + z)
        level = ndtr(max(z, bias + (bias + z) / slowed)) if slowed > 0 else 1.0
        ordered = np.sort(np.where(np.isnan(away), inf, away))
        end = float(ordered[min(int(np.ceil(level * (len(ordered) + 1))), len(ordered)) - 1])
        counted = Z**2 * unseen / 2
        return max(end + float(influence.max()), counted + hypot(end, counted)) if end > nil else inf


class Resampling:
    """The cases of a sample, in the units that are drawn: whole clusters, or else single cases."""

    def __init__(self, rows: int, sample: Sample) -> None:
        self._cluster = sample.cluster
        self._is_by_time = sample.cluster is not None and sample.moment is not None
        self.cases: Indices = np.arange(rows).repeat(1 if sample.count is None else sample.count.astype(int))
        """The row of each case. A row that stands for several cases is there once for each."""

    @cached_property
    def _unit(self) -> Indices:
        if self._cluster is None:
            return np.arange(len(self.cases))
        return np.unique(self._cluster[self.cases], return_inverse=True)[1]

    @cached_property
    def units(self) -> int:
        return int(self._unit.max()) + 1

    @property
    def has_enough_units(self) -> bool:
        """Fewer blocks of time will do, as they are of even size and each holds many cases."""
        return self.units >= (BLOCKS if self._is_by_time else _FEWEST_UNITS)

    def of(self, statistic: Statistic) -> Resampled:
        """Resample the statistic. Every statistic of the same sample gets the same resamples."""
        random, units, unit = np.random.default_rng(_SEED), self.units, self._unit
        resamples = np.clip(_CASES_DRAWN // len(self.cases), _FEWEST_RESAMPLES, _MOST_RESAMPLES)
        drawn = (np.bincount(random.integers(units, size=units), minlength=units) for _ in range(resamples))
        replicates = [statistic(self.cases.repeat(times[unit])) for times in drawn]
        parts = min(units, _JACKKNIFE_PARTS)
        part = random.permutation(units)[unit] % parts
        left_out = [statistic(self.cases[part != each]) for each in range(parts)]
        # Clusters of uneven size are worth fewer of even size (Kish 1965).
        sizes = np.bincount(unit).astype(np.float64)
        freedom = max(sizes.sum() ** 2 / (sizes @ sizes) - 1, 1.0)
        return Resampled(statistic(self.cases), np.array(replicates), np.array(left_out), float(freedom))
