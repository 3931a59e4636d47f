"""A whole chart as a stand-alone matplotlib figure, laid out as it is on the page. Lengths are in points."""

import textwrap
from collections.abc import Sequence
from io import BytesIO
from math import ceil
from pathlib import Path
from typing import Any
from unicodedata import category

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, get_font, get_font_names
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox, TransformedBbox

from reportgen.rendering.charts.artists import artist_of
from reportgen.rendering.charts.drawing import EM, LABEL_GAP, LABEL_SIZE, Drawing, Key, Label, Mark
from reportgen.rendering.fonts import FALLBACK_FAMILIES, FONT_PATHS

_POINTS_PER_INCH = 72
_TITLE, _CAPTION, _LABEL = 1.04 * EM, 0.85 * EM, LABEL_SIZE * EM
"""The font sizes of the title, of the axis titles and legend, and of the ticks and names."""
_LINE_HEIGHT = 1.35
_GAP = LABEL_GAP * _LABEL + 1.5
"""The space between the axes and their ticks, which keeps the two ticks at the corner apart."""
_BORDER = 6
_RIGHT_MARGIN = 2.2 * EM
_KEY_WIDTH = 3.2 * _CAPTION
"""The room that a legend entry takes beyond its text."""


class _NotebookFigure(Figure):
    """A figure that a notebook shows by itself. A plain one is shown only once pyplot has been used."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(picture := BytesIO(), format="png", dpi=200)
        return picture.getvalue(), {"width": round(120 * self.get_figwidth())}


def whole_figure(drawing: Drawing, title: str, x_title: str, y_title: str, legend: Sequence[Key]) -> Figure:
    """Return a figure whose axes have the drawing's size, with just enough room around them for the text."""
    (width, height), colours = drawing.size, drawing.colours
    y_ticks = [label.text for label in drawing.labels if label.kind == "y-tick"]
    left = _BORDER + max((_width(text, _LABEL) for text in y_ticks), default=0) + _GAP
    full_width = left + width + _RIGHT_MARGIN
    room = full_width - 2 * _BORDER

    title = _wrapped(title, room, _TITLE, "bold")
    x_title, y_title = _wrapped(x_title, width, _CAPTION), _wrapped(y_title, room, _CAPTION)
    columns = _legend_columns(legend, room)
    above = _BORDER + _height(title, _TITLE) + _height(y_title, _CAPTION) + 1.2 * EM
    below = _GAP + _LINE_HEIGHT * _LABEL + _height(x_title, _CAPTION) + _BORDER
    below += ceil(len(legend) / columns) * 1.5 * _CAPTION
    full_height = above + height + below

    inches = (full_width / _POINTS_PER_INCH, full_height / _POINTS_PER_INCH)
    figure = _NotebookFigure(inches, dpi=200, facecolor="white", frameon=True)
    figure.set_layout_engine("none")
    area = (left / full_width, below / full_height, width / full_width, height / full_height)
    axes = figure.add_axes(area, frameon=False)
    _draw_marks(axes, drawing)
    _draw_ticks(axes, drawing)
    for label in drawing.labels:
        if label.kind not in ("x-tick", "y-tick") and label.shown != "narrow":
            _draw_label(axes, label, drawing)

    corner = (_BORDER / full_width, 1 - _BORDER / full_height)
    figure.suptitle(
        title, x=corner[0], y=corner[1], ha="left", va="top", **_style(title, _TITLE, colours.ink, "bold")
    )
    axes.set_xlabel(x_title, labelpad=3, loc="center", **_style(x_title, _CAPTION, colours.muted))
    # The upright axis has its title above it, where it reads without turning the head.
    axes.set_ylabel(y_title, rotation=0, **_style(y_title, _CAPTION, colours.muted))
    axes.yaxis.label.set(horizontalalignment="left", verticalalignment="bottom")
    axes.yaxis.set_label_coords((_BORDER - left) / width, 1 + 0.9 * EM / height)
    if legend:
        _draw_legend(figure, legend, columns, colours.muted)
    return figure


def _draw_marks(axes: Axes, drawing: Drawing) -> None:
    for set_scale, axis in ((axes.set_xscale, drawing.x), (axes.set_yscale, drawing.y)):
        if axis.linear_below:
            set_scale("asinh", linear_width=axis.linear_below)
    axes.set(xlim=(drawing.x.low, drawing.x.high), ylim=(drawing.y.low, drawing.y.high))
    # Lines are cut off just outside the axes, so that one along the edge keeps its full width.
    edge = TransformedBbox(Bbox.unit().padded(*(1.5 / np.array(drawing.size))), axes.transAxes)
    for mark in drawing.marks:
        artist = axes.add_artist(artist_of(mark))
        artist.set(clip_box=edge, clip_on=mark.shape != "dots")


def _draw_ticks(axes: Axes, drawing: Drawing) -> None:
    axes.grid(False)
    axes.minorticks_off()
    axes.tick_params(length=0, pad=_GAP, labelleft=True, labelbottom=True, labelright=False, labeltop=False)
    for axis, kind in ((axes.xaxis, "x-tick"), (axes.yaxis, "y-tick")):
        ticks = [label for label in drawing.labels if label.kind == kind]
        places = [tick.x if kind == "x-tick" else tick.y for tick in ticks]
        axis.set_ticks(places, [_printable(tick.text) for tick in ticks])
        for text in axis.get_ticklabels():
            text.set(**_style(text.get_text(), _LABEL, drawing.colours.muted))


def _draw_label(axes: Axes, label: Label, drawing: Drawing) -> None:
    text, colours, (right, up) = _printable(label.text), drawing.colours, label.side
    colour = {"operating": colours.accent, "name": colours.ink}.get(label.kind, colours.muted)
    axes.annotate(
        text,
        (label.x, label.y),
        (label.offset[0] * _LABEL, label.offset[1] * _LABEL),
        textcoords="offset points",
        ha=("right", "center", "left")[right + 1],
        va=("top", "center_baseline", "bottom")[up + 1],
        bbox={"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 0.5},
        annotation_clip=False,
        zorder=10,
        **_style(text, _LABEL, colour, "bold" if label.kind == "operating" else "normal"),
    )


def _draw_legend(figure: Figure, keys: Sequence[Key], columns: int, colour: str) -> None:
    legend = figure.legend(
        [_sample(key) for key in keys],
        [_printable(key.name) for key in keys],
        loc="lower center",
        ncols=columns,
        fontsize=_CAPTION,
        frameon=False,
        numpoints=1,
        markerscale=1,
        handlelength=1.7,
        handletextpad=0.4,
        columnspacing=1.0,
        labelspacing=0.3,
        borderpad=0,
        borderaxespad=_BORDER / _CAPTION,
    )
    for text in legend.get_texts():
        text.set(**_style(text.get_text(), _CAPTION, colour))


def _sample(key: Key) -> Artist:
    """Return the artist that stands for a key in the legend."""
    nowhere, pen = np.empty(0), key.pen
    if key.shape == "line":
        return artist_of(Mark("line", nowhere, nowhere, pen))
    marker, size, edge = {"dot": ("o", 4.5, 0), "box": ("s", 6, 0), "upright": ("|", 7, pen.width)}[key.shape]
    return Line2D(
        [],
        [],
        color=pen.colour,
        linestyle="none",
        marker=marker,
        fillstyle="full",
        markersize=size,
        markeredgewidth=edge,
    )


def _legend_columns(keys: Sequence[Key], room: float) -> int:
    widths = [_width(key.name, _CAPTION) + _KEY_WIDTH for key in keys]
    return max(1, len(keys) if sum(widths) <= room else int(room // max(widths)))


def _style(text: str, size: float, colour: str, weight: str = "normal") -> dict[str, Any]:
    """Return the properties of a text. A name such as "$5_to_$9" must not be read as a formula."""
    return {
        "fontproperties": _font(text, size, weight),
        "color": colour,
        "parse_math": False,
        "usetex": False,
    }


def _font(text: str, size: float, weight: str) -> FontProperties:
    """Return the report's typeface if it has every character of the text, and else the system's fonts.

    The typeface is named by its file, because registering it would change matplotlib for the whole process.
    A font that is named by its file cannot fall back on another for single characters.
    """
    own = get_font(FONT_PATHS[weight])
    if all(own.get_char_index(ord(char)) for char in text if char != "\n"):
        return FontProperties(fname=Path(FONT_PATHS[weight]), size=size)
    installed = [family for family in FALLBACK_FAMILIES if family in get_font_names()]
    # DejaVu Sans comes with matplotlib, and has Hebrew and Arabic.
    return FontProperties(family=[*installed, "DejaVu Sans"], style="normal", weight=weight, size=size)


def _printable(text: str) -> str:
    """Return the text with its control characters spelled out, since no font has a shape for them."""
    return "".join(ascii(char)[1:-1] if category(char) in ("Cc", "Cs") else char for char in text)


def _width(text: str, size: float, weight: str = "normal") -> float:
    """Return a text's width, with a little to spare for letters that are widened to whole pixels."""
    text = _printable(text)
    return 1.05 * text_to_path.get_text_width_height_descent(text, _font(text, size, weight), ismath=False)[0]


def _height(text: str, size: float) -> float:
    return len(text.splitlines()) * _LINE_HEIGHT * size


def _wrapped(text: str, room: float, size: float, weight: str = "normal") -> str:
    """Break a text into lines that fit. matplotlib's own wrapping needs spaces, and Chinese has none."""
    text = _printable(text)
    for most_characters in range(len(text), 1, -1):
        lines = textwrap.wrap(text, most_characters)
        if all(_width(line, size, weight) <= room for line in lines):
            return "\n".join(lines)
    return text
