"""A chart's marks as an SVG that a page can stretch to any width."""

# The argument name `rgbFace` is matplotlib's, whose SVG renderer has no type hints.
# ruff: noqa: N803
# mypy: allow-untyped-calls

import re
from dataclasses import replace
from io import StringIO

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform, Transform
from matplotlib.typing import ColorType

from reportgen.rendering.charts.artists import artist_of
from reportgen.rendering.charts.drawing import Drawing

_TOLERANCE = 0.25
"""How far a simplified line may stray from the true one, in points."""


def marks_as_svg(drawing: Drawing, margin: tuple[float, float]) -> str:
    """Draw the marks with a margin across and up, in points, which keeps a dot on the edge whole.

    The artists are drawn without the Figure and Axes that `Chart.figure()` puts them in. Those would show
    nothing here, and importing and making them adds a tenth to the time of a small report.
    """
    (width, height), (across, up) = drawing.size, margin
    renderer = _PathRenderer(width, height, written := StringIO())
    for mark in sorted(drawing.marks, key=lambda mark: mark.pen.layer):
        x, y = drawing.x.place(mark.x) * width / 100, drawing.y.place(mark.y) * height / 100
        artist_of(replace(mark, x=x, y=y)).draw(renderer)
    renderer.finalize()
    # Only the paths are kept. matplotlib's own frame has a date, ids that would repeat from chart to chart,
    # and a style rule that would apply to the whole page.
    paths = "".join(re.findall(r"<path .*?/>", written.getvalue(), flags=re.DOTALL))
    paths = re.sub(r"(\.\d\d)\d+", r"\1", " ".join(paths.split()))
    box = f"{-across:g} {-up:g} {width + 2 * across:g} {height + 2 * up:g}"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" aria-hidden="true" viewBox="{box}" '
        f'preserveAspectRatio="none" stroke-linejoin="round">{paths}</svg>'
    )


class _PathRenderer(RendererSVG):
    """matplotlib's SVG renderer, made to write each artist as one path. WeasyPrint is slow on many."""

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: ColorType | None = None
    ) -> None:
        simplified = Path(path.vertices, path.codes)
        simplified.should_simplify, simplified.simplify_threshold = True, _TOLERANCE
        super().draw_path(gc, simplified, transform, rgbFace)

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: ColorType | None = None,
    ) -> None:
        """Draw each dot as a very short line with round ends. A stretched circle would become an oval."""
        centres = trans.transform(path.vertices)
        centres = centres[np.isfinite(centres).all(axis=1)]
        ends = np.stack([centres, centres + np.array([0.02, 0])], axis=1).reshape(-1, 2)
        strokes = Path(ends, np.tile([Path.MOVETO, Path.LINETO], len(centres)))
        strokes.should_simplify = False
        gc.set_foreground(rgbFace or "none")
        gc.set_linewidth(np.ptp(marker_trans.transform(marker_path.vertices)))
        gc.set_capstyle("round")
        gc.set_joinstyle("round")
        super().draw_path(gc, strokes, IdentityTransform())
