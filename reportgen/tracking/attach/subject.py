"""Which run or version a report is about."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from reportgen.report.model import Origin, Report
from reportgen.tracking.targets import Target, reference_in, versions_where
from reportgen.tracking.uris import is_mlflow_uri, parse, version_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient


def subject_of(report: Report) -> Origin | None:
    origins = (report.data.origins.get("model"), report.data.origins.get("test"))
    return next((origin for origin in origins if origin and is_mlflow_uri(origin.location)), None)


def version_judged(report: Report) -> str | None:
    """A comparison judges no one version, and so may be attached anywhere."""
    subject = None if report.ranking else subject_of(report)
    return version_uri(subject.version.name, subject.version.version) if subject and subject.version else None


def mismatch(
    report: Report, target: Target, lineage: Collection[tuple[str, int]], *, is_claimed: bool
) -> str | None:
    """Why the report is about another version, if it is.

    `lineage` has the number and time of registration of the version, and of those that it was copied from.
    `is_claimed` says that the version's own tags or records already point at the report.
    """
    subject, judged, version = subject_of(report), version_judged(report), target.version
    if subject is None or subject.version is None or judged is None:
        return None
    stated = subject.version
    if (stated.version, stated.registered) in lineage:
        return None
    # Release 1.1 recorded no time of registration, but its tags go along with a rename and into a copy.
    is_legacy = stated.registered is None
    is_carried = version is not None and (
        stated.version == str(version.version) or reference_in(version.source).name
    )
    if target.uri != judged and not (is_legacy and is_claimed and is_carried):
        return f"Report {report.id} is about {judged}, not {target.uri}. Make one for that version."
    if subject.run and target.run and target.run.info.run_id != subject.run.id:
        return (
            f"{judged} came from run {subject.run.id} when the report was made, but here it comes from "
            f"{target.run.info.run_id}. Check the tracking URI, or make the report again."
        )
    is_older = version is not None and report.created.timestamp() < version.creation_timestamp // 1000
    if not is_legacy or (is_older and not is_claimed):
        return f"Report {report.id} is about an earlier version that was also called {judged}. Make it again."
    return None


def is_bound(client: "MlflowClient", report: Report, target: Target) -> bool:
    """A report that names no version can be attached to any, and so its approval proves nothing about one."""
    version, subject, model = target.version, subject_of(report), report.settings.model
    if version is None or version_judged(report):
        return True
    if (
        subject is None
        or subject.run is None
        or target.run is None
        or subject.run.id != target.run.info.run_id
    ):
        return (model.name, model.version) == (version.name, str(version.version))
    if model_id := parse(subject.location).model_id:
        return model_id == target.model_id
    siblings = versions_where(client, "name", version.name)
    return all(each.source == version.source for each in siblings if each.run_id == subject.run.id)
