"""A Task around any other, which adds the metrics that do not depend on the kind of model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import isfinite
from typing import Any

import numpy as np

from reportgen.evaluation.classification.binary_rows import PREDICTED
from reportgen.evaluation.function_figures import MOST_GROUPS, FunctionCall, function_estimate
from reportgen.evaluation.own_metrics.column_figures import column_estimate
from reportgen.evaluation.own_metrics.own_model import OwnModel
from reportgen.evaluation.own_metrics.problems import function_problems, own_gate_problems
from reportgen.evaluation.profile import MonitoredOutput
from reportgen.evaluation.row_errors import Errors
from reportgen.evaluation.task import Task
from reportgen.findings import about_own_metrics
from reportgen.predictions import CANDIDATE, Inputs, Output, Predictions
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Report
from reportgen.settings.criteria import GateSettings
from reportgen.stats.column_means import holds_marks
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.metrics.own_kinds import MeanOfColumn, OfFunction


def with_own_metrics(task: type[Task[Any]], inputs: Inputs) -> Task[Any]:
    """Make the task, with the run's column means and functions added if it has any."""
    has_any = any(isinstance(metric, MeanOfColumn | OfFunction) for metric in inputs.metrics)
    return WithOwnMetrics(inputs, task) if has_any else task(inputs)


class WithOwnMetrics(Task[OwnModel]):
    """Measures the means of columns and Python functions, and leaves all else to the task inside."""

    options = ()

    def __init__(self, inputs: Inputs, task: type[Task[Any]]) -> None:
        self._inputs = inputs
        self._columns, self._functions = (
            inputs.metrics.of_kind(MeanOfColumn),
            inputs.metrics.of_kind(OfFunction),
        )
        self._own = {metric.key: metric for metric in (*self._columns, *self._functions)}
        others = {name: gate for name, gate in inputs.settings.gates.items() if gate.metric not in self._own}
        inner = task(replace(inputs, settings=inputs.settings.model_copy(update={"gates": others})))
        self._inner, self.metrics, self.thresholds = inner, inner.metrics, inner.thresholds
        self.operating, self.tables_per_group = inner.operating, inner.tables_per_group
        self.group_metrics, self.ranking_metrics = inner.group_metrics, inner.ranking_metrics

    def setting_problems(self) -> Iterator[str]:
        problems = [*self._inner.setting_problems()]
        problems += [each for metric in self._functions for each in function_problems(metric, self._inputs)]
        # A recheck's labels may be few and alike, and its other gates are still to be judged.
        if self._functions and not (problems or self._inputs.frozen):
            with np.errstate(all="ignore"):
                problems += self._faulty_functions(self.model(CANDIDATE))
        yield from problems

    def _faulty_functions(self, model: OwnModel) -> Iterator[str]:
        for metric in self._functions:
            call = model.call(metric, model.places[metric.key][0])
            if isinstance(call, FunctionCall) and (problem := call.problem()):
                yield f"metrics.{metric.key}: {problem}"

    def gate_problems(self, gate: GateSettings) -> Iterator[str]:
        if gate.metric not in self._own:
            return self._inner.gate_problems(gate)
        return own_gate_problems(gate, self._inputs, has_thresholds=bool(self.thresholds))

    def model(self, name: str) -> OwnModel:
        test, settings = self._inputs.test, self._inputs.settings
        marks = frozenset(metric.key for metric in self._columns if _holds_marks(test.outputs[name], metric))
        places = {key: self._places(key) for key in self._own}
        return OwnModel(self._inner.model(name), name, test, settings.flags_low_scores(name), places, marks)

    def _places(self, key: str) -> list[str]:
        """Return where a metric is measured. Resampling is slow, so only thresholds in use get a figure."""
        if not self._own[key].at_threshold:
            return [PREDICTED]
        gated = (gate.threshold for gate in self._inputs.settings.gates.values() if gate.metric == key)
        at_signing = self._inputs.frozen.at if self._inputs.frozen else {}
        signed = (name for name, figures in at_signing.items() if key in figures)
        return [*dict.fromkeys([self.operating or PREDICTED, *filter(None, gated), *signed])]

    def within(self, model: OwnModel, part: Predictions) -> OwnModel:
        return replace(model, inner=self._inner.within(model.inner, part), rows=part)

    def measure(self, models: Iterable[OwnModel]) -> list[Results]:
        every = [[model] for model in models]
        measured = self._inner.measure(model.inner for (model,) in every)
        return self._completed(measured, every, resample=len(every) <= MOST_GROUPS)

    def differences(self, pairs: Iterable[tuple[OwnModel, OwnModel]]) -> list[Results]:
        every = [list(pair) for pair in pairs]
        measured = self._inner.differences((ours.inner, theirs.inner) for ours, theirs in every)
        # Many pairs that share one side are runs against the best, each of which needs its interval.
        are_groups = len({id(theirs) for _, theirs in every}) > MOST_GROUPS
        return self._completed(measured, every, resample=not are_groups)

    def _completed(
        self, measured: list[Results], every: list[list[OwnModel]], *, resample: bool
    ) -> list[Results]:
        completed = []
        for results, sides in zip(measured, every, strict=True):
            figures = {PREDICTED: results.overall, **results.at}
            for key, places in sides[0].places.items():
                for place in (each for each in places if each in figures):
                    found = self._estimate(key, place, sides, resample=resample)
                    figures[place] = self.metrics.in_order(figures[place] | {key: found})
            completed.append(results.model_copy(update={"overall": figures.pop(PREDICTED), "at": figures}))
        return completed

    def _estimate(self, key: str, place: str, sides: Sequence[OwnModel], *, resample: bool) -> Estimate:
        metric = self._own[key]
        if isinstance(metric, OfFunction):
            calls = [model.call(metric, place) for model in sides]
            if reason := next((each for each in calls if isinstance(each, str)), None):
                return Estimate(note=reason)
            made = [each for each in calls if isinstance(each, FunctionCall)]
            return function_estimate(made, with_interval=resample)
        columns = [model.output.amount(key) for model in sides]
        # A group may hold only 0 and 1 by chance, and a further data set may hold other numbers too.
        marks = all(key in model.marks and _holds_marks(model.output, metric) for model in sides)
        return column_estimate(columns, sides[-1].population, metric.range, are_marks=marks)

    def against_pass(self, gate: Gate, results: Results, models: list[OwnModel]) -> str | None:
        if gate.metric not in self._own:
            return self._inner.against_pass(gate, results, [model.inner for model in models])
        # A gap leaves out a group with no interval, such as one whose unscored rows could be of any size.
        is_open = gate.metric not in models[0].marks and not isfinite(sum(gate.definition.range))
        is_of_column = isinstance(self._own[gate.metric], MeanOfColumn)
        is_unsafe = gate.is_between_groups and is_of_column and is_open and self._inputs.unscored
        return "unscored-rows" if is_unsafe else None

    def made_up_outputs(self, model: OwnModel, rows: Predictions, *, is_right: bool) -> list[Output]:
        outputs = self._inner.made_up_outputs(model.inner, rows, is_right=is_right)
        first = outputs[0].predicted
        if self._functions and rows.task == "regression" and not is_right and first is not None:
            # A function may be harmed by answers that are too low, where the shipped metrics are not.
            outputs = [outputs[0], outputs[0]._replace(predicted=2 * rows.label - first), *outputs[1:]]
        amounts = model.output.amounts
        unknown = None if amounts is None else np.full(len(rows.label), np.nan).astype(amounts.dtype)
        return [each._replace(amounts=unknown) for each in outputs]

    def denominator(self, key: str, results: Results, threshold: str | None) -> tuple[float, float]:
        if isinstance(self._own.get(key), MeanOfColumn):
            return results.overall["rows"].value or 0.0, np.nan
        return self._inner.denominator(key, results, threshold)

    def findings(self, report: Report, candidate: OwnModel) -> Iterator[Finding]:
        yield from self._inner.findings(report, candidate.inner)
        rows = candidate.rows
        for metric in self._columns:
            amounts = candidate.output.amount(metric.key)
            if amounts is not None and (missing := rows.sample.cases(np.isnan(amounts))):
                yield about_own_metrics.VALUES_MISSING(metric=metric, missing=missing, total=rows.cases)

    def methods(self) -> dict[str, bool]:
        own = {"column-means": bool(self._columns), "bootstrap": bool(self._functions)}
        return self._inner.methods() | own

    def errors(self, model: OwnModel) -> Mapping[str, Errors]:
        return self._inner.errors(model.inner)

    def further_errors(self, model: OwnModel) -> Sequence[Errors]:
        columns = (
            amounts for metric in self._columns if (amounts := model.output.amount(metric.key)) is not None
        )
        own = (Errors(np.nan_to_num(each), ~np.isnan(each)) for each in columns)
        return [*self._inner.further_errors(model.inner), *own]

    def monitored_outputs(self, model: OwnModel) -> Sequence[MonitoredOutput]:
        return self._inner.monitored_outputs(model.inner)

    def details(self, models: Mapping[str, OwnModel], results: Results) -> dict[str, Any]:
        return self._inner.details({name: model.inner for name, model in models.items()}, results)

    def dataset_details(self, model: OwnModel) -> dict[str, Any]:
        return self._inner.dataset_details(model.inner)

    def comparison(self, candidate: OwnModel, champion: OwnModel, results: Results) -> dict[str, Any]:
        return self._inner.comparison(candidate.inner, champion.inner, results)


def _holds_marks(output: Output, metric: Metric) -> bool:
    amounts = output.amount(metric.key)
    return amounts is not None and holds_marks(amounts, metric.range)
