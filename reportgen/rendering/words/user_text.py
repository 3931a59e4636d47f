"""Make users' text safe to show, and short enough to fit."""

import re
from unicodedata import bidirectional, east_asian_width

# This matches control characters, marks that reorder text, and code points that UTF-8 or XML cannot hold.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_LEFT_TO_RIGHT_MARK = "\u200e"


def visible(text: str) -> str:
    """Spell out the control characters in a text, as in `\\x07`. Tabs and line feeds stay as they are."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, width: int = 48) -> str:
    """Return the text as one line, cut at the end if it is wider than `width` Latin letters."""
    text = visible(" ".join(text.split()))
    kept = _fitting(text, width)
    return _closed(text if kept == text else kept.rstrip() + "…")


def short_name(name: str, width: int = 48) -> str:
    """Shorten a name by cutting out its middle, because long names tend to differ at the end."""
    name = visible(name).replace("\n", "\\n").replace("\t", "\\t")
    if fits(name, width):
        return _closed(name)
    return _closed(f"{_fitting(name, width * 2 // 3)}…{_fitting(name[::-1], width // 3 - 1)[::-1]}")


def fits(text: str, width: int) -> bool:
    return _fitting(text, width) == text


def split_at_name(sentence: str, name: str) -> tuple[str, str, str]:
    """Split a sentence as `str.partition` does, but do not find a short name such as "p" inside a word."""
    found = re.search(rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])", sentence)
    return (sentence[: found.start()], name, sentence[found.end() :]) if found else (sentence, "", "")


def _closed(text: str) -> str:
    """End right-to-left text with an invisible mark, or the numbers after it would run backwards too."""
    is_open = any(
        bidirectional(char) in ("R", "AL", "AN") for char in text.rpartition(_LEFT_TO_RIGHT_MARK)[2]
    )
    return text + _LEFT_TO_RIGHT_MARK * is_open


def _fitting(text: str, width: int) -> str:
    for position, char in enumerate(text):
        width -= 2 if east_asian_width(char) in "WF" else 1
        if width < 0:
            return text[:position]
    return text
