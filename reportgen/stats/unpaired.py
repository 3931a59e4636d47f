"""Comparing one figure between separate sets of rows, such as groups, through their intervals alone.

This method (MOVER) serves any metric, carries weights and clusters along, and needs no rows.
"""

from collections.abc import Callable

import numpy as np

from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.intervals import Interval, Intervals
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.significance import bonferroni_intervals


def difference(ours: Intervals, theirs: Intervals) -> Intervals:
    """Return Zou and Donner's (2008) interval. On two Wilson intervals it is Newcombe's (1998) method 10."""
    value = ours.value - theirs.value
    down = np.hypot(ours.value - ours.low, theirs.high - theirs.value)
    up = np.hypot(ours.high - ours.value, theirs.value - theirs.low)
    return Intervals(value, value - down, value + up)


def ratio(ours: Intervals, theirs: Intervals) -> Intervals:
    """Return Donner and Zou's (2012) interval for the ratio of two figures that cannot be negative.

    Its upper end is infinite where the second figure could be zero.
    """
    with np.errstate(all="ignore"):
        return Intervals(ours.value / theirs.value, _least(ours, theirs), 1 / _least(theirs, ours))


def _least(top: Intervals, bottom: Intervals) -> Floats:
    """Return the lower end of the ratio, in the form of the root that holds when its leading term is zero."""
    product = top.value * bottom.value
    constant, leading = top.low * (2 * top.value - top.low), bottom.high * (2 * bottom.value - bottom.high)
    root = np.sqrt(np.maximum(product**2 - constant * leading, 0.0))
    return np.where(top.low <= 0, 0.0, constant / (product + root))


def pairs_among(groups: int) -> int:
    return groups * (groups - 1) // 2


def widest_gap(groups: Intervals, metric: Metric) -> Interval:
    """Return the highest group's figure less the lowest's, with an interval that holds for all pairs.

    For the gap to be small, every pair's gap must be, so the upper end needs no correction (Berger 1982). For
    it to be large one pair will do, so the lower end is corrected for the number of pairs.
    """
    bounded, holds_extremes = _with_intervals(groups)
    wide = bonferroni_intervals(bounded, metric, pairs_among(len(groups.value)))
    low = _over_pairs(difference, wide, widest=False).low.max(initial=0)
    high = _over_pairs(difference, bounded, widest=True).high.max() if holds_extremes else np.nan
    return Interval(float(np.ptp(groups.value)), float(low), float(high))


def lowest_ratio(groups: Intervals, metric: Metric) -> Interval:
    """Return the lowest group's figure over the highest's, with its ends found as in `widest_gap`."""

    def lower_over_higher(higher: Intervals, lower: Intervals) -> Intervals:
        return ratio(lower, higher)

    bounded, holds_extremes = _with_intervals(groups)
    wide = bonferroni_intervals(bounded, metric, pairs_among(len(groups.value)))
    low = _over_pairs(lower_over_higher, bounded, widest=True).low.min() if holds_extremes else np.nan
    high = _over_pairs(lower_over_higher, wide, widest=False).high
    with np.errstate(all="ignore"):
        value = groups.value.min() / groups.value.max()
    return Interval(float(value), float(low), float(high.min(initial=1)))


def leading_pairs(groups: Intervals, *, widest: bool) -> tuple[Indices, Indices]:
    """Return the (higher, lower) pairs that could be the furthest apart, or else the most surely apart.

    No other pair needs trying, which matters because 10,000 groups have a hundred million pairs.
    """
    value, low, high = groups
    up, down = (high - value, value - low) if widest else (low - value, value - high)
    higher, lower = (each.ravel() for each in np.meshgrid(_unbeaten(value, up), _unbeaten(-value, down)))
    return higher[higher != lower], lower[higher != lower]


def picked(groups: Intervals, positions: Indices | int) -> Intervals:
    return Intervals(*(part[positions] for part in groups))


def _with_intervals(groups: Intervals) -> tuple[Intervals, bool]:
    """Return the groups that have an interval, and whether the highest and the lowest are among them."""
    bounded = picked(groups, np.flatnonzero(~np.isnan(groups.low) & ~np.isnan(groups.high)))
    return bounded, len(bounded.value) > 1 and bool(np.ptp(bounded.value) == np.ptp(groups.value))


def _over_pairs(
    contrast: Callable[[Intervals, Intervals], Intervals], groups: Intervals, *, widest: bool
) -> Intervals:
    higher, lower = leading_pairs(groups, widest=widest)
    return contrast(picked(groups, higher), picked(groups, lower))


def _unbeaten(first: Floats, second: Floats) -> Indices:
    """Return the entries that at most one other beats on both counts.

    The runners-up are kept too, as the best entry may be taken by the other side of the pair.
    """
    left, kept = np.lexsort((-second, -first)), []
    for _ in range(2):
        ranked = second[left]
        leads = ranked > np.append(-np.inf, np.maximum.accumulate(ranked))[:-1]
        kept.append(left[leads])
        left = left[~leads]
    return np.concatenate(kept)
