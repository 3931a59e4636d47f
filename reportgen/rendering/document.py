"""A Report as HTML and as PDF."""

from collections.abc import Mapping
from concurrent.futures import Future
from functools import cached_property
from hashlib import sha256

from markupsafe import Markup

from reportgen.rendering.fonts import FAMILY, embedded_fonts, font_files
from reportgen.rendering.kinds import template_and_view
from reportgen.rendering.own_templates import OwnTemplates
from reportgen.rendering.pdf.printer import Printer
from reportgen.rendering.tasks import wording
from reportgen.rendering.template_context import template_context
from reportgen.rendering.templates import Templates
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions, Required
from reportgen.report.stored_json import dump_report


class Document:
    """Sections and charts are built once, for both forms."""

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
        self._signoffs = self._decisions.signoffs
        self._words = wording(report, own.language(language or report.settings.report.language))
        self._templates = Templates(self._words.language, own)

    def html(self) -> str:
        return self._render("html", embedded_fonts())

    def served(self, panel: Mapping[str, object]) -> str:
        """The HTML, with the server's panel in place of the signature lines."""
        context = template_context(self._words, self._signoffs) | {"view": self._contents[1], "panel": panel}
        aside = Templates(self._words.language).render("serve/panel.html", **context)
        html = self._render("html", embedded_fonts(), served={"panel": Markup(aside), **panel})
        # A user's own template may have no place for it.
        return html if aside in html else html + aside

    def shipped_scripts(self) -> list[str]:
        """The text of each script that the shipped templates put into a served page."""
        render = Templates(self._words.language).render
        return [render(name) for name in ("scripts.js", "serve/panel.js")]

    def pdf(self, report_json: bytes, signoffs_json: bytes | None = None) -> bytes:
        """A tagged PDF. It embeds the sign-offs, and the excerpt that it shows with the hash of the whole."""
        with Printer() as printer:
            return self.print_with(printer, report_json, signoffs_json).result()

    def print_with(
        self, printer: Printer, report_json: bytes, signoffs_json: bytes | None = None
    ) -> Future[bytes]:
        report = self._words.report
        assert report.excerpt is not None
        excerpt = report.excerpt.model_copy(update={"of_sha256": sha256(report_json).hexdigest()})
        files = {"report.json": dump_report(report.model_copy(update={"excerpt": excerpt}))}
        files |= {"signoffs.json": signoffs_json} if signoffs_json else {}
        return printer.print(self._render("pdf", font_files()), files, report.created)

    @cached_property
    def _contents(self) -> tuple[str, dict[str, object]]:
        return template_and_view(self._words, self._decisions)

    def _render(self, medium: str, fonts: dict[str, str], **more: object) -> str:
        template, view = self._contents
        context = template_context(self._words, self._signoffs) | {"view": view, "medium": medium}
        return self._templates.render(template, **context, **more, typeface={"family": FAMILY, "urls": fonts})
