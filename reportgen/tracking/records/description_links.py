"""Write and read the links to reports that follow the owner's own text in a version's description."""

import re
from collections.abc import Collection, Sequence

from reportgen.approval.record_types import ReportSummary

# A registry on PostgreSQL or MySQL cannot store a longer description.
_LONGEST_DESCRIPTION = 5_000
MOST_LINKS = 5
_PLACE = (
    r"\((?:#|/ml)/experiments/[^/\s]+/runs/(?P<run>[\w-]+)/artifacts/(?P<folder>reportgen/[\w-]+)/[^)\s]+\)"
)
_LINK = re.compile(rf"\[Sign-off report [\w-]+\]{_PLACE}")
# This matches only lines that are exactly as we wrote them. One that the owner has edited is left alone.
_LINE = re.compile(rf"(?:\A|\n\n){_LINK.pattern}: [a-z ]+, \d{{4}}-\d\d-\d\d(?=\r?\n|\Z)")


def link_line(report: ReportSummary, upload: str, link: str) -> str:
    """Return the line of Markdown that links to one uploaded report."""
    return (
        f"[Sign-off report {upload}]({link}): {report.verdict.replace('_', ' ')}, {report.created:%Y-%m-%d}"
    )


def linked_places(description: str) -> list[str]:
    """Return the `runs:/` URI of each report that a description links to."""
    return [_place(match) for match in _LINK.finditer(description)]


def relinked(description: str, places: Collection[str], lines: Sequence[str]) -> str:
    """Remove our links to these places from the description, and append as many new lines as fit."""
    text = _LINE.sub(lambda match: "" if _place(match) in places else match[0], description)
    for line in lines:
        longer = f"{text}\n\n{line}" if text else line
        if len(longer) > _LONGEST_DESCRIPTION:
            break
        text = longer
    return text


def _place(match: re.Match[str]) -> str:
    return f"runs:/{match['run']}/{match['folder']}"
