"""Evaluation runs on synthetic questions: real ones, and quick ones whose traces are written directly."""

import json
import warnings
from uuid import uuid4

import mlflow
import pytest
from mlflow.entities import AssessmentSource, Feedback, TraceInfo, TraceLocation, TraceState
from mlflow.genai import scorer
from mlflow.tracking._tracking_service.utils import _get_store

PRIVATE = "zebra"
"""This word is in every prompt, answer, rationale and error."""
CASES, CRASHES, UNGRADED = 20, 18, 19


def question(number):
    """Every third question differs from the others only after more text than a trace's listing keeps."""
    return f"{PRIVATE} " * (1, 80, 300)[number % 3] + str(number)


@scorer
def correct(outputs, expectations):
    if expectations["number"] == UNGRADED:
        raise ValueError(f"{PRIVATE} in a scorer")
    return Feedback(value="yes" if outputs == expectations["answer"] else "no", rationale=PRIVATE)


@scorer
def safe(outputs):
    return "poison" not in str(outputs)


@scorer
def gist(outputs):
    return f"It says {outputs}"


def evaluated(registry, wrong, order, model_id=None):
    """Run `mlflow.genai.evaluate` on an agent that answers the questions in `wrong` wrongly."""

    def agent(text):
        if (number := int(text.split()[-1])) == CRASHES:
            raise ValueError(f"{PRIVATE} in the agent")
        return f"{PRIVATE} {number + (number in wrong)}"

    data = [
        {
            "inputs": {"text": question(number)},
            "expectations": {"answer": f"{PRIVATE} {number}", "number": number},
            "tags": {"topic": "billing" if number < 10 else "refunds", "asked": question(number)},
        }
        for number in order
    ]
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setenv("MLFLOW_TRACKING_URI", registry.uri)
        patch.setenv("MLFLOW_EXPERIMENT_ID", registry.experiment)
        try:
            scorers = [correct, safe, gist]
            return mlflow.genai.evaluate(data, scorers, agent, model_id).run_id
        finally:
            mlflow.tracing.reset()


def said(name, value=None, by="CODE", run=None, definition=None, **options):
    given = {"mlflow.assessment.sourceRunId": run, "mlflow.assessment.scorerDigest": definition}
    metadata = {key: each for key, each in given.items() if each} or None
    return Feedback(name, value, source=AssessmentSource(by), metadata=metadata, **options)


def trace(
    assessments=(), inputs=None, tags=None, metadata=None, experiment="0", time=0, state="OK", **options
):
    trace_id = f"tr-{uuid4().hex}"
    for each in assessments:
        each.trace_id, each.assessment_id = trace_id, each.assessment_id or f"a-{uuid4().hex}"
    return TraceInfo(
        trace_id,
        TraceLocation.from_experiment_id(experiment),
        time,
        TraceState(state),
        execution_duration=1,
        trace_metadata={"mlflow.traceInputs": json.dumps(inputs), **(metadata or {})},
        tags=tags or {},
        assessments=list(assessments),
        **options,
    )


def written(registry, grades, *, asked=None, tags=None, metadata=None, model=None, run_id=None, **options):
    """Write a finished run with a trace for each grade of `correct`, and return its URI."""
    run_id, model_id = run_id or registry.run(), model and model.removeprefix("models:/")
    metadata = {"mlflow.sourceRun": run_id, **(metadata or {})} | (
        {"mlflow.modelId": model_id} if model else {}
    )
    for row, grade in enumerate(grades):
        inputs, own_tags = {"text": asked[row] if asked else row}, tags[row] if tags else None
        one = trace(
            [said("correct", grade, run=run_id, **options)],
            inputs,
            own_tags,
            metadata,
            registry.experiment,
            row,
        )
        _get_store(registry.uri).start_trace(one)
    registry.client.log_metric(run_id, "correct/mean", grades.count(True) / len(grades), model_id=model_id)
    registry.client.set_terminated(run_id)
    return f"runs:/{run_id}"


def add_trace(registry, uri, assessments=(), **options):
    metadata = {"mlflow.sourceRun": uri.removeprefix("runs:/")}
    one = trace(assessments, metadata=metadata, experiment=registry.experiment, **options)
    _get_store(registry.uri).start_trace(one)
