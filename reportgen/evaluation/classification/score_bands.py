"""The cases in bands of equal count by score, each with its share of positives."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from reportgen.evaluation.classification.binary_rows import BinaryRows, as_written
from reportgen.evaluation.estimates import estimates
from reportgen.report.model import ScoreBand
from reportgen.stats.arrays import Floats
from reportgen.stats.confusion_tables import Cells, share_intervals, tabulate
from reportgen.stats.intervals import Intervals
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.ranking import SortedScores
from reportgen.stats.sorting import Bins

BANDS = 10


class ScoreBands(NamedTuple):
    """The bands, lowest scores first. Ties are never split, so there may be fewer than ten."""

    starts: Floats
    ends: Floats
    """The highest score in each band, whose lowest score is in `starts`."""
    cells: Cells
    """The negatives of each band, followed by the positives of each band."""

    @classmethod
    def of(cls, rows: BinaryRows) -> "ScoreBands":
        assert rows.score is not None
        sides = [side for side in (rows.ranking.negatives, rows.ranking.positives) if len(side.scores)]
        starts = _equal_shares(sides)
        positions = [np.append(0, side.positions(starts[1:])) for side in sides]
        tops = [
            np.where(at[1:] > 0, side.scores[at[1:] - 1], starts)
            for side, at in zip(sides, positions, strict=True)
        ]
        return cls(starts, np.max(tops, axis=0), _cells(rows, starts))

    def rates(self, *, all_at_once: bool = False) -> Intervals:
        """Return each band's share of positives.

        With `all_at_once`, the bands share the 5% chance of error.
        """
        negatives, positives = np.split(np.eye(2 * len(self.starts)), 2)
        z = NormalDist().inv_cdf(1 - 0.025 / (len(self.starts) if all_at_once else 1))
        return share_intervals(self.cells, positives, negatives, z)

    def stored(self, rows: BinaryRows) -> tuple[ScoreBand, ...]:
        negatives, positives = self.cells.total.reshape(2, -1)
        rates = estimates(SHIPPED["prevalence"], self.rates())
        lows, highs = np.sort([rows.turned(self.starts), rows.turned(self.ends)], axis=0)
        return tuple(
            ScoreBand(
                low=as_written(low), high=as_written(high), positives=hit, negatives=other, observed=rate
            )
            for low, high, hit, other, rate in zip(lows, highs, positives, negatives, rates, strict=True)
        )


def _equal_shares(sides: list[SortedScores]) -> Floats:
    """Return the scores that have nearest to 0, 1, 2 ... tenths of the weight below them."""

    def below(scores: Floats) -> Floats:
        return np.asarray(np.sum([side.mass_below(side.positions(scores)) for side in sides], axis=0))

    wanted, near = below(sides[0].scores[:0]) * np.arange(BANDS) / BANDS, []
    for side in sides:
        last, at = len(side.scores) - 1, np.zeros(BANDS, dtype=np.intp)
        for bit in reversed(range(last.bit_length())):
            further = np.minimum(at + (1 << bit), last)
            at = np.where(below(side.scores[further])[:-1] <= wanted, further, at)
        after_ties = np.searchsorted(side.scores, side.scores[at], side="right")
        near += [side.scores[at], side.scores[np.minimum(after_ties, last)]]
    candidates = np.unique(np.concatenate(near))
    return np.unique(candidates.take(np.abs(below(candidates)[:-1, None] - wanted).argmin(axis=0)))


def _cells(rows: BinaryRows, starts: Floats) -> Cells:
    assert rows.score is not None
    if rows.population.cluster is not None:
        cell = Bins(starts).of(rows.score) - 1 + rows.label * len(starts)
        return tabulate(cell, 2 * len(starts), rows.population)
    total, square = [], []
    for side in (rows.ranking.negatives, rows.ranking.positives):
        positions = side.positions(starts)
        total.append(np.diff(side.mass_below(positions)))
        square.append(np.diff(side.square_below(positions)))
    return Cells(np.concatenate(total), np.concatenate(square), rows.population.unit.repeat(len(starts)))
