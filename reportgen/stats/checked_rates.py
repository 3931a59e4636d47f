"""A judge's pass rate, corrected by a person's grades for a random part of the cases.

This is prediction-powered inference with the best weight on the judge (Angelopoulos, Duchi and Zrnic 2023).
For pass and fail it comes to Tenenbein's (1970) double sampling: the cases that the judge passed, and those
that it failed, each count at the rate that the person found among them.
"""

from functools import cached_property

import numpy as np

from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.confusion_tables import tabulate, trusted_statistic
from reportgen.stats.intervals import Interval, Z, paired_square_and_add
from reportgen.stats.sample import Population, Sample
from reportgen.stats.widening import UNSEEN, Trusted, for_few_failures, trusted

# The cases of each verdict of the judge fall into these four cells.
_PERSON_NO, _PERSON_YES, _UNCHECKED, _UNGRADED = range(4)


class CheckedRate:
    """One model's marks from the judge and from the person, as 1, 0, or NaN where there is none.

    A case that the judge did not grade counts as `if_ungraded`.
    """

    def __init__(self, judge: Floats, person: Floats, sample: Sample, if_ungraded: bool) -> None:
        ungraded = np.isnan(judge)
        self._verdict: Flags = np.where(ungraded, if_ungraded, judge == 1)
        self._state = np.where(ungraded, _UNGRADED, np.nan_to_num(person, nan=_UNCHECKED)).astype(np.intp)
        self._cells = tabulate(4 * self._verdict + self._state, 8, Population(self._verdict, sample))

    @cached_property
    def interval(self) -> Trusted:
        *numbers, note = trusted_statistic(_corrected, self._cells)
        value, low, high = map(float, numbers)
        return Trusted(value, max(low, 0.0), min(high, 1.0), str(note))

    @property
    def checked_mass(self) -> float:
        return float(self._cells.total.reshape(2, 4)[:, :_UNCHECKED].sum())

    def influence(self) -> tuple[Floats, Floats]:
        """Return how each row moves the rate: by the judge's verdict, and by the person's correction."""
        total = self._cells.total.reshape(2, 4)
        rate = _rate_by_verdict(total)[self._verdict.astype(np.intp)]
        stands_for = total[:, :_UNGRADED].sum(axis=1) / total[:, :_UNCHECKED].sum(axis=1)
        expected = np.where(self._state == _UNGRADED, self._verdict, rate)
        surprise = (self._state - rate) * stands_for[self._verdict.astype(np.intp)]
        correction = np.where(self._state < _UNCHECKED, surprise, 0.0)
        return (expected - self.interval.value) / total.sum(), correction / total.sum()


def _rate_by_verdict(total: Floats) -> Floats:
    """Return the person's rate under each verdict. Where the person saw no such case, the verdict stands."""
    checked = total[..., _PERSON_NO] + total[..., _PERSON_YES]
    return np.where(checked == 0, [0.0, 1.0], total[..., _PERSON_YES] / checked)


def _corrected(cells: Floats) -> Floats:
    total = cells.reshape(*cells.shape[:-1], 2, 4)
    graded = total[..., :_UNGRADED].sum(axis=-1)
    passes = (graded * _rate_by_verdict(total)).sum(axis=-1) + total[..., 1, _UNGRADED]
    return np.asarray(passes / cells.sum(axis=-1))


def corrected_difference(ours: CheckedRate, theirs: CheckedRate, population: Population) -> Trusted:
    """Return the difference between two models' corrected rates on the same cases."""
    sides = [Interval(*each.interval[:3]) for each in (ours, theirs)]
    (verdicts, corrections), (their_verdicts, their_corrections) = ours.influence(), theirs.influence()
    first, second = verdicts + corrections, their_verdicts + their_corrections
    together, apart = (population.spread(each).variance for each in (first + second, first - second))
    # The errors that the intervals imply are larger than the delta method's where few checks decide a rate.
    errors = np.prod([(each.high - each.low) / (2 * Z) for each in sides])
    paired = paired_square_and_add(sides[0], sides[1], float(np.clip((together - apart) / 4 / errors, -1, 1)))
    unseen = UNSEEN * float(population.unit.max()) / min(ours.checked_mass, theirs.checked_mass)
    seen = population.spread(corrections - their_corrections)
    value, low, high, note = trusted(paired, for_few_failures(seen, unseen, unseen))
    return Trusted(value, max(float(low), -1.0), min(float(high), 1.0), str(note))
