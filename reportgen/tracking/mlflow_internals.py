"""Every use of MLflow's private parts, each with the reason why no public call will do.

Check this file when the upper bound on MLflow's version is raised.
"""

import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Metric, Trace
    from mlflow.store.artifact.artifact_repo import ArtifactRepository
    from requests import Response

_LONGEST_HISTORY = 10_000
_SAMPLED_STEPS = 1_000


def client_with_registry_check(address: str, check: Callable[[str], None]) -> "MlflowClient":
    """Return a client that calls `check` with the registry's URI before every use of the registry.

    Opening a registry can create or migrate it, and MLflow has no public hook that runs before it does so.
    A check at the start would refuse work that needs no registry, such as reading a run.
    """
    from mlflow import MlflowClient

    class CheckingClient(MlflowClient):
        def _get_registry_client(self) -> Any:
            check(registry_uri(self))
            return super()._get_registry_client()  # type: ignore[no-untyped-call]

    return CheckingClient(address)


def registry_uri(client: "MlflowClient") -> str:
    """Return the URI of the registry that a client uses.

    The public `mlflow.get_registry_uri` ignores the tracking URI that the client was given.
    """
    return str(client._registry_uri)


def artifact_repository(location: str, tracking_uri: str) -> "ArtifactRepository":
    """Return the object that lists, downloads and uploads the files at a location.

    The client's public calls take a run's id and not a location, so they cannot write to an `mlruns` folder
    that was moved. They also mix in the files of logged models, and fail to list a folder on a 2.x server.
    """
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
    from mlflow.utils.uri import add_databricks_profile_info_to_artifact_uri as with_profile

    return get_artifact_repository(with_profile(location, tracking_uri), tracking_uri=tracking_uri)


def download_file(repository: "ArtifactRepository", path: str, destination: Path) -> None:
    """Download one file with one request.

    The public `download_artifacts` first asks whether the path is a folder, which doubles the requests.
    """
    repository._download_file(path, str(destination))


def metric_history(client: "MlflowClient", run_id: str, key: str) -> tuple[list["Metric"], bool]:
    """Return a metric's history in at most two requests, and whether it is only a sample of the steps.

    The public call asks for page after page. The sample that MLflow's own charts use has no public call.
    """
    from mlflow.entities import Metric
    from mlflow.protos.service_pb2 import GetMetricHistoryBulkInterval
    from mlflow.store.tracking.rest_store import RestStore

    store = client._tracking_client.store
    if not isinstance(store, RestStore):
        return client.get_metric_history(run_id, key), False
    page = store.get_metric_history(run_id, key, max_results=_LONGEST_HISTORY)
    if not page.token:
        return page, False
    asked = {"run_ids": [run_id], "metric_key": key, "max_results": _SAMPLED_STEPS}
    sample = store._call_endpoint(GetMetricHistoryBulkInterval, json.dumps(asked)).metrics
    return [Metric(key, each.value, each.timestamp, each.step) for each in sample], True


def traces_with_spans(client: "MlflowClient", trace_ids: list[str]) -> list["Trace"]:
    """Return traces whose spans the store itself keeps, with one request.

    The public calls take two requests for each trace, or cannot choose traces by their ids.
    """
    traces: list[Trace] = client._tracking_client.store.batch_get_traces(trace_ids)
    return traces


def first_response(address: str) -> "Response":
    """Send a server one cheap request with MLflow's own login, and return the raw response.

    The public client drops the HTTP status of a refusal that a proxy words in JSON. Without the status, a
    missing login cannot be told from a wrong address.
    """
    from mlflow.utils.credentials import get_default_host_creds
    from mlflow.utils.rest_utils import http_request

    login, endpoint = get_default_host_creds(address), "/api/2.0/mlflow/experiments/search"
    response: Response = http_request(login, endpoint, "GET", params={"max_results": 1})
    return response


@cache
def schema_revisions() -> tuple[str, ...]:
    """Return the database schemas that the installed MLflow knows, from the one that it needs backwards.

    MLflow has no public way to ask which schema it needs, short of opening a database and migrating it.
    """
    from alembic.script import ScriptDirectory

    migrations = ScriptDirectory(str(files("mlflow") / "store" / "db_migrations"))
    return tuple(script.revision for script in migrations.walk_revisions())
