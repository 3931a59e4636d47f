"""Corrections for having looked at many groups or models, of which one would stand out by luck."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.stats.intervals import Intervals, Z, quantile, wilson
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.sample import Population, Sample

_TAIL = 0.025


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
            bound = np.where(value < 0.5, high, low)
            ends = wilson(value, Z**2 * bound * (1 - bound) / (value - bound) ** 2, z)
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
