"""Scores sorted once for each class, and the metrics of their order with their intervals.

Curves, threshold rules and ranking metrics all search the same sorted scores.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import sqrt

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices, blocks
from reportgen.stats.confusion_tables import Cells
from reportgen.stats.intervals import MOST_DESIGN_EFFECT, Interval, Z, logit_wald, newcombe, wilson
from reportgen.stats.metrics.metric_kinds import Influence, OfRanking, Tally
from reportgen.stats.sample import Population, Sample, Spread, times
from reportgen.stats.sorting import Bins, order_of
from reportgen.stats.widening import (
    NO_WIDTH,
    SMALL_CLASS,
    UNSEEN,
    Ends,
    Trusted,
    for_few_failures,
    for_skew,
    for_unsure_variance,
    normal_interval,
    trusted,
)

# With more distinct positive scores than this, leaving out empty bins saves a quarter of the memory.
_MANY_LEVELS = 50_000
_SCORES_AT_ONCE = 1 << 17
# Counting a tile takes one search for each bin, so a tile should hold many scores for each bin.
_SCORES_A_BIN = 16


class SortedScores:
    """One class's scores, lowest first."""

    def __init__(self, score: Floats, members: Flags, sample: Sample) -> None:
        self._all_scores, self._members, self._sample = score, members, sample
        if sample.mass is None:
            # Sorting values is several times faster than finding their order.
            self.scores = score[members]
            self.scores.sort()
        else:
            self.scores = score[self._rows]

    @cached_property
    def _rows(self) -> Indices:
        rows = np.flatnonzero(self._members)
        return rows[order_of(self._all_scores[rows])]

    def _running(self, per_row: Floats | None) -> Floats | None:
        return None if per_row is None else np.concatenate([[0.0], np.cumsum(per_row[self._rows])])

    @cached_property
    def _running_mass(self) -> Floats | None:
        return self._running(self._sample.mass)

    @cached_property
    def _running_square(self) -> Floats | None:
        return self._running_mass if self._sample.weight is None else self._running(self._sample.square)

    def positions(self, thresholds: Floats) -> Indices:
        """Return how many rows lie below each threshold, followed by the number of all rows."""
        return np.append(np.searchsorted(self.scores, thresholds), len(self.scores))

    def mass_below(self, positions: Indices) -> Floats:
        return _pick(self._running_mass, positions)

    def square_below(self, positions: Indices) -> Floats:
        return _pick(self._running_square, positions)

    def per_bin(self, edges: Floats) -> tuple[Floats, Floats]:
        """Return the weight and the squared weight in each bin, highest bin first."""
        positions = self.positions(edges)
        mass = _between(self._running_mass, positions)
        return mass, mass if self._sample.weight is None else _between(self._running_square, positions)

    def cost_below(self, positions: Indices, cost: Floats | float) -> Floats:
        if isinstance(cost, np.ndarray):
            return _pick(self._running(times(cost, self._sample.mass)), positions)
        return cost * self.mass_below(positions)

    def sums(self, starts: Floats, of_scores: Callable[[Floats], Floats]) -> Floats:
        """Return the weighted sum of a function of the scores, from each start up to the next."""
        spans = (slice(*span) for span in pairwise(self.positions(starts)))
        return np.array([times(of_scores(self.scores[span]), self._mass, span).sum() for span in spans])

    def cells(self, edges: Floats) -> Floats:
        """Return the mean score, the weight and the squared weight of each bin that has rows."""
        positions = np.unique(np.append(0, self.positions(edges)))
        starts, own_mass = positions[:-1], self._mass
        mass = np.diff(positions) if own_mass is None else np.add.reduceat(own_mass, starts)
        total = np.add.reduceat(times(self.scores, own_mass), starts, dtype=np.float64)
        return np.array([total / mass, mass, np.diff(self.square_below(positions))])

    @cached_property
    def _mass(self) -> Floats | None:
        return None if self._sample.mass is None else self._sample.mass[self._rows]

    def quantiles(self, shares: Floats) -> Floats:
        """Return the scores below which these shares of the class's weight lie."""
        if self._running_mass is None:
            rows = (shares * len(self.scores)).astype(np.intp)
        else:
            rows = np.searchsorted(self._running_mass, shares * self._running_mass[-1], side="right") - 1
        return self.scores[np.minimum(rows, len(self.scores) - 1)] if len(self.scores) else self.scores


class Ranking:
    """One model's scores for the negatives and the positives. Thresholds must have the scores' dtype."""

    def __init__(self, label: Flags, score: Floats, sample: Sample) -> None:
        self.label, self.score, self.sample = label, score, sample

    @cached_property
    def negatives(self) -> SortedScores:
        return SortedScores(self.score, ~self.label, self.sample)

    @cached_property
    def positives(self) -> SortedScores:
        return SortedScores(self.score, self.label, self.sample)

    def cells(self, thresholds: Floats) -> Cells:
        """Return the confusion table at each threshold, as if rows were independent."""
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

    @cached_property
    def levels(self) -> Floats:
        """The distinct scores of the positives, lowest first. Recall changes only at these scores."""
        return np.unique(self.positives.scores)

    @cached_property
    def _bins(self) -> Bins:
        return Bins.around(self.levels, self.negatives.scores if len(self.levels) > _MANY_LEVELS else None)

    @cached_property
    def tallies(self) -> tuple[Tally, Tally]:
        """The weight of each class in each bin, and then the same for the squared weights."""
        edges = self._bins.edges
        mass, square = zip(self.positives.per_bin(edges), self.negatives.per_bin(edges), strict=True)
        return Tally(*mass), Tally(*square)

    @cached_property
    def sizes(self) -> Floats:
        """Kish's effective numbers of negatives and of positives."""
        mass, square = self.tallies
        return np.array([mass[side].sum() ** 2 / square[side].sum() for side in (1, 0)])

    def tally_under(self, weight: Floats) -> Tally:
        """Return the weight in each bin if the rows had these weights."""
        negative, positive = np.bincount(self.slots, weight, 2 * len(self._bins)).reshape(2, -1)
        return Tally(positive[::-1].astype(np.float64), negative[::-1].astype(np.float64))

    def influence_of_rows(self, influence: Influence, factors: Floats | None = None) -> Floats:
        """Return each row's influence, in the rows' own order.

        `factors` scales the negatives and the positives.
        """
        table = by_slot(influence).reshape(2, -1)
        if factors is not None:
            table *= factors[:, None]
        return table.take(self.slots)

    @cached_property
    def slots(self) -> Indices:
        """The number of each row's bin, lowest first.

        The positives' bins are numbered after all the negatives'.
        """
        slots = self._bins.of(self.score)
        slots[np.flatnonzero(self.label)] += len(self._bins)
        return slots


def by_slot(influence: Influence) -> Floats:
    """Return the bins' influences in the order in which `Ranking.slots` numbers them."""
    return np.concatenate([influence.negative[::-1], influence.positive[::-1]])


def extreme_influences(metric: OfRanking, tally: Tally, influence: Influence) -> Floats:
    """Return the lowest influence of a negative and of a positive case, and then the highest."""
    _, positive, negative = influence
    worst = negative.min()
    if metric.form == "mean over positives":
        # A failed negative ranks as a typical positive does. The very top would cost several times more.
        worst = negative @ tally.positive / tally.positive.sum()
    return np.array([[worst, positive.min()], [negative.max(), positive.max()]])


def _pick(running: Floats | None, positions: Indices) -> Floats:
    return positions.astype(np.float64) if running is None else running[positions]


def _between(running: Floats | None, positions: Indices) -> Floats:
    below, within = positions if running is None else running[positions], np.empty(len(positions))
    within[0] = below[0]
    np.subtract(below[1:], below[:-1], out=within[1:])
    return within[::-1]


@dataclass(frozen=True)
class Ranked:
    """A ranking metric of one model. Both classes must be present."""

    metric: OfRanking
    ranking: Ranking
    population: Population

    @cached_property
    def influence(self) -> Influence:
        return self.metric.compute(self.ranking.tallies[0])

    def interval(self) -> Trusted:
        spread, (down, up) = self._spread_of_one, self._unseen
        if self.metric.form == "mean over pairs":
            # A kind of positive that the model cannot see may rank below every negative.
            down = max(down, UNSEEN * self.population.unit[1] * self.influence.value / self._masses[1])
        reaches = [for_few_failures(spread, down, up, of_ranking=True)]
        # The published intervals allow for the skew of independent cases of equal weight. Boyd's takes the
        # variance of a share, which is too small if a few cases rank far from their class.
        value, error = self.influence.value, Z * sqrt(spread.variance)
        of_share = value * (1 - value) / self.ranking.sizes[1]
        has_strays = (
            self.metric.form == "mean over positives" and spread.variance > MOST_DESIGN_EFFECT * of_share
        )
        if self._is_weighted or has_strays:
            reaches += [for_skew(spread, self.bias), for_unsure_variance(spread, self._heavy_step, self.bias)]
        if has_strays and self.population.is_plain:
            reaches.append((error + self.bias, error))
        return trusted(self._published(), *reaches)

    def minus(self, other: "Ranked") -> Trusted:
        """Return the paired difference. For ROC AUC this is DeLong's (1988) method."""
        value, unseen = self.influence.value - other.influence.value, max(self._unseen[0], other._unseen[0])
        spread = self._spread(other)
        reach = for_few_failures(spread, unseen, unseen, value, of_ranking=True)
        is_small = self.ranking.sizes.min() < SMALL_CLASS * spread.design_effect or self._is_weighted
        step = is_small * unseen / UNSEEN / self.population.cluster_size.max()
        step = max(step, self._heavy_step, other._heavy_step)
        return normal_interval(value, spread, reach, step, self.bias - other.bias)

    @cached_property
    def bias(self) -> float:
        return self.metric.bias(*self.ranking.tallies)

    def _published(self) -> Interval:
        value = min(max(self.influence.value, 0.0), 1.0)
        negatives, positives = (self.ranking.sizes / self._design_effect()).tolist()
        if self.metric.form == "largest gap":
            # Smirnov's band holds at every threshold at once, so it allows for having picked the best.
            half = float(np.sqrt(np.log(2 / 0.05) / 2 * (1 / positives + 1 / negatives)))
            return Interval(value, max(value - half, 0.0), min(value + half, 1.0))
        if self.metric.form == "mean over pairs":
            delong, score = logit_wald(value, self._variance), newcombe(value, positives, negatives)
            return Interval(value, min(delong[0], score[0]), max(delong[1], score[1]))
        # Boyd, Eng and Page (2013) take the variance of a share of the positives.
        per_case = value * (1 - value)
        if not self.population.is_plain and per_case > NO_WIDTH:
            positives = min(positives, per_case / max(self._variance, NO_WIDTH**2))
        # Within one case of 0 or 1, the logit interval grows as the figure nears that end.
        if positives * min(value, 1 - value) < 1:
            return Interval(value, *map(float, wilson(value, positives)))
        return Interval(value, *logit_wald(value, per_case / positives))

    @cached_property
    def _unseen(self) -> Ends:
        """How far the metric would fall and rise with a few more cases, ranked at worst and at best."""
        lowest, highest = extreme_influences(self.metric, self.ranking.tallies[0], self.influence)
        down, up = (UNSEEN * float((self.population.unit * each).max()) for each in (-lowest, highest))
        return down, up

    @cached_property
    def _heavy_step(self) -> float:
        """Half of what one thinly sampled negative on top would cost, as a sample may hold none by luck."""
        if not self._is_weighted or self.metric.form != "mean over positives":
            return 0.0
        positive, negative = self.ranking.tallies[0]
        on_top = Tally(np.append(0.0, positive), np.append(self.population.case_weight[0], negative))
        return (self.influence.value - self.metric.compute(on_top).value) / 2

    @property
    def _is_weighted(self) -> bool:
        return self.population.sample.weight is not None and not self.population.is_plain

    @property
    def _masses(self) -> Floats:
        """The total weight of the negatives and of the positives."""
        return np.array([bins.sum() for bins in self.ranking.tallies[0][::-1]])

    @cached_property
    def _sample_factor(self) -> Floats:
        """The factor n / (n - 1) of each class, as DeLong's variances divide by n - 1."""
        return self.ranking.sizes / np.maximum(self.ranking.sizes - 1, 0.5)

    @cached_property
    def _variance_if_independent(self) -> float:
        square, (_, positive, negative) = self.ranking.tallies[1], self.influence
        return float(self._sample_factor @ [square.negative @ negative**2, square.positive @ positive**2])

    @cached_property
    def _spread_of_one(self) -> Spread:
        if self.population.cluster is not None:
            return self._spread()
        heaviest = self.population.case_weight.max()
        return Spread.of_sum(
            Spread.of_parts(influence[bins], mass[bins], square[bins], heaviest)
            for influence, mass, square in zip(self.influence[1:], *self.ranking.tallies, strict=True)
            for bins in blocks(len(influence))
        )

    @cached_property
    def _variance(self) -> float:
        independent = self._variance_if_independent
        return (
            independent if self.population.cluster is None else max(self._spread_of_one.variance, independent)
        )

    def _design_effect(self) -> float:
        """Return the factor by which clusters raise the variance."""
        if self.population.cluster is None:
            return 1.0
        if self._variance_if_independent > 1e-24:
            return self._variance / self._variance_if_independent
        # If the ranking has no error to estimate a variance from, a cluster counts as one case.
        return float((self.population.unit * self.ranking.sizes / self._masses).max())

    def _spread(self, other: "Ranked | None" = None) -> Spread:
        """Return the spread of the metric, or of its difference. With clusters it is Obuchowski's (1997)."""
        factors = np.sqrt(self._sample_factor) if self.population.cluster is None else np.ones(2)
        influence = self.ranking.influence_of_rows(self.influence, factors)
        if other is not None:
            influence -= other.ranking.influence_of_rows(other.influence, factors)
        return self.population.spread(influence, by_class=True)


class Pooled:
    """Every row's score for every class, taken as one ranking.

    The scores are too many to copy, so they are read in tiles. All of them are first counted as negatives,
    and the few that belong to a true class are then corrected.
    """

    def __init__(self, label: Indices | Flags, score: Floats, sample: Sample) -> None:
        """Take scores as rows by classes. `label` holds each row's class, or is rows by classes too."""
        self._score, self._mass = score, sample.mass
        true = np.nonzero(label) if label.ndim > 1 else (np.arange(len(label)), label)
        self._bins = Bins.around(np.unique(score[true]))
        self._true_rows, self._true_bins = true[0], self._bins.of(score[true])

    def tally(self) -> Tally:
        mass = None if self._mass is None else self._mass[self._true_rows]
        positive = np.bincount(self._true_bins, mass, len(self._bins)).astype(np.float64, copy=False)
        return Tally(positive[::-1], np.maximum(self._per_bin() - positive, 0.0)[::-1])

    def influence_of_rows(self, influences: Sequence[Influence]) -> Floats:
        """Return, for each influence, its sum over each row's scores."""
        table = np.stack([each.negative[::-1] for each in influences], axis=-1)

        def summed(rows: slice) -> Floats:
            bins = (self._bins.of(tile.ravel()).reshape(tile.shape) for tile in _tiles(self._score[rows]))
            return np.transpose(sum(table.take(each, axis=0).sum(axis=0) for each in bins))

        sums = np.hstack([summed(rows) for rows in blocks(len(self._score), _SCORES_AT_ONCE)])
        for of_rows, each in zip(sums, influences, strict=True):
            np.add.at(of_rows, self._true_rows, (each.positive - each.negative)[::-1][self._true_bins])
        return sums

    def _per_bin(self) -> Floats:
        """Return the weight of all scores in each bin, lowest bin first."""
        total = np.zeros(len(self._bins))
        if self._mass is None:
            # Scores in the lowest bin, often most of them, sort in no time once they are all the same.
            lowest = np.nextafter(self._bins.edges[0], -np.inf, dtype=self._score.dtype)
            for tile in _tiles(self._score, max(_SCORES_AT_ONCE, _SCORES_A_BIN * len(self._bins))):
                (scores := np.maximum(tile, lowest).ravel("K")).sort()
                below = np.searchsorted(scores, self._bins.edges)
                total += np.diff(below, prepend=0, append=tile.size)
        else:
            for tile in _tiles(self._score):
                np.add.at(total, self._bins.of(tile.ravel()), np.tile(self._mass, len(tile)))
        return total


def _tiles(score: Floats, size: int = _SCORES_AT_ONCE) -> Iterator[Floats]:
    """Yield the scores as classes by rows, about `size` at a time, but never less than one whole class."""
    rows, classes = score.shape
    return (score.T[some] for some in blocks(classes, max(size // rows, 1)))
