"""The rules of hosted services, each enforced by a stand-in."""

import time
from pathlib import Path

import mlflow
import pytest
from mlflow.entities import FileInfo
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from reportgen import ReportgenError, evaluate, log_predictions
from reportgen.tracking import connection
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.connection import connect
from reportgen.tracking.errors import StoreError
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.run_files import RunFiles
from reportgen.tracking.records.session import Cache, Session
from reportgen.tracking.registry import move_alias, read_tags, set_version_tag
from reportgen.tracking.uris import versions_where
from tests.tracking.registry import auc, holdout
from tests.tracking.stand_ins import Databricks, refusal

pytestmark = pytest.mark.xdist_group("mlflow")


def local_auc(table):
    return auc(evaluate(table, label="y", score="p").candidate)


def test_tags_and_aliases_have_their_usual_names_everywhere(stand_in):
    stand_in.register(stand_in.run(), tags={"team": "risk"})
    tags = {"reportgen.verdict": "pass", "reportgen.review_by": "May", "reportgen.attached.4f2a": "here"}
    with connect() as client:
        [found] = versions_where(client, "name", stand_in.name)
        for key, tag in [("reportgen.verdict", "fail"), *tags.items()]:
            set_version_tag(client, found, key, tag)
        stored = client.get_model_version(found.name, str(found.version)).tags
        assert read_tags(client, stored) == tags | {"team": "risk"}
        model = ModelRecords(Session(client, Cache()), stand_in.name)
        assert model.holder_of("Live") is None
        move_alias(client, stand_in.name, "Live", "1")
        model.session.refresh()
        assert (model.holder_of("Live"), list(model.aliases.values())) == ("1", ["1"])


def test_each_stand_in_refuses_what_its_service_does(stand_in, request):
    run_id = stand_in.run()
    stand_in.register(run_id, tags={"a": "b"})
    version = (stand_in.name, "1")
    Path("a.txt").write_text("second")
    twice = stand_in.run()
    refused = {
        "unity_catalog": [
            lambda client: client.set_model_version_tag(*version, "reportgen.id", "4f2a"),
            lambda client: client.search_model_versions(f"run_id = '{run_id}'"),
        ],
        "no_overwrite": [lambda client: [client.log_artifact(twice, "a.txt") for _time in range(2)]],
        "no_delete": [lambda client: client.delete_model_version_tag(*version, "a")],
        "short_texts": [
            lambda client: client.update_model_version(*version, "x" * 5001),
            lambda client: client.set_model_version_tag(*version, "a", "x" * 5001),
        ],
    }
    for call in refused[request.node.callspec.id]:
        with pytest.raises(StoreError, match=r"INVALID_PARAMETER|409|403|too long"), connect() as client:
            call(client)


def test_unity_catalog_by_number_alias_and_latest(unity_catalog, monkeypatch):
    unity_catalog.logged(holdout(1))
    second = unity_catalog.logged(holdout(3))
    unity_catalog.alias("champion", 1)
    model = f"models:/{unity_catalog.name}"
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    monkeypatch.setenv("DATABRICKS_CONFIG_PROFILE", "DEFAULT")
    report = evaluate(f"{model}/latest", champion=f"{model}@Champion", tracking_uri="databricks://team")
    assert (report.settings.data.source, auc(report.candidate)) == (second, local_auc(holdout(3)))
    assert auc(report.comparison.champion) == local_auc(holdout(1))
    with pytest.raises(ReportgenError, match=r"no version 9\. Its latest is 2"):
        evaluate(f"{model}/9", tracking_uri="databricks://team")
    with pytest.raises(ReportgenError, match=r"valid login.*databrickscfg"):
        evaluate(second, tracking_uri="databricks://DEFAULT")


@pytest.mark.filterwarnings("ignore:.*Add type hints")
def test_a_model_on_unity_catalog_scores_a_table(unity_catalog):
    class Model(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input):
            return model_input.p

    mlflow.pyfunc.save_model("model", python_model=Model(), pip_requirements=[])
    run_id = unity_catalog.run()
    unity_catalog.client.log_artifacts(run_id, "model", "model")
    report = evaluate(holdout(), model=unity_catalog.register(run_id), predict=True, label="y")
    assert auc(report.candidate) == local_auc(holdout())


def test_files_on_dbfs_are_read_with_the_named_profile(databricks, monkeypatch):
    uri = databricks(Databricks("/mnt/files")).logged()
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert auc(evaluate(uri, tracking_uri="databricks://team").candidate) == local_auc(holdout())


@pytest.mark.parametrize("same_name", [True, False])
def test_on_unity_catalog_a_runs_table_is_not_given_to_two_models(unity_catalog, same_name):
    run_id = unity_catalog.run({"p.csv": holdout()})
    first, second = unity_catalog.model_in(run_id), unity_catalog.model_in(run_id)
    uri = unity_catalog.register(run_id, first)
    assert auc(evaluate(uri, label="y", score="p").candidate) == local_auc(holdout())
    if same_name:
        unity_catalog.register(run_id, second)
    else:
        note = {"mlflow.modelVersions": '[{"name": "other", "version": 1}]'}
        unity_catalog.client.set_logged_model_tags(second.removeprefix("models:/"), note)
    with pytest.raises(ReportgenError, match="several models"):
        evaluate(uri, label="y", score="p")


def test_predictions_are_replaced_where_no_file_can_be(no_overwrite):
    run_id = no_overwrite.run()
    for skill in (1, 2, 3):
        uri = log_predictions(holdout(skill).y, holdout(skill).p, run_id=run_id)
    assert auc(evaluate(uri).candidate) == auc(evaluate(f"runs:/{run_id}").candidate) == local_auc(holdout(3))
    stored = no_overwrite.files(run_id, "reportgen-predictions")
    assert set(stored) == {"test.parquet", "test.reportgen-2.parquet", "test.reportgen-3.parquet"}


def test_the_newest_revision_is_read_and_is_the_one_to_be_overwritten(store, tmp_path):
    run_id = store.run({"f/a.txt": "1", "f/a.reportgen-9.txt": "9", "f/a.reportgen-10.txt": "10"})
    artifacts = Artifacts(store.client, store.client.get_run(run_id).info.artifact_uri)
    assert list(artifacts.walk()) == ["f/a.txt"]
    assert artifacts.download("f/a.txt", tmp_path).read_text() == "10"
    artifacts.overwrite("f", "a.txt", b"new")
    assert artifacts.download("f/a.txt", tmp_path).read_text() == "new"
    assert len(store.files(run_id, "f")) == 3


def test_a_store_that_takes_no_file_at_all_is_an_error(behind):
    def read_only(request, onward):
        return refusal(403, "PERMISSION_DENIED", "No.") if request.method == "PUT" else onward(request)

    run_id = behind(read_only).run({"reportgen-predictions/test.parquet": "earlier"})
    with pytest.raises(ReportgenError, match=r"not logged.*denies access"):
        log_predictions([0, 1], [0.2, 0.7], run_id=run_id)


def test_a_listing_by_prefix_does_not_mix_two_folders(store, monkeypatch):
    listing = [
        FileInfo("reportgen/4f2a", True, None),
        FileInfo("reportgen-predictions/test.parquet", False, 1),
    ]
    monkeypatch.setattr(LocalArtifactRepository, "list_artifacts", lambda _self, _path: listing)
    assert Artifacts(store.client, Path().resolve().as_uri()).names("reportgen") == {"4f2a": True}


def test_a_training_job_waits_for_a_slow_server(behind, monkeypatch):
    def slow(request, onward):
        time.sleep(1.2 if request.path.endswith("experiments/search") else 0)
        return onward(request)

    monkeypatch.setitem(connection._FIRST_REQUEST, "MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    run_id = behind(slow).run()
    uri = log_predictions([0, 1], [0.2, 0.7], run_id=run_id)
    with pytest.raises(ReportgenError, match="does not answer"):
        evaluate(uri)
    with mlflow.start_run(run_id):
        assert auc(evaluate(uri).candidate) == 1


def test_a_link_names_the_workspace(behind):
    def in_workspace(request, onward):
        status, body = onward(request)
        return status, body.replace(b'"default"', b'"risk-team"')

    registry = behind(in_workspace)
    run = registry.client.get_run(registry.run())
    page = f"#/experiments/{registry.experiment}/runs/{run.info.run_id}/artifacts/a%20b/report.html"

    def link(client):
        return Session(client, Cache()).link(RunFiles(client, run), "a b/report.html")

    assert link(registry.client) == page
    with connect() as client:
        assert link(client) == f"{page}?workspace=risk-team"


def test_a_version_registered_by_its_runs_path_keeps_its_logged_model(either):
    run_id = either.run()
    for name, skill in (("small", 1), ("large", 3)):
        model = either.model_in(run_id, name)
        log_predictions(holdout(skill).y, holdout(skill).p, model=model, run_id=run_id)
    small = either.register(run_id, f"runs:/{run_id}/small")
    large = either.register(run_id, f"runs:/{run_id}/large")
    assert [auc(evaluate(uri).candidate) for uri in (small, large)] == [local_auc(holdout(n)) for n in (1, 3)]
    either.model_in(run_id, "small")
    with pytest.raises(ReportgenError, match="several models"):
        evaluate(small)
