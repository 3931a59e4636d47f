"""Read a regression's labels, predicted numbers and prediction intervals into `Predictions`."""

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError, quoted
from reportgen.predictions import CANDIDATE, Output, Predictions
from reportgen.report.model import Finding
from reportgen.settings.data_sections import IntervalSettings
from reportgen.sources.column_names import LABELS, names_matching
from reportgen.sources.frame import Cases, Frame, require_same_id_name
from reportgen.sources.roles import OutputColumns, Roles
from reportgen.sources.values.column import Column, require
from reportgen.sources.values.numbers import LARGEST_EXACT, read_numbers
from reportgen.stats.arrays import Flags, Floats

# Amounts are limited so that their fourth powers, which the variance of a squared error needs, fit a double.
_LARGEST = 1e50
# Two tables' labels may differ by this share, as one may be float32 and the other float64.
_SAME_LABEL = 1e-6


def read_regression(
    cases: Cases, roles: Roles, like: Predictions | None, findings: list[Finding]
) -> Predictions:
    _refuse_what_is_for_classes(roles)
    label = _complete(cases.labels.column(roles.label, "data.label"))
    outputs = {model: Output(predicted=_complete(_predicted(cases, roles, model))) for model in roles.outputs}
    if roles.interval:
        outputs[CANDIDATE] = outputs[CANDIDATE]._replace(interval=_interval(cases.candidate, roles.interval))
    for model, frame in cases.models_apart.items():
        _check_own_labels(frame, roles, model, label)
    return Predictions("regression", (), label, outputs)


def read_unpredicted(cases: Cases, roles: Roles, test: Predictions) -> tuple[Flags, Predictions]:
    """Find the rows that have a label but no prediction or interval, and read every row's label."""
    label = _amounts(cases.labels.column(roles.label, "data.label"))
    labelled = ~np.isnan(label)
    rest, lacking = cases.where(labelled), np.zeros_like(labelled)
    ends = _ends(rest.candidate, roles.interval) if roles.interval else []
    for column in (_predicted(rest, roles, CANDIDATE), *ends):
        lacking[labelled] |= np.isnan(_amounts(column))
    return lacking, Predictions(test.task, (), np.nan_to_num(label), {})


def rows_without_amount(cases: Cases, roles: Roles, like: Predictions) -> Flags:
    return np.isnan(_amounts(cases.labels.column(roles.label, "data.label")))


def _refuse_what_is_for_classes(roles: Roles) -> None:
    if roles.label_by_class:
        raise ReportgenError("data.label: a regression has one column of labels. Name just that.")
    given = {"data.positive": roles.positive, "data.classes": roles.classes}
    given |= {f"{output.key}.scale": output.scale for output in roles.outputs.values()}
    if keys := [key for key, value in given.items() if value is not None]:
        raise ReportgenError(
            "\n".join(f"{key}: this is for classifiers, not regression. Remove it." for key in keys)
        )


def predicted_column(output: OutputColumns) -> tuple[str, str]:
    """Return the column of predicted numbers and the setting that names it.

    A lone `score` is taken as that.
    """
    if output.predicted and output.score is None:
        return output.predicted, f"{output.key}.predicted"
    if isinstance(output.score, str) and not output.predicted:
        return output.score, f"{output.key}.score"
    raise ReportgenError(
        f"{output.key}.score: a regression gives one number a case. Name its column in "
        f"{output.key}.predicted, and remove this."
    )


def _predicted(cases: Cases, roles: Roles, model: str) -> Column:
    frame, (name, key) = cases.frame_of(model), predicted_column(roles.outputs[model])
    if frame.table is cases.labels.table and frame.find(name) == frame.find(roles.label):
        raise ReportgenError(
            f"{key}: the column {quoted(name)} is given as both the true label and the model's output. "
            "Name another, or take the labels from data.labels_from."
        )
    return frame.column(name, key)


def _ends(frame: Frame, interval: IntervalSettings) -> list[Column]:
    return [
        frame.column(interval.low, "data.interval.low"),
        frame.column(interval.high, "data.interval.high"),
    ]


def _interval(frame: Frame, interval: IntervalSettings) -> Floats:
    low, high = _ends(frame, interval)
    ends = np.column_stack([_complete(low), _complete(high)])
    if (crossed := ends[:, 0] > ends[:, 1]).any():
        raise low.refusal(
            crossed,
            f"is above {quoted(high.name)} (rows like it: {np.count_nonzero(crossed):,}). Swap low and high "
            "in data.interval or, if only some rows cross, sort each row's two ends.",
        )
    return ends


def _complete(column: Column) -> Floats:
    values = _amounts(column)
    require(column, np.isnan(values))
    return values


def _amounts(column: Column) -> Floats:
    """Read a column of amounts, with NaN where one is missing."""
    if pa.types.is_temporal(column.stored_type or pa.null()):
        raise column.refusal(0, "is a time, not a number. Convert it to one, such as minutes.")
    numbers = read_numbers(column)
    if not max(-numbers.low, numbers.high) < LARGEST_EXACT:
        _refuse_too_large(column, np.abs(numbers.values, dtype=np.float64))
    return numbers.values


def _refuse_too_large(column: Column, sizes: Floats) -> None:
    if (huge := sizes > _LARGEST).any():
        raise column.refusal(huge, "is too large to measure. Correct it, or use a larger unit.")
    if (large := sizes >= LARGEST_EXACT).any():
        rest = column.where(large)
        for row, text in enumerate(rest.as_text(rest.whole()).to_pylist()):
            if text.lstrip("+-").isdecimal() and int(text) != float(text):
                raise rest.refusal(row, "has too many digits to keep exactly. Use a larger unit.")


def _check_own_labels(frame: Frame, roles: Roles, model: str, label: Floats) -> None:
    """Refuse a champion's table whose own labels differ from the candidate's."""
    output = frame.find(predicted_column(roles.outputs[model])[0])
    names = [frame.find(roles.label), *names_matching(frame.table.names, LABELS)]
    if not (name := next((name for name in names if name not in (None, output)), None)):
        require_same_id_name(frame, roles.id)
        return
    column = frame.column(name, "data.label")
    if (differs := np.abs(_amounts(column) - label) > _SAME_LABEL * np.abs(label)).any():
        raise column.refusal(
            differs,
            f"is not the candidate's label (rows like it: {np.count_nonzero(differs):,}). Judge both models "
            "against the same labels, or rename the column if it is not the truth.",
        )
