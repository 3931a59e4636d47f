"""Open an MLflow client that fails fast, and never on a store that opening would create or migrate."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlparse
from urllib.request import url2pathname

from reportgen.tracking.errors import NoStoreError, StoreError, faults_explained
from reportgen.tracking.mlflow_internals import client_with_registry_check, first_response, schema_revisions
from reportgen.tracking.redaction import redacted

if TYPE_CHECKING:
    from mlflow import MlflowClient

_OPTIONS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_ALLOW_FILE_STORE": "true",
}
# With MLflow's own limits, a server that is down blocks for four minutes. So the first request gets little
# time, and a server that has answered it gets more.
_FIRST_REQUEST = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "4", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1"}
_LATER_REQUESTS = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "60", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2"}
# The review server gives up sooner than a command does, because a visitor is waiting for the page.
_SERVING = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "20", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1"}
_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")


@contextmanager
def connect(
    tracking_uri: str | None = None, *, patient: bool = False, checked: "MlflowClient | None" = None
) -> Iterator["MlflowClient"]:
    """Yield a client for the store. Within the block, MLflow's failures are raised as StoreError.

    A `patient` client keeps MLflow's own long timeouts, and so does any client while a run is active, because
    giving up early could cost a training job. Pass a client from an earlier block as `checked` to reuse it
    without checking the store again.
    """
    with _configured(tracking_uri) as address:
        import mlflow

        first, later = ({}, {}) if patient or mlflow.active_run() else (_FIRST_REQUEST, _LATER_REQUESTS)
        with _defaults(first):
            client = checked or _checked_client(address)
        with _defaults(later), faults_explained(address):
            yield client


@contextmanager
def shared_by_threads(tracking_uri: str | None) -> Iterator[None]:
    """Keep MLflow's options set for as long as several threads use `connect`.

    Without this, the first thread to leave its `connect` block would unset them while others still need them.
    """
    with _defaults(_SERVING), _configured(tracking_uri):
        yield


@contextmanager
def _configured(tracking_uri: str | None) -> Iterator[str]:
    """Import MLflow with its telemetry and notices off, and yield the address of the store."""
    with _defaults(_OPTIONS):
        import mlflow

        address = tracking_uri or mlflow.get_tracking_uri()
        with _only_errors_logged(), _environment(_databricks_profile(address)):
            yield address


def _checked_client(address: str) -> "MlflowClient":
    """Open a client, but only on a store and a registry that opening will not create or migrate."""

    @cache
    def check_registry_once(uri: str) -> None:
        # A folder can hold runs and no registry. Any other tracking store includes its registry.
        if uri != address or local_folder(address):
            check_registry(uri)

    check_tracking_store(address)
    with faults_explained(address, Exception):
        client = client_with_registry_check(address, check_registry_once)
        if address.startswith(("databricks", "azureml")):
            # These services log in through libraries with their own exception types. Logging in here lets
            # the block above explain those exceptions.
            client.search_experiments(max_results=1)
    return client


def _databricks_profile(address: str) -> dict[str, str]:
    """Return the variable that makes the Databricks SDK use the profile named in the address.

    MLflow fetches files through that SDK without passing the profile on, so it might use another workspace.
    """
    profile = re.fullmatch(r"databricks://([^:/]+)/?", address)
    return {"DATABRICKS_CONFIG_PROFILE": profile[1]} if profile else {}


def _defaults(options: Mapping[str, str]) -> AbstractContextManager[None]:
    """Set environment variables for the block, except those that the user has set already."""
    return _environment({name: value for name, value in options.items() if name not in os.environ})


@contextmanager
def _environment(options: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for the block, and then restore them.

    Environment variables are MLflow's only public way to set timeouts, retries and telemetry.
    """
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
    """Silence MLflow's notices and retry warnings, which would print any password in the address."""
    with ExitStack() as undo:
        for logger in map(logging.getLogger, ("mlflow", "urllib3", "databricks.sdk")):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield


def check_tracking_store(address: str) -> None:
    if not _exists(address, folder_holds="*/meta.yaml"):
        raise NoStoreError(
            f"There is no MLflow store at {redacted(address)}. Set MLFLOW_TRACKING_URI or --tracking-uri to "
            "the server or store, such as http://localhost:5000."
        )


def check_registry(address: str) -> None:
    if not _exists(address, folder_holds="models"):
        raise NoStoreError(
            f"There is no model registry at {redacted(address)}. Register a model there, or correct "
            "MLFLOW_REGISTRY_URI, which when unset follows the tracking URI."
        )


def is_database(address: str) -> bool:
    return urlparse(address).scheme.startswith(_DATABASES)


def local_folder(address: str) -> Path | None:
    """Return the folder that an address names, or None if it is not a local path."""
    url = urlparse(address)
    if url.scheme == "file":
        return Path(url2pathname(url.path))
    # A scheme of a single letter is a Windows drive.
    return Path(address) if len(url.scheme) < 2 and address not in ("databricks", "databricks-uc") else None


def _exists(address: str, folder_holds: str) -> bool:
    with faults_explained(address, Exception):
        if urlparse(address).scheme in ("http", "https"):
            return _answers(address)
        if folder := local_folder(address):
            return any(folder.glob(folder_holds))
        if re.match(r"[\w.-]+:\d+(/|$)", address):
            return False  # The address is a host and port that lacks http://.
        return not is_database(address) or _has_current_tables(address)


def _answers(address: str) -> bool:
    response = first_response(address)
    if response.status_code == HTTPStatus.NOT_FOUND:
        return False
    try:
        response.raise_for_status()
    except OSError as error:
        raise OSError(f"{error}. Response text: {response.text}" if response.text else error) from error
    return not response.text.strip() or isinstance(response.json(), dict)


def _has_current_tables(address: str) -> bool:
    from alembic.migration import MigrationContext
    from sqlalchemy import NullPool, create_engine, inspect

    engine = create_engine(address, poolclass=NullPool)
    if engine.name == "sqlite" and not Path(engine.url.database or "").is_file():
        return False
    with engine.connect() as connection:
        if not inspect(connection).has_table("experiments"):
            return False
        _check_revision(address, MigrationContext.configure(connection).get_current_revision())
    return True


def _check_revision(address: str, found: str | None) -> None:
    """Raise unless the database has exactly the schema of the installed MLflow.

    MLflow migrates an older database on opening it, and the release that made it then cannot use it any more.
    """
    import mlflow

    needed, *earlier = schema_revisions()
    if found == needed:
        return
    is_older = found is None or found in earlier
    remedy = "Install the MLflow release that made it, or name an MLflow server that runs on it."
    if is_older:
        remedy += " Or back it up and run mlflow db upgrade on it, after which older releases cannot open it."
    raise StoreError(
        f"The database at {redacted(address)} is from {'an older' if is_older else 'a newer'} MLflow than "
        f"{mlflow.__version__}, which is installed here: its schema is {found or 'unmarked'}, not {needed}. "
        f"Nothing was changed. {remedy}"
    )
