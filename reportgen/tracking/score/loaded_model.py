"""Load a logged model and ask it about a table. This runs the model's own code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from reportgen.errors import ReportgenError, listed
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.errors import cause_of
from reportgen.tracking.targets import Target, model_location, models_in, resolve
from reportgen.tracking.uris import is_mlflow_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient


@dataclass(frozen=True)
class Answer:
    values: pd.DataFrame
    """One row a case."""
    classes: Sequence[object] | None = None
    """The model's own classes, in the order of its columns. A single column of scores is the last one's."""
    is_labels: bool = False
    is_margin: bool = False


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

    def answer(self, table: pd.DataFrame, not_features: Sequence[str | None]) -> Answer:
        features = self._features(table, not_features)
        try:
            answer = self._ask(features)
        except Exception as error:  # noqa: BLE001 (the model's code can raise anything)
            raise ReportgenError(
                f"{self.uri} fails on the columns {listed(features.columns)}: {cause_of(error)}. "
                "Give it the columns and types that it was trained on."
            ) from None
        if len(answer.values) != len(table):
            raise ReportgenError(
                f"{self.uri} gave {len(answer.values):,} answers for {len(table):,} rows, not one a row."
            )
        if answer.values.index.sort_values().equals(table.index):
            return replace(answer, values=answer.values.sort_index())
        return answer

    def _ask(self, features: pd.DataFrame) -> Answer:
        native = self._native
        classes = list(native.classes_) if hasattr(native, "classes_") else None
        if classes and hasattr(native, "predict_proba"):
            return Answer(pd.DataFrame(native.predict_proba(features)), classes)
        if classes and len(classes) == 2 and hasattr(native, "decision_function"):
            return Answer(pd.DataFrame(native.decision_function(features)), classes, is_margin=True)
        if self._pyfunc.metadata.get_input_schema():
            # A signature has no categorical type, and rejects one.
            categories = features.select_dtypes("category")
            features = features.assign(**{name: categories[name].to_numpy() for name in categories.columns})
        values = pd.DataFrame(self._pyfunc.predict(features))
        if type(native).__name__ == "Booster" and not _is_labels(values):
            # XGBoost and LightGBM number their classes from 0.
            return Answer(values, list(range(max(2, values.shape[1]))))
        return Answer(values, classes, is_labels=bool(classes) or _is_labels(values))

    def _features(self, table: pd.DataFrame, not_features: Sequence[str | None]) -> pd.DataFrame:
        schema = self._pyfunc.metadata.get_input_schema()
        signed = schema.input_names() if schema and schema.has_input_names() else None
        names = signed or self._trained_on()
        if names is None:
            return table.drop(columns=[name for name in not_features if name in table])
        # LightGBM writes a space in a name as an underscore.
        columns = {name.replace(" ", "_"): name for name in table} | {name: name for name in table}  # type: ignore[attr-defined]
        if missing := [name for name in names if name not in columns]:
            raise ReportgenError(f"{self.uri} needs the columns {listed(missing)}. Add them to the table.")
        features = table[[columns[name] for name in names]]
        if signed:
            # A file keeps no trace of whether 3 was a float, and a signature insists.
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
    """An artifact root and a path in it. MLflow's own resolution would ask the process's global store."""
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
