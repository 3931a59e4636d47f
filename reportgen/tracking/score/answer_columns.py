"""From what a model answered to columns of scores or labels, each matched to its class by name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from reportgen.errors import ReportgenError, listed
from reportgen.predictions import CANDIDATE
from reportgen.settings.data_sections import Scale
from reportgen.sources.classification.classes import class_key, positive_among
from reportgen.sources.roles import Roles
from reportgen.tracking.score.loaded_model import Answer


@dataclass(frozen=True)
class Columns:
    """New columns for the table, and the roles that name them."""

    values: dict[str, "pd.Series[float]"]
    score: str | dict[str, str] | None = None
    predicted: str | None = None
    scale: Scale | None = None
    positive: str | None = None


def columns_of(
    answer: Answer, labels: Collection[str], roles: Roles, named: object, prefix: str, uri: str
) -> Columns:
    """`named` is the score setting, which can pick one of several outputs of a pyfunc model."""
    values = answer.values.reset_index(drop=True).rename(columns=str)
    if answer.is_labels:
        column = f"{prefix}predicted"
        return Columns({column: _decoded(values.iloc[:, 0], answer, labels, roles, uri)}, predicted=column)
    own = answer.classes
    if own is None:
        outputs = [str(name) for name in values.columns]
        output = named.removeprefix(prefix) if isinstance(named, str) else None
        if values.shape[1] == 1:
            return Columns({f"{prefix}score": values.iloc[:, 0]}, f"{prefix}score")
        if output in outputs and not _among(labels, outputs) and not _is_numbered(outputs):
            return Columns({f"{prefix}{output}": values[output]}, f"{prefix}{output}")
        own = outputs
    names = _class_names(own, labels, roles, uri)
    if len(names) > 2:
        score = {name: f"{prefix}{name}" for name in names}
        return Columns({score[name]: values.iloc[:, place] for place, name in enumerate(names)}, score)

    positive = positive_among(names, roles.positive, uri)
    scores = values.iloc[:, min(names.index(positive), values.shape[1] - 1)]
    is_margin = answer.is_margin or not scores.dropna().between(0, 1).all()
    if values.shape[1] == 1 and positive == names[0]:
        scores = -scores if is_margin else 1 - scores
    column = f"{prefix}{positive}"
    return Columns({column: scores}, column, scale="raw" if is_margin else None, positive=positive)


def number_columns(answer: Answer, roles: Roles, model: str, uri: str) -> Columns:
    """Of several outputs, `predicted` picks the prediction, and `data.interval` may pick two more."""
    values, own, prefix = (
        answer.values.reset_index(drop=True).rename(columns=str),
        roles.outputs[model],
        f"{model}:",
    )
    if values.shape[1] == 1:
        return Columns({f"{prefix}predicted": values.iloc[:, 0]}, predicted=f"{prefix}predicted")
    if (output := (own.predicted or "").removeprefix(prefix)) not in values:
        raise ReportgenError(
            f"{uri} answers with {listed(values.columns)}. Name the prediction in {own.key}.predicted."
        )
    ends = (roles.interval.low, roles.interval.high) if roles.interval and model == CANDIDATE else ()
    found = {name: values[name] for name in ends if name in values}
    return Columns(found | {prefix + output: values[output]}, predicted=prefix + output)


def _decoded(
    predicted: "pd.Series[float]", answer: Answer, labels: Collection[str], roles: Roles, uri: str
) -> "pd.Series[float]":
    own = answer.classes
    if own is None:
        if roles.classes is None or _among(predicted.dropna().astype(str).unique(), roles.classes):
            return predicted
        own = range(len(roles.classes))
    return predicted.map(dict(zip(own, _class_names(own, labels, roles, uri), strict=True)))


def _class_names(own: Sequence[object], labels: Collection[str], roles: Roles, uri: str) -> list[str]:
    """The model's order stands. `data.classes` only names classes that the model knows as 0, 1, 2."""
    names = [str(name) for name in own]
    given = roles.classes or ()
    if given and not _among(given, names) and _is_numbered(names) and len(given) == len(names):
        names = list(given)
    if not _among(labels, names):
        raise ReportgenError(
            f"{uri} answers with {listed(names)}, but the labels are {listed(sorted(labels))}. "
            "If it was trained on encoded labels, list the labels for 0, 1, ... in data.classes. "
            "If these are not classes, name the one that is the score."
        )
    return names


def _among(values: Collection[str], names: Collection[str]) -> bool:
    return set(map(class_key, values)) <= set(map(class_key, names))


def _is_numbered(names: Sequence[str]) -> bool:
    return [class_key(name) for name in names] == [class_key(str(place)) for place in range(len(names))]
