"""The excerpt of `report.json` that a PDF carries, and in a signed copy, `signoffs.json`."""

from io import BytesIO
from typing import Any

from pypdf import PdfReader, PdfWriter

from reportgen.bundle.manifest import REPORT_JSON, SIGNOFFS, digest
from reportgen.errors import DeliveryError
from reportgen.report.model import Report


def embedded_files(pdf: bytes, place: object) -> tuple[bytes, bytes | None]:
    try:
        files = PdfReader(BytesIO(pdf), strict=True).attachments
        return files[REPORT_JSON][0], files[SIGNOFFS][0] if SIGNOFFS in files else None
    except Exception:  # noqa: BLE001 - a damaged PDF can make the reader raise anything
        raise DeliveryError(
            f"{place} fails verification: it is no PDF that holds a whole {REPORT_JSON}."
        ) from None


def hash_of_whole(report: Report, embedded: bytes) -> str:
    """Of the bundle's `report.json`. Releases 1.0 and 1.1 embedded that file itself."""
    return (report.excerpt and report.excerpt.of_sha256) or digest(embedded)


def pages_alone(pdf: bytes) -> bytes:
    """Without those files, and without the seal that vouched for them and would now show as broken."""
    reader, written = PdfReader(BytesIO(pdf)), BytesIO()
    root: Any = reader.root_object
    for field in root["/AcroForm"]["/Fields"] if "/AcroForm" in root else ():
        field.get_object().pop("/V", None)
    for key in ("/AF", "/AcroForm", "/Perms"):
        root.pop(key, None)
    if "/Names" in root:
        root["/Names"].pop("/EmbeddedFiles", None)
    # Only what can still be reached is copied.
    PdfWriter(clone_from=reader).write(written)
    return written.getvalue()
