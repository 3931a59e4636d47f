"""Load a logged model and add its predictions to a table, for `--predict`. This runs the model's own code."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.predictions import CANDIDATE
from reportgen.settings.data_sections import DataSettings, Scale
from reportgen.sources.classification.classes import class_key, positive_among
from reportgen.sources.formats.in_memory import as_arrow
from reportgen.sources.formats.table import Table, open_table
from reportgen.sources.inference.column_roles import holds_amounts
from reportgen.sources.report_inputs import OpenTables
from reportgen.sources.roles import Roles
from reportgen.sources.values.column import Column
from reportgen.sources.values.vectors import holds_lists
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.errors import blamed_on, cause_of
from reportgen.tracking.uris import Target, is_mlflow_uri, model_location, models_in, resolve

if TYPE_CHECKING:
    from mlflow import MlflowClient


@dataclass(frozen=True)
class ModelOutput:
    """What a model returned for a table."""

    values: pd.DataFrame
    """The outputs, with one row for each case."""
    classes: Sequence[object] | None = None
    """The model's classes in the order of its columns. A single column holds the score of the last class."""
    is_labels: bool = False
    is_margin: bool = False
    features: Sequence[str] = ()
    """The columns that the model was given, in order."""


class Precedent(NamedTuple):
    """How a model was asked and understood on the test table, which every further data set follows.

    Judged by its own values a set could be read otherwise: a tree's scores on its training rows look like
    labels.
    """

    features: Sequence[str]
    is_labels: bool
    is_margin: bool
    is_regression: bool


class LoadedModel:
    def __init__(self, client: "MlflowClient", target: Target, scratch: Path) -> None:
        import mlflow.pyfunc

        self.uri = target.uri
        location, path = _location(client, target)
        folder = Artifacts(client, location).download(path, scratch)
        try:
            self._pyfunc = mlflow.pyfunc.load_model(str(folder), suppress_warnings=True)
        except Exception as error:  # noqa: BLE001 (the model's code can raise anything)
            raise ReportgenError(
                f"{self.uri} does not load: {cause_of(error)}. Install what its requirements.txt lists."
            ) from None
        try:
            self._native: Any = self._pyfunc.get_raw_model()
        except NotImplementedError:
            self._native = None

    @property
    def text_inputs(self) -> list[str]:
        """The inputs that the model's signature declares as text."""
        schema = self._pyfunc.metadata.get_input_schema()
        specs = schema.inputs if schema and schema.has_input_names() else ()
        return [spec.name for spec in specs if getattr(spec.type, "name", "") == "string"]

    def answer(
        self, table: pd.DataFrame, not_features: Sequence[str | None], like: Precedent | None = None
    ) -> ModelOutput:
        features = self._features(table, not_features, like)
        try:
            answer = replace(self._ask(features, like), features=[*features.columns])
        except Exception as error:  # noqa: BLE001 (the model's code can raise anything)
            raise ReportgenError(
                f"{self.uri} fails on the columns {listed(features.columns)}: {cause_of(error)}. "
                "Give it the columns and types that it was trained on."
            ) from None
        if len(answer.values) != len(table):
            raise ReportgenError(
                f"{self.uri} gave {len(answer.values):,} answers for {len(table):,} rows, not one a row."
            )
        if like and like.is_margin:
            answer = replace(answer, is_margin=True)
        if answer.values.index.sort_values().equals(table.index):
            return replace(answer, values=answer.values.sort_index())
        return answer

    def _ask(self, features: pd.DataFrame, like: Precedent | None) -> ModelOutput:
        native = self._native
        classes = list(native.classes_) if hasattr(native, "classes_") else None
        if classes and hasattr(native, "predict_proba"):
            return ModelOutput(pd.DataFrame(native.predict_proba(features)), classes)
        if classes and len(classes) == 2 and hasattr(native, "decision_function"):
            return ModelOutput(pd.DataFrame(native.decision_function(features)), classes, is_margin=True)
        if self._pyfunc.metadata.get_input_schema():
            # A model signature has no categorical type, and rejects a column that has one.
            categories = features.select_dtypes("category")
            features = features.assign(**{name: categories[name].to_numpy() for name in categories.columns})
        values = pd.DataFrame(self._pyfunc.predict(features))
        is_labels = like.is_labels if like else _is_labels(values)
        if type(native).__name__ == "Booster" and not is_labels:
            # XGBoost and LightGBM number their classes from 0.
            return ModelOutput(values, list(range(max(2, values.shape[1]))))
        return ModelOutput(values, classes, is_labels=bool(classes) or is_labels)

    def _features(
        self, table: pd.DataFrame, not_features: Sequence[str | None], like: Precedent | None
    ) -> pd.DataFrame:
        """Select the columns that the model expects, in its order and with its types."""
        schema = self._pyfunc.metadata.get_input_schema()
        signed = schema.input_names() if schema and schema.has_input_names() else None
        names = signed or self._trained_on() or (like.features if like else None)
        if names is None:
            return table.drop(columns=[name for name in not_features if name in table])
        # LightGBM writes a space in a name as an underscore.
        columns = {name.replace(" ", "_"): name for name in table} | {name: name for name in table}  # type: ignore[attr-defined]
        if missing := [name for name in names if name not in columns]:
            raise ReportgenError(f"{self.uri} needs the columns {listed(missing)}. Add them to the table.")
        features = table[[columns[name] for name in names]]
        if signed:
            # A file may store the float 3.0 as an integer, which a signature that asks for floats rejects.
            floats = {"double": "float64", "float": "float32"}
            types = {spec.name: floats.get(getattr(spec.type, "name", "")) for spec in schema.inputs}
            numeric = features.select_dtypes("number")
            return features.astype({name: wanted for name in numeric if (wanted := types.get(name))})
        return features

    def _trained_on(self) -> list[str] | None:
        for attribute in ("feature_names_in_", "feature_names", "feature_name"):
            names = getattr(self._native, attribute, None)
            names = names() if callable(names) else names
            # LightGBM makes up names when it was given none.
            if names is not None and names[0] != "Column_0":
                return [str(name) for name in names]
        return None


def _is_labels(values: pd.DataFrame) -> bool:
    if values.shape[1] != 1:
        return False
    column = values.iloc[:, 0]
    return not pd.api.types.is_float_dtype(column) or bool((column % 1 == 0).all())


def _location(client: "MlflowClient", target: Target) -> tuple[str, str]:
    """Return the artifact location of a model and the path of its folder there.

    Letting MLflow resolve the URI would ask the process's default store, which may not be the one in use.
    """
    if target.model_id:
        return client.get_logged_model(target.model_id).artifact_location, ""
    if target.version:
        source = model_location(client, target.version)
        return _location(client, resolve(client, source)) if is_mlflow_uri(source) else (source, "")
    run = target.live_run("Name a registered version.")
    if target.path and "MLmodel" in Artifacts(client, run.info.artifact_uri).names(target.path):
        return run.info.artifact_uri, target.path
    models = models_in(client, run)
    matching = [model for model in models if target.path in (None, model.name)]
    if len(matching) != 1:
        there = listed(f"{model.name}: {model.model_uri}" for model in models) or "none"
        raise ReportgenError(
            f"{target.uri} names {len(matching)} models. The run's logged models: {there}. "
            "Name one, or a model's folder as runs:/ID/PATH."
        )
    return matching[0].artifact_location, ""


def add_scores(
    client: "MlflowClient", targets: Mapping[str, Target], scratch: Path, opened: OpenTables, fold: str | None
) -> None:
    """Score every table with each model, so that candidate and champion see the same rows.

    Every row is scored, whatever `data.where` chooses, as a data set may lie among the others.
    """
    models = {name: LoadedModel(client, target, scratch) for name, target in targets.items()}
    tables, given = opened.tables, opened.roles
    scored = partial(_scored, labels=tables.get("labels"), roles=given, fold=fold)
    if "tuning" in tables:
        tables["tuning"], _, _ = scored(tables["tuning"], models)
    tables["test"], opened.roles, precedents = scored(tables["test"], models)
    for name, dataset in opened.datasets.items():
        if dataset.table:
            with blamed_on(f"datasets.{name}"):
                table, _, _ = scored(dataset.table, models, like=precedents)
            opened.datasets[name] = dataset._replace(table=table)


def _scored(
    table: Table,
    models: Mapping[str, LoadedModel],
    *,
    labels: Table | None,
    roles: Roles,
    fold: str | None,
    like: Mapping[str, Precedent] | None = None,
) -> tuple[Table, Roles, dict[str, Precedent]]:
    """Return the table with each model's outputs added as columns, their roles, and how each was read."""
    rows, label = table.to_pandas().reset_index(drop=True), roles.label
    origin = table.hashed_origin()
    truth = rows if labels is None or label in rows else labels.to_pandas()
    if label not in truth:
        found = f"no column {quoted(label)}" if label else "not set, and data.predict needs it"
        raise ReportgenError(f"data.label: {found}. {suggestion(label or 'label', map(str, truth.columns))}")
    cells = as_arrow(truth[label])
    if roles.task == "multilabel" or holds_lists(Column(label, len(cells), cells.iterchunks)):
        raise ReportgenError(
            "data.predict: does not work with several labels a case. Score the rows, and pass the scores to "
            "log_predictions."
        )
    not_features = [label, roles.id, roles.count, roles.weight, roles.cluster, fold]
    answers = {
        name: one.answer(
            rows.assign(**table.as_written(one.text_inputs)), not_features, (like or {}).get(name)
        )
        for name, one in models.items()
    }
    is_regression = (
        like[CANDIDATE].is_regression if like else _is_regression(truth[label], answers[CANDIDATE], roles)
    )
    distinct = [] if is_regression else truth[label].dropna().unique()
    classes = [str(name) for name in distinct if str(name).strip()]

    added: dict[str, pd.Series[float]] = {}
    precedents = {}
    for name, model in models.items():
        own = roles.outputs[name]
        if is_regression:
            columns = _number_columns(answers[name], roles, name, model.uri)
        else:
            columns = _class_columns(answers[name], classes, roles, own.score, f"{name}:", model.uri)
        added |= columns.values
        answer, is_margin = answers[name], columns.scale == "raw"
        precedents[name] = Precedent(answer.features, answer.is_labels, is_margin, is_regression)
        scale = (own.scale or columns.scale) if columns.score else None
        roles = roles.with_output(name, score=columns.score, predicted=columns.predicted, scale=scale)
        roles = replace(roles, positive=roles.positive or columns.positive)
    return replace(open_table(rows.assign(**added), DataSettings()), origin=origin), roles, precedents


def _is_regression(labels: "pd.Series[float]", answer: ModelOutput, roles: Roles) -> bool:
    if roles.task or roles.interval:
        return roles.task in (None, "regression")
    if roles.positive or roles.classes or roles.costs or len(answer.classes or ()) > 2:
        return False
    sides = (as_arrow(each) for each in (labels, answer.values.iloc[:, 0]))
    return holds_amounts(*(Column("", len(each), each.iterchunks) for each in sides))


@dataclass(frozen=True)
class Columns:
    """The columns to add for one model, and the roles that they play."""

    values: dict[str, "pd.Series[float]"]
    score: str | dict[str, str] | None = None
    predicted: str | None = None
    scale: Scale | None = None
    positive: str | None = None


def _class_columns(
    answer: ModelOutput, labels: Collection[str], roles: Roles, named: object, prefix: str, uri: str
) -> Columns:
    """Turn a classifier's output into columns of scores or labels, matched to the classes by name.

    `named` is the score setting, which can choose one of several outputs of a pyfunc model.
    """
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


def _number_columns(answer: ModelOutput, roles: Roles, model: str, uri: str) -> Columns:
    """Turn a regression's output into columns.

    If there are several outputs, the setting `predicted` chooses one, and `data.interval` may choose two
    more.
    """
    values = answer.values.reset_index(drop=True).rename(columns=str)
    own, prefix = roles.outputs[model], f"{model}:"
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
    predicted: "pd.Series[float]", answer: ModelOutput, labels: Collection[str], roles: Roles, uri: str
) -> "pd.Series[float]":
    """Return the predicted labels, with encoded ones (0, 1, 2) replaced by the names of their classes."""
    own = answer.classes
    if own is None:
        if roles.classes is None or _among(predicted.dropna().astype(str).unique(), roles.classes):
            return predicted
        own = range(len(roles.classes))
    return predicted.map(dict(zip(own, _class_names(own, labels, roles, uri), strict=True)))


def _class_names(own: Sequence[object], labels: Collection[str], roles: Roles, uri: str) -> list[str]:
    """Return the names of the model's classes in the model's own order.

    `data.classes` never reorders them. It only gives names to classes that the model knows as 0, 1, 2.
    """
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
