"""Intervals for metrics of the order of the scores, from each row's influence on them."""

from dataclasses import dataclass

import numpy as np

from reportgen.stats.arrays import Floats
from reportgen.stats.cores import on_both_cores
from reportgen.stats.exposure import UNSEEN, Exposure, normal_interval
from reportgen.stats.intervals import Interval, logit_wald, newcombe, wilson
from reportgen.stats.lazy import lazy
from reportgen.stats.metric import Influence, OfRanking, Tally
from reportgen.stats.population import Population, Spread
from reportgen.stats.ranking import Ranking


@dataclass(frozen=True)
class Ranked:
    """A ranking metric of one model. Both classes must be present."""

    metric: OfRanking
    ranking: Ranking
    population: Population

    @lazy
    def influence(self) -> Influence:
        return self.metric.compute(self.ranking.tallies[0])

    def interval(self) -> Interval:
        value = min(max(self.influence.value, 0.0), 1.0)
        negatives, positives = (self.ranking.sizes / self._design_effect()).tolist()
        if self.metric.form == "largest gap":
            # It holds at every threshold at once, so it allows for having picked the best.
            half = float(np.sqrt(np.log(2 / 0.05) / 2 * (1 / positives + 1 / negatives)))
            return Interval(value, max(value - half, 0.0), min(value + half, 1.0))
        if self.metric.form == "mean over pairs":
            delong, score = logit_wald(value, self._variance), newcombe(value, positives, negatives)
            return Interval(value, min(delong[0], score[0]), max(delong[1], score[1]))
        if value > 1 - 1e-9:
            return Interval(value, float(wilson(1.0, positives)[0]), 1.0)
        # Boyd, Eng and Page (2013) take the variance of a share of the positives.
        binomial = value * (1 - value) / positives
        return Interval(
            value, *logit_wald(value, binomial if self.population.is_plain else max(binomial, self._variance))
        )

    def minus(self, other: "Ranked") -> tuple[Interval, bool]:
        """The paired difference: for ROC AUC, that of DeLong, DeLong and Clarke-Pearson (1988)."""
        # The spread comes first, as it finds both influences at once.
        variance, value = self._spread(other).variance, self.influence.value - other.influence.value
        return normal_interval(value, variance, lambda: self.exposure(other))

    def exposure(self, other: "Ranked | None") -> Exposure:
        value, (worst, best) = self.influence.value, self._with_unseen()
        if other is None:
            return Exposure(value, worst.min(), best.max(), self._spread())
        (their_worst, their_best), value = other._with_unseen(), value - other.influence.value
        return Exposure(value, (worst - their_best).min(), (best - their_worst).max(), self._spread(other))

    def _with_unseen(self) -> tuple[Floats, Floats]:
        """The metric with unseen negatives, and with unseen positives: ranked at worst, and at best."""
        tally, (negatives, positives) = self.ranking.tallies[0], UNSEEN * self.population.unit

        def value(on_top: tuple[float, float], below: tuple[float, float]) -> float:
            padded = (
                np.concatenate([[a], bins, [b]]) for a, bins, b in zip(on_top, tally, below, strict=True)
            )
            return self.metric.compute(Tally(*padded)).value

        worst = value((0, negatives), (0, 0)), value((0, 0), (positives, 0))
        return np.array(worst), np.array([value((0, 0), (0, negatives)), value((positives, 0), (0, 0))])

    @lazy
    def _sample_factor(self) -> Floats:
        """DeLong's variances divide by n - 1."""
        return self.ranking.sizes / np.maximum(self.ranking.sizes - 1, 0.5)

    @lazy
    def _variance_if_independent(self) -> float:
        square, (_, positive, negative) = self.ranking.tallies[1], self.influence
        return float(self._sample_factor @ [square.negative @ negative**2, square.positive @ positive**2])

    @lazy
    def _variance(self) -> float:
        independent = self._variance_if_independent
        return independent if self.population.cluster is None else max(self._spread().variance, independent)

    def _design_effect(self) -> float:
        """The factor by which clusters raise the variance."""
        if self.population.cluster is None:
            return 1.0
        if self._variance_if_independent > 1e-24:
            return self._variance / self._variance_if_independent
        # With no error to go by, a cluster counts as one case.
        masses = [bins.sum() for bins in self.ranking.tallies[0][::-1]]
        return float((self.population.unit * self.ranking.sizes / masses).max())

    def _spread(self, other: "Ranked | None" = None) -> Spread:
        """With clusters, Obuchowski's (1997) variance."""
        factors = np.sqrt(self._sample_factor) if self.population.cluster is None else np.ones(2)

        def of_rows(model: Ranked) -> Floats:
            _ = model.ranking.slots  # First, so that the influence gets the memory that finding them frees.
            return model.ranking.influence_of_rows(model.influence, factors)

        if other is None:
            return self.population.spread(of_rows(self), by_class=True)
        ours, theirs = on_both_cores(of_rows, (self, other), len(self.ranking.label))
        return self.population.spread(np.subtract(ours, theirs, out=ours), by_class=True)
