"""Read one sheet of an Excel or OpenDocument workbook as a grid of text.

openpyxl reads .xlsx, because calamine gives an error cell such as #DIV/0! as an empty one, which would pass
for a missing value. calamine reads .xls and .ods, which openpyxl cannot.
"""

import warnings
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.settings.inputs import DataSettings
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
# openpyxl has no error class of its own for a damaged file. Every XML parser's error is a SyntaxError.
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, LookupError, SyntaxError, TypeError, ValueError)

Grid = list[list[str]]


@dataclass(frozen=True)
class _Sheet:
    names: tuple[str, ...]
    columns: Mapping[str, Column]

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        return self.columns


def open_workbook(path: Path, data: DataSettings) -> TablePart:
    read_sheets = _read_xls_or_ods if path.suffix.lower() in (".xls", ".ods") else _read_xlsx
    try:
        grids = read_sheets(path, data.sheet)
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


def _read_xlsx(path: Path, sheet: str | None) -> dict[str, Grid]:
    import openpyxl  # type: ignore[import-untyped]

    _check_unpacked_size(path)
    # openpyxl warns of each feature that it would lose on saving, such as conditional formats.
    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as workbook,
    ):
        if not workbook.worksheets:
            raise ValueError("it has no worksheet, or is saved as Strict Open XML")
        is_visible = {one.title: one.sheet_state == "visible" for one in workbook.worksheets}
        for one in workbook.worksheets:
            one.reset_dimensions()  # Some programs state too small a size, at which reading would stop.
        return {name: _grid(workbook[name].values) for name in _sheets_to_read(is_visible, sheet)}


def _read_xls_or_ods(path: Path, sheet: str | None) -> dict[str, Grid]:
    if path.suffix.lower() == ".ods":
        _check_unpacked_size(path)
        _check_ods_extent(path)
    with CalamineWorkbook.from_path(path) as workbook:
        is_visible = {one.name: one.visible == SheetVisibleEnum.Visible for one in workbook.sheets_metadata}
        return {
            name: _grid(workbook.get_sheet_by_name(name).to_python(skip_empty_area=False))
            for name in _sheets_to_read(is_visible, sheet)
        }


def _grid(rows: Iterable[Sequence[object]]) -> Grid:
    """Return a sheet's cells as text, in a rectangle that ends at the last row and column with a value."""
    filled: dict[int, list[str]] = {}
    height = width = 0
    for at, row in enumerate(rows):
        if end := max((place for place, cell in enumerate(row, 1) if cell not in (None, "")), default=0):
            height, width = at + 1, max(width, end)
            _check_extent(height, width)
            filled[at] = [_as_text(cell) for cell in row[:end]]
    texts = (filled.pop(at, []) for at in range(height))
    return [row + [""] * (width - len(row)) for row in texts]


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)


def _check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_UNPACKED_BYTES:
        raise ReportgenError(
            f"unpacks to {unpacked:,} bytes, past the limit of {MAX_UNPACKED_BYTES:,}. Save the sheet as CSV."
        )


def _check_ods_extent(path: Path) -> None:
    """Measure each sheet before calamine opens it, as one row or cell can stand for millions of repeats."""
    row = width = 0
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as xml:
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
