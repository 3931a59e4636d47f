"""What MLflow's tables show of an attached report. Tags and metrics all describe the last one attached."""

from collections.abc import Mapping
from math import isnan, nan
from time import time
from typing import TYPE_CHECKING
from urllib.parse import quote

from reportgen.rendering.tasks import task_view
from reportgen.report.model import Report
from reportgen.tracking.provenance import OWN_PREFIX

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run
    from mlflow.entities.model_registry import ModelVersion

ID_TAG = f"{OWN_PREFIX}id"
_VERDICT_TAG = f"{OWN_PREFIX}verdict"


def tags_of(report: Report, folder: str, signoff_state: str) -> dict[str, str]:
    """The verdict comes last, so that it is set only once the others are."""
    return {
        ID_TAG: report.id,
        f"{OWN_PREFIX}folder": folder,
        f"{OWN_PREFIX}signoff": signoff_state,
        _VERDICT_TAG: report.verdict,
    }


def mark_run(client: "MlflowClient", run: "Run", report: Report, tags: Mapping[str, str]) -> None:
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


def mark_version(client: "MlflowClient", version: "ModelVersion", tags: Mapping[str, str]) -> None:
    there = dict(version.tags)
    # Tags are set one by one. An interruption must not leave one report's verdict under another's id.
    if there.get(ID_TAG) != tags[ID_TAG]:
        for key in reversed([key for key in tags if key in there]):
            client.delete_model_version_tag(version.name, version.version, key)
        there = {}
    for key, tag in tags.items():
        if there.get(key) != tag:
            client.set_model_version_tag(version.name, version.version, key, tag)


def link_version(
    client: "MlflowClient", version: "ModelVersion", run: "Run", report: Report, path: str
) -> None:
    """The link has no host, so it works under whatever name the reader reaches the server."""
    link = f"(#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}/artifacts/{quote(path)})"
    # Read again: the owner may have edited the text during the upload.
    text = client.get_model_version(version.name, version.version).description or ""
    if link not in text:
        edition, verdict = path.split("/")[1], report.verdict.replace("_", " ")
        line = f"[Sign-off report {edition}]{link}: {verdict}, {report.created:%Y-%m-%d}"
        client.update_model_version(version.name, version.version, f"{text}\n\n{line}" if text else line)


def is_linked(version: "ModelVersion", folder: str) -> bool:
    """The link is the last thing that attaching writes."""
    return f"/artifacts/{quote(folder)}/" in (version.description or "")


def _headline(report: Report) -> dict[str, float]:
    figures = report.candidate.figures(report.operating)
    values = {key: figures[key].value for key in task_view(report).run_metrics if key in figures}
    return {f"{OWN_PREFIX}{key}": value for key, value in values.items() if value is not None}


def _same(shown: float | None, value: float) -> bool:
    return shown is not None and (shown == value or (isnan(shown) and isnan(value)))
