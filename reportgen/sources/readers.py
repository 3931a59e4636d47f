"""What reading leaves to the kind of model. Another kind is one more folder, and one more entry here."""

from collections.abc import Callable
from typing import NamedTuple

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.predictions import Predictions
from reportgen.report.model import Finding
from reportgen.sources.classification import output_columns
from reportgen.sources.classification.reader import (
    as_read,
    read_classifier,
    read_unscored,
    rows_without_class,
)
from reportgen.sources.columns.frame import Cases
from reportgen.sources.columns.inference import InferOutput
from reportgen.sources.columns.roles import Roles
from reportgen.sources.multilabel.output_columns import infer_labels_output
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
    rows_ignored: Callable[[Cases, Roles], Flags] = _with_ignored_label


_CLASSIFIER = Reader(output_columns.infer_output, read_classifier, read_unscored, rows_without_class, as_read)
_REGRESSION = Reader(
    infer_predicted, read_regression, read_unpredicted, rows_without_amount, lambda roles, _read: roles
)
_MULTILABEL = Reader(
    infer_labels_output, read_multilabel, read_unanswered, rows_without_sets, as_read, rows_ignored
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
