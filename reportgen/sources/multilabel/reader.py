"""A multilabel model's columns as Predictions."""

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE, Output, Predictions
from reportgen.report.model import Finding
from reportgen.sources.classification.doubts import doubt_word_order
from reportgen.sources.classification.outputs import Answers, on_scale, read_answers
from reportgen.sources.classification.own_decisions import doubt_flags, with_needed_flags
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.roles import Roles
from reportgen.sources.multilabel.label_matching import LabelList, find_labels
from reportgen.sources.multilabel.label_sets import LabelSets, read_sets
from reportgen.sources.multilabel.truth import read_truth
from reportgen.sources.values.column import MissingValuesError
from reportgen.sources.values.vectors import holds_vectors
from reportgen.stats.arrays import Flags


def read_multilabel(
    cases: Cases, roles: Roles, like: Predictions | None, findings: list[Finding]
) -> Predictions:
    if roles.positive:
        raise ReportgenError("data.positive: this is for two classes, not multilabel. Remove it.")
    truth = read_truth(cases.labels, roles).without_gaps()
    models = {model: _answers(cases, roles, model, truth) for model in roles.outputs}
    _doubt_empty_rows(cases.labels, roles)
    scored = [answers for answers, _ in models.values() if answers.scores]
    given = [sets for _, sets in models.values() if sets]
    labels = find_labels(roles, truth, scored, given, like.classes if like else ())
    if not (like or roles.classes or roles.label_by_class):
        doubt_word_order(labels.names, cases.labels.location)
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
        doubt_flags(output, roles.outputs[model], cases.frame_of(model).location)
    spare = [model for model, columns in roles.outputs.items() if columns.is_predicted_spare]
    return Predictions("multilabel", labels.names, label, with_needed_flags(outputs, roles, spare, findings))


def read_unanswered(cases: Cases, roles: Roles, test: Predictions) -> tuple[Flags, Predictions]:
    truth = read_truth(cases.labels, roles)
    answered = ~truth.missing
    while True:
        try:
            _answers(cases.where(answered), roles, CANDIDATE, truth)
            break
        except MissingValuesError as gap:
            answered[answered.copy()] = ~gap.rows
    label = LabelList(test.classes, test.classes).marks(truth, skip_unknown=True)
    return ~truth.missing & ~answered, Predictions(test.task, test.classes, label, {})


def rows_without_sets(cases: Cases, roles: Roles, like: Predictions) -> Flags:
    """A blank list says that a case has no label. If every one is blank, none has arrived."""
    truth = read_truth(cases.labels, roles)
    return truth.missing if truth.is_complete or truth.marks.any() else np.ones_like(truth.missing)


def _answers(cases: Cases, roles: Roles, model: str, truth: LabelSets) -> tuple[Answers, LabelSets | None]:
    """Its scores, and the labels that it gave."""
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


def _doubt_empty_rows(frame: Frame, roles: Roles) -> None:
    """They are skipped, but where blank means no label they may be cases that the model got right."""
    given = [roles.label, *(output.predicted for output in roles.outputs.values())]
    if {*frame.table.names} <= {*map(frame.find, given)}:
        columns = [frame.column(name, "data") for name in frame.table.names]
        if columns[0].rows_skipped and not any(map(holds_vectors, columns)):
            raise ReportgenError(
                f"{frame.location}: has empty rows ({columns[0].rows_skipped:,}), which could be cases with "
                "no label. Add a column of ids if they are, and delete them if not."
            )


def _also_labels(frame: Frame, roles: Roles, model: str) -> list[str]:
    labels = {*map(frame.find, roles.label_columns)} - {None}
    return [name for name in roles.outputs[model].columns if frame.find(name) in labels]


def _check_own_labels(frame: Frame, roles: Roles, model: str, labels: LabelList, label: Flags) -> None:
    """A model's own table may hold labels, which must then be the same."""
    if not all(map(frame.find, roles.label_columns)) or _also_labels(frame, roles, model):
        if not frame.find(roles.id):
            raise ReportgenError(
                f"data.id: no column {quoted(roles.id)} in {frame.location}, and no labels there to show "
                "that another column means the same cases. Give the id the same name in both tables."
            )
        return
    theirs = read_truth(frame, roles)
    if (differs := (labels.marks(theirs) != label).any(axis=1) & ~theirs.missing).any():
        raise ReportgenError(
            f"{frame.location}: labels conflict with the candidate's in {np.count_nonzero(differs):,} of "
            f"{len(label):,} rows, such as {theirs.column.place(int(differs.argmax()))}. Judge both models "
            "against the same labels."
        )
