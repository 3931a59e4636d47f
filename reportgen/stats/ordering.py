"""The order of millions of numbers, three times as fast as `argsort` finds it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.stats.arrays import Indices

_PACKED_FROM_ROWS = 2_000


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
    keys |= np.arange(len(values), dtype=np.uint64)
    keys.sort()
    is_like_next = (keys[1:] ^ keys[:-1]) <= last_bits
    keys &= last_bits
    order = keys.view(np.int64)
    unsure = np.flatnonzero(np.append(is_like_next, False) | np.append(False, is_like_next))
    rows = order[unsure]
    order[unsure] = rows[np.argsort(values[rows], kind="stable")]
    return order


def _rising_bits(values: NDArray[Any]) -> NDArray[np.uint64]:
    """Whole numbers that rise as the floats do. Adding 0 clears -0."""
    bits: NDArray[np.int64] = np.add(values, 0.0, dtype=np.float64).view(np.int64)
    bits ^= (bits >> 63) | np.iinfo(np.int64).min
    return bits.view(np.uint64)
