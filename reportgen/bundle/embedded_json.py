"""Read or remove the JSON files that a PDF embeds: the report's excerpt and, if signed, the sign-offs."""

from io import BytesIO
from typing import Any

from pypdf import PdfReader, PdfWriter

from reportgen.bundle.manifest import REPORT_JSON, SIGNOFFS
from reportgen.earlier_releases.bundles import hash_of_embedded_report
from reportgen.errors import DeliveryError
from reportgen.report.model import Report


def embedded_files(pdf: bytes, place: object) -> tuple[bytes, bytes | None]:
    """Return the PDF's `report.json`, and its `signoffs.json` if it has one. `place` names it in errors."""
    try:
        files = PdfReader(BytesIO(pdf), strict=True).attachments
        return files[REPORT_JSON][0], files[SIGNOFFS][0] if SIGNOFFS in files else None
    except Exception:  # noqa: BLE001 - a damaged PDF can make the reader raise anything
        raise DeliveryError(
            f"{place} fails verification: it is no PDF that holds a whole {REPORT_JSON}."
        ) from None


def hash_of_whole(report: Report, embedded: bytes) -> str:
    """Return the SHA-256 of the bundle's whole `report.json`, given the report that a PDF embeds."""
    return (report.excerpt and report.excerpt.of_sha256) or hash_of_embedded_report(embedded)


def pages_alone(pdf: bytes) -> bytes:
    """Return the PDF without its embedded files, and without its seal, which would then show as broken."""
    reader, written = PdfReader(BytesIO(pdf)), BytesIO()
    root: Any = reader.root_object
    for field in root["/AcroForm"]["/Fields"] if "/AcroForm" in root else ():
        field.get_object().pop("/V", None)
    for key in ("/AF", "/AcroForm", "/Perms"):
        root.pop(key, None)
    if "/Names" in root:
        root["/Names"].pop("/EmbeddedFiles", None)
    # Cloning copies only the objects that are still referred to, which leaves the embedded files behind.
    PdfWriter(clone_from=reader).write(written)
    return written.getvalue()
