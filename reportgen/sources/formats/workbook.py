"""One sheet of an Excel workbook, as a grid of text."""

import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import pyarrow as pa

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.settings.inputs import DataSettings
from reportgen.sources.formats.header import (
    blank_rows,
    body_columns,
    cell_names,
    column_positions,
    expected_names,
    find_header,
    recognised,
)
from reportgen.sources.values.column import Column, Part

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 50_000_000

_SAMPLE_ROWS = 200
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c\s[^>]*\bt="e"[^>]*(?<!/)>).*?<(?:\w+:)?v>([^<]*)<', re.DOTALL)

Grid = list[list[str]]


@dataclass(frozen=True)
class _Sheet:
    names: tuple[str, ...]
    columns: Mapping[str, Column]

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        return self.columns


def open_workbook(path: Path, data: DataSettings) -> Part:
    from python_calamine import CalamineError

    expected = expected_names(data)
    try:
        grid = _chosen_sheet(path, data.sheet, expected)
    except (CalamineError, zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError) as error:
        raise ReportgenError(
            f"is not a workbook that can be read ({error}). Save it again as .xlsx, without a password."
        ) from error
    at = find_header(grid[:_SAMPLE_ROWS], expected)
    names = tuple(column_positions(grid[at]))
    columns = [
        pa.array([row[place] for row in grid[at + 1 :]], pa.string()) for place in range(len(grid[at]))
    ]
    cells = pa.table(columns, cell_names(grid[at]))
    return _Sheet(names, body_columns(cells, blank_rows(cells), first_row=at + 2))


def _chosen_sheet(path: Path, sheet: str | None, expected: frozenset[str]) -> Grid:
    """Unless one is named: the only sheet with cells, or the only one with the columns expected."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise ReportgenError(
                f"unpacks to {unpacked:,} bytes, past the limit of {MAX_UNPACKED_BYTES:,}. Save the sheet as "
                "CSV."
            )
        members = _sheet_members(archive)
        workbook = CalamineWorkbook.from_path(path)
        if sheet is not None and sheet not in members:
            raise ReportgenError(f"has no sheet {quoted(sheet)}. {suggestion(sheet, members)}")
        shown = [one.name for one in workbook.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
        grids = {
            name: _grid(workbook, name, archive.read(members[name])) for name in ([sheet] if sheet else shown)
        }
    filled = [name for name, grid in grids.items() if grid]
    fitting = [
        name for name in filled if any(recognised(row, expected) > 1 for row in grids[name][:_SAMPLE_ROWS])
    ]
    if len(choices := fitting or filled) > 1:
        raise ReportgenError(f"has the sheets {listed(choices)}. Choose one with data.sheet.")
    return grids[choices[0]] if choices else []


def _grid(workbook: "CalamineWorkbook", sheet: str, xml: bytes) -> Grid:
    _check_extent(xml)
    rows = workbook.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    grid = [[_as_text(cell) for cell in row] for row in rows]
    # calamine reads a cell such as #DIV/0! as empty, which would pass for a missing value.
    for tag, error in _ERROR_CELL.findall(xml) if b't="e"' in xml else ():
        for letters, row in _FILLED_CELL.findall(tag):
            grid[int(row) - 1][_column_number(letters) - 1] = error.decode()
    return grid


def _sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"].removeprefix("/xl/") for link in links}
    return {
        sheet.attrib["name"]: f"xl/{targets[link]}"
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _check_extent(xml: bytes) -> None:
    """A sheet is read as a full rectangle, so one far cell in a small file could exhaust memory."""
    columns, rows = set(), 0
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        rows = max(rows, int(cell[2]))
    width = max(map(_column_number, columns), default=0)
    if rows * width > MAX_CELLS:
        raise ReportgenError(
            f"the sheet spans {rows:,} rows and {width:,} columns, past the limit of {MAX_CELLS:,} cells. "
            "Delete stray cells, or save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _as_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
