"""How far a figure could be off through failures too rare to have shown in the sample."""

from collections.abc import Callable
from math import sqrt
from typing import NamedTuple

from reportgen.stats.intervals import Interval, Z
from reportgen.stats.sample import Spread

UNSEEN = Z**2
"""The rule of three at the confidence of Wilson's interval: where none was seen, 3.84 could be expected."""
NO_WIDTH = 1e-9


class FailureBound(NamedTuple):
    """A figure, and how far it could be off through failures that the sample missed."""

    value: float
    lowest: float
    highest: float
    """`lowest` and `highest` are the figure had the sample also held `UNSEEN` cases of the worst kind."""
    spread: Spread = Spread(0.0)
    """The spread stays zero where the printed interval is a score interval on plain cases."""

    def ends(self) -> tuple[float, float]:
        """Return the further of two bounds on each side: for unseen failures, and for the few seen.

        The second is the score bound for a count of failures of the size that the skew shows. It is needed
        because a normal interval trusts a sample that happened to hold too few of them.
        """
        variance, skew = self.spread

        def reach(step: float) -> float:
            return UNSEEN * step / 2 + Z * sqrt(variance + UNSEEN * step**2 / 4)

        low, high = self.value - reach(max(-skew, 0.0)), self.value + reach(max(skew, 0.0))
        return min(low, self.lowest), max(high, self.highest)


def normal_interval(
    value: float, variance: float, failure_bound: Callable[[], FailureBound]
) -> tuple[Interval, bool]:
    """Return the normal interval, and whether nothing varied.

    If nothing varied the interval would be a point, so the rule of three stands in.
    """
    if (half := Z * sqrt(variance)) > NO_WIDTH:
        return Interval(value, value - half, value + half), False
    return Interval(value, *failure_bound()[1:3]), True
