"""A finished chart, ready for a page or to be drawn as a stand-alone figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from reportgen.rendering.charts.drawing import Drawing, Key

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Sketch:
    """A tiny chart without text, for a table cell."""

    drawing: Drawing

    @cached_property
    def svg(self) -> str:
        from reportgen.rendering.charts.svg import marks_as_svg

        return marks_as_svg(self.drawing, margin=(2, 2))


@dataclass(frozen=True, eq=False)
class Chart:
    """What `Plot.chart` returns. It imports matplotlib only when it is drawn, since the import is slow."""

    title: str
    x_title: str
    y_title: str
    drawing: Drawing
    legend: Sequence[Key] = ()
    note: str = ""
    name: str = ""
    """The chart's name in `report.omit` and in `Report.figures()`."""

    @cached_property
    def svg(self) -> str:
        """The marks without any text. chart.html stretches them to the page's width and adds the text."""
        from reportgen.rendering.charts.svg import marks_as_svg

        # The margin is 3% of the width and 5% of the height, which chart.css allows for.
        width, height = self.drawing.size
        return marks_as_svg(self.drawing, margin=(0.03 * width, 0.05 * height))

    def figure(self) -> "Figure":
        """Return a new matplotlib figure of the whole chart. The note is left for the caller's caption."""
        from reportgen.rendering.charts.figure import whole_figure

        return whole_figure(self.drawing, self.title, self.x_title, self.y_title, self.legend)
