"""Which documents are asked for."""

from collections.abc import Collection
from typing import Literal

from reportgen.errors import ReportgenError, quoted, suggestion

Format = Literal["html", "pdf"]
FORMATS: tuple[Format, ...] = ("html", "pdf")


def parse_formats(given: str | Collection[str]) -> tuple[Format, ...]:
    """The documents named in "html,pdf". `json` names none, as report.json is always written."""
    names = [name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)]
    choices = [*FORMATS, "json"]
    for name in names:
        if name not in choices:
            raise ReportgenError(f"format: found {quoted(name)}. {suggestion(name, choices)}")
    return tuple(kind for kind in FORMATS if kind in names)
