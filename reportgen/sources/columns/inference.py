"""The roles that the settings leave open, found by column name. Two readings that fit are an error."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE
from reportgen.report.model import Finding
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.roles import Roles
from reportgen.sources.layouts import (
    LABELS,
    LAYOUTS,
    id_candidates,
    label_candidates,
    matching,
    output_candidates,
    unnamed_id,
)
from reportgen.sources.values.categories import TooManyValuesError, read_categories
from reportgen.sources.values.numbers import read_numbers
from reportgen.sources.values.vectors import holds_vectors

InferOutput = Callable[[Cases, Roles, str], Roles]
"""Finds the columns of the model with this name, which depend on the kind of model."""


def infer_roles(cases: Cases, given: Roles, infer_output: InferOutput, findings: list[Finding]) -> Roles:
    """The tables need not be aligned yet."""
    candidate, own = cases.candidate, given.outputs[CANDIDATE]
    roles = replace(given, label=given.label or _label(cases, given), id=given.id or _id(cases))
    label = cases.labels.resolve(roles.label, "data.label")
    candidate.load(
        [
            *roles.columns,
            roles.id or unnamed_id(candidate.table.names),
            *([] if own.is_named else output_candidates(candidate.table.names, label)),
        ]
    )
    cases.labels.load(roles.columns)
    roles = _with_stated(candidate, label, roles)
    if not own.is_named:
        roles = infer_output(cases, roles, CANDIDATE)
    for model, output in given.outputs.items():
        if model != CANDIDATE and not output.is_named:
            roles = _like_candidate(cases, roles, model, infer_output)
            findings.append(about_data.CHAMPION_INFERRED(column=_shown(roles.outputs[model].columns)))
        cases.frame_of(model).load([roles.id, roles.label, *roles.outputs[model].columns])
    inferred = {
        about_data.LABEL_INFERRED: [] if given.label else [label],
        about_data.OUTPUT_INFERRED: [] if own.is_named else roles.outputs[CANDIDATE].columns,
        about_data.ID_INFERRED: [] if given.id or not roles.id else [roles.id],
    }
    findings += [kind(column=_shown(names)) for kind, names in inferred.items() if names]
    return roles


def _shown(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{names[0]} … {names[-1]}"


def _label(cases: Cases, roles: Roles) -> str:
    frame = cases.labels
    taken = [] if cases.has_labels_apart else [*map(frame.find, roles.outputs[CANDIDATE].columns)]
    found = [name for name in label_candidates(frame.table.names) if name not in taken]
    return only(found, frame, "the true label", "--label or data.label")


def _id(cases: Cases) -> str | None:
    """Only a join needs one."""
    other = cases.labels if cases.has_labels_apart else next(iter(cases.models_apart.values()), None)
    if other is None:
        return None
    names = cases.candidate.table.names
    found = id_candidates([name for name in names if other.find(name)]) or id_candidates(names)
    return only(found, cases.candidate, f"the id to join {other.location} on", "data.id")


def _with_stated(frame: Frame, label: str, roles: Roles) -> Roles:
    """The positive class and the threshold, from a layout that repeats them in every row."""
    for layout in LAYOUTS:
        if layout.positive and layout.threshold and matching(frame.table.names, layout.predicted, label):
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
        return roles.with_output(model, score=theirs.score, predicted=theirs.predicted)
    try:
        return infer_output(cases, roles, model)
    except ReportgenError:
        names = frame.table.names
        known = {
            frame.find(roles.label),
            frame.find(roles.id),
            *id_candidates(names),
            *matching(names, LABELS),
        }
        others = [name for name in names if name not in known]
        if len(others) != 1 or cases.candidate.find(others[0]) or not holds_scores(frame, others[0]):
            raise
        return roles.with_output(model, score=others[0])


def holds_scores(frame: Frame, name: str) -> bool:
    """A column such as `prediction` holds labels in one script and probabilities in the next."""
    column = frame.column(name, "data")
    with suppress(ReportgenError):
        return holds_vectors(column) or bool((np.mod(read_numbers(column).values, 1) > 0).any())
    return False


def only(found: Sequence[str], frame: Frame, role: str, remedy: str) -> str:
    if len(found) == 1:
        return found[0]
    if found:
        choices = " or ".join(map(quoted, found))
        raise ReportgenError(f"{frame.location}: {role} could be {choices}. Choose with {remedy}.")
    raise ReportgenError(
        f"{frame.location}: cannot tell which of the columns {listed(frame.table.names)} holds {role}. "
        f"Name it with {remedy}."
    )
