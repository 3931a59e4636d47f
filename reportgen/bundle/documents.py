"""The bundle's two documents. The libraries behind them load only if one is asked for."""

from collections.abc import Callable, Collection
from contextlib import nullcontext

from reportgen.bundle.formats import Format
from reportgen.bundle.manifest import HTML, PDF
from reportgen.errors import DeliveryError
from reportgen.rendering.pdf.printer import Printer
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.model import Report

DOCUMENTS: dict[Format, str] = {"html": HTML, "pdf": PDF}


def render_documents(
    report: Report,
    report_json: bytes,
    formats: Collection[Format],
    language: str,
    templates: OwnTemplates,
    printer: Printer | None,
    while_printing: Callable[[], object],
) -> tuple[dict[str, bytes], DeliveryError | None]:
    """The documents that could be made, by file name, and why the PDF could not."""
    if not formats:
        return {}, None
    with nullcontext(printer) if printer else Printer(warm="pdf" in formats) as printer:
        from reportgen.rendering.renderer import Renderer

        document = Renderer(report, language=language, templates=templates)
        printing = document.print_with(printer, report_json) if "pdf" in formats else None
        documents = {HTML: document.html().encode()} if "html" in formats else {}
        while_printing()
        try:
            return ({PDF: printing.result()} if printing else {}) | documents, None
        except DeliveryError as error:
            return documents, error
