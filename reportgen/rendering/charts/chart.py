"""A finished chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Style = Literal["main", "second", "third", "fourth", "reference", "faint", "limit", "thin"]
SERIES_STYLES: tuple[Style, ...] = ("main", "second", "third", "fourth")


@dataclass(frozen=True)
class Label:
    """Text on a drawing. Places are percentages of its width and height, from the top left."""

    text: str
    x: float = 0.0
    y: float = 0.0
    kind: str = ""


@dataclass(frozen=True)
class Key:
    style: str
    name: str


@dataclass(frozen=True)
class Chart:
    """The drawing stretches to any width. All text is HTML around and over it, so that it keeps its size."""

    title: str
    x_title: str
    y_title: str
    svg: str
    height: float
    """In ems."""
    labels: Sequence[Label]
    legend: Sequence[Key] = ()
    note: str = ""
