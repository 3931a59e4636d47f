"""The company's styles, from the `reference.docx` in a templates folder.

Only the look of its paragraph and character styles is read, into XML that a bundle or a policy can keep as
text. So none of the file's words, pictures, macros, links or authors go anywhere.
"""

import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from lxml import etree

from reportgen.errors import ReportgenError

MAX_XML_BYTES = 5_000_000
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
# The properties are in the order that Word requires.
_PROPERTIES = {
    "pPr": (
        *("keepNext", "keepLines", "pageBreakBefore", "widowControl", "pBdr", "shd", "tabs", "spacing"),
        *("ind", "contextualSpacing", "jc", "outlineLvl"),
    ),
    "rPr": (
        *("rFonts", "b", "bCs", "i", "iCs", "caps", "smallCaps"),
        *("color", "spacing", "sz", "szCs", "u", "shd"),
    ),
}
_STRUCTURE = ("keepNext", "tabs", "outlineLvl")
"""The properties that stay ours, because the contents and the page breaks rest on them."""
_SIDES = ("top", "left", "bottom", "right")
_THEME_FONTS = {"asciiTheme": "ascii", "hAnsiTheme": "hAnsi", "eastAsiaTheme": "eastAsia", "cstheme": "cs"}
_DEEPEST_INHERITANCE = 20

_Look = dict[tuple[str, str], Any]
"""The elements of a style's properties, by their group and tag."""


def read_styles(path: Path) -> str:
    """Return the styles of a Word file, each complete with what it inherits."""
    try:
        with ZipFile(path) as archive:
            styles = _part(archive, "word/styles.xml")
            has_theme = "word/theme/theme1.xml" in archive.namelist()
            fonts = _theme_fonts(_part(archive, "word/theme/theme1.xml")) if has_theme else {}
    except (BadZipFile, EOFError, KeyError, RuntimeError, SyntaxError, ValueError, zlib.error):
        raise ReportgenError(
            f"{path}: not a Word file with styles of at most {MAX_XML_BYTES:,} bytes. Save it from Word as "
            ".docx, without a password."
        ) from None
    except OSError as error:
        raise ReportgenError(f"{path}: {error.strerror}. Check the file's permissions.") from None
    kept = etree.Element(f"{_W}styles", nsmap={"w": _W.strip("{}")})
    for name, look in _looks(styles, fonts):
        etree.SubElement(style := etree.SubElement(kept, f"{_W}style"), f"{_W}name", {f"{_W}val": name})
        _set_look(style, look)
    return str(etree.tostring(kept, encoding="unicode"))


def restyle(ours: Any, stored: str) -> None:
    """Give each of our styles the look of the stored one of the same name, which is filtered once more."""
    try:
        theirs = dict(_looks(_parsed(stored.encode()), {}))
    except (SyntaxError, ValueError):
        raise ReportgenError(
            "The stored styles of reference.docx are damaged. Name the templates folder again."
        ) from None
    for style in ours.iterfind(f"{_W}style"):
        if (look := theirs.get(_name(style))) is not None:
            structure = {("pPr", tag): style.find(f"{_W}pPr/{_W}{tag}") for tag in _STRUCTURE}
            _set_look(style, look | structure)


def _part(archive: ZipFile, name: str) -> Any:
    if archive.getinfo(name).file_size > MAX_XML_BYTES:
        raise ValueError(name)
    with archive.open(name) as file:
        return _parsed(file.read(MAX_XML_BYTES))


def _parsed(xml: bytes) -> Any:
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True))
    # No Word file has a document type, whose entities could name other files.
    if root.getroottree().docinfo.doctype or root.tag not in (f"{_W}styles", f"{_A}theme"):
        raise ValueError(root.tag)
    return root


def _theme_fonts(theme: Any) -> dict[str, str]:
    """Return the typeface that each of the names such as `majorHAnsi` stands for."""
    scripts = {"Ascii": "latin", "HAnsi": "latin", "EastAsia": "ea", "Bidi": "cs"}
    return {
        role + script: font.get("typeface", "")
        for role in ("major", "minor")
        for script, tag in scripts.items()
        for font in theme.iterfind(f".//{_A}{role}Font/{_A}{tag}")
    }


def _looks(styles: Any, fonts: Mapping[str, str]) -> Iterator[tuple[str, _Look]]:
    every = [
        each for each in styles.iterfind(f"{_W}style") if each.get(f"{_W}type") not in ("table", "numbering")
    ]
    by_id = {each.get(f"{_W}styleId"): each for each in every}
    defaults = styles.findall(f"{_W}docDefaults/*")
    for style in every:
        lineage = [style]
        while (
            len(lineage) < _DEEPEST_INHERITANCE and (base := _value(lineage[0], "basedOn")) in by_id and base
        ):
            lineage.insert(0, by_id[base])
        look: _Look = {}
        for source in lineage if style.get(f"{_W}type") == "character" else [*defaults, *lineage]:
            _inherit(look, source, fonts)
        yield _name(style), look


def _inherit(look: _Look, source: Any, fonts: Mapping[str, str]) -> None:
    for group, tags in _PROPERTIES.items():
        for found in source.iterfind(f"{_W}{group}/*"):
            if (tag := found.tag.removeprefix(_W)) in tags and tag not in _STRUCTURE:
                # These are inherited attribute by attribute, and all others as a whole.
                earlier = look.get((group, tag)) if tag in ("rFonts", "spacing", "ind") else None
                attributes = (dict(earlier.attrib) if earlier is not None else {}) | _attributes(found, fonts)
                look[group, tag] = copy = etree.Element(found.tag, attributes)
                for side in (each for name in _SIDES for each in found.iterfind(_W + name)):
                    etree.SubElement(copy, side.tag, _attributes(side, fonts))


def _attributes(found: Any, fonts: Mapping[str, str]) -> dict[str, str]:
    """Return Word's own attributes, with the theme's typefaces by name. A theme's colour is stated anyway."""
    own = {
        name: value for name, value in found.items() if name.startswith(_W) and "theme" not in name.lower()
    }
    named = {_W + plain: fonts.get(found.get(_W + themed)) for themed, plain in _THEME_FONTS.items()}
    return own | {name: font for name, font in named.items() if font}


def _set_look(style: Any, look: _Look) -> None:
    for group, tags in _PROPERTIES.items():
        for old in style.findall(_W + group):
            style.remove(old)
        if found := [each for tag in tags if (each := look.get((group, tag))) is not None]:
            etree.SubElement(style, _W + group).extend(found)


def _name(style: Any) -> str:
    return _value(style, "name").casefold()


def _value(style: Any, tag: str) -> str:
    return str(next((each.get(f"{_W}val", "") for each in style.iterfind(_W + tag)), ""))
