"""The bundle's two documents. The libraries behind them load only if one is asked for."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Literal

from reportgen.bundle.manifest import HTML, PDF
from reportgen.errors import DeliveryError, ReportgenError, quoted, suggestion
from reportgen.report.model import Report

Format = Literal["html", "pdf"]
DOCUMENTS: dict[Format, str] = {"html": HTML, "pdf": PDF}


def parse_formats(given: str | Collection[str]) -> tuple[Format, ...]:
    """The documents named in "html,pdf". `json` names none, as report.json is always written."""
    names = [name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)]
    choices = [*DOCUMENTS, "json"]
    for name in names:
        if name not in choices:
            raise ReportgenError(f"format: found {quoted(name)}. {suggestion(name, choices)}")
    return tuple(kind for kind in DOCUMENTS if kind in names)


def render_documents(
    report: Report, report_json: bytes, formats: Collection[Format], language: str, templates: Path | None
) -> tuple[dict[str, bytes], DeliveryError | None]:
    """The documents that could be made, by file name, and why the others could not."""
    if not formats:
        return {}, None
    from reportgen.rendering.document import Document

    document = Document(report, language=language, templates=templates)
    # The PDF comes first, because WeasyPrint then loads while the charts are drawn.
    makers: dict[Format, Callable[[], bytes]] = {
        "pdf": lambda: document.pdf(report_json),
        "html": lambda: document.html().encode(),
    }
    documents, failure = {}, None
    for kind, make in makers.items():
        try:
            if kind in formats:
                documents[DOCUMENTS[kind]] = make()
        except DeliveryError as error:
            failure = error
    return documents, failure
