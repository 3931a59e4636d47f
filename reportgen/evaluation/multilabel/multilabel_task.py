"""The Task for cases that can have any number of labels, with each label's thresholds and the findings."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.errors import listed, quoted, suggestion
from reportgen.evaluation.binary.binary_task import BinaryTask
from reportgen.evaluation.classification import thresholds
from reportgen.evaluation.classification.binary_figures import binary_failure_bound, denominator
from reportgen.evaluation.classification.binary_rows import PREDICTED
from reportgen.evaluation.classification.classifier_findings import about_champion, about_threshold
from reportgen.evaluation.classification.per_class import (
    differences_by_class,
    measure_by_class,
    unknown_class,
    weakest_curves,
)
from reportgen.evaluation.classification.thresholds import Wanted, of_class
from reportgen.evaluation.multilabel.multilabel_figures import (
    MultilabelModel,
    differences_over_all_labels,
    failure_bound_over_all_labels,
    of_label,
    over_all_labels,
)
from reportgen.evaluation.profile import MonitoredOutput
from reportgen.evaluation.row_errors import Errors
from reportgen.evaluation.task import FEW_CASES
from reportgen.evaluation.tuning_data import tuning_rows
from reportgen.findings import about_model, about_multilabel
from reportgen.findings.kind import Kind
from reportgen.predictions import CANDIDATE, CHAMPION, USUAL_CUTS, Inputs, Output, Predictions
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Multilabel, Report
from reportgen.settings.criteria import EVERY_CLASS, GateSettings, Rule
from reportgen.settings.model import threshold_name
from reportgen.stats.label_averages import decision_keys, ranking_keys
from reportgen.stats.unseen_failure_bound import FailureBound

_POINTS_KEPT = 4_000


class MultilabelTask:
    options = ("thresholds", "tuning", "beta", "operating")
    group_metrics: Sequence[str] = ("recall_micro", "roc_auc_micro")
    ranking_metrics: Sequence[str] = ("average_precision_macro", "average_precision_micro", "f1_micro")

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._labels, self._beta = inputs, inputs.test.classes, inputs.settings.beta
        self.metrics = inputs.metrics.for_task("multilabel")
        cut, is_own = USUAL_CUTS.get(inputs.test.candidate.scale), thresholds.judges_own_decisions(inputs)
        usual = {} if cut is None else {threshold_name(cut): cut}
        self.thresholds: thresholds.Wanted = inputs.settings.thresholds or usual
        self._each = [
            BinaryTask(_inputs_of_label(inputs, self.thresholds, n), on_own_decisions=is_own)
            for n in range(len(self._labels))
        ]
        self.operating = self._each[0].operating
        self.tables_per_group = len(self._labels) * max(len(self.thresholds), 1)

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
        yield from unknown_class(gate, self._labels, "label")
        yield from self._each[0].missing_threshold(gate)

    def model(self, name: str) -> MultilabelModel:
        return MultilabelModel(
            self._inputs.test, name, self.metrics, [task.model(name).cutoffs for task in self._each]
        )

    def within(self, model: MultilabelModel, part: Predictions) -> MultilabelModel:
        return replace(model, predictions=part)

    def measure(self, models: Iterable[MultilabelModel]) -> list[Results]:
        return measure_by_class(
            models, partial(over_all_labels, beta=self._beta), self._labels, self._beta, self.metrics
        )

    def differences(self, pairs: Iterable[tuple[MultilabelModel, MultilabelModel]]) -> list[Results]:
        over_all = partial(differences_over_all_labels, beta=self._beta)
        return differences_by_class(pairs, over_all, self._labels, self._beta, self.metrics)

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
            for label, task, question in zip(self._labels, self._each, model.by_class(), strict=True)
            for output in task.monitored_outputs(question)
        ]

    def failure_bound(
        self, gate: Gate, class_name: str | None, models: list[MultilabelModel]
    ) -> FailureBound:
        if class_name is None:
            return failure_bound_over_all_labels(gate.metric, gate.threshold, models, self._beta)
        at = self._labels.index(class_name)
        questions = [model.question(at) for model in models]
        return binary_failure_bound(self.metrics[gate.metric], gate.threshold, questions, self._beta)

    def against_pass(self, gate: Gate, results: Results, models: list[MultilabelModel]) -> str | None:
        return self._each[0].against_pass(gate, results, [model.question(0) for model in models])

    def made_up_outputs(self, model: MultilabelModel, rows: Predictions, *, is_right: bool) -> list[Output]:
        scores, scales, labels, _ = zip(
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

        Over all labels, cases are rows and weight is of labels.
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
        points = min(100, max(20, _POINTS_KEPT // len(self._labels)))
        curves = weakest_curves(results, lambda at: model.question(at).rows, len(self._labels), points)
        cases = {name: each.overall["positives"].value or 0.0 for name, each in results.classes.items()}
        rare = tuple(name for name in cases if cases[name] < FEW_CASES)
        return {
            "thresholds": thresholds.as_asked(self.thresholds, self._inputs),
            "baselines": {"nothing": nothing},
            "multilabel": Multilabel(curves=curves, rare=rare),
        }

    def comparison(
        self, candidate: MultilabelModel, champion: MultilabelModel, results: Results
    ) -> dict[str, Any]:
        return {}

    def findings(self, report: Report, candidate: MultilabelModel) -> Iterator[Finding]:
        lacks_tuning = bool(self._inputs.tuning) and tuning_rows(self._inputs, CHAMPION) is None
        yield from _multilabel_findings(report, champion_tuned_on_test=lacks_tuning)
        yield from self._each[0].about_assumed_cut()

    def methods(self) -> dict[str, bool]:
        return self._each[0].methods() | {
            "published-labels": True,
            "recalibration": False,
            "floors": any(task.methods()["floors"] for task in self._each),
        }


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

    yield from of_labels(about_multilabel.SCORES_INVERTED, _is_inverted)
    pooled = report.candidate.overall["roc_auc_micro"].value
    if pooled is not None and pooled <= 0.5 and not any(map(_has_skill, labels.values())):
        yield about_model.NO_SKILL()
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
        about_multilabel.NEVER_FOUND, lambda figures: figures.get("recall", Estimate()).value == 0
    )
    yield from of_labels(about_multilabel.UNTESTED, lambda figures: _cases(figures) == 0)
    yield from of_labels(about_multilabel.RARE, lambda figures: 0 < _cases(figures) < FEW_CASES)


def _cases(figures: Figures) -> float:
    return figures["positives"].value or 0.0


def _is_inverted(figures: Figures) -> bool:
    """Tell whether a label's score is clearly inverted.

    Among hundreds, a rare one falls below 0.5 by luck.
    """
    auc = figures["roc_auc"]
    return _cases(figures) >= FEW_CASES and (auc.high or 1.0) < 0.5 and (auc.value or 0.0) <= 0.4


def _has_skill(figures: Figures) -> bool:
    return (figures["roc_auc"].low or 0.0) > 0.5
