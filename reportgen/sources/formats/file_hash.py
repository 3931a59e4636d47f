"""The hash that names a table's files."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from reportgen.errors import ReportgenError
from reportgen.stats.lazy import lazy


class FileHash:
    """Made before the files are read, and worked out beside the evaluation, which leaves a core free."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._as_opened = {file: _state(file) for file in files}

    @lazy
    def sha256(self) -> str:
        digests = [*map(self._of_file, self._as_opened)]
        return digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()

    def _of_file(self, file: Path) -> str:
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256")
        if _state(file) != self._as_opened[file]:
            raise ReportgenError("changed while it was being read. Run this again once it is written.")
        return digest.hexdigest()


def _state(file: Path) -> tuple[int, int]:
    found = file.stat()
    return found.st_size, found.st_mtime_ns
