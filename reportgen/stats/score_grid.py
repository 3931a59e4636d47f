"""What is kept of rows that were reduced to cells, and how far a ranking metric can be off for it."""

from typing import Literal, NamedTuple

import numpy as np

from reportgen.stats.arrays import Floats

Place = Literal["mean", "lowest", "highest"]
ENDS: tuple[Place, ...] = ("lowest", "highest")


class Grid(NamedTuple):
    """The rising points that scores were rounded to, and what the scores at each had been."""

    point: Floats
    mean: Floats
    lowest: Floats
    highest: Floats

    def moved(self, score: Floats, to: Place) -> Floats:
        """A score that is no grid point was never rounded."""
        at = np.searchsorted(self.point, score).clip(max=len(self.point) - 1)
        return np.where(self.point[at] == score, getattr(self, to)[at], score)


class Summaries(NamedTuple):
    """Of a regression's cells: weighted means of the errors and labels, and the errors' extreme sizes."""

    error: Floats
    size: Floats
    square: Floats
    relative: Floats
    width: Floats
    label_size: Floats
    label: Floats
    label_variance: Floats
    smallest: Floats
    largest: Floats
