"""Intervals for the mean of an amount per row: a loss or a cost."""

from collections.abc import Callable
from math import sqrt
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.cells import blocks
from reportgen.stats.clustering import Clustering, clustering_of_sample, design_effect_of_rows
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
    units: Floats | None
    """The weight of one case of each row's class. None: 1."""
    clustering: Clustering | None

    @classmethod
    def of(cls, label: Flags | Indices, sample: Sample) -> "Population":
        mass = float(len(label) if sample.mass is None else sample.mass.sum())
        clustering = None if sample.cluster is None else clustering_of_sample(sample)
        if sample.weight is None:
            return cls(len(label), sample, mass, 1.0, None, clustering)
        by_class = np.bincount(label, sample.square) / np.bincount(label, sample.mass)
        return cls(len(label), sample, mass, float(np.nanmax(by_class)), by_class.take(label), clustering)


class Mean(NamedTuple):
    """Or, if it was asked for, the total over as many cases as there are."""

    value: float
    variance: float
    largest: float
    """The largest amount, ignoring its sign."""
    heaviest: float
    """The largest weighted amount. `unseen`, below, is another such that one more case could bring."""
    per_weight: float
    """How far a weighted amount of 1 moves the mean."""

    def interval(self, unseen: float) -> Interval:
        """For amounts that are never negative."""
        step = max(self.heaviest, unseen) * self.per_weight
        return Interval(self.value, *gamma(self.value, self.variance, step))

    def signed_interval(self, unseen: float) -> Interval:
        """For differences between two models' amounts. With none seen, it is the score interval."""
        step = max(self.heaviest, Z * unseen) * self.per_weight
        half = Z * sqrt(self.variance + step**2)
        return Interval(self.value, self.value - half, self.value + half)


def mean_of(amounts: Amounts, population: Population, as_total: bool = False) -> Mean:
    sample, units = population.sample, population.units
    total = first = second = largest = heaviest = 0.0
    for rows in blocks(population.rows):
        amount = amounts(rows)
        block_total = float(times(amount, sample.mass, rows).sum())
        spread = times(amount, sample.square, rows)
        total += block_total
        first += block_total if units is None else float(spread.sum())
        second += float(np.einsum("i,i", spread, amount))
        largest = max(largest, _magnitude(amount))
        heaviest = largest if units is None else max(heaviest, _magnitude(amount * units[rows]))
    mean = total / population.mass
    square = population.rows if sample.square is None else float(sample.square.sum())
    variance = max(second - 2 * mean * first + mean**2 * square, 0.0)
    # Amounts that happen to be all alike do not show that the next could not be zero.
    variance = max(variance, (Z * mean * population.unit) ** 2)
    effect = 1.0
    if population.clustering is not None:
        effect = design_effect_of_rows(amounts(slice(None)) - mean, sample, heaviest, population.clustering)
    per = 1.0 if as_total else population.mass
    return Mean(total / per, variance * effect / per**2, largest, heaviest, effect / per)


def _magnitude(amounts: Floats) -> float:
    return max(float(amounts.max()), -float(amounts.min()))
