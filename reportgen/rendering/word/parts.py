"""The layout in Word of each kind of part. rendering/document.py says what the parts hold."""

from collections.abc import Iterable
from dataclasses import replace
from functools import singledispatch

from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt

from reportgen.rendering import document as parts
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.word.flow import Flow, add_spans, add_status, add_text, keep_rows_whole, shade
from reportgen.rendering.word.numbering import BULLETS, LIST_INDENT, as_item, new_count
from reportgen.rendering.word.pictures import Drawn, add_picture, drawn_chart, drawn_picture
from reportgen.rendering.word.tables import add_table, keep_with_next, mark_as_head

_TEXT_STYLES = {"lead": "Lead", "note": "Note", "code": "CodeBlock"}
_VERDICT_SHADES = {"fail": "#fbf0f0", "inconclusive": "#fcf6e6"}
_LOGO_ROOM, _TALLEST_PICTURE, _GUTTER = (106, 33), 560, 18
_LONGEST_UNBROKEN, _LAST_TERMS_TOGETHER = 1000, 16


def add_parts(every: Iterable[parts.Part], flow: Flow) -> None:
    for part in every:
        add_part(part, flow)


@singledispatch
def add_part(part: object, flow: Flow) -> None:
    raise NotImplementedError(f"Word has no layout for a {type(part).__name__}.")


add_part.register(parts.Table, add_table)


@add_part.register
def _heading(part: parts.Heading, flow: Flow) -> None:
    flow.paragraph(part.text, "Heading3" if part.is_minor else "Heading2")


@add_part.register
def _text(part: parts.Text, flow: Flow) -> None:
    paragraph = flow.paragraph(style=_TEXT_STYLES.get(part.role, ""))
    add_text(paragraph, part.text, "Quiet" if part.role == "quiet" else None)
    if part.command:
        add_text(paragraph, " ")
        add_text(paragraph, part.command, "Code")


@add_part.register
def _prose(part: parts.Prose, flow: Flow) -> None:
    add_spans(flow.paragraph(), part.spans)


@add_part.register
def _listing(part: parts.Listing, flow: Flow) -> None:
    inner, numbering = _indented(flow, "ListParagraph"), BULLETS if part.start is None else None
    for item in part.items:
        # The marker needs a paragraph, so an item that does not open with one gets an empty one.
        match item:
            case [parts.Prose(spans), *rest]:
                add_spans(paragraph := inner.paragraph(), spans)
            case [parts.Text(text, ""), *rest]:
                paragraph = inner.paragraph(text)
            case _:
                paragraph, rest = inner.paragraph(), list(item)
        numbering = numbering or new_count(paragraph, part.start or 0)
        as_item(paragraph, numbering, inner.indent)
        add_parts(rest, inner)


@add_part.register
def _quotation(part: parts.Quotation, flow: Flow) -> None:
    add_parts(part.parts, _indented(flow, "Quote"))


def _indented(flow: Flow, text_style: str) -> Flow:
    return replace(
        flow, indent=flow.indent + LIST_INDENT, width=flow.width - LIST_INDENT, text_style=text_style
    )


@add_part.register
def _picture(part: parts.Picture, flow: Flow) -> None:
    _add_exhibit(part.title, drawn_picture(part), part.description, part.note, flow)


@add_part.register
def _chart(part: Chart, flow: Flow) -> None:
    axes = {"x": part.x_title, "y": part.y_title}
    described = flow.words.say("Chart of {y} against {x}. {title}", **axes, title=part.title)
    _add_exhibit(part.title, drawn_chart(part), described if part.x_title else part.title, part.note, flow)


def _add_exhibit(title: str, drawn: Drawn, description: str, note: str, flow: Flow) -> None:
    if title:
        flow.paragraph(title, "Caption")
    paragraph = flow.paragraph(style="Figure")
    add_picture(paragraph, drawn, description, (flow.width, _TALLEST_PICTURE))
    if note:
        paragraph.paragraph_format.keep_with_next = True
        flow.paragraph(note, "Note")


@add_part.register
def _entries(part: parts.Entries, flow: Flow) -> None:
    if part.entries:
        layouts = {"": _add_named, "blanks": _add_blanks, "run-in": _add_run_in}
        layouts.get(part.kind, _add_listed)(part, flow)


def _add_named(part: parts.Entries, flow: Flow) -> None:
    table = flow.table(len(part.entries), [0.21 * flow.width, 0.79 * flow.width], "ReportEntries")
    for entry, line in zip(part.entries, table.rows, strict=True):
        style = "Glossary" if entry.term else "TableText"
        name, said = (flow.within(cell).paragraph(style=style) for cell in line.cells)
        if entry.status:
            add_status(name, entry.status, entry.name)
        else:
            add_text(name, entry.name, "Strong")
        if entry.title:
            add_text(said, entry.title + ("\n" if "\n" in entry.text else " "), "Strong")
        add_text(said, entry.text)
        if entry.detail:
            add_text(said, f" {entry.detail}", "Quiet")
    # The glossary ends the file, and a few of its rows should not stand alone on the last page.
    if part.entries[0].term:
        for line in list(table.rows)[-_LAST_TERMS_TOGETHER:-1]:
            keep_with_next(line)
    # Word cuts off a row that is kept whole and is taller than a page.
    if all(len(entry.text) <= _LONGEST_UNBROKEN for entry in part.entries):
        keep_rows_whole(table)


def _add_blanks(part: parts.Entries, flow: Flow) -> None:
    shares = [3, *[1] * len(part.entries[1:])]
    table = flow.table(1, [flow.width * share / sum(shares) for share in shares], "ReportEntries")
    for entry, cell in zip(part.entries, table.rows[0].cells, strict=True):
        flow.within(cell).paragraph(entry.name, "TableDetail").paragraph_format.space_after = Pt(6)
    keep_rows_whole(table)


def _add_run_in(part: parts.Entries, flow: Flow) -> None:
    for entry in part.entries:
        add_text(paragraph := flow.paragraph(), f"{entry.name} ", "Strong")
        add_text(paragraph, entry.text)


def _add_listed(part: parts.Entries, flow: Flow) -> None:
    inner, numbering = _indented(flow, "ListParagraph"), BULLETS if part.kind == "bullets" else None
    for entry in part.entries:
        paragraph = inner.paragraph()
        if entry.title:
            add_text(paragraph, f"{entry.title} ", "StatusBad" if entry.status == "critical" else "Strong")
        add_text(paragraph, entry.text)
        if entry.name or part.kind == "bullets":
            numbering = numbering or new_count(paragraph, int(entry.name) if entry.name.isdecimal() else 1)
            as_item(paragraph, numbering, inner.indent)


@add_part.register
def _key_figures(part: parts.KeyFigures, flow: Flow) -> None:
    count = len(part.figures)
    table = flow.table(1, [flow.width / count] * count, "ReportLayout")
    for figure, cell in zip(part.figures, table.rows[0].cells, strict=True):
        inner = flow.within(cell, text_style="TableText")
        add_text(inner.paragraph(), figure.name[:1].upper() + figure.name[1:], "Strong")
        number = inner.paragraph(figure.number, "KeyFigure")
        if len(figure.number) > 9:
            number.runs[0].font.size = Pt(19)
        if figure.meaning:
            add_text(inner.paragraph(), figure.meaning, "Quiet")
        if figure.comparison:
            style = {"better": "Better", "worse": "StatusBad"}.get(figure.reading)
            add_text(inner.paragraph(), figure.comparison, style)
    keep_rows_whole(table)


@add_part.register
def _columns(part: parts.Columns, flow: Flow) -> None:
    are_charts = all(isinstance(each, Chart) for each in (*part.left, *part.right))
    # Of two columns of text, the first has more to say.
    share = 0.5 if any(isinstance(each, Chart | parts.Table | parts.Picture) for each in part.left) else 0.55
    table = flow.table(1, [share * flow.width, (1 - share) * flow.width], "ReportLayout")
    for side, cell in zip((part.left, part.right), table.rows[0].cells, strict=True):
        add_parts(side, inner := flow.within(cell, _GUTTER / 2))
        if not cell.paragraphs:
            inner.paragraph()
        # The row is kept whole. Word would take a caption's "keep with next" to bind it to the next row too.
        for paragraph in cell.paragraphs:
            paragraph.paragraph_format.keep_with_next = False
        if are_charts:
            cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
    keep_rows_whole(table)


@add_part.register
def _masthead(part: parts.Masthead, flow: Flow) -> None:
    top = flow
    if part.logo:
        table = flow.table(1, [flow.width - _LOGO_ROOM[0] - _GUTTER, _LOGO_ROOM[0] + _GUTTER], "ReportLayout")
        top, corner = map(flow.within, table.rows[0].cells)
        (logo := corner.paragraph(style="Figure")).alignment = WD_ALIGN_PARAGRAPH.RIGHT
        add_picture(logo, drawn_picture(part.logo), part.logo.description, _LOGO_ROOM)
    add_text(kicker := top.paragraph(), part.title, "Strong")
    add_text(kicker, f"\N{EN SPACE}{part.date}", "Quiet")
    before, name, after = part.headline
    add_text(headline := top.paragraph(before, "Title"), name, "StrongAccent")
    add_text(headline, after)
    if part.purpose:
        add_text(top.paragraph(style="Subtitle"), part.purpose.text, "Quiet" if part.purpose.role else None)
    if facts := part.facts:
        shares = [min(max(len(fact.text + fact.detail), 26), 100) for fact in facts]
        table = flow.table(1, [flow.width * share / sum(shares) for share in shares], "ReportFacts")
        for fact, cell in zip(facts, table.rows[0].cells, strict=True):
            add_text(paragraph := flow.within(cell).paragraph(style="TableText"), fact.name, "StrongAccent")
            add_text(paragraph, "\n".join(["", fact.text, fact.detail]).rstrip())


@add_part.register
def _verdict(part: parts.Verdict, flow: Flow) -> None:
    (cell,) = flow.table(1, [flow.width], "ReportBox").rows[0].cells
    shade(cell, _VERDICT_SHADES.get(part.status, "#f3f5f7"))
    add_status(answer := flow.within(cell).paragraph(style="Answer"), part.status, part.word)
    add_text(answer, f" {part.answer}")
    if part.detail:
        flow.within(cell).paragraph(part.detail)


@add_part.register
def _signatures(part: parts.Signatures, flow: Flow) -> None:
    say = flow.words.say
    table = flow.table(1 + len(part.lines), [flow.width / 4] * 4, "ReportTable")
    head, *rows = table.rows
    names = say("Role"), say("Name"), say("Decision"), say("Signature and date")
    for name, cell in zip(names, head.cells, strict=True):
        flow.within(cell).paragraph(name, "TableHeading")
    for line, row in zip(part.lines, rows, strict=True):
        role, by, decision, at = (flow.within(cell).paragraph(style="SignatureLine") for cell in row.cells)
        add_text(role, line.role)
        add_text(by, line.by)
        add_text(at, say("Recorded {at}", at=line.at) if line.at else "")
        if line.status:
            add_status(decision, line.status, line.decision)
        elif line.by_link:
            add_text(decision, line.decision, "Quiet")
        else:
            add_text(decision, f"☐ {say('Approve')}\N{EM SPACE}☐ {say('Reject')}")
        if line.remarks:
            add_text(decision, f"\n{line.remarks}", "Small")
    keep_rows_whole(table)
    mark_as_head(head)
    keep_with_next(head)


@add_part.register
def _answer_area(part: parts.AnswerArea, flow: Flow) -> None:
    add_parts(part.parts, flow)


@add_part.register
def _explorer(part: parts.Explorer, flow: Flow) -> None:
    """Leave the explorer out, as it needs scripts."""
