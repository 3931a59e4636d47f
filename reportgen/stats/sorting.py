"""Two operations on millions of scores that NumPy's own calls do several times more slowly.

`order_of` stands in for a stable `argsort`, and `Bins.of` for `searchsorted`.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.stats.arrays import Floats, Indices, blocks, row_blocks

_PACKED_FROM_ROWS = 2_000
_LOOKUP_FROM_ROWS = 20_000
_SLOTS_IN_CACHE, _MOST_SLOTS = 1 << 19, 1 << 21
_AT_ONCE = 1 << 19


def order_of(values: NDArray[Any]) -> Indices:
    """Return the stable order of floats that are not NaN, or of uint64 values.

    NumPy sorts values far faster than it finds their order, so each row's number is stored in the last bits
    of its value. The few values that differ only in those bits are then put right.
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


def _rising_bits(values: NDArray[Any]) -> NDArray[np.uint64]:
    """Return whole numbers that rise as the floats do. Adding 0 turns -0 into 0."""
    bits: NDArray[np.int64] = np.add(values, 0.0, dtype=np.float64).view(np.int64)
    for rows in blocks(len(bits)):
        bits[rows] ^= (bits[rows] >> 63) | np.iinfo(np.int64).min
    return bits.view(np.uint64)


class Bins:
    """Bins of scores: one below the first edge, and one that starts at each edge."""

    def __init__(self, edges: Floats) -> None:
        self.edges = edges

    @classmethod
    def around(cls, levels: Floats, others: Floats | None = None) -> "Bins":
        """Give each level a bin of its own, and the scores between two levels one bin to share.

        If the other scores are given in order, bins between levels that hold none of them are left out.
        """
        edges = np.empty((len(levels), 2), levels.dtype)
        edges[:, 0] = levels
        np.nextafter(levels, levels.dtype.type(np.inf), out=edges[:, 1])
        if others is None:
            return cls(edges.ravel())
        below, kept = np.searchsorted(others, levels), np.ones(edges.shape, np.bool_)
        kept[:-1, 1] = below[1:] > below[:-1]
        return cls(edges[kept])

    def __len__(self) -> int:
        return len(self.edges) + 1

    def of(self, scores: Floats) -> Indices:
        """Return `searchsorted(edges, scores, "right")`. A lookup table answers wherever no edge is near."""
        edges = self.edges
        if len(scores) < _LOOKUP_FROM_ROWS or not 1e-30 < float(edges[-1]) - float(edges[0]) < 1e30:
            return np.searchsorted(edges, scores, side="right")
        if len(edges) > _MOST_SLOTS // 2:
            return self._searched(scores)
        found = np.empty(len(scores), dtype=np.intp)
        for rows in blocks(len(scores), _AT_ONCE):
            some, bins = scores[rows], found[rows]
            bins[:] = self._lookup.take(self._slot_of(some))
            unsure = np.flatnonzero(bins < 0)
            bins[unsure] = self._searched(some[unsure])
        return found

    def _searched(self, scores: Floats) -> Indices:
        """Search for the scores in rising order, so that the searches stay in the processor's cache."""
        order, found = order_of(scores), np.empty(len(scores), dtype=np.intp)
        for some in row_blocks(order):
            found[some] = np.searchsorted(self.edges, scores[some], side="right")
        return found

    @cached_property
    def _lookup(self) -> Indices:
        """The bin of each slot of the lookup table, or -1 for a slot that holds an edge."""
        slots = self._slot_of(self.edges)
        edges_in_slot = np.bincount(slots, minlength=slots[-1] + 3)
        return np.where(edges_in_slot, -1, np.cumsum(edges_in_slot)).astype(np.int32)

    def _slot_of(self, values: Floats) -> Indices:
        """Return each value's slot in the lookup table. The slot never falls as the value rises."""
        ends, edges = self.edges[[0, -1]], len(self.edges)
        slots = min(16 * edges, max(_SLOTS_IN_CACHE, 4 * edges), _MOST_SLOTS)
        if ends[0] <= 0:
            lowest, highest = ends.tolist()
            offset = np.subtract(values, lowest, dtype=np.float64)
            position: Floats = np.clip(offset * (slots / (highest - lowest)) + 1, 0, slots + 2)
            return position.astype(np.intp)
        # A positive float's bits rise like its logarithm, which spreads out probabilities that crowd near 0.
        bits = values.view(f"i{values.itemsize}")
        lowest, highest = ends.view(bits.dtype).tolist()
        shift = ((highest - lowest) // slots).bit_length()
        first, last = (lowest >> shift) - 1, (highest >> shift) + 1
        return np.asarray(np.clip(bits >> shift, first, last) - first)
