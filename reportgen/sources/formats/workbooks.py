"""Read one sheet of an Excel or OpenDocument workbook as a grid of text."""

import struct
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from io import StringIO
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.text_grid import (
    SAMPLE_ROWS,
    body_columns,
    cell_names,
    count_expected,
    expected_names,
    find_header,
)
from reportgen.sources.values.column import Column, TablePart, column_positions

MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 50_000_000

_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_KIND = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, KeyError, ValueError)

Grid = list[list[str]]
_Errors = dict[tuple[int, int], str]
"""The errors that cells show, by row and column number."""


@dataclass(frozen=True)
class _Sheet:
    names: tuple[str, ...]
    columns: Mapping[str, Column]

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        return self.columns


def open_workbook(path: Path, data: DataSettings) -> TablePart:
    try:
        grids = _read_sheets(path, data.sheet)
    except _DAMAGE as error:
        reason = " ".join(str(error).split())
        raise ReportgenError(
            f"is not a workbook that can be read ({reason}). Save it again as .xlsx, without a password."
        ) from error
    expected = expected_names(data)
    grid = _only_table(grids, expected)
    at = find_header(grid[:SAMPLE_ROWS], expected)
    names = tuple(column_positions(header := grid[at]))
    columns = [pa.array([row[place] for row in grid[at + 1 :]], pa.string()) for place in range(len(header))]
    return _Sheet(names, body_columns(pa.table(columns, cell_names(header)), first_row=at + 2))


def _only_table(grids: Mapping[str, Grid], expected: frozenset[str]) -> Grid:
    """Return the only sheet with the expected column names, or else the only sheet with any cells."""
    filled = [name for name, grid in grids.items() if grid]
    fitting = [
        name for name in filled if any(count_expected(row, expected) > 1 for row in grids[name][:SAMPLE_ROWS])
    ]
    if len(choices := fitting or filled) > 1:
        raise ReportgenError(f"has the sheets {listed(choices)}. Choose one with data.sheet.")
    return grids[choices[0]] if choices else []


def _sheets_to_read(is_visible: Mapping[str, bool], sheet: str | None) -> list[str]:
    """Return the sheet that the settings name, or else every sheet that is not hidden."""
    if sheet is None:
        return [name for name in is_visible if is_visible[name]]
    if sheet not in is_visible:
        raise ReportgenError(f"has no sheet {quoted(sheet)}. {suggestion(sheet, is_visible)}")
    return [sheet]


def _read_sheets(path: Path, sheet: str | None) -> dict[str, Grid]:
    kind, grids = path.suffix.lower(), {}
    if kind != ".xls":
        _check_unpacked_size(path)
    in_ods = _scan_ods(path) if kind == ".ods" else {}
    with CalamineWorkbook.from_path(path) as workbook:
        is_visible = {one.name: one.visible == SheetVisibleEnum.Visible for one in workbook.sheets_metadata}
        for name in _sheets_to_read(is_visible, sheet):
            # calamine reads an error such as #DIV/0! as an empty cell, which would pass for a missing value.
            scan = _scan_xls_sheet if kind == ".xls" else _scan_xlsx_sheet
            errors = in_ods.get(name, {}) if kind == ".ods" else scan(path, name)
            rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            grids[name] = [[_as_text(cell) for cell in row] for row in rows]
            _put_errors(grids[name], errors)
    return grids


def _put_errors(grid: Grid, errors: _Errors) -> None:
    """Write each error into its cell. The grid may stop short of those in the last rows or columns."""
    if not errors:
        return
    width = max(*(column for _, column in errors), len(grid[0]) if grid else 0)
    grid += [[] for _ in range(len(grid), max(row for row, _ in errors))]
    for cells in grid:
        cells += [""] * (width - len(cells))
    for (row, column), error in errors.items():
        grid[row - 1][column - 1] = error


def _as_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _scan_xls_sheet(path: Path, sheet: str) -> _Errors:
    import xlrd

    try:
        with xlrd.open_workbook(path, logfile=StringIO(), on_demand=True, ragged_rows=True) as workbook:
            rows = workbook.sheet_by_name(sheet).get_rows()
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, IndexError, struct.error) as error:
        raise ValueError(error) from error
    return {
        (row, column): xlrd.error_text_from_code.get(cell.value, "#VALUE!")
        for row, cells in enumerate(rows, 1)
        for column, cell in enumerate(cells, 1)
        if cell.ctype == xlrd.XL_CELL_ERROR
    }


def _scan_xlsx_sheet(path: Path, sheet: str) -> _Errors:
    """Check how far a sheet reaches, and return its error cells."""
    errors, height, width = {}, 0, 0
    with zipfile.ZipFile(path) as archive, archive.open(_xlsx_member(archive, sheet)) as xml:
        for _, row in ElementTree.iterparse(xml):
            if row.tag.endswith("}row"):
                filled = [cell for cell in row if len(cell) and "r" in cell.attrib]
                if filled:
                    height, width = map(max, (height, width), _place_of(filled[-1]))
                    _check_extent(height, width)
                for cell in filled:
                    if cell.get("t") == "e" and (error := cell.findtext("{*}v")):
                        errors[_place_of(cell)] = error
                row.clear()
    return errors


def _xlsx_member(archive: zipfile.ZipFile, sheet: str) -> str:
    """Return the name of the file in the archive that holds the sheet."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"].removeprefix("/xl/") for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    link_of = {one.get("name"): link for one in sheets for key, link in one.items() if key.endswith("}id")}
    return f"xl/{targets[link_of[sheet]]}"


def _place_of(cell: ElementTree.Element) -> tuple[int, int]:
    """Return the row and column number of a cell, from its reference such as "AB12"."""
    letters = cell.attrib["r"].rstrip("0123456789")
    column = reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0)
    return int(cell.attrib["r"][len(letters) :]), column


def _check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_UNPACKED_BYTES:
        raise ReportgenError(
            f"unpacks to {unpacked:,} bytes, past the limit of {MAX_UNPACKED_BYTES:,}. Save the sheet as CSV."
        )


def _scan_ods(path: Path) -> dict[str, _Errors]:
    """Check how far each sheet reaches, and return its error cells by the sheet's name.

    This comes before calamine opens the file, as one row or cell can stand for millions of repeats.
    """
    by_sheet: dict[str, _Errors] = {}
    errors: _Errors = {}
    row = width = 0
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as xml:
        for _, element in ElementTree.iterparse(xml):
            if element.tag == f"{_ODS_TABLE}table":
                by_sheet[element.get(f"{_ODS_TABLE}name", "")], errors = errors, {}
                row = width = 0
            elif element.tag == f"{_ODS_TABLE}table-row":
                top, row = row + 1, row + int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1))
                column = 0
                for cell in element:
                    left = column + 1
                    column += int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
                    if len(cell) or any(key.endswith("}value-type") for key in cell.attrib):
                        _check_extent(row, width := max(width, column))
                    if cell.get(_ODS_KIND) == "error":
                        places = product(range(top, row + 1), range(left, column + 1))
                        errors |= dict.fromkeys(places, cell.findtext("{*}p") or "#VALUE!")
                element.clear()
    return by_sheet


def _check_extent(rows: int, width: int) -> None:
    """A sheet is read as a full rectangle, so one far cell in a small file could exhaust memory."""
    if rows * width > MAX_CELLS:
        raise ReportgenError(
            f"the sheet spans {rows:,} rows and {width:,} columns, past the limit of {MAX_CELLS:,} cells. "
            "Delete stray cells, or save it as CSV."
        )
