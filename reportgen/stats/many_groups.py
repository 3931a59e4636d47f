"""The widest contrast among many groups, with an interval that holds for all pairs at once."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from reportgen.stats import unpaired
from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.intervals import Interval, Intervals, Z, wilson
from reportgen.stats.metric import Metric


def pairs_among(groups: int) -> int:
    return groups * (groups - 1) // 2


def widened(found: Intervals, metric: Metric, comparisons: float) -> Intervals:
    """The intervals at Bonferroni's level for so many comparisons.

    Each side is stretched. A share takes Wilson's interval at that level wherever that reaches further.
    """
    if comparisons <= 1:
        return found
    (value, low, high), z = found, NormalDist().inv_cdf(1 - 0.025 / comparisons)
    least, most = value - (value - low) * z / Z, value + (high - value) * z / Z
    if metric.range == (0, 1):
        with np.errstate(all="ignore"):
            bound = np.where(value < 0.5, high, low)
            ends = wilson(value, Z**2 * bound * (1 - bound) / (value - bound) ** 2, z)
        least, most = np.fmin(least, ends[0]), np.fmax(most, ends[1])
    return Intervals(value, least.clip(*metric.range), most.clip(*metric.range))


def widest_gap(groups: Intervals, metric: Metric) -> Interval:
    """The highest less the lowest.

    To be small, every pair's gap must be, so the upper end needs no correction (Berger 1982). To be large,
    one pair will do, so the lower end is corrected for all pairs.
    """
    bounded, holds_extremes = _with_intervals(groups)
    wide = widened(bounded, metric, pairs_among(len(groups.value)))
    low = _over_pairs(unpaired.difference, wide, widest=False).low.max(initial=0)
    high = _over_pairs(unpaired.difference, bounded, widest=True).high.max() if holds_extremes else np.nan
    return Interval(float(np.ptp(groups.value)), float(low), float(high))


def lowest_ratio(groups: Intervals, metric: Metric) -> Interval:
    """The lowest over the highest, with its ends found as for `widest_gap`."""

    def lower_over_higher(higher: Intervals, lower: Intervals) -> Intervals:
        return unpaired.ratio(lower, higher)

    bounded, holds_extremes = _with_intervals(groups)
    wide = widened(bounded, metric, pairs_among(len(groups.value)))
    low = _over_pairs(lower_over_higher, bounded, widest=True).low.min() if holds_extremes else np.nan
    high = _over_pairs(lower_over_higher, wide, widest=False).high
    with np.errstate(all="ignore"):
        value = groups.value.min() / groups.value.max()
    return Interval(float(value), float(low), float(high.min(initial=1)))


def leading_pairs(groups: Intervals, *, widest: bool) -> tuple[Indices, Indices]:
    """The (higher, lower) pairs of which one could be the furthest apart, or is the most surely apart.

    The others need no trying, and 10,000 groups have a hundred million.
    """
    value, low, high = groups
    up, down = (high - value, value - low) if widest else (low - value, value - high)
    higher, lower = (each.ravel() for each in np.meshgrid(_unbeaten(value, up), _unbeaten(-value, down)))
    return higher[higher != lower], lower[higher != lower]


def picked(groups: Intervals, positions: Indices | int) -> Intervals:
    return Intervals(*(part[positions] for part in groups))


def _with_intervals(groups: Intervals) -> tuple[Intervals, bool]:
    """The groups that have an interval, as one of a single row may not, and whether both extremes do."""
    bounded = picked(groups, np.flatnonzero(~np.isnan(groups.low) & ~np.isnan(groups.high)))
    return bounded, len(bounded.value) > 1 and bool(np.ptp(bounded.value) == np.ptp(groups.value))


def _over_pairs(
    contrast: Callable[[Intervals, Intervals], Intervals], groups: Intervals, *, widest: bool
) -> Intervals:
    higher, lower = leading_pairs(groups, widest=widest)
    return contrast(picked(groups, higher), picked(groups, lower))


def _unbeaten(first: Floats, second: Floats) -> Indices:
    """Those that at most one other beats on both counts: that one may be the pair's other side."""
    left, kept = np.lexsort((-second, -first)), []
    for _ in range(2):
        ranked = second[left]
        leads = ranked > np.append(-np.inf, np.maximum.accumulate(ranked))[:-1]
        kept.append(left[leads])
        left = left[~leads]
    return np.concatenate(kept)
