"""What each threshold means for the business: capacity, savings, baselines and the projection."""

from collections.abc import Mapping
from functools import partial
from math import floor, isfinite

import numpy as np

from reportgen.evaluation.binary.batch import COUNT_METRICS
from reportgen.evaluation.binary.rows import BinaryModel, BinaryRows
from reportgen.evaluation.binary.threshold_rules import solve
from reportgen.evaluation.estimates import estimate
from reportgen.report.figures import Estimate, Figures
from reportgen.report.model import Projection, Threshold
from reportgen.settings.criteria import Rule
from reportgen.stats import catalogue
from reportgen.stats.arrays import Floats
from reportgen.stats.cell_intervals import square_and_add
from reportgen.stats.cells import counts_of, cross
from reportgen.stats.metric import Rate
from reportgen.stats.rounding import ROUNDING


def capacity_of(wanted: Mapping[str, float | Rule], operating: str | None) -> float | None:
    asks = [wanted[operating], *wanted.values()] if operating else []
    return next((ask.capacity for ask in asks if isinstance(ask, Rule) and ask.capacity), None)


def with_consequences(
    threshold: Threshold,
    rows: BinaryRows,
    tuning: BinaryRows | None,
    figures: Figures,
    capacity: float | None,
) -> Threshold:
    flagged, cost = figures["flagged"].value, figures.get("cost", Estimate()).value
    update: dict[str, float] = {}
    if capacity is not None and flagged is not None:
        allowed = capacity * rows.population.mass * (1 + ROUNDING)
        update["capacity_left"] = (floor(allowed) if rows.sample.weight is None else allowed) - flagged
    if cost is not None:
        update["saving"] = float(rows.cost_by_label[1]) - cost
    if threshold.rule and threshold.rule.capacity and rows.costs:
        rules = Rule(best="cost", capacity=threshold.rule.capacity), Rule(best="cost")
        within, free = (solve(rule, tuning or rows, beta=1.0) for rule in rules)
        if within is not None and free is not None:
            costs = rows.ranking.cost(rows.stored([within, free]), *rows.costs)
            update["capacity_cost"] = float(costs[0] - costs[1])
    return threshold.model_copy(update=update)


def flagging_at_random(rows: BinaryRows, share: float, beta: float) -> Figures:
    """What to expect from flagging this share of the cases blindly."""
    negatives, positives = rows.by_label.total
    total = np.array([negatives * (1 - share), negatives * share, positives * (1 - share), positives * share])
    values = {metric: float(metric.value(counts_of(total, beta))) for metric in COUNT_METRICS}
    figures = {m.key: Estimate(v) if isfinite(v) else Estimate(note=m.undefined) for m, v in values.items()}
    if positives and negatives:
        figures |= {"average_precision": figures["prevalence"], "roc_auc": Estimate(0.5)}
    if rows.costs is not None:
        cost = float(rows.cost_by_label @ [share, 1 - share])
        figures |= {"cost": Estimate(cost), "cost_per_case": Estimate(cost / rows.population.mass)}
    return figures


def projection_of(model: BinaryModel, prevalence: float) -> Projection:
    """Recall and the false alarm rate are kept, and the classes are mixed anew."""
    rows, at = model.rows, dict[str, Figures]()
    for name in model.cutoffs:
        if (flags := model.flags(name)) is None:
            continue
        cells = cross(rows.population, [flags])
        at[name] = {}
        for metric in (catalogue.precision, catalogue.flag_rate):
            value, low, high = map(float, square_and_add(partial(_projected, metric, prevalence), cells))
            found = estimate(metric, value, max(low, 0.0), min(high, 1.0))
            at[name][metric.key] = found if rows.by_label.total.all() else Estimate(note="one-class")
    return Projection(prevalence=prevalence, at=at)


def _projected(metric: Rate, prevalence: float, total: Floats) -> Floats:
    by_class = total.reshape(2, 2) / total.reshape(2, 2).sum(axis=1, keepdims=True)
    return metric.value(counts_of((by_class * [[1 - prevalence], [prevalence]]).ravel()))
