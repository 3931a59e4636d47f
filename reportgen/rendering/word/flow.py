"""A place in a Word file that takes paragraphs and tables: the body, or a cell. Lengths are in points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from docx.blkcntnr import BlockItemContainer
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt
from docx.table import Table, _Cell
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from reportgen.rendering.words.user_text import visible
from reportgen.rendering.words.wording import Wording
from reportgen.report.own_sections import Span

# A status shows by word, shape and colour, as it does in parts.css.
_STATUSES = {
    "pass": ("● ", "StatusGood"),
    "better": ("", "StatusGood"),
    "worse": ("", "StatusBad"),
    "approved": ("✓ ", "StatusApproved"),
    "waiver": ("✓ ", "StatusOpen"),
    "unclear": ("", "Quiet"),
    **dict.fromkeys(("fail", "critical", "rejected"), ("■ ", "StatusBad")),
    **dict.fromkeys(("inconclusive", "pending"), ("○ ", "StatusOpen")),
    **dict.fromkeys(("advisory", "warning"), ("■ ", "StatusOpen")),
}
_NEUTRAL = ("□ ", "StatusNeutral")


@dataclass(frozen=True)
class Flow:
    blocks: BlockItemContainer
    width: float
    words: Wording
    text_style: str = "BodyText"
    """The id of the style of a plain paragraph here, which differs in a list or a quotation."""
    indent: float = 0

    def paragraph(self, text: str = "", style: str = "") -> Paragraph:
        paragraph = self.blocks.add_paragraph()
        # Styles go by their ids, which templates/word/styles.xml defines.
        paragraph._p.style = style or self.text_style
        if self.indent:
            paragraph.paragraph_format.left_indent = Pt(self.indent)
        if text:
            add_text(paragraph, text)
        return paragraph

    def table(self, rows: int, widths: Sequence[float], style: str) -> Table:
        """Add a table whose columns have the given widths, and whose cells have no paragraph yet."""
        table = self.blocks.add_table(rows, len(widths), Pt(sum(widths)))
        table._tbl.tblStyle_val, table.autofit = style, False
        whole = table._tbl.tblPr.find(qn("w:tblW"))
        whole.attrib.update({qn("w:type"): "dxa", qn("w:w"): str(Pt(sum(widths)).twips)})
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)
        for row in table._tbl.tr_lst:
            for cell, width in zip(row.tc_lst, widths, strict=True):
                cell.width = Pt(width)
                cell.remove(cell.p_lst[0])
        # Word joins two tables that touch, and needs a paragraph at the end of every cell.
        self.blocks.add_paragraph()._p.style = "AfterTable"
        return table

    def within(self, cell: _Cell, padding: float = 0, text_style: str = "BodyText") -> Self:
        assert cell.width is not None
        blocks = BlockItemContainer(cell._tc, cell)
        return replace(self, blocks=blocks, width=cell.width.pt - padding, text_style=text_style, indent=0)


def element(tag: str, **attributes: object) -> Any:
    """Return one of the many elements that python-docx has no call for."""
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})


def add_text(paragraph: Paragraph, text: str, style: str | None = None) -> Run:
    run = paragraph.add_run(visible(text))
    if style:
        run._r.style = style
    return run


def add_status(paragraph: Paragraph, status: str, text: str) -> None:
    symbol, style = _STATUSES.get(status, _NEUTRAL)
    add_text(paragraph, symbol.replace(" ", "\N{NO-BREAK SPACE}") + text, style)


def add_spans(paragraph: Paragraph, spans: Sequence[Span]) -> None:
    for span in spans:
        run = add_text(paragraph, span.text, "Hyperlink" if span.link else "Code" * ("code" in span.styles))
        run.bold, run.italic, run.font.strike = (
            look in span.styles or None for look in ("bold", "italic", "struck")
        )
        if span.link:
            link = element("hyperlink")
            target = paragraph.part.relate_to(
                visible(span.link), RELATIONSHIP_TYPE.HYPERLINK, is_external=True
            )
            link.set(qn("r:id"), target)
            paragraph._p.append(link)
            link.append(run._r)


def begin_field(paragraph: Paragraph, instruction: str) -> None:
    """Start a field. What follows, up to `end_field`, is shown until Word works the field out anew."""
    code = element("instrText")
    code.text = instruction
    for each in (element("fldChar", fldCharType="begin"), code, element("fldChar", fldCharType="separate")):
        paragraph.add_run()._r.append(each)


def end_field(paragraph: Paragraph) -> None:
    paragraph.add_run()._r.append(element("fldChar", fldCharType="end"))


def shade(cell: _Cell, colour: str) -> None:
    cell._tc.get_or_add_tcPr().append(element("shd", val="clear", color="auto", fill=colour.lstrip("#")))


def keep_rows_whole(table: Table) -> None:
    for row in table.rows:
        row._tr.get_or_add_trPr().append(element("cantSplit"))
