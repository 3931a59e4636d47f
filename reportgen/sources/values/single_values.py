"""A list of one value, such as `[0.7]`, which is how many libraries return a model's only output."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.sources.values.arrow_numpy import holds
from reportgen.sources.values.column import Column, is_text, plain

_ONE_NUMBER = r"^\s*\[+\s*([+-]?(?:[\d.]+(?:[eE][+-]?\d+)?|(?i:nan|inf|infinity)))\s*\]+\s*$"


def unwrapped(column: Column) -> Column:
    """With the value in place of each list, if no list holds more or fewer. Any other column stays."""
    _, first = next(column.spans(1000))
    if not _holds_single_values(plain(first)) or not _holds_single_values(cells := column.whole()):
        return column
    if is_text(cells.type):
        values = pc.replace_substring_regex(cells, _ONE_NUMBER, r"\1")
        return replace(column, chunks=lambda: [values], decimal_mark=".")
    values = pc.list_element(cells, 0)
    return unwrapped(replace(column, chunks=lambda: [values], stored_type=values.type))


def _holds_single_values(cells: pa.Array) -> bool:
    if is_text(cells.type):
        in_brackets = holds(pc.match_substring(cells, "["))
        return bool(
            in_brackets.any() and holds(pc.match_substring_regex(cells, _ONE_NUMBER))[in_brackets].all()
        )
    is_list = isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    return is_list and not holds(pc.not_equal(pc.list_value_length(cells), 1)).any()
