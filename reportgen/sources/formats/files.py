"""Find the files that a source stands for, open each with the reader of its format, and hash them."""

import glob
import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.compression import COMPRESSIONS
from reportgen.sources.formats.csv_files import CsvFile
from reportgen.sources.formats.json_files import open_json
from reportgen.sources.formats.parquet_files import FeatherFile, ParquetFile
from reportgen.sources.formats.workbooks import open_workbook
from reportgen.sources.values.column import Column, TablePart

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
