"""Tables that are already in memory: pandas, polars, Arrow, or a mapping from name to values."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError, quoted
from reportgen.sources.column import Column, Part
from reportgen.sources.formats.header import column_positions


class MemoryTable:
    def __init__(self, header: Iterable[object], values_at: Callable[[int], Any]) -> None:
        self._positions, self._values_at = column_positions(header), values_at
        self.names = tuple(self._positions)

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        cells = {name: _as_arrow(self._values_at(self._positions[name])) for name in names}
        return {name: Column(name, len(values), values.iterchunks) for name, values in cells.items()}


def open_in_memory(table: Any) -> Part:
    libraries = {kind.__module__.partition(".")[0] for kind in type(table).__mro__}
    if "pyspark" in libraries and hasattr(table, "sparkSession"):
        from reportgen.sources.formats.spark import SparkTable

        return SparkTable(table)
    if "pandas" in libraries and hasattr(table, "columns"):
        return _from_pandas(table)
    if "polars" in libraries and hasattr(table, "to_series"):
        return MemoryTable(table.columns, lambda at: table.to_series(at).to_arrow())
    if isinstance(table, Mapping):
        return from_columns(table)
    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "dtype"):
        arrow = table if isinstance(table, pa.Table) else pa.RecordBatchReader.from_stream(table).read_all()
        return MemoryTable(arrow.column_names, arrow.column)
    raise ReportgenError(
        "is not a table. Give a path, a pandas, polars or Spark DataFrame, an Arrow table, or a dict of "
        "columns."
    )


def _from_pandas(frame: Any) -> Part:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    width = len(frame.columns)
    return MemoryTable(
        [*frame.columns, *levels],
        lambda at: frame.iloc[:, at] if at < width else frame.index.get_level_values(levels[at - width]),
    )


def from_columns(columns: Mapping[Any, Any]) -> Part:
    values = list(columns.values())
    for name, cells in columns.items():
        if isinstance(cells, str | Mapping) or not isinstance(cells, Sized) or len(cells) != len(values[0]):
            raise ReportgenError(
                f"{quoted(name)} is not a column as long as the others. Give each column one value a row."
            )
    return MemoryTable(columns, values.__getitem__)


def _as_arrow(values: Any) -> pa.ChunkedArray:
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        values = _converted(values)
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _converted(values: Any) -> pa.Array:
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "iufb" and not np.ma.isMaskedArray(values):
        numbers = np.asarray(values, dtype.newbyteorder("=") if dtype.itemsize <= 8 else float)
        if numbers.ndim == 2:
            return pa.FixedSizeListArray.from_arrays(pa.array(numbers.ravel()), numbers.shape[1])
        if numbers.ndim == 1:
            return pa.array(numbers)
    # Arrow would hold the bins of pandas.cut as pairs, and periods as bare numbers.
    if hasattr(dtype, "categories") and _is_span(values.dtype.categories.dtype):
        values = getattr(values, "array", values).rename_categories(str)
    elif _is_span(dtype):
        return _converted(values.astype("category"))
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # Mixed types, which text can hold side by side.
        return pa.array([_as_text(value) for value in values], pa.large_string())


def _is_span(dtype: object) -> bool:
    return str(dtype).startswith(("interval[", "period["))


def _as_text(value: object) -> str | None:
    import pandas as pd

    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    missing = (
        value is None or value is pd.NA or value is pd.NaT or (isinstance(value, float) and np.isnan(value))
    )
    return None if missing else str(value)
