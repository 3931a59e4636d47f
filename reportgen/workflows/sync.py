"""A report on every registered version, and an index of them."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from reportgen.approval.history import AttachedReport, History
from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import copy_bundle, write_bundle, writing
from reportgen.bundle.manifest import HTML, INDEX, MANIFEST, REPORT_JSON
from reportgen.bundle.press import AT_ONCE, Press
from reportgen.bundle.verified import Bundle
from reportgen.errors import ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.evaluation.identity import identity_of
from reportgen.evaluation.self_reported import self_reported
from reportgen.language import Language
from reportgen.predictions import Claims, Inputs
from reportgen.rendering.templates import templates_folder
from reportgen.rendering.version_index import IndexEntry, index_html
from reportgen.report.model import Report
from reportgen.settings.model import Settings
from reportgen.tracking.attach.attached import attached_to
from reportgen.tracking.attach.attachment import attach_bundle, update_view
from reportgen.tracking.errors import UnreachableError
from reportgen.tracking.read.versions import settings_by_version
from reportgen.tracking.uris import version_uri
from reportgen.workflows.inputs import load_or_claims
from reportgen.workflows.run import Step

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Synced:
    history: History
    outcome: str
    is_new: bool = False
    """Whether this call attached a report."""

    @property
    def record(self) -> AttachedReport:
        return self.history.chosen(None)


class _Begun(NamedTuple):
    """A version whose report is being printed."""

    bundle: Future[Bundle]
    outcome: str


def sync(
    name: str, settings: Settings, folder: Path, tracking_uri: str | None, step: Step
) -> Iterator[tuple[str, Synced | ReportgenError]]:
    """Each version in turn, with what became of it. The index is written after the last."""
    templates = templates_folder(None, settings.report.templates)
    Language(settings.report.language, templates)
    versions, entries = settings_by_version(name, settings, tracking_uri), []
    with ExitStack() as stack:
        press, ahead = Press(stack), iter(versions.items())
        begun: dict[str, Synced | _Begun | ReportgenError] = {}
        for version in versions:
            with step(f"Version {version}"):
                for later, own in islice(ahead, AT_ONCE + 1 - len(begun)):
                    uri = version_uri(name, later)
                    begun[later] = _caught(_begin, uri, settings, own, folder / later, tracking_uri, press)
                synced = _caught(_finish, begun.pop(version), tracking_uri)
                entry = (
                    synced if isinstance(synced, ReportgenError) else _caught(_entry, version, synced, folder)
                )
            if isinstance(entry, ReportgenError):
                synced, entry = entry, IndexEntry(version, None, None, problem=str(entry))
            entries.append(entry)
            yield version, synced
    html = index_html(name, entries, language=settings.report.language, templates=templates)
    with writing(folder):
        replace_files(folder, {INDEX: html.encode()})


def sync_version(
    name: str, version: str, settings: Settings, folder: Path, tracking_uri: str | None
) -> Synced:
    """What `sync` does for one version, without the index."""
    uri, own = version_uri(name, version), settings_by_version(name, settings, tracking_uri).get(version)
    if own is None:
        raise ReportgenError(f"There is no {uri}.")
    with ExitStack() as stack:
        return _finish(_begin(uri, settings, own, folder / version, tracking_uri, Press(stack)), tracking_uri)


def _caught(work: Callable[..., _Result], *arguments: object) -> _Result | ReportgenError:
    """One version's fault does not stop the rest, unless MLflow is gone."""
    try:
        return work(*arguments)
    except UnreachableError:
        raise
    except ReportgenError as error:
        return error


def _begin(
    uri: str, asked: Settings, own: Settings, parent: Path, tracking_uri: str | None, press: Press
) -> Synced | _Begun:
    with attached_to(uri, tracking_uri) as attached:
        history = update_view(attached)
        history.check_whole()
        if outcome := _needs_none(history, asked, own):
            return Synced(history, outcome)
        attached.target.live_run("A report has nowhere to go. Register a model that was logged in a run.")
    inputs = load_or_claims(own, None, tracking_uri)
    if isinstance(inputs, Claims):
        report, outcome = self_reported(inputs), "attached; self-reported, as the run holds no predictions"
        # It would say less than any report that is there.
        if any(each.report.id == report.id or each.report.data.task for each in history.reports):
            return Synced(history, "already attached")
    elif any(_is_repeated(each.report, inputs) for each in history.reports):
        return Synced(history, "already attached")
    else:
        report, outcome = assess(inputs), "attached"
        if asked.champion and not own.champion:
            outcome += "; no other version is champion, so there is no comparison and no gate on one"
    return _Begun(press.write(report, parent / report.id), outcome)


def _finish(begun: Synced | _Begun | ReportgenError, tracking_uri: str | None) -> Synced:
    if isinstance(begun, ReportgenError):
        raise begun
    if isinstance(begun, Synced):
        return begun
    return Synced(attach_bundle(begun.bundle.result(), None, tracking_uri)[1], begun.outcome, is_new=True)


def _needs_none(history: History, asked: Settings, own: Settings) -> str | None:
    """Why the version gets no new report, whatever its data."""
    if (record := history.of_record) is None:
        return None
    if record.signoffs:
        return f"sign-off {history.state}; left alone"
    if record.report.data.task is None:
        return None  # Its predictions may have been logged since.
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
