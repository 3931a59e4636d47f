"""Turning computed numbers, in which NaN means undefined, into the Report's estimates."""

from collections.abc import Iterable
from functools import cache, partial
from math import inf, isfinite

from reportgen.report.figures import Estimate, Figures
from reportgen.stats.class_averages import Averaged
from reportgen.stats.intervals import Intervals
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.metrics.registry import Registry
from reportgen.stats.sample import Population
from reportgen.stats.widening import Trusted


def estimate(metric: Metric, value: float, low: float, high: float, note: str | None = None) -> Estimate:
    if not isfinite(value):
        return Estimate(note=metric.undefined)
    note = str(note or "") or None
    if not metric.has_interval:
        return Estimate(float(value), note=note)
    if not isfinite(low + high):
        return Estimate(float(value), note="too-few-cases")
    # Rounding must not leave an estimate outside its own interval.
    return Estimate(float(value), float(min(low, value)), float(max(high, value)), note)


def estimate_in_range(metric: Metric, value: float, low: float, high: float, note: str = "") -> Estimate:
    """Return the estimate with its interval cut to the values that the metric can take."""
    return estimate(metric, value, max(low, metric.range[0]), min(high, metric.range[1]), note)


def paired_estimate(metric: Metric, value: float, low: float, high: float, note: str = "") -> Estimate:
    span = metric.range[1] - metric.range[0]
    return estimate(metric, value, max(low, -span), min(high, span), note)


def widened(found: Estimate, error: float, within: tuple[float, float] = (-inf, inf)) -> Estimate:
    """Return the estimate with its interval widened by the most that a grid can have moved it."""
    if found.low is None or found.high is None:
        return found
    return Estimate(
        found.value, max(found.low - error, within[0]), min(found.high + error, within[1]), "on-grid"
    )


def averaged_figures(
    models: Iterable[Iterable[tuple[str, Averaged]]],
    metrics: Registry,
    population: Population,
    smallest_class: int,
) -> Figures:
    """Return the estimates of one model's averages, or of the first model's less the second's.

    A model with no scores runs out of averages first, which leaves the rest of them out.
    """
    figures = {}
    for (key, ours), *others in zip(*models, strict=False):
        if others:
            ((_, theirs),) = others
            figures[key] = paired_estimate(
                metrics[key], *ours.minus(theirs).interval(population, smallest_class)
            )
        else:
            figures[key] = estimate_in_range(metrics[key], *ours.interval(population, smallest_class))
    return figures


def estimates(metric: Metric, intervals: Intervals | Trusted, *, is_paired: bool = False) -> list[Estimate]:
    """Return an estimate for each interval.

    Small groups often have equal figures. Making those once saves a third of the time for thousands of
    groups.
    """
    of_one = cache(partial(paired_estimate if is_paired else estimate_in_range, metric))
    return [*map(of_one, *(part.tolist() for part in intervals))]
