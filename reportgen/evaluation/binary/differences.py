"""One model minus another on the same binary rows, with paired intervals."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.evaluation.binary.batch import Table, results_from
from reportgen.evaluation.binary.metrics import (
    SCORE_METRICS,
    costs_incurred,
    grid_error,
    losses,
    unseen_loss,
    why_undefined,
)
from reportgen.evaluation.binary.rows import BinaryModel, BinaryRows
from reportgen.evaluation.estimates import AGREE, estimate, estimates
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats import catalogue
from reportgen.stats.arrays import Floats
from reportgen.stats.cell_intervals import is_unmoved, square_and_add
from reportgen.stats.cells import Cells, counts_of, cross, split_pair
from reportgen.stats.intervals import Intervals
from reportgen.stats.means import Amounts, Population, mean_of
from reportgen.stats.metric import Loss, Metric, OfCounts, OfRanking, Rate
from reportgen.stats.ranking_intervals import Ranked


def differences(
    pairs: Iterable[tuple[BinaryModel, BinaryModel]], beta: float, of_scores: bool = True
) -> list[Results]:
    subjects = (
        (
            {metric.key: _of_scores(metric, ours.rows, theirs.rows) for metric in SCORE_METRICS if of_scores},
            {name: _decided(ours, theirs, name) for name in ours.cutoffs},
        )
        for ours, theirs in pairs
    )
    return results_from(subjects, partial(_of_counts, beta))


def loss_difference(metric: Loss, ours: Amounts, theirs: Amounts, population: Population) -> Estimate:
    """From each model's probabilities for the true class."""
    # Two models' losses on a case differ by far less than either loss, and most in the rare, light class.
    lighter = 1.0 if population.units is None else float(population.units.min()) / population.unit
    unseen = unseen_loss(metric, population) * lighter / 4
    return _mean_difference(metric, losses(metric, ours), losses(metric, theirs), population, unseen)


def _mean_difference(
    metric: Metric, ours: Amounts, theirs: Amounts, population: Population, unseen: float
) -> Estimate:
    mean = mean_of(lambda block: ours(block) - theirs(block), population, as_total=metric.unit == "money")
    return estimate(metric, *mean.signed_interval(unseen), None if mean.largest else AGREE)


def _of_scores(metric: OfRanking | Loss, ours: BinaryRows, theirs: BinaryRows) -> Estimate:
    if reason := why_undefined(metric, ours) or why_undefined(metric, theirs):
        return Estimate(note=reason)
    if isinstance(metric, Loss):
        return loss_difference(
            metric, ours.probability_of_truth, theirs.probability_of_truth, ours.population
        )
    (value, low, high), agree = Ranked(metric, ours.ranking).minus(Ranked(metric, theirs.ranking))
    error = grid_error(metric, ours) + grid_error(metric, theirs)
    note = "on-grid" if ours.on_grid else AGREE if agree else None
    return estimate(metric, value, low - error, high + error, note)


def _decided(ours: BinaryModel, theirs: BinaryModel, name: str) -> Table | None:
    rows, our_flags, their_flags = ours.rows, ours.flags(name), theirs.flags(name)
    if our_flags is None or their_flags is None:
        return None
    figures: Figures = {}
    if rows.costs is not None:
        incurred = costs_incurred(rows, our_flags), costs_incurred(rows, their_flags)
        figures["cost"] = _mean_difference(catalogue.cost, *incurred, rows.population, rows.unseen_cost)
    # Net benefits can be compared only at one exchange rate between catches and false alarms.
    odds = rows.odds(ours.cutoffs[name])
    odds = np.where(odds == theirs.rows.odds(theirs.cutoffs[name]), odds, np.nan)
    return Table(figures, cross(rows.label, [our_flags, their_flags], rows.sample), odds)


def _of_counts(beta: float, metric: Rate | OfCounts, cells: Cells, odds: Floats) -> list[Estimate]:
    statistic, span = partial(_difference, metric, beta, odds), metric.range[1] - metric.range[0]
    value, low, high = square_and_add(statistic, cells)
    found = estimates(metric, Intervals(value, np.maximum(low, -span), np.minimum(high, span)))
    agree = is_unmoved(statistic, cells) & (value == 0) & metric.has_interval
    return [replace(entry, note=AGREE) if same else entry for entry, same in zip(found, agree, strict=True)]


def _difference(metric: Rate | OfCounts, beta: float, odds: Floats, total: Floats) -> Floats:
    ours, theirs = split_pair(total)
    return metric.value(counts_of(ours, beta, odds)) - metric.value(counts_of(theirs, beta, odds))
