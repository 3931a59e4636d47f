"""Round scores down to a grid, so that any number of rows makes a table of counts of bounded size."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from reportgen.errors import ReportgenError
from reportgen.settings.model import DEFAULT_THRESHOLDS, Settings
from reportgen.sources.spark import cells
from reportgen.sources.weights_and_costs import CELL_COUNT, CELL_WEIGHT
from reportgen.stats.arrays import Floats
from reportgen.stats.score_grid import Grid

QUANTILES = 2048
_ACCURACY = 20_000
# The grid takes every quantile, then every fourth and so on, until the cells fit.
_COARSENESS = (1, 4, 16, 32, 64)
_LOGITS = np.arange(-40 * 16, 40 * 16 + 1) / 16

Plan = TypeVar("Plan")


def finest(plan: Callable[[int], Plan | None]) -> Plan:
    """Return the plan with the finest grid that fits.

    `plan` takes the number of quantiles in one step of the grid, and returns None if there are too many
    cells.
    """
    for every in _COARSENESS:
        if (found := plan(every)) is not None:
            return found
    raise ReportgenError(
        f"slices: their groups make more than {cells.MAX_CELLS:,} combinations with the labels and outputs, "
        "too many to fetch from Spark. Use fewer slices, or coarser ones."
    )


def fixed_points(settings: Settings, from_file: float | None) -> list[float]:
    """Return every threshold that the evaluation may use, each of which must be a point of the grid."""
    own = settings.champion.thresholds.values() if settings.champion else ()
    asked = [*(settings.thresholds.values() or [from_file]), *own, settings.abstain_below]
    return [*(one for one in asked if isinstance(one, float)), *DEFAULT_THRESHOLDS, 0.0, 1.0]


def even_in_odds(scale: str | None, every: int) -> Floats:
    """Return grid points that are evenly spaced in log odds.

    Quantiles alone leave wide bins at both ends, where log loss changes fastest.
    """
    logits = _LOGITS[:: -(-every // 4)]
    return logits if scale == "logit" else 1 / (1 + np.exp(-logits))


def quantiles(frame: DataFrame, score: Column, label: Column) -> list[Floats]:
    """Return the quantiles of all scores and of each label's, so that rare positives get grid points too."""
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
    """Merge quantiles and thresholds into one grid.

    A threshold is rounded to the precision of the score, as it is when the two are compared.
    """
    with np.errstate(over="ignore"):
        fixed = np.array(list(thresholds), np.float32 if float32 else float)
    points = np.concatenate([fixed[np.isfinite(fixed)], *(one[::every] for one in by_label)], dtype=float)
    return np.unique(points[points >= min((one[0] for one in by_label), default=-np.inf)])


def grid_of(rows: cells.Grouped, exact: Column, rounded: Column, scale: str | None) -> Grid:
    """Fetch the mean, lowest and highest score in each bin of the grid, over all labels and groups."""
    score = exact.cast("double")
    ends = {"low": -score, "high": score}
    found = replace(rows, keys={"point": rounded}, shown={}, averaged={"mean": score}, largest=ends).fetch()
    point, mean, low, high = (np.array(found[name], float) for name in ("point", "mean", "low", "high"))
    # Rows with an unusable weight are cells of their own, which come out as repeats of a point.
    used = np.isfinite(point) & (np.array(found[CELL_COUNT], float) * np.array(found[CELL_WEIGHT], float) > 0)
    grid = np.array([point, mean.clip(-low, high), -low, high])[:, used]
    return Grid(*(grid.clip(0, 1) if scale == "probability" else grid))


def rounded_down(score: Column, points: Floats) -> Column:
    """Round each score down to a grid point, by a binary search in SQL.

    A null or infinite score stays as it is, to be refused or dropped later.
    """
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
