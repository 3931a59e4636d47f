"""What a binary model's thresholds mean in use: capacity, savings, bands and changes from the champion."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from math import floor, isfinite

import numpy as np

from reportgen.errors import quoted, suggestion
from reportgen.evaluation.classification.binary_figures import differences, measure
from reportgen.evaluation.classification.binary_rows import BinaryModel, BinaryRows
from reportgen.evaluation.classification.thresholds import Wanted, solve, within_capacity
from reportgen.evaluation.estimates import estimate
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.model import Band, Changes, EqualWorkload, Projection, Threshold
from reportgen.settings.criteria import BAND, BAND_METRICS, GateSettings, Rule
from reportgen.settings.model import Settings
from reportgen.stats.arrays import Floats
from reportgen.stats.confusion_tables import counts_of, cross, square_and_add
from reportgen.stats.metrics.metric_kinds import CountMetric, Rate
from reportgen.stats.metrics.registry import SHIPPED, Registry
from reportgen.stats.rounding import ROUNDING

_NEARLY_EQUAL = 0.98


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
        within, free = (solve(rule, tuning or rows, beta=1.0, metrics=SHIPPED) for rule in rules)
        if within is not None and free is not None:
            costs = rows.ranking.cost(rows.stored([within, free]), *rows.costs)
            update["capacity_cost"] = float(costs[0] - costs[1])
    return threshold.model_copy(update=update)


def flagging_at_random(rows: BinaryRows, share: float, beta: float, metrics: Registry) -> Figures:
    """Return the figures to expect from flagging this share of the cases blindly."""
    negatives, positives = rows.by_label.total
    total = np.array([negatives * (1 - share), negatives * share, positives * (1 - share), positives * share])
    values = {metric: float(metric.value(counts_of(total, beta))) for metric in metrics.of_kind(CountMetric)}
    figures = {m.key: Estimate(v) if isfinite(v) else Estimate(note=m.undefined) for m, v in values.items()}
    if positives and negatives:
        figures |= {"average_precision": figures["prevalence"], "roc_auc": Estimate(0.5)}
    if rows.costs is not None:
        cost = float(rows.cost_by_label @ [share, 1 - share])
        figures |= {"cost": Estimate(cost), "cost_per_case": Estimate(cost / rows.population.mass)}
    return figures


def projection_of(model: BinaryModel, prevalence: float) -> Projection:
    """Return precision and workload at another prevalence, keeping recall and the false alarm rate."""
    rows, at = model.rows, dict[str, Figures]()
    for name in model.cutoffs:
        if (flags := model.flags(name)) is None:
            continue
        cells = cross(rows.population, [flags])
        at[name] = {}
        for metric in (SHIPPED.as_kind(key, Rate) for key in ("precision", "flag_rate")):
            value, low, high = map(float, square_and_add(partial(_projected, metric, prevalence), cells))
            found = estimate(metric, value, max(low, 0.0), min(high, 1.0))
            at[name][metric.key] = found if rows.by_label.total.all() else Estimate(note="one-class")
    return Projection(prevalence=prevalence, at=at)


def _projected(metric: Rate, prevalence: float, total: Floats) -> Floats:
    by_class = total.reshape(2, 2) / total.reshape(2, 2).sum(axis=1, keepdims=True)
    return metric.value(counts_of((by_class * [[1 - prevalence], [prevalence]]).ravel()))


def changes_of(ours: BinaryModel, theirs: BinaryModel) -> dict[str, Changes]:
    """Return, for each threshold, the cases that the two models decide differently."""
    changes = {}
    for name in ours.cutoffs:
        if len(flags := [each for model in (ours, theirs) if (each := model.flags(name)) is not None]) == 2:
            negatives, positives = cross(ours.rows.population, flags).total.reshape(2, 2, 2)
            changes[name] = Changes(
                newly_caught=positives[1, 0],
                newly_missed=positives[0, 1],
                new_false_alarms=negatives[1, 0],
                false_alarms_removed=negatives[0, 1],
            )
    return changes


def at_equal_workload(
    ours: BinaryModel, theirs: BinaryModel, results: Results, beta: float, metrics: Registry
) -> dict[str, EqualWorkload]:
    """Compare the models with the champion allowed to flag as many cases as the candidate does."""
    workloads = {name: figures["flag_rate"].value for name, figures in results.at.items()}
    matched = {name: within_capacity(theirs.rows, share) for name, share in workloads.items() if share}
    ours = ours._replace(cutoffs={name: ours.cutoffs[name] for name in matched})
    theirs = theirs._replace(cutoffs=matched)
    (champion,) = measure([theirs], beta, metrics, of_scores=False)
    (difference,) = differences([(ours, theirs)], beta, metrics, of_scores=False)
    return {
        name: EqualWorkload(
            threshold=theirs.rows.turned(threshold),
            champion=champion.at[name],
            difference=difference.at[name],
        )
        for name, threshold in matched.items()
        if (champion.at[name]["flag_rate"].value or 0.0) >= _NEARLY_EQUAL * (workloads[name] or 0.0)
    }


def bands_of(model: BinaryModel, names: Sequence[str]) -> Iterator[Band]:
    """Yield the cases between one threshold and the next, such as block, review and pass."""
    if any(model.cutoffs[name] is None for name in names[:-1]):
        undefined = dict.fromkeys(["rows", "positives", *BAND_METRICS], Estimate(note="no-threshold"))
        yield from (Band(name=name, figures=undefined, as_flags=Results(overall=undefined)) for name in names)
        return
    for name in names:
        alone = model.in_band(name, names)
        (results,), rows = measure([alone], beta=1.0, metrics=SHIPPED), alone.rows
        inside = rows.flags(None)
        figures = {
            "rows": Estimate(float(rows.sample.cases(inside))),
            "positives": Estimate(float(rows.sample.cases(inside & rows.label))),
            **{key: results.overall[BAND_METRICS[key]] for key in ("prevalence", "flag_rate", "recall")},
        }
        yield Band(name=name, figures=figures, as_flags=results)


def band_problems(settings: Settings, wanted: Wanted) -> Iterator[str]:
    if not (bands := settings.bands):
        return
    if len(bands) < 2 or len(set(bands)) < len(bands) or bands[-1] in wanted:
        yield "bands: list each threshold once, strictest first, and end with a name for the rest."
    if BAND in settings.slices:
        yield f"slices.{BAND}: the bands go by this name. Give the slice another."
    for name in bands[:-1]:
        if name not in wanted:
            yield f"bands: no threshold {quoted(name)}. {suggestion(name, wanted)}"
    fixed = [
        (name, ask)
        for name in bands[:-1]
        if (ask := wanted.get(name)) is not None and not isinstance(ask, Rule)
    ]
    for (first, stricter), (second, looser) in pairwise(fixed):
        if stricter == looser or (stricter < looser) != settings.flags_low_scores():
            yield f"bands: {quoted(first)} is no stricter than {quoted(second)}. List the strictest first."


def band_gate_problems(gate: GateSettings, bands: Sequence[str]) -> Iterator[str]:
    if gate.metric not in BAND_METRICS:
        yield (
            f".metric: a band has no {gate.metric}. Use prevalence, flag_rate for its share of all cases, or "
            "recall for its share of the positives."
        )
    if gate.limit[0] not in ("at_least", "at_most") or gate.threshold is not None:
        yield ": a gate on bands takes at_least or at_most, and no threshold."
    if gate.group not in (None, *bands):
        yield f".group: no band {quoted(gate.group)}. {suggestion(gate.group or '', bands)}"
