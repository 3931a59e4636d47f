"""The whole evaluation, step by step: Inputs in, Report out."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, Future
from typing import Any, get_args

import numpy as np

from reportgen.evaluation.binary.task import BinaryTask
from reportgen.evaluation.circumstances import created_now, software_versions
from reportgen.evaluation.earned_pass import PassChecks
from reportgen.evaluation.findings import shared_findings
from reportgen.evaluation.gates import judge, verdict_of
from reportgen.evaluation.identity import Identity, identity_of
from reportgen.evaluation.multiclass.task import MulticlassTask
from reportgen.evaluation.multilabel.task import MultilabelTask
from reportgen.evaluation.profile import profile_of
from reportgen.evaluation.regression.task import RegressionTask
from reportgen.evaluation.settings_checks import check_settings_fit
from reportgen.evaluation.slices import with_pools
from reportgen.evaluation.task import Task, TaskType
from reportgen.evaluation.tuning import overlap_without_ids, without_false_tuning
from reportgen.evaluation.who_fails import WhoFails
from reportgen.evaluation.withheld_passes import with_passes_withheld
from reportgen.predictions import CANDIDATE, CHAMPION, Inputs, Output
from reportgen.report.methods import METHODS
from reportgen.report.model import Comparison, Data, Finding, Origin, OriginRole, Report, Severity, TaskName
from reportgen.stats.cores import cores

TASKS: Mapping[TaskName, TaskType] = {
    "binary": BinaryTask,
    "multiclass": MulticlassTask,
    "regression": RegressionTask,
    "multilabel": MultilabelTask,
}


def task_for(inputs: Inputs) -> Task[Any]:
    return TASKS[inputs.test.task](without_false_tuning(inputs))


def checked_task(inputs: Inputs) -> Task[Any]:
    check_settings_fit(task := task_for(inputs), inputs, TASKS)
    return task


def assess(inputs: Inputs) -> Report:
    task = checked_task(inputs)
    # A division by zero gives NaN, and NaN becomes "undefined".
    with np.errstate(all="ignore"), cores(1) as second_core:
        identity = second_core.submit(identity_of, inputs)
        models = {name: task.model(name) for name in inputs.test.outputs}
        report = _measured(task, models, inputs, identity, second_core)
        checks = PassChecks(task, models, inputs, report)
        gates = tuple(judge(name, gate, report, checks) for name, gate in inputs.settings.gates.items())
        report = report.model_copy(update={"gates": gates, "verdict": verdict_of(gates)})
        findings = [*shared_findings(report, task.group_metrics), *task.findings(report, models[CANDIDATE])]
        report = with_pools(with_findings(report, findings), task, models, inputs.test)
    # A recheck may have measured against stand-in labels. It withholds once it has chosen its findings.
    return report if inputs.frozen else with_passes_withheld(report)


def with_findings(report: Report, more: Iterable[Finding]) -> Report:
    findings = sorted([*report.findings, *more], key=lambda each: get_args(Severity).index(each.severity))
    return report.model_copy(update={"findings": tuple(findings)})


def with_method(report: Report, code: str) -> Report:
    added = {"methods": (*report.methods, METHODS[code]), "method_codes": (*report.method_codes, code)}
    return report.model_copy(update=added)


def _measured(
    task: Task[Any],
    models: Mapping[str, Any],
    inputs: Inputs,
    identity: Future[Identity],
    second_core: Executor,
) -> Report:
    """Every figure, not yet judged."""
    candidate, champion = models[CANDIDATE], models.get(CHAMPION)
    of_champion = champion and second_core.submit(task.measure, [champion])
    groups = WhoFails(task, models, inputs, second_core)
    overlap = second_core.submit(overlap_without_ids, inputs)
    profile = second_core.submit(profile_of, task.watched(candidate), inputs.test, inputs.settings)
    origins = second_core.submit(lambda: inputs.origins)
    (results,) = task.measure([candidate])
    of_pair = champion and second_core.submit(task.comparison, candidate, champion, results)
    details, comparison = task.details(models, results), None
    if of_champion and of_pair:
        (difference,) = task.differences([(candidate, champion)])
        comparison = Comparison(champion=of_champion.result()[0], difference=difference, **of_pair.result())
    slices, segments, about_groups = groups.found(results)
    methods = _methods(task, inputs)
    return Report(
        id=identity.result().id,
        verdict="not_assessed",
        gates=(),
        findings=(*inputs.findings, *overlap.result(), *about_groups),
        created=created_now(),
        settings=inputs.settings,
        data=_data(inputs, identity.result(), origins.result()),
        operating=task.operating,
        candidate=results,
        comparison=comparison,
        slices=slices,
        segments=segments,
        profile=profile.result(),
        methods=tuple(METHODS[code] for code in methods),
        method_codes=methods,
        versions=software_versions(),
        logo=inputs.logo,
        **details,
    )


def _methods(task: Task[Any], inputs: Inputs) -> tuple[str, ...]:
    test = inputs.test
    used = {
        "earned-passes": bool(inputs.settings.gates),
        "published-paired": CHAMPION in test.outputs,
        **dict.fromkeys(["rao-scott", "mover"], bool(test.slices)),
        "group-losses": bool(test.slices) and CHAMPION in test.outputs,
        "segments": bool(test.explored),
        "effective-size": test.sample.weight is not None,
        "cluster-sums": test.sample.cluster is not None,
    } | task.methods()
    return tuple(code for code in METHODS if used.get(code))


def _data(inputs: Inputs, identity: Identity, origins: dict[OriginRole, Origin]) -> Data:
    test = inputs.test
    cluster = test.sample.cluster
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
        origins=origins,
    )
