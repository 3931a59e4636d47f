"""One model's predicted numbers beside the labels, and the amounts per row that its metrics are means of."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.predictions import Output, Predictions
from reportgen.settings.criteria import Tolerance
from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.blocks import blocks
from reportgen.stats.grid import Summaries
from reportgen.stats.intervals import Interval, Z
from reportgen.stats.lazy import lazy
from reportgen.stats.population import Population
from reportgen.stats.regression.moments import Moments, moments_of
from reportgen.stats.regression.quantiles import Median, median_of
from reportgen.stats.sample import Sample, times

ERROR, SIZE, SQUARE, RELATIVE, WIDTH, LABEL_SIZE, LABEL_SQUARE = COLUMNS = range(7)

# An error's share of a smaller label could overflow when it is squared.
_AS_GOOD_AS_ZERO = 1e-80


@dataclass(frozen=True)
class RegressionRows:
    name: str
    label: Floats
    predicted: Floats
    interval: Floats | None
    sample: Sample
    tolerance: Tolerance | None
    summaries: Summaries | None = None
    """If each row was drawn from a cell: the means come from here, and only their variances from the rows."""

    @classmethod
    def of(cls, rows: Predictions, name: str, tolerance: Tolerance | None) -> "RegressionRows":
        output: Output = rows.outputs[name]
        assert output.predicted is not None
        return cls(
            name,
            rows.label,
            output.predicted,
            output.interval,
            rows.sample,
            tolerance,
            rows.summaries.get(name),
        )

    def take(self, rows: Indices) -> "RegressionRows":
        label, predicted, sample = self.label.take(rows), self.predicted.take(rows), self.sample.take(rows)
        interval = None if self.interval is None else self.interval.take(rows, axis=0)
        if self.summaries:
            # A cell may lie partly outside the chosen rows, so its row is one draw, and no more.
            sample = replace(sample, cluster=np.arange(len(label)))
        return RegressionRows(self.name, label, predicted, interval, sample, self.tolerance)

    @lazy
    def population(self) -> Population:
        return Population(np.zeros(len(self.label), np.bool_), self.sample)

    @lazy
    def label_mean(self) -> float:
        label = self.summaries.label if self.summaries else self.label
        total = float(times(label, self.sample.mass).sum(dtype=np.float64))
        return min(max(total / self.population.mass, float(label.min())), float(label.max()))

    @lazy
    def has_zero_label(self) -> bool:
        sizes = (np.abs(self.label[block]).min() for block in blocks(len(self.label)))
        return float(min(sizes)) < _AS_GOOD_AS_ZERO

    def errors(self, rows: slice) -> Floats:
        """In double precision, however they were stored."""
        return np.subtract(self.predicted[rows], self.label[rows], dtype=np.float64)

    def sizes(self) -> Floats:
        errors = self.errors(slice(None))
        return np.abs(errors, out=errors)

    def columns(self, rows: slice) -> Floats:
        label = self.label[rows].astype(np.float64, copy=False)
        found = np.zeros((len(COLUMNS), len(label)))
        np.subtract(self.predicted[rows], label, out=found[ERROR])
        np.abs(found[ERROR], out=found[SIZE])
        np.square(found[ERROR], out=found[SQUARE])
        np.abs(label, out=found[LABEL_SIZE])
        np.square(label - self.label_mean, out=found[LABEL_SQUARE])
        if not self.has_zero_label:
            np.divide(found[SIZE], found[LABEL_SIZE], out=found[RELATIVE])
        if self.interval is not None:
            np.subtract(self.interval[rows, 1], self.interval[rows, 0], out=found[WIDTH], dtype=np.float64)
        return found

    @lazy
    def _summary(self) -> tuple[Moments, Floats]:
        largest = np.zeros(len(COLUMNS))

        def noting_the_largest(rows: slice) -> Floats:
            found = self.columns(rows)
            np.maximum(largest, found.max(axis=1), out=largest)
            return found

        moments = moments_of(noting_the_largest, self.population)
        if cells := self.summaries:
            spread = np.square(cells.label - self.label_mean) + cells.label_variance
            means = np.average([*cells[:LABEL_SQUARE], spread], axis=1, weights=self.sample.mass)
            largest[[SIZE, SQUARE]] = cells.largest.max(), cells.largest.max() ** 2
            moments = moments._replace(mean=means)
        return moments, largest

    @property
    def moments(self) -> Moments:
        return self._summary[0]

    @property
    def largest(self) -> Floats:
        """Of each column."""
        return self._summary[1]

    @lazy
    def median(self) -> Median:
        found = median_of(self.sizes(), self.population)
        if not self.summaries:
            return found
        low, high = self.median_ends
        return found._replace(interval=found.interval._replace(low=low.low, high=high.high))

    @lazy
    def median_ends(self) -> list[Interval]:
        """Had every error of a cell been its smallest, and its largest."""
        assert self.summaries is not None
        ends = (self.summaries.smallest, self.summaries.largest)
        return [median_of(end.copy(), self.population).interval for end in ends]

    @property
    def worst_error(self) -> float:
        """What a case with no prediction is charged: the largest error of the model, or of the mean."""
        return float(np.sqrt(max(self.largest[SQUARE], self.largest[LABEL_SQUARE])))

    @property
    def unseen_error(self) -> float:
        """What a failure that the sample missed is taken to come to: the largest error seen, and at least
        the 95% limit of the gap between two cases' labels, were they normal."""
        return float(np.sqrt(max(self.largest[SQUARE], 2 * Z**2 * self.moments.mean[LABEL_SQUARE])))

    def hits(self) -> dict[str, Flags]:
        """By the metric that is their share."""
        found = {}
        if self.tolerance is not None:
            found["within_tolerance"] = self.marked(self._is_within)
        if self.interval is not None:
            found["interval_coverage"] = (self.interval[:, 0] <= self.label) & (
                self.label <= self.interval[:, 1]
            )
        return found

    def marked(self, test: Callable[[slice], Any]) -> Flags:
        return np.concatenate([test(block) for block in blocks(len(self.label))])

    def allowed_error(self, label: Floats) -> Floats | float:
        return self.tolerance.allowed(np.abs(label)) if self.tolerance else 0.0

    def _is_within(self, rows: slice) -> Flags:
        assert self.tolerance is not None
        precision = float(max(np.finfo(each.dtype).eps for each in (self.label, self.predicted)))
        label = np.abs(self.label[rows], dtype=np.float64)
        return np.asarray(self.tolerance.holds(np.abs(self.errors(rows)), label, precision))
