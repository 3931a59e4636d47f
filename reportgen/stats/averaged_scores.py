"""Multiclass metrics of the order of the scores."""

from collections.abc import Iterator

import numpy as np

from reportgen.stats import catalogue
from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.averaged import NO_VALUE, Averaged
from reportgen.stats.metric import OfRanking
from reportgen.stats.ranking import Ranking
from reportgen.stats.sample import Sample, times

RANKING_METRICS = tuple(m for m in catalogue.METRICS.values() if m.averaged and isinstance(m, OfRanking))


def of_scores(label: Indices, score: Floats, sample: Sample) -> Iterator[tuple[str, Averaged]]:
    """Every averaged metric of the scores (rows by classes)."""
    classes = score.shape[1]
    class_mass = np.bincount(label, sample.mass, classes).astype(np.float64)
    complete = bool(class_mass.all())
    by_class = _by_class(label, score, sample, class_mass) if complete else {}
    pooled = pooled_ranking(label[:, None] == np.arange(classes), score, sample)
    for metric in RANKING_METRICS:
        for average in ("macro", "weighted"):
            yield f"{metric.key}_{average}", by_class.get((metric.key, average), NO_VALUE)
        value, influence, steps = of_ranking(metric, pooled)[:3]
        yield (
            f"{metric.key}_micro",
            Averaged(value, influence.reshape(-1, classes).sum(axis=1), steps.sum(keepdims=True)),
        )
    yield "roc_auc_ovo", _one_against_one(label, score, sample, class_mass) if complete else NO_VALUE


def pooled_ranking(is_true: Flags, score: Floats, sample: Sample) -> Ranking:
    """Every row's score for every class, as one ranking."""
    repeated = Sample(weight=None if sample.mass is None else sample.mass.repeat(score.shape[1]))
    return Ranking(is_true.ravel(), score.ravel(), repeated)


def of_ranking(metric: OfRanking, ranking: Ranking) -> Averaged:
    """Its steps are a negative's and a positive's."""
    value, positive, negative = influence = metric.compute(ranking.tallies[0])
    return Averaged(
        value, ranking.influence_of_rows(influence), np.array([np.ptp(negative), np.ptp(positive)])
    )


def _steps(by_class: Floats) -> Floats:
    """A case can rank last in its own class, and first in the other class where that does most harm."""
    return np.asarray(by_class[:, 1] + by_class[:, 0].max())


def _by_class(
    label: Indices, score: Floats, sample: Sample, class_mass: Floats
) -> dict[tuple[str, str], Averaged]:
    metrics, classes, mass = RANKING_METRICS, len(class_mass), float(class_mass.sum())
    shares = np.stack([np.full(classes, 1 / classes), class_mass / mass])
    values, steps = np.empty((len(metrics), classes)), np.empty((len(metrics), classes, 2))
    influences = np.zeros((len(metrics), len(shares), len(label)))
    for position in range(classes):
        ranking = Ranking(label == position, np.ascontiguousarray(score[:, position]), sample)
        for index, metric in enumerate(metrics):
            values[index, position], influence, steps[index, position] = of_ranking(metric, ranking)[:3]
            influences[index] += shares[:, position, None] * influence
    averages = {}
    for metric, per_class, step, (macro, weighted) in zip(metrics, values, steps, influences, strict=True):
        macro_steps, weighted_steps = (_steps(share[:, None] * step) for share in shares)
        macro_value, weighted_value = (float(value) for value in shares @ per_class)
        # A row also shifts the weights of the weighted average towards its own class.
        weighted = weighted + (per_class[label] - weighted_value) / mass
        averages[metric.key, "macro"] = Averaged(macro_value, macro, macro_steps)
        averages[metric.key, "weighted"] = Averaged(weighted_value, weighted, weighted_steps)
    return averages


def _one_against_one(label: Indices, score: Floats, sample: Sample, class_mass: Floats) -> Averaged:
    """Hand and Till's (2001) measure: one against the rest, once every class is given the same weight."""
    classes = len(class_mass)
    balance = 1 / class_mass[label]
    balanced = Sample(weight=times(balance, sample.mass))
    value, influence, steps = 0.0, np.zeros(len(label)), np.empty((classes, 2))
    for position in range(classes):
        ranking = Ranking(label == position, np.ascontiguousarray(score[:, position]), balanced)
        one = of_ranking(catalogue.roc_auc, ranking)
        value += one.value / classes
        steps[position] = one.steps / classes
        influence += one.influence * balance / classes
    # The classes' weights are fixed here, so a row moves the value only against its own class's mean.
    influence -= (np.bincount(label, times(influence, sample.mass), classes) / class_mass)[label]
    return Averaged(value, influence, _steps(steps) / class_mass)
