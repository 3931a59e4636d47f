from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from reportgen.errors import ReportgenError
from reportgen.sources.pictures import MAX_FILE_BYTES, read_picture

PRIVATE = "/home/analyst/churn.ipynb"


def saved(image, kind="PNG", **options):
    image.save(content := BytesIO(), kind, **options)
    return content.getvalue()


def shown(content):
    return Image.open(BytesIO(b64decode(read_picture(content, "it").base64)))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_only_the_pixels_are_kept(kind):
    exif, text = Image.Exif(), PngInfo()
    exif[270] = PRIVATE
    text.add_text("Source", PRIVATE)
    content = saved(Image.new("RGB", (30, 20), "teal"), kind, exif=exif, pnginfo=text, comment=PRIVATE)
    assert PRIVATE.encode() in content
    assert PRIVATE.encode() not in b64decode(read_picture(content + PRIVATE.encode(), "it").base64)
    assert shown(content).getpixel((9, 9)) == pytest.approx((0, 128, 128), abs=3)


def test_a_picture_looks_as_it_does_in_a_viewer():
    turned = Image.Exif()
    turned[274] = 6
    assert shown(saved(Image.new("RGB", (30, 20)), "JPEG", exif=turned)).size == (20, 30)
    assert shown(saved(Image.new("RGBA", (3, 2)))).getpixel((0, 0)) == (255, 255, 255)
    assert shown(saved(Image.new("I;16", (3, 2), 100 * 257))).getpixel((0, 0)) == (100, 100, 100)


def test_a_large_picture_is_stored_smaller_and_keeps_its_width_on_paper():
    content = saved(Image.new("RGB", (4200, 100)), dpi=(600, 600))
    assert (shown(content).size, read_picture(content, "it").inches) == ((2100, 50), 7)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "is damaged, or is not a PNG"),
        (
            lambda: b"<svg xmlns='http://www.w3.org/2000/svg'><script>1</script></svg>",
            "is damaged, or is not",
        ),
        (lambda: saved(Image.linear_gradient("L"))[:200], "is damaged"),
        (lambda: bytes(MAX_FILE_BYTES + 1), "has 10,000,001 bytes"),
        (lambda: saved(Image.new("1", (7000, 7000))), "has over 40,000,000 pixels"),
        (lambda: saved(Image.new("1", (14000, 14000))), "has over 40,000,000 pixels"),
    ],
)
def test_what_is_no_picture_or_too_large_is_refused(content, message):
    with pytest.raises(ReportgenError, match=f"^plot.png {message}"):
        read_picture(content(), "plot.png")
