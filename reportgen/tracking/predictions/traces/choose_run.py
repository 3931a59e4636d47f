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
    runs = sorted(runs_that_may_evaluate(client, target), key=lambda run: run.info.status == "FINISHED")
    model = target if target.is_model or subject is None else subject
    found = next(_evaluations(client, runs[::-1], model), None)
    if not found and model is not target and model.model_id and any(_evaluations(client, runs, target)):
        raise ReportgenError(
            f"{target.uri} graded another model's answers, but the report is about {model.uri}. If they are "
            f"its answers, pass model_id={model.model_id!r} to mlflow.genai.evaluate."
        )
    return found


def champions_evaluation(
    client: "MlflowClient", target: Target, like: Evaluation | None
) -> Evaluation | None:
    """Return the first evaluation of the candidate's inputs, preferring one by the candidate's scorers.

    Taking the first and not the last means that evaluating the champion again changes no signed report.
    """
    runs, scorers = runs_that_may_evaluate(client, target), like and like.run.data.tags.get(_SCORERS)
    runs.sort(key=lambda run: (run.info.status != "FINISHED", run.data.tags.get(_SCORERS) != scorers))
    first = None
    for found in _evaluations(client, runs, target):
        if like is None or sorted(found.ids) == sorted(like.ids):
            return found
        first = first or found
    return first


def check_can_pair(candidate: Evaluation, champion: Evaluation) -> None:
    """Explain the causes of unmatched cases that a list of their hashes would not."""
    by_tag = "tag each case with an id, and name that tag in data.id."
    if {*candidate.ids} <= {*champion.ids}:
        return
    for each in (candidate, champion):
        if each.without_inputs:
            raise ReportgenError(
                f"champion.source: MLflow has no inputs for {each.without_inputs:,} traces of {each.uri}, so "
                f"they cannot be paired. Evaluate again, or {by_tag}"
            )
    if {*candidate.hashes}.isdisjoint(champion.hashes):
        raise ReportgenError(
            f"champion.source: {champion.uri} was asked none of the inputs of {candidate.uri}. Evaluate both "
            f"on the same data, with functions that take the same arguments. Or {by_tag}"
        )


def _evaluations(client: "MlflowClient", runs: Sequence["Run"], model: Target) -> Iterator[Evaluation]:
    for run in runs:
        if found := Evaluation.in_run(client, run, model.model_id):
            yield replace(found, other_runs=sum(bool(summaries_in(one)) for one in runs if one is not run))
