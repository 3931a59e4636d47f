"""Solving a threshold rule on one model's scores."""

from bisect import bisect_left

import numpy as np

from reportgen.evaluation.binary.rows import BinaryRows, as_written
from reportgen.settings.criteria import Rule
from reportgen.stats import catalogue
from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.blocks import blocks
from reportgen.stats.cell_intervals import metric_intervals
from reportgen.stats.cells import Cells, counts_of, cross
from reportgen.stats.metric import OfCounts, Rate
from reportgen.stats.rounding import ROUNDING


def solve(rule: Rule, rows: BinaryRows, beta: float) -> float | None:
    """The observed score that meets the rule, or None: never the nearest that does not."""
    lowest = within_capacity(rows, 1.0 if rule.capacity is None else rule.capacity)
    if lowest is None or not rule.uses_labels:
        return lowest
    candidates = _candidates(rows)
    candidates = candidates[candidates >= rows.stored(lowest)]
    merit = _merit(rule, rows, candidates, beta)
    # Clusters are too dear to sum at every candidate. So they are checked at the winner, and the search is
    # repeated with less and less evidence until the winner holds.
    shrink = 1.0
    while True:
        allowed = ~np.isnan(merit) & _meets_floors(rule, rows, candidates, beta, shrink)
        if not allowed.any():
            return None
        best = merit[allowed].max()
        winner = as_written(candidates[allowed & (merit >= best - ROUNDING * abs(best))][-1])
        if rows.sample.cluster is None or _holds_with_clusters(rule, rows, winner, beta):
            return winner
        merit[candidates == rows.stored(winner)] = np.nan
        shrink *= 1.05


def within_capacity(rows: BinaryRows, share: float) -> float | None:
    """The lowest score that flags at most this share of the cases."""
    ranking = rows.ranking
    allowed = share * rows.population.mass * (1 + ROUNDING)

    def fits(score: np.floating) -> bool:
        counts = counts_of(ranking.cells(np.array([score])).total)
        return bool(counts.tp[0] + counts.fp[0] <= allowed)

    sides = (ranking.negatives.scores, ranking.positives.scores)
    fitting = [
        scores[first] for scores in sides if (first := bisect_left(scores, True, key=fits)) < len(scores)
    ]
    return as_written(min(fitting)) if fitting else None


def _candidates(rows: BinaryRows) -> Floats:
    """Going lower than a positive's score adds only false alarms, which makes no metric better."""
    top_negative = rows.ranking.negatives.scores[-1:]
    levels = rows.ranking.levels
    return np.concatenate([levels, top_negative[top_negative > levels.max(initial=-np.inf)]])


def _merit(rule: Rule, rows: BinaryRows, candidates: Floats, beta: float) -> Floats:
    """Higher is better. Floors alone seek the most recall; a floor on recall alone, the highest threshold."""
    if rule.best in ("cost", "cost_per_case"):
        assert rows.costs is not None
        return -rows.ranking.cost(candidates, *rows.costs)
    rises_as_threshold_falls = {"recall", "npv"}
    default = "specificity" if rises_as_threshold_falls.issuperset(rule.at_least) else "recall"
    metric = _count_metric(rule.best or default)
    value = metric.value(counts_of(rows.ranking.cells(candidates).total, beta, rows.odds(candidates)))
    return value if metric.better == "higher" else -value


def _meets_floors(rule: Rule, rows: BinaryRows, candidates: Floats, beta: float, shrink: float) -> Flags:
    meets = np.ones(len(candidates), dtype=np.bool_)
    for block in blocks(len(candidates) if rule.at_least else 0):
        cells = rows.ranking.cells(candidates[block])
        cells = Cells(cells.total / shrink, cells.square / shrink, rows.population.unit.repeat(2))
        for key, floor in rule.at_least.items():
            bounds = metric_intervals(_count_metric(key), cells, beta, rows.odds(candidates[block]))
            meets[block] &= bounds.low >= floor
    return meets


def _holds_with_clusters(rule: Rule, rows: BinaryRows, threshold: float, beta: float) -> bool:
    cells = cross(rows.population, [rows.flags(threshold)])
    return all(
        metric_intervals(_count_metric(key), cells, beta, rows.odds(threshold)).low >= floor
        for key, floor in rule.at_least.items()
    )


def _count_metric(key: str) -> Rate | OfCounts:
    metric = catalogue.METRICS[key]
    assert isinstance(metric, Rate | OfCounts)
    return metric
