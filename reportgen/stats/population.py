"""What weights and clusters mean for the evidence in a set of rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.blocks import blocks
from reportgen.stats.intervals import Z, quantile
from reportgen.stats.lazy import lazy
from reportgen.stats.sample import Sample, times


class Spread(NamedTuple):
    """How a statistic varies between samples, by the delta method."""

    variance: float
    """With clusters, it is raised so that the normal quantile gives Student's interval."""
    skew: float = 0.0
    """The third moment over the second: the size and direction of the steps that make up the variance."""


@dataclass(frozen=True)
class Population:
    label: Flags | Indices
    sample: Sample
    classes: int = 2
    is_separated: bool = False
    """The model tells the classes apart without error, so a weight could follow its score or the label."""

    @lazy
    def mass(self) -> float:
        return float(len(self.label) if self.sample.mass is None else self.sample.mass.sum())

    @lazy
    def effective_cases(self) -> float:
        """Kish's: as many cases of equal weight would pin a mean down as well."""
        return self.mass if self.sample.square is None else self.mass**2 / float(self.sample.square.sum())

    @lazy
    def cluster_mass(self) -> Floats:
        return np.asarray(self._by_cluster.sum(axis=1))

    @lazy
    def cluster(self) -> Indices | None:
        """Clusters of one case each are no clusters."""
        cluster = self.sample.cluster
        return None if cluster is None or np.bincount(cluster, self.sample.count).max() <= 1 else cluster

    @lazy
    def is_plain(self) -> bool:
        """Independent cases of equal weight."""
        is_even = self.sample.weight is None or np.allclose(self._weights / np.max(self._weights), 1)
        return self.cluster is None and is_even

    @lazy
    def unit(self) -> Floats:
        """What a case of each class that the sample missed would weigh; with clusters, a cluster of them.

        That is its class's weight where weights are seen to follow the label. Otherwise it could be among
        the rows that were sampled most thinly, such as the cleared ones, and takes the heaviest class's.
        """
        typical, mean = self._weights
        follows_label = self.sample.weight is None or (
            not self.is_separated and np.allclose(mean / typical, 1)
        )
        unit: Floats = typical if follows_label else np.full(self.classes, typical.max())
        if self.cluster is None:
            return unit
        square = np.bincount(self._stratum, self.sample.square, len(self._by_cluster.T))
        return np.asarray(unit * np.fmax(np.square(self._by_cluster).sum(axis=0) / square, 1))

    @lazy
    def freedom(self) -> Floats:
        """Of each class: Bell and McCaffrey's (2002) degrees of freedom for a mean over its clusters."""
        return np.full(self.classes, np.inf if self.cluster is None else _freedom(self._by_cluster))

    def spread(self, influence: Floats, *, by_class: bool = False) -> Spread:
        """Of a statistic with this influence per unit of weight in each row.

        With `by_class` it compares the classes, so it is no better known than the one with fewer clusters.
        """
        variance = third = 0.0
        for rows in blocks(len(influence)):
            squares = times(np.square(influence[rows]), self.sample.square, rows)
            variance += float(squares.sum())
            third += float(np.einsum("i,i", squares, times(influence[rows], self.sample.weight, rows)))
        if self.cluster is None:
            return Spread(variance, _ratio(third, variance))
        freedom = self.freedom if by_class else _freedom(self._by_cluster.sum(axis=1, keepdims=True))
        correction = small_sample_factor(freedom).take(self.label if by_class else 0)
        sums = np.bincount(self.cluster, times(influence, self.sample.mass) * correction)
        clustered = float(sums @ sums)
        student = float(quantile(freedom.min()) / Z) ** 2
        return Spread(max(clustered, variance) * student, _ratio(float(np.sum(sums**3)), clustered))

    @lazy
    def _weights(self) -> Floats:
        """Of each class: the typical weight by each case's part in the variance, and the plain mean.

        The first lies near the largest weights, yet one freak row does not set it. A class with no case takes
        the heaviest's.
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
        """A table of clusters by thousands of classes would not fit in memory, so many count as one."""
        return self.label if self.classes == 2 else np.zeros(len(self.label), np.uint8)

    @lazy
    def _by_cluster(self) -> Floats:
        assert self.cluster is not None
        width = 2 if self.classes == 2 else 1
        slots = (int(self.cluster.max()) + 1) * width
        sums = np.bincount(self.cluster.astype(np.intp) * width + self._stratum, self.sample.mass, slots)
        return sums.astype(np.float64).reshape(-1, width)


def small_sample_factor(freedom: Floats) -> Floats:
    """For each cluster's sum: the root of G / (G - 1), for G equal clusters."""
    return np.asarray(np.sqrt(1 + 1 / np.maximum(freedom, 1.0)))


def _freedom(by_cluster: Floats) -> Floats:
    share = by_cluster / by_cluster.sum(axis=0)
    pull = share**2 / (1 - share)
    spread = np.square(share).sum(axis=0) + pull.sum(axis=0) ** 2 - np.square(pull).sum(axis=0)
    # A class with no case sets no limit, and one in a single cluster leaves no freedom.
    return np.where(by_cluster.any(axis=0), np.nan_to_num(1 / spread), np.inf)


def _ratio(third: float, second: float) -> float:
    return third / second if second else 0.0
