"""Take out of a document the sections and exhibits that `report.omit` names. Page 1 is never changed."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.document import Columns, Explorer, Heading, Part, Section, Sections, Table


def without(sections: Sections, names: Collection[str]) -> dict[str, Section | None]:
    """Return the sections that are left. One that loses nothing is returned as the same object."""
    return {name: None if name in names else _rest_of(section, names) for name, section in sections.items()}


def _rest_of(section: Section | None, names: Collection[str]) -> Section | None:
    if section is None or (parts := list(_kept(section.parts, names))) == list(section.parts):
        return section
    # A heading that has lost all that stood under it goes too.
    parts = [
        part
        for part, following in pairwise([*parts, Heading("")])
        if not (isinstance(part, Heading) and isinstance(following, Heading))
    ]
    return Section(section.heading, parts) if parts else None


def _kept(parts: Sequence[Part], names: Collection[str]) -> Iterator[Part]:
    for part in parts:
        if isinstance(part, Columns):
            left, right = list(_kept(part.left, names)), list(_kept(part.right, names))
            if (left, right) == (list(part.left), list(part.right)):
                yield part
            else:
                yield from [Columns(left, right)] if left and right else left + right
        elif not (isinstance(part, Chart | Table | Explorer) and part.name in names):
            yield part
