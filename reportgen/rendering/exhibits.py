"""What a section hands to its template: tables and charts, already worded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Estimate

Style = Literal["main", "second", "third", "fourth", "reference", "faint", "limit"]
SERIES_STYLES: tuple[Style, ...] = ("main", "second", "third", "fourth")


@dataclass(frozen=True)
class Bar:
    """An interval on a track. Positions are percentages of the track's width."""

    low: float
    value: float
    high: float
    mark: float | None = None
    wanted: Literal["above", "below"] | None = None
    """The side of the mark to shade as acceptable."""


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""
    kind: Literal["number", "text", "bar"] = "number"
    bar: Bar | None = None
    status: str = ""
    badge: str = ""
    """The letter that marks a threshold on the charts."""


@dataclass(frozen=True)
class Row:
    """The first cell names the row."""

    cells: Sequence[Cell]
    kind: Literal["", "main", "muted"] = ""


@dataclass(frozen=True)
class Table:
    title: str
    head: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    inline: bool = False
    """Details stand beside their figures, not beneath."""


@dataclass(frozen=True)
class Key:
    style: str
    name: str


@dataclass(frozen=True)
class Chart:
    """Only numerals, dates and letters are drawn. Words are set around the drawing, in HTML."""

    title: str
    x_title: str
    y_title: str
    svg: str
    legend: Sequence[Key] = ()
    note: str = ""


@dataclass(frozen=True)
class Split:
    """A bar in two parts: what went right, and what went wrong."""

    title: str
    share: float
    right: str
    wrong: str


def text_cell(text: str, detail: str = "", badge: str = "") -> Cell:
    return Cell(text, detail, "text", badge=badge)


def figure_cell(words: Wording, key: str, estimate: Estimate | None, *, signed: bool = False) -> Cell:
    """A figure with its interval or, if it has no value, the reason."""
    if estimate is None:
        return Cell(UNDEFINED)
    if estimate.value is None:
        return Cell(UNDEFINED, words.note(estimate.note) if estimate.note else "")
    show = words.difference if signed else words.figure
    return Cell(show(key, estimate.value), words.interval(key, estimate, signed=signed))


def bare_cell(words: Wording, key: str, estimate: Estimate | None) -> Cell:
    return Cell(words.figure(key, estimate.value if estimate else None))


def span_of(estimates: Sequence[Estimate], *marks: float | None) -> tuple[float, float]:
    """A range that holds the intervals and marks, with a margin."""
    ends = [end for each in estimates for end in (each.low, each.value, each.high)]
    points = [point for point in (*ends, *marks) if point is not None] or [0.0]
    margin = (max(points) - min(points)) * 0.12 or 1.0
    return min(points) - margin, max(points) + margin


def bar_cell(
    estimate: Estimate,
    span: tuple[float, float],
    mark: float | None = None,
    wanted: Literal["above", "below"] | None = None,
) -> Cell:
    def position(value: float) -> float:
        return round(100 * (value - span[0]) / (span[1] - span[0]), 1)

    if (value := estimate.value) is None:
        return Cell(kind="bar")
    low, high = (value if bound is None else bound for bound in (estimate.low, estimate.high))
    bar = Bar(position(low), position(value), position(high), wanted=wanted)
    return Cell(kind="bar", bar=bar if mark is None else replace(bar, mark=position(mark)))
