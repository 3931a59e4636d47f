"""A drawing on two axes, as SVG. Styles differ in dashes as well as colour, so it survives greyscale."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from math import ceil, dist, floor, isfinite, log10
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike

from reportgen.language import Language
from reportgen.rendering.exhibits import Chart, Key, Style
from reportgen.rendering.fonts import FAMILY
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.stats.arrays import Floats

HALF = (240, 138)
WIDE = (500, 124)
"""Sizes in points."""

_LEFT, _RIGHT, _TOP, _BOTTOM = 30, 12, 7, 15
_LABEL_REACH = 11


@dataclass(frozen=True)
class Axis:
    low: float = 0.0
    high: float = 1.0
    percent: bool = True
    ticks: Sequence[tuple[float, str]] = ()
    """Unset: round numbers."""


class Plot:
    """What is given a name enters the legend."""

    def __init__(self, words: Wording, x: Axis, y: Axis, size: tuple[int, int] = HALF) -> None:
        self._words, self._colours, self._x, self._y, self._size = words, words.colours, x, y, size
        self._width, self._height = size[0] - _LEFT - _RIGHT, size[1] - _TOP - _BOTTOM
        self._legend: list[Key] = []
        self._lines: list[tuple[int, str]] = []
        self._marks: list[str] = []
        for value, label in x.ticks or _round_ticks(x, words.language):
            self._text(value, y.low, label, (0, 11), "middle")
        for value, label in y.ticks or _round_ticks(y, words.language):
            self._text(x.low, value, label, (-4, 2.6), "end")
            self._stroke([x.low, x.high], [value, value], self._colours.rule, 0.5)
        self._stroke([x.low, x.high], [y.low, y.low], self._colours.grey, 0.7)

    def line(self, x: ArrayLike, y: ArrayLike, style: Style, name: str = "") -> None:
        stroke = {
            "main": (self._colours.accent, 1.7, "none", 5),
            "second": (self._colours.ink, 1.0, "4 2", 4),
            "third": (self._colours.soft, 1.7, "none", 3),
            "fourth": (self._colours.muted, 1.2, "1.2 1.4", 3),
            "reference": (self._colours.grey, 1.0, "1 2", 2),
            "faint": (self._colours.rule, 0.7, "none", 1),
            "limit": (self._colours.muted, 0.7, "none", 2),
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

    def label(self, x: float, y: float, text: str) -> None:
        self._text(x, y, text, (2, 2), "start", 'font-size="6.5"')

    def intervals(self, x: Sequence[float], estimates: Sequence[Estimate], name: str = "") -> None:
        for place, each in zip(x, estimates, strict=True):
            ends = np.array([each.low, each.high], dtype=float)
            self._stroke([place, place], ends, self._colours.soft, 2.2 if len(x) < 40 else 1)
            if each.value is not None:
                self._dot(place, each.value, 1.5 if len(x) < 40 else 0.6, self._colours.accent)
        self.key("dot", name)
        self.key("range", name and self._words.say("95% interval"))

    def bars(self, x: ArrayLike, heights: Floats, width: float, style: Style, name: str) -> None:
        colour = self._colours.accent if style == "main" else self._colours.soft
        thickness = width / (self._x.high - self._x.low) * self._width
        self._stroke(np.repeat(x, 3), np.outer(heights, [0, 1, np.nan]).ravel(), colour, thickness)
        self.key(f"{style} block", name)

    def points(self, points: Sequence[tuple[float, float, str]], *, rising: bool = False) -> None:
        """Lettered dots; close ones share a label. Beside a rising line, labels go below."""
        clusters: dict[tuple[float, float], list[str]] = {}
        for x, y, letter in sorted(points):
            if self._x.low <= x <= self._x.high and self._y.low <= y <= self._y.high:
                self._dot(x, y, 2.5, "white")
                near = (at for at in clusters if dist(self._on_page(*at), self._on_page(x, y)) < _LABEL_REACH)
                clusters.setdefault(next(near, (x, y)), []).append(letter)
        for (x, y), letters in clusters.items():
            across, down = self._on_page(x, y)
            is_low = self._height - down < 12
            above = is_low or not (rising or down < 8)
            # The side on which the line is not, if the label fits there.
            width = 8 * len(letters) + 6
            right = across < width or (self._width - across > width and (above or rising))
            offset = (5 if right else -5, -4 if above and (right or is_low) else 11)
            style = f'font-weight="bold" fill="{self._colours.ink}"'
            self._text(x, y, " ".join(letters), offset, "start" if right else "end", style)

    def chart(self, title: str, x_title: str, y_title: str, note: str = "") -> Chart:
        # The clip is a little larger than the axes, so that a line on an edge keeps its width.
        box = f'<path d="M-1.5-1.5h{self._width + 3}v{self._height + 3}H-1.5z"/>'
        lines = "".join(path for _layer, path in sorted(self._lines))
        clip = f"c{crc32((title + lines).encode()):x}"
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg" aria-hidden="true" stroke-linejoin="round" '
            f'viewBox="{-_LEFT} {-_TOP} {self._size[0]} {self._size[1]}" fill="{self._colours.muted}" '
            f'font-family="{FAMILY}" font-size="8"><clipPath id="{clip}">{box}</clipPath>'
            f'<g fill="none" clip-path="url(#{clip})">{lines}</g>{"".join(self._marks)}</svg>'
        )
        return Chart(title, x_title, y_title, svg, self._legend, note)

    def _stroke(
        self, x: ArrayLike, y: ArrayLike, colour: str, width: float, dashes: str = "none", layer: int = 0
    ) -> None:
        """NaN lifts the pen."""
        path, is_down = "", False
        for across, down in map(self._on_page, np.ravel(x), np.ravel(y)):
            if is_drawn := isfinite(across + down):
                path += f"{'L' if is_down else 'M'}{across:.1f} {down:.1f}"
            is_down = is_drawn
        style = f'stroke="{colour}" stroke-width="{width:.3g}" stroke-dasharray="{dashes}"'
        self._lines.append((layer, f'<path d="{path}" {style}/>'))

    def _dot(self, x: float, y: float, radius: float, fill: str) -> None:
        across, down = self._on_page(x, y)
        style = f'fill="{fill}" stroke="{self._colours.accent}" stroke-width="1.2"'
        self._marks.append(f'<circle cx="{across:.1f}" cy="{down:.1f}" r="{radius}" {style}/>')

    def _text(self, x: float, y: float, text: str, by: Sequence[float], anchor: str, style: str = "") -> None:
        across, down = np.add(self._on_page(x, y), by)
        place = f'x="{across:.1f}" y="{down:.1f}" text-anchor="{anchor}"'
        self._marks.append(f"<text {place} {style}>{escape(text)}</text>")

    def _on_page(self, x: float, y: float) -> tuple[float, float]:
        across = (x - self._x.low) / (self._x.high - self._x.low)
        return across * self._width, (self._y.high - y) / (self._y.high - self._y.low) * self._height


def _round_ticks(axis: Axis, language: Language) -> list[tuple[float, str]]:
    least = (axis.high - axis.low) / 5
    step = next(size for n in (1, 2, 5, 10) if (size := n * 10.0 ** floor(log10(least))) >= least * 0.999)
    values = [n * step for n in range(ceil(axis.low / step - 1e-6), floor(axis.high / step + 1e-6) + 1)]
    if not axis.percent and step >= 1000:
        divisor, suffix = next((10**n, s) for n, s in ((9, "B"), (6, "M"), (3, "k")) if step >= 10**n / 5)
        return [(value, f"{value / divisor:g}{suffix}" if value else "0") for value in values]
    decimals = max(0, -floor(log10(step * (100 if axis.percent else 1)) + 1e-6))
    show = language.share if axis.percent else language.number
    return [(value, show(round(value, 15), decimals)) for value in values]
