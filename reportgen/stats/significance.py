"""Significance tests, which tell a pattern from luck."""

from math import erfc, sqrt

import numpy as np

from reportgen.stats.arrays import Floats
from reportgen.stats.intervals import Z
from reportgen.stats.rounding import ROUNDING


def cases_behind(share: float, bound: float) -> float:
    """Return the number of independent cases for which Wilson's interval around `share` ends at `bound`."""
    return Z**2 * bound * (1 - bound) / (share - bound) ** 2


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


def binomial_tail(hits: int, size: int, chance: float) -> float:
    """Return the chance of a count at least this far from the expected one, on the side where it lies."""
    from scipy.special import betainc

    if hits > size * chance:
        hits, chance = size - hits, 1 - chance
    if not 0 < chance < 1:
        return float(hits == size * chance)
    return float(betainc(size - hits, hits + 1, 1 - chance))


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
