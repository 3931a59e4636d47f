"""Make a Report and write its bundle, while the PDF printer loads on another core."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.bundle.formats import Format
from reportgen.rendering.pdf_printer import Printer

if TYPE_CHECKING:
    from reportgen.bundle.verification import Bundle
    from reportgen.report.model import Report
    from reportgen.workflows.run import Step


def make_and_write(
    make_report: Callable[[], "Report"], folder: Path, formats: Collection[Format], step: "Step"
) -> "Bundle":
    """Start the printer, call `make_report`, and write the result into the folder.

    The printer needs half a second to load WeasyPrint. To overlap that with loading the numerical libraries,
    this module imports them only after the printer has started, and `make_report` should do the same.
    """
    with Printer(warm="pdf" in formats) as printer:
        from reportgen.bundle.folder import check_unsigned, write_bundle

        check_unsigned(folder)
        report = make_report()
        with step("Writing the report"):
            return write_bundle(report, folder, formats, printer=printer)
