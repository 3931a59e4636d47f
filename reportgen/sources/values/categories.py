"""Read columns of a few distinct values. Text is tidied once for each value, and not for each row."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.sources.values.column import Column, decoded, is_true
from reportgen.sources.values.numbers import read_numbers
from reportgen.stats.arrays import Flags, Indices

_MOST_SPELLINGS = np.iinfo(np.int16).max
_ROWS_AT_ONCE = 1 << 17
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
    """The distinct values, each of which occurs in some row. An empty cell has the value ""."""
    index: Indices

    def rows(self, chosen: Sequence[bool]) -> Flags:
        """Return the rows that hold one of the chosen values. `chosen` has one flag for each of `values`."""
        return np.array(chosen)[self.index]

    def recoded(self, codes: Sequence[int]) -> Indices:
        return np.array(codes, np.int32)[self.index]


def read_categories(column: Column, as_written: Iterable[str] = ()) -> Categories:
    """Read a column's distinct values, tidying all but those in `as_written`.

    This raises TooManyValuesError as soon as there are more than any limit on classes or groups allows.
    """
    codes: dict[str, int] = {}
    tidied: dict[str | None, str] = {value: value for value in as_written}
    index = np.empty(column.rows, np.int16)
    for span, chunk in column.spans(_ROWS_AT_ONCE):
        cells, local = _encoded(column, chunk)
        if len(cells) > _MOST_SPELLINGS:
            raise TooManyValuesError
        tidied |= {cell: tidy(cell or "") for cell in cells if cell not in tidied}
        lookup = [codes.setdefault(tidied[cell], len(codes)) for cell in cells]
        if len(codes) > _MOST_SPELLINGS:
            raise TooManyValuesError
        index[span] = np.array(lookup, np.int16).take(local)
    categories = Categories(tuple(codes), index)
    if any(errors := [bool(_SPREADSHEET_ERROR.fullmatch(value)) for value in codes]):
        raise column.refusal(
            categories.rows(errors), "is a spreadsheet error. Correct it, or empty the cell."
        )
    return categories


def rows_holding(column: Column, values: Sequence[str]) -> Flags:
    """Return the rows that hold one of these values, however it is spelled."""
    if not (wanted := {*map(spelling_key, values)}):
        return np.zeros(column.rows, bool)
    try:
        found = read_categories(column)
    except TooManyValuesError:  # The column holds amounts, and a marker such as -999 may be among them.
        text = column.as_text(column.whole())
        chosen = is_true(pc.is_in(pc.utf8_lower(text), pa.array(sorted(wanted), text.type)))
        if (others := ~chosen).any():
            numbers = read_numbers(column.where(others)).values
            marks = np.array([key for key in wanted if _PLAIN_NUMBER.fullmatch(key)], numbers.dtype)
            chosen[others] = np.isin(numbers, marks)
        return chosen
    return found.rows([spelling_key(value) in wanted for value in found.values])


def tidy(text: str) -> str:
    """Remove stray spaces, and give whole numbers and booleans one spelling.

    "01" is a code, and stays as it is.
    """
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if _WHOLE_NUMBER.fullmatch(text) and not _THOUSANDS.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        return str(int(number)) if number == int(number) else text
    if text in ("1.000", "-1.000"):
        return text.removesuffix(".000")
    return text.lower() if text.lower() in ("true", "false") else text


@lru_cache(maxsize=1 << 14)
def spelling_key(text: str) -> str:
    """Return a key that ignores case, letter width, invisible characters and a closing full stop."""
    # Exports of fixed width pad their text with NUL.
    visible = "".join(char for char in text.rstrip("\0") if unicodedata.category(char) != "Cf")
    key = tidy(unicodedata.normalize("NFKC", visible)).casefold()
    return key.removesuffix(".") or key


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_fraction(text: str) -> bool:
    return is_number(text) and not text.lstrip("+-").isdigit()


def natural_order(name: str) -> tuple[float, list[tuple[int, str]], str]:
    """Return a sort key that puts numbers first by value, and "fold 2" before "fold 10"."""
    number = float(name.replace(",", ".").rstrip("%")) if is_number(name) else np.inf
    pieces = re.split(r"([0-9]+)", name.casefold())
    return number, [(len(piece) if at % 2 else 0, piece) for at, piece in enumerate(pieces)], name


def _encoded(column: Column, chunk: pa.Array) -> tuple[list[str | None], Indices]:
    """Return the distinct cells of a chunk as text, and each row's position among them."""
    if pa.types.is_dictionary(chunk.type):
        # The codes are encoded again, since a stored dictionary may hold values that no row has.
        coded = pc.dictionary_encode(chunk.indices, null_encoding="encode")
        distinct = decoded(chunk.dictionary).take(coded.dictionary)
    else:
        cells = decoded(chunk)
        unhashable = pa.types.is_nested(cells.type) or pa.types.is_null(cells.type)
        coded = pc.dictionary_encode(column.as_text(cells) if unhashable else cells, null_encoding="encode")
        distinct = coded.dictionary
    return _spelled(column, distinct), coded.indices.to_numpy()


def _spelled(column: Column, distinct: pa.Array) -> list[str | None]:
    text = column.as_text(distinct)
    if pa.types.is_floating(distinct.type):
        text = pc.replace_substring(text, "nan", "")
    elif pa.types.is_timestamp(distinct.type):
        text = pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "")
    return list(text.to_pylist())
