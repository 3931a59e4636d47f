"""The true labels of a multilabel model, and their order."""

import numpy as np

from reportgen.errors import ReportgenError, listed
from reportgen.predictions import CANDIDATE
from reportgen.sources.classification.classes import class_key
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.roles import Roles
from reportgen.sources.multilabel.label_sets import LabelSets, read_marks, read_sets
from reportgen.sources.values.categories import rows_holding
from reportgen.stats.arrays import Flags


def read_truth(frame: Frame, roles: Roles) -> LabelSets:
    if not roles.label_by_class:
        score = roles.outputs[CANDIDATE].score
        declared = roles.classes or (score if isinstance(score, dict) else ())
        return read_sets(frame.column(roles.label, "data.label"), declared)
    if len({*map(frame.find, roles.label_columns)}) < len(roles.label_columns):
        raise ReportgenError(
            f"data.label: give each label a column of its own, not {listed(roles.label_columns)}."
        )
    return read_marks(
        {label: frame.column(name, "data.label") for label, name in roles.label_by_class.items()}
    )


def rows_ignored(cases: Cases, roles: Roles) -> Flags:
    """Those that have such a mark in any label's column, or such a label in their list."""
    if roles.label_by_class or not roles.ignore_labels:
        columns = (cases.labels.column(name, "data.label") for name in roles.label_columns)
        return np.asarray(np.any([rows_holding(one, roles.ignore_labels) for one in columns], axis=0))
    truth, ignored = read_truth(cases.labels, roles), {*map(class_key, roles.ignore_labels)}
    chosen = [at for at, name in enumerate(truth.names or ()) if class_key(name) in ignored]
    return np.asarray(truth.marks[:, chosen].any(axis=1))
