"""The figures of a yes-or-no question: their intervals and their paired differences.

Many groups or classes are measured in one call, so that the intervals of all their tables are taken at once.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from reportgen.evaluation.classification.binary_rows import PREDICTED, BinaryModel, BinaryRows
from reportgen.evaluation.classification.calibration import calibration_figures
from reportgen.evaluation.classification.losses import loss_estimate
from reportgen.evaluation.estimates import estimate, estimate_in_range, estimates, paired_estimate, widened
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats.arrays import Floats, blocks
from reportgen.stats.confusion_tables import (
    Cells,
    cross,
    is_unmoved,
    metric_of_cells,
    paired_intervals,
    stack,
    trusted_intervals,
    trusted_shares,
)
from reportgen.stats.means import Amounts, mean_interval, signed_mean_interval
from reportgen.stats.metrics.metric_kinds import (
    ANY_NUMBER,
    CountMetric,
    Counts,
    Loss,
    Metric,
    OfRanking,
    Rate,
)
from reportgen.stats.metrics.registry import SHIPPED, Registry
from reportgen.stats.ranking import Ranked
from reportgen.stats.sample import times
from reportgen.stats.widening import AGREE


class _Table(NamedTuple):
    """The confusion table at one threshold, and the figures that are known for it so far."""

    figures: Figures
    cells: Cells
    odds: Floats


def _results_from(
    subjects: Iterable[tuple[Figures, dict[str, _Table | None]]],
    estimates_of: Callable[[CountMetric, Cells, Floats], list[Estimate]],
    metrics: Registry,
) -> list[Results]:
    """Complete each subject's figures from its confusion tables. A threshold that is not set has no table."""
    subjects = list(subjects)
    if tables := [table for _, at in subjects for table in at.values() if table]:
        cells, odds = stack([table.cells for table in tables]), np.array([table.odds for table in tables])
        found = {
            each.key: estimates_of(each, cells, odds)
            for each in metrics.of_kind(CountMetric)
            if each.at_threshold
        }
        for table, of_table in zip(tables, zip(*found.values(), strict=True), strict=True):
            table.figures.update(zip(found, of_table, strict=True))
    of_one_question = (m for m in metrics if isinstance(m, CountMetric) or "binary" in m.tasks)
    undecided = {m.key: Estimate(note="no-threshold") for m in of_one_question if m.at_threshold}
    return [
        results_of(
            overall, {name: table.figures if table else undecided for name, table in at.items()}, metrics
        )
        for overall, at in subjects
    ]


def results_of(overall: Figures, by_name: dict[str, Figures], metrics: Registry) -> Results:
    """Return the figures as Results. Predicted labels have no threshold, so their figures join `overall`."""
    at = {name: metrics.in_order(figures) for name, figures in by_name.items()}
    return Results.model_construct(
        overall=metrics.in_order(overall | at.pop(PREDICTED, {})), at=at, classes={}
    )


def measure(
    models: Iterable[BinaryModel],
    beta: float,
    metrics: Registry,
    *,
    of_scores: bool = True,
    with_calibration: bool = False,
) -> list[Results]:
    """Return each model's figures. The models are read one at a time, so that only one is in memory."""
    subjects, by_label = [], []
    for model in models:
        overall = _sizes(model.rows) | _of_scores([model.rows], metrics) if of_scores else {}
        overall |= calibration_figures(model.rows) if with_calibration else {}
        subjects.append((overall, {name: _table(model, name) for name in model.cutoffs}))
        by_label.append(model.rows.by_label)
    prevalences = trusted_shares(stack(by_label))
    for (overall, _), prevalence in zip(subjects, estimates(SHIPPED["prevalence"], prevalences), strict=True):
        overall["prevalence"] = prevalence
    return _results_from(
        subjects,
        lambda metric, cells, odds: estimates(metric, trusted_intervals(metric, cells, beta, odds)),
        metrics,
    )


def _why_undefined(metric: OfRanking | Loss, rows: BinaryRows) -> str | None:
    if rows.score is None:
        return "no-scores"
    if isinstance(metric, Loss):
        return "not-probability" if rows.scale == "raw" else None
    if not rows.by_label.total.all():
        return "no-negatives" if rows.by_label.total[1] else "no-positives"
    return "on-grid" if rows.grid and metric.grid_error is None else None


def grid_error(metric: OfRanking, rows: BinaryRows) -> float:
    return metric.grid_error(rows.ranking.tallies[0]) if rows.grid and metric.grid_error else 0.0


def _cost_figures(amounts: Amounts, rows: BinaryRows, per_case: Estimate) -> Figures:
    """Return the cost per case and the total. The total is summed anew, so that whole costs stay whole."""
    mass = rows.population.mass
    total = sum(
        float(times(amounts.of_rows(block), rows.sample.mass, block).sum())
        for block in blocks(len(rows.label))
    )
    low, high = ((end or 0.0) * mass for end in (per_case.low, per_case.high))
    return {"cost": estimate(SHIPPED["cost"], total, low, high, per_case.note), "cost_per_case": per_case}


def _sizes(rows: BinaryRows) -> Figures:
    cases = len(rows.label) if rows.sample.count is None else rows.sample.count.sum()
    return {"rows": Estimate(float(cases)), "positives": Estimate(float(rows.sample.cases(rows.label)))}


def _of_scores(sides: Sequence[BinaryRows], metrics: Registry) -> Figures:
    """Return the figures of one model's scores, or the first model's less the second's."""
    figures = {m.key: _scored(m, sides) for m in metrics if isinstance(m, OfRanking | Loss)}
    # The Gini coefficient is 2 × ROC AUC - 1, and the 1 cancels in a difference.
    auc, shift = figures["roc_auc"], -1.0 if len(sides) == 1 else 0.0
    value, low, high = (None if end is None else 2 * end + shift for end in (auc.value, auc.low, auc.high))
    return figures | {"gini": Estimate(value, low, high, auc.note)}


def _scored(metric: OfRanking | Loss, sides: Sequence[BinaryRows]) -> Estimate:
    for rows in sides:
        if reason := _why_undefined(metric, rows):
            return Estimate(note=reason)
    if isinstance(metric, Loss):
        return loss_estimate(metric, sides)
    ours, *theirs = (Ranked(metric, rows.ranking, sides[-1].population) for rows in sides)
    found = (
        paired_estimate(metric, *ours.minus(*theirs))
        if theirs
        else estimate_in_range(metric, *ours.interval())
    )
    errors = [grid_error(metric, rows) for rows in sides if rows.grid]
    return widened(found, sum(errors), ANY_NUMBER if theirs else metric.range) if errors else found


def _table(model: BinaryModel, name: str) -> _Table | None:
    rows, threshold = model.rows, model.cutoffs[name]
    if (flags := model.flags(name)) is None:
        return None
    figures = {}
    if threshold is not None and rows.score is not None:
        figures["threshold"] = Estimate(rows.turned(threshold))
    if rows.costs is not None:
        costs = rows.costs_incurred(flags)
        per_case = estimate(SHIPPED["cost_per_case"], *mean_interval(costs, rows.population))
        figures |= _cost_figures(costs, rows, per_case)
    return _Table(figures, cross(rows.population, [flags]), rows.odds(threshold))


def denominator(metric: Metric, figures: Figures) -> tuple[float, float]:
    """Return the cases in a rate's denominator and their weight. For other metrics, count the rarer class."""
    positives = figures["positives"].value or 0.0
    negatives = (figures["rows"].value or 0.0) - positives
    cells = [figures.get(key, Estimate()).value for key in ("tp", "fp", "fn", "tn")]
    if None in cells or not isinstance(metric, Rate):
        return min(positives, negatives), np.nan
    c = Counts(*np.array(cells))
    # Weighted counts are scaled back to the cases that were seen.
    per_positive, per_negative = np.nan_to_num([positives / (c.tp + c.fn), negatives / (c.fp + c.tn)])
    seen = Counts(c.tp * per_positive, c.fp * per_negative, c.fn * per_positive, c.tn * per_negative)
    return round(float(np.add(*metric.compute(seen)))), float(np.add(*metric.compute(c)))


def differences(
    pairs: Iterable[tuple[BinaryModel, BinaryModel]],
    beta: float,
    metrics: Registry,
    *,
    of_scores: bool = True,
) -> list[Results]:
    """Return the first model of each pair minus the second, with paired intervals."""
    subjects = (
        (
            _of_scores([ours.rows, theirs.rows], metrics) if of_scores else {},
            {name: _paired_table(ours, theirs, name) for name in ours.cutoffs},
        )
        for ours, theirs in pairs
    )
    return _results_from(subjects, partial(_count_differences, beta), metrics)


def _shared_odds(ours: BinaryModel, theirs: BinaryModel, name: str) -> Floats:
    """Return the threshold's odds if both models share them, else NaN: only then do net benefits compare."""
    odds = ours.rows.odds(ours.cutoffs[name])
    return np.where(odds == theirs.rows.odds(theirs.cutoffs[name]), odds, np.nan)


def _paired_table(ours: BinaryModel, theirs: BinaryModel, name: str) -> _Table | None:
    rows, our_flags, their_flags = theirs.rows, ours.flags(name), theirs.flags(name)
    if our_flags is None or their_flags is None:
        return None
    figures: Figures = {}
    if rows.costs is not None:
        costs = rows.costs_incurred(our_flags).minus(rows.costs_incurred(their_flags))
        per_case = paired_estimate(SHIPPED["cost_per_case"], *signed_mean_interval(costs, rows.population))
        figures = _cost_figures(costs, rows, per_case)
    return _Table(figures, cross(rows.population, [our_flags, their_flags]), _shared_odds(ours, theirs, name))


def _count_differences(beta: float, metric: CountMetric, cells: Cells, odds: Floats) -> list[Estimate]:
    intervals = paired_intervals(metric, cells, beta, odds)
    agree = (
        is_unmoved(partial(metric_of_cells, metric, beta, odds), cells)
        & (intervals.value == 0)
        & metric.has_interval
    )
    return [
        replace(entry, note=AGREE) if same else entry
        for entry, same in zip(estimates(metric, intervals, is_paired=True), agree, strict=True)
    ]
