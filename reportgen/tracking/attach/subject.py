"""Which run or version a report is about."""

from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError
from reportgen.report.model import Origin, Report
from reportgen.tracking.targets import Target, resolve, versions_where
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


def mismatch(report: Report, target: Target) -> str | None:
    """Why the report is about another version, if it is."""
    subject, judged = subject_of(report), version_judged(report)
    if subject is None or judged is None:
        return None
    if target.uri != judged:
        return f"Report {report.id} is about {judged}, not {target.uri}. Make one for that version."
    if subject.run and target.run and target.run.info.run_id != subject.run.id:
        return (
            f"{judged} came from run {subject.run.id} when the report was made, but here it comes from "
            f"{target.run.info.run_id}. Check the tracking URI, or make the report again."
        )
    return None


def destination(client: "MlflowClient", report: Report, uri: str) -> tuple[Target, Target]:
    """What holds the files, and what is marked. Refuses to put one version's verdict on another."""
    holder = resolve(client, uri)
    judged = version_judged(report)
    marked = resolve(client, judged) if judged and not holder.version else holder
    if fault := mismatch(report, marked):
        raise ReportgenError(fault)
    return holder, marked


def unbound(client: "MlflowClient", report: Report, target: Target) -> str | None:
    """A report that names no version can be attached to any, and so its approval proves nothing about one."""
    version, subject, model = target.version, subject_of(report), report.settings.model
    if version is None or version_judged(report):
        return None
    if (
        subject is None
        or subject.run is None
        or target.run is None
        or subject.run.id != target.run.info.run_id
    ):
        is_bound = (model.name, model.version) == (version.name, str(version.version))
    elif model_id := parse(subject.location).model_id:
        is_bound = model_id == target.model_id
    else:
        siblings = versions_where(client, "name", version.name)
        is_bound = all(each.source == version.source for each in siblings if each.run_id == subject.run.id)
    return (
        None
        if is_bound
        else f"Report {report.id} does not name this version. Make one with --model {target.uri}."
    )
