"""What a zipped workbook's XML shows and calamine does not: how far a sheet reaches, and its error cells."""

import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from xml.etree import ElementTree

from reportgen.errors import ReportgenError

MAX_CELLS = 50_000_000

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c\s[^>]*\bt="e"[^>]*(?<!/)>).*?<(?:\w+:)?v>([^<]*)<', re.DOTALL)
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def xlsx_members(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"].removeprefix("/xl/") for link in links}
    return {
        sheet.attrib["name"]: f"xl/{targets[link]}"
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def xlsx_errors(xml: bytes) -> Iterator[tuple[int, int, str]]:
    """The row, column and text of each cell such as #DIV/0!, counted from zero."""
    for tag, error in _ERROR_CELL.findall(xml) if b't="e"' in xml else ():
        for letters, row in _FILLED_CELL.findall(tag):
            yield int(row) - 1, _column_number(letters) - 1, error.decode()


def check_xlsx_extent(xml: bytes) -> None:
    columns, rows = set(), 0
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        rows = max(rows, int(cell[2]))
    _check_extent(rows, max(map(_column_number, columns), default=0))


def check_ods_extent(archive: zipfile.ZipFile) -> None:
    """A row or cell may say that it repeats, and the empty ones at the end always do."""
    row = width = 0
    with archive.open("content.xml") as xml:
        for _, element in ElementTree.iterparse(xml):
            if element.tag == f"{_ODS_TABLE}table":
                row = width = 0
            elif element.tag == f"{_ODS_TABLE}table-row":
                row += int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1))
                column = 0
                for cell in element:
                    column += int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
                    if len(cell) or any(key.endswith("}value-type") for key in cell.attrib):
                        _check_extent(row, width := max(width, column))
                element.clear()


def _check_extent(rows: int, width: int) -> None:
    """A sheet is read as a full rectangle, so one far cell in a small file could exhaust memory."""
    if rows * width > MAX_CELLS:
        raise ReportgenError(
            f"the sheet spans {rows:,} rows and {width:,} columns, past the limit of {MAX_CELLS:,} cells. "
            "Delete stray cells, or save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
