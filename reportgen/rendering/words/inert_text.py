"""Keep a code host or a chat service from acting on users' text."""

import re

from reportgen.rendering.words.user_text import visible

_ZERO_WIDTH_SPACE = "\u200b"
# These services find mentions, issue numbers, addresses and emoji after they have undone any escaping.
_ACTIVE = re.compile(
    r"@|#(?=\d)|\bGH-(?=\d)|:(?=//|[\w+-]+:)|(?<=www)\.|(?<=\w)\.(?=[a-z]{2})|\](?=\()",
    re.IGNORECASE | re.ASCII,
)


def inert(text: str) -> str:
    """Return the text as one line, with an invisible break in whatever would become a mention or a link."""
    return _ACTIVE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", visible(re.sub(r"[ \t\n]+", " ", text)))
