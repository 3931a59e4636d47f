"""The `report.json` that a PDF carries, and in a signed copy, `signoffs.json`."""

from io import BytesIO

from pypdf import PdfReader

from reportgen.bundle.manifest import REPORT_JSON, SIGNOFFS
from reportgen.errors import DeliveryError


def embedded_files(pdf: bytes, place: object) -> tuple[bytes, bytes | None]:
    try:
        files = PdfReader(BytesIO(pdf), strict=True).attachments
        return files[REPORT_JSON][0], files[SIGNOFFS][0] if SIGNOFFS in files else None
    except Exception:  # noqa: BLE001 - a damaged PDF can make the reader raise anything
        raise DeliveryError(
            f"{place} fails verification: it is no PDF that holds a whole {REPORT_JSON}."
        ) from None
