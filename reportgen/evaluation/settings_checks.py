"""Refusing, before any work is done, settings that the data cannot serve."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.evaluation.task import Task
from reportgen.predictions import Grouping, Inputs
from reportgen.report.figures import Estimate, Results
from reportgen.report.model import FEWEST_CASES
from reportgen.settings.criteria import BAND, PSI, GateSettings
from reportgen.settings.data_sections import DATASET, TEST
from reportgen.settings.grades import GRADED
from reportgen.settings.model import Settings, TaskName
from reportgen.settings.validation_messages import problems as validation_problems
from reportgen.stats.arrays import ROUNDING
from reportgen.stats.metrics.metric_kinds import CountMetric, Loss, OfRanking, RegressionMetric
from reportgen.stats.metrics.own_kinds import MeanGrade, MeanOfColumn
from reportgen.stats.metrics.registry import Registry

MAX_TABLES = 100_000
"""The limit on groups × classes × thresholds. Each is a confusion table with some twenty figures."""


def check_settings_fit(task: Task[Any], inputs: Inputs, tasks: Mapping[TaskName, type[Task[Any]]]) -> None:
    if problems := list(_metric_problems(inputs)):
        raise ReportgenError("\n".join(problems))
    problems = [*_options_of_other_tasks(inputs, tasks), *task.setting_problems()]
    groups = 1 + sum(len(grouping.names) for grouping in inputs.test.slices.values())
    if (tables := groups * task.tables_per_group) > MAX_TABLES:
        problems.append(
            f"slices: groups × classes × thresholds come to {tables:,} tables, and the limit is "
            f"{MAX_TABLES:,}. Use fewer thresholds or coarser slices."
        )
    if inputs.datasets and DATASET in inputs.test.slices:
        problems.append(f"slices.{DATASET}: metrics.csv lists the data sets under this name. Choose another.")
    for name, grouping in inputs.test.slices.items():
        problems += _unknown_group(
            f"slices.{name}.reference", inputs.settings.slices[name].reference, grouping
        )
    for name, gate in inputs.settings.gates.items():
        problems += [f"gates.{name}{problem}" for problem in _gate_problems(gate, task, inputs)]
    if problems:
        raise ReportgenError("\n".join(problems))


def check_own_ranges(metrics: Registry, results: Results) -> None:
    """Refuse a figure that lies outside its metric's stated range, as its interval was cut to that range."""
    # A column was held to its range when it was read.
    for metric in (each for each in metrics.own if not isinstance(each, MeanOfColumn | MeanGrade)):
        low, high = metric.range
        for each in (results, *results.classes.values()):
            for figures in (each.overall, *each.at.values()):
                value = figures.get(metric.key, Estimate()).value
                if value is not None and not low - ROUNDING <= value <= high + ROUNDING:
                    raise ReportgenError(
                        f"The metric {quoted(metric.key)} came to {value:g}, but its range is {low:g} to "
                        f"{high:g}. Give it a wider range."
                    )


def _metric_problems(inputs: Inputs) -> Iterator[str]:
    """Check that the run's own metrics can be measured, and that gates and rules name metrics of the run."""
    for key, asked in inputs.settings.metrics.items():
        if not (asked.is_defined or isinstance(inputs.metrics[key], MeanGrade)):
            yield f"metrics.{key}: nothing defines it. Give formula or mean_of, or pass a function in Python."
        elif inputs.test.task not in inputs.metrics[key].tasks:
            yield (
                f"metrics.{key}.formula: {inputs.test.task} has no counts. Use mean_of, or a function."
                if inputs.test.task != GRADED
                else f"metrics.{key}: graded answers have no labels to work it out from. Use mean_of."
            )
    for metric in (each for each in inputs.metrics.own if each.key not in inputs.settings.metrics):
        is_of_decisions = isinstance(metric, CountMetric) and metric.at_threshold
        if not (is_of_decisions or isinstance(metric, OfRanking | Loss | RegressionMetric | MeanGrade)):
            yield f"The metric {quoted(metric.key)} has no formula to measure. Use a kind such as Rate."
    given = inputs.settings.model_dump(include={"gates", "thresholds"}, exclude_defaults=True)
    try:
        Settings.model_validate(given, context=inputs.metrics)
    except ValidationError as error:
        yield from validation_problems(error, given)


def _options_of_other_tasks(inputs: Inputs, tasks: Mapping[TaskName, type[Task[Any]]]) -> Iterator[str]:
    for key in dict.fromkeys(key for each in tasks.values() for key in each.options):
        served_by = [name for name, each in tasks.items() if key in each.options]
        if inputs.test.task not in served_by and _value(inputs.settings, key) != _value(Settings(), key):
            yield f"{key}: this is for {' or '.join(served_by)} models, not {inputs.test.task}. Remove it."


def _value(settings: Settings, key: str) -> object:
    """Return the setting with this dotted key, or None if its section is not set."""
    section, _, name = key.rpartition(".")
    return getattr(getattr(settings, section) if section else settings, name, None)


def _gate_problems(gate: GateSettings, task: Task[Any], inputs: Inputs) -> Iterator[str]:
    test, has_bands = inputs.test, bool(inputs.settings.bands)
    yield from _dataset_problems(gate, inputs)
    if gate.metric == PSI:
        return
    if gate.metric not in task.metrics:
        own = task.metrics.gateable_keys
        yield f".metric: a {test.task} model has no {gate.metric}. {suggestion(gate.metric, own)}"
        return
    named = gate.threshold
    if named is not None and not task.metrics[gate.metric].at_threshold:
        yield f".threshold: {gate.metric} does not depend on a threshold. Remove it."
    elif named is not None and named not in task.thresholds:
        yield f".threshold: no threshold {quoted(named)}. {suggestion(named, task.thresholds)}"
    if gate.slice is not None and gate.slice not in (names := [*test.slices, *[BAND] * has_bands]):
        yield f".slice: no slice {quoted(gate.slice)}. {suggestion(gate.slice, names)}"
    elif gate.slice is not None and gate.slice in test.slices:
        yield from _unknown_group(".group", gate.group, test.slices[gate.slice])
    yield from task.gate_problems(gate)


def _dataset_problems(gate: GateSettings, inputs: Inputs) -> Iterator[str]:
    for name in gate.datasets:
        key = "dataset" if name == gate.dataset else "against"
        if name not in inputs.datasets:
            yield f".{key}: no data set {quoted(name)}. {suggestion(name, [TEST, *inputs.datasets])}"
        elif inputs.datasets[name].rows.cases < FEWEST_CASES:
            yield f".{key}: {quoted(name)} has under {FEWEST_CASES} cases. Give it more, or remove the gate."


def _unknown_group(key: str, name: str | None, grouping: Grouping) -> Iterator[str]:
    if name is not None and name not in grouping.names:
        yield f"{key}: no group {quoted(name)}. {suggestion(name, grouping.names)}"
