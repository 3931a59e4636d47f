"""What a report records of a run and a version."""

from math import isfinite
from typing import TYPE_CHECKING

from reportgen.report.model import ModelVersion, Origin, Run
from reportgen.tracking.redaction import redacted, redacted_values
from reportgen.tracking.targets import Target

if TYPE_CHECKING:
    from mlflow import entities

OWN_PREFIX = "reportgen."
"""Of the tags and metrics that attaching sets. Were they recorded, each report would alter the next."""

_GIT_COMMIT = "mlflow.source.git.commit"
# Recorded in a field of their own, or MLflow's bookkeeping.
_LEFT_OUT = (OWN_PREFIX, _GIT_COMMIT, "mlflow.runName", "mlflow.loggedArtifacts", "mlflow.log-model.history")


def origin_of(target: Target) -> Origin:
    found = target.version
    version = ModelVersion(name=found.name, version=str(found.version), alias=target.alias) if found else None
    return Origin(location=target.uri, run=_run(target.run) if target.run else None, version=version)


def _run(run: "entities.Run") -> Run:
    return Run(
        id=run.info.run_id,
        experiment_id=str(run.info.experiment_id),
        name=redacted(run.info.run_name) if run.info.run_name else None,
        git_commit=run.data.tags.get(_GIT_COMMIT),
        parameters=redacted_values(run.data.params),
        metrics={
            key: value if isfinite(value) else None
            for key, value in sorted(run.data.metrics.items())
            if not key.startswith(OWN_PREFIX)
        },
        tags=redacted_values(
            {key: tag for key, tag in run.data.tags.items() if not key.startswith(_LEFT_OUT)}
        ),
    )
