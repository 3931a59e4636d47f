"""The colours, which charts and style sheets share."""

from dataclasses import dataclass

_Rgb = tuple[float, ...]


@dataclass(frozen=True)
class Palette:
    """The colours of one report. `soft` and `tint` are the accent mixed with some and with much white."""

    accent: str
    soft: str
    tint: str
    ink: str = "#1c2430"
    muted: str = "#5b6572"
    grey: str = "#98a1ac"
    rule: str = "#d9dee4"
    red: str = "#ab2424"
    amber: str = "#8f5d00"
    green: str = "#1b6b3f"


def palette(accent: str = "#1f4e79") -> Palette:
    """Return the colours for an accent. A pale accent is darkened until text in it can be read on white."""
    digits = accent[1:] if len(accent) == 7 else "".join(digit * 2 for digit in accent[1:])
    colour: _Rgb = tuple(bytes.fromhex(digits))
    while _contrast_with_white(colour) < 4.5:
        colour = tuple(channel * 0.95 for channel in colour)
    return Palette(_mixed(colour, 0), _mixed(colour, 0.6), _mixed(colour, 0.92))


def _mixed(colour: _Rgb, white: float) -> str:
    return "#" + bytes(round(channel + (255 - channel) * white) for channel in colour).hex()


def _contrast_with_white(colour: _Rgb) -> float:
    """Return the contrast ratio between a colour and white, as WCAG 2 defines it."""
    red, green, blue = (c / 3294.6 if c <= 10.3 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour)
    return float(1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05))
