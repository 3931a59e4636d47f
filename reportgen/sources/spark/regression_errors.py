"""Reduce a regression with too many distinct rows by summing up cells of similar errors on the cluster."""

from dataclasses import replace

import numpy as np
from pyspark.sql import Column
from pyspark.sql import functions as sql

from reportgen.predictions import CANDIDATE
from reportgen.settings.criteria import Tolerance
from reportgen.settings.model import Settings
from reportgen.sources.pipeline import Reading
from reportgen.sources.regression_reader import predicted_column
from reportgen.sources.roles import Roles
from reportgen.sources.spark import score_grid
from reportgen.sources.spark.cells import Grouped, SparkColumns, read_cells
from reportgen.stats.arrays import Floats
from reportgen.stats.score_grid import Summaries

# Labels only shape the charts, so their grid is coarser than that of the errors.
_LABEL_COARSENESS = 16


def read_errors(columns: SparkColumns, settings: Settings) -> Reading:
    roles, named = columns.roles, {columns.label: "data.label"}
    named |= dict(map(predicted_column, roles.outputs.values()))
    named |= dict.fromkeys(_ends(roles), "data.interval")
    shown = {columns.frame.resolve(name, key): columns.numbers(name, key) for name, key in named.items()}
    label = shown[columns.label].cast("double")
    errors = {
        model: columns.column(*predicted_column(one)).cast("double") - label
        for model, one in roles.outputs.items()
    }
    keys = {
        f"({name} is usable)": sql.when(sql.abs(one) < np.inf, 0.0).otherwise(one)
        for name, one in shown.items()
    }
    keys["(special label)"] = sql.when(label.isin(0.0, *_numbers(roles.ignore_labels)), label)
    keys |= _hits(columns, settings, label, errors)
    of_label, *of_sizes = (
        score_grid.quantiles(columns.rows, one, sql.lit(0))[:1]
        for one in (label, *map(sql.abs, errors.values()))
    )

    def plan(every: int) -> tuple[Grouped, Roles] | None:
        points = score_grid.grid_points(of_label, every * _LABEL_COARSENESS, [], float32=False)
        keys["(label bin)"] = score_grid.rounded_down(label, points)
        for (model, error), sizes in zip(errors.items(), of_sizes, strict=True):
            points = score_grid.grid_points(sizes, every, _along_the_tail(sizes, every), float32=False)
            keys[f"({model} error bin)"] = score_grid.rounded_down(sql.abs(error), points)
        found = columns.grouped(keys, shown)
        return found if found[0].fits() else None

    grouped, of_cells = score_grid.finest(plan)
    # Squares are taken about a middling label, so that they lose no digits when the labels are large.
    centre = float(np.median(of_label)) if of_label else 0.0
    fetched = _summed(grouped, columns, label, centre, errors).fetch()
    reading = read_cells(fetched, columns.frame, of_cells)
    summaries = {}
    for model in errors:
        kept = {
            name: np.nan_to_num(np.array(fetched[f"({model} {name})"], float)[reading.kept])
            for name in Summaries._fields
        }
        found = Summaries(**kept)
        variance = np.maximum(found.label_variance - found.label**2, 0)
        summaries[model] = found._replace(
            label=centre + found.label, label_variance=variance, smallest=-found.smallest
        )
    return replace(reading, predictions=replace(reading.predictions, summaries=summaries))


def _ends(roles: Roles) -> tuple[str, ...]:
    return (roles.interval.low, roles.interval.high) if roles.interval else ()


def _hits(
    columns: SparkColumns, settings: Settings, label: Column, errors: dict[str, Column]
) -> dict[str, Column]:
    """Return whether each row is within its interval and the tolerance.

    Grouping by these keeps their shares exact.
    """
    roles, keys = columns.roles, dict[str, Column]()
    if roles.interval:
        low, high = (columns.column(name, "data.interval") for name in _ends(roles))
        keys |= {"(covered)": label.between(low, high), "(crossed)": low > high}
    if settings.tolerance is not None:
        for model, error in errors.items():
            sides = ((columns.label, "data.label"), predicted_column(roles.outputs[model]))
            is_single = any(columns.is_float32(columns.column(*side)) for side in sides)
            precision = float(np.finfo(np.float32 if is_single else float).eps)
            keys[f"({model} is close)"] = Tolerance.of(settings.tolerance).holds(
                sql.abs(error), sql.abs(label), precision
            )
    return keys


def _summed(
    grouped: Grouped, columns: SparkColumns, label: Column, centre: float, errors: dict[str, Column]
) -> Grouped:
    """Add an aggregate for each field of each model's `Summaries`.

    The label's mean and mean square are taken about `centre`, and the caller shifts them back.
    """
    ends = [columns.column(name, "data.interval").cast("double") for name in _ends(columns.roles)]
    averaged, largest = dict[str, Column](), dict[str, Column]()
    for model, error in errors.items():
        size = sql.abs(error)
        means = {
            "error": error,
            "size": size,
            "square": error**2,
            "relative": sql.try_divide(size, sql.abs(label)),
            "width": ends[1] - ends[0] if ends and model == CANDIDATE else sql.lit(0.0),
            "label_size": sql.abs(label),
            "label": label - centre,
            "label_variance": (label - centre) ** 2,
        }
        averaged |= {f"({model} {name})": amount for name, amount in means.items()}
        largest |= {f"({model} smallest)": -size, f"({model} largest)": size}
    return replace(grouped, averaged=averaged, largest=largest)


def _along_the_tail(sizes: list[Floats], every: int) -> Floats:
    """Return extra grid points for the last quantile, in which errors differ greatly in size."""
    if not sizes or not (start := sizes[0][-1 - every]) > 0:
        return np.zeros(0)
    return np.asarray(np.exp(np.arange(np.log(start), np.log(sizes[0][-1]), every / 128)))


def _numbers(written: tuple[str, ...]) -> list[float]:
    return [float(text) for text in written if text.lstrip("+-").replace(".", "", 1).isdecimal()]
