"""CSV and its relatives. Every cell is read as text, so that nothing is retyped on the way in."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.header import (
    blank_rows,
    body_columns,
    cell_names,
    column_positions,
    expected_names,
    find_header,
    recognised,
    with_weka_names,
)
from reportgen.sources.formats.streams import MAX_ROW_BYTES, open_bytes, open_text
from reportgen.sources.formats.totals import total_marks
from reportgen.sources.values.column import Column
from reportgen.sources.values.numbers import EITHER_MARK, decimal_mark_of

_DELIMITERS = "\t;|,"
_SAMPLE_CHARACTERS = 1 << 20
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    header: list[str]
    header_line: int
    body: list[list[str]]
    fit: tuple[bool, bool, int, float]


class DelimitedFile:
    def __init__(self, path: Path, data: DataSettings) -> None:
        self._path, self._encoding = path, data.encoding
        with open_text(path, data.encoding) as text:
            sample = text.read(_SAMPLE_CHARACTERS).removeprefix("\ufeff")
        expected = expected_names(data)
        dialects = [found for mark in _DELIMITERS if (found := _dialect(sample, mark, expected))]
        if "\0" in sample:
            raise ReportgenError(
                "holds a NUL character, which text does not. Remove it, or set data.encoding."
            )
        if not dialects:
            raise ReportgenError("holds no table. Export it again.")
        self._dialect = max(dialects, key=lambda dialect: dialect.fit)
        self._positions = column_positions(self._dialect.header)
        self.names = tuple(self._positions)

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        # A totals row shows in the first column, and a quote that is never closed in the last.
        wanted = {0, len(self._dialect.header) - 1, self._positions[self.names[0]]}
        cells = self._cells(sorted(wanted | {self._positions[name] for name in names}))
        first_row = self._dialect.header_line + 1
        if cells.num_rows and _runs_on(cells.columns[-1][-1].as_py()) and not self._quotes_pair_up():
            raise ReportgenError(
                f"row {first_row + cells.num_rows - 1} opens a quote that is never closed. Close or remove "
                "it."
            )
        blank = blank_rows(cells)
        # Only the whole row shows whether it is blank, or one of totals.
        if (blank.any() or total_marks(cells, blank)) and cells.num_columns < len(self._dialect.header):
            blank = blank_rows(cells := self._cells(range(len(self._dialect.header))))
        mark = decimal_mark_of(cell for row in self._dialect.body for cell in row[:100])
        unshown = EITHER_MARK if self._dialect.delimiter == ";" else None
        columns = body_columns(cells, blank, first_row, mark or unshown)
        return {name: columns[name] for name in names if name in columns}

    def _quotes_pair_up(self) -> bool:
        with open_text(self._path, self._encoding) as text:
            return sum(line.count('"') for line in text) % 2 == 0

    def _cells(self, positions: Sequence[int]) -> pa.Table:
        try:
            # Arrow fails on a row that spans a whole block, so none past the limit gets through here.
            return self._parse(positions, MAX_ROW_BYTES // 2)
        except pa.ArrowInvalid:
            return self._parse_row_by_row(positions)

    def _parse_row_by_row(self, positions: Sequence[int]) -> pa.Table:
        """On one thread, where rows have numbers: skip blank rows of any width and name a ragged one."""
        ragged = []

        def judge(row: pyarrow.csv.InvalidRow) -> str:
            if not row.text.replace(self._dialect.delimiter, "").strip():
                return "skip"
            ragged.append(row)
            return "error"

        if self._count_lines() <= self._dialect.header_line:
            return pa.schema([(name, pa.string()) for name in self.names]).empty_table()
        try:
            return self._parse(positions, 3 * MAX_ROW_BYTES, judge)
        except pa.ArrowInvalid as error:
            if not ragged:
                raise
            raise ReportgenError(
                f"row {ragged[0].number} has {ragged[0].actual_columns} cells where the header has "
                f"{ragged[0].expected_columns}: {quoted(ragged[0].text)}. Complete or delete the row, and "
                f"put quotes around any value that holds {quoted(self._dialect.delimiter)}."
            ) from error

    def _count_lines(self) -> int:
        """Decodes every line, so that a wrong encoding or an overlong row is named as the cause."""
        quoting = re.compile(f'(?:^|(?<=[{re.escape(self._dialect.delimiter)}]))"(?:[^"]+|"")*+("?)')
        lines, row, size, in_quotes = 0, 1, 0, False
        with open_text(self._path, self._encoding) as text:
            while line := text.readline(MAX_ROW_BYTES + 2):
                lines, size = lines + 1, size + len(line.encode())
                if size - len(line) + len(line.rstrip("\r\n")) > MAX_ROW_BYTES:
                    raise ReportgenError(
                        f"row {row} is longer than the limit of {MAX_ROW_BYTES:,} bytes. Close any quote "
                        "that it leaves open, leave out its long columns, or save the table as Parquet."
                    )
                if '"' in line:
                    in_quotes = "" in quoting.findall('"' * in_quotes + line)
                if not in_quotes:
                    row, size = row + 1, 0
        return lines

    def _parse(self, positions: Sequence[int], block_bytes: int, judge: object = None) -> pa.Table:
        names = cell_names(self._dialect.header)
        with open_bytes(self._path) as stream:
            return pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=names,
                    skip_rows=self._dialect.header_line,
                    encoding=self._encoding,
                    use_threads=judge is None,
                    block_size=block_bytes,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._dialect.delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=judge,
                ),
                pyarrow.csv.ConvertOptions(
                    include_columns=[names[at] for at in positions],
                    column_types=dict.fromkeys(names, pa.string()),
                ),
            )


def _runs_on(cell: str) -> bool:
    return "\n" in cell or "\r" in cell


def _dialect(sample: str, delimiter: str, expected: frozenset[str]) -> _Dialect | None:
    """How the start of the file reads with this delimiter, and how well."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter)
    rows, lines = [], []
    try:
        for row in islice(reader, _SAMPLE_ROWS):
            rows.append(row)
            lines.append(reader.line_num)
    except csv.Error:  # A cell too long for the sample ends it.
        pass
    if not any(cell.strip() for row in rows for cell in row):
        return None
    at = find_header(rows, expected)
    body = [row for row in rows[at + 1 :] if any(cell.strip() for cell in row)]
    header = with_weka_names(_aligned(rows[at], body))
    matching = sum(len(row) == len(header) for row in body) / len(body) if body else 1
    written = "".join(islice(io.StringIO(sample, newline=""), lines[at - 1] if at else 0, lines[at]))
    is_outside_quotes = delimiter in re.sub(r'"[^"]*"', "", written)
    fit = (len(rows[at]) > 1, is_outside_quotes, recognised(header, expected), matching)
    return _Dialect(delimiter, header, lines[at], body, fit)


def _aligned(header: list[str], body: list[list[str]]) -> list[str]:
    """The header at the rows' width, if they differ only by trailing delimiters or R's row names."""
    if not body:
        return header
    width = Counter(map(len, body)).most_common(1)[0][0]
    rows = [row for row in body if len(row) == width]
    if width <= len(header):
        return header if any(cell.strip() for cell in header[width:]) else header[:width]
    if not any(cell.strip() for row in rows for cell in row[len(header) :]):
        return header + [""] * (width - len(header))
    has_row_names = width == len(header) + 1 and len({row[0] for row in rows}) == len(rows) > 2
    return ["", *header] if has_row_names else header
