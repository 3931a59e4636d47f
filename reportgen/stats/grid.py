"""What is kept of rows that were reduced to cells, and how far a ranking metric can be off for it."""

from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np

from reportgen.stats.arrays import Floats
from reportgen.stats.metric import Tally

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


def _roc_auc_error(tally: Tally) -> float:
    """Pairs that share a bin count half, and could count anything from 0 to 1."""
    return float(np.sum(tally.positive * tally.negative) / tally.positive.sum() / tally.negative.sum() / 2)


def _average_precision_error(tally: Tally) -> float:
    """A bin's positives could all come before its negatives, or one by one after them."""
    caught, flagged = np.cumsum(tally.positive), np.cumsum(tally.positive + tally.negative)
    counted = caught / flagged
    at_best = caught / (flagged - tally.negative)
    at_worst = np.nan_to_num((caught - tally.positive) / (flagged - tally.positive), nan=1.0)
    gaps = (at_best - counted, counted - at_worst)
    return float(max(np.nansum(tally.positive * gap) for gap in gaps) / caught[-1])


def _ks_error(tally: Tally) -> float:
    """The gap could peak inside a bin, if its positives all came first."""
    return float(np.minimum(*(side / side.sum() for side in tally)).max())


GRID_ERRORS = MappingProxyType(
    {"roc_auc": _roc_auc_error, "average_precision": _average_precision_error, "ks": _ks_error}
)
