"""A class that is written as one mark among zeros: in a list, or over a column a class."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError, listed
from reportgen.sources.values.arrow_numpy import to_arrow
from reportgen.sources.values.categories import TooManyValuesError, read_categories, spelling_key
from reportgen.sources.values.column import Column, MissingValuesError
from reportgen.sources.values.numbers import MISSING_WORDS
from reportgen.sources.values.vectors import read_vectors
from reportgen.stats.arrays import Flags, Floats

_MARKS = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0}


def is_one_hot(columns: Sequence[Column]) -> bool:
    try:
        marks, present, _ = _marks(columns)
    except ReportgenError:
        return False
    return marks.shape[1] > 1 and bool(present.any() and not _not_one_hot(marks[present]).any())


def marked_classes(columns: Sequence[Column], classes: Sequence[str] | None) -> Column:
    """Each row's class by name, as if the table held that. With no names, classes count from 0."""
    marks, present, own = _marks(columns)
    first, width = columns[0], marks.shape[1]
    if (wrong := present & _not_one_hot(marks)).any():
        raise ReportgenError(
            f"{first.title}, {first.place(int(wrong.argmax()))}: the row does not mark exactly one class. "
            "Correct it, or use --task multilabel if a case can have several."
        )
    names = own or classes or [str(at) for at in range(width)]
    if len(names) != width:
        raise ReportgenError(
            f"{first.title}: has {width} places a row, but data.classes has {listed(names)}. List {width}."
        )
    cells = pa.DictionaryArray.from_arrays(to_arrow(marks.argmax(axis=1), present), pa.array(list(names)))
    return replace(first, chunks=lambda: [cells])


def _not_one_hot(marks: Floats) -> Flags:
    wrong: Flags = ((marks == 1).sum(axis=1) != 1) | ((marks != 0).sum(axis=1) != 1)
    return wrong


def _marks(columns: Sequence[Column]) -> tuple[Floats, Flags, tuple[str, ...] | None]:
    """Rows by classes, which rows are complete, and the classes if the cells name them."""
    if len(columns) > 1:
        marks = np.column_stack([column_of_marks(column) for column in columns])
        return marks, ~np.isnan(marks.sum(axis=1)), None
    present = np.ones(columns[0].rows, bool)
    while True:
        try:
            vectors = read_vectors(columns[0] if present.all() else columns[0].where(present))
            break
        except MissingValuesError as gap:
            if gap.rows.all():
                raise
            present[present.copy()] = ~gap.rows
    marks = np.zeros((len(present), vectors.values.shape[1]), vectors.values.dtype)
    marks[present] = vectors.values
    return marks, present, vectors.classes


def column_of_marks(column: Column) -> Floats:
    """What is neither a mark nor a gap becomes 2, which no one-hot row holds."""
    try:
        found = read_categories(column)
    except TooManyValuesError:
        return np.full(column.rows, 2, np.float32)
    keys = map(spelling_key, found.values)
    codes = [np.nan if not key or key in MISSING_WORDS else _MARKS.get(key, 2) for key in keys]
    return np.array(codes, np.float32)[found.index]
