"""Multiclass metrics of the order of the scores."""

from collections.abc import Iterator

import numpy as np

from reportgen.stats import catalogue
from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.averaged import NO_VALUE, Averaged
from reportgen.stats.metric import Influence, OfRanking
from reportgen.stats.ranking import Ranking
from reportgen.stats.sample import Sample, times

RANKING_METRICS = tuple(m for m in catalogue.METRICS.values() if m.averaged and isinstance(m, OfRanking))


def of_scores(label: Indices, score: Floats, sample: Sample) -> Iterator[tuple[str, Averaged]]:
    """Every averaged metric of the scores (rows by classes)."""
    classes = score.shape[1]
    class_mass = np.bincount(label, sample.mass, classes).astype(np.float64)
    by_class = _by_class(label, score, sample, class_mass) if class_mass.all() else {}
    pooled = of_pooled(label[:, None] == np.arange(classes), score, sample)
    for metric in RANKING_METRICS:
        for key in (f"{metric.key}_macro", f"{metric.key}_weighted"):
            yield key, by_class.get(key, NO_VALUE)
        micro = pooled[metric.key]
        yield f"{metric.key}_micro", micro._replace(steps=micro.steps.sum(keepdims=True))
    yield "roc_auc_ovo", by_class.get("roc_auc_ovo", NO_VALUE)


def pooled_ranking(is_true: Flags, score: Floats, sample: Sample) -> Ranking:
    """Every row's score for every class, as one ranking."""
    repeated = Sample(weight=None if sample.mass is None else sample.mass.repeat(score.shape[1]))
    return Ranking(is_true.ravel(), score.ravel(), repeated)


def of_pooled(is_true: Flags, score: Floats, sample: Sample) -> dict[str, Averaged]:
    """Each metric of that ranking, with a case's influence through all its scores."""
    ranking = pooled_ranking(is_true, score, sample)
    found = [metric.compute(ranking.tallies[0]) for metric in RANKING_METRICS]
    of_cases = ranking.influence_of_runs(found, score.shape[1])
    return {
        metric.key: _averaged(one, of_rows)
        for metric, one, of_rows in zip(RANKING_METRICS, found, of_cases, strict=True)
    }


def of_ranking(metric: OfRanking, ranking: Ranking, weight: Floats | None = None) -> Averaged:
    found = metric.compute(ranking.tallies[0] if weight is None else ranking.tally_under(weight))
    return _averaged(found, ranking.influence_of_rows(found))


def _averaged(found: Influence, of_rows: Floats) -> Averaged:
    """Its steps are a negative's and a positive's."""
    return Averaged(found.value, of_rows, np.array([np.ptp(found.negative), np.ptp(found.positive)]))


def _steps(by_class: Floats) -> Floats:
    """A case can rank last in its own class, and first in the other class where that does most harm."""
    return np.asarray(by_class[:, 1] + by_class[:, 0].max())


def _by_class(label: Indices, score: Floats, sample: Sample, class_mass: Floats) -> dict[str, Averaged]:
    metrics, classes, mass = RANKING_METRICS, len(class_mass), float(class_mass.sum())
    shares = np.stack([np.full(classes, 1 / classes), class_mass / mass])
    values, steps = np.empty((len(metrics), classes)), np.empty((len(metrics), classes, 2))
    influences = np.zeros((len(metrics), len(shares), len(label)))
    pairs = _OneAgainstOne(label, sample, class_mass)
    for position in range(classes):
        ranking = Ranking(label == position, np.ascontiguousarray(score[:, position]), sample)
        pairs.add(ranking)
        for index, metric in enumerate(metrics):
            values[index, position], influence, steps[index, position] = of_ranking(metric, ranking)[:3]
            influences[index] += shares[:, position, None] * influence
    averages = {"roc_auc_ovo": pairs.mean()}
    for metric, per_class, step, (macro, weighted) in zip(metrics, values, steps, influences, strict=True):
        macro_steps, weighted_steps = (_steps(share[:, None] * step) for share in shares)
        macro_value, weighted_value = (float(value) for value in shares @ per_class)
        # A row also shifts the weights of the weighted average towards its own class.
        weighted = weighted + (per_class[label] - weighted_value) / mass
        averages[f"{metric.key}_macro"] = Averaged(macro_value, macro, macro_steps)
        averages[f"{metric.key}_weighted"] = Averaged(weighted_value, weighted, weighted_steps)
    return averages


class _OneAgainstOne:
    """Hand and Till's (2001) measure: one against the rest, once every class is given the same weight."""

    def __init__(self, label: Indices, sample: Sample, class_mass: Floats) -> None:
        self._label, self._sample, self._class_mass = label, sample, class_mass
        self._balanced = times(1 / class_mass[label], sample.mass)
        self._total, self._influence = 0.0, np.zeros(len(label))
        self._steps: list[Floats] = []

    def add(self, of_class: Ranking) -> None:
        one = of_ranking(catalogue.roc_auc, of_class, self._balanced)
        self._total += one.value
        self._influence += one.influence
        self._steps.append(one.steps)

    def mean(self) -> Averaged:
        label, class_mass, classes = self._label, self._class_mass, len(self._class_mass)
        influence = self._influence / class_mass[label] / classes
        # The classes' weights are fixed here, so a row moves the value only against its own class's mean.
        influence -= (np.bincount(label, times(influence, self._sample.mass), classes) / class_mass)[label]
        return Averaged(
            self._total / classes, influence, _steps(np.array(self._steps) / classes) / class_mass
        )
