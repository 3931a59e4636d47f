"""Multiclass metrics of the order of the scores."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.stats import catalogue
from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.averaged import NO_VALUE, Averaged
from reportgen.stats.cores import meanwhile
from reportgen.stats.metric import Influence, OfRanking, Tally
from reportgen.stats.pooled import Pooled
from reportgen.stats.ranking import Ranking, by_slot
from reportgen.stats.sample import Sample

RANKING_METRICS = tuple(m for m in catalogue.METRICS.values() if m.averaged and isinstance(m, OfRanking))


def of_scores(label: Indices, score: Floats, sample: Sample) -> Iterator[tuple[str, Averaged]]:
    """Every averaged metric of the scores (rows by classes)."""
    classes = score.shape[1]
    class_mass = np.bincount(label, sample.mass, classes).astype(np.float64)
    scores = Pooled(label, score, sample)
    tally = meanwhile(scores.tally, score.size)
    by_class = _by_class(label, score, sample, class_mass) if class_mass.all() else {}
    pooled = of_pooled(scores, tally())
    for metric in RANKING_METRICS:
        for key in (f"{metric.key}_macro", f"{metric.key}_weighted"):
            yield key, by_class.get(key, NO_VALUE)
        micro = pooled[metric.key]
        yield f"{metric.key}_micro", micro._replace(steps=micro.steps.sum(keepdims=True))
    yield "roc_auc_ovo", by_class.get("roc_auc_ovo", NO_VALUE)


def of_pooled(pooled: Pooled, tally: Tally) -> dict[str, Averaged]:
    """Each metric of all scores as one ranking, with a case's influence through all its scores."""
    found = [metric.compute(tally) for metric in RANKING_METRICS]
    of_cases = pooled.influence_of_rows(found)
    return {
        metric.key: _averaged(one, of_rows)
        for metric, one, of_rows in zip(RANKING_METRICS, found, of_cases, strict=True)
    }


def of_ranking(metric: OfRanking, ranking: Ranking) -> Averaged:
    found = metric.compute(ranking.tallies[0])
    return _averaged(found, ranking.influence_of_rows(found))


def _averaged(found: Influence, of_rows: Floats) -> Averaged:
    """Its steps are a negative's and a positive's."""
    return Averaged(found.value, of_rows, np.array([np.ptp(found.negative), np.ptp(found.positive)]))


def _steps(by_class: Floats) -> Floats:
    """A case can rank last in its own class, and first in the other class where that does most harm."""
    return np.asarray(by_class[:, 1] + by_class[:, 0].max())


def _by_class(label: Indices, score: Floats, sample: Sample, class_mass: Floats) -> dict[str, Averaged]:
    classes, mass = len(class_mass), float(class_mass.sum())
    weight = np.ones(len(label)) if sample.mass is None else sample.mass
    shares = np.stack([np.full(classes, 1 / classes), class_mass / mass])
    means = _MeansOverClasses(RANKING_METRICS, weight, shares)
    # Hand and Till's (2001) measure is one against the rest, once every class is given the same weight.
    pairs = _MeansOverClasses([catalogue.roc_auc], weight / class_mass[label], shares[:1])
    members = np.split(np.argsort(label, kind="stable"), np.cumsum(np.bincount(label))[:-1])
    for position, own in enumerate(members):
        scores = np.ascontiguousarray(score[:, position])
        # Among many classes, most rows score below all of a class's own, and so share its lowest bin.
        rows = np.flatnonzero(scores >= scores[own].min())
        ranking = Ranking(label[rows] == position, scores[rows], Sample())
        means.add(position, ranking, rows)
        pairs.add(position, ranking, rows)
    averages = {"roc_auc_ovo": _with_fixed_class_weights(next(pairs.averages(0)), label, weight, class_mass)}
    for at, metric in enumerate(RANKING_METRICS):
        macro, weighted = means.averages(at)
        # A row also shifts the weights of the weighted average towards its own class.
        shift = (means.values[at, label] - weighted.value) / mass
        averages[f"{metric.key}_macro"] = macro
        averages[f"{metric.key}_weighted"] = weighted._replace(influence=weighted.influence + shift)
    return averages


class _MeansOverClasses:
    """Of metrics of each class against the rest: for each metric, one mean for each row of `shares`."""

    def __init__(self, metrics: Sequence[OfRanking], weight: Floats, shares: Floats) -> None:
        self._metrics, self._weight, self._total, self._shares = metrics, weight, weight.sum(), shares
        classes = shares.shape[1]
        self.values, self._if_lowest = np.zeros((2, len(metrics), classes))
        self._steps = np.zeros((len(metrics), classes, 2))
        self._beyond_lowest = np.zeros((len(metrics), len(shares), len(weight)))

    def add(self, position: int, ranking: Ranking, rows: Indices) -> None:
        """A class's ranking of these rows. The others are negatives below them all."""
        weight = self._weight[rows]
        tally = ranking.tally_under(weight)
        tally.negative[-1] = max(self._total - weight.sum(), 0.0)
        for at, metric in enumerate(self._metrics):
            found = metric.compute(tally)
            table = by_slot(found)
            self.values[at, position], self._if_lowest[at, position] = found.value, table[0]
            self._steps[at, position] = np.ptp(table.reshape(2, -1), axis=1)
            influence = (table - table[0]).take(ranking.slots)
            for total, share in zip(self._beyond_lowest[at], self._shares[:, position], strict=True):
                np.add.at(total, rows, share * influence)

    def averages(self, at: int) -> Iterator[Averaged]:
        """Of the metric at this place."""
        for share, beyond in zip(self._shares, self._beyond_lowest[at], strict=True):
            steps = _steps(share[:, None] * self._steps[at])
            yield Averaged(float(share @ self.values[at]), beyond + share @ self._if_lowest[at], steps)


def _with_fixed_class_weights(mean: Averaged, label: Indices, weight: Floats, class_mass: Floats) -> Averaged:
    """Every class weighs one, so a row moves the value only against its own class's mean."""
    influence = mean.influence / class_mass[label]
    influence -= (np.bincount(label, influence * weight, len(class_mass)) / class_mass)[label]
    return Averaged(mean.value, influence, mean.steps / class_mass)
