"""Fixtures: real MLflow stores, each with an empty model of its own."""

import os
import shutil
from contextlib import ExitStack
from dataclasses import replace
from uuid import uuid4

import pytest

from tests.tracking import stand_ins
from tests.tracking.servers import mlflow_server


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    folder = tmp_path_factory.mktemp("empty")
    SqlAlchemyStore(f"sqlite:///{folder}/mlflow.db", str(folder / "files"))
    return folder / "mlflow.db"


@pytest.fixture(scope="session")
def sqlite_uri(empty_database, tmp_path_factory):
    return f"sqlite:///{shutil.copy(empty_database, tmp_path_factory.mktemp('sqlite'))}"


@pytest.fixture(scope="session")
def server_uri(empty_database, tmp_path_factory):
    """REPORTGEN_TEST_SERVER names a disposable server of another release to test against."""
    if given := os.environ.get("REPORTGEN_TEST_SERVER"):
        yield given
        return
    folder = tmp_path_factory.mktemp("server")
    shutil.copy(empty_database, folder)
    with mlflow_server(folder) as uri:
        yield uri


@pytest.fixture
def registry_at(monkeypatch, tmp_path_factory):
    from mlflow import MlflowClient

    from tests.tracking.registry import Registry

    def make(uri):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        client, name = MlflowClient(uri), f"fraud-{uuid4().hex[:6]}"
        files = None if uri.startswith("http") else tmp_path_factory.mktemp("artifacts").as_uri()
        client.create_registered_model(name)
        return Registry(uri, client, client.create_experiment(name, files), name)

    return make


@pytest.fixture
def store(registry_at, sqlite_uri):
    return registry_at(sqlite_uri)


@pytest.fixture
def folder_store(registry_at, tmp_path_factory, monkeypatch):
    """An `mlruns` folder, which answers many small requests sooner than SQLite does."""
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    return registry_at((tmp_path_factory.mktemp("folder") / "mlruns").as_uri())


@pytest.fixture
def server(registry_at, server_uri):
    return registry_at(server_uri)


@pytest.fixture(params=["store", "server"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def behind(server, monkeypatch):
    """Put a rule between reportgen and the server. The test's own client bypasses the rule."""
    with ExitStack() as proxies:

        def make(rule):
            uri = proxies.enter_context(stand_ins.proxy(server.uri, rule))
            monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
            return replace(server, uri=uri)

        yield make


@pytest.fixture
def databricks(behind, monkeypatch, tmp_path_factory):
    """Set up two profiles that name the stand-in. The default profile has no valid login."""

    def make(rule):
        registry, profiles = behind(rule), tmp_path_factory.mktemp("databricks") / "profiles"
        logins = {"DEFAULT": "expired", "team": stand_ins.TOKEN}
        profiles.write_text(
            "".join(
                f"[{name}]\nhost = {registry.uri}\nauth_type = pat\ntoken = {token}\n"
                for name, token in logins.items()
            )
        )
        for name in [name for name in os.environ if name.startswith("DATABRICKS_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(profiles))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", "databricks://team")
        return replace(registry, uri="databricks://team")

    return make


@pytest.fixture
def unity_catalog(databricks):
    return databricks(stand_ins.Databricks())


@pytest.fixture
def no_overwrite(behind):
    return behind(stand_ins.no_overwrite)


@pytest.fixture
def no_delete(behind):
    return behind(stand_ins.no_delete)


@pytest.fixture
def short_texts(behind):
    return behind(stand_ins.short_texts)


@pytest.fixture(params=["unity_catalog", "no_overwrite", "no_delete", "short_texts"])
def stand_in(request):
    return request.getfixturevalue(request.param)
