"""A metric over all classes at once, and its interval from every row's influence on it."""

from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Floats
from reportgen.stats.clustering import design_effect_of_rows
from reportgen.stats.intervals import UNDEFINED, Interval, Z, effective_size, never_disagree, wilson
from reportgen.stats.means import Population
from reportgen.stats.sample import times


class Averaged(NamedTuple):
    value: float
    influence: Floats
    """Per unit of weight in each row."""
    step: float
    """The most that one unit of weight can move the value by turning from right to wrong."""
    optimism: float = 0.0
    """How much too high the value tends to be in a sample of this size."""

    def interval(self, population: Population, lowest: float) -> Interval:
        """Wilson's interval at the effective size, for a metric that lies between `lowest` and 1."""
        if np.isnan(self.value):
            return UNDEFINED
        span = 1 - lowest
        share = min(max((self.value - lowest) / span, 0.0), 1.0)
        variance, step, effect = self._spread(population)
        size = effective_size(share, variance / span**2, step / span) / effect
        low, high = wilson(share - self.optimism / span, size)[0], wilson(share, size)[1]
        return Interval(self.value, lowest + span * float(low), lowest + span * float(high))

    def minus(self, other: "Averaged", population: Population) -> tuple[Interval, bool]:
        """The paired difference, and whether the two models never disagree."""
        if np.isnan(self.value - other.value):
            return UNDEFINED, False
        value = self.value - other.value
        gap = Averaged(value, self.influence - other.influence, max(self.step, other.step))
        variance, step, effect = gap._spread(population)
        same = never_disagree(variance, step)
        # As in a score interval, room is left for disagreements that were not seen.
        half = Z * np.sqrt((variance + (Z if same else 1) ** 2 * step**2) * effect)
        return Interval(value, value - half, value + half), same

    def _spread(self, population: Population) -> tuple[float, float, float]:
        variance = float(times(np.square(self.influence), population.sample.square).sum())
        step = self.step * population.unit or population.unit / population.mass
        if population.clustering is None:
            return variance, step, 1.0
        return (
            variance,
            step,
            design_effect_of_rows(self.influence, population.sample, step, population.clustering),
        )


NO_VALUE = Averaged(np.nan, np.zeros(0), 0.0)
