"""How rows were sampled, and what their weights and clusters mean for the evidence in them."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices, blocks
from reportgen.stats.intervals import Z, quantile
from reportgen.stats.streaks import blocks_of


@dataclass(frozen=True)
class Sample:
    """Optional arrays with one entry a row. With none of them, every row is one independent case."""

    count: Floats | None = None
    """How many cases the row stands for: a whole number above zero."""
    weight: Floats | None = None
    """The sampling weight of each of the row's cases, above zero. If they differ, this is their mean."""
    weight_square: Floats | None = None
    """The mean of the squared weights of the row's cases, if their weights differ."""
    cluster: Indices | None = None
    """Each row's cluster, numbered from zero. Rows in the same cluster are not independent."""
    weight_cube: Floats | None = None
    """The mean of the cubed weights of the row's cases, if their weights differ."""
    moment: Indices | None = None
    """Each row's moment, if the clusters are blocks of time."""

    @property
    def named_cluster(self) -> Indices | None:
        """The clusters that the data itself names."""
        return self.cluster if self.moment is None else None

    def in_clusters(self, cluster: Indices) -> "Sample":
        return replace(self, cluster=cluster, moment=None)

    def take(self, rows: Flags | Indices | slice) -> "Sample":
        arrays = (getattr(self, entry.name) for entry in fields(self))
        taken = Sample(*(None if array is None else array[rows] for array in arrays))
        # A group may span little time, as a month does, so it gets blocks of its own.
        if taken.moment is not None:
            return replace(taken, cluster=blocks_of(taken.moment))
        if taken.cluster is None:
            return taken
        # The clusters are renumbered, so that summing by cluster in a small group stays cheap.
        return replace(taken, cluster=np.unique(taken.cluster, return_inverse=True)[1])

    @cached_property
    def mass(self) -> Floats | None:
        """What each row adds to a total, or None if every row adds 1."""
        return _product(self.count, self.weight)

    @cached_property
    def square(self) -> Floats | None:
        """What each row adds to the variance of a total over independent rows, or None if each adds 1."""
        if self.weight is None:
            return self.count
        squared = np.square(self.weight) if self.weight_square is None else self.weight_square
        return _product(self.count, squared)

    def cases(self, among: Flags) -> int:
        """Return how many cases the marked rows stand for, whatever their weights."""
        return int(np.count_nonzero(among) if self.count is None else self.count[among].sum())


def times(values: Floats, factor: Floats | None, rows: slice = slice(None)) -> Floats:
    """Multiply the values of these rows by a sample's `mass` or `square`, either of which may be None."""
    return values if factor is None else values * factor[rows]


def _product(left: Floats | None, right: Floats | None) -> Floats | None:
    return right if left is None else times(left, right)


class Spread(NamedTuple):
    """How a statistic varies between samples, by the delta method. The fields are numbers or arrays."""

    variance: Any
    """With clusters, the variance is raised so that the normal quantile gives Student's interval."""
    skew: Any
    """The third moment divided by the variance. It is far from zero when a few cases dominate the figure."""
    pull: Any
    """The sum of the sizes of the cases' influences, which tells how many failures were seen.

    A light case counts for less, as it says nothing of those that were sampled thinly.
    """
    design_effect: Any = 1.0
    """How many cases fail together, as the variance between clusters shows."""
    cluster_size: Any = 1.0

    @classmethod
    def of_parts(cls, influence: Floats, mass: Floats, square: Floats, heaviest: Any) -> "Spread":
        """Return the spread for independent cases that are summed into parts along the last axis."""
        squares = np.square(influence) * square
        variance, third = squares.sum(axis=-1), (squares * influence * _ratio(square, mass)).sum(axis=-1)
        return cls(variance, _ratio(third, variance), (np.abs(influence) * square).sum(axis=-1) / heaviest)

    @classmethod
    def of_sum(cls, spreads: Iterable["Spread"]) -> "Spread":
        """Return the spread for all the cases together, from the spreads of independent sets of them."""
        variance, skew, pull, *_ = np.transpose(list(spreads))
        return cls(variance.sum(), _ratio(variance @ skew, variance.sum()), pull.sum())

    def in_clusters(self, variance: Any, cluster_size: Any) -> "Spread":
        """Return the spread of cases that share clusters, and so have this larger variance."""
        effect = design_effect(variance, self.variance, cluster_size)
        return Spread(variance, self.skew * effect, self.pull, effect, cluster_size)


def design_effect(variance: Any, if_independent: Any, cluster_size: Any) -> Any:
    """Return the factor by which clusters raise a variance. It is never more than their size."""
    return np.clip(_ratio(variance, if_independent), 1.0, cluster_size)


@dataclass(frozen=True)
class Population:
    """A set of rows with their labels and sampling design, from which variances are worked out."""

    label: Flags | Indices
    sample: Sample
    classes: int = 2
    is_separated: bool = False
    """Whether the model tells the classes apart without error.

    If it does, weights that seem to follow the label could in truth follow the model's score.
    """

    @cached_property
    def mass(self) -> float:
        return float(len(self.label) if self.sample.mass is None else self.sample.mass.sum())

    @cached_property
    def effective_cases(self) -> float:
        """Kish's effective size: the number of cases of equal weight that would fix a mean as precisely."""
        return self.mass if self.sample.square is None else self.mass**2 / float(self.sample.square.sum())

    @cached_property
    def cluster_mass(self) -> Floats:
        return np.asarray(self._by_cluster.sum(axis=1))

    @cached_property
    def cluster(self) -> Indices | None:
        """Each row's cluster, or None if there are no clusters or each holds only one case."""
        cluster = self.sample.cluster
        return None if cluster is None or np.bincount(cluster, self.sample.count).max() <= 1 else cluster

    @cached_property
    def is_plain(self) -> bool:
        """Whether the cases are independent and of equal weight."""
        is_even = self.sample.weight is None or np.allclose(self._weights / np.max(self._weights), 1)
        return self.cluster is None and is_even

    @cached_property
    def case_weight(self) -> Floats:
        """The weight, for each class, of a case that the sample missed.

        Where weights are seen to follow the label, this is the class's own weight. Otherwise the missed case
        could be among the rows that were sampled most thinly, so it takes the weight of the heaviest class.
        """
        typical, mean = self._weights
        follows_label = self.sample.weight is None or (
            not self.is_separated and np.allclose(mean / typical, 1)
        )
        return np.asarray(typical) if follows_label else np.full(self.classes, typical.max())

    @cached_property
    def cluster_size(self) -> Floats:
        """How many cases of a class share a cluster with a typical one of them."""
        if self.cluster is None:
            return np.ones(1)
        square = np.bincount(self._stratum, self.sample.square, len(self._by_cluster.T))
        return np.asarray(np.fmax(np.square(self._by_cluster).sum(axis=0) / square, 1))

    @cached_property
    def unit(self) -> Floats:
        """The weight, for each class, of a case that the sample missed, or of a whole cluster."""
        return self.case_weight * self.cluster_size

    @cached_property
    def freedom(self) -> Floats:
        """Bell and McCaffrey's (2002) degrees of freedom for a mean over each class's clusters."""
        return np.full(self.classes, np.inf if self.cluster is None else _freedom(self._by_cluster))

    def spread(self, influence: Floats, *, by_class: bool = False) -> Spread:
        """Return the spread of a statistic that has this influence per unit of weight in each row.

        Set `by_class` for a statistic that compares the classes. It is then known no better than the class
        with fewer clusters allows.
        """
        variance = third = pull = 0.0
        for rows in blocks(len(influence)):
            squares = times(np.square(influence[rows]), self.sample.square, rows)
            variance += float(squares.sum())
            third += float(np.einsum("i,i", squares, times(influence[rows], self.sample.weight, rows)))
            pull += float(times(np.abs(influence[rows]), self.sample.square, rows).sum())
        independent = Spread(variance, _ratio(third, variance), pull / self.case_weight.max())
        if self.cluster is None:
            return independent
        freedom = self.freedom if by_class else _freedom(self._by_cluster.sum(axis=1, keepdims=True))
        correction = small_sample_factor(freedom).take(self.label if by_class else 0)
        sums = np.bincount(self.cluster, times(influence, self.sample.mass) * correction)
        student = float(quantile(freedom.min()) / Z) ** 2
        return independent.in_clusters(max(float(sums @ sums), variance) * student, self.cluster_size.max())

    @cached_property
    def _weights(self) -> Floats:
        """Two weights for each class: the typical one and the plain mean.

        The typical weight counts each case by its part in the variance. It lies near the largest weights, yet
        one freak row does not set it. A class with no case takes that of the heaviest class.
        """
        mass, square = self.sample.mass, self.sample.square
        if self.sample.weight is None or mass is None or square is None:
            return np.ones((2, self.classes))
        given = self.sample.weight_cube
        cube = square * (square / mass) if given is None else times(given, self.sample.count)
        cubes, squares, masses, cases = (
            np.bincount(self.label, each, self.classes) for each in (cube, square, mass, self.sample.count)
        )
        return np.where(cases > 0, [cubes / squares, masses / cases], np.nanmax(cubes / squares))

    @property
    def _stratum(self) -> Flags | Indices:
        """Each row's class if there are two.

        More than two classes are taken as one, as a table of clusters by classes may not fit in memory.
        """
        return self.label if self.classes == 2 else np.zeros(len(self.label), np.uint8)

    @cached_property
    def _by_cluster(self) -> Floats:
        assert self.cluster is not None
        width = 2 if self.classes == 2 else 1
        slots = (int(self.cluster.max()) + 1) * width
        sums = np.bincount(self.cluster.astype(np.intp) * width + self._stratum, self.sample.mass, slots)
        return sums.astype(np.float64).reshape(-1, width)


def small_sample_factor(freedom: Floats) -> Floats:
    """Return the correction to each cluster's sum. For G equal clusters it is the root of G / (G - 1)."""
    return np.asarray(np.sqrt(1 + 1 / np.maximum(freedom, 1.0)))


def _freedom(by_cluster: Floats) -> Floats:
    share = by_cluster / by_cluster.sum(axis=0)
    pull = share**2 / (1 - share)
    spread = np.square(share).sum(axis=0) + pull.sum(axis=0) ** 2 - np.square(pull).sum(axis=0)
    # A class with no case sets no limit, and one in a single cluster leaves no freedom.
    return np.where(by_cluster.any(axis=0), np.nan_to_num(1 / spread), np.inf)


def _ratio(top: Any, bottom: Any) -> Any:
    """Divide, where the top is zero whenever the bottom is."""
    return top / (bottom + (bottom == 0))
