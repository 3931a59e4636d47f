"""Reduce a multiclass model with too many distinct scores, by putting each class's score on a grid.

One grid over all classes at once would have too many cells. But every figure depends only on how each class's
score is spread within a cell of label, prediction and groups. So those histograms are fetched, and rows are
made to match them. Only the intervals depend on which scores share a row, so scores are paired in the way
that widens the intervals.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pyspark.sql import Column, types
from pyspark.sql import functions as sql

from reportgen.predictions import CANDIDATE, Predictions
from reportgen.settings.model import Settings
from reportgen.sources.classification.classes import Classes, class_order
from reportgen.sources.classification.model_outputs import OVERSHOOT, rounding_of_sum
from reportgen.sources.pipeline import Reading
from reportgen.sources.roles import OutputColumns
from reportgen.sources.spark import cells, score_grid
from reportgen.sources.spark.cells import Grouped, SparkColumns, read_cells, too_fine
from reportgen.sources.weights_and_costs import CELL_ROWS
from reportgen.stats.arrays import Floats, Indices

# Each row that is made up has a score for every class, so many classes leave room for fewer rows.
_SCORES_PER_CELL = 40


class _Histograms(NamedTuple):
    """One model's counts of rows by cell, class and rounded score, sorted in that order."""

    cell: Indices
    position: Indices
    score: Floats
    rows: Indices


def has_many_scores(columns: SparkColumns) -> bool:
    return any(columns.width(output) > 2 for output in columns.roles.outputs.values())


def read_class_scores(columns: SparkColumns, settings: Settings) -> Reading:
    roles = columns.roles
    if roles.count:
        raise too_fine("data.count", "counted scores for each class", "Give one row for each case.")
    vectors = {model: _vector(columns, one) for model, one in roles.outputs.items() if one.score is not None}
    width = max(columns.width(output) for output in roles.outputs.values())
    keys, shown = columns.labels(), dict[str, Column]()
    for output in roles.outputs.values():
        shown |= columns.named([name for name in output.columns if name != output.predicted], output.key)
        keys |= columns.named([*filter(None, [output.predicted])], output.key)
    for model, vector in vectors.items():
        keys[f"({model})"] = _score_signature(vector, width)
    if roles.weight:
        keys["(each weight)"] = columns.numbers(roles.weight, "data.weight")
    grouped, of_cells = columns.grouped(keys, shown)
    if not grouped.fits():
        raise too_fine(
            "data", "so many classes, groups and weights", "Use fewer slices, or round the weights."
        )
    cell = sql.xxhash64(
        sql.to_json(sql.struct(*(key.alias(f"k{at}") for at, key in enumerate(grouped.keys.values()))))
    )
    fetched = replace(grouped, keys={**grouped.keys, "(cell)": cell}).fetch()
    reading = read_cells(fetched, columns.frame, of_cells)
    ids = np.array(fetched["(cell)"])[reading.kept]
    fixed, histograms, grids = score_grid.fixed_points(settings, roles.threshold), {}, {}
    for model, vector in vectors.items():
        rows = replace(
            grouped, frame=columns.rows.select("*", sql.posexplode(vector).alias("at", "score")), shown={}
        )
        score, scale = sql.col("score"), reading.predictions.outputs[model].scale
        rounded, counted = _counted(rows, cell, fixed, width * len(vectors) ** 2)
        grids[model] = score_grid.grid_of(rows, score, rounded, scale)
        given = roles.outputs[model].score
        names = list(given) if isinstance(given, dict) else class_order(roles) or [*map(str, range(width))]
        found = _histograms(counted, ids, np.array(Classes(reading.predictions.classes).positions(names)))
        histograms[model] = found._replace(score=found.score.clip(0, 1)) if scale == "probability" else found
    return replace(
        reading, predictions=replace(_rows_from_histograms(reading.predictions, histograms), grids=grids)
    )


def _vector(columns: SparkColumns, output: OutputColumns) -> Column:
    key = f"{output.key}.score"
    if output.scale == "logit" or columns.width(output) == 1:
        raise too_fine(key, "logits or one score for many classes", "Give each class's probability.")
    if isinstance(output.score, dict):
        return sql.array(*(columns.numbers(name, key) for name in output.score.values()))
    vector = columns.column(output.columns[0], key)
    columns.numbers(output.columns[0], key, sql.try_element_at(vector, sql.lit(1)))
    return vector


def _score_signature(vector: Column, width: int) -> Column:
    """Return a key that rows share if they have the same top class and pass or fail the same checks.

    One row of each cell can then be validated in place of all.
    """
    scores = vector.cast("array<double>")
    lowest, highest = sql.array_min(scores), sql.array_max(scores)
    total = sql.aggregate(scores, sql.lit(0.0), lambda so_far, score: so_far + score)
    return sql.to_json(
        sql.struct(
            sql.transform(scores, lambda score: score == highest).alias("top"),
            sql.when(sql.abs(total) < np.inf, sql.abs(total - 1) > rounding_of_sum(width)).alias(
                "misses_one"
            ),
            sql.isnan(total).alias("has_gap"),
            ((lowest < 0) | (highest > 1)).alias("overshoots"),
            ((lowest < -OVERSHOOT) | (highest > 1 + OVERSHOOT)).alias("is_raw"),
        )
    )


def _counted(rows: Grouped, cell: Column, fixed: list[float], scores_a_row: int) -> tuple[Column, Grouped]:
    """Count the rows by cell, class and rounded score.

    All classes share one grid, so that their scores can be pooled.
    """
    score = sql.col("score")
    float32 = isinstance(rows.frame.schema["score"].dataType, types.FloatType)
    points = score_grid.quantiles(rows.frame, score, score > 0.5)
    room = min(cells.MAX_CELLS, cells.MAX_CELLS * _SCORES_PER_CELL // scores_a_row)

    def plan(every: int) -> tuple[Column, Grouped] | None:
        wanted = [*fixed, *score_grid.even_in_odds("probability", every)]
        rounded = score_grid.rounded_down(
            score, score_grid.grid_points(points, every, wanted, float32=float32)
        )
        rounded = rounded.cast("float" if float32 else "double")
        counted = Grouped(rows.frame, {"cell": cell, "at": sql.col("at"), "score": rounded})
        return (rounded, counted) if counted.fits(room) else None

    return score_grid.finest(plan)


def _histograms(counted: Grouped, ids: Indices, positions: Indices) -> _Histograms:
    found = counted.fetch()
    kept, order = np.isin(found["cell"], ids), np.argsort(ids)
    cell, at, score, rows = (np.array(found[name])[kept] for name in ("cell", "at", "score", CELL_ROWS))
    cell, position = order[np.searchsorted(ids, cell, sorter=order)], positions[at]
    score = score if score.dtype == np.float32 else score.astype(float)
    order = np.lexsort((score, position, cell))
    return _Histograms(cell[order], position[order], score[order], rows[order])


def _rows_from_histograms(read: Predictions, histograms: dict[str, _Histograms]) -> Predictions:
    """Make weighted rows that have exactly the fetched histograms.

    Within a cell, the candidate's best scores are paired with the champion's worst, which gives the widest
    intervals.
    """
    ends = {}
    for model, (cell, position, score, rows) in histograms.items():
        falls = (position == read.label[cell]) == (model == CANDIDATE)
        for at in range(len(read.classes)):
            own = np.flatnonzero(position == at)
            own = own[np.lexsort((np.where(falls[own], -score[own], score[own]), cell[own]))]
            ends[model, at] = np.cumsum(rows[own]), score[own]
    edges = np.unique(np.concatenate([end for end, _ in ends.values()]))
    assert read.sample.count is not None
    made = read.take(cell_of := np.searchsorted(np.cumsum(read.sample.count), edges), read.outputs)
    outputs = dict(made.outputs)
    for model in histograms:
        of_classes = (ends[model, at] for at in range(len(read.classes)))
        score = np.column_stack([values[np.searchsorted(end, edges)] for end, values in of_classes])
        outputs[model] = outputs[model]._replace(score=score)
    slices = {name: replace(one, index=one.index[cell_of]) for name, one in read.slices.items()}
    sample = replace(made.sample, count=np.diff(edges, prepend=0).astype(float))
    return replace(made, outputs=outputs, slices=slices, sample=sample)
