"""Ids, which are compared as they are written: "01" is not "1"."""

import hashlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.predictions import Labels
from reportgen.sources.values.arrow_numpy import holds, nulls, to_arrow, to_numpy
from reportgen.sources.values.column import Column
from reportgen.stats.arrays import Indices

Fingerprints = NDArray[np.uint64]

_ROWS_AT_ONCE = 1 << 14


def read_ids(column: Column) -> pa.Array:
    """int64 if all are plain whole numbers, else text; null where there is none."""
    cells = column.whole()
    if pa.types.is_floating(cells.type):
        values = to_numpy(cells)
        present = ~nulls(cells) & ~np.isnan(values)
        if (rounded := present & (np.abs(values) > 2.0 ** (np.finfo(values.dtype).nmant + 1))).any():
            raise column.refusal(rounded, "is too long for a float, so it lost digits. Export ids as text.")
        cells = to_arrow(values, present)
    elif pa.types.is_fixed_size_binary(cells.type) or pa.types.is_binary(cells.type):
        cells = pa.array([cell and cell.hex() for cell in cells.to_pylist()], pa.large_string())
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        try:
            return cells.cast(pa.int64())
        except pa.ArrowInvalid:
            pass
    text = column.as_text(cells)
    present = ~nulls(text) & (to_numpy(pc.binary_length(text)) > 0)
    if not present.all():
        text = text.take(to_arrow(np.arange(len(text)), present))
    try:
        text[:1].cast(pa.int64())  # A cast that fails still goes through every row, and slowly.
        numbers = text.cast(pa.int64())
    except pa.ArrowInvalid:
        return text
    return numbers if holds(pc.equal(numbers.cast(text.type), text))[present].all() else text


def positions_in(ids: pa.Array, others: pa.Array) -> Indices:
    """Where each id first is among the others, or -1."""
    if ids.type != others.type:
        ids, others = ids.cast(pa.large_string()), others.cast(pa.large_string())
    found = pc.index_in(ids, value_set=others, skip_nulls=True)
    return np.where(nulls(found), -1, to_numpy(found))


def numbered(ids: pa.Array) -> Indices:
    """From zero, in the order of first appearance."""
    return to_numpy(pc.dictionary_encode(ids).indices)


def fingerprints(ids: pa.Array) -> Fingerprints:
    """64 bits an id, which sort much faster than text does."""
    if pa.types.is_integer(ids.type):
        return _mixed(np.where(nulls(ids), 0, to_numpy(ids)).view(np.uint64))
    pieces = (ids.slice(start, _ROWS_AT_ONCE) for start in range(0, len(ids), _ROWS_AT_ONCE))
    return np.concatenate([_text_fingerprints(piece) for piece in pieces])


def has_repeats(prints: Fingerprints) -> bool:
    ordered = np.sort(prints)
    return bool((ordered[1:] == ordered[:-1]).any())


def cases_sha256(prints: Fingerprints, label: Labels) -> str:
    if label.dtype.kind == "f":
        # By its bits, mixed with the id's so that two cases cannot swap labels unseen. Adding 0 clears -0.
        label = _mixed(prints ^ np.add(label, 0.0, dtype=np.float64).view(np.uint64))
    if label.ndim > 1:
        label = np.einsum("ij,j", label, _mixed(np.arange(1, label.shape[1] + 1, dtype=np.uint64)))
    return hashlib.sha256(np.sort(prints + label.astype(np.uint64)).astype("<u8").data).hexdigest()


def _text_fingerprints(text: pa.Array) -> Fingerprints:
    offsets = np.frombuffer(text.buffers()[1], np.int64, len(text) + 1, 8 * text.offset)
    data = np.frombuffer(text.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    offsets = offsets - offsets[0]
    lengths = np.diff(offsets)
    factors = _mixed(np.arange(1, lengths.max() + 1, dtype=np.uint64))
    if lengths.min() == lengths.max():  # As UUIDs are: the same sums, several times faster.
        return _mixed(np.einsum("ij,j->i", data.reshape(len(text), len(factors)), factors))
    within = np.arange(len(data)) - np.repeat(offsets[:-1], lengths)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(factors[within] * data)])
    return _mixed(np.diff(sums[offsets]))


def _mixed(values: Fingerprints) -> Fingerprints:
    """The finaliser of SplitMix64: one to one, and every bit affects every other."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
