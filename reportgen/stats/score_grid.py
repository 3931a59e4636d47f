"""What is kept of the scores or errors of rows that Spark has reduced to cells."""

from typing import Literal, NamedTuple

import numpy as np

from reportgen.stats.arrays import Floats

Place = Literal["mean", "lowest", "highest"]
ENDS: tuple[Place, ...] = ("lowest", "highest")


class Grid(NamedTuple):
    """The rising points that scores were rounded to, with the mean and range of the scores at each."""

    point: Floats
    mean: Floats
    lowest: Floats
    highest: Floats

    def moved(self, score: Floats, to: Place) -> Floats:
        """Move each score to the mean or to an end of its bin.

        A score that is no grid point stays as it is.
        """
        at = np.searchsorted(self.point, score).clip(max=len(self.point) - 1)
        return np.where(self.point[at] == score, getattr(self, to)[at], score)


class Summaries(NamedTuple):
    """Each regression cell's weighted mean errors and labels, and its smallest and largest error."""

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
