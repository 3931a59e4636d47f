"""Reduce a binary classifier with too many distinct scores, by putting its score on a grid."""

from dataclasses import replace

from pyspark.sql import Column, types
from pyspark.sql import functions as sql

from reportgen.errors import ReportgenError, listed
from reportgen.settings.model import Settings
from reportgen.sources.classification.classes import (
    class_order,
    classes_seen,
    declared_classes,
    read_true_labels,
    settle_classes,
)
from reportgen.sources.column_names import confidence_partner
from reportgen.sources.pipeline import Reading
from reportgen.sources.roles import OutputColumns, Roles
from reportgen.sources.spark import score_grid
from reportgen.sources.spark.cells import Grouped, SparkColumns, read_cells, too_fine


def read_one_score(columns: SparkColumns, settings: Settings) -> Reading:
    roles, keys, scores = columns.roles, columns.labels(), {}
    for model, output in columns.roles.outputs.items():
        keys |= columns.named([*filter(None, [output.predicted])], output.key)
        if output.score is not None:
            name, score, positive = _positive_score(columns, output)
            roles = replace(roles.with_output(model, score=name), positive=roles.positive or positive)
            # Low scores are flagged at or below a threshold, so they are rounded up.
            scores[model] = name, score, -1 if settings.flags_low_scores(model) else 1
    label = columns.column(columns.label, "data.label")
    fixed = score_grid.fixed_points(settings, roles.threshold)
    points = {
        model: score_grid.quantiles(columns.rows, sign * score, label)
        for model, (_, score, sign) in scores.items()
    }

    def plan(every: int) -> tuple[Grouped, Roles] | None:
        for model, (name, score, sign) in scores.items():
            wanted = [
                sign * each for each in (*fixed, *score_grid.even_in_odds(roles.outputs[model].scale, every))
            ]
            float32 = columns.is_float32(score)
            rounded = score_grid.rounded_down(
                sign * score, score_grid.grid_points(points[model], every, wanted, float32=float32)
            )
            keys[name] = (sign * rounded).cast("float" if float32 else "double")
        grouped, of_cells = columns.grouped(keys)
        return (grouped, of_cells) if grouped.fits() else None

    grouped, of_cells = score_grid.finest(plan)
    of_cells = replace(of_cells, outputs=roles.outputs, positive=roles.positive)
    reading = read_cells(grouped.fetch(), columns.frame, of_cells)
    grids = {
        model: score_grid.grid_of(grouped, score, keys[name], reading.predictions.outputs[model].scale)
        for model, (name, score, _) in scores.items()
    }
    return replace(reading, predictions=replace(reading.predictions, grids=grids))


def _positive_score(columns: SparkColumns, output: OutputColumns) -> tuple[str, Column, str | None]:
    """Return the column name and the expression of the positive class's score.

    The third value is the positive class, if the score was picked from a pair.
    """
    roles, frame, key, score = columns.roles, columns.frame, f"{output.key}.score", output.score
    labels = read_true_labels(frame, roles, declared_classes(roles))
    found, name = classes_seen(labels, roles), frame.resolve(output.columns[0], key)
    cells = columns.column(name, output.key)
    is_vector = isinstance(columns.kind(cells), types.ArrayType)
    if is_vector and columns.width(output) == 1:
        cells, is_vector = sql.try_element_at(cells, sql.lit(1)), False
    names = list(score) if isinstance(score, dict) else class_order(roles) or ("0", "1")
    if len(found) > 2 or len(names) > 2:
        raise too_fine(key, "one score for more than two classes", "Give a score for each class, or none.")
    if isinstance(score, str) and not is_vector:
        columns.numbers(name, key, cells)
        partner = confidence_partner(frame.table.names, name, columns.label)
        if output.scale == "confidence" or (
            partner and (partner[0].confidence == "always" or not columns.any(cells < 0.5))
        ):
            raise too_fine(key, "a confidence", "Give the positive class's probability instead.")
        return name, cells, None
    classes = settle_classes(names, roles.positive, labels.column)
    if None in classes.positions(found):
        raise ReportgenError(
            f"{labels.column.title}: the labels are {listed(found)}, but the scores are for "
            f"{listed(names)}. Name the classes in data.classes or {key}."
        )
    at = names.index(classes.names[1])
    if isinstance(score, dict):
        name = frame.resolve(score[names[at]], key)
        both = [columns.numbers(one, key) for one in score.values()]
    else:
        both = [columns.numbers(name, key, sql.try_element_at(cells, sql.lit(n))) for n in (1, 2)]
    # A row that lacks either of the two scores counts as having no score.
    total = both[0] + both[-1]
    cells = sql.when(total.isNotNull() & ~sql.isnan(total), both[at])
    if output.scale not in (None, "probability") or columns.any(
        (cells < 0) | ((cells > 1) & ~sql.isnan(cells))
    ):
        raise too_fine(key, "two scores that are not probabilities", "Give their difference instead.")
    return name, cells, classes.names[1]
