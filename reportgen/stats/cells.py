"""Rows summed into the cells of a table, with all that an interval needs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.clustering import Clustering, clustering_of
from reportgen.stats.metric import Counts
from reportgen.stats.sample import Sample

_BLOCK = 1 << 16


class Cells(NamedTuple):
    """The last axis runs over cells: the negatives' in its first half, the positives' in its second."""

    total: Floats
    square: Floats
    """Each total's variance, were rows independent."""
    covariance: Floats | None = None
    """Between totals, when rows come in clusters."""
    clustering: Clustering | None = None
    """Of each cell's class."""

    @property
    def class_unit(self) -> Floats:
        """The weight that one more case of each cell's class would have."""
        overall = self.square.sum(axis=-1, keepdims=True) / self.total.sum(axis=-1, keepdims=True)
        class_total = _by_class(self.total)
        return np.where(class_total > 0, _by_class(self.square) / class_total, overall)


def blocks(rows: int) -> Iterator[slice]:
    """Row ranges small enough for temporary arrays to stay in the processor's cache."""
    return (slice(start, start + _BLOCK) for start in range(0, rows, _BLOCK))


def tabulate(cell: Indices, size: int, sample: Sample) -> Cells:
    """Sum rows by their cell's number."""
    if sample.mass is not None:
        total, square = np.bincount(cell, sample.mass, size), np.bincount(cell, sample.square, size)
    else:
        total = square = np.array([np.count_nonzero(cell == number) for number in range(size)])
    cells = Cells(total.astype(np.float64), square.astype(np.float64))
    if sample.cluster is None:
        return cells
    slots = (int(sample.cluster.max()) + 1) * size
    by_cluster = np.bincount(sample.cluster.astype(np.intp) * size + cell, sample.mass, slots)
    table = by_cluster.astype(np.float64).reshape(-1, size)
    return cells._replace(
        covariance=table.T @ table, clustering=clustering_of(_by_class(table), _by_class(cells.square))
    )


def cross(label: Flags, flags: Sequence[Flags], sample: Sample) -> Cells:
    """The table of the label by each model's decision: tn, fp, fn, tp for one model."""
    cell = label.astype(np.uint8)
    for flagged in flags:
        cell += cell
        cell += flagged.view(np.uint8)
    return tabulate(cell, 2 << len(flags), sample)


def stack(tables: Sequence[Cells]) -> Cells:
    """Many tables as one, along a new first axis."""
    total, square = np.stack([t.total for t in tables]), np.stack([t.square for t in tables])
    covariances = [t.covariance for t in tables if t.covariance is not None]
    if not covariances:
        return Cells(total, square)
    size, number = np.stack([t.clustering for t in tables if t.clustering is not None], axis=1)
    return Cells(total, square, np.stack(covariances), Clustering(size, number))


def counts_of(total: Floats, beta: float = 1.0, odds: Floats | float = np.nan) -> Counts:
    """One model's four cells by name."""
    return Counts(total[..., 3], total[..., 1], total[..., 2], total[..., 0], beta, odds)


def split_pair(total: Floats) -> tuple[Floats, Floats]:
    """Each model's four cells, from the eight of a label by two decisions."""
    first = total[..., [0, 2, 4, 6]] + total[..., [1, 3, 5, 7]]
    second = total[..., [0, 1, 4, 5]] + total[..., [2, 3, 6, 7]]
    return first, second


def _by_class(values: Floats) -> Floats:
    half = values.shape[-1] // 2
    sums: Floats = values.reshape(*values.shape[:-1], 2, half).sum(axis=-1)
    return np.repeat(sums, half, axis=-1)
