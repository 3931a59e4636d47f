"""Read the columns whose means are metrics, such as a latency, for each model that has them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.predictions import CANDIDATE, Predictions, amounts_of
from reportgen.settings.own_metrics import MetricSettings
from reportgen.sources.frame import Cases
from reportgen.sources.roles import Roles
from reportgen.sources.values.column import Column, require
from reportgen.sources.values.numbers import read_numbers
from reportgen.sources.values.vectors import column_of_marks
from reportgen.stats.arrays import Floats

# Past this size, sums of squares overflow.
_LARGEST = 1e100


def with_amounts(rows: Predictions, cases: Cases, roles: Roles, *, is_test: bool) -> Predictions:
    """Add each model's amounts to its output. Only the candidate's test rows must have the columns.

    A row that lacks an amount keeps its place, so that one metric's gaps change no other metric.
    """
    outputs = {}
    for model, output in rows.outputs.items():
        is_needed, amounts = is_test and model == CANDIDATE, {}
        for key, asked in roles.means.items():
            column = _column(cases, model, key, asked, is_test=is_test)
            if column is None or (np.isnan(values := _values(column, key, asked)).all() and not is_needed):
                continue
            if roles.missing == "refuse":
                require(column, np.isnan(values))
            amounts[key] = values
        outputs[model] = output._replace(amounts=amounts_of(amounts))
    return replace(rows, outputs=outputs)


def _column(cases: Cases, model: str, key: str, asked: MetricSettings, *, is_test: bool) -> Column | None:
    """Find one model's column. In a shared table, the column `mean_of` is the candidate's alone."""
    assert asked.mean_of is not None
    name, setting = asked.mean_of, f"metrics.{key}.mean_of"
    if model == CANDIDATE:
        frame = cases.frame_with(name)
        return frame.column(name, setting) if is_test or frame.find(name) else None
    frame, is_apart = cases.frame_of(model), model in cases.models_apart
    if not asked.champion:
        return frame.column(name, setting) if is_apart and frame.find(name) else None
    if not is_apart and frame.find(asked.champion) and frame.find(asked.champion) == frame.find(name):
        raise ReportgenError(f"metrics.{key}.champion: this is the candidate's column too. Name another.")
    is_there = is_test or frame.find(asked.champion)
    return frame.column(asked.champion, f"metrics.{key}.champion") if is_there else None


def _values(column: Column, key: str, asked: MetricSettings) -> Floats:
    if column.stored_type is not None and pa.types.is_duration(column.stored_type):
        raise ReportgenError(
            f"{column.title}: holds durations, which have no one unit. Give numbers, such as seconds."
        )
    try:
        stored = read_numbers(column).values
    except ReportgenError:
        if ((stored := column_of_marks(column)) > 1).any():
            raise
    # The range is taken in the column's own precision, so that a float32 0.1 is within a limit of 0.1.
    low, high = np.array(asked.possible).astype(stored.dtype)
    if (outside := (stored < low) | (stored > high)).any():
        raise column.refusal(
            outside, f"lies outside {low:g} to {high:g}. Correct it, or widen metrics.{key}.range."
        )
    values = np.clip(stored.astype(np.float64), *asked.possible)
    if (huge := np.abs(values) > _LARGEST).any():
        raise column.refusal(huge, "is too large to compute with. Rescale the column.")
    return values
