"""The child process that turns HTML into PDFs with WeasyPrint.

Each line on stdin names a file in a scratch folder that holds a pickled job. The pickled answer is written
beside it as `NAME.answer`, and not to stdout, where any library may print. This script is run by its path and
imports nothing of reportgen, so that it starts quickly.
"""

import ctypes.util
import gc
import logging
import pickle
import re
import sys
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

PAGE_ONE_SCALES = (0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5)
"""The font sizes, in rem, that are tried in turn when the content of page 1 does not fit on one page."""
PAGE_ONE_END = "end-of-decision"
"""The id of the element that marks the end of the content of page 1."""
DOCUMENT_END = "end-of-document"
"""The id of the element that follows all other content."""
NEARLY_EMPTY = 1 / 3
"""A last page is nearly empty if its content ends within this share of the sheet's height."""


class _Problems(logging.Handler):
    """Collects missing glyphs and dropped pictures, which WeasyPrint only logs before it carries on."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.glyphs: set[str] = set()
        self.errors: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if ".notdef" in str(record.msg) and isinstance(record.args, tuple):
            self.glyphs.add(str(record.args[0]))
        elif record.levelno >= logging.ERROR:
            self.errors.append(record.getMessage())


class _Renderer:
    """WeasyPrint, set up so that a document can read nothing but `data:` URLs and the shipped fonts."""

    def __init__(self, font_urls: list[str]) -> None:
        from weasyprint.text.fonts import FontConfiguration
        from weasyprint.urls import URLFetcher

        class Fetcher(URLFetcher):  # type: ignore[misc]
            def fetch(self, url: str, headers: Any = None) -> Any:
                if not (url.startswith("data:") or url in font_urls):
                    raise ValueError("only data: URLs are read")
                return super().fetch(url, headers)

        self._fetcher, self._fonts = Fetcher(), FontConfiguration()

    def answer(self, html: str, files: dict[str, bytes], created: datetime) -> tuple[str, object]:
        """Print one document. Return "pdf" and its bytes, or "errors" or "glyphs" and what went wrong."""
        from weasyprint import Attachment

        problems = _Problems()
        logging.getLogger("weasyprint").handlers = [problems]
        stamp = {"created": created, "modified": created, "url_fetcher": self._fetcher}
        attachments = [
            Attachment(file_obj=BytesIO(content), name=name, description=name, relationship="Data", **stamp)
            for name, content in files.items()
        ]
        pdf = self._laid_out(html).write_pdf(attachments=attachments, pdf_variant="pdf/a-3a", pdf_tags=True)
        if problems.errors:
            return "errors", problems.errors
        return ("glyphs", sorted(problems.glyphs)) if problems.glyphs else ("pdf", pdf)

    def _laid_out(self, html: str) -> Any:
        from weasyprint import HTML

        source = HTML(string=html, url_fetcher=self._fetcher, base_url="about:blank")
        return self._balanced(source, *self._fitted(source))

    def _fitted(self, source: Any) -> tuple[Any, str]:
        """Lay out the document, with the text of page 1 made as much smaller as it takes to fit one page.

        Return the style that did so as well.
        """
        if not _overflows(document := self._lay_out(source, "")):
            return document, ""
        for scale in PAGE_ONE_SCALES:
            shrunk = f".decision {{ font-size: {scale}rem }}"
            # Each size is tried with the later pages hidden, which is much quicker.
            if not _overflows(self._lay_out(source, shrunk + ".decision ~ * { display: none }")):
                break
        return self._lay_out(source, shrunk), shrunk

    def _balanced(self, source: Any, document: Any, style: str) -> Any:
        """If the last page is nearly empty, end the page before it early, so that the two share the text."""
        pages, filled = len(document.pages), _last_page_filled(document)
        # Page 1 stands alone, and so has nothing to hand on.
        if pages < 3 or filled >= NEARLY_EMPTY:
            return document
        # The page before may already end early, and then the first try moves too little.
        for share in (0.4, 0.6):
            padding = (share - filled) * document.pages[-1].height
            moved = self._lay_out(
                source, f"{style} @page :nth({pages - 1}) {{ padding-bottom: {padding}px }}"
            )
            if len(moved.pages) == pages and _last_page_filled(moved) >= NEARLY_EMPTY:
                return moved
        return document

    def _lay_out(self, source: Any, style: str) -> Any:
        from weasyprint import CSS

        return source.render(
            self._fonts, stylesheets=[CSS(string=style, url_fetcher=self._fetcher)], pdf_tags=True
        )


def _overflows(document: Any) -> bool:
    return any(PAGE_ONE_END in page.anchors for page in document.pages[1:])


def _last_page_filled(document: Any) -> float:
    """Return how far down its sheet the document ends, or 1 if a team's template does not mark the end."""
    page = document.pages[-1]
    return float(page.anchors[DOCUMENT_END][1] / page.height) if DOCUMENT_END in page.anchors else 1.0


def _skip_other_systems_libraries() -> None:
    """Keep WeasyPrint from searching Linux for the Windows and macOS names of its libraries.

    Python runs a compiler and a linker for each name that it cannot find, which slows the start.
    """
    find = ctypes.util.find_library
    ctypes.util.find_library = lambda name: None if re.search(r"^lib|-\d$", name) else find(name)


def _answer_jobs(folder: Path, font_urls: list[str]) -> None:
    renderer, no_pango = None, ""
    try:
        renderer = _Renderer(font_urls)
    except OSError as error:
        # cffi uses these words for a library that is not installed. Any other error reaches the user as is.
        if not str(error).startswith("cannot load library"):
            raise
        no_pango = str(error).partition("  Additionally")[0]
    for line in sys.stdin:
        job = folder / line.strip()
        answer = renderer.answer(**pickle.loads(job.read_bytes())) if renderer else ("no-pango", no_pango)
        # The answer gets its name only once it is complete, because the parent waits for that name.
        job.write_bytes(pickle.dumps(answer))
        job.replace(job.with_suffix(".answer"))
        gc.collect()


if __name__ == "__main__":
    # All the boxes of a layout stay in use until the PDF is written, so garbage is only collected after that.
    gc.disable()
    if sys.platform == "linux":
        _skip_other_systems_libraries()
    _answer_jobs(Path(sys.argv[1]), sys.argv[2:])
