"""Turn the bytes of a picture into what a Report stores.

Only the pixels are copied. So a stored picture holds no script or link, and none of the paths, names and
places that cameras and drawing programs write into a file.
"""

import os
import warnings
from base64 import b64encode
from hashlib import sha256
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageOps

from reportgen.errors import ReportgenError
from reportgen.report.picture import StoredPicture

MAX_FILE_BYTES = 10_000_000
MAX_PIXELS = 40_000_000
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_LARGEST_STORED = (2100, 2700)
"""The width and height, in pixels, that fill a page at 300 dots per inch."""
_SCREEN_DPI = 96


def read_picture(content: bytes, place: str) -> StoredPicture:
    """Return the picture in `content`, or refuse it with a message that starts with `place`."""
    check_file_size(len(content), place)
    try:
        with _opened(content, place) as image:
            is_photo = image.format in ("JPEG", "MPO")
            dpi = float(image.info.get("dpi", (0,))[0])
            pixels = _on_white(ImageOps.exif_transpose(image))
    except (OSError, SyntaxError, ValueError):
        raise ReportgenError(
            f"{place} is damaged, or is not a PNG, JPEG, GIF or WebP picture. Save it as PNG."
        ) from None
    digest = sha256(str(pixels.size).encode() + pixels.tobytes()).hexdigest()
    inches = pixels.width / (dpi if _SCREEN_DPI < dpi <= 1200 else _SCREEN_DPI)
    pixels.thumbnail(_LARGEST_STORED, Image.Resampling.LANCZOS)
    pixels.save(stored := BytesIO(), "JPEG" if is_photo else "PNG", quality=90)
    return StoredPicture(
        media_type="image/jpeg" if is_photo else "image/png",
        base64=b64encode(stored.getvalue()).decode(),
        inches=max(round(inches, 2), 0.01),
        pixels_sha256=digest,
    )


def read_picture_file(path: Path, place: str) -> StoredPicture:
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        raise ReportgenError(f"{place} is not found in {path.parent}. Check the path.")
    check_file_size(path.stat().st_size, place)
    try:
        return read_picture(path.read_bytes(), place)
    except OSError as error:
        raise ReportgenError(f"{place}: {error.strerror}. Check the file's permissions.") from None


def is_picture(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def check_file_size(size: int, place: str) -> None:
    """Refuse a file that is too large. A caller that knows the size asks before it reads or downloads."""
    if size > MAX_FILE_BYTES:
        raise ReportgenError(
            f"{place} has {size:,} bytes, and a picture may have {MAX_FILE_BYTES:,}. Shrink it."
        )


def _opened(content: bytes, place: str) -> Image.Image:
    """Read only the header, so that a small file of very many pixels is refused before it is unpacked."""
    too_large = ReportgenError(f"{place} has over {MAX_PIXELS:,} pixels. Save it at a lower resolution.")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(BytesIO(content), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise too_large from None
    if image.width * image.height > MAX_PIXELS:
        raise too_large
    return image


def _on_white(image: Image.Image) -> Image.Image:
    """Return a new image of the pixels as they look on paper, which shares no metadata with the old one."""
    if image.mode == "I;16":
        # Pillow would clip 16-bit greys to white, and not scale them.
        image = image.point(lambda grey: grey / 257)
    paper, ink = Image.new("RGB", image.size, "white"), image.convert("RGBA")
    paper.paste(ink, mask=ink)
    return paper
