"""Find the column of true labels. A wrong choice can flatter any model, so any doubt becomes a question."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError, quoted
from reportgen.predictions import CANDIDATE
from reportgen.sources.column_names import (
    LABELS,
    name_words,
    named_after,
    names_matching,
    normalised,
    says_label,
    says_output,
    says_truth,
    subject,
)
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.questions import OpenQuestionError, only_candidate
from reportgen.sources.roles import Roles
from reportgen.sources.values.categories import TooManyValuesError, is_number, read_categories, spelling_key
from reportgen.sources.values.numbers import read_matrix, top_columns
from reportgen.sources.values.vectors import column_of_marks, is_one_hot

_NEVER_AN_ANSWER = ("y", "y_test", "ytrue", "target", "targets", "obs", "outcome")
_STEMS = ("y", "label", "target")
_FEW_CLASSES = 100
# In fewer rows than these, a good model may well make no mistake, so a perfect match proves nothing.
_ROWS_TO_DOUBT, _ROWS_A_CLASS = 30, 5


def truth_candidates(names: Sequence[str]) -> list[str]:
    """Return the columns that could hold the true label, judging by their names alone."""
    known = {*names_matching(names, LABELS), *named_after(names)}
    return [name for name in names if name in known or says_truth(name) or says_label(name)]


def infer_label(cases: Cases, roles: Roles) -> Roles:
    """Find the column or columns of true labels. Ask if another column could be the label just as well."""
    frame = cases.labels
    outputs = {frame.find(name) for output in roles.outputs.values() for name in output.columns}
    taken = {*map(frame.find, roles.columns)} - (outputs if cases.has_labels_apart else set())
    names = [name for name in frame.table.names if name not in taken]
    is_multilabel = roles.task == "multilabel"
    if by_class := columns_by_label(frame, names) if is_multilabel else _one_hot_columns(frame, names):
        return replace(roles, label=next(iter(by_class.values())), label_by_class=by_class)
    found = (
        names_matching(names, LABELS)
        or named_after(frame.table.names, names)
        or _named_as_truth(frame, names)
    )
    if len(found) == 1:
        rivals = [name for name in truth_candidates(names) if name != found[0]]
        found += [name for name in rivals if _could_be_instead(frame, name, found[0])]
    return replace(roles, label=only_candidate(found, frame, "the true label", "--label or data.label"))


def _named_as_truth(frame: Frame, names: Sequence[str]) -> list[str]:
    """Return the columns with a word such as "actual" in their name that can be the label.

    `actual_churn` qualifies by holding a few classes. `actual_price` could be an input, so it qualifies only
    beside an output such as `pred_price`.
    """
    predicted = {subject(name) for name in frame.table.names if says_output(name)}
    return [
        name
        for name in filter(says_truth, names)
        if subject(name) in {"", *predicted} or _are_classes(_values(frame, name))
    ]


def _could_be_instead(frame: Frame, name: str, label: str) -> bool:
    theirs, ours = _values(frame, name), _values(frame, label)
    if says_truth(name):
        return _are_classes(theirs) == _are_classes(ours) and len(theirs) <= 2 * len(ours) + 1
    return len(theirs) > 1 and theirs == ours


def _values(frame: Frame, name: str) -> set[str]:
    with suppress(ReportgenError, TooManyValuesError):
        return {*map(spelling_key, read_categories(frame.column(name, "data").head()).values)} - {""}
    return set()


def _are_classes(values: set[str]) -> bool:
    has_fractions = any(is_number(value) and not value.lstrip("+-").isdigit() for value in values)
    return 0 < len(values) <= _FEW_CLASSES and not has_fractions


def _one_hot_columns(frame: Frame, names: Sequence[str]) -> dict[str, str]:
    """Find one-hot labels by class, in columns such as `true_cat` and `true_dog` of which each row
    marks one.
    """
    family = _column_family(names)
    return family if family and is_one_hot(frame.first_rows(family.values())) else {}


def columns_by_label(frame: Frame, names: Sequence[str]) -> dict[str, str]:
    """Find a column of 0 and 1 for each label. They share a prefix, or each has a score named after it."""
    scored = {subject(name) or name: name for name in named_after(frame.table.names, names)}
    found = _column_family(names) or ({} if names_matching(names, LABELS) else scored)
    are_marks = len(found) > 1 and not any(
        (column_of_marks(one) > 1).any() for one in frame.first_rows(found.values())
    )
    return found if are_marks else {}


def _column_family(names: Sequence[str]) -> dict[str, str]:
    """Return the only group of columns with a shared prefix such as `y_` or `true_`, keyed by their
    suffixes.
    """
    if names_matching(names, LABELS):
        return {}
    families: dict[str, dict[str, str]] = {}
    for name in names:
        stem, _, suffix = name.rpartition("_")
        if suffix and not says_output(name) and (normalised(stem) in _STEMS or says_truth(stem)):
            families.setdefault(normalised(stem), {})[suffix] = name
    return family if len(families) == 1 and len(family := families.popitem()[1]) > 1 else {}


def ask_if_label_is_prediction(cases: Cases, roles: Roles) -> None:
    """Ask if the inferred label follows from the score, and so may be the model's own answer.

    Some tools call their answer `label`, or write `anomaly` beside `anomaly_score`.
    """
    frame, score = cases.candidate, roles.outputs[CANDIDATE].score
    is_plain = says_truth(roles.label) or normalised(roles.label) in _NEVER_AN_ANSWER or roles.label_by_class
    if is_plain or cases.has_labels_apart or score is None:
        return
    names = [*score.values()] if isinstance(score, dict) else [score]
    try:
        label, *columns = frame.first_rows([roles.label, *names])
        scores, index = read_matrix(columns).values, read_categories(label).index
    except (ReportgenError, TooManyValuesError):  # The fault is reported when the columns are read.
        return
    sizes = np.bincount(index)
    if len(index) < _ROWS_TO_DOUBT or np.count_nonzero(sizes >= _ROWS_A_CLASS) < 2:
        return
    if len(names) > 1:
        top = top_columns(scores)
        follows = len(np.unique(index * np.intp(len(names)) + top)) == len(np.unique(top)) == len(sizes)
    else:
        follows = np.count_nonzero(np.diff(index[np.lexsort((index, scores[:, 0]))])) == len(sizes) - 1
    is_pipeline = [name_words(roles.label), *map(name_words, names)] == [["label"], ["score"]]
    if follows or (is_pipeline and scores.min() >= 0.5 and scores.max() <= 1):
        sign = "follows from the score with no exception" if follows else "has no score under 0.5 beside it"
        raise OpenQuestionError(
            f"{frame.location}: {quoted(roles.label)} {sign}, so it may be the model's own answer. Name the "
            "true label with --label or data.label, even if it is this column."
        )
