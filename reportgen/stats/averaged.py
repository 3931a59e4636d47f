"""A metric over all classes at once, and its interval from every row's influence on it."""

from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.exposure import NO_WIDTH, UNSEEN, Exposure, normal_interval
from reportgen.stats.intervals import UNDEFINED, Interval, wilson
from reportgen.stats.population import Population, Spread
from reportgen.stats.sample import Sample


class Averaged(NamedTuple):
    value: float
    influence: Floats
    """Per unit of weight in each row."""
    steps: Floats
    """The most that one unit of weight of each class can move the value by turning from right to wrong."""
    is_share: bool = False
    if_independent: float = 0.0
    """If a row holds several decisions: the variance were they independent. Dependence never lowers it."""
    bias: float = 0.0
    """Of a mean of many small-sample figures. More of them narrow the interval and leave this as it is."""

    def minus(self, other: "Averaged") -> "Averaged":
        if np.isnan(self.value - other.value):
            return NO_VALUE
        steps, bias = np.maximum(self.steps, other.steps), self.bias - other.bias
        return Averaged(self.value - other.value, self.influence - other.influence, steps, bias=bias)

    def interval(self, population: Population) -> tuple[Interval, bool]:
        """Wilson's for a share; else by the delta method (Takahashi and others 2022)."""
        if np.isnan(value := self.value):
            return UNDEFINED, False
        variance = max(population.spread(self.influence).variance, self.if_independent)
        if not self.is_share:
            return normal_interval(value, variance, lambda: self.exposure(population))
        per_case = value * (1 - value)
        # If every answer is wrong, an averaged share can lie between 0 and 1 and yet not vary.
        varies = per_case > NO_WIDTH and variance > NO_WIDTH**2
        size = per_case / variance if varies else 1 / np.max(self.steps * population.unit)
        return Interval(value, *map(float, wilson(value, size))), False

    def exposure(self, population: Population) -> Exposure:
        unseen = UNSEEN * float(np.max(self.steps * population.unit))
        # The unseen cases would add to the base too.
        reach = unseen / (1 + unseen)
        is_binomial = self.is_share and population.is_plain and not self.if_independent
        spread = Spread(0.0) if is_binomial else population.spread(self.influence)
        return Exposure(self.value - self.bias, self.value - reach, self.value + reach, spread)


NO_VALUE = Averaged(np.nan, np.zeros(0), np.zeros(0))


def share_of_rows(hits: Flags, among: Flags, sample: Sample) -> Averaged:
    """The hits as a share of the rows that `among` marks."""
    if not among.any():
        return NO_VALUE
    mass = np.ones(len(among)) if sample.mass is None else sample.mass
    base = float(mass[among].sum())
    value = float(mass[hits & among].sum()) / base
    return Averaged(value, (hits - value) * among / base, np.array([1 / base]), is_share=True)
