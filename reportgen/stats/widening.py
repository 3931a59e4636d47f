"""Widening a published interval where the rows show that it cannot be trusted.

An interval sees only the failures that the sample holds. That is enough unless they are few, or a few of
them outweigh the rest. Each function here takes numbers or arrays.
"""

from typing import Any, NamedTuple

import numpy as np

from reportgen.stats.intervals import MOST_DESIGN_EFFECT, Interval, Intervals, Z
from reportgen.stats.sample import Spread

UNSEEN = Z**2
"""The rule of three at the confidence of Wilson's interval: where none was seen, 3.84 could be expected."""
NO_WIDTH = 1e-9
WIDENED = "widened"
"""The note on a figure whose interval is wider than the published one."""
AGREE = "no-disagreement"
"""The note on a difference between two models that never disagree."""
FEW_FAILURES = 10
"""The textbook rule for taking a count, or McNemar's discordant pairs, to be normal."""
SMALL_CLASS = 100
"""The cases of each class that a validation study should have (Vergouwe and others 2005)."""
# Cochran's (1977) rules for a normal interval, with the skew and the bias in standard errors.
_MOST_SKEW, _MOST_BIAS = 0.2, 0.1

Ends = tuple[Any, Any]
"""How far below and above a figure the truth could lie. Both are zero where their cause does not show."""


class Trusted(NamedTuple):
    """A figure with the interval that is printed and that gates judge."""

    value: Any
    low: Any
    high: Any
    note: Any = ""


def trusted(published: Interval | Intervals, *reaches: Ends) -> Trusted:
    """Return the published interval, with each end moved out to the furthest of these reaches."""
    value, low, high = published
    rounding = NO_WIDTH * (high - low)
    for down, up in reaches:
        low = np.where(value - down < low - rounding, value - down, low)
        high = np.where(value + up > high + rounding, value + up, high)
    return Trusted(value, low, high, np.where((low < published.low) | (high > published.high), WIDENED, ""))


def for_few_failures(
    spread: Spread, down: Any, up: Any, change: Any = 0.0, *, of_ranking: bool = False
) -> Ends:
    """Allow for failures that the sample missed, if those that it holds come to fewer than ten.

    The cause shows in a model that is nearly perfect, in two that rarely disagree, and where the cases that
    fail were sampled thinly. `down` and `up` are how far `UNSEEN` further failures, or clusters of them,
    would move the figure. That allowance shrinks evenly as independent failures are seen.

    `change` is the figure itself, if it is a difference. Set `of_ranking` for a ranking or an average over
    classes, to whose base the further cases add too.
    """
    rate = spread.cluster_size / spread.design_effect * UNSEEN / FEW_FAILURES
    seen = spread.pull * rate
    # A model that only loses must never fare better than a copy would, so losses earn only what they cost.
    # A loss pulls its own cases one way and all others back, and in a ranking it does so in both classes.
    both_ways = np.maximum(spread.pull - (4 if of_ranking else 2) * np.abs(change), 0)
    mixed = np.minimum(both_ways * rate + np.abs(change), seen)
    down = np.maximum(down - np.where(change < 0, mixed, seen), 0.0)
    up = np.maximum(up - np.where(change > 0, mixed, seen), 0.0)
    return (down / (1 + down), up / (1 + up)) if of_ranking else (down, up)


def for_unsure_variance(spread: Spread, step: Any, bias: float = 0.0) -> Ends:
    """Allow for a variance from so few cases that two more, each moving the figure by `step`, matter.

    This is Bonett and Price's (2012) adjustment for paired shares, which adds one case on either side.
    """
    variance = spread.variance + 2 * np.square(step * spread.design_effect)
    half, bias = Z * np.sqrt(variance), bias * spread.design_effect
    matters = variance > MOST_DESIGN_EFFECT * spread.variance
    return matters * (half + np.maximum(bias, 0.0)), matters * (half + np.maximum(-bias, 0.0))


def for_skew(spread: Spread, bias: float = 0.0) -> Ends:
    """Allow for skew or bias that is too large for a normal interval.

    A sample that happens to hold too few of the cases that dominate a figure also understates its variance.
    The reach is that of the score interval for a count of cases of the size that the skew shows.
    """
    # The bias of a ratio grows with its variance, and so with the design effect.
    error, bias = np.sqrt(spread.variance), bias * spread.design_effect

    def reach(step: Any, shift: Any) -> Any:
        step = np.where(step > _MOST_SKEW * error, step, 0.0)
        shift = np.where(shift > _MOST_BIAS * error, shift, 0.0)
        found = shift + UNSEEN * step / 2 + Z * np.sqrt(spread.variance + UNSEEN * step**2 / 4)
        return np.where(step + shift > 0, found, 0.0)

    return reach(-spread.skew, bias), reach(spread.skew, -bias)


def for_larger_amounts(spread: Spread, step: float, *, has_fitted_tail: bool) -> float:
    """Allow, on one side, for an unsure variance of amounts whose largest moves the figure by `step`.

    Where no tail is fitted to the amounts, as for WAPE, their skew is taken to be that of the largest.
    """
    reach, _ = for_unsure_variance(spread, step / spread.design_effect)
    return float(reach if has_fitted_tail or not reach else for_skew(spread._replace(skew=step))[1])


def may_be_lopsided(largest_influence: float, variance: float) -> bool:
    """Tell whether one case can move a figure far enough for any cause to show."""
    return bool(largest_influence > _MOST_SKEW * np.sqrt(variance))


def normal_interval(value: Any, spread: Spread, unseen: Ends, step: Any = 0.0, bias: float = 0.0) -> Trusted:
    """Return the delta method's interval, widened for each cause. `for_few_failures` gives `unseen`."""
    half = Z * np.sqrt(spread.variance)
    published = Intervals(value, value - half, value + half)
    found = trusted(published, unseen, for_unsure_variance(spread, step, bias), for_skew(spread, bias))
    never_differ = (half + np.abs(value) <= NO_WIDTH * np.maximum(*unseen)) & (found.note == WIDENED)
    return found._replace(note=np.where(never_differ, AGREE, found.note))
