"""Make and store the signed PDF that shows a report's present decisions, and then update the tags."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.record_types import UploadRecord, fingerprint
from reportgen.approval.seal import Sealer, sealer_from
from reportgen.approval.signed_bundle import with_log, with_signed_pdf
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.manifest import MANIFEST, PDF
from reportgen.bundle.theme import theme_of
from reportgen.bundle.verification import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.signoff import SignOff
from reportgen.tracking.errors import UnreachableError, faults_explained
from reportgen.tracking.records.move_alias import complete_interrupted_promotions
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.tracking.records.write_tags import write_signoff_tag, write_tags
from reportgen.tracking.uris import parse


def seal_mark(sealer: Sealer, signoff: SignOff) -> str:
    """Return the proof, to be stored with a sign-off, that it was recorded where the sealing key is."""
    return sealer.mark(signoff.model_dump_json(exclude_defaults=True).encode())


def up_to_date_bundle(
    records: VersionRecords, history: VersionHistory, report: AttachedReport, templates: Path | None
) -> Bundle:
    """Return the report's bundle with all present decisions, printing a signed PDF if none is stored.

    Nothing is written to the store.
    """
    decisions, sealer, cache = history.decisions(report), _sealer_for(report), records.session.cache
    upload = report.up_to_date_upload(decisions)
    if upload and (upload.record.is_sealed or not sealer):
        # If the stored bundle is damaged, it is made again below from the report's own files.
        with suppress(DeliveryError):
            return records.bundles.read(upload)
    plain = records.bundles.files_of(report)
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


def store_up_to_date_bundle(
    records: VersionRecords, history: VersionHistory, report: AttachedReport, templates: Path | None
) -> None:
    """Store the up-to-date bundle of a signed or sent report on its training run and the model's own."""
    decisions = history.decisions(report)
    upload = report.up_to_date_upload(decisions)
    own_runs = records.model.run_ids if records.is_version else None
    is_kept = upload and (own_runs is None or any(parse(place).run_id in own_runs for place in upload.places))
    if upload and is_kept and (upload.record.is_sealed or not _sealer_for(report)):
        return
    bundle = up_to_date_bundle(records, history, report, templates)
    is_new = upload is None or upload.record.manifest != bundle.contents[MANIFEST].decode()
    first = records.session.run_of(report.uploads[0].places[0])
    # A copied version shares its source's training run, where its sign-offs would seem to be the source's.
    runs = [first] if is_new and first and first.is_live and not records.is_copy else []
    runs += [records.record_folder().files] if records.is_version else []
    places = [files.add(bundle) for files in dict.fromkeys(runs)]
    is_bound = any(each.record.is_bound for each in report.uploads)
    records.add(UploadRecord.of(bundle, places, decisions, is_bound=is_bound))
    records.bundles.remember(bundle.moved_to(places[0]))


def update_pdfs_and_tags(
    records: VersionRecords, templates: Path | None = None, also: AttachedReport | None = None
) -> VersionHistory:
    """Bring the signed PDFs, tags and links in line with the records, and return the version's history.

    If one of these steps fails, the others are still carried out.
    """
    history = records.history()
    due = [
        each
        for each in history.reports
        if (each.decision_records or each.is_with_approvers) and not history.replacement_of(each)
    ]
    due += [history.reloaded(also)] if also else []
    with trying_every_step(records) as attempt:
        if any(each.up_to_date_upload(history.decisions(each)) is None for each in due):
            attempt(lambda: write_signoff_tag(records, history))
        attempt(records.save_earlier_records)
        if records.is_version:
            attempt(lambda: complete_interrupted_promotions(records))
        for report in {each.files: each for each in due}.values():
            attempt(partial(store_up_to_date_bundle, records, history, report, templates))
        attempt(lambda: write_tags(records))
    return records.history()


@contextmanager
def trying_every_step(records: VersionRecords) -> Iterator[Callable[[Callable[[], object]], None]]:
    """Yield a function that runs a step and holds back its error. The first error is raised at the end."""
    failures: list[ReportgenError] = []

    def attempt(step: Callable[[], object]) -> None:
        try:
            with faults_explained(records.client.tracking_uri):
                step()
        except UnreachableError:
            raise
        except ReportgenError as error:
            failures.append(error)

    yield attempt
    if failures:
        raise failures[0]


def _sealer_for(report: AttachedReport) -> Sealer | None:
    """Return the sealing key if the report's last sign-off was recorded with that key at hand.

    Anyone who can write to MLflow can add a record, so a record without that proof must not get a seal.
    """
    last = report.log[-1] if report.log and PDF in report.latest_upload.manifest.files else None
    sealer = sealer_from(os.environ) if last and last.seal_mark else None
    return sealer if sealer and last and last.seal_mark == seal_mark(sealer, last.signoff) else None
