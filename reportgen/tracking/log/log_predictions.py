"""`log_predictions`: one line in a training script that stores all that a report needs."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow.parquet as pq

from reportgen.errors import DeliveryError, ReportgenError, quoted
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.connection import connect
from reportgen.tracking.errors import StoreError
from reportgen.tracking.log.prediction_table import prediction_table
from reportgen.tracking.logged_format import logged_path
from reportgen.tracking.targets import resolve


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
    model: str | None = None,
    run_id: str | None = None,
    task: str | None = None,
) -> str:
    """Store predictions exactly on an MLflow run, with each column's role, and return their `runs:/` URI.

    `reportgen run models:/NAME/7` then needs no other flag. A second call replaces the first.
    Rows are matched by position.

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
        model: If the run logs several models, whose these are: the `model_uri` that `log_model` returns.
        run_id: Unset: the active run.
        task: The kind of model, where the values leave it open, such as `regression` for whole numbers.

    Raises:
        ReportgenError: The arguments do not fit together, or the upload fails.
    """
    table = prediction_table(labels, scores, predicted, classes, positive, ids, slices, extra, task)
    try:
        with connect(patient=True) as client, TemporaryDirectory() as scratch:
            run_id = run_id or _active_run_id()
            run = resolve(client, f"runs:/{run_id}").live_run("")
            model_id = resolve(client, str(model)).model_id if model else None
            if model and model_id is None:
                raise ReportgenError(
                    f"model: {quoted(model)} is no logged model. Pass log_model(...).model_uri."
                )
            path = logged_path("tuning" if tuning else "test", model_id)
            folder, _slash, name = path.rpartition("/")
            pq.write_table(table, Path(scratch) / name)
            Artifacts(client, run.info.artifact_uri).upload(Path(scratch) / name, folder)
    except StoreError as error:
        raise DeliveryError(f"The predictions were not logged. {error}") from None
    return f"runs:/{run_id}/{path}"


def _active_run_id() -> str:
    import mlflow

    if run := mlflow.active_run():
        return str(run.info.run_id)
    raise ReportgenError("No run is active. Call log_predictions inside mlflow.start_run(), or pass run_id.")
