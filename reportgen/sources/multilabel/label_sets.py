"""Read each row's set of true or predicted labels, from lists, from text or from a column for each label."""

import ast
import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError, listed
from reportgen.predictions import CANDIDATE, MAX_CLASSES
from reportgen.sources.classification.classes import class_key
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.roles import Roles
from reportgen.sources.values.categories import (
    Categories,
    TooManyValuesError,
    is_number,
    read_categories,
    rows_holding,
    tidy,
)
from reportgen.sources.values.column import Column, decoded, is_null, is_true, require
from reportgen.sources.values.numbers import MISSING_WORDS
from reportgen.sources.values.vectors import column_of_marks
from reportgen.stats.arrays import Flags, Indices


@dataclass(frozen=True)
class LabelSets:
    column: Column
    marks: Flags
    """An array of rows by labels that says whether the row has the label."""
    missing: Flags
    names: tuple[str, ...] | None
    """The label of each column of `marks`, or None if the cells are lists of 0 and 1 that name no labels."""
    is_complete: bool = True
    """Whether `marks` covers every label. Lists of names show only the labels that occur."""

    def without_gaps(self) -> "LabelSets":
        require(self.column, self.missing)
        return self


def read_marks(columns: Mapping[str, Column]) -> LabelSets:
    """Read the sets from one column of 0 and 1 for each label."""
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
    """Read the sets from one column of lists of names, lists of 0 and 1, or objects with a 0 or 1
    by label.
    """
    cells = column.whole()
    cells = cells if pa.types.is_nested(cells.type) else _parse_lists(column, known)
    if pa.types.is_struct(cells.type) and cells.type.num_fields:
        fields = zip(cells.type, cells.flatten(), strict=True)
        return read_marks({field.name: _holding(column, values) for field, values in fields})
    if pa.types.is_null(cells.type):
        return LabelSets(column, np.zeros((len(cells), 0), bool), is_null(cells), (), is_complete=False)
    if not hasattr(cells.type, "value_type") or pa.types.is_nested(cells.type.value_type):
        raise column.refusal(0, 'is not a list of labels. Write it as ["a", "b"].')
    missing = is_null(cells)
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    rows = np.repeat(np.arange(len(cells)), lengths)
    items = replace(_holding(column, decoded(cells.flatten())), place=lambda at: column.place(int(rows[at])))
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


def read_true_sets(frame: Frame, roles: Roles) -> LabelSets:
    if not roles.label_by_class:
        score = roles.outputs[CANDIDATE].score
        declared = roles.classes or (score if isinstance(score, dict) else ())
        return read_sets(frame.column(roles.label, "data.label"), declared)
    if len({*map(frame.find, roles.label_columns)}) < len(roles.label_columns):
        raise ReportgenError(
            f"data.label: give each label a column of its own, not {listed(roles.label_columns)}."
        )
    columns = frame.columns(roles.label_columns, "data.label")
    return read_marks(dict(zip(roles.label_by_class, columns, strict=True)))


def rows_ignored(cases: Cases, roles: Roles) -> Flags:
    """Return the rows with a value of `data.ignore_labels` in any label's column, or in their list
    of labels.
    """
    if roles.label_by_class or not roles.ignore_labels:
        columns = cases.labels.columns(roles.label_columns, "data.label")
        return np.asarray(np.any([rows_holding(one, roles.ignore_labels) for one in columns], axis=0))
    truth, ignored = read_true_sets(cases.labels, roles), {*map(class_key, roles.ignore_labels)}
    chosen = [at for at, name in enumerate(truth.names or ()) if class_key(name) in ignored]
    return np.asarray(truth.marks[:, chosen].any(axis=1))


_BRACKETED = re.compile(r"""\[.*\]|\{.*\}|\((['"\d].*)?\)|set\(\)""", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_BETWEEN_QUOTES = re.compile(r"(np\.str_\(|[\s,)])*")
_BARE_VALUES = re.compile(r"((\d+\.?\d*|True|False)(\s+|$))*")

Parsed = list[str] | dict[str, str] | None


def _parse_lists(column: Column, known: Collection[str]) -> pa.Array:
    """Parse text such as `a|b`, or lists as JSON, Python, numpy, Spark or PostgreSQL print them.

    A blank cell means no label among cells such as `a|b`, but is missing among lists, which can write `[]`. A
    label in `known` is never split.
    """
    coded = pc.dictionary_encode(cells := column.as_text(column.whole()))
    texts = coded.dictionary.to_pylist()
    are_lists = any(_BRACKETED.fullmatch(text) and text not in known for text in texts)
    to_split = [text for text in texts if tidy(text) not in known]
    separator = next((mark for mark in "|;," if any(mark in text for text in to_split)), "|")
    parsed: list[Parsed] = []
    for text in texts:
        try:
            if are_lists:
                parsed.append(_bracketed(text))
            else:
                parsed.append([text] if tidy(text) in known else text.split(separator))
        except (ValueError, SyntaxError, RecursionError):
            raise column.refusal(
                is_true(pc.equal(cells, text)), 'is not a list of labels. Write it as ["a", "b"], or [].'
            ) from None
    if len({type(one) for one in parsed} - {type(None)}) > 1:
        raise column.refusal(0, "starts a column that mixes lists and objects. Write all as lists.")
    return pa.array(parsed).take(coded.indices)


def _bracketed(text: str) -> Parsed:
    if not text or text.casefold() in MISSING_WORDS:
        return None
    if not _BRACKETED.fullmatch(text):
        raise ValueError
    inner = text.removeprefix("set")[1:-1].strip()
    if not inner:
        return []
    with suppress(json.JSONDecodeError):
        return _as_text(json.loads(text))
    # Python would join numpy's ['a' 'b'] into one label.
    if _BETWEEN_QUOTES.fullmatch(_QUOTED.sub("", inner)):
        return [ast.literal_eval(item) for item in _QUOTED.findall(inner)]
    if _QUOTED.match(inner) or '"' in inner:
        return _as_text(ast.literal_eval(text))
    if "..." in inner or "[" in inner:
        raise ValueError
    return (
        [item.removesuffix(".") for item in inner.split()]
        if _BARE_VALUES.fullmatch(inner)
        else inner.split(",")
    )


def _as_text(value: object) -> Parsed:
    items = value.values() if isinstance(value, dict) else value
    if not isinstance(items, Collection) or not all(isinstance(item, str | int | float) for item in items):
        raise ValueError
    if isinstance(value, dict):
        return {str(name): str(mark) for name, mark in value.items()}
    return [*map(str, items)]
