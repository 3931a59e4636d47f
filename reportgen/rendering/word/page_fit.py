"""Set a crowded page 1 smaller until it fits one sheet, as the PDF does. Lengths are in points.

Only the reader's program breaks the lines, so the height is an estimate that errs on the tall side.
"""

from collections.abc import Iterable
from math import ceil
from typing import Any
from unicodedata import east_asian_width

from docx.document import Document as WordFile
from docx.oxml.ns import qn
from docx.shared import Emu, Pt, Twips

from reportgen.rendering.word.column_widths import text_width
from reportgen.rendering.word.flow import element

_SCALES = (1, 0.95, 0.9, 0.85, 0.8, 0.75)
_LINE, _CHINESE_LINE, _RULE = 1.22, 1.5, 0.5
_WORDS_SHARE = 0.87
"""`text_width` leaves room for a column's widest number, and words are narrower than that."""


def fit_to_one_page(file: WordFile, width: float, height: float) -> None:
    """Shrink what the file holds so far. A page that would fit at no readable size is left to run on."""
    body, styles = file.element.body, {style.style_id: style.element for style in file.styles}
    fitting = (each for each in _SCALES if _Layout(styles, each).height(body, width) <= height)
    if (scale := next(fitting, 1)) < 1:
        _Layout(styles, scale).apply(body)


class _Layout:
    """The sizes of a Word file's paragraphs and tables at one scale."""

    def __init__(self, styles: dict[str, Any], scale: float) -> None:
        self._styles, self._scale = styles, scale

    def apply(self, body: Any) -> None:
        for paragraph in body.iter(qn("w:p")):
            for run in paragraph.iter(qn("w:r")):
                size = self._size(run, paragraph)
                run.get_or_add_rPr().sz_val = Pt(size)
            before, after = (Pt(self._space(paragraph, side)) for side in ("before", "after"))
            layout, mark = paragraph.get_or_add_pPr(), element("rPr")
            layout.spacing_before, layout.spacing_after = before, after
            # The paragraph's mark gives a bullet its size, and an empty line its height.
            mark.sz_val = Pt(self._size(None, paragraph))
            layout.append(mark)

    def height(self, blocks: Iterable[Any], width: float) -> float:
        heights = (
            self._table(each) if each.tag == qn("w:tbl") else self._paragraph(each, width)
            for each in blocks
            if each.tag in (qn("w:tbl"), qn("w:p"))
        )
        return sum(heights)

    def _table(self, table: Any) -> float:
        margins = self._styles[table.tblStyle_val].xpath(".//w:tblCellMar/*/@w:w")
        top, left, bottom, right = (Twips(int(each)).pt for each in margins)
        return sum(
            top + bottom + _RULE + max(self.height(cell, cell.width.pt - left - right) for cell in row.tc_lst)
            for row in table.tr_lst
        )

    def _paragraph(self, paragraph: Any, width: float) -> float:
        spaces = self._space(paragraph, "before") + self._space(paragraph, "after")
        if exact := self._stated(paragraph, "w:pPr/w:spacing[@w:lineRule='exact']/@w:line"):
            return spaces + exact / 20
        width = max(width - self._stated(paragraph, "w:pPr/w:ind/@w:left") / 20, 1)
        lines, tallest = [0.0], 0.0
        for run in paragraph.iter(qn("w:r")):
            size, (first, *later) = self._size(run, paragraph), run.text.split("\n")
            is_chinese = any(east_asian_width(char) in "WF" for char in run.text)
            tallest = max(tallest, size * (_CHINESE_LINE if is_chinese else _LINE))
            size *= 1 if is_chinese else _WORDS_SHARE
            lines[-1] += text_width(first, size)
            lines += [text_width(each, size) for each in later]
        text = (tallest or _LINE * self._size(None, paragraph)) * sum(
            ceil(each / width) or 1 for each in lines
        )
        return spaces + max([text, *(Emu(int(each)).pt for each in paragraph.xpath(".//wp:extent/@cy"))])

    def _size(self, run: Any, paragraph: Any) -> float:
        path = "w:rPr/w:sz/@w:val"
        stated = (run is not None and self._stated(run, path)) or self._stated(paragraph, path)
        # Word sets text in steps of half a point.
        return max(round(self._scale * stated), 1) / 2

    def _space(self, paragraph: Any, side: str) -> float:
        return self._scale * self._stated(paragraph, f"w:pPr/w:spacing/@w:{side}") / 20

    def _stated(self, place: Any, path: str) -> float:
        """Return a number from a run or paragraph, its style, or the styles that this is based on."""
        if found := place.xpath(path):
            return float(found[0]) if found[0].isdecimal() else 0
        style = place.xpath("w:pPr/w:pStyle/@w:val | w:rPr/w:rStyle/@w:val | w:basedOn/@w:val")
        return self._stated(self._styles[style[0]], path) if style else 0
