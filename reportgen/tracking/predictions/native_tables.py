"""Read the data that MLflow's own calls record: datasets from `log_input` and the table of `evaluate`.

Of a dataset, MLflow keeps only the location and a few facts, and none of the rows.
"""

import json
import sys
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
from reportgen.sources.formats.table import Table, open_table
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.predictions.logged_format import LoggedRoles
from reportgen.tracking.redaction import redacted

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Dataset, Run

_CONTEXT = "mlflow.data.context"
_HELD_OUT = ("test", "hold", "eval", "")
"""The prefixes of a dataset's context that mark it as test data, in order of preference."""
_TABLE = "eval_results_table.json"
_OF_A_METRIC = ("/score", "/justification")
_TASKS = {"accuracy_score": None, "mean_absolute_error": "regression"}


def columns_of(dataset: "Dataset") -> list[str]:
    columns = _fields(dataset.schema).get("mlflow_colspec")
    return [str(column.get("name")) for column in columns or ()]


def held_out_dataset(run: "Run", data: DataSettings) -> "Dataset | None":
    """Return the run's test dataset, if it has one that can be opened and holds predictions.

    With `data.predict` the dataset needs no predictions, since the model will make them.
    """
    usable: dict[str, dict[str, Dataset]] = {start: {} for start in _HELD_OUT}
    for each in run.inputs.dataset_inputs if run.inputs else ():
        context = next((tag.value.casefold() for tag in each.tags if tag.key == _CONTEXT), "")
        is_for_training = not context and "train" in each.dataset.name.casefold()
        start = next((start for start in _HELD_OUT if start and context.startswith(start)), context)
        has_rows = each.dataset.source_type != "code" and not is_for_training
        if start in usable and has_rows and (data.predict or _has_answers(each.dataset, data)):
            usable[start][each.dataset.source] = each.dataset
    found = list(next(filter(None, usable.values()), {}).values())
    if len(found) > 1:
        raise ReportgenError(
            f"runs:/{run.info.run_id}: the datasets {listed(one.name for one in found)} could each be the "
            "test data. Name one's file as the source, and the model with --model."
        )
    return found[0] if found else None


def open_dataset(
    client: "MlflowClient", run: "Run", dataset: "Dataset", data: DataSettings, scratch: Path
) -> Table:
    """Open a dataset that is on this machine, in the run's own store or in a running Spark session."""
    source = _fields(dataset.source)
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
    names = columns_of(dataset)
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
    logged, spark = _fields(dataset.profile).get("num_rows"), spark_table(table.parts)
    if isinstance(logged, int) and not spark:
        rows = table.read(table.names[:1])[table.names[0]].rows
        if rows != logged:
            raise ReportgenError(
                f"{about}, which has {rows:,} rows where {logged:,} were logged. It was filtered or has "
                "changed. Name the rows that were logged as the source, and the model with --model."
            )


def _has_spark_session() -> bool:
    return "pyspark.sql" in sys.modules and bool(sys.modules["pyspark.sql"].SparkSession.getActiveSession())


def _fields(text: str | None) -> dict[str, Any]:
    try:
        found = json.loads(text or "{}")
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def evaluated_roles(path: str, table: Table, run: "Run") -> LoggedRoles | None:
    """Return the roles in the table that `mlflow.models.evaluate` writes, or None for any other table.

    That table holds the features, then the target, then the model's prediction.
    """
    prefix, metrics = path.removesuffix(_TABLE), run.data.metrics
    tasks = [task for key, task in _TASKS.items() if prefix + key in metrics]
    if not path.endswith(_TABLE) or len(tasks) != 1:
        return None
    names = [name for name in table.names if not name.endswith(_OF_A_METRIC)]
    datasets = run.inputs.dataset_inputs if run.inputs else []
    given = {"target", *(name for each in datasets for name in columns_of(each.dataset))}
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
