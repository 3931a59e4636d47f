"""Read CSV and its relatives. Every cell is read as text, so that nothing is retyped on the way in."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.compression import MAX_ROW_BYTES, open_bytes, open_text
from reportgen.sources.formats.text_grid import (
    SAMPLE_ROWS,
    body_columns,
    cell_names,
    count_expected,
    expected_names,
    find_header,
    may_be_blank_or_totals,
)
from reportgen.sources.values.column import Column, column_positions
from reportgen.sources.values.numbers import EITHER_MARK, decimal_mark_of

# The comma comes last, so that it loses a tie: it is also a decimal mark, and common in text.
_DELIMITERS = "\t;|,"
_QUOTED_CELL = re.compile(r'(?<![^\t;|,\r\n])"(?:[^"]+|"")*+"')
_SAMPLE_CHARACTERS = 1 << 20


class CsvFile:
    """The header is found on opening. Only columns that are read stay in memory, as most are features."""

    def __init__(self, path: Path, data: DataSettings) -> None:
        self._path, self._encoding = path, data.encoding
        with open_text(path, data.encoding) as text:
            sample = text.read(_SAMPLE_CHARACTERS).removeprefix("\ufeff")
        if "\0" in sample:
            raise ReportgenError(
                "holds a NUL character, which text does not. Remove it, or set data.encoding."
            )
        expected = expected_names(data)
        self._delimiter = _find_delimiter(sample, expected)
        lines = io.StringIO(sample, newline="").readlines()
        rows, last_lines = _first_rows(lines, self._delimiter)
        at = find_header(rows, expected)
        body = [row for row in rows[at + 1 :] if any(cell.strip() for cell in row)]
        self._header = _with_weka_names(_fitted_to_rows(rows[at], body))
        self._header_line = last_lines[at]
        self._has_body = len(lines) > self._header_line
        shown_mark = decimal_mark_of(cell for row in body for cell in row[:100])
        self._decimal_mark = shown_mark or (EITHER_MARK if self._delimiter == ";" else None)
        self.names = tuple(column_positions(self._header))
        self._columns: dict[str, Column] = {}
        # Every parse keeps the first and last column, where a row of totals and an open quote show. It also
        # keeps the columns that are likely to be asked for next, which saves parsing the file again.
        every = cell_names(self._header)
        likely = (name for name in self.names if count_expected([name], expected))
        self._always_kept = {every[0], every[-1], *self.names[:1], *likely}

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        if not self._columns.keys() >= set(names):
            cells = self._parse({*names, *self._always_kept})
            if cells.num_columns < len(self._header) and may_be_blank_or_totals(cells):
                cells = self._parse(set(cell_names(self._header)))
            self._refuse_open_quote(cells)
            self._columns = body_columns(cells, self._header_line + 1, self._decimal_mark) | self._columns
        return self._columns

    def _parse(self, wanted: Collection[str]) -> pa.Table:
        """Parse the rows below the header. Blank rows may have any width, and others need the header's."""
        schema = pa.schema((name, pa.string()) for name in cell_names(self._header))
        kept, ragged = [name for name in schema.names if name in wanted], []
        if not self._has_body:
            return schema.empty_table()

        def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
            if not row.text.replace(self._delimiter, "").strip():
                return "skip"
            ragged.append(row)
            return "error"

        reading = pyarrow.csv.ReadOptions(
            column_names=schema.names,
            skip_rows=self._header_line,
            encoding=self._encoding,
            use_threads=False,  # Arrow knows a ragged row's number only on a single thread.
            block_size=2 * MAX_ROW_BYTES,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self._delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=skip_if_blank,
        )
        converting = pyarrow.csv.ConvertOptions(column_types=schema)
        batches, longest = [], 0
        try:
            with open_bytes(self._path) as stream:
                for batch in pyarrow.csv.open_csv(stream, reading, parsing, converting):
                    batches.append(batch.select(kept))
                    longest = max(longest, _longest_possible_row(batch))
        except pa.ArrowInvalid as error:
            # Arrow's message names neither an overlong row nor a wrong encoding. This call raises for both.
            self._refuse_long_rows()
            if not ragged:
                raise
            raise ReportgenError(
                f"row {ragged[0].number} has {ragged[0].actual_columns} cells where the header has "
                f"{ragged[0].expected_columns}: {quoted(ragged[0].text)}. Complete or delete the row, and "
                f"put quotes around any value that holds {quoted(self._delimiter)}."
            ) from error
        if longest > MAX_ROW_BYTES:
            self._refuse_long_rows()
        return pa.Table.from_batches(batches, pa.schema(map(schema.field, kept)))

    def _refuse_long_rows(self) -> None:
        """Measure every row as it is written. A row goes on over several lines while a quote is open."""
        closing_quotes = re.compile(f'(?:^|(?<=[{re.escape(self._delimiter)}]))"(?:[^"]+|"")*+("?)')
        row, size, in_quotes = 1, 0, False
        with open_text(self._path, self._encoding) as text:
            while line := text.readline(MAX_ROW_BYTES + 2):
                size += len(line.encode())
                line_end = len(line) - len(line.rstrip("\r\n"))
                if size - line_end > MAX_ROW_BYTES:
                    raise ReportgenError(
                        f"row {row} is longer than the limit of {MAX_ROW_BYTES:,} bytes. Close any quote "
                        "that it leaves open, leave out its long columns, or save the table as Parquet."
                    )
                if '"' in line:
                    in_quotes = "" in closing_quotes.findall('"' * in_quotes + line)
                if not in_quotes:
                    row, size = row + 1, 0

    def _refuse_open_quote(self, cells: pa.Table) -> None:
        """Refuse a quote that is never closed, as Arrow silently puts the rest of the file in that cell."""
        if not cells.num_rows or not re.search("[\r\n]", cells.columns[-1][-1].as_py()):
            return
        with open_text(self._path, self._encoding) as text:
            quotes = sum(line.count('"') for line in text)
        if quotes % 2:
            raise ReportgenError(
                f"row {self._header_line + cells.num_rows} opens a quote that is never closed. Close or "
                "remove it."
            )


def _find_delimiter(sample: str, expected: frozenset[str]) -> str:
    """Choose the delimiter that sets off the most expected names, then the one that most lines agree on.

    The sniffers of Python and pandas cannot be used, as a title above the header defeats them.
    """
    unquoted = _QUOTED_CELL.sub(lambda cell: re.sub(r'[\t;|,\r\n"]', "", cell[0]), sample)
    lines = unquoted.splitlines()[:SAMPLE_ROWS]

    def evidence(delimiter: str) -> tuple[int, int]:
        rows = [line.split(delimiter) for line in lines if delimiter in line]
        names = max((count_expected(row, expected) for row in rows), default=0)
        return names, max(Counter(map(len, rows)).values(), default=0)

    return max(_DELIMITERS, key=evidence)


def _first_rows(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """Return the first rows, and the number of the line on which each one ends."""
    reader = csv.reader(lines, delimiter=delimiter)
    rows, last_lines = [], []
    with suppress(csv.Error):  # A cell that is too long for the csv module just ends the sample early.
        for row in islice(reader, SAMPLE_ROWS):
            rows.append(row)
            last_lines.append(reader.line_num)
    return rows, last_lines


def _fitted_to_rows(header: list[str], body: list[list[str]]) -> list[str]:
    """Pad or cut the header to the rows' width, if only trailing delimiters or R's row names differ."""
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


def _with_weka_names(header: list[str]) -> list[str]:
    """Number Weka's columns of class probabilities, of which Weka names only the first."""
    if header[:1] != ["inst#"] or "distribution" not in header:
        return header
    first = header.index("distribution")
    width = 1 + len([*takewhile(lambda cell: not cell.strip(), header[first + 1 :])])
    return [*header[:first], *(f"distribution_{at + 1}" for at in range(width)), *header[first + width :]]


def _longest_possible_row(cells: pa.RecordBatch) -> int:
    """Return a bound on the bytes of any row as written, allowing for delimiters and doubled quotes."""
    return sum(2 * (pc.max(pc.binary_length(column)).as_py() or 0) + 3 for column in cells.columns)
