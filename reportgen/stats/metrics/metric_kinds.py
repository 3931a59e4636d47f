"""What a metric is: a description, and one of a few kinds of formula.

The kind decides how the metric is measured and which interval it gets, so a definition states only its
formula. Classifiers have Rate, OfCounts, OfRanking and Loss. Regression has Mean, OfMeans, Quantile, ShareOf
and Largest.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats

CLASSIFIERS = ("binary", "multiclass", "multilabel")
EVERY_TASK = (*CLASSIFIERS, "regression", "graded")
NOT_NEGATIVE, ANY_NUMBER = (0.0, np.inf), (-np.inf, np.inf)
SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)

Direction = Literal["higher", "lower"] | None
Unit = Literal["share", "number", "count", "money", "label", "amount"]


@dataclass(frozen=True)
class Metric:
    """The description of a metric, which is all that settings and documents need.

    A plain Metric has no formula. It describes a figure that the evaluation works out with code of its own,
    such as a cost, or one that is read from a stored report.
    """

    key: str
    label: str
    meaning: str
    """One plain sentence for the glossary."""
    formula: str = ""
    """The formula as the glossary prints it. It is never run."""
    _: KW_ONLY
    plain_name: str = ""
    """The name in everyday words, for page 1. It may hold {cases} and {positives}."""
    better: Direction = "higher"
    range: tuple[float, float] = (0.0, 1.0)
    unit: Unit = "share"
    """The unit `label` stands for whatever a regression's label is measured in, and `amount` for any unit."""
    tasks: tuple[str, ...] = CLASSIFIERS
    needs: Literal["abstain_below", "costs", "data.interval", "tolerance"] | None = None
    """The setting without which the metric is not measured."""
    needs_label: bool = True
    """Whether the metric uses the true outcomes, which a recheck may not have yet."""
    undefined: str = "undefined-formula"
    """The reason to give when the metric has no value, as a key of `reportgen.report.figures.NOTES`."""
    at_threshold: bool = False
    """Whether the metric depends on the decisions, and so has a value at each threshold."""
    has_interval: bool = True
    is_total: bool = False
    """Whether the metric grows with the number of cases."""
    averaged: bool = False
    """Whether the metric is also averaged over classes or labels, under keys such as `recall_macro`."""
    average: str | None = None
    """The registry sets this to `macro`, `weighted` or `micro` on the averages that it derives."""

    @property
    def base_key(self) -> str:
        """The key without its average: `recall` for `recall_macro`."""
        return self.key.removesuffix(f"_{self.average}") if self.average else self.key

    def problems(self) -> Iterator[str]:
        """Yield each fault in the definition that would make its figures wrong."""
        if self.averaged and not isinstance(self, Rate | OfRanking):
            yield "only a Rate or an OfRanking can be averaged over classes. Remove averaged."
        if isinstance(self, Rate | OfRanking | ShareOf) and self.range != (0, 1):
            yield "this kind of metric lies between 0 and 1. Remove range."


class Counts(NamedTuple):
    """Weighted confusion counts, for any number of thresholds or groups at once."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    beta: float = 1.0
    odds: Floats | float = np.nan
    """The threshold t as odds, t / (1 - t). The odds are NaN unless t is a probability below 1."""

    @property
    def total(self) -> Floats:
        return self.tp + self.fp + self.fn + self.tn


class ClassSums(NamedTuple):
    """A formula over all classes, written as a function of sums over the classes.

    In this form the effect of one class on the result can be found without going through the others.
    """

    terms: Callable[[Counts], Sequence[Floats]]
    """Gives each class's term of each sum, from its counts against the rest."""
    of_sums: Callable[..., Floats]
    is_share: bool = False
    """Whether the result is a share of the cases, which gets Wilson's interval."""
    counts_other_answers: bool = False
    """Whether answers that are no class enter the sums as one more class."""


_TRIAL_COUNTS = np.array([30.0, 11.0, 7.0, 52.0])
_ONLY_ARITHMETIC = "its interval needs its slope. Use only + - * / **, np.sqrt, np.log and np.exp."


@dataclass(frozen=True, kw_only=True)
class CountMetric(Metric):
    """What Rate and OfCounts share: the metric follows from a confusion table."""

    at_threshold: bool = True
    multiclass: ClassSums | None = None
    """The formula over all classes, if there is one. Without it a multiclass model has a figure per class."""

    def value(self, counts: Counts) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Rate(CountMetric):
    """A share of cases, such as recall. It gets Wilson's interval."""

    compute: Callable[[Counts], tuple[Floats, Floats]]
    """Gives what counts for the share and what counts against it, each as a weighted sum of the counts."""

    def value(self, counts: Counts) -> Floats:
        hits, others = self.compute(counts)
        return hits / (hits + others)

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        weights = np.array(self.compute(Counts(*np.eye(4))))
        is_sum = np.allclose(weights @ _TRIAL_COUNTS, self.compute(Counts(*_TRIAL_COUNTS)))
        if not is_sum or weights.min() < 0:
            yield "each side of a Rate is a sum of counts. Use OfCounts for other arithmetic."


@dataclass(frozen=True, kw_only=True)
class OfCounts(CountMetric):
    """Any other arithmetic on the confusion counts. It gets the square-and-add interval."""

    compute: Callable[[Counts], Floats]
    range: tuple[float, float] = ANY_NUMBER
    unit: Unit = "number"

    def value(self, counts: Counts) -> Floats:
        return self.compute(counts)

    def problems(self) -> Iterator[str]:
        def formula(*counts: Any) -> Floats:
            return self.compute(Counts(*counts)._replace(odds=0.5))

        yield from super().problems()
        if not _has_complex_slope(formula, _TRIAL_COUNTS):
            yield _ONLY_ARITHMETIC
        elif not (self.is_total or np.isclose(formula(*_TRIAL_COUNTS), formula(*2 * _TRIAL_COUNTS))):
            yield "it grows with the number of cases. Divide it by the total, or set is_total."


class Tally(NamedTuple):
    """The weight of each class in each score bin, highest scores first.

    The two classes share a bin only where their scores are tied.
    """

    positive: Floats
    negative: Floats


class Influence(NamedTuple):
    """A metric's value, and how much one more unit of weight of each class in each bin would move it."""

    value: float
    positive: Floats
    negative: Floats


@dataclass(frozen=True, kw_only=True)
class OfRanking(Metric):
    """A metric of the order of the scores, between 0 and 1. Its interval follows from its influence."""

    compute: Callable[[Tally], Influence]
    form: Literal["mean over positives", "mean over pairs", "largest gap"] = "mean over positives"
    """The form picks the interval: Boyd's, DeLong's with Newcombe's, or Smirnov's band."""
    bias: Callable[[Tally, Tally], float] = lambda _mass, _square: 0.0
    """Gives how far a small sample overstates the value, from the weights and the squared weights."""
    grid_error: Callable[[Tally], float] | None = None
    """Gives the most that rounding scores to a grid can move the value. Without it, a grid has no figure."""
    unit: Unit = "number"
    undefined: str = "one-class"


class Truth(NamedTuple):
    """The probability that the model gave each row's true class.

    For logits it is held as a logarithm, so that a very small probability need not be clipped.
    """

    values: Floats
    is_logarithm: bool = False

    def probability(self) -> Floats:
        return np.exp(self.values) if self.is_logarithm else self.values

    def log_probability(self) -> Floats:
        return self.values if self.is_logarithm else np.log(self.values.clip(SMALLEST_PROBABILITY, np.inf))


@dataclass(frozen=True, kw_only=True)
class Loss(Metric):
    """The mean of a loss on each row's probability for its true class. It gets the gamma interval."""

    compute: Callable[[Truth], Floats]
    multiclass: bool = False
    """Whether a multiclass model also has one figure over all classes, beside one for each class."""
    better: Direction = "lower"
    range: tuple[float, float] = NOT_NEGATIVE
    unit: Unit = "number"

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        losses = self.compute(Truth(np.linspace(0, 1, 11)))
        if not max(self.range[0], 0) <= losses.min() <= losses.max() <= self.range[1]:
            yield "a loss is never negative, and stays within its range. Change the formula or the range."


@dataclass(frozen=True)
class RegressionCases:
    """Some rows of a regression, as a metric's formula sees them."""

    label: Floats
    predicted: Floats
    error: Floats
    """The prediction less the label."""
    label_mean: float
    """The mean label of all the rows that are being measured, of which these may be a part."""
    interval: Floats | None
    """Rows by the low and the high end of the predicted range, if the model gives one."""
    is_tolerated: Callable[[Floats, Floats], Flags]
    """Tells from the sizes of the errors and of the labels which errors are within the tolerance."""

    @cached_property
    def size(self) -> Floats:
        """The size of each error, without its sign."""
        return np.abs(self.error)


Amount = Callable[[RegressionCases], Any]
"""A function that gives one number for each case. A NaN among the numbers makes the metric undefined."""


@dataclass(frozen=True, kw_only=True)
class RegressionMetric(Metric):
    """What the kinds for regression share. By default the metric is an error in the label's unit."""

    better: Direction = "lower"
    range: tuple[float, float] = NOT_NEGATIVE
    unit: Unit = "label"
    tasks: tuple[str, ...] = ("regression",)

    @property
    def amounts(self) -> tuple[Amount, ...]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class MeanMetric(RegressionMetric):
    """What Mean and OfMeans share: the metric follows from the means of its amounts."""

    needs_light_tail: bool = True
    """Whether to withhold a pass when the first amount's tail is so heavy that it has no variance."""

    def value(self, *means: Any) -> Any:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class _OfOneAmount(RegressionMetric):
    amount: Amount

    @property
    def amounts(self) -> tuple[Amount, ...]:
        return (self.amount,)


@dataclass(frozen=True, kw_only=True)
class Mean(_OfOneAmount, MeanMetric):
    """The mean of an amount per case. It gets the gamma interval, or Hall's if amounts can be negative."""

    then: Callable[[Any], Any] | None = None
    """A rising function, such as `np.sqrt`, that is applied to the mean and to the ends of its interval."""

    def value(self, *means: Any) -> Any:
        return self.then(means[0]) if self.then else means[0]

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if not _has_complex_slope(self.value, _TRIAL_COUNTS[:1] / 100):
            yield _ONLY_ARITHMETIC
        elif not self.value(np.float64(0.3)) < self.value(np.float64(0.6)):
            yield "the function in `then` must rise with the mean. Use OfMeans for any other."


@dataclass(frozen=True, kw_only=True)
class OfMeans(MeanMetric):
    """Any arithmetic on the means of a few amounts per case."""

    means_of: tuple[Amount, ...]
    compute: Callable[..., Any]
    """Gives the metric from the means, which it takes in the order of `means_of`."""
    interval: Literal["delta", "ratio", "log of 1 - value"] = "delta"
    """The delta method, Fieller's for the first mean over the second, or the delta method on a log."""
    range: tuple[float, float] = ANY_NUMBER
    unit: Unit = "number"

    @property
    def amounts(self) -> tuple[Amount, ...]:
        return self.means_of

    def value(self, *means: Any) -> Any:
        return self.compute(*means)

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        means = np.linspace(0.6, 0.3, len(self.means_of))
        if not _has_complex_slope(self.compute, means):
            yield _ONLY_ARITHMETIC
        elif self.interval == "ratio" and not (len(means) == 2 and np.isclose(self.compute(*means), 2)):
            yield 'the "ratio" interval is for the first mean over the second. Remove interval.'


@dataclass(frozen=True, kw_only=True)
class Quantile(_OfOneAmount):
    """The value that a given share of the cases' amounts stay within. It gets Woodruff's interval."""

    level: float

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if not 0 < self.level < 1:
            yield f"level lies between 0 and 1, not at {self.level:g}. Write 90% as 0.9."


@dataclass(frozen=True, kw_only=True)
class ShareOf(_OfOneAmount):
    """The share of cases for which the amount, a yes or a no, is yes. It gets Wilson's interval."""

    better: Direction = "higher"
    range: tuple[float, float] = (0.0, 1.0)
    unit: Unit = "share"


@dataclass(frozen=True, kw_only=True)
class Largest(_OfOneAmount):
    """The largest amount of any case. It describes this data alone, so it has no interval."""

    has_interval: bool = False


def _has_complex_slope(formula: Callable[..., Any], at: Floats) -> bool:
    """Tell whether a complex step, by which the intervals find slopes, gives the formula's true slope.

    A formula with `abs` or `float` in it drops the step, which would give an interval of no width.
    """
    steps = 1e-6 * np.diag(at)
    with np.errstate(all="ignore"):
        real = [(formula(*at + step) - formula(*at - step)) / 2 for step in steps]
        try:
            imaginary = [np.imag(formula(*at + 1j * step)) for step in steps]
        except TypeError:
            return False
    is_judged = np.isfinite(real)
    return bool(np.isclose(real, imaginary, rtol=1e-4, atol=1e-7 * np.abs(real).max())[is_judged].all())
