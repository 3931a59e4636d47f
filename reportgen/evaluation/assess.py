"""The whole evaluation, step by step: Inputs in, Report out."""

import os
import platform
import time
from collections.abc import Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, get_args

import numpy as np

from reportgen.evaluation.binary.calibration import calibration_of
from reportgen.evaluation.binary.comparison import compare
from reportgen.evaluation.binary.curves import curve_of
from reportgen.evaluation.binary.metrics import grid_error
from reportgen.evaluation.binary.operating_points import (
    always_the_commonest_class,
    capacity_of,
    flagging_at_random,
    projection_of,
    with_consequences,
)
from reportgen.evaluation.binary.rows import BinaryRows
from reportgen.evaluation.binary.thresholds import (
    candidate_model,
    champion_model,
    wanted_thresholds,
    without_false_tuning,
)
from reportgen.evaluation.findings import findings_of
from reportgen.evaluation.gates import judge, verdict_of
from reportgen.evaluation.identity import Identity, identity_of
from reportgen.evaluation.methods import methods_of
from reportgen.evaluation.models import Model, Rows, results_of_one
from reportgen.evaluation.multiclass import metrics as multiclass
from reportgen.evaluation.settings_checks import check_settings_fit
from reportgen.evaluation.slices import slice_of
from reportgen.evaluation.weak_groups import mark_weak_groups
from reportgen.findings import about_model
from reportgen.predictions import Inputs
from reportgen.report.figures import Estimate, Results
from reportgen.report.methods import METHODS
from reportgen.report.model import Calibration, Data, Finding, Report, Severity, Threshold
from reportgen.settings.criteria import Rule
from reportgen.stats import catalogue


def assess(inputs: Inputs) -> Report:
    wanted = wanted_thresholds(inputs.settings, inputs.test)
    check_settings_fit(inputs, wanted)
    tuned_apart = without_false_tuning(inputs)
    # A division by zero gives NaN, and NaN becomes "undefined".
    with (
        np.errstate(all="ignore"),
        ThreadPoolExecutor(1, initializer=np.seterr, initargs=("ignore",)) as second_core,
    ):
        report = _measured(tuned_apart, wanted, second_core.submit(identity_of, inputs), second_core)
    gates = tuple(judge(name, gate, report) for name, gate in inputs.settings.gates.items())
    report = report.model_copy(update={"gates": gates, "verdict": verdict_of(gates)})
    champion_tuned_on_test = bool(tuned_apart.tuning and not tuned_apart.tuning.champion)
    findings = [*report.findings, *findings_of(report, champion_tuned_on_test)]
    findings.sort(key=lambda finding: get_args(Severity).index(finding.severity))
    return report.model_copy(update={"findings": tuple(findings)})


def _measured(
    inputs: Inputs, wanted: Mapping[str, float | Rule], identity: Future[Identity], second_core: Executor
) -> Report:
    """Every figure, not yet judged. What can be done apart goes to the second core."""
    settings, test = inputs.settings, inputs.test
    operating = None if test.is_multiclass else settings.operating or next(iter(wanted), None)
    capacity = capacity_of(wanted, operating)
    candidate, champion = candidate_model(inputs, wanted), champion_model(inputs, wanted)
    of_champion = champion and second_core.submit(results_of_one, champion, settings.beta)
    calibration = second_core.submit(_calibration, candidate.rows)
    slices = [
        second_core.submit(slice_of, name, test, candidate, champion, settings, operating)
        for name in test.slices
    ]
    results = results_of_one(candidate, settings.beta)
    comparison = None
    if champion and of_champion:
        comparison = compare(candidate, champion, results, of_champion, settings.beta, second_core)
    of_task = _parts_of_task(inputs, candidate, results, operating)
    marked_slices, weak_groups = mark_weak_groups([one.result() for one in slices], results, operating)
    return Report(
        id=identity.result().id,
        verdict="not_assessed",
        gates=(),
        findings=(*inputs.findings, *weak_groups, *_grid_findings(candidate.rows, results)),
        created=datetime.fromtimestamp(int(os.environ.get("SOURCE_DATE_EPOCH") or time.time()), UTC),
        settings=settings,
        data=_data(inputs, identity.result()),
        thresholds=_thresholds(inputs, wanted, candidate, champion, results, capacity),
        operating=operating,
        capacity=capacity,
        candidate=results,
        comparison=comparison,
        slices=marked_slices,
        calibration=calibration.result(),
        methods=tuple(METHODS[code] for code in methods_of(inputs)),
        method_codes=methods_of(inputs),
        versions={
            "reportgen": version("reportgen"),
            "python": platform.python_version(),
            "numpy": np.__version__,
        },
        logo=inputs.logo,
        **of_task,
    )


def _parts_of_task(
    inputs: Inputs, candidate: Model, results: Results, operating: str | None
) -> dict[str, Any]:
    """The Report's fields that only binary, or only multiclass, data has."""
    rows, settings = candidate.rows, inputs.settings
    if not isinstance(rows, BinaryRows):
        return {
            "baselines": {"majority": always_the_commonest_class(results)},
            "multiclass": multiclass.details(rows, results),
        }
    cutoffs = candidate.cutoffs[0]
    workload = results.figures(operating).get("flag_rate", Estimate()).value
    shares = {"nothing": 0.0} | ({} if workload is None else {"random": workload})
    return {
        "baselines": {name: flagging_at_random(rows, share, settings.beta) for name, share in shares.items()},
        "curve": None if rows.score is None else curve_of(rows, cutoffs.values()),
        "projection": projection_of(rows, cutoffs, settings.prevalence) if settings.prevalence else None,
    }


def _thresholds(
    inputs: Inputs,
    wanted: Mapping[str, float | Rule],
    candidate: Model,
    champion: Model | None,
    results: Results,
    capacity: float | None,
) -> tuple[Threshold, ...]:
    thresholds = [
        Threshold(name=name, value=None, rule=ask, solved_on="tuning" if inputs.tuning else "test")
        if isinstance(ask, Rule)
        else Threshold(name=name, value=ask)
        for name, ask in wanted.items()
    ]
    if not isinstance(candidate.rows, BinaryRows):
        return tuple(thresholds)
    tuning = BinaryRows.of(inputs.tuning, inputs.tuning.candidate) if inputs.tuning else None
    return tuple(
        with_consequences(entry, candidate.rows, tuning, results.at[entry.name], capacity).model_copy(
            update={
                "value": candidate.cutoffs[0][entry.name],
                "champion_value": champion.cutoffs[0][entry.name] if champion else None,
            }
        )
        for entry in thresholds
    )


def _calibration(rows: Rows) -> Calibration | None:
    if not isinstance(rows, BinaryRows):
        return calibration_of(rows.top_class()) if rows.has_probabilities else None
    return calibration_of(rows) if rows.scale in ("probability", "logit") and not rows.on_grid else None


def _grid_findings(rows: Rows, results: Results) -> list[Finding]:
    if not isinstance(rows, BinaryRows) or results.overall["roc_auc"].note != "on-grid":
        return []
    auc_error, ap_error = (
        grid_error(metric, rows) for metric in (catalogue.roc_auc, catalogue.average_precision)
    )
    return [about_model.SCORES_ON_GRID(auc_error=auc_error, ap_error=ap_error)]


def _data(inputs: Inputs, identity: Identity) -> Data:
    test = inputs.test
    cluster = test.sample.cluster
    return Data(
        task="multiclass" if test.is_multiclass else "binary",
        classes=test.classes,
        scale=test.candidate.scale,
        champion_scale=test.champion.scale if test.champion else None,
        weighted=test.sample.weight is not None,
        clusters=None if cluster is None else int(np.count_nonzero(np.bincount(cluster))),
        sha256=identity.data_sha256,
        cases_sha256=identity.cases_sha256,
        origins=dict(inputs.origins),
    )
