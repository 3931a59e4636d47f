"""WeasyPrint in a child process, which loads while the charts are drawn and keeps its logging to itself."""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Self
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


class Printer:
    """Prints one document. Enter it early: WeasyPrint takes about as long to load as the charts to draw."""

    def __enter__(self) -> Self:
        script = Path(__file__).with_name("printer_process.py")
        self._process = subprocess.Popen(
            [sys.executable, "-P", script, *font_files().values()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # Notebooks add packages to sys.path at run time.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
        )
        return self

    def __exit__(self, *exception: object) -> None:
        with self._process:
            self._process.kill()

    def print(self, html: str, files: Mapping[str, bytes], created: datetime) -> bytes:
        job = {"html": html, "files": files, "created": created}
        output, log = self._process.communicate(pickle.dumps(job))
        if self._process.returncode:
            cause = log.decode(errors="replace").strip().rpartition("\n")[2]
            raise DeliveryError(f"WeasyPrint stopped with code {self._process.returncode}. {cause}")
        outcome, content = pickle.loads(output)
        if outcome == "no-pango":
            install = _INSTALL_PANGO.get(sys.platform, _INSTALL_PANGO["linux"])
            raise DeliveryError(
                f"The PDF needs the Pango library, which did not load ({shortened(content, 200)}). "
                f"Install it: {install}"
            )
        if outcome == "glyphs":
            raise DeliveryError(_missing_font(content))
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
