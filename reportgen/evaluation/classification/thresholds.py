"""Turning the thresholds in the settings into values for each model, which includes solving their rules."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.errors import quoted, suggestion
from reportgen.evaluation.classification.binary_rows import PREDICTED, BinaryRows, Cutoffs, as_written
from reportgen.evaluation.classification.function_rules import FunctionFloor, thinned, values_at
from reportgen.predictions import CHAMPION, Inputs
from reportgen.report.figures import Estimate
from reportgen.report.model import Threshold
from reportgen.settings.criteria import Rule
from reportgen.stats.arrays import ROUNDING, Flags, Floats, blocks
from reportgen.stats.confusion_tables import Cells, counts_of, cross, metric_intervals
from reportgen.stats.metrics.metric_kinds import CountMetric, Metric
from reportgen.stats.metrics.own_kinds import OfFunction
from reportgen.stats.metrics.registry import SHIPPED, Registry

Wanted = Mapping[str, float | Rule]
_Floors = Sequence[tuple[CountMetric, float]]


def own_values(inputs: Inputs, model: str) -> Mapping[str, float]:
    champion = inputs.settings.champion
    given = champion.thresholds if champion and model == CHAMPION else {}
    return {name: value for name, value in given.items() if not isinstance(value, dict)}


def judges_own_decisions(inputs: Inputs) -> bool:
    """Tell whether to judge the model's own decisions and not a threshold on its scores.

    That is so when no threshold is set and the usual one would not give the decisions that came with the
    scores.
    """
    settings, outputs, candidate = inputs.settings, inputs.test.outputs, inputs.test.candidate
    if settings.thresholds or settings.operating or candidate.score is None or candidate.predicted is None:
        return False
    if inputs.frozen:
        return "tp" in inputs.frozen.overall
    return any(
        one.decides_otherwise(flags_low=settings.flags_low_scores(name)) for name, one in outputs.items()
    )


def lacking_decisions(inputs: Inputs) -> Iterator[str]:
    """Refuse a recheck that would fall back on a threshold which the signed model was seen not to use."""
    signed, settings, candidate = inputs.frozen, inputs.settings, inputs.test.candidate
    if not signed or settings.thresholds or settings.operating or candidate.predicted is not None:
        return
    usual = next(iter(signed.at.values()), {})
    if "tp" in signed.overall and any(signed.overall[key] != usual.get(key) for key in ("tp", "fp")):
        yield (
            "data.predicted: the earlier report judged the model's own decisions, and the new data has only "
            "scores. Name their column with --set data.predicted=COLUMN."
        )


def direction_problems(inputs: Inputs) -> Iterator[str]:
    """Refuse an unclear direction, as a champion that is read upside down makes any candidate look good."""
    ours, theirs = inputs.test.candidate, inputs.test.outputs.get(CHAMPION)
    champion = inputs.settings.champion
    if not inputs.settings.flags_low_scores():
        return
    if ours.score is None:
        yield "data.direction: the model gives labels, not scores. Name a score column, or remove it."
    elif theirs and theirs.scale not in (None, ours.scale) and not (champion and champion.direction):
        yield (
            f"champion.direction: the champion's scale is {theirs.scale}, and the candidate's {ours.scale}. "
            "Say whether its higher or its lower scores are the positive ones."
        )


def cutoffs_of(model: str, rows: BinaryRows, tuning: BinaryRows, wanted: Wanted, inputs: Inputs) -> Cutoffs:
    """Return a model's thresholds: its own value where one is set, else the candidate's number or rule."""
    same_scale = inputs.test.outputs[model].scale == inputs.test.candidate.scale
    same_scale &= inputs.settings.flags_low_scores(model) == inputs.settings.flags_low_scores()
    asked = {name: ask if same_scale or isinstance(ask, Rule) else None for name, ask in wanted.items()}
    asked |= own_values(inputs, model)
    cutoffs: dict[str, float | None] = {PREDICTED: None} if rows.predicted is not None else {}
    if rows.score is None:
        return cutoffs | dict.fromkeys(asked)
    if inputs.frozen:
        signed = {name: inputs.frozen.at[name].get("threshold", Estimate()).value for name in asked}
        return cutoffs | {name: rows.turned(value) for name, value in signed.items()}
    beta = inputs.settings.beta
    return cutoffs | {
        name: solve(ask, tuning, beta, inputs.metrics) if isinstance(ask, Rule) else rows.turned(ask)
        for name, ask in asked.items()
    }


def of_class(inputs: Inputs, position: int) -> Inputs:
    """Return the inputs with the frozen figures narrowed to one class or label."""
    frozen = inputs.frozen
    return replace(inputs, frozen=frozen.classes[inputs.test.classes[position]]) if frozen else inputs


def as_asked(wanted: Wanted, inputs: Inputs) -> tuple[Threshold, ...]:
    """Return the thresholds as the settings give them, with no rule solved yet."""
    rows: Literal["tuning", "test"] = "tuning" if inputs.tuning else "test"
    return tuple(
        Threshold(
            name=name, value=None, rule=ask, solved_on=rows if ask.is_solved and not inputs.frozen else None
        )
        if isinstance(ask, Rule)
        else Threshold(name=name, value=ask)
        for name, ask in wanted.items()
    )


def threshold_problems(wanted: Wanted, inputs: Inputs, *, are_probabilities: bool) -> Iterator[str]:
    if wanted and inputs.test.candidate.score is None:
        yield "thresholds: the model gives labels, not scores. Name a score column, or remove the thresholds."
    for name, ask in wanted.items():
        if are_probabilities and not isinstance(ask, Rule) and not 0 <= ask <= 1:
            yield (
                f"thresholds.{name}: {ask:g} lies outside the scores, which are probabilities. "
                "Write 70% as 0.7, or set data.scale to raw."
            )
        if isinstance(ask, Rule) and ask.per_label:
            yield f"thresholds.{name}.per_label: this is for multilabel models. Give one number or rule."
    for name, given in inputs.settings.champion.thresholds.items() if inputs.settings.champion else ():
        if isinstance(given, dict):
            yield f"champion.thresholds.{name}: values by label are for multilabel models. Give one number."
    if (operating := inputs.settings.operating) is not None and operating not in wanted:
        yield f"operating: no threshold {quoted(operating)}. {suggestion(operating, wanted)}"


def unknown_own_values(wanted: Wanted, inputs: Inputs) -> Iterator[str]:
    for name in own_values(inputs, CHAMPION).keys() - wanted.keys():
        yield f"champion.thresholds: no threshold {quoted(name)}. {suggestion(name, wanted)}"


def solve(rule: Rule, rows: BinaryRows, beta: float, metrics: Registry) -> float | None:
    """Return the observed score that best meets the rule.

    If none meets it, return None and not the nearest.
    """
    lowest = within_capacity(rows, 1.0 if rule.capacity is None else rule.capacity)
    if lowest is None or not rule.uses_labels:
        return lowest
    candidates = _candidates(rows, lowest, [metrics[key] for key in rule.metrics])
    merit = _merit(rule, rows, candidates, beta, metrics)
    asked = [(metrics[key], floor) for key, floor in rule.at_least.items()]
    floors = [(metric, floor) for metric, floor in asked if isinstance(metric, CountMetric)]
    of_functions = [
        FunctionFloor(metric, floor, rows, candidates)
        for metric, floor in asked
        if isinstance(metric, OfFunction)
    ]
    # Summing clusters at every candidate is too slow. So they are checked at the winner, and the search is
    # repeated with less and less evidence until the winner holds.
    shrink = 1.0
    while True:
        allowed = np.isfinite(merit) & _meets_floors(floors, rows, candidates, beta, shrink)
        for each in of_functions:
            allowed &= each.may_hold()
        if not allowed.any():
            return None
        best = merit[allowed].max()
        winner = as_written(candidates[allowed & (merit >= best - ROUNDING * abs(best))][-1])
        if rows.sample.cluster is not None and not _holds_with_clusters(floors, rows, winner, beta):
            shrink *= 1.05
        elif all(each.holds_at(winner) for each in of_functions):
            return winner
        merit[candidates == rows.stored(winner)] = np.nan


def within_capacity(rows: BinaryRows, share: float) -> float | None:
    """Return the lowest score that flags at most this share of the cases."""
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


def _candidates(rows: BinaryRows, lowest: float, named: Sequence[Metric]) -> Floats:
    """Return the thresholds worth trying, from `lowest` up.

    Going below a positive's score adds only false alarms, which only a team's own metric could reward.
    """
    negatives, levels = rows.ranking.negatives.scores, rows.ranking.levels
    top_negative = negatives[-1:]
    found = np.concatenate([levels, top_negative[top_negative > levels.max(initial=-np.inf)]])
    found = found[found >= rows.stored(lowest)]
    if all(metric.key in SHIPPED for metric in named):
        return found
    every = np.union1d(found, negatives[negatives >= rows.stored(lowest)])
    has_function = any(isinstance(metric, OfFunction) for metric in named)
    return np.union1d(thinned(found), thinned(every)) if has_function else every


def _merit(rule: Rule, rows: BinaryRows, candidates: Floats, beta: float, metrics: Registry) -> Floats:
    """Return how good each candidate threshold is, where higher is better.

    A rule with floors and no `best` seeks the most recall. If its floors are on recall or NPV alone, it seeks
    the highest threshold.
    """
    if rule.best in ("cost", "cost_per_case"):
        assert rows.costs is not None
        return -rows.ranking.cost(candidates, *rows.costs)
    rises_as_threshold_falls = {"recall", "npv"}
    default = "specificity" if rises_as_threshold_falls.issuperset(rule.at_least) else "recall"
    if isinstance(metric := metrics[rule.best or default], OfFunction):
        value = values_at(metric, rows, candidates)
    else:
        counts = counts_of(rows.ranking.cells(candidates).total, beta, rows.odds(candidates))
        value = metrics.as_kind(metric.key, CountMetric).value(counts)
    return value if metric.better == "higher" else -value


def _meets_floors(floors: _Floors, rows: BinaryRows, candidates: Floats, beta: float, shrink: float) -> Flags:
    meets = np.ones(len(candidates), dtype=np.bool_)
    for block in blocks(len(candidates) if floors else 0):
        cells = rows.ranking.cells(candidates[block])
        cells = Cells(cells.total / shrink, cells.square / shrink, rows.population.unit.repeat(2))
        for metric, floor in floors:
            bounds = metric_intervals(metric, cells, beta, rows.odds(candidates[block]))
            meets[block] &= bounds.low >= floor
    return meets


def _holds_with_clusters(floors: _Floors, rows: BinaryRows, threshold: float, beta: float) -> bool:
    cells = cross(rows.population, [rows.flags(threshold)])
    return all(
        metric_intervals(metric, cells, beta, rows.odds(threshold)).low >= floor for metric, floor in floors
    )
