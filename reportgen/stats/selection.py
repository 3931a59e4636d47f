"""Allowing for having looked at many models: Bonferroni's inequality, applied to a 95% interval."""

from math import sqrt
from statistics import NormalDist

import numpy as np

from reportgen.stats.intervals import Z, quantile

_TAIL = 0.025


def stretch_for(looks: int, freedom: float = np.inf) -> float:
    """The quantile that leaves 2.5% to all these looks together, over the one that leaves it to each."""
    if np.isinf(freedom):
        return NormalDist().inv_cdf(1 - _TAIL / looks) / Z
    from scipy.special import stdtrit

    freedom = max(freedom, 1.0)
    return float(stdtrit(freedom, 1 - _TAIL / looks) / quantile(freedom))


def stretched(value: float, low: float, high: float, stretch: float) -> tuple[float, float]:
    """The interval with its quantile multiplied by `stretch`.

    The variance at each end is recovered from that end (Zou and Donner 2008) and taken to change linearly
    with the truth. That is exact for a normal or a Poisson score interval, and a little wide for Wilson's.
    """
    down, up = value - low, high - value
    shift = stretch**2 * (up - down) / 2
    half = sqrt(max(stretch**2 * up * down, 0.0) + shift**2)
    return min(value + shift - half, low), max(value + shift + half, high)
