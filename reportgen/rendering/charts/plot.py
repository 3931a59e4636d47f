"""A drawing on two axes. Styles differ in dashes as well as colour, so it survives greyscale."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil, isfinite, sqrt
from operator import itemgetter

import numpy as np
from numpy.typing import ArrayLike

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart, Key, Label, Style
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.stats.arrays import Floats

HALF = (205, 112)
WIDE = (455, 100)
LARGE = (455, 205)
"""The area inside the axes on paper, in points."""

_POINTS_PER_EM = 9.6
_SHADES = 8
_SPECK = 1.5
"""Points across: less than the main line is wide."""
_BLEED = 3
"""Percent of the area that is drawn beyond each axis, so that a dot on the edge is whole."""
_PHONE = (250, 14.0)
"""Pixels across the narrowest drawing, and to an em."""
_CORNERS = ("north east", "south west", "south east", "north west")
"""Where a name may stand, best first, beside a falling line."""

Point = tuple[float, float, str]


class Plot:
    """What is given a name enters the legend."""

    def __init__(self, words: Wording, x: Axis, y: Axis, size: tuple[int, int] = HALF) -> None:
        self._words, self._colours, self._x, self._y, self._size = words, words.colours, x, y, size
        self._legend: list[Key] = []
        self._shapes: list[tuple[int, str]] = []
        self._labels: list[Label] = []
        across = x.ticks(words.language)
        is_crowded = sum(len(text) + 1 for _value, text in across) > 36
        for n, (value, text) in enumerate(across):
            self.label(value, y.low, text, "x minor" if is_crowded and n % 2 else "x")
        for value, text in y.ticks(words.language):
            self.label(x.low, value, text, "y")
            self._stroke([x.low, x.high], [value, value], self._colours.rule, 0.5)
        self._stroke([x.low, x.high], [y.low, y.low], self._colours.grey, 0.8, layer=1)

    def line(self, x: ArrayLike, y: ArrayLike, style: Style, name: str = "") -> None:
        stroke = {
            "main": (self._colours.accent, 2.0, "none", 5),
            "second": (self._colours.muted, 1.3, "4 2.5", 4),
            "third": (self._colours.soft, 2.0, "none", 3),
            "fourth": (self._colours.ink, 1.2, "1.2 1.6", 3),
            "reference": (self._colours.grey, 1.1, "1.2 2.2", 2),
            "faint": (self._colours.rule, 0.7, "none", 1),
            "limit": (self._colours.ink, 0.7, "none", 2),
            "thin": (self._colours.accent, 0.9, "none", 5),
        }
        self._stroke(x, y, *stroke[style])
        self.key(style, name)

    def steps(self, x: ArrayLike, y: ArrayLike, style: Style, name: str = "") -> None:
        """Each `y` holds from one `x` to the next, so there is one `x` more."""
        self.line(np.repeat(x, 2)[1:-1], np.repeat(y, 2), style, name)

    def upright(self, x: float, name: str) -> None:
        self.line([x, x], [self._y.low, self._y.high], "limit", name)

    def level(self, y: float, name: str) -> None:
        self.line([self._x.low, self._x.high], [y, y], "reference", name)

    def key(self, style: str, name: str) -> None:
        self._legend += [Key(style, name)] if name else []

    def label(self, x: float, y: float, text: str, kind: str) -> None:
        self._labels.append(Label(text, round(self._x.place(x), 1), round(100 - self._y.place(y), 1), kind))

    def intervals(self, x: Sequence[float], estimates: Sequence[Estimate], name: str = "") -> None:
        width = 2.6 if len(x) < 40 else 1.2
        ends = np.array([(each.low, each.high, None) for each in estimates], dtype=float)
        self._stroke(np.repeat(x, 3), ends, self._colours.soft, width, layer=3)
        self._dots(
            x, np.array([each.value for each in estimates], dtype=float), self._colours.accent, 2 * width
        )
        self.key("dot", name)
        self.key("range", name and self._words.say("95% interval"))

    def scatter(
        self, x: ArrayLike, y: ArrayLike, name: str = "", width: float = 4.5, *, is_faint: bool = False
    ) -> None:
        self._dots(x, y, self._colours.soft if is_faint else self._colours.accent, width)
        self.key("dot pale" if is_faint else "dot", name)

    def bars(self, x: Floats, heights: Floats, width: float, style: Style, name: str) -> None:
        colour = self._colours.accent if style == "main" else self._colours.soft
        corners = np.add.outer(x, np.array([-1, -1, 1, 1, np.nan]) * width / 2)
        path = self._path(corners, np.outer(heights, [0, 1, 1, 0, 0]))
        self._shapes.append((3, f'<path d="{path}" fill="{colour}"/>'))
        self.key(f"{style} block", name)

    def shades(self, squares: Sequence[tuple[float, float, float]], side: float) -> None:
        """Each square is its lower left corner and its amount. Ink goes by the root, so that strays show."""
        most = max((amount for *_corner, amount in squares), default=1.0)
        by_shade = sorted((ceil(_SHADES * sqrt(amount / most)), x, y) for x, y, amount in squares)
        across, up = np.array([[0, 1, 1, 0, np.nan], [0, 0, 1, 1, np.nan]]) * side
        for shade, alike in groupby(by_shade, itemgetter(0)):
            _shade, x, y = np.transpose(list(alike))
            path = self._path(np.add.outer(x, across), np.add.outer(y, up))
            style = f'fill="{self._colours.accent}" fill-opacity="{0.8 * shade / _SHADES:.2f}"'
            self._shapes.append((1, f'<path d="{path}" {style}/>'))

    def points(self, points: Sequence[Point], *, rising: bool = False) -> None:
        """The operating threshold is solid. A name is left out if on a phone it would cover another."""
        taken: list[tuple[float, float, float]] = []
        for x, y, name in points:
            if not (self._x.low <= x <= self._x.high and self._y.low <= y <= self._y.high):
                continue
            is_operating, text = name == self._words.report.operating, self._words.threshold(name, 14)
            self._dots([x], [y], self._colours.accent, 8 if is_operating else 6.5)
            if not is_operating:
                self._dots([x], [y], "white", 3.8)
            if corner := self._free_corner(x, y, text, taken, rising):
                self.label(x, y, text, f"name {corner}{' operating' if is_operating else ''}")

    def chart(self, title: str, x_title: str, y_title: str, note: str = "") -> Chart:
        ems = round(self._size[1] / _POINTS_PER_EM, 1)
        svg = self._svg(*(_BLEED / 100 * length for length in self._size))
        return Chart(title, x_title, y_title, svg, ems, self._labels, self._legend, note)

    def sketch(self) -> str:
        """With no text and no grid but the top, to stand in a table."""
        self._shapes = [(layer, shape) for layer, shape in self._shapes if layer]
        self._stroke([self._x.low, self._x.high], [self._y.high] * 2, self._colours.rule, 0.5)
        return self._svg(2, 2)

    def _svg(self, across: float, up: float) -> str:
        """With this much drawn beyond the axes."""
        box = f"{-across:g} {-up:g} {self._size[0] + 2 * across:g} {self._size[1] + 2 * up:g}"
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" aria-hidden="true" viewBox="{box}" '
            'preserveAspectRatio="none" fill="none" stroke-linejoin="round">'
            f"{''.join(shape for _layer, shape in sorted(self._shapes, key=itemgetter(0)))}</svg>"
        )

    def _free_corner(
        self, x: float, y: float, text: str, taken: list[tuple[float, float, float]], rising: bool
    ) -> str | None:
        across, up = self._x.place(x), self._y.place(y)
        width = 100 * (7 * len(text) + 10) / _PHONE[0]
        height = 100 * 17 / (self._size[1] / _POINTS_PER_EM * _PHONE[1])
        for corner in _CORNERS[2:] + _CORNERS[:2] if rising else _CORNERS:
            left, bottom = across - width * ("west" in corner), up - height * ("south" in corner)
            fits = -2 <= left <= 104 - width and 0 <= bottom <= (
                100 if across > 30 and not rising else 102 - height
            )
            covered = (
                start < left + width and left < end and abs(bottom - base) < height
                for start, end, base in taken
            )
            if fits and not any(covered):
                taken.append((left, left + width, bottom))
                return corner
        return None

    def _stroke(
        self, x: ArrayLike, y: ArrayLike, colour: str, width: float, dashes: str = "none", layer: int = 0
    ) -> None:
        style = f'stroke="{colour}" stroke-width="{width:g}" stroke-dasharray="{dashes}"'
        self._shapes.append((layer, f'<path d="{self._path(x, y)}" {style}/>'))

    def _dots(self, x: ArrayLike, y: ArrayLike, colour: str, width: float) -> None:
        """Round ends of lines with next to no length, which unlike circles stay round when stretched."""
        path = "".join(f"{start}h.01" for start in map(self._path, np.ravel(x), np.ravel(y)) if start)
        self._shapes.append(
            (6, f'<path d="{path}" stroke="{colour}" stroke-width="{width:g}" stroke-linecap="round"/>')
        )

    def _path(self, x: ArrayLike, y: ArrayLike) -> str:
        """NaN lifts the pen. Of the points that fall in one speck, only the last is drawn."""
        across = (self._x.place(each) * self._size[0] / 100 for each in np.ravel(x).tolist())
        down = ((100 - self._y.place(each)) * self._size[1] / 100 for each in np.ravel(y).tolist())
        strokes = []
        for is_drawn, points in groupby(zip(across, down, strict=True), lambda point: isfinite(sum(point))):
            if is_drawn:
                first, *rest = points
                specks = groupby(rest, lambda point: (point[0] // _SPECK, point[1] // _SPECK))
                kept = [first, *([*alike][-1] for _speck, alike in specks)]
                strokes.append("M" + "L".join(f"{left:.1f} {top:.1f}" for left, top in kept))
        return "".join(strokes)
