"""Intervals for the mean of amounts of which nothing is known beforehand: sign, skew or size."""

from math import inf, isfinite

import numpy as np

from reportgen.stats.arrays import ROUNDING, Floats
from reportgen.stats.confusion_tables import cross, paired_intervals, trusted_intervals
from reportgen.stats.intervals import gamma
from reportgen.stats.means import moments_of
from reportgen.stats.metrics.metric_kinds import Rate
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.quantiles import tail_of
from reportgen.stats.sample import Population, times
from reportgen.stats.widening import UNSEEN, WIDENED, Trusted, may_be_lopsided

Range = tuple[float, float]
# A yes is tabulated as a flag is, so it gets a rate's intervals.
_SHARE_OF_YES = SHIPPED.as_kind("flag_rate", Rate)


def holds_marks(amounts: Floats, possible: Range) -> bool:
    """Tell whether each known amount is a yes or a no, as 1 or 0, and no range says that others can occur."""
    if possible[0] not in (0, -inf) or possible[1] not in (1, inf):
        return False
    return bool(((amounts == 0) | (amounts == 1) | np.isnan(amounts)).all())


def share_of_marks(sides: list[Floats], population: Population) -> Trusted:
    """Return one model's share of yes, or two models' difference, with the interval of a shipped rate."""
    intervals = trusted_intervals if len(sides) == 1 else paired_intervals
    cells = cross(population, [marks == 1 for marks in sides])
    *numbers, note = intervals(_SHARE_OF_YES, cells, 1.0, np.nan)
    return Trusted._make([*map(float, numbers), str(note)])


def mean_of_amounts(amounts: Floats, population: Population, possible: Range) -> Trusted:
    """Return the mean, with Fay and Feuer's (1997) upper end on each side, as the skew may lie either way.

    Each end allows for one more case at the end of the possible range or, if that is open, like the furthest
    seen. An end is infinite where neither the range nor any spread in the amounts gives it room.
    An open end is widened if the amounts have a heavy tail on that side.
    """
    moments = moments_of(lambda rows: amounts[None, rows].copy(), population)
    mean, variance = float(moments.mean[0]), moments.variance(np.ones(1))
    if not isfinite(moments.student):
        return Trusted(mean, -inf, inf)
    is_flat = bool(np.ptp(amounts) <= ROUNDING * np.abs(amounts).max())

    def reach(away: Floats, room: float) -> tuple[float, float]:
        """Return how far the interval reaches where `away` is positive, as published and as widened."""
        if is_flat and not isfinite(room):
            return inf, inf
        step = _step(away, room if isfinite(room) else float(away.max()), population, is_flat=is_flat)
        above_least = max(-float(away.min()), 0.0)
        published = gamma(above_least, variance, step)[1] - above_least
        if isfinite(room) or not may_be_lopsided(step, variance):
            return published, published
        tail = tail_of(np.maximum(away, 0.0), population.sample)
        return published, published + UNSEEN * step * tail.size_beyond

    down, wider_down = reach(mean - amounts, mean - possible[0])
    up, wider_up = reach(amounts - mean, possible[1] - mean)
    low, high = max(mean - wider_down, possible[0]), min(mean + wider_up, possible[1])
    return Trusted(mean, low, high, WIDENED if wider_down > down or wider_up > up else "")


def _step(away: Floats, furthest: float, population: Population, *, is_flat: bool) -> float:
    """Return how far one more case, or one more cluster like the furthest seen, would move the mean."""
    if population.cluster is None or is_flat:
        return float(population.unit.max()) * furthest / population.mass
    sample = population.sample
    one_case = 1.0 if sample.weight is None else float(np.average(sample.weight, weights=sample.square))
    by_cluster = np.bincount(population.cluster, times(away, sample.mass))
    return max(float(by_cluster.max()), one_case * furthest) / population.mass
