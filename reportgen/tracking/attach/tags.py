"""What MLflow's tables show of the report of record."""

from collections.abc import Mapping
from math import isnan, nan
from time import time
from typing import TYPE_CHECKING

from reportgen.rendering.tasks import task_view
from reportgen.report.model import Report
from reportgen.report.signoff import SignOffState
from reportgen.tracking.provenance import OWN_PREFIX
from reportgen.tracking.registry import set_version_tag, version_tags

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run
    from mlflow.entities.model_registry import ModelVersion

FOLDER_TAG = f"{OWN_PREFIX}folder"
RECHECK_TAG = f"{OWN_PREFIX}recheck"
_CLEARING = ("pass", "approved")


def tags_of(report: Report, folder: str, state: SignOffState) -> dict[str, str]:
    return {
        f"{OWN_PREFIX}id": report.id,
        FOLDER_TAG: folder,
        f"{OWN_PREFIX}signoff": state,
        f"{OWN_PREFIX}verdict": report.verdict,
    }


def mark_run(client: "MlflowClient", run: "Run", report: Report, tags: Mapping[str, str]) -> bool:
    """One request through the client, which unlike `start_run` leaves the run's status and end time alone."""
    from mlflow.entities import Metric, RunTag

    shown = {key: value for key, value in run.data.metrics.items() if key.startswith(OWN_PREFIX)}
    # A metric cannot be deleted, so one that only an earlier report had becomes NaN.
    wanted = dict.fromkeys(shown, nan) | _headline(report)
    changed = {key: value for key, value in wanted.items() if not _same(shown.get(key), value)}
    history = [
        entry for key in changed.keys() & shown for entry in client.get_metric_history(run.info.run_id, key)
    ]
    step = max((entry.step + 1 for entry in history), default=0)
    metrics = [Metric(key, value, int(time() * 1000), step) for key, value in changed.items()]
    new_tags = [RunTag(key, tag) for key, tag in tags.items() if run.data.tags.get(key) != tag]
    if metrics or new_tags:
        client.log_batch(run.info.run_id, metrics=metrics, tags=new_tags, synchronous=True)
    return bool(metrics or new_tags)


def mark_version(client: "MlflowClient", version: "ModelVersion", tags: Mapping[str, str]) -> bool:
    """Tags are set one by one, and never deleted, which takes a further permission.

    A `pass` or `approved` is the first to go and the last to come, so that an interruption leaves neither
    beside a report that has not earned it.
    """
    there = version_tags(client, version)
    changed = [key for key, tag in tags.items() if there.get(key) != tag]
    for key in sorted(changed, key=lambda key: (there.get(key) not in _CLEARING, tags[key] in _CLEARING)):
        set_version_tag(client, version, key, tags[key])
    return bool(changed)


def _headline(report: Report) -> dict[str, float]:
    figures = report.candidate.figures(report.operating)
    values = {key: figures[key].value for key in task_view(report).run_metrics if key in figures}
    return {f"{OWN_PREFIX}{key}": value for key, value in values.items() if value is not None}


def _same(shown: float | None, value: float) -> bool:
    return shown is not None and (shown == value or (isnan(shown) and isnan(value)))
