"""Keep passwords and tokens out of reports and messages."""

import re
from collections.abc import Mapping

HIDDEN = "***"

# Only whole words match, because `max_tokens`, `tokenizer` and `sort_key` are ordinary parameters.
_SECRET_NAME = (
    r"(?:[a-z]{0,20}(?:password|passwd|passphrase|secret)s?|pwd|credentials?|auth|authorization|signature|sig"
    r"|(?:access|auth|api)?token|(?:api|access|account|private|secret|signing|license)[-_. ]?key)"
)
_WORD_START = r"(?:(?<![a-z])|(?<=%3B)|(?-i:(?<=[a-z])(?=[A-Z])))"
_SECRET_KEY = re.compile(
    rf"{_WORD_START}(?:{_SECRET_NAME}(?-i:(?![a-z]))|(?:pass|pw|cookie|dsn)$|webhook)", re.IGNORECASE
)
# The match runs to the last @, since an unescaped password can contain both @ and /.
_USER_INFO = re.compile(r"(?<=://)(?:[^\s/:]*:\S*|[^\s/]*)@")
_ASSIGNMENT = re.compile(
    rf"""({_WORD_START}{_SECRET_NAME}["']?(?:\s?[=:]\s?|%3D)|--(?:\w+-)*{_SECRET_NAME} )"""
    r"""(?:"[^"]*"|'[^']*'|(?:Bearer |Basic )?[^\s&;,]+)""",
    re.IGNORECASE,
)


def redacted(text: str) -> str:
    """Return the text with the credentials in its URLs, queries and connection strings hidden."""
    return _ASSIGNMENT.sub(rf"\1{HIDDEN}", _USER_INFO.sub(f"{HIDDEN}@", text))


def redacted_values(entries: Mapping[str, str]) -> dict[str, str]:
    """Return parameters or tags sorted by key, hiding every value whose key sounds like a secret."""
    return {
        key: HIDDEN if _SECRET_KEY.search(key) else redacted(value) for key, value in sorted(entries.items())
    }
