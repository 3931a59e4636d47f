"""Multiclass metrics over all classes, with intervals that follow from each row's influence on them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.intervals import UNDEFINED, Interval, wilson
from reportgen.stats.metrics.metric_kinds import (
    ClassSums,
    CountMetric,
    Counts,
    Influence,
    OfRanking,
    Rate,
    Tally,
)
from reportgen.stats.metrics.registry import SHIPPED, Registry
from reportgen.stats.ranking import Pooled, Ranking, by_slot, extreme_influences
from reportgen.stats.sample import Population, Sample
from reportgen.stats.widening import (
    NO_WIDTH,
    SMALL_CLASS,
    UNSEEN,
    Trusted,
    for_few_failures,
    normal_interval,
    trusted,
)

_NUDGE = 1e-20


class Averaged(NamedTuple):
    """A figure over all classes or labels, with all that its interval needs."""

    value: float
    influence: Floats
    """How much one more unit of weight in each row would move the value."""
    steps: Floats
    """The most that one unit of each class's weight can move the value by turning from right to wrong."""
    is_share: bool = False
    if_independent: float = 0.0
    """The variance if the several decisions of a row were independent. The interval never uses less."""
    bias: float = 0.0
    """The bias of a mean of small-sample figures. More such figures narrow the interval but keep the bias."""
    is_change: bool = False
    top_step: float = 0.0
    """For average precision, what one unit of a negative's weight at the top of one ranking would cost."""

    def minus(self, other: "Averaged") -> "Averaged":
        if np.isnan(self.value - other.value):
            return NO_VALUE
        return Averaged(
            self.value - other.value,
            self.influence - other.influence,
            np.maximum(self.steps, other.steps),
            bias=self.bias - other.bias,
            is_change=True,
            top_step=max(self.top_step, other.top_step),
        )

    def interval(self, population: Population, smallest_class: float) -> Trusted:
        """Return Wilson's interval for a share, and else the delta method's (Takahashi and others 2022)."""
        if np.isnan(value := self.value):
            return Trusted(*UNDEFINED)
        spread, step = population.spread(self.influence), float(np.max(self.steps * population.unit))
        spread = spread._replace(variance=max(spread.variance, self.if_independent))
        down, up = for_few_failures(
            spread, UNSEEN * step, UNSEEN * step, self.is_change * value, of_ranking=True
        )
        if not self.is_share:
            is_small = smallest_class < SMALL_CLASS * spread.design_effect
            of_one_case = is_small * float(np.max(self.steps * population.case_weight))
            # A sample may by luck hold no heavy case, or no cluster, at the top of a ranking. Under weights
            # alone, a difference holds without this allowance, and a good model could not pass with it.
            if population.cluster is not None or not (population.is_plain or self.is_change):
                of_one_case = max(of_one_case, self.top_step * population.case_weight.max())
            return normal_interval(value, spread, (down, up), of_one_case, self.bias)
        per_case = value * (1 - value)
        # If every answer is wrong, an averaged share can lie between 0 and 1 and yet not vary.
        varies = per_case > NO_WIDTH and spread.variance > NO_WIDTH**2
        size = per_case / spread.variance if varies else 1 / step
        published = Interval(value, *map(float, wilson(value, size)))
        return trusted(published, (down * value, up * (1 - value)))


NO_VALUE = Averaged(np.nan, np.zeros(0), np.zeros(0))


def share_of_rows(hits: Flags, among: Flags, sample: Sample) -> Averaged:
    """Return the hits as a share of the rows that `among` marks."""
    if not among.any():
        return NO_VALUE
    mass = np.ones(len(among)) if sample.mass is None else sample.mass
    base = float(mass[among].sum())
    value = float(mass[hits & among].sum()) / base
    return Averaged(value, (hits - value) * among / base, np.array([1 / base]), is_share=True)


class Matrix(NamedTuple):
    """The cells of a confusion matrix that hold cases.

    With thousands of classes, almost all cells are empty.
    """

    actual: Indices
    predicted: Indices
    total: Floats
    classes: int
    """The number of classes. In `predicted`, this number stands for an answer that is no class."""

    @classmethod
    def of(cls, label: Indices, predicted: Indices, mass: Floats | None, classes: int) -> "Matrix":
        width = classes + 1
        cell, is_held = label * width + predicted, np.zeros(classes * width, np.bool_)
        is_held[cell] = True
        held = np.flatnonzero(is_held)
        total = np.bincount(np.searchsorted(held, cell), mass).astype(np.float64)
        return cls(held // width, held % width, total, classes)


def of_decisions(
    label: Indices, predicted: Indices, matrix: Matrix, beta: float, metrics: Registry
) -> Iterator[tuple[str, Averaged]]:
    """Yield every figure over all classes that follows from the confusion matrix, by its key."""
    # The counts are scaled by a power of two, which is exact, so that no product of them overflows.
    scale = 2.0 ** -np.frexp(matrix.total.sum())[1]
    is_right = matrix.actual == matrix.predicted
    is_class = np.arange(max(matrix.classes, matrix.predicted.max() + 1)) < matrix.classes
    tp, fn, fp = (
        scale * np.bincount(classes, matrix.total * among, len(is_class)).astype(np.float64)
        for classes, among in (
            (matrix.actual, is_right),
            (matrix.actual, ~is_right),
            (matrix.predicted, ~is_right),
        )
    )
    total = (tp + fn).sum()
    counts = Counts(tp, fp, fn, np.maximum(total - tp - fn - fp, 0.0), beta)
    # The slopes come from a complex step in each count, which loses no digits to a subtraction.
    steps = 1j * _NUDGE * np.eye(4)[..., None]
    nudged = Counts(tp + steps[0], fp + steps[1], fn + steps[2], counts.tn + steps[3], beta)
    for key, (terms, of_sums, is_share, counts_other_answers) in _class_sums(metrics, beta):
        is_summed = is_class | counts_other_answers
        sums = np.sum(np.where(is_summed, terms(counts), 0), axis=-1)
        if np.isnan(value := float(of_sums(*sums))):
            yield key, NO_VALUE
            continue
        moved = of_sums(*(sums[:, None, None] + 1j * np.where(is_summed, np.imag(terms(nudged)), 0)))
        by_tp, by_fp, by_fn, by_tn = moved.imag / _NUDGE * scale
        # A case is a true negative of every class that it neither has nor is given.
        if_right, if_missed, if_mistaken = (
            by_tp - by_tn + by_tn.sum(),
            by_fn - by_tn + by_tn.sum(),
            by_fp - by_tn,
        )
        influence = np.where(label == predicted, if_right[label], if_missed[label] + if_mistaken[predicted])
        if_wrong = if_missed + _most_of_others(if_mistaken), if_missed - _most_of_others(-if_mistaken)
        yield key, Averaged(value, influence, np.ptp([if_right, *if_wrong], axis=0)[is_class], is_share)


def _most_of_others(values: Floats) -> Floats:
    second, first = np.sort(values)[-2:]
    return np.asarray(np.where(values == first, second, first))


def _class_sums(metrics: Registry, beta: float) -> Iterator[tuple[str, ClassSums]]:
    for metric in metrics.of_kind(CountMetric):
        if metric.multiclass:
            yield metric.key, metric.multiclass
    for rate in metrics.averaged(Rate):
        yield from _averages(rate, beta)


def _averages(rate: Rate, beta: float) -> Iterator[tuple[str, ClassSums]]:
    def pooled(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return rate.value(Counts(tp, fp, fn, tn, beta))

    def by_size(c: Counts) -> tuple[Floats, Floats]:
        return rate.value(c) * (c.tp + c.fn), c.tp + c.fn

    yield f"{rate.key}_macro", ClassSums(lambda c: (rate.value(c), np.ones_like(c.tp)), np.divide)
    # Recall weighted by the sizes of the classes is accuracy, which is a share of the cases.
    yield f"{rate.key}_weighted", ClassSums(by_size, np.divide, is_share=rate.key == "recall")
    yield f"{rate.key}_micro", ClassSums(lambda c: c[:4], pooled, is_share=True)


def of_scores(
    label: Indices, score: Floats, sample: Sample, metrics: Registry
) -> Iterator[tuple[str, Averaged]]:
    """Yield every averaged ranking metric by its key. The scores are rows by classes."""
    rankings = metrics.averaged(OfRanking)
    class_mass = np.bincount(label, sample.mass, score.shape[1]).astype(np.float64)
    by_class = _by_class(label, score, sample, class_mass, rankings) if class_mass.all() else {}
    pooled = of_pooled(Pooled(label, score, sample), rankings)
    for metric in rankings:
        for key in (f"{metric.key}_macro", f"{metric.key}_weighted"):
            yield key, by_class.get(key, NO_VALUE)
        micro = pooled[metric.key]
        yield f"{metric.key}_micro", micro._replace(steps=micro.steps.sum(keepdims=True))
    yield "roc_auc_ovo", by_class.get("roc_auc_ovo", NO_VALUE)


def of_pooled(pooled: Pooled, rankings: Sequence[OfRanking]) -> dict[str, Averaged]:
    """Return each metric with all scores taken as one ranking.

    A row's influence is summed over its scores.
    """
    tally = pooled.tally()
    found = [metric.compute(tally) for metric in rankings]
    of_cases = pooled.influence_of_rows(found)
    return {
        metric.key: _averaged(metric, tally, one, of_rows)
        for metric, one, of_rows in zip(rankings, found, of_cases, strict=True)
    }


def of_ranking(metric: OfRanking, ranking: Ranking) -> Averaged:
    found = metric.compute(ranking.tallies[0])
    bias = metric.bias(*ranking.tallies)
    return _averaged(metric, ranking.tallies[0], found, ranking.influence_of_rows(found))._replace(bias=bias)


def _averaged(metric: OfRanking, tally: Tally, found: Influence, of_rows: Floats) -> Averaged:
    """Return a ranking's figure, with one step for a negative case and one for a positive case."""
    return Averaged(
        found.value, of_rows, -extreme_influences(metric, tally, found)[0], top_step=_top_step(metric, found)
    )


def _top_step(metric: OfRanking, found: Influence) -> float:
    return -float(found.negative.min()) if metric.form == "mean over positives" else 0.0


def _steps(by_class: Floats) -> Floats:
    """Return each class's step: a case can rank last in its own class, and first where it harms most."""
    return np.asarray(by_class[:, 1] + by_class[:, 0].max())


def _by_class(
    label: Indices, score: Floats, sample: Sample, class_mass: Floats, rankings: Sequence[OfRanking]
) -> dict[str, Averaged]:
    classes, mass = len(class_mass), float(class_mass.sum())
    weight = np.ones(len(label)) if sample.mass is None else sample.mass
    shares = np.stack([np.full(classes, 1 / classes), class_mass / mass])
    means = _MeansOverClasses(rankings, weight, shares, sample.square)
    # Hand and Till's (2001) measure is one against the rest, once every class is given the same weight.
    pairs = _MeansOverClasses([SHIPPED.as_kind("roc_auc", OfRanking)], weight / class_mass[label], shares[:1])
    members = np.split(np.argsort(label, kind="stable"), np.cumsum(np.bincount(label))[:-1])
    for position, own in enumerate(members):
        scores = np.ascontiguousarray(score[:, position])
        # Among many classes, most rows score below all of a class's own, and so share its lowest bin.
        rows = np.flatnonzero(scores >= scores[own].min())
        ranking = Ranking(label[rows] == position, scores[rows], Sample())
        means.add(position, ranking, rows)
        pairs.add(position, ranking, rows)
    averages = {"roc_auc_ovo": _with_fixed_class_weights(next(pairs.averages(0)), label, weight, class_mass)}
    for at, metric in enumerate(rankings):
        macro, weighted = means.averages(at)
        # A row also shifts the weights of the weighted average towards its own class.
        shift = (means.values[at, label] - weighted.value) / mass
        averages[f"{metric.key}_macro"] = macro
        averages[f"{metric.key}_weighted"] = weighted._replace(influence=weighted.influence + shift)
    return averages


class _MeansOverClasses:
    """Running means of metrics of each class against the rest.

    Each row of `shares` gives the weights of the classes in one mean, such as the macro or the weighted one.
    """

    def __init__(
        self, metrics: Sequence[OfRanking], weight: Floats, shares: Floats, square: Floats | None = None
    ) -> None:
        self._square = square
        self._metrics, self._weight, self._total, self._shares = metrics, weight, weight.sum(), shares
        classes = shares.shape[1]
        self.values, self._if_lowest, self._biases, self._top_steps = np.zeros((4, len(metrics), classes))
        self._steps = np.zeros((len(metrics), classes, 2))
        self._beyond_lowest = np.zeros((len(metrics), len(shares), len(weight)))

    def add(self, position: int, ranking: Ranking, rows: Indices) -> None:
        """Add one class's ranking of these rows. All other rows are negatives that score below them."""
        weight = self._weight[rows]
        tally = ranking.tally_under(weight)
        tally.negative[-1] = max(self._total - weight.sum(), 0.0)
        squares = tally if self._square is None else ranking.tally_under(self._square[rows])
        for at, metric in enumerate(self._metrics):
            found = metric.compute(tally)
            self._biases[at, position] = metric.bias(tally, squares)
            self._top_steps[at, position] = _top_step(metric, found)
            table = by_slot(found)
            self.values[at, position], self._if_lowest[at, position] = found.value, table[0]
            self._steps[at, position] = -extreme_influences(metric, tally, found)[0]
            influence = (table - table[0]).take(ranking.slots)
            for total, share in zip(self._beyond_lowest[at], self._shares[:, position], strict=True):
                np.add.at(total, rows, share * influence)

    def averages(self, at: int) -> Iterator[Averaged]:
        """Yield each mean of the metric at this position."""
        for share, beyond in zip(self._shares, self._beyond_lowest[at], strict=True):
            steps = _steps(share[:, None] * self._steps[at])
            value, bias = float(share @ self.values[at]), float(share @ self._biases[at])
            influence, top_step = (
                beyond + share @ self._if_lowest[at],
                float(np.max(share * self._top_steps[at])),
            )
            yield Averaged(value, influence, steps, bias=bias, top_step=top_step)


def _with_fixed_class_weights(mean: Averaged, label: Indices, weight: Floats, class_mass: Floats) -> Averaged:
    """Correct the influence for classes that each weigh one in total, however many rows they have."""
    influence = mean.influence / class_mass[label]
    influence -= (np.bincount(label, influence * weight, len(class_mass)) / class_mass)[label]
    return Averaged(mean.value, influence, mean.steps / class_mass)
