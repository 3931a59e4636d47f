"""The Task for three or more classes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from reportgen.evaluation.classification import classifier_findings, thresholds
from reportgen.evaluation.classification.binary_figures import binary_failure_bound, denominator
from reportgen.evaluation.classification.binary_rows import BinaryModel, Cutoffs
from reportgen.evaluation.classification.calibration import CALIBRATION_KEYS, calibration_of
from reportgen.evaluation.classification.per_class import (
    differences_by_class,
    measure_by_class,
    unknown_class,
)
from reportgen.evaluation.multiclass.multiclass_figures import (
    MulticlassRows,
    about_grid,
    confusions_and_curves,
    overall_differences,
    overall_failure_bound,
    overall_figures,
)
from reportgen.evaluation.profile import MonitoredOutput
from reportgen.evaluation.row_errors import Errors, usual_by_class
from reportgen.evaluation.task import FEW_CASES
from reportgen.evaluation.tuning_data import tuning_rows
from reportgen.findings import about_model
from reportgen.predictions import CANDIDATE, Inputs, Labels, Output, Predictions
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Report
from reportgen.settings.criteria import GateSettings, Rule
from reportgen.stats.metrics.metric_kinds import CountMetric, Loss
from reportgen.stats.unseen_failure_bound import FailureBound


class MulticlassModel(NamedTuple):
    rows: MulticlassRows
    cutoffs: Sequence[Cutoffs]
    name: str

    def by_class(self) -> Iterator[BinaryModel]:
        return map(BinaryModel, self.rows.questions(), self.cutoffs)


class MulticlassTask:
    options = ("thresholds", "tuning", "beta", "abstain_below")
    operating: str | None = None
    group_metrics: Sequence[str] = ("accuracy",)
    ranking_metrics: Sequence[str] = ("f1_macro", "accuracy")

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._classes, self._beta = inputs, inputs.test.classes, inputs.settings.beta
        self.metrics = inputs.metrics.for_task("multiclass")
        self.thresholds: thresholds.Wanted = inputs.settings.thresholds
        self.tables_per_group = len(self._classes) * (1 + len(self.thresholds))

    def setting_problems(self) -> Iterator[str]:
        inputs, are_probabilities = (
            self._inputs,
            self._inputs.test.candidate.scale in ("probability", "logit"),
        )
        yield from thresholds.threshold_problems(self.thresholds, inputs, are_probabilities=are_probabilities)
        yield from thresholds.unknown_own_values(self.thresholds, inputs)
        if inputs.settings.abstain_below is not None and not are_probabilities:
            yield (
                "abstain_below: it needs probabilities, and the model gives labels or raw scores. Give "
                "data.score a probability or logit for each class."
            )

    def gate_problems(self, gate: GateSettings) -> Iterator[str]:
        key, metric = gate.metric, self.metrics[gate.metric]
        is_of_answers = metric.needs == "abstain_below"
        is_average = metric.average or is_of_answers or key in ("roc_auc_ovo", *CALIBRATION_KEYS)
        has_overall_figure = isinstance(metric, CountMetric | Loss) and metric.multiclass
        if gate.class_ is None and not is_average and not has_overall_figure:
            average = f"use {key}_macro, or " if metric.averaged else ""
            yield f'.metric: {key} is per class: {average}add class: NAME, or class: "*" for every class.'
        elif gate.class_ is None and gate.threshold is not None:
            yield ".threshold: a threshold applies to one class against the rest. Add class, or remove it."
        elif gate.class_ is not None and is_average:
            yield f".class: {key} is over all classes. Remove class, or use the plain metric."
        yield from unknown_class(gate, self._classes, "class")
        if is_of_answers and self._inputs.settings.abstain_below is None:
            yield f".metric: {key} is for a model that leaves cases to a person. Set abstain_below."

    def model(self, name: str) -> MulticlassModel:
        inputs, tuning, rows = (
            self._inputs,
            tuning_rows(self._inputs, name),
            self._rows(self._inputs.test, name),
        )
        tuned_on = tuning and self._rows(tuning, name)
        cutoffs = [
            thresholds.cutoffs_of(
                name,
                one,
                tuned_on.against_rest(n) if tuned_on else one,
                self.thresholds,
                thresholds.of_class(inputs, n),
            )
            for n, one in enumerate(rows.questions())
        ]
        return MulticlassModel(rows, cutoffs, name)

    def within(self, model: MulticlassModel, part: Predictions) -> MulticlassModel:
        return model._replace(rows=self._rows(part, model.name))

    def measure(self, models: Iterable[MulticlassModel]) -> list[Results]:
        return measure_by_class(
            models,
            lambda model: Results(overall=overall_figures(model.rows)),
            self._classes,
            self._beta,
            self.metrics,
        )

    def differences(self, pairs: Iterable[tuple[MulticlassModel, MulticlassModel]]) -> list[Results]:
        def over_all(ours: MulticlassModel, theirs: MulticlassModel) -> Results:
            return Results(overall=overall_differences(ours.rows, theirs.rows))

        return differences_by_class(pairs, over_all, self._classes, self._beta, self.metrics)

    def errors(self, model: MulticlassModel) -> Mapping[str, Errors]:
        rows = model.rows
        wrong = rows.predicted != rows.label
        return {"error_rate": Errors(wrong, usual=usual_by_class(wrong, rows.label, rows.predictions.sample))}

    def monitored_outputs(self, model: MulticlassModel) -> Sequence[MonitoredOutput]:
        rows, is_class = model.rows, model.rows.predicted < len(self._classes)
        answers: Labels = rows.predicted if is_class.all() else np.where(is_class, rows.predicted, np.nan)
        predicted = MonitoredOutput("", answers, self._classes)
        top = None if rows.score is None else rows.top_class().score
        return [predicted] if top is None else [MonitoredOutput("", top), predicted]

    def failure_bound(
        self, gate: Gate, class_name: str | None, models: list[MulticlassModel]
    ) -> FailureBound:
        if class_name is None:
            return overall_failure_bound(gate.metric, [model.rows for model in models])
        at = self._classes.index(class_name)
        of_class = [BinaryModel(model.rows.against_rest(at), model.cutoffs[at]) for model in models]
        return binary_failure_bound(self.metrics[gate.metric], gate.threshold, of_class, self._beta)

    def against_pass(self, gate: Gate, results: Results, models: list[MulticlassModel]) -> str | None:
        return None

    def made_up_outputs(self, model: MulticlassModel, rows: Predictions, *, is_right: bool) -> list[Output]:
        score, scale, predicted, _ = model.rows.output
        answer = (rows.label.astype(np.intp) + (not is_right)) % len(self._classes)
        if score is not None:
            score = np.where(answer[:, None] == np.arange(len(self._classes)), score.max(), score.min())
        return [Output(score, scale, None if predicted is None else answer)]

    def denominator(self, key: str, results: Results, threshold: str | None) -> tuple[float, float]:
        if not results.classes:
            return denominator(self.metrics[key], results.figures(threshold))
        counts = results.classes[self._classes[0]].overall
        weight = sum(counts[cell].value or 0.0 for cell in ("tp", "tn", "fp", "fn"))
        share = (results.overall["answered_rate"].value or 0.0) if key == "accuracy_answered" else 1.0
        return round((results.overall["rows"].value or 0.0) * share), weight * share

    def details(self, models: Mapping[str, MulticlassModel], results: Results) -> dict[str, Any]:
        rows = models[CANDIDATE].rows
        commonest = max(of_class.overall["prevalence"].value or 0.0 for of_class in results.classes.values())
        return {
            "thresholds": thresholds.as_asked(self.thresholds, self._inputs),
            "baselines": {
                "majority": {"accuracy": Estimate(commonest), "error_rate": Estimate(1 - commonest)}
            },
            "multiclass": confusions_and_curves(rows, results),
            "calibration": calibration_of(rows.top_class(), results.overall)
            if rows.has_probabilities
            else None,
        }

    def comparison(
        self, candidate: MulticlassModel, champion: MulticlassModel, results: Results
    ) -> dict[str, Any]:
        return {}

    def findings(self, report: Report, candidate: MulticlassModel) -> Iterator[Finding]:
        classes = list(report.candidate.classes.values())
        sizes = [int(results.overall["positives"].value or 0) for results in classes]
        if candidate.rows.grid:
            yield about_grid(candidate.rows)
        yield from classifier_findings.about_discrimination(report, "roc_auc_macro", sizes)
        for threshold in report.thresholds:
            yield from classifier_findings.about_threshold(threshold, classes)
        if small := sum(size < FEW_CASES for size in sizes):
            yield about_model.SMALL_CLASSES(small=small, classes=len(sizes), minimum=FEW_CASES)
        yield from classifier_findings.about_accuracy(
            report, report.baselines["majority"]["accuracy"].value or 0.0
        )
        yield from classifier_findings.about_probabilities(report)

    def methods(self) -> dict[str, bool]:
        return {
            **dict.fromkeys(["published-intervals", "published-classes"], True),
            **dict.fromkeys(["published-ranking", "smirnov"], self._inputs.test.candidate.score is not None),
            "recalibration": self._inputs.test.candidate.scale in ("probability", "logit"),
            "abstaining": self._inputs.settings.abstain_below is not None,
            "floors": any(isinstance(ask, Rule) and ask.at_least for ask in self.thresholds.values()),
        }

    def _rows(self, predictions: Predictions, name: str) -> MulticlassRows:
        level = self._inputs.settings.abstain_below
        return MulticlassRows(
            predictions,
            predictions.outputs[name],
            self._beta,
            self.metrics,
            level,
            predictions.grids.get(name),
        )
