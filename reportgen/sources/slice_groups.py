"""Divide rows into the groups of a slice: by category, by numeric bin or by calendar period."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from itertools import pairwise

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.findings import about_data
from reportgen.predictions import MAX_GROUPS, Grouping
from reportgen.report.model import Finding
from reportgen.settings.data_sections import Period, SliceSettings
from reportgen.settings.model import threshold_name
from reportgen.sources.values.categories import (
    Categories,
    TooManyValuesError,
    is_number,
    natural_order,
    read_categories,
    spelling_key,
)
from reportgen.sources.values.column import Column
from reportgen.sources.values.dates import read_days
from reportgen.sources.values.numbers import MISSING_WORDS, read_numbers

MISSING_GROUP = "(missing)"
# The bins are finer towards both ends, where a model has seen the least data.
_EXPLORED_QUANTILES = (0.02, 0.05, *(np.arange(1, 10) / 10), 0.95, 0.98)


def read_grouping(
    column: Column, settings: SliceSettings, date_format: str | None, findings: list[Finding]
) -> Grouping:
    try:
        if settings.bins:
            return _by_bin(column, settings.bins)
        if settings.every:
            return _by_period(column, settings.every, date_format)
        return _by_category(column, findings)
    except TooManyValuesError:
        raise ReportgenError(
            f"{column.title}: more groups than the limit of {MAX_GROUPS:,} for a slice. Give the slice bins "
            "for numbers, a longer period (every) for dates, or a coarser column."
        ) from None


def read_explored(column: Column, date_format: str | None) -> Grouping:
    """Group a column for `explore`.

    A few values are groups as they are; many numbers go into bins, and many dates into months.
    """
    may_have_order = _has_many_values(column) and not _holds_words(column, date_format)
    if may_have_order and (grouping := _in_bins_or_months(column, date_format)):
        return grouping
    try:
        return _by_category(column, [])
    except TooManyValuesError:
        raise ReportgenError(
            f"{column.title}: more than {MAX_GROUPS:,} different values. Leave it out of explore."
        ) from None


def _in_bins_or_months(column: Column, date_format: str | None) -> Grouping | None:
    with suppress(ReportgenError):
        if "date" not in str(column.stored_type) and "timestamp" not in str(column.stored_type):
            return _by_quantile(read_numbers(column).values)
    with suppress(ReportgenError, TooManyValuesError):
        return _by_period(column, "month", date_format)
    return None


def _holds_words(column: Column, date_format: str | None) -> bool:
    """Tell whether a column is neither numbers nor dates, by trying each value once and not in every row."""
    try:
        found = read_categories(column)
    except (ReportgenError, TooManyValuesError):
        return False
    one_of_each = np.zeros(len(found.values), np.intp)
    one_of_each[found.index] = np.arange(column.rows)
    kept = np.zeros(column.rows, np.bool_)
    kept[one_of_each] = True
    return _in_bins_or_months(column.where(kept), date_format) is None


def _has_many_values(column: Column) -> bool:
    try:
        return len(read_categories(column.head()).values) > len(_EXPLORED_QUANTILES)
    except TooManyValuesError:
        return True


def _by_quantile(values: np.ndarray) -> Grouping:
    """Bin numbers at their quantiles.

    The edges get as few digits as keep them apart, since people read them in a segment's name.
    """
    missing = np.isnan(values)
    points = np.unique(np.quantile(values[~missing], _EXPLORED_QUANTILES, method="inverted_cdf"))
    rounded = ([float(f"{point:.{digits}g}") for point in points] for digits in range(2, 18))
    edges = next(each for each in rounded if len(set(each)) == len(points))
    index = np.searchsorted(np.array(edges, values.dtype), values, side="right").astype(np.int32)
    index[missing] = len(edges) + 1
    names = (*map(str, range(len(edges) + 1)), MISSING_GROUP)
    return Grouping(names, index, len(edges) + 1, edges=tuple(edges))


def _by_category(column: Column, findings: list[Finding]) -> Grouping:
    found = read_categories(column)
    words = [value for value in found.values if value.casefold() in MISSING_WORDS]
    others = [value for value in found.values if value and value not in words]
    among_numbers = bool(others) and all(is_number(value) or value in ("true", "false") for value in others)
    spelled: dict[str, str] = {}
    for value in sorted(others if among_numbers else others + words):
        if spelled.setdefault(spelling_key(value), value) != value:
            findings.append(about_data.SPELLINGS_MERGED(column=column.name))
    findings += [
        about_data.WORD_KEPT(column=column.name, value=word) for word in words if word in spelled.values()
    ]
    groups = Categories(
        tuple(spelled.get(spelling_key(value), "") if value else "" for value in found.values), found.index
    )
    return _grouping(groups, sorted(spelled.values(), key=natural_order))


def _by_bin(column: Column, edges: Sequence[float]) -> Grouping:
    values = read_numbers(column).values
    shown = [threshold_name(edge) for edge in edges]
    names = [f"< {shown[0]}", *(f"{low} – {high}" for low, high in pairwise(shown)), f"≥ {shown[-1]}", ""]
    with np.errstate(over="ignore"):
        index = np.searchsorted(np.array(edges, values.dtype), values, side="right")
    index[np.isnan(values)] = len(names) - 1
    return _used_groups(names, index)


def _by_period(column: Column, period: Period, date_format: str | None) -> Grouping:
    days = read_days(column, date_format)
    missing = np.isnat(days)
    first = np.datetime64(date.min) if missing.all() else days[~missing].min()
    index = np.where(missing, 0, (days - first).view(np.int64) + 1)
    used = np.bincount(index) > 0
    names = [""] * len(used)
    for at in np.flatnonzero(used[1:]):
        names[at + 1] = _period_name((first + at).item(), period)
    return _used_groups(names, index)


def _period_name(day: date, period: Period) -> str:
    if period == "week":
        return "{:04}-W{:02}".format(*day.isocalendar())
    if period == "quarter":
        return f"{day.year:04}-Q{(day.month + 2) // 3}"
    return day.isoformat()[: {"year": 4, "month": 7, "day": 10}[period]]


def _used_groups(names: Sequence[str], index: np.ndarray) -> Grouping:
    used = np.bincount(index, minlength=len(names)) > 0
    kept = tuple(name for name, is_used in zip(names, used, strict=True) if is_used)
    groups = Categories(kept, (np.cumsum(used, dtype=np.int32) - 1)[index])
    return _grouping(groups, list(dict.fromkeys(filter(None, kept))))


def _grouping(groups: Categories, names: list[str]) -> Grouping:
    """Number the groups in the order of `names`, and add a last group for any rows that have no value."""
    positions = {name: at for at, name in enumerate(names)}
    missing = len(names) if "" in groups.values else None
    if missing is not None:
        name = MISSING_GROUP
        while name in positions:
            name = f"({name})"
        names = [*names, name]
    if len(names) > MAX_GROUPS:
        raise TooManyValuesError
    return Grouping(
        tuple(names), groups.recoded([positions.get(one, len(positions)) for one in groups.values]), missing
    )
