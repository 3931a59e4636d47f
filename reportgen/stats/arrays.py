"""Working with arrays of numbers: their types, the allowance for rounding, groups of rows, and blocks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]

ROUNDING = 1e-12
"""The gap below which two numbers count as equal, so that 0.7 - 0.8 meets a limit of -0.1."""
BLOCK = 1 << 16


def first_rows(group: Indices) -> Indices:
    """Return, for each row, the first row of its group. The groups are numbered from zero without a gap."""
    return np.unique(group, return_index=True)[1][group]


def blocks(rows: int, size: int = BLOCK) -> Iterator[slice]:
    """Return row ranges that are small enough for temporary arrays to stay in the processor's cache."""
    return (slice(start, start + size) for start in range(0, rows, size))


def row_blocks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Return the array in contiguous blocks of rows, so that a column-major table is not copied whole."""
    size = max(4 * BLOCK // array[:1].size, 1) if array.size else 1
    return (np.ascontiguousarray(array[rows]) for rows in blocks(len(array), size))
