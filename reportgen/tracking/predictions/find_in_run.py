"""Find a model's predictions in a run: in a file, a dataset from `log_input` or the table of `evaluate`."""

import json
import re
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.report.model import Origin
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.column_names import label_candidates, normalised, output_candidates
from reportgen.sources.formats.spark_table import spark_table
from reportgen.sources.formats.table import Table, is_table_name, open_table
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.errors import NoPredictionsError, NoStoreError, OnlyDatasetsError
from reportgen.tracking.predictions.logged_format import (
    LOGGED_FOLDER,
    LoggedRoles,
    Split,
    dataset_at,
    logged_folder,
    logged_path,
)
from reportgen.tracking.redaction import redacted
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
    from mlflow.entities import Dataset, DatasetInput, Run
    from mlflow.entities.model_registry import ModelVersion

_VERSIONS_NOTE = "mlflow.modelVersions"
# These are files that MLflow's evaluate and autolog write. None of them has a row for each case.
_BY_PRODUCTS = re.compile(
    r"(per_class_metrics|cv_results)\.csv$|(metric_info|input_example|feature_importance_\w+)\.json$"
)
_NO_RUN = "Name the predictions' table as the source and the model with --model."
_CONTEXT = "mlflow.data.context"
_HELD_OUT = ("test", "hold", "eval", "")
"""The prefixes of a dataset's context that mark it as test data, in order of preference."""
_EVALUATE_TABLE = "eval_results_table.json"
_OF_A_METRIC = ("/score", "/justification")
_TASKS = {"accuracy_score": None, "mean_absolute_error": "regression"}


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
        if named and self._is_own(named):
            return named
        if self._target.model_id and not named and self.artifacts.exists(own):
            return own
        if self._target.is_model:
            self._check_one_model(is_named=bool(named))
        return named or self.logged(split) or self._only_table(split, key)

    def logged(self, split: Split) -> str | None:
        """Return the path where `log_predictions` stored this split for the model or the run, if it did."""
        return next(filter(self.artifacts.exists, (logged_path(split, one) for one in self._owners())), None)

    def logged_datasets(self, test_path: str | None) -> dict[str, str]:
        """Return by name the path of each further data set that belongs with this test table."""
        folders = [*map(logged_folder, self._owners())]
        if (beside := (test_path or "").rpartition("/")[0]).startswith(f"{LOGGED_FOLDER}/"):
            # The test table was logged for one model. A set that was logged for none could be another's.
            folders = [beside] if len(logged_models(self._run)) > 1 else [beside, LOGGED_FOLDER]
        paths = (f"{folder}/{file}" for folder in folders[::-1] for file in self.artifacts.files_in(folder))
        return {name: path for path in paths if (name := dataset_at(path))}

    def is_unattributed(self, path: str) -> bool:
        """Return whether another of the run's models could have made this table."""
        return self._target.is_model and len(logged_models(self._run)) > 1 and not self._is_own(path)

    def _is_own(self, path: str) -> bool:
        return path.startswith(f"{LOGGED_FOLDER}/{self._target.model_id}/")

    def _owners(self) -> list[str | None]:
        """Return whose logged tables may be used, best first. None stands for the run as a whole."""
        models = [self._target.model_id] if self._target.is_model else logged_models(self._run)
        return [*dict.fromkeys([*(models if len(models) == 1 else []), None])]

    def _only_table(self, split: Split, key: str) -> str:
        every = self._tables()
        tables = [path for path in every if not dataset_at(path)]
        # A file that was logged for another split or model is never used, even if it is the only table.
        if len(tables) == 1 and not tables[0].startswith(f"{LOGGED_FOLDER}/"):
            return tables[0]
        call = "reportgen.log_predictions" + ("(..., tuning=True)" if split == "tuning" else "")
        if every and not tables:
            raise OnlyDatasetsError(
                f"{self._target.uri}: the run has no {split} data, only the further data sets "
                f"{listed(sorted({str(dataset_at(path)) for path in every}))}. Call {call} without dataset=."
            )
        found = f"{self._target.uri}: no predictions to choose. {self._holds(every)}"
        if tables:
            raise ReportgenError(f"{found} Name one with {key}, or call {call} in training.")
        if self._target.is_model and has_test_set(self._run):
            raise NoPredictionsError(f"{found} {how_to_score(self._target.uri)}")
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


def _columns_of(dataset: "Dataset") -> list[str]:
    columns = json_fields(dataset.schema).get("mlflow_colspec")
    return [str(column.get("name")) for column in columns or ()]


def how_to_score(model_uri: str) -> str:
    return (
        "Its run logged a test set, so --predict can make the predictions by running the model's code: "
        f"reportgen run --model {model_uri} --predict --label COLUMN"
    )


def context_of(logged: "DatasetInput") -> str:
    """Return what a run says that it used a dataset for, such as `train` or `eval`."""
    return next((tag.value.casefold() for tag in logged.tags if tag.key == _CONTEXT), "")


def has_test_set(run: "Run") -> bool:
    """Return whether the run names one test dataset whose rows `data.predict` could open and score."""
    return len(_held_out_datasets(run, DataSettings(predict=True))) == 1


def held_out_dataset(run: "Run", data: DataSettings) -> "Dataset | None":
    """Return the run's test dataset, if it has one that can be opened and holds predictions.

    With `data.predict` the dataset needs no predictions, since the model will make them.
    """
    if len(found := _held_out_datasets(run, data)) > 1:
        raise ReportgenError(
            f"runs:/{run.info.run_id}: the datasets {listed(one.name for one in found)} could each be the "
            "test data. Name one's file as the source, and the model with --model."
        )
    return found[0] if found else None


def _held_out_datasets(run: "Run", data: DataSettings) -> list["Dataset"]:
    usable: dict[str, dict[str, Dataset]] = {start: {} for start in _HELD_OUT}
    for each in run.inputs.dataset_inputs if run.inputs else ():
        context = context_of(each)
        is_for_training = not context and "train" in each.dataset.name.casefold()
        start = next((start for start in _HELD_OUT if start and context.startswith(start)), context)
        has_rows = each.dataset.source_type != "code" and not is_for_training
        if start in usable and has_rows and (data.predict or _has_answers(each.dataset, data)):
            usable[start][each.dataset.source] = each.dataset
    return list(next(filter(None, usable.values()), {}).values())


def open_dataset(
    client: "MlflowClient", run: "Run", dataset: "Dataset", data: DataSettings, scratch: Path
) -> Table:
    """Open a dataset that is on this machine, in the run's own store or in a running Spark session.

    Of a dataset, MLflow keeps only the location and a few facts, and none of the rows.
    """
    source = json_fields(dataset.source)
    address = str(next(iter(source.values()), dataset.source))
    place, store = urlsplit(address), urlsplit(run.info.artifact_uri)
    about = f"runs:/{run.info.run_id}: its dataset {quoted(dataset.name)} is at {quoted(redacted(address))}"
    remedy = "Name a copy as the source, and the model with --model."
    if dataset.source_type == "local":
        path = Path(url2pathname(place.path) if place.scheme == "file" else address)
        if not path.exists():
            raise ReportgenError(f"{about}, which this machine does not have. {remedy}")
        table = open_table(str(path), data)
    elif dataset.source_type in ("spark", "delta_table") and "sql" not in source and _has_spark_session():
        from mlflow.data import get_source

        from reportgen.sources.formats.spark_table import spark_faults

        with spark_faults():
            table = replace(open_table(get_source(dataset).load(), data), origin=Origin(location=address))
    elif place.netloc and place[:2] == store[:2] and "uri" in source:
        folder, _slash, name = address.rstrip("/").rpartition("/")
        table = open_table(str(Artifacts(client, folder).download(name, scratch)), data)
        table = replace(table, origin=Origin(location=redacted(address)))
    else:
        raise ReportgenError(f"{about}, which reportgen does not contact unasked. {remedy}")
    _check_unchanged(table, dataset, about)
    return table


def _has_answers(dataset: "Dataset", data: DataSettings) -> bool:
    """Return whether the dataset has a column of model outputs.

    Only the names that tools give such columns count, so that an input like `credit_score` is not taken for
    one.
    """
    names = _columns_of(dataset)
    scores = data.score.values() if isinstance(data.score, dict) else [data.score]
    if named := {normalised(name) for name in (*scores, data.predicted) if name}:
        return named <= set(map(normalised, names))
    labels = [data.label] if isinstance(data.label, str) else label_candidates(names)
    return any(output_candidates(names, label) for label in labels or [""])


def _check_unchanged(table: Table, dataset: "Dataset", about: str) -> None:
    """Raise if the table has another number of rows than was logged.

    MLflow's digest cannot be used instead: it covers only some rows, and depends on the library that held
    them.
    """
    logged, spark = json_fields(dataset.profile).get("num_rows"), spark_table(table.parts)
    if isinstance(logged, int) and not spark:
        rows = table.read(table.names[:1])[table.names[0]].rows
        if rows != logged:
            raise ReportgenError(
                f"{about}, which has {rows:,} rows where {logged:,} were logged. It was filtered or has "
                "changed. Name the rows that were logged as the source, and the model with --model."
            )


def _has_spark_session() -> bool:
    return "pyspark.sql" in sys.modules and bool(sys.modules["pyspark.sql"].SparkSession.getActiveSession())


def json_fields(text: str | None) -> dict[str, Any]:
    try:
        found = json.loads(text or "{}")
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def evaluated_roles(path: str, table: Table, run: "Run") -> LoggedRoles | None:
    """Return the roles in the table that `mlflow.models.evaluate` writes, or None for any other table.

    That table holds the features, then the target, then the model's prediction.
    """
    prefix, metrics = path.removesuffix(_EVALUATE_TABLE), run.data.metrics
    tasks = [task for key, task in _TASKS.items() if prefix + key in metrics]
    if not path.endswith(_EVALUATE_TABLE) or len(tasks) != 1:
        return None
    names = [name for name in table.names if not name.endswith(_OF_A_METRIC)]
    datasets = run.inputs.dataset_inputs if run.inputs else []
    given = {"target", *(name for each in datasets for name in _columns_of(each.dataset))}
    if not (places := [at for at, name in enumerate(names[:-1]) if name in given]):
        return None
    label, predicted = names[places[-1] : places[-1] + 2]
    rows, evaluated = table.read([label])[label].rows, metrics.get(f"{prefix}example_count")
    if evaluated not in (None, rows):
        raise ReportgenError(
            f"{table.origin.location}: has {rows:,} rows, but the last evaluation had {evaluated:,.0f}. "
            "MLflow adds each evaluation in a run to the same table. Give each its own run."
        )
    # If a score was passed along with the features, it is used, as it says more than the predicted label.
    has_score = bool(output_candidates(names[: places[-1]], label))
    return LoggedRoles(task=tasks[0], label=label, predicted=None if has_score else predicted)
