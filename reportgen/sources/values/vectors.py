"""A score for every class in one cell: lists, Spark ML vectors, and objects keyed by class."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError
from reportgen.predictions import MAX_CLASSES
from reportgen.sources.values.arrow_numpy import holds, nulls, to_arrow, to_numpy
from reportgen.sources.values.column import FIRST_ROWS, Column, is_text, plain, require
from reportgen.sources.values.numbers import as_floats
from reportgen.stats.arrays import Floats, Indices

_SPARK_VECTOR = frozenset(["type", "size", "indices", "values"])


@dataclass(frozen=True)
class Vectors:
    values: Floats
    """Rows by classes, and finite."""
    classes: tuple[str, ...] | None = None
    """If the cells name them."""


def holds_vectors(column: Column) -> bool:
    _, chunk = next(column.spans(1000))
    cells = plain(chunk)
    if is_text(cells.type):
        return bool(holds(pc.match_substring_regex(cells, r"^\s*[\[{]")).any())
    return bool(pa.types.is_nested(cells.type))


def holds_lists(column: Column) -> bool:
    """Stricter than `holds_vectors`: a class may be called `[0, 10)` or `[deleted]`."""
    _, chunk = next(column.spans(FIRST_ROWS))
    if not is_text((cells := plain(chunk)).type):
        return bool(pa.types.is_nested(cells.type))
    is_list = holds(pc.match_substring_regex(cells, r"(?s)^\s*\[.*\]\s*$"))
    return bool(is_list.any() and not (holds(pc.match_substring_regex(cells, r"\S")) & ~is_list).any())


def read_vectors(column: Column) -> Vectors:
    cells = column.whole()
    try:
        cells = _parsed(column) if is_text(cells.type) else cells
        require(column, nulls(cells))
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
    """JSON, or what Python and numpy print."""
    if text.startswith("[") and "{" not in text and text.endswith("]"):
        return [float(item) for item in text[1:-1].replace(",", " ").split()]
    return json.loads(text if '"' in text else text.replace("'", '"'))


def _from_struct(column: Column, cells: pa.Array) -> Vectors:
    fields = dict(zip((field.name for field in cells.type), cells.flatten(), strict=True))
    if fields.keys() != _SPARK_VECTOR:
        if not fields:
            raise column.refusal(0, "holds no scores.")
        return Vectors(np.column_stack([as_floats(field) for field in fields.values()]), tuple(fields))
    sparse = to_numpy(fields["type"]) == 0
    if not sparse.any():
        return _from_lists(column, fields["values"])
    lengths = to_numpy(pc.list_value_length(fields["values"]))
    width = _width(column, np.where(sparse, to_numpy(fields["size"]), lengths))
    rows = np.repeat(np.arange(len(cells)), lengths)
    positions = np.arange(len(rows)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    positions[sparse[rows]] = to_numpy(fields["indices"].filter(to_arrow(sparse)).flatten())
    values = np.zeros((len(cells), width))
    values[rows, positions] = as_floats(fields["values"].flatten())
    return Vectors(values)


def _from_lists(column: Column, cells: pa.Array) -> Vectors:
    if pa.types.is_map(cells.type):
        cells = cells.cast(pa.list_(pa.struct([cells.type.key_field, cells.type.item_field])))
    width = _width(column, to_numpy(pc.list_value_length(cells)))
    items = cells.flatten()
    if not pa.types.is_struct(items.type):
        return Vectors(as_floats(items).reshape(-1, width))
    fields = sorted(items.flatten(), key=lambda field: pa.types.is_floating(field.type))
    if len(fields) != 2 or fields[0].null_count:
        raise column.refusal(0, "does not pair each class with one score.")
    coded = pc.dictionary_encode(column.as_text(fields[0]))
    classes = tuple(sorted(coded.dictionary.to_pylist()))
    positions = to_numpy(pc.rank(coded.dictionary))[to_numpy(coded.indices)].reshape(-1, width) - 1
    if (wrong := (np.sort(positions, axis=1) != np.arange(width)).any(axis=1)).any():
        raise column.refusal(wrong, "does not give one score for every class. Export all of them.")
    scores = as_floats(fields[1]).reshape(-1, width)
    return Vectors(np.take_along_axis(scores, positions.argsort(axis=1), axis=1), classes)


def _width(column: Column, lengths: Indices) -> int:
    width = int(lengths[0])
    if (wrong := (lengths != width) | (lengths == 0)).any():
        raise column.refusal(wrong, "does not hold one score per class: rows differ in length, or are empty.")
    if width > MAX_CLASSES:
        raise ReportgenError(
            f"{column.title}: {width:,} scores a row, past the limit of {MAX_CLASSES:,} classes."
        )
    return width
