"""Describe a run and a version for the report, with any secrets hidden."""

from collections.abc import Mapping
from contextlib import suppress
from math import isfinite
from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError
from reportgen.report.model import ModelVersion, Origin, Run
from reportgen.tracking.errors import if_absent
from reportgen.tracking.redaction import redacted, redacted_values
from reportgen.tracking.uris import Target

if TYPE_CHECKING:
    from mlflow import MlflowClient, entities

OWN_PREFIX = "reportgen."
"""The prefix of our own tags and metrics. Reports leave these out, or each report would alter the next."""

_GIT_COMMIT = "mlflow.source.git.commit"
# These tags are left out because they have a field of their own or are only MLflow's bookkeeping.
_LEFT_OUT = (OWN_PREFIX, _GIT_COMMIT, "mlflow.runName", "mlflow.loggedArtifacts", "mlflow.log-model.history")


def origin_of(target: Target) -> Origin:
    version = None
    if found := target.version:
        version = ModelVersion(
            name=found.name,
            version=str(found.version),
            alias=target.alias,
            registered=found.creation_timestamp,
        )
    return Origin(location=target.uri, run=_run(target.run) if target.run else None, version=version)


def origin_with_own_metrics(client: "MlflowClient", target: Target) -> Origin:
    """Describe the target, adding the metrics that any other run has logged for its model."""
    origin, logged = origin_of(target), []
    with suppress(ReportgenError), if_absent("The model was deleted."):
        logged = (target.model_id and client.get_logged_model(target.model_id).metrics) or []
    if origin.run is None:
        return origin
    latest = {one.key: one.value for one in sorted(logged, key=lambda one: (one.step, one.timestamp))}
    run = origin.run.model_copy(update={"metrics": origin.run.metrics | _metrics(latest)})
    return origin.model_copy(update={"run": run})


def _metrics(logged: Mapping[str, float]) -> dict[str, float | None]:
    return {
        key: value if isfinite(value) else None
        for key, value in sorted(logged.items())
        if not key.startswith(OWN_PREFIX)
    }


def _run(run: "entities.Run") -> Run:
    return Run(
        id=run.info.run_id,
        experiment_id=str(run.info.experiment_id),
        name=redacted(run.info.run_name) if run.info.run_name else None,
        git_commit=run.data.tags.get(_GIT_COMMIT),
        parameters=redacted_values(run.data.params),
        metrics=_metrics(run.data.metrics),
        tags=redacted_values(
            {key: tag for key, tag in run.data.tags.items() if not key.startswith(_LEFT_OUT)}
        ),
    )
