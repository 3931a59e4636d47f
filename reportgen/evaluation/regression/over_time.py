"""A regression over time: the means that its chart shows, and how it fares against the last value."""

from collections.abc import Iterator
from datetime import date, datetime, time
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.evaluation.regression.one_series import is_one_series
from reportgen.predictions import Inputs, Predictions
from reportgen.report.forecast import Forecast, Naive, Stretch
from reportgen.report.model import FEWEST_CASES
from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.forecast_accuracy import compare_losses

_FEWEST_STRETCHES, _MOST_STRETCHES = 3, 120
_WHOLE_DAYS_FROM = np.timedelta64(14, "D")
"""Over this span, stretches hold whole days, so that the chart does not swing with the time of day."""


class _InOrder(NamedTuple):
    """The rows that have a date, from the earliest to the latest, in double precision."""

    times: NDArray[np.datetime64]
    label: Floats
    predicted: Floats
    mass: Floats
    counts: Floats

    @classmethod
    def of(cls, test: Predictions, order: Indices) -> "_InOrder":
        assert test.times is not None
        columns = (test.label, test.candidate.predicted, test.sample.mass, test.sample.count)
        ones = np.ones(len(order))
        taken = (ones if each is None else np.asarray(each[order], np.float64) for each in columns)
        return cls(test.times[order], *taken)


def forecast_of(inputs: Inputs) -> Forecast | None:
    """Return None if the rows have no dates, or are too few for both the chart and the comparison."""
    test = inputs.test
    if test.times is None or (undated := np.isnat(test.times)).all():
        return None
    # As a whole number, a missing moment is the lowest of all.
    order = np.argsort(test.times.view(np.int64))[np.count_nonzero(undated) :]
    is_series = len(order) > FEWEST_CASES and not undated.any() and is_one_series(inputs, order)
    rows = _InOrder.of(test, order)
    stretches, naive = _stretches(rows, inputs.period), _naive(rows) if is_series else None
    if not (stretches or naive):
        return None
    return Forecast(stretches=stretches, undated=test.sample.cases(undated), naive=naive)


def _naive(rows: _InOrder) -> Naive | None:
    label, predicted, mass = rows.label, rows.predicted, rows.mass
    weight = mass[1:] / mass[1:].mean()
    ours, theirs = weight * np.abs(predicted - label)[1:], weight * np.abs(np.diff(label))
    if not theirs.any():
        return None
    return Naive(
        cases=len(ours),
        model_error=ours.mean(),
        naive_error=theirs.mean(),
        reading=compare_losses(ours, theirs),
    )


def _stretches(rows: _InOrder, period: tuple[date, date] | None) -> tuple[Stretch, ...]:
    moments, label, predicted, mass, counts = rows
    if period:
        # Where the clocks change, the last hour can lie on the day after the one that it shows.
        moments = np.minimum(moments, np.datetime64(datetime.combine(period[1], time.max)))
    is_long = moments[-1] - moments[0] >= _WHOLE_DAYS_FROM
    moments = moments.astype("datetime64[D]" if is_long else "datetime64[m]")
    cases_before = np.concatenate([[0], np.cumsum(counts)])
    edges = [0, *_ends(moments.view(np.int64), cases_before)]
    if len(edges) <= _FEWEST_STRETCHES:
        return ()

    def stretch(start: int, end: int) -> Stretch:
        middle = np.searchsorted(cases_before, (cases_before[start] + cases_before[end]) / 2) - 1
        first, middle, last = moments[[start, middle, end - 1]].astype("datetime64[m]").tolist()
        return Stretch(
            first=first,
            middle=middle,
            last=last,
            cases=round(cases_before[end] - cases_before[start]),
            actual=np.average(label[start:end], weights=mass[start:end]),
            predicted=np.average(predicted[start:end], weights=mass[start:end]),
        )

    return tuple(map(stretch, edges, edges[1:]))


def _ends(moments: Indices, cases_before: Floats) -> Iterator[int]:
    """Yield the row at which each stretch ends. They hold about as many cases each, and split no moment."""
    total, end = cases_before[-1], 0
    size = max(FEWEST_CASES, ceil(total / _MOST_STRETCHES))
    while end < len(moments):
        enough = min(int(np.searchsorted(cases_before, cases_before[end] + size)), len(moments))
        end = int(np.searchsorted(moments, moments[enough - 1], side="right"))
        if total - cases_before[end] < max(FEWEST_CASES, size / 2):
            end = len(moments)
        yield end
