"""A synthetic evaluation run with thousands of traces, written straight into a SQLite store."""

import json
from uuid import uuid4

from mlflow import MlflowClient
from mlflow.entities import Feedback, Span, TraceInfo, TraceLocation, TraceState
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

# MLflow's listing cuts inputs short at this length, and longer ones must be read from the spans.
_LISTED = 250


def evaluation_run(folder, rows, prompt=""):
    """Write a run with three scorers into the folder's store, and return its URI."""
    store = SqlAlchemyStore(uri := f"sqlite:///{folder}/mlflow.db", str(folder / "files"))
    client, experiment, spans = MlflowClient(uri), store.create_experiment(uuid4().hex), []
    run = client.create_run(experiment, tags={"mlflow.runType": "genai_evaluate"}).info.run_id
    for row in range(rows):
        trace, inputs = f"tr-{uuid4().hex}", json.dumps({"question": f"{prompt}{row}"})
        listed = inputs if len(inputs) <= _LISTED else inputs[: _LISTED - 3] + "..."
        grades = {"correct": row % 5 > 0, "safe": "yes" if row % 50 else "no", "tone": row % 5 + 1}
        of_run = {"mlflow.assessment.sourceRunId": run}
        assessments = [Feedback(name, each, trace_id=trace, metadata=of_run) for name, each in grades.items()]
        store.start_trace(
            TraceInfo(
                trace,
                TraceLocation.from_experiment_id(experiment),
                row,
                TraceState.OK,
                execution_duration=1,
                trace_metadata={"mlflow.sourceRun": run, "mlflow.traceInputs": listed},
                tags={"topic": "abc"[row % 3]},
                assessments=assessments,
            )
        )
        spans += [_root_span(trace, row, inputs)] if listed != inputs else []
    for start in range(0, len(spans), 250):
        store.log_spans(experiment, spans[start : start + 250])
    client.set_terminated(run)
    return f"runs:/{run}"


def _root_span(trace, row, inputs):
    context = {"trace_id": "0x" + trace.removeprefix("tr-"), "span_id": f"0x{row + 1:016x}"}
    attributes = {"mlflow.traceRequestId": json.dumps(trace), "mlflow.spanInputs": inputs}
    timing = {"start_time": 1, "end_time": 2, "status_code": "OK", "status_message": "", "events": []}
    return Span.from_dict(
        {"name": "root", "context": context, "parent_id": None, "attributes": attributes} | timing
    )
