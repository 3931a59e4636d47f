"""Attach a bundle to the run that it is about, and to the model version if there is one."""

import shlex
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.approval.decisions import now_after
from reportgen.approval.history import AttachedReport, History
from reportgen.bundle.manifest import HTML, PDF, REPORT_JSON, SIGNED_PDF
from reportgen.bundle.verified import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.tracking.artifacts import artifact_link
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.description import link_line, linked_places, relinked
from reportgen.tracking.attach.ledger import Attachment, read_ledger
from reportgen.tracking.attach.subject import destination, subject_of
from reportgen.tracking.attach.tags import RECHECK_TAG, mark_run, mark_version, tags_of
from reportgen.tracking.connection import connect
from reportgen.tracking.errors import StoreError
from reportgen.tracking.redaction import redacted
from reportgen.tracking.registry import set_version_tag
from reportgen.tracking.targets import resolve
from reportgen.tracking.uris import parse

_MOST_MENDINGS = 10


def attach_bundle(
    bundle: Bundle, uri: str | None = None, tracking_uri: str | None = None
) -> tuple[str, History]:
    """Return the `runs:/` URI of the folder that now holds the bundle, and all that is attached beside it."""
    retry = shlex.join(["reportgen", "attach", str(bundle.folder), *([uri] if uri else [])])
    subject = subject_of(bundle.report)
    if (named := uri or (subject.location if subject else None)) is None:
        raise ReportgenError(
            f"The report came from no MLflow run or model. Name one: {retry} runs:/ID, or models:/NAME/7."
        )
    try:
        with connect(tracking_uri) as client, TemporaryDirectory(prefix="reportgen-") as scratch:
            holder, marked = destination(client, bundle.report, named)
            run = holder.live_run(f"Name a run for the files: reportgen attach {bundle.folder} runs:/ID")
            return add_edition(Attached(client, marked, Path(scratch)), bundle, f"runs:/{run.info.run_id}")
    except StoreError as error:
        if tracking_uri:
            retry += f" --tracking-uri {shlex.quote(redacted(tracking_uri))}"
        raise DeliveryError(f"{error}\nThe report is whole in {bundle.folder}. Retry with: {retry}") from None


def add_edition(attached: Attached, bundle: Bundle, beside: str) -> tuple[str, History]:
    """The files go to the run that `beside` names."""
    check_writable(attached, beside)
    files, earlier = attached.files(beside), _adopt(attached).editions
    folder = files.add(bundle)
    place, there = files.place(folder), files.bundle(folder)
    if there and place not in _entered(attached):
        _enter(attached, there, place, now_after(each.at for each in earlier))
    return place, _mend(attached)


def check_writable(attached: Attached, place: str) -> None:
    resolve(attached.client, f"runs:/{parse(place).run_id}").live_run("")


def update_view(attached: Attached) -> History:
    """Make the tags, metrics and links describe the report of record."""
    _adopt(attached)
    return _mend(attached)


def _adopt(attached: Attached) -> History:
    """Enter in the ledger what reportgen 1.0 attached, before the link or tag to it is rewritten."""
    marked = attached.marked_places(attached.tags(), linked_places(attached.description()))
    history, entered = attached.history(), _entered(attached)
    for edition in history.editions:
        if edition.place in marked and edition.place not in entered:
            _enter(attached, edition.bundle, edition.place, edition.at)
    return history


def _mend(attached: Attached) -> History:
    """Someone may attach while we write. So read again after writing, until there is nothing to mend."""
    for _ in range(_MOST_MENDINGS):
        history = attached.history()
        record = history.of_record
        if not any([record and _show(attached, history, record), _show_recheck(attached, history)]):
            break
    return history


def _show(attached: Attached, history: History, record: AttachedReport) -> bool:
    """Whether anything had to be written."""
    client, version, reference = attached.client, attached.target.version, parse(record.current.place)
    tags = tags_of(record.report, str(reference.path), history.state)
    run = client.get_run(str(reference.run_id))
    written = [run.info.lifecycle_stage == "active" and mark_run(client, run, record.report, tags)]
    if version:
        written.append(mark_version(client, version, tags))
        others = [each for each in reversed(history.reports) if each is not record]
        lines = [_link_line(attached, each) for each in (record, *others)]
        # Read last: the owner may have edited the text during the upload.
        text = attached.description()
        if (new := relinked(text, {each.place for each in history.editions}, lines)) != text:
            client.update_model_version(version.name, str(version.version), new)
            written.append(True)
    return any(written)


def _show_recheck(attached: Attached, history: History) -> bool:
    """Its tag stays when a newer report is signed, as deleting one takes a further permission."""
    shown = attached.tags().get(RECHECK_TAG)
    verdict = history.recheck or "none"
    if verdict == (shown or "none"):
        return False
    version, run = attached.target.version, attached.target.run
    if version:
        set_version_tag(attached.client, version, RECHECK_TAG, verdict)
    if run and run.info.lifecycle_stage == "active":
        attached.client.set_tag(run.info.run_id, RECHECK_TAG, verdict, synchronous=True)
    return True


def _entered(attached: Attached) -> set[str]:
    return {each.place for each in read_ledger(attached.tags())[0]}


def _enter(attached: Attached, bundle: Bundle, place: str, at: datetime) -> None:
    key, value = Attachment.of(bundle, place, at).tag
    if attached.target.version:
        set_version_tag(attached.client, attached.target.version, key, value)
    if (run := attached.files(place).run).info.lifecycle_stage == "active":
        attached.client.set_tag(run.info.run_id, key, value, synchronous=True)


def _link_line(attached: Attached, report: AttachedReport) -> str:
    edition = report.current
    document = next(name for name in (SIGNED_PDF, HTML, PDF, REPORT_JSON) if name in edition.bundle.files)
    link = artifact_link(
        attached.client, attached.files(edition.place).run, f"{parse(edition.place).path}/{document}"
    )
    return link_line(report.report, edition.name, link)
