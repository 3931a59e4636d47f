"""The document formats that a user can ask for."""

from collections.abc import Collection
from typing import Literal

from reportgen.errors import ReportgenError, quoted, suggestion

Format = Literal["html", "pdf", "docx", "md", "junit"]
FORMATS: tuple[Format, ...] = ("html", "pdf", "docx", "md", "junit")
USUAL_FORMATS: tuple[Format, ...] = ("html", "pdf")


def parse_formats(given: str | Collection[str]) -> tuple[Format, ...]:
    """Return the formats in a text such as "html,pdf". `json` adds none, as report.json is always written."""
    names = [name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)]
    choices = [*FORMATS, "json"]
    for name in names:
        if name not in choices:
            raise ReportgenError(f"format: found {quoted(name)}. {suggestion(name, choices)}")
    return tuple(kind for kind in FORMATS if kind in names)
