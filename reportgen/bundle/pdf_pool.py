"""Write many bundles in the background, with a pool of PDF printers that each load WeasyPrint once."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

from reportgen.bundle.folder import open_bundle, write_bundle
from reportgen.bundle.manifest import HTML, MANIFEST, PDF
from reportgen.bundle.verification import Bundle
from reportgen.rendering.pdf_printer import Printer
from reportgen.report.model import Report

PDFS_AT_ONCE = 2


class PdfPool:
    """Writes bundles while the caller goes on. Its threads and printers stop when `stack` is closed."""

    def __init__(self, stack: ExitStack) -> None:
        self._printers: SimpleQueue[Printer] = SimpleQueue()
        for _ in range(PDFS_AT_ONCE):
            self._printers.put(stack.enter_context(Printer(warm=False)))
        self._pool = ThreadPoolExecutor(PDFS_AT_ONCE)
        stack.callback(self._pool.shutdown, cancel_futures=True)

    def write(self, report: Report, folder: Path) -> Future[Bundle]:
        return self._pool.submit(self._written, report, folder)

    def _written(self, report: Report, folder: Path) -> Bundle:
        # An interrupted `sync` may already have written this bundle in full.
        if (folder / MANIFEST).exists() and {HTML, PDF} <= set((bundle := open_bundle(folder)).files):
            return bundle
        printer = self._printers.get()
        try:
            return write_bundle(report, folder, printer=printer)
        finally:
            self._printers.put(printer)
