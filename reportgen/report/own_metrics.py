"""How a Report describes the metrics that are not shipped, so that it renders without their code."""

from collections.abc import Sequence
from math import inf, isfinite
from typing import Self

from reportgen.report.figures import Part
from reportgen.stats.metrics.metric_kinds import EVERY_TASK, Direction, Metric, Unit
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


def registry_with(own: Sequence[OwnMetric]) -> Registry:
    """Return the shipped metrics with these stored ones.

    A stored metric wins over a shipped one with the same key, which a later release may have added.
    """
    return Registry([*SHIPPED, *(each.as_metric() for each in own)]) if own else SHIPPED
