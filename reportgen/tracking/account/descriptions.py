"""Read the registry's descriptions, which are Markdown, as paragraphs of plain text."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from reportgen.tracking.records.description_block import without_our_lines
from reportgen.tracking.redaction import redacted
from reportgen.tracking.uris import Target, registered_model

if TYPE_CHECKING:
    from markdown_it.token import Token
    from mlflow import MlflowClient

_LONGEST = 8_000
_BREAKS = ("softbreak", "hardbreak")
# Few servers have a font for emoji and icons, so each would leave a gap in the PDF.
_EMOJI = re.compile(
    "[\u200d\u20e3\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\ue000-\uf8ff\ufe0f\U0001f000-\U0001faff]"
)


def descriptions_of(client: "MlflowClient", target: Target) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the description of the registered model, and that of the version without our own lines."""
    if target.version is None:
        return (), ()
    own = without_our_lines(target.version.description or "")
    return paragraphs(registered_model(client, target.version.name).description or ""), paragraphs(own)


def paragraphs(markdown: str) -> tuple[str, ...]:
    """Return the words of each paragraph and list item, or of the headings if there is nothing else.

    Tables, code, pictures, emoji, HTML and the targets of links are left out.
    """
    if not markdown:
        return ()
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(_EMOJI.sub("", markdown[:_LONGEST]))

    def texts(opener: str) -> tuple[str, ...]:
        found = ("".join(_words(text)) for start, text in pairwise(tokens) if start.type == opener)
        return tuple(redacted(" ".join(each.split())) for each in found if each.strip())

    return texts("paragraph_open") or texts("heading_open")


def _words(inline: "Token") -> Iterator[str]:
    is_struck_out = False
    for token in inline.children or ():
        if token.tag == "s":
            is_struck_out = token.nesting > 0
        elif token.type in _BREAKS or token.content.startswith("<br"):
            yield " "
        elif token.type in ("text", "code_inline") and not is_struck_out:
            yield token.content
