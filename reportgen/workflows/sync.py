"""A report on every registered version, and an index of them."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History
from reportgen.approval.outline import Outline
from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import copy_bundle, write_bundle, writing
from reportgen.bundle.manifest import HTML, INDEX, MANIFEST, REPORT_JSON
from reportgen.bundle.pdf_pool import PDFS_AT_ONCE, PdfPool
from reportgen.bundle.theme import kept_templates
from reportgen.bundle.verification import Bundle
from reportgen.errors import ReportgenError, quoted
from reportgen.evaluation.assess import assess
from reportgen.evaluation.identity import identity_of
from reportgen.evaluation.self_reported import self_reported
from reportgen.predictions import Claims, Inputs
from reportgen.rendering.version_index import IndexEntry, index_html
from reportgen.settings.model import Settings
from reportgen.tracking.attach.attached import attached_to
from reportgen.tracking.attach.attachment import attach_bundle
from reportgen.tracking.attach.cache import Cache
from reportgen.tracking.attach.editions import current_copy, mend
from reportgen.tracking.attach.model_records import ModelRecords
from reportgen.tracking.attach.session import session
from reportgen.tracking.errors import UnreachableError
from reportgen.tracking.uris import version_uri
from reportgen.workflows.basis import Basis, of_policy
from reportgen.workflows.run import Step, read_inputs
from reportgen.workflows.versions import basis_by_version

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Synced:
    history: History
    outcome: str

    @property
    def record(self) -> AttachedReport:
        return self.history.chosen(None)


class _Begun(NamedTuple):
    """A version whose report is being printed."""

    bundle: Future[Bundle]
    outcome: str


class _Store(NamedTuple):
    uri: str | None
    cache: Cache


def sync(
    name: str, settings: Settings | None, folder: Path, tracking_uri: str | None, step: Step
) -> Iterator[tuple[str, Synced | ReportgenError]]:
    """Each version in turn, with what became of it. With no settings, the policy's are used."""
    store, entries = _Store(tracking_uri, Cache()), []
    asked, versions = _bases(name, settings, store)
    language, templates = asked.settings.report.language, asked.templates
    templates.language(language)
    with ExitStack() as stack:
        press, ahead = PdfPool(stack), iter(versions.items())
        begun: dict[str, Synced | _Begun | ReportgenError] = {}
        for version in versions:
            with step(f"Version {version}"):
                for later, own in islice(ahead, PDFS_AT_ONCE + 1 - len(begun)):
                    begun[later] = _caught(
                        _begin, version_uri(name, later), asked, own, folder / later, store, press
                    )
                synced = _caught(_finish, begun.pop(version), store)
                entry = (
                    synced
                    if isinstance(synced, ReportgenError)
                    else _caught(_entry, version, synced, folder, store)
                )
            if isinstance(entry, ReportgenError):
                synced, entry = entry, IndexEntry(version, None, None)
            entries.append(entry)
            yield version, synced
    html = index_html(name, entries, language=language, templates=templates)
    with writing(folder):
        replace_files(folder, {INDEX: html.encode()})


def repeated_report(history: History, inputs: Inputs) -> AttachedReport | None:
    """The attached report that these inputs would give again, if there is one."""
    return next((each for each in reversed(history.reports) if _is_repeated(each.outline, inputs)), None)


def _bases(name: str, settings: Settings | None, store: _Store) -> tuple[Basis, dict[str, Basis]]:
    """What was asked for, and what that means for each version, oldest first."""
    with session(*store) as opened:
        model = ModelRecords(opened, name)
        if not (versions := model.versions()):
            raise ReportgenError(f"Model {quoted(name)} has no versions. Register one.")
        policy = None if settings else model.readable_policy()
        asked = of_policy(model, policy) if policy else Basis.of(settings or Settings())
        # In a file, an alias that is missing beside others may be a typing mistake, and must waive no gate.
        is_plain = policy is not None or not model.aliases or len(versions) == 1
        of_version = basis_by_version(model, asked, may_lack_champion=is_plain)
        return asked, {number: of_version(number) for number in versions}


def _caught(work: Callable[..., _Result], *arguments: object) -> _Result | ReportgenError:
    """One version's fault does not stop the rest, unless MLflow is gone."""
    try:
        return work(*arguments)
    except UnreachableError:
        raise
    except ReportgenError as error:
        return error


def _begin(
    uri: str, asked: Basis, own: Basis, parent: Path, store: _Store, press: PdfPool
) -> Synced | _Begun:
    with attached_to(uri, *store) as attached:
        history = mend(attached)
        history.check_whole()
        if outcome := _needs_none(history, asked.settings, own.settings):
            return Synced(history, outcome)
        attached.target.live_run("A report has nowhere to go. Register a model that was logged in a run.")
    inputs = read_inputs(own, None, store.uri)
    if isinstance(inputs, Claims):
        report, outcome = self_reported(inputs), "attached; self-reported, as the run holds no predictions"
        # It would say less than any report that is there.
        if any(each.id == report.id or each.outline.task for each in history.reports):
            return Synced(history, "already attached")
    elif repeated_report(history, inputs):
        return Synced(history, "already attached")
    else:
        report, outcome = assess(inputs), "attached"
        if asked.settings.champion and not own.settings.champion:
            outcome += (
                "; no other version is champion, so there is no comparison, and any gate on one is waived"
            )
    return _Begun(press.write(own.completed(report), parent / report.id), outcome)


def _finish(begun: Synced | _Begun | ReportgenError, store: _Store) -> Synced:
    if isinstance(begun, ReportgenError):
        raise begun
    if isinstance(begun, Synced):
        return begun
    return Synced(attach_bundle(begun.bundle.result(), None, *store)[1], begun.outcome)


def _needs_none(history: History, asked: Settings, own: Settings) -> str | None:
    """Why the version gets no new report, whatever its data."""
    if (record := history.of_record) is None:
        return None
    if record.decided:
        return f"sign-off {history.state}; left alone"
    if record.outline.task is None:
        return None  # Its predictions may have been logged since.
    gates = record.outline.settings.gates
    adds_nothing = asked == Settings() or (gates and not own.gates)
    # The champion's report compared it with the one before, which says more than a report on it alone.
    lost_its_rival = asked.champion and not own.champion and gates == asked.gates
    return (
        "already attached" if (adds_nothing or lost_its_rival) and not history.missed_keys(record) else None
    )


def _is_repeated(report: Outline, inputs: Inputs) -> bool:
    """`run` may have named the version as the source and not as the model, which gives another id."""
    named = report.settings.model
    model = inputs.settings.model.model_copy(update={"uri": named.uri, "version": named.version})
    identity = identity_of(replace(inputs, settings=inputs.settings.model_copy(update={"model": model})))
    return report.id in (identity.id, identity.as_written)


def _entry(version: str, synced: Synced, folder: Path, store: _Store) -> IndexEntry:
    """The report of record is kept beside the index, so that its link works without MLflow."""
    history, record = synced.history, synced.record
    with attached_to(history.uri, *store) as attached:
        bundle = current_copy(attached, history, record, None).fetched
    kept = folder / version / (record.showing(history.decisions(record)) or record.current).name
    if not (kept / MANIFEST).exists():
        if HTML in bundle.files:
            copy_bundle(bundle, kept)
        else:
            own, stored = kept_templates(bundle.contents), bundle.contents[REPORT_JSON]
            write_bundle(bundle.report, kept, kept=own, report_json=stored, fetched=True)
    link = quote((kept / HTML).relative_to(folder).as_posix())
    return IndexEntry(version, bundle.report, link, signoff=history.state)
