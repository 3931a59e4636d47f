"""Finding the table in a grid of text that a person or a spreadsheet laid out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.totals import refuse_totals, total_marks
from reportgen.sources.layouts import USUAL_NAMES, folded
from reportgen.sources.values.arrow_numpy import holds, to_numpy
from reportgen.sources.values.column import Column
from reportgen.stats.arrays import Flags

_HEADER_WITHIN = 50


def expected_names(data: DataSettings) -> frozenset[str]:
    named = [data.predicted, data.id, data.count, data.weight, data.cluster]
    for columns in (data.label, data.score):
        named += columns.values() if isinstance(columns, dict) else [columns]
    return USUAL_NAMES | {folded(name) for name in named if name}


def recognised(row: Sequence[str], expected: frozenset[str]) -> int:
    return len({folded(cell) for cell in row if not cell.isdigit()} & expected)


def find_header(rows: Sequence[Sequence[str]], expected: frozenset[str]) -> int:
    """The row that holds the most expected names; of equals, the first that spans the table."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise ReportgenError("holds no table. Export it again.")
    usual = Counter(reversed([count for count in filled if count])).most_common(1)[0][0]
    enough = max(min(max(filled), 2), usual - 1)
    spanning = [at for at, count in enumerate(filled) if count >= enough]
    return max(spanning[:_HEADER_WITHIN], key=lambda at: recognised(rows[at], expected))


def with_weka_names(header: list[str]) -> list[str]:
    """Weka names only the first of its columns of probabilities, which follow the order of its classes."""
    if header[:1] != ["inst#"] or "distribution" not in header:
        return header
    first = header.index("distribution")
    width = 1 + len([*takewhile(lambda cell: not cell.strip(), header[first + 1 :])])
    return [*header[:first], *(f"distribution_{at + 1}" for at in range(width)), *header[first + width :]]


def column_positions(header: Iterable[object]) -> dict[str, int]:
    """Where each named column is. One with no name, such as R's row names, is left out."""
    positions: dict[str, int] = {}
    for position, cell in enumerate(header):
        name = str(cell).strip()
        if name in positions:
            raise ReportgenError(
                f"the header names {quoted(name)} twice, as columns {positions[name] + 1} and "
                f"{position + 1}. Rename or remove one, or add a header row if this one is a case."
            )
        if name:
            positions[name] = position
    if not positions:
        raise ReportgenError("the table is empty: it has no named columns.")
    return positions


def cell_names(header: Sequence[str]) -> list[str]:
    """A name for every column, even one that has none."""
    return [cell.strip() or f" {at + 1}" for at, cell in enumerate(header)]


def blank_rows(cells: pa.Table) -> Flags:
    blank = np.ones(cells.num_rows, bool)
    for column in cells.columns:
        blank &= np.concatenate([_blank(chunk) for chunk in column.chunks] or [blank])
        if not blank.any():
            break
    return blank


def _blank(chunk: pa.Array) -> Flags:
    empty: Flags = to_numpy(pc.binary_length(chunk)) == 0
    return empty | holds(pc.utf8_is_space(chunk))


def body_columns(
    cells: pa.Table, blank: Flags, first_row: int, decimal_mark: str | None = None
) -> dict[str, Column]:
    """The columns without their blank rows. Rows keep the numbers that a spreadsheet shows."""
    template = Column("", cells.num_rows, list, lambda row: f"row {first_row + row}", decimal_mark)
    template = replace(template, rows_skipped=int(blank.sum()))
    columns = {
        name: replace(template, name=name, chunks=cells[name].iterchunks) for name in cells.column_names
    }
    if blank.all():
        return {name: replace(column, rows=0, chunks=list) for name, column in columns.items()}
    if blank.any():
        columns = {name: column.where(~blank) for name, column in columns.items()}
    refuse_totals(columns, total_marks(cells, blank))
    return columns
