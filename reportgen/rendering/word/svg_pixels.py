"""Draw an SVG as a PNG, since many programs cannot show an SVG in a Word file."""

import re

from lxml import etree
from resvg_py import svg_to_bytes

from reportgen.rendering.fonts import FONT_PATHS

_LONGEST_SIDE = 1200
_FAMILY = "Source Sans Pro"
_WITHIN_THE_FILE = re.compile(r"#|data:[\w.+-]+/[\w.+-]+[^,]*,")


def svg_as_png(svg: bytes) -> bytes:
    """Raise a SyntaxError or a ValueError if the SVG cannot be drawn."""
    root = etree.fromstring(svg, etree.XMLParser(resolve_entities="internal"))
    # resvg would read any local file that a picture in the SVG names.
    for element in root.iter(etree.Element):
        for name, value in element.items():
            if etree.QName(name).localname == "href" and not _WITHIN_THE_FILE.match(value):
                del element.attrib[name]
    return svg_to_bytes(
        etree.tostring(root, encoding="unicode"),
        width=_LONGEST_SIDE,
        height=_LONGEST_SIDE,
        dpi=96,
        font_files=[str(path) for path in FONT_PATHS.values()],
        font_family=_FAMILY,
        serif_family=_FAMILY,
        sans_serif_family=_FAMILY,
    )
