"""The arguments of `log_predictions` as one Arrow table. Mistakes are refused while the script still runs."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.predictions import MAX_GROUPS
from reportgen.report.model import Origin
from reportgen.settings.data_sections import DataSettings, SliceSettings
from reportgen.settings.model import Settings
from reportgen.sources.classification.class_matching import could_count_from_one
from reportgen.sources.classification.classes import class_key, read_labels, usual_positive
from reportgen.sources.formats.in_memory import as_arrow, check_rows_match
from reportgen.sources.formats.table import open_table
from reportgen.sources.inference.column_roles import holds_amounts
from reportgen.sources.questions import OpenQuestionError
from reportgen.sources.report_inputs import OpenTables, inputs_from
from reportgen.sources.roles import Roles
from reportgen.sources.values.column import Column
from reportgen.tracking.log.label_columns import are_label_sets, as_rows, of_multilabel
from reportgen.tracking.logged_format import ROLES_KEY, LoggedRoles
from reportgen.tracking.read.logged_columns import with_candidate_roles

_PLACE = "log_predictions"
_MOST_FRACTIONS_AS_GROUPS = 20


def prediction_table(
    labels: Any,
    scores: Any,
    predicted: Any,
    classes: Iterable[object] | None,
    positive: object,
    ids: Any,
    slices: Any,
    extra: Any,
    task: str | None,
) -> pa.Table:
    if (scores is None) == (predicted is None):
        raise ReportgenError("log_predictions: give either scores or predicted.")
    labels, scores, predicted = map(as_rows, (labels, scores, predicted))
    sliced, further = _by_name("slices", slices), _by_name("extra", extra)
    given = {"labels": labels, "scores": scores, "predicted": predicted, "ids": ids} | further | sliced
    check_rows_match({name: values for name, values in given.items() if values is not None})

    truth = as_arrow(labels)
    answers = scores if predicted is None else predicted
    if task is None and are_label_sets(_column("labels", truth)):
        task = "multilabel"
    if task is None and classes is None and positive is None and _are_amounts(truth, answers):
        task = "regression"
    if task == "regression":
        columns, roles = _of_regression(truth, answers, classes, positive)
    elif task == "multilabel":
        columns, roles = of_multilabel(_column("labels", truth), scores, predicted, classes, positive)
    else:
        columns, roles = _of_classifier(truth, scores, predicted, classes, positive)
    if ids is not None:
        columns["id"] = as_arrow(ids)
    if taken := columns.keys() & (further | sliced):
        raise ReportgenError(
            f"log_predictions: the name {listed(sorted(taken))} is taken. Rename that column."
        )
    columns |= {name: as_arrow(values) for name, values in (further | sliced).items()}
    by_name = {name: _slice(name, columns[name]) for name in sliced}
    roles = roles.model_copy(update={"task": task, "id": None if ids is None else "id", "slices": by_name})
    table = pa.table(columns, metadata={ROLES_KEY: roles.model_dump_json(exclude_none=True)})
    _check_readable(table, roles)
    return table


def _column(name: str, values: pa.ChunkedArray) -> Column:
    return Column(name, len(values), values.iterchunks, location=_PLACE)


def _are_amounts(truth: pa.ChunkedArray, answers: Any) -> bool:
    is_one_each = len(truth) > 0 and tuple(getattr(answers, "shape", ()))[1:] in ((), (1,))
    return is_one_each and holds_amounts(_column("labels", truth), _column("predicted", as_arrow(answers)))


def _of_regression(
    truth: pa.ChunkedArray, answers: Any, classes: object, positive: object
) -> tuple[dict[str, pa.ChunkedArray], LoggedRoles]:
    if classes is not None or positive is not None:
        raise ReportgenError("log_predictions: a regression has no classes. Leave out classes and positive.")
    return {"label": truth, "predicted": as_arrow(answers)}, LoggedRoles(label="label", predicted="predicted")


def _of_classifier(
    truth: pa.ChunkedArray, scores: Any, predicted: Any, classes: Iterable[object] | None, positive: object
) -> tuple[dict[str, pa.ChunkedArray], LoggedRoles]:
    columns = {"label": truth}
    if not (present := sorted(read_labels(_column("labels", truth)).values)):
        raise ReportgenError("labels: no rows have one. Pass the truth for each case.")
    by_class = {} if scores is None else _scores_by_class(scores, classes, present)
    flagged = _positive(
        positive, list(by_class) or present, len(by_class) or (2 if scores is not None else None)
    )
    if scores is None:
        columns["predicted"] = as_arrow(predicted)
    elif not by_class:
        by_class = {str(flagged): scores}
    columns |= {f"score_{name}": as_arrow(values) for name, values in by_class.items()}
    return columns, LoggedRoles(
        label="label",
        positive=flagged,
        scores={name: f"score_{name}" for name in by_class},
        predicted="predicted" if scores is None else None,
    )


def _check_readable(table: pa.Table, roles: LoggedRoles) -> None:
    """Read as a report will read it. Whether to drop rows with gaps is for the report's settings to say."""
    data = DataSettings(missing="drop", classes=tuple(roles.scores) if len(roles.scores) > 1 else None)
    settings, test = Settings(data=data), replace(open_table(table, data), origin=Origin(location=_PLACE))
    opened = OpenTables(with_candidate_roles(Roles.given_in(settings), roles, _PLACE), {"test": test})
    with suppress(OpenQuestionError):  # Such as whether -100 is a class, which the settings say too.
        inputs_from(settings, opened)


def _by_name(argument: str, columns: Any) -> dict[str, Any]:
    if columns is None:
        return {}
    if isinstance(columns, pd.Series) and columns.name is not None:
        return {str(columns.name): columns}
    if not (isinstance(columns, Mapping) or hasattr(columns, "columns")):
        raise ReportgenError(
            f'{argument}: the columns have no names. Pass a DataFrame or {{"region": values}}.'
        )
    names = columns if isinstance(columns, Mapping) else getattr(columns, "column_names", columns.columns)
    return {str(name): columns[name] for name in names}


def _scores_by_class(scores: Any, classes: Iterable[object] | None, present: list[str]) -> dict[str, Any]:
    """Empty for a single column."""
    try:
        matrix = np.asarray(scores)
        matrix = np.stack(list(matrix)) if matrix.ndim == 1 and np.ndim(matrix[0]) else matrix
    except ValueError:
        raise ReportgenError("scores: rows differ in length. Pass one score per class in each.") from None
    if matrix.ndim > 2:
        raise ReportgenError(f"scores: has the shape {matrix.shape}. Pass rows by classes.")
    if matrix.ndim == 1 or matrix.shape[1] == 1:
        if len(present) > 2:
            raise ReportgenError(f"scores: one column for the labels {listed(present)}. Pass one per class.")
        return {}
    names = [
        str(name)
        for name in (getattr(scores, "columns", range(matrix.shape[1])) if classes is None else classes)
    ]
    keys = set(map(class_key, names))
    is_guess = (
        classes is None and not hasattr(scores, "columns") and could_count_from_one(present, len(names))
    )
    if not matrix.shape[1] == len(names) == len(keys) or not keys >= set(map(class_key, present)) or is_guess:
        raise ReportgenError(
            f"scores: {matrix.shape[1]} columns for the classes {listed(names)}, but the labels are "
            f"{listed(present)}. Pass classes=, the label of each column in order, such as model.classes_."
        )
    headers = [class_key(name) for name in getattr(scores, "columns", ()) if isinstance(name, str)]
    if set(headers) == keys and headers != list(map(class_key, names)):
        raise ReportgenError(f"classes: {listed(names)} is not the order of the score columns. Leave it out.")
    return dict(zip(names, matrix.T, strict=True))


def _positive(positive: object, classes: list[str], count: int | None) -> str | None:
    """None for more than two classes."""
    if (count or len(classes)) > 2 and positive is None:
        return None
    flagged = usual_positive(classes) if positive is None else str(positive)
    if flagged is None:
        raise ReportgenError(f"The classes are {listed(classes)}. Say which one to flag with positive=.")
    if len(classes) > 1 and class_key(flagged) not in map(class_key, classes):
        raise ReportgenError(f"positive: {quoted(flagged)} is not a class. Choose from {listed(classes)}.")
    return flagged


def _slice(name: str, column: pa.ChunkedArray) -> SliceSettings:
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return SliceSettings(column=name, every="month")
    # Whole numbers may be codes, so they stay groups for as long as a slice can hold them.
    is_whole = pa.types.is_integer(column.type)
    is_number = is_whole or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
    if is_number and len(column.unique()) > (MAX_GROUPS if is_whole else _MOST_FRACTIONS_AS_GROUPS):
        values = column.drop_null().to_numpy().astype(float)
        quartiles = np.quantile(values[np.isfinite(values)], [0.25, 0.5, 0.75])
        return SliceSettings(column=name, bins=tuple(sorted({float(f"{edge:.3g}") for edge in quartiles})))
    return SliceSettings(column=name)
