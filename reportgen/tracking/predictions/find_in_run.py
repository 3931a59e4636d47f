"""Find the file in a run that holds a model's predictions."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.sources.formats.table import is_table_name
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.errors import NoPredictionsError, NoStoreError
from reportgen.tracking.predictions.logged_format import LOGGED_FOLDER, Split, logged_path
from reportgen.tracking.registry import is_unity_catalog
from reportgen.tracking.uris import (
    Target,
    logged_models,
    model_id_of,
    model_location,
    models_in,
    versions_where,
)

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion

_VERSIONS_NOTE = "mlflow.modelVersions"
# These are files that MLflow's evaluate and autolog write. None of them has a row for each case.
_BY_PRODUCTS = re.compile(
    r"(per_class_metrics|cv_results)\.csv$|(metric_info|input_example|feature_importance_\w+)\.json$"
)
_NO_RUN = "Name the predictions' table as the source and the model with --model."


class RunSearch:
    def __init__(self, client: "MlflowClient", target: Target) -> None:
        self._client = client
        self._target = target
        self._run = target.live_run(_NO_RUN)
        self.artifacts = Artifacts(client, self._run.info.artifact_uri)

    def path(self, split: Split, named: str | None, key: str) -> str:
        """Return the path of the predictions for one split.

        A path in the URI or the settings comes first, then the file of `log_predictions`, then the run's only
        table. `key` is the setting to suggest if the choice is unclear.
        """
        named = self._target.path or (named and named.strip("/"))
        if named and not self.artifacts.exists(named):
            raise ReportgenError(
                f"{self._target.uri}: the run has no artifact {quoted(named)}. {self._holds(self._tables())}"
            )
        own = logged_path(split, self._target.model_id)
        if self._target.model_id and named in (None, own) and self.artifacts.exists(own):
            return own
        if self._target.is_model:
            self._check_one_model(is_named=bool(named))
        return named or self.logged(split) or self._only_table(split, key)

    def logged(self, split: Split) -> str | None:
        """Return the path where `log_predictions` stored this split for the model or the run, if it did."""
        models = [self._target.model_id] if self._target.is_model else logged_models(self._run)
        paths = [logged_path(split, model) for model in [*(models if len(models) == 1 else []), None]]
        return next(filter(self.artifacts.exists, paths), None)

    def is_unattributed(self, path: str) -> bool:
        """Return whether another of the run's models could have made this table."""
        is_own = path.startswith(f"{LOGGED_FOLDER}/{self._target.model_id}/")
        return self._target.is_model and len(logged_models(self._run)) > 1 and not is_own

    def _only_table(self, split: Split, key: str) -> str:
        tables = self._tables()
        # A file that was logged for another split or model is never used, even if it is the only table.
        if len(tables) == 1 and not tables[0].startswith(f"{LOGGED_FOLDER}/"):
            return tables[0]
        call = "reportgen.log_predictions" + ("(..., tuning=True)" if split == "tuning" else "")
        found = f"{self._target.uri}: no predictions to choose. {self._holds(tables)}"
        if tables:
            raise ReportgenError(f"{found} Name one with {key}, or call {call} in training.")
        raise NoPredictionsError(
            f"{found} MLflow's evaluate and autolog store no scores. Call {call} in training, "
            "or score a table now: reportgen run TABLE --model URI --predict."
        )

    def _tables(self) -> list[str]:
        """List the run's tables. JSON is usually configuration, so it needs `log_table` or no other table."""
        files = [path for path in self.artifacts.walk() if not _BY_PRODUCTS.search(path)]
        noted = self._run.data.tags.get("mlflow.loggedArtifacts", "")
        tables = [path for path in files if is_table_name(path) or f'"{path}"' in noted]
        return tables or [path for path in files if path.lower().endswith(".json")]

    def _holds(self, tables: list[str]) -> str:
        if tables:
            return f"Its tables are {listed(tables)}."
        files = list(self.artifacts.walk())
        return f"The run holds no table, only {listed(files)}." if files else "The run holds no table."

    def _check_one_model(self, is_named: bool) -> None:
        """Raise if it is unclear which of the run's models made its predictions.

        If only one of them is registered, the predictions are taken to be that one's, since autolog often
        logs a second copy of the same model.
        """
        run_id, model_id = self._run.info.run_id, self._target.model_id
        registered = self._registered_models()
        is_the_one = model_id in registered if model_id else self._target.version is not None
        is_open = not is_named and len(logged_models(self._run)) > 1
        if len(registered) > 1 or (is_open and (not is_the_one or self._has_tables_by_model())):
            raise ReportgenError(
                f"{self._target.uri}: run {run_id} logged several models, and nothing says whose predictions "
                "are whose. Pass model= to reportgen.log_predictions, or name the table: "
                f"runs:/{run_id}/PATH. {self._holds(self._tables())}"
            )

    def _has_tables_by_model(self) -> bool:
        return any(self.artifacts.names(LOGGED_FOLDER).values())

    def _registered_models(self) -> set[str]:
        """Return the run's models that are registered, each as its id or else as its location."""
        client, run_id = self._client, self._run.info.run_id
        if not is_unity_catalog(client):
            with suppress(NoStoreError):
                return set(map(self._model_behind, versions_where(client, "run_id", run_id)))
            return set()
        # Unity Catalog can search versions only by name. A model that is registered under another name shows
        # only through the tag that registering leaves on it.
        noted = {model.model_id for model in models_in(client, self._run) if _VERSIONS_NOTE in model.tags}
        same_name = versions_where(client, "name", self._target.version.name) if self._target.version else ()
        return noted | {self._model_behind(one) for one in same_name if one.run_id == run_id}

    def _model_behind(self, version: "ModelVersion") -> str:
        return model_id_of(self._client, version) or model_location(self._client, version)
