"""Columns of a few distinct values. Text is tidied once per value, never once per row."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.sources.values.arrow_numpy import holds, nulls, to_arrow, to_numpy
from reportgen.sources.values.column import Column, plain
from reportgen.sources.values.numbers import read_numbers
from reportgen.stats.arrays import Flags, Indices

_MOST_SPELLINGS = np.iinfo(np.int16).max
_ROWS_IN_CACHE = 1 << 17
_WHOLE_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,30})([.,]0+)?|[+-]?\d\.\d+[eE][+-]?\d\d?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]000")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?%?", re.ASCII)
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|#+)|Err:\d{3}")


class TooManyValuesError(Exception):
    pass


@dataclass(frozen=True)
class Categories:
    values: tuple[str, ...]
    """Each occurs at least once. An empty cell is ""."""
    index: Indices

    def rows(self, chosen: Sequence[bool]) -> Flags:
        """Which rows hold one of the chosen values."""
        if sum(chosen) == 1:
            return np.equal(self.index, chosen.index(True))
        return np.array(chosen)[self.index]

    def recoded(self, codes: Sequence[int]) -> Indices:
        return _looked_up(np.array(codes, np.int32), self.index)


def read_categories(column: Column, as_written: Iterable[str] = ()) -> Categories:
    """Raises TooManyValuesError as soon as there are more than any limit on classes or groups allows.

    Values are tidied, but for those in `as_written`.
    """
    codes: dict[str, int] = {}
    tidied: dict[str | None, str] = {value: value for value in as_written}
    index = np.empty(column.rows, np.int16)
    for span, chunk in column.spans(_ROWS_IN_CACHE):
        cells, local = _encoded(column, chunk)
        if len(cells) > _MOST_SPELLINGS:
            raise TooManyValuesError
        tidied |= {cell: tidy(cell or "") for cell in cells if cell not in tidied}
        lookup = [codes.setdefault(tidied[cell], len(codes)) for cell in cells]
        if len(codes) > _MOST_SPELLINGS:
            raise TooManyValuesError
        index[span] = _looked_up(np.array(lookup, np.int16), local)
    categories = Categories(tuple(codes), index)
    if any(errors := [bool(_SPREADSHEET_ERROR.fullmatch(value)) for value in codes]):
        raise column.refusal(
            categories.rows(errors), "is a spreadsheet error. Correct it, or empty the cell."
        )
    return categories


def rows_holding(column: Column, values: Sequence[str]) -> Flags:
    """Which rows hold one of these values, however it is spelled."""
    if not (wanted := {*map(spelling_key, values)}):
        return np.zeros(column.rows, bool)
    try:
        found = read_categories(column)
    except TooManyValuesError:  # Amounts, among which a mark such as -999 may stand.
        text = column.as_text(column.whole())
        chosen = holds(pc.is_in(pc.utf8_lower(text), pa.array(sorted(wanted), text.type)))
        if (others := ~chosen).any():
            numbers = read_numbers(column.where(others)).values
            marks = np.array([key for key in wanted if _PLAIN_NUMBER.fullmatch(key)], numbers.dtype)
            chosen[others] = np.isin(numbers, marks)
        return chosen
    return found.rows([spelling_key(value) in wanted for value in found.values])


def tidy(text: str) -> str:
    """No stray spaces, and one spelling for a whole number or a boolean. "01" is a code and stays."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if _WHOLE_NUMBER.fullmatch(text) and not _THOUSANDS.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        return str(int(number)) if number == int(number) else text
    if text in ("1.000", "-1.000"):
        return text.removesuffix(".000")
    return text.lower() if text.lower() in ("true", "false") else text


@lru_cache(maxsize=1 << 14)
def spelling_key(text: str) -> str:
    """A value without its case, letter width, invisible characters and closing full stop."""
    visible = "".join(char for char in text if unicodedata.category(char) != "Cf")
    key = tidy(unicodedata.normalize("NFKC", visible)).casefold()
    return key.removesuffix(".") or key


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def natural_order(name: str) -> tuple[float, list[tuple[int, str]], str]:
    """Numbers by value, then text, in which "fold 2" comes before "fold 10"."""
    number = float(name.replace(",", ".").rstrip("%")) if is_number(name) else np.inf
    pieces = re.split(r"([0-9]+)", name.casefold())
    return number, [(len(piece) if at % 2 else 0, piece) for at, piece in enumerate(pieces)], name


def _encoded(column: Column, chunk: pa.Array) -> tuple[list[str | None], NDArray[Any]]:
    """The distinct cells as text, and each row's position among them."""
    kind = chunk.type
    if not chunk.null_count and (
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_()
    ):
        values = to_numpy(chunk)
        low, high = values.min(), values.max()
        is_high = values == high
        if np.count_nonzero(is_high) + np.count_nonzero(values == low) == len(values) and low != high:
            return [str(low), str(high)], is_high.view(np.int8)
    if not pa.types.is_dictionary(kind):
        cells = plain(chunk)
        unhashable = pa.types.is_nested(cells.type) or pa.types.is_null(cells.type)
        coded = pc.dictionary_encode(column.as_text(cells) if unhashable else cells, null_encoding="encode")
        return _spelled(column, coded.dictionary), to_numpy(coded.indices)
    # A stored dictionary may hold values that no row has.
    positions, blank = to_numpy(chunk.indices).astype(np.intp), len(chunk.dictionary)
    if chunk.null_count:
        positions[nulls(chunk.indices)] = blank
    used = np.bincount(positions, minlength=blank + 1) > 0
    if not used[:-1].all():
        positions = (np.cumsum(used) - 1)[positions]
    distinct = plain(chunk.dictionary).filter(to_arrow(used[:-1]))
    return _spelled(column, distinct) + [None] * int(used[-1]), positions


def _spelled(column: Column, distinct: pa.Array) -> list[str | None]:
    text = column.as_text(distinct)
    if pa.types.is_floating(distinct.type):
        text = pc.replace_substring(text, "nan", "")
    elif pa.types.is_timestamp(distinct.type):
        text = pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "")
    return list(text.to_pylist())


def _looked_up(lookup: NDArray[Any], index: NDArray[Any]) -> NDArray[Any]:
    if np.array_equal(lookup, np.arange(len(lookup))):
        return index.astype(lookup.dtype)
    if len(lookup) == 2:
        return np.asarray(lookup[0] + index.astype(lookup.dtype) * (lookup[1] - lookup[0]))
    found = np.empty(len(index), lookup.dtype)
    for start in range(0, len(index), _ROWS_IN_CACHE):
        block = slice(start, start + _ROWS_IN_CACHE)
        lookup.take(index[block], out=found[block], mode="clip")
    return found
