"""One model's predicted numbers beside the labels, and the summaries that its metrics are worked out from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.predictions import Predictions
from reportgen.settings.criteria import Tolerance
from reportgen.stats.arrays import Flags, Floats, Indices, blocks
from reportgen.stats.intervals import Interval, Z
from reportgen.stats.means import Moments, moments_of
from reportgen.stats.metrics import regression_metrics as standard
from reportgen.stats.metrics.metric_kinds import (
    Amount,
    Largest,
    MeanMetric,
    Quantile,
    RegressionCases,
    RegressionMetric,
    ShareOf,
)
from reportgen.stats.metrics.registry import Registry
from reportgen.stats.quantiles import TailIndex, quantile_of, tail_of
from reportgen.stats.sample import Population, Sample, times
from reportgen.stats.score_grid import Summaries

_CELL_MEANS: Mapping[Amount, str] = {
    standard.signed_error: "error",
    standard.error_size: "size",
    standard.squared_error: "square",
    standard.relative_error: "relative",
    standard.range_width: "width",
    standard.label_size: "label_size",
}
"""The field of `Summaries` that holds each cell's mean of an amount."""


def is_kept_in_cells(metric: RegressionMetric) -> bool:
    """Tell whether rows that Spark has reduced to cells still hold all that the metric needs."""
    if isinstance(metric, MeanMetric):
        return {*metric.amounts} <= {*_CELL_MEANS, standard.squared_label_deviation}
    if isinstance(metric, ShareOf):
        return metric.amount in (standard.is_within_tolerance, standard.is_in_range)
    return metric.amounts == (standard.error_size,)


class _Summary(NamedTuple):
    """The moments and the extremes of each amount, in the order of `RegressionRows.amounts`."""

    moments: Moments
    lowest: Floats
    highest: Floats


@dataclass(frozen=True)
class RegressionRows:
    name: str
    label: Floats
    predicted: Floats
    interval: Floats | None
    sample: Sample
    tolerance: Tolerance | None
    metrics: Registry
    summaries: Summaries | None = None
    """Set if each row was drawn from a cell of many. The means then come from here, and not from the rows."""

    @classmethod
    def of(
        cls, rows: Predictions, name: str, tolerance: Tolerance | None, metrics: Registry
    ) -> "RegressionRows":
        output, summaries = rows.outputs[name], rows.summaries.get(name)
        assert output.predicted is not None
        return cls(
            name, rows.label, output.predicted, output.interval, rows.sample, tolerance, metrics, summaries
        )

    def take(self, rows: Indices) -> "RegressionRows":
        label, predicted, sample = self.label.take(rows), self.predicted.take(rows), self.sample.take(rows)
        interval = None if self.interval is None else self.interval.take(rows, axis=0)
        if self.summaries:
            # A cell may lie partly outside the chosen rows, so its row counts as a single draw.
            sample = replace(sample, cluster=np.arange(len(label)))
        return RegressionRows(self.name, label, predicted, interval, sample, self.tolerance, self.metrics)

    @cached_property
    def applicable(self) -> list[RegressionMetric]:
        """The metrics whose needs are met, such as a tolerance or a predicted range."""
        given = {
            None: True,
            "tolerance": self.tolerance is not None,
            "data.interval": self.interval is not None,
        }
        return [metric for metric in self.metrics.of_kind(RegressionMetric) if given.get(metric.needs)]

    @cached_property
    def measurable(self) -> list[RegressionMetric]:
        """The applicable metrics, less those that cannot be worked out from cells."""
        return [metric for metric in self.applicable if not self.summaries or is_kept_in_cells(metric)]

    @cached_property
    def amounts(self) -> list[Amount]:
        """The amounts that are summarised together, in one pass over the rows."""
        summarised = (metric for metric in self.measurable if isinstance(metric, MeanMetric | Largest))
        return list(dict.fromkeys(amount for metric in summarised for amount in metric.amounts))

    @cached_property
    def population(self) -> Population:
        return Population(np.zeros(len(self.label), np.bool_), self.sample)

    @cached_property
    def label_mean(self) -> float:
        label = self.summaries.label if self.summaries else self.label
        total = float(times(label, self.sample.mass).sum(dtype=np.float64))
        return min(max(total / self.population.mass, float(label.min())), float(label.max()))

    def cases(self, rows: slice) -> RegressionCases:
        """Return these rows in double precision, however they were stored."""
        label, predicted = (
            each[rows].astype(np.float64, copy=False) for each in (self.label, self.predicted)
        )
        interval = None if self.interval is None else self.interval[rows]
        return RegressionCases(
            label, predicted, predicted - label, self.label_mean, interval, self._is_tolerated
        )

    def columns(self, amounts: Sequence[Amount], rows: slice) -> Floats:
        """Return a new array of these amounts by these rows."""
        cases = self.cases(rows)
        return np.array([amount(cases) for amount in amounts], np.float64)

    def values(self, amount: Amount, dtype: type = np.float64) -> NDArray[Any]:
        """Return a new array with the amount of every row."""
        found: NDArray[Any] = np.empty(len(self.label), dtype)
        for block in blocks(len(found)):
            found[block] = amount(self.cases(block))
        return found

    def moments(self, *amounts: Amount) -> Moments:
        return self._summary.moments.take([self.amounts.index(amount) for amount in amounts])

    def mean(self, amount: Amount) -> float:
        return float(self._summary.moments.mean[self.amounts.index(amount)])

    def lowest(self, amount: Amount) -> float:
        return float(self._summary.lowest[self.amounts.index(amount)])

    def highest(self, amount: Amount) -> float:
        return float(self._summary.highest[self.amounts.index(amount)])

    def largest(self, amount: Amount) -> float:
        """Return the largest size that the amount reaches, whatever its sign."""
        return max(self.highest(amount), -self.lowest(amount))

    @cached_property
    def quantiles(self) -> dict[str, Interval]:
        """The quantile metrics by key. On cells, each interval spans the best and the worst case."""
        found = {}
        for metric in (each for each in self.measurable if isinstance(each, Quantile)):
            bounds = quantile_of(self.values(metric.amount), metric.level, self.population)
            if self.summaries:
                best, worst = self.quantile_ends(metric.level)
                bounds = bounds._replace(low=best.low, high=worst.high)
            found[metric.key] = bounds
        return found

    def quantile_ends(self, level: float) -> list[Interval]:
        """Return a quantile of the errors' sizes with each error at its cell's smallest, then largest."""
        assert self.summaries is not None
        ends = (self.summaries.smallest, self.summaries.largest)
        return [quantile_of(end.copy(), level, self.population) for end in ends]

    def hits(self) -> dict[str, Flags]:
        """Return the rows that count towards each share, by the share's key."""
        shares = (metric for metric in self.measurable if isinstance(metric, ShareOf))
        return {metric.key: self.values(metric.amount, np.bool_) for metric in shares}

    @property
    def worst_error(self) -> float:
        """The error charged to a row with no prediction: the largest of the model or of a fixed mean."""
        return sqrt(max(self.highest(standard.squared_error), self.highest(standard.squared_label_deviation)))

    def of_wild_error(self, amount: Amount) -> float:
        """Return the amount of a typical case that is given another case's label, at the 95% limit."""
        label = np.array([self.label_mean])
        error = np.array([Z * sqrt(2 * max(self.mean(standard.squared_label_deviation), 0.0))])
        interval = np.column_stack([label, label])
        cases = RegressionCases(label, label + error, error, self.label_mean, interval, self._is_tolerated)
        return float(np.nan_to_num(np.abs(amount(cases)))[0])

    def tail(self, amount: Amount) -> TailIndex:
        sizes = self.values(amount)
        return tail_of(np.abs(sizes, out=sizes), self.sample)

    @cached_property
    def _summary(self) -> _Summary:
        lowest, highest = np.full(len(self.amounts), np.inf), np.full(len(self.amounts), -np.inf)

        def noting_the_extremes(rows: slice) -> Floats:
            found = self.columns(self.amounts, rows)
            np.minimum(lowest, found.min(axis=1), out=lowest)
            np.maximum(highest, found.max(axis=1), out=highest)
            return found

        moments = moments_of(noting_the_extremes, self.population)
        if cells := self.summaries:
            highest[self.amounts.index(standard.error_size)] = cells.largest.max()
            highest[self.amounts.index(standard.squared_error)] = cells.largest.max() ** 2
            exact = [
                self._mean_of_cells(cells, amount, most)
                for amount, most in zip(self.amounts, highest, strict=True)
            ]
            moments = moments._replace(mean=np.where(np.isnan(moments.mean), np.nan, exact))
        return _Summary(moments, lowest, highest)

    def _mean_of_cells(self, cells: Summaries, amount: Amount, highest: float) -> float:
        if amount in _CELL_MEANS:
            return float(np.average(getattr(cells, _CELL_MEANS[amount]), weights=self.sample.mass))
        # If the drawn labels never vary, any variance within the cells is taken for rounding.
        deviation = np.square(cells.label - self.label_mean) + cells.label_variance
        return float(np.average(deviation, weights=self.sample.mass)) if highest else 0.0

    def _is_tolerated(self, error_size: Floats, label_size: Floats) -> Flags:
        assert self.tolerance is not None
        precision = float(max(np.finfo(each.dtype).eps for each in (self.label, self.predicted)))
        return np.asarray(self.tolerance.holds(error_size, label_size, precision))
