"""Find and read a table's grades, which are pass and fail or numbers, into `Predictions`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.findings import about_grades
from reportgen.predictions import CANDIDATE, Output, Predictions, amounts_of, persons_key
from reportgen.report.model import Finding
from reportgen.settings.grades import GRADED, PASS_OR_FAIL, grade_key
from reportgen.settings.own_metrics import MAX_METRICS, MetricSettings
from reportgen.sources.column_names import (
    COUNTS,
    INDEXES,
    PARTS,
    REPEATS,
    ROUNDS,
    WEIGHTS,
    columns_named,
    id_candidates,
    name_words,
    saved_indexes,
)
from reportgen.sources.frame import Cases, require_same_id_name
from reportgen.sources.inference.column_roles import id_to_join_on
from reportgen.sources.own_columns import amounts_in, column_of_model, read_amounts
from reportgen.sources.roles import Roles
from reportgen.sources.values.column import Column
from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.column_means import holds_marks


def infer_grades(cases: Cases, given: Roles, findings: list[Finding]) -> Roles:
    """Find the grades if none is named, and note which of them are pass and fail."""
    _refuse_what_is_for_labels(given)
    roles = replace(given, id=given.id or id_to_join_on(cases))
    if not roles.grades:
        roles = replace(roles, grades=_likely_grades(cases, roles))
        findings.append(about_grades.GRADES_INFERRED(column=", ".join(roles.grades)))
    _check_names(roles)
    metrics, checked = dict(roles.metrics), set(map(grade_key, roles.checked_by))
    for name in roles.grades:
        key, column = grade_key(name), cases.column(name, "data.grades")
        asked = metrics.get(key, MetricSettings())
        is_known_number = roles.is_recheck and asked.unit != "share"
        if holds_marks(amounts := read_amounts(column), asked.possible) and not is_known_number:
            if asked.better is None and np.count_nonzero(amounts == 0) > np.count_nonzero(amounts == 1):
                findings.append(about_grades.YES_TAKEN_FOR_PASS(column=name))
            metrics[key] = asked.model_copy(update=PASS_OR_FAIL | asked.model_dump(exclude_defaults=True))
        elif key in checked:
            raise ReportgenError(
                f"data.checked_by: {quoted(name)} holds numbers, and only pass and fail can be corrected. "
                "Turn both columns into pass and fail, or remove this."
            )
    return replace(roles, metrics=metrics)


def _refuse_what_is_for_labels(roles: Roles) -> None:
    given = {f"data.{key}": getattr(roles, key) for key in ("label", "positive", "classes", "ignore_labels")}
    for output in roles.outputs.values():
        given |= {f"{output.key}.{key}": getattr(output, key) for key in ("score", "predicted", "scale")}
    if keys := [key for key, value in given.items() if value]:
        lines = (
            f"{key}: graded answers have none. Remove it, and name the grades in data.grades." for key in keys
        )
        raise ReportgenError("\n".join(lines))


def _likely_grades(cases: Cases, roles: Roles) -> tuple[str, ...]:
    """Return each column of marks or numbers that plays no other part."""
    of_metrics = (name for each in roles.metrics.values() for name in (each.mean_of, each.champion) if name)
    names = cases.candidate.names_except([*roles.columns, *of_metrics])
    known = {
        *id_candidates(names),
        *saved_indexes(names),
        *(name for name in names if name_words(name)[-1:] == ["id"]),
        *columns_named(names, COUNTS, WEIGHTS, INDEXES, PARTS, REPEATS, ROUNDS),
    }
    found = []
    for name in (name for name in names if name not in known):
        with suppress(ReportgenError):
            if not np.isnan(read_amounts(cases.column(name, "data"))).all():
                found.append(name)
    if not found:
        raise ReportgenError(
            f"data.grades: no column of {cases.candidate.location} holds pass and fail, or numbers. Name the "
            f"grades among {listed(cases.names)}."
        )
    return tuple(found)


def _check_names(roles: Roles) -> None:
    keys = [*map(grade_key, roles.grades)]
    if (count := len({*keys, *roles.metrics})) > MAX_METRICS:
        raise ReportgenError(
            f"data.grades: {count} grades and metrics, and the limit is {MAX_METRICS}. "
            "Name the grades that matter."
        )
    for name, key in zip(roles.grades, keys, strict=True):
        if keys.count(key) > 1 or roles.metrics.get(key, MetricSettings()).is_defined:
            raise ReportgenError(f"data.grades: {quoted(name)} has the name of another metric. Keep one.")
    for setting in ("checked_by", "graded_by"):
        for name in (name for name in getattr(roles, setting) if grade_key(name) not in keys):
            raise ReportgenError(f"data.{setting}: no grade {quoted(name)}. {suggestion(name, roles.grades)}")
    for name, column in roles.checked_by.items():
        if grade_key(column).casefold() == grade_key(name).casefold():
            raise ReportgenError(f"data.checked_by.{name}: this is the judge's own column. Name a person's.")


def read_graded(cases: Cases, roles: Roles, like: Predictions | None, findings: list[Finding]) -> Predictions:
    """Read every model's grades. A row that lacks one keeps its place, as that counts against the model."""
    rows = cases.column(roles.grades[0], "data.grades").rows
    outputs = {}
    for model in roles.outputs:
        amounts = dict(_amounts(cases, roles, model, is_test=like is None))
        if not amounts:
            raise ReportgenError(
                f"{model}: none of the grades {listed(roles.grades)} was found for it. Give it a source with "
                f"those columns, or name its column in metrics.{grade_key(roles.grades[0])}.champion."
            )
        outputs[model] = Output(amounts=amounts_of(amounts))
    for frame in cases.models_apart.values():
        require_same_id_name(frame, roles.id)
    # No label says what the right answer was, so all rows are of one class.
    return Predictions(GRADED, (), np.zeros(rows, np.bool_), outputs)


def _amounts(cases: Cases, roles: Roles, model: str, *, is_test: bool) -> Iterator[tuple[str, Floats]]:
    """Yield one model's grades and a person's marks. Only the test rows must have been checked."""
    for name in roles.grades:
        asked = roles.metrics.get(key := grade_key(name), MetricSettings())
        is_needed = is_test or model == CANDIDATE
        theirs = (asked.champion, f"metrics.{key}.champion")
        if column := column_of_model(cases, model, (name, "data.grades"), theirs, is_needed=is_needed):
            yield key, amounts_in(column, key, asked.possible)
    for name, own in roles.checked_by.items():
        if column := column_of_model(cases, model, (own, f"data.checked_by.{name}"), is_needed=is_test):
            yield persons_key(grade_key(name)), _marks(column)


def _marks(column: Column) -> Floats:
    marks = read_amounts(column).astype(np.float64)
    if (others := ~(np.isin(marks, (0, 1)) | np.isnan(marks))).any():
        raise column.refusal(others, "is neither pass nor fail. Correct it, or empty the cell.")
    return marks


def no_rows(cases: Cases, roles: Roles, _like: Predictions | None = None) -> Flags:
    """Mark no row, as a row of grades has no label that could be ignored or be late."""
    return np.zeros(cases.column(roles.grades[0], "data.grades").rows, np.bool_)


def read_dropped(cases: Cases, roles: Roles, test: Predictions) -> tuple[Flags, Predictions]:
    """Find the rows that lack a grade. Those dropped for another gap, such as a weight, must still count."""
    grades = [read_amounts(cases.column(name, "data.grades")) for name in roles.grades]
    return np.asarray(np.isnan(grades).any(axis=0)), Predictions(GRADED, (), no_rows(cases, roles), {})
