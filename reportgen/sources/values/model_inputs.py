"""A column with the type that a model expects of it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError
from reportgen.sources.values.arrow_numpy import holds, to_arrow
from reportgen.sources.values.column import Column, is_text
from reportgen.sources.values.numbers import read_numbers

# A leading zero, or more digits than a double holds, marks a code and not an amount.
_CODE = r"^[+-]?(0\d|\d{16,}$)"


def as_model_input(column: Column) -> pa.Array | pa.ChunkedArray:
    """Its stored type if it has one. Otherwise text that spells numbers or booleans becomes them."""
    if column.stored_type is not None and pa.types.is_dictionary(column.stored_type):
        return pa.chunked_array(column.chunks())
    cells = column.whole()
    if column.stored_type is not None or not is_text(cells.type):
        return cells
    text = column.as_text(cells)
    if holds(pc.match_substring_regex(text, "(?i)^(true|false)$")).all():
        return text.cast(pa.bool_())
    if not holds(pc.match_substring_regex(text, _CODE)).any():
        try:
            values = read_numbers(column).values
        except ReportgenError:
            values = None
        if values is not None and not np.isnan(values).all():
            whole = holds(pc.match_substring_regex(text, r"^[+-]?\d+$")).all()
            return to_arrow(values.astype(np.int64) if whole else values)
    return text.take(to_arrow(np.arange(len(text)), holds(pc.match_substring_regex(text, "."))))
