"""Infer the task and every column that the settings leave open. If two readings fit, the user is asked."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE
from reportgen.report.model import Finding
from reportgen.sources.column_names import (
    LABELS,
    LAYOUTS,
    confidence_partner,
    id_candidates,
    names_matching,
    output_candidates,
    predicted_candidates,
    saved_indexes,
    says_prediction,
    says_score,
)
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.inference.label_column import ask_if_label_is_prediction, infer_label
from reportgen.sources.inference.score_columns import holds_scores
from reportgen.sources.questions import Questions, only_candidate
from reportgen.sources.roles import Roles
from reportgen.sources.rows.marker_columns import COUNTS, WEIGHTS, columns_named
from reportgen.sources.values.categories import TooManyValuesError, read_categories, rows_holding
from reportgen.sources.values.column import Column
from reportgen.sources.values.numbers import read_numbers, unwrap_single_values
from reportgen.sources.values.vectors import holds_lists, is_one_hot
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
        roles = replace(roles, id=given.id or _id(cases))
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


def _id(cases: Cases) -> str | None:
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
    scores = replace(theirs, predicted=None).columns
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
    """Say whether labels and a model's answers, which need not be in a table yet, look like a
    regression's.
    """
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
    return (
        _numbers(frame.column(found[0], "data.predicted").head(), roles.ignore_labels)
        if found
        else np.zeros(0)
    )


def _numbers(column: Column, ignored: tuple[str, ...] = ()) -> Floats:
    """Return a column's numbers without the missing and ignored ones, or an empty array if it holds
    others.
    """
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
    if outputs and not given.outputs[CANDIDATE].is_named:
        yield about_data.OUTPUTS_UNUSED(column=_abbreviated(outputs))
    for name in () if roles.weight else columns_named(unused, WEIGHTS):
        # Weights that are all alike would change no rate.
        if len(cases.frame_with(name).value_counts(name)) != 1:
            yield about_data.WEIGHTS_UNUSED(column=name)
    if not (roles.weight or roles.count) and (counts := columns_named(unused, COUNTS)):
        yield about_data.COUNTS_UNUSED(column=_abbreviated(counts))
