"""Write a document as HTML, for a screen or for the PDF printer. templates/parts.html has the markup."""

from collections.abc import Mapping
from typing import Literal

from reportgen.rendering.document import Document, Entries, Explorer, Section
from reportgen.rendering.fonts import FAMILY, embedded_fonts, font_files
from reportgen.rendering.templating.sandbox import Templates


def write_html(
    document: Document, templates: Templates, medium: Literal["html", "pdf"], names: Mapping[str, object]
) -> str:
    unwritten = document.sections
    parts = [part for section in unwritten.values() for part in section.parts]
    terms = {entry.term for part in parts if isinstance(part, Entries) for entry in part.entries}

    def take_section(name: str) -> Section | None:
        """Hand out a section only once, since both errors.html and classes.html can ask for the errors."""
        return unwritten.pop(name, None)

    return templates.render(
        "brief.html" if document.is_brief else "report.html",
        **names,
        document=document,
        take_section=take_section,
        explorer=next((part for part in parts if isinstance(part, Explorer)), None),
        glossary_terms=terms if medium == "html" else set(),
        medium=medium,
        typeface={"family": FAMILY, "urls": embedded_fonts() if medium == "html" else font_files()},
    )
