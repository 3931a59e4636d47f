"""The Markdown that sections are written in: CommonMark with GitHub's tables, and with raw HTML off."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:)(.*\n)+?(---|\.\.\.)[ \t]*(\n|\Z)")
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Parse every link. One that the parser refused would stay in the text, with its local path."""
        return True


def tokens_of(text: str) -> list[Token]:
    """Parse the text. What a preview hides from its writer, namely comments and front matter, is left out."""
    parser = _Parser("js-default", {"html": False})
    parser.block.ruler.before("table", "comment", _comment_lines, {"alt": ["paragraph", "blockquote"]})
    parser.inline.ruler.push("comment_or_break", _comment_or_break)
    text = re.sub(r"\r\n?", "\n", text).removeprefix("\ufeff")
    return parser.parse(_FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text))


def _comment_lines(state: StateBlock, first: int, end: int, only_looking: bool) -> bool:
    """Skip a comment that starts a line, which may run over several paragraphs."""
    start = state.bMarks[first] + state.tShift[first]
    if state.is_code_block(first) or not state.src.startswith("<!--", start):
        return False
    if (close := state.src.find("-->", start)) < 0:
        return False
    last = first + state.src.count("\n", start, close)
    rest = state.src[close + len("-->") : state.eMarks[last]].strip()
    if last >= end or (rest and last == first):
        return False
    if not only_looking:
        state.line = last + 1
        if rest:
            state.push("paragraph_open", "p", 1)
            words = state.push("inline", "", 0)
            words.content, words.map, words.children = rest, [last, last + 1], []
            state.push("paragraph_close", "p", -1)
    return True


def _comment_or_break(state: StateInline, only_looking: bool) -> bool:
    """Skip a comment within a line, and read `<br>`, which is the only way to break a line in a table."""
    if state.src.startswith("<!--", state.pos) and (close := state.src.find("-->", state.pos)) >= 0:
        state.pos = close + len("-->")
        return True
    if found := _LINE_BREAK.match(state.src, state.pos):
        if not only_looking:
            state.push("hardbreak", "br", 0)
        state.pos = found.end()
    return found is not None
