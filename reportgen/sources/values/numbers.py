"""Read numbers, typed or as people spell them. Text becomes the nearest double, so 0.7 is exactly 0.7."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.sources.values.column import Column, decoded, is_null, is_text, is_true, matches, require
from reportgen.stats.arrays import Flags, Floats, Indices, row_blocks

MISSING_WORDS = frozenset({"na", "n/a", "nan", "null", "none", "<na>", "nat", "\\n", "-", "–", "—", "."})
IS_INFINITE = "is infinite. Replace it with a finite number."

# `Column.decimal_mark` has this value for a file with semicolons that shows no mark, and so may use either.
EITHER_MARK = "?"

_MISSING = (
    "^(" + "|".join(re.escape(word) if word.isascii() else word for word in sorted(MISSING_WORDS)) + ")?$"
)
_WIDE = "\u3000\uff01-\uff5e\uffe0-\uffe6"
_WHOLE = re.compile(r"[+-]?\d{1,400}", re.ASCII)
_ONE_NUMBER = r"^\s*\[+\s*([+-]?(?:[\d.]+(?:[eE][+-]?\d+)?|(?i:nan|inf|infinity)))\s*\]+\s*$"
LARGEST_EXACT = 2.0**53
_CURRENCY = "([$€£¥₹]|USD|EUR|GBP|CHF|CNY|JPY)"
_TIDYING = (
    ("[\u00a0\u202f\u2009]", " "),
    ("^['*]", ""),  # A spreadsheet marks text with ', and Weka marks the top probability with *.
    ("[−–]", "-"),
    (r"^\((.+)\)$", r"-\1"),
    (rf"^([+-]?){_CURRENCY} ?| ?{_CURRENCY}$", r"\1"),
)


def _spelling(decimal: str, group: str) -> str:
    """Return the pattern of a number with this decimal mark and this separator of thousands."""
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+| ?%)?$"


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """A missing value is NaN, and no value is infinite. A float32 column stays float32."""
    low: float
    high: float
    """`low` and `high` are the extremes. Both are NaN if any value is missing."""
    percentages: bool = False

    @property
    def are_complete_and_exact(self) -> bool:
        return self.low > -LARGEST_EXACT and self.high < LARGEST_EXACT


def read_numbers(column: Column) -> Numbers:
    values, percentages = _plain_numbers(column), False
    if values is None and (bare := unwrap_single_values(column)) is not column:
        return read_numbers(bare)
    if values is None:
        values, percentages = _spelled_numbers(column)
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all() and (infinite := np.isinf(values)).any():
        raise column.refusal(infinite, IS_INFINITE)
    return Numbers(values, low, high, percentages)


def read_complete_numbers(column: Column) -> Numbers:
    numbers = read_numbers(column)
    if np.isnan(numbers.low):
        require(column, np.isnan(numbers.values))
    return numbers


def read_matrix(columns: Sequence[Column]) -> Numbers:
    """Read columns into one array of rows by columns, which is float32 only if every column is."""
    values: Floats = np.empty((len(columns), columns[0].rows), np.float32)
    ends, percentages = [], False
    for at, column in enumerate(columns):
        one = read_numbers(column)
        if one.values.itemsize > values.itemsize:
            # Copying only the columns read so far keeps the rest of the narrow array out of memory.
            narrow, values = values[:at], np.empty(values.shape)
            values[:at] = narrow
        values[at] = one.values
        ends += [one.low, one.high]
        percentages |= one.percentages
    return Numbers(values.T, float(np.min(ends)), float(np.max(ends)), percentages)


def top_columns(values: Floats) -> Indices:
    return np.concatenate([rows.argmax(axis=1) for rows in row_blocks(values)])


def refuse_inexact_scores(column: Column, numbers: Numbers) -> None:
    """Refuse different whole numbers past 2^53 that became the same double, as they would count as a tie."""
    if numbers.are_complete_and_exact or column.is_stored_as_floats:
        return
    rows = np.flatnonzero(np.abs(numbers.values) >= LARGEST_EXACT)
    seen: dict[float, int] = {}
    for row, text in zip(rows, column.as_text(column.whole()).take(rows).to_pylist(), strict=True):
        if _WHOLE.fullmatch(text) and seen.setdefault(numbers.values[row], int(text)) != int(text):
            raise column.refusal(
                int(row),
                f"is too large to be told from {seen[numbers.values[row]]}. Subtract the lowest score from "
                "all, or give their ranks.",
            )


def to_half_width(text: pa.Array) -> pa.Array:
    """Convert full-width digits and signs to ASCII. Other cells stay, as NFKC would turn 10² into 102."""
    wide = matches(text, f"[{_WIDE}]") & ~matches(text, f"[^ -~{_WIDE}年月日−]")
    return pc.if_else(wide, pc.utf8_normalize(text, "NFKC"), text) if wide.any() else text


def decimal_mark_of(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that these cells show beyond doubt, or None if they show neither or both."""
    dot, comma = (re.compile(pattern) for pattern in _SPELLINGS.values())
    fits = {(bool(dot.match(cell.strip())), bool(comma.match(cell.strip()))) for cell in cells}
    marks = [mark for mark, only in ((".", (True, False)), (",", (False, True))) if only in fits]
    return marks[0] if len(marks) == 1 else None


def as_floats(chunk: pa.Array) -> Floats:
    """Convert numbers, or text such as `0.5`, with NaN for a null. Any other text raises ArrowInvalid."""
    if pa.types.is_float16(chunk.type):
        # Going through the shortest spelling lets a stored 0.1 still meet the threshold 0.1.
        distinct, index = np.unique(np.asarray(chunk), return_inverse=True)
        return distinct.astype(str).astype(float)[index]
    if pa.types.is_decimal(chunk.type):
        chunk = chunk.cast(pa.string())
    return np.asarray(chunk if pa.types.is_floating(chunk.type) else chunk.cast(pa.float64(), safe=False))


def _plain_numbers(column: Column) -> Floats | None:
    """Read a column that Arrow can cast to floats, or return None if its text needs more work."""
    values = None
    for span, stored in column.spans():
        chunk = decoded(stored)
        if is_text(chunk.type) and column.decimal_mark in (",", EITHER_MARK):
            return None
        try:
            piece = as_floats(chunk)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return None
        if len(piece) == column.rows:
            return piece
        if values is None:
            values = np.empty(column.rows, piece.dtype)
        if piece.dtype != values.dtype:
            return None
        values[span] = piece
    return values


def _spelled_numbers(column: Column) -> tuple[Floats, bool]:
    """Read text such as "$1,200" or "5%", which gives 0.05. Also say whether any value had a percent sign."""
    text = column.as_text(column.whole())
    missing = is_null(text) | matches(text, f"(?i){_MISSING}")
    if matches(text, r"[^\d.,eE%+-]").any():
        text = to_half_width(text)
        for pattern, replacement in _TIDYING:
            text = pc.replace_substring_regex(text, pattern, replacement)
    mark = _decimal_mark(column, text, missing)
    for separator in (" ", "'", "’", "," if mark == "." else "."):
        text = pc.replace_substring(text, separator, "")
    percent = is_true(pc.ends_with(text, "%"))
    text = pc.replace_substring(pc.replace_substring(text, ",", "."), "%", "e-2")
    values = np.full(column.rows, np.nan)
    values[~missing] = np.asarray(text.filter(~missing).cast(pa.float64()))
    if percent.any() and (bare := ~percent & (np.abs(values) > 1)).any():
        raise column.refusal(bare, "has no % sign, though other rows have one. Write all rows alike.")
    return values, bool(percent.any())


def _decimal_mark(column: Column, text: pa.Array, missing: Flags) -> str:
    dot, comma = (missing | matches(text, pattern) for pattern in _SPELLINGS.values())
    if (wrong := ~dot & ~comma).any():
        raise column.refusal(wrong, "is not a finite number. Correct it, or leave the cell empty.")
    if not dot.all() and not comma.all():
        raise column.refusal(
            ~dot,
            f"has a decimal comma, but {column.place(int(comma.argmin()))} has a decimal point. Write all "
            "rows alike.",
        )
    if not (dot.all() and comma.all()):
        return "." if dot.all() else ","
    if column.decimal_mark in _SPELLINGS:
        return column.decimal_mark
    for mark, word in ((",", "comma"), (".", "point"))[: 2 if column.decimal_mark == EITHER_MARK else 1]:
        if (unclear := is_true(pc.match_substring(text, mark)) & ~missing).any():
            raise column.refusal(
                unclear,
                f"could hold a decimal {word} or a separator of thousands. Leave out the separator, or write "
                "a fourth decimal.",
            )
    return "."


def unwrap_single_values(column: Column) -> Column:
    """Replace lists of one value, such as `[0.7]`, with that value. Any other column is returned as it is."""
    _, first = next(column.spans(1000))
    if not _holds_single_values(decoded(first)) or not _holds_single_values(cells := column.whole()):
        return column
    if is_text(cells.type):
        values = pc.replace_substring_regex(cells, _ONE_NUMBER, r"\1")
        return replace(column, chunks=lambda: [values], decimal_mark=".")
    values = pc.list_element(cells, 0)
    return unwrap_single_values(replace(column, chunks=lambda: [values], stored_type=values.type))


def _holds_single_values(cells: pa.Array) -> bool:
    if is_text(cells.type):
        in_brackets = is_true(pc.match_substring(cells, "["))
        return bool(in_brackets.any() and matches(cells, _ONE_NUMBER)[in_brackets].all())
    is_list = isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    return is_list and not is_true(pc.not_equal(pc.list_value_length(cells), 1)).any()
