"""The table that gives each task its reading functions. A new task needs one more entry here."""

from collections.abc import Callable
from typing import NamedTuple

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.predictions import CANDIDATE, Predictions
from reportgen.report.model import Finding
from reportgen.settings.grades import GRADED
from reportgen.sources.classification.classifier_reader import (
    as_read,
    read_classifier,
    read_unscored,
    rows_without_class,
)
from reportgen.sources.frame import Cases
from reportgen.sources.graded_reader import infer_grades, no_rows, read_dropped, read_graded
from reportgen.sources.inference.column_roles import InferOutput, infer_roles
from reportgen.sources.inference.predicted_column import (
    find_decisions,
    find_given_labels,
    infer_regression_output,
)
from reportgen.sources.inference.score_columns import infer_classifier_output, infer_multilabel_output
from reportgen.sources.multilabel_reader import (
    read_multilabel,
    read_unanswered,
    rows_ignored,
    rows_without_sets,
)
from reportgen.sources.regression_reader import read_regression, read_unpredicted, rows_without_amount
from reportgen.sources.roles import Roles
from reportgen.sources.values.categories import rows_holding
from reportgen.stats.arrays import Flags


def _with_ignored_label(cases: Cases, roles: Roles) -> Flags:
    return rows_holding(cases.labels.column(roles.label, "data.label"), roles.ignore_labels)


class TaskReader(NamedTuple):
    """The steps of reading that differ from task to task."""

    infer_output: InferOutput
    read: Callable[[Cases, Roles, Predictions | None, list[Finding]], Predictions]
    """Reads the labels, outputs and costs. If predictions are passed, their classes are used."""
    read_unscored: Callable[[Cases, Roles, Predictions], tuple[Flags, Predictions]]
    """Finds the rows with a label but no output from the candidate, and reads every row's label and costs."""
    rows_unlabelled: Callable[[Cases, Roles, Predictions], Flags]
    as_read: Callable[[Roles, Predictions], Roles]
    """Adds to the roles what only the values could settle, such as a score's scale."""
    find_decisions: Callable[[Cases, Roles, str, bool], Roles]
    """Finds the decisions beside the named model's score.

    The flag says whether a setting names that score.
    """
    rows_ignored: Callable[[Cases, Roles], Flags] = _with_ignored_label


_CLASSIFIER = TaskReader(
    infer_classifier_output, read_classifier, read_unscored, rows_without_class, as_read, find_decisions
)
_REGRESSION = TaskReader(
    infer_regression_output,
    read_regression,
    read_unpredicted,
    rows_without_amount,
    lambda roles, _read: roles,
    lambda _cases, roles, _model, _is_named: roles,
)
_MULTILABEL = TaskReader(
    infer_multilabel_output,
    read_multilabel,
    read_unanswered,
    rows_without_sets,
    as_read,
    find_given_labels,
    rows_ignored,
)
_GRADED = TaskReader(
    lambda _cases, roles, _model: roles,
    read_graded,
    read_dropped,
    no_rows,
    lambda roles, _read: roles,
    lambda _cases, roles, _model, _is_named: roles,
    no_rows,
)
_READERS = {
    None: _CLASSIFIER,
    "binary": _CLASSIFIER,
    "multiclass": _CLASSIFIER,
    "regression": _REGRESSION,
    "multilabel": _MULTILABEL,
    GRADED: _GRADED,
}


def reader_for(task: str | None) -> TaskReader:
    if task not in _READERS:
        raise ReportgenError(f"task: no task {quoted(task)}. Choose from {listed(filter(None, _READERS))}.")
    return _READERS[task]


def infer_output(cases: Cases, roles: Roles, model: str) -> Roles:
    """Find a model's output columns with the reader of the task, which must already be settled."""
    return reader_for(roles.task).infer_output(cases, roles, model)


def with_inferred(cases: Cases, given: Roles, findings: list[Finding]) -> Roles:
    """Fill in the roles that `given` leaves open: the grades, or else the label and each model's output."""
    if given.task == GRADED:
        return infer_grades(cases, given, findings)
    return infer_roles(cases, given, infer_output, findings)


def with_own_decisions(cases: Cases, given: Roles, roles: Roles) -> Roles:
    """Look for a column of decisions for each model that has its own table and so far only a score."""
    for model in (CANDIDATE, *cases.models_apart):
        if roles.outputs[model].score is not None and roles.outputs[model].predicted is None:
            roles = reader_for(roles.task).find_decisions(cases, roles, model, given.outputs[model].is_named)
    return roles
