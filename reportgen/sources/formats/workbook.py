"""One sheet of an Excel or OpenDocument workbook, as a grid of text."""

import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import pyarrow as pa

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.header import (
    blank_rows,
    body_columns,
    cell_names,
    column_positions,
    expected_names,
    find_header,
    recognised,
)
from reportgen.sources.formats.sheet_xml import check_ods_extent, check_xlsx_extent, xlsx_errors, xlsx_members
from reportgen.sources.values.column import Column, Part

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

MAX_UNPACKED_BYTES = 500_000_000

_SAMPLE_ROWS = 200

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
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        ElementTree.ParseError,
    ) as error:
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
    grids = _grids(path, sheet)
    filled = [name for name, grid in grids.items() if grid]
    fitting = [
        name for name in filled if any(recognised(row, expected) > 1 for row in grids[name][:_SAMPLE_ROWS])
    ]
    if len(choices := fitting or filled) > 1:
        raise ReportgenError(f"has the sheets {listed(choices)}. Choose one with data.sheet.")
    return grids[choices[0]] if choices else []


def _grids(path: Path, sheet: str | None) -> dict[str, Grid]:
    """Of the sheet that is named, else of each that is not hidden."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    members = {} if path.suffix.lower() == ".xls" else _checked_members(path)
    with CalamineWorkbook.from_path(path) as workbook:
        if sheet is not None and sheet not in workbook.sheet_names:
            raise ReportgenError(f"has no sheet {quoted(sheet)}. {suggestion(sheet, workbook.sheet_names)}")
        shown = [one.name for one in workbook.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
        return {
            name: _grid(workbook, name, members.get(name, bytes)()) for name in ([sheet] if sheet else shown)
        }


def _checked_members(path: Path) -> dict[str, Callable[[], bytes]]:
    """What reads each sheet's XML, in an .xlsx file."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise ReportgenError(
                f"unpacks to {unpacked:,} bytes, past the limit of {MAX_UNPACKED_BYTES:,}. Save the sheet as "
                "CSV."
            )
        if path.suffix.lower() == ".ods":
            check_ods_extent(archive)
            return {}
        return {name: partial(_unpacked, path, member) for name, member in xlsx_members(archive).items()}


def _unpacked(path: Path, member: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return archive.read(member)


def _grid(workbook: "CalamineWorkbook", sheet: str, xml: bytes) -> Grid:
    check_xlsx_extent(xml)
    rows = workbook.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    grid = [[_as_text(cell) for cell in row] for row in rows]
    # calamine reads an error as empty, which would pass for a missing value.
    for row, column, error in xlsx_errors(xml):
        grid[row][column] = error
    return grid


def _as_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
