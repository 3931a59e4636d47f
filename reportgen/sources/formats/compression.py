"""Open a text file that may be compressed."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from reportgen.errors import ReportgenError, listed, quoted

MAX_ROW_BYTES = 4_000_000


def _only_member(path: Path) -> IO[bytes]:
    """Open the one file in a zip archive, ignoring the extra entries that macOS adds."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
            raise ReportgenError(f"holds {listed(names)}, not one table without a password. Unpack it first.")
        return archive.open(names[0])


COMPRESSIONS: dict[str, Any] = {
    ".gz": partial(pa.input_stream, compression="gzip"),
    ".gzip": partial(pa.input_stream, compression="gzip"),
    ".bz2": partial(pa.input_stream, compression="bz2"),
    ".xz": lzma.open,
    ".zst": partial(pa.input_stream, compression="zstd"),
    ".zip": _only_member,
}


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with COMPRESSIONS.get(path.suffix.lower(), pa.input_stream)(path) as stream:
            yield stream
    except (EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise ReportgenError(f"cannot be unpacked ({error}). Export the table again.") from error


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    with open_bytes(path) as stream:
        try:
            text = io.TextIOWrapper(stream, encoding, newline="")
        except LookupError as error:
            raise ReportgenError(
                f"data.encoding: no encoding {quoted(encoding)}. Use a name such as utf-8, cp1252 or utf-16."
            ) from error
        yield text
