"""Rows summed into the cells of a table, with all that an interval needs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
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
    total, square = (
        np.bincount(cell, each, size).astype(np.float64) for each in (sample.mass, sample.square)
    )
    if cluster is not None:
        slots = (int(cluster.max()) + 1) * size
        by_cluster = np.bincount(cluster.astype(np.intp) * size + cell, sample.mass, slots)
        table = by_cluster.astype(np.float64).reshape(-1, size)
        covariance = table.T @ table
    return _cells(total, square, population, covariance)


def _cells(total: Floats, square: Floats, population: Population, covariance: Floats | None = None) -> Cells:
    half = len(total) // 2
    return Cells(total, square, population.unit.repeat(half), covariance, population.freedom.repeat(half))


def cell_of(label: Flags | Indices, flags: Sequence[Flags]) -> Indices:
    """Each row's place in the table of the label by each model's decision: tn, fp, fn, tp for one model."""
    cell = label.astype(np.uint8)
    for flagged in flags:
        cell += cell
        cell += flagged.view(np.uint8)
    return cell


def cross(population: Population, flags: Sequence[Flags]) -> Cells:
    if population.sample.mass is not None or population.cluster is not None:
        return tabulate(cell_of(population.label, flags), 2 << len(flags), population)
    total = np.array(_counted([population.label, *flags], len(population.label)), np.float64)
    return _cells(total, total, population)


def _counted(marks: Sequence[Flags | Indices], rows: int) -> list[int]:
    """How many rows have each combination of marks, many times faster than numbering each row's cell."""
    if not marks:
        return [rows]
    first, *rest = marks
    marked = _counted([first & each for each in rest], int(np.count_nonzero(first)))
    return [*(every - some for every, some in zip(_counted(rest, rows), marked, strict=True)), *marked]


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
