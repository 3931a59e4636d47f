"""Users' text, made fit to show."""

import re
from unicodedata import east_asian_width

# Control characters, the marks that reorder what follows them, and what UTF-8 or XML cannot hold.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """Text with its control characters spelled out, as in `\\x07`. Tabs and line feeds stay."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, width: int = 48) -> str:
    """One line of about `width` Latin letters at most, cut at the end."""
    text = visible(" ".join(text.split()))
    kept = _fitting(text, width)
    return text if kept == text else kept.rstrip() + "…"


def short_name(name: str, width: int = 48) -> str:
    """Like `shortened`, but cut in the middle: long names tend to differ at the end."""
    name = visible(name).replace("\n", "\\n").replace("\t", "\\t")
    if _fitting(name, width) == name:
        return name
    return f"{_fitting(name, width * 2 // 3)}…{_fitting(name[::-1], width // 3 - 1)[::-1]}"


def around(sentence: str, name: str) -> tuple[str, str, str]:
    """Like `partition`, but a name such as "p" is not found inside a word."""
    found = re.search(rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])", sentence)
    return (sentence[: found.start()], name, sentence[found.end() :]) if found else (sentence, "", "")


def _fitting(text: str, width: int) -> str:
    for position, char in enumerate(text):
        width -= 2 if east_asian_width(char) in "WF" else 1
        if width < 0:
            return text[:position]
    return text
