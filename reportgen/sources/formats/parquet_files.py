"""Read Parquet and Feather, whose columns have types and can be read one at a time."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from reportgen.settings.data_sections import DataSettings
from reportgen.sources.values.column import Column, column_positions, is_text

_BATCH_ROWS = 1 << 18
_MANY_COLUMNS = 100
# A text column that takes fewer bytes a row than this is stored as codes into a few distinct values.
_CODE_BYTES = 4


class ParquetFile:
    def __init__(self, path: Path, data: DataSettings) -> None:
        self._path = path
        with pq.ParquetFile(path) as file:
            self._metadata, self._schema = file.metadata, file.schema_arrow
        self._positions = column_positions(self._schema.names)
        self.names = tuple(self._positions)

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        chunks = self._batches
        if len(names) > _MANY_COLUMNS:
            # Opening takes as long as the file is wide, so the scores of many classes share one open file.
            chunks = partial(_row_groups, pq.ParquetFile(self._path, metadata=self._metadata))
        fields = {name: self._schema.field(self._positions[name]) for name in names}
        return {
            name: Column(name, self._metadata.num_rows, partial(chunks, field), stored_type=field.type)
            for name, field in fields.items()
        }

    def _batches(self, field: pa.Field) -> Iterator[pa.Array]:
        """Stream one column through a small buffer, so that it is never in memory twice."""
        coded = [field.name] if is_text(field.type) and field.name in self._coded_names else None
        with pq.ParquetFile(
            self._path, metadata=self._metadata, read_dictionary=coded, pre_buffer=False, buffer_size=1 << 20
        ) as file:
            for batch in file.iter_batches(_BATCH_ROWS, columns=[field.name], use_threads=False):
                yield batch.column(field.name)

    @cached_property
    def _coded_names(self) -> set[str]:
        """The columns to read as codes, which is much faster for groups but much slower for ids."""
        if not self._metadata.num_row_groups:
            return set()
        group = self._metadata.row_group(0)
        parts, most = map(group.column, range(group.num_columns)), _CODE_BYTES * group.num_rows
        return {part.path_in_schema for part in parts if part.total_uncompressed_size < most}


def _row_groups(file: pq.ParquetFile, field: pa.Field) -> Iterator[pa.Array]:
    for group in range(file.num_row_groups):
        yield from file.read_row_group(group, [field.name], use_threads=False)[field.name].chunks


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
