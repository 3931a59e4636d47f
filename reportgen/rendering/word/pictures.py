"""The pictures of a Word file: charts, interval bars, the logo and the team's own. Lengths are in points."""

import re
import warnings
from base64 import b64decode
from dataclasses import replace
from io import BytesIO
from typing import Any, NamedTuple

from docx.shared import Pt
from docx.text.paragraph import Paragraph
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from reportgen.errors import DeliveryError, ReportgenError, listed
from reportgen.rendering.charts.artists import artist_of
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.drawing import Drawing
from reportgen.rendering.document import IntervalBar, Picture
from reportgen.rendering.palette import Palette
from reportgen.rendering.word.svg_pixels import svg_as_png
from reportgen.rendering.words.user_text import visible

_DPI = 240
_POINTS_PER_INCH, _POINTS_PER_PIXEL = 72, 0.75
_BAR_HEIGHT, _DOT = 10, 6
BAR_MARGIN = _DOT / 2
"""The room at each end of a bar's picture, which keeps a dot at the end of the scale whole."""


class Drawn(NamedTuple):
    content: bytes
    width: float
    height: float


def add_picture(paragraph: Paragraph, drawn: Drawn, description: str, room: tuple[float, float]) -> None:
    """Add the picture at its own size, or as much smaller as it takes to fit the room."""
    scale = min(1, room[0] / drawn.width, room[1] / drawn.height)
    size = Pt(scale * drawn.width), Pt(scale * drawn.height)
    inline: Any = paragraph.add_run().add_picture(BytesIO(drawn.content), *size)._inline
    # LibreOffice puts a gap around a picture that does not state one.
    inline.attrib.update({f"dist{side}": "0" for side in "TBLR"})
    inline.docPr.set("descr", visible(description))


def drawn_picture(picture: Picture) -> Drawn:
    """Copy only the pixels, since a logo is stored with whatever else its file held."""
    kind, _, encoded = picture.data_url.partition(",")
    try:
        file = svg_as_png(b64decode(encoded)) if "svg" in kind else b64decode(encoded)
        with Image.open(BytesIO(file), formats=("PNG", "JPEG")) as image:
            pixels = image.convert("RGB" if image.format != "PNG" else "RGBA")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise ReportgenError(
            f"The picture {listed([picture.description])} is damaged, so Word cannot show it. Save it as PNG."
        ) from None
    pixels.info.clear()
    pixels.save(content := BytesIO(), "PNG" if pixels.mode == "RGBA" else "JPEG", quality=92)
    width = picture.inches * _POINTS_PER_INCH if picture.inches else pixels.width * _POINTS_PER_PIXEL
    return Drawn(content.getvalue(), width, width * pixels.height / pixels.width)


def drawn_chart(chart: Chart) -> Drawn:
    """Draw a chart without its title, which stands above it as text that a reader can edit."""
    # matplotlib only warns of a character that no font has, and draws an empty box for it.
    with warnings.catch_warnings(record=True, action="always") as caught:
        drawn = _drawn_figure(replace(chart, title="").figure())
    said = " ".join(str(each.message) for each in caught)
    if missing := sorted({chr(int(code)) for code in re.findall(r"Glyph (\d+) ", said)}):
        raise DeliveryError(
            f"The charts of the Word file have no font for {listed(missing)}. For Chinese, install Noto Sans "
            "CJK SC (fonts-noto-cjk) and delete matplotlib's cache. Otherwise rename what has them."
        )
    return drawn


def drawn_sketch(drawing: Drawing) -> Drawn:
    width, height = (side / _POINTS_PER_INCH for side in drawing.size)
    figure = Figure((width, height), frameon=False)
    for mark in drawing.marks:
        x, y = (0.04 + 0.0092 * places for places in (drawing.x.place(mark.x), drawing.y.place(mark.y)))
        figure.add_artist(artist_of(replace(mark, x=x, y=y)))
    return _drawn_figure(figure)


def _drawn_figure(figure: Figure) -> Drawn:
    """Draw on a canvas, because `savefig` heeds the user's matplotlib settings and names its version."""
    figure.set_dpi(_DPI)
    canvas: Any = FigureCanvasAgg(figure)
    pixels, size = canvas.print_to_buffer()
    width, height = (side * _POINTS_PER_INCH / _DPI for side in size)
    return Drawn(_png(Image.frombytes("RGBA", size, pixels)), width, height)


def drawn_bar(bar: IntervalBar, width: float, look: str, colours: Palette) -> Drawn:
    """Draw an interval bar without its scale. `look` is the status or the kind of its row."""
    dot, span = {
        "fail": (colours.red, "#e0a9a9"),
        "muted": (colours.grey, colours.soft),
        **dict.fromkeys(("inconclusive", "advisory", "weak"), (colours.amber, "#e6c886")),
    }.get(look, (colours.met, colours.met_soft))
    # Pillow does not smooth edges, so the bar is drawn large and then reduced.
    zoom, middle = 8, _BAR_HEIGHT / 2
    image = Image.new("RGBA", (round(width * zoom), _BAR_HEIGHT * zoom), "#ffffff00")
    pen = ImageDraw.Draw(image)

    def box(low: float, high: float, top: float, bottom: float, spread: float = 0) -> list[float]:
        left, right = (BAR_MARGIN + place * (width - 2 * BAR_MARGIN) / 100 for place in sorted((low, high)))
        return [zoom * side for side in (left - spread, top, right + spread, bottom)]

    if bar.wanted and bar.mark is not None:
        pen.rectangle(box(bar.mark, 100 if bar.wanted == "above" else 0, 0, _BAR_HEIGHT), colours.met_tint)
    pen.rectangle(box(0, 100, _BAR_HEIGHT - 0.4, _BAR_HEIGHT), colours.grey)
    if bar.mark is not None:
        pen.rectangle(box(bar.mark, bar.mark, 0, _BAR_HEIGHT, 0.35), colours.ink)
    pen.rectangle(box(bar.low, bar.high, middle - 1.6, middle + 1.6), span)
    pen.ellipse(box(bar.value, bar.value, middle - _DOT / 2, middle + _DOT / 2, _DOT / 2), dot)
    return Drawn(_png(image.reduce(2)), width, _BAR_HEIGHT)


def _png(image: Image.Image) -> bytes:
    image.save(content := BytesIO(), "PNG")
    return content.getvalue()
