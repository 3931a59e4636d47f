"""A client for the store that the user named, which fails fast and leaves no trace in the process."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError
from reportgen.tracking.errors import StoreError, explained, is_store_fault
from reportgen.tracking.redaction import redacted

if TYPE_CHECKING:
    from mlflow import MlflowClient

_QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
# MLflow's own limits wait four minutes for a server that is down. One that has answered gets longer.
_FIRST_REQUEST = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "4", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1"}
_LATER_REQUESTS = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "60", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2"}
_FILE_STORE = {"MLFLOW_ALLOW_FILE_STORE": "true"}
_NAME_THE_STORE = (
    "Set MLFLOW_TRACKING_URI or --tracking-uri to the server or store, such as http://localhost:5000."
)


@contextmanager
def connect(tracking_uri: str | None = None) -> Iterator["MlflowClient"]:
    """Within the block, whatever fails inside MLflow is raised as a StoreError."""
    with _environment(_QUIET | _FILE_STORE):
        import mlflow

        address = tracking_uri or mlflow.get_tracking_uri()
        try:
            with _only_errors_logged():
                _check_exists(address)
                with _environment(_LATER_REQUESTS):
                    yield mlflow.MlflowClient(address)
        except Exception as error:
            if isinstance(error, ReportgenError) or not is_store_fault(error):
                raise
            # Chaining would print the address, password and all, with the traceback.
            raise explained(error, address) from None


def _check_exists(address: str) -> None:
    """MLflow would create a new, empty store at a default or mistyped location."""
    from mlflow.store.db.db_types import DATABASE_ENGINES
    from mlflow.utils.file_utils import local_file_uri_to_path
    from mlflow.utils.uri import get_uri_scheme, is_local_uri

    if address.startswith(("http:", "https:")):
        exists = _answers(address)
    elif re.match(r"[\w.-]+:\d+(/|$)", address):
        exists = False  # A host and port without http://
    elif is_local_uri(address):
        exists = any(Path(local_file_uri_to_path(address)).glob("*/meta.yaml"))
    else:
        exists = get_uri_scheme(address) not in DATABASE_ENGINES or _has_tables(address)
    if not exists:
        raise StoreError(f"There is no MLflow store at {redacted(address)}. {_NAME_THE_STORE}")


def _answers(address: str) -> bool:
    """Asked without the client, which loses the status of a refusal that a proxy words in JSON."""
    from mlflow.utils.credentials import get_default_host_creds
    from mlflow.utils.request_utils import augmented_raise_for_status
    from mlflow.utils.rest_utils import http_request, verify_rest_response

    endpoint = "/api/2.0/mlflow/experiments/search"
    with _environment(_FIRST_REQUEST):
        response = http_request(get_default_host_creds(address), endpoint, "GET", params={"max_results": 1})
    if response.status_code == HTTPStatus.NOT_FOUND:
        return False
    augmented_raise_for_status(response)
    verify_rest_response(response, endpoint)
    return True


def _has_tables(address: str) -> bool:
    from sqlalchemy import NullPool, create_engine, inspect

    engine = create_engine(address, poolclass=NullPool)
    if engine.name == "sqlite" and not Path(engine.url.database or "").is_file():
        return False
    return inspect(engine).has_table("experiments")


@contextmanager
def _environment(defaults: Mapping[str, str]) -> Iterator[None]:
    """MLflow takes these options from the environment alone. The user's own values stand."""
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


@contextmanager
def _only_errors_logged() -> Iterator[None]:
    """MLflow's notices and its retry warnings show the address as it was typed."""
    levels = {logger: logger.level for logger in map(logging.getLogger, ("mlflow", "urllib3"))}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
