"""Turn Markdown into the blocks that a Report stores. Its pictures are read now, and nothing is fetched."""

import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

from markdown_it.token import Token

from reportgen.errors import ReportgenError, quoted
from reportgen.report.own_sections import (
    LINK,
    Block,
    OwnCode,
    OwnFigure,
    OwnHeading,
    OwnList,
    OwnParagraph,
    OwnQuote,
    OwnTable,
    Span,
    Style,
    plain,
)
from reportgen.report.picture import StoredPicture
from reportgen.settings.paths import absolute, is_uri
from reportgen.sources.own_sections.limits import CHARACTERS, PICTURES, check_amount
from reportgen.sources.own_sections.markdown_tokens import tokens_of
from reportgen.sources.pictures import is_picture, read_picture, read_picture_file

_DEEPEST = 16
"""The most levels of nesting. A list takes two, one for itself and one for its item."""
_STYLES: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "struck"}
_BASE64 = r"(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
_EMBEDDED = re.compile(rf"(\]\(|\]: *<?)data:image/[\w+]+;base64,({_BASE64})")
_WITH_LOGIN = re.compile(r"https?://[^/?#]*@", re.IGNORECASE)


def markdown_blocks(text: str, title: str, folder: Path, place: str) -> list[Block]:
    """Return the blocks of the section called `title`. The paths of pictures start at `folder`."""
    embedded: dict[str, str] = {}

    def set_aside(found: re.Match[str]) -> str:
        embedded[name := f"data:{len(embedded)}"] = found[2]
        return found[1] + name

    # Word processors put whole pictures into the text, and those are not to count as its characters.
    text = _EMBEDDED.sub(set_aside, text)
    check_amount(len(text), CHARACTERS, place)
    tokens = tokens_of(text.encode(errors="backslashreplace").decode())
    if any(token.level > _DEEPEST for token in tokens):
        raise ReportgenError(f"{place}: lists or quotations are nested too deeply. Use at most 7 levels.")
    inline = (child for token in tokens for child in token.children or ())
    check_amount(sum(child.type == "image" for child in inline), PICTURES, place)
    if tokens and tokens[0].type == "heading_open" and tokens[1].content.casefold() == title.casefold():
        tokens = tokens[3:]
    return list(_Reader(tokens, embedded, folder, place).blocks())


class _Reader:
    """Walks once through the parser's tokens, in which each element is opened, filled and closed."""

    def __init__(self, tokens: Sequence[Token], embedded: dict[str, str], folder: Path, place: str) -> None:
        self._tokens, self._embedded, self._folder, self._source = iter(tokens), embedded, folder, place
        self._top_heading = min((each.tag for each in tokens if each.type == "heading_open"), default="")
        self._place = place

    def blocks(self) -> Iterator[Block]:
        """Yield the blocks up to the end of the element that is open. A rule across the page is left out."""
        for token in self._children():
            match token.type:
                case "paragraph_open":
                    yield from _paragraphs(self._content())
                case "heading_open":
                    spans, figures = _apart(self._content())
                    yield OwnHeading(text=plain(spans), is_minor=token.tag != self._top_heading)
                    yield from figures
                case "fence" | "code_block":
                    yield OwnCode(text=token.content.rstrip("\n"))
                case "blockquote_open":
                    yield OwnQuote(blocks=tuple(self.blocks()))
                case "bullet_list_open" | "ordered_list_open":
                    start = int(token.attrs.get("start", 1)) if token.tag == "ol" else None
                    yield OwnList(items=tuple(tuple(self.blocks()) for _ in self._children()), start=start)
                case "table_open":
                    yield from self._table()

    def _children(self) -> Iterator[Token]:
        """Yield the tokens that start a child of the open element. The caller reads each child to its end."""
        for token in self._tokens:
            if token.nesting < 0:
                return
            if token.map:
                self._place = f"{self._source}, line {token.map[0] + 1}"
            yield token

    def _table(self) -> Iterator[Block]:
        """Yield the table, and then any pictures of its cells, which would be too small to read there."""
        grid = [
            [_apart(self._content()) for _cell in self._children()]
            for _head_or_body in self._children()
            for _row in self._children()
        ]
        head, *rows = (tuple(spans for spans, _figures in row) for row in grid)
        yield OwnTable(head=tuple(map(plain, head)), rows=tuple(rows))
        yield from (figure for row in grid for _spans, figures in row for figure in figures)

    def _content(self) -> list[Span | OwnFigure]:
        """Return the text and pictures of the open paragraph, heading or cell."""
        content: list[Span | OwnFigure] = []
        styles: list[Style] = []
        link = None
        for token in [child for inline in self._children() for child in inline.children or ()]:
            if token.tag in _STYLES:
                styles = [*styles, _STYLES[token.tag]] if token.nesting > 0 else styles[:-1]
            elif token.tag == "a":
                link = self._link(str(token.attrs.get("href", "")))
            elif token.type == "image":
                content.append(self._figure(token))
            elif text := {"softbreak": " ", "hardbreak": "\n"}.get(token.type, token.content):
                looks: set[Style] = {*styles, "code"} if token.type == "code_inline" else {*styles}
                content.append(Span(text=text, styles=tuple(sorted(looks)), link=link))
        return content

    def _link(self, address: str) -> str | None:
        """Return the address if a reader elsewhere could follow it. Any other link is shown as its words."""
        if _WITH_LOGIN.match(address):
            raise ReportgenError(f"{self._place}: a link holds a login, which no document may. Remove it.")
        return address if re.match(LINK, address) else None

    def _figure(self, token: Token) -> OwnFigure:
        # Editors fill in the description of a pasted picture with its path.
        description = "" if is_picture(token.content) else token.content
        picture = self._picture(unquote(str(token.attrs["src"])).replace("\\", "/"))
        return OwnFigure(picture=picture, title=str(token.attrs.get("title", "")), description=description)

    def _picture(self, source: str) -> StoredPicture:
        if source in self._embedded:
            return read_picture(b64decode(self._embedded[source]), f"{self._place}: the embedded picture")
        if is_uri(source) or source.startswith(("//", "data:")):
            raise ReportgenError(
                f"{self._place}: a picture is given by its address, and nothing is fetched. Save it as a "
                "file beside the text, and name that file."
            )
        path = Path(absolute(source.removesuffix("?raw=true"), self._folder))
        return read_picture_file(path, f"{self._place}: {quoted(source)}")


def _paragraphs(content: Sequence[Span | OwnFigure]) -> Iterator[Block]:
    """Yield the paragraph, in several parts if pictures stand between its words."""
    for _is_text, run in groupby(content, lambda each: isinstance(each, Span)):
        spans, figures = _apart(list(run))
        yield from [OwnParagraph(spans=spans)] if plain(spans).strip() else figures


def _apart(content: Sequence[Span | OwnFigure]) -> tuple[tuple[Span, ...], list[OwnFigure]]:
    """Return the text and the pictures. Spans that look alike are joined, so line ends change no hash."""
    runs = groupby(
        (each for each in content if isinstance(each, Span)), lambda span: (span.styles, span.link)
    )
    spans = tuple(Span(text=plain(run), styles=styles, link=link) for (styles, link), run in runs)
    return spans, [each for each in content if isinstance(each, OwnFigure)]
