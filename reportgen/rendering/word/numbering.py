"""Word's own numbering, for lists and headings, so that it stays right when a reader edits them."""

from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.shared import Pt
from docx.text.paragraph import Paragraph

# These are the ids in templates/word/numbering.xml.
SECTIONS, APPENDICES, BULLETS, _NUMBERS = 1, 2, 3, 4
LIST_INDENT = 14


def new_count(paragraph: Paragraph, start: int) -> int:
    """Return the id of a new numbering that counts from `start`."""
    part: Any = paragraph.part.part_related_by(RELATIONSHIP_TYPE.NUMBERING)
    count = part.element.add_num(_NUMBERS)
    count.add_lvlOverride(0).add_startOverride(start)
    return int(count.numId)


def number(paragraph: Paragraph, numbering: int) -> None:
    properties: Any = paragraph._p.get_or_add_pPr()
    numbered = properties.get_or_add_numPr()
    numbered.get_or_add_ilvl().val, numbered.get_or_add_numId().val = 0, numbering


def as_item(paragraph: Paragraph, numbering: int, indent: float) -> None:
    number(paragraph, numbering)
    layout = paragraph.paragraph_format
    layout.left_indent, layout.first_line_indent = Pt(indent), Pt(-LIST_INDENT)
