"""Read tables that are already in memory: pandas, anything that streams Arrow, records, or arrays by name."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence, Set, Sized
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.errors import ReportgenError, quoted
from reportgen.sources.values.column import Column, TablePart, column_positions

_RECORDS_AT_ONCE = 250


class MemoryTable:
    def __init__(self, header: Iterable[object], values_at: Callable[[int], Any]) -> None:
        self._positions, self._values_at = column_positions(header), values_at
        self.names = tuple(self._positions)

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        cells = {name: as_arrow(self._values_at(self._positions[name])) for name in names}
        return {
            name: Column(name, len(values), values.iterchunks, stored_type=values.type)
            for name, values in cells.items()
        }


class PandasTable(MemoryTable):
    """A DataFrame, in which each named level of the index counts as a column too."""

    def __init__(self, frame: Any) -> None:
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        width = len(frame.columns)
        super().__init__(
            [*frame.columns, *levels],
            lambda at: frame.iloc[:, at] if at < width else frame.index.get_level_values(levels[at - width]),
        )

    def arrays(self) -> dict[str, Any]:
        """Return each column with the exact type that it has in pandas."""
        return {name: self._values_at(at).array for name, at in self._positions.items()}


def open_in_memory(table: Any) -> TablePart:
    if isinstance(table, pd.DataFrame):
        return PandasTable(table)
    if isinstance(table, Mapping):
        return from_columns(table)
    if isinstance(table, list) and table and isinstance(table[0], Mapping):
        return from_records(table)
    # A single column offers an Arrow stream too, and is told from a table by its dtype.
    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "dtype"):
        arrow = pa.RecordBatchReader.from_stream(table).read_all()
        return MemoryTable(arrow.column_names, arrow.column)
    raise ReportgenError(
        "is not a table with named columns. Give a path, a pandas, polars or Spark DataFrame, an Arrow "
        'table, or arrays by name: {"label": y_true, "score": y_score}.'
    )


def from_columns(columns: Mapping[Any, Any]) -> TablePart:
    check_rows_match(columns)
    return MemoryTable(columns, list(columns.values()).__getitem__)


def from_records(records: Iterable[Any]) -> TablePart:
    """Gather records into columns in batches, so that millions of JSON lines are never held as dicts."""
    columns: dict[Any, list[Any]] = {}
    rows, remaining = 0, iter(records)
    while batch := list(islice(remaining, _RECORDS_AT_ONCE)):
        for row, record in enumerate(batch, rows + 1):
            if not isinstance(record, (dict, Mapping)):  # Testing for a dict first is much quicker.
                raise ReportgenError(f"row {row}, {quoted(record)}, is not an object with a key per column.")
        for name in dict.fromkeys(chain.from_iterable(batch)):
            if name not in columns:
                columns[name] = [None] * rows
        for name, cells in columns.items():
            cells += [record.get(name) for record in batch]
        rows += len(batch)
    return from_columns(columns)


def check_rows_match(columns: Mapping[Any, Any]) -> None:
    """Refuse separate columns that differ in length or order, since they are paired by position."""
    first = next(iter(columns), None)
    for name, cells in columns.items():
        if isinstance(cells, str | Mapping | Set) or not isinstance(cells, Sized) or _shape(cells) == ():
            raise ReportgenError(f"{name}: {quoted(cells)} is not a column. Give the values, one a case.")
        if len(cells) != len(columns[first]):
            raise ReportgenError(
                f"{name}: {len(cells):,} rows for {len(columns[first]):,} in {first}. Give one a case."
            )
    indexed = [name for name, cells in columns.items() if hasattr(cells, "iloc")]
    for name in indexed[1:]:
        index, order = columns[name].index, columns[indexed[0]].index
        if not index.equals(order) and index.isin(order).all():
            raise ReportgenError(
                f"{name} has the index of {indexed[0]} in another order, and rows are matched by position. "
                "Align them with .loc, or pass .to_numpy() if the positions are right."
            )


def as_arrow(values: Any) -> pa.ChunkedArray:
    """Convert a column to Arrow.

    A matrix gives a list a row, and a DataFrame with named columns gives an object a row.
    """
    if _shape(values)[1:] == (1,):
        values = np.asarray(values)[:, 0]
    elif len(_shape(values)) == 2 and not isinstance(values, np.ndarray):
        values = _side_by_side(values)
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        values = _converted(values)
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _shape(values: Any) -> tuple[int, ...]:
    return tuple(values.shape) if hasattr(values, "shape") else (len(values),)


def _side_by_side(matrix: Any) -> Any:
    values, names = np.asarray(matrix), list(getattr(matrix, "columns", ()))
    if names in ([], list(range(len(names)))):
        return values
    return pa.StructArray.from_arrays([_converted(column) for column in values.T], list(map(str, names)))


def _converted(values: Any) -> pa.Array:
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "iufb" and not np.ma.isMaskedArray(values):
        numbers = np.asarray(values, dtype.newbyteorder("=") if dtype.itemsize <= 8 else float)
        if numbers.ndim == 2:
            return pa.FixedSizeListArray.from_arrays(pa.array(numbers.ravel()), numbers.shape[1])
        if numbers.ndim == 1:
            return pa.array(numbers)
    # The bins of pandas.cut and periods become text, as Arrow would hold them as pairs and bare numbers.
    if hasattr(dtype, "categories") and _is_interval_or_period(values.dtype.categories.dtype):
        values = getattr(values, "array", values).rename_categories(str)
    elif _is_interval_or_period(dtype):
        return _converted(values.astype("category"))
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # A column of mixed types becomes text.
        return pa.array([_as_text(value) for value in values], pa.large_string())


def _is_interval_or_period(dtype: object) -> bool:
    return isinstance(dtype, pd.IntervalDtype | pd.PeriodDtype)


def _as_text(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, default=str)
    missing = (
        value is None or value is pd.NA or value is pd.NaT or (isinstance(value, float) and np.isnan(value))
    )
    return None if missing else str(value)
