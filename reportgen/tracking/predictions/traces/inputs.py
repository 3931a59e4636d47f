"""Name each trace by a hash of its whole inputs, so that two runs can be paired without holding a prompt."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING

from reportgen.tracking.errors import faults_explained
from reportgen.tracking.mlflow_internals import artifact_repository, traces_with_spans

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import TraceInfo

_CUT = "..."
_SPANS_AT_ONCE = 50
"""The traces' ids go into the address of a request, which some servers limit to 4 KB."""
_FILES_AT_ONCE = 8


def input_hashes(client: "MlflowClient", traces: Sequence["TraceInfo"]) -> list[str | None]:
    """Return a hash for each trace, or None if its inputs are empty or lost."""
    hashes = {trace.trace_id: _hash_of(text) for trace in traces if (text := _listed_inputs(trace))}
    cut_short = [trace for trace in traces if trace.trace_id not in hashes]
    with faults_explained(client.tracking_uri, Exception):
        hashes |= {trace_id: _hash_of(text) for trace_id, text in _in_spans(client, cut_short) if text}
    return [hashes.get(trace.trace_id) for trace in traces]


def digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def _hash_of(text: str) -> str | None:
    """Hash inputs whatever the order of their keys. Empty ones tell no cases apart, and have no hash."""
    try:
        inputs = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return None if inputs in (None, {}, []) else digest(json.dumps(inputs, sort_keys=True))


def _listed_inputs(trace: "TraceInfo") -> str | None:
    """Return the inputs if the trace's listing holds all of them, which shows in their being whole JSON.

    The metadata has their first 250 characters. The preview has more, but it may instead be a chat's last
    message or any text that the application chose, so it counts only if it starts as the metadata does.
    """
    start, preview = trace.trace_metadata.get("mlflow.traceInputs", ""), trace.request_preview or ""
    text = preview if start.endswith(_CUT) and preview.startswith(start.removesuffix(_CUT)) else start
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return text
    return None


def _in_spans(client: "MlflowClient", traces: Sequence["TraceInfo"]) -> Iterator[tuple[str, str | None]]:
    """Yield each trace's id with the inputs of its root span."""
    in_files, in_store = list["TraceInfo"](), list[str]()
    for trace in traces:
        if trace.tags.get("mlflow.trace.spansLocation", "ARTIFACT_REPO") == "ARTIFACT_REPO":
            in_files.append(trace)
        else:
            in_store.append(trace.trace_id)
    for start in range(0, len(in_store), _SPANS_AT_ONCE):
        for whole in traces_with_spans(client, in_store[start : start + _SPANS_AT_ONCE]):
            yield whole.info.trace_id, whole.data.request
    with ThreadPoolExecutor(_FILES_AT_ONCE) as pool:
        yield from pool.map(partial(_in_file, client.tracking_uri), in_files)


def _in_file(tracking_uri: str, trace: "TraceInfo") -> tuple[str, str | None]:
    from mlflow.entities import TraceData
    from mlflow.exceptions import MlflowTraceDataException

    if location := trace.tags.get("mlflow.artifactLocation"):
        with suppress(MlflowTraceDataException):
            spans = artifact_repository(location, tracking_uri).download_trace_data()
            return trace.trace_id, TraceData.from_dict(spans).request
    return trace.trace_id, None
