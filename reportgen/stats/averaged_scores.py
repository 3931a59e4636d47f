"""Multiclass metrics of the order of the scores."""

from collections.abc import Iterator

import numpy as np

from reportgen.stats import catalogue
from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.averaged import NO_VALUE, Averaged
from reportgen.stats.metric import OfRanking
from reportgen.stats.ranking import Ranking
from reportgen.stats.ranking_intervals import optimism
from reportgen.stats.sample import Sample, times


def of_scores(label: Indices, score: Floats, sample: Sample) -> Iterator[tuple[str, Averaged]]:
    """Every averaged metric of the scores (rows by classes)."""
    classes = score.shape[1]
    class_mass = np.bincount(label, sample.mass, classes).astype(np.float64)
    metrics = [m for m in catalogue.METRICS.values() if m.averaged and isinstance(m, OfRanking)]
    complete = bool(class_mass.all())
    by_class = _by_class(metrics, label, score, sample, class_mass) if complete else {}
    repeated = Sample(weight=None if sample.mass is None else sample.mass.repeat(classes))
    pooled = Ranking((label[:, None] == np.arange(classes)).ravel(), score.ravel(), repeated)
    for metric in metrics:
        for average in ("macro", "weighted"):
            yield f"{metric.key}_{average}", by_class.get((metric.key, average), NO_VALUE)
        value, influence, step, _ = _of_ranking(metric, pooled)
        yield f"{metric.key}_micro", Averaged(value, influence.reshape(-1, classes).sum(axis=1), step)
    yield "roc_auc_ovo", _one_against_one(label, score, sample, class_mass) if complete else NO_VALUE


def _macro_step(label: Indices, sample: Sample, class_mass: Floats) -> float:
    """One case moves a macro average most in the class that has the fewest, whatever they weigh."""
    unit = np.bincount(label, sample.square) / class_mass
    return float(np.max(unit / class_mass) / unit.max() / len(class_mass))


def _of_ranking(metric: OfRanking, ranking: Ranking) -> Averaged:
    tally = ranking.tallies[0]
    influence = metric.compute(tally)
    bias = 0.0 if metric.pairwise else optimism(ranking)
    return Averaged(
        influence.value, ranking.influence_of_rows(influence), float(1 / tally.positive.sum()), bias
    )


def _by_class(
    metrics: list[OfRanking], label: Indices, score: Floats, sample: Sample, class_mass: Floats
) -> dict[tuple[str, str], Averaged]:
    classes, mass = len(class_mass), float(class_mass.sum())
    shares = np.stack([np.full(classes, 1 / classes), class_mass / mass])
    values, biases = np.empty((2, len(metrics), classes))
    influences = np.zeros((len(metrics), len(shares), len(label)))
    for position in range(classes):
        ranking = Ranking(label == position, np.ascontiguousarray(score[:, position]), sample)
        for index, metric in enumerate(metrics):
            values[index, position], influence, _, biases[index, position] = _of_ranking(metric, ranking)
            influences[index] += shares[:, position, None] * influence
    averages = {}
    for metric, per_class, bias, (macro, weighted) in zip(metrics, values, biases, influences, strict=True):
        macro_bias, weighted_bias = (float(value) for value in shares @ bias)
        macro_value, weighted_value = (float(value) for value in shares @ per_class)
        # A row also shifts the weights of the weighted average towards its own class.
        weighted = weighted + (per_class[label] - weighted_value) / mass
        averages[metric.key, "macro"] = Averaged(
            macro_value, macro, _macro_step(label, sample, class_mass), macro_bias
        )
        averages[metric.key, "weighted"] = Averaged(weighted_value, weighted, 1 / mass, weighted_bias)
    return averages


def _one_against_one(label: Indices, score: Floats, sample: Sample, class_mass: Floats) -> Averaged:
    """Hand and Till's (2001) measure: one against the rest, once every class is given the same weight."""
    classes = len(class_mass)
    balance = 1 / class_mass[label]
    balanced = Sample(weight=times(balance, sample.mass))
    value, influence = 0.0, np.zeros(len(label))
    for position in range(classes):
        ranking = Ranking(label == position, np.ascontiguousarray(score[:, position]), balanced)
        one = _of_ranking(catalogue.roc_auc, ranking)
        value += one.value / classes
        influence += one.influence * balance / classes
    # The classes' weights are fixed here, so a row moves the value only against its own class's mean.
    influence -= (np.bincount(label, times(influence, sample.mass), classes) / class_mass)[label]
    return Averaged(value, influence, _macro_step(label, sample, class_mass))
