"""Many bundles in a row, with WeasyPrint loaded once on each core."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

from reportgen.bundle.folder import open_bundle, write_bundle
from reportgen.bundle.manifest import HTML, MANIFEST, PDF
from reportgen.bundle.verified import Bundle
from reportgen.rendering.pdf.printer import Printer
from reportgen.report.model import Report

AT_ONCE = 2


class Press:
    """Writes while the caller goes on. It stops when the stack is left."""

    def __init__(self, stack: ExitStack) -> None:
        self._printers: SimpleQueue[Printer] = SimpleQueue()
        for _ in range(AT_ONCE):
            self._printers.put(stack.enter_context(Printer(warm=False)))
        self._pool = ThreadPoolExecutor(AT_ONCE)
        stack.callback(self._pool.shutdown, cancel_futures=True)

    def write(self, report: Report, folder: Path) -> Future[Bundle]:
        return self._pool.submit(self._written, report, folder)

    def _written(self, report: Report, folder: Path) -> Bundle:
        # An interrupted sync may have left it whole.
        if (folder / MANIFEST).exists() and {HTML, PDF} <= set((bundle := open_bundle(folder)).files):
            return bundle
        printer = self._printers.get()
        try:
            return write_bundle(report, folder, printer=printer)
        finally:
            self._printers.put(printer)
