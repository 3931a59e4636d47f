"""Intervals for the mean of an amount per row: a loss or a cost."""

from collections.abc import Callable
from math import sqrt
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Floats
from reportgen.stats.cells import blocks
from reportgen.stats.clustering import Clustering, design_effect_of_rows
from reportgen.stats.intervals import Interval, Z, gamma
from reportgen.stats.sample import Sample, times

Amounts = Callable[[slice], Floats]
"""Gives the amounts of a range of rows, so that they never all need to be in memory."""


class Population(NamedTuple):
    """The rows over which means are taken."""

    rows: int
    sample: Sample
    mass: float
    unit: float
    """The weight of one case of the heaviest class."""
    clustering: Clustering | None


class Mean(NamedTuple):
    value: float
    variance: float
    largest: float
    """The largest amount, ignoring its sign."""
    step_per_amount: float
    """How far one more case with an amount of 1 would move the mean."""

    def interval(self, unseen: float) -> Interval:
        """For amounts that are never negative, of which the next could be as large as `unseen`."""
        step = max(self.largest, unseen) * self.step_per_amount
        return Interval(self.value, *gamma(self.value, self.variance, step))

    def signed_interval(self, unseen: float) -> Interval:
        """For differences between two models' amounts, allowing for one more large one either way."""
        step = (self.largest or Z * unseen) * self.step_per_amount
        half = Z * sqrt(self.variance + step**2)
        return Interval(self.value, self.value - half, self.value + half)


def mean_of(amounts: Amounts, population: Population) -> Mean:
    sample = population.sample
    total = first = second = largest = 0.0
    for rows in blocks(population.rows):
        amount = amounts(rows)
        block_total = float(times(amount, sample.mass, rows).sum())
        spread = times(amount, sample.square, rows)
        total += block_total
        first += block_total if sample.weight is None else float(spread.sum())
        second += float(np.einsum("i,i", spread, amount))
        largest = max(largest, float(amount.max()), -float(amount.min()))
    mean = total / population.mass
    square = population.rows if sample.square is None else float(sample.square.sum())
    variance = max(second - 2 * mean * first + mean**2 * square, 0.0) / population.mass**2
    effect = 1.0
    if population.clustering is not None:
        centred = amounts(slice(None)) - mean
        effect = design_effect_of_rows(centred, sample, largest * population.unit, population.clustering)
    return Mean(mean, variance * effect, largest, effect * population.unit / population.mass)
