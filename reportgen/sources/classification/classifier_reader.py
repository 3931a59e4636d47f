"""Read a classifier's columns into `Predictions`: binary if there are two classes, otherwise multiclass."""

from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE, Output, Predictions
from reportgen.report.model import Finding
from reportgen.sources.classification import class_matching
from reportgen.sources.classification.class_matching import with_class_order
from reportgen.sources.classification.classes import (
    Classes,
    Labels,
    ask_about_amounts,
    ask_about_label_sets,
    ask_about_padding,
    declared_classes,
    has_one_hot_cells,
    read_true_labels,
    refuse_infinite,
)
from reportgen.sources.classification.model_outputs import (
    Answers,
    adds_to_scores,
    as_output,
    ask_about_reversed_scores,
    drop_spare_decisions,
    read_answers,
    with_checked_classes,
)
from reportgen.sources.frame import Cases
from reportgen.sources.roles import OutputColumns, Roles
from reportgen.sources.values.column import complete_rows
from reportgen.sources.weights_and_costs import read_costs, read_costs_at_worst, read_sample
from reportgen.stats.arrays import Flags, Indices

# With fewer rows than this, scores may all lie above a half by chance.
_ROWS_TO_SUSPECT = 5


def read_classifier(
    cases: Cases, roles: Roles, like: Predictions | None, findings: list[Finding]
) -> Predictions:
    declared = like.classes if like else declared_classes(roles)
    labels = read_true_labels(cases.labels, roles, declared).complete()
    models = {model: _answers(cases, roles, model, declared) for model in roles.outputs}
    class_matching.refuse_repeated_header(labels, models[CANDIDATE].predicted)
    for column in (labels, *(answers.predicted for answers in models.values() if answers.predicted)):
        refuse_infinite(column, declared)
    if like is None:
        _ask_about_labels(cases, roles, labels, models[CANDIDATE])
    are_places = like is not None or has_one_hot_cells(cases.labels.column(roles.label, "data.label"), roles)
    for model, answers in models.items():
        if answers.width > 1 and not answers.classes:
            models[model] = with_class_order(answers, labels, roles, findings, are_places=are_places)
    classes = (
        Classes(like.classes) if like else class_matching.find_classes(labels, [*models.values()], roles)
    )
    _check_task(roles.task, classes, labels)
    label = classes.code(labels)
    for model, frame in cases.models_apart.items():
        class_matching.check_own_labels(frame, models[model], roles, label, classes)
    for predicted in (answers.predicted for answers in models.values() if answers.predicted):
        class_matching.check_answers(predicted, labels, classes, declared, findings)
    outputs = {
        model: _checked_output(one, roles.outputs[model], classes, label, findings)
        for model, one in models.items()
    }
    findings += class_matching.about_labels(labels, classes)
    findings += [
        about_data.CONFIDENCE_SUSPECTED(column=answers.columns[0].name)
        for model, answers in models.items()
        if outputs[model].scale == "probability" and _looks_like_confidence(answers, label)
    ]
    if not classes.is_binary:
        return Predictions("multiclass", classes.names, label, outputs)
    spare = [
        name for name, one in models.items() if one.is_confidence or roles.outputs[name].is_predicted_spare
    ]
    outputs = drop_spare_decisions(outputs, roles, spare, findings)
    costs = read_costs(cases, roles.costs, label.astype(bool, copy=False)) if roles.costs else None
    return Predictions("binary", classes.names, label, outputs, costs=costs)


def _checked_output(
    answers: Answers,
    columns: OutputColumns,
    classes: Classes,
    label: Flags | Indices,
    findings: list[Finding],
) -> Output:
    output = as_output(answers, classes, label, columns.scale, findings)
    if output.score is None or answers.predicted is None or answers.is_confidence:
        return output
    if not classes.is_binary:
        return with_checked_classes(output, columns, classes.names, answers.columns[0].location, findings)
    ask_about_reversed_scores(output, columns, answers.columns[0].location)
    return output


def read_unscored(cases: Cases, roles: Roles, test: Predictions) -> tuple[Flags, Predictions]:
    """Find the labelled rows that the candidate did not score, and read every row's label and costs."""
    labels = read_true_labels(cases.labels, roles, test.classes)
    labelled = ~labels.missing_rows
    label_column = _label_beside(cases, roles, CANDIDATE)
    scored = complete_rows(
        labelled,
        lambda rows: read_answers(cases.where(rows).candidate, roles, CANDIDATE, label_column, test.classes),
    )
    rarest = int(np.bincount(test.label, minlength=len(test.classes)).argmin())
    positions = dict(zip(labels.values, Classes(test.classes).positions(labels.values), strict=True))
    codes = [rarest if (at := positions.get(value)) is None else at for value in labels.categories.values]
    coded = labels.categories.recoded(codes)
    label = coded == 1 if test.task == "binary" else coded
    costs = (
        read_costs_at_worst(cases, roles.costs, label.astype(bool)) if roles.costs and test.costs else None
    )
    return labelled & ~scored, Predictions(test.task, test.classes, label, {}, costs=costs)


def rows_without_class(cases: Cases, roles: Roles, like: Predictions) -> Flags:
    return read_true_labels(cases.labels, roles, like.classes).missing_rows


def _ask_about_labels(cases: Cases, roles: Roles, labels: Labels, answers: Answers) -> None:
    """Ask about labels that may not be classes, unless the settings name the task or the classes."""
    if not (roles.task or roles.classes or roles.positive) and answers.predicted and answers.width < 2:
        ask_about_amounts(labels, answers.predicted, read_sample(cases, roles).count)
    if not (roles.task or declared_classes(roles) or answers.classes):
        ask_about_label_sets([labels, *filter(None, [answers.predicted])])
    named = (*declared_classes(roles), *(answers.classes or ()))
    ask_about_padding(labels, labels.values, named, answers.predicted.values if answers.predicted else ())


def _check_task(task: str | None, classes: Classes, labels: Labels) -> None:
    if task and (task == "binary") != classes.is_binary:
        remedy = "List every class in data.classes" if classes.is_binary else "Correct the labels"
        raise ReportgenError(
            f"task: {task}, but the classes of {labels.column.title} are "
            f"{listed(filter(None, classes.names))}. {remedy}, or change task."
        )


def as_read(roles: Roles, read: Predictions) -> Roles:
    """Add to the roles each score's scale and the positive class, and remove decisions that went unused."""
    for model, columns in roles.outputs.items():
        output = read.outputs[model]
        if columns.scale != "confidence":
            roles = roles.with_output(model, scale=output.scale)
        if columns.is_predicted_spare and not adds_to_scores(output, read.task):
            roles = roles.with_output(model, predicted=None)
    return replace(roles, positive=read.classes[1] if read.task == "binary" else None)


def _label_beside(cases: Cases, roles: Roles, model: str) -> str | None:
    """Return the name of the true labels' column in this model's table, if that table has one."""
    return None if model == CANDIDATE and cases.has_labels_apart else cases.frame_of(model).find(roles.label)


def _answers(cases: Cases, roles: Roles, model: str, declared: tuple[str, ...]) -> Answers:
    frame, output = cases.frame_of(model), roles.outputs[model]
    label = _label_beside(cases, roles, model)
    if frame.table is cases.labels.table and label in map(frame.find, output.columns):
        raise ReportgenError(
            f"{output.key}: the column {quoted(label)} is given as both the true label and the model's "
            "output. Name another, or take the labels from data.labels_from."
        )
    return read_answers(frame, roles, model, label, declared)


def _looks_like_confidence(answers: Answers, label: Flags | Indices) -> bool:
    """Say whether no score is under 0.5 though both classes occur, as happens with a confidence."""
    if answers.scores is None or answers.width != 1 or answers.is_confidence or len(label) < _ROWS_TO_SUSPECT:
        return False
    return answers.scores.high > answers.scores.low >= 0.5 and bool(label.any() and not label.all())
