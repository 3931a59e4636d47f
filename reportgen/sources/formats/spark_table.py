"""Look at a Spark DataFrame without fetching its rows, and report its failures in one line."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from typing import TYPE_CHECKING, Any, TypeGuard

from reportgen.errors import ReportgenError
from reportgen.sources.formats.in_memory import from_columns
from reportgen.sources.values.column import FIRST_ROWS, Column, TablePart, column_positions

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_DISTINCT_VALUES = 5_000
_LONGEST_REASON = 400


class SparkTable:
    """A Spark DataFrame. Reading a column gives only its distinct values, which is enough to infer roles."""

    def __init__(self, frame: "DataFrame") -> None:
        with spark_faults():
            # This call fails clearly on a stopped session, where others raise a bare AssertionError.
            frame.limit(0).isEmpty()
            positions = column_positions(frame.columns)
            self.frame = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
        self.names = tuple(positions)
        self.aliases = {name: f"c{at}" for name, at in positions.items()}
        """Each column has a plain name in `frame`, since Spark reads a dot in a name as a path."""

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        return {name: self._distinct(name) for name in names}

    def _distinct(self, name: str) -> Column:
        rows = self.frame.select(self.aliases[name]).distinct().limit(_DISTINCT_VALUES).collect()
        return _column(name, [cell for (cell,) in rows])

    def value_counts(self, name: str) -> tuple[Column, list[int]] | None:
        """Return the distinct values and how many rows hold each, or None if there are too many to fetch."""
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
    """Recognise a classic or a Spark Connect DataFrame without importing pyspark, which is optional."""
    return hasattr(type(table), "sparkSession")


def spark_table(parts: Mapping[str, TablePart]) -> SparkTable | None:
    return next((part for part in parts.values() if isinstance(part, SparkTable)), None)


@contextmanager
def spark_faults() -> Iterator[None]:
    """Turn a failure of Spark into a message of one line, in place of a Java stack trace."""
    from pyspark.errors import PySparkException

    try:
        from py4j.protocol import Py4JError  # type: ignore[import-untyped]
    except ImportError:  # A client for Spark Connect comes without py4j.
        Py4JError = PySparkException  # noqa: N806
    try:
        yield
    except (PySparkException, Py4JError, ConnectionError) as error:
        raise ReportgenError(
            f"Spark could not count the rows: {_reason(error)[:_LONGEST_REASON].rstrip('.')}. Check that its "
            "session is running and that the DataFrame can be computed. Spark's log has the whole error."
        ) from None


def _reason(error: Exception) -> str:
    from pyspark.errors import PythonException

    # Java wraps the real cause in "Job aborted", while Python names it on a traceback's last line.
    cause = getattr(error, "java_exception", None)
    while cause is not None and cause.getCause() is not None and not _is_spark_message(cause.getMessage()):
        cause = cause.getCause()
    lines = (str(error) if cause is None else cause.toString()).strip().splitlines() or [repr(error)]
    return lines[-1 if isinstance(error, PythonException) else 0].strip()


def _is_spark_message(message: str | None) -> bool:
    """Spark's own messages, which name the file or the value at fault, start with an [ERROR_CLASS]."""
    return (message or "").startswith("[")
