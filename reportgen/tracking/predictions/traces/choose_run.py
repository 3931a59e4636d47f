"""Choose which of a model's evaluation runs a report is made from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError
from reportgen.tracking.predictions.traces.evaluation_runs import runs_that_may_evaluate, summaries_in
from reportgen.tracking.predictions.traces.graded_traces import Evaluation
from reportgen.tracking.uris import Target

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

_SCORERS = "mlflow.genaiEvaluate.scorersDigest"


def latest_evaluation(client: "MlflowClient", target: Target, subject: Target | None) -> Evaluation | None:
    """Return the target's newest evaluation, preferring one that finished.

    If the target is a run and the report is about a model, the run must have evaluated that model.
    """
    runs = runs_that_may_evaluate(client, target)[::-1]
    runs.sort(key=lambda run: run.info.status != "FINISHED")
    model = target if target.is_model or subject is None else subject
    found = next(_evaluations(client, runs, model), None)
    if not found and model is not target and model.model_id and any(_evaluations(client, runs, target)):
        raise ReportgenError(
            f"{target.uri} graded another model's answers, but the report is about {model.uri}. If they are "
            f"its answers, pass model_id={model.model_id!r} to mlflow.genai.evaluate."
        )
    return found


def champions_evaluation(
    client: "MlflowClient", target: Target, candidate: Evaluation | None
) -> Evaluation | None:
    """Return the first evaluation of the candidate's inputs, preferring one by the candidate's scorers.

    Taking the first and not the last means that evaluating the champion again changes no signed report.
    """
    runs = runs_that_may_evaluate(client, target)
    scorers = candidate.run.data.tags.get(_SCORERS) if candidate else None
    runs.sort(key=lambda run: (run.info.status != "FINISHED", run.data.tags.get(_SCORERS) != scorers))
    first = None
    for found in _evaluations(client, runs, target):
        if candidate is None or {*found.ids} == {*candidate.ids}:
            return found
        first = first or found
    return first


def check_can_pair(candidate: Evaluation, champion: Evaluation) -> None:
    """Explain why the cases do not match, which a list of their hashes would not."""
    ours, theirs = {*candidate.ids}, {*champion.ids}
    if ours == theirs:
        return
    by_tag = "tag each case with an id, and name that tag in data.id."
    for each in (candidate, champion):
        if each.without_inputs:
            raise ReportgenError(
                f"champion.source: MLflow has no inputs for {each.without_inputs:,} traces of {each.uri}, so "
                f"they cannot be paired. Evaluate again, or {by_tag}"
            )
    raise ReportgenError(
        f"champion.source: {champion.uri} has {len(theirs):,} cases and {candidate.uri} has {len(ours):,}, "
        f"and {len(ours & theirs):,} have the same inputs. Evaluate both on the same data. If their "
        f"functions take different arguments, {by_tag}"
    )


def _evaluations(client: "MlflowClient", runs: Sequence["Run"], model: Target) -> Iterator[Evaluation]:
    for run in runs:
        if found := Evaluation.in_run(client, run, model.model_id):
            yield replace(found, other_runs=sum(bool(summaries_in(one)) for one in runs if one is not run))
