"""Group a Spark DataFrame into cells of like rows, and fetch the cells as a small table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.data_sections import SliceSettings
from reportgen.sources.formats.in_memory import from_columns
from reportgen.sources.formats.spark_table import SparkTable
from reportgen.sources.formats.table import Table
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.pipeline import Reading, read_predictions
from reportgen.sources.roles import OutputColumns, Roles
from reportgen.sources.task_readers import reader_for
from reportgen.sources.weights_and_costs import CELL_COUNT, CELL_ROWS, CELL_WEIGHT, CELL_WEIGHT_POWERS

MAX_CELLS = 500_000


def slice_key(cells: Column, kind: types.DataType, settings: SliceSettings) -> Column:
    """Return an expression with one value for all the rows in a bin or period.

    The groups are named later, once the cells are fetched.
    """
    if settings.bins and isinstance(kind, types.NumericType):
        is_float32 = isinstance(kind, types.FloatType)
        edges = np.array(settings.bins, np.float32 if is_float32 else float)
        value = cells.cast("double")
        # The CASE is kept flat, as Spark Connect cannot send an expression that is nested some 45 deep.
        key = sql.when(value.isNull() | ~(sql.abs(value) < np.inf), value)
        for edge in reversed(edges.tolist()):
            key = key.when(value >= edge, edge)
        lowest = float(np.nextafter(edges[0], -np.inf))
        return key.otherwise(lowest).cast("float" if is_float32 else "double")
    if settings.every and isinstance(kind, types.DateType | types.TimestampType | types.TimestampNTZType):
        day = cells.cast("date")
        return (day if settings.every == "day" else sql.trunc(day, settings.every)).cast("string")
    if settings.every and isinstance(kind, types.StringType):
        return sql.regexp_replace(cells, r"^(\d{4}-\d\d-\d\d)[T ].*", "$1")
    return cells


@dataclass(frozen=True)
class Grouped:
    """A plan for grouping a DataFrame, in which the rows that agree in every key make one cell."""

    frame: DataFrame
    keys: Mapping[str, Column]
    count: Column | None = None
    weight: Column | None = None
    shown: Mapping[str, Column] = field(default_factory=dict)
    """These columns are taken from one row of each cell, drawn in proportion to its weight."""
    averaged: Mapping[str, Column] = field(default_factory=dict)
    largest: Mapping[str, Column] = field(default_factory=dict)

    def fits(self, room: int | None = None) -> bool:
        most = room or MAX_CELLS
        return self._cells().limit(most + 1).count() <= most

    def fetch(self) -> dict[str, pa.Array | list[Any]]:
        cells = self._cells()
        rows = cells.orderBy(*cells.columns[: len(self.keys) + 2]).collect()
        sample = [CELL_ROWS, CELL_COUNT, CELL_WEIGHT, *CELL_WEIGHT_POWERS]
        names = [*self.keys, None, None, *sample, *self.shown, *self.averaged, *self.largest]
        return {
            name: _typed([row[at] for row in rows], column.dataType)
            for at, (name, column) in enumerate(zip(names, cells.schema.fields, strict=True))
            if name is not None
        }

    def _cells(self) -> DataFrame:
        count, weight = (
            sql.lit(1.0) if one is None else one.cast("double") for one in (self.count, self.weight)
        )
        # A zero or unusable count or weight gets a cell of its own, so that the usual reader deals with it.
        usable_count = (count > 0) & (count < np.inf) & (count % 1 == 0)
        usable_weight = (weight > 0) & (weight < np.inf)
        keys = [
            *(key.alias(f"k{at}") for at, key in enumerate(self.keys.values())),
            sql.when(usable_count, 1.0).otherwise(count).alias("count_state"),
            sql.when(usable_weight, 1.0).otherwise(weight).alias("weight_state"),
        ]
        n = sql.when(usable_count, count).otherwise(1.0)
        mass = n * sql.when(usable_weight, weight).otherwise(1.0)
        # Each row draws an exponential waiting time with its weight as the rate. The row with the shortest
        # time in a cell is then a random draw in proportion to weight.
        rows = self.frame.select("*", *keys, (-sql.log1p(-sql.rand(0)) / mass).alias("clock"))
        state = sql.col("count_state")
        return rows.groupBy(*rows.columns[-len(keys) - 1 : -1]).agg(
            sql.count("*"),
            sql.when(state == 1, sql.sum(n)).otherwise(state),
            *(sql.sum(n * weight**power) / sql.sum(n) for power in (1, 2, 3)),
            *(sql.min_by(one, "clock") for one in self.shown.values()),
            *(sql.sum(mass * one) / sql.sum(mass) for one in self.averaged.values()),
            *map(sql.max, self.largest.values()),
        )


def too_fine(key: str, what: str, remedy: str) -> ReportgenError:
    return ReportgenError(
        f"{key}: the Spark DataFrame has more than {MAX_CELLS:,} distinct rows, and {what} cannot be put on "
        f"a grid. {remedy}"
    )


def read_cells(cells: Mapping[str, Any], like: Frame, roles: Roles) -> Reading:
    frame = frame_of(cells, like)
    return read_predictions(Cases(frame, frame, are_cells=True), roles, reader_for(roles.task))


def frame_of(cells: Mapping[str, Any], like: Frame) -> Frame:
    frame = Frame(Table(like.table.origin, {"cells": from_columns(cells)}))
    # Messages say "some row", since a cell's number would mean nothing to the user.
    return frame.then(lambda column: replace(column, place=lambda _: "some row"))


def _typed(values: list[object], kind: types.DataType) -> pa.Array | list[Any]:
    if isinstance(kind, types.FloatType):
        return pa.array(values, pa.float32())
    if isinstance(kind, types.ArrayType) and isinstance(kind.elementType, types.FloatType):
        return pa.array(values, pa.list_(pa.float32()))
    return values


class SparkColumns:
    """A Spark DataFrame's columns by their roles, and the grouping keys that every reduction shares."""

    def __init__(self, roles: Roles, frame: Frame, spark: SparkTable) -> None:
        self.roles, self.frame, self._aliases = roles, frame, spark.aliases
        self.rows: DataFrame = spark.frame
        self.label = frame.resolve(roles.label, "data.label")

    def column(self, name: str, key: str) -> Column:
        cells = sql.col(self._aliases[self.frame.resolve(name, key)])
        kind = self.kind(cells)
        if isinstance(kind, types.UserDefinedType):
            from pyspark.ml.functions import vector_to_array

            return vector_to_array(cells)
        if isinstance(kind, types.StructType | types.MapType):
            raise ReportgenError(
                f"{key}: the Spark column {quoted(name)} is nested. Select the field you need."
            )
        return cells

    def named(self, names: list[str], key: str) -> dict[str, Column]:
        """Return these columns, keyed by the DataFrame's own spelling of their names."""
        return {self.frame.resolve(name, key): self.column(name, key) for name in names}

    def numbers(self, name: str, key: str, cells: Column | None = None) -> Column:
        cells = self.column(name, key) if cells is None else cells
        if not isinstance(kind := self.kind(cells), types.NumericType):
            raise ReportgenError(
                f"{key}: the Spark column {quoted(name)} holds {kind.simpleString()}. Cast it to a number."
            )
        return cells

    def kind(self, cells: Column) -> types.DataType:
        return self.rows.select(cells).schema[0].dataType

    def width(self, output: OutputColumns) -> int:
        """Return how many scores a row holds for this model."""
        if not isinstance(output.score, str):
            return len(output.score or ())
        vector = self.column(output.score, f"{output.key}.score")
        if not isinstance(self.kind(vector), types.ArrayType):
            return 1
        return int(self.rows.agg(sql.max(sql.size(vector))).collect()[0][0] or 0)

    def is_float32(self, cells: Column) -> bool:
        return isinstance(self.kind(cells), types.FloatType)

    def any(self, condition: Column) -> bool:
        return not self.rows.where(condition).isEmpty()

    def labels(self) -> dict[str, Column]:
        return self.named(self.roles.label_columns, "data.label")

    def grouped(
        self, keys: Mapping[str, Column], shown: Mapping[str, Column] | None = None
    ) -> tuple[Grouped, Roles]:
        """Group by these keys and by the slices. Also return the roles for reading the fetched cells."""
        roles, keys, slices = self.roles, dict(keys), {}
        for name, one in roles.slices.items():
            cells = self.column(one.column, f"slices.{name}.column")
            fetched_as = self.frame.resolve(one.column, name)
            while fetched_as in keys or fetched_as in (shown or ()):
                fetched_as += "'"
            keys[fetched_as] = slice_key(cells, self.kind(cells), one)
            slices[name] = one.model_copy(update={"column": fetched_as})
        count, weight = (
            self.numbers(name, key) if name else None
            for name, key in ((roles.count, "data.count"), (roles.weight, "data.weight"))
        )
        of_cells = replace(
            roles, id=None, slices=slices, count=CELL_COUNT, weight=roles.weight and CELL_WEIGHT
        )
        return Grouped(self.rows, keys, count, weight, shown or {}), of_cells
