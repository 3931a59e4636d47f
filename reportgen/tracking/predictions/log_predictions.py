"""`log_predictions`, the call in a training script that stores on the run all that a report needs."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reportgen.errors import DeliveryError, ReportgenError, listed, quoted
from reportgen.predictions import MAX_GROUPS
from reportgen.report.model import Origin
from reportgen.settings.data_sections import TEST, DataSettings, SliceSettings
from reportgen.settings.model import MAX_DATASETS, Settings
from reportgen.sources.classification.class_matching import could_count_from_one
from reportgen.sources.classification.classes import class_key, read_labels, usual_positive
from reportgen.sources.formats.in_memory import as_arrow, check_rows_match
from reportgen.sources.formats.table import open_table
from reportgen.sources.inference.column_roles import holds_amounts
from reportgen.sources.multilabel_reader import read_sets
from reportgen.sources.questions import OpenQuestionError
from reportgen.sources.report_inputs import OpenTables, inputs_from
from reportgen.sources.roles import Roles
from reportgen.sources.values.column import Column
from reportgen.sources.values.vectors import is_one_hot
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.connection import connect
from reportgen.tracking.errors import StoreError
from reportgen.tracking.predictions.logged_format import (
    DATASET_NAME,
    ROLES_KEY,
    LoggedRoles,
    dataset_at,
    dataset_path,
    logged_path,
    with_candidate_roles,
)
from reportgen.tracking.uris import resolve

_PLACE = "log_predictions"
_MOST_FRACTIONS_AS_GROUPS = 20


def log_predictions(
    labels: Any,
    scores: Any = None,
    *,
    predicted: Any = None,
    classes: Iterable[object] | None = None,
    positive: object = None,
    ids: Any = None,
    slices: Any = None,
    extra: Any = None,
    tuning: bool = False,
    dataset: str | None = None,
    model: str | None = None,
    run_id: str | None = None,
    task: str | None = None,
) -> str:
    """Store predictions exactly on an MLflow run, with each column's role, and return their `runs:/` URI.

    `reportgen run models:/NAME/7` then needs no other flag. A second call for the same data set replaces
    the first. Rows are matched by position.

    Args:
        labels: The truth, one a case. Multilabel: a list of labels a case, or a column of 0 and 1 a label.
        scores: The positive class's score, or a column per class as `predict_proba` gives.
        predicted: The predicted labels or numbers, for a model that gives no score.
        classes: The class of each column of `scores`, such as `model.classes_`. Not needed if the columns
            are named for their classes, or the labels are 0, 1, 2, ...
        positive: The label to flag. Inferred only for 0/1, -1/1, true/false and yes/no.
        ids: What identifies a case. Comparing with a champion needs it.
        slices: A DataFrame or a mapping of columns to slice by. Dates go by month, amounts by quartile.
        extra: Further columns, for settings to name as costs, weights or clusters.
        tuning: These are the rows to solve threshold rules on, not the rows to judge.
        dataset: The name of further rows to show beside the test data, such as `train`. Unset: `test`.
        model: If the run logs several models, whose these are: the `model_uri` that `log_model` returns.
        run_id: Unset: the active run.
        task: The kind of model, where the values leave it open, such as `regression` for whole numbers.

    Raises:
        ReportgenError: The arguments do not fit together, or the upload fails.
    """
    if dataset is not None:
        _check_dataset(dataset, tuning)
    table = _prediction_table(labels, scores, predicted, classes, positive, ids, slices, extra, task)
    try:
        with connect(patient=True) as client:
            run_id = run_id or _active_run_id()
            run = resolve(client, f"runs:/{run_id}").live_run("")
            model_id = resolve(client, str(model)).model_id if model else None
            if model and model_id is None:
                raise ReportgenError(
                    f"model: {quoted(model)} is no logged model. Pass log_model(...).model_uri."
                )
            artifacts = Artifacts(client, run.info.artifact_uri)
            if dataset is None or dataset == TEST:
                path = logged_path("tuning" if tuning else "test", model_id)
            else:
                _check_room(artifacts, path := dataset_path(dataset, model_id))
            folder, _slash, name = path.rpartition("/")
            pq.write_table(table, parquet := BytesIO())
            artifacts.overwrite(folder, name, parquet.getvalue())
    except StoreError as error:
        raise DeliveryError(f"The predictions were not logged. {error}") from None
    return f"runs:/{run_id}/{path}"


def _check_dataset(name: object, tuning: bool) -> None:
    if tuning:
        raise ReportgenError(
            f"dataset: {quoted(name)} is given with tuning=True. To use the rows as both, log them twice."
        )
    if name == "tuning":
        raise ReportgenError(
            'dataset: "tuning" would tune nothing. Pass tuning=True, or choose another name.'
        )
    if not (isinstance(name, str) and DATASET_NAME.fullmatch(name)):
        raise ReportgenError(
            f"dataset: {quoted(name)} is not a plain name. Give text of up to 40 small letters, digits, _ "
            'and -, such as "train" or "out_of_time".'
        )


def _check_room(artifacts: Artifacts, path: str) -> None:
    folder = path.rpartition("/")[0]
    names = {name for file in artifacts.files_in(folder) if (name := dataset_at(f"{folder}/{file}"))}
    if dataset_at(path) not in names and len(names) >= MAX_DATASETS:
        raise ReportgenError(
            f"dataset: {quoted(dataset_at(path))} is one more than the {MAX_DATASETS} data sets that a "
            f"report can show. Replace one of {listed(sorted(names))}, or log it in another run."
        )


def _active_run_id() -> str:
    import mlflow

    if run := mlflow.active_run():
        return str(run.info.run_id)
    raise ReportgenError("No run is active. Call log_predictions inside mlflow.start_run(), or pass run_id.")


def _prediction_table(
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
    """Build the table to log from the arguments, refusing mistakes while the training script still runs."""
    if (scores is None) == (predicted is None):
        raise ReportgenError("log_predictions: give either scores or predicted.")
    labels, scores, predicted = map(_as_matrix, (labels, scores, predicted))
    sliced, further = _by_name("slices", slices), _by_name("extra", extra)
    given = {"labels": labels, "scores": scores, "predicted": predicted, "ids": ids} | further | sliced
    check_rows_match({name: values for name, values in given.items() if values is not None})

    truth = as_arrow(labels)
    answers = scores if predicted is None else predicted
    if task is None and _are_label_sets(_column("labels", truth)):
        task = "multilabel"
    if task is None and classes is None and positive is None and _are_amounts(truth, answers):
        task = "regression"
    if task == "regression":
        columns, roles = _of_regression(truth, answers, classes, positive)
    elif task == "multilabel":
        columns, roles = _of_multilabel(_column("labels", truth), scores, predicted, classes, positive)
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
    """Read the table as a report will, to raise its errors early.

    Rows with missing values are allowed here, because the report's settings decide what happens to them.
    """
    data = DataSettings(missing="drop", classes=tuple(roles.scores) if len(roles.scores) > 1 else None)
    settings, test = Settings(data=data), replace(open_table(table, data), origin=Origin(location=_PLACE))
    opened = OpenTables(with_candidate_roles(Roles.given_in(settings), roles, _PLACE), {"test": test})
    # An open question, such as whether -100 is a class, is also left for the report's settings to answer.
    with suppress(OpenQuestionError):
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
    """Split a matrix of scores into one column for each class. A single column gives an empty dict."""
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
    given = getattr(scores, "columns", range(matrix.shape[1])) if classes is None else classes
    names = [str(name) for name in given]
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
    """Return the name of the positive class, or None if there are more than two classes."""
    if (count or len(classes)) > 2 and positive is None:
        return None
    flagged = usual_positive(classes) if positive is None else str(positive)
    if flagged is None:
        raise ReportgenError(f"The classes are {listed(classes)}. Say which one to flag with positive=.")
    if len(classes) > 1 and class_key(flagged) not in map(class_key, classes):
        raise ReportgenError(f"positive: {quoted(flagged)} is not a class. Choose from {listed(classes)}.")
    return flagged


def _slice(name: str, column: pa.ChunkedArray) -> SliceSettings:
    """Choose how to group by a column: dates by month, amounts by quartile, and all else by value."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return SliceSettings(column=name, every="month")
    # Whole numbers may be codes, so each stays a group of its own unless there are too many.
    is_whole = pa.types.is_integer(column.type)
    is_number = is_whole or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
    if is_number and len(column.unique()) > (MAX_GROUPS if is_whole else _MOST_FRACTIONS_AS_GROUPS):
        values = column.drop_null().to_numpy().astype(float)
        quartiles = np.quantile(values[np.isfinite(values)], [0.25, 0.5, 0.75])
        return SliceSettings(column=name, bins=tuple(sorted({float(f"{edge:.3g}") for edge in quartiles})))
    return SliceSettings(column=name)


def _as_matrix(values: Any) -> Any:
    """Convert a sparse matrix, or scikit-learn's list of one matrix for each label, to a plain matrix."""
    if hasattr(values, "toarray"):
        return values.toarray()
    if isinstance(values, list) and values and all(getattr(one, "shape", ())[1:] == (2,) for one in values):
        return np.column_stack([np.asarray(one)[:, 1] for one in values])
    return values


def _are_label_sets(truth: Column) -> bool:
    if not truth.rows or not pa.types.is_nested(truth.head().whole().type):
        return False
    if is_one_hot([truth]):
        raise ReportgenError(
            "labels: every row marks exactly one class. Pass each row's class, such as labels.argmax(1), or "
            'task="multilabel" if a case can have several.'
        )
    return True


def _of_multilabel(
    truth: Column, scores: Any, predicted: Any, classes: Iterable[object] | None, positive: object
) -> tuple[dict[str, pa.Array], LoggedRoles]:
    """Return the columns and roles to log for a multilabel model, in which each label has its name."""
    if positive is not None:
        raise ReportgenError("positive: this is for two classes, not multilabel. Leave it out.")
    if not truth.rows:
        raise ReportgenError("labels: no rows have one. Pass the truth for each case.")
    sets, role = read_sets(truth), "scores" if predicted is None else "predicted"
    values = as_arrow(scores if predicted is None else predicted)
    answers = _column(role, values)
    names = (sets.names if sets.is_complete else None) if classes is None else tuple(map(str, classes))
    is_by_place = (
        not pa.types.is_struct(values.type) if predicted is None else read_sets(answers).names is None
    )
    if is_by_place and not names and not (sets.names is None or "0" in sets.names):
        raise ReportgenError(
            f"{role}: the columns have no names, and the labels are {listed(sets.names)}. Pass classes=, the "
            "label of each column in order, such as MultiLabelBinarizer.classes_."
        )
    columns = {
        "label": _named(truth, names) if names and sets.names is None else truth.whole(),
        role: _named(answers, names) if names and is_by_place else answers.whole(),
    }
    found = {"score": role} if predicted is None else {"predicted": role}
    return columns, LoggedRoles.model_validate({"label": "label", "classes": names, **found})


def _named(column: Column, names: Sequence[str]) -> pa.Array:
    """Convert rows that hold one value for each label into structs whose fields are named for the labels."""
    cells = column.whole()
    is_list = hasattr(cells.type, "value_type")
    widths = pc.list_value_length(cells).drop_null().unique().to_pylist() if is_list else [1]
    if widths != [len(names)] or len({*names}) < len(names):
        raise ReportgenError(
            f"{column.name}: {listed(map(str, widths))} values a row for the labels {listed(names)}. Pass "
            "classes=, the label of each column in order."
        )
    if pa.types.is_nested(cells.type.value_type):
        return cells
    return pa.StructArray.from_arrays([pc.list_element(cells, at) for at in range(len(names))], names)
