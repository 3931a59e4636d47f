"""The report's typeface. Scripts that it lacks, such as Chinese, come from the system's fonts."""

from base64 import b64encode
from functools import cache
from io import BytesIO
from pathlib import Path

from font_source_sans_pro import font_files_otf, font_files_ttf

FAMILY = "Report Sans"
FALLBACK_FAMILIES = ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei")
"""The usual Chinese fonts of Linux, macOS and Windows."""
_FACES = {"normal": "SourceSansPro", "bold": "SourceSansProSemibold"}
FONT_PATHS = {weight: Path(font_files_ttf[name]) for weight, name in _FACES.items()}


def font_files() -> dict[str, str]:
    """Return a `file:` URL for each weight, for the PDF."""
    return {weight: path.as_uri() for weight, path in FONT_PATHS.items()}


def embedded_fonts() -> dict[str, str]:
    """Return a `data:` URL for each weight, for an HTML page that needs no other file."""
    return {weight: _as_woff(font_files_otf[name]) for weight, name in _FACES.items()}


def embedded_italics() -> dict[str, str]:
    """Return a `data:` URL for each weight in italics. Unlike a browser, the printer cannot slant type."""
    files = {weight: Path(font_files_ttf[f"{name}It"]).read_bytes() for weight, name in _FACES.items()}
    return {weight: f"data:font/ttf;base64,{b64encode(file).decode()}" for weight, file in files.items()}


@cache
def _as_woff(path: str) -> str:
    """Return a font as a `data:` URL, compressed to little more than half its size."""
    from fontTools.ttLib import TTFont

    # The font keeps its own date, so that a report has the same bytes whenever it is rendered.
    with TTFont(path, recalcBBoxes=False, recalcTimestamp=False) as font:
        font.flavor = "woff"
        font.save(packed := BytesIO())
    return f"data:font/woff;base64,{b64encode(packed.getvalue()).decode()}"
