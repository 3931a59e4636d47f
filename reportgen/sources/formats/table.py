"""Open a table from files or from memory. Its columns are read only when they are asked for."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError, quoted
from reportgen.report.model import Origin
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.files import FileHash, find_files, open_file
from reportgen.sources.formats.in_memory import PandasTable, open_in_memory
from reportgen.sources.formats.spark_table import SparkTable, is_spark_frame, spark_table
from reportgen.sources.values.column import (
    Column,
    TablePart,
    concatenated,
    is_text,
    matches,
)
from reportgen.sources.values.numbers import read_numbers

# A leading zero, or more digits than a double holds, marks a code and not an amount.
_CODE = r"^[+-]?(0\d|\d{16,}$)"


@dataclass(frozen=True)
class Table:
    origin: Origin
    parts: Mapping[str, TablePart]
    """The table's files by name, or its one part in memory. All parts have the same columns."""
    file_hash: FileHash | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return next(iter(self.parts.values())).names

    def hashed_origin(self) -> Origin:
        """Return the origin with the hash of its files. Call this after reading, to notice a changed file."""
        if self.file_hash is None:
            return self.origin
        with _reading(self.origin.location):
            return self.origin.model_copy(update={"sha256": self.file_hash.sha256})

    def read(self, names: Sequence[str]) -> dict[str, Column]:
        location = self.origin.location
        parts = {}
        for file, part in self.parts.items():
            with _reading(location if len(self.parts) == 1 else f"{location}, {file}"):
                parts[file] = part.read(names)
        columns = {}
        for name in names:
            pieces = {file: part[name] for file, part in parts.items()}
            column = concatenated(pieces) if len(pieces) > 1 else next(iter(pieces.values()))
            if not column.rows:
                raise ReportgenError(f"{location}: the table has no rows, so there is nothing to evaluate.")
            columns[name] = replace(column, location=location, chunks=partial(_chunks, column, location))
        return columns

    def to_pandas(self) -> pd.DataFrame:
        """Return every column, typed as a model would have seen it in training."""
        if spark_table(self.parts):
            raise ReportgenError(
                "data.predict: does not work with a Spark DataFrame. Score the rows in Spark."
            )
        if isinstance(part := next(iter(self.parts.values())), PandasTable):
            return pd.DataFrame(part.arrays())
        columns = {name: _as_model_input(column) for name, column in self.read(self.names).items()}
        frame: pd.DataFrame = pa.table(columns).to_pandas()
        return frame


def open_table(source: str | object, data: DataSettings) -> Table:
    """Open a file, a folder or glob of part files, or a pandas, polars, Arrow or Spark table."""
    if not isinstance(source, str | PathLike):
        library = type(source).__module__.partition(".")[0]
        location = f"{library}.{type(source).__name__}".removeprefix("builtins.")
        with _reading(location):
            part = SparkTable(source) if is_spark_frame(source) else open_in_memory(source)
        return Table(Origin(location=location), {location: part})
    files = find_files(fspath(source))
    with _reading(fspath(source)):
        file_hash, parts = FileHash([*files.values()]), {}
    for name, path in files.items():
        with _reading(str(path)):
            parts[name] = open_file(path, name, data)
    _check_same_columns(parts, fspath(source))
    origin = Origin(location=str(Path(source).expanduser().absolute()))
    return Table(origin, parts, file_hash)


def _check_same_columns(parts: Mapping[str, TablePart], source: str) -> None:
    (first, model), *others = parts.items()
    for file, part in others:
        if differing := set(part.names) ^ set(model.names):
            raise ReportgenError(
                f"{source}: {quoted(first)} and {quoted(file)} are not parts of one table, as only one has "
                f"the column {quoted(min(differing))}. Name one file, or a glob that matches the parts alone."
            )


def _chunks(column: Column, location: str) -> Iterator[pa.Array]:
    with _reading(location):
        yield from column.chunks()


@contextmanager
def _reading(location: str) -> Iterator[None]:
    """Turn a reader's failure into one message that starts with the location of the table."""
    try:
        yield
    except ReportgenError as error:
        raise ReportgenError(f"{location}: {error}") from error
    except UnicodeError as error:
        raise ReportgenError(
            f"{location}: the text is not in the encoding expected ({error}). Save it as UTF-8, or set "
            "data.encoding, for example to cp1252, gb18030 or utf-16."
        ) from error
    except (OSError, pa.ArrowException) as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise ReportgenError(
            f"{location}: cannot be read ({reason[:200]!r}). Check that the file is whole, or export it "
            "again."
        ) from error


def _as_model_input(column: Column) -> pa.Array | pa.ChunkedArray:
    """Keep a column's stored type. In a text format, convert cells that spell numbers or booleans."""
    if column.stored_type is not None and pa.types.is_dictionary(column.stored_type):
        return pa.chunked_array(column.chunks())
    cells = column.whole()
    if column.stored_type is not None or not is_text(cells.type):
        return cells
    text = column.as_text(cells)
    if matches(text, "(?i)^(true|false)$").all():
        return text.cast(pa.bool_())
    if not matches(text, _CODE).any():
        try:
            values = read_numbers(column).values
        except ReportgenError:
            values = None
        if values is not None and not np.isnan(values).all():
            whole = matches(text, r"^[+-]?\d+$").all()
            return pa.array(values.astype(np.int64) if whole else values)
    return pc.if_else(matches(text, "."), text, None)
