"""Telling a weak group from an unlucky one."""

from collections.abc import Sequence
from math import exp, lgamma

import numpy as np

from reportgen.stats.intervals import Z

_TERMS = 20_000


def cases_behind(share: float, bound: float) -> float:
    """The number of independent cases for which Wilson's interval around `share` ends at `bound`."""
    return Z**2 * bound * (1 - bound) / (share - bound) ** 2


def fisher_lower(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """The one-sided p-value of Fisher's exact test that the first share is the lower."""
    all_hits, everyone = hits + other_hits, size + other_size
    if hits * everyone >= all_hits * size:
        return 1.0
    chance = _log_choose(size, hits) + _log_choose(other_size, other_hits) - _log_choose(everyone, all_hits)
    fewest = max(all_hits - other_size, hits - _TERMS, 0)
    k = np.arange(hits, fewest, -1, dtype=np.float64)
    ratios = k * (other_size - all_hits + k) / ((size - k + 1) * (all_hits - k + 1))
    return exp(chance) * (1 + float(np.cumprod(ratios).sum()))


def holm(p_values: Sequence[float], level: float = 0.05) -> list[int]:
    """The positions of the hypotheses that Holm's (1979) method rejects."""
    order = sorted(range(len(p_values)), key=p_values.__getitem__)
    for rank, position in enumerate(order):
        if p_values[position] > level / (len(order) - rank):
            return order[:rank]
    return order


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
