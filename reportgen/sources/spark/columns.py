"""A Spark DataFrame's columns by their roles, and the keys that every way of reducing it shares."""

from collections.abc import Mapping
from dataclasses import replace

from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from reportgen.errors import ReportgenError, quoted
from reportgen.sources.columns.frame import Frame
from reportgen.sources.columns.roles import OutputColumns, Roles
from reportgen.sources.formats.spark import SparkTable
from reportgen.sources.spark.cells import Grouped, slice_key
from reportgen.sources.weights_and_costs import CELL_COUNT, CELL_WEIGHT


class SparkColumns:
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
        """By the DataFrame's own spelling."""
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
        """How many scores a row holds."""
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
        """By these keys and the slices. The roles are those of the cells' columns."""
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
