"""Each row's true or predicted labels, however they are laid out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError
from reportgen.predictions import MAX_CLASSES
from reportgen.sources.multilabel.written_sets import as_lists
from reportgen.sources.values.arrow_numpy import nulls, to_numpy
from reportgen.sources.values.categories import Categories, TooManyValuesError, is_number, read_categories
from reportgen.sources.values.column import Column, plain, require
from reportgen.sources.values.one_hot import column_of_marks
from reportgen.stats.arrays import Flags, Indices


@dataclass(frozen=True)
class LabelSets:
    column: Column
    marks: Flags
    """Rows by labels."""
    missing: Flags
    names: tuple[str, ...] | None
    """None for a list of 0 and 1, in which labels go by their places."""
    is_complete: bool = True
    """It says of every label whether a row has it. A list of names shows only those that occur."""

    def without_gaps(self) -> "LabelSets":
        require(self.column, self.missing)
        return self


def read_marks(columns: Mapping[str, Column]) -> LabelSets:
    """From each label's column of 0 and 1."""
    marks, gaps = [], []
    for column in columns.values():
        if (wrong := (found := column_of_marks(column)) > 1).any():
            raise column.refusal(
                wrong,
                "is not 0 or 1, yes or no, true or false. Correct it, or list it in data.ignore_labels.",
            )
        marks.append(found == 1)
        gaps.append(np.isnan(found))
    at = next((n for n, rows in enumerate(gaps) if rows.any()), 0)
    return LabelSets([*columns.values()][at], np.column_stack(marks), np.any(gaps, axis=0), tuple(columns))


def read_sets(column: Column, known: Collection[str] = ()) -> LabelSets:
    """From one column: of lists of names, lists of 0 and 1, or objects with a 0 or 1 for each label."""
    cells = column.whole()
    cells = cells if pa.types.is_nested(cells.type) else as_lists(column, known)
    if pa.types.is_struct(cells.type) and cells.type.num_fields:
        fields = zip(cells.type, cells.flatten(), strict=True)
        return read_marks({field.name: _holding(column, values) for field, values in fields})
    if pa.types.is_null(cells.type):
        return LabelSets(column, np.zeros((len(cells), 0), bool), nulls(cells), (), is_complete=False)
    if not hasattr(cells.type, "value_type") or pa.types.is_nested(cells.type.value_type):
        raise column.refusal(0, 'is not a list of labels. Write it as ["a", "b"].')
    missing = nulls(cells)
    lengths = np.where(missing, 0, to_numpy(pc.list_value_length(cells)))
    rows = np.repeat(np.arange(len(cells)), lengths)
    items = replace(_holding(column, plain(cells.flatten())), place=lambda at: column.place(int(rows[at])))
    found, width = _categories(items), int(lengths.max())
    are_marks = {*found.values} <= {"0", "1", "true", "false"}
    if are_marks and width > 1 and (lengths[~missing] == width).all():
        marks = np.zeros((len(cells), width), bool)
        marks[~missing] = found.rows([value in ("1", "true") for value in found.values]).reshape(-1, width)
        return LabelSets(column, marks, missing, None)
    return LabelSets(column, _marks_of(found, rows, column), missing, (*filter(None, found.values),), False)


def _marks_of(found: Categories, rows: Indices, column: Column) -> Flags:
    marks = np.zeros((column.rows, len(found.values)), bool)
    marks[rows, found.index] = True
    if {"0", "false"} & {*found.values} and {*found.values} <= {"", "0", "1", "true", "false"}:
        is_broken = np.bincount(rows, minlength=column.rows) > marks.sum(axis=1)
        if is_broken.any() or "" in found.values:
            raise column.refusal(
                is_broken, "is among lists of 0 and 1 that have gaps or differ in length. Complete them."
            )
    return marks[:, [bool(value) for value in found.values]]


def _holding(column: Column, cells: pa.Array) -> Column:
    return replace(column, rows=len(cells), chunks=lambda: [cells])


def _categories(items: Column) -> Categories:
    try:
        found = read_categories(items)
    except TooManyValuesError:
        found = None
    if found is None or len(found.values) > MAX_CLASSES:
        raise ReportgenError(
            f"{items.title}: more different labels than the limit of {MAX_CLASSES:,}. Check that it is the "
            "right column."
        )
    fractions = [not value.lstrip("+-").isdigit() for value in found.values]
    if any(fractions) and all(map(is_number, found.values)):
        raise items.refusal(found.rows(fractions), "is not a label. Give scores as data.score.")
    return found
