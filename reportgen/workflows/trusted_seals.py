"""Check seals against a trusted certificate, for `verify --trust` and `promote --trust`.

A seal vouches only for the files inside the sealed PDF, and for nothing that lies beside it.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reportgen.approval.attached_report import AttachedReport, Upload
from reportgen.approval.seal import check_seal
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.embedded_json import embedded_files, hash_of_whole
from reportgen.bundle.manifest import (
    REPORT_JSON,
    SIGNED_PDF,
    SIGNOFFS,
    digest,
)
from reportgen.bundle.verification import Bundle, unverified
from reportgen.errors import DeliveryError
from reportgen.report.signoff import Decisions, SignOff
from reportgen.report.stored_json import parse_report
from reportgen.tracking.records.version_records import VersionRecords


def decisions_under_seal(
    records: VersionRecords, history: VersionHistory, report: AttachedReport, trust: Path
) -> Decisions:
    """Return the report's decisions, counting every rejection but only the approvals under a trusted seal.

    The newest uploads are checked first, because each one's seal also covers the sign-offs before it.
    """
    sealed: set[SignOff] = set()
    for upload in reversed(history.uploads):
        if upload.record.is_sealed and not sealed.issuperset(upload.record.signoffs):
            with suppress(DeliveryError):
                bundle = records.bundles.read(upload)
                bundle_sealed_by(bundle, trust)
                sealed.update(bundle.signoffs)
    counted = [
        (at, each)
        for at, each in history.records.decisions
        if each.signoff.decision == "reject" or each.signoff in sealed
    ]
    without = replace(history, records=replace(history.records, decisions=counted))
    return replace(without.decisions(without.reloaded(report)), required=history.required(report))


def upload_to_trust(report: AttachedReport) -> Upload:
    """Return the upload whose seal should be checked: one with every sign-off, and sealed if possible.

    The newest upload is not always that one, since it may have been made on a machine without the key.
    """
    log = tuple(each.signoff for each in report.log)
    whole = [each for each in report.uploads_of_same_files if each.record.signoffs == log]
    return max(whole or [report.latest_upload], key=lambda each: (each.record.is_sealed, each.at))


def sealed_by(pdf: bytes, place: object, trust: Path) -> str:
    try:
        return check_seal(pdf, trust)
    except DeliveryError as error:
        raise unverified(place, [str(error)]) from None


def bundle_sealed_by(bundle: Bundle, trust: Path) -> str:
    """Return who sealed a bundle, after checking that its report and sign-offs are the sealed ones."""
    if (pdf := bundle.contents.get(SIGNED_PDF)) is None:
        raise unverified(bundle.folder, [f"It has no {SIGNED_PDF}, and so no seal."])
    subject = sealed_by(pdf, bundle.folder, trust)
    report_json, signoffs_json = embedded_files(pdf, bundle.folder)
    whole = hash_of_whole(parse_report(report_json, bundle.folder), report_json)
    is_sealed = {
        REPORT_JSON: whole == digest(bundle.contents[REPORT_JSON]),
        SIGNOFFS: signoffs_json == bundle.contents.get(SIGNOFFS),
    }
    if differing := [name for name, is_same in is_sealed.items() if not is_same]:
        raise unverified(bundle.folder, [f"{name} is not the one that was sealed" for name in differing])
    return subject
