"""Candidate minus champion on the same binary rows, with paired intervals."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from reportgen.evaluation.binary.metrics import (
    SCORE_METRICS,
    costs_incurred,
    grid_error,
    losses,
    results_of,
    unseen_loss,
    why_undefined,
)
from reportgen.evaluation.binary.rows import BinaryRows, Cutoffs, is_decided
from reportgen.evaluation.estimates import COUNT_METRICS, estimate, estimates, without_threshold
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats import catalogue
from reportgen.stats.arrays import Floats
from reportgen.stats.cell_intervals import is_unmoved, square_and_add
from reportgen.stats.cells import Cells, counts_of, cross, split_pair, stack
from reportgen.stats.intervals import Intervals
from reportgen.stats.means import Amounts, Population, mean_of
from reportgen.stats.metric import Loss, Metric, OfCounts, OfRanking, Rate
from reportgen.stats.ranking_intervals import Ranked

AGREE = "no-disagreement"


class Pair(NamedTuple):
    candidate: BinaryRows
    champion: BinaryRows
    candidate_cutoffs: Cutoffs
    champion_cutoffs: Cutoffs


class _Table(NamedTuple):
    figures: Figures
    cells: Cells
    odds: Floats


def differences(pairs: Iterable[Pair], beta: float, of_scores: bool = True) -> list[Results]:
    found: list[tuple[Figures, dict[str, Figures]]] = []
    tables: list[_Table] = []
    for pair in pairs:
        at: dict[str, Figures] = {}
        for name in pair.candidate_cutoffs:
            if table := _decided(pair, name):
                tables.append(table)
            at[name] = table.figures if table else without_threshold()
        found.append(({metric.key: _of_scores(metric, pair) for metric in SCORE_METRICS if of_scores}, at))
    if tables:
        _add_count_metrics(tables, beta)
    return [results_of(overall, at) for overall, at in found]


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


def _of_scores(metric: OfRanking | Loss, pair: Pair) -> Estimate:
    candidate, champion = pair.candidate, pair.champion
    if reason := why_undefined(metric, candidate) or why_undefined(metric, champion):
        return Estimate(note=reason)
    if isinstance(metric, Loss):
        return loss_difference(
            metric, candidate.probability_of_truth, champion.probability_of_truth, candidate.population
        )
    (value, low, high), agree = Ranked(metric, candidate.ranking).minus(Ranked(metric, champion.ranking))
    error = grid_error(metric, candidate) + grid_error(metric, champion)
    note = "on-grid" if candidate.on_grid else AGREE if agree else None
    return estimate(metric, value, low - error, high + error, note)


def _decided(pair: Pair, name: str) -> _Table | None:
    candidate, champion, our_cutoffs, their_cutoffs = pair
    if not (is_decided(candidate, name, our_cutoffs) and is_decided(champion, name, their_cutoffs)):
        return None
    ours, theirs = candidate.flags(our_cutoffs[name]), champion.flags(their_cutoffs[name])
    figures: Figures = {}
    if candidate.costs is not None:
        incurred = costs_incurred(candidate, ours), costs_incurred(candidate, theirs)
        figures["cost"] = _mean_difference(
            catalogue.cost, *incurred, candidate.population, candidate.unseen_cost
        )
    # Net benefits can be compared only at one exchange rate between catches and false alarms.
    odds = candidate.odds(our_cutoffs[name])
    odds = np.where(odds == champion.odds(their_cutoffs[name]), odds, np.nan)
    return _Table(figures, cross(candidate.label, [ours, theirs], candidate.sample), odds)


def _add_count_metrics(tables: list[_Table], beta: float) -> None:
    cells, odds = stack([table.cells for table in tables]), np.stack([table.odds for table in tables])
    for metric in COUNT_METRICS:
        if not metric.at_threshold:
            continue
        statistic = partial(_difference, metric, beta, odds)
        span = metric.range[1] - metric.range[0]
        value, low, high = square_and_add(statistic, cells)
        found = estimates(metric, Intervals(value, np.maximum(low, -span), np.minimum(high, span)))
        for table, entry, agree in zip(tables, found, is_unmoved(statistic, cells), strict=True):
            agree = agree and metric.has_interval and entry.value == 0
            table.figures[metric.key] = replace(entry, note=AGREE) if agree else entry


def _difference(metric: Rate | OfCounts, beta: float, odds: Floats, total: Floats) -> Floats:
    ours, theirs = split_pair(total)
    return metric.value(counts_of(ours, beta, odds)) - metric.value(counts_of(theirs, beta, odds))
