"""Find the table in a grid of text that a person laid out: its header, blank rows and row of totals."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.column_names import USUAL_NAMES, normalised
from reportgen.sources.values.column import Column, is_true
from reportgen.sources.values.numbers import read_numbers
from reportgen.stats.arrays import Flags, Floats

SAMPLE_ROWS = 200
_HEADER_WITHIN = 50

_TOTALS = re.compile(
    r"((grand |sub)?totals?( result| général| general)?|sum|summe|gesamt|合计|总计)[:：]?", re.IGNORECASE
)
_ALSO_NAMES = ("total", "sum")
_FAR_BEYOND = 1.5


def expected_names(data: DataSettings) -> frozenset[str]:
    """Return the names that mark a row as the header: the usual ones, and those that the settings give."""
    named = [data.predicted, data.id, data.count, data.weight, data.cluster]
    for columns in (data.label, data.score):
        named += columns.values() if isinstance(columns, dict) else [columns]
    return USUAL_NAMES | {normalised(name) for name in named if name}


def count_expected(row: Sequence[str], expected: frozenset[str]) -> int:
    return len({normalised(cell) for cell in row if not cell.isdigit()} & expected)


def find_header(rows: Sequence[Sequence[str]], expected: frozenset[str]) -> int:
    """Find the header: the first row with the most expected names that is about as wide as the table."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise ReportgenError("holds no table. Export it again.")
    usual = Counter(reversed([count for count in filled if count])).most_common(1)[0][0]
    enough = max(min(max(filled), 2), usual - 1)
    spanning = [at for at, count in enumerate(filled) if count >= enough]
    return max(spanning[:_HEADER_WITHIN], key=lambda at: count_expected(rows[at], expected))


def cell_names(header: Sequence[str]) -> list[str]:
    """Give every column a name. An unnamed one gets its number after a space, which no real name can have."""
    return [cell.strip() or f" {at + 1}" for at, cell in enumerate(header)]


def _blank_rows(cells: pa.Table) -> Flags:
    blank = np.ones(cells.num_rows, bool)
    for column in cells.columns:
        if blank.any():
            blank &= is_true(pc.equal(pc.utf8_trim_whitespace(column), ""))
    return blank


def may_be_blank_or_totals(cells: pa.Table) -> bool:
    """Say whether some row looks blank or like totals in these columns. Only the whole row can settle it."""
    blank = _blank_rows(cells)
    return bool(blank.any() or _total_marks(cells, blank))


def body_columns(cells: pa.Table, first_row: int, decimal_mark: str | None = None) -> dict[str, Column]:
    """Return the columns without their blank rows, and refuse a last row of totals.

    Messages number the rows as a spreadsheet shows them, starting from `first_row`.
    """
    blank = _blank_rows(cells)
    template = Column("", cells.num_rows, list, lambda row: f"row {first_row + row}", decimal_mark)
    template = replace(template, rows_skipped=int(blank.sum()))
    columns = {
        name: replace(template, name=name, chunks=cells[name].iterchunks) for name in cells.column_names
    }
    if blank.all():
        return {name: replace(column, rows=0, chunks=list) for name, column in columns.items()}
    if blank.any():
        columns = {name: column.where(~blank) for name, column in columns.items()}
    _refuse_totals(columns, _total_marks(cells, blank))
    return columns


def _total_marks(cells: pa.Table, blank: Flags) -> dict[str, str]:
    """Return, by column, each word such as "Total" that stands in the last row and in no row above it."""
    if blank.all():
        return {}
    last = len(blank) - 1 - int(blank[::-1].argmin())
    return {
        name: word
        for name, column in zip(cells.column_names, cells.columns, strict=True)
        if _TOTALS.fullmatch(word := column[last].as_py().strip())
        and pc.sum(pc.equal(column, column[last])).as_py() == 1
    }


def _refuse_totals(columns: Mapping[str, Column], marks: Mapping[str, str]) -> None:
    """Refuse a last row of totals.

    A bare "Total" or "Sum" may be a merchant's name, so it is refused only if the row's other cells look like
    totals too.
    """
    for name, word in marks.items():
        others = [column for column in columns.values() if column.name != name]
        if word.casefold() not in _ALSO_NAMES or _ends_in_totals(others):
            raise ReportgenError(
                f"{columns[name].place(columns[name].rows - 1)}, column {quoted(name)}: {quoted(word)} marks "
                "a row of totals, which is not a case. Delete the row, or move it up if it is one."
            )


def _ends_in_totals(columns: list[Column]) -> bool:
    """Say whether the last row has a column's only gap, an outsize number, or mostly sums and means."""
    summed = []
    for column in columns:
        is_empty = is_true(pc.equal(column.as_text(column.whole()), ""))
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
    """Say whether the last number is the sum or the mean of those above, to as many decimals as it shows.

    A 0 or a 1 must match exactly, since a label would otherwise pass for any rounded mean.
    """
    decimals = len(np.format_float_positional(last, precision=9, trim="-").partition(".")[2])
    rounding = 0.5 * 10.0**-decimals if decimals or abs(last) > 1 else 0.0
    return any(abs(last - total) <= rounding + 1e-9 for total in (above.sum(), above.mean()))
