"""How rows were sampled: what each weighs, and how much evidence it is."""

from dataclasses import dataclass, fields, replace

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.lazy import lazy


@dataclass(frozen=True)
class Sample:
    """Optional per-row arrays. With none, every row is one independent case."""

    count: Floats | None = None
    """How many cases the row stands for: a whole number above zero."""
    weight: Floats | None = None
    """The sampling weight of each of those cases, above zero; their mean, if they differ."""
    weight_square: Floats | None = None
    """The mean of their squared weights, if they differ."""
    cluster: Indices | None = None
    """Rows with the same number, zero or more, are not independent."""
    weight_cube: Floats | None = None
    """As `weight_square`."""

    def take(self, rows: Flags | Indices | slice) -> "Sample":
        arrays = (getattr(self, entry.name) for entry in fields(self))
        taken = Sample(*(None if array is None else array[rows] for array in arrays))
        if taken.cluster is None:
            return taken
        # Renumbered, so that summing by cluster in a small group stays cheap.
        return replace(taken, cluster=np.unique(taken.cluster, return_inverse=True)[1])

    @lazy
    def mass(self) -> Floats | None:
        """What each row adds to a total. None: 1."""
        return _product(self.count, self.weight)

    @lazy
    def square(self) -> Floats | None:
        """What each row adds to the variance of a total, were rows independent. None: 1."""
        if self.weight is None:
            return self.count
        squared = np.square(self.weight) if self.weight_square is None else self.weight_square
        return _product(self.count, squared)

    def cases(self, among: Flags) -> int:
        """How many cases the marked rows stand for, whatever their weights."""
        return int(np.count_nonzero(among) if self.count is None else self.count[among].sum())


def times(values: Floats, factor: Floats | None, rows: slice = slice(None)) -> Floats:
    """Values multiplied by a sample's `mass` or `square`."""
    return values if factor is None else values * factor[rows]


def _product(left: Floats | None, right: Floats | None) -> Floats | None:
    return right if left is None else times(left, right)
