"""A client for the store that the user named, which fails fast and leaves no trace in the process."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlparse
from urllib.request import url2pathname

from reportgen.tracking.errors import StoreError, faults_explained
from reportgen.tracking.redaction import redacted

if TYPE_CHECKING:
    from mlflow import MlflowClient

_OPTIONS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_ALLOW_FILE_STORE": "true",
}
# MLflow's own limits wait four minutes for a server that is down. One that has answered gets longer.
_FIRST_REQUEST = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "4", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1"}
_LATER_REQUESTS = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "60", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2"}
_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
_NAME_THE_STORE = (
    "Set MLFLOW_TRACKING_URI or --tracking-uri to the server or store, such as http://localhost:5000."
)


@contextmanager
def connect(tracking_uri: str | None = None) -> Iterator["MlflowClient"]:
    """Within the block, whatever fails inside MLflow is raised as a StoreError."""
    with _environment(_OPTIONS):
        import mlflow

        address = tracking_uri or mlflow.get_tracking_uri()
        with _only_errors_logged():
            with faults_explained(address, Exception):
                client = mlflow.MlflowClient(address) if _exists(address) else None
            if client is None:
                raise StoreError(f"There is no MLflow store at {redacted(address)}. {_NAME_THE_STORE}")
            with _environment(_LATER_REQUESTS), faults_explained(address):
                yield client


def _exists(address: str) -> bool:
    """MLflow would create a new, empty store at a default or mistyped location."""
    url = urlparse(address)
    if url.scheme in ("http", "https"):
        return _answers(address)
    if url.scheme.startswith(_DATABASES):
        return _has_tables(address)
    if url.scheme == "file" or (len(url.scheme) < 2 and address != "databricks"):  # One letter is a drive.
        return any(Path(url2pathname(url.path) if url.scheme == "file" else address).glob("*/meta.yaml"))
    return not re.match(r"[\w.-]+:\d+(/|$)", address)  # A host and port without http://


def _answers(address: str) -> bool:
    # Private, because the client loses the status of a refusal that a proxy words in JSON.
    from mlflow.utils.credentials import get_default_host_creds
    from mlflow.utils.rest_utils import http_request

    endpoint = "/api/2.0/mlflow/experiments/search"
    with _environment(_FIRST_REQUEST):
        response = http_request(get_default_host_creds(address), endpoint, "GET", params={"max_results": 1})
    if response.status_code == HTTPStatus.NOT_FOUND:
        return False
    try:
        response.raise_for_status()
    except OSError as error:
        raise OSError(f"{error}. Response text: {response.text}" if response.text else error) from error
    return not response.text.strip() or isinstance(response.json(), dict)


def _has_tables(address: str) -> bool:
    from sqlalchemy import NullPool, create_engine, inspect

    engine = create_engine(address, poolclass=NullPool)
    if engine.name == "sqlite" and not Path(engine.url.database or "").is_file():
        return False
    return inspect(engine).has_table("experiments")


@contextmanager
def _environment(defaults: Mapping[str, str]) -> Iterator[None]:
    """MLflow takes these options from the environment alone. The user's own values stand."""
    with ExitStack() as undo:
        for name in defaults.keys() - os.environ.keys():
            os.environ[name] = defaults[name]
            undo.callback(os.environ.pop, name, None)
        yield


@contextmanager
def _only_errors_logged() -> Iterator[None]:
    """MLflow's notices and its retry warnings show the address as it was typed."""
    with ExitStack() as undo:
        for logger in map(logging.getLogger, ("mlflow", "urllib3")):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield
