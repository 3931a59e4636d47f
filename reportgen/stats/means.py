"""Intervals for the mean of an amount per row: a loss or a cost."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Floats
from reportgen.stats.blocks import blocks
from reportgen.stats.exposure import UNSEEN, Exposure, normal_interval
from reportgen.stats.intervals import Interval, gamma
from reportgen.stats.population import Population
from reportgen.stats.sample import times


class Amounts(NamedTuple):
    of_rows: Callable[[slice], Floats]
    """Gives a range of rows at a time, so that they never all need to be in memory."""
    most: Floats | float
    """The most that a case, or a case of each class, could have come to."""
    sums: tuple[float, float] | None = None
    """Of the amounts and of their squares, if rows have no weights and these are known already."""

    def minus(self, other: "Amounts") -> "Amounts":
        return Amounts(
            lambda rows: self.of_rows(rows) - other.of_rows(rows), np.maximum(self.most, other.most)
        )


def mean_interval(amounts: Amounts, population: Population) -> Interval:
    """For amounts that are never negative."""
    mean, variance = _moments(amounts, population)
    return Interval(mean, *gamma(mean, variance, _step(amounts, population)))


def signed_mean_interval(amounts: Amounts, population: Population) -> tuple[Interval, bool]:
    """For differences between two models' amounts, as `normal_interval` gives it."""
    return normal_interval(*_moments(amounts, population), lambda: exposure_of_mean(amounts, population))


def exposure_of_mean(amounts: Amounts, population: Population) -> Exposure:
    values = amounts.of_rows(slice(None))
    mean, reach = (
        float(np.average(values, weights=population.sample.mass)),
        UNSEEN * _step(amounts, population),
    )
    return Exposure(mean, mean - reach, mean + reach, population.spread((values - mean) / population.mass))


def _step(amounts: Amounts, population: Population) -> float:
    return float((population.unit * amounts.most).max()) / population.mass


def _sums(amounts: Amounts, population: Population) -> tuple[float, float, float]:
    """The amounts by weight, then by squared weight, and their squares by squared weight."""
    if amounts.sums:
        total, second = amounts.sums
        return total, total, second
    sample = population.sample
    total = first = second = 0.0
    for block in blocks(len(population.label)):
        amount = amounts.of_rows(block)
        block_total = float(times(amount, sample.mass, block).sum())
        spread = times(amount, sample.square, block)
        total += block_total
        first += block_total if sample.weight is None else float(spread.sum())
        second += float(np.einsum("i,i", spread, amount))
    return total, first, second


def _moments(amounts: Amounts, population: Population) -> tuple[float, float]:
    """The mean and its variance."""
    sample, rows = population.sample, len(population.label)
    total, first, second = _sums(amounts, population)
    mean = total / population.mass
    if population.cluster is not None:
        return mean, population.spread((amounts.of_rows(slice(None)) - mean) / population.mass).variance
    square = rows if sample.square is None else float(sample.square.sum())
    return mean, max(second - 2 * mean * first + mean**2 * square, 0.0) / population.mass**2
