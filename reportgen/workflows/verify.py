"""Check a bundle, a version's report or a PDF on its own, and its seal if a certificate is named."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from reportgen.approval.decisions import Decisions
from reportgen.approval.seal import is_sealed
from reportgen.approval.trust import bundle_sealed_by, sealed_by
from reportgen.bundle.embedded_json import embedded_files
from reportgen.bundle.manifest import (
    ALL_FILES,
    MANIFEST,
    REPORT_JSON,
    SIGNED_PDF,
    SIGNOFFS,
    digest,
    read_manifest,
)
from reportgen.bundle.signoff_log import parse_log
from reportgen.bundle.verified import unverified
from reportgen.errors import DeliveryError
from reportgen.report.model import Report
from reportgen.report.signoff import Required
from reportgen.report.stored_json import parse_report
from reportgen.workflows.fetch import check_id, fetch

_UNCHECKED_SEAL = "The signed copy has a seal. To check it, name the certificate with --trust."


@dataclass(frozen=True)
class Checked:
    report: Report
    sha256: str
    files: tuple[str, ...]
    """Those that were compared with a manifest."""
    decisions: Decisions | None
    """None if nothing vouches for them."""
    sealed_by: str | None
    remarks: tuple[str, ...]


def verify(place: str, report_id: str | None, trust: Path | None, tracking_uri: str | None) -> Checked:
    if (path := Path(place)).is_file():
        if path.name not in ALL_FILES or (manifest := read_manifest(path.parent)) is None:
            return _lone_pdf(path, report_id, trust)
        if path.name not in (*manifest.files, MANIFEST):
            raise DeliveryError(f"{path} fails verification: it is not listed in {MANIFEST}.")
    found = fetch(path.parent if path.is_file() else place, report_id, tracking_uri, trust)
    bundle = found.bundle
    return Checked(
        bundle.report,
        bundle.manifest.files[REPORT_JSON],
        tuple(bundle.manifest.files),
        found.decisions,
        bundle_sealed_by(bundle, trust) if trust else None,
        (*found.remarks, *_unchecked(bundle.contents.get(SIGNED_PDF), trust)),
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
    return Checked(report, digest(report_json), (), decisions, subject, _unchecked(pdf, trust))


def _decisions(report: Report, signoffs_json: bytes | None, path: Path) -> Decisions:
    try:
        log = parse_log(signoffs_json or b"[]")
    except ValidationError:
        raise unverified(path, [f"its {SIGNOFFS} is damaged"]) from None
    return Decisions(tuple(entry.signoff for entry in log), Required.by(report.settings))


def _unchecked(pdf: bytes | None, trust: Path | None) -> tuple[str, ...]:
    return (_UNCHECKED_SEAL,) if pdf and not trust and is_sealed(pdf) else ()
