"""Choose the widths of a table's columns, much as a browser would. Lengths are in points.

Word can do this itself, but the interval bars are pictures, and must be drawn at the width of their column.
"""

from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

from reportgen.rendering.document import Cell, Table

TEXT_SIZE, SMALL_SIZE, PADDING = 9.0, 7.5, 8.0
"""These are the same in templates/word/styles.xml. The padding is that of both sides together."""
_BAR_SHARE, _SKETCH_WIDTH, _LONGEST_WORD = 0.27, 62.0, 90.0
_SMALLEST_SCALE = 0.6


class Fit(NamedTuple):
    widths: Sequence[float]
    scale: float = 1.0
    """How much smaller the text must be set for the table to fit."""


def fitted(table: Table, room: float) -> Fit:
    if table.widths:
        return Fit([room * share / sum(table.widths) for share in table.widths])
    columns = [[row.cells[position] for row in table.rows] for position in range(len(table.head))]
    needs = [_needs(name, cells, table, room) for name, cells in zip(table.head, columns, strict=True)]
    least, most = [each[0] for each in needs], [each[1] for each in needs]
    if sum(least) > room:
        return Fit([width * room / sum(least) for width in least], max(room / sum(least), _SMALLEST_SCALE))
    if sum(most) <= room:
        return Fit([width * room / sum(most) for width in most])
    share = (room - sum(least)) / (sum(most) - sum(least))
    return Fit([low + share * (high - low) for low, high in needs])


def _needs(name: str, cells: Sequence[Cell], table: Table, room: float) -> tuple[float, float]:
    """Return the width at which nothing breaks that should not, and the width at which nothing breaks."""
    if any(cell.bar for cell in cells):
        return _BAR_SHARE * room, _BAR_SHARE * room
    least, most = _longest_word(name, SMALL_SIZE), text_width(name, SMALL_SIZE)
    for cell in cells:
        text, detail = text_width(cell.text, TEXT_SIZE), text_width(cell.detail, SMALL_SIZE)
        text += _SKETCH_WIDTH if cell.sketch else 1.5 * TEXT_SIZE if cell.status else 0
        whole = text + detail + SMALL_SIZE if table.inline and detail else max(text, detail)
        is_unbroken = cell.status or (cell.kind == "number" and table.kind != "own")
        unbroken = min(whole, 1.2 * _LONGEST_WORD) if is_unbroken else _longest_word(cell.text, TEXT_SIZE)
        least, most = max(least, unbroken), max(most, min(whole, room))
    return least + PADDING, max(least, most) + PADDING


def _longest_word(text: str, size: float) -> float:
    return min(max((text_width(word, size) for word in text.split()), default=0), _LONGEST_WORD)


def text_width(text: str, size: float) -> float:
    """Estimate a text's width generously, since the font is the reader's."""
    return size * sum(
        1 if east_asian_width(char) in "WF" else 0.85 if char in "%mMW" else 0.3 if char in " .,il" else 0.56
        for char in text
    )
