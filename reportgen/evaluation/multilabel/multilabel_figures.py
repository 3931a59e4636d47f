"""One model's labels for a set of rows, and its figures over all of those labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from reportgen.evaluation.classification.binary_figures import results_of
from reportgen.evaluation.classification.binary_rows import PREDICTED, BinaryModel, BinaryRows, Cutoffs
from reportgen.evaluation.estimates import averaged_difference, averaged_estimate
from reportgen.predictions import Output, Predictions
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats.arrays import Flags
from reportgen.stats.class_averages import Averaged
from reportgen.stats.confusion_tables import counts_of
from reportgen.stats.label_averages import LabelDecisions, decision_keys, of_label_scores, ranking_keys
from reportgen.stats.metrics.registry import Registry
from reportgen.stats.sample import Population
from reportgen.stats.unseen_failure_bound import FailureBound

_OPPOSITES = {"fnr": "recall_micro", "fpr": "specificity_micro"}


def of_label(predictions: Predictions, position: int) -> Predictions:
    """Return one label's columns as binary predictions, without copying them."""
    outputs = {
        name: Output(
            None if output.score is None else output.score[:, position],
            output.scale,
            None if output.predicted is None else output.predicted[:, position],
        )
        for name, output in predictions.outputs.items()
    }
    classes = ("", predictions.classes[position])
    label = predictions.label[:, position]
    return replace(predictions, task="binary", classes=classes, label=label, outputs=outputs)


@dataclass(frozen=True)
class MultilabelModel:
    predictions: Predictions
    name: str
    metrics: Registry
    cutoffs: Sequence[Cutoffs]
    """The thresholds of each label. Every label has the same names."""

    @property
    def output(self) -> Output:
        return self.predictions.outputs[self.name]

    @property
    def label(self) -> Flags:
        return self.predictions.label.astype(np.bool_, copy=False)

    @cached_property
    def population(self) -> Population:
        """The rows in two classes, by whether they have any label, as that is how they are often sampled."""
        has_label, sample = np.asarray(self.label.any(axis=1)), self.predictions.sample
        if sample.weight is None:
            return Population(has_label, sample)
        decided = (flags for name in self.cutoffs[0] if (flags := self.flags(name)) is not None)
        is_separated = any(np.array_equal(flags.any(axis=1), has_label) for flags in decided)
        return Population(has_label, sample, is_separated=is_separated)

    def question(self, position: int) -> BinaryModel:
        return BinaryModel(
            BinaryRows.of(of_label(self.predictions, position), self.name), self.cutoffs[position]
        )

    def by_class(self) -> Iterator[BinaryModel]:
        return map(self.question, range(len(self.cutoffs)))

    def flags(self, name: str) -> Flags | None:
        """Return the labels given at the named threshold, or None if any label lacks that threshold."""
        given = np.empty(self.label.shape, np.bool_)
        for position, question in enumerate(self.by_class()):
            if (flags := question.flags(name)) is None:
                return None
            given[:, position] = flags
        return given

    def decisions(self, name: str) -> LabelDecisions | None:
        flags = self.flags(name)
        return None if flags is None else LabelDecisions(self.label, flags, self.predictions.sample)

    def of_scores(self) -> Iterator[tuple[str, Averaged]]:
        if self.output.score is not None:
            yield from of_label_scores(self.label, self.output.score, self.predictions.sample, self.metrics)


def _no_scores(metrics: Registry) -> Figures:
    return dict.fromkeys(ranking_keys(metrics), Estimate(note="no-scores"))


def _no_threshold(metrics: Registry) -> Figures:
    return dict.fromkeys(decision_keys(metrics), Estimate(note="no-threshold"))


def over_all_labels(model: MultilabelModel, beta: float) -> Results:
    """Return the figures over all labels.

    `positives` are cases with any label, and counts are summed over labels.
    """
    sample, population, metrics = model.predictions.sample, model.population, model.metrics
    positives, others = (sample.cases(population.label == side) for side in (True, False))
    overall = {"rows": Estimate(float(positives + others)), "positives": Estimate(float(positives))}
    overall |= _no_scores(metrics) | {
        key: averaged_estimate(metrics[key], found, population) for key, found in model.of_scores()
    }
    at = dict.fromkeys(model.cutoffs[0], _no_threshold(metrics))
    for name in at:
        if decisions := model.decisions(name):
            counts = counts_of(decisions.total.sum(axis=0))
            at[name] = {key: Estimate(float(getattr(counts, key))) for key in ("tp", "fp", "fn", "tn")} | {
                key: averaged_estimate(metrics[key], found, population)
                for key, found in decisions.averages(beta, metrics)
            }
    return _explained(overall, {name: _with_errors(figures, 1.0) for name, figures in at.items()}, metrics)


def differences_over_all_labels(ours: MultilabelModel, theirs: MultilabelModel, beta: float) -> Results:
    metrics = ours.metrics

    def paired(*sides: Iterator[tuple[str, Averaged]]) -> Figures:
        return {
            key: averaged_difference(metrics[key], first, second, theirs.population)
            for (key, first), (_, second) in zip(*sides, strict=False)
        }

    at = dict.fromkeys(ours.cutoffs[0], _no_threshold(metrics))
    for name in at:
        if (first := ours.decisions(name)) and (second := theirs.decisions(name)):
            at[name] = paired(first.averages(beta, metrics), second.averages(beta, metrics))
    at = {name: _with_errors(figures, 0.0) for name, figures in at.items()}
    return _explained(_no_scores(metrics) | paired(ours.of_scores(), theirs.of_scores()), at, metrics)


def failure_bound_over_all_labels(
    key: str, threshold: str | None, models: Sequence[MultilabelModel], beta: float
) -> FailureBound:
    def averaged(model: MultilabelModel) -> Averaged:
        decisions = model.decisions(threshold or PREDICTED) if key in decision_keys(model.metrics) else None
        averages = decisions.averages(beta, model.metrics) if decisions else model.of_scores()
        return dict(averages)[key]

    if key in _OPPOSITES:
        whole = 1.0 if len(models) == 1 else 0.0
        found = failure_bound_over_all_labels(_OPPOSITES[key], threshold, models, beta)
        low, high = found.ends()
        return FailureBound(whole - found.value, whole - high, whole - low)
    return reduce(Averaged.minus, map(averaged, models)).failure_bound(models[-1].population)


def _with_errors(figures: Figures, whole: float) -> Figures:
    """Add the pooled rates of misses and false alarms.

    `whole` is 1 for shares, and 0 for their differences.
    """

    def opposite(found: Estimate) -> Estimate:
        value, high, low = (
            None if end is None else whole - end for end in (found.value, found.low, found.high)
        )
        return Estimate(value, low, high, found.note)

    return figures | {key: opposite(figures[other]) for key, other in _OPPOSITES.items()}


def _explained(overall: Figures, at: dict[str, Figures], metrics: Registry) -> Results:
    """Return the figures as Results, blaming a label for each macro average that is undefined."""

    def with_reasons(figures: Figures) -> Figures:
        return {
            key: replace(found, note="undefined-label")
            if metrics[key].average == "macro" and found.note == metrics[key].undefined
            else found
            for key, found in figures.items()
        }

    return results_of(
        with_reasons(overall), {name: with_reasons(figures) for name, figures in at.items()}, metrics
    )
