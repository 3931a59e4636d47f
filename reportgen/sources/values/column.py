"""A column of cells as they are stored, which can name the place of any cell in an error message."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError, quoted
from reportgen.stats.arrays import Flags, Indices

FIRST_ROWS = 10_000


def _counted_from_one(row: int) -> str:
    return f"row {row + 1}"


@dataclass(frozen=True)
class Column:
    name: str
    rows: int
    chunks: Callable[[], Iterable[pa.Array]]
    """Each call reads the cells again, so that a large file is never in memory twice."""
    place: Callable[[int], str] = _counted_from_one
    decimal_mark: str | None = None
    """The decimal mark that the first rows of a text file show, if they show one."""
    location: str = ""
    stored_type: pa.DataType | None = None
    """The Arrow type in the source, or None in a format whose every cell is text."""
    rows_skipped: int = 0
    """How many rows of the file were skipped because every cell in them is empty."""

    @property
    def title(self) -> str:
        return f"{self.location}, column {quoted(self.name)}"

    @property
    def is_stored_as_floats(self) -> bool:
        return self.stored_type is not None and bool(pa.types.is_floating(self.stored_type))

    def spans(self, longest: int | None = None) -> Iterator[tuple[slice, pa.Array]]:
        """Yield each chunk with the rows that it covers, cutting chunks to at most `longest` rows."""
        start = 0
        for chunk in filter(len, self.chunks()):
            step = longest or len(chunk)
            for offset in range(0, len(chunk), step):
                piece = chunk.slice(offset, step)
                yield slice(start, start + len(piece)), piece
                start += len(piece)

    def whole(self) -> pa.Array:
        chunks = [decoded(chunk) for _, chunk in self.spans()]
        if len({chunk.type for chunk in chunks}) > 1:
            chunks = [self.as_text(chunk) for chunk in chunks]
        return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)

    def head(self) -> "Column":
        """Return the first rows, which are enough to tell what kind of column this is."""
        chunks = []
        for span, chunk in self.spans(FIRST_ROWS):
            # Concatenating makes a copy, where a bare slice would keep its whole chunk in memory.
            chunks.append(pa.concat_arrays([chunk.slice(0, FIRST_ROWS - span.start)]))
            if span.stop >= FIRST_ROWS:
                break
        return replace(self, rows=min(self.rows, FIRST_ROWS), chunks=lambda: chunks)

    def as_text(self, chunk: pa.Array) -> pa.Array:
        try:
            text = decoded(chunk).cast(pa.large_string())
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
            raise ReportgenError(
                f"{self.title}: holds {chunk.type}, where one plain value a row is needed. "
                "For several labels a case, use --task multilabel."
            ) from error
        return pc.utf8_trim_whitespace(text)

    def empty_rows(self) -> Flags:
        """Return the rows that hold nothing: a null, a NaN or a blank text."""
        cells = self.whole()
        if pa.types.is_nested(cells.type):
            return is_null(cells)
        if pa.types.is_floating(cells.type):
            return is_true(pc.is_null(cells, nan_is_null=True))
        return is_null(cells) | is_true(pc.is_in(pc.utf8_lower(self.as_text(cells)), pa.array(["", "nan"])))

    def where(self, kept: Flags) -> "Column":
        return replace(
            self,
            rows=int(np.count_nonzero(kept)),
            chunks=lambda: (decoded(chunk).filter(kept[span]) for span, chunk in self.spans()),
            place=lambda row: self.place(int(np.flatnonzero(kept)[row])),
        )

    def take(self, rows: Indices, place: Callable[[int], str]) -> "Column":
        """Return the cells at these rows, with a null wherever the row is -1."""
        # The result is cached, since even a look at its first cells has to read the whole column.
        chunks = cache(lambda: [self.whole().take(pa.array(rows, mask=rows < 0))])
        return replace(self, rows=len(rows), chunks=chunks, place=place)

    def cell(self, row: int) -> object:
        return next(chunk[row - span.start].as_py() for span, chunk in self.spans() if row < span.stop)

    def refusal(self, wrong: Flags | int, problem: str) -> ReportgenError:
        """Make an error that shows the first wrong cell.

        `problem` continues the sentence after the cell's value, as in "is not a date".
        """
        row = wrong if isinstance(wrong, int) else int(wrong.argmax())
        return ReportgenError(f"{self.title}, {self.place(row)}: {quoted(self.cell(row))} {problem}")


class TablePart(Protocol):
    """One file of a table, or a table in memory. `read` may return more columns than were asked for."""

    @property
    def names(self) -> tuple[str, ...]: ...

    def read(self, names: Sequence[str]) -> Mapping[str, Column]: ...


class MissingValuesError(ReportgenError):
    """Some rows lack a value that they need.

    With `data.missing: drop`, the caller leaves them out instead.
    """

    def __init__(self, column: Column, rows: Flags, count: int) -> None:
        super().__init__(
            f"{column.title}, {column.place(int(rows.argmax()))}: the value is missing (rows like it: "
            f"{count:,}). Fill them in, or set data.missing to drop to leave them out."
        )
        self.column, self.rows = column, rows


def require(column: Column, missing: Flags) -> None:
    if missing.any():
        raise MissingValuesError(column, missing, int(np.count_nonzero(missing)))


def complete_rows(rows: Flags, read: Callable[[Flags], object]) -> Flags:
    """Narrow these rows down until `read` can take them without raising MissingValuesError."""
    rows = rows.copy()
    while True:
        try:
            read(rows)
        except MissingValuesError as gap:
            rows[rows.copy()] = ~gap.rows
        else:
            return rows


def decoded(chunk: pa.Array) -> pa.Array:
    """Undo the extension, dictionary and view encodings, which most of Arrow's functions do not take."""
    if isinstance(chunk, pa.ExtensionArray):
        chunk = chunk.storage
    if pa.types.is_dictionary(chunk.type):
        return decoded(chunk.dictionary).take(chunk.indices)
    return chunk.cast(_without_views(chunk.type)) if "string_view" in str(chunk.type) else chunk


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Replace polars' string views, which Arrow cannot filter, with ordinary strings at any depth."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return pa.large_list(_without_views(kind.value_type))
    if pa.types.is_dictionary(kind):
        return _without_views(kind.value_type)
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def concatenated(columns: Mapping[str, Column]) -> Column:
    """Join the same column of several files, given by file name, into one column."""
    files, pieces = list(columns), list(columns.values())
    starts = [0, *accumulate(piece.rows for piece in pieces)]

    def place(row: int) -> str:
        at = bisect_right(starts, row) - 1
        return f"{pieces[at].place(row - starts[at])} of {files[at]}"

    marks = {piece.decimal_mark for piece in pieces} - {None}
    return Column(
        pieces[0].name,
        starts[-1],
        lambda: (chunk for piece in pieces for chunk in piece.chunks()),
        place,
        marks.pop() if len(marks) == 1 else None,
        stored_type=pieces[0].stored_type if len({piece.stored_type for piece in pieces}) == 1 else None,
        rows_skipped=sum(piece.rows_skipped for piece in pieces),
    )


def column_positions(header: Iterable[object]) -> dict[str, int]:
    """Return the position of each named column. A column with no name, such as R's row names, is left out."""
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


def is_true(condition: pa.Array | pa.ChunkedArray) -> Flags:
    """Convert an Arrow condition to NumPy, with a null as false."""
    return np.asarray(condition.fill_null(False))


def is_null(cells: pa.Array) -> Flags:
    return np.asarray(cells.is_null())


def matches(text: pa.Array, pattern: str) -> Flags:
    """Return the rows in which a regular expression is found."""
    return is_true(pc.match_substring_regex(text, pattern))
