"""The Task for a predicted number."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.evaluation.errors import Errors, usual_by_class
from reportgen.evaluation.profile import Watched
from reportgen.evaluation.regression import metrics
from reportgen.evaluation.regression.details import always_predicting, regression_of
from reportgen.evaluation.regression.findings import LIGHT_TAIL, regression_findings
from reportgen.evaluation.regression.rows import WIDTH, RegressionRows
from reportgen.predictions import CANDIDATE, CHAMPION, Inputs, Output, Predictions
from reportgen.report.figures import Results
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Report
from reportgen.settings.criteria import GateSettings, Rule, Tolerance
from reportgen.stats.catalogue import REGRESSION_KEYS
from reportgen.stats.exposure import Exposure
from reportgen.stats.regression.quantiles import tail_index

_ROWS_FOR_TENTHS = 100_000


class RegressionTask:
    metrics: Collection[str] = REGRESSION_KEYS
    options = ("tolerance", "data.interval")
    operating: str | None = None
    tables_per_group = 1
    group_metrics: Sequence[str] = ("mae",)
    ranking_metrics: Sequence[str] = ("mae",)

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, given = inputs, inputs.settings.tolerance
        self._tolerance = None if given is None else Tolerance.of(given)
        self.thresholds: Mapping[str, float | Rule] = {}

    def setting_problems(self) -> Iterator[str]:
        if (champion := self._inputs.settings.champion) and champion.thresholds:
            yield "champion.thresholds: a regression has no thresholds. Remove them."

    def gate_problems(self, gate: GateSettings) -> Iterator[str]:
        if gate.metric == "within_tolerance" and self._tolerance is None:
            yield '.metric: within_tolerance needs a tolerance. Set one, such as 5 or "10%".'
        if gate.metric.startswith("interval_"):
            if self._inputs.test.candidate.interval is None:
                yield f".metric: {gate.metric} needs prediction intervals. Set data.interval."
            elif gate.max_worsening is not None:
                yield ".max_worsening: the champion's intervals are not read. Use at_least or at_most."
        if gate.class_ is not None:
            yield ".class: a regression has no classes. Remove it."

    def model(self, name: str) -> RegressionRows:
        return RegressionRows.of(self._inputs.test, name, self._tolerance)

    def within(self, model: RegressionRows, part: Predictions) -> RegressionRows:
        return RegressionRows.of(part, model.name, self._tolerance)

    def measure(self, models: Iterable[RegressionRows]) -> list[Results]:
        return metrics.measure(models)

    def differences(self, pairs: Iterable[tuple[RegressionRows, RegressionRows]]) -> list[Results]:
        return metrics.differences(pairs)

    def errors(self, model: RegressionRows) -> Mapping[str, Errors]:
        """Large values tend to have large errors, so like is compared with like by tenths of the label."""
        sizes, some = model.sizes(), model.label[:: -(-len(model.label) // _ROWS_FOR_TENTHS)]
        tenth = np.searchsorted(np.quantile(some, np.arange(1, 10) / 10), model.label).astype(np.uint8)
        return {"mae": Errors(sizes, usual=usual_by_class(sizes, tenth, model.sample))}

    def watched(self, model: RegressionRows) -> Sequence[Watched]:
        return [Watched("", model.predicted)]

    def exposure(self, gate: Gate, class_name: str | None, models: list[RegressionRows]) -> Exposure:
        return metrics.exposure(gate.metric, models)

    def against_pass(self, gate: Gate, results: Results, models: list[RegressionRows]) -> str | None:
        rows = models[0]
        if not any(model.worst_error for model in models):
            return "constant-label"
        if gate.metric in LIGHT_TAIL:
            sizes = rows.sizes()
            if gate.metric == "mape":
                sizes /= np.abs(rows.label)
            if tail_index(sizes, rows.sample) < LIGHT_TAIL[gate.metric]:
                return "heavy-tail"
        if gate.metric == "bias" and gate.needs_high and (unscored := self._inputs.unscored):
            # Made-up answers are too high, which cannot break a floor. Here they are all too low.
            missing = len(unscored.label) if unscored.sample.mass is None else unscored.sample.mass.sum()
            share = float(missing / (missing + rows.population.mass))
            low = results.overall["bias"].low or 0.0
            if not gate.is_met_by(low * (1 - share) - rows.worst_error * share):
                return "unscored-rows"
        return None

    def made_up_output(self, model: RegressionRows, rows: Predictions, *, is_right: bool) -> Output:
        predicted = rows.label.astype(np.float64)
        if not is_right:
            predicted += np.maximum(model.worst_error, 2 * model.allowed_error(predicted))
        widest = model.largest[WIDTH]
        interval = None if model.interval is None else np.column_stack([predicted, predicted + widest])
        return Output(predicted=predicted, interval=interval)

    def denominator(self, key: str, results: Results, threshold: str | None) -> tuple[float, float]:
        cases = results.overall["rows"]
        return cases.value or 0.0, results.overall.get("weight", cases).value or 0.0

    def details(self, models: Mapping[str, RegressionRows], results: Results) -> dict[str, Any]:
        rows = models[CANDIDATE]
        found = regression_of(rows, results.overall["rows"].value or 0.0)
        guesses = {"mean": found.label_mean, "median": found.label_median}
        return {
            "thresholds": (),
            "baselines": {name: always_predicting(value, rows) for name, value in guesses.items()},
            "regression": found,
        }

    def comparison(
        self, candidate: RegressionRows, champion: RegressionRows, results: Results
    ) -> dict[str, Any]:
        return {}

    def findings(self, report: Report, candidate: RegressionRows) -> Iterator[Finding]:
        return regression_findings(report, candidate)

    def methods(self) -> dict[str, bool]:
        test = self._inputs.test
        return {
            "regression-intervals": True,
            "regression-passes": bool(self._inputs.settings.gates),
            "regression-paired": CHAMPION in test.outputs,
            "regression-weights": test.sample.weight is not None,
            "published-paired": False,
            "effective-size": False,
        }
