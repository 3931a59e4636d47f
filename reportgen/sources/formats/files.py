"""Which files a source stands for, and which reader each one needs."""

import glob
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.columnar import FeatherFile, ParquetFile
from reportgen.sources.formats.delimited import DelimitedFile
from reportgen.sources.formats.json_tables import open_json
from reportgen.sources.formats.streams import COMPRESSIONS
from reportgen.sources.formats.workbook import open_workbook
from reportgen.sources.values.arrow_numpy import repeated
from reportgen.sources.values.column import Column, Part

_READERS: Mapping[tuple[str, ...], Callable[[Path, DataSettings], Part]] = {
    (".csv", ".tsv", ".tab", ".txt", ""): DelimitedFile,
    (".parquet", ".pq", ".parq"): ParquetFile,
    (".feather", ".arrow", ".ipc"): FeatherFile,
    (".json", ".jsonl", ".ndjson"): open_json,
    (".xlsx", ".xlsm", ".xls", ".ods"): open_workbook,
}
_TRANSACTION_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def find_files(source: str) -> dict[str, Path]:
    """By their paths within the folder that was given."""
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
    """Whether the name alone says so: most text and JSON files are no tables."""
    return _suffix(Path(name)) in {suffix for known in _READERS for suffix in known} - {"", ".txt", ".json"}


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def open_file(path: Path, relative: str, data: DataSettings) -> Part:
    suffix = _suffix(path)
    if not path.stat().st_size:
        raise ReportgenError("the file is empty. Export the table again.")
    reader = next((reader for suffixes, reader in _READERS.items() if suffix in suffixes), None)
    if reader is None:
        usual = ", ".join(suffixes[0] for suffixes in _READERS)
        raise ReportgenError(f"{quoted(suffix)} files are not read. Save the table as one of {usual}.")
    part = reader(path, data)
    folders = (folder.split("=", 1) for folder in relative.split("/")[:-1] if "=" in folder)
    partitions = {
        unquote(name): "" if value == _NULL_PARTITION else unquote(value)
        for name, value in folders
        if unquote(name) not in part.names
    }
    return _Partitioned(part, partitions) if partitions else part


@dataclass(frozen=True)
class _Partitioned:
    """A file under folders such as `region=EU`, each of which stands for a column."""

    part: Part
    partitions: Mapping[str, str]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.part.names, *self.partitions)

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        stored = self.part.read([name for name in names if name not in self.partitions] or self.names[:1])
        rows = next(iter(stored.values())).rows

        def chunks(value: str) -> list[object]:
            return [repeated(value, rows)]

        return {
            **stored,
            **{name: Column(name, rows, partial(chunks, value)) for name, value in self.partitions.items()},
        }
