"""Intervals for metrics of the order of the scores, from each row's influence on them."""

from dataclasses import dataclass
from math import hypot, log, sqrt

import numpy as np

from reportgen.stats.arrays import Floats
from reportgen.stats.clustering import Clustering, clustering_of_sample, design_effect_of_rows
from reportgen.stats.intervals import (
    Interval,
    Z,
    logit_wald,
    never_disagree,
    newcombe,
    student_factor,
    wilson,
)
from reportgen.stats.lazy import lazy
from reportgen.stats.metric import Influence, OfRanking
from reportgen.stats.ranking import Ranking
from reportgen.stats.sample import times

# The allowances for small samples in this file were set by the simulation in benchmarks/coverage.py.
_HEAVY_NEGATIVES = 0.3
_UNSEEN = 0.3
_NORMAL_FROM = 100


@dataclass(frozen=True)
class Ranked:
    """A ranking metric of one model. Both classes must be present."""

    metric: OfRanking
    ranking: Ranking

    @lazy
    def influence(self) -> Influence:
        return self.metric.compute(self.ranking.tallies[0])

    @lazy
    def _sizes(self) -> tuple[float, float]:
        """Kish's effective numbers of positives and of negatives."""
        mass, square = self.ranking.tallies
        return (
            float(mass.positive.sum() ** 2 / square.positive.sum()),
            float(mass.negative.sum() ** 2 / square.negative.sum()),
        )

    def interval(self) -> Interval:
        value, positive, negative = self.influence
        value = min(max(value, 0.0), 1.0)
        square = self.ranking.tallies[1]
        variance = self._variance(
            np.sum(square.positive * positive**2), np.sum(square.negative * negative**2)
        )
        clustered = self.ranking.sample.cluster is not None
        effect = self._design_effect(self.ranking.influence_of_rows(self.influence)) if clustered else 1.0
        if self.metric.pairwise:
            delong = logit_wald(value, variance * effect)
            score = newcombe(value, *(size / effect for size in self._sizes))
            return Interval(value, min(delong[0], score[0]), max(delong[1], score[1]))
        capped = self._capped_size(value)
        size = (min(value * (1 - value) / variance, capped) if variance and value < 1 else capped) / effect
        low = wilson(value - max(0.5 / size, optimism(self.ranking)), size)[0]
        return Interval(value, float(low), float(wilson(value, size)[1]))

    def minus(self, other: "Ranked") -> tuple[Interval, bool]:
        """The paired difference (DeLong's, for ROC AUC), and whether the two models never disagree."""
        rows = self.ranking.influence_of_rows(self.influence)
        rows -= other.ranking.influence_of_rows(other.influence)
        effect = self._design_effect(rows) if self.ranking.sample.cluster is not None else 1.0
        spread = times(np.square(rows, out=rows), self.ranking.sample.square)
        of_positives = spread[self.ranking.label].sum()
        variance = self._variance(of_positives, max(spread.sum() - of_positives, 0.0)) * effect
        rarer = min(self._sizes)
        same = never_disagree(variance, 1 / rarer)
        half = Z**2 / (rarer / effect + Z**2) if same else Z * sqrt(variance)
        # A small sample may hold none of the few cases on which the models differ most.
        if self.metric.pairwise:
            half = max(half, Z * _UNSEEN / rarer)
        else:
            half = hypot(half, Z * optimism(self.ranking))
        if rarer < _NORMAL_FROM:
            half *= float(student_factor(max(rarer - 1, 1.0)))
        value = self.influence.value - other.influence.value
        return Interval(value, max(value - half, -1.0), min(value + half, 1.0)), same

    def _variance(self, of_positives: float, of_negatives: float) -> float:
        parts = zip((of_positives, of_negatives), self._sizes, strict=True)
        return float(sum(part * size / max(size - 1, 0.5) for part, size in parts))

    def _capped_size(self, value: float) -> float:
        """The positives, or fewer where a few heavy negatives near the top could have gone unseen."""
        return self._sizes[0] / (1 + _HEAVY_NEGATIVES * value * (_negatives_outweigh(self.ranking) - 1))

    def _design_effect(self, influence: Floats) -> float:
        return design_effect_of_rows(influence, self.ranking.sample, 1 / min(self._sizes), self._clustering)

    @lazy
    def _clustering(self) -> Clustering:
        """Of the rarer class."""
        rarer = self.ranking.label == (self._sizes[0] <= self._sizes[1])
        return clustering_of_sample(self.ranking.sample.take(rarer))


def optimism(ranking: Ranking) -> float:
    """How much too high average precision tends to be.

    Every positive counts itself as caught, and heavy negatives among the top scores often go unsampled.
    """
    mass, square = ranking.tallies
    positives = float(mass.positive.sum() ** 2 / square.positive.sum())
    return (0.6 + 0.09 * (_negatives_outweigh(ranking) - 1) * log(positives)) / positives


def _negatives_outweigh(ranking: Ranking) -> float:
    """How many positives one negative weighs; at least one."""
    mass, square = ranking.tallies
    positive, negative = (squares.sum() / masses.sum() for squares, masses in zip(square, mass, strict=True))
    return max(float(negative / positive), 1.0)
