"""One model's answers among several classes, and its figures over all of those classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain

import numpy as np

from reportgen.evaluation.classification.binary_rows import BinaryRows
from reportgen.evaluation.classification.calibration import CALIBRATION_KEYS, Calibrated, calibration_figures
from reportgen.evaluation.classification.curves import curve_of
from reportgen.evaluation.classification.losses import loss_bounds, loss_difference, losses, mean_loss
from reportgen.evaluation.classification.per_class import weakest_curves
from reportgen.evaluation.estimates import averaged_difference, averaged_estimate, widened
from reportgen.findings import about_model
from reportgen.predictions import Output, Predictions
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.model import Confusion, Finding, Multiclass
from reportgen.stats.arrays import Floats, Indices, row_blocks
from reportgen.stats.class_averages import Averaged, Matrix, of_decisions, of_scores, share_of_rows
from reportgen.stats.means import Amounts, failure_bound_of_mean
from reportgen.stats.metrics.metric_kinds import Loss, OfRanking, Truth
from reportgen.stats.metrics.registry import AVERAGES, Registry
from reportgen.stats.ranking import Pooled, Ranking
from reportgen.stats.sample import Population, Sample, times
from reportgen.stats.score_grid import Grid, Place
from reportgen.stats.unseen_failure_bound import FailureBound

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


def overall_figures(rows: MulticlassRows) -> Figures:
    cases = rows.predictions.sample.cases(np.ones(len(rows.label), dtype=np.bool_))
    figures = {"rows": Estimate(float(cases))}
    figures |= {
        key: averaged_estimate(rows.metrics[key], found, rows.population) for key, found in rows.averages()
    }
    figures |= _widened_rankings(figures, [rows])
    if rows.has_probabilities:
        figures |= {loss.key: mean_loss(loss, rows) for loss in rows.losses}
    completed = _completed(figures, rows, scored=rows.score is not None)
    answers = {
        key: averaged_estimate(rows.metrics[key], found, rows.population)
        for key, found in rows.answers().items()
    }
    completed |= _unanswerable(rows) | answers
    return rows.metrics.in_order(
        completed | (calibration_figures(rows.top_class()) if rows.has_probabilities else {})
    )


def overall_differences(ours: MulticlassRows, theirs: MulticlassRows) -> Figures:
    figures: Figures = {}
    # A model with no scores runs out of averages first.
    for (key, first), (_, second) in zip(ours.averages(), theirs.averages(), strict=False):
        figures[key] = averaged_difference(ours.metrics[key], first, second, theirs.population)
    figures |= _widened_rankings(figures, [ours, theirs])
    if ours.has_probabilities and theirs.has_probabilities:
        figures |= {loss.key: loss_difference(loss, ours, theirs, theirs.population) for loss in ours.losses}
    completed = _completed(figures, ours, scored=ours.score is not None and theirs.score is not None)
    answers = {
        key: averaged_difference(ours.metrics[key], first, second, theirs.population)
        for (key, first), second in zip(ours.answers().items(), theirs.answers().values(), strict=False)
    }
    return ours.metrics.in_order(completed | _unanswerable(theirs) | answers)


def overall_failure_bound(key: str, models: Sequence[MulticlassRows]) -> FailureBound:
    population = models[-1].population
    if key in CALIBRATION_KEYS:
        return Calibrated(models[0].top_class().unrounded()).failure_bound(key)
    if isinstance(metric := models[0].metrics[key], Loss):
        amounts = reduce(Amounts.minus, [losses(metric, rows) for rows in models])
        return failure_bound_of_mean(amounts, population)
    averages = [
        next(found for name, found in chain(rows.answers().items(), rows.averages()) if name == key)
        for rows in models
    ]
    return reduce(Averaged.minus, averages).failure_bound(population)


def confusions_and_curves(rows: MulticlassRows, results: Results) -> Multiclass:
    actual, predicted, counts, _ = rows.matrix
    confusions = tuple(
        Confusion(actual=int(actual[cell]), predicted=int(predicted[cell]), count=float(counts[cell]))
        for cell in np.argsort(-counts, kind="stable")
    )
    return Multiclass(
        confusions=confusions,
        curves=weakest_curves(results, rows.against_rest, _CURVES_KEPT, points=100),
        answers=None if rows.abstain_below is None else curve_of(rows.top_class(), [rows.abstain_below]),
    )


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


def about_grid(rows: MulticlassRows) -> Finding:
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
