"""Make and attach a report for every version of a registered model, and write an index of them."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from reportgen.approval import clock
from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.record_types import ReportSummary
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import copy_bundle, write_bundle, writing
from reportgen.bundle.manifest import HTML, INDEX, MANIFEST, REPORT_JSON, SIGNED_HTML, SIGNED_PDF
from reportgen.bundle.pdf_pool import PDFS_AT_ONCE, PdfPool
from reportgen.bundle.theme import kept_templates, theme_of
from reportgen.bundle.verification import Bundle
from reportgen.errors import ReportgenError, quoted
from reportgen.evaluation.assess import assess
from reportgen.evaluation.provenance import identity_of
from reportgen.evaluation.self_reported import self_reported
from reportgen.predictions import Claims, Inputs
from reportgen.rendering.renderer import Renderer
from reportgen.rendering.version_index import IndexEntry, index_html
from reportgen.settings.model import Settings
from reportgen.tracking.errors import UnreachableError
from reportgen.tracking.predictions.find_in_run import how_to_score
from reportgen.tracking.records.attach_bundle import attach_bundle
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.read_standing import history_for_promotion, model_standing
from reportgen.tracking.records.session import Cache, session
from reportgen.tracking.records.signed_copies import up_to_date_bundle, update_pdfs_and_tags
from reportgen.tracking.records.version_records import open_version
from reportgen.tracking.uris import version_uri
from reportgen.workflows.report_setup import ReportSetup, setup_by_version, setup_from_policy
from reportgen.workflows.run import Step, read_inputs

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Synced:
    history: VersionHistory
    outcome: str

    @property
    def record(self) -> AttachedReport:
        return self.history.find_if_readable(None)


class _Printing(NamedTuple):
    """A version whose report is being printed."""

    bundle: Future[Bundle]
    outcome: str


class _Store(NamedTuple):
    uri: str | None
    cache: Cache


def sync(
    name: str, settings: Settings | None, folder: Path, tracking_uri: str | None, step: Step
) -> Iterator[tuple[str, Synced | ReportgenError]]:
    """Yield each version's number and outcome, and then write the index. Settings default to the policy."""
    store, entries = _Store(tracking_uri, Cache()), {}
    asked, versions = _setups(name, settings, store)
    language, templates = asked.settings.report.language, asked.templates
    templates.language(language)
    with ExitStack() as stack:
        pool = PdfPool(stack)
        starts = (
            _caught(_begin, version_uri(name, number), asked, own, folder / number, store, pool)
            for number, own in versions.items()
        )
        started = _computed_ahead(starts, PDFS_AT_ONCE)
        for version in versions:
            with step(f"Version {version}"):
                finished = _caught(_finish, version, next(started), folder, store)
            if isinstance(finished, ReportgenError):
                yield version, finished
            else:
                entries[version] = finished[1]
                yield version, finished[0]
    with session(*store) as opened:
        standing = model_standing(ModelRecords(opened, name), None, past_errors=True)
    html = index_html(standing, entries, clock.today(), language=language, templates=templates)
    with writing(folder):
        replace_files(folder, {INDEX: html.encode()})


def repeated_report(history: VersionHistory, inputs: Inputs) -> AttachedReport | None:
    """Return the attached report that these inputs would produce again, if there is one."""
    return next((each for each in reversed(history.reports) if _is_repeated(each.summary, inputs)), None)


def _setups(
    name: str, settings: Settings | None, store: _Store
) -> tuple[ReportSetup, dict[str, ReportSetup]]:
    """Return the setup that was asked for, and the setup of each version, oldest first."""
    with session(*store) as opened:
        model = ModelRecords(opened, name)
        if not (versions := model.versions()):
            raise ReportgenError(f"Model {quoted(name)} has no versions. Register one.")
        policy = None if settings else model.readable_policy()
        asked = setup_from_policy(model, policy) if policy else ReportSetup.of(settings or Settings())
        # A missing champion waives gates only where that is plainly meant. In a settings file, an alias that
        # is missing while others exist may be a typing mistake.
        is_plain = policy is not None or not model.aliases or len(versions) == 1
        of_version = setup_by_version(model, asked, may_lack_champion=is_plain)
        return asked, {number: of_version(number) for number in versions}


def _computed_ahead(items: Iterator[_Result], count: int) -> Iterator[_Result]:
    """Yield the items in order, while drawing `count` more than have been yielded.

    Printing a PDF is most of the work on a version. Starting the next versions early keeps the printers busy.
    """
    waiting = deque(islice(items, count))
    for item in items:
        waiting.append(item)
        yield waiting.popleft()
    yield from waiting


def _caught(work: Callable[..., _Result], *arguments: object) -> _Result | ReportgenError:
    """Call `work` and return its error instead of raising it, unless MLflow cannot be reached at all."""
    try:
        return work(*arguments)
    except UnreachableError:
        raise
    except ReportgenError as error:
        return error


def _begin(
    uri: str, asked: ReportSetup, own: ReportSetup, parent: Path, store: _Store, pool: PdfPool
) -> Synced | _Printing:
    """Evaluate one version and start printing its report, unless it needs no new one."""
    with open_version(uri, *store) as records:
        history = update_pdfs_and_tags(records)
        history.check_readable()
        if outcome := _why_no_new_report(history, asked.settings, own.settings):
            return Synced(history, outcome)
        records.target.live_run("A report has nowhere to go. Register a model that was logged in a run.")
    inputs = read_inputs(own, None, store.uri)
    if isinstance(inputs, Claims):
        report, outcome = self_reported(inputs), "attached; self-reported, as the run holds no predictions"
        # A self-reported report says less than any full report that is attached already.
        if any(each.id == report.id or each.summary.task for each in history.reports):
            return Synced(history, "already attached")
    elif repeated_report(history, inputs):
        return Synced(history, "already attached")
    else:
        report, outcome = assess(inputs), "attached"
        if asked.settings.champion and not own.settings.champion:
            outcome += (
                "; no other version is champion, so there is no comparison, and any gate on one is waived"
            )
    report = own.completed(report, store.uri)
    if report.account and report.account.can_be_scored:
        outcome += f". {how_to_score(uri)} --attach"
    return _Printing(pool.write(report, parent / report.id), outcome)


def _finish(
    version: str, begun: Synced | _Printing | ReportgenError, folder: Path, store: _Store
) -> tuple[Synced, IndexEntry]:
    """Wait for the version's report to be printed, attach it, and make its entry for the index."""
    if isinstance(begun, ReportgenError):
        raise begun
    if isinstance(begun, _Printing):
        _place, history = attach_bundle(begun.bundle.result(), None, *store)
        begun = Synced(history, begun.outcome)
    return begun, _entry(version, begun, folder, store)


def _why_no_new_report(history: VersionHistory, asked: Settings, own: Settings) -> str | None:
    """Return why the version gets no new report whatever its data is, or None if it may need one."""
    if (record := history.of_record) is None:
        return None
    if record.decision_records:
        return f"sign-off {history.state}; left alone"
    if record.summary.task is None:
        return None  # The report is self-reported, and predictions may have been logged since.
    gates = record.summary.settings.gates
    adds_nothing = asked == Settings() or (gates and not own.gates)
    # The champion itself keeps its report, which compared it with its predecessor and so says more.
    lost_its_rival = asked.champion and not own.champion and gates == asked.gates
    is_enough = (adds_nothing or lost_its_rival) and not history.missed_keys(record)
    return "already attached" if is_enough else None


def _is_repeated(report: ReportSummary, inputs: Inputs) -> bool:
    """Return whether the inputs would give this report's id.

    `run` may have named the version as the source and not as the model, which changes the id, so the model is
    named here as it was in the report.
    """
    named = report.settings.model
    model = inputs.settings.model.model_copy(update={"uri": named.uri, "version": named.version})
    identity = identity_of(replace(inputs, settings=inputs.settings.model_copy(update={"model": model})))
    return report.id in (identity.id, identity.as_written)


def _entry(version: str, synced: Synced, folder: Path, store: _Store) -> IndexEntry:
    """Save the report in force beside the index, so its links work without MLflow, and return its entry."""
    with open_version(synced.history.uri, *store) as records:
        history = history_for_promotion(records)
        history.check_readable()
        report = history.in_force or synced.record
        bundle = up_to_date_bundle(records, history, report, None).fetched
    decisions = history.decisions(report)
    upload = (fresh := report.up_to_date_upload(decisions)) or report.latest_upload
    kept = folder / version / upload.name
    if not (kept / MANIFEST).exists():
        if HTML in bundle.files:
            copy_bundle(bundle, kept)
        else:
            own, stored = kept_templates(bundle.contents), bundle.contents[REPORT_JSON]
            write_bundle(bundle.report, kept, kept=own, report_json=stored, fetched=True)
    place = quote(kept.relative_to(folder).as_posix())
    if not decisions.signoffs:
        return IndexEntry(bundle.report, f"{place}/{HTML}")
    # A bundle's HTML never shows the decisions, so without a signed PDF a page that does is made here.
    signed = SIGNED_PDF if fresh and (kept / SIGNED_PDF).exists() else SIGNED_HTML
    if signed == SIGNED_HTML:
        theme = theme_of(bundle, None)
        page = Renderer(
            bundle.report, language=theme.language, templates=theme.templates, decisions=decisions
        ).html()
        with writing(kept):
            replace_files(kept, {SIGNED_HTML: page.encode()})
    return IndexEntry(bundle.report, f"{place}/{HTML}", f"{place}/{signed}")
