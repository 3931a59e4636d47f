"""Ask about labels that would pass for classes, but may be amounts, sets of labels or padding."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from reportgen.errors import quoted
from reportgen.sources.classification.classes import Labels, class_key
from reportgen.sources.questions import OpenQuestionError
from reportgen.sources.values.categories import spelling_key
from reportgen.stats.arrays import Floats

_PADDING = ("-100", "-999", "-9999")
_WHOLE = re.compile(r"[+-]?(0|[1-9]\d{0,14})", re.ASCII)
_FEWEST_AMOUNTS, _NEARLY_ALL, _DOZENS = 6, 0.85, 24
# A wrong amount rises with the true one, while a wrong class does not. The errors count as correlated if
# their correlation exceeds both this value and this many standard errors.
_CORRELATION, _STANDARD_ERRORS = 0.3, 3


def ask_about_padding(
    labels: Labels, classes: Sequence[str], declared: Sequence[str], answers: Sequence[str]
) -> None:
    """Ask whether a label such as -100 marks rows that have no label.

    -1 counts as a real class if the model answers with it, or if the only other class is 1.
    """
    named = {*map(class_key, declared)}
    is_class = "-1" in answers or {*map(class_key, classes)} <= {"-1", "1"}
    padding = _PADDING if is_class else (*_PADDING, "-1")
    if marks := [name for name in classes if name in padding and name not in named]:
        rows = labels.categories.rows([value == marks[0] for value in labels.categories.values])
        raise OpenQuestionError(
            f"{labels.column.title}, {labels.column.place(int(rows.argmax()))}: {marks[0]} often marks a row "
            f"that has no label. Leave such rows out with --set 'data.ignore_labels=[{marks[0]}]', or list "
            "every class in data.classes."
        )


def ask_about_amounts(labels: Labels, predicted: Labels, cases_a_row: Floats | None) -> None:
    """Ask for the task if whole-number labels look like amounts and not like classes."""
    values = labels.values
    if len(values) < _FEWEST_AMOUNTS or not all(map(_WHOLE.fullmatch, (*values, *predicted.values))):
        return
    numbers = np.array(values, float)
    are_numbered = numbers.min() in (0, 1) and np.ptp(numbers) == len(numbers) - 1
    cases = labels.column.rows if cases_a_row is None else cases_a_row.sum()
    if len(values) >= _NEARLY_ALL * cases and not are_numbered:
        sign = "nearly all differ"
    elif len(values) >= _DOZENS and _errors_are_close(labels, predicted):
        sign = "the wrong answers lie close to them"
    else:
        return
    raise OpenQuestionError(
        f"{labels.column.title}: the labels are {len(values):,} whole numbers and {sign}, so they look like "
        "amounts. Choose with --task regression or --task multiclass."
    )


def _errors_are_close(labels: Labels, predicted: Labels) -> bool:
    """Say whether the wrong answers correlate with the true labels, as a regression's do."""
    scale = np.unique(np.array([*labels.values, *predicted.values], float))
    truth, answer = (
        np.searchsorted(scale, np.array(one.categories.values, float)).astype(np.int32)[one.categories.index]
        for one in (labels, predicted)
    )
    wrong = truth != answer
    if not wrong.any() or not (np.ptp(truth[wrong]) and np.ptp(answer[wrong])):
        return False
    correlation = np.corrcoef(truth[wrong], answer[wrong])[0, 1]
    return bool(correlation > max(_CORRELATION, _STANDARD_ERRORS / np.sqrt(np.count_nonzero(wrong))))


def ask_about_word_order(values: Collection[str], place: str) -> None:
    """Ask about labels such as `cat dog` and `dog cat`, which may be one set written with spaces."""
    by_words: dict[frozenset[str], str] = {}
    keys = {spelling_key(value): value for value in values}
    for key, value in keys.items():
        other = by_words.setdefault(words := frozenset(key.split()), value)
        if other != value and not words.isdisjoint(keys):
            raise OpenQuestionError(
                f"{place}: {quoted(other)} and {quoted(value)} could be the same labels in another order. If "
                "so, put | between labels and use --task multilabel. If not, list them all in data.classes."
            )


def ask_about_label_sets(columns: Sequence[Labels]) -> None:
    """Ask for the task if a cell could hold several labels.

    Any `|` is enough. A comma or semicolon counts only if a part after it also starts another cell, so that
    `Oslo, Norway` passes as one class.
    """
    values = {value for labels in columns for value in labels.values}
    first = {re.split("[,;]", value)[0].strip() for value in values}

    def is_set(value: str) -> bool:
        parts = [part.strip() for part in re.split("[,;]", value)]
        return "|" in value.strip("|") or not (first - {"", parts[0]}).isdisjoint(parts[1:])

    for labels in columns:
        if any(sets := [is_set(value) for value in labels.categories.values]):
            row = int(labels.categories.rows(sets).argmax())
            raise OpenQuestionError(
                f"{labels.column.title}, {labels.column.place(row)}: {quoted(labels.column.cell(row))} could "
                "be several labels or one. Choose with --task multilabel or --task multiclass."
            )
    ask_about_word_order(sorted(values), columns[0].column.location)
