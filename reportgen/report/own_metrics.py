"""How a Report describes the metrics that are not shipped, so that it renders without their code."""

from collections.abc import Sequence
from hashlib import sha256
from math import inf, isfinite
from typing import Self

from reportgen.report.figures import Part, Results
from reportgen.stats.metrics.metric_kinds import EVERY_TASK, Direction, Metric, Unit
from reportgen.stats.metrics.own_kinds import OfFunction
from reportgen.stats.metrics.registry import SHIPPED, Registry


class OwnMetric(Part):
    """The description of a metric that does not come with reportgen. It holds nothing that is run."""

    key: str
    label: str
    meaning: str
    formula: str = ""
    plain_name: str = ""
    better: Direction
    range: tuple[float | None, float | None]
    """The lowest and the highest possible value. An end with no limit is null."""
    unit: Unit
    at_threshold: bool = False
    has_interval: bool = True
    is_total: bool = False
    averaged: bool = False
    needs_label: bool = True

    @classmethod
    def of(cls, metric: Metric) -> Self:
        stated = {name: getattr(metric, name) for name in cls.model_fields}
        return cls(**stated | {"range": [end if isfinite(end) else None for end in metric.range]})

    def as_metric(self) -> Metric:
        low, high = self.range
        ends = (-inf if low is None else low, inf if high is None else high)
        return Metric(**self.model_dump(exclude={"range"}), range=ends, tasks=EVERY_TASK)


def described(metrics: Registry) -> tuple[OwnMetric, ...]:
    """Return the descriptions that a Report stores for a run with these metrics."""
    return tuple(map(OwnMetric.of, metrics.own))


def id_with_results(report_id: str, metrics: Registry, results: Results) -> str:
    """Return a report's id with the figures of its Python functions, as a function can depend on anything."""
    keys = sorted(metric.key for metric in metrics.of_kind(OfFunction) if metric.compute is not None)
    found = [
        figures[key] for figures in (results.overall, *results.at.values()) for key in keys if key in figures
    ]
    # Sums may differ in their last digits between machines.
    numbers = [f"{float(number):.9g}" for each in found for number in each.numbers]
    return (
        sha256(" ".join([report_id, *numbers]).encode()).hexdigest()[: len(report_id)] if keys else report_id
    )


def registry_with(own: Sequence[OwnMetric]) -> Registry:
    """Return the shipped metrics with these stored ones.

    A stored metric wins over a shipped one with the same key, which a later release may have added.
    """
    return Registry([*SHIPPED, *(each.as_metric() for each in own)]) if own else SHIPPED
