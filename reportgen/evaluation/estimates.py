"""From computed numbers, where NaN means undefined, to the Report's estimates."""

from math import isfinite

from reportgen.report.figures import Estimate, Figures
from reportgen.stats.catalogue import METRICS
from reportgen.stats.intervals import Intervals
from reportgen.stats.metric import Metric

AGREE = "no-disagreement"


def estimate(metric: Metric, value: float, low: float, high: float, note: str | None = None) -> Estimate:
    if not isfinite(value):
        return Estimate(note=metric.undefined)
    if not metric.has_interval:
        return Estimate(float(value), note=note)
    # Rounding must not leave an estimate outside its own interval.
    return Estimate(float(value), float(min(low, value)), float(max(high, value)), note)


def estimates(metric: Metric, intervals: Intervals) -> list[Estimate]:
    return [estimate(metric, *entry) for entry in zip(*(part.tolist() for part in intervals), strict=True)]


def in_order(figures: Figures) -> Figures:
    """In the catalogue's order, averages last."""
    return {key: figures[key] for key in METRICS if key in figures} | figures
