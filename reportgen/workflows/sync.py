"""A report on every registered version, and an index of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from reportgen.approval.history import AttachedReport, History
from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import copy_bundle, open_bundle, write_bundle, writing
from reportgen.bundle.manifest import HTML, INDEX, MANIFEST, PDF, REPORT_JSON
from reportgen.errors import ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.evaluation.identity import identity_of
from reportgen.language import Language
from reportgen.predictions import Inputs
from reportgen.rendering.templates import templates_folder
from reportgen.rendering.version_index import IndexEntry, index_html
from reportgen.report.model import Report
from reportgen.settings.model import Settings
from reportgen.tracking.attach.attached import attached_to
from reportgen.tracking.attach.attachment import attach_bundle, update_view
from reportgen.tracking.errors import UnreachableError
from reportgen.tracking.read.versions import settings_by_version
from reportgen.tracking.uris import version_uri
from reportgen.workflows.inputs import load
from reportgen.workflows.run import Step


@dataclass(frozen=True)
class Synced:
    history: History
    outcome: str
    is_new: bool = False
    """Whether this call attached a report."""

    @property
    def record(self) -> AttachedReport:
        return self.history.chosen(None)


def sync(
    name: str, settings: Settings, folder: Path, tracking_uri: str | None, step: Step
) -> Iterator[tuple[str, Synced | ReportgenError]]:
    """Each version in turn, with what became of it. The index is written after the last."""
    templates = templates_folder(None, settings.report.templates)
    Language(settings.report.language, templates)
    entries = []
    for version, own in settings_by_version(name, settings, tracking_uri).items():
        try:
            with step(f"Version {version}"):
                synced = _bring_up_to_date(
                    version_uri(name, version), settings, own, folder / version, tracking_uri
                )
                entries.append(_entry(version, synced, folder))
        except UnreachableError:
            raise
        except ReportgenError as error:
            entries.append(IndexEntry(version, None, None, problem=str(error)))
            yield version, error
        else:
            yield version, synced
    html = index_html(name, entries, language=settings.report.language, templates=templates)
    with writing(folder):
        replace_files(folder, {INDEX: html.encode()})


def sync_version(
    name: str, version: str, settings: Settings, folder: Path, tracking_uri: str | None
) -> Synced:
    """What `sync` does for one version, without the index."""
    own = settings_by_version(name, settings, tracking_uri).get(version)
    if own is None:
        raise ReportgenError(f"There is no {version_uri(name, version)}.")
    return _bring_up_to_date(version_uri(name, version), settings, own, folder / version, tracking_uri)


def _bring_up_to_date(
    uri: str, asked: Settings, own: Settings, parent: Path, tracking_uri: str | None
) -> Synced:
    with attached_to(uri, tracking_uri) as attached:
        history = update_view(attached)
        history.check_whole()
        if outcome := _needs_none(history, asked, own):
            return Synced(history, outcome)
        attached.target.live_run("A report has nowhere to go. Register a model that was logged in a run.")
    inputs = load(own, None, tracking_uri)
    if any(_is_repeated(each.report, inputs) for each in history.reports):
        return Synced(history, "already attached")
    folder = parent / identity_of(inputs).id
    bundle = open_bundle(folder) if (folder / MANIFEST).exists() else None
    if bundle is None or not {HTML, PDF} <= set(bundle.files):
        bundle = write_bundle(assess(inputs), folder)
    outcome = "attached"
    if asked.champion and not own.champion:
        outcome += "; no other version is champion, so there is no comparison and no gate on one"
    return Synced(attach_bundle(bundle, None, tracking_uri)[1], outcome, is_new=True)


def _needs_none(history: History, asked: Settings, own: Settings) -> str | None:
    """Why the version gets no new report, whatever its data."""
    if (record := history.of_record) is None:
        return None
    if record.signoffs:
        return f"sign-off {history.state}; left alone"
    adds_nothing = asked == Settings() or (record.report.gates and not own.gates)
    # The champion's report compared it with the one before, which says more than a report on it alone.
    lost_its_rival = asked.champion and not own.champion and record.report.settings.gates == asked.gates
    return "already attached" if adds_nothing or lost_its_rival else None


def _is_repeated(report: Report, inputs: Inputs) -> bool:
    """`run` may have named the version as the source and not as the model, which gives another id."""
    named = report.settings.model
    model = inputs.settings.model.model_copy(update={"uri": named.uri, "version": named.version})
    identity = identity_of(replace(inputs, settings=inputs.settings.model_copy(update={"model": model})))
    return report.id in (identity.id, identity.as_written)


def _entry(version: str, synced: Synced, folder: Path) -> IndexEntry:
    """The report of record is kept beside the index, so that its link works without MLflow."""
    record = synced.record
    bundle, kept = record.copy, folder / version / record.current.name
    if not (kept / MANIFEST).exists():
        if HTML in bundle.files:
            copy_bundle(bundle, kept)
        else:
            write_bundle(record.report, kept, report_json=bundle.contents[REPORT_JSON], fetched=True)
    link = quote((kept / HTML).relative_to(folder).as_posix())
    return IndexEntry(version, record.report, link, signoff=synced.history.state)
