"""A table from files or from memory, whose columns are read only when they are asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from reportgen.errors import ReportgenError, quoted
from reportgen.report.model import Origin
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.file_hash import FileHash
from reportgen.sources.formats.files import find_files, open_file
from reportgen.sources.formats.memory import PandasTable, open_in_memory
from reportgen.sources.formats.spark import SparkTable, is_spark_frame, spark_table
from reportgen.sources.values.column import Column, Part, stacked
from reportgen.sources.values.model_inputs import as_model_input

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Table:
    origin: Origin
    parts: Mapping[str, Part]
    """By file name. All have the same columns."""
    file_hash: FileHash | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return next(iter(self.parts.values())).names

    @property
    def hashed_origin(self) -> Callable[[], Origin]:
        """It can be kept for later, as it holds no rows."""
        return partial(_hashed, self.origin, self.file_hash)

    def read(self, names: Sequence[str]) -> dict[str, Column]:
        location = self.origin.location
        parts = {}
        for file, part in self.parts.items():
            with _reading(location if len(self.parts) == 1 else f"{location}, {file}"):
                parts[file] = part.read(names)
        columns = {}
        for name in names:
            pieces = {file: part[name] for file, part in parts.items()}
            column = stacked(pieces) if len(pieces) > 1 else next(iter(pieces.values()))
            if not column.rows:
                raise ReportgenError(f"{location}: the table has no rows, so there is nothing to evaluate.")
            columns[name] = replace(column, location=location, chunks=partial(_chunks, column, location))
        return columns

    def to_pandas(self) -> "pd.DataFrame":
        """Every column, typed as a model would have seen it in training."""
        import pandas as pd

        if spark_table(self.parts):
            raise ReportgenError(
                "data.predict: does not work with a Spark DataFrame. Score the rows in Spark."
            )
        if isinstance(part := next(iter(self.parts.values())), PandasTable):
            return pd.DataFrame(part.arrays())
        columns = {name: as_model_input(column) for name, column in self.read(self.names).items()}
        frame: pd.DataFrame = pa.table(columns).to_pandas()
        return frame


def open_table(source: str | object, data: DataSettings) -> Table:
    """Open a file, a folder or glob of part files, or a pandas, polars, Arrow or Spark table."""
    if not isinstance(source, str | PathLike):
        location = f"{type(source).__module__.partition('.')[0]}.{type(source).__name__}".removeprefix(
            "builtins."
        )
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


def _hashed(origin: Origin, file_hash: FileHash | None) -> Origin:
    with _reading(origin.location):
        return origin.model_copy(update={"sha256": file_hash.sha256}) if file_hash else origin


def _check_same_columns(parts: Mapping[str, Part], source: str) -> None:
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
    """Readers say what is wrong; this adds where."""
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
