"""The sections that the team wrote itself, as parts of the document."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

from reportgen.rendering.document import (
    Cell,
    Heading,
    Listing,
    Part,
    Picture,
    Prose,
    Quotation,
    Row,
    Section,
    Table,
    Text,
)
from reportgen.rendering.words.wording import Wording
from reportgen.report.own_sections import (
    Block,
    OwnCode,
    OwnFigure,
    OwnHeading,
    OwnList,
    OwnParagraph,
    OwnQuote,
    OwnTable,
    plain,
)

_NUMBER = re.compile(
    r"[-+−±<>≤≥~(]? ?[$€£¥]? ?\.?\d[\d,. ]*([eE][-+]?\d+)? ?[%‰×xkKM$€£¥]?\)?|[-–—]|-?inf|n/a|"
)
# These widths are in digits of a table's text.
_PAGE_WIDTH, _PADDING, _LONGEST_WORD, _LONGEST_LINE, _NARROWEST_PROSE = 104, 4, 24, 60, 18


def own_sections(words: Wording) -> dict[str, Section]:
    unchecked = Text(words.say("Supplied by the model's team. This report has not checked it."), "quiet")
    return {
        f"own-{number}": Section(section.title, [unchecked, *_parts(section.blocks, section.title)])
        for number, section in enumerate(words.report.sections, 1)
    }


def _parts(blocks: Iterable[Block], title: str) -> list[Part]:
    parts: list[Part] = []
    for block in blocks:
        match block:
            case OwnHeading():
                parts.append(Heading(block.text, block.is_minor))
            case OwnParagraph():
                parts.append(Prose(block.spans))
            case OwnCode():
                parts.append(Text(block.text, "code"))
            case OwnList():
                parts.append(Listing([_parts(item, title) for item in block.items], block.start))
            case OwnQuote():
                parts.append(Quotation(_parts(block.blocks, title)))
            case OwnTable():
                parts += _tables(block)
            case OwnFigure():
                description = block.description or block.title or title
                parts.append(Picture.of(block.picture, description, title=block.title))
    return parts


class _Column(NamedTuple):
    name: str
    cells: Sequence[Cell]
    least: int
    """The width that it needs so that no number, and no word of a usual length, is broken."""
    most: int
    """The width beyond which it would gain nothing."""


def _tables(table: OwnTable) -> Iterator[Table]:
    """Yield the table. One that is wider than a page comes in pieces, each with the first column."""
    first, *others = (_column(table, at) for at in range(len(table.head)))
    pieces = [[first]]
    for column in others:
        if sum(each.least for each in (*pieces[-1], column)) > _PAGE_WIDTH:
            pieces.append([first])
        pieces[-1].append(column)
    for piece in pieces:
        rows = [Row(cells) for cells in zip(*(column.cells for column in piece), strict=True)]
        yield Table("", [column.name for column in piece], rows, kind="own", widths=_widths(piece))


def _column(table: OwnTable, at: int) -> _Column:
    name, texts = table.head[at], [plain(row[at]) for row in table.rows]
    is_numeric = at > 0 and all(len(text) <= _LONGEST_WORD and _NUMBER.fullmatch(text) for text in texts)
    cells = [
        Cell(text, kind="number" if is_numeric else "text", spans=row[at])
        for text, row in zip(texts, table.rows, strict=True)
    ]
    word = max((_width(word) for text in (name, *texts) for word in text.split()), default=1)
    line = max(map(_width, texts), default=0)
    least = max(min(word, _LONGEST_WORD), min(line, _LONGEST_WORD if is_numeric else _NARROWEST_PROSE))
    most = max(least, min(max(line, _width(name)), _LONGEST_LINE))
    return _Column(name, cells, least + _PADDING, most + _PADDING)


def _widths(columns: Sequence[_Column]) -> list[float]:
    """Give each column what it needs, and share out the rest of the page among those that want more."""
    needed, wanted = sum(each.least for each in columns), sum(each.most for each in columns)
    granted = min((_PAGE_WIDTH - needed) / (wanted - needed), 1) if wanted > needed else 0
    widths = [each.least + granted * (each.most - each.least) for each in columns]
    return [round(100 * width / sum(widths), 1) for width in widths]


def _width(text: str) -> int:
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text)
