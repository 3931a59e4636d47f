"""The calls with which a section describes a chart: lines, dots, intervals and bars on two axes."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart, Sketch
from reportgen.rendering.charts.drawing import Drawing, Key, Label, Mark, Pen, Style, line_pens
from reportgen.rendering.charts.point_names import placed_names, step_on_a_phone
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.stats.arrays import Floats

# The width and height of the area between the axes on paper, in points.
HALF = (205, 112)
WIDE = (455, 100)
LARGE = (455, 205)

_SHADES = 8
_DOT_LAYER = 6
_BAR_HEIGHT = 20
_MOST_TREND_TICKS = 6

Point = tuple[float, float, str]
"""The place of a dot on the two axes, and the name to write beside it."""


class Plot:
    """Collects the marks of one chart. A mark that is given a name gets an entry in the legend."""

    def __init__(self, words: Wording, x: Axis, y: Axis, size: tuple[int, int] = HALF) -> None:
        self._words, self._colours, self._x, self._y, self._size = words, words.colours, x, y, size
        self._pens = line_pens(words.colours)
        self._marks: list[Mark] = []
        self._labels: list[Label] = []
        self._legend: list[Key] = []
        self._point_names: list[Label] = []
        self._rings: list[tuple[tuple[float, float], Mark]] = []
        self._rising = False

    def line(self, x: ArrayLike, y: ArrayLike, style: Style, name: str = "") -> None:
        """Draw a line through the points. NaN leaves a gap."""
        self._add("line", x, y, self._pens[style], name)
        self.key(style, name)

    def steps(self, x: ArrayLike, y: ArrayLike, style: Style, name: str = "") -> None:
        """Draw a staircase. Each `y` holds from one `x` to the next, so `x` has one value more."""
        self.line(np.repeat(x, 2)[1:-1], np.repeat(y, 2), style, name)

    def upright(self, x: float, name: str) -> None:
        """Draw a vertical line, such as a limit."""
        self._add("line", [x, x], [self._y.low, self._y.high], self._pens["limit"], name)
        self._add_key(name, "upright", self._pens["limit"])

    def level(self, y: float, name: str) -> None:
        """Draw a horizontal line to compare with, such as the result of guessing."""
        self.line([self._x.low, self._x.high], [y, y], "reference", name)

    def key(self, style: Style, name: str) -> None:
        """Add one legend entry for several lines that were drawn without a name."""
        self._add_key(name, "line", self._pens[style])

    def label(self, x: float, y: float, text: str) -> None:
        """Write a quiet text to the right of a point, such as the end of a line."""
        self._labels.append(Label(text, x, y, (1, 0), "beside"))

    def intervals(self, x: Sequence[float], estimates: Sequence[Estimate], name: str = "") -> None:
        """Draw each estimate as a dot on a vertical bar that spans its interval."""
        pen = Pen(self._colours.soft, 2.6 if len(x) < 40 else 1.2, layer=3)
        interval_name = name and self._words.say("95% interval")
        ends = np.array([(each.low, each.high, None) for each in estimates], dtype=float)
        self._add("line", np.repeat(x, 3), ends.ravel(), pen, interval_name)
        self.scatter(x, np.array([each.value for each in estimates], dtype=float), name, 2 * pen.width)
        self._add_key(interval_name, "upright", pen)

    def scatter(
        self, x: ArrayLike, y: ArrayLike, name: str = "", width: float = 4.5, *, is_faint: bool = False
    ) -> None:
        """Draw dots that are `width` points across."""
        pen = Pen(self._colours.soft if is_faint else self._colours.accent, width, layer=_DOT_LAYER)
        self._add("dots", x, y, pen, name)
        self._add_key(name, "dot", pen)

    def bars(self, x: Floats, heights: Floats, width: float, style: Style, name: str) -> None:
        """Draw bars that are centred on `x`, in the colour of a line style."""
        pen = Pen(self._pens[style].colour, layer=3)
        sides = np.add.outer(x, np.array([-1, -1, 1, 1]) * width / 2)
        self._add("boxes", sides, np.outer(heights, [0, 1, 1, 0]), pen, name)
        self._add_key(name, "box", pen)

    def named_bars(self, bars: Sequence[tuple[str, float]]) -> None:
        """Draw a bar from zero for each value, downwards from the top, one to each unit of the upright axis.

        A name stands above its bar, where even a phone has room for it.
        """
        tops = self._y.high - np.arange(len(bars)) - 0.62
        lengths = np.array([value for _name, value in bars])
        corners = np.outer(lengths, [0, 0, 1, 1]), np.add.outer(tops, [-0.3, 0, 0, -0.3])
        self._add("boxes", *corners, Pen(self._colours.accent, layer=3))
        for (name, _value), top in zip(bars, tops, strict=True):
            self._labels.append(Label(name, self._x.low, top + 0.3, (1, 0), "bar"))

    def shades(self, squares: Sequence[tuple[float, float, float]], side: float) -> None:
        """Draw a density map. Each square is given as the x and y of its lower left corner and an amount.

        The shade follows the square root of the amount, so that a few stray cases still show.
        """
        x, y, amounts = np.reshape(squares, (-1, 3)).T
        shades = np.ceil(_SHADES * np.sqrt(amounts / amounts.max(initial=0)))
        across, up = side * np.array([[0, 1, 1, 0], [0, 0, 1, 1]])
        for shade in np.unique(shades):
            pen = Pen(self._colours.accent, layer=1, opacity=0.8 * float(shade) / _SHADES)
            chosen = shades == shade
            self._add("boxes", np.add.outer(x[chosen], across), np.add.outer(y[chosen], up), pen)

    def points(self, points: Sequence[Point], *, rising: bool = False) -> None:
        """Draw named dots, most important first. The operating threshold is solid, and the rest are rings.

        Pass `rising` if the dots lie on a rising line, so that the names keep to its free side.
        """
        self._rising = rising
        for x, y, name in points:
            if not (self._x.low <= x <= self._x.high and self._y.low <= y <= self._y.high):
                continue
            is_operating, text = name == self._words.report.operating, self._words.threshold(name, 14)
            pen = Pen(self._colours.accent, 8 if is_operating else 6.5, layer=_DOT_LAYER)
            self._add("dots", [x], [y], pen, text)
            if not is_operating:
                self._add("dots", [x], [y], Pen("white", 3.8, layer=_DOT_LAYER))
                self._rings += [((x, y), mark) for mark in self._marks[-2:]]
            self._point_names.append(Label(text, x, y, (1, 1), "operating" if is_operating else "name"))

    def chart(self, title: str, x_title: str, y_title: str, note: str = "", *, name: str = "") -> Chart:
        """Finish the chart, with a grid, ticks and the names of its points."""
        y_ticks = self._y.ticks(self._words.language)
        drawing = self._drawing(grid=[value for value, _text in y_ticks])
        labels = [Label(text, self._x.low, value, (-1, 0), "y-tick") for value, text in reversed(y_ticks)]
        labels += [*self._x_ticks(), *self._labels]
        if self._point_names:
            names = placed_names(self._point_names, drawing, rising=self._rising)
            labels += names
            # A ring that found no room for its name is left out, or it would be given its neighbour's.
            placed = {(each.x, each.y) for each in names}
            nameless = [ring for place, ring in self._rings if place not in placed]
            marks = [mark for mark in drawing.marks if not any(mark is ring for ring in nameless)]
            drawing = replace(drawing, marks=tuple(marks))
        return Chart(
            title, x_title, y_title, replace(drawing, labels=labels), tuple(self._legend), note, name
        )

    def sketch(self) -> Sketch:
        """Return the marks alone, for a table cell, with no text and only the top line of the grid."""
        return Sketch(self._drawing(grid=[self._y.high]))

    def _drawing(self, grid: Sequence[float]) -> Drawing:
        """Return the marks so far, over a base line and a grid line at each of the given heights."""
        ends = np.array([self._x.low, self._x.high, np.nan])
        lines = Mark("line", np.tile(ends, len(grid)), np.repeat(grid, 3), Pen(self._colours.rule, 0.5))
        base = Mark("line", ends, np.full(3, self._y.low), Pen(self._colours.grey, 0.8, layer=1))
        return Drawing(self._x, self._y, self._size, self._colours, (lines, base, *self._marks))

    def _x_ticks(self) -> list[Label]:
        """Return the ticks of the horizontal axis. If they are long, a phone shows only some."""
        ticks = self._x.ticks(self._words.language)
        step = step_on_a_phone(ticks, self._x)
        return [
            Label(text, value, self._y.low, (0, -1), "x-tick", "wide" if n % step else "always")
            for n, (value, text) in enumerate(ticks)
        ]

    def _add(
        self, shape: Literal["line", "dots", "boxes"], x: ArrayLike, y: ArrayLike, pen: Pen, name: str = ""
    ) -> None:
        self._marks.append(Mark(shape, np.array(x, dtype=float), np.array(y, dtype=float), pen, name))

    def _add_key(self, name: str, shape: Literal["line", "upright", "dot", "box"], pen: Pen) -> None:
        if name:
            self._legend.append(Key(name, shape, pen))


def bars_plot(bars: Sequence[tuple[str, float]], x: Axis, words: Wording) -> Plot:
    """Plot named values as bars, one under another."""
    rows = Axis(0, len(bars), names=[(0, "")])
    plot = Plot(words, x, rows, (WIDE[0], _BAR_HEIGHT * len(bars)))
    plot.named_bars(bars)
    return plot


def trend_plot(
    key: str,
    named: Sequence[tuple[str, Estimate]],
    words: Wording,
    size: tuple[int, int],
    legend: str = "",
    level: float | None = None,
    level_legend: str = "",
) -> Plot:
    """Plot one metric's intervals over periods or versions, with a line across them at `level`."""
    estimates = [each for _name, each in named]
    ticks = [(n, name) for n, (name, _each) in enumerate(named)][:: ceil(len(named) / _MOST_TREND_TICKS)]
    margin = max(0.5, len(named) / 25)
    x = Axis(-margin, len(named) - 1 + margin, names=ticks)
    plot = Plot(words, x, Axis.around(words.definition(key), estimates, level), size)
    plot.intervals(range(len(named)), estimates, legend)
    if level is not None:
        plot.level(level, level_legend)
    return plot
