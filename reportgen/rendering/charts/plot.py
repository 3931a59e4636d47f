"""A drawing on two axes, as SVG. Styles differ in dashes as well as colour, so it survives greyscale."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import StringIO
from typing import Any
from zlib import crc32

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from reportgen.language import Language
from reportgen.rendering.exhibits import Style
from reportgen.rendering.fonts import FAMILY
from reportgen.rendering.palette import Palette
from reportgen.report.figures import Estimate

HALF, WIDE = (240, 138), (500, 124)
"""Sizes in points."""

_MARGIN_LEFT, _MARGIN_RIGHT, _MARGIN_TOP, _MARGIN_BOTTOM = 30, 12, 7, 15
_LABEL_REACH = 11
_STYLE: dict[Any, object] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
    "font.family": "DejaVu Sans",
    "font.size": 8,
    "text.parse_math": False,
    "path.simplify_threshold": 0.25,
}


@dataclass(frozen=True)
class Axis:
    low: float = 0.0
    high: float = 1.0
    percent: bool = True
    ticks: Sequence[tuple[float, str]] = ()
    """Unset: round numbers."""


class Plot:
    def __init__(self, language: Language, colours: Palette, x: Axis, y: Axis, size: tuple[int, int]) -> None:
        self._colours, self._x, self._y = colours, x, y
        width, height = size
        self._area = (width - _MARGIN_LEFT - _MARGIN_RIGHT, height - _MARGIN_TOP - _MARGIN_BOTTOM)
        self._figure = Figure(figsize=(width / 72, height / 72), dpi=72, frameon=False)
        box = (_MARGIN_LEFT / width, _MARGIN_BOTTOM / height, self._area[0] / width, self._area[1] / height)
        self._axes = axes = self._figure.add_axes(
            box, frameon=False, xlim=(x.low, x.high), ylim=(y.low, y.high)
        )
        axes.set_axis_off()
        for value, label in x.ticks or _round_ticks(x, language):
            self._text(value, y.low, label, (0, -11), ha="center")
        ticks = y.ticks or _round_ticks(y, language)
        for value, label in ticks:
            self._text(x.low, value, label, (-4, -2.6), ha="right")
        grid = np.repeat([value for value, _label in ticks], 3)
        self._draw([x.low, x.high, np.nan] * len(ticks), grid, color=colours.rule, lw=0.5, zorder=0)
        self._draw([x.low, x.high], [y.low, y.low], color=colours.grey, lw=0.7, zorder=0)

    def line(self, x: ArrayLike, y: ArrayLike, style: Style, steps: str = "default") -> None:
        colours = self._colours
        colour, width, dashes, layer = {
            "main": (colours.accent, 1.7, (), 5),
            "second": (colours.ink, 1.0, (4, 2), 4),
            "third": (colours.soft, 1.7, (), 3),
            "fourth": (colours.muted, 1.2, (1, 1.2), 3),
            "reference": (colours.grey, 1.0, (1, 2), 2),
            "faint": (colours.rule, 0.7, (), 1),
            "limit": (colours.muted, 0.7, (), 2),
        }[style]
        # The box is a little larger than the axes, so that a line along an edge keeps its width.
        inside = self._axes.bbox.padded(1.5)
        options = {"clip_on": True, "clip_box": inside, "drawstyle": steps}
        self._draw(x, y, color=colour, lw=width, dashes=dashes, zorder=layer, **options)

    def upright(self, x: float) -> None:
        self.line([x, x], [self._y.low, self._y.high], "limit")

    def level(self, y: float) -> None:
        self.line([self._x.low, self._x.high], [y, y], "reference")

    def label(self, x: float, y: float, text: str) -> None:
        self._text(x, y, text, (2, -2), size=6.5)

    def intervals(self, x: Sequence[float], estimates: Sequence[Estimate]) -> None:
        y = np.array([each.value for each in estimates], dtype=float)
        ends = np.array([(each.low, each.high, None) for each in estimates], dtype=float)
        self._draw(np.repeat(x, 3), ends.ravel(), color=self._colours.soft, lw=2.2 if len(x) < 40 else 1)
        self._draw(x, y, color=self._colours.accent, lw=0, marker="o", ms=3.5 if len(x) < 40 else 2, zorder=6)

    def bars(self, x: Sequence[float], heights: Sequence[float], width: float, style: Style) -> None:
        corners_x = np.add.outer(x, np.array([-1, -1, 1, 1]) * width / 2)
        corners_y = np.outer(heights, [0, 1, 1, 0])
        colour = self._colours.accent if style == "main" else self._colours.soft
        self._axes.fill(corners_x.ravel(), corners_y.ravel(), color=colour, lw=0, clip_on=False)

    def points(self, points: Sequence[tuple[float, float, str]], *, rising: bool = False) -> None:
        """Lettered dots; close ones share a label. Beside a rising line, labels go below."""
        clusters: list[tuple[float, float, list[str]]] = []
        for x, y, letter in sorted(points):
            if not (self._x.low <= x <= self._x.high and self._y.low <= y <= self._y.high):
                continue
            self._draw([x], [y], marker="o", ms=5, mfc="white", mec=self._colours.accent, mew=1.3, zorder=7)
            near = (letters for *at, letters in clusters if self._distance(at, (x, y)) < _LABEL_REACH)
            if (letters := next(near, None)) is None:
                clusters.append((x, y, [letter]))
            else:
                letters.append(letter)
        for x, y, letters in clusters:
            across, up = self._on_page((x, y))
            above = up < 12 or not (rising or self._area[1] - up < 8)
            # The side on which the line is not, if the label fits there.
            width = 8 * len(letters) + 6
            right = across < width or (self._area[0] - across > width and (above or rising))
            offset = (5 if right else -5, 4 if above and (right or up < 12) else -11)
            align = "left" if right else "right"
            self._text(x, y, " ".join(letters), offset, ha=align, color=self._colours.ink, weight="bold")

    def svg(self) -> str:
        drawn = StringIO()
        self._figure.savefig(
            drawn, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
        return _for_embedding(drawn.getvalue())

    def _draw(self, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        style.setdefault("clip_on", False)
        (line,) = self._axes.plot(x, y, scalex=False, scaley=False, **style)
        if "clip_box" in style:
            line.set_clip_box(style["clip_box"])

    def _text(self, x: float, y: float, text: str, offset: tuple[float, float], **style: Any) -> None:
        across, up = self._on_page((x, y))
        place = ((across + offset[0]) / self._area[0], (up + offset[1]) / self._area[1])
        style.setdefault("color", self._colours.muted)
        self._axes.text(*place, text, transform=self._axes.transAxes, zorder=8, **style)

    def _on_page(self, point: Sequence[float]) -> tuple[float, float]:
        x, y = self._x, self._y
        across, up = (point[0] - x.low) / (x.high - x.low), (point[1] - y.low) / (y.high - y.low)
        return across * self._area[0], up * self._area[1]

    def _distance(self, one: Sequence[float], other: Sequence[float]) -> float:
        return float(np.hypot(*np.subtract(self._on_page(one), self._on_page(other))))


@contextmanager
def plotting(
    language: Language, colours: Palette, x: Axis, y: Axis, size: tuple[int, int] = HALF
) -> Iterator[Plot]:
    """Inside, the user's own matplotlib settings do not apply; afterwards they are as they were."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield Plot(language, colours, x, y, size)


def _round_ticks(axis: Axis, language: Language) -> list[tuple[float, str]]:
    values = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(axis.low, axis.high)
    step = float(values[1] - values[0])
    inside = [float(v) for v in values if axis.low - step / 1e6 <= v <= axis.high + step / 1e6]
    decimals = max(0, -int(np.floor(np.log10(step * (100 if axis.percent else 1)) + 1e-6)))
    show: Callable[[float, int], str] = language.share if axis.percent else language.number
    if not axis.percent and step >= 1000:
        divisor, suffix = next((10**n, s) for n, s in ((9, "B"), (6, "M"), (3, "k")) if step >= 10**n / 5)
        return [(value, f"{value / divisor:g}{suffix}" if value else "0") for value in inside]
    return [(value, show(round(value, 15), decimals)) for value in inside]


def _for_embedding(svg: str) -> str:
    """Lean, as WeasyPrint pays for every node, and with ids that no other chart on the page has."""
    svg = " ".join(svg[svg.index("<svg") :].split())
    svg = re.sub(r"</?g\b[^>]*>|<style.*?</style>", "", svg)
    svg = re.sub(r"(?<=\.\d\d)\d+(?= )", "", svg)
    svg = re.sub(r'(id="|url\(#|href="#)', rf"\g<1>c{crc32(svg.encode()):x}", svg)
    # matplotlib lays text out in its own font; anchors keep it in place in the document's.
    return svg.replace("'DejaVu Sans'", f"'{FAMILY}'").replace(
        "<svg ", '<svg aria-hidden="true" stroke-linejoin="round" '
    )
