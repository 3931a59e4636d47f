"""The child process that turns HTML into a PDF: pickled jobs on stdin, pickled answers on stdout.

It is run by its path and imports nothing of reportgen, so that it starts at once.
"""

import ctypes.util
import gc
import logging
import pickle
import re
import sys
import zlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import redirect_stdout
from datetime import datetime
from functools import partial
from io import BytesIO
from typing import Any

PAGE_ONE_SCALES = (0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5)
PAGE_ONE_END = "end-of-decision"
# WeasyPrint's level takes five times as long on a large report.
_PACKING = 3


class _Problems(logging.Handler):
    """WeasyPrint only logs a missing glyph or a dropped picture, and prints on."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.glyphs: set[str] = set()
        self.errors: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if ".notdef" in str(record.msg) and isinstance(record.args, tuple):
            self.glyphs.add(str(record.args[0]))
        elif record.levelno >= logging.ERROR:
            self.errors.append(record.getMessage())


class _Press:
    def __init__(self, font_urls: list[str]) -> None:
        from weasyprint.text.fonts import FontConfiguration
        from weasyprint.urls import URLFetcher

        class Fetcher(URLFetcher):  # type: ignore[misc]
            def fetch(self, url: str, headers: Any = None) -> Any:
                if not (url.startswith("data:") or url in font_urls):
                    raise ValueError("only data: URLs are read")
                return super().fetch(url, headers)

        self._fetcher, self._fonts = Fetcher(), FontConfiguration()

    def print(self, html: str, files: dict[str, bytes], created: datetime) -> bytes:
        from weasyprint import Attachment

        stamp = {"created": created, "modified": created, "url_fetcher": self._fetcher}
        attachments = [
            Attachment(file_obj=BytesIO(content), name=name, description=name, relationship="Data", **stamp)
            for name, content in files.items()
        ]
        with ThreadPoolExecutor(1) as while_laying_out:
            packed = {each: while_laying_out.submit(zlib.compress, each, _PACKING) for each in files.values()}
            pdf: bytes = self._fitted(html).write_pdf(
                finisher=partial(_pack_streams, packed),
                attachments=attachments,
                pdf_variant="pdf/a-3a",
                pdf_tags=True,
            )
        return pdf

    def _fitted(self, html: str) -> Any:
        from weasyprint import HTML

        source = HTML(string=html, url_fetcher=self._fetcher, base_url="about:blank")
        if not _overflows(document := self._lay_out(source, "")):
            return document
        for scale in PAGE_ONE_SCALES:
            shrunk = f".decision {{ font-size: {scale}rem }}"
            # Trying a size on page 1 alone is much quicker.
            if not _overflows(self._lay_out(source, shrunk + ".decision ~ * { display: none }")):
                break
        return self._lay_out(source, shrunk)

    def _lay_out(self, source: Any, style: str) -> Any:
        from weasyprint import CSS

        return source.render(
            self._fonts, stylesheets=[CSS(string=style, url_fetcher=self._fetcher)], pdf_tags=True
        )


def _pack_streams(files: dict[bytes, Future[bytes]], document: Any, pdf: Any) -> None:
    """WeasyPrint would pack each twice: once for the file, and once to make the file's id."""
    for part in pdf.objects:
        if getattr(part, "compress", False):
            # A user's template can embed files too.
            ours = part.extra.get("Type") == "/EmbeddedFile" and files.get(part.stream[0])
            part.stream = [ours.result() if ours else zlib.compress(_unpacked(part))]
            part.extra["Filter"], part.compress = "/FlateDecode", False


def _unpacked(part: Any) -> bytes:
    from pydyf import Stream

    written: bytes = Stream(part.stream).data
    return written.partition(b"\nstream\n")[2].removesuffix(b"\nendstream")


def _overflows(document: Any) -> bool:
    return any(PAGE_ONE_END in page.anchors for page in document.pages[1:])


def _answers(jobs: Iterator[dict[str, Any]]) -> Iterator[tuple[str, object]]:
    try:
        press = _Press(font_urls=sys.argv[1:])
    except OSError as error:
        # cffi's words for a library that is absent. Any other error reaches the user as it is.
        if not str(error).startswith("cannot load library"):
            raise
        cause = str(error).partition("  Additionally")[0]
        yield from (("no-pango", cause) for _ in jobs)
        return
    gc.freeze()
    for job in jobs:
        problems = _Problems()
        logging.getLogger("weasyprint").handlers = [problems]
        pdf = press.print(**job)
        if problems.errors:
            yield "errors", problems.errors
        else:
            yield ("glyphs", sorted(problems.glyphs)) if problems.glyphs else ("pdf", pdf)
        gc.collect()


def _skip_other_systems_libraries() -> None:
    """WeasyPrint tries their names too, and Linux runs a compiler and a linker to look for each."""
    find = ctypes.util.find_library
    ctypes.util.find_library = lambda name: None if re.search(r"^lib|-\d$", name) else find(name)


def _jobs() -> Iterator[dict[str, Any]]:
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        yield pickle.load(sys.stdin.buffer)


if __name__ == "__main__":
    # A page's boxes all live until it is written, so collecting between documents is enough.
    gc.disable()
    if sys.platform == "linux":
        _skip_other_systems_libraries()
    answers = sys.stdout.buffer
    with redirect_stdout(sys.stderr):
        for answer in _answers(_jobs()):
            pickle.dump(answer, answers)
            answers.flush()
