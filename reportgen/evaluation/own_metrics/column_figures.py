"""The figures of a column's mean, for one model or as the paired difference of two."""

from collections.abc import Sequence
from math import isfinite

import numpy as np

from reportgen.report.figures import Estimate
from reportgen.report.model import FEWEST_CASES
from reportgen.stats.arrays import Floats
from reportgen.stats.column_means import Range, mean_of_amounts, share_of_marks
from reportgen.stats.sample import Population
from reportgen.stats.widening import AGREE, Trusted

VALUES_MISSING = "values-missing"


def column_estimate(
    sides: Sequence[Floats | None],
    population: Population,
    possible: Range,
    *,
    are_marks: bool,
    if_missing: float | None = None,
) -> Estimate:
    """Return the mean of one model's amounts, or the first model's less the second's.

    In the value a missing amount counts as `if_missing`, or else is left out. The interval holds whatever the
    missing ones were (Manski 1989), so without a limit to what they can be there is none.
    """
    columns = [each for each in sides if each is not None]
    if len(columns) < len(sides):
        return Estimate(note="no-column")
    # The mean of a few known amounts would tell of those cases, however large their group is.
    gaps = [missing for each in columns if (missing := np.isnan(each)).any()]
    if any(population.sample.cases(~missing) < FEWEST_CASES for missing in gaps):
        return Estimate(note=VALUES_MISSING)
    counted = columns if if_missing is None else _filled(columns, (if_missing, if_missing))
    ours, *theirs = (_mean_of_known(each, population) for each in counted)
    value, possible = ours - sum(theirs), (0.0, 1.0) if are_marks else possible
    if not gaps:
        _, low, high, widened = _interval(columns, population, possible, are_marks=are_marks)
        note = AGREE if theirs and np.array_equal(columns[0], columns[1]) else widened or None
    elif isfinite(sum(possible)):
        lowest, highest = (_filled(columns, ends) for ends in (possible, possible[::-1]))
        low = _interval(lowest, population, possible, are_marks=are_marks).low
        high, note = _interval(highest, population, possible, are_marks=are_marks).high, VALUES_MISSING
    else:
        return Estimate(value, note=VALUES_MISSING)
    if not isfinite(low + high):
        is_flat = population.effective_cases > 1 and np.allclose(columns[0], columns[0][0], atol=0)
        return Estimate(value, note="no-spread" if is_flat else "too-few-cases")
    return Estimate(value, min(low, value), max(high, value), note)


def _mean_of_known(amounts: Floats, population: Population) -> float:
    known, mass = ~np.isnan(amounts), population.sample.mass
    return float(np.average(amounts[known], weights=None if mass is None else mass[known]))


def _filled(columns: Sequence[Floats], stand_ins: Range) -> list[Floats]:
    return [np.where(np.isnan(each), other, each) for each, other in zip(columns, stand_ins, strict=False)]


def _interval(columns: list[Floats], population: Population, possible: Range, *, are_marks: bool) -> Trusted:
    if are_marks:
        return share_of_marks(columns, population)
    return _of_amounts(columns, population, possible)


def _of_amounts(columns: list[Floats], population: Population, possible: Range) -> Trusted:
    if len(columns) == 1:
        return mean_of_amounts(columns[0], population, possible)
    gaps, span = columns[0] - columns[1], possible[1] - possible[0]
    usual = float(np.median(gaps))
    differs, cases = ~np.isclose(gaps, usual, atol=0), population.sample.cases
    if isfinite(span) or cases(differs) >= cases(~differs):
        return mean_of_amounts(gaps, population, (-span, span))
    # A near copy differs in a few cases, which could as well have gone the other way. If none differs, one
    # could by as much as the amounts vary.
    furthest = float(np.abs(gaps - usual).max() if differs.any() else np.ptp(columns)) or span
    return mean_of_amounts(gaps, population, (usual - furthest, usual + furthest))
