"""Telling a spreadsheet's last row of totals from a case, such as a merchant that is called Total."""

import re
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError, quoted
from reportgen.sources.values.arrow_numpy import holds
from reportgen.sources.values.column import Column
from reportgen.sources.values.numbers import read_numbers
from reportgen.stats.arrays import Flags, Floats

_TOTALS = re.compile(
    r"((grand |sub)?totals?( result| général| general)?|sum|summe|gesamt|合计|总计)[:：]?", re.IGNORECASE
)
_ALSO_NAMES = ("total", "sum")
_FAR_BEYOND = 1.5


def total_marks(cells: pa.Table, blank: Flags) -> dict[str, str]:
    """By column: each cell of the last row that says "total", as no cell above it does."""
    if blank.all():
        return {}
    last = len(blank) - 1 - int(blank[::-1].argmin())
    return {
        name: word
        for name, column in zip(cells.column_names, cells.columns, strict=True)
        if _TOTALS.fullmatch(word := column[last].as_py().strip())
        and pc.sum(pc.equal(column, column[last])).as_py() == 1
    }


def refuse_totals(columns: Mapping[str, Column], marks: Mapping[str, str]) -> None:
    for name, word in marks.items():
        others = [column for column in columns.values() if column.name != name]
        if word.casefold() not in _ALSO_NAMES or _ends_in_totals(others):
            raise ReportgenError(
                f"{columns[name].place(columns[name].rows - 1)}, column {quoted(name)}: {quoted(word)} marks "
                "a row of totals, which is not a case. Delete the row, or move it up if it is one."
            )


def _ends_in_totals(columns: list[Column]) -> bool:
    """The last row has a gap where no other has, a number beyond all others, or mostly sums and means."""
    summed = []
    for column in columns:
        is_empty = holds(pc.equal(column.as_text(column.whole()), ""))
        if is_empty[-1] and not is_empty[:-1].any():
            return True
        with suppress(ReportgenError):
            values = read_numbers(column).values
            above, last = values[:-1][~np.isnan(values[:-1])], float(values[-1])
            if above.size and not np.isnan(last):
                if abs(last) > _FAR_BEYOND * np.abs(above).max():
                    return True
                summed.append(_sums_up(last, above))
    return 2 * sum(summed) > len(summed)


def _sums_up(last: float, above: Floats) -> bool:
    """To as many decimals as it shows. A whole number such as a label of 0 is near many a mean."""
    decimals = len(np.format_float_positional(last, precision=9, trim="-").partition(".")[2])
    rounding = 0.5 * 10.0**-decimals if decimals or abs(last) > 1 else 0.0
    return any(abs(last - total) <= rounding + 1e-9 for total in (above.sum(), above.mean()))
