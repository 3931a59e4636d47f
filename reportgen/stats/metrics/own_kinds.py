"""The two kinds of metric that any task can have: the mean of a column, and a function in Python."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from reportgen.stats.metrics.metric_kinds import EVERY_TASK, Metric

Takes = Literal["score", "decision", "either"]


@dataclass(frozen=True, kw_only=True)
class MeanOfColumn(Metric):
    """The mean of an amount that comes with each of a model's answers, such as its latency or its grade."""

    tasks: tuple[str, ...] = EVERY_TASK
    needs_label: bool = False


@dataclass(frozen=True, kw_only=True)
class OfFunction(Metric):
    """Any function of the labels and of one of the model's outputs. It gets a bootstrap interval."""

    takes: Takes
    """The output that the function asks for. `either` suits only a model that gives just one."""
    compute: Callable[..., object] | None = None
    """The function, if the caller passed it. Settings and reports hold only its name and a hash."""
    weights_as: str | None = None
    """The name of the parameter by which the function takes sampling weights, if it has one."""
    tasks: tuple[str, ...] = EVERY_TASK
