"""Read cells with a value for each class: lists, Spark ML vectors, objects by class, and one-hot labels."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError, listed
from reportgen.predictions import MAX_CLASSES
from reportgen.sources.values.categories import TooManyValuesError, read_categories, spelling_key
from reportgen.sources.values.column import (
    FIRST_ROWS,
    Column,
    MissingValuesError,
    decoded,
    is_null,
    is_text,
    matches,
    require,
)
from reportgen.sources.values.numbers import MISSING_WORDS, as_floats
from reportgen.stats.arrays import Flags, Floats, Indices

_MARKS = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0}
_SPARK_VECTOR = frozenset(["type", "size", "indices", "values"])


@dataclass(frozen=True)
class Vectors:
    values: Floats
    """An array of rows by classes, in which every value is finite."""
    classes: tuple[str, ...] | None = None
    """The class of each column of `values`, if the cells name their classes."""


def holds_vectors(column: Column) -> bool:
    _, chunk = next(column.spans(1000))
    cells = decoded(chunk)
    if is_text(cells.type):
        return bool(matches(cells, r"^\s*[\[{]").any())
    return bool(pa.types.is_nested(cells.type))


def holds_lists(column: Column) -> bool:
    """Say whether every filled cell in the first rows is a list.

    This is stricter than `holds_vectors`, since a class may be called `[0, 10)` or `[deleted]`.
    """
    _, chunk = next(column.spans(FIRST_ROWS))
    if not is_text((cells := decoded(chunk)).type):
        return bool(pa.types.is_nested(cells.type))
    is_list = matches(cells, r"(?s)^\s*\[.*\]\s*$")
    return bool(is_list.any() and not (matches(cells, r"\S") & ~is_list).any())


def read_vectors(column: Column) -> Vectors:
    cells = column.whole()
    try:
        cells = _parsed(column) if is_text(cells.type) else cells
        require(column, is_null(cells))
        vectors = (
            _from_struct(column, cells) if pa.types.is_struct(cells.type) else _from_lists(column, cells)
        )
    except (pa.ArrowException, OverflowError) as error:
        raise column.refusal(
            0, "starts a column that does not hold one number per class in each row."
        ) from error
    if (infinite := np.isinf(vectors.values).max(axis=1)).any():
        raise column.refusal(infinite, "holds an infinite score. Replace it with a finite number.")
    require(column, np.isnan(vectors.values.max(axis=1)))
    return vectors


def _parsed(column: Column) -> pa.Array:
    cells = []
    for row, text in enumerate(column.as_text(column.whole()).to_pylist()):
        try:
            cells.append(_literal(text) if text else None)
        except (ValueError, RecursionError) as error:
            raise column.refusal(row, "is not a list of scores. Write it as [0.1, 0.7, 0.2].") from error
    return pa.array(cells)


def _literal(text: str) -> object:
    """Parse a list or an object as JSON, Python or numpy writes it."""
    if text.startswith("[") and "{" not in text and text.endswith("]"):
        return [float(item) for item in text[1:-1].replace(",", " ").split()]
    return json.loads(text if '"' in text else text.replace("'", '"'))


def _from_struct(column: Column, cells: pa.Array) -> Vectors:
    """Read objects that are keyed by class, or Spark ML's dense and sparse vectors."""
    fields = dict(zip((field.name for field in cells.type), cells.flatten(), strict=True))
    if fields.keys() != _SPARK_VECTOR:
        if not fields:
            raise column.refusal(0, "holds no scores.")
        return Vectors(np.column_stack([as_floats(field) for field in fields.values()]), tuple(fields))
    sparse = np.asarray(fields["type"]) == 0
    if not sparse.any():
        return _from_lists(column, fields["values"])
    lengths = _lengths(fields["values"])
    width = _width(column, np.where(sparse, np.asarray(fields["size"]), lengths))
    rows = np.repeat(np.arange(len(cells)), lengths)
    positions = np.arange(len(rows)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    positions[sparse[rows]] = np.asarray(fields["indices"].filter(sparse).flatten())
    values = np.zeros((len(cells), width))
    values[rows, positions] = as_floats(fields["values"].flatten())
    return Vectors(values)


def _from_lists(column: Column, cells: pa.Array) -> Vectors:
    """Read lists of scores, or lists of pairs of a class and its score."""
    if pa.types.is_map(cells.type):
        cells = cells.cast(pa.list_(pa.struct([cells.type.key_field, cells.type.item_field])))
    width = _width(column, _lengths(cells))
    items = cells.flatten()
    if not pa.types.is_struct(items.type):
        return Vectors(as_floats(items).reshape(-1, width))
    fields = sorted(items.flatten(), key=lambda field: pa.types.is_floating(field.type))
    if len(fields) != 2 or fields[0].null_count:
        raise column.refusal(0, "does not pair each class with one score.")
    coded = pc.dictionary_encode(column.as_text(fields[0]))
    classes = tuple(sorted(coded.dictionary.to_pylist()))
    positions = np.asarray(pc.rank(coded.dictionary))[np.asarray(coded.indices)].reshape(-1, width) - 1
    if (wrong := (np.sort(positions, axis=1) != np.arange(width)).any(axis=1)).any():
        raise column.refusal(wrong, "does not give one score for every class. Export all of them.")
    scores = as_floats(fields[1]).reshape(-1, width)
    return Vectors(np.take_along_axis(scores, positions.argsort(axis=1), axis=1), classes)


def _lengths(lists: pa.Array) -> Indices:
    return np.asarray(pc.list_value_length(lists).fill_null(0))


def _width(column: Column, lengths: Indices) -> int:
    width = int(lengths[0])
    if (wrong := (lengths != width) | (lengths == 0)).any():
        raise column.refusal(wrong, "does not hold one score per class: rows differ in length, or are empty.")
    if width > MAX_CLASSES:
        raise ReportgenError(
            f"{column.title}: {width:,} scores a row, past the limit of {MAX_CLASSES:,} classes."
        )
    return width


def is_one_hot(columns: Sequence[Column]) -> bool:
    try:
        marks, present, _ = _read_marks(columns)
    except ReportgenError:
        return False
    return marks.shape[1] > 1 and bool(present.any() and not _not_one_hot(marks[present]).any())


def marked_classes(columns: Sequence[Column], classes: Sequence[str] | None) -> Column:
    """Convert one-hot labels to a column of class names. Classes that nothing names are numbered from 0."""
    marks, present, own = _read_marks(columns)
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
    cells = pa.DictionaryArray.from_arrays(
        pa.array(marks.argmax(axis=1), mask=~present), pa.array(list(names))
    )
    return replace(first, chunks=lambda: [cells])


def _not_one_hot(marks: Floats) -> Flags:
    wrong: Flags = ((marks == 1).sum(axis=1) != 1) | ((marks != 0).sum(axis=1) != 1)
    return wrong


def _read_marks(columns: Sequence[Column]) -> tuple[Floats, Flags, tuple[str, ...] | None]:
    """Return the marks as rows by classes, which rows are complete, and any classes that the cells name."""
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


def column_of_marks(column: Column, further_words: Mapping[str, float] | None = None) -> Floats:
    """Read a column of yes or no as 1 or 0, with NaN for a missing value and 2 for anything else."""
    try:
        found = read_categories(column)
    except TooManyValuesError:
        return np.full(column.rows, 2, np.float32)
    keys, marks = map(spelling_key, found.values), {**_MARKS, **(further_words or {})}
    codes = [np.nan if not key or key in MISSING_WORDS else marks.get(key, 2) for key in keys]
    return np.array(codes, np.float32)[found.index]
