"""The colours, which charts and style sheets share."""

from colorsys import rgb_to_hsv
from dataclasses import dataclass

_Rgb = tuple[float, ...]
_NAVY = "#1f4e79"


@dataclass(frozen=True)
class Palette:
    """The colours of one report. `soft` and `tint` are the accent mixed with some and with much white."""

    accent: str
    soft: str
    tint: str
    met: str
    """The colour of a good result. It is the accent, unless that looks like the red or amber of a bad one."""
    met_soft: str
    met_tint: str
    ink: str = "#1c2430"
    muted: str = "#5b6572"
    grey: str = "#98a1ac"
    rule: str = "#d9dee4"
    red: str = "#ab2424"
    amber: str = "#8f5d00"
    green: str = "#1b6b3f"


def palette(accent: str = _NAVY) -> Palette:
    """Return the colours for an accent. A pale accent is darkened until text in it can be read on white."""
    colour = _readable(accent)
    met = _readable(_NAVY) if _is_warm(colour) else colour
    return Palette(*(_mixed(each, white) for each in (colour, met) for white in (0, 0.6, 0.92)))


def _is_warm(colour: _Rgb) -> bool:
    """Tell whether a colour lies between magenta and yellow, and is no mere grey."""
    hue, saturation, _value = rgb_to_hsv(*colour)
    return saturation > 0.25 and not 70 < 360 * hue < 300


def _readable(accent: str) -> _Rgb:
    digits = accent[1:] if len(accent) == 7 else "".join(digit * 2 for digit in accent[1:])
    colour: _Rgb = tuple(bytes.fromhex(digits))
    while _contrast_with_white(colour) < 4.5:
        colour = tuple(channel * 0.95 for channel in colour)
    return colour


def _mixed(colour: _Rgb, white: float) -> str:
    return "#" + bytes(round(channel + (255 - channel) * white) for channel in colour).hex()


def _contrast_with_white(colour: _Rgb) -> float:
    """Return the contrast ratio between a colour and white, as WCAG 2 defines it."""
    red, green, blue = (c / 3294.6 if c <= 10.3 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour)
    return float(1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05))
