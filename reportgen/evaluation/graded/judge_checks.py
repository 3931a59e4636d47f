"""Setting a judge against the person who checked it, and testing that the checks were spread at random."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from reportgen.evaluation.graded.graded_rows import GradedRows, worst_mark
from reportgen.findings import about_grades
from reportgen.report.figures import Estimate
from reportgen.report.grades import JudgeCheck
from reportgen.report.model import FEWEST_CASES, Finding
from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.confusion_tables import cross, trusted_intervals
from reportgen.stats.metrics.metric_kinds import Rate
from reportgen.stats.metrics.own_kinds import MeanGrade
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.sample import Population, Sample
from reportgen.stats.significance import design_effect, holm, rao_scott_lower
from reportgen.stats.stability import bin_edges

# Uneven checks withhold every pass, so the evidence must be stronger than that for a warning.
_LEVEL = 0.01


def judge_check(metric: MeanGrade, model: GradedRows) -> JudgeCheck | None:
    """Return how the judge fares as a classifier of the person's passes, unless too few were checked."""
    checked, judge, sample = model.checked(metric), model.grades(metric), model.rows.sample
    if judge is None or (cases := sample.cases(checked)) < FEWEST_CASES:
        return None
    by_judge, by_person = (
        each[checked] != worst_mark(metric) for each in (judge, model.persons_marks(metric))
    )
    cells = cross(Population(by_person, sample.take(checked)), [by_judge])

    def rate(key: str) -> Estimate:
        value, low, high, note = trusted_intervals(SHIPPED.as_kind(key, Rate), cells, 1.0, np.nan)
        found = Estimate.of(value, low, high)
        return Estimate(found.value, found.low, found.high, str(note) or None)

    both_fail, judge_only, person_only, both_pass = cells.total.tolist()
    return JudgeCheck(
        cases=cases,
        both_pass=both_pass,
        judge_only=judge_only,
        person_only=person_only,
        both_fail=both_fail,
        **{key: rate(key) for key in ("precision", "recall", "specificity")},
    )


def uneven_checks(
    metric: MeanGrade, model: GradedRows, amounts: Mapping[str, Floats], looks: int
) -> Finding | None:
    """Return a finding if some kind of answer was clearly checked more or less often than the rest.

    Answers are told apart by the judge's grade, their groups and each of the named `amounts`. `looks` is the
    number of such searches in the report, which share one level of significance.
    """
    judge, checked, rows = model.grades(metric), model.checked(metric), model.rows
    if judge is None or not checked.any():
        return None
    named = [(name, one.index) for name, one in (*rows.slices.items(), *rows.explored.items())]
    named += [(name, _in_bins(each)) for name, each in amounts.items() if not np.isnan(each).all()]
    causes: list[tuple[Mapping[str, int | str], Indices]] = [({"by_verdict": 1}, _in_bins(judge))]
    causes += [({"cause": name}, index) for name, index in named]
    # An answer that the judge did not grade counts against the model, whoever else looked at it.
    graded = ~np.isnan(judge)
    # A lot is drawn without regard to time, so blocks of time would only hide checks that bunch in it.
    sample = replace(rows.sample, cluster=rows.sample.named_cluster, moment=None).take(graded)
    effect = design_effect(checked[graded], sample)
    tests = [
        (cause, p_value * looks)
        for cause, index in causes
        for p_value in _p_values(checked[graded], index[graded], sample, effect)
    ]
    found = holm([p_value for _, p_value in tests], _LEVEL)
    return about_grades.CHECKS_UNEVEN(metric=metric, **tests[found[0]][0]) if found else None


def _in_bins(amounts: Floats) -> Indices:
    """Return each amount's tenth. A common value has a bin of its own, and so have the missing ones."""
    return np.searchsorted(bin_edges(amounts[~np.isnan(amounts)], None), amounts)


def _p_values(checked: Flags, index: Indices, sample: Sample, effect: float) -> Iterator[float]:
    """Yield, for each group, the one-sided p-value that it was checked less, and that it was checked more."""
    mass = np.ones(len(index)) if sample.mass is None else sample.mass
    sizes, hits = np.bincount(index, mass), np.bincount(index, mass * checked)
    per_case = sample.cases(np.ones_like(checked)) / mass.sum() / effect
    # With two groups, the second's tests would repeat the first's.
    groups = np.flatnonzero(sizes)
    for at in groups[: len(groups) - (len(groups) <= 2)]:
        rest = sizes.sum() - sizes[at]
        sides = (
            (hits[at] / sizes[at], sizes[at] * per_case),
            ((hits.sum() - hits[at]) / rest, rest * per_case),
        )
        yield from (rao_scott_lower(*sides[0], *sides[1]), rao_scott_lower(*sides[1], *sides[0]))
