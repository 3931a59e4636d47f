"""The Task for cases that can have any number of labels."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.evaluation.binary import thresholds
from reportgen.evaluation.binary.by_class import (
    differences_by_class,
    measure_by_class,
    unknown_class,
    weakest_curves,
)
from reportgen.evaluation.binary.metrics import denominator
from reportgen.evaluation.binary.rows import PREDICTED
from reportgen.evaluation.binary.task import BinaryTask
from reportgen.evaluation.errors import Errors
from reportgen.evaluation.multilabel.findings import multilabel_findings
from reportgen.evaluation.multilabel.metrics import (
    differences_over_all_labels,
    exposure_over_all_labels,
    over_all_labels,
)
from reportgen.evaluation.multilabel.rows import MultilabelModel, of_label
from reportgen.evaluation.multilabel.thresholds import inputs_of_label, per_label_problems
from reportgen.evaluation.profile import Watched
from reportgen.evaluation.task import FEW_CASES
from reportgen.evaluation.tuning import tuning_rows
from reportgen.predictions import CANDIDATE, CHAMPION, USUAL_CUTS, Inputs, Output, Predictions
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Multilabel, Report
from reportgen.settings.criteria import GateSettings
from reportgen.settings.model import threshold_name
from reportgen.stats.averaged_labels import DECISION_KEYS, RANKING_KEYS
from reportgen.stats.catalogue import ALL_LABELS_KEYS, CLASSIFIER_KEYS, split_key
from reportgen.stats.exposure import Exposure

_POINTS_KEPT = 4_000


class MultilabelTask:
    options = ("thresholds", "tuning", "beta", "operating")
    metrics: Collection[str] = (*CLASSIFIER_KEYS, *ALL_LABELS_KEYS)
    group_metrics: Sequence[str] = ("recall_micro", "roc_auc_micro")
    ranking_metrics: Sequence[str] = ("average_precision_macro", "average_precision_micro", "f1_micro")

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._labels, self._beta = inputs, inputs.test.classes, inputs.settings.beta
        cut, is_own = USUAL_CUTS.get(inputs.test.candidate.scale), thresholds.judges_own_decisions(inputs)
        usual = {} if cut is None else {threshold_name(cut): cut}
        self.thresholds: thresholds.Wanted = inputs.settings.thresholds or usual
        self._each = [
            BinaryTask(inputs_of_label(inputs, self.thresholds, n), on_own_decisions=is_own)
            for n in range(len(self._labels))
        ]
        self.operating = self._each[0].operating
        self.tables_per_group = len(self._labels) * max(len(self.thresholds), 1)

    def setting_problems(self) -> Iterator[str]:
        of_labels = dict.fromkeys(problem for task in self._each for problem in task.setting_problems())
        yield from thresholds.lacking_decisions(self._inputs)
        yield from list(per_label_problems(self._inputs)) or of_labels

    def gate_problems(self, gate: GateSettings) -> Iterator[str]:
        key, (metric, average) = gate.metric, split_key(gate.metric)
        if key not in (*DECISION_KEYS, *RANKING_KEYS) and average:
            yield f".metric: labels have no {average} average. Use {metric.key}_micro or {metric.key}_macro."
        elif key not in (*DECISION_KEYS, *RANKING_KEYS) and gate.class_ is None:
            other = f"use {key}_micro or {key}_macro, or " if metric.averaged else ""
            yield f'.metric: {key} is per label: {other}add class: NAME, or class: "*" for every label.'
        elif key in (*DECISION_KEYS, *RANKING_KEYS) and gate.class_ is not None:
            yield f".class: {key} is over all labels. Remove class, or use a plain metric such as recall."
        yield from unknown_class(gate, self._labels, "label")
        yield from self._each[0].missing_threshold(gate)

    def model(self, name: str) -> MultilabelModel:
        return MultilabelModel(self._inputs.test, name, [task.model(name).cutoffs for task in self._each])

    def within(self, model: MultilabelModel, part: Predictions) -> MultilabelModel:
        return replace(model, predictions=part)

    def measure(self, models: Iterable[MultilabelModel]) -> list[Results]:
        return measure_by_class(models, partial(over_all_labels, beta=self._beta), self._labels, self._beta)

    def differences(self, pairs: Iterable[tuple[MultilabelModel, MultilabelModel]]) -> list[Results]:
        over_all = partial(differences_over_all_labels, beta=self._beta)
        return differences_by_class(pairs, over_all, self._labels, self._beta)

    def errors(self, model: MultilabelModel) -> Mapping[str, Errors]:
        """A row's error is the share of its own labels, or of the others, that it gets wrong."""
        if (flags := model.flags(self.operating or PREDICTED)) is None:
            return {}
        wrong, errors = flags != model.label, {}
        for key, at_risk in (("fnr", model.label), ("fpr", ~model.label)):
            chances = at_risk.sum(axis=1)
            errors[key] = Errors((wrong & at_risk).sum(axis=1) / np.maximum(chances, 1), chances > 0)
        return errors

    def watched(self, model: MultilabelModel) -> Sequence[Watched]:
        return [
            output._replace(name=label)
            for label, task, question in zip(self._labels, self._each, model.by_class(), strict=True)
            for output in task.watched(question)
        ]

    def exposure(self, gate: Gate, class_name: str | None, models: list[MultilabelModel]) -> Exposure:
        if class_name is None:
            return exposure_over_all_labels(gate.metric, gate.threshold, models, self._beta)
        at = self._labels.index(class_name)
        return self._each[at].exposure(gate, None, [model.question(at) for model in models])

    def against_pass(self, gate: Gate, results: Results, models: list[MultilabelModel]) -> str | None:
        return self._each[0].against_pass(gate, results, [model.question(0) for model in models])

    def made_up_output(self, model: MultilabelModel, rows: Predictions, *, is_right: bool) -> Output:
        scores, scales, labels, _ = zip(
            *(
                task.made_up_output(model.question(n), of_label(rows, n), is_right=is_right)
                for n, task in enumerate(self._each)
            ),
            strict=True,
        )
        score, predicted = (None if each[0] is None else np.stack(each, axis=1) for each in (scores, labels))
        return Output(score, scales[0], predicted)

    def denominator(self, key: str, results: Results, threshold: str | None) -> tuple[float, float]:
        """Over all labels, the cases are rows and the weight is that of their labels."""
        figures, (metric, average) = results.figures(threshold), split_key(key)
        if not results.classes:
            return denominator(key, figures)
        rows, with_label = (figures[name].value or 0.0 for name in ("rows", "positives"))
        if key in ("fnr", "fpr"):
            return with_label if key == "fnr" else rows, denominator(key, figures)[1]
        weight = denominator(key, figures)[1] if average and metric.at_threshold else np.nan
        return with_label if average and metric.key != "specificity" else rows, weight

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
        yield from multilabel_findings(report, champion_tuned_on_test=lacks_tuning)
        yield from self._each[0].about_assumed_cut()

    def methods(self) -> dict[str, bool]:
        return self._each[0].methods() | {
            "published-labels": True,
            "recalibration": False,
            "floors": any(task.methods()["floors"] for task in self._each),
        }
