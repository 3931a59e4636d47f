"""A Spark DataFrame, whose rows stay on the cluster."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, TypeGuard

from reportgen.sources.formats.header import column_positions
from reportgen.sources.formats.memory import from_columns
from reportgen.sources.values.column import FIRST_ROWS, Column, Part

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_DISTINCT_VALUES = 5_000


class SparkTable:
    """It shows only a column's distinct values, which is enough to infer roles from."""

    def __init__(self, frame: "DataFrame") -> None:
        from reportgen.sources.formats.spark_faults import spark_faults

        with spark_faults():
            frame.limit(0).isEmpty()  # On a stopped session, other calls fail with a bare AssertionError.
            positions = column_positions(frame.columns)
            self.frame = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
        self.names = tuple(positions)
        self.aliases = {name: f"c{at}" for name, at in positions.items()}
        """Plain names, since Spark reads a dot in a name as a path."""

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        return {name: self._distinct(name) for name in names}

    def _distinct(self, name: str) -> Column:
        rows = self.frame.select(self.aliases[name]).distinct().limit(_DISTINCT_VALUES).collect()
        return _column(name, [cell for (cell,) in rows])

    def value_counts(self, name: str) -> tuple[Column, list[int]] | None:
        """The distinct values and how many rows hold each. None if there are too many to fetch."""
        rows = self.frame.groupBy(self.aliases[name]).count().limit(_DISTINCT_VALUES + 1).collect()
        if not 0 < len(rows) <= _DISTINCT_VALUES:
            return None
        return _column(name, [cell for cell, _ in rows]), [count for _, count in rows]

    def where(self, name: str, values: Sequence[object]) -> "SparkTable":
        cells, chosen = self.frame[self.aliases[name]], copy(self)
        is_chosen = cells.isin([value for value in values if value is not None])
        chosen.frame = self.frame.where(is_chosen | cells.isNull() if None in values else is_chosen)
        return chosen

    def first_rows(self, names: Sequence[str]) -> list[Column]:
        rows = self.frame.select(*(self.aliases[name] for name in names)).limit(FIRST_ROWS).collect()
        return [_column(name, [row[at] for row in rows]) for at, name in enumerate(names)]


def _column(name: str, cells: list[Any]) -> Column:
    values = [list(cell.toArray()) if hasattr(cell, "toArray") else cell for cell in cells]
    return from_columns({name: values}).read([name])[name]


def is_spark_frame(table: object) -> TypeGuard["DataFrame"]:
    is_pyspark = any(kind.__module__.partition(".")[0] == "pyspark" for kind in type(table).__mro__)
    return is_pyspark and hasattr(table, "sparkSession")


def spark_table(parts: Mapping[str, Part]) -> SparkTable | None:
    return next((part for part in parts.values() if isinstance(part, SparkTable)), None)
