"""The edition of a report that shows its decisions as they stand: made when there is none, and then kept."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History
from reportgen.approval.records import Attachment, fingerprint
from reportgen.approval.seal import Sealer, sealer_from
from reportgen.approval.signed_copy import with_log, with_signed_pdf
from reportgen.bundle.manifest import MANIFEST, PDF
from reportgen.bundle.theme import theme_of
from reportgen.bundle.verification import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.signoff import SignOff
from reportgen.tracking.attach.aliases import complete_records
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.views import show, show_state
from reportgen.tracking.errors import UnreachableError, faults_explained
from reportgen.tracking.uris import parse


def seal_mark(sealer: Sealer, signoff: SignOff) -> str:
    return sealer.mark(signoff.model_dump_json(exclude_defaults=True).encode())


def current_copy(
    attached: Attached, history: History, report: AttachedReport, templates: Path | None
) -> Bundle:
    """Never a stale one. Nothing is written."""
    decisions, sealer, cache = history.decisions(report), _sealer_for(report), attached.session.cache
    edition = report.showing(decisions)
    if edition and (edition.attachment.is_sealed or not sealer):
        # A signed copy that is damaged is made again, as long as the report's own files are whole.
        with suppress(DeliveryError):
            return attached.bundles.read(edition)
    plain = attached.bundles.files_of(report)
    if not report.log:
        return plain
    key = (report.files, len(report.log), fingerprint(decisions), bool(sealer))
    with cache.making:
        if (bundle := cache.get(key)) is None:
            logged = with_log(plain, [each.signoff for each in report.log])
            bundle = with_signed_pdf(logged, decisions, theme_of(plain, templates), sealer)
            cache.put(key, bundle, bundle.size)
    assert isinstance(bundle, Bundle)
    return bundle


def keep(attached: Attached, history: History, report: AttachedReport, templates: Path | None) -> None:
    """Store the current copy of a report that was signed or sent out, on its run and on the model's own."""
    decisions = history.decisions(report)
    edition, own_runs = report.showing(decisions), attached.model.run_ids if attached.is_version else None
    is_kept = edition and (
        own_runs is None or any(parse(place).run_id in own_runs for place in edition.places)
    )
    if edition and is_kept and (edition.attachment.is_sealed or not _sealer_for(report)):
        return
    bundle = current_copy(attached, history, report, templates)
    is_new = edition is None or edition.attachment.manifest != bundle.contents[MANIFEST].decode()
    first = attached.session.run_of(report.editions[0].places[0])
    # A copy shares its training run with its source, and what is signed on the copy is not the source's.
    runs = [first] if is_new and first and first.is_live and not attached.is_copy else []
    runs += [attached.journal().files] if attached.is_version else []
    places = [files.add(bundle) for files in dict.fromkeys(runs)]
    is_bound = any(each.attachment.is_bound for each in report.editions)
    attachment = Attachment.of(bundle, places, decisions, is_bound=is_bound)
    attached.record(attachment)
    attached.bundles.remember(bundle.moved_to(places[0]))


def mend(attached: Attached, templates: Path | None = None, also: AttachedReport | None = None) -> History:
    """Bring every view in line with the records. One that fails does not hold back the others."""
    history = attached.history()
    due = [
        each
        for each in history.reports
        if (each.decided or each.is_with_approvers) and not history.replacement_of(each)
    ]
    due += [history.again(also)] if also else []
    with each_step(attached) as attempt:
        if any(each.showing(history.decisions(each)) is None for each in due):
            attempt(lambda: show_state(attached, history))
        attempt(attached.adopt_legacy)
        if attached.is_version:
            attempt(lambda: complete_records(attached))
        for report in {each.files: each for each in due}.values():
            attempt(lambda report=report: keep(attached, history, report, templates))  # type: ignore[misc]
        attempt(lambda: show(attached))
    return attached.history()


@contextmanager
def each_step(attached: Attached) -> Iterator[Callable[[Callable[[], object]], None]]:
    """Gives a function that tries one step. The first failure is raised after the last step."""
    failures: list[ReportgenError] = []

    def attempt(step: Callable[[], object]) -> None:
        try:
            with faults_explained(attached.client.tracking_uri):
                step()
        except UnreachableError:
            raise
        except ReportgenError as error:
            failures.append(error)

    yield attempt
    if failures:
        raise failures[0]


def _sealer_for(report: AttachedReport) -> Sealer | None:
    """The key at hand, if the last sign-off was recorded under it. Anyone can write a record without one."""
    last = report.log[-1] if report.log and PDF in report.current.manifest.files else None
    sealer = sealer_from(os.environ) if last and last.seal_mark else None
    return sealer if sealer and last and last.seal_mark == seal_mark(sealer, last.signoff) else None
