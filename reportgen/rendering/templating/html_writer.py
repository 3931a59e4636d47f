"""Write a document as HTML, for a screen or for the PDF printer. templates/parts.html has the markup."""

from collections.abc import Collection, Mapping
from typing import Literal

from markupsafe import escape

from reportgen.rendering.document import Document, Entries, Explorer
from reportgen.rendering.fonts import FAMILY, embedded_fonts, embedded_italics, font_files
from reportgen.rendering.templating.sandbox import Templates


def write_html(
    document: Document, templates: Templates, medium: Literal["html", "pdf"], names: Mapping[str, object]
) -> str:
    parts = [part for section in document.sections.values() for part in section.parts]

    def written(terms: Collection[str]) -> str:
        unwritten = document.sections
        return templates.render(
            "brief.html" if document.is_brief else "report.html",
            **names,
            document=document,
            # A section is handed out once, since both errors.html and classes.html can ask for the errors.
            take_section=lambda name: unwritten.pop(name, None),
            explorer=next((part for part in parts if isinstance(part, Explorer)), None),
            glossary_terms=terms,
            medium=medium,
            typeface={"family": FAMILY, "urls": embedded_fonts() if medium == "html" else font_files()},
            italics=embedded_italics,
        )

    entries = (entry for part in parts if isinstance(part, Entries) for entry in part.entries)
    terms = {entry.term for entry in entries if entry.term and medium == "html"}
    html = written(terms)
    # Only the finished page tells whether a team's templates have left out the glossary that terms link to.
    defined = {term for term in terms if f'id="term-{escape(term)}"' in html}
    return html if defined == terms else written(defined)
