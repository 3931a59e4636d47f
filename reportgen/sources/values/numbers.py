"""Numbers, typed or as people spell them. Text goes to the nearest double, so 0.7 is exactly 0.7."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from reportgen.sources.values.arrow_numpy import holds, nulls, to_arrow, to_numpy
from reportgen.sources.values.column import Column, is_text, plain, require
from reportgen.sources.values.single_values import unwrapped
from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.blocks import row_blocks
from reportgen.stats.cores import on_both_cores

MISSING_WORDS = frozenset({"na", "n/a", "nan", "null", "none", "<na>", "nat", "\\n", "-", "–", "—", "."})
IS_INFINITE = "is infinite. Replace it with a finite number."

# As `Column.decimal_mark`: the file is of a kind that often has decimal commas, but does not show its mark.
EITHER_MARK = "?"

_MISSING = (
    "^(" + "|".join(re.escape(word) if word.isascii() else word for word in sorted(MISSING_WORDS)) + ")?$"
)
_WIDE = "\u3000\uff01-\uff5e\uffe0-\uffe6"
_WHOLE = re.compile(r"[+-]?\d{1,400}", re.ASCII)
_LARGEST_EXACT = 2.0**53
_CURRENCY = "([$€£¥₹]|USD|EUR|GBP|CHF|CNY|JPY)"
_TIDYING = (
    ("[\u00a0\u202f\u2009]", " "),
    ("^['*]", ""),  # A spreadsheet marks text so, and Weka the highest probability.
    ("[−–]", "-"),
    (r"^\((.+)\)$", r"-\1"),
    (rf"^([+-]?){_CURRENCY} ?| ?{_CURRENCY}$", r"\1"),
)


def _spelling(decimal: str, group: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+| ?%)?$"


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """NaN where a value is missing, and never infinite. float32 stays float32."""
    low: float
    high: float
    """Both are NaN if any value is missing."""
    percentages: bool = False

    @property
    def are_complete_and_exact(self) -> bool:
        return self.low > -_LARGEST_EXACT and self.high < _LARGEST_EXACT


def read_numbers(column: Column) -> Numbers:
    values, percentages = _plain_numbers(column), False
    if values is None and (bare := unwrapped(column)) is not column:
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


def side_by_side(columns: Sequence[Column], dtype: DTypeLike | None = None) -> Numbers:
    """Rows by columns. Each column stays whole in memory, as it is stored and as it will be measured."""
    first = read_numbers(columns[0])
    values = np.empty((len(columns), len(first.values)), dtype or first.values.dtype)

    def put(at: int) -> Numbers:
        one = read_numbers(columns[at]) if at else first
        values[at] = one.values
        return replace(one, values=np.empty(0, one.values.dtype))

    each = on_both_cores(put, range(len(columns)), values.size)
    if any(one.values.itemsize > values.itemsize for one in each):
        return side_by_side(columns, np.float64)
    ends = np.array([(one.low, one.high) for one in each])
    return Numbers(values.T, float(ends.min()), float(ends.max()), any(one.percentages for one in each))


def top_columns(values: Floats) -> Indices:
    return np.concatenate([rows.argmax(axis=1) for rows in row_blocks(values)])


def refuse_merged(column: Column, numbers: Numbers) -> None:
    """Past 2^53 a double skips whole numbers, so scores that differ could become a tie."""
    if numbers.are_complete_and_exact or column.is_stored_as_floats:
        return
    rows = np.flatnonzero(np.abs(numbers.values) >= _LARGEST_EXACT)
    seen: dict[float, int] = {}
    for row, text in zip(rows, column.as_text(column.whole()).take(to_arrow(rows)).to_pylist(), strict=True):
        if _WHOLE.fullmatch(text) and seen.setdefault(numbers.values[row], int(text)) != int(text):
            raise column.refusal(
                int(row),
                f"is too large to be told from {seen[numbers.values[row]]}. Subtract the lowest score from "
                "all, or give their ranks.",
            )


def narrowed(text: pa.Array) -> pa.Array:
    """Full-width digits and signs as plain ones. NFKC on the rest would also turn 10² into 102."""
    wide = _matches(text, f"[{_WIDE}]") & ~_matches(text, f"[^ -~{_WIDE}年月日−]")
    return pc.if_else(to_arrow(wide), pc.utf8_normalize(text, "NFKC"), text) if wide.any() else text


def decimal_mark_of(cells: Iterable[str]) -> str | None:
    """The one mark that cells of a file use where it cannot be a separator of thousands."""
    dot, comma = (re.compile(pattern) for pattern in _SPELLINGS.values())
    fits = {(bool(dot.match(cell.strip())), bool(comma.match(cell.strip()))) for cell in cells}
    marks = [mark for mark, only in ((".", (True, False)), (",", (False, True))) if only in fits]
    return marks[0] if len(marks) == 1 else None


def as_floats(chunk: pa.Array) -> Floats:
    """A chunk of numbers, or of text in the plainest spelling. Raises ArrowInvalid for other text."""
    if pa.types.is_float16(chunk.type):
        # Widened by its shortest spelling, so that a stored 0.1 still meets the threshold 0.1.
        distinct, index = np.unique(to_numpy(chunk), return_inverse=True)
        values = distinct.astype(str).astype(float)[index]
    elif pa.types.is_decimal(chunk.type):
        values = to_numpy(chunk.cast(pa.string()).cast(pa.float64()))
    else:
        values = to_numpy(chunk if pa.types.is_floating(chunk.type) else chunk.cast(pa.float64(), safe=False))
    return np.where(nulls(chunk), np.nan, values) if chunk.null_count else values


def _plain_numbers(column: Column) -> Floats | None:
    values = None
    for span, stored in column.spans():
        chunk = plain(stored)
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
    text = column.as_text(column.whole())
    missing = nulls(text) | _matches(text, f"(?i){_MISSING}")
    if _matches(text, r"[^\d.,eE%+-]").any():
        text = narrowed(text)
        for pattern, replacement in _TIDYING:
            text = pc.replace_substring_regex(text, pattern, replacement)
    mark = _decimal_mark(column, text, missing)
    for separator in (" ", "'", "’", "," if mark == "." else "."):
        text = pc.replace_substring(text, separator, "")
    percent = holds(pc.ends_with(text, "%"))
    text = pc.replace_substring(pc.replace_substring(text, ",", "."), "%", "e-2")
    values = np.full(column.rows, np.nan)
    values[~missing] = to_numpy(text.filter(to_arrow(~missing)).cast(pa.float64()))
    if percent.any() and (bare := ~percent & (np.abs(values) > 1)).any():
        raise column.refusal(bare, "has no % sign, though other rows have one. Write all rows alike.")
    return values, bool(percent.any())


def _decimal_mark(column: Column, text: pa.Array, missing: Flags) -> str:
    dot, comma = (missing | _matches(text, pattern) for pattern in _SPELLINGS.values())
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
        if (unclear := holds(pc.match_substring(text, mark)) & ~missing).any():
            raise column.refusal(
                unclear,
                f"could hold a decimal {word} or a separator of thousands. Leave out the separator, or write "
                "a fourth decimal.",
            )
    return "."


def _matches(text: pa.Array, pattern: str) -> Flags:
    return holds(pc.match_substring_regex(text, pattern))
