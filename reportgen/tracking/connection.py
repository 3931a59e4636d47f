"""A client for the store that the user named, which fails fast and leaves no trace in the process."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import TYPE_CHECKING

from reportgen.tracking.errors import faults_explained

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
# Someone is waiting for a page.
_SERVING = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "20", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1"}


@contextmanager
def connect(
    tracking_uri: str | None = None, *, patient: bool = False, checked: "MlflowClient | None" = None
) -> Iterator["MlflowClient"]:
    """Within the block, whatever fails inside MLflow is raised as a StoreError.

    A `patient` client waits as long as MLflow's own, and so does any while a run is active: to give up early
    would cost a training job. A `checked` client from an earlier block is used again.
    """
    with _defaults(_OPTIONS):
        import mlflow

        from reportgen.tracking.checked_client import CheckedClient

        address = tracking_uri or mlflow.get_tracking_uri()
        first, later = ({}, {}) if patient or mlflow.active_run() else (_FIRST_REQUEST, _LATER_REQUESTS)
        with _only_errors_logged(), _environment(_databricks_profile(address)):
            with _defaults(first):
                client = checked or CheckedClient(address)
            with _defaults(later), faults_explained(address):
                yield client


@contextmanager
def shared_by_threads(tracking_uri: str | None) -> Iterator[None]:
    """Holds the options for the whole block. Else one thread's `connect` would undo them under another."""
    with _defaults(_OPTIONS | _SERVING):
        import mlflow

        address = tracking_uri or mlflow.get_tracking_uri()
        with _only_errors_logged(), _environment(_databricks_profile(address)):
            yield


def _databricks_profile(address: str) -> dict[str, str]:
    """MLflow fetches files through the Databricks SDK, which it would leave to pick another workspace."""
    profile = re.fullmatch(r"databricks://([^:/]+)/?", address)
    return {"DATABRICKS_CONFIG_PROFILE": profile[1]} if profile else {}


def _defaults(options: Mapping[str, str]) -> AbstractContextManager[None]:
    """The user's own values stand."""
    return _environment({name: value for name, value in options.items() if name not in os.environ})


@contextmanager
def _environment(options: Mapping[str, str]) -> Iterator[None]:
    """MLflow takes these options from the environment alone."""
    before = {name: os.environ[name] for name in options if name in os.environ}
    os.environ.update(options)
    try:
        yield
    finally:
        for name in options.keys() - before.keys():
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def _only_errors_logged() -> Iterator[None]:
    """MLflow's notices and its retry warnings show the address as it was typed."""
    with ExitStack() as undo:
        for logger in map(logging.getLogger, ("mlflow", "urllib3", "databricks.sdk")):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield
