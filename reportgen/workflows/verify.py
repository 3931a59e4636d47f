"""Verify a bundle, a version's report or a lone PDF, and check its seal against a trusted certificate.

A seal vouches only for the files inside the sealed PDF, and for nothing that lies beside it.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from reportgen.approval.attached_report import AttachedReport, Upload
from reportgen.approval.seal import check_seal, is_sealed
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.embedded_json import embedded_files, hash_of_whole
from reportgen.bundle.manifest import (
    ALL_FILES,
    MANIFEST,
    REPORT_JSON,
    SIGNED_PDF,
    SIGNOFFS,
    digest,
    read_manifest,
)
from reportgen.bundle.verification import Bundle, parse_log, unverified
from reportgen.errors import DeliveryError
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions, Required, SignOff
from reportgen.report.stored_json import parse_report
from reportgen.tracking.records.version_records import VersionRecords, open_version
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.stored_reports import check_id, open_folder

_UNCHECKED_SEAL = "The signed copy has a seal. To check it, name the certificate with --trust."
_STATED_HASH = "The PDF holds only an excerpt of that file, so the hash is as the excerpt states it."
_LAGGING = "The attached signed copy does not show these decisions yet. sync or serve makes one that does."


@dataclass(frozen=True)
class Checked:
    report: Report
    sha256: str
    files: tuple[str, ...]
    """The names of the files that were checked against a manifest."""
    decisions: Decisions | None
    """The decisions on the report, or None for a lone PDF whose seal was not checked."""
    sealed_by: str | None
    remarks: tuple[str, ...]
    renamed: str | None = None
    """The version's present URI if the report was read from it, which differs after a rename."""


def verify(place: str, report_id: str | None, trust: Path | None, tracking_uri: str | None) -> Checked:
    if (path := Path(place)).is_file():
        if path.name not in ALL_FILES or (manifest := read_manifest(path.parent)) is None:
            return _lone_pdf(path, report_id, trust)
        if path.name not in (*manifest.files, MANIFEST):
            raise DeliveryError(f"{path} fails verification: it is not listed in {MANIFEST}.")
    if is_mlflow_uri(place):
        return _version(place, report_id, trust, tracking_uri)
    bundle = open_folder(path.parent if path.is_file() else path, report_id)
    return _checked(bundle, bundle.decisions, trust, [])


def _version(uri: str, report_id: str | None, trust: Path | None, tracking_uri: str | None) -> Checked:
    """Verify every stored copy of every upload of a version's report, as people may open any of them."""
    with open_version(uri, tracking_uri) as records:
        history = records.history()
        report = history.find_if_readable(report_id)
        if damage := [fault for upload in report.uploads for fault in records.bundles.damage(upload)]:
            raise DeliveryError("\n".join(damage))
        decisions, remarks = history.decisions(report), history.remarks_on(report)
        if (fresh := report.up_to_date_upload(decisions)) is None:
            remarks.append(_LAGGING)
        bundle = records.bundles.read(upload_to_trust(report) if trust else fresh or report.latest_upload)
        if trust:
            decisions = decisions_under_seal(records, history, report, trust)
        checked = _checked(bundle, decisions, trust, remarks)
        return replace(checked, renamed=records.uri if not records.is_copy else None)


def _checked(bundle: Bundle, decisions: Decisions, trust: Path | None, remarks: list[str]) -> Checked:
    return Checked(
        bundle.report,
        bundle.manifest.files[REPORT_JSON],
        tuple(bundle.manifest.files),
        decisions,
        bundle_sealed_by(bundle, trust) if trust else None,
        (*remarks, *_unchecked(bundle.contents.get(SIGNED_PDF), trust)),
    )


def _lone_pdf(path: Path, report_id: str | None, trust: Path | None) -> Checked:
    try:
        pdf = path.read_bytes()
    except OSError as error:
        raise DeliveryError(f"Cannot use {path}: {error.strerror}.") from None
    subject = sealed_by(pdf, path, trust) if trust else None
    report_json, signoffs_json = embedded_files(pdf, path)
    report = parse_report(report_json, path)
    check_id(report.id, report_id, path)
    decisions = _decisions(report, signoffs_json, path) if subject else None
    remarks = (*[_STATED_HASH] * bool(report.excerpt and not subject), *_unchecked(pdf, trust))
    return Checked(report, hash_of_whole(report, report_json), (), decisions, subject, remarks)


def _decisions(report: Report, signoffs_json: bytes | None, path: Path) -> Decisions:
    try:
        log = parse_log(signoffs_json or b"[]")
    except ValidationError:
        raise unverified(path, [f"its {SIGNOFFS} is damaged"]) from None
    return Decisions(tuple(entry.signoff for entry in log), Required.by(report.settings))


def _unchecked(pdf: bytes | None, trust: Path | None) -> tuple[str, ...]:
    return (_UNCHECKED_SEAL,) if pdf and not trust and is_sealed(pdf) else ()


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
                sealed.update(() if seal_faults(bundle, trust) else bundle.signoffs)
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


def seal_faults(bundle: Bundle, trust: Path) -> list[str]:
    try:
        bundle_sealed_by(bundle, trust)
    except DeliveryError as error:
        return [" ".join(str(error).split())]
    return []
