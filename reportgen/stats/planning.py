"""What a larger or a smaller test would show, if the truth were what this one found."""

from collections.abc import Sequence
from math import inf, prod, sqrt
from statistics import NormalDist
from typing import NamedTuple

from reportgen.stats.intervals import Z

_MOST_GROWTH = 1e12


class Prospect(NamedTuple):
    """A figure against a limit. The standard errors are those of a test of the present size."""

    margin: float
    """How far the figure lies on the safe side of the limit."""
    error: float
    needed: float
    """The margin at which the figure would just pass."""

    @classmethod
    def of(cls, margin: float, towards: float, away: float) -> "Prospect":
        """Take the reach of the figure's interval towards the limit, and away from it.

        The variance at each end is recovered from that end (Zou and Donner 2008), and taken to change
        linearly with the truth, as it does for a count.
        """
        at_limit = towards * away + (towards - away) * abs(margin)
        # An interval that narrows towards the limit must not be taken to vanish beyond its end.
        return cls(margin, sqrt(towards * away) / Z, sqrt(max(at_limit, min(towards, away) ** 2)))

    @property
    def growth_to_settle(self) -> float:
        """How many times the cases it takes for the interval to clear the limit, on either side."""
        return (self.needed / self.margin) ** 2 if self.margin else inf

    def chance(self, growth: float) -> float:
        """Return the chance of a pass in a new test with this many times the cases."""
        room = self.margin * sqrt(growth) - self.needed
        return NormalDist().cdf(room / self.error) if self.error else float(room >= 0)


def chance_of_all(prospects: Sequence[Prospect], growth: float) -> float:
    """Return the chance that separate groups all pass."""
    return prod(each.chance(growth) for each in prospects)


def growth_for(prospects: Sequence[Prospect], chance: float) -> float:
    """Return how many times the cases it takes for all to pass with this chance, or infinity."""
    low, high = 1 / _MOST_GROWTH, _MOST_GROWTH
    if min(each.margin for each in prospects) <= 0 or chance_of_all(prospects, high) < chance:
        return inf
    while high > 1.001 * low:
        middle = sqrt(low * high)
        low, high = (low, middle) if chance_of_all(prospects, middle) >= chance else (middle, high)
    return high
