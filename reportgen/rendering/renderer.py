"""From a Report to its files: build the document once, and hand it to the writer of each format."""

from collections.abc import Mapping
from functools import cached_property, partial
from hashlib import sha256

from markupsafe import Markup

from reportgen.rendering.document import Document
from reportgen.rendering.junit_writer import write_junit
from reportgen.rendering.markdown_writer import write_markdown
from reportgen.rendering.outline import build_document, signing
from reportgen.rendering.pdf_printer import Printer
from reportgen.rendering.tasks import wording
from reportgen.rendering.templating.html_writer import write_html
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.rendering.templating.sandbox import Templates, documented_names
from reportgen.rendering.unprintable import Printing
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions, Required
from reportgen.report.stored_json import dump_report


class Renderer:
    """One report in one language, with the decisions so far, ready to be written in any format."""

    def __init__(
        self,
        report: Report,
        *,
        language: str | None = None,
        templates: OwnTemplates | None = None,
        decisions: Decisions | None = None,
    ) -> None:
        own = templates or OwnTemplates.of(report)
        self._decisions = decisions or Decisions(required=Required.by(report.settings))
        self._words = wording(report, own.language(language or report.settings.report.language))
        self._templates = Templates(self._words.language, own)
        self._own_texts = (own.files, self._decisions)
        self._word_styles = own.word_styles
        self._names = documented_names(self._words, self._decisions.signoffs)

    @cached_property
    def document(self) -> Document:
        return build_document(self._words, self._decisions)

    def html(self) -> str:
        return write_html(self.document, self._templates, "html", self._names)

    def word(self) -> bytes:
        # python-docx and matplotlib's figures are slow to import, and no other format needs them.
        from reportgen.rendering.word.writer import write_word

        return write_word(self.document, self._words, self._word_styles)

    def markdown(self) -> str:
        return write_markdown(self.document, self._words)

    def junit(self) -> bytes:
        return write_junit(self._words)

    def served(self, panel: Mapping[str, object]) -> str:
        """Return the HTML with the server's form in place of the signature lines."""
        form = Templates(self._words.language).render(
            "serve/panel.html", **self._names, signing=signing(self._words, self._decisions), panel=panel
        )
        names = self._names | {"served": {"panel": Markup(form), **panel}}
        html = write_html(self.document, self._templates, "html", names)
        # An approver must be able to answer even if the team's own page 1 has no signature lines.
        return html if form in html else html + form

    def shipped_scripts(self) -> list[str]:
        """Return the text of each script that the shipped templates put into a served page."""
        render = Templates(self._words.language).render
        return [render(name) for name in ("scripts.js", "serve/panel.js")]

    def pdf(self, report_json: bytes, signoffs_json: bytes | None = None) -> bytes:
        with Printer() as printer:
            return self.print_with(printer, report_json, signoffs_json).result()

    def print_with(
        self, printer: Printer, report_json: bytes, signoffs_json: bytes | None = None
    ) -> Printing:
        """Start printing the PDF.

        It embeds the sign-offs and the excerpt of the report that it shows. The excerpt states the hash
        of the whole `report_json`, which ties the PDF to its bundle.
        """
        report = self._words.report
        assert report.excerpt is not None
        excerpt = report.excerpt.model_copy(update={"of_sha256": sha256(report_json).hexdigest()})
        files = {"report.json": dump_report(report.model_copy(update={"excerpt": excerpt}))}
        files |= {"signoffs.json": signoffs_json} if signoffs_json else {}
        return Printing(
            self.document,
            self._words,
            self._own_texts,
            lambda document: write_html(document, self._templates, "pdf", self._names),
            partial(printer.print, files=files, created=report.created),
        )
