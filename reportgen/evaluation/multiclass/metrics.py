"""The figures over all classes, the confusion matrix and the curves that are kept."""

from collections.abc import Sequence
from functools import reduce
from itertools import chain

import numpy as np

from reportgen.evaluation.binary.by_class import weakest_curves
from reportgen.evaluation.binary.calibration_figures import CALIBRATION_KEYS, Calibrated, calibration_figures
from reportgen.evaluation.binary.curves import curve_of
from reportgen.evaluation.binary.losses import loss_difference, losses, mean_loss
from reportgen.evaluation.estimates import averaged_difference, averaged_estimate, in_order
from reportgen.evaluation.multiclass.grid_errors import widened_rankings
from reportgen.evaluation.multiclass.rows import MulticlassRows
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.model import Confusion, Multiclass
from reportgen.stats import catalogue
from reportgen.stats.averaged import Averaged
from reportgen.stats.exposure import Exposure
from reportgen.stats.means import Amounts, exposure_of_mean
from reportgen.stats.metric import OfRanking

_CURVES_KEPT = 12
_RANKING_KEYS = (
    *(key for key in catalogue.AVERAGED_KEYS if isinstance(catalogue.split_key(key)[0], OfRanking)),
    "roc_auc_ovo",
)


def overall_figures(rows: MulticlassRows) -> Figures:
    cases = rows.predictions.sample.cases(np.ones(len(rows.label), dtype=np.bool_))
    figures = {"rows": Estimate(float(cases))}
    figures |= {key: averaged_estimate(key, found, rows.population) for key, found in rows.averages()}
    figures |= widened_rankings(figures, [rows])
    if rows.has_probabilities:
        figures["log_loss"] = mean_loss(catalogue.log_loss, rows)
    completed = _completed(figures, scored=rows.score is not None)
    answers = {key: averaged_estimate(key, found, rows.population) for key, found in rows.answers().items()}
    completed |= _unanswerable(rows) | answers
    return in_order(completed | (calibration_figures(rows.top_class()) if rows.has_probabilities else {}))


def overall_differences(ours: MulticlassRows, theirs: MulticlassRows) -> Figures:
    figures: Figures = {}
    # A model with no scores runs out of averages first.
    for (key, first), (_, second) in zip(ours.averages(), theirs.averages(), strict=False):
        figures[key] = averaged_difference(key, first, second, theirs.population)
    figures |= widened_rankings(figures, [ours, theirs])
    if ours.has_probabilities and theirs.has_probabilities:
        figures["log_loss"] = loss_difference(catalogue.log_loss, ours, theirs, theirs.population)
    completed = _completed(figures, scored=ours.score is not None and theirs.score is not None)
    answers = {
        key: averaged_difference(key, first, second, theirs.population)
        for (key, first), second in zip(ours.answers().items(), theirs.answers().values(), strict=False)
    }
    return in_order(completed | _unanswerable(theirs) | answers)


def overall_exposure(key: str, models: Sequence[MulticlassRows]) -> Exposure:
    population = models[-1].population
    if key in CALIBRATION_KEYS:
        return Calibrated(models[0].top_class().unrounded()).exposure(key)
    if key == "log_loss":
        amounts = reduce(Amounts.minus, [losses(catalogue.log_loss, rows) for rows in models])
        return exposure_of_mean(amounts, population)
    averages = [
        next(found for name, found in chain(rows.answers().items(), rows.averages()) if name == key)
        for rows in models
    ]
    return reduce(Averaged.minus, averages).exposure(population)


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
    """For a champion that gives no probabilities."""
    missing = Estimate(note="no-scores" if rows.score is None else "not-probability")
    return {} if rows.abstain_below is None else dict.fromkeys(catalogue.ANSWER_KEYS, missing)


def _completed(figures: Figures, scored: bool) -> Figures:
    for key, found in figures.items():
        if found.value is None and key not in ("mcc", "kappa"):
            figures[key] = Estimate(note="undefined-class")
    missing = Estimate(note="not-probability" if scored else "no-scores")
    return in_order(figures | {key: missing for key in (*_RANKING_KEYS, "log_loss") if key not in figures})
