"""Write page 1 as Markdown, for a job summary or a comment on GitHub or GitLab."""

import re
from collections.abc import Iterable, Sequence
from functools import singledispatch
from itertools import pairwise

from reportgen.rendering import document as parts
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.table_note import table_note
from reportgen.rendering.words.inert_text import inert
from reportgen.rendering.words.user_text import visible
from reportgen.rendering.words.wording import Wording

# Beyond Markdown's own marks, these start a formula, or one of GitLab's references or inline diffs.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~$&#^{]|[!%](?=[\w\"])")
# At the start of a line these begin a list or a rule, or in GitLab a quick action such as /merge.
_LINE_START = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=/:])")
_SYMBOLS = {
    "pass": "🔵",
    "approved": "✅",
    **dict.fromkeys(("fail", "critical", "rejected", "worse"), "🟥"),
    **dict.fromkeys(("inconclusive", "advisory", "warning", "waiver", "pending"), "🟡"),
    "not_assessed": "⚪",
}
_TAGS = {"bold": "b", "italic": "em", "code": "code", "struck": "s"}
_BAR_LENGTH = 16


def write_markdown(document: parts.Document, words: Wording) -> str:
    foot = [words.say("This is page 1 of report {id}.", id=words.report.id), document.confidentiality]
    page = [
        _on_page_one(part, before, words)
        for before, part in pairwise([None, *document.first_page.parts])
        if part
    ]
    return _blocks([*page, "---", _line(_spaced(foot))]) + "\n"


def _on_page_one(part: parts.Part, before: parts.Part | None, words: Wording) -> str:
    """Set off the main risk, which follows the answer, and the facts, which would join a list above them."""
    if not isinstance(part, parts.Entries) or part.kind:
        return markdown_of(part, words)
    if isinstance(before, parts.Verdict):
        return _quoted(
            _blocks(
                _entry(each, words.say("{role}: {decision}", role=each.name, decision=each.title))
                for each in part.entries
            )
        )
    return _blocks(["---", markdown_of(part, words)])


def _laid_out(every: Iterable[parts.Part], words: Wording) -> str:
    return _blocks(markdown_of(part, words) for part in every)


@singledispatch
def markdown_of(part: object, words: Wording) -> str:
    raise NotImplementedError(f"Markdown has no layout for a {type(part).__name__}.")


@markdown_of.register
def _heading(part: parts.Heading, words: Wording) -> str:
    return f"{'####' if part.is_minor else '###'} {_escaped(part.text)}"


@markdown_of.register
def _text(part: parts.Text, words: Wording) -> str:
    if part.role == "code":
        fence = "```" + "`" * max(map(len, re.findall("`+", part.text)), default=0)
        return f"{fence}\n{visible(part.text)}\n{fence}"
    return _line(part.text) + (f" `{part.command}`" if part.command else "")


@markdown_of.register
def _prose(part: parts.Prose, words: Wording) -> str:
    """Use tags for the looks, because asterisks fail beside punctuation. A link keeps only its words."""
    return _unmarked_start(
        "".join(
            "".join(f"<{_TAGS[style]}>" for style in span.styles)
            + _escaped(span.text)
            + "".join(f"</{_TAGS[style]}>" for style in reversed(span.styles))
            for span in part.spans
        )
    )


@markdown_of.register
def _listing(part: parts.Listing, words: Wording) -> str:
    return "\n".join(
        _item("-" if part.start is None else f"{part.start + position}.", _laid_out(item, words))
        for position, item in enumerate(part.items)
    )


@markdown_of.register
def _quotation(part: parts.Quotation, words: Wording) -> str:
    return _quoted(_laid_out(part.parts, words))


@markdown_of.register
def _picture(part: parts.Picture, words: Wording) -> str:
    """A summary or a comment cannot embed a picture, so its words stand in for it."""
    return _blocks([_bold(part.title), _line(part.description), _line(part.note)])


@markdown_of.register
def _chart(part: Chart, words: Wording) -> str:
    return _line(words.say("A chart in the full report: {title}", title=part.title))


@markdown_of.register
def _entries(part: parts.Entries, words: Wording) -> str:
    if part.kind == "blanks":
        return ""
    is_named = part.kind in ("", "run-in")
    return "\n".join(f"- {_entry(each, each.name if is_named else '', each.title)}" for each in part.entries)


def _entry(entry: parts.Entry, *in_bold: str) -> str:
    said = _spaced([_SYMBOLS.get(entry.status, ""), *map(_bold, in_bold), _escaped(entry.text)])
    return _unmarked_start(_dotted([said, _escaped(entry.detail)]))


@markdown_of.register
def _key_figures(part: parts.KeyFigures, words: Wording) -> str:
    figures = part.figures
    rows = [
        [_bold(each.number) for each in figures],
        [_escaped(each.meaning) for each in figures],
        [_escaped(each.comparison) for each in figures],
    ]
    head = [each.name[:1].upper() + each.name[1:] for each in figures]
    return _grid(head, [":--"] * len(head), [row for row in rows if any(row)])


@markdown_of.register
def _table(part: parts.Table, words: Wording) -> str:
    sides = ["--:" if cell.kind == "number" else ":--" for cell in part.rows[0].cells] if part.rows else []
    rows = [[_cell(cell, is_main=row.kind == "main") for cell in row.cells] for row in part.rows]
    grid = _grid(part.head, sides or [":--"] * len(part.head), rows)
    return _blocks([_bold(part.title), grid, _line(table_note(part, words))])


@markdown_of.register
def _columns(part: parts.Columns, words: Wording) -> str:
    return _laid_out([*part.left, *part.right], words)


@markdown_of.register
def _masthead(part: parts.Masthead, words: Wording) -> str:
    return _blocks(
        [
            f"## {_escaped(''.join(part.headline))}",
            _dotted([_bold(part.title), _escaped(part.date)]),
            _laid_out([part.purpose, parts.Entries(part.facts)], words),
        ]
    )


@markdown_of.register
def _verdict(part: parts.Verdict, words: Wording) -> str:
    answer = _spaced([_SYMBOLS.get(part.status, ""), _bold(part.word), _escaped(part.answer)])
    return _quoted(_blocks([answer, _line(part.detail)]))


@markdown_of.register
def _signatures(part: parts.Signatures, words: Wording) -> str:
    rows = []
    for line in part.lines:
        decision = _spaced([_SYMBOLS.get(line.status, ""), _escaped(line.decision)])
        rows.append(
            [_escaped(line.role), _dotted([decision, *map(_escaped, (line.by, line.at, line.remarks))])]
        )
    return _grid([words.say("Role"), words.say("Decision")], [":--", ":--"], rows)


@markdown_of.register
def _answer_area(part: parts.AnswerArea, words: Wording) -> str:
    return _laid_out(part.parts, words)


@markdown_of.register
def _explorer(part: parts.Explorer, words: Wording) -> str:
    return ""


def _cell(cell: parts.Cell, *, is_main: bool) -> str:
    if cell.bar:
        return _bar(cell.bar)
    text = _bold(cell.text) if cell.status or is_main else _escaped(cell.text)
    text = _spaced([_SYMBOLS.get(cell.status, ""), text])
    if cell.detail and cell.kind == "number":
        return f"{text} ({_escaped(cell.detail)})"
    return _dotted([text, _escaped(cell.detail)])


def _bar(bar: parts.IntervalBar) -> str:
    """Draw an interval bar in characters. The mark stands between two, so that rounding never crosses it."""
    mark = 100.0 if bar.mark is None else bar.mark
    below = _BAR_LENGTH if bar.mark is None else min(max(round(mark * _BAR_LENGTH / 100), 1), _BAR_LENGTH - 1)

    def position(place: float) -> int:
        found = min(max(int(place * _BAR_LENGTH / 100), 0), _BAR_LENGTH - 1)
        is_below = place < mark or (place == mark and bar.wanted != "above")
        return min(found, below - 1) if is_below else max(found, below)

    track = ["░" if bar.wanted == ("below" if at < below else "above") else "·" for at in range(_BAR_LENGTH)]
    for at in range(position(bar.low), position(bar.high) + 1):
        track[at] = "●" if at == position(bar.value) else "━"
    track.insert(below, "" if bar.mark is None else "│")
    return f"`{''.join(track)}`"


def _grid(head: Sequence[str], sides: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [[*map(_escaped, head)], sides, *rows])


def _item(marker: str, text: str) -> str:
    return f"{marker} " + text.replace("\n", "\n" + " " * (len(marker) + 1))


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", inert(text))


def _line(text: str) -> str:
    return _unmarked_start(_escaped(text))


def _unmarked_start(markdown: str) -> str:
    return _LINE_START.sub(r"\1\\\2", markdown.strip())


def _bold(text: str) -> str:
    return f"**{_escaped(text).strip()}**" if text.strip() else ""


def _blocks(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def _spaced(texts: Iterable[str]) -> str:
    return " ".join(filter(None, texts))


def _dotted(texts: Iterable[str]) -> str:
    return " · ".join(filter(None, texts))
