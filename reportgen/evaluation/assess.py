"""The whole evaluation, step by step: Inputs in, Report out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, get_args

import numpy as np

from reportgen.evaluation.binary import BinaryTask
from reportgen.evaluation.datasets import Datasets
from reportgen.evaluation.gate_judging import verdict_of
from reportgen.evaluation.graded.graded_task import GradedTask
from reportgen.evaluation.groups.group_findings import analyse_groups, miscalibrated_groups
from reportgen.evaluation.groups.slices import with_pools
from reportgen.evaluation.multiclass import MulticlassTask
from reportgen.evaluation.multilabel import MultilabelTask
from reportgen.evaluation.own_metrics.with_own_metrics import with_own_metrics
from reportgen.evaluation.profile import profile_of
from reportgen.evaluation.provenance import Identity, created_now, identity_of, software_versions
from reportgen.evaluation.regression.regression_task import RegressionTask
from reportgen.evaluation.safeguards import with_passes_withheld
from reportgen.evaluation.settings_checks import check_own_ranges, check_settings_fit
from reportgen.evaluation.streaks import allowing_for_streaks
from reportgen.evaluation.task import FEW_CASES, Task
from reportgen.evaluation.tuning_data import overlap_without_ids, without_false_tuning
from reportgen.findings import about_model, about_own_metrics
from reportgen.predictions import CANDIDATE, CHAMPION, Inputs, Output
from reportgen.report.figures import Results
from reportgen.report.judgements import is_of_folds, losses_to_champion
from reportgen.report.methods import METHODS
from reportgen.report.model import Comparison, Data, Finding, Report, Severity
from reportgen.report.own_metrics import described, id_with_results
from reportgen.settings.model import TaskName

TASKS: Mapping[TaskName, type[Task[Any]]] = {
    "binary": BinaryTask,
    "multiclass": MulticlassTask,
    "regression": RegressionTask,
    "multilabel": MultilabelTask,
    "graded": GradedTask,
}


def task_for(inputs: Inputs) -> Task[Any]:
    return with_own_metrics(TASKS[inputs.test.task], without_false_tuning(inputs))


def checked_task(inputs: Inputs) -> Task[Any]:
    """Return the task for these inputs, after refusing any settings that the data cannot serve."""
    check_settings_fit(task := task_for(inputs), inputs, TASKS)
    return task


def prepared(inputs: Inputs, task: Task[Any]) -> tuple[Inputs, Task[Any], dict[str, Any]]:
    """Return the inputs with any streaks of errors allowed for, the task for those, and its models."""
    allowed, models = allowing_for_streaks(
        inputs, task, {name: task.model(name) for name in inputs.test.outputs}
    )
    return allowed, task if allowed.test is inputs.test else task_for(allowed), models


def assess(inputs: Inputs) -> Report:
    """Measure the model by `inputs.metrics`, judge its gates, and return the Report."""
    # A division by zero gives NaN, and NaN becomes "undefined".
    with np.errstate(all="ignore"):
        inputs, task, models = prepared(inputs, checked_task(inputs))
        report = _measured(task, models, inputs)
        datasets = Datasets(task, models, inputs, report)
        gates = tuple(datasets.judge(name, gate) for name, gate in inputs.settings.gates.items())
        judged = {"gates": gates, "verdict": verdict_of(gates)}
        report = report.model_copy(update=judged | datasets.report_fields())
        findings = [
            *datasets.findings(),
            *_shared_findings(report, task.group_metrics),
            *task.findings(report, models[CANDIDATE]),
        ]
        report = with_pools(with_findings(report, findings), task, models, inputs.test)
    # A recheck may have used stand-in labels, so it withholds passes later, once it has chosen its findings.
    return report if inputs.frozen else with_passes_withheld(report)


def with_findings(report: Report, more: Iterable[Finding]) -> Report:
    # Folds are random parts of the cases, so one that fares worse says nothing about a kind of case.
    kept = (each for each in (*report.findings, *more) if not is_of_folds(each.values.get("slice"), report))
    findings = sorted(kept, key=lambda each: get_args(Severity).index(each.severity))
    return report.model_copy(update={"findings": tuple(findings)})


def with_method(report: Report, code: str) -> Report:
    added = {"methods": (*report.methods, METHODS[code]), "method_codes": (*report.method_codes, code)}
    return report.model_copy(update=added)


def _measured(task: Task[Any], models: Mapping[str, Any], inputs: Inputs) -> Report:
    """Return a Report with every figure, and with no gate judged yet."""
    candidate, champion = models[CANDIDATE], models.get(CHAMPION)
    (results,) = task.measure([candidate])
    check_own_ranges(task.metrics, results)
    slices, segments, group_findings = analyse_groups(task, models, inputs, results)
    identity, methods = identity_of(inputs), _methods(task, inputs)
    return Report(
        id=id_with_results(identity.id, task.metrics, results),
        verdict="not_assessed",
        gates=(),
        findings=(*inputs.findings, *overlap_without_ids(inputs), *group_findings),
        created=created_now(),
        settings=inputs.settings,
        data=_data(inputs, identity),
        operating=task.operating,
        own_metrics=described(task.metrics),
        candidate=results,
        comparison=None if champion is None else _comparison(task, candidate, champion, results),
        slices=slices,
        segments=segments,
        profile=profile_of(task.monitored_outputs(candidate), inputs.test, inputs.settings),
        methods=tuple(METHODS[code] for code in methods),
        method_codes=methods,
        versions=software_versions(),
        logo=inputs.logo,
        sections=inputs.sections,
        **task.details(models, results),
    )


def _comparison(task: Task[Any], candidate: Any, champion: Any, results: Results) -> Comparison:
    (theirs,), (difference,) = task.measure([champion]), task.differences([(candidate, champion)])
    return Comparison(champion=theirs, difference=difference, **task.comparison(candidate, champion, results))


def _methods(task: Task[Any], inputs: Inputs) -> tuple[str, ...]:
    test = inputs.test
    used = {
        "widening": True,
        "passes": bool(inputs.settings.gates),
        "published-paired": CHAMPION in test.outputs,
        **dict.fromkeys(["rao-scott", "mover"], bool(test.slices)),
        "group-losses": bool(test.slices) and CHAMPION in test.outputs,
        "datasets": bool(inputs.datasets),
        "segments": bool(test.explored),
        "effective-cases": test.sample.weight is not None,
        "cluster-sums": test.sample.cluster is not None,
        "time-blocks": test.sample.moment is not None or inputs.in_blocks is not None,
    } | task.methods()
    return tuple(code for code in METHODS if used.get(code))


def _data(inputs: Inputs, identity: Identity) -> Data:
    test = inputs.test
    cluster = test.sample.named_cluster
    return Data(
        task=test.task,
        classes=test.classes,
        scale=test.candidate.scale,
        champion_scale=test.outputs.get(CHAMPION, Output()).scale,
        weighted=test.sample.weight is not None,
        clusters=None if cluster is None else int(np.count_nonzero(np.bincount(cluster))),
        period=inputs.period,
        sha256=identity.data_sha256,
        cases_sha256=identity.cases_sha256,
        origins=inputs.origins,
    )


def _shared_findings(report: Report, headline_metrics: Sequence[str]) -> Iterator[Finding]:
    for loss in losses_to_champion(report, headline_metrics):
        values = {"value": loss.ours or 0.0, "champion": loss.theirs or 0.0}
        yield about_model.WORSE_THAN_CHAMPION(metric=report.metric(loss.metric), **values)
    yield from miscalibrated_groups(report)
    for gate in report.gates:
        if gate.definition.is_total:
            kind = about_own_metrics.GATE_ON_OWN_TOTAL if gate.own_metric else about_model.GATE_ON_TOTAL
            yield kind(gate=gate.name)
    if report.data.clusters is not None and report.data.clusters < FEW_CASES:
        yield about_model.FEW_CLUSTERS(clusters=report.data.clusters)
