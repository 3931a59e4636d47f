"""The Task for two classes, and the findings that only it has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from reportgen.evaluation.binary.operating_points import (
    at_equal_workload,
    band_gate_problems,
    band_problems,
    bands_of,
    capacity_of,
    changes_of,
    flagging_at_random,
    projection_of,
    with_consequences,
)
from reportgen.evaluation.classification import thresholds
from reportgen.evaluation.classification.binary_figures import (
    binary_failure_bound,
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
)
from reportgen.evaluation.classification.curves import curve_of, enclosure_of
from reportgen.evaluation.classification.losses import loss_bounds
from reportgen.evaluation.classification.score_bands import ScoreBands
from reportgen.evaluation.profile import MonitoredOutput
from reportgen.evaluation.row_errors import Errors
from reportgen.evaluation.task import FEW_CASES
from reportgen.evaluation.tuning_data import tuning_rows
from reportgen.findings import about_model
from reportgen.predictions import CANDIDATE, CHAMPION, USUAL_CUTS, Inputs, Output, Predictions
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Report
from reportgen.settings.criteria import BAND, GateSettings, Rule
from reportgen.settings.model import DEFAULT_THRESHOLDS, threshold_name
from reportgen.stats.metrics.metric_kinds import OfRanking
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.unseen_failure_bound import FailureBound


class BinaryTask:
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

    def monitored_outputs(self, model: BinaryModel) -> Sequence[MonitoredOutput]:
        if (score := model.rows.score) is None:
            return [MonitoredOutput("", model.rows.flags(None), self._inputs.test.classes)]
        return [MonitoredOutput("", model.rows.turned(score))]

    def failure_bound(self, gate: Gate, class_name: str | None, models: list[BinaryModel]) -> FailureBound:
        return binary_failure_bound(self.metrics[gate.metric], gate.threshold, models, self._settings.beta)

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
            "recalibration": self._output.scale in ("probability", "logit"),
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
        if value is None or gate.slice or gate.status == "fail" or gate.compares:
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
