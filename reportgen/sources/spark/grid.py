"""Rounding scores down to a grid, so that any number of rows makes a bounded table of counts."""

from collections.abc import Iterable, Sequence

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from reportgen.stats.arrays import Floats

QUANTILES = 2048
_ACCURACY = 20_000


def quantiles(frame: DataFrame, score: Column, label: Column) -> list[Floats]:
    """Of all scores and of each label's, from the lowest to the highest. Rare positives get their share."""
    value = sql.col("score")
    finite = frame.select(score.cast("double").alias("score"), label.alias("label")).where(
        sql.abs(value) < np.inf
    )
    shares = sql.expr(f"array({', '.join(f'{step / QUANTILES}D' for step in range(1, QUANTILES))})")
    inner = sql.percentile_approx(value, shares, _ACCURACY)
    points = sql.concat(sql.array(sql.min(value)), inner, sql.array(sql.max(value)))
    return [np.array(row[-1]) for row in finite.rollup("label").agg(points).collect()]


def grid_points(
    by_label: Sequence[Floats], every: int, thresholds: Iterable[float], *, float32: bool
) -> Floats:
    """Thresholds join in the score's stored precision, which is how they are compared."""
    with np.errstate(over="ignore"):
        fixed = np.array(list(thresholds), np.float32 if float32 else float)
    return np.unique(
        np.concatenate([fixed[np.isfinite(fixed)], *(one[::every] for one in by_label)], dtype=float)
    )


def rounded_down(score: Column, points: Floats) -> Column:
    """A binary search in SQL. What is null or not finite stays as it is, to be refused or dropped later."""
    steps = len(points).bit_length()
    padded = [*map(repr, points.tolist()), *["Infinity"] * (2**steps - len(points))]
    grid = sql.split(sql.lit(",".join(padded)), ",").cast("array<double>")
    value = score.cast("double")
    position = sql.aggregate(
        sql.array(*(sql.lit(2**step) for step in reversed(range(steps)))),
        sql.lit(1),
        lambda at, step: sql.when(sql.element_at(grid, at + step) <= value, at + step).otherwise(at),
    )
    return sql.when(sql.abs(value) < np.inf, sql.element_at(grid, position)).otherwise(value)
