"""The kind of model, where the labels make it plain. What is left is read as classes, or asked about."""

from contextlib import suppress

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.predictions import CANDIDATE
from reportgen.sources.columns.frame import Cases
from reportgen.sources.columns.roles import Roles
from reportgen.sources.layouts import predicted_candidates
from reportgen.sources.values.categories import rows_holding
from reportgen.sources.values.column import Column
from reportgen.sources.values.numbers import read_numbers
from reportgen.sources.values.one_hot import is_one_hot
from reportgen.sources.values.single_values import unwrapped
from reportgen.sources.values.vectors import holds_lists
from reportgen.stats.arrays import Floats


def inferred_task(cases: Cases, roles: Roles) -> str | None:
    """None for a classifier, whose reader tells binary from multiclass."""
    if roles.interval:
        return "regression"
    if roles.label_by_class:
        return None if is_one_hot(cases.labels.first_rows(roles.label_by_class.values())) else "multilabel"
    label = cases.labels.column(roles.label, "data.label").head()
    if roles.positive or any(name.startswith("[") for name in roles.classes or ()):
        return None
    if holds_lists(label) and not (_numbers(label) % 1).any():
        return None if is_one_hot([label]) else "multilabel"
    if roles.classes or roles.costs or roles.outputs[CANDIDATE].score is not None:
        return None
    return (
        "regression" if _are_amounts(_numbers(label, roles.ignore_labels), _answers(cases, roles)) else None
    )


def holds_amounts(labels: Column, answers: Column) -> bool:
    """For a model's answers that are not yet in a table."""
    return _are_amounts(_numbers(labels.head()), _numbers(answers.head()))


def _are_amounts(labels: Floats, answers: Floats) -> bool:
    distinct = np.unique(labels)
    if (labels % 1).any() and (len(distinct) > 2 or (answers.size and not np.isin(answers, distinct).any())):
        # Codes such as 250.1 repeat, and a model answers with nothing else.
        return not (answers.size and len(distinct) < len(labels) and np.isin(answers, distinct).all())
    # Fractions within [0, 1], or beside two or three labels, could be a classifier's scores.
    return len(distinct) > 3 and bool((answers % 1).any() and ((answers < 0) | (answers > 1)).any())


def _answers(cases: Cases, roles: Roles) -> Floats:
    frame, named = cases.candidate, roles.outputs[CANDIDATE].predicted
    found = [named] if named else predicted_candidates(frame.table.names, roles.label)
    return (
        _numbers(frame.column(found[0], "data.predicted").head(), roles.ignore_labels)
        if found
        else np.zeros(0)
    )


def _numbers(column: Column, ignored: tuple[str, ...] = ()) -> Floats:
    """Empty unless the column holds numbers."""
    with suppress(ReportgenError):
        values = read_numbers(column := unwrapped(column)).values
        return values[~np.isnan(values) & ~rows_holding(column, ignored)]
    return np.zeros(0)
