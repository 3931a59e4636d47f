"""The house style, and the plain data that says what a chart shows. Nothing here needs matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.palette import Palette
from reportgen.stats.arrays import Floats

EM = 9.6
"""The size of the report's body text on paper, in points."""
LABEL_SIZE = 0.82
"""The size of ticks and of names at points, in ems. It is the same in chart.css."""
LABEL_GAP = 0.5
"""The space between a label and the point that it belongs to, in ems of the label's own text."""

Style = Literal["main", "second", "third", "fourth", "reference", "faint", "limit", "thin"]
SERIES_STYLES: tuple[Style, ...] = ("main", "second", "third", "fourth")


@dataclass(frozen=True)
class Pen:
    """How a mark looks. Lengths are in points, and a higher layer is drawn over a lower one."""

    colour: str
    width: float = 0.0
    dashes: tuple[float, ...] = ()
    layer: int = 0
    opacity: float = 1.0


def line_pens(colours: Palette) -> dict[Style, Pen]:
    """Return the pen of each line style. Series differ in dashes too, so they can be told apart in grey."""
    return {
        "main": Pen(colours.accent, 2.0, layer=5),
        "second": Pen(colours.muted, 1.3, (4, 2.5), layer=4),
        "third": Pen(colours.soft, 2.0, (8, 1.8), layer=3),
        "fourth": Pen(colours.ink, 1.2, (1.2, 1.6), layer=3),
        "reference": Pen(colours.grey, 1.1, (1.2, 2.2), layer=2),
        "faint": Pen(colours.rule, 0.7, layer=1),
        "limit": Pen(colours.ink, 0.7, layer=2),
        "thin": Pen(colours.accent, 0.9, layer=5),
    }


@dataclass(frozen=True)
class Mark:
    """A line, a set of dots or a set of filled boxes, in the units of the axes.

    NaN breaks a line and leaves out a dot. For boxes, each row of `x` and `y` holds the corners of one box.
    """

    shape: Literal["line", "dots", "boxes"]
    x: Floats
    y: Floats
    pen: Pen
    name: str = ""


@dataclass(frozen=True)
class Label:
    """Text that stands next to a point, which is given in the units of the axes."""

    text: str
    x: float
    y: float
    side: tuple[int, int]
    """The direction from the point to the text: (1, 0) is to the right, and (-1, 1) is above on the left."""
    kind: Literal["x-tick", "y-tick", "beside", "bar", "name", "operating"]
    shown: Literal["always", "wide", "narrow"] = "always"
    """The screens that show this label. Paper and the stand-alone figure count as wide."""

    @property
    def offset(self) -> tuple[float, float]:
        """The step right and up from the point to the text's nearest edge, in ems of the label's own text."""
        right, up = self.side
        if self.kind == "bar":
            return 0, 0
        # A name that is straight beside its dot needs more of a gap to clear it than one at a corner.
        gap = 1.6 * LABEL_GAP if self.kind in ("name", "operating") and not (right and up) else LABEL_GAP
        return right * gap, 0.8 * up * gap


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    name: str
    shape: Literal["line", "upright", "dot", "box"]
    pen: Pen


@dataclass(frozen=True)
class Drawing:
    """The area between a chart's axes, with the marks and labels that are placed by those axes."""

    x: Axis
    y: Axis
    size: tuple[int, int]
    """The width and height on paper, in points."""
    colours: Palette
    marks: Sequence[Mark]
    labels: Sequence[Label] = ()

    @property
    def height_in_ems(self) -> float:
        return round(self.size[1] / EM, 1)
