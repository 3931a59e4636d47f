"""What a regression report holds beside its metrics. Its size does not grow with the rows."""

from typing import Literal

from reportgen.report.figures import Estimate, Figures, Part


class Density(Part):
    """Cases on a square grid of actual against predicted values."""

    low: float
    high: float
    bins: int
    """The number of bins on each axis. They have equal width, and run from `low` to `high`."""
    cells: tuple[tuple[int, int, float], ...]
    """Each cell that holds cases, as its predicted bin, its actual bin and its share of cases."""
    outside: float
    """The share of cases beyond the grid."""


class SizeBand(Part):
    """The cases whose predictions lie from `low` to `high`."""

    low: float
    high: float
    predicted: float
    """The mean prediction of the band's cases."""
    figures: Figures


class Tail(Part):
    """A share of the cases, namely those with the largest errors."""

    share: float
    error: float
    """The size that these cases' errors reach or exceed."""
    of_all_error: float
    """These cases' share of the sum of all errors' sizes."""


class Regression(Part):
    label_mean: float
    label_median: float
    """The median label. This and `label_mean` are what the two baselines always predict."""
    density: Density
    by_size: tuple[SizeBand, ...]
    """Up to ten bands of about equal weight, lowest predictions first."""
    tails: tuple[Tail, ...]
    """The tails of the errors, widest first. A tail that would hold less than one case is left out."""
    tail_index: float | None = None
    """Hill's index of the errors' sizes, or null if they are too few.

    Under 4, their squares have no variance.
    """


def lean_of(bias: Estimate) -> Literal["high", "low"] | None:
    """Return whether the model runs high or low, if its bias's whole interval lies on one side of zero."""
    if bias.low is None or bias.high is None or bias.low <= 0 <= bias.high:
        return None
    return "high" if bias.low > 0 else "low"
