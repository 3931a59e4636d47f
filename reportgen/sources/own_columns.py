"""Read the columns whose means are metrics, such as a latency, for each model that has them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.predictions import CANDIDATE, Predictions, amounts_of
from reportgen.sources.frame import Cases
from reportgen.sources.roles import Roles
from reportgen.sources.values.column import Column, require
from reportgen.sources.values.numbers import read_numbers
from reportgen.sources.values.vectors import column_of_marks
from reportgen.stats.arrays import Floats
from reportgen.stats.column_means import Range

# Past this size, sums of squares overflow.
_LARGEST = 1e100
_PASSES = "pass passed y t ok correct right good success ✓ ✔ ✅ 是 通过 正确 ja wahr oui vrai"
_FAILS = "fail failed n f incorrect wrong bad failure ✗ ✘ ❌ 否 不通过 错误 nein falsch non faux"
VERDICTS = dict.fromkeys(_PASSES.split(), 1.0) | dict.fromkeys(_FAILS.split(), 0.0)

_Named = tuple[str | None, str]
"""A column's name, and the setting that gives it."""


def with_amounts(rows: Predictions, cases: Cases, roles: Roles, *, is_test: bool) -> Predictions:
    """Add each model's amounts to its output. Only the candidate's test rows must have the columns.

    A row that lacks an amount keeps its place, so that one metric's gaps change no other metric.
    """
    outputs = dict(rows.outputs)
    for model, output in rows.outputs.items() if roles.means else ():
        is_needed, amounts = is_test and model == CANDIDATE, output.amounts_by_name()
        for key, asked in roles.means.items():
            ours, theirs = (
                (asked.mean_of, f"metrics.{key}.mean_of"),
                (asked.champion, f"metrics.{key}.champion"),
            )
            if (column := column_of_model(cases, model, ours, theirs, is_needed=is_test)) is None:
                continue
            if np.isnan(values := amounts_in(column, key, asked.possible)).all() and not is_needed:
                continue
            if roles.missing == "refuse":
                require(column, np.isnan(values))
            amounts[key] = values
        outputs[model] = output._replace(amounts=amounts_of(amounts))
    return replace(rows, outputs=outputs)


def column_of_model(
    cases: Cases, model: str, ours: _Named, theirs: _Named = (None, ""), *, is_needed: bool
) -> Column | None:
    """Find one model's column. A champion has `theirs`, or else the same name in a table of its own."""
    (name, setting), (their_name, their_setting) = ours, theirs
    assert name is not None
    if model == CANDIDATE:
        frame = cases.frame_with(name)
        return frame.column(name, setting) if is_needed or frame.find(name) else None
    frame, is_apart = cases.frame_of(model), model in cases.models_apart
    if not their_name:
        return frame.column(name, setting) if is_apart and frame.find(name) else None
    if not is_apart and frame.find(their_name) and frame.find(their_name) == frame.find(name):
        raise ReportgenError(f"{their_setting}: this is the candidate's column too. Name another.")
    return frame.column(their_name, their_setting) if is_needed or frame.find(their_name) else None


def read_amounts(column: Column) -> Floats:
    """Read numbers in their stored precision, or else words for yes and no as 1 and 0."""
    if column.stored_type is not None and pa.types.is_duration(column.stored_type):
        raise ReportgenError(
            f"{column.title}: holds durations, which have no one unit. Give numbers, such as seconds."
        )
    try:
        return read_numbers(column).values
    except ReportgenError as error:
        if not (others := (marks := column_of_marks(column, VERDICTS)) > 1).any():
            return marks
        if np.count_nonzero(marks <= 1) < np.count_nonzero(others):
            raise ReportgenError(f"{error} A column of pass and fail, or yes and no, will do too.") from None
    raise column.refusal(
        others, "is neither a yes nor a no, as the others are. Correct it, or empty the cell."
    )


def amounts_in(column: Column, key: str, possible: Range) -> Floats:
    """Read a metric's amounts, and refuse any that lies outside its range."""
    stored = read_amounts(column)
    # The range is taken in the column's own precision, so that a float32 0.1 is within a limit of 0.1.
    low, high = np.array(possible).astype(stored.dtype)
    if (outside := (stored < low) | (stored > high)).any():
        raise column.refusal(
            outside, f"lies outside {low:g} to {high:g}. Correct it, or widen metrics.{key}.range."
        )
    values = np.clip(stored.astype(np.float64), *possible)
    if (huge := np.abs(values) > _LARGEST).any():
        raise column.refusal(huge, "is too large to compute with. Rescale the column.")
    return values
