"""What a regression report holds beside its metrics. Its size does not grow with the rows."""

from typing import Literal

from reportgen.report.figures import Estimate, Figures, Part


class Density(Part):
    """Cases on a square grid of actual against predicted values."""

    low: float
    high: float
    bins: int
    """Of equal width on both axes, from `low` to `high`."""
    cells: tuple[tuple[int, int, float], ...]
    """The predicted value's bin, the actual value's, and the share of cases, where there are any."""
    outside: float
    """The share of cases beyond the grid."""


class SizeBand(Part):
    """The cases whose predictions lie from `low` to `high`."""

    low: float
    high: float
    predicted: float
    """Their mean prediction."""
    figures: Figures


class Tail(Part):
    """The share of cases with the largest errors."""

    share: float
    error: float
    """The size that their errors reach or exceed."""
    of_all_error: float
    """Their share of the sum of all errors' sizes."""


class Regression(Part):
    label_mean: float
    label_median: float
    """With `label_mean`: what the two baselines always predict."""
    density: Density
    by_size: tuple[SizeBand, ...]
    """Up to ten bands of about equal weight, lowest predictions first."""
    tails: tuple[Tail, ...]
    """Widest first, without those that hold less than a case."""
    tail_index: float | None = None
    """Hill's, of the errors' sizes: under 4 their squares have no variance. None: too few to tell."""


def lean_of(bias: Estimate) -> Literal["high", "low"] | None:
    """Clear when the whole interval lies on one side of zero."""
    if bias.low is None or bias.high is None or bias.low <= 0 <= bias.high:
        return None
    return "high" if bias.low > 0 else "low"
