"""Attach a bundle to the run that it is about, and to the model version if there is one."""

import json
import re
import shlex
from contextlib import suppress

from reportgen.approval.attached_report import Upload
from reportgen.approval.record_types import UploadRecord, decisions_in
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.manifest import HTML, REPORT_JSON, TEMPLATES_JSON, digest
from reportgen.bundle.verification import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.signoff import Required
from reportgen.tracking.errors import StoreError
from reportgen.tracking.provenance import (
    is_about_version,
    judged_version_uri,
    model_origin,
    why_about_another_version,
)
from reportgen.tracking.records.read_earlier_releases import repair_earlier_bundles
from reportgen.tracking.records.run_files import RunFiles, folder_of
from reportgen.tracking.records.session import Cache, session
from reportgen.tracking.records.signed_copies import update_pdfs_and_tags
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.tracking.records.write_tags import write_tags_of_copies
from reportgen.tracking.redaction import redacted
from reportgen.tracking.uris import Target, resolve

_DATE = re.compile(rb'<time\b.*?</time>|<meta name="dcterms.created"[^>]*>', re.DOTALL)


def attach_bundle(
    bundle: Bundle, uri: str | None = None, tracking_uri: str | None = None, cache: Cache | None = None
) -> tuple[str, VersionHistory]:
    """Upload a bundle. Return the `runs:/` URI of its folder, and the history of its version."""
    retry = shlex.join(["reportgen", "attach", str(bundle.folder), *([uri] if uri else [])])
    origin = model_origin(bundle.report)
    if (named := uri or (origin.location if origin else None)) is None:
        raise ReportgenError(
            f"The report came from no MLflow run or model. Name one: {retry} runs:/ID, or models:/NAME/7."
        )
    try:
        with session(tracking_uri, cache) as opened:
            holder, judged = resolve(opened.client, named), judged_version_uri(bundle.report)
            marked = resolve(opened.client, judged) if judged and not holder.version else holder
            return _attach(VersionRecords.for_target(opened, marked), bundle, holder)
    except StoreError as error:
        if tracking_uri:
            retry += f" --tracking-uri {shlex.quote(redacted(tracking_uri))}"
        raise DeliveryError(f"{error}\nThe report is whole in {bundle.folder}. Retry with: {retry}") from None


def _attach(records: VersionRecords, bundle: Bundle, holder: Target) -> tuple[str, VersionHistory]:
    files = _run_for(records, bundle, holder)
    repair_earlier_bundles(records.session, records.pointers, bundle)
    records.include_untagged_bundles()
    history = records.history()
    uploads = [each for each in history.uploads if each.summary.id == bundle.report.id]
    is_known = any(each.manifest.files_sha256 == bundle.manifest.files_sha256 for each in uploads)
    if fault := why_about_another_version(
        bundle.report, records.target, records.copy_chain, is_claimed=is_known
    ):
        raise ReportgenError(fault)
    _record_signoffs(records, history, bundle)
    for upload in uploads:
        _repair(records, upload, bundle)
    records.save_earlier_records()
    if (place := next(filter(None, (_place_of(records, each, bundle) for each in uploads)), None)) is None:
        place = files.add(bundle, is_first=True) if files else records.record_folder().files.add(bundle)
        bound = is_about_version(records.client, bundle.report, records.target)
        records.add(UploadRecord.of(bundle, [place], bundle.decisions, is_bound=bound))
        records.bundles.remember(bundle.moved_to(place))
    history = update_pdfs_and_tags(records)
    if bundle.log or bundle.report.recheck:
        write_tags_of_copies(records)
    return place, history


def _run_for(records: VersionRecords, bundle: Bundle, holder: Target) -> RunFiles | None:
    """Return the run to upload to. None means the model's own run.

    The model's own run takes signed bundles and rechecks when the training run is gone.
    """
    try:
        run = holder.live_run(f"Name a run for the files: reportgen attach {bundle.folder} runs:/ID")
    except ReportgenError:
        if records.is_version and (bundle.log or bundle.report.recheck):
            return None
        raise
    # A copied version shares its source's training run, where its sign-offs would seem to be the source's.
    return None if records.is_copy and bundle.log else records.session.run(run.info.run_id)


def _record_signoffs(records: VersionRecords, history: VersionHistory, bundle: Bundle) -> None:
    """Record the bundle's sign-offs. This comes before the upload, so that a failed one loses none."""
    report = bundle.report
    there = [
        each for each in history.reports if (each.id, each.summary.verdict) == (report.id, report.verdict)
    ]
    required = history.required(there[0]) if there else history.required_with(Required.by(report.settings))
    for decision in decisions_in(bundle, history.signoffs, required):
        records.add(decision)


def _repair(records: VersionRecords, upload: Upload, good: Bundle) -> None:
    """Rewrite an upload's damaged files from the good bundle or from another of its own copies."""
    if not records.bundles.damage(upload):
        return
    contents = dict(good.contents)
    with suppress(DeliveryError):
        contents |= {f"other {name}": each for name, each in records.bundles.read(upload).contents.items()}
    by_hash = {digest(each): each for each in contents.values()}
    for place in upload.places:
        if (files := records.session.run_of(place)) and files.is_live:
            files.repair(folder_of(place), upload.record.manifest.encode(), by_hash)


def _place_of(records: VersionRecords, upload: Upload, bundle: Bundle) -> str | None:
    """Return the upload's location if it already holds all that the bundle does, or else None."""
    with suppress(DeliveryError):
        there = records.bundles.read(upload)
        return upload.places[0] if there.holds(bundle) or _is_rerun(bundle, there) else None
    return None


def _is_rerun(bundle: Bundle, there: Bundle) -> bool:
    """Return whether an unsigned bundle is the same as the stored one in everything but its date."""
    ours, theirs = bundle.manifest, there.manifest
    if bundle.log or ours.language != theirs.language or not set(ours.files) <= set(theirs.files):
        return False
    if ours.files[REPORT_JSON] == theirs.files[REPORT_JSON]:
        return ours.files.items() <= theirs.files.items()
    return ours.files.get(TEMPLATES_JSON) == theirs.files.get(TEMPLATES_JSON) and all(
        _undated(name, bundle.contents[name]) == _undated(name, there.contents[name])
        for name in (REPORT_JSON, HTML)
        if name in ours.files
    )


def _undated(name: str, content: bytes) -> object:
    return json.loads(content) | {"created": None} if name == REPORT_JSON else _DATE.sub(b"", content)
