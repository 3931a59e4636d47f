"""A picture as a Report stores it, so that the report renders without the file."""

from typing import Literal

from pydantic import Field

from reportgen.report.figures import Part


class StoredPicture(Part):
    """The pixels of a picture, and nothing else that its file held."""

    media_type: Literal["image/png", "image/jpeg"]
    base64: str = Field(pattern=r"^[A-Za-z0-9+/]+=*$", repr=False)
    inches: float = Field(gt=0)
    """The width that the picture was made for. A page shows it narrower if it would not fit."""
    pixels_sha256: str
    """The hash of the pixels that were read, which does not depend on how a library compresses them."""

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"

    @property
    def size(self) -> int:
        """The number of bytes that the picture takes as a file."""
        return len(self.base64) * 3 // 4
