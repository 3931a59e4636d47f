"""A model's scores in the two forms that a Report stores: a thinned curve, and bands of equal count."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from reportgen.evaluation.classification.binary_rows import BinaryRows, as_written
from reportgen.evaluation.estimates import estimates
from reportgen.report.model import Curve, Enclosure, ScoreBand
from reportgen.stats.arrays import ROUNDING, Floats
from reportgen.stats.confusion_tables import Cells, counts_of, share_intervals, tabulate
from reportgen.stats.intervals import Intervals
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.ranking import Ranking, SortedScores
from reportgen.stats.sorting import Bins

_RECALLS = np.arange(1, 101) / 100
_VISIBLE_GAP = 0.01
BANDS = 10


def curve_of(rows: BinaryRows, keep: Iterable[float | None], points: int = 200) -> Curve:
    """Return the curve at `points` steps of recall, as many along the negatives, and at `keep`.

    The curve is thinned for drawing, but the counts that are kept stay exact.
    """
    ranking = rows.ranking
    if len(rows.label) <= 2 * points:
        observed = [ranking.score]
    else:
        # Negatives matter most near the top, where a few of them cost much precision.
        top = 1 - np.geomspace(1 / len(rows.label), 0.1, points // 4)
        observed = [
            ranking.positives.quantiles(np.linspace(0, 1, points)),
            ranking.negatives.quantiles(np.concatenate([np.linspace(0, 1, points // 2), top])),
        ]
    negatives, positives = rows.by_label.total.tolist()
    wanted = [value for value in keep if value is not None]
    if rows.scale == "probability" and not rows.grid:
        # A decision curve shows a model at its most useful where the threshold is the prevalence.
        chances = [step / 20 for step in range(1, 20)] + [float(f"{positives / (positives + negatives):.2g}")]
        wanted += [round(chance - 1, 15) for chance in chances] if rows.is_negated else chances
    written = {*map(as_written, np.concatenate(observed)), *map(float, wanted)}
    thresholds = sorted(written, reverse=True)
    counts = counts_of(ranking.cells(rows.stored(thresholds)).total)
    return Curve(
        positives=positives,
        negatives=negatives,
        threshold=tuple(map(rows.turned, thresholds)),
        tp=np.minimum(counts.tp, positives).tolist(),
        fp=np.minimum(counts.fp, negatives).tolist(),
        cost=None if rows.costs is None else ranking.cost(rows.stored(thresholds), *rows.costs).tolist(),
    )


def enclosure_of(candidate: Ranking, champion: Ranking) -> Enclosure:
    """Compare precision at every whole percent of recall, ignoring gaps too small to see."""
    gap = _precision_at_recalls(candidate) - _precision_at_recalls(champion)
    visible = np.abs(gap) >= _VISIBLE_GAP
    if not visible.any():
        return Enclosure(leader="same")
    ahead, recalls = gap[visible] > 0, _RECALLS[visible]
    changes = np.flatnonzero(ahead[1:] != ahead[:-1])
    crossings = np.round((recalls[changes] + recalls[changes + 1]) / 2, 3)
    return Enclosure(leader="candidate" if ahead[0] else "champion", crossings=crossings.tolist())


def _precision_at_recalls(ranking: Ranking) -> Floats:
    thresholds = ranking.positives.quantiles(1 - _RECALLS + ROUNDING)
    counts = counts_of(ranking.cells(thresholds).total)
    return counts.tp / (counts.tp + counts.fp)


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

    def rates(self) -> Intervals:
        """Return each band's share of positives."""
        negatives, positives = np.split(np.eye(2 * len(self.starts)), 2)
        return share_intervals(self.cells, positives, negatives)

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
