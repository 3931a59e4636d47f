"""What reading leaves to the kind of model. Another kind is one more folder, and one more entry here."""

from collections.abc import Callable
from typing import NamedTuple

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.predictions import CANDIDATE, Predictions
from reportgen.report.model import Finding
from reportgen.sources.classification import output_columns
from reportgen.sources.classification.decision_columns import find_decisions
from reportgen.sources.classification.reader import (
    as_read,
    read_classifier,
    read_unscored,
    rows_without_class,
)
from reportgen.sources.columns.frame import Cases
from reportgen.sources.columns.inference import InferOutput
from reportgen.sources.columns.roles import Roles
from reportgen.sources.multilabel.output_columns import find_given_labels, infer_labels_output
from reportgen.sources.multilabel.reader import read_multilabel, read_unanswered, rows_without_sets
from reportgen.sources.multilabel.truth import rows_ignored
from reportgen.sources.regression.output_columns import infer_predicted
from reportgen.sources.regression.reader import read_regression, read_unpredicted, rows_without_amount
from reportgen.sources.values.categories import rows_holding
from reportgen.stats.arrays import Flags


def _with_ignored_label(cases: Cases, roles: Roles) -> Flags:
    return rows_holding(cases.labels.column(roles.label, "data.label"), roles.ignore_labels)


class Reader(NamedTuple):
    infer_output: InferOutput
    read: Callable[[Cases, Roles, Predictions | None, list[Finding]], Predictions]
    """The labels, outputs and costs; coded like the predictions that are passed, if any are."""
    read_unscored: Callable[[Cases, Roles, Predictions], tuple[Flags, Predictions]]
    """Which rows have a label but no output of the candidate's; and every row's label and costs."""
    rows_unlabelled: Callable[[Cases, Roles, Predictions], Flags]
    as_read: Callable[[Roles, Predictions], Roles]
    """The roles with what only the values could settle, such as a score's scale."""
    find_decisions: Callable[[Cases, Roles, str, bool], Roles]
    """The decisions beside the score of the model with this name. The flag: a setting names that score."""
    rows_ignored: Callable[[Cases, Roles], Flags] = _with_ignored_label


_CLASSIFIER = Reader(
    output_columns.infer_output, read_classifier, read_unscored, rows_without_class, as_read, find_decisions
)
_REGRESSION = Reader(
    infer_predicted,
    read_regression,
    read_unpredicted,
    rows_without_amount,
    lambda roles, _read: roles,
    lambda _cases, roles, _model, _is_named: roles,
)
_MULTILABEL = Reader(
    infer_labels_output,
    read_multilabel,
    read_unanswered,
    rows_without_sets,
    as_read,
    find_given_labels,
    rows_ignored,
)
_READERS = {
    None: _CLASSIFIER,
    "binary": _CLASSIFIER,
    "multiclass": _CLASSIFIER,
    "regression": _REGRESSION,
    "multilabel": _MULTILABEL,
}


def reader_for(task: str | None) -> Reader:
    if task not in _READERS:
        raise ReportgenError(f"task: no task {quoted(task)}. Choose from {listed(filter(None, _READERS))}.")
    return _READERS[task]


def infer_output(cases: Cases, roles: Roles, model: str) -> Roles:
    """By the reader of the task, which `infer_roles` has settled by now."""
    return reader_for(roles.task).infer_output(cases, roles, model)


def with_own_decisions(cases: Cases, given: Roles, roles: Roles) -> Roles:
    """For each model with a table of its own that has only a score so far."""
    for model in (CANDIDATE, *cases.models_apart):
        if roles.outputs[model].score is not None and roles.outputs[model].predicted is None:
            roles = reader_for(roles.task).find_decisions(cases, roles, model, given.outputs[model].is_named)
    return roles
