"""Verify a bundle, a version's report or a lone PDF."""

from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from reportgen.approval.seal import is_sealed
from reportgen.bundle.embedded_json import embedded_files, hash_of_whole
from reportgen.bundle.manifest import (
    ALL_FILES,
    MANIFEST,
    REPORT_JSON,
    SIGNED_PDF,
    SIGNOFFS,
    read_manifest,
)
from reportgen.bundle.verification import Bundle, parse_log, unverified
from reportgen.errors import DeliveryError
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions, Required
from reportgen.report.stored_json import parse_report
from reportgen.tracking.records.version_records import open_version
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.stored_reports import check_id, open_folder
from reportgen.workflows.trusted_seals import (
    bundle_sealed_by,
    decisions_under_seal,
    sealed_by,
    upload_to_trust,
)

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
