"""The document: named sections made of parts that belong to no file format.

Everything in it is already worded and rounded. A writer, such as the one for HTML, only lays it out.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from reportgen.rendering.charts.chart import Chart, Sketch
from reportgen.report.figures import WIDENED_MARK
from reportgen.report.own_sections import Span
from reportgen.report.picture import StoredPicture

RowKind = Literal["", "main", "weak", "muted"]
Shade = Literal["", "right", "wrong", "often"]
TableKind = Literal[
    "", "changes", "checks", "confusion", "criteria", "groups", "measures", "own", "ranking", "thresholds"
]


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    text: str
    is_minor: bool = False


@dataclass(frozen=True)
class Text:
    """A paragraph. A lead introduces what follows it, and a note is small print under what precedes it."""

    text: str
    role: Literal["", "lead", "note", "quiet", "code"] = ""
    command: str = ""
    """A command for the reader to type, which ends the paragraph."""

    def __bool__(self) -> bool:
        return bool(self.text)


@dataclass(frozen=True)
class Prose:
    """A paragraph in which some words may be bold, italic, code or links."""

    spans: Sequence[Span]


@dataclass(frozen=True)
class Listing:
    """A list whose items are made of parts, and so may hold further lists."""

    items: Sequence[Sequence["Part"]]
    start: int | None = None
    """The number of the first item. Unset: the items have bullets."""


@dataclass(frozen=True)
class Quotation:
    parts: Sequence["Part"]


@dataclass(frozen=True)
class Picture:
    data_url: str
    description: str
    """What the picture shows, for a reader who cannot see it."""
    title: str = ""
    note: str = ""
    inches: float | None = None
    """The width to show it at, where the page has room. Unset: its width in pixels."""

    @classmethod
    def of(cls, stored: StoredPicture, description: str, *, title: str = "", note: str = "") -> Self:
        return cls(stored.data_url, description, title, note, stored.inches)


@dataclass(frozen=True)
class Entry:
    """One item of a list: a short name and the text that goes with it. The text may have several lines."""

    name: str
    text: str
    title: str = ""
    """Words in bold before the text."""
    detail: str = ""
    """Quieter words after the text."""
    status: str = ""
    """A finding's severity, which colours the entry."""
    term: str = ""
    """In the glossary, the key by which the names of metrics link to this entry."""


@dataclass(frozen=True)
class Entries:
    """A list. Its kind says where the names stand: in a column of their own unless it says otherwise."""

    entries: Sequence[Entry]
    kind: Literal["", "numbered", "run-in", "bullets", "blanks"] = ""

    def __bool__(self) -> bool:
        return bool(self.entries)


@dataclass(frozen=True)
class KeyFigure:
    """One of the large numbers on page 1."""

    name: str
    number: str
    meaning: str = ""
    comparison: str = ""
    """A sentence that sets the number against the champion's, or against an earlier test's."""
    reading: str = ""
    """What that comparison shows: "better", "worse" or "unclear"."""


@dataclass(frozen=True)
class KeyFigures:
    figures: Sequence[KeyFigure]

    def __bool__(self) -> bool:
        return bool(self.figures)


@dataclass(frozen=True)
class Tick:
    """A label on the scale under an interval bar."""

    text: str
    place: float
    is_mark: bool = False


@dataclass(frozen=True)
class IntervalBar:
    """A value and its interval, drawn in a table cell. Places are percentages of the cell's width."""

    low: float
    value: float
    high: float
    scale: Sequence[Tick]
    mark: float | None
    """Where a limit or a baseline is drawn."""
    wanted: Literal["above", "below"] | None
    """The side of the mark that is shaded as acceptable."""


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""
    """Small print beside the text, such as an interval."""
    kind: Literal["number", "text", "bar"] = "number"
    bar: IntervalBar | None = None
    status: str = ""
    """A status such as "pass" or "worse", which gives the text its colour and symbol."""
    sketch: Sketch | None = None
    shade: Shade = ""
    """In a confusion matrix, whether the cell counts right answers, mistakes or frequent mistakes."""
    spans: Sequence[Span] = ()
    """The same words as `text`, with their looks, if the team wrote them."""


@dataclass(frozen=True)
class Row:
    """A row of a table. Its first cell names it."""

    cells: Sequence[Cell]
    kind: RowKind = ""


@dataclass(frozen=True)
class Table:
    title: str
    head: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    inline: bool = False
    """Whether a cell's detail stands beside its text, and not beneath it."""
    kind: TableKind = ""
    """What the table lists, by which a writer may choose the widths of its columns."""
    widths: Sequence[float] = ()
    """Each column's percentage of the table's width, where its kind cannot tell them."""
    name: str = ""
    """The name by which `report.omit` leaves it out. A table without one goes only with its section."""

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def has_widened_interval(self) -> bool:
        """Whether a writer must explain the mark on an interval. A team's table may use it otherwise."""
        texts = (text for row in self.rows for cell in row.cells[1:] for text in (cell.text, cell.detail))
        return self.kind != "own" and any(WIDENED_MARK in text for text in texts)


@dataclass(frozen=True, kw_only=True)
class ClassMatrix(Table):
    """The confusion matrix of many classes. A writer that does not know it can treat it as any table."""

    answers_heading: str
    """The heading over all the columns between the first and the last."""
    full_head: Sequence[str]
    """Each column's name in full, for a layout without a head. The head itself may only number them."""


@dataclass(frozen=True)
class Columns:
    """Parts that stand side by side where there is room."""

    left: Sequence["Part"]
    right: Sequence["Part"]


@dataclass(frozen=True)
class Masthead:
    """The top of page 1."""

    logo: Picture | None
    title: str
    date: str
    headline: tuple[str, str, str]
    """The words before the model's name, that name, and the words after it."""
    purpose: Text
    facts: Sequence[Entry]
    """Short facts under the headline. A sign-off report has none here, so that its answer comes sooner."""


@dataclass(frozen=True)
class Verdict:
    """The answer of page 1, which stands in a coloured box."""

    status: str
    word: str
    answer: str
    detail: str


@dataclass(frozen=True)
class Signature:
    """One role's decision, or the place for it."""

    role: str
    decision: str
    by: str = ""
    status: str = ""
    """Empty while the role has yet to sign."""
    remarks: str = ""
    at: str = ""
    by_link: bool = False
    """Whether the role answers through a personal link, and so needs no boxes to tick."""


@dataclass(frozen=True)
class Signatures:
    lines: Sequence[Signature]


@dataclass(frozen=True)
class AnswerArea:
    """The parts of page 1 in which people answer. A served page shows its form in their place."""

    parts: Sequence["Part"]


@dataclass(frozen=True)
class Explorer:
    """A chart on which the reader tries other thresholds. A format without scripts leaves it out."""

    chart: Chart
    curve: Mapping[str, object]
    start: int
    """The position on the curve at which the slider starts."""
    name: str = "explorer"


Part = (
    Heading
    | Text
    | Prose
    | Listing
    | Quotation
    | Picture
    | Entries
    | KeyFigures
    | Table
    | Chart
    | Columns
    | Masthead
    | Verdict
    | Signatures
    | AnswerArea
    | Explorer
)


@dataclass(frozen=True)
class Section:
    heading: str
    parts: Sequence[Part]

    @classmethod
    def of(cls, heading: str, lead: str, *parts: Part | None) -> Self:
        """Return a section that opens with the `lead` paragraph, and leaves out the parts that are empty."""
        return cls(heading, not_empty(Text(lead, "lead"), *parts))


Sections = Mapping[str, Section | None]
"""Sections by name, in their order. A section that has nothing to say in this report is None."""


@dataclass(frozen=True, kw_only=True)
class Document:
    title: str
    subject: str
    """What the head of every page says that the document is about."""
    confidentiality: str
    is_brief: bool
    """Whether this is one of the shorter documents: a comparison, a recheck or a self-reported run."""
    first_page: Section
    body: Sections
    appendix: Sections = field(default_factory=dict)

    @property
    def sections(self) -> dict[str, Section]:
        """The sections after page 1 that have something to say."""
        return {name: section for name, section in {**self.body, **self.appendix}.items() if section}

    @property
    def charts(self) -> dict[str, Chart]:
        """Every chart, by its name or else its section's. A name that comes again is numbered: `roc_2`."""
        charts, seen = {}, Counter[str]()
        for place, section in {"decision": self.first_page, **self.sections}.items():
            for chart in _charts_in(section.parts):
                seen[name := chart.name or place] += 1
                charts[name if seen[name] == 1 else f"{name}_{seen[name]}"] = chart
        return charts


def _charts_in(parts: Sequence[Part]) -> Iterator[Chart]:
    for part in parts:
        if isinstance(part, Columns):
            yield from _charts_in([*part.left, *part.right])
        elif isinstance(part, Chart):
            yield part


def not_empty(*parts: Part | None) -> list[Part]:
    return [part for part in parts if part]


def in_pairs(*charts: Chart | None) -> list[Part]:
    """Return the charts two to a row. An odd one stands alone."""
    drawn = [chart for chart in charts if chart]
    rows = (drawn[first : first + 2] for first in range(0, len(drawn), 2))
    return [Columns(row[:1], row[1:]) if len(row) == 2 else row[0] for row in rows]
