"""Rows summed into the cells of a table, with all that an interval needs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.blocks import row_blocks
from reportgen.stats.metric import Counts
from reportgen.stats.population import Population


class Cells(NamedTuple):
    """The last axis runs over cells: the negatives' in its first half, the positives' in its second."""

    total: Floats
    square: Floats
    """Each total's variance, were rows independent."""
    unit: Floats = np.ones(1)
    """What a case in each cell that the sample missed would weigh."""
    covariance: Floats | None = None
    """Between totals, when rows come in clusters."""
    freedom: Floats = np.full(1, np.inf)
    """The degrees of freedom of each cell's class."""


def tabulate(cell: Indices, size: int, population: Population) -> Cells:
    """Sum rows by their cell's number."""
    sample, cluster, covariance = population.sample, population.cluster, None
    if sample.mass is not None:
        total, square = np.bincount(cell, sample.mass, size), np.bincount(cell, sample.square, size)
    else:
        parts = [*row_blocks(cell)]
        total = square = np.array([sum(np.count_nonzero(part == at) for part in parts) for at in range(size)])
    if cluster is not None:
        slots = (int(cluster.max()) + 1) * size
        by_cluster = np.bincount(cluster.astype(np.intp) * size + cell, sample.mass, slots)
        table = by_cluster.astype(np.float64).reshape(-1, size)
        covariance = table.T @ table
    unit, freedom = population.unit.repeat(size // 2), population.freedom.repeat(size // 2)
    return Cells(total.astype(np.float64), square.astype(np.float64), unit, covariance, freedom)


def cell_of(label: Flags | Indices, flags: Sequence[Flags]) -> Indices:
    """Each row's place in the table of the label by each model's decision: tn, fp, fn, tp for one model."""
    cell = label.astype(np.uint8)
    for flagged in flags:
        cell += cell
        cell += flagged.view(np.uint8)
    return cell


def cross(population: Population, flags: Sequence[Flags]) -> Cells:
    return tabulate(cell_of(population.label, flags), 2 << len(flags), population)


def stack(tables: Sequence[Cells]) -> Cells:
    """Many tables as one, along a new first axis."""
    if any(table.covariance is not None for table in tables):
        tables = [t._replace(covariance=np.diag(t.square)) if t.covariance is None else t for t in tables]
    fields: list[Any] = [None if each[0] is None else np.array(each) for each in zip(*tables, strict=True)]
    return Cells(*fields)


def counts_of(total: Floats, beta: float = 1.0, odds: Floats | float = np.nan) -> Counts:
    """One model's four cells by name."""
    return Counts(total[..., 3], total[..., 1], total[..., 2], total[..., 0], beta, odds)


def split_pair(total: Floats) -> tuple[Floats, Floats]:
    """Each model's four cells, from the eight of a label by two decisions."""
    first = total[..., [0, 2, 4, 6]] + total[..., [1, 3, 5, 7]]
    second = total[..., [0, 1, 4, 5]] + total[..., [2, 3, 6, 7]]
    return first, second
