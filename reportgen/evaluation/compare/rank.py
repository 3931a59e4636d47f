"""The whole comparison, step by step: each run's Inputs in, one Report out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from hashlib import sha256

import numpy as np

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.evaluation.assess import assess, task_for, with_findings, with_method
from reportgen.evaluation.compare.leaders import differences_from, not_told_apart
from reportgen.evaluation.compare.pairing import unpaired
from reportgen.evaluation.identity import hashed
from reportgen.findings import about_runs
from reportgen.language import Language
from reportgen.predictions import CANDIDATE, Inputs
from reportgen.report.figures import Estimate, Figures
from reportgen.report.model import Finding, Report
from reportgen.report.ranking import REASONS, Apart, Entrant, Ranked, Ranking, Reason
from reportgen.settings.criteria import CLINICAL_NAMES
from reportgen.settings.model import Settings
from reportgen.stats.catalogue import split_key

Step = Callable[[str], AbstractContextManager[object]]
_CURVES_KEPT = 4


def rank(
    entrants: Sequence[tuple[Entrant, Inputs]],
    unread: Sequence[Apart],
    settings: Settings,
    metric: str | None = None,
    step: Step = nullcontext,
) -> Report:
    """The best run's Report, with the ranking. `settings` are those that all runs were read with."""
    who = {entrant.name: entrant for entrant, _inputs in entrants}
    runs = {entrant.name: inputs for entrant, inputs in entrants}
    reasons = unpaired(runs)
    paired = {name: inputs for name, inputs in runs.items() if name not in reasons}
    _check_enough(list(paired), reasons, unread)
    reports = {}
    for position, (name, inputs) in enumerate(paired.items(), 1):
        with step(f"Evaluating {position} of {len(paired)}: {name}"):
            reports[name] = assess(_only_gated_slices(replace(inputs, picked_from=len(paired))))
    figures = {name: report.candidate.figures(report.operating) for name, report in reports.items()}
    metric = _metric(metric, list(figures.values()), task_for(next(iter(paired.values()))).ranking_metrics)
    estimates = {name: each.get(metric, Estimate()) for name, each in figures.items()}
    values = {name: found.value for name, found in estimates.items() if found.value is not None}
    reasons |= {name: "undefined" for name in paired if name not in values}
    _check_enough(list(values), reasons, unread)
    order = sorted(values, key=values.__getitem__, reverse=split_key(metric)[0].better == "higher")
    best = order[0]
    with step("Comparing each with the best"), np.errstate(all="ignore"):
        differences = differences_from(best, {name: runs[name] for name in order}, metric)
        leaders = (best, *not_told_apart(differences, runs[best]))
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
    return with_findings(report, _findings(ranking, reports))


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
    """Only the best run's groups are shown."""
    gated = {gate.slice for gate in inputs.settings.gates.values()}
    asked = {name: one for name, one in inputs.settings.slices.items() if name in gated}
    test = replace(inputs.test, slices={name: inputs.test.slices[name] for name in asked}, explored={})
    return replace(inputs, test=test, settings=inputs.settings.model_copy(update={"slices": asked}))


def _metric(asked: str | None, figures: Sequence[Figures], preferred: Sequence[str]) -> str:
    known = {
        key: None
        for each in figures
        for key, found in each.items()
        if found.low is not None and split_key(key)[0].better
    }
    asked = asked and CLINICAL_NAMES.get(asked, asked)
    if chosen := next((key for key in ([asked] if asked else preferred) if key in known), None):
        return chosen
    wanted = asked or preferred[0]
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


def _findings(ranking: Ranking, reports: Mapping[str, Report]) -> Iterator[Finding]:
    at_threshold = split_key(ranking.metric)[0].at_threshold
    if at_threshold and any(
        one.tuned_on_test and one.name == report.operating
        for report in reports.values()
        for one in report.thresholds
    ):
        yield about_runs.RANKED_ON_TUNED(metric=ranking.metric)
    if ranking.paired_by == "position":
        yield about_runs.PAIRED_BY_POSITION()
    if unfinished := sum(each.reason == "run-not-finished" for each in ranking.apart):
        yield about_runs.RUN_NOT_FINISHED(runs=unfinished)
    if len(ranking.apart) > unfinished:
        yield about_runs.RUNS_APART(apart=len(ranking.apart), total=len(ranking.apart) + len(ranking.runs))
