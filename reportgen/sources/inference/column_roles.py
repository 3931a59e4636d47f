"""Infer the task and every column that the settings leave open. If two readings fit, the user is asked."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError, quoted
from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE
from reportgen.report.model import Finding
from reportgen.sources.column_names import (
    COUNTS,
    LABELS,
    LAYOUTS,
    WEIGHTS,
    columns_named,
    confidence_partner,
    id_candidates,
    name_words,
    named_after,
    names_matching,
    normalised,
    output_candidates,
    predicted_candidates,
    saved_indexes,
    says_label,
    says_output,
    says_prediction,
    says_score,
    says_truth,
    subject,
)
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.inference.score_columns import holds_scores
from reportgen.sources.questions import OpenQuestionError, Questions, only_candidate
from reportgen.sources.roles import Roles
from reportgen.sources.values.categories import (
    TooManyValuesError,
    is_fraction,
    read_categories,
    rows_holding,
    spelling_key,
)
from reportgen.sources.values.column import Column
from reportgen.sources.values.numbers import read_matrix, read_numbers, top_columns, unwrap_single_values
from reportgen.sources.values.vectors import column_of_marks, holds_lists, is_one_hot
from reportgen.stats.arrays import Floats

InferOutput = Callable[[Cases, Roles, str], Roles]
"""A function that finds the output columns of the named model, for the task in `Roles.task`."""

_POSITIVE_TOO = (
    "If there are two classes, and not 0/1, yes/no or true/false, also name the one to flag with --positive."
)


def infer_roles(cases: Cases, given: Roles, infer_output: InferOutput, findings: list[Finding]) -> Roles:
    """Fill in the roles that `given` leaves open, with a finding for each.

    The tables need not be joined yet.
    """
    roles = _candidates_roles(cases, given, infer_output)
    for model, output in given.outputs.items():
        if model != CANDIDATE and not output.is_named:
            roles = _like_candidate(cases, roles, model, infer_output)
            findings.append(about_data.CHAMPION_INFERRED(column=_abbreviated(roles.outputs[model].columns)))
    is_named = given.outputs[CANDIDATE].is_named
    inferred = {
        about_data.LABEL_INFERRED: [] if given.label else roles.label_columns,
        about_data.OUTPUT_INFERRED: [] if is_named else roles.outputs[CANDIDATE].columns,
        about_data.ID_INFERRED: [] if given.id or not roles.id else [roles.id],
        about_data.TASK_INFERRED: [] if roles.task == given.task else roles.label_columns,
    }
    findings += [kind(column=_abbreviated(names)) for kind, names in inferred.items() if names]
    return roles


def _candidates_roles(cases: Cases, given: Roles, infer_output: InferOutput) -> Roles:
    """Infer the label, the task, the candidate's output and the id. All open questions are asked at once."""
    roles, own, questions = given, given.outputs[CANDIDATE], Questions(cases.candidate)
    with questions.collecting():
        roles = given if given.label else infer_label(cases, given)
        for name in roles.label_columns:
            cases.labels.resolve(name, "data.label")
    has_label = not questions.open
    for name in own.columns:
        with questions.collecting():
            cases.candidate.resolve(name, "data.predicted" if name == own.predicted else "data.score")
    if not questions.open:
        roles = _with_stated(cases.candidate, roles)
        roles = replace(roles, task=roles.task or infer_task(cases, roles))
    with questions.collecting():
        if not own.is_named and has_label:
            roles = infer_output(cases, roles, CANDIDATE)
        elif not own.is_named and not any(map(_looks_like_output, cases.candidate.table.names)):
            only_candidate(
                [], cases.candidate, "the model's score or predicted label", "--score or --predicted"
            )
    with questions.collecting():
        roles = replace(roles, id=given.id or id_to_join_on(cases))
    if not has_label and not given.positive and given.task in (None, "binary") and not given.label:
        questions.open.append(_POSITIVE_TOO)
    questions.ask()
    if not given.label:
        ask_if_label_is_prediction(cases, roles)
    return roles


def _looks_like_output(name: str) -> bool:
    return says_score(name) or says_prediction(name) or bool(output_candidates([name], ""))


def _abbreviated(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{names[0]} … {names[-1]}"


def id_to_join_on(cases: Cases) -> str | None:
    """Find the id to join on, or return None if there is no other table to join."""
    other = cases.labels if cases.has_labels_apart else next(iter(cases.models_apart.values()), None)
    if other is None:
        return None
    names = cases.candidate.table.names
    found = id_candidates([name for name in names if other.find(name)]) or id_candidates(names)
    return only_candidate(found, cases.candidate, f"the id to join {other.location} on", "data.id")


def _with_stated(frame: Frame, roles: Roles) -> Roles:
    """Take the positive class and the threshold from a layout that repeats them in every row."""
    for layout in LAYOUTS:
        if (
            layout.positive
            and layout.threshold
            and names_matching(frame.table.names, layout.predicted, roles.label)
        ):
            positive, stated = (_constant(frame, name) for name in (layout.positive, layout.threshold))
            threshold = read_numbers(frame.column(layout.threshold, "data")).low if stated else None
            return replace(roles, positive=roles.positive or positive, threshold=threshold)
    return roles


def _constant(frame: Frame, name: str) -> str | None:
    with suppress(TooManyValuesError):
        if frame.find(name) and len(values := read_categories(frame.column(name, "data")).values) == 1:
            return values[0] or None
    return None


def _like_candidate(cases: Cases, roles: Roles, model: str, infer_output: InferOutput) -> Roles:
    """Find the output in a champion's own table.

    Try the candidate's column names, then the known layouts, then the only column that is no id or label.
    """
    frame, theirs = cases.frame_of(model), roles.outputs[CANDIDATE]
    if model not in cases.models_apart:
        raise ReportgenError(
            f"{model}: give its source, or the column that holds its score or predicted label."
        )
    if all(map(frame.find, theirs.columns)):
        scale = roles.outputs[model].scale or ("confidence" if theirs.scale == "confidence" else None)
        return roles.with_output(model, score=theirs.score, predicted=theirs.predicted, scale=scale)
    scores = theirs.score_columns
    if scores and all(map(frame.find, scores)) and theirs.scale != "confidence":
        return roles.with_output(model, score=theirs.score)
    try:
        return infer_output(cases, roles, model)
    except ReportgenError:
        names = frame.table.names
        known = {
            frame.find(roles.label),
            frame.find(roles.id),
            *id_candidates(names),
            *names_matching(names, LABELS),
            *saved_indexes(names),
        }
        others = [name for name in names if name not in known]
        if len(others) != 1 or cases.candidate.find(others[0]) or not holds_scores(frame, others[0]):
            raise
        return roles.with_output(model, score=others[0])


def infer_task(cases: Cases, roles: Roles) -> str | None:
    """Infer regression or multilabel from the labels.

    Return None for a classifier, whose reader then tells binary from multiclass.
    """
    if roles.interval:
        return "regression"
    if roles.label_by_class:
        return None if is_one_hot(cases.labels.first_rows(roles.label_by_class.values())) else "multilabel"
    label = cases.labels.column(roles.label, "data.label").head()
    if roles.positive or any(name.startswith("[") for name in roles.classes or ()):
        return None
    if holds_lists(label) and not (_numbers(label) % 1).any():
        return None if is_one_hot([label]) else "multilabel"
    if roles.classes or roles.costs or roles.outputs[CANDIDATE].score is not None:
        return None
    return (
        "regression" if _are_amounts(_numbers(label, roles.ignore_labels), _answers(cases, roles)) else None
    )


def holds_amounts(labels: Column, answers: Column) -> bool:
    """Say whether labels and a model's answers look like a regression's. They need not be in a table."""
    return _are_amounts(_numbers(labels.head()), _numbers(answers.head()))


def _are_amounts(labels: Floats, answers: Floats) -> bool:
    distinct = np.unique(labels)
    if (labels % 1).any() and (len(distinct) > 2 or (answers.size and not np.isin(answers, distinct).any())):
        # Fractions such as 250.1 are class codes if they repeat and the model answers with nothing else.
        return not (answers.size and len(distinct) < len(labels) and np.isin(answers, distinct).all())
    # Fractions within [0, 1], or beside two or three labels, could be a classifier's scores.
    return len(distinct) > 3 and bool((answers % 1).any() and ((answers < 0) | (answers > 1)).any())


def _answers(cases: Cases, roles: Roles) -> Floats:
    frame, named = cases.candidate, roles.outputs[CANDIDATE].predicted
    found = [named] if named else predicted_candidates(frame.table.names, roles.label)
    if not found:
        return np.zeros(0)
    return _numbers(frame.column(found[0], "data.predicted").head(), roles.ignore_labels)


def _numbers(column: Column, ignored: tuple[str, ...] = ()) -> Floats:
    """Return a column's numbers but for missing and ignored ones. A column of words gives none."""
    with suppress(ReportgenError):
        values = read_numbers(column := unwrap_single_values(column)).values
        return values[~np.isnan(values) & ~rows_holding(column, ignored)]
    return np.zeros(0)


def about_unused_columns(cases: Cases, given: Roles, roles: Roles) -> Iterator[Finding]:
    """Yield findings for columns that are named like outputs, weights or counts, but that no figure uses."""
    frame, score = cases.candidate, roles.outputs[CANDIDATE].score
    used = {cases.frame_with(name).find(name) for name in roles.columns}
    if isinstance(score, str) and (partner := confidence_partner(frame.table.names, score, roles.label)):
        used.add(partner[1])
    unused = [name for name in cases.names if name not in used]
    outputs = [name for name in unused if name in frame.table.names and _looks_like_output(name)]
    if outputs and roles.outputs[CANDIDATE].is_named and not given.outputs[CANDIDATE].is_named:
        yield about_data.OUTPUTS_UNUSED(column=_abbreviated(outputs))
    for name in () if roles.weight else columns_named(unused, WEIGHTS):
        # Weights that are all alike would change no rate.
        if len(cases.frame_with(name).value_counts(name)) != 1:
            yield about_data.WEIGHTS_UNUSED(column=name)
    if not (roles.weight or roles.count) and (counts := columns_named(unused, COUNTS)):
        yield about_data.COUNTS_UNUSED(column=_abbreviated(counts))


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
    return 0 < len(values) <= _FEW_CLASSES and not any(map(is_fraction, values))


def _one_hot_columns(frame: Frame, names: Sequence[str]) -> dict[str, str]:
    """Find one-hot labels by class, in columns such as `true_cat` and `true_dog`."""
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
    """Return the only group of columns that share a prefix such as `y_` or `true_`, keyed by suffix."""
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
    frame, names = cases.candidate, roles.outputs[CANDIDATE].score_columns
    is_plain = says_truth(roles.label) or normalised(roles.label) in _NEVER_AN_ANSWER or roles.label_by_class
    if is_plain or cases.has_labels_apart or not names:
        return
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
