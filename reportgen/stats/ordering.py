"""Sorting millions of numbers, and finding their order three times as fast as `argsort` does."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.blocks import blocks
from reportgen.stats.cores import on_both_cores

_PACKED_FROM_ROWS = 2_000
_PICKED_AT_ONCE = 1 << 17


def order_of(values: NDArray[Any]) -> Indices:
    """A stable order of floats that are not NaN, or of uint64.

    NumPy sorts values far faster than it finds their order, so each row's number rides in its value's last
    bits. The few values that only those bits tell apart are then put right.
    """
    if len(values) < _PACKED_FROM_ROWS:
        return np.argsort(values, kind="stable")
    keys = values.copy() if values.dtype == np.uint64 else _rising_bits(values)
    last_bits = np.uint64((1 << len(values).bit_length()) - 1)
    keys &= ~last_bits
    for rows in blocks(len(keys)):
        keys[rows] |= np.arange(*rows.indices(len(keys)), dtype=np.uint64)
    keys.sort()
    later, earlier = keys[1:], keys[:-1]
    is_like_next = np.concatenate([(later[rows] ^ earlier[rows]) <= last_bits for rows in blocks(len(later))])
    keys &= last_bits
    order = keys.view(np.int64)
    unsure = np.flatnonzero(np.append(is_like_next, False) | np.append(False, is_like_next))
    near = order[unsure]
    order[unsure] = near[np.argsort(values[near], kind="stable")]
    return order


def sorted_among(values: Floats, members: Flags) -> Floats:
    """The members' values, lowest first. Of many, each core picks out half."""
    if len(values) <= _PICKED_AT_ONCE:
        picked = values[members]
    else:
        parts = [*blocks(len(values), _PICKED_AT_ONCE)]
        starts = np.cumsum([0, *(np.count_nonzero(members[rows]) for rows in parts)])
        picked = np.empty(starts[-1], values.dtype)

        def pick(at: int) -> None:
            picked[starts[at] : starts[at + 1]] = values[parts[at]][members[parts[at]]]

        on_both_cores(pick, range(len(parts)), len(values))
    picked.sort()
    return picked


def distinct(ordered: NDArray[Any]) -> NDArray[Any]:
    """Of values in order. `np.unique` would sort them again, and first load NumPy's masked arrays."""
    is_repeat = ordered[1:] == ordered[:-1]
    return ordered[np.append(True, ~is_repeat)] if is_repeat.any() else ordered


def _rising_bits(values: NDArray[Any]) -> NDArray[np.uint64]:
    """Whole numbers that rise as the floats do. Adding 0 clears -0."""
    bits: NDArray[np.int64] = np.add(values, 0.0, dtype=np.float64).view(np.int64)
    for rows in blocks(len(bits)):
        bits[rows] ^= (bits[rows] >> 63) | np.iinfo(np.int64).min
    return bits.view(np.uint64)
