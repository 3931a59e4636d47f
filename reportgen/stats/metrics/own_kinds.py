"""The kinds of metric that a run defines by its data or code: a column's mean, a grade, and a function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from reportgen.stats.metrics.metric_kinds import CLASSIFIERS, EVERY_TASK, Metric

Takes = Literal["score", "decision", "either"]


@dataclass(frozen=True, kw_only=True)
class MeanOfColumn(Metric):
    """The mean of an amount that comes with each of a model's answers, such as its latency."""

    tasks: tuple[str, ...] = EVERY_TASK
    needs_label: bool = False


@dataclass(frozen=True, kw_only=True)
class MeanGrade(Metric):
    """The mean of a grade that each answer was given. A grade that a person checked has two such metrics."""

    grade: str
    """The name under which the grades are among a model's amounts."""
    is_corrected: bool = False
    tasks: tuple[str, ...] = ("graded",)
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
    tasks: tuple[str, ...] = (*CLASSIFIERS, "regression")
