"""Several classes: each against the rest through the binary code, and the metrics over all of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.evaluation.binary.curves import curve_of
from reportgen.evaluation.binary.differences import AGREE, loss_difference
from reportgen.evaluation.binary.metrics import mean_loss
from reportgen.evaluation.binary.rows import BinaryRows
from reportgen.evaluation.estimates import estimate, in_order
from reportgen.predictions import Output, Predictions
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.model import Confusion, Multiclass
from reportgen.stats import catalogue
from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.averaged import Averaged
from reportgen.stats.averaged_decisions import of_decisions
from reportgen.stats.averaged_scores import of_scores
from reportgen.stats.intervals import Interval
from reportgen.stats.lazy import lazy
from reportgen.stats.means import Population
from reportgen.stats.metric import OfRanking

_CURVES_KEPT = 12
_RANKING_KEYS = (
    *(key for key in catalogue.AVERAGED_KEYS if isinstance(catalogue.split_key(key)[0], OfRanking)),
    "roc_auc_ovo",
)


@dataclass(frozen=True)
class MulticlassRows:
    predictions: Predictions
    output: Output
    beta: float

    @lazy
    def score(self) -> Floats | None:
        """Logits become probabilities, since a logit means nothing without those of the other classes."""
        score = self.output.score
        if score is None or self.output.scale != "logit":
            return score
        powers: Floats = np.exp(score.astype(np.float64) - score.max(axis=1, keepdims=True))
        powers /= powers.sum(axis=1, keepdims=True)
        return powers

    @property
    def has_probabilities(self) -> bool:
        return self.output.scale in ("probability", "logit")

    @lazy
    def label(self) -> Indices:
        return self.predictions.label.astype(np.intp)

    @lazy
    def predicted(self) -> Indices:
        if self.output.predicted is not None:
            return self.output.predicted.astype(np.intp)
        assert self.output.score is not None
        return np.asarray(self.output.score.argmax(axis=1))

    @lazy
    def matrix(self) -> Floats:
        classes = len(self.predictions.classes)
        counts = np.bincount(self.label * classes + self.predicted, self.predictions.sample.mass, classes**2)
        return counts.astype(np.float64).reshape(classes, classes)

    @lazy
    def population(self) -> Population:
        return Population.of(self.label, self.predictions.sample)

    def against_rest(self, position: int) -> BinaryRows:
        score = None if self.score is None else np.ascontiguousarray(self.score[:, position])
        scale = "probability" if self.has_probabilities else self.output.scale
        return BinaryRows(
            self.label == position, score, scale, self.predicted == position, self.predictions.sample
        )

    def top_class(self) -> BinaryRows:
        """Whether the predicted class is right, scored by its probability."""
        assert self.score is not None
        score = self.score[np.arange(len(self.label)), self.predicted]
        return BinaryRows(self.label == self.predicted, score, "probability", None, self.predictions.sample)

    def probability_of_truth(self, rows: slice) -> Floats:
        assert self.score is not None
        return np.take_along_axis(self.score[rows], self.label[rows, None], axis=1)[:, 0].astype(np.float64)

    def averages(self) -> Iterator[tuple[str, Averaged]]:
        yield from of_decisions(self.label, self.predicted, self.matrix, self.beta)
        if self.score is not None:
            yield from of_scores(self.label, self.score, self.predictions.sample)


def overall_figures(rows: MulticlassRows) -> Figures:
    cases = rows.predictions.sample.cases(np.ones(len(rows.label), dtype=np.bool_))
    figures = {"rows": Estimate(float(cases))}
    for key, averaged in rows.averages():
        figures[key] = _estimate(
            key, averaged.interval(rows.population, catalogue.split_key(key)[0].range[0])
        )
    if rows.has_probabilities:
        figures["log_loss"] = mean_loss(catalogue.log_loss, rows.probability_of_truth, rows.population)
    return _completed(figures, scored=rows.score is not None)


def overall_differences(candidate: MulticlassRows, champion: MulticlassRows) -> Figures:
    figures: Figures = {}
    # A model with no scores runs out of averages first.
    for (key, ours), (_, theirs) in zip(candidate.averages(), champion.averages(), strict=False):
        interval, agree = ours.minus(theirs, candidate.population)
        figures[key] = _estimate(key, interval, AGREE if agree else None)
    if candidate.has_probabilities and champion.has_probabilities:
        figures["log_loss"] = loss_difference(
            catalogue.log_loss,
            candidate.probability_of_truth,
            champion.probability_of_truth,
            candidate.population,
        )
    return _completed(figures, scored=candidate.score is not None and champion.score is not None)


def details(rows: MulticlassRows, results: Results) -> Multiclass:
    actual, predicted = np.nonzero(rows.matrix)
    counts = rows.matrix[actual, predicted]
    confusions = tuple(
        Confusion(actual=int(actual[cell]), predicted=int(predicted[cell]), count=float(counts[cell]))
        for cell in np.argsort(-counts, kind="stable")
    )
    ranked = sorted(
        (value, position, name)
        for position, (name, of_class) in enumerate(results.classes.items())
        if (value := of_class.overall["average_precision"].value) is not None
    )
    curves = {
        name: curve_of(rows.against_rest(position), _thresholds_used(results.classes[name]), points=100)
        for _, position, name in ranked[:_CURVES_KEPT]
    }
    return Multiclass(confusions=confusions, curves=curves)


def _thresholds_used(results: Results) -> list[float | None]:
    return [figures["threshold"].value for figures in results.at.values()]


def _estimate(key: str, interval: Interval, note: str | None = None) -> Estimate:
    metric = catalogue.split_key(key)[0]
    if np.isnan(interval.value) and key not in ("mcc", "kappa"):
        return Estimate(note="undefined-class")
    return estimate(metric, *interval, note)


def _completed(figures: Figures, scored: bool) -> Figures:
    missing = Estimate(note="not-probability" if scored else "no-scores")
    return in_order(figures | {key: missing for key in (*_RANKING_KEYS, "log_loss") if key not in figures})
