"""The links to a version's reports, below the owner's own text."""

import re
from collections.abc import Collection, Sequence

from reportgen.approval.outline import Outline

# PostgreSQL and MySQL hold no more.
_LONGEST_DESCRIPTION = 5_000
MOST_LINKS = 5
_PLACE = (
    r"\((?:#|/ml)/experiments/[^/\s]+/runs/(?P<run>[\w-]+)/artifacts/(?P<folder>reportgen/[\w-]+)/[^)\s]+\)"
)
_LINK = re.compile(rf"\[Sign-off report [\w-]+\]{_PLACE}")
# A line that the owner has added to is theirs.
_LINE = re.compile(rf"(?:\A|\n\n){_LINK.pattern}: [a-z ]+, \d{{4}}-\d\d-\d\d(?=\r?\n|\Z)")


def link_line(report: Outline, edition: str, link: str) -> str:
    """The link has no host, so it works under whatever name the reader reaches the server."""
    return (
        f"[Sign-off report {edition}]({link}): {report.verdict.replace('_', ' ')}, {report.created:%Y-%m-%d}"
    )


def linked_places(description: str) -> list[str]:
    return [_place(match) for match in _LINK.finditer(description)]


def relinked(description: str, places: Collection[str], lines: Sequence[str]) -> str:
    """With our links to those places replaced by the first of the lines, as many as there is room for."""
    text = _LINE.sub(lambda match: "" if _place(match) in places else match[0], description)
    for line in lines:
        longer = f"{text}\n\n{line}" if text else line
        if len(longer) > _LONGEST_DESCRIPTION:
            break
        text = longer
    return text


def _place(match: re.Match[str]) -> str:
    return f"runs:/{match['run']}/{match['folder']}"
