"""Whether rows are one series, in which the row before holds the last value of the same thing."""

from collections.abc import Iterator

import numpy as np

from reportgen.predictions import Inputs
from reportgen.stats.arrays import Floats, Indices

# Months differ in length by a tenth, and weekends and holidays follow about one working day in four.
_STEP_TOLERANCE, _LEAST_ON_STEP = 0.1, 0.6
_MOST_IN_ROTATION = 6
# The days of one series change group less often than this, as between weekdays and the weekend.
_LEAST_TAKING_TURNS = 0.4
_SEASONS_IN_DAYS = (1, 7, 365)
_ROWS_FOR_TURNS = 10_000


def is_one_series(inputs: Inputs, order: Indices) -> bool:
    """`order` lists the test rows from the earliest to the latest, and every row must have a date."""
    test = inputs.test
    assert test.times is not None
    if test.sample.count is not None or not _is_regular(np.diff(test.times[order]).astype(np.float64)):
        return False
    # Series that take turns do so from the start, so the first rows are enough to show it.
    rows = order[:_ROWS_FOR_TURNS]
    subjects = (each[rows] for each in (test.sample.cluster, inputs.same_case) if each is not None)
    if any(map(_comes_back, subjects)):
        return False
    days = (test.times[rows] - test.times[rows[0]]) / np.timedelta64(1, "D")
    label = test.label[rows].astype(np.float64)
    return not any(_take_turns(group, label, days) for group in _possible_series(inputs, rows))


def _is_regular(gaps: Floats) -> bool:
    """Tell whether most gaps are of one length, and none is much shorter. Transactions come at any time."""
    step = np.median(gaps)
    on_step = np.abs(gaps - step) <= _STEP_TOLERANCE * step
    return bool(gaps.min() > step / 2 and on_step.mean() >= _LEAST_ON_STEP)


def _comes_back(subject: Indices) -> bool:
    """Tell whether a cluster or an id, such as a store, returns after another has had its turn."""
    return bool(np.count_nonzero(subject[1:] != subject[:-1]) >= len(np.unique(subject)))


def _possible_series(inputs: Inputs, rows: Indices) -> Iterator[Indices]:
    """Yield each way to split the rows: by a column that the settings name, or by a fixed rotation."""
    for grouping in (*inputs.test.slices.values(), *inputs.test.explored.values()):
        yield grouping.index[rows]
    for turns in range(2, _MOST_IN_ROTATION + 1):
        yield np.arange(len(rows)) % turns


def _take_turns(group: Indices, label: Floats, days: Floats) -> bool:
    """Tell whether these groups are series of their own.

    They are if they alternate, and a group's own last value is under half as far off as the row before. If
    that value is a day, a week or a year old, the groups are only the seasons of one series.
    """
    by_group = np.argsort(group, kind="stable")
    follows = group[by_group[1:]] == group[by_group[:-1]]
    row, own_last = by_group[1:][follows], by_group[:-1][follows]
    if len(row) < len(group) * 2 / 3 or np.mean(own_last != row - 1) < _LEAST_TAKING_TURNS:
        return False
    age, step = np.median(days[row] - days[own_last]), np.median(np.diff(days))
    if age > 1.5 * step and np.isclose(age, _SEASONS_IN_DAYS, rtol=0.01).any():
        return False
    return bool(np.abs(label[row] - label[own_last]).sum() < np.abs(label[row] - label[row - 1]).sum() / 2)
