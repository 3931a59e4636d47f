"""The Task for several labels a case: each as a yes-or-no question, and the figures over all of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.errors import listed, quoted, suggestion
from reportgen.evaluation.binary import BinaryTask
from reportgen.evaluation.classification import thresholds
from reportgen.evaluation.classification.binary_figures import denominator, results_of
from reportgen.evaluation.classification.binary_rows import PREDICTED, BinaryModel, BinaryRows, Cutoffs
from reportgen.evaluation.classification.classifier_findings import (
    about_champion,
    about_skill,
    about_threshold,
    about_workload,
)
from reportgen.evaluation.classification.per_class import PerClassTask, weakest_curves
from reportgen.evaluation.classification.thresholds import Wanted, of_class
from reportgen.evaluation.estimates import averaged_figures
from reportgen.evaluation.profile import MonitoredOutput
from reportgen.evaluation.row_errors import Errors
from reportgen.evaluation.task import FEW_CASES
from reportgen.evaluation.tuning_data import tuning_rows
from reportgen.findings import about_model
from reportgen.findings.kind import Kind
from reportgen.predictions import CANDIDATE, CHAMPION, USUAL_CUTS, Inputs, Output, Predictions
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Multilabel, Report
from reportgen.settings.criteria import EVERY_CLASS, GateSettings, Rule
from reportgen.settings.model import threshold_name
from reportgen.stats.arrays import Flags
from reportgen.stats.class_averages import Averaged
from reportgen.stats.confusion_tables import counts_of
from reportgen.stats.label_averages import LabelDecisions, decision_keys, of_label_scores, ranking_keys
from reportgen.stats.metrics.registry import Registry
from reportgen.stats.sample import Population

_POINTS_KEPT = 4_000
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

    @cached_property
    def rarest(self) -> int:
        """The number of cases that have the rarest label."""
        return min(map(self.predictions.sample.cases, self.label.T))

    def question(self, position: int) -> BinaryModel:
        rows = BinaryRows.of(of_label(self.predictions, position), self.name)
        return BinaryModel(rows, self.cutoffs[position])

    def flags(self, name: str) -> Flags | None:
        """Return the labels given at the named threshold, or None if any label lacks that threshold."""
        given = np.empty(self.label.shape, np.bool_)
        for position in range(len(self.cutoffs)):
            if (flags := self.question(position).flags(name)) is None:
                return None
            given[:, position] = flags
        return given

    def decisions(self, name: str) -> LabelDecisions | None:
        flags = self.flags(name)
        return None if flags is None else LabelDecisions(self.label, flags, self.predictions.sample)

    def of_scores(self) -> Iterator[tuple[str, Averaged]]:
        if self.output.score is not None:
            yield from of_label_scores(self.label, self.output.score, self.predictions.sample, self.metrics)


class MultilabelTask(PerClassTask[MultilabelModel]):
    options = ("thresholds", "tuning", "beta", "operating")
    group_metrics: Sequence[str] = ("recall_micro", "roc_auc_micro")
    ranking_metrics: Sequence[str] = ("average_precision_macro", "average_precision_micro", "f1_micro")

    def __init__(self, inputs: Inputs) -> None:
        super().__init__(inputs)
        cut, is_own = USUAL_CUTS.get(inputs.test.candidate.scale), thresholds.judges_own_decisions(inputs)
        usual = {} if cut is None else {threshold_name(cut): cut}
        self.thresholds: thresholds.Wanted = inputs.settings.thresholds or usual
        self._each = [
            BinaryTask(_inputs_of_label(inputs, self.thresholds, n), on_own_decisions=is_own)
            for n in range(len(self._classes))
        ]
        self.operating = self._each[0].operating
        self.tables_per_group = len(self._classes) * max(len(self.thresholds), 1)

    def setting_problems(self) -> Iterator[str]:
        of_labels = dict.fromkeys(problem for task in self._each for problem in task.setting_problems())
        yield from thresholds.lacking_decisions(self._inputs)
        yield from list(_per_label_problems(self._inputs)) or of_labels

    def gate_problems(self, gate: GateSettings) -> Iterator[str]:
        key, metric = gate.metric, self.metrics[gate.metric]
        is_over_all = key in (*decision_keys(self.metrics), *ranking_keys(self.metrics))
        if not is_over_all and metric.average:
            base = metric.base_key
            yield f".metric: labels have no {metric.average} average. Use {base}_micro or {base}_macro."
        elif not is_over_all and gate.class_ is None:
            other = f"use {key}_micro or {key}_macro, or " if metric.averaged else ""
            yield f'.metric: {key} is per label: {other}add class: NAME, or class: "*" for every label.'
        elif is_over_all and gate.class_ is not None:
            yield f".class: {key} is over all labels. Remove class, or use a plain metric such as recall."
        yield from self._unknown_class(gate, "label")
        yield from self._each[0].missing_threshold(gate)

    def model(self, name: str) -> MultilabelModel:
        cutoffs = [task.model(name).cutoffs for task in self._each]
        return MultilabelModel(self._inputs.test, name, self.metrics, cutoffs)

    def within(self, model: MultilabelModel, part: Predictions) -> MultilabelModel:
        return replace(model, predictions=part)

    def over_all(self, models: Sequence[MultilabelModel]) -> Results:
        """Return the figures over all labels, where `positives` are the cases that have any label."""
        metrics, population, is_alone = self.metrics, models[-1].population, len(models) == 1
        overall = dict.fromkeys(ranking_keys(metrics), Estimate(note="no-scores"))
        overall |= averaged_figures(
            [model.of_scores() for model in models], metrics, population, models[-1].rarest
        )
        if is_alone:
            positives, others = (population.sample.cases(population.label == side) for side in (True, False))
            overall |= {"rows": Estimate(float(positives + others)), "positives": Estimate(float(positives))}
        at = {
            name: _with_errors(self._of_decisions(models, name), 1.0 if is_alone else 0.0)
            for name in models[0].cutoffs[0]
        }
        return _explained(overall, at, metrics)

    def _of_decisions(self, models: Sequence[MultilabelModel], threshold: str) -> Figures:
        """Return the averages at one threshold and, for one model, its counts summed over the labels."""
        sides = [decisions for model in models if (decisions := model.decisions(threshold))]
        if len(sides) < len(models):
            return dict.fromkeys(decision_keys(self.metrics), Estimate(note="no-threshold"))
        averages = [each.averages(self._beta, self.metrics) for each in sides]
        figures = averaged_figures(averages, self.metrics, models[-1].population, models[-1].rarest)
        if len(sides) == 1:
            counts = counts_of(sides[0].total.sum(axis=0))
            figures |= {key: Estimate(float(getattr(counts, key))) for key in ("tp", "fp", "fn", "tn")}
        return figures

    def errors(self, model: MultilabelModel) -> Mapping[str, Errors]:
        """Return each row's share of true labels missed, and of other labels given by mistake."""
        if (flags := model.flags(self.operating or PREDICTED)) is None:
            return {}
        wrong, errors = flags != model.label, {}
        for key, at_risk in (("fnr", model.label), ("fpr", ~model.label)):
            chances = at_risk.sum(axis=1)
            errors[key] = Errors((wrong & at_risk).sum(axis=1) / np.maximum(chances, 1), chances > 0)
        return errors

    def monitored_outputs(self, model: MultilabelModel) -> Sequence[MonitoredOutput]:
        return [
            output._replace(name=label)
            for label, task, question in zip(self._classes, self._each, self._questions(model), strict=True)
            for output in task.monitored_outputs(question)
        ]

    def against_pass(self, gate: Gate, results: Results, models: list[MultilabelModel]) -> str | None:
        return self._each[0].against_pass(gate, results, [model.question(0) for model in models])

    def made_up_outputs(self, model: MultilabelModel, rows: Predictions, *, is_right: bool) -> list[Output]:
        scores, scales, labels, *_ = zip(
            *(
                task.made_up_outputs(model.question(n), of_label(rows, n), is_right=is_right)[0]
                for n, task in enumerate(self._each)
            ),
            strict=True,
        )
        score, predicted = (None if each[0] is None else np.stack(each, axis=1) for each in (scores, labels))
        return [Output(score, scales[0], predicted)]

    def denominator(self, key: str, results: Results, threshold: str | None) -> tuple[float, float]:
        """Return the cases behind a metric and their weight.

        For a metric over all labels, the cases count each row once, and the weight counts each of its labels.
        """
        figures, metric = results.figures(threshold), self.metrics[key]
        if not results.classes:
            return denominator(metric, figures)
        rows, with_label = (figures[name].value or 0.0 for name in ("rows", "positives"))
        if key in ("fnr", "fpr"):
            return with_label if key == "fnr" else rows, denominator(metric, figures)[1]
        weight = denominator(metric, figures)[1] if metric.average and metric.at_threshold else np.nan
        return with_label if metric.average and metric.base_key != "specificity" else rows, weight

    def details(self, models: Mapping[str, MultilabelModel], results: Results) -> dict[str, Any]:
        model = models[CANDIDATE]
        has_label, mass = model.population.label, model.predictions.sample.mass
        prevalences = [each.overall["prevalence"].value or 0.0 for each in results.classes.values()]
        nothing = {
            "hamming_loss": Estimate(float(np.mean(prevalences))),
            "exact_match": Estimate(1 - float(np.average(has_label, weights=mass))),
        }
        points = min(100, max(20, _POINTS_KEPT // len(self._classes)))
        curves = weakest_curves(results, model, len(self._classes), points)
        cases = {name: each.overall["positives"].value or 0.0 for name, each in results.classes.items()}
        rare = tuple(name for name in cases if cases[name] < FEW_CASES)
        return {
            "thresholds": thresholds.as_asked(self.thresholds, self._inputs),
            "baselines": {"nothing": nothing},
            "multilabel": Multilabel(curves=curves, rare=rare),
        }

    def findings(self, report: Report, candidate: MultilabelModel) -> Iterator[Finding]:
        lacks_tuning = bool(self._inputs.tuning) and tuning_rows(self._inputs, CHAMPION) is None
        yield from _multilabel_findings(report, champion_tuned_on_test=lacks_tuning)
        yield from self._each[0].about_assumed_cut()

    def methods(self) -> dict[str, bool]:
        return self._each[0].methods() | {
            "published-labels": True,
            "exact-calibration": False,
            "floors": any(task.methods()["floors"] for task in self._each),
        }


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


def _inputs_of_label(inputs: Inputs, wanted: Wanted, position: int) -> Inputs:
    """Return the settings and the data of the binary question that one label is."""
    label, champion = inputs.test.classes[position], inputs.settings.champion

    def own(ask: float | Rule) -> float | Rule:
        if not isinstance(ask, Rule):
            return ask
        fixed = _value_for(label, ask.per_label)
        return ask.model_copy(update={"per_label": {}}) if fixed is None else fixed

    if champion:
        values = {name: _value_for(label, given) for name, given in champion.thresholds.items()}
        champion = champion.model_copy(update={"thresholds": values})
    thresholds = {name: own(ask) for name, ask in wanted.items()}
    return replace(
        of_class(inputs, position),
        settings=inputs.settings.model_copy(update={"thresholds": thresholds, "champion": champion}),
        test=of_label(inputs.test, position),
        tuning=inputs.tuning and of_label(inputs.tuning, position),
        own_tuning={name: of_label(rows, position) for name, rows in inputs.own_tuning.items()},
    )


def _per_label_problems(inputs: Inputs) -> Iterator[str]:
    labels, champion = inputs.test.classes, inputs.settings.champion
    for name, ask in inputs.settings.thresholds.items():
        if isinstance(ask, Rule) and ask.per_label:
            yield from _problems(f"thresholds.{name}.per_label", ask.per_label, labels, not ask.is_solved)
    for name, given in champion.thresholds.items() if champion else ():
        if isinstance(given, dict):
            yield from _problems(f"champion.thresholds.{name}", given, labels, True)


def _problems(key: str, values: Mapping[str, float], labels: Sequence[str], needs_all: bool) -> Iterator[str]:
    for name in values:
        if name not in (EVERY_CLASS, *labels):
            yield f"{key}: no label {quoted(name)}. {suggestion(name, labels)}"
    if needs_all and (unset := [label for label in labels if _value_for(label, values) is None]):
        yield f'{key}: no value for {listed(unset)}. Give each one, or "*" for all other labels.'


def _value_for(label: str, given: float | Mapping[str, float]) -> float | None:
    return given.get(label, given.get(EVERY_CLASS)) if isinstance(given, Mapping) else given


def _multilabel_findings(report: Report, *, champion_tuned_on_test: bool) -> Iterator[Finding]:
    labels = {name: results.figures(report.operating) for name, results in report.candidate.classes.items()}

    def of_labels(kind: Kind, holds: Callable[[Figures], bool]) -> Iterator[Finding]:
        """Yield one finding for all the labels that it holds for, with the commonest as its example."""
        if found := [name for name, figures in labels.items() if holds(figures)]:
            example = max(found, key=lambda name: _cases(labels[name]))
            yield kind(count=len(found), labels=len(labels), example=example)

    yield from of_labels(about_model.LABELS_INVERTED, _is_inverted)
    yield from about_skill(report)
    yield from about_workload(report)
    if report.candidate.figures(report.operating).get("f1_micro", Estimate()).value == 1:
        yield about_model.SUSPICIOUSLY_PERFECT()
    if not report.thresholds and "tp" not in report.candidate.overall:
        yield about_model.NO_THRESHOLD()
    for threshold in report.thresholds:
        yield from about_threshold(threshold, list(report.candidate.classes.values()))
        if report.comparison and report.data.champion_scale is not None:
            is_set = report.comparison.champion.at[threshold.name]["exact_match"].value is not None
            yield from about_champion(threshold, report, is_set=is_set, tuned_on_test=champion_tuned_on_test)
    yield from of_labels(
        about_model.LABELS_NEVER_FOUND, lambda figures: figures.get("recall", Estimate()).value == 0
    )
    yield from of_labels(about_model.LABELS_UNTESTED, lambda figures: _cases(figures) == 0)
    yield from of_labels(about_model.LABELS_RARE, lambda figures: 0 < _cases(figures) < FEW_CASES)


def _cases(figures: Figures) -> float:
    return figures["positives"].value or 0.0


def _is_inverted(figures: Figures) -> bool:
    """Tell whether a label's score is clearly inverted.

    The bar is high because, among hundreds of labels, some rare one has a ROC AUC under 0.5 by luck.
    """
    auc = figures["roc_auc"]
    return _cases(figures) >= FEW_CASES and (auc.high or 1.0) < 0.5 and (auc.value or 0.0) <= 0.4
