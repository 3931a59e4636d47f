"""Telling a pattern from luck: significance tests, and corrections for having looked many times."""

from collections.abc import Sequence
from math import erfc, sqrt
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from reportgen.stats.arrays import ROUNDING, Flags, Floats
from reportgen.stats.intervals import Intervals, Z, quantile, wilson
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.sample import Population, Sample

_TAIL = 0.025
_Shares = TypeVar("_Shares", float, Floats)


def cases_behind(share: _Shares, bound: _Shares) -> _Shares:
    """Return the number of independent cases for which Wilson's interval around `share` ends at `bound`."""
    return Z**2 * bound * (1 - bound) / (share - bound) ** 2


def effective_cases(share: float, low: float, high: float) -> float:
    """Return the number of independent cases behind a share, from the longer side of its Wilson interval."""
    bound = high if share < 0.5 else low
    return np.inf if bound == share else cases_behind(share, bound)


def design_effect(is_marked: Flags, sample: Sample) -> float:
    """Return how many times clusters and weights raise the variance of the share of rows that is marked."""
    population = Population(np.zeros(len(is_marked), np.bool_), sample)
    share, cases = float(np.average(is_marked, weights=sample.mass)), sample.cases(np.ones_like(is_marked))
    # The population has a single class, so the mean weight of the other is a division by zero.
    with np.errstate(invalid="ignore"):
        variance = population.spread((is_marked - share) / population.mass).variance
    return max(variance * cases / (share * (1 - share)), 1.0) if 0 < share < 1 else 1.0


def rao_scott_lower(share: float, size: float, other_share: float, other_size: float) -> float:
    """Return the one-sided p-value that the first share is the lower. Sizes are effective numbers of cases.

    The test is Rao and Scott's (1992) adjusted chi-square, with Yates's correction. Where a cell expects
    under five cases the chi-square does not hold (Cochran 1954), so Fisher's test takes the adjusted table.
    """
    pooled = (share * size + other_share * other_size) / (size + other_size)
    if min(size, other_size) * min(pooled, 1 - pooled) < 5:
        return fisher_lower(*map(round, (share * size, size, other_share * other_size, other_size)))
    per_case = 1 / size + 1 / other_size
    return erfc((other_share - share - per_case / 2) / sqrt(2 * pooled * (1 - pooled) * per_case)) / 2


def fisher_lower(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """Return the one-sided p-value of Fisher's exact test that the first share is the lower."""
    if hits * other_size >= other_hits * size:
        return 1.0
    # `scipy.stats` is slow to import, and only a small, weak group gets this far.
    from scipy.stats import hypergeom

    return float(hypergeom.cdf(hits, size + other_size, hits + other_hits, size))


def binomial_p_value(share: float, size: float, chance: float) -> float:
    """Return the exact two-sided p-value of a share, if each case is a hit with this chance.

    The size may be an effective number of cases, and need not be whole (Korn and Graubard 1998).
    """
    from scipy.special import betainc

    if share > chance:
        share, chance = 1 - share, 1 - chance
    if share == chance or not size > 0:
        return 1.0
    return min(2 * float(betainc(size * (1 - share), size * share + 1, 1 - chance)), 1.0)


def are_too_alike(first: Floats, second: Floats) -> bool:
    """Tell whether two sets of counts of the same kinds agree too well to be separate samples.

    They do if they differ by two cases at most, or if Zelterman's (1987) statistic for sparse tables lies
    three standard errors below its mean. Separate samples do that about once in a thousand times.
    """
    if np.abs(first - second).sum() <= 2:
        return True
    total, share = first + second, first.sum() / (first.sum() + second.sum())
    excess = first - total * share
    statistic = np.sum((excess**2 - (1 - 2 * share) * excess) / (total * share * (1 - share)) - 1)
    return bool(statistic < -3 * np.sqrt(np.sum(2 * (1 - 1 / total))) - ROUNDING * len(total))


def holm(p_values: Sequence[float], level: float = 0.05) -> list[int]:
    """Return the positions of the hypotheses that Holm's (1979) method rejects."""
    order = sorted(range(len(p_values)), key=p_values.__getitem__)
    for rank, position in enumerate(order):
        if p_values[position] > level / (len(order) - rank):
            return order[:rank]
    return order


def bonferroni_intervals(found: Intervals, metric: Metric, comparisons: float) -> Intervals:
    """Return the intervals widened to Bonferroni's level for this many comparisons.

    Each side is stretched. A share takes Wilson's interval at that level wherever that reaches further.
    """
    if comparisons <= 1:
        return found
    (value, low, high), z = found, NormalDist().inv_cdf(1 - _TAIL / comparisons)
    least, most = value - (value - low) * z / Z, value + (high - value) * z / Z
    if metric.range == (0, 1):
        with np.errstate(all="ignore"):
            ends = wilson(value, cases_behind(value, np.where(value < 0.5, high, low)), z)
        least, most = np.fmin(least, ends[0]), np.fmax(most, ends[1])
    return Intervals(value, least.clip(*metric.range), most.clip(*metric.range))


def stretch_for(looks: int, freedom: float = np.inf) -> float:
    """Return the factor by which a quantile grows when this many looks must share one tail of 2.5%."""
    if np.isinf(freedom):
        return NormalDist().inv_cdf(1 - _TAIL / looks) / Z
    from scipy.special import stdtrit

    freedom = max(freedom, 1.0)
    return float(stdtrit(freedom, 1 - _TAIL / looks) / quantile(freedom))


def stretch_on(label: NDArray[Any], sample: Sample, looks: int) -> float:
    """Return `stretch_for` on these rows. With few clusters, Student's tail makes the factor larger."""
    is_yes_or_no = label.dtype == np.bool_ and label.ndim == 1
    strata = label if is_yes_or_no else np.zeros(len(label), np.bool_)
    with np.errstate(all="ignore"):
        return stretch_for(looks, float(Population(strata, sample).freedom.min()))


def stretched(value: float, low: float, high: float, stretch: float) -> tuple[float, float]:
    """Return the interval with its quantile multiplied by `stretch`.

    The variance at each end is recovered from that end (Zou and Donner 2008) and taken to change linearly
    with the truth. That is exact for a normal or a Poisson score interval, and a little wide for Wilson's.
    """
    down, up = value - low, high - value
    shift = stretch**2 * (up - down) / 2
    half = sqrt(max(stretch**2 * up * down, 0.0) + shift**2)
    return min(value + shift - half, low), max(value + shift + half, high)
