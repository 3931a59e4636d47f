"""A page that belongs to no one report."""

from reportgen.errors import ReportgenError
from reportgen.language import Language
from reportgen.rendering.fonts import FAMILY, embedded_fonts
from reportgen.rendering.palette import palette
from reportgen.rendering.templating.sandbox import Templates
from reportgen.workflows.review.service import Service


def language_of(service: Service, code: str | None = None) -> Language:
    """That of the settings, unless another is asked for and has a catalogue."""
    try:
        return service.templates.language(code or service.settings.report.language)
    except ReportgenError:
        return Language()


def page(service: Service, language: Language, template: str, **context: object) -> str:
    return Templates(language).render(
        f"serve/{template}",
        **context,
        typeface={"family": FAMILY, "urls": embedded_fonts()},
        colours=palette(service.settings.report.accent),
    )
