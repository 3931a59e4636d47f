"""WeasyPrint in a child process, which loads while the data is read, and keeps its logging to itself."""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Timer
from typing import IO, Self, cast
from unicodedata import east_asian_width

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
# It has WeasyPrint load what it loads on first use. A font declared here would win over a template's own.
_WARM_UP = (
    """<table><td>Warm <b>up</b></table><img alt=. src='data:image/svg+xml,<svg><path d="M0 0h1"/></svg>'>"""
)


TIME_LIMIT = 300
"""In seconds, for one document. A printer that hangs would otherwise stop a server for good."""


class MissingFontError(DeliveryError):
    def __init__(self, characters: list[str]) -> None:
        super().__init__(_missing_font(characters))
        self.characters = characters


class Printer:
    """Prints documents one after another, while the caller goes on. Enter it early, so that it is ready."""

    def __init__(self, *, warm: bool = True) -> None:
        """With `warm` off, WeasyPrint is not loaded until there is something to print."""
        self._warm = warm
        self._process: subprocess.Popen[bytes] | None = None
        self._given_up: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self._log, self._queue = TemporaryFile(), ThreadPoolExecutor(1)
        # WeasyPrint copies fonts to a temporary folder, which a killed process does not remove.
        self._scratch = TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True)
        if self._warm:
            self.print(_WARM_UP, {"": b""}, datetime.now())
        return self

    def __exit__(self, *exception: object) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.kill()
        self._queue.shutdown()
        self._log.close()
        if self._process:
            self._process.communicate()
        self._scratch.cleanup()

    def print(self, html: str, files: Mapping[str, bytes], created: datetime) -> Future[bytes]:
        job = {"html": html, "files": files, "created": created}
        return self._queue.submit(self._printed, self._started(), job)

    def _started(self) -> "subprocess.Popen[bytes]":
        if self._process is None or self._process.poll() is not None:
            script = Path(__file__).with_name("printer_process.py")
            # Notebooks add packages to sys.path at run time.
            paths = os.pathsep.join(map(str, filter(None, sys.path)))
            self._process = subprocess.Popen(
                [sys.executable, "-P", script, *font_files().values()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=os.environ | {"PYTHONPATH": paths, "TMPDIR": self._scratch.name},
            )
        return self._process

    def _give_up(self, process: "subprocess.Popen[bytes]") -> None:
        self._given_up = process
        process.kill()

    def _printed(self, process: "subprocess.Popen[bytes]", job: Mapping[str, object]) -> bytes:
        jobs, answers = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        limit = Timer(TIME_LIMIT, self._give_up, [process])
        limit.start()
        try:
            pickle.dump(job, jobs)
            jobs.flush()
            outcome, content = pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError):
            code = process.wait()
            if self._given_up is process:
                raise DeliveryError(
                    f"The PDF was not finished after {TIME_LIMIT} s, so printing was stopped. Try again, "
                    "and check any template of your own."
                ) from None
            self._log.seek(0)
            cause = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise DeliveryError(f"WeasyPrint stopped with code {code}. {cause}") from None
        finally:
            limit.cancel()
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


def _missing_font(characters: list[str]) -> str:
    if any(ord(char) >= 0x1F000 and ord(char) < 0x20000 for char in characters):
        font, package = "Noto Color Emoji", "fonts-noto-color-emoji"
    elif any(east_asian_width(char) in "WF" for char in characters):
        font, package = "Noto Sans CJK SC", "fonts-noto-cjk"
    else:
        font, package = "Noto Sans for that script", "fonts-noto-core"
    return (
        f"No installed font has {listed(characters[:5])}, so the PDF would show boxes. "
        f"Install the font {font}: sudo apt-get install {package}"
    )
