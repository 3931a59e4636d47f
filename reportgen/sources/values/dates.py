"""Read days and moments, typed or in the usual spellings. A time stamp counts on the day it shows."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.errors import ReportgenError, quoted
from reportgen.sources.values.column import FIRST_ROWS, Column, is_null, matches
from reportgen.sources.values.numbers import MISSING_WORDS, to_half_width

Days = NDArray[np.datetime64]
Moments = NDArray[np.datetime64]
Period = tuple[date, date]

_EPOCH = date(1970, 1, 1)
_SPREADSHEET_EPOCH = date(1899, 12, 30)
# These serial numbers cover 1982 to 2064. A lower number could as well count days since 1970.
_SPREADSHEET_DAYS = range(30_000, 60_000)
_TIME_OF_DAY = (
    r"(?i)(T|,? +(at )?)\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]\.?m\.?)?"
    r" ?(Z|UTC|[A-Z]{1,3}T)? ?([+-]\d\d:?(\d\d)?)?"
)
_CLOCK = r"(?i)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:[.,]\d+)? ?(?:(?P<half>[ap])\.?m)?"
_ISO_OR_BLANK = r"^(\d{4}-\d\d-\d\d([T ]|$)|$)"
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b")
_MONTHS = "january february march april may june july august september october november december"
_ORDERS = ("dmy", "mdy", "ymd")
# The number of digits tells seconds, milliseconds, microseconds and nanoseconds since 1970 apart.
_TICKS_PER_SECOND = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 15: 10**6, 16: 10**6, 18: 10**9, 19: 10**9}


def read_days(column: Column, date_format: str | None) -> Days:
    """Read each row's day, with NaT where the date is missing."""
    return _in_range(column, _days(column, date_format))


def period_of(column: Column, date_format: str | None) -> Period:
    """Return the first and the last day in a column."""
    return _period(column, read_days(column, date_format))


def read_moments(column: Column, date_format: str | None) -> tuple[Moments, Period]:
    """Read each row's date with its time of day, and NaT where it is missing. Return their period too.

    Typed and ISO time stamps with a zone are put on one clock, the furthest ahead that any of them shows.
    The hour that repeats when summer time ends then stays two hours.
    """
    moments, days = _moments_and_days(column, date_format)
    return moments, _period(column, days)


def _in_range(column: Column, shown: Moments) -> Days:
    days = np.asarray(shown, "datetime64[D]")
    if (wrong := (days < np.datetime64(date.min)) | (days > np.datetime64(date.max))).any():
        raise ReportgenError(
            f"{column.title}, {column.place(int(wrong.argmax()))}: the year is out of range."
        )
    return days


def _period(column: Column, days: Days) -> Period:
    if np.isnat(days).all():
        raise ReportgenError(f"{column.title}: every date is missing. Check data.date, or unset it.")
    first, last = np.array([np.nanmin(days), np.nanmax(days)]).tolist()
    return first, last


def _moments_and_days(column: Column, form: str | None) -> tuple[Moments, Days]:
    """Return each row's moment, and days that the cells show, among them the first and the last."""
    cells = column.whole()
    if _is_typed(cells):
        moments, shown = _as_moments(cells), _as_shown(cells)
        if getattr(cells.type, "tz", None):
            moments = _on_one_clock(moments, shown.astype(moments.dtype))
        return moments, _in_range(column, shown)
    text = column.as_text(cells)
    text = pc.if_else(pc.equal(text, ""), None, text)
    if "%Y-%d" not in (form or "") and (iso := _iso_moments(text)) is not None:
        return iso[0], _in_range(column, iso[1])
    if form is None and (counted := _counted_moments(text)) is not None:
        moments, ends = counted
        return moments, read_days(_part(column, text.take(ends), ends.__getitem__), form)
    return _spelled_moments(column, text, form)


def _spelled_moments(column: Column, text: pa.Array, form: str | None) -> tuple[Moments, Days]:
    """Read each distinct spelling once. An error names the first row that has it."""
    coded = pc.dictionary_encode(text, null_encoding="encode")
    spellings, index = coded.dictionary, np.asarray(coded.indices)
    days = read_days(_part(column, spellings, lambda at: int(np.argmax(index == at))), form)
    if form and re.search("%[HIX]", form) and not matches(spellings[:FIRST_ROWS], _CLOCK).any():
        clock = _formatted_clock(spellings, form)
    else:
        clock = _written_clock(spellings)
    return np.asarray(days + clock, "datetime64[us]").take(index), days


def _part(column: Column, cells: pa.Array, row_of: Callable[[int], int]) -> Column:
    return replace(column, rows=len(cells), chunks=lambda: [cells], place=lambda at: column.place(row_of(at)))


def _is_typed(cells: pa.Array) -> bool:
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))


def _as_shown(cells: pa.Array) -> Moments:
    """Return typed cells on their own clock and in their own unit, in which no year overflows."""
    return np.asarray(pc.local_timestamp(cells) if getattr(cells.type, "tz", None) else cells)


def _as_moments(cells: pa.Array) -> Moments:
    return np.asarray(cells.cast(pa.timestamp("us"), safe=False))


def _on_one_clock(universal: Moments, shown: Moments) -> Moments:
    ahead = (shown - universal)[~np.isnat(universal)]
    return universal + ahead.max() if ahead.size else universal


def _cast(text: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Return the cells as this type, or None if any does not fit it."""
    with suppress(pa.ArrowInvalid):
        # Arrow words an error for every cell that fails, so a wrong type is best found on a few.
        text[:FIRST_ROWS].cast(kind)
        return text.cast(kind)
    return None


def _iso_moments(text: pa.Array) -> tuple[Moments, Moments] | None:
    """Return the moments on one clock, and as each cell shows them."""
    if (plain := _cast(text, pa.timestamp("us"))) is not None:
        return (moments := _as_moments(plain)), moments
    if (zoned := _cast(text, pa.timestamp("us", "UTC"))) is None:
        return None
    if (minutes := _cast(pc.utf8_slice_codeunits(text, 0, 16), pa.timestamp("us"))) is None:
        return None
    universal = _as_moments(zoned)
    shown = _as_moments(minutes) + (universal - universal.astype("datetime64[m]"))
    return _on_one_clock(universal, shown), shown


def _counted_moments(text: pa.Array) -> tuple[Moments, list[int]] | None:
    """Read a spreadsheet's serial numbers to the second, or ticks since 1970 to the millisecond.

    The rows of the lowest and the highest number come with them.
    """
    if (cells := _cast(text, pa.float64())) is None:
        return None
    numbers = np.asarray(cells)
    if np.isnan(numbers).all() or np.isinf(numbers).any():
        return None
    ends = [int(np.nanargmin(numbers)), int(np.nanargmax(numbers))]
    if all(int(end) in _SPREADSHEET_DAYS for end in numbers[ends]):
        seconds = np.round(numbers * 86_400).astype("timedelta64[s]")
        return np.asarray(np.datetime64(_SPREADSHEET_EPOCH, "us") + seconds), ends
    ticks, most = (_TICKS_PER_SECOND.get(len(str(int(end)))) for end in numbers[ends])
    if ticks is None or ticks != most:
        return None
    return np.asarray(np.round(numbers * (1000 / ticks)).astype("datetime64[ms]"), "datetime64[us]"), ends


def _written_clock(text: pa.Array) -> NDArray[np.timedelta64]:
    """Return the time of day that each cell shows, such as 2:30 pm, or midnight if it shows none."""
    found = pc.extract_regex(to_half_width(text), _CLOCK).flatten()
    *digits, half = (each.fill_null("") for each in found)
    hour, minute, second = (np.asarray(pc.utf8_lpad(each, 1, "0").cast(pa.int64())) for each in digits)
    hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "[pP]"), hour)
    return np.asarray(3600 * hour + 60 * minute + second, "timedelta64[s]")


def _formatted_clock(text: pa.Array, form: str) -> NDArray[np.timedelta64]:
    """Return the time of day by `data.date_format`, for a spelling with no colon, such as 2026033114."""

    def seconds(cell: str | None) -> int:
        with suppress(ValueError, re.error):
            moment = datetime.strptime(cell or "", form)
            return 3600 * moment.hour + 60 * moment.minute + moment.second
        return 0

    return np.array([*map(seconds, text.to_pylist())], "timedelta64[s]")


def _days(column: Column, date_format: str | None) -> Moments:
    if _is_typed(cells := column.whole()):
        return _as_shown(cells)
    text = to_half_width(column.as_text(cells))
    is_iso = matches(text, _ISO_OR_BLANK) | is_null(text)
    if is_iso.all() and "%Y-%d" not in (date_format or ""):
        text, date_format = pc.utf8_slice_codeunits(text, 0, 10), None
    elif date_format is None or not re.search("%[HIX]", date_format):
        text = pc.replace_substring_regex(text, _TIME_OF_DAY, "")
    coded = pc.dictionary_encode(text, null_encoding="encode")
    spellings = [cell or "" for cell in coded.dictionary.to_pylist()]
    index = np.asarray(coded.indices)
    return _only_reading(column, spellings, index, date_format).take(index)


def _only_reading(column: Column, spellings: list[str], index: NDArray[np.int32], form: str | None) -> Days:
    """Parse the distinct spellings in each order of day, month and year.

    Refuse the column if no order fits them all, or if two orders fit and disagree.
    """
    parsers: list[Callable[[str], date]] = (
        [lambda text: datetime.strptime(text, form).date()]
        if form
        else [partial(_parsed, order=order) for order in _ORDERS]
    )
    blank = np.array([not text or text.lower() in MISSING_WORDS for text in spellings])
    readings = [np.array([_tried(parse, text) for text in spellings], "datetime64[D]") for parse in parsers]
    failures = [np.isnat(days) & ~blank for days in readings]
    whole = [days for days, failed in zip(readings, failures, strict=True) if not failed.any()]
    if not whole:
        expected = f"data.date_format, {quoted(form)}" if form else "the other rows"
        raise column.refusal(
            min(failures, key=np.count_nonzero)[index],
            f"is not a date that fits {expected}. Write it as 2026-03-31, or set data.date_format.",
        )
    for other in whole[1:]:
        if (differs := (other != whole[0]) & ~blank).any():
            at = differs.argmax()
            raise column.refusal(
                index == at,
                f"could be {whole[0][at]} or {other[at]}: the order of day and month is ambiguous. Set "
                'data.date_format, for example to "%d/%m/%Y" or "%m/%d/%Y".',
            )
    return whole[0]


def _tried(parse: Callable[[str], date], text: str) -> date | None:
    try:
        return parse(text)
    except (ValueError, OverflowError, re.error):
        return None


def _parsed(text: str, order: str) -> date:
    """Parse one date. `order`, such as "dmy", is used only where the spelling leaves the order open."""
    if re.fullmatch(r"\d{5,}\.\d+|\d+", text):
        return _from_number(text.partition(".")[0])
    fields = re.findall(r"[0-9]+|[^\W\d年月日]+", _WEEKDAY.sub("", text.lower()))
    numbers = [field for field in fields if field.isdigit()]
    if words := [field for field in fields if not field.isdigit()]:
        (word,) = words
        (month,) = (
            at for at, name in enumerate(_MONTHS.split(), 1) if len(word) > 2 and name.startswith(word)
        )
        if len(numbers) == 1 and len(numbers[0]) == 4:
            return date(int(numbers[0]), month, 1)
        day, year = reversed(numbers) if numbers and len(numbers[0]) == 4 else numbers
        return date(_year(year), month, int(day))
    if len(numbers) == 2 and max(map(len, numbers)) == 4:
        year, month_number = sorted(numbers, key=len, reverse=True)
        return date(int(year), int(month_number), 1)
    if numbers and len(numbers[0]) == 4:
        order = "ymd"
    parts = dict(zip(order, numbers, strict=True))
    return date(_year(parts["y"]), int(parts["m"]), int(parts["d"]))


def _year(digits: str) -> int:
    return datetime.strptime(digits, "%y" if len(digits) == 2 else "%Y").year


def _from_number(digits: str) -> date:
    if int(digits) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(int(digits))
    if len(digits) in _TICKS_PER_SECOND:
        return _EPOCH + timedelta(int(digits) // _TICKS_PER_SECOND[len(digits)] // 86_400)
    if len(digits) in (6, 8) and digits.startswith(("19", "20")):
        return date(int(digits[:4]), int(digits[4:6]), int(digits[6:] or 1))
    raise ValueError(digits)
