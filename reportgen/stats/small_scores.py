"""Sums of losses from a power series. Against one class of many, nearly every score is next to nothing."""

from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.blocks import BLOCK, blocks
from reportgen.stats.metric import Loss, Truth

# Up to here, a loss's series up to the sixth power gives its square to twelve digits, and itself to fifteen.
_SMALL, _POWERS = 2.0**-8, 7
_FEWEST_ROWS = 5_000


class SmallScores(NamedTuple):
    powers: Floats
    """Of the negatives with a small probability: the sum of each of its powers. No loss uses the 0th."""
    others: Truth

    def sums(self, metric: Loss) -> tuple[float, float]:
        """Of the loss over all rows, and of its square."""
        others, series = metric.compute(self.others), metric.series
        squared = np.convolve(series, series)[:_POWERS]
        return float(others.sum() + self.powers @ series), float(others @ others + self.powers @ squared)


def small_scores(probability: Floats, label: Flags) -> SmallScores | None:
    """None where it would save no time."""
    first = probability[:BLOCK]
    if len(first) < _FEWEST_ROWS or 8 * np.count_nonzero(first > _SMALL) > len(first):
        return None
    powers, others = np.zeros(_POWERS), []
    for rows in blocks(len(label)):
        small = probability[rows].astype(np.float64)
        apart = np.flatnonzero((probability[rows] > _SMALL) | label[rows])
        others.append(np.abs(small[apart] - ~label[rows][apart]))
        small[apart] = 0.0
        square = small * small
        cube = square * small
        powers[1:] += small.sum(), small @ small, square @ small, square @ square, cube @ square, cube @ cube
    return SmallScores(powers, Truth(np.concatenate(others)))
