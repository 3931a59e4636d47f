"""Draw single rows with their dates from Spark, since cells of many rows hide streaks of errors."""

from copy import copy
from dataclasses import replace

from pyspark.sql import Column
from pyspark.sql import functions as sql

from reportgen.predictions import Predictions
from reportgen.sources.frame import Cases
from reportgen.sources.pipeline import read_predictions
from reportgen.sources.spark.cells import SparkColumns, frame_of
from reportgen.sources.task_readers import reader_for
from reportgen.sources.values.dates import read_moments

MOST_ROWS = 100_000
_ROW, _DATE = "reportgen row", "reportgen date"


def dated_rows(columns: SparkColumns, keys: dict[str, Column], date: str, like: Predictions) -> Predictions:
    """Return all the rows, or a random 100,000 or so. `keys` are the columns of their labels and outputs."""
    drawn = copy(columns)
    share = min(MOST_ROWS / columns.rows.count(), 1.0)
    drawn.rows = columns.rows.sample(fraction=share, seed=0).withColumn(
        _ROW, sql.monotonically_increasing_id()
    )
    grouped, roles = drawn.grouped({_ROW: sql.col(_ROW), _DATE: columns.column(date, "data.date"), **keys})
    frame = frame_of(grouped.fetch(), columns.frame)
    reading = read_predictions(Cases(frame, frame, are_cells=True), roles, reader_for(roles.task), like)
    times, _ = read_moments(frame.column(_DATE, "data.date"), roles.date_format)
    return replace(reading.predictions, times=times[reading.kept])
