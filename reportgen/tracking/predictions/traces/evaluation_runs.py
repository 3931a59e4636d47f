"""Find the runs that evaluated a model, and list their traces without the spans."""

import re
from collections.abc import Iterator
from contextlib import suppress
from inspect import signature
from typing import TYPE_CHECKING, Any

from reportgen.errors import ReportgenError
from reportgen.tracking.errors import StoreError, UnreachableError, faults_explained, if_absent
from reportgen.tracking.predictions.traces.assessments import SOURCE_RUN
from reportgen.tracking.uris import Target, logged_models, run_if_any

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run, TraceInfo

_PAGE_SIZE = 500
"""A server refuses to send more traces at once."""
_SUMMARY = re.compile(r".+/(mean|min|max|median|variance|p90)")
"""The name of a metric in which `mlflow.genai.evaluate` sums up a scorer."""
_OF_A_SCORER = "mlflow.trace.sourceScorer"
"""The tag of a trace that only records a scorer at work."""
_OF_A_CASE = "mlflow.eval.requestId"
"""The tag of a trace that an evaluation made for one of its cases."""


def runs_that_may_evaluate(client: "MlflowClient", target: Target) -> list["Run"]:
    """Return the target's own run and each run that logged scorers' figures for its model, the oldest first.

    A search by the model's id would also find its live traffic, and only within one experiment.
    """
    runs = {target.run.info.run_id: target.run} if target.run else {}
    metrics = []
    with suppress(ReportgenError), if_absent("The model was deleted."):
        metrics = (target.model_id and client.get_logged_model(target.model_id).metrics) or []
    others = {one.run_id for one in metrics if _SUMMARY.fullmatch(one.key)} - runs.keys()
    found = [*runs.values(), *(run_if_any(client, run_id) for run_id in others)]
    alive = (run for run in found if run and run.info.lifecycle_stage == "active")
    return sorted(alive, key=lambda run: (run.info.start_time, run.info.run_id))


def is_evaluation(run: "Run") -> bool:
    """Say whether MLflow marked the run as an evaluation. Its early releases marked none."""
    return bool(run.data.tags.get("mlflow.runType") == "genai_evaluate")


def summaries_in(run: "Run") -> list[str]:
    """Return the names of the run's metrics that sum up a scorer, such as `correct/mean`."""
    return sorted(filter(_SUMMARY.fullmatch, run.data.metrics))


def traces_of(client: "MlflowClient", run: "Run") -> list["TraceInfo"]:
    """Return the traces of the cases that the run evaluated, oldest first.

    A run that is not marked as an evaluation has none, unless it summed up scorers and they assessed its
    traces. Nor has it any if the store cannot search traces.
    """
    is_marked = is_evaluation(run)
    if not (is_marked or summaries_in(run)):
        return []
    found: dict[str, TraceInfo] = {}
    try:
        with faults_explained(client.tracking_uri, Exception):
            for trace in _every_page(client, run):
                found[trace.trace_id] = trace
    except StoreError as error:
        if found or is_marked or isinstance(error, UnreachableError):
            raise
    answers = [trace for trace in found.values() if _OF_A_SCORER not in trace.tags]
    if not (is_marked or any(_is_assessed_in(run, trace) for trace in answers)):
        return []
    # Other calls within the run, such as a trial of the agent beforehand, leave traces too.
    if any(_OF_A_CASE in trace.tags for trace in answers):
        answers = [trace for trace in answers if _OF_A_CASE in trace.tags or _is_assessed_in(run, trace)]
    return sorted(answers, key=lambda trace: (trace.request_time, trace.trace_id))


def _is_assessed_in(run: "Run", trace: "TraceInfo") -> bool:
    return any((one.metadata or {}).get(SOURCE_RUN) == run.info.run_id for one in trace.assessments)


def _every_page(client: "MlflowClient", run: "Run") -> Iterator["TraceInfo"]:
    # Early releases of MLflow 3 know only the name that later ones warn about.
    place = "locations" if "locations" in signature(client.search_traces).parameters else "experiment_ids"
    asked: dict[str, Any] = {place: [run.info.experiment_id], "run_id": run.info.run_id}
    # Pages are counted from the start, so in this order a trace that arrives meanwhile shifts none of them.
    asked |= {"order_by": ["timestamp_ms ASC"], "include_spans": False, "max_results": _PAGE_SIZE}
    token = None
    while True:
        page = client.search_traces(**asked, page_token=token)
        yield from (trace.info for trace in page)
        if not (token := page.token):
            return


def model_of(trace: "TraceInfo") -> str | None:
    return trace.trace_metadata.get("mlflow.modelId") or None


def made_by(model_id: str | None, traces: list["TraceInfo"], run: "Run") -> list["TraceInfo"]:
    """Return the traces of one logged model, or all of them if nothing says that any is another's."""
    evaluated = {one.model_id for one in (run.inputs.model_inputs if run.inputs else None) or ()}
    named = {*filter(None, map(model_of, traces))}
    if model_id is None or (evaluated == {model_id} and len(named) < 2):
        return traces
    if named or evaluated or len(logged_models(run)) > 1:
        return [trace for trace in traces if model_of(trace) == model_id]
    return traces
