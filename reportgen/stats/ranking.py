"""Each class's scores, sorted once. Curves, rules and ranking metrics all search them."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.bins import Bins
from reportgen.stats.cells import Cells
from reportgen.stats.cores import on_both_cores
from reportgen.stats.lazy import lazy
from reportgen.stats.metric import Influence, Tally
from reportgen.stats.ordering import distinct, order_of, sorted_among
from reportgen.stats.sample import Sample, times

# From here on, empty bins cost more time and memory than finding them does.
_MANY_LEVELS = 50_000


class SortedScores:
    """One class's scores, lowest first."""

    def __init__(self, score: Floats, members: Flags, sample: Sample) -> None:
        self._all_scores, self._members, self._sample = score, members, sample
        if sample.mass is None:
            # Sorting values is several times faster than finding their order.
            self.scores = sorted_among(score, members)
        else:
            self.scores = score[self._rows]

    @lazy
    def _rows(self) -> Indices:
        rows = np.flatnonzero(self._members)
        return rows[order_of(self._all_scores[rows])]

    def _running(self, per_row: Floats | None) -> Floats | None:
        return None if per_row is None else np.concatenate([[0.0], np.cumsum(per_row[self._rows])])

    @lazy
    def _running_mass(self) -> Floats | None:
        return self._running(self._sample.mass)

    @lazy
    def _running_square(self) -> Floats | None:
        return self._running_mass if self._sample.weight is None else self._running(self._sample.square)

    def positions(self, thresholds: Floats) -> Indices:
        """How many rows lie below each threshold, and lastly how many there are."""
        return np.append(np.searchsorted(self.scores, thresholds), len(self.scores))

    def mass_below(self, positions: Indices) -> Floats:
        return _pick(self._running_mass, positions)

    def square_below(self, positions: Indices) -> Floats:
        return _pick(self._running_square, positions)

    def per_bin(self, edges: Floats) -> tuple[Floats, Floats]:
        """The weight and the squared weight in each bin, highest first."""
        positions = self.positions(edges)
        mass = _between(self._running_mass, positions)
        return mass, mass if self._sample.weight is None else _between(self._running_square, positions)

    def cost_below(self, positions: Indices, cost: Floats | float) -> Floats:
        if isinstance(cost, np.ndarray):
            return _pick(self._running(times(cost, self._sample.mass)), positions)
        return cost * self.mass_below(positions)

    def sums(self, starts: Floats, of_scores: Callable[[Floats], Floats]) -> Floats:
        """The weighted sum of a function of the scores, from each start up to the next."""
        spans = (slice(*span) for span in pairwise(self.positions(starts)))
        return np.array([times(of_scores(self.scores[span]), self._mass, span).sum() for span in spans])

    def cells(self, edges: Floats) -> Floats:
        """Between edges, wherever there are rows: the mean score, the weight and the squared weight."""
        positions = distinct(np.append(0, self.positions(edges)))
        starts, own_mass = positions[:-1], self._mass
        mass = np.diff(positions) if own_mass is None else np.add.reduceat(own_mass, starts)
        total = np.add.reduceat(times(self.scores, own_mass), starts, dtype=np.float64)
        return np.array([total / mass, mass, np.diff(self.square_below(positions))])

    @lazy
    def _mass(self) -> Floats | None:
        return None if self._sample.mass is None else self._sample.mass[self._rows]

    def quantiles(self, shares: Floats) -> Floats:
        """The scores below which these shares of the class's weight lie."""
        if self._running_mass is None:
            rows = (shares * len(self.scores)).astype(np.intp)
        else:
            rows = np.searchsorted(self._running_mass, shares * self._running_mass[-1], side="right") - 1
        return self.scores[np.minimum(rows, len(self.scores) - 1)] if len(self.scores) else self.scores


class Ranking:
    """One model's scores for the negatives and the positives. Thresholds must have the scores' dtype."""

    def __init__(self, label: Flags, score: Floats, sample: Sample) -> None:
        self.label, self.score, self.sample = label, score, sample

    @lazy
    def negatives(self) -> SortedScores:
        return SortedScores(self.score, ~self.label, self.sample)

    @lazy
    def positives(self) -> SortedScores:
        return SortedScores(self.score, self.label, self.sample)

    def cells(self, thresholds: Floats) -> Cells:
        """The confusion table at each threshold, as if rows were independent."""
        total: list[Floats] = []
        square: list[Floats] = []
        for side in (self.negatives, self.positives):
            positions = side.positions(thresholds)
            for table, below in ((total, side.mass_below(positions)), (square, side.square_below(positions))):
                table += [below[:-1], below[-1] - below[:-1]]
        return Cells(np.stack(total, axis=-1), np.stack(square, axis=-1))

    def cost(self, thresholds: Floats, false_alarm: Floats | float, miss: Floats | float) -> Floats:
        cleared = self.negatives.cost_below(self.negatives.positions(thresholds), false_alarm)
        missed = self.positives.cost_below(self.positives.positions(thresholds), miss)
        total: Floats = cleared[-1] - cleared[:-1] + missed[:-1]
        return total

    @lazy
    def levels(self) -> Floats:
        """The distinct scores of the positives, lowest first: the only places where recall changes."""
        return distinct(self.positives.scores)

    @lazy
    def _bins(self) -> Bins:
        return Bins.around(self.levels, self.negatives.scores if len(self.levels) > _MANY_LEVELS else None)

    @lazy
    def tallies(self) -> tuple[Tally, Tally]:
        """The weight in each bin, and the sum of the squared weights."""
        edges = self._bins.edges
        contends = self.score >= edges[:1].min(initial=np.inf)
        # Against one class of many, nearly all rows fall in the lowest bin, and need no sorting.
        if self.sample.mass is None and 8 * np.count_nonzero(contends) < len(contends):
            scores = np.sort(self.score[np.flatnonzero(contends)])
            below = np.append(scores.searchsorted(edges), len(scores)) + (len(contends) - len(scores))
            positive = self.positives.per_bin(edges)[0]
            tally = Tally(positive, _between(None, below) - positive)
            return tally, tally
        sides = on_both_cores(lambda side: side.per_bin(edges), (self.positives, self.negatives), len(edges))
        mass, square = zip(*sides, strict=True)
        return Tally(*mass), Tally(*square)

    @lazy
    def sizes(self) -> Floats:
        """Kish's effective numbers of negatives and of positives."""
        mass, square = self.tallies
        return np.array([mass[side].sum() ** 2 / square[side].sum() for side in (1, 0)])

    def tally_under(self, weight: Floats) -> Tally:
        """The weight in each bin, if the rows had these weights."""
        negative, positive = np.bincount(self.slots, weight, 2 * len(self._bins)).reshape(2, -1)
        return Tally(positive[::-1].astype(np.float64), negative[::-1].astype(np.float64))

    def influence_of_rows(self, influence: Influence, factors: Floats | None = None) -> Floats:
        """Spread the bins' influence over the rows, in their original order. Each class has a factor."""
        table = by_slot(influence).reshape(2, -1)
        if factors is not None:
            table *= factors[:, None]
        return table.take(self.slots)

    @lazy
    def slots(self) -> Indices:
        """Each row's bin, lowest first, with the positives' after all the negatives'."""
        slots = self._bins.of(self.score)
        slots[np.flatnonzero(self.label)] += len(self._bins)
        return slots


def by_slot(influence: Influence) -> Floats:
    return np.concatenate([influence.negative[::-1], influence.positive[::-1]])


def _pick(running: Floats | None, positions: Indices) -> Floats:
    return positions.astype(np.float64) if running is None else running[positions]


def _between(running: Floats | None, positions: Indices) -> Floats:
    below, within = positions if running is None else running[positions], np.empty(len(positions))
    within[0] = below[0]
    np.subtract(below[1:], below[:-1], out=within[1:])
    return within[::-1]
