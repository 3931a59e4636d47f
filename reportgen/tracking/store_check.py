"""Refuse a store that MLflow would create or migrate merely by opening it."""

import re
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from reportgen.tracking.errors import NoStoreError, StoreError, faults_explained
from reportgen.tracking.mlflow_internals import first_response, migrations_folder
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
    from alembic.script import ScriptDirectory

    migrations = ScriptDirectory(migrations_folder())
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
