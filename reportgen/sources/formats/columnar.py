"""Parquet and Feather, whose columns have types and can be read one at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from threading import get_ident
from typing import TYPE_CHECKING

import pyarrow as pa

from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.header import column_positions
from reportgen.sources.values.column import Column, is_text

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile as ParquetReader

_BATCH_ROWS, _MANY_COLUMNS, _CODE_BYTES = 1 << 18, 100, 4


class ParquetFile:
    def __init__(self, path: Path, data: DataSettings) -> None:
        import pyarrow.parquet

        self._open = partial(pyarrow.parquet.ParquetFile, pre_buffer=False, buffer_size=1 << 20)
        self._path = path
        with self._open(path) as file:
            self._metadata, self._schema = file.metadata, file.schema_arrow
        self._positions = column_positions(self._schema.names)
        self.names = tuple(self._positions)

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        fields = {name: self._schema.field(self._positions[name]) for name in names}
        chunks = {name: partial(self._chunks, field) for name, field in fields.items()}
        if len(fields) > _MANY_COLUMNS:
            # A reader takes as long to make as the file is wide, so each thread keeps one for all columns.
            file = pa.OSFile(str(self._path))
            groups = partial(
                _row_groups, cache(lambda _: self._open(file, metadata=self._metadata, buffer_size=0))
            )
            chunks = {name: partial(groups, field.name) for name, field in fields.items()}
        return {
            name: Column(name, self._metadata.num_rows, chunks[name], stored_type=field.type)
            for name, field in fields.items()
        }

    def _chunks(self, field: pa.Field) -> Iterator[pa.Array]:
        coded = [field.name] if is_text(field.type) and self._has_few_values(field.name) else None
        with self._open(self._path, metadata=self._metadata, read_dictionary=coded) as file:
            for batch in file.iter_batches(_BATCH_ROWS, columns=[field.name], use_threads=False):
                yield batch.column(field.name)

    def _has_few_values(self, name: str) -> bool:
        """Then the file holds short codes for them. Making codes for ids would triple the time to read."""
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        parts = (group.column(at) for group in groups for at in range(group.num_columns))
        size = sum(part.total_uncompressed_size for part in parts if part.path_in_schema == name)
        return bool(size < _CODE_BYTES * self._metadata.num_rows)


def _row_groups(reader_of: Callable[[int], "ParquetReader"], name: str) -> Iterator[pa.Array]:
    reader = reader_of(get_ident())
    for group in range(reader.num_row_groups):
        yield from reader.read_row_group(group, [name], use_threads=False)[name].chunks


class FeatherFile:
    def __init__(self, path: Path, data: DataSettings) -> None:
        self._path = path
        with pa.OSFile(str(path)) as file:
            self._positions = column_positions(pa.ipc.open_file(file).schema.names)
        self.names = tuple(self._positions)

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        ordered = sorted(names, key=self._positions.__getitem__)
        options = pa.ipc.IpcReadOptions(included_fields=[self._positions[name] for name in ordered])
        with pa.OSFile(str(self._path)) as file:
            table = pa.ipc.open_file(file, options=options).read_all()
        return {
            name: Column(name, table.num_rows, cells.iterchunks, stored_type=cells.type)
            for name, cells in zip(ordered, table.columns, strict=True)
        }
