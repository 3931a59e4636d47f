"""Grouping a Spark DataFrame into cells, and fetching those as a table."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.inputs import SliceSettings
from reportgen.sources.formats.memory import from_columns
from reportgen.sources.values.column import Part
from reportgen.sources.weights_and_costs import CELL_COUNT, CELL_ROWS, CELL_WEIGHT, CELL_WEIGHT_POWERS


def slice_key(cells: Column, kind: types.DataType, settings: SliceSettings) -> Column:
    """One value that stands for all in the same bin or period. Groups are named once they are fetched."""
    if settings.bins and isinstance(kind, types.NumericType):
        is_float32 = isinstance(kind, types.FloatType)
        edges = np.array(settings.bins, np.float32 if is_float32 else float)
        value, key = cells.cast("double"), sql.lit(float(np.nextafter(edges[0], -np.inf)))
        for edge in edges.tolist():
            key = sql.when(value >= edge, edge).otherwise(key)
        return (
            sql.when(sql.abs(value) < np.inf, key).otherwise(value).cast("float" if is_float32 else "double")
        )
    if settings.every and isinstance(kind, types.DateType | types.TimestampType | types.TimestampNTZType):
        day = cells.cast("date")
        return (day if settings.every == "day" else sql.trunc(day, settings.every)).cast("string")
    if settings.every and isinstance(kind, types.StringType):
        return sql.regexp_replace(cells, r"^(\d{4}-\d\d-\d\d)[T ].*", "$1")
    return cells


@dataclass(frozen=True)
class Grouped:
    """Rows that agree in every key are one cell."""

    frame: DataFrame
    keys: Mapping[str, Column]
    count: Column | None
    weight: Column | None

    def _cells(self) -> DataFrame:
        count, weight = (
            sql.lit(1.0) if one is None else one.cast("double") for one in (self.count, self.weight)
        )
        # A count or weight that is zero or unusable makes a cell of its own and is judged like any other.
        usable_count = (count > 0) & (count < np.inf) & (count % 1 == 0)
        usable_weight = (weight > 0) & (weight < np.inf)
        rows = self.frame.select(
            *(key.alias(f"k{at}") for at, key in enumerate(self.keys.values())),
            sql.when(usable_count, 1.0).otherwise(count).alias("count_state"),
            sql.when(usable_weight, 1.0).otherwise(weight).alias("weight_state"),
            sql.when(usable_count, count).otherwise(1.0).alias("n"),
            weight.alias("w"),
        )
        n, w, state = sql.col("n"), sql.col("w"), sql.col("count_state")
        return rows.groupBy(*rows.columns[:-2]).agg(
            sql.count("*"),
            sql.when(state == 1, sql.sum(n)).otherwise(state),
            sql.sum(n * w) / sql.sum(n),
            sql.sum(n * w * w) / sql.sum(n),
            sql.sum(n * w * w * w) / sql.sum(n),
        )

    def fits(self, bound: int) -> bool:
        return self._cells().limit(bound + 1).count() <= bound

    def fetch(self) -> Part:
        cells = self._cells()
        rows = cells.orderBy(*cells.columns[: len(self.keys) + 2]).collect()
        names = [*self.keys, None, None, CELL_ROWS, CELL_COUNT, CELL_WEIGHT, *CELL_WEIGHT_POWERS]
        columns = {
            name: _typed([row[at] for row in rows], field.dataType)
            for at, (name, field) in enumerate(zip(names, cells.schema.fields, strict=True))
            if name is not None
        }
        return from_columns(columns)


def require_numbers(name: str, kind: types.DataType, key: str) -> None:
    if not isinstance(kind, types.NumericType):
        raise ReportgenError(
            f"{key}: the Spark column {quoted(name)} holds {kind.simpleString()}. Cast it to a number."
        )


def _typed(values: list[object], kind: types.DataType) -> object:
    if isinstance(kind, types.FloatType):
        return pa.array(values, pa.float32())
    if isinstance(kind, types.ArrayType) and isinstance(kind.elementType, types.FloatType):
        return pa.array(values, pa.list_(pa.float32()))
    return values
