"""Keep our own lines in a version's description apart from what people wrote there.

Our lines are followed by a Markdown comment that lists their hashes. A line that someone has added or edited
has no hash there, so it is theirs and is kept, wherever it stands.
"""

import re
from collections.abc import Collection, Sequence

from reportgen.bundle.manifest import digest

# A registry on PostgreSQL or MySQL cannot store a longer description.
_LONGEST_DESCRIPTION = 5_000
# A signer's words have their brackets escaped, so a link that one of them pasted does not match.
_PLACE = re.compile(
    r"\]\((?:#|/ml)/experiments/[^/\s]+/runs/(?P<run>[\w-]+)/artifacts/(?P<folder>reportgen/[\w-]+)/[^)\s]+\)"
)
_HASHES = re.compile(r"\[//\]: # \(reportgen((?: [0-9a-f]{8})+)\)")
_LINE = re.compile(r"(?:(?:\r?\n){1,2}|\A)([^\r\n]+)")
# Releases 1.0 and 1.1 wrote one such line for each report, and no hashes.
_EARLIER_LINK = re.compile(rf"\[Sign-off report [\w-]+{_PLACE.pattern}")
_EARLIER_LINE = re.compile(rf"{_EARLIER_LINK.pattern}: [a-z ]+, \d{{4}}-\d\d-\d\d")


def linked_places(description: str) -> list[str]:
    """Return the `runs:/` URI of each report that we have linked to in a description."""
    hashes = _hashes_in(description)
    return [
        _place(match)
        for line in description.splitlines()
        for match in (_PLACE if _hash(line) in hashes else _EARLIER_LINK).finditer(line)
    ]


def without_our_lines(description: str) -> str:
    """Return what people wrote in a description."""
    return with_our_lines(description, linked_places(description), [])


def with_our_lines(description: str, known_places: Collection[str], lines: Sequence[str]) -> str:
    """Remove our lines from the description, and append as many of the new ones as fit.

    A link to a place that is not known stays, as it may be the only sign of a report that was damaged.
    """
    hashes, ours = _hashes_in(description), []

    def unless_ours(match: re.Match[str]) -> str:
        line = match[1]
        if _HASHES.search(line):
            # Someone may have gone on typing at the end of our comment.
            typed = _HASHES.sub("", line).strip()
            return f"\n\n{typed}" if typed else ""
        is_listed = _hash(line) in hashes
        if not (is_listed or _EARLIER_LINE.fullmatch(line)):
            return match[0]
        if all(_place(each) in known_places for each in _PLACE.finditer(line)):
            return ""
        ours.extend([line] if is_listed else [])
        return match[0]

    text = _LINE.sub(unless_ours, description)
    text = text if description[:1] in "\r\n" else text.lstrip("\r\n")
    for line in lines:
        longer = f"{text}\n\n{line}" if text else line
        if len(longer + _comment([*ours, line])) > _LONGEST_DESCRIPTION:
            break
        text = longer
        ours.append(line)
    return text + _comment(ours)


def _comment(lines: Sequence[str]) -> str:
    return f"\n\n[//]: # (reportgen {' '.join(map(_hash, lines))})" if lines else ""


def _hashes_in(description: str) -> set[str]:
    return {each for listed in _HASHES.findall(description) for each in listed.split()}


def _hash(line: str) -> str:
    return digest(line.strip().encode())[:8]


def _place(match: re.Match[str]) -> str:
    return f"runs:/{match['run']}/{match['folder']}"
