"""From computed numbers, where NaN means undefined, to the Report's estimates."""

from math import isfinite

import numpy as np

from reportgen.report.figures import Estimate, Figures
from reportgen.stats.catalogue import METRICS
from reportgen.stats.intervals import Intervals
from reportgen.stats.metric import Counts, Metric, OfCounts, Rate

COUNT_METRICS = tuple(metric for metric in METRICS.values() if isinstance(metric, Rate | OfCounts))
THRESHOLD_KEYS = tuple(key for key, metric in METRICS.items() if metric.at_threshold)


def estimate(metric: Metric, value: float, low: float, high: float, note: str | None = None) -> Estimate:
    if not isfinite(value):
        return Estimate(note=metric.undefined)
    if not metric.has_interval:
        return Estimate(float(value), note=note)
    # Rounding must not leave an estimate outside its own interval.
    return Estimate(float(value), float(min(low, value)), float(max(high, value)), note)


def estimates(metric: Metric, intervals: Intervals) -> list[Estimate]:
    return [estimate(metric, *entry) for entry in zip(*(part.tolist() for part in intervals), strict=True)]


def plain_figures(counts: Counts) -> Figures:
    """The metrics of counts that were not observed, and so have no interval."""
    values = {metric: float(metric.value(counts)) for metric in COUNT_METRICS}
    return {
        metric.key: Estimate(value) if isfinite(value) else Estimate(note=metric.undefined)
        for metric, value in values.items()
    }


def in_order(figures: Figures) -> Figures:
    """In the catalogue's order, averages last."""
    return {key: figures[key] for key in METRICS if key in figures} | figures


def without_threshold() -> Figures:
    return dict.fromkeys(THRESHOLD_KEYS, Estimate(note="no-threshold"))


def counts_in(figures: Figures) -> Counts | None:
    """The confusion counts among some figures, if they have any."""
    values = [figures.get(key, Estimate()).value for key in ("tp", "fp", "fn", "tn")]
    if None in values:
        return None
    tp, fp, fn, tn = np.array(values)
    return Counts(tp, fp, fn, tn)
