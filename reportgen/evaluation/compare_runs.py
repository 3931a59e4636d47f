"""Comparing many runs on the same rows: which is best, and which cannot be told from it. Start at `rank`."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.evaluation.assess import assess, prepared, task_for, with_findings, with_method
from reportgen.evaluation.provenance import hashed
from reportgen.evaluation.task import Task
from reportgen.findings import about_runs
from reportgen.language import Language
from reportgen.predictions import CANDIDATE, Inputs, Output, Predictions
from reportgen.report.figures import Estimate, Figures
from reportgen.report.model import Finding, Report
from reportgen.report.run_ranking import REASONS, Apart, Entrant, Ranked, Ranking, Reason
from reportgen.settings.model import Settings
from reportgen.stats.arrays import first_rows
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.metrics.registry import CLINICAL_NAMES
from reportgen.stats.significance import stretch_on, stretched

Step = Callable[[str], AbstractContextManager[object]]
_CURVES_KEPT = 4
_OPERATING = "operating"


def rank(
    entrants: Sequence[tuple[Entrant, Inputs]],
    unread: Sequence[Apart],
    settings: Settings,
    metric: str | None = None,
    step: Step = nullcontext,
) -> Report:
    """Return the best run's Report with the ranking added.

    `settings` are those that all runs were read with.
    """
    who = {entrant.name: entrant for entrant, _inputs in entrants}
    runs = {entrant.name: inputs for entrant, inputs in entrants}
    reasons = _unpaired(runs)
    paired = {name: inputs for name, inputs in runs.items() if name not in reasons}
    _check_enough(list(paired), reasons, unread)
    reports = {}
    for position, (name, inputs) in enumerate(paired.items(), 1):
        with step(f"Evaluating {position} of {len(paired)}: {name}"):
            reports[name] = assess(_only_gated_slices(replace(inputs, picked_from=len(paired))))
    figures = {name: report.candidate.figures(report.operating) for name, report in reports.items()}
    task = task_for(next(iter(paired.values())))
    metric = _metric(metric, list(figures.values()), task)
    estimates = {name: each.get(metric, Estimate()) for name, each in figures.items()}
    values = {name: found.value for name, found in estimates.items() if found.value is not None}
    reasons |= {name: "undefined" for name in paired if name not in values}
    _check_enough(list(values), reasons, unread)
    order = sorted(values, key=values.__getitem__, reverse=task.metrics[metric].better == "higher")
    best = order[0]
    with step("Comparing each with the best"), np.errstate(all="ignore"):
        # The best run's rows say how all are sampled, and so whether errors run in streaks.
        sampled, _, _ = prepared(runs[best], task_for(runs[best]))
        differences = differences_from(best, {name: runs[name] for name in order} | {best: sampled}, metric)
        tied = not_told_apart(differences, sampled)
        if sampled.in_blocks:
            # Rows with both clusters and streaks tell runs apart only if they do so either way.
            in_time = replace(sampled, test=replace(sampled.test, sample=sampled.in_blocks))
            by_blocks = differences_from(best, {name: runs[name] for name in order} | {best: in_time}, metric)
            tied = sorted({*tied, *not_told_apart(by_blocks, in_time)}, key=order.index)
        leaders = (best, *tied)
        report = assess(replace(runs[best], picked_from=len(paired)))
        apart = [_apart(who[name], reason, runs[name], metric) for name, reason in reasons.items()]
    ranking = Ranking(
        metric=metric,
        runs=tuple(
            _ranked(who[name], reports[name], estimates[name], differences.get(name)) for name in order
        ),
        apart=(*apart, *unread),
        paired_by="position" if runs[best].ids is None else "id",
        settings=settings,
    )
    identity = (metric, report.id, [(name, reports[name].id) for name in order], sorted([*reasons]))
    unread_names = sorted(each.name for each in unread)
    drawn = (leaders if len(leaders) > 1 else order[:2])[:_CURVES_KEPT]
    update = {
        "kind": "comparison",
        "id": hashed(sha256(), (*identity, unread_names)).hexdigest()[:12],
        "ranking": ranking,
        "leaders": leaders,
        "leader_curves": {name: curve for name in drawn if (curve := reports[name].curve)},
    }
    report = with_method(report.model_copy(update=update), "best-of-many")
    return with_findings(report, _findings(ranking, reports, task.metrics[metric]))


def _check_enough(names: Sequence[str], reasons: Mapping[str, Reason], unread: Sequence[Apart]) -> None:
    if len(names) > 1:
        return
    say = Language().say
    lines = [
        *(f"{quoted(name)}: {say(REASONS[reason])}" for name, reason in reasons.items()),
        *(f"{quoted(each.name)}: {each.detail or say(REASONS[each.reason])}" for each in unread),
    ]
    found = f"only {quoted(names[0])} can be ranked" if names else "no run can be ranked"
    heading = f"Nothing to compare: {found}. Give two or more with predictions for the same cases."
    raise ReportgenError("\n  ".join([heading, *lines[:12]]))


def _only_gated_slices(inputs: Inputs) -> Inputs:
    """Drop the slices that no gate needs, as only the best run's groups are shown."""
    gated = {gate.slice for gate in inputs.settings.gates.values()}
    asked = {name: one for name, one in inputs.settings.slices.items() if name in gated}
    test = replace(inputs.test, slices={name: inputs.test.slices[name] for name in asked}, explored={})
    return replace(inputs, test=test, settings=inputs.settings.model_copy(update={"slices": asked}))


def _metric(asked: str | None, figures: Sequence[Figures], task: Task[Any]) -> str:
    preferred = task.ranking_metrics
    known = {
        key: None
        for each in figures
        for key, found in each.items()
        if found.low is not None and task.metrics[key].better
    }
    asked = asked and CLINICAL_NAMES.get(asked, asked)
    if chosen := next((key for key in ([asked] if asked else preferred) if key in known), None):
        return chosen
    wanted = asked or preferred[0]
    if task.metrics[wanted] in task.metrics.own and not task.metrics[wanted].better:
        raise ReportgenError(
            f"--metric: {wanted} cannot rank the runs, as it has no direction. Set metrics.{wanted}.better."
        )
    raise ReportgenError(f"--metric: {quoted(wanted)} cannot rank these runs. {suggestion(wanted, known)}")


def _ranked(entrant: Entrant, report: Report, estimate: Estimate, from_best: Estimate | None) -> Ranked:
    return Ranked(
        **dict(entrant),
        sha256=report.data.sha256,
        results=report.candidate,
        estimate=estimate,
        from_best=from_best,
        gates=report.gates,
        verdict=report.verdict,
        warnings=tuple(dict.fromkeys(each.code for each in report.findings if each.severity == "critical")),
    )


def _apart(entrant: Entrant, reason: Reason, inputs: Inputs, metric: str) -> Apart:
    task = task_for(inputs)
    figures = task.measure([task.model(CANDIDATE)])[0].figures(task.operating)
    rows = int(figures["rows"].value or 0)
    return Apart(**dict(entrant), reason=reason, rows=rows, estimate=figures.get(metric))


def _findings(ranking: Ranking, reports: Mapping[str, Report], metric: Metric) -> Iterator[Finding]:
    if metric.at_threshold and any(
        one.tuned_on_test and one.name == report.operating
        for report in reports.values()
        for one in report.thresholds
    ):
        yield about_runs.RANKED_ON_TUNED(metric=metric)
    if ranking.paired_by == "position":
        yield about_runs.PAIRED_BY_POSITION(
            **{"graded": 1} if any(each.grades for each in reports.values()) else {}
        )
    if unfinished := sum(each.reason == "run-not-finished" for each in ranking.apart):
        yield about_runs.RUN_NOT_FINISHED(runs=unfinished)
    if len(ranking.apart) > unfinished:
        yield about_runs.RUNS_APART(apart=len(ranking.apart), total=len(ranking.apart) + len(ranking.runs))


class _Test(NamedTuple):
    """What a run was tested on. Two runs can be paired if all of this is equal."""

    rows: int
    classes: tuple[str, ...]
    has_ids: bool
    cases: str
    has_scores: bool


def _in_paired_order(inputs: Inputs) -> Predictions:
    """Return the rows sorted by id or, if there are no ids, as they stand."""
    test = inputs.test
    order = np.arange(len(test.label)) if inputs.ids is None else np.argsort(inputs.ids, kind="stable")
    return test.take(order, [CANDIDATE])


def _unpaired(runs: Mapping[str, Inputs]) -> dict[str, Reason]:
    """Return why each run is outside the largest set that shares its rows.

    If several sets are equally large, the first of them is taken.
    """
    tests = {name: _test_of(inputs) for name, inputs in runs.items()}
    if not tests:
        return {}
    ((usual, _count),) = Counter(tests.values()).most_common(1)
    return {name: _reason(test, usual) for name, test in tests.items() if test != usual}


def _test_of(inputs: Inputs) -> _Test:
    rows, ids = _in_paired_order(inputs), None if inputs.ids is None else np.sort(inputs.ids)
    sample = rows.sample
    cluster = None if sample.cluster is None else first_rows(sample.cluster)
    arrays = (rows.label, sample.mass, sample.square, cluster, *(rows.costs or ()))
    # The arrays are hashed as float64, so that the type that a reader chose makes no difference.
    values = (None if each is None else np.asarray(each, np.float64) for each in arrays)
    cases = hashed(sha256(), (ids, *values)).hexdigest()
    return _Test(len(rows.label), rows.classes, ids is not None, cases, rows.candidate.score is not None)


def _reason(test: _Test, usual: _Test) -> Reason:
    if test.rows != usual.rows:
        return "other-rows"
    if test.classes != usual.classes:
        return "other-classes"
    if test.has_ids != usual.has_ids:
        return "no-ids"
    return "other-rows" if test.cases != usual.cases else "other-output"


def differences_from(best: str, runs: Mapping[str, Inputs], metric: str) -> dict[str, Estimate]:
    """Return each other run minus the best, with each run at its own operating threshold."""
    others = [name for name in runs if name != best]
    operating = _OPERATING if any(task_for(inputs).operating for inputs in runs.values()) else None
    if operating and runs[best].metrics[metric].at_threshold:
        runs = {name: _with_decisions_as_scores(inputs) for name, inputs in runs.items()}
    theirs = _model(runs[best], operating)
    found = task_for(runs[best]).differences((_model(runs[name], operating), theirs) for name in others)
    return {name: each.figures(operating)[metric] for name, each in zip(others, found, strict=True)}


def not_told_apart(differences: Mapping[str, Estimate], test: Inputs) -> list[str]:
    """Return the runs whose difference from the best could be zero.

    This is Gupta's (1965) subset as Hsu (1984) uses it, with Bonferroni's bound for Dunnett's quantile. The
    truly best run is left out at most 2.5% of the time. So among N equal runs, one is named alone at most
    2.5% × N / (N - 1) of the time.
    """
    stretch = stretch_on(test.test.label, test.test.sample, len(differences))

    def could_be_none(found: Estimate) -> bool:
        if found.value is None or found.low is None or found.high is None:
            return True
        low, high = stretched(found.value, found.low, found.high, stretch)
        return low <= 0 <= high

    return [name for name, found in differences.items() if could_be_none(found)]


def _with_decisions_as_scores(inputs: Inputs) -> Inputs:
    """Turn a run's own decisions into scores, so that it can be paired with a run that has a threshold."""
    decisions = inputs.test.candidate.predicted
    if task_for(inputs).operating or decisions is None:
        return inputs
    test = replace(inputs.test, outputs={CANDIDATE: Output(decisions.astype(float), "probability")})
    data = inputs.settings.data.model_copy(update={"direction": "higher"})
    return replace(inputs, test=test, settings=inputs.settings.model_copy(update={"data": data}))


def _model(inputs: Inputs, operating: str | None) -> Any:
    """Return a run's model in paired order, with its operating threshold under a name that all runs share."""
    task = task_for(inputs)
    if operating:
        # A run with no threshold is only ever ranked on a metric that needs none.
        only = {"thresholds": {operating: task.thresholds.get(task.operating or "", 0.0)}, "operating": None}
        task = task_for(replace(inputs, settings=inputs.settings.model_copy(update=only)))
    return task.within(task.model(CANDIDATE), _in_paired_order(inputs))
