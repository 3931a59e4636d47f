"""Ids, which are compared as they are written: "01" is not "1"."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.predictions import Labels
from reportgen.sources.values.arrow_numpy import holds, nulls, to_arrow, to_numpy
from reportgen.sources.values.column import Column
from reportgen.stats.arrays import Indices
from reportgen.stats.blocks import blocks
from reportgen.stats.cores import on_both_cores
from reportgen.stats.lazy import lazy
from reportgen.stats.ordering import order_of

Fingerprints = NDArray[np.uint64]

_BYTES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Ids:
    values: pa.Array

    @lazy
    def fingerprints(self) -> Fingerprints:
        """64 bits an id, which sort much faster than text does."""
        if pa.types.is_integer(self.values.type):
            return _mixed(np.where(nulls(self.values), 0, to_numpy(self.values)).view(np.uint64))
        prints = np.empty(len(self.values), np.uint64)
        for rows in blocks(len(prints)):
            prints[rows] = _text_fingerprints(self.values[rows])
        return prints

    @lazy
    def may_repeat(self) -> bool:
        """Two ids share a fingerprint, and so are almost surely the same."""
        return bool((self._in_order[1:] == self._in_order[:-1]).any())

    def indexed(self) -> "Ids":
        """Itself, with the sorting done that a search by it or in it needs."""
        _ = self._order, self._in_order
        return self

    def positions_in(self, others: "Ids") -> Indices:
        """Where each id first is among the others, or -1."""
        ours, theirs = self.values, others.values
        if ours.type != theirs.type:
            return Ids(ours.cast(pa.large_string())).positions_in(Ids(theirs.cast(pa.large_string())))
        if others.may_repeat:
            found = pc.index_in(ours, value_set=theirs, skip_nulls=True)
            return np.where(nulls(found), -1, to_numpy(found))
        # Several times faster: the fingerprints say where to look, and the ids there decide.
        positions = np.empty(len(ours), np.intp)
        positions[self._order] = (
            others._order
            if np.array_equal(self._in_order, others._in_order)
            else others._order.take(others._in_order.searchsorted(self._in_order), mode="clip")
        )

        def confirm(rows: slice) -> None:
            is_same = pc.equal(ours[rows], theirs.take(to_arrow(positions[rows])))
            positions[rows][~holds(is_same)] = -1

        on_both_cores(confirm, blocks(len(ours)), len(ours))
        return positions

    @lazy
    def _in_order(self) -> Fingerprints:
        return np.sort(self.fingerprints)

    @lazy
    def _order(self) -> Indices:
        return order_of(self.fingerprints)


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
    ends = _ends(text)
    present = ~nulls(text) & (ends[1:] > ends[:-1])
    if not present.all():
        text = text.take(to_arrow(np.arange(len(text)), present))
    try:
        text[:1].cast(pa.int64())  # A cast that fails still goes through every row, and slowly.
        numbers = text.cast(pa.int64())
    except pa.ArrowInvalid:
        return text
    return numbers if holds(pc.equal(numbers.cast(text.type), text))[present].all() else text


def numbered(ids: pa.Array) -> Indices:
    """From zero, in the order of first appearance."""
    return to_numpy(pc.dictionary_encode(ids).indices)


def cases_sha256(prints: Fingerprints, label: Labels) -> str:
    if label.dtype.kind == "f":
        # By its bits, mixed with the id's so that two cases cannot swap labels unseen. Adding 0 clears -0.
        label = _mixed(prints ^ np.add(label, 0.0, dtype=np.float64).view(np.uint64))
    if label.ndim > 1:
        label = np.einsum("ij,j", label, _mixed(np.arange(1, label.shape[1] + 1, dtype=np.uint64)))
    cases = np.add(prints, label, dtype=np.uint64, casting="unsafe")
    cases.sort()
    return hashlib.sha256(cases.astype("<u8", copy=False).data).hexdigest()


def _text_fingerprints(text: pa.Array) -> Fingerprints:
    """A weighted sum of the bytes, which padding with zeros does not change."""
    rows = len(text)
    width = int(np.diff(_ends(text)).max())
    if rows > 1 and rows * width > _BYTES_AT_ONCE:
        return np.concatenate([_text_fingerprints(half) for half in (text[: rows // 2], text[rows // 2 :])])
    without_nulls = pa.Array.from_buffers(text.type, rows, [None, *text.buffers()[1:]], offset=text.offset)
    padded = np.frombuffer(pc.ascii_rpad(without_nulls, width, "\0").buffers()[2], np.uint8, rows * width)
    factors = _mixed(np.arange(1, width + 1, dtype=np.uint64))
    return _mixed(np.einsum("ij,j->i", padded.reshape(rows, width), factors))


def _ends(text: pa.Array) -> Indices:
    """Where the first text starts among the bytes, and where each one ends."""
    return np.frombuffer(text.buffers()[1], np.int64, len(text) + 1, 8 * text.offset)


def _mixed(values: Fingerprints) -> Fingerprints:
    """The finaliser of SplitMix64: one to one, and every bit affects every other."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
