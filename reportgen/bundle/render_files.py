"""Make the content of a report's documents and figure files. Nothing is written here."""

from collections.abc import Callable, Collection
from contextlib import nullcontext

from reportgen.bundle.formats import Format
from reportgen.bundle.manifest import (
    DOCUMENTS,
    METRICS_CSV,
    REPORT_JSON,
)
from reportgen.errors import DeliveryError
from reportgen.rendering.metrics_csv import metrics_csv
from reportgen.rendering.pdf_printer import Printer
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.model import Report


def render_files(
    report: Report,
    report_json: bytes,
    formats: Collection[Format],
    language: str,
    templates: OwnTemplates,
    printer: Printer | None,
) -> tuple[dict[str, bytes], DeliveryError | None]:
    """Return the report's files by name, and the error that left a document out, if there was one."""
    if not formats:
        return {REPORT_JSON: report_json, METRICS_CSV: metrics_csv(report)}, None
    with nullcontext(printer) if printer else Printer(warm="pdf" in formats) as printer:
        # The libraries behind the documents are loaded only if a document is asked for.
        from reportgen.rendering.renderer import Renderer

        document = Renderer(report, language=language, templates=templates)
        # The other files are made while the child process prints the PDF.
        printing = document.print_with(printer, report_json) if "pdf" in formats else None
        figures = {REPORT_JSON: report_json, METRICS_CSV: metrics_csv(report)}
        writers: dict[Format, Callable[[], bytes]] = {
            "html": lambda: document.html().encode(),
            "docx": document.word,
            "md": lambda: document.markdown().encode(),
            "junit": document.junit,
        }
        writers |= {"pdf": printing.result} if printing else {}
        files, failure = {}, None
        for kind in (each for each in writers if each in formats):
            try:
                files[DOCUMENTS[kind]] = writers[kind]()
            except DeliveryError as error:
                failure = error
        # The PDF is listed first, as the file that most people want.
        return dict(sorted(files.items(), key=lambda file: file[0] != DOCUMENTS["pdf"])) | figures, failure
