"""The team's own sections as a Report stores them: already parsed, and with no path or file behind them."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import Field

from reportgen.report.figures import Part
from reportgen.report.picture import StoredPicture

LINK = r"^(?i:https?://|mailto:)\S+$"
"""The only addresses that a link may have. Any other kind could run a script or name a local file."""

Style = Literal["bold", "italic", "code", "struck"]


class Span(Part):
    """A stretch of text that has one look. A line feed in it breaks the line."""

    text: str
    styles: tuple[Style, ...] = ()
    link: Annotated[str, Field(pattern=LINK)] | None = None


Spans = tuple[Span, ...]


class OwnHeading(Part):
    kind: Literal["heading"] = "heading"
    text: str
    is_minor: bool = False


class OwnParagraph(Part):
    kind: Literal["paragraph"] = "paragraph"
    spans: Spans


class OwnCode(Part):
    kind: Literal["code"] = "code"
    text: str


class OwnList(Part):
    kind: Literal["list"] = "list"
    items: tuple[tuple["Block", ...], ...]
    start: int | None = None
    """The number of the first item. It is null for bullets."""


class OwnQuote(Part):
    kind: Literal["quote"] = "quote"
    blocks: tuple["Block", ...]


class OwnTable(Part):
    kind: Literal["table"] = "table"
    head: tuple[str, ...]
    rows: tuple[tuple[Spans, ...], ...]


class OwnFigure(Part):
    kind: Literal["figure"] = "figure"
    picture: StoredPicture
    title: str = ""
    description: str = ""


Block = Annotated[
    OwnHeading | OwnParagraph | OwnCode | OwnList | OwnQuote | OwnTable | OwnFigure,
    Field(discriminator="kind"),
]


class OwnSection(Part):
    """A section that the team wrote. Nothing in it was measured or checked."""

    title: str
    blocks: tuple[Block, ...]


class FiguresInRun(Part):
    """Stands for the artifacts that match a pattern, until it is known which run the report is about."""

    kind: Literal["in-run"] = "in-run"
    pattern: str


class DraftSection(Part):
    """A section whose local files have been read. A policy keeps its sections in this form."""

    title: str
    blocks: tuple[Block | FiguresInRun, ...]


def every_block(blocks: Iterable[Block | FiguresInRun]) -> Iterator[Block | FiguresInRun]:
    """Yield the blocks, and those within their lists and quotations."""
    for block in blocks:
        yield block
        if isinstance(block, OwnList):
            yield from every_block(inner for item in block.items for inner in item)
        elif isinstance(block, OwnQuote):
            yield from every_block(block.blocks)


def plain(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


def sections_sha256(sections: Iterable[OwnSection]) -> str:
    """Return a hash of what the sections show. A picture counts by its pixels, however it is compressed."""
    digest = sha256()
    for section in sections:
        shown = section.model_dump_json(exclude_defaults=True)
        for block in every_block(section.blocks):
            if isinstance(block, OwnFigure):
                shown = shown.replace(block.picture.base64, "")
        digest.update(shown.encode())
    return digest.hexdigest()
