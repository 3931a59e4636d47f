"""Lay out a table of the document as a Word table, whose head repeats on every page."""

from dataclasses import replace

from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.shared import Pt
from docx.table import Table as WordTable
from docx.table import _Row
from docx.text.paragraph import Paragraph

from reportgen.rendering.document import Cell, ClassMatrix, IntervalBar, Row, Table
from reportgen.rendering.table_note import table_note
from reportgen.rendering.word.column_widths import PADDING, SMALL_SIZE, TEXT_SIZE, fitted
from reportgen.rendering.word.flow import (
    Flow,
    add_spans,
    add_status,
    add_text,
    element,
    keep_rows_whole,
    shade,
)
from reportgen.rendering.word.pictures import BAR_MARGIN, add_picture, drawn_bar, drawn_sketch

_MOST_ROWS_KEPT_TOGETHER = 8
_SHADES = {"often": "#f6e3c3", "wrong": "#fcf4e6"}
_BAR_INSET = 9.0
"""The room at each side of an interval bar, into which the labels at the ends of its scale reach."""


def add_table(table: Table, flow: Flow) -> None:
    if table.title:
        flow.paragraph(table.title, "Caption")
    is_matrix = isinstance(table, ClassMatrix) or table.kind == "confusion"
    widths, scale = fitted(table, flow.width)
    heads = 2 if isinstance(table, ClassMatrix) else 1
    grid = flow.table(heads + len(table.rows), widths, "ReportMatrix" if is_matrix else "ReportTable")
    lines = list(grid.rows)
    if isinstance(table, ClassMatrix):
        _add_spanning_head(table, lines[0], flow)
    _add_head(table, lines[heads - 1], flow, is_matrix=is_matrix)
    for row, line in zip(table.rows, lines[heads:], strict=True):
        _add_row(table, row, line, flow, is_matrix=is_matrix)
    if note := table_note(table, flow.words):
        # The note takes the place of the empty paragraph that follows every table.
        (spacer := grid._tbl.getnext()).getparent().remove(spacer)
        flow.paragraph(note, "Note")
    keep_rows_whole(grid)
    for line in lines[:heads]:
        mark_as_head(line)
    # A short table stays on one page. A long one leaves neither its first nor its last row alone on one.
    kept = lines if len(table.rows) <= _MOST_ROWS_KEPT_TOGETHER else [*lines[: heads + 1], *lines[-2:]]
    for line in kept if note else kept[:-1]:
        keep_with_next(line)
    if scale < 1:
        _shrink(grid, scale)


def mark_as_head(line: _Row) -> None:
    line._tr.get_or_add_trPr().append(element("tblHeader"))


def keep_with_next(line: _Row) -> None:
    for cell in line.cells:
        for paragraph in cell.paragraphs:
            paragraph.paragraph_format.keep_with_next = True


def _add_spanning_head(table: ClassMatrix, line: _Row, flow: Flow) -> None:
    corner, first, *others, total = line.cells
    first.width = Pt(sum(cell.width.pt for cell in (first, *others) if cell.width))
    first._tc.grid_span = 1 + len(others)
    for cell in others:
        line._tr.remove(cell._tc)
    for cell, text in ((corner, ""), (first, table.answers_heading), (total, "")):
        flow.within(cell).paragraph(text, "TableHeading").alignment = WD_ALIGN_PARAGRAPH.CENTER


def _add_head(table: Table, line: _Row, flow: Flow, *, is_matrix: bool) -> None:
    for position, (name, place) in enumerate(zip(table.head, line.cells, strict=True)):
        below = table.rows[0].cells[position] if table.rows and position else Cell(kind="text")
        paragraph = flow.within(place).paragraph(name, "TableHeading")
        paragraph.alignment = _side(below, is_centred=is_matrix and position > 0)
        if below.kind == "bar":
            paragraph.paragraph_format.left_indent = Pt(_BAR_INSET + BAR_MARGIN)
        place.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM


def _add_row(table: Table, row: Row, line: _Row, flow: Flow, *, is_matrix: bool) -> None:
    colours = flow.words.colours
    for position, (cell, place) in enumerate(zip(row.cells, line.cells, strict=True)):
        inner = flow.within(place, PADDING, "TableText")
        if cell.shade or row.kind == "main":
            shade(place, _SHADES.get(cell.shade, colours.met_tint if cell.shade else colours.tint))
        if cell.bar:
            # Groups share one scale, which the last row shows.
            has_scale = table.kind not in ("groups", "ranking") or row is table.rows[-1]
            status = "" if table.kind == "ranking" else row.cells[-1].status
            look = row.kind if row.kind in ("weak", "muted") else status
            _add_bar(cell.bar if has_scale else replace(cell.bar, scale=()), look, inner)
            continue
        is_strong = cell.shade in ("right", "often") or (not position and row.kind in ("main", "weak"))
        style = "Strong" if is_strong else "Quiet" if row.kind == "muted" else None
        for paragraph in _add_content(cell, inner, style, is_inline=table.inline):
            paragraph.alignment = _side(cell, is_centred=is_matrix) if position else WD_ALIGN_PARAGRAPH.LEFT


def _add_content(cell: Cell, flow: Flow, style: str | None, *, is_inline: bool) -> list[Paragraph]:
    paragraph = flow.paragraph()
    if cell.sketch:
        add_picture(paragraph, drawn_sketch(cell.sketch.drawing), flow.words.say("Curve"), (flow.width, 22))
    if cell.status:
        add_status(paragraph, cell.status, cell.text)
    elif cell.spans:
        add_spans(paragraph, cell.spans)
    elif cell.text:
        add_text(paragraph, cell.text, style)
    if cell.detail and not is_inline:
        return [paragraph, flow.paragraph(cell.detail, "TableDetail")]
    if cell.detail:
        add_text(paragraph, f" ({cell.detail})", "Small")
    return [paragraph]


def _add_bar(bar: IntervalBar, look: str, flow: Flow) -> None:
    width, say = flow.width - 2 * _BAR_INSET, flow.words.say
    paragraph = flow.paragraph()
    paragraph.paragraph_format.left_indent = Pt(_BAR_INSET)
    drawn = drawn_bar(bar, width, look, flow.words.colours)
    add_picture(paragraph, drawn, say("The result and its interval, as a bar"), (width, width))
    if bar.scale:
        scale = flow.paragraph(style="TableDetail")
        for tick in sorted(bar.scale, key=lambda each: each.place):
            place = _BAR_INSET + BAR_MARGIN + tick.place * (width - 2 * BAR_MARGIN) / 100
            scale.paragraph_format.tab_stops.add_tab_stop(Pt(place), WD_TAB_ALIGNMENT.CENTER)
            add_text(scale, f"\t{tick.text}", "Strong" if tick.is_mark else None)


def _side(cell: Cell, *, is_centred: bool) -> WD_ALIGN_PARAGRAPH:
    if is_centred:
        return WD_ALIGN_PARAGRAPH.CENTER
    return WD_ALIGN_PARAGRAPH.RIGHT if cell.kind == "number" else WD_ALIGN_PARAGRAPH.LEFT


def _shrink(grid: WordTable, scale: float) -> None:
    for paragraph in (each for line in grid.rows for cell in line.cells for each in cell.paragraphs):
        for run in paragraph.runs:
            is_small = paragraph._p.style != "TableText" or run._r.style == "Small"
            # Word sets text in steps of half a point.
            run.font.size = Pt(int(2 * scale * (SMALL_SIZE if is_small else TEXT_SIZE)) / 2)
