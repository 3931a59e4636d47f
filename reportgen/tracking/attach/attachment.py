"""Attach a bundle to the run that it is about, and to the model version if there is one."""

import json
import re
import shlex
from contextlib import suppress

from reportgen.approval.attached_report import Edition
from reportgen.approval.history import History
from reportgen.approval.records import Attachment, decisions_in
from reportgen.bundle.manifest import HTML, REPORT_JSON, TEMPLATES_JSON, digest
from reportgen.bundle.verification import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.signoff import Required
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.cache import Cache
from reportgen.tracking.attach.copies import show_copies
from reportgen.tracking.attach.editions import mend
from reportgen.tracking.attach.files import RunFiles, folder_of
from reportgen.tracking.attach.session import session
from reportgen.tracking.attach.subject import is_bound, mismatch, subject_of, version_judged
from reportgen.tracking.errors import StoreError
from reportgen.tracking.redaction import redacted
from reportgen.tracking.targets import Target, resolve

_DATE = re.compile(rb'<time\b.*?</time>|<meta name="dcterms.created"[^>]*>', re.DOTALL)


def attach_bundle(
    bundle: Bundle, uri: str | None = None, tracking_uri: str | None = None, cache: Cache | None = None
) -> tuple[str, History]:
    """Return the `runs:/` URI of the folder that now holds the bundle, and all that is attached beside it."""
    retry = shlex.join(["reportgen", "attach", str(bundle.folder), *([uri] if uri else [])])
    subject = subject_of(bundle.report)
    if (named := uri or (subject.location if subject else None)) is None:
        raise ReportgenError(
            f"The report came from no MLflow run or model. Name one: {retry} runs:/ID, or models:/NAME/7."
        )
    try:
        with session(tracking_uri, cache) as opened:
            holder, judged = resolve(opened.client, named), version_judged(bundle.report)
            marked = resolve(opened.client, judged) if judged and not holder.version else holder
            return _attach(Attached.to(opened, marked), bundle, holder)
    except StoreError as error:
        if tracking_uri:
            retry += f" --tracking-uri {shlex.quote(redacted(tracking_uri))}"
        raise DeliveryError(f"{error}\nThe report is whole in {bundle.folder}. Retry with: {retry}") from None


def _attach(attached: Attached, bundle: Bundle, holder: Target) -> tuple[str, History]:
    files = _run_for(attached, bundle, holder)
    _repair_legacy(attached, bundle)
    attached.search_run()
    history = attached.history()
    editions = [each for each in history.editions if each.attachment.outline.id == bundle.report.id]
    is_known = any(each.manifest.files_sha256 == bundle.manifest.files_sha256 for each in editions)
    if fault := mismatch(bundle.report, attached.target, attached.lineage, is_claimed=is_known):
        raise ReportgenError(fault)
    _record_signoffs(attached, history, bundle)
    for edition in editions:
        _repair(attached, edition, bundle)
    attached.adopt_legacy()
    if (place := next(filter(None, (_place_of(attached, each, bundle) for each in editions)), None)) is None:
        place = files.add(bundle, is_first=True) if files else attached.journal().files.add(bundle)
        bound = is_bound(attached.client, bundle.report, attached.target)
        attached.record(Attachment.of(bundle, [place], bundle.decisions, is_bound=bound))
        attached.bundles.remember(bundle.moved_to(place))
    history = mend(attached)
    if bundle.log or bundle.report.recheck:
        show_copies(attached)
    return place, history


def _run_for(attached: Attached, bundle: Bundle, holder: Target) -> RunFiles | None:
    """None for the model's own run, which takes sign-offs and rechecks when the training run is gone."""
    try:
        run = holder.live_run(f"Name a run for the files: reportgen attach {bundle.folder} runs:/ID")
    except ReportgenError:
        if attached.is_version and (bundle.log or bundle.report.recheck):
            return None
        raise
    # A copy shares its training run with its source, and what is signed on the copy is not the source's.
    return None if attached.is_copy and bundle.log else attached.session.run(run.info.run_id)


def _record_signoffs(attached: Attached, history: History, bundle: Bundle) -> None:
    """Before the files, so that a failed upload loses no decision."""
    report = bundle.report
    there = [
        each for each in history.reports if (each.id, each.outline.verdict) == (report.id, report.verdict)
    ]
    required = history.required(there[0]) if there else history.required_with(Required.by(report.settings))
    for decided in decisions_in(bundle, history.signoffs, required):
        attached.record(decided)


def _repair(attached: Attached, edition: Edition, good: Bundle) -> None:
    if not attached.bundles.damage(edition):
        return
    contents = dict(good.contents)
    with suppress(DeliveryError):
        contents |= {f"other {name}": each for name, each in attached.bundles.read(edition).contents.items()}
    by_hash = {digest(each): each for each in contents.values()}
    for place in edition.places:
        if (files := attached.session.run_of(place)) and files.is_live:
            files.repair(folder_of(place), edition.attachment.manifest.encode(), by_hash)


def _repair_legacy(attached: Attached, good: Bundle) -> None:
    """A damaged bundle of release 1.1 has no record yet. Its tag has the hash of its manifest."""
    plain = good.listed_in(good.manifest.model_copy(update={"fetched": False}), {})
    by_hash = {digest(each): each for bundle in (good, plain) for each in bundle.contents.values()}
    for tag in attached.marks.ledger:
        files = attached.session.run_of(tag.place)
        if files and files.is_live and folder_of(tag.place).startswith(good.report.id):
            files.repair(folder_of(tag.place), by_hash.get(tag.manifest_sha256), by_hash)


def _place_of(attached: Attached, edition: Edition, bundle: Bundle) -> str | None:
    """Where the edition lies, if all that the bundle holds is in it."""
    with suppress(DeliveryError):
        there = attached.bundles.read(edition)
        return edition.places[0] if there.holds(bundle) or _is_rerun(bundle, there) else None
    return None


def _is_rerun(bundle: Bundle, there: Bundle) -> bool:
    """Whether an unsigned bundle says what is there already, but for the date."""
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
