"""Reading never creates a store, nor migrates one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import mlflow
import pytest
from alembic import command
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base
from sqlalchemy import NullPool, create_engine

from reportgen import ReportgenError, evaluate, log_predictions
from tests.command.running import reportgen
from tests.tracking.registry import auc, holdout

pytestmark = pytest.mark.xdist_group("mlflow")

SCHEMA_OF_3_1_4 = "bda7b8c39065"


@pytest.fixture(scope="module")
def old_database(tmp_path_factory):
    file = tmp_path_factory.mktemp("old") / "old.db"
    engine, config = create_engine(f"sqlite:///{file}", poolclass=NullPool), _get_alembic_config("")
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, SCHEMA_OF_3_1_4)
    return file


def tree(folder="."):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def changed_copy(database, statement):
    with closing(sqlite3.connect(shutil.copy(database, "other.db"))) as connection, connection:
        connection.execute(statement)
    return "sqlite:///other.db"


@pytest.mark.parametrize("flags", [["--tracking-uri", "sqlite:///mlflow.db"], []])
def test_an_old_store_is_byte_for_byte_the_same_after_run(old_database, flags):
    shutil.copy(old_database, "mlflow.db")
    before = tree()
    outcome = reportgen("run", "models:/fraud/1", *flags)
    assert tree() == before
    assert outcome.code == 2
    for part in ("an older MLflow", SCHEMA_OF_3_1_4, "mlflow db upgrade"):
        assert part in outcome.said


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("UPDATE alembic_version SET version_num = 'ffff'", r"a newer MLflow.*runs on it\.$"),
        ("DROP TABLE alembic_version", "an older MLflow.*unmarked"),
        ("ALTER TABLE experiments RENAME TO orders", "no MLflow store"),
    ],
)
def test_any_other_database_is_left_alone(empty_database, statement, message):
    address, before = changed_copy(empty_database, statement), tree()
    with pytest.raises(ReportgenError, match=message):
        evaluate("runs:/abc", tracking_uri=address)
    assert tree() == before


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("sqlite:///old.db", "sqlite:///old.db is from an older MLflow"),
        ("sqlite:///typo.db", "no model registry at sqlite:///typo.db"),
        ("typo", "no model registry at typo"),
    ],
)
def test_a_separate_registry_is_checked_when_it_is_needed(store, old_database, monkeypatch, address, message):
    uri = store.logged()
    shutil.copy(old_database, ".")
    before = tree()
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", address)
    with pytest.raises(ReportgenError, match=message):
        evaluate(uri)
    assert auc(evaluate(log_predictions([0, 1], [0.2, 0.7], run_id=store.run())).candidate) == 1
    assert tree() == before


def test_a_separate_registry_is_read(store, empty_database, monkeypatch):
    run_id = store.run()
    log_predictions([0, 1], [0.2, 0.7], run_id=run_id)
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", f"sqlite:///{Path(shutil.copy(empty_database, '.')).resolve()}")
    mlflow.MlflowClient().create_registered_model("apart")
    mlflow.MlflowClient().create_model_version("apart", "s3://bucket/model", run_id)
    assert auc(evaluate("models:/apart/1").candidate) == 1


@pytest.mark.filterwarnings("ignore:.*Add type hints")
def test_loading_a_model_does_not_open_the_default_store(store, old_database, monkeypatch):
    class Model(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input):
            return model_input.p

    with mlflow.start_run(experiment_id=store.experiment):
        model = mlflow.pyfunc.log_model(name="model", python_model=Model(), pip_requirements=[]).model_uri
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path(shutil.copy(old_database, '.')).resolve()}")
    before = tree()
    assert (
        auc(evaluate(holdout(), model=model, predict=True, label="y", tracking_uri=store.uri).candidate) > 0.5
    )
    assert tree() == before


def test_reading_a_current_store_changes_nothing(store):
    uri, database = store.logged(), Path(store.uri.removeprefix("sqlite:///"))
    before = database.read_bytes()
    assert reportgen("run", uri, "--format", "json").code == 0
    assert database.read_bytes() == before


def test_a_folder_of_runs_gains_no_registry(registry_at, monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    folder = registry_at((tmp_path / "mlruns").as_uri())
    model = folder.model_in(folder.run({"p.csv": holdout()}))
    shutil.rmtree("mlruns/models")
    before = tree()
    assert evaluate(model, label="y", score="p").candidate.overall["rows"].value == 400
    with pytest.raises(ReportgenError, match="no model registry"):
        evaluate("models:/fraud/1")
    assert tree() == before
