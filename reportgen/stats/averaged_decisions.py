"""Multiclass metrics of the predicted labels."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.stats import catalogue
from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.averaged import NO_VALUE, Averaged
from reportgen.stats.metric import Counts, Rate

_NUDGE = 1e-20


class _Statistic(NamedTuple):
    """A function of sums over the classes, so that one class's effect on it is found without the others."""

    terms: Callable[[Counts], Sequence[Floats]]
    of_sums: Callable[..., Floats]


class Matrix(NamedTuple):
    """The cells of a confusion matrix that hold cases. Of thousands of classes, next to none do."""

    actual: Indices
    predicted: Indices
    total: Floats
    classes: int
    """One past the last, `predicted` holds the answers that are no class."""

    @classmethod
    def of(cls, label: Indices, predicted: Indices, mass: Floats | None, classes: int) -> "Matrix":
        width = classes + 1
        cell, is_held = label * width + predicted, np.zeros(classes * width, np.bool_)
        is_held[cell] = True
        held = np.flatnonzero(is_held)
        total = np.bincount(np.searchsorted(held, cell), mass).astype(np.float64)
        return cls(held // width, held % width, total, classes)


def of_decisions(
    label: Indices, predicted: Indices, matrix: Matrix, beta: float
) -> Iterator[tuple[str, Averaged]]:
    """Every metric of the confusion matrix."""
    # Scaled by a power of two, which is exact, so that no product of counts overflows.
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
    # A complex step in each of the four counts in turn, which loses no digits to a subtraction.
    steps = 1j * _NUDGE * np.eye(4)[..., None]
    nudged = Counts(tp + steps[0], fp + steps[1], fn + steps[2], counts.tn + steps[3], beta)
    for key, (terms, of_sums) in _statistics(beta):
        # Agreement takes answers that are no class as one more kind of answer. No average counts them.
        is_summed = is_class | (terms is _agreement)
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
        is_share = key in ("accuracy", "error_rate", "recall_weighted") or key.endswith("_micro")
        yield key, Averaged(value, influence, np.ptp([if_right, *if_wrong], axis=0)[is_class], is_share)


def _most_of_others(values: Floats) -> Floats:
    second, first = np.sort(values)[-2:]
    return np.asarray(np.where(values == first, second, first))


def _statistics(beta: float) -> Iterator[tuple[str, _Statistic]]:
    yield "accuracy", _micro(catalogue.recall, beta)
    yield "error_rate", _micro(catalogue.fnr, beta)
    yield "balanced_accuracy", _macro(catalogue.recall)
    yield "mcc", _Statistic(_agreement, _mcc)
    yield "kappa", _Statistic(_agreement, _kappa)
    for metric in catalogue.METRICS.values():
        if metric.averaged and isinstance(metric, Rate):
            averages = _macro(metric), _weighted(metric), _micro(metric, beta)
            for name, average in zip(catalogue.AVERAGES, averages, strict=True):
                yield f"{metric.key}_{name}", average


def _macro(metric: Rate) -> _Statistic:
    return _Statistic(lambda c: (metric.value(c), np.ones_like(c.tp)), np.divide)


def _weighted(metric: Rate) -> _Statistic:
    return _Statistic(lambda c: (metric.value(c) * (c.tp + c.fn), c.tp + c.fn), np.divide)


def _micro(metric: Rate, beta: float) -> _Statistic:
    return _Statistic(lambda c: c[:4], lambda tp, fp, fn, tn: metric.value(Counts(tp, fp, fn, tn, beta)))


def _agreement(c: Counts) -> Sequence[Floats]:
    actual, given = c.tp + c.fn, c.tp + c.fp
    return c.tp, actual, given, actual * given, actual * actual, given * given


def _mcc(right: Floats, actual: Floats, given: Floats, both: Floats, *squares: Floats) -> Floats:
    """Gorodkin's (2004) generalisation."""
    spread = (actual * actual - squares[0]) * (given * given - squares[1])
    return np.where(spread.real > 0, (right * given - both) / np.sqrt(spread), np.nan)


def _kappa(right: Floats, actual: Floats, given: Floats, both: Floats, *_: Floats) -> Floats:
    return (right * given - both) / (actual * given - both)
