"""Write a document as a Word file: its pages, head and foot, contents and sections."""

from datetime import UTC
from string import ascii_uppercase
from typing import NamedTuple

from docx.blkcntnr import BlockItemContainer
from docx.document import Document as WordFile
from docx.enum.text import WD_TAB_ALIGNMENT
from docx.shared import Mm, Pt
from docx.text.paragraph import Paragraph

from reportgen.rendering.document import Document, Section
from reportgen.rendering.outline import summary
from reportgen.rendering.templating.reference_styles import restyle
from reportgen.rendering.templating.sandbox import Templates
from reportgen.rendering.word.first_page import add_first_page
from reportgen.rendering.word.flow import Flow, add_text, begin_field, element, end_field
from reportgen.rendering.word.numbering import APPENDICES, SECTIONS, number
from reportgen.rendering.word.package import PARTS, empty_file, saved
from reportgen.rendering.word.page_fit import fit_to_one_page
from reportgen.rendering.word.parts import add_parts
from reportgen.rendering.words.user_text import shortened
from reportgen.rendering.words.wording import Wording

_PAPER = {"A4": (210, 297), "Letter": (215.9, 279.4)}
_MARGIN, _TOP_MARGIN = 17, 15
"""These and the sizes of paper are in millimetres."""


class _Chapter(NamedTuple):
    section: Section
    numbering: int
    label: str
    """The number that Word gives its heading, which the table of contents repeats."""


def write_word(document: Document, words: Wording, reference_styles: str | None = None) -> bytes:
    render = Templates(words.language).render
    file = empty_file({name: render(f"word/{name}.xml", colours=words.colours) for name in PARTS})
    if reference_styles:
        restyle(file.styles.element, reference_styles)
    _describe(file, document, words)
    flow = Flow(BlockItemContainer(file.element.body, file), _set_up_pages(file, words), words)
    _add_head_and_foot(file, document, flow)
    add_first_page(document.first_page.parts, flow)
    fit_to_one_page(file, flow.width, Mm(_PAPER[words.report.settings.report.paper][1] - 2 * _TOP_MARGIN).pt)
    chapters = _chapters(document, words)
    _add_contents(chapters, flow)
    for position, chapter in enumerate(chapters):
        heading = flow.paragraph(chapter.section.heading, "Heading1")
        number(heading, chapter.numbering)
        heading.runs[0]._r.addprevious(element("bookmarkStart", id=position, name=_bookmark(position)))
        heading._p.append(element("bookmarkEnd", id=position))
        add_parts(chapter.section.parts, flow)
    return saved(file)


def _describe(file: WordFile, document: Document, words: Wording) -> None:
    properties = file.core_properties
    title = words.say("{title}: {model}", title=document.title, model=document.subject)
    properties.title, properties.identifier = shortened(title, 200), words.report.id
    properties.author = properties.last_modified_by = "reportgen"
    properties.created = properties.modified = words.report.created.astimezone(UTC)


def _set_up_pages(file: WordFile, words: Wording) -> float:
    """Set the paper and its margins, and return the width between them in points."""
    pages, (width, height) = file.sections[0], _PAPER[words.report.settings.report.paper]
    pages.page_width, pages.page_height = Mm(width), Mm(height)
    pages.left_margin = pages.right_margin = Mm(_MARGIN)
    pages.top_margin = pages.bottom_margin = Mm(_TOP_MARGIN)
    pages.header_distance = pages.footer_distance = Mm(8)
    pages.gutter = Mm(0)
    pages.different_first_page_header_footer = True
    return float(Mm(width - 2 * _MARGIN).pt)


def _add_head_and_foot(file: WordFile, document: Document, flow: Flow) -> None:
    pages, say, report_id = file.sections[0], flow.words.say, flow.words.report.id
    notice = say(
        "This is an editable copy: save changes under another name. The report that counts is {id}.",
        id=report_id,
    )
    add_text(pages.first_page_header.paragraphs[0], notice)
    head = _with_right_tab(pages.header.paragraphs[0], flow)
    add_text(head, f"{document.subject}\t{summary(flow.words).verdict}")
    for footer in (pages.first_page_footer, pages.footer):
        foot = _with_right_tab(footer.paragraphs[0], flow)
        marks = [say("Editable copy of report {id}", id=report_id), document.confidentiality]
        add_text(foot, " · ".join(filter(None, marks)) + "\t")
        for position, text in enumerate(
            say("Page {page} of {pages}", page="|PAGE|", pages="|NUMPAGES|").split("|")
        ):
            if position % 2:
                begin_field(foot, text)
                end_field(foot)
            else:
                add_text(foot, text)


def _chapters(document: Document, words: Wording) -> list[_Chapter]:
    body, appendix = (filter(None, each.values()) for each in (document.body, document.appendix))
    return [
        *(_Chapter(section, SECTIONS, str(count)) for count, section in enumerate(body, 1)),
        *(
            _Chapter(section, APPENDICES, f"{words.say('Appendix')} {letter}")
            for section, letter in zip(appendix, ascii_uppercase, strict=False)
        ),
    ]


def _add_contents(chapters: list[_Chapter], flow: Flow) -> None:
    """Add a table of contents whose entries are links. Only Word knows their pages, once it updates them."""
    if not chapters:
        return
    flow.paragraph(flow.words.say("Contents"), "TOCHeading").paragraph_format.page_break_before = True
    for position, chapter in enumerate(chapters):
        entry = _with_right_tab(flow.paragraph(style="TOC1"), flow)
        if not position:
            begin_field(entry, r'TOC \o "1-1" \h \z')
        entry._p.append(link := element("hyperlink", anchor=_bookmark(position)))
        link.append(add_text(entry, f"{chapter.label}\t{chapter.section.heading}\t")._r)
        begin_field(entry, rf"PAGEREF {_bookmark(position)} \h")
        end_field(entry)
    end_field(entry)


def _with_right_tab(paragraph: Paragraph, flow: Flow) -> Paragraph:
    paragraph.paragraph_format.tab_stops.add_tab_stop(Pt(flow.width), WD_TAB_ALIGNMENT.RIGHT)
    return paragraph


def _bookmark(position: int) -> str:
    return f"_Toc{position + 1:09d}"
