"""One model's grades on some rows, and the figures that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.evaluation.own_metrics.column_figures import VALUES_MISSING, column_estimate
from reportgen.findings.about_grades import GRADES_MISSING
from reportgen.predictions import Predictions, persons_key
from reportgen.report.figures import Estimate
from reportgen.report.model import FEWEST_CASES
from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.checked_rates import CheckedRate, corrected_difference
from reportgen.stats.column_means import holds_marks
from reportgen.stats.metrics.own_kinds import MeanGrade
from reportgen.stats.sample import Population
from reportgen.stats.widening import Trusted


@dataclass(frozen=True)
class GradedRows:
    name: str
    rows: Predictions

    @cached_property
    def population(self) -> Population:
        return Population(self.rows.label, self.rows.sample)

    def grades(self, metric: MeanGrade) -> Floats | None:
        """Return the grades, with NaN for a missing one, or None if this model has no such column."""
        return self.rows.outputs[self.name].amount(metric.grade)

    def persons_marks(self, metric: MeanGrade) -> Floats:
        """Return a person's marks, with NaN for each answer that was not checked."""
        marks = self.rows.outputs[self.name].amount(persons_key(metric.grade))
        return np.full(len(self.rows.label), np.nan) if marks is None else marks

    def checked(self, metric: MeanGrade) -> Flags:
        """Return the rows that both the judge and a person graded."""
        judge = self.grades(metric)
        return np.asarray(~np.isnan(self.persons_marks(metric) + (np.nan if judge is None else judge)))

    def missing(self, metric: MeanGrade) -> int:
        """Count the answers that have no grade."""
        grades = self.grades(metric)
        return self.rows.cases if grades is None else self.rows.sample.cases(np.isnan(grades))

    def is_pass_or_fail(self, metric: MeanGrade) -> bool:
        grades = self.grades(metric)
        return metric.unit == "share" and grades is not None and holds_marks(grades, metric.range)


def worst_mark(metric: MeanGrade) -> bool:
    """Return the mark that a missing grade counts as."""
    return metric.better == "lower"


def grade_estimate(metric: MeanGrade, sides: Sequence[GradedRows], *, are_marks: bool) -> Estimate:
    """Return one model's mean grade, or the first model's less the second's."""
    columns, population = [each.grades(metric) for each in sides], sides[0].population
    if metric.is_corrected and all(each is not None for each in columns):
        return _corrected(metric, sides, [each for each in columns if each is not None])
    if_missing = float(worst_mark(metric)) if are_marks else None
    found = column_estimate(columns, population, metric.range, are_marks=are_marks, if_missing=if_missing)
    return replace(found, note=GRADES_MISSING.code) if found.note == VALUES_MISSING else found


def _corrected(metric: MeanGrade, sides: Sequence[GradedRows], judged: Sequence[Floats]) -> Estimate:
    """Return a corrected rate, with an interval that holds whatever the judge's missing grades were."""
    sample, worst = sides[0].rows.sample, worst_mark(metric)
    if any(sample.cases(each.checked(metric)) < FEWEST_CASES for each in sides):
        return Estimate(note="too-few-checked")

    def counting_missing_as(*marks: bool) -> Trusted:
        ours, *theirs = (
            CheckedRate(judge, side.persons_marks(metric), sample, mark)
            for judge, side, mark in zip(judged, sides, marks, strict=False)
        )
        return corrected_difference(ours, theirs[0], sides[0].population) if theirs else ours.interval

    value, low, high, note = counting_missing_as(worst, worst)
    if any(np.isnan(each).any() for each in judged):
        low, high = counting_missing_as(False, True).low, counting_missing_as(True, False).high
        note = GRADES_MISSING.code
    return Estimate(value, min(low, value), max(high, value), note or None)
