"""Arrow to numpy and back. pyarrow's own conversions import pandas, which takes longer than most reads."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.stats.arrays import Flags


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """Numbers without a copy, or booleans. What stands in the place of a null is arbitrary."""
    if pa.types.is_boolean(array.type):
        return _bits(array) if len(array) else np.zeros(0, bool)
    kind = (
        "f" if pa.types.is_floating(array.type) else "u" if pa.types.is_unsigned_integer(array.type) else "i"
    )
    dtype = np.dtype(f"{kind}{array.type.bit_width // 8}")
    values = np.frombuffer(array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize)
    values.flags.writeable = False
    return values


def nulls(array: pa.Array) -> Flags:
    return to_numpy(array.is_null())


def holds(condition: pa.Array) -> Flags:
    """Where a condition is true and not null."""
    true: Flags = to_numpy(condition)
    return true & ~nulls(condition)


def to_arrow(values: NDArray[Any], valid: Flags | None = None) -> pa.Array:
    data = _packed(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if valid is None else _packed(valid)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def repeated(text: str, times: int) -> pa.Array:
    encoded = text.encode()
    offsets = pa.py_buffer(np.array([0, len(encoded)], np.int32))
    word = pa.Array.from_buffers(pa.string(), 1, [None, offsets, pa.py_buffer(encoded)])
    return pa.DictionaryArray.from_arrays(to_arrow(np.zeros(times, np.int8)), word)


def _bits(array: pa.Array) -> Flags:
    first, skipped = divmod(array.offset, 8)
    packed = np.frombuffer(array.buffers()[1], np.uint8, offset=first)
    return np.unpackbits(packed, count=skipped + len(array), bitorder="little")[skipped:].view(bool)


def _packed(flags: Flags) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
