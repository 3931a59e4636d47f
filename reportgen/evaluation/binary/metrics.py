"""Every metric of one model on binary rows. Many groups or classes are measured in one go."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from reportgen.evaluation.binary.batch import Table, results_from
from reportgen.evaluation.binary.calibration_figures import calibration_figures
from reportgen.evaluation.binary.losses import mean_loss
from reportgen.evaluation.binary.rows import BinaryModel, BinaryRows
from reportgen.evaluation.estimates import estimate, estimates, widened
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats import catalogue
from reportgen.stats.arrays import Floats
from reportgen.stats.blocks import blocks
from reportgen.stats.cell_intervals import metric_intervals, share_intervals
from reportgen.stats.cells import cross, stack
from reportgen.stats.cores import meanwhile
from reportgen.stats.grid import GRID_ERRORS
from reportgen.stats.means import Amounts, mean_interval
from reportgen.stats.metric import Counts, Loss, OfRanking, Rate
from reportgen.stats.ranking_intervals import Ranked
from reportgen.stats.sample import times

SCORE_METRICS = tuple(metric for metric in catalogue.METRICS.values() if isinstance(metric, OfRanking | Loss))


def measure(
    models: Iterable[BinaryModel], beta: float, of_scores: bool = True, with_calibration: bool = False
) -> list[Results]:
    """Models are read one at a time and let go."""
    subjects, by_label = [], []
    for model in models:
        at = meanwhile(partial(_at_cutoffs, model), len(model.rows.label))
        overall = _overall(model.rows) if of_scores else {}
        subjects.append((overall | (calibration_figures(model.rows) if with_calibration else {}), at()))
        by_label.append(model.rows.by_label)
    prevalences = share_intervals(stack(by_label), np.array([0.0, 1.0]), np.array([1.0, 0.0]))
    for (overall, _), prevalence in zip(subjects, estimates(catalogue.prevalence, prevalences), strict=True):
        overall["prevalence"] = prevalence
    return results_from(
        subjects, lambda metric, cells, odds: estimates(metric, metric_intervals(metric, cells, beta, odds))
    )


def why_undefined(metric: OfRanking | Loss, rows: BinaryRows) -> str | None:
    if rows.score is None:
        return "no-scores"
    if isinstance(metric, Loss):
        return "not-probability" if rows.scale == "raw" else None
    if not rows.by_label.total.all():
        return "no-negatives" if rows.by_label.total[1] else "no-positives"
    return "on-grid" if rows.grid and metric.key not in GRID_ERRORS else None


def grid_error(metric: OfRanking, rows: BinaryRows) -> float:
    return GRID_ERRORS[metric.key](rows.ranking.tallies[0]) if rows.grid else 0.0


def with_gini(figures: Figures, shift: float = 0.0) -> Figures:
    """It is ROC AUC on another scale. A difference of two has no shift."""
    auc = figures["roc_auc"]
    value, low, high = (None if end is None else 2 * end + shift for end in (auc.value, auc.low, auc.high))
    return figures | {"gini": Estimate(value, low, high, auc.note)}


def cost_figures(amounts: Amounts, rows: BinaryRows, per_case: Estimate) -> Figures:
    """The total is summed anew, so that whole costs give a whole number."""
    mass = rows.population.mass
    total = sum(
        float(times(amounts.of_rows(block), rows.sample.mass, block).sum())
        for block in blocks(len(rows.label))
    )
    low, high = ((end or 0.0) * mass for end in (per_case.low, per_case.high))
    return {"cost": estimate(catalogue.cost, total, low, high, per_case.note), "cost_per_case": per_case}


def _overall(rows: BinaryRows) -> Figures:
    cases = len(rows.label) if rows.sample.count is None else rows.sample.count.sum()
    figures = {"rows": Estimate(float(cases)), "positives": Estimate(float(rows.sample.cases(rows.label)))}
    losses = meanwhile(partial(_of_scores, Loss, rows), len(rows.label))
    return with_gini(figures | _of_scores(OfRanking, rows) | losses(), -1.0)


def _of_scores(kind: type[OfRanking | Loss], rows: BinaryRows) -> Figures:
    return {metric.key: _scored(metric, rows) for metric in SCORE_METRICS if isinstance(metric, kind)}


def _scored(metric: OfRanking | Loss, rows: BinaryRows) -> Estimate:
    if reason := why_undefined(metric, rows):
        return Estimate(note=reason)
    if isinstance(metric, Loss):
        return mean_loss(metric, rows, rows.small_scores)
    found = estimate(metric, *Ranked(metric, rows.ranking, rows.population).interval())
    return widened(found, grid_error(metric, rows), metric.range) if rows.grid else found


def _at_cutoffs(model: BinaryModel) -> dict[str, Table | None]:
    odds = model.rows.odds(np.array([*model.cutoffs.values()], np.float64))
    return {name: _decided(model, name, odds[n]) for n, name in enumerate(model.cutoffs)}


def _decided(model: BinaryModel, name: str, odds: Floats) -> Table | None:
    rows, threshold = model.rows, model.cutoffs[name]
    if (flags := model.flags(name)) is None:
        return None
    figures = (
        {} if threshold is None or rows.score is None else {"threshold": Estimate(rows.turned(threshold))}
    )
    if rows.costs is not None:
        costs = rows.costs_incurred(flags)
        per_case = estimate(catalogue.cost_per_case, *mean_interval(costs, rows.population))
        figures |= cost_figures(costs, rows, per_case)
    return Table(figures, cross(rows.population, [flags]), odds)


def _counts_in(figures: Figures) -> Counts | None:
    """The confusion counts among some figures, if they have any."""
    values = [figures.get(key, Estimate()).value for key in ("tp", "fp", "fn", "tn")]
    if None in values:
        return None
    tp, fp, fn, tn = np.array(values)
    return Counts(tp, fp, fn, tn)


def denominator(key: str, figures: Figures) -> tuple[float, float]:
    """The cases in a rate's denominator, and their weight. For other metrics, the rarer class's cases."""
    metric = catalogue.split_key(key)[0]
    positives = figures["positives"].value or 0.0
    negatives = (figures["rows"].value or 0.0) - positives
    if (c := _counts_in(figures)) is None or not isinstance(metric, Rate):
        return min(positives, negatives), np.nan
    # Weighted counts are scaled back to the cases that were seen.
    per_positive, per_negative = np.nan_to_num([positives / (c.tp + c.fn), negatives / (c.fp + c.tn)])
    seen = Counts(c.tp * per_positive, c.fp * per_negative, c.fn * per_positive, c.tn * per_negative)
    return round(float(np.add(*metric.compute(seen)))), float(np.add(*metric.compute(c)))
