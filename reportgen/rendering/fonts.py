"""The one typeface. Scripts that it lacks come from the system's fonts."""

from base64 import b64encode
from functools import cache
from io import BytesIO
from pathlib import Path

from font_source_sans_pro import font_files_otf, font_files_ttf

FAMILY = "Report Sans"
_FACES = {"normal": "SourceSansPro", "bold": "SourceSansProSemibold"}


def font_files() -> dict[str, str]:
    """`file:` URLs by weight, for the PDF."""
    return {weight: Path(font_files_ttf[name]).as_uri() for weight, name in _FACES.items()}


def embedded_fonts() -> dict[str, str]:
    """`data:` URLs by weight, for a page that stands alone."""
    return {weight: _as_woff(font_files_otf[name]) for weight, name in _FACES.items()}


@cache
def _as_woff(path: str) -> str:
    """Table by table, as bytes: saving a TTFont would load the code that understands each."""
    from fontTools.ttLib.sfnt import SFNTReader, SFNTWriter

    font, packed = SFNTReader(BytesIO(Path(path).read_bytes())), BytesIO()
    woff = SFNTWriter(packed, font.numTables, font.sfntVersion, "woff")
    for tag in font.tables:
        woff[tag] = font[tag]
    woff.close()
    return f"data:font/woff;base64,{b64encode(packed.getvalue()).decode()}"
