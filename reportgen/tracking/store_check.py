"""Refuse a store that MLflow, merely by opening it, would create or migrate."""

import re
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from reportgen.tracking.errors import NoStoreError, StoreError, faults_explained
from reportgen.tracking.redaction import redacted

_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")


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
    """Where a file store lies."""
    url = urlparse(address)
    if url.scheme == "file":
        return Path(url2pathname(url.path))
    # A scheme of one letter is a drive.
    return Path(address) if len(url.scheme) < 2 and address not in ("databricks", "databricks-uc") else None


def _exists(address: str, folder_holds: str) -> bool:
    with faults_explained(address, Exception):
        if urlparse(address).scheme in ("http", "https"):
            return _answers(address)
        if folder := local_folder(address):
            return any(folder.glob(folder_holds))
        if re.match(r"[\w.-]+:\d+(/|$)", address):
            return False  # A host and port without http://
        return not is_database(address) or _has_current_tables(address)


def _answers(address: str) -> bool:
    # Private, because the client loses the status of a refusal that a proxy words in JSON.
    from mlflow.utils.credentials import get_default_host_creds
    from mlflow.utils.rest_utils import http_request

    endpoint = "/api/2.0/mlflow/experiments/search"
    response = http_request(get_default_host_creds(address), endpoint, "GET", params={"max_results": 1})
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
    """MLflow migrates a database that lacks a table, after which the release that made it cannot open it."""
    import mlflow
    from alembic.script import ScriptDirectory

    migrations = ScriptDirectory(str(files("mlflow") / "store" / "db_migrations"))
    if found == (needed := migrations.get_current_head()):
        return
    is_older = found is None or found in {script.revision for script in migrations.walk_revisions()}
    remedy = "Install the MLflow release that made it, or name an MLflow server that runs on it."
    if is_older:
        remedy += " Or back it up and run mlflow db upgrade on it, after which older releases cannot open it."
    raise StoreError(
        f"The database at {redacted(address)} is from {'an older' if is_older else 'a newer'} MLflow than "
        f"{mlflow.__version__}, which is installed here: its schema is {found or 'unmarked'}, not {needed}. "
        f"Nothing was changed. {remedy}"
    )
