"""What a section hands to its template: tables and charts, already worded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart, Label
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Contrast, Estimate
from reportgen.report.judgements import against_champion
from reportgen.resources import translatable as _

RowKind = Literal["", "main", "weak", "muted"]


_READINGS = {"better": _("Better"), "worse": _("Worse"), "unclear": _("No clear change")}
_COMPARISONS = {
    "better": _("Better than the current model's {number}"),
    "worse": _("Worse than the current model's {number}"),
    "unclear": _("No clear change from the current model's {number}"),
}
_ROOM_FOR_LABEL = 24
# In the widths of a digit.
_DIGITS_ACROSS, _PADDING = 110, 3


@dataclass(frozen=True)
class Bar:
    """An interval on a track. Places are percentages of the track's width."""

    low: float
    value: float
    high: float
    scale: Sequence[Label]
    mark: float | None
    wanted: Literal["above", "below"] | None
    """The side of the mark to shade as acceptable."""


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""
    kind: Literal["number", "text", "bar"] = "number"
    bar: Bar | None = None
    status: str = ""
    sketch: str = ""
    """A tiny drawing, as SVG."""


@dataclass(frozen=True)
class Row:
    """The first cell names the row."""

    cells: Sequence[Cell]
    kind: RowKind = ""


@dataclass(frozen=True)
class Table:
    title: str
    head: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    inline: bool = False
    """Details stand beside their figures, not beneath."""

    @property
    def widths(self) -> list[float]:
        """Percentages, if every cell plainly fits one line on paper. Measuring them all is slow."""
        columns = list(zip(*(row.cells for row in self.rows), strict=True))
        cells = [cell for column in columns for cell in column]
        texts = "".join([*self.head, *(cell.text + cell.detail for cell in cells)])
        if (
            any(cell.kind == "bar" or cell.sketch or cell.status for cell in cells)
            or max(texts, default="") > "\u2e7f"
        ):
            return []
        joined = sum if self.inline else max
        needs = [
            _PADDING
            + max(
                0.9 * len(head), *(joined([len(cell.text), 0.85 * len(cell.detail) + 2]) for cell in column)
            )
            for head, column in zip(self.head, columns, strict=False)
        ]
        return [round(100 * need / sum(needs), 1) for need in needs] if sum(needs) <= _DIGITS_ACROSS else []


@dataclass(frozen=True)
class Headline:
    """One of the large numbers of page 1."""

    name: str
    number: str
    meaning: str = ""
    current: str = ""
    """How it compares with the champion's."""
    reading: str = ""

    def beside(self, number: str, contrast: Contrast | None, words: Wording) -> Self:
        reading = contrast.reading if contrast else ""
        sentence = _COMPARISONS.get(reading, _("Current model: {number}"))
        return replace(self, current=words.say(sentence, number=number), reading=reading)


@dataclass(frozen=True)
class Headlines:
    """A task's part of page 1."""

    lead: str
    numbers: Sequence[Headline]
    note: str = ""
    facts: Sequence[tuple[str, str]] = ()
    """Names and short texts, to stand under the request."""
    heading: str = ""
    """In place of one about right and wrong."""


Exhibit = Table | Chart | Sequence[Chart] | None
"""Two charts in a sequence stand side by side."""


@dataclass(frozen=True)
class Section:
    """One that needs no template of its own."""

    id: str
    heading: str
    lead: str
    exhibits: Sequence[Exhibit]


def text_cell(text: str, detail: str = "") -> Cell:
    return Cell(text, detail, "text")


def reading_cell(words: Wording, contrast: Contrast) -> Cell:
    return Cell(words.say(_READINGS[contrast.reading]), kind="text", status=contrast.reading)


def figure_cell(
    words: Wording, key: str, estimate: Estimate | None, *, signed: bool = False, decimals: int | None = None
) -> Cell:
    """A figure with its interval or, if it has no value, the reason."""
    if estimate is None:
        return Cell(UNDEFINED)
    if estimate.value is None:
        return Cell(UNDEFINED, words.note(estimate.note) if estimate.note else "")
    show = words.difference if signed else words.figure
    return Cell(show(key, estimate.value, decimals), words.interval(key, estimate, decimals, signed=signed))


def bare_cell(words: Wording, key: str, estimate: Estimate | None) -> Cell:
    return Cell(words.figure(key, estimate.value if estimate else None))


def bar_cell(
    words: Wording,
    estimate: Estimate,
    axis: Axis,
    mark: tuple[float, str] | None,
    wanted: Literal["above", "below"] | None = None,
) -> Cell:
    """The scale names both ends and the mark, or leaves out an end that would run into the mark."""

    def place(value: float) -> float:
        return round(axis.place(value), 1)

    if (value := estimate.value) is None:
        return Cell(kind="bar")
    scale = [Label(axis.label(end, words.language), place(end)) for end in (axis.low, axis.high)]
    if mark:
        scale = [end for end in scale if abs(end.x - place(mark[0])) > _ROOM_FOR_LABEL]
        scale.append(Label(mark[1], place(mark[0]), kind="marked"))
    low, high = (place(value if bound is None else bound) for bound in (estimate.low, estimate.high))
    return Cell(kind="bar", bar=Bar(low, place(value), high, scale, place(mark[0]) if mark else None, wanted))


def metric_headline(key: str, words: Wording) -> Headline:
    headline = Headline(words.plain_name(key), words.shown(key))
    contrast = against_champion(words.report, key, words.report.operating)
    return headline.beside(words.figure(key, contrast.theirs), contrast, words) if contrast else headline
