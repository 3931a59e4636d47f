"""Every metric of one model on binary rows. Many groups or classes are measured in one go."""

from collections.abc import Iterable

import numpy as np

from reportgen.evaluation.binary.batch import Table, results_from
from reportgen.evaluation.binary.rows import BinaryModel, BinaryRows
from reportgen.evaluation.estimates import estimate, estimates
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats import catalogue
from reportgen.stats.arrays import Flags
from reportgen.stats.cell_intervals import metric_intervals, share_intervals
from reportgen.stats.cells import cross, stack
from reportgen.stats.grid import GRID_ERRORS
from reportgen.stats.means import Amounts, Population, mean_of
from reportgen.stats.metric import Counts, Loss, OfRanking
from reportgen.stats.ranking_intervals import Ranked

SCORE_METRICS = tuple(metric for metric in catalogue.METRICS.values() if isinstance(metric, OfRanking | Loss))


def measure(models: Iterable[BinaryModel], beta: float, of_scores: bool = True) -> list[Results]:
    """Models are read one at a time and let go."""
    subjects, by_label = [], []
    for model in models:
        at = {name: _decided(model, name) for name in model.cutoffs}
        subjects.append((_overall(model.rows) if of_scores else {}, at))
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
        return "not-probability" if rows.scale == "raw" else "on-grid" if rows.on_grid else None
    if not rows.by_label.total.all():
        return "no-negatives" if rows.by_label.total[1] else "no-positives"
    return "on-grid" if rows.on_grid and metric.key not in GRID_ERRORS else None


def grid_error(metric: OfRanking, rows: BinaryRows) -> float:
    return GRID_ERRORS[metric.key](rows.ranking.tallies[0]) if rows.on_grid else 0.0


def losses(metric: Loss, probability_of_truth: Amounts) -> Amounts:
    return lambda block: metric.compute(probability_of_truth(block))


def unseen_loss(metric: Loss, population: Population) -> float:
    """However good a model looks, its next case could be given even odds."""
    return float(metric.compute(np.array(0.5))) * population.unit


def mean_loss(metric: Loss, probability_of_truth: Amounts, population: Population) -> Estimate:
    mean = mean_of(losses(metric, probability_of_truth), population)
    value, low, high = mean.interval(unseen_loss(metric, population))
    clipped = np.isinf(metric.range[1]) and mean.largest >= metric.compute(np.array(0.0))
    return estimate(metric, value, low, min(high, metric.range[1]), "clipped" if clipped else None)


def costs_incurred(rows: BinaryRows, flags: Flags) -> Amounts:
    return lambda block: rows.cost_if_wrong(block) * (flags[block] != rows.label[block])


def _overall(rows: BinaryRows) -> Figures:
    positives = rows.sample.cases(rows.label)
    figures = {
        "rows": Estimate(float(positives + rows.sample.cases(~rows.label))),
        "positives": Estimate(float(positives)),
    }
    for metric in SCORE_METRICS:
        if reason := why_undefined(metric, rows):
            figures[metric.key] = Estimate(note=reason)
        elif isinstance(metric, Loss):
            figures[metric.key] = mean_loss(metric, rows.probability_of_truth, rows.population)
        else:
            (value, low, high), error = Ranked(metric, rows.ranking).interval(), grid_error(metric, rows)
            note = "on-grid" if rows.on_grid else None
            figures[metric.key] = estimate(metric, value, max(low - error, 0.0), min(high + error, 1.0), note)
    return figures


def _decided(model: BinaryModel, name: str) -> Table | None:
    rows, threshold = model.rows, model.cutoffs[name]
    if (flags := model.flags(name)) is None:
        return None
    figures = {} if threshold is None or rows.score is None else {"threshold": Estimate(threshold)}
    if rows.costs is not None:
        total = mean_of(costs_incurred(rows, flags), rows.population, as_total=True)
        figures["cost"] = estimate(catalogue.cost, *total.interval(rows.unseen_cost))
    return Table(figures, cross(rows.label, [flags], rows.sample), rows.odds(threshold))


def counts_in(figures: Figures) -> Counts | None:
    """The confusion counts among some figures, if they have any."""
    values = [figures.get(key, Estimate()).value for key in ("tp", "fp", "fn", "tn")]
    if None in values:
        return None
    tp, fp, fn, tn = np.array(values)
    return Counts(tp, fp, fn, tn)
