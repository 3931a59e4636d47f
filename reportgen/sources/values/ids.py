"""Read, match and hash ids. They are compared as they are written, so "01" is not "1"."""

import hashlib
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.predictions import Labels
from reportgen.sources.values.column import Column, is_null, is_true, matches
from reportgen.stats.arrays import Indices, blocks

Fingerprints = NDArray[np.uint64]

_BYTES_AT_ONCE = 1 << 20
_PLAIN_INTEGER = r"^(0|-?[1-9]\d*)$"


def read_ids(column: Column) -> pa.Array:
    """Read ids as int64 if all are plain whole numbers, and otherwise as text. A missing id is null."""
    cells = column.whole()
    if pa.types.is_floating(cells.type):
        values = np.asarray(cells)
        if (rounded := np.abs(values) > 2.0 ** (np.finfo(values.dtype).nmant + 1)).any():
            raise column.refusal(rounded, "is too long for a float, so it lost digits. Export ids as text.")
        cells = pa.array(values, mask=np.isnan(values))
    elif pa.types.is_fixed_size_binary(cells.type) or pa.types.is_binary(cells.type):
        cells = pa.array([cell and cell.hex() for cell in cells.to_pylist()], pa.large_string())
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.int64())
    text = column.as_text(cells)
    if (blank := is_true(pc.equal(text, ""))).any():
        text = pc.if_else(blank, None, text)
    if (matches(text, _PLAIN_INTEGER) | is_null(text)).all():
        with suppress(pa.ArrowInvalid):  # Numbers too long for int64 stay text.
            return text.cast(pa.int64())
    return text


def positions_in(ids: pa.Array, others: pa.Array) -> Indices:
    """Return where each id first occurs among the others, or -1 where it does not."""
    if ids.type != others.type:
        ids, others = ids.cast(pa.large_string()), others.cast(pa.large_string())
    return np.asarray(pc.index_in(ids, value_set=others, skip_nulls=True).fill_null(-1))


def fingerprints(ids: pa.Array) -> Fingerprints:
    """Hash each id to 64 bits. Stored reports hold `cases_sha256` of these, so the hash must never change."""
    prints = np.empty(len(ids), np.uint64)
    for rows in blocks(len(ids)):
        if pa.types.is_integer(ids.type):
            prints[rows] = _mixed(ids[rows].fill_null(0).to_numpy().view(np.uint64))
        else:
            prints[rows] = _text_fingerprints(ids[rows].fill_null(""))
    return prints


def numbered(ids: pa.Array) -> Indices:
    """Number the distinct ids from zero, in the order in which they first appear."""
    return np.asarray(pc.dictionary_encode(ids).indices)


def cases_sha256(prints: Fingerprints, label: Labels) -> str:
    """Hash the pairs of id and label, in a way that ignores the order of the rows."""
    if label.dtype.kind == "f":
        # An amount's bits are mixed with the id's, so that two cases cannot swap labels unnoticed. Adding 0.0
        # turns -0.0 into 0.0.
        label = _mixed(prints ^ np.add(label, 0.0, dtype=np.float64).view(np.uint64))
    if label.ndim > 1:
        label = np.einsum("ij,j", label, _mixed(np.arange(1, label.shape[1] + 1, dtype=np.uint64)))
    cases = np.add(prints, label, dtype=np.uint64, casting="unsafe")
    cases.sort()
    return hashlib.sha256(cases.astype("<u8", copy=False).data).hexdigest()


def _text_fingerprints(text: pa.Array) -> Fingerprints:
    """Hash each text as a weighted sum of its bytes.

    Texts are padded with zeros to one width, which leaves the sums unchanged. Long ones are taken a few at a
    time, to bound the memory that padding takes.
    """
    rows = len(text)
    width = pc.max(pc.binary_length(text)).as_py()
    if rows > 1 and rows * width > _BYTES_AT_ONCE:
        return np.concatenate([_text_fingerprints(half) for half in (text[: rows // 2], text[rows // 2 :])])
    padded = np.frombuffer(pc.ascii_rpad(text, width, "\0").buffers()[2], np.uint8, rows * width)
    factors = _mixed(np.arange(1, width + 1, dtype=np.uint64))
    return _mixed(np.einsum("ij,j->i", padded.reshape(rows, width), factors))


def _mixed(values: Fingerprints) -> Fingerprints:
    """Scramble 64-bit values with the finaliser of SplitMix64, which keeps distinct values distinct."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
