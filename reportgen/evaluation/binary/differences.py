"""One model minus another on the same binary rows, with paired intervals."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.evaluation.binary.batch import Table, results_from
from reportgen.evaluation.binary.losses import loss_difference
from reportgen.evaluation.binary.metrics import (
    SCORE_METRICS,
    cost_figures,
    grid_error,
    why_undefined,
    with_gini,
)
from reportgen.evaluation.binary.rows import BinaryModel, BinaryRows
from reportgen.evaluation.estimates import AGREE, estimates, paired_estimate, widened
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats import catalogue
from reportgen.stats.arrays import Floats
from reportgen.stats.cell_intervals import is_unmoved, metric_of_cells, paired_intervals
from reportgen.stats.cells import Cells, cross
from reportgen.stats.means import signed_mean_interval
from reportgen.stats.metric import Loss, OfCounts, OfRanking, Rate
from reportgen.stats.ranking_intervals import Ranked


def differences(
    pairs: Iterable[tuple[BinaryModel, BinaryModel]], beta: float, of_scores: bool = True
) -> list[Results]:
    subjects = (
        (
            _overall(ours.rows, theirs.rows) if of_scores else {},
            {name: _decided(ours, theirs, name) for name in ours.cutoffs},
        )
        for ours, theirs in pairs
    )
    return results_from(subjects, partial(_of_counts, beta))


def shared_odds(ours: BinaryModel, theirs: BinaryModel, name: str) -> Floats:
    """Net benefits can be compared only at one exchange rate between catches and false alarms."""
    odds = ours.rows.odds(ours.cutoffs[name])
    return np.where(odds == theirs.rows.odds(theirs.cutoffs[name]), odds, np.nan)


def _overall(ours: BinaryRows, theirs: BinaryRows) -> Figures:
    return with_gini({metric.key: _of_scores(metric, ours, theirs) for metric in SCORE_METRICS})


def _of_scores(metric: OfRanking | Loss, ours: BinaryRows, theirs: BinaryRows) -> Estimate:
    if reason := why_undefined(metric, ours) or why_undefined(metric, theirs):
        return Estimate(note=reason)
    if isinstance(metric, Loss):
        return loss_difference(metric, ours, theirs, theirs.population)
    first, second = (Ranked(metric, rows.ranking, theirs.population) for rows in (ours, theirs))
    found = paired_estimate(metric, *first.minus(second))
    return (
        widened(found, grid_error(metric, ours) + grid_error(metric, theirs))
        if ours.grid or theirs.grid
        else found
    )


def _decided(ours: BinaryModel, theirs: BinaryModel, name: str) -> Table | None:
    rows, our_flags, their_flags = theirs.rows, ours.flags(name), theirs.flags(name)
    if our_flags is None or their_flags is None:
        return None
    figures: Figures = {}
    if rows.costs is not None:
        costs = rows.costs_incurred(our_flags).minus(rows.costs_incurred(their_flags))
        per_case = paired_estimate(catalogue.cost_per_case, *signed_mean_interval(costs, rows.population))
        figures = cost_figures(costs, rows, per_case)
    return Table(figures, cross(rows.population, [our_flags, their_flags]), shared_odds(ours, theirs, name))


def _of_counts(beta: float, metric: Rate | OfCounts, cells: Cells, odds: Floats) -> list[Estimate]:
    intervals = paired_intervals(metric, cells, beta, odds)
    agree = (
        is_unmoved(partial(metric_of_cells, metric, beta, odds), cells)
        & (intervals.value == 0)
        & metric.has_interval
    )
    return [
        replace(entry, note=AGREE) if same else entry
        for entry, same in zip(estimates(metric, intervals), agree, strict=True)
    ]
