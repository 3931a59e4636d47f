"""Print PDFs with WeasyPrint in a child process.

The child loads while the parent reads the data, keeps WeasyPrint's logging away from the user, and can be
stopped if it hangs.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import Any, Self
from unicodedata import east_asian_width
from uuid import uuid4

from reportgen.errors import DeliveryError, ReportgenError, listed
from reportgen.rendering.fonts import font_files
from reportgen.rendering.words.user_text import shortened

_INSTALL_PANGO = {
    "darwin": "brew install pango. On Apple Silicon, also set DYLD_FALLBACK_LIBRARY_PATH=/opt/homebrew/lib",
    "win32": (
        "pacman -S mingw-w64-ucrt-x86_64-pango in MSYS2, and set WEASYPRINT_DLL_DIRECTORIES to its "
        "ucrt64\\bin folder"
    ),
    "linux": (
        "apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 on Debian or Ubuntu; "
        "elsewhere the package is named pango"
    ),
}
# Printing this tiny page makes WeasyPrint import the modules that it loads lazily. The page declares no font,
# because that font would later win over one of the same name in a user's template.
_WARM_UP = (
    """<table><td>Warm <b>up</b></table><img alt=. src='data:image/svg+xml,<svg><path d="M0 0h1"/></svg>'>"""
)


TIME_LIMIT = 300
"""The seconds that one document may take. A printer that hangs would otherwise stop a server for good."""


class MissingFontError(DeliveryError):
    def __init__(self, characters: list[str]) -> None:
        super().__init__(_missing_font(characters))
        self.characters = characters


class Printer:
    """Prints documents one after another while the caller goes on. Use it as a context manager."""

    def __init__(self, *, warm: bool = True) -> None:
        """A warm printer loads WeasyPrint when it is entered. Any other waits for its first document."""
        self._warm = warm
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self._queue = ThreadPoolExecutor(1)
        # This is also the child's temporary folder, so that the fonts that WeasyPrint copies there are
        # removed even though the child is killed.
        self._scratch = TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True)
        self._log = Path(self._scratch.name, "printer.log")
        if self._warm:
            self._started()
            self.print(_WARM_UP, {"": b""}, datetime.now())
        return self

    def __exit__(self, *exception: object) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.kill()
        self._queue.shutdown()
        if self._process:
            self._process.communicate()
        self._scratch.cleanup()

    def print(self, html: str, files: Mapping[str, bytes], created: datetime) -> Future[bytes]:
        """Start printing the HTML as a PDF that embeds `files` and is dated `created`."""
        job = {"html": html, "files": files, "created": created}
        return self._queue.submit(self._printed, job)

    def _started(self) -> "subprocess.Popen[bytes]":
        """Return the child process, after starting one if none is running."""
        if self._process is None or self._process.poll() is not None:
            script = Path(__file__).with_name("pdf_process.py")
            # The child gets our sys.path, because notebooks add packages to it at run time.
            paths = os.pathsep.join(map(str, filter(None, sys.path)))
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", script, self._scratch.name, *font_files().values()],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=log,
                    env=os.environ | {"PYTHONPATH": paths, "TMPDIR": self._scratch.name},
                )
        return self._process

    def _printed(self, job: Mapping[str, object]) -> bytes:
        process = self._started()
        outcome, content = self._answer(process, self._hand_over(process, job))
        if outcome == "no-pango":
            install = _INSTALL_PANGO.get(sys.platform, _INSTALL_PANGO["linux"])
            raise DeliveryError(
                f"The PDF needs the Pango library, which did not load ({shortened(content, 200)}). "
                f"Install it: {install}"
            )
        if outcome == "glyphs":
            raise MissingFontError(content)
        if outcome == "errors":
            raise ReportgenError(
                f"The PDF would be incomplete: {shortened(content[0], 240)}. The logo and templates may "
                "not refer to other files or addresses: embed pictures as data: URLs."
            )
        return bytes(content)

    def _hand_over(self, process: "subprocess.Popen[bytes]", job: Mapping[str, object]) -> Path:
        """Give the job to the child, and return the path at which its answer will appear."""
        path = Path(self._scratch.name, uuid4().hex)
        try:
            path.write_bytes(pickle.dumps(job))
        except OSError as error:
            raise DeliveryError(
                f"The PDF cannot be printed in {path.parent.parent}: {error.strerror}. Free some space "
                "there, or name another folder in TMPDIR."
            ) from None
        assert process.stdin is not None
        # The pipe is broken if the child has died, which `_answer` then reports with the cause.
        with suppress(OSError):
            process.stdin.write(f"{path.name}\n".encode())
        return path.with_suffix(".answer")

    def _answer(self, process: "subprocess.Popen[bytes]", path: Path) -> Any:
        """Wait for the child's answer. Raise if the child dies first or passes the time limit."""
        deadline = monotonic() + TIME_LIMIT
        while not path.exists():
            if process.poll() is not None:
                cause = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise DeliveryError(f"WeasyPrint stopped with code {process.returncode}. {cause}")
            if monotonic() > deadline:
                process.kill()
                process.wait()
                raise DeliveryError(
                    f"The PDF was not finished after {TIME_LIMIT} s, so printing was stopped. Try again, "
                    "and check any template of your own."
                )
            sleep(0.01)
        answer = pickle.loads(path.read_bytes())
        path.unlink()
        return answer


def _missing_font(characters: list[str]) -> str:
    if any(0x1F000 <= ord(char) < 0x20000 for char in characters):
        font, package = "Noto Color Emoji", "fonts-noto-color-emoji"
    elif any(east_asian_width(char) in "WF" for char in characters):
        font, package = "Noto Sans CJK SC", "fonts-noto-cjk"
    else:
        font, package = "Noto Sans for that script", "fonts-noto-core"
    return (
        f"No installed font has {listed(characters[:5])}, so the PDF would show boxes. "
        f"Install the font {font}: sudo apt-get install {package}"
    )
