"""Read a multilabel model's sets of labels, and match each score or mark with its label."""

import ast
import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE, MAX_CLASSES, Output, Predictions
from reportgen.report.model import Finding
from reportgen.sources.classification.class_matching import could_count_from_one
from reportgen.sources.classification.classes import (
    Classes,
    ask_about_word_order,
    class_key,
    class_order,
    distinct_classes,
)
from reportgen.sources.classification.model_outputs import (
    Answers,
    ask_about_reversed_scores,
    drop_spare_decisions,
    on_scale,
    read_answers,
)
from reportgen.sources.frame import Cases, Frame, require_same_id_name
from reportgen.sources.questions import OpenQuestionError
from reportgen.sources.roles import Roles
from reportgen.sources.values.categories import (
    Categories,
    TooManyValuesError,
    is_fraction,
    is_number,
    read_categories,
    rows_holding,
    tidy,
)
from reportgen.sources.values.column import Column, complete_rows, decoded, is_null, is_true, require
from reportgen.sources.values.numbers import MISSING_WORDS
from reportgen.sources.values.vectors import column_of_marks, holds_vectors
from reportgen.stats.arrays import Flags, Floats, Indices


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
    """Read the sets from a column of lists of names, lists of 0 and 1, or objects of 0 and 1 by label."""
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
    fractions = [*map(is_fraction, found.values)]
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
    """Return the rows that have a value of `data.ignore_labels` in a label's column or in their list."""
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
    if _BARE_VALUES.fullmatch(inner):
        return [item.removesuffix(".") for item in inner.split()]
    return inner.split(",")


def _as_text(value: object) -> Parsed:
    items = value.values() if isinstance(value, dict) else value
    if not isinstance(items, Collection) or not all(isinstance(item, str | int | float) for item in items):
        raise ValueError
    if isinstance(value, dict):
        return {str(name): str(mark) for name, mark in value.items()}
    return [*map(str, items)]


@dataclass(frozen=True)
class LabelList:
    """All the labels of an evaluation. Its methods put marks and scores in the order of `names`."""

    names: tuple[str, ...]
    places: tuple[str, ...] | None
    """The labels in the order of a list of scores or marks, if that is known."""

    def marks(self, sets: LabelSets, *, skip_unknown: bool = False) -> Flags:
        own = self._named(sets.names, sets.marks.shape[1], sets.column)
        if sets.is_complete:
            return sets.marks[:, self._order(own, sets.column.title, "marks")]
        marks = np.zeros((len(sets.marks), len(self.names)), bool)
        for name, rows, at in zip(own, sets.marks.T, Classes(self.names).positions(own), strict=True):
            if at is not None:
                marks[:, at] |= rows
            elif not skip_unknown:
                raise sets.column.refusal(
                    rows,
                    f"holds {quoted(name)}, which is not one of the labels {listed(self.names)}. Correct "
                    "it, or give that label a score or a place in data.classes.",
                )
        return marks

    def scores(self, answers: Answers, values: Floats) -> Floats:
        own = self._named(answers.classes, answers.width, answers.columns[0])
        order = self._order(own, f"{answers.key}.score", "scores")
        return values if order == sorted(order) else values[:, order]

    def _named(self, names: Sequence[str] | None, width: int, column: Column) -> Sequence[str]:
        if names is not None:
            return names
        if self.places is None:
            raise _which_order(column, width)
        if len(self.places) != width:
            raise ReportgenError(
                f"{column.title}: has {width} places a row, but the labels are {listed(self.places)}. Give "
                "one place to each label."
            )
        return self.places

    def _order(self, own: Sequence[str], where: str, what: str) -> list[int]:
        positions = [-1 if at is None else at for at in Classes(self.names).positions(own)]
        if sorted(positions) != list(range(len(self.names))):
            raise ReportgenError(
                f"{where}: it has {what} for {listed(own)}, but the labels are {listed(self.names)}. Give "
                "one for each label."
            )
        return sorted(range(len(own)), key=positions.__getitem__)


def read_multilabel(
    cases: Cases, roles: Roles, like: Predictions | None, findings: list[Finding]
) -> Predictions:
    if roles.positive:
        raise ReportgenError("data.positive: this is for two classes, not multilabel. Remove it.")
    truth = read_true_sets(cases.labels, roles).without_gaps()
    models = {model: _answers(cases, roles, model, truth) for model in roles.outputs}
    _refuse_empty_rows(cases.labels, roles)
    scored = [answers for answers, _ in models.values() if answers.scores]
    given = [sets for _, sets in models.values() if sets]
    labels = find_labels(roles, truth, scored, given, like.classes if like else ())
    if not (like or roles.classes or roles.label_by_class):
        ask_about_word_order(labels.names, cases.labels.location)
    label, outputs = labels.marks(truth), {}
    for model, (answers, sets) in models.items():
        outputs[model] = Output(predicted=labels.marks(sets) if sets else None)
        if answers.scores:
            if answers.scores.percentages:
                findings.append(about_data.PERCENTAGES(column=answers.columns[0].name))
            values, scale = on_scale(answers, answers.scores, roles.outputs[model].scale, findings)
            outputs[model] = outputs[model]._replace(score=labels.scores(answers, values), scale=scale)
    for model, frame in cases.models_apart.items():
        _check_own_labels(frame, roles, model, labels, label)
    for model, output in outputs.items():
        ask_about_reversed_scores(output, roles.outputs[model], cases.frame_of(model).location)
    spare = [model for model, columns in roles.outputs.items() if columns.is_predicted_spare]
    return Predictions(
        "multilabel", labels.names, label, drop_spare_decisions(outputs, roles, spare, findings)
    )


def read_unanswered(cases: Cases, roles: Roles, test: Predictions) -> tuple[Flags, Predictions]:
    """Find the rows that have labels but no output from the candidate, and read every row's labels."""
    truth = read_true_sets(cases.labels, roles)
    answered = complete_rows(
        ~truth.missing, lambda rows: _answers(cases.where(rows), roles, CANDIDATE, truth)
    )
    label = LabelList(test.classes, test.classes).marks(truth, skip_unknown=True)
    return ~truth.missing & ~answered, Predictions(test.task, test.classes, label, {})


def rows_without_sets(cases: Cases, roles: Roles, like: Predictions) -> Flags:
    """Return the rows whose labels have not arrived.

    A blank cell normally means that the case has no label. If every cell is blank, no labels have arrived.
    """
    truth = read_true_sets(cases.labels, roles)
    return truth.missing if truth.is_complete or truth.marks.any() else np.ones_like(truth.missing)


def _answers(cases: Cases, roles: Roles, model: str, truth: LabelSets) -> tuple[Answers, LabelSets | None]:
    """Read a model's scores, and the labels that it gave if it has such a column."""
    frame, output = cases.frame_of(model), roles.outputs[model]
    if output.scale == "confidence":
        raise ReportgenError(f"{output.key}.scale: a confidence is for one predicted class. Remove it.")
    if frame.table is cases.labels.table and (both := _also_labels(frame, roles, model)):
        raise ReportgenError(
            f"{output.key}: {listed(both)} is given as both the true labels and the model's output. Name "
            "another column, or take the labels from data.labels_from."
        )
    answers = read_answers(frame, roles.with_output(model, predicted=None), model, None, ())
    if answers.width == 1:
        raise ReportgenError(
            f"{answers.columns[0].title}: one score cannot rank several labels. Give {output.key}.score a "
            f"column for each label, or use {output.key}.predicted."
        )
    if output.predicted is None:
        return answers, None
    column = frame.column(output.predicted, f"{output.key}.predicted")
    return answers, read_sets(column, roles.classes or truth.names or ()).without_gaps()


def _refuse_empty_rows(frame: Frame, roles: Roles) -> None:
    """Refuse a file of only labels and predictions that has empty rows.

    Empty rows are normally skipped, but here they may be cases with no label that the model got right.
    """
    given = [roles.label, *(output.predicted for output in roles.outputs.values())]
    if {*frame.table.names} <= {*map(frame.find, given)}:
        columns = frame.columns(frame.table.names, "data")
        if columns[0].rows_skipped and not any(map(holds_vectors, columns)):
            raise ReportgenError(
                f"{frame.location}: has empty rows ({columns[0].rows_skipped:,}), which could be cases with "
                "no label. Add a column of ids if they are, and delete them if not."
            )


def _also_labels(frame: Frame, roles: Roles, model: str) -> list[str]:
    labels = {*map(frame.find, roles.label_columns)} - {None}
    return [name for name in roles.outputs[model].columns if frame.find(name) in labels]


def _check_own_labels(frame: Frame, roles: Roles, model: str, labels: LabelList, label: Flags) -> None:
    """Refuse a champion's table whose own labels differ from the candidate's."""
    if not all(map(frame.find, roles.label_columns)) or _also_labels(frame, roles, model):
        require_same_id_name(frame, roles.id)
        return
    theirs = read_true_sets(frame, roles)
    if (differs := (labels.marks(theirs) != label).any(axis=1) & ~theirs.missing).any():
        raise ReportgenError(
            f"{frame.location}: labels conflict with the candidate's in {np.count_nonzero(differs):,} of "
            f"{len(label):,} rows, such as {theirs.column.place(int(differs.argmax()))}. Judge both models "
            "against the same labels."
        )


def find_labels(
    roles: Roles, truth: LabelSets, scores: Sequence[Answers], given: Sequence[LabelSets], like: Sequence[str]
) -> LabelList:
    """Settle the list of labels. The label of a position in a list is never guessed.

    `given` holds the labels that the models gave. `like` holds the labels that the test data or an earlier
    report has already settled, if any.
    """
    places = class_order(roles) or (truth.names if truth.is_complete else None)
    by_place = [(one.columns[0], one.width) for one in scores if one.classes is None]
    by_place += [(one.column, one.marks.shape[1]) for one in (truth, *given) if one.names is None]
    named = [one.classes for one in scores if one.classes] + [
        one.names for one in given if one.names and one.is_complete
    ]
    if by_place and not places:
        if not all(class_key(name).isdigit() for names in named for name in names):
            raise _which_order(*by_place[0])
        places = _numbered(truth, *by_place[0], is_settled=bool(like))
    names = tuple(like or places or next(iter(named), ()))
    names = names or tuple(distinct_classes(*(one.names or () for one in (truth, *given))))
    if len({*map(tidy, names)} - {""}) < max(len(names), 2):
        raise ReportgenError(
            f"{truth.column.title}: a multilabel model needs two or more different labels, and these are "
            f"{listed(names) or 'none'}. List all in data.classes, or change task."
        )
    return LabelList(names, places)


def _numbered(truth: LabelSets, column: Column, width: int, *, is_settled: bool) -> tuple[str, ...]:
    """Name the positions in a list 0, 1, 2 and so on, if the true labels are numbered that way too."""
    numbers = tuple(map(str, range(width)))
    if truth.names is None or (
        {*truth.names} <= {*numbers} and (is_settled or not could_count_from_one(truth.names, width))
    ):
        return numbers
    raise _which_order(column, width)


def _which_order(column: Column, width: int) -> ReportgenError:
    return OpenQuestionError(
        f"{column.title}: cannot tell which label each of its {width} places stands for. List the labels in "
        "that order in data.classes."
    )
