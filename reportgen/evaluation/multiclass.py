"""The Task for three or more classes: each class against the rest, and the figures over all of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reportgen.evaluation.classification import classifier_findings, thresholds
from reportgen.evaluation.classification.binary_figures import denominator
from reportgen.evaluation.classification.binary_rows import BinaryModel, BinaryRows, Cutoffs
from reportgen.evaluation.classification.calibration import (
    CALIBRATION_KEYS,
    calibration_figures,
    calibration_of,
)
from reportgen.evaluation.classification.curves import curve_of
from reportgen.evaluation.classification.losses import loss_bounds, loss_estimate
from reportgen.evaluation.classification.per_class import PerClassTask, weakest_curves
from reportgen.evaluation.estimates import averaged_figures, widened
from reportgen.evaluation.profile import MonitoredOutput
from reportgen.evaluation.row_errors import Errors, usual_by_class
from reportgen.evaluation.task import FEW_CASES
from reportgen.evaluation.tuning_data import tuning_rows
from reportgen.findings import about_model
from reportgen.predictions import CANDIDATE, Inputs, Labels, Output, Predictions
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.model import Confusion, Finding, Multiclass, Report
from reportgen.settings.criteria import GateSettings, Rule
from reportgen.stats.arrays import Floats, Indices, row_blocks
from reportgen.stats.class_averages import Averaged, Matrix, of_decisions, of_scores, share_of_rows
from reportgen.stats.metrics.metric_kinds import CountMetric, Loss, OfRanking, Truth
from reportgen.stats.metrics.registry import AVERAGES, Registry
from reportgen.stats.ranking import Pooled, Ranking
from reportgen.stats.sample import Population, Sample, times
from reportgen.stats.score_grid import Grid, Place

_CURVES_KEPT = 12


@dataclass(frozen=True)
class MulticlassRows:
    predictions: Predictions
    output: Output
    beta: float
    metrics: Registry
    abstain_below: float | None = None
    grid: Grid | None = None

    def unrounded(self, place: Place = "mean") -> "MulticlassRows":
        if self.grid is None or self.score is None:
            return self
        return replace(self, output=self.output._replace(score=self.grid.moved(self.score, place)), grid=None)

    @cached_property
    def score(self) -> Floats | None:
        """The scores, with logits turned into probabilities.

        One class's logit means nothing without the others.
        """
        score = self.output.score
        if score is None or self.output.scale != "logit":
            return score
        powers: Floats = np.exp(score.astype(np.float64) - score.max(axis=1, keepdims=True))
        # Rows are summed in one memory layout, so that a row gets the same probability in its group.
        powers /= np.concatenate([rows.sum(axis=1, keepdims=True) for rows in row_blocks(powers)])
        return powers

    @property
    def has_probabilities(self) -> bool:
        return self.output.scale in ("probability", "logit")

    @cached_property
    def label(self) -> Indices:
        return self.predictions.label.astype(np.intp)

    @cached_property
    def predicted(self) -> Indices:
        if self.output.predicted is not None:
            return self.output.predicted.astype(np.intp)
        assert self.output.score is not None
        return np.asarray(self.output.score.argmax(axis=1))

    @cached_property
    def matrix(self) -> Matrix:
        return Matrix.of(
            self.label, self.predicted, self.predictions.sample.mass, len(self.predictions.classes)
        )

    @cached_property
    def population(self) -> Population:
        is_separated = bool((self.label == self.predicted).all())
        return Population(self.label, self.predictions.sample, len(self.predictions.classes), is_separated)

    def against_rest(self, position: int) -> BinaryRows:
        score = None if self.score is None else np.ascontiguousarray(self.score[:, position])
        scale = "probability" if self.has_probabilities else self.output.scale
        label, predicted = self.label == position, self.predicted == position
        return BinaryRows(label, score, scale, predicted, self.predictions.sample, grid=self.grid)

    def questions(self) -> Iterator[BinaryRows]:
        return map(self.against_rest, range(len(self.predictions.classes)))

    def top_class(self) -> BinaryRows:
        """Return the question of whether the predicted class is right, scored by that class's probability.

        An answer that is no class is scored by the row's highest probability.
        """
        assert self.score is not None
        is_class = self.predicted < len(self.predictions.classes)
        score = self.score[np.arange(len(self.label)), self.predicted * is_class]
        score[~is_class] = self.score[~is_class].max(axis=1)
        return BinaryRows(
            self.label == self.predicted, score, "probability", None, self.predictions.sample, grid=self.grid
        )

    def truth(self, rows: slice) -> Truth:
        assert self.output.score is not None
        score = self.output.score[rows]
        own = np.take_along_axis(score, self.label[rows, None], axis=1)[:, 0].astype(np.float64)
        if self.output.scale != "logit":
            return Truth(own)
        top = score.max(axis=1).astype(np.float64)
        return Truth(own - top - np.log(np.exp(score - top[:, None]).sum(axis=1)), is_logarithm=True)

    @cached_property
    def least_truth(self) -> Truth:
        """The lowest probability given to any class, which bounds what a loss could have been."""
        assert self.score is not None
        return Truth(self.score.min(keepdims=True).ravel().astype(np.float64))

    def answers(self) -> dict[str, Averaged]:
        """Return the figures of a model that abstains.

        A row with no output counts as unanswered and as wrong.
        """
        if self.abstain_below is None or not self.has_probabilities:
            return {}
        top, made_up = self.top_class(), self.predictions.made_up
        is_sure = top.flags(self.abstain_below)
        is_answered = is_sure if made_up is None else is_sure & (top.label | ~made_up)
        return {
            "answered_rate": share_of_rows(is_answered, np.ones_like(is_sure), top.sample),
            "accuracy_answered": share_of_rows(top.label, is_sure, top.sample),
        }

    @property
    def losses(self) -> list[Loss]:
        """The losses that have one figure over all classes."""
        return [loss for loss in self.metrics.of_kind(Loss) if loss.multiclass]

    def averages(self) -> Iterator[tuple[str, Averaged]]:
        yield from of_decisions(self.label, self.predicted, self.matrix, self.beta, self.metrics)
        if self.score is not None:
            yield from of_scores(self.label, self.score, self.predictions.sample, self.metrics)


class MulticlassModel(NamedTuple):
    rows: MulticlassRows
    cutoffs: Sequence[Cutoffs]
    name: str

    def question(self, position: int) -> BinaryModel:
        return BinaryModel(self.rows.against_rest(position), self.cutoffs[position])


class MulticlassTask(PerClassTask[MulticlassModel]):
    options = ("thresholds", "tuning", "beta", "abstain_below")
    group_metrics: Sequence[str] = ("accuracy",)
    ranking_metrics: Sequence[str] = ("f1_macro", "accuracy")

    def __init__(self, inputs: Inputs) -> None:
        super().__init__(inputs)
        self.thresholds: thresholds.Wanted = inputs.settings.thresholds
        self.tables_per_group = len(self._classes) * (1 + len(self.thresholds))

    def setting_problems(self) -> Iterator[str]:
        inputs = self._inputs
        are_probabilities = inputs.test.candidate.scale in ("probability", "logit")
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
        yield from self._unknown_class(gate, "class")
        if is_of_answers and self._inputs.settings.abstain_below is None:
            yield f".metric: {key} is for a model that leaves cases to a person. Set abstain_below."

    def model(self, name: str) -> MulticlassModel:
        inputs, rows = self._inputs, self._rows(self._inputs.test, name)
        tuning = tuning_rows(inputs, name)
        tuned_on, cutoffs = tuning and self._rows(tuning, name), []
        for at, of_test in enumerate(rows.questions()):
            of_tuning = tuned_on.against_rest(at) if tuned_on else of_test
            of_class = thresholds.of_class(inputs, at)
            cutoffs.append(thresholds.cutoffs_of(name, of_test, of_tuning, self.thresholds, of_class))
        return MulticlassModel(rows, cutoffs, name)

    def within(self, model: MulticlassModel, part: Predictions) -> MulticlassModel:
        return model._replace(rows=self._rows(part, model.name))

    def over_all(self, models: Sequence[MulticlassModel]) -> Results:
        sides = [model.rows for model in models]
        rows, population = sides[-1], sides[-1].population
        smallest = int(np.bincount(rows.label, population.sample.count, len(self._classes)).min())
        figures = averaged_figures([each.averages() for each in sides], self.metrics, population, smallest)
        figures |= _widened_rankings(figures, sides)
        if all(each.has_probabilities for each in sides):
            figures |= {loss.key: loss_estimate(loss, sides) for loss in rows.losses}
        figures = _completed(figures, rows, scored=all(each.score is not None for each in sides))
        figures |= _unanswerable(rows)
        figures |= averaged_figures(
            [each.answers().items() for each in sides], self.metrics, population, smallest
        )
        if len(sides) == 1:
            figures["rows"] = Estimate(float(rows.predictions.cases))
            figures |= calibration_figures(rows.top_class()) if rows.has_probabilities else {}
        return Results(overall=self.metrics.in_order(figures))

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

    def made_up_outputs(self, model: MulticlassModel, rows: Predictions, *, is_right: bool) -> list[Output]:
        score, scale, predicted, *_ = model.rows.output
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
        model, rows = models[CANDIDATE], models[CANDIDATE].rows
        commonest = max(of_class.overall["prevalence"].value or 0.0 for of_class in results.classes.values())
        majority = {"accuracy": Estimate(commonest), "error_rate": Estimate(1 - commonest)}
        actual, predicted, counts, _ = rows.matrix
        confusions = tuple(
            Confusion(actual=int(actual[cell]), predicted=int(predicted[cell]), count=float(counts[cell]))
            for cell in np.argsort(-counts, kind="stable")
        )
        curves = weakest_curves(results, model, _CURVES_KEPT, points=100)
        answers = None if rows.abstain_below is None else curve_of(rows.top_class(), [rows.abstain_below])
        calibration = calibration_of(rows.top_class(), results.overall) if rows.has_probabilities else None
        return {
            "thresholds": thresholds.as_asked(self.thresholds, self._inputs),
            "baselines": {"majority": majority},
            "multiclass": Multiclass(confusions=confusions, curves=curves, answers=answers),
            "calibration": calibration,
        }

    def findings(self, report: Report, candidate: MulticlassModel) -> Iterator[Finding]:
        classes = list(report.candidate.classes.values())
        sizes = [int(results.overall["positives"].value or 0) for results in classes]
        if candidate.rows.grid:
            yield _about_grid(candidate.rows)
        yield from classifier_findings.about_discrimination(report, "roc_auc_macro", sizes)
        for threshold in report.thresholds:
            yield from classifier_findings.about_threshold(threshold, classes)
        yield from classifier_findings.about_workload(report)
        if small := sum(size < FEW_CASES for size in sizes):
            yield about_model.SMALL_CLASSES(small=small, classes=len(sizes), minimum=FEW_CASES)
        commonest = report.baselines["majority"]["accuracy"].value or 0.0
        yield from classifier_findings.about_accuracy(report, commonest)
        yield from classifier_findings.about_probabilities(report)

    def methods(self) -> dict[str, bool]:
        return {
            **dict.fromkeys(["published-intervals", "published-classes"], True),
            **dict.fromkeys(["published-ranking", "smirnov"], self._inputs.test.candidate.score is not None),
            "exact-calibration": self._inputs.test.candidate.scale in ("probability", "logit"),
            "abstaining": self._inputs.settings.abstain_below is not None,
            "floors": any(isinstance(ask, Rule) and ask.at_least for ask in self.thresholds.values()),
        }

    def _rows(self, predictions: Predictions, name: str) -> MulticlassRows:
        output, grid = predictions.outputs[name], predictions.grids.get(name)
        level = self._inputs.settings.abstain_below
        return MulticlassRows(predictions, output, self._beta, self.metrics, level, grid)


def _unanswerable(rows: MulticlassRows) -> Figures:
    """Return undefined figures for abstaining, which stand if the model gives no probabilities."""
    missing = Estimate(note="no-scores" if rows.score is None else "not-probability")
    keys = (metric.key for metric in rows.metrics if metric.needs == "abstain_below")
    return {} if rows.abstain_below is None else dict.fromkeys(keys, missing)


def _completed(figures: Figures, rows: MulticlassRows, scored: bool) -> Figures:
    """Return the figures with a reason for each one that is undefined, or that these outputs cannot give."""
    for key, found in figures.items():
        if found.value is None and found.note not in ("no-variation", "on-grid"):
            figures[key] = Estimate(note="undefined-class")
    missing = Estimate(note="not-probability" if scored else "no-scores")
    rankings = (f"{m.key}_{average}" for m in rows.metrics.averaged(OfRanking) for average in AVERAGES)
    need_scores = (*rankings, "roc_auc_ovo", *(loss.key for loss in rows.losses))
    return figures | {key: missing for key in need_scores if key not in figures}


def _widened_rankings(figures: Figures, models: Sequence[MulticlassRows]) -> Figures:
    """Return the ranking figures of one model, or of a difference, widened by what a grid can have done."""
    errors, changed = [_grid_errors(rows) for rows in models if rows.grid], {}
    for key, found in figures.items() if errors else ():
        metric = models[0].metrics["roc_auc" if key == "roc_auc_ovo" else key]
        if metric.base_key in errors[0]:
            error = sum(each[metric.base_key] for each in errors)
            changed[key] = widened(found, error, (1 - len(models), 1))
        elif isinstance(metric, OfRanking):
            changed[key] = Estimate(note="on-grid")
    return changed


def _about_grid(rows: MulticlassRows) -> Finding:
    errors = _grid_errors(rows)
    losses = loss_bounds(rows, rows.questions()) if rows.has_probabilities else {}
    return about_model.SCORES_ON_GRID(
        auc_error=errors["roc_auc"], ap_error=errors["average_precision"], **losses
    )


def _grid_errors(rows: MulticlassRows) -> dict[str, float]:
    """Return the most that the grid can have moved each ranking metric, by its key.

    It is the largest error in any ranking that is averaged: each class's, weighted both ways, and the pooled
    one.
    """
    assert rows.score is not None
    sample = rows.predictions.sample
    balanced = Sample(weight=times(1 / np.bincount(rows.label, sample.mass)[rows.label], sample.mass))
    tallies = [Pooled(rows.label, rows.score, sample).tally()]
    for position in np.unique(rows.label):
        score = np.ascontiguousarray(rows.score[:, position])
        tallies += [Ranking(rows.label == position, score, each).tallies[0] for each in (sample, balanced)]
    return {
        metric.key: float(np.nanmax([metric.grid_error(tally) for tally in tallies]))
        for metric in rows.metrics.averaged(OfRanking)
        if metric.grid_error
    }
