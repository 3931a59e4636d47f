"""The `report.json` that a PDF carries."""

from pathlib import Path

from pypdf import PdfReader

from reportgen.bundle.manifest import REPORT_JSON
from reportgen.errors import DeliveryError


def embedded_report_json(path: Path) -> bytes:
    try:
        return PdfReader(path, strict=True).attachments[REPORT_JSON][0]
    except Exception:  # noqa: BLE001 - a damaged PDF can make the reader raise anything
        raise DeliveryError(
            f"{path} fails verification: it is no PDF that holds a whole {REPORT_JSON}."
        ) from None
