"""The figures over all labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

from reportgen.evaluation.binary.batch import results_of
from reportgen.evaluation.binary.rows import PREDICTED
from reportgen.evaluation.estimates import averaged_difference, averaged_estimate
from reportgen.evaluation.multilabel.rows import MultilabelModel
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats.averaged import Averaged
from reportgen.stats.averaged_labels import DECISION_KEYS, RANKING_KEYS
from reportgen.stats.catalogue import split_key
from reportgen.stats.cells import counts_of
from reportgen.stats.exposure import Exposure

_NO_SCORES = dict.fromkeys(RANKING_KEYS, Estimate(note="no-scores"))
_NO_THRESHOLD = dict.fromkeys(DECISION_KEYS, Estimate(note="no-threshold"))
_OPPOSITES = {"fnr": "recall_micro", "fpr": "specificity_micro"}


def over_all_labels(model: MultilabelModel, beta: float) -> Results:
    """`positives` are the cases with any label. The four counts are summed over the labels."""
    sample, population = model.predictions.sample, model.population
    positives, others = (sample.cases(population.label == side) for side in (True, False))
    overall = {"rows": Estimate(float(positives + others)), "positives": Estimate(float(positives))}
    overall |= _NO_SCORES | {
        key: averaged_estimate(key, found, population) for key, found in model.of_scores()
    }
    at = dict.fromkeys(model.cutoffs[0], _NO_THRESHOLD)
    for name in at:
        if decisions := model.decisions(name):
            counts = counts_of(decisions.total.sum(axis=0))
            at[name] = {key: Estimate(float(getattr(counts, key))) for key in ("tp", "fp", "fn", "tn")} | {
                key: averaged_estimate(key, found, population) for key, found in decisions.averages(beta)
            }
    return _explained(overall, {name: _with_errors(figures, 1.0) for name, figures in at.items()})


def differences_over_all_labels(ours: MultilabelModel, theirs: MultilabelModel, beta: float) -> Results:
    def paired(*sides: Iterator[tuple[str, Averaged]]) -> Figures:
        return {
            key: averaged_difference(key, first, second, theirs.population)
            for (key, first), (_, second) in zip(*sides, strict=False)
        }

    at = dict.fromkeys(ours.cutoffs[0], _NO_THRESHOLD)
    for name in at:
        if (first := ours.decisions(name)) and (second := theirs.decisions(name)):
            at[name] = paired(first.averages(beta), second.averages(beta))
    at = {name: _with_errors(figures, 0.0) for name, figures in at.items()}
    return _explained(_NO_SCORES | paired(ours.of_scores(), theirs.of_scores()), at)


def exposure_over_all_labels(
    key: str, threshold: str | None, models: Sequence[MultilabelModel], beta: float
) -> Exposure:
    def averaged(model: MultilabelModel) -> Averaged:
        decisions = model.decisions(threshold or PREDICTED) if key in DECISION_KEYS else None
        averages = decisions.averages(beta) if decisions else model.of_scores()
        return dict(averages)[key]

    if key in _OPPOSITES:
        whole = 1.0 if len(models) == 1 else 0.0
        found = exposure_over_all_labels(_OPPOSITES[key], threshold, models, beta)
        low, high = found.ends()
        return Exposure(whole - found.value, whole - high, whole - low)
    return reduce(Averaged.minus, map(averaged, models)).exposure(models[-1].population)


def _with_errors(figures: Figures, whole: float) -> Figures:
    """The pooled rates of misses and false alarms. `whole` is 1 for shares, and 0 for their differences."""

    def opposite(found: Estimate) -> Estimate:
        value, high, low = (
            None if end is None else whole - end for end in (found.value, found.low, found.high)
        )
        return Estimate(value, low, high, found.note)

    return figures | {key: opposite(figures[other]) for key, other in _OPPOSITES.items()}


def _explained(overall: Figures, at: dict[str, Figures]) -> Results:
    def with_reasons(figures: Figures) -> Figures:
        return {
            key: replace(found, note="undefined-label")
            if split_key(key)[1] == "macro" and found.note == split_key(key)[0].undefined
            else found
            for key, found in figures.items()
        }

    return results_of(with_reasons(overall), {name: with_reasons(figures) for name, figures in at.items()})
