"""Choosing the side of its dot on which each name stands, and the ticks that a phone has room for.

A page stretches the drawing but not the text, so a side has to suit several widths. Lengths here are in ems.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from unicodedata import east_asian_width

import numpy as np

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.drawing import EM, LABEL_SIZE, Drawing, Label
from reportgen.stats.arrays import Floats

_NARROWEST, _PHONE, _WIDEST = 14.0, 20.0, 54.0
"""The width of a drawing on a screen: at the least, on a usual phone, and at the most."""
_OVERHANG = np.array([[0.2, 0.0], [1.2, 1.4]])
"""How far a name may reach beyond the axes: to the left and below, then to the right and above."""
_TITLE_LENGTH = 14.0
"""How far from the left edge the title of the upright axis may reach, above the drawing."""
_NEAR = 1.0
"""A reader may take a name to belong to any dot within this distance."""
_BESIDE_FALLING = ((1, 1), (-1, -1), (1, -1), (-1, 1), (1, 0), (-1, 0))
_BESIDE_RISING = ((1, -1), (-1, 1), (1, 1), (-1, -1), (1, 0), (-1, 0))
"""The sides that a name may take, best first, when its dot is on a line that falls or rises."""


def placed_names(names: Sequence[Label], drawing: Drawing, *, rising: bool) -> list[Label]:
    """Place the names once for paper and wide screens, and once for narrow screens."""
    sides = _BESIDE_RISING if rising else _BESIDE_FALLING
    paper, widest = _Layout(drawing, drawing.size[0] / EM), _Layout(drawing, _WIDEST)
    wide = _placed(names, sides, [paper, widest])
    narrow = _placed(names, sides, [_Layout(drawing, _PHONE), _Layout(drawing, _NARROWEST), paper, widest])
    return [
        *(name if name in narrow else replace(name, shown="wide") for name in wide),
        *(replace(name, shown="narrow") for name in narrow if name not in wide),
    ]


def step_on_a_phone(ticks: Sequence[tuple[float, str]], axis: Axis) -> int:
    """Return the least n for which every nth tick of a horizontal axis clears its neighbours on any phone."""
    centres = [axis.place(value) / 100 * _NARROWEST for value, _text in ticks]
    halves = [_half_size(text)[0] for _value, text in ticks]
    for step in range(1, len(ticks)):
        neighbours = pairwise(range(0, len(ticks), step))
        if all(
            abs(centres[right] - centres[left]) >= halves[left] + halves[right] for left, right in neighbours
        ):
            return step
    return max(len(ticks), 1)


def _placed(
    names: Sequence[Label], sides: Sequence[tuple[int, int]], layouts: Sequence["_Layout"]
) -> list[Label]:
    """Give each name in turn a side that suits every layout, and is the least cluttered in the first.

    A name that has no such side is left out, since a name by the wrong dot would mislead.
    """
    placed: list[Label] = []
    for name in names:
        options = [replace(name, side=side) for side in sides]
        if suitable := [each for each in options if all(layout.suits(each, placed) for layout in layouts)]:
            placed.append(min(suitable, key=layouts[0].clutter))
    return placed


class _Layout:
    """A drawing at one width. Places are measured from its lower left corner."""

    def __init__(self, drawing: Drawing, width: float) -> None:
        self._drawing, self._size = drawing, np.array([width, drawing.height_in_ems])
        self._dots = np.concatenate(
            [self._places(mark.x, mark.y) for mark in drawing.marks if mark.shape == "dots"]
        )

    def suits(self, name: Label, others: Sequence[Label]) -> bool:
        """Say whether a name stays on the drawing, clear of the other names and nearest to its own dot."""
        low, high = box = self._box(name)
        if (low < -_OVERHANG[0]).any() or (high > self._size + _OVERHANG[1]).any():
            return False
        if high[1] > self._size[1] + 0.6 and low[0] < _TITLE_LENGTH:
            return False
        if any((low < other[1]).all() and (other[0] < high).all() for other in map(self._box, others)):
            return False
        # A reader pairs a name with the dot nearest to it, and with the dot nearest to its line of text.
        own, midline = self._dot_of(name)[np.newaxis], np.column_stack([box[:, 0], [box[:, 1].mean()] * 2])
        return all(
            _distances(self._dots, part).min() >= _distances(own, part)[0] - 0.02 for part in (box, midline)
        )

    def clutter(self, name: Label) -> float:
        """Score a side by how much of the lines the name hides there, and by how many dots are near it."""
        box = self._box(name)
        score = 20.0 * np.count_nonzero(_distances(self._dots, box) < _NEAR)
        score += sum(width * np.count_nonzero(_distances(along, box) == 0) for width, along in self._lines)
        return float(score)

    @cached_property
    def _lines(self) -> list[tuple[float, Floats]]:
        """The width of each line that a name should not hide, and places along it."""
        # The grid and the faint lines are in the two lowest layers, and may be hidden freely.
        lines = [mark for mark in self._drawing.marks if mark.shape == "line" and mark.pen.layer > 1]
        return [(line.pen.width, _evenly_spaced(self._places(line.x, line.y))) for line in lines]

    def _places(self, x: Floats | float, y: Floats | float) -> Floats:
        percentages = np.column_stack(
            [self._drawing.x.place(np.ravel(x)), self._drawing.y.place(np.ravel(y))]
        )
        places: Floats = percentages[np.isfinite(percentages).all(axis=1)] / 100 * self._size
        return places

    def _dot_of(self, name: Label) -> Floats:
        percentages = (self._drawing.x.place(name.x), self._drawing.y.place(name.y))
        return np.array(self._size / 100 * percentages, dtype=float)

    def _box(self, name: Label) -> Floats:
        """Return the lower left and the upper right corner of a name."""
        half = _half_size(name.text)
        centre = self._dot_of(name) + LABEL_SIZE * np.array(name.offset) + half * name.side
        return np.array([centre - half, centre + half])


def _half_size(text: str) -> Floats:
    half: Floats = np.array([sum(map(_character_width, text)) + 0.3, 1.2]) * LABEL_SIZE / 2
    return half


def _character_width(char: str) -> float:
    """Estimate a character's width as a share of the font size, erring on the wide side."""
    if east_asian_width(char) in "WF" or char in "…@":
        return 1.0
    return 0.85 if char in "MWmw%" else 0.67 if char.isupper() else 0.54


def _distances(places: Floats, box: Floats) -> Floats:
    """Return the distance from each place to a box, which is zero inside it."""
    distances: Floats = np.linalg.norm(places - np.clip(places, *box), axis=1)
    return distances


def _evenly_spaced(corners: Floats) -> Floats:
    """Return places along a line, a fifth of an em apart, or further apart on a very long line."""
    if len(corners) < 2:
        return corners
    travelled = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))])
    stops = np.linspace(0, travelled[-1], min(int(5 * travelled[-1]), 2000))
    return np.column_stack([np.interp(stops, travelled, coordinate) for coordinate in corners.T])
