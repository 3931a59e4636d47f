"""Each row's error, on which the searches for weak groups, weak segments and losses to the champion run."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.predictions import Predictions
from reportgen.report.model import Slice
from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.intervals import Intervals
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.sample import Sample, times


class Errors(NamedTuple):
    """One kind of error in each row.

    Groups are compared on like labels, as base rates are no fault of a model.
    """

    size: Floats | Flags
    """The size of each row's error. It is never negative where groups are compared by it."""
    among: Flags | None = None
    """The rows that could have this error, such as the positives for a miss, or None for all rows."""
    usual: Floats | None = None
    """The error that is usual for a case with each row's label, if the rows have several labels."""
    best: float = 0.0
    """The metric's value if no row errs. A share of passes, for one, falls from 1 by the mean error."""

    def in_figure(self, metric: Metric, found: Intervals) -> Intervals:
        """Return the mean error, with its interval, from the metric's figure."""
        if metric.better == "lower":
            return Intervals(*(each - self.best for each in found))
        return Intervals(*(self.best - each for each in (found.value, found.high, found.low)))

    def as_figure(self, metric: Metric, error: float) -> float:
        return self.best + error if metric.better == "lower" else self.best - error

    def mass(self, sample: Sample) -> Floats:
        """Return what each row adds to the denominator of the error's rate."""
        return times(np.ones(len(self.size)) if self.among is None else self.among * 1.0, sample.mass)

    def mix_by_group(self, index: Indices, groups: int, sample: Sample) -> Floats:
        """Return how far each group's error would lie above the overall one by its mix of labels alone."""
        if self.usual is None:
            return np.zeros(groups)
        mass = self.mass(sample)
        usual, weight = np.bincount(index, self.usual * mass, groups), np.bincount(index, mass, groups)
        return np.asarray(np.nan_to_num(usual / weight - usual.sum() / weight.sum()))


def mix_of_groups(errors: Errors, one: Slice, test: Predictions) -> Floats:
    """Return `Errors.mix_by_group` in the order of the slice's groups, which have been ranked."""
    grouping = test.slices[one.name]
    mix = dict(
        zip(grouping.names, errors.mix_by_group(grouping.index, len(one.groups), test.sample), strict=True)
    )
    return np.array([mix[group.name] for group in one.groups])


def usual_by_class(size: Floats | Flags, label: NDArray[np.integer], sample: Sample) -> Floats:
    """Return, for each row, the mean error of its class."""
    means = np.bincount(label, times(np.asarray(size, np.float64), sample.mass)) / np.bincount(
        label, sample.mass
    )
    return np.asarray(means[label])


def as_error(metric: Metric) -> Metric:
    """Return the metric with the range of its error."""
    return replace(metric, range=(0.0, metric.range[1] - metric.range[0]))


def is_much_higher(metric: Metric, error: Floats | float, other: Floats | float) -> Flags:
    """Tell whether an error is higher by enough to matter. With millions of rows every gap is significant."""
    gap = np.round(np.subtract(error, other), 12)
    if metric.unit != "share":
        return np.asarray((gap > 0) & (gap >= other / 2))
    return np.asarray((gap > 0) & (gap >= np.minimum(np.where(gap >= 0.01, other / 2, other), 0.05)))
