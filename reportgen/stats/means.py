"""Means of amounts per row, such as losses, costs and errors, and how those means vary between samples."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Floats, blocks
from reportgen.stats.intervals import Interval, Z, gamma, quantile
from reportgen.stats.sample import Population, design_effect, small_sample_factor, times
from reportgen.stats.widening import FEW_FAILURES, UNSEEN, Trusted, for_few_failures, normal_interval

Columns = Callable[[slice], Floats]
"""A function that gives a new array of amounts by rows for a range of rows, so that memory stays small."""
# Beyond this many cases the normal quantile is used, as it equals Student's to five digits.
_MANY_CASES = 1e5


class Amounts(NamedTuple):
    """One amount for each row, such as its loss or its cost."""

    of_rows: Callable[[slice], Floats]
    """Gives the amounts of a range of rows, so that they never all need to be in memory."""
    most: Floats | float
    """The most that any case could have come to, as one number or as one for each class."""

    def minus(self, other: "Amounts") -> "Amounts":
        return Amounts(
            lambda rows: self.of_rows(rows) - other.of_rows(rows), np.maximum(self.most, other.most)
        )


def mean_interval(amounts: Amounts, population: Population) -> Interval:
    """Return the mean with its gamma interval. The amounts must never be negative."""
    mean, variance = _moments(amounts, population)
    clustered = variance
    if population.cluster is not None:
        clustered = population.spread((amounts.of_rows(slice(None)) - mean) / population.mass).variance
    return gamma_interval(amounts, mean, clustered, variance, population)


def gamma_interval(
    amounts: Amounts, mean: float, variance: float, if_independent: float, population: Population
) -> Interval:
    """Return Fay and Feuer's interval, whose step is the most that one more case can add.

    If the amounts come to under ten such steps, they cannot show which weights and clusters the large ones
    have. The step is then that of a whole cluster of the heaviest cases.
    """
    step = float((population.case_weight * amounts.most).max()) / population.mass
    effect = float(design_effect(variance, if_independent, population.cluster_size.max()))
    if population.is_plain or mean < FEW_FAILURES * step * effect:
        step = float((population.unit * amounts.most).max()) / population.mass
        return Interval(mean, *gamma(mean, variance, step))
    if (weight := population.sample.weight) is not None:
        step = float((amounts.of_rows(slice(None)) * weight).max()) / population.mass
    return Interval(mean, *gamma(mean, variance, step * effect))


def signed_mean_interval(amounts: Amounts, population: Population) -> Trusted:
    """Return the mean gap between two models' amounts, with its interval."""
    influence = np.empty(len(population.label))
    for block in blocks(len(influence)):
        influence[block] = amounts.of_rows(block)
    mean = float(np.average(influence, weights=population.sample.mass))
    influence -= mean
    influence /= population.mass
    unseen = UNSEEN * float((population.unit * amounts.most).max()) / population.mass
    spread = population.spread(influence)
    return normal_interval(mean, spread, for_few_failures(spread, unseen, unseen, mean))


def _moments(amounts: Amounts, population: Population) -> tuple[float, float]:
    """Return the mean of the amounts, and the variance of that mean if rows were independent."""
    sample, rows = population.sample, len(population.label)
    total = first = second = 0.0
    for block in blocks(rows):
        amount = amounts.of_rows(block)
        by_square = times(amount, sample.square, block)
        total += float(times(amount, sample.mass, block).sum())
        first += float(by_square.sum())
        second += float(np.einsum("i,i", by_square, amount))
    mean = total / population.mass
    square = rows if sample.square is None else float(sample.square.sum())
    return mean, max(second - 2 * mean * first + mean**2 * square, 0.0) / population.mass**2


class Moments(NamedTuple):
    """The means of several amounts, and how they vary together between samples."""

    mean: Floats
    independent: Floats
    """The covariance of the means if rows were independent."""
    clustered: Floats | None
    student: float
    """The factor on a variance that turns a normal interval into Student's.

    The factor is infinite if there are too few cases or clusters to estimate a variance.
    """

    def take(self, positions: list[int]) -> "Moments":
        """Return the moments of the amounts at these positions alone."""
        square = np.ix_(positions, positions)
        return Moments(
            self.mean[positions],
            self.independent[square],
            None if self.clustered is None else self.clustered[square],
            self.student,
        )

    def variance(self, gradient: Floats) -> float:
        """Return the variance of a function of the means, by the delta method. Clusters never lower it."""
        covariances = [self.independent] if self.clustered is None else [self.independent, self.clustered]
        return max(0.0, *(float(gradient @ each @ gradient) for each in covariances)) * self.student

    def plain_variance(self, gradient: Floats) -> float:
        """Return the variance for an interval that allows for few cases itself, but not for few clusters."""
        is_plain = self.clustered is None and self.student < np.inf
        return (self._replace(student=1.0) if is_plain else self).variance(gradient)


def moments_of(columns: Columns, population: Population) -> Moments:
    """Return the moments in one pass. Sums are taken about the first block's mean, to lose no digits."""
    sample, cluster = population.sample, population.cluster
    origin, sums, weighted_sums, products = np.zeros((4, 1))
    by_cluster: list[Floats] = []
    for block in blocks(len(population.label)):
        values = columns(block)
        if not block.start:
            origin = values.mean(axis=1)
        values -= origin[:, None]
        massed = times(values, sample.mass, block)
        squared = massed if sample.weight is None else times(values, sample.square, block)
        of_block = massed.sum(axis=1)
        sums = sums + of_block
        weighted_sums = weighted_sums + (of_block if sample.weight is None else squared.sum(axis=1))
        products = products + squared @ values.T
        if cluster is not None:
            by_cluster = by_cluster or list(np.zeros((len(values), len(population.cluster_mass))))
            for totals, amounts in zip(by_cluster, massed, strict=True):
                np.add.at(totals, cluster[block], amounts)
    mass, square = population.mass, population.mass**2 / population.effective_cases
    shift = sums / mass
    crossed = np.outer(shift, weighted_sums)
    independent = (products - crossed - crossed.T + square * np.outer(shift, shift)) / mass**2
    if cluster is None:
        cases = population.effective_cases
        student = _student(cases - 1) * cases / (cases - 1) if cases >= 1.5 else np.inf
        return Moments(origin + shift, independent, None, student)
    for totals, step in zip(by_cluster, shift, strict=True):
        totals -= step * population.cluster_mass
    freedom = population.freedom.min()
    clustered = np.array([[one @ other for other in by_cluster] for one in by_cluster])
    clustered *= (small_sample_factor(freedom) / mass) ** 2
    student = _student(freedom) if freedom >= 0.5 else np.inf
    return Moments(origin + shift, independent, clustered, student)


def skewness_of_mean(amounts: Callable[[slice], Floats], mean: float, population: Population) -> float:
    """Return the skewness of the amounts' mean. With clusters it follows from the clusters' sums."""
    sample, second, third = population.sample, 0.0, 0.0
    if population.cluster is not None:
        sums = np.bincount(population.cluster, times(amounts(slice(None)) - mean, sample.mass))
        second, third = float(sums @ sums), float(np.square(sums) @ sums)
    else:
        for block in blocks(len(population.label)):
            centred = amounts(block) - mean
            squares = times(np.square(centred), sample.square, block)
            second += float(squares.sum())
            third += float(np.einsum("i,i", squares, times(centred, sample.weight, block)))
    return third / second**1.5 if second > 0 else 0.0


def _student(freedom: float) -> float:
    return float(quantile(np.inf if freedom > _MANY_CASES else freedom) / Z) ** 2
