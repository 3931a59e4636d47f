"""A Report as HTML and as PDF."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from reportgen.language import Language
from reportgen.rendering.fonts import FAMILY, embedded_fonts, font_files
from reportgen.rendering.pdf.printer import Printer
from reportgen.rendering.sections import sections
from reportgen.rendering.tasks import wording
from reportgen.rendering.template_context import template_context
from reportgen.rendering.templates import Templates, templates_folder
from reportgen.report.model import Report
from reportgen.report.signoff import Required, SignOff


class Document:
    """Sections and charts are built once, for both forms. Ask for the PDF first: it is the quicker order."""

    def __init__(
        self,
        report: Report,
        *,
        language: str | None = None,
        templates: Path | None = None,
        signoffs: Sequence[SignOff] = (),
        required: Required | None = None,
    ) -> None:
        settings = report.settings.report
        folder = templates_folder(templates, settings.templates)
        self._report = report
        self._signoffs = tuple(signoffs)
        self._required = required
        self._words = wording(report, Language(language or settings.language, folder))
        self._templates = Templates(self._words.language, folder)

    def html(self) -> str:
        return self._render("html", embedded_fonts())

    def pdf(self, report_json: bytes, signoffs_json: bytes | None = None) -> bytes:
        """A tagged PDF with those bytes embedded as `report.json` and `signoffs.json`."""
        files = {"report.json": report_json} | ({"signoffs.json": signoffs_json} if signoffs_json else {})
        with Printer() as printer:
            return printer.print(self._render("pdf", font_files()), files, self._report.created)

    @cached_property
    def _view(self) -> dict[str, object]:
        return sections(self._words, self._signoffs, self._required)

    def _render(self, medium: str, fonts: dict[str, str]) -> str:
        context = template_context(self._words, self._signoffs) | {"view": self._view, "medium": medium}
        return self._templates.render("report.html", **context, typeface={"family": FAMILY, "urls": fonts})
