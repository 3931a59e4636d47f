"""Multiclass metrics of the predicted labels."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from reportgen.stats import catalogue
from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.averaged import NO_VALUE, Averaged
from reportgen.stats.metric import Counts, Rate

_COUNTS_AT_ONCE = 1 << 16


def of_decisions(
    label: Indices, predicted: Indices, matrix: Floats, beta: float
) -> Iterator[tuple[str, Averaged]]:
    """Every metric of the confusion matrix (actual by predicted)."""
    right = matrix.diagonal()
    per_class = np.stack([right, matrix.sum(axis=1) - right, matrix.sum(axis=0) - right])
    nudge = 1e-6 * (per_class + matrix[matrix > 0].min())
    counts, statistics = _one_against_rest(per_class, beta), dict(_decision_statistics())
    when_nudged = np.hstack(
        [[statistic(some) for statistic in statistics.values()] for some in _nudged(per_class, nudge, beta)]
    )
    for (key, statistic), moved in zip(statistics.items(), when_nudged, strict=True):
        value = float(statistic(counts))
        if np.isnan(value):
            yield key, NO_VALUE
            continue
        if_right, if_missed, if_mistaken = (moved - value).reshape(3, -1) / nudge
        by_cell = if_missed[:, None] + if_mistaken
        np.fill_diagonal(by_cell, if_right)
        is_share = key in ("accuracy", "error_rate", "recall_weighted") or key.endswith("_micro")
        yield key, Averaged(value, by_cell[label, predicted], np.ptp(by_cell, axis=1), is_share)


def _nudged(per_class: Floats, nudge: Floats, beta: float) -> Iterator[Counts]:
    """One copy of the counts for each of them, with that one nudged. A few at a time fit the cache."""
    for some in np.array_split(np.arange(nudge.size), 1 + nudge.size**2 // _COUNTS_AT_ONCE):
        copies = np.tile(per_class.ravel(), (len(some), 1))
        copies[np.arange(len(some)), some] += nudge.ravel()[some]
        yield _one_against_rest(copies.reshape(-1, *per_class.shape), beta)


def _one_against_rest(per_class: Floats, beta: float) -> Counts:
    tp, fn, fp = np.moveaxis(per_class, -2, 0)
    total = (tp + fn).sum(axis=-1, keepdims=True)
    return Counts(tp, fp, fn, np.maximum(total - tp - fn - fp, 0.0), beta)


def _decision_statistics() -> Iterator[tuple[str, Callable[[Counts], Floats]]]:
    yield "accuracy", partial(_micro, catalogue.recall)
    yield "error_rate", partial(_micro, catalogue.fnr)
    yield "balanced_accuracy", partial(_macro, catalogue.recall)
    yield "mcc", _mcc
    yield "kappa", _kappa
    for metric in catalogue.METRICS.values():
        if metric.averaged and isinstance(metric, Rate):
            for name, average in zip(catalogue.AVERAGES, (_macro, _weighted, _micro), strict=True):
                yield f"{metric.key}_{name}", partial(average, metric)


def _macro(metric: Rate, c: Counts) -> Floats:
    return np.asarray(metric.value(c).mean(axis=-1))


def _weighted(metric: Rate, c: Counts) -> Floats:
    return np.asarray(np.average(metric.value(c), axis=-1, weights=c.tp + c.fn))


def _micro(metric: Rate, c: Counts) -> Floats:
    return metric.value(Counts(c.tp.sum(-1), c.fp.sum(-1), c.fn.sum(-1), c.tn.sum(-1), c.beta))


def _beyond_chance(c: Counts) -> tuple[Floats, Floats, Floats]:
    """Accuracy less that of chance, and each class's actual and predicted share."""
    actual, predicted = (share / share.sum(axis=-1, keepdims=True) for share in (c.tp + c.fn, c.tp + c.fp))
    return _micro(catalogue.recall, c) - (actual * predicted).sum(axis=-1), actual, predicted


def _mcc(c: Counts) -> Floats:
    """Gorodkin's (2004) generalisation."""
    gain, actual, predicted = _beyond_chance(c)
    spread = (1 - np.square(actual).sum(axis=-1)) * (1 - np.square(predicted).sum(axis=-1))
    return np.where(spread > 0, gain / np.sqrt(spread), np.nan)


def _kappa(c: Counts) -> Floats:
    gain, actual, predicted = _beyond_chance(c)
    return np.asarray(gain / (1 - (actual * predicted).sum(axis=-1)))
