"""Marks as matplotlib artists, for the page and the stand-alone figure alike.

Each property is given outright, so that a user's rcParams do not change a report. `rc_context` cannot do that
job: it swaps settings that all threads share.
"""

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from reportgen.rendering.charts.drawing import Mark


def artist_of(mark: Mark) -> Artist:
    """Return one artist for the whole mark, however many points or boxes it has."""
    artist = {"line": _line, "dots": _dots, "boxes": _boxes}[mark.shape](mark)
    artist.set(zorder=mark.pen.layer, label=mark.name, path_effects=[], sketch_params=None)
    return artist


def _line(mark: Mark) -> Artist:
    pen = mark.pen
    # Unless told not to, matplotlib measures dashes in line widths. A pen measures them in points.
    unit = pen.width if rcParams["lines.scale_dashes"] else 1
    return Line2D(
        mark.x,
        mark.y,
        color=pen.colour,
        linewidth=pen.width,
        linestyle=(0, tuple(length / unit for length in pen.dashes)) if pen.dashes else "solid",
        marker="none",
        solid_capstyle="butt",
        dash_capstyle="butt",
        solid_joinstyle="round",
        dash_joinstyle="round",
    )


def _dots(mark: Mark) -> Artist:
    return Line2D(
        mark.x,
        mark.y,
        linestyle="none",
        marker="o",
        fillstyle="full",
        markersize=mark.pen.width,
        markerfacecolor=mark.pen.colour,
        markeredgewidth=0,
    )


def _boxes(mark: Mark) -> Artist:
    outlines = Path.make_compound_path_from_polys(np.stack([mark.x, mark.y], axis=-1))
    return PathPatch(outlines, facecolor=(mark.pen.colour, mark.pen.opacity), edgecolor="none", linewidth=0)
