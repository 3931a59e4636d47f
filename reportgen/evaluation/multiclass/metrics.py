"""The figures over all classes, the confusion matrix and the curves that are kept."""

import numpy as np

from reportgen.evaluation.binary.curves import curve_of
from reportgen.evaluation.binary.differences import loss_difference
from reportgen.evaluation.binary.metrics import mean_loss
from reportgen.evaluation.estimates import AGREE, estimate, in_order
from reportgen.evaluation.multiclass.rows import MulticlassRows
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.model import Confusion, Multiclass
from reportgen.stats import catalogue
from reportgen.stats.intervals import Interval
from reportgen.stats.metric import OfRanking

_CURVES_KEPT = 12
_RANKING_KEYS = (
    *(key for key in catalogue.AVERAGED_KEYS if isinstance(catalogue.split_key(key)[0], OfRanking)),
    "roc_auc_ovo",
)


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


def overall_differences(candidate: MulticlassRows, other: MulticlassRows) -> Figures:
    figures: Figures = {}
    # A model with no scores runs out of averages first.
    for (key, ours), (_, theirs) in zip(candidate.averages(), other.averages(), strict=False):
        interval, agree = ours.minus(theirs, candidate.population)
        figures[key] = _estimate(key, interval, AGREE if agree else None)
    if candidate.has_probabilities and other.has_probabilities:
        figures["log_loss"] = loss_difference(
            catalogue.log_loss,
            candidate.probability_of_truth,
            other.probability_of_truth,
            candidate.population,
        )
    return _completed(figures, scored=candidate.score is not None and other.score is not None)


def confusions_and_curves(rows: MulticlassRows, results: Results) -> Multiclass:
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
    curves = {}
    for _, position, name in ranked[:_CURVES_KEPT]:
        used = [figures["threshold"].value for figures in results.classes[name].at.values()]
        curves[name] = curve_of(rows.against_rest(position), used, points=100)
    return Multiclass(confusions=confusions, curves=curves)


def _estimate(key: str, interval: Interval, note: str | None = None) -> Estimate:
    metric = catalogue.split_key(key)[0]
    if np.isnan(interval.value) and key not in ("mcc", "kappa"):
        return Estimate(note="undefined-class")
    return estimate(metric, *interval, note)


def _completed(figures: Figures, scored: bool) -> Figures:
    missing = Estimate(note="not-probability" if scored else "no-scores")
    return in_order(figures | {key: missing for key in (*_RANKING_KEYS, "log_loss") if key not in figures})
