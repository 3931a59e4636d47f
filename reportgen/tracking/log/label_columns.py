"""A multilabel model's arguments to `log_predictions` as columns, in which every label goes by its name."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError, listed
from reportgen.sources.formats.in_memory import as_arrow
from reportgen.sources.multilabel.label_sets import read_sets
from reportgen.sources.values.column import Column
from reportgen.sources.values.vectors import is_one_hot
from reportgen.tracking.logged_format import LoggedRoles


def as_rows(values: Any) -> Any:
    """From a sparse matrix, or the pair of columns a label that scikit-learn's `predict_proba` can give."""
    if hasattr(values, "toarray"):
        return values.toarray()
    if isinstance(values, list) and values and all(getattr(one, "shape", ())[1:] == (2,) for one in values):
        return np.column_stack([np.asarray(one)[:, 1] for one in values])
    return values


def are_label_sets(truth: Column) -> bool:
    if not truth.rows or not pa.types.is_nested(truth.head().whole().type):
        return False
    if is_one_hot([truth]):
        raise ReportgenError(
            "labels: every row marks exactly one class. Pass each row's class, such as labels.argmax(1), or "
            'task="multilabel" if a case can have several.'
        )
    return True


def of_multilabel(
    truth: Column, scores: Any, predicted: Any, classes: Iterable[object] | None, positive: object
) -> tuple[dict[str, pa.Array], LoggedRoles]:
    if positive is not None:
        raise ReportgenError("positive: this is for two classes, not multilabel. Leave it out.")
    if not truth.rows:
        raise ReportgenError("labels: no rows have one. Pass the truth for each case.")
    sets, role = read_sets(truth), "scores" if predicted is None else "predicted"
    values = as_arrow(scores if predicted is None else predicted)
    answers = Column(role, len(values), values.iterchunks, location=truth.location)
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
    cells = column.whole()
    widths = (
        pc.list_value_length(cells).drop_null().unique().to_pylist()
        if hasattr(cells.type, "value_type")
        else [1]
    )
    if widths != [len(names)] or len({*names}) < len(names):
        raise ReportgenError(
            f"{column.name}: {listed(map(str, widths))} values a row for the labels {listed(names)}. Pass "
            "classes=, the label of each column in order."
        )
    if pa.types.is_nested(cells.type.value_type):
        return cells
    return pa.StructArray.from_arrays([pc.list_element(cells, at) for at in range(len(names))], names)
