"""The Task for a predicted number, and its findings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np

from reportgen.evaluation.profile import MonitoredOutput
from reportgen.evaluation.regression import regression_figures
from reportgen.evaluation.regression.chart_data import always_predicting, regression_of
from reportgen.evaluation.regression.over_time import forecast_of
from reportgen.evaluation.regression.regression_findings import (
    against_fixed_guesses,
    ranges_too_narrow,
)
from reportgen.evaluation.regression.regression_rows import RegressionRows, is_kept_in_cells
from reportgen.evaluation.row_errors import Errors, usual_by_class
from reportgen.evaluation.task import FEW_CASES, Task
from reportgen.findings import about_model, about_time
from reportgen.predictions import CANDIDATE, CHAMPION, Inputs, Output, Predictions
from reportgen.report.figures import Results
from reportgen.report.forecast import Forecast
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Report
from reportgen.settings.criteria import GateSettings, Rule, Tolerance
from reportgen.stats.metrics.metric_kinds import MeanMetric, RegressionMetric
from reportgen.stats.metrics.regression_metrics import error_size, range_width, signed_error
from reportgen.stats.quantiles import TailIndex, band_of

_ROWS_FOR_TENTHS = 100_000
_NEARLY_EXACT = 0.999999


class RegressionTask(Task[RegressionRows]):
    options = ("tolerance", "data.interval")
    tables_per_group = 1
    group_metrics: Sequence[str] = ("mae",)
    ranking_metrics: Sequence[str] = ("mae",)

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, given = inputs, inputs.settings.tolerance
        self.metrics = inputs.metrics.for_task("regression")
        self._tolerance = None if given is None else Tolerance.of(given)
        self.thresholds: Mapping[str, float | Rule] = {}

    def setting_problems(self) -> Iterator[str]:
        if (champion := self._inputs.settings.champion) and champion.thresholds:
            yield "champion.thresholds: a regression has no thresholds. Remove them."

    def gate_problems(self, gate: GateSettings) -> Iterator[str]:
        needs = self.metrics[gate.metric].needs
        if needs == "tolerance" and self._tolerance is None:
            yield f'.metric: {gate.metric} needs a tolerance. Set one, such as 5 or "10%".'
        if needs == "data.interval":
            if self._inputs.test.candidate.interval is None:
                yield f".metric: {gate.metric} needs prediction intervals. Set data.interval."
            elif gate.needs_champion:
                yield ".max_worsening: the champion's intervals are not read. Use at_least or at_most."
        if gate.class_ is not None:
            yield ".class: a regression has no classes. Remove it."

    def model(self, name: str) -> RegressionRows:
        return RegressionRows.of(self._inputs.test, name, self._tolerance, self.metrics)

    def within(self, model: RegressionRows, part: Predictions) -> RegressionRows:
        return RegressionRows.of(part, model.name, self._tolerance, self.metrics)

    def measure(self, models: Iterable[RegressionRows]) -> list[Results]:
        return regression_figures.measure(models, self.metrics)

    def differences(self, pairs: Iterable[tuple[RegressionRows, RegressionRows]]) -> list[Results]:
        return regression_figures.differences(pairs, self.metrics)

    def errors(self, model: RegressionRows) -> Mapping[str, Errors]:
        """Return the sizes of the errors.

        Large values tend to have large errors, so each case is compared with those in the same tenth of the
        labels.
        """
        sizes, some = model.values(error_size), model.label[:: -(-len(model.label) // _ROWS_FOR_TENTHS)]
        tenth = band_of(model.label, np.quantile(some, np.arange(1, 10) / 10))
        return {"mae": Errors(sizes, usual=usual_by_class(sizes, tenth, model.sample))}

    def further_errors(self, model: RegressionRows) -> Sequence[Errors]:
        return [Errors(model.values(signed_error))]

    def dataset_details(self, model: RegressionRows) -> dict[str, Any]:
        return {"label_mean": model.label_mean}

    def monitored_outputs(self, model: RegressionRows) -> Sequence[MonitoredOutput]:
        return [MonitoredOutput("", model.predicted)]

    def against_pass(self, gate: Gate, results: Results, models: list[RegressionRows]) -> str | None:
        rows = models[0]
        if not any(model.worst_error for model in models):
            return "constant-label"
        metric = self.metrics[gate.metric]
        if (
            isinstance(metric, MeanMetric)
            and metric.needs_light_tail
            and rows.tail(metric.amounts[0]).is_heavy
        ):
            return "heavy-tail"
        return None

    def made_up_outputs(self, model: RegressionRows, rows: Predictions, *, is_right: bool) -> list[Output]:
        label = rows.label.astype(np.float64)
        tolerated = self._tolerance.allowed(np.abs(label)) if self._tolerance else 0.0
        error = 0.0 if is_right else np.maximum(model.worst_error, 2 * tolerated)

        def output(sign: int) -> Output:
            predicted = label + sign * error
            if model.interval is None:
                return Output(predicted=predicted)
            # The range is as wide as any that was seen, and reaches away from the label.
            ends = np.column_stack([predicted, predicted + sign * model.highest(range_width)])
            return Output(predicted=predicted, interval=np.sort(ends, axis=1))

        gated = (
            self.metrics.as_kind(gate.metric, RegressionMetric)
            for gate in self._inputs.settings.gates.values()
        )
        return (
            [output(1), output(-1)] if not is_right and any(map(_needs_low_answers, gated)) else [output(1)]
        )

    def denominator(self, key: str, results: Results, threshold: str | None) -> tuple[float, float]:
        cases = results.overall["rows"]
        return cases.value or 0.0, results.overall.get("weight", cases).value or 0.0

    @cached_property
    def _forecast(self) -> Forecast | None:
        return forecast_of(self._inputs)

    def details(self, models: Mapping[str, RegressionRows], results: Results) -> dict[str, Any]:
        rows = models[CANDIDATE]
        found = regression_of(rows, results.overall["rows"].value or 0.0)
        guesses = {"mean": found.label_mean, "median": found.label_median}
        return {
            "thresholds": (),
            "baselines": {name: always_predicting(value, rows) for name, value in guesses.items()},
            "regression": found.model_copy(update={"forecast": self._forecast}),
        }

    def findings(self, report: Report, candidate: RegressionRows) -> Iterator[Finding]:
        figures, details = report.candidate.overall, report.regression
        assert details is not None
        if (r2 := figures["r2"].value) is None:
            yield about_model.CONSTANT_LABEL()
        elif r2 >= _NEARLY_EXACT:
            yield about_model.SUSPICIOUSLY_EXACT()
        else:
            yield from against_fixed_guesses(report, candidate)
        if (naive := details.forecast and details.forecast.naive) and naive.reading == "worse":
            errors = {"error": naive.model_error, "naive": naive.naive_error}
            yield about_time.WORSE_THAN_NAIVE(metric="mae", **errors)
        yield from ranges_too_narrow(report)
        if (cases := figures["rows"].value or 0) < FEW_CASES:
            yield about_model.FEW_REGRESSION_CASES(cases=int(cases))
        # Squaring the errors halves their tail index.
        if details.tail_index and TailIndex(details.tail_index / 2, isqrt(int(cases))).is_heavy:
            yield about_model.HEAVY_TAIL()
        if candidate.summaries:
            median = candidate.quantiles["median_ae"].value
            error = max(abs(end.value - median) for end in candidate.quantile_ends(0.5))
            yield about_model.ERRORS_ON_GRID(median_error=error, drawn=len(candidate.label))

    def methods(self) -> dict[str, bool]:
        test = self._inputs.test
        return {
            "regression-intervals": True,
            "unseen-errors": bool(self._inputs.settings.gates),
            "regression-paired": CHAMPION in test.outputs,
            "regression-weights": test.sample.weight is not None,
            "last-value": bool(self._forecast and self._forecast.naive),
            "published-paired": False,
            "effective-cases": False,
        }


def _needs_low_answers(metric: RegressionMetric) -> bool:
    """Tell whether answers that are too low could harm the metric more than answers that are too high.

    The standard amounts ignore an error's sign, except the error itself.
    """
    return signed_error in metric.amounts or not is_kept_in_cells(metric)
