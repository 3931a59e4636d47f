"""The roles that the settings leave open, found by column name. Two readings that fit are a question."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import ReportgenError
from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE
from reportgen.report.model import Finding
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.questions import Questions, only
from reportgen.sources.columns.roles import Roles
from reportgen.sources.columns.task_inference import inferred_task
from reportgen.sources.columns.truth import doubt_label, truth_candidates, with_truth
from reportgen.sources.layouts import (
    LABELS,
    LAYOUTS,
    id_candidates,
    matching,
    output_candidates,
    predicted_candidates,
    saved_indexes,
    unnamed_id,
)
from reportgen.sources.name_words import says_prediction, says_score
from reportgen.sources.row_marks import marking_columns
from reportgen.sources.values.arrow_numpy import holds
from reportgen.sources.values.categories import TooManyValuesError, read_categories
from reportgen.sources.values.column import Column, is_text
from reportgen.sources.values.numbers import as_floats, read_numbers
from reportgen.sources.values.single_values import unwrapped
from reportgen.sources.values.vectors import holds_vectors
from reportgen.stats.blocks import row_blocks

InferOutput = Callable[[Cases, Roles, str], Roles]
"""Finds the columns of the model with this name, which depend on `Roles.task`."""

_POSITIVE_TOO = (
    "If there are two classes, and not 0/1, yes/no or true/false, also name the one to flag with --positive."
)


def infer_roles(cases: Cases, given: Roles, infer_output: InferOutput, findings: list[Finding]) -> Roles:
    """The tables need not be aligned yet."""
    roles = _candidates_roles(cases, given, infer_output)
    for model, output in given.outputs.items():
        if model != CANDIDATE and not output.is_named:
            roles = _like_candidate(cases, roles, model, infer_output)
            findings.append(about_data.CHAMPION_INFERRED(column=shown(roles.outputs[model].columns)))
        cases.frame_of(model).load([roles.id, *roles.label_columns, *roles.outputs[model].columns])
    is_named = given.outputs[CANDIDATE].is_named
    inferred = {
        about_data.LABEL_INFERRED: [] if given.label else roles.label_columns,
        about_data.OUTPUT_INFERRED: [] if is_named else roles.outputs[CANDIDATE].columns,
        about_data.ID_INFERRED: [] if given.id or not roles.id else [roles.id],
        about_data.TASK_INFERRED: [] if roles.task == given.task else roles.label_columns,
    }
    findings += [kind(column=shown(names)) for kind, names in inferred.items() if names]
    return roles


def load_likely_columns(cases: Cases, given: Roles) -> None:
    """A text file is then parsed once."""
    names = cases.candidate.table.names
    truths = given.label_columns or truth_candidates(cases.labels.table.names)
    outputs = [name for label in truths[:2] for name in output_candidates(names, label)]
    guessed = predicted_candidates(names, given.label)[:2] if given.outputs[CANDIDATE].is_named else outputs
    cases.candidate.load(
        [*given.columns, *truths, given.id or unnamed_id(names), *guessed, *marking_columns(names)]
    )
    cases.labels.load([*given.columns, *truths, *marking_columns(cases.labels.table.names)])


def _candidates_roles(cases: Cases, given: Roles, infer_output: InferOutput) -> Roles:
    roles, own, questions = given, given.outputs[CANDIDATE], Questions(cases.candidate)
    with questions.collecting():
        roles = given if given.label else with_truth(cases, given)
        for name in roles.label_columns:
            cases.labels.resolve(name, "data.label")
    has_label = not questions.open
    for name in own.columns:
        with questions.collecting():
            cases.candidate.resolve(name, "data.predicted" if name == own.predicted else "data.score")
    if not questions.open:
        roles = _with_stated(cases.candidate, roles)
        roles = replace(roles, task=roles.task or inferred_task(cases, roles))
    with questions.collecting():
        if not own.is_named and has_label:
            roles = infer_output(cases, roles, CANDIDATE)
        elif not own.is_named and not any(map(looks_like_output, cases.candidate.table.names)):
            only([], cases.candidate, "the model's score or predicted label", "--score or --predicted")
    with questions.collecting():
        roles = replace(roles, id=given.id or _id(cases))
    if not has_label and not given.positive and given.task in (None, "binary") and not given.label:
        questions.open.append(_POSITIVE_TOO)
    questions.ask()
    if not given.label:
        doubt_label(cases, roles)
    return roles


def looks_like_output(name: str) -> bool:
    return says_score(name) or says_prediction(name) or bool(output_candidates([name], ""))


def shown(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{names[0]} … {names[-1]}"


def _id(cases: Cases) -> str | None:
    """Only a join needs one."""
    other = cases.labels if cases.has_labels_apart else next(iter(cases.models_apart.values()), None)
    if other is None:
        return None
    names = cases.candidate.table.names
    found = id_candidates([name for name in names if other.find(name)]) or id_candidates(names)
    return only(found, cases.candidate, f"the id to join {other.location} on", "data.id")


def _with_stated(frame: Frame, roles: Roles) -> Roles:
    """The positive class and the threshold, from a layout that repeats them in every row."""
    for layout in LAYOUTS:
        if (
            layout.positive
            and layout.threshold
            and matching(frame.table.names, layout.predicted, roles.label)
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
    """In its own table: the candidate's columns, else a layout's, else the one that is no id or label."""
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
            *matching(names, LABELS),
            *saved_indexes(names),
        }
        others = [name for name in names if name not in known]
        if len(others) != 1 or cases.candidate.find(others[0]) or not holds_scores(frame, others[0]):
            raise
        return roles.with_output(model, score=others[0])


def holds_scores(frame: Frame, name: str) -> bool:
    """A column such as `prediction` holds labels in one script and probabilities in the next."""
    with suppress(ReportgenError):
        if holds_vectors(column := unwrapped(frame.column(name, "data"))):
            return not _holds_mostly_words(column.head())
        # Stored as floats, all are numbers, so the first fraction settles it.
        are_floats = column.is_stored_as_floats
        parts = map(as_floats, column.chunks()) if are_floats else row_blocks(read_numbers(column).values)
        return any((some > np.floor(some)).any() for some in parts)
    return False


def _holds_mostly_words(column: Column) -> bool:
    """A language model's answer may open with a bracket now and then."""
    if not is_text((cells := column.whole()).type):
        return False
    is_filled, is_list = (holds(pc.match_substring_regex(cells, one)) for one in (r"\S", r"^\s*[\[{]"))
    return bool(2 * is_list.sum() < is_filled.sum())
