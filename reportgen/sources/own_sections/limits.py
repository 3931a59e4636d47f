"""How much a team's own sections may hold, so that the PDF still prints quickly and can be mailed."""

from collections import Counter
from collections.abc import Iterable

from reportgen.errors import ReportgenError
from reportgen.report.own_sections import (
    Block,
    FiguresInRun,
    OwnCode,
    OwnFigure,
    OwnHeading,
    OwnList,
    OwnParagraph,
    OwnTable,
    every_block,
    plain,
)

CHARACTERS = "characters"
LINES = "paragraphs, lines and table cells"
PICTURES = "pictures"
PICTURE_BYTES = "bytes of pictures"
LIMITS = {CHARACTERS: 100_000, LINES: 5_000, PICTURES: 40, PICTURE_BYTES: 5_000_000}
"""The most of each thing that all the sections of a report may hold together."""


def check_amount(amount: int, what: str, place: str) -> None:
    if amount > LIMITS[what]:
        raise ReportgenError(
            f"{place}: the sections come to {amount:,} {what} or more, and may have {LIMITS[what]:,} in all. "
            "Keep what a signer needs, and link to the rest."
        )


class Tally:
    """Adds up the blocks as they are read, so that reading stops at the first one that is over a limit."""

    def __init__(self) -> None:
        self._amounts: Counter[str] = Counter()

    def add(self, blocks: Iterable[Block | FiguresInRun], place: str) -> None:
        for block in every_block(blocks):
            self._amounts.update(_amounts(block))
        for what, amount in self._amounts.items():
            check_amount(amount, what, place)


def _amounts(block: Block | FiguresInRun) -> dict[str, int]:
    match block:
        case OwnFigure():
            return {PICTURES: 1, PICTURE_BYTES: block.picture.size}
        case OwnList():
            return {LINES: sum(not item for item in block.items)}
        case OwnHeading() | OwnCode():
            texts = [block.text]
        case OwnParagraph():
            texts = [plain(block.spans)]
        case OwnTable():
            texts = [*block.head, *(plain(cell) for row in block.rows for cell in row)]
        case _:
            texts = []
    return {CHARACTERS: sum(map(len, texts)), LINES: sum(1 + text.count("\n") for text in texts)}
