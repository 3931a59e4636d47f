"""The arguments of `log_predictions` as one Arrow table. Mistakes are refused while the script still runs."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.settings.model import SliceSettings
from reportgen.sources.classes import class_key, usual_positive
from reportgen.tracking.logged import ROLES_KEY, LoggedRoles

_MOST_NUMBERS_AS_GROUPS = 20


def prediction_table(
    labels: Any,
    scores: Any,
    predicted: Any,
    classes: Iterable[object] | None,
    positive: object,
    ids: Any,
    slices: Any,
    extra: Any,
) -> pa.Table:
    if (scores is None) == (predicted is None):
        raise ReportgenError("log_predictions: give either scores or predicted.")
    sliced, further = _by_name("slices", slices), _by_name("extra", extra)
    given = {"labels": labels, "scores": scores, "predicted": predicted, "ids": ids} | further | sliced
    _check_rows_match({name: values for name, values in given.items() if values is not None})

    columns = {"label": _column("labels", labels)}
    present = sorted({str(label) for label in columns["label"].unique().drop_null().to_pylist()})
    if not present:
        raise ReportgenError("labels: no rows have one. Pass the truth for each case.")
    by_class = {} if scores is None else _scores_by_class(scores, classes, present)
    flagged = _positive(
        positive, list(by_class) or present, len(by_class) or (2 if scores is not None else None)
    )
    if scores is None:
        columns["predicted"] = _column("predicted", predicted)
    elif not by_class:
        by_class = {str(flagged): scores}
    columns |= {f"score_{name}": _scores(values) for name, values in by_class.items()}
    if ids is not None:
        columns["id"] = _column("ids", ids)
    if taken := columns.keys() & (further | sliced):
        raise ReportgenError(
            f"log_predictions: the name {listed(sorted(taken))} is taken. Rename that column."
        )
    columns |= {name: _column(name, values) for name, values in (further | sliced).items()}
    roles = LoggedRoles(
        label="label",
        positive=flagged,
        scores={name: f"score_{name}" for name in by_class},
        predicted="predicted" if scores is None else None,
        id=None if ids is None else "id",
        slices={name: _slice(name, columns[name]) for name in sliced},
    )
    return pa.table(columns, metadata={ROLES_KEY: roles.model_dump_json(exclude_none=True)})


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


def _check_rows_match(given: Mapping[str, Any]) -> None:
    for name, values in given.items():
        if isinstance(values, str) or not hasattr(values, "__len__"):
            raise ReportgenError(f"{name}: {quoted(values)} is not a column. Pass the values, one a case.")
        if len(values) != len(given["labels"]):
            raise ReportgenError(
                f"{name}: {len(values):,} rows for {len(given['labels']):,} labels. Pass one a case."
            )
    indexes = [
        (name, values.index) for name, values in given.items() if isinstance(values, pd.Series | pd.DataFrame)
    ]
    for name, index in indexes[1:]:
        first, order = indexes[0]
        if not index.equals(order) and index.isin(order).all():
            raise ReportgenError(
                f"{name} has the index of {first} in another order, and rows are matched by position. "
                "Align them with .loc, or pass .to_numpy() if the positions are right."
            )


def _column(name: str, values: Any) -> pa.Array:
    if getattr(values, "shape", ())[1:] == (1,):
        values = np.asarray(values)[:, 0]
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError) as error:
        raise ReportgenError(
            f"{name}: not one column of one type ({error}). Pass one value a case."
        ) from None
    return column.dictionary_decode() if isinstance(column, pa.DictionaryArray) else column


def _scores(values: Any) -> pa.Array:
    column = _column("scores", values)
    if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
        raise ReportgenError(f"scores: values of type {column.type}. Pass numbers, or labels as predicted=.")
    return column


def _scores_by_class(scores: Any, classes: Iterable[object] | None, present: list[str]) -> dict[str, Any]:
    """Empty for a single column."""
    matrix = np.asarray(scores)
    if matrix.ndim == 1 or matrix.shape[1] == 1:
        if len(present) > 2:
            raise ReportgenError(f"scores: one column for the labels {listed(present)}. Pass one per class.")
        return {}
    names = [
        str(name)
        for name in (getattr(scores, "columns", range(matrix.shape[1])) if classes is None else classes)
    ]
    keys = set(map(class_key, names))
    if not matrix.shape[1] == len(names) == len(keys) or not keys >= set(map(class_key, present)):
        raise ReportgenError(
            f"scores: {matrix.shape[1]} columns for the classes {listed(names)}, but the labels are "
            f"{listed(present)}. Pass classes=, the label of each column in order, such as model.classes_."
        )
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


def _slice(name: str, column: pa.Array) -> SliceSettings:
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return SliceSettings(column=name, every="month")
    if pa.types.is_floating(column.type) and len(column.unique()) > _MOST_NUMBERS_AS_GROUPS:
        values = column.drop_null().to_numpy()
        quartiles = np.quantile(values[np.isfinite(values)], [0.25, 0.5, 0.75])
        return SliceSettings(column=name, bins=tuple(sorted({float(f"{edge:.3g}") for edge in quartiles})))
    return SliceSettings(column=name)
