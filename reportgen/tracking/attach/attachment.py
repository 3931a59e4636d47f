"""Attach a bundle to the run that it is about, and to the model version if there is one."""

import shlex
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import Bundle, open_bundle, writing
from reportgen.bundle.manifest import ALL_FILES, HTML, MANIFEST, PDF, REPORT_JSON
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.model import Origin, Report
from reportgen.report.signoff import Required, signoff_state
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.attach.files import AttachedFiles
from reportgen.tracking.attach.tags import is_linked, link_version, mark_run, mark_version, tags_of
from reportgen.tracking.connection import connect
from reportgen.tracking.errors import StoreError
from reportgen.tracking.redaction import redacted
from reportgen.tracking.targets import Target, resolve
from reportgen.tracking.uris import is_mlflow_uri, version_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient


def attach_bundle(bundle: Bundle, uri: str | None = None, tracking_uri: str | None = None) -> str:
    """Return the `runs:/` URI of the folder that now holds the bundle."""
    retry = shlex.join(["reportgen", "attach", str(bundle.folder), *([uri] if uri else [])])
    subject = _subject(bundle.report)
    if (destination := uri or (subject.location if subject else None)) is None:
        raise ReportgenError(
            f"The report came from no MLflow run or model. Name one: {retry} runs:/ID, or models:/NAME/7."
        )
    try:
        with connect(tracking_uri) as client, TemporaryDirectory() as scratch:
            target = _target(client, destination, subject)
            run = target.live_run(f"Name a run for the files: reportgen attach {bundle.folder} runs:/ID")
            report = bundle.report
            files = AttachedFiles(Artifacts(client, run.info.artifact_uri), report.id, Path(scratch))
            folder = files.add(bundle)
            tags = tags_of(report, folder, signoff_state(files.signoffs(), Required.by(report.settings)))
            mark_run(client, run, report, tags)
            if target.version:
                mark_version(client, target.version, tags)
                document = next(name for name in (HTML, PDF, REPORT_JSON) if name in bundle.files)
                link_version(client, target.version, run, report, f"{folder}/{document}")
    except StoreError as error:
        if tracking_uri:
            retry += f" --tracking-uri {shlex.quote(redacted(tracking_uri))}"
        raise DeliveryError(f"{error}\nThe report is whole in {bundle.folder}. Retry with: {retry}") from None
    return f"runs:/{run.info.run_id}/{folder}"


def fetch_attached(uri: str, report_id: str, folder: Path, tracking_uri: str | None) -> Bundle | None:
    """The version's report with this id, if it was attached in full. It is copied to an empty `folder`."""
    with connect(tracking_uri) as client, TemporaryDirectory() as scratch:
        target = resolve(client, uri)
        run = target.live_run("A report has nowhere to go. Register a model that was logged in a run.")
        files = AttachedFiles(Artifacts(client, run.info.artifact_uri), report_id, Path(scratch))
        for edition in files.editions():
            complete = edition.is_whole and edition.names >= {HTML, PDF}
            if complete and target.version and is_linked(target.version, edition.folder):
                if not (folder / MANIFEST).exists():
                    contents = {
                        name: files.read(edition.folder, name) for name in ALL_FILES if name in edition.names
                    }
                    with writing(folder):
                        replace_files(folder, contents)
                return open_bundle(folder)
    return None


def _subject(report: Report) -> Origin | None:
    """The model or run in MLflow that the report is about."""
    origins = (report.data.origins.get("model"), report.data.origins.get("test"))
    return next((origin for origin in origins if origin and is_mlflow_uri(origin.location)), None)


def _target(client: "MlflowClient", uri: str, subject: Origin | None) -> Target:
    """Refuses to put one version's verdict on another."""
    target = resolve(client, uri)
    if subject is None or subject.version is None:
        return target
    judged = version_uri(subject.version.name, subject.version.version)
    if target.version and target.uri != judged:
        raise ReportgenError(f"The report is about {judged}, not {target.uri}. Make one for that version.")
    now = target if target.version else resolve(client, judged)
    if subject.run and now.run and now.run.info.run_id != subject.run.id:
        raise ReportgenError(
            f"{judged} came from run {subject.run.id} when the report was made, but here it comes from "
            f"{now.run.info.run_id}. Check the tracking URI, or make the report again."
        )
    return replace(target, version=now.version)
