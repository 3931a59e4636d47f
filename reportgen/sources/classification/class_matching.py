"""Making one set of classes from the labels and what each model said, or saying why they disagree."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.sources.classification.classes import (
    Classes,
    Labels,
    class_key,
    distinct_classes,
    read_labels,
    refuse_measurements,
    settle_classes,
)
from reportgen.sources.classification.outputs import Answers
from reportgen.sources.classification.truth import read_truth
from reportgen.sources.columns.frame import Frame
from reportgen.sources.columns.roles import Roles
from reportgen.sources.layouts import label_candidates
from reportgen.sources.values.numbers import MISSING_WORDS
from reportgen.stats.arrays import Flags, Indices


def find_classes(labels: Labels, models: Sequence[Answers], roles: Roles, findings: list[Finding]) -> Classes:
    scored = next((answers.classes for answers in models if answers.width > 1), None)
    positive = roles.positive
    if declared := scored or roles.classes:
        # A class keeps the labels' spelling: a vector's class "1" may be their "yes".
        spelled = {class_key(name): name for name in distinct_classes(labels.values)}
        are_apart = len({*map(class_key, declared)}) == len(declared)
        names = [spelled.get(class_key(name), name) if are_apart else name for name in declared]
        return settle_classes(names, positive, labels.column)
    predictions = [answers.predicted for answers in models if answers.predicted]
    actual = distinct_classes(labels.values)
    for column in (labels, *predictions):
        if len(distinct_classes(column.values)) > 2 or column is not labels:
            refuse_measurements(column)
    names = distinct_classes(labels.values, *(predicted.values for predicted in predictions))
    for predicted in predictions:
        _check_predicted(predicted, actual, findings)
    if models[0].classes:
        positive = positive or models[0].classes[0]
    if len(names) > 2 and models[0].width == 1 and not models[0].predicted:
        return Classes(tuple(names))  # Refused as its output is read.
    return settle_classes(names, positive, labels.column)


def refuse_repeated_header(labels: Labels, predicted: Labels | None) -> None:
    """Among hard labels, the header of a second file that was pasted in would pass for a case."""
    if predicted is None or not all(one.column.name in one.values for one in (labels, predicted)):
        return
    first, second = (
        one.categories.rows([value == one.column.name for value in one.categories.values])
        for one in (labels, predicted)
    )
    if (first & second).any():
        raise labels.column.refusal(first & second, "repeats the header. Delete the row.")


def _check_predicted(predicted: Labels, actual: Sequence[str], findings: list[Finding]) -> None:
    """A model that spells its classes otherwise would seem to be always wrong."""
    answers, known = distinct_classes(predicted.values), {*map(class_key, actual)}
    strange = [name for name in answers if class_key(name) not in known]
    if len(actual) + len(strange) <= 2 or not strange:
        return
    if len(strange) == len(answers) or len(actual) == len(answers) == 2:
        raise ReportgenError(
            f"{predicted.column.title}: the model predicts {listed(answers)}, but the labels are "
            f"{listed(actual)}. Spell the classes alike, or list them all in data.classes if they do differ."
        )
    findings.append(about_data.UNKNOWN_CLASS_PREDICTED(column=predicted.column.name, value=strange[0]))


def check_own_labels(
    frame: Frame, answers: Answers, roles: Roles, label: Flags | Indices, classes: Classes
) -> None:
    """A model's own table may hold labels, which must then be the same."""
    theirs = _own_labels(frame, answers, roles, classes)
    if theirs is None:
        if not frame.find(roles.id):
            raise ReportgenError(
                f"data.id: no column {quoted(roles.id)} in {frame.location}, and no labels there to show "
                "that another column means the same cases. Give the id the same name in both tables."
            )
        return
    codes = [-1 if at is None else at for at in classes.positions(theirs.categories.values)]
    differs = (theirs.categories.recoded(codes) != label) & ~theirs.categories.rows(theirs.missing)
    if differs.any():
        places = ", ".join(theirs.column.place(int(row)) for row in np.flatnonzero(differs)[:5])
        raise ReportgenError(
            f"{theirs.column.title}: labels conflict with the candidate's in {differs.sum():,} of "
            f"{len(label):,} rows, such as {places}. Judge both models against the same labels, or rename "
            "the column if it is not the truth."
        )


def _own_labels(frame: Frame, answers: Answers, roles: Roles, classes: Classes) -> Labels | None:
    """Under the candidate's name for them, else under a usual name if they are the same classes."""
    outputs = {
        column.name
        for column in (*answers.columns, *([answers.predicted.column] if answers.predicted else []))
    }
    if same := frame.find(roles.label):
        return None if same in outputs else read_truth(frame, roles, classes.names)
    for usual in label_candidates([other for other in frame.table.names if other not in outputs]):
        with suppress(ReportgenError):
            theirs = read_labels(frame.column(usual, "data.label"), classes.names)
            if theirs.values and None not in classes.positions(theirs.values):
                return theirs
    return None


def about_labels(labels: Labels, classes: Classes) -> list[Finding]:
    name = labels.column.name
    kept = [word for word in classes.names if word.casefold() in MISSING_WORDS]
    findings = [about_data.WORD_KEPT(column=name, value=word) for word in kept]
    if len(set(classes.positions(labels.values))) < len(labels.values):
        merged = about_data.SPELLINGS_MERGED if classes.is_binary else about_data.CLASSES_MERGED
        findings.append(merged(column=name))
    return findings
