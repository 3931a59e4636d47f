"""The Task for two classes: its findings, and what its thresholds mean for capacity, costs and bands."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from math import floor, isfinite
from typing import Any

import numpy as np

from reportgen.errors import quoted, suggestion
from reportgen.evaluation.classification import thresholds
from reportgen.evaluation.classification.binary_figures import (
    denominator,
    differences,
    grid_error,
    measure,
)
from reportgen.evaluation.classification.binary_rows import PREDICTED, BinaryModel, BinaryRows
from reportgen.evaluation.classification.calibration import calibration_of
from reportgen.evaluation.classification.classifier_findings import (
    about_accuracy,
    about_champion,
    about_discrimination,
    about_probabilities,
    about_threshold,
    about_workload,
)
from reportgen.evaluation.classification.curves import ScoreBands, curve_of, enclosure_of
from reportgen.evaluation.classification.losses import loss_bounds
from reportgen.evaluation.classification.thresholds import Wanted, solve, within_capacity
from reportgen.evaluation.estimates import estimate
from reportgen.evaluation.profile import MonitoredOutput
from reportgen.evaluation.row_errors import Errors
from reportgen.evaluation.task import FEW_CASES, Task
from reportgen.evaluation.tuning_data import tuning_rows
from reportgen.findings import about_model
from reportgen.predictions import CANDIDATE, CHAMPION, USUAL_CUTS, Inputs, Output, Predictions
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Band, Changes, EqualWorkload, Finding, Projection, Report, Threshold
from reportgen.settings.criteria import BAND, BAND_METRICS, GateSettings, Rule
from reportgen.settings.model import DEFAULT_THRESHOLDS, Settings, threshold_name
from reportgen.stats.arrays import ROUNDING, Floats
from reportgen.stats.confusion_tables import counts_of, cross, square_and_add
from reportgen.stats.metrics.metric_kinds import CountMetric, OfRanking, Rate
from reportgen.stats.metrics.registry import SHIPPED, Registry

# Workloads count as equal if tied scores let the champion flag at least this part of what the candidate does.
_NEARLY_EQUAL = 0.98


class BinaryTask(Task[BinaryModel]):
    options = (
        "thresholds",
        "tuning",
        "beta",
        "operating",
        "costs",
        "prevalence",
        "data.direction",
        "champion.direction",
        "bands",
    )
    group_metrics: Sequence[str] = ("recall", "roc_auc")
    ranking_metrics: Sequence[str] = ("average_precision", "f1")

    def __init__(self, inputs: Inputs, *, on_own_decisions: bool = False) -> None:
        """Set `on_own_decisions` for one label of many, whose settings hold default thresholds."""
        self._inputs, self._settings, self._output = inputs, inputs.settings, inputs.test.candidate
        self.metrics = inputs.metrics.for_task("binary")
        defaults = {"probability": DEFAULT_THRESHOLDS, "logit": (0.0,)}.get(self._output.scale or "", ())
        self.thresholds: thresholds.Wanted = self._settings.thresholds or {
            threshold_name(t): t for t in defaults
        }
        self._on_own_decisions = on_own_decisions or thresholds.judges_own_decisions(inputs)
        first = None if self._on_own_decisions else next(iter(self.thresholds), None)
        self.operating = self._settings.operating or first
        self.tables_per_group = len(self.thresholds)

    def setting_problems(self) -> Iterator[str]:
        inputs, are_probabilities = self._inputs, self._output.scale == "probability"
        yield from thresholds.threshold_problems(self.thresholds, inputs, are_probabilities=are_probabilities)
        yield from thresholds.direction_problems(inputs)
        yield from thresholds.lacking_decisions(inputs)
        yield from band_problems(self._settings, self.thresholds)
        own_values = thresholds.own_values(inputs, CHAMPION)
        if self._on_own_decisions and not self.thresholds and len(own_values) == 1:
            return
        if self._output.score is not None or inputs.test.outputs.get(CHAMPION, Output()).score is None:
            yield from thresholds.unknown_own_values(self.thresholds, inputs)
        elif len(own_values) != 1:
            yield (
                "champion.thresholds: the champion gives scores and the candidate labels. "
                "Give it one threshold."
            )

    def missing_threshold(self, gate: GateSettings) -> Iterator[str]:
        key, is_undecided = gate.metric, self._output.predicted is None and not self.thresholds
        if is_undecided and self._inputs.metrics[key].at_threshold and gate.threshold is None:
            yield f": {key} needs a threshold, and raw scores have no default. Give one with --threshold."

    def gate_problems(self, gate: GateSettings) -> Iterator[str]:
        if gate.slice == BAND and self._settings.bands:
            yield from band_gate_problems(gate, self._settings.bands)
        key = gate.metric
        yield from self.missing_threshold(gate)
        if self.metrics[key].average or key == "roc_auc_ovo":
            yield f".metric: {key} is for three or more classes. Use the plain metric."
        if gate.class_ is not None:
            yield ".class: with two classes every metric is about the positive one. Remove it."

    def model(self, name: str) -> BinaryModel:
        inputs, rows = self._inputs, self._rows(self._inputs.test, name)
        cutoffs = thresholds.cutoffs_of(name, rows, self._tuning(name) or rows, self.thresholds, inputs)
        if self._output.score is None:
            # Against hard labels, a champion with scores has the one threshold that it was given.
            cutoffs = {PREDICTED: rows.turned(next(iter(thresholds.own_values(inputs, name).values()), None))}
        elif name != CANDIDATE:
            shared = [*[PREDICTED] * (self._output.predicted is not None), *self.thresholds]
            if self._on_own_decisions and (cut := self._given_cut(name, self._assumed_cut())) is not None:
                cutoffs = {**cutoffs, PREDICTED: rows.turned(cut)}
            cutoffs = {key: cutoffs[key] for key in shared if key in cutoffs}
        return BinaryModel(rows, cutoffs, name)

    def within(self, model: BinaryModel, part: Predictions) -> BinaryModel:
        return model._replace(rows=self._rows(part, model.name))

    def measure(self, models: Iterable[BinaryModel]) -> list[Results]:
        return measure(models, self._settings.beta, self.metrics, with_calibration=True)

    def differences(self, pairs: Iterable[tuple[BinaryModel, BinaryModel]]) -> list[Results]:
        return differences(pairs, self._settings.beta, self.metrics)

    def errors(self, model: BinaryModel) -> Mapping[str, Errors]:
        name, label = self.operating or PREDICTED, model.rows.label
        if name not in model.cutoffs or (flags := model.flags(name)) is None:
            return {}
        wrong = flags != label
        return {"fnr": Errors(wrong, label), "fpr": Errors(wrong, ~label)}

    def further_errors(self, model: BinaryModel) -> Sequence[Errors]:
        """Return the labels, whose waves move precision and workload, and each class's scores."""
        label, score = model.rows.label, model.rows.score
        return [Errors(label), *([] if score is None else [Errors(score, label), Errors(score, ~label)])]

    def monitored_outputs(self, model: BinaryModel) -> Sequence[MonitoredOutput]:
        if (score := model.rows.score) is None:
            return [MonitoredOutput("", model.rows.flags(None), self._inputs.test.classes)]
        return [MonitoredOutput("", model.rows.turned(score))]

    def against_pass(self, gate: Gate, results: Results, models: list[BinaryModel]) -> str | None:
        is_of_decisions = gate.threshold is None and gate.definition.at_threshold
        is_guessed = gate.compares and is_of_decisions and self._assumed_cut() is not None
        return "champion-threshold-guessed" if is_guessed else None

    def made_up_outputs(self, model: BinaryModel, rows: Predictions, *, is_right: bool) -> list[Output]:
        flagged, scale = rows.label == is_right, model.rows.scale
        score = None if model.rows.score is None else model.extreme_scores().take(~flagged)
        return [Output(score, scale, None if model.rows.predicted is None else flagged)]

    def denominator(self, key: str, results: Results, threshold: str | None) -> tuple[float, float]:
        return denominator(self.metrics[key], results.figures(threshold))

    def details(self, models: Mapping[str, BinaryModel], results: Results) -> dict[str, Any]:
        model, champion, beta = models[CANDIDATE], models.get(CHAMPION), self._settings.beta
        rows, tuning, prevalence = model.rows, self._tuning(CANDIDATE), self._settings.prevalence
        capacity = capacity_of(self.thresholds, self.operating)
        workload = results.figures(self.operating).get("flag_rate", Estimate()).value
        shares = {"nothing": 0.0} | ({} if workload is None else {"random": workload})
        solved = [
            with_consequences(one, rows, tuning, results.at[one.name], capacity).model_copy(
                update={
                    "value": rows.turned(model.cutoffs[one.name]),
                    "champion_value": champion and champion.rows.turned(champion.cutoffs[one.name]),
                }
            )
            for one in thresholds.as_asked(self.thresholds, self._inputs)
        ]
        has_chances = rows.scale in ("probability", "logit")
        return {
            "thresholds": solved,
            "capacity": capacity,
            "baselines": {key: flagging_at_random(rows, n, beta, self.metrics) for key, n in shares.items()},
            "curve": None if rows.score is None else curve_of(rows, model.cutoffs.values()),
            "projection": projection_of(model, prevalence) if prevalence else None,
            "bands": tuple(bands_of(model, self._settings.bands)),
            "score_bands": () if rows.score is None else ScoreBands.of(rows).stored(rows),
            "calibration": calibration_of(rows, results.overall) if has_chances else None,
        }

    def dataset_details(self, model: BinaryModel) -> dict[str, Any]:
        return {"curve": None if model.rows.score is None else curve_of(model.rows, model.cutoffs.values())}

    def comparison(self, candidate: BinaryModel, champion: BinaryModel, results: Results) -> dict[str, Any]:
        ours, theirs = candidate.rows, champion.rows
        found: dict[str, Any] = {"changes": changes_of(candidate, champion)}
        if theirs.score is not None:
            found["equal_workload"] = at_equal_workload(
                candidate, champion, results, self._settings.beta, self.metrics
            )
            found["curve"] = curve_of(theirs, champion.cutoffs.values())
            if ours.score is not None and ours.by_label.total.all():
                found["enclosure"] = enclosure_of(ours.ranking, theirs.ranking)
        return found

    def findings(self, report: Report, candidate: BinaryModel) -> Iterator[Finding]:
        lacks_tuning = bool(self._inputs.tuning) and self._tuning(CHAMPION) is None
        yield from _binary_findings(report, candidate.rows, champion_tuned_on_test=lacks_tuning)
        yield from self.about_assumed_cut()

    def about_assumed_cut(self) -> Iterator[Finding]:
        if (cut := self._assumed_cut()) is not None:
            yield about_model.CHAMPION_THRESHOLD_ASSUMED(cut=threshold_name(cut))

    def methods(self) -> dict[str, bool]:
        flagging = "flagging-low" if self._settings.flags_low_scores() else "flagging"
        return {
            "published-intervals": True,
            "own-decisions" if self._on_own_decisions else flagging: self._output.score is not None,
            **dict.fromkeys(["published-ranking", "smirnov"], self._output.score is not None),
            "exact-calibration": self._output.scale in ("probability", "logit"),
            "floors": any(isinstance(ask, Rule) and ask.at_least for ask in self.thresholds.values()),
            "projection": self._settings.prevalence is not None,
        }

    def _given_cut(self, name: str, otherwise: float | None = None) -> float | None:
        """Return a champion's own value for the first threshold, if the settings give one."""
        given = thresholds.own_values(self._inputs, name)
        return given.get(next(iter(self.thresholds or given), ""), otherwise)

    def _assumed_cut(self) -> float | None:
        """Return the usual cut, if a champion has only scores against the candidate's own decisions."""
        champion = self._inputs.test.outputs.get(CHAMPION, Output())
        is_open = self._on_own_decisions and champion.predicted is None and self._given_cut(CHAMPION) is None
        return USUAL_CUTS.get(champion.scale) if is_open else None

    def _tuning(self, name: str) -> BinaryRows | None:
        tuning = tuning_rows(self._inputs, name)
        return self._rows(tuning, name) if tuning else None

    def _rows(self, predictions: Predictions, name: str) -> BinaryRows:
        return BinaryRows.of(predictions, name, is_negated=self._settings.flags_low_scores(name))


def _binary_findings(report: Report, rows: BinaryRows, *, champion_tuned_on_test: bool) -> Iterator[Finding]:
    overall = report.candidate.overall
    cases, positives = (int(overall[key].value or 0) for key in ("rows", "positives"))
    if overall["roc_auc"].note == "on-grid":
        rankings = (SHIPPED.as_kind(key, OfRanking) for key in ("roc_auc", "average_precision"))
        auc, ap = (grid_error(metric, rows) for metric in rankings)
        bounds = {"auc_error": auc, "ap_error": ap}
        yield about_model.SCORES_ON_GRID(**bounds, **loss_bounds(rows, [rows]) if rows.scale != "raw" else {})
    yield from about_discrimination(report, "roc_auc", [cases - positives, positives])
    if not report.thresholds and rows.predicted is None:
        yield about_model.NO_THRESHOLD()
    for threshold in report.thresholds:
        yield from about_threshold(threshold, [report.candidate])
        if threshold.value is not None and report.data.champion_scale is not None:
            is_set = threshold.champion_value is not None
            yield from about_champion(threshold, report, is_set=is_set, tuned_on_test=champion_tuned_on_test)
    if 0 < positives < FEW_CASES:
        yield about_model.FEW_POSITIVES(positives=positives)
    if 0 < cases - positives < FEW_CASES:
        yield about_model.FEW_NEGATIVES(negatives=cases - positives)
    yield from about_workload(report)
    yield from _about_projection(report)
    yield from _about_usefulness(report)
    trivial = report.baselines["nothing"]["accuracy"].value or 0.0
    yield from about_accuracy(report, max(trivial, 1 - trivial))
    yield from about_probabilities(report)


def _about_projection(report: Report) -> Iterator[Finding]:
    """Warn of gates that would fail at the projected prevalence, as gates judge only what was observed."""
    if report.projection is None:
        return
    for gate in report.gates:
        value = report.projection.at.get(gate.threshold or "", {}).get(gate.metric, Estimate()).value
        if value is None or gate.slice or gate.dataset or gate.status == "fail" or gate.compares:
            continue
        if not gate.is_met_by(value):
            yield about_model.PROJECTION_MISSES_GATE(
                metric=gate.definition, value=value, limit=gate.limit, prevalence=report.projection.prevalence
            )


def _about_usefulness(report: Report) -> Iterator[Finding]:
    rate, capacity = report.candidate.figures(report.operating).get("flag_rate", Estimate()), report.capacity
    # A rule solved on tuning data overshoots by chance half the time, which is no finding.
    if capacity is not None and rate.value is not None and (rate.low or 0.0) > capacity:
        yield about_model.OVER_CAPACITY(excess=rate.value / capacity - 1, capacity=capacity)
    saving = next((entry.saving for entry in report.thresholds if entry.name == report.operating), None)
    if saving is not None and saving <= 0:
        yield about_model.COSTS_MORE_THAN_NOTHING()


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
