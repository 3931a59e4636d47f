"""Metrics over all labels, when a row can have several. Arrays are rows by labels.

The labels of one row are dependent, so the row is the unit of evidence: its influences are summed over its
labels, as in Rao and Scott's (1992) variance for clustered yes-or-no data.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.class_averages import NO_VALUE, Averaged, of_pooled, of_ranking, share_of_rows
from reportgen.stats.confusion_tables import counts_of
from reportgen.stats.metrics.metric_kinds import OfRanking, Rate
from reportgen.stats.metrics.registry import Registry
from reportgen.stats.ranking import Pooled, Ranking
from reportgen.stats.sample import Sample

_AVERAGES = ("macro", "micro")


def decision_keys(metrics: Registry) -> list[str]:
    """Return the keys of the figures over all labels that depend on the decisions."""
    return [
        "hamming_loss",
        "exact_match",
        *(f"{m.key}_{name}" for m in metrics.averaged(Rate) for name in _AVERAGES),
    ]


def ranking_keys(metrics: Registry) -> list[str]:
    """Return the keys of the figures over all labels that depend on the order of the scores."""
    return [f"{m.key}_{name}" for m in metrics.averaged(OfRanking) for name in _AVERAGES]


class LabelDecisions:
    """The labels that a model gave each row, beside the true ones."""

    def __init__(self, label: Flags, flags: Flags, sample: Sample) -> None:
        self._label, self._flags, self._sample = label, flags, sample
        self._cells = (~label & ~flags, ~label & flags, label & ~flags, label & flags)

    @cached_property
    def total(self) -> Floats:
        """The four cells of each label's confusion table."""
        return self._summed(self._sample.mass)

    def averages(self, beta: float, metrics: Registry) -> Iterator[tuple[str, Averaged]]:
        """Yield each figure of the decisions by its key, in the order of `decision_keys`."""
        yield "hamming_loss", self._average(metrics.as_kind("error_rate", Rate), beta, is_pooled=True)
        is_right = (self._label == self._flags).all(axis=1)
        yield "exact_match", share_of_rows(is_right, np.ones_like(is_right), self._sample)
        for metric in metrics.averaged(Rate):
            for name in _AVERAGES:
                yield f"{metric.key}_{name}", self._average(metric, beta, is_pooled=name == "micro")

    def _average(self, metric: Rate, beta: float, *, is_pooled: bool) -> Averaged:
        hits, others = metric.compute(counts_of(np.eye(4), beta))
        in_base, labels = hits + others, len(self.total)
        total = np.broadcast_to(self.total.mean(axis=0), self.total.shape) if is_pooled else self.total
        base = (total @ in_base)[:, None]
        if not base.all():
            return NO_VALUE
        values = (total @ hits)[:, None] / base
        gradient = (hits - values * in_base) / base / labels
        influence = np.sum([np.einsum("ij,j", cell, gradient[:, n]) for n, cell in enumerate(self._cells)], 0)
        false_alarm, miss = np.abs(gradient[:, [0, 3]] - gradient[:, [1, 2]]).T
        return Averaged(
            float(values.mean()),
            influence,
            _steps(false_alarm, miss, *self._most),
            is_share=is_pooled,
            if_independent=float(np.sum(self._square * gradient**2)),
            # Each label's rate is a ratio of two sums, and this is its bias to the first order.
            bias=0.0 if is_pooled else -float(np.sum(self._square * gradient * in_base / base)),
        )

    @cached_property
    def _most(self) -> tuple[int, int]:
        return _most_in_a_row(self._flags), _most_in_a_row(self._label)

    @cached_property
    def _square(self) -> Floats:
        return self.total if self._sample.weight is None else self._summed(self._sample.square)

    def _summed(self, per_row: Floats | None) -> Floats:
        sums = [
            cell.sum(axis=0) if per_row is None else np.einsum("i,ij", per_row, cell) for cell in self._cells
        ]
        return np.stack(sums, axis=-1).astype(np.float64)


def of_label_scores(
    label: Flags, score: Floats, sample: Sample, metrics: Registry
) -> Iterator[tuple[str, Averaged]]:
    """Yield each figure of the scores by its key, in the order of `ranking_keys`."""
    labels, most, rankings = label.shape[1], _most_in_a_row(label), metrics.averaged(OfRanking)
    has_both = label.any(axis=0) & ~label.all(axis=0)
    macro = _macro(label, score, sample, most, rankings) if has_both.all() else {}
    pooled = of_pooled(Pooled(label, score, sample), rankings) if label.any() and not label.all() else {}
    for metric in rankings:
        yield f"{metric.key}_macro", macro.get(metric.key, NO_VALUE)
        micro = NO_VALUE
        if found := pooled.get(metric.key):
            false_alarm, miss = found.steps[:, None].repeat(labels, axis=1)
            micro = found._replace(steps=_steps(false_alarm, miss, most, most))
        yield f"{metric.key}_micro", micro


def _macro(
    label: Flags, score: Floats, sample: Sample, most: int, rankings: Sequence[OfRanking]
) -> dict[str, Averaged]:
    (rows, labels), metrics = label.shape, len(rankings)
    values, biases = np.zeros((2, metrics))
    influences, steps = np.zeros((metrics, rows)), np.empty((metrics, 2, labels))
    for at in range(labels):
        ranking = Ranking(np.ascontiguousarray(label[:, at]), np.ascontiguousarray(score[:, at]), sample)
        for n, metric in enumerate(rankings):
            found = of_ranking(metric, ranking)
            values[n] += found.value
            influences[n] += found.influence
            steps[n, :, at] = found.steps
            biases[n] += found.bias
    return {
        metric.key: Averaged(
            float(values[n] / labels),
            influences[n] / labels,
            _steps(steps[n, 0], steps[n, 1], most, most) / labels,
            bias=float(biases[n] / labels),
        )
        for n, metric in enumerate(rankings)
    }


def _most_in_a_row(flags: Flags) -> int:
    return max(int(np.count_nonzero(flags, axis=1).max()), 1)


def _steps(false_alarm: Floats, miss: Floats, most_given: int, most_true: int) -> Floats:
    """Return how far an unseen row could move a figure: first one with no true label, then one with some.

    Such a row is taken to be wrong throughout, on the labels where that does most harm, and to have as many
    labels as the fullest row that was seen.
    """
    alarms, misses = np.sort(false_alarm)[-most_given:].sum(), np.sort(miss)[-most_true:].sum()
    return np.array([alarms, min(alarms + misses, np.maximum(false_alarm, miss).sum())])
