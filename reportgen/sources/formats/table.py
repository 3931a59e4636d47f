"""Open a table from files or from memory. Its columns are read only when they are asked for."""

import glob
import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike, fspath
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError, quoted
from reportgen.report.model import Origin
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.compression import COMPRESSIONS
from reportgen.sources.formats.csv_files import CsvFile
from reportgen.sources.formats.in_memory import PandasTable, open_in_memory
from reportgen.sources.formats.json_files import open_json
from reportgen.sources.formats.parquet_files import FeatherFile, ParquetFile
from reportgen.sources.formats.spark_table import SparkTable, is_spark_frame, spark_table
from reportgen.sources.formats.workbooks import open_workbook
from reportgen.sources.values.column import Column, TablePart, concatenated, is_text, matches
from reportgen.sources.values.numbers import read_numbers

_READERS: Mapping[tuple[str, ...], Callable[[Path, DataSettings], TablePart]] = {
    (".csv", ".tsv", ".tab", ".txt", ""): CsvFile,
    (".parquet", ".pq", ".parq"): ParquetFile,
    (".feather", ".arrow", ".ipc"): FeatherFile,
    (".json", ".jsonl", ".ndjson"): open_json,
    (".xlsx", ".xlsm", ".xls", ".ods"): open_workbook,
}
_TRANSACTION_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}


def find_files(source: str) -> dict[str, Path]:
    """Return the files that a path, folder or glob stands for, keyed by their paths within the folder."""
    if scheme := re.match(r"[A-Za-z][\w+.-]+:/", source):
        raise ReportgenError(
            f"a source that starts with {quoted(scheme[0])} is not fetched. Download the table and give its "
            "path, or log it to an MLflow run."
        )
    if not source.strip():
        raise ReportgenError("a source is blank. Name a file, a folder or a glob.")
    path = Path(source).expanduser().absolute()
    try:
        return {path.name: path} if path.is_file() else _part_files(path)
    except (OSError, ValueError) as error:
        raise ReportgenError(f"{quoted(source)} cannot be opened: {error}. Check the path.") from error


def _part_files(path: Path) -> dict[str, Path]:
    root = next(folder for folder in (path, *path.parents) if folder.is_dir())
    matches = [path] if path == root else list(root.glob(str(path.relative_to(root))))
    found = {file for match in matches for file in (match, *match.rglob("*")) if file.is_file()}
    files = {
        file.relative_to(root).as_posix(): file
        for file in sorted(found)
        if not any(part.startswith(("_", ".", "~$")) for part in file.relative_to(root).parts)
    }
    if not files and (matches or glob.has_magic(str(path))):
        raise ReportgenError(f"{path}: holds no data files. Check the path.")
    if not files:
        raise ReportgenError(f"{path}: no such file or folder. Check the path.")
    for folder in {folder for file in files.values() for folder in file.parents}:
        for log, kind in _TRANSACTION_LOGS.items():
            if (folder / log).exists() or ("*" in log and any(folder.glob(log))):
                raise ReportgenError(
                    f"{folder}: is {kind} table, whose files may hold deleted rows. Export it to Parquet, or "
                    "load it with Spark and pass the DataFrame to evaluate()."
                )
    return files


def is_table_name(name: str) -> bool:
    """Say whether a file's name alone marks it as a table. Most .txt and .json files are not tables."""
    return _suffix(Path(name)) in {suffix for known in _READERS for suffix in known} - {"", ".txt", ".json"}


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def open_file(path: Path, relative: str, data: DataSettings) -> TablePart:
    suffix = _suffix(path)
    if not path.stat().st_size:
        raise ReportgenError("the file is empty. Export the table again.")
    reader = next((reader for suffixes, reader in _READERS.items() if suffix in suffixes), None)
    if reader is None:
        usual = ", ".join(suffixes[0] for suffixes in _READERS)
        raise ReportgenError(f"{quoted(suffix)} files are not read. Save the table as one of {usual}.")
    part = reader(path, data)
    partitions = {name: value for name, value in _partitions(relative).items() if name not in part.names}
    return _Partitioned(part, partitions) if partitions else part


def _partitions(relative: str) -> dict[str, str]:
    """Return the value of each Hive folder in a path, such as `region=EU`. A null value is empty."""
    names = {
        unquote(folder.partition("=")[0]): pa.string() for folder in relative.split("/")[:-1] if "=" in folder
    }
    if not names:
        return {}
    from pyarrow import dataset

    # The schema says text, as Arrow would otherwise read `branch=01` as the number 1.
    found = dataset.get_partition_keys(dataset.HivePartitioning(pa.schema(names)).parse(relative))
    return {name: found[name] or "" for name in names}


@dataclass(frozen=True)
class _Partitioned:
    """A file under folders such as `region=EU`, each of which stands for a column."""

    part: TablePart
    partitions: Mapping[str, str]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.part.names, *self.partitions)

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        stored = self.part.read([name for name in names if name not in self.partitions] or self.names[:1])
        rows = next(iter(stored.values())).rows

        def chunks(value: str) -> list[object]:
            return [pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), [value])]

        return {
            **stored,
            **{name: Column(name, rows, partial(chunks, value)) for name, value in self.partitions.items()},
        }


class FileHash:
    """The SHA-256 of a table's files. Make it before reading them, so that it notices a file that changes."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._as_opened = {file: _state(file) for file in files}

    @cached_property
    def sha256(self) -> str:
        digests = [*map(self._of_file, self._as_opened)]
        return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()

    def _of_file(self, file: Path) -> str:
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256")
        if _state(file) != self._as_opened[file]:
            raise ReportgenError("changed while it was being read. Run this again once it is written.")
        return digest.hexdigest()


def _state(file: Path) -> tuple[int, int]:
    found = file.stat()
    return found.st_size, found.st_mtime_ns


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

    def as_written(self, names: Sequence[str]) -> dict[str, "pd.Series[str]"]:
        """Return those of the columns that a text format holds, as text even if they spell numbers."""
        if any(isinstance(part, PandasTable) for part in self.parts.values()):
            return {}
        columns = self.read([name for name in names if name in self.names])
        untyped = {name: column for name, column in columns.items() if column.stored_type is None}
        return {name: _null_if_empty(one.as_text(one.whole())).to_pandas() for name, one in untyped.items()}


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
    return _null_if_empty(text)


def _null_if_empty(text: pa.Array) -> pa.Array:
    return pc.if_else(matches(text, "."), text, None)
