"""Record in a report which run and version it is about, and check that it is attached to no other."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from math import isfinite
from typing import TYPE_CHECKING

from reportgen.earlier_releases.registry import came_with_rename_or_copy, is_about_deleted_namesake
from reportgen.errors import ReportgenError
from reportgen.report.model import ModelVersion, Origin, Report, Run
from reportgen.tracking.errors import if_absent
from reportgen.tracking.redaction import redacted, redacted_values
from reportgen.tracking.uris import Target, is_mlflow_uri, parse, reference_in, version_uri, versions_where

if TYPE_CHECKING:
    from mlflow import MlflowClient, entities

OWN_PREFIX = "reportgen."
"""The prefix of our own tags and metrics. Reports leave these out, or each report would alter the next."""

GIT_COMMIT = "mlflow.source.git.commit"
# These tags are left out because they have a field of their own or are only MLflow's bookkeeping.
_LEFT_OUT = (OWN_PREFIX, GIT_COMMIT, "mlflow.runName", "mlflow.loggedArtifacts", "mlflow.log-model.history")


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
        git_commit=run.data.tags.get(GIT_COMMIT),
        parameters=redacted_values(run.data.params),
        metrics=_metrics(run.data.metrics),
        tags=redacted_values(
            {key: tag for key, tag in run.data.tags.items() if not key.startswith(_LEFT_OUT)}
        ),
    )


def model_origin(report: Report) -> Origin | None:
    """Return the MLflow run or model that the report is about, if it has one."""
    origins = (report.data.origins.get("model"), report.data.origins.get("test"))
    return next((origin for origin in origins if origin and is_mlflow_uri(origin.location)), None)


def judged_version_uri(report: Report) -> str | None:
    """Return the URI of the version that the report judges. A comparison judges no single version."""
    origin = None if report.ranking else model_origin(report)
    return version_uri(origin.version.name, origin.version.version) if origin and origin.version else None


def why_about_another_version(
    report: Report, target: Target, copy_chain: Collection[tuple[str, int]], *, is_claimed: bool
) -> str | None:
    """Return a complaint if the report is about another version than the target, or else None.

    `copy_chain` holds the number and time of registration of the target and of each version that it was
    copied from. `is_claimed` says that the target's own tags or records already point at the report.
    """
    origin, judged, version = model_origin(report), judged_version_uri(report), target.version
    if origin is None or origin.version is None or judged is None:
        return None
    stated = origin.version
    if (stated.version, stated.registered) in copy_chain:
        return None
    is_earlier_release = stated.registered is None
    is_carried = (
        is_earlier_release
        and version is not None
        and came_with_rename_or_copy(
            stated.version,
            str(version.version),
            is_copy=bool(reference_in(version.source).name),
            is_pointed_at=is_claimed,
        )
    )
    if target.uri != judged and not is_carried:
        return f"Report {report.id} is about {judged}, not {target.uri}. Make one for that version."
    if origin.run and target.run and target.run.info.run_id != origin.run.id:
        return (
            f"{judged} came from run {origin.run.id} when the report was made, but here it comes from "
            f"{target.run.info.run_id}. Check the tracking URI, or make the report again."
        )
    if not is_earlier_release or (
        version is not None
        and is_about_deleted_namesake(report.created, version.creation_timestamp, is_pointed_at=is_claimed)
    ):
        return f"Report {report.id} is about an earlier version that was also called {judged}. Make it again."
    return None


def is_about_version(client: "MlflowClient", report: Report, target: Target) -> bool:
    """Return whether something in the report proves that it is about the target's version.

    A report that names no version could be attached to any, so approving it says nothing about one of them.
    """
    version, origin, model = target.version, model_origin(report), report.settings.model
    if version is None or judged_version_uri(report):
        return True
    if origin is None or origin.run is None or target.run is None or origin.run.id != target.run.info.run_id:
        return (model.name, model.version) == (version.name, str(version.version))
    if model_id := parse(origin.location).model_id:
        return model_id == target.model_id
    siblings = versions_where(client, "name", version.name)
    return all(each.source == version.source for each in siblings if each.run_id == origin.run.id)
