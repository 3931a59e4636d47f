"""Make one list of classes from the labels and each model's answers, or explain why they disagree."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError, listed
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.sources.classification.classes import (
    Classes,
    Labels,
    class_key,
    class_order,
    distinct_classes,
    read_labels,
    read_true_labels,
    refuse_measurements,
    settle_classes,
    usual_positive,
)
from reportgen.sources.classification.model_outputs import Answers
from reportgen.sources.column_names import label_candidates
from reportgen.sources.frame import Frame, require_same_id_name
from reportgen.sources.roles import Roles
from reportgen.sources.values.categories import natural_order
from reportgen.sources.values.numbers import MISSING_WORDS
from reportgen.stats.arrays import Flags, Indices

_NO_ANSWER = re.compile(r"error|fail|invalid|pars|refus|timeout|unknown", re.IGNORECASE)


def find_classes(labels: Labels, models: Sequence[Answers], roles: Roles) -> Classes:
    """Take the classes from the scores or the settings if they name any, and otherwise from the labels."""
    scored = next((answers.classes for answers in models if answers.width > 1), None)
    positive = roles.positive
    if declared := scored or roles.classes:
        # A class keeps the spelling of the labels, which may say "yes" where the scores say "1".
        spelled = {class_key(name): name for name in distinct_classes(labels.values)}
        are_apart = len({*map(class_key, declared)}) == len(declared)
        names = [spelled.get(class_key(name), name) if are_apart else name for name in declared]
        return settle_classes(names, positive, labels.column)
    predictions = [answers.predicted for answers in models if answers.predicted]
    for column in (labels, *predictions):
        if len(distinct_classes(column.values)) > 2 or column is not labels:
            refuse_measurements(column)
    names = _classes_shown(labels, predictions, roles)
    if models[0].classes:
        positive = positive or models[0].classes[0]
    if len(names) > 2 and models[0].width == 1 and not models[0].predicted:
        return Classes(tuple(names))  # `as_output` refuses this with a better message.
    return settle_classes(names, positive, labels.column)


def _classes_shown(labels: Labels, predictions: Sequence[Labels], roles: Roles) -> list[str]:
    """Return the classes of the labels, and the predicted ones too if the task needs more classes."""
    actual = distinct_classes(labels.values)
    if len(actual) >= (3 if roles.task == "multiclass" else 2):
        return actual
    every = distinct_classes(labels.values, *(predicted.values for predicted in predictions))
    pairs = (distinct_classes(actual, [name]) for name in every if name not in actual)
    yes_or_no = (pair for pair in pairs if usual_positive(pair) and roles.task != "multiclass")
    return next(yes_or_no, every)


def refuse_repeated_header(labels: Labels, predicted: Labels | None) -> None:
    """Refuse the header of a second file that was pasted in, which would otherwise pass for a case."""
    if predicted is None or not all(one.column.name in one.values for one in (labels, predicted)):
        return
    first, second = (
        one.categories.rows([value == one.column.name for value in one.categories.values])
        for one in (labels, predicted)
    )
    if (first & second).any():
        raise labels.column.refusal(first & second, "repeats the header. Delete the row.")


def check_answers(
    predicted: Labels, labels: Labels, classes: Classes, declared: Sequence[str], findings: list[Finding]
) -> None:
    """Note answers that are no class.

    Refuse a model that spells the classes differently, as it would seem to be always wrong.
    """
    answers, actual = distinct_classes(predicted.values), distinct_classes(labels.values)
    known = classes if declared or classes.is_binary else Classes(tuple(actual))
    positions = dict(zip(predicted.values, known.positions(predicted.values), strict=True))
    if not (strange := sorted((name for name, at in positions.items() if at is None), key=natural_order)):
        return
    refuse_measurements(predicted, strange)
    is_respelled = len(known.names) == len(answers) == 2 and not _NO_ANSWER.search(strange[0])
    if len(strange) == len(positions) or is_respelled:
        raise ReportgenError(
            f"{predicted.column.title}: the model predicts {listed(answers)}, but the labels are "
            f"{listed(actual)}. Spell the classes alike, or list them all in data.classes if they do differ."
        )
    findings.append(about_data.UNKNOWN_CLASS_PREDICTED(column=predicted.column.name, value=strange[0]))


def check_own_labels(
    frame: Frame, answers: Answers, roles: Roles, label: Flags | Indices, classes: Classes
) -> None:
    """Refuse a champion's table whose own labels differ from the candidate's."""
    theirs = _own_labels(frame, answers, roles, classes)
    if theirs is None:
        require_same_id_name(frame, roles.id)
        return
    codes = [-1 if at is None else at for at in classes.positions(theirs.categories.values)]
    differs = (theirs.categories.recoded(codes) != label) & ~theirs.missing_rows
    if differs.any():
        places = ", ".join(theirs.column.place(int(row)) for row in np.flatnonzero(differs)[:5])
        raise ReportgenError(
            f"{theirs.column.title}: labels conflict with the candidate's in {differs.sum():,} of "
            f"{len(label):,} rows, such as {places}. Judge both models against the same labels, or rename "
            "the column if it is not the truth."
        )


def _own_labels(frame: Frame, answers: Answers, roles: Roles, classes: Classes) -> Labels | None:
    """Find the labels in a model's own table.

    They have the candidate's column name, or else a usual name and the same classes.
    """
    outputs = {
        column.name
        for column in (*answers.columns, *([answers.predicted.column] if answers.predicted else []))
    }
    if same := frame.find(roles.label):
        return None if same in outputs else read_true_labels(frame, roles, classes.names)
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


def with_class_order(
    answers: Answers, labels: Labels, roles: Roles, findings: list[Finding], *, are_places: bool
) -> Answers:
    """Decide which class each position in a list of scores stands for.

    `are_places` says that the labels are known to count from 0, even if no row has class 0.
    """
    given, width = class_order(roles), answers.width
    names = given or tuple(map(str, range(width)))
    seen = [*labels.values, *(answers.predicted.values if answers.predicted else ())]
    fits = {*map(class_key, labels.values)} <= {*names} and (
        are_places or not could_count_from_one(seen, width)
    )
    if len(names) != width or not (given or fits):
        raise ReportgenError(
            f"{answers.columns[0].title}: holds {width} scores a row, and the labels are "
            f"{listed(distinct_classes(labels.values))}. List {width} classes in data.classes, in the order "
            "of the scores."
        )
    if not roles.classes:
        order = ", ".join(names if width <= 6 else (*names[:3], "…", names[-1]))
        findings.append(about_data.CLASS_ORDER_ASSUMED(column=answers.columns[0].name, order=order))
    return replace(answers, classes=names)


def could_count_from_one(labels: Collection[str], width: int) -> bool:
    """Say whether the labels could be numbered from 1.

    With three scores, the labels 1 and 2 fit the classes 1 to 3 as well as 0 to 2. With two scores there is
    no doubt, as 1 is the positive class.
    """
    return width > 2 and "0" not in map(class_key, labels)
