"""Finding the bin of each of millions of scores, several times faster than a search for each."""

import numpy as np

from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.cells import blocks

_LOOKUP_FROM_ROWS = 50_000
_MOST_SLOTS = 1 << 21


def locate(scores: Floats, edges: Floats) -> Indices:
    """`searchsorted(edges, scores, "right")`. A lookup table answers wherever no edge is near."""
    if len(scores) < _LOOKUP_FROM_ROWS or not 1e-30 < float(edges[-1]) - float(edges[0]) < 1e30:
        return np.searchsorted(edges, scores, side="right")
    # A positive float's bits rise like its logarithm, which spreads out probabilities that crowd near 0.
    read_as = f"i{scores.itemsize}" if edges[0] > 0 else scores.dtype
    lowest, highest = map(float, edges[[0, -1]].view(read_as))
    slots = min(_MOST_SLOTS, 16 * len(edges))
    per_unit = slots / max(highest - lowest, 1e-30)

    def slot_of(values: Floats) -> Indices:
        offset = np.subtract(values.view(read_as), lowest, dtype=np.float64)
        position: Floats = np.clip(offset * per_unit + 1, 0, slots + 2)
        return position.astype(np.intp)

    edges_in_slot = np.bincount(slot_of(edges), minlength=slots + 3)
    lookup = np.where(edges_in_slot, -1, np.cumsum(edges_in_slot)).astype(np.int32)
    found = np.empty(len(scores), dtype=np.intp)
    for rows in blocks(len(scores)):
        found[rows] = lookup.take(slot_of(scores[rows]))
    unsure = np.flatnonzero(found < 0)
    # Searches in rising order stay in the processor's cache.
    unsure = unsure[np.argsort(scores[unsure])]
    found[unsure] = np.searchsorted(edges, scores[unsure], side="right")
    return found
