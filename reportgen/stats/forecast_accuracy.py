"""Whether one forecast of a series is clearly closer than another, when errors may run in streaks."""

from math import ceil, log, sqrt
from typing import Literal

import numpy as np

from reportgen.stats.arrays import ROUNDING, Floats

Reading = Literal["better", "worse", "unclear"]

_FIXED_B = (2.3263, 4.1618, 0.5368, -0.9060)
"""Kiefer and Vogelsang's (2005) 99% point, as a cubic in the bandwidth's share of the series.

The level is 1% a side because, in a short series with long streaks, the test errs several times as often as
its level says.
"""
_MOST_CORRELATION = 0.97
"""Andrews and Monahan's (1992) cap, which keeps the variance finite."""
_SHORT = 100
"""How many values Box and Jenkins prefer to have before they trust an estimated autocorrelation."""


def compare_losses(ours: Floats, theirs: Floats) -> Reading:
    """Say how our losses compare with theirs. Both are in order of time, and theirs are not all zero.

    This is Diebold and Mariano's (1995) test, on the logarithm of the ratio of the mean losses by the delta
    method. The plain difference is skewed when only one side has streaks, and then misleads more often.
    """
    if not ours.any():
        return "better"
    log_ratio = log(ours.mean() / theirs.mean())
    limit = np.polynomial.polynomial.polyval(_bandwidth(len(ours) - 1) / (len(ours) - 1), _FIXED_B)
    if abs(log_ratio) <= max(limit * error_of_log_ratio(ours, theirs), ROUNDING):
        return "unclear"
    return "worse" if log_ratio > 0 else "better"


def error_of_log_ratio(ours: Floats, theirs: Floats) -> float:
    """Return the standard error by Newey and West (1987), prewhitened as by Andrews and Monahan (1992)."""
    influence = ours / ours.mean() - theirs / theirs.mean()
    # A short series can hide its streaks, so it is taken to have the longest that either side shows.
    correlation = max(map(_correlation, (influence, ours, theirs) if len(ours) < _SHORT else (influence,)))
    whitened = influence[1:] - correlation * influence[:-1]
    size, width = len(whitened), _bandwidth(len(whitened))
    # Summing the squares of moving sums gives the autocovariances Bartlett's weights.
    totals = np.cumsum(np.pad(whitened - whitened.mean(), (width, width - 1)))
    variance = np.square(totals[width:] - totals[:-width]).sum() / (width * size)
    return sqrt(variance / size) / (1 - correlation)


def _bandwidth(size: int) -> int:
    """Return the bandwidth that Lazarus, Lewis, Stock and Watson (2018) recommend."""
    return ceil(1.3 * sqrt(size))


def _correlation(values: Floats) -> float:
    """Return the slope of each value on the one before, less Kendall's (1954) bias, and at least zero."""
    centred = values - values.mean()
    if not (spread := np.square(centred[:-1]).sum()):
        return 0.0
    slope = (centred[1:] * centred[:-1]).sum() / spread
    return float(np.clip(slope + (1 + 3 * slope) / len(values), 0, _MOST_CORRELATION))
