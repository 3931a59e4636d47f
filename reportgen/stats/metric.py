"""What a metric is: its description, and the kinds of function that can define one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, Self, TypeVar

import numpy as np

from reportgen.stats.arrays import Floats

SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)


class Counts(NamedTuple):
    """Weighted confusion counts, for any number of thresholds or groups at once."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    beta: float = 1.0
    odds: Floats | float = np.nan
    """The threshold as odds, t / (1 - t); NaN unless it is a probability below 1."""

    @property
    def total(self) -> Floats:
        return self.tp + self.fp + self.fn + self.tn


class Tally(NamedTuple):
    """The weight of each class in score bins, highest scores first. Classes share a bin only when tied."""

    positive: Floats
    negative: Floats


class Truth(NamedTuple):
    """The probability that each row gave its true class. Logits give its logarithm, which is never cut."""

    values: Floats
    is_logarithm: bool = False

    def probability(self) -> Floats:
        return np.exp(self.values) if self.is_logarithm else self.values

    def log_probability(self) -> Floats:
        return self.values if self.is_logarithm else np.log(self.values.clip(SMALLEST_PROBABILITY, np.inf))


class Influence(NamedTuple):
    """A value, and how much one more unit of weight of each class in each bin would move it."""

    value: float
    positive: Floats
    negative: Floats


@dataclass(frozen=True)
class Metric:
    """A metric as settings, the glossary and the CSV know it."""

    key: str
    label: str
    meaning: str
    formula: str = ""
    better: Literal["higher", "lower"] | None = "higher"
    range: tuple[float, float] = (0.0, 1.0)
    unit: Literal["share", "number", "count", "money", "label"] = "share"
    """`label`: whatever a regression's label is measured in."""
    undefined: str = "one-class"
    """Why the metric has no value when it has none: a key of `reportgen.report.figures.NOTES`."""
    at_threshold: bool = False
    averaged: bool = False
    """Whether multiclass reports carry its macro, weighted and micro averages."""
    is_bare: bool = False
    """It describes this data alone, so it has no interval."""

    @property
    def is_total(self) -> bool:
        """It grows with the number of cases."""
        return self.unit == "count" or self.key == "cost"

    @property
    def has_interval(self) -> bool:
        return self.unit != "count" and not self.is_bare


Function = TypeVar("Function")


@dataclass(frozen=True)
class _Computed(Metric, Generic[Function]):
    """A metric that takes its definition from the function that it decorates."""

    def __call__(self, function: Function) -> Self:
        object.__setattr__(self, "_function", function)
        return self

    @property
    def compute(self) -> Function:
        function: Function = self.__dict__["_function"]
        return function


@dataclass(frozen=True)
class Rate(_Computed[Callable[[Counts], tuple[Floats, Floats]]]):
    """A share, defined by what counts for it and what counts against it. Gets Wilson's interval."""

    at_threshold: bool = True

    def value(self, counts: Counts) -> Floats:
        hits, others = self.compute(counts)
        return hits / (hits + others)


@dataclass(frozen=True)
class OfCounts(_Computed[Callable[[Counts], Floats]]):
    """Any other arithmetic on the confusion counts. Gets the square-and-add interval."""

    at_threshold: bool = True

    def value(self, counts: Counts) -> Floats:
        return self.compute(counts)


@dataclass(frozen=True)
class OfRanking(_Computed[Callable[[Tally], Influence]]):
    """A metric of the order of the scores. Its interval follows from its influence."""

    form: Literal["mean over positives", "mean over pairs", "largest gap"] = "mean over positives"
    """It picks the interval: Boyd's, DeLong's and Newcombe's, or Smirnov's band."""


@dataclass(frozen=True)
class Loss(_Computed[Callable[[Truth], Floats]]):
    """The mean of a loss, given each row's probability for its true class. Gets the gamma interval."""

    series: tuple[float, ...] = field(kw_only=True)
    """The same loss as a power series in one minus that probability, from the 0th power to the sixth."""
