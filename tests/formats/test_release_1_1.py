"""What release 1.1 stored opens whole. The files in 1.1/ are frozen: mend the code, never the files.

All their data is synthetic. `registry.json` and `artifacts/` are a version that was reported on, mailed,
signed under a seal, promoted and rechecked.
"""

import json
import shutil
from pathlib import Path
from unittest.mock import patch
from uuid import UUID

import pytest

import reportgen as api
from reportgen.report.stored_json import parse_report
from reportgen.settings.load import load_settings
from tests.command.running import reportgen
from tests.formats.test_format_1 import lost

pytestmark = pytest.mark.xdist_group("mlflow")

FROZEN = Path(__file__).parent / "1.1"
KINDS = ("regression", "multilabel", "abstaining", "comparison", "self-reported")
VERSION = "models:/frozen/1"


def stored(name):
    return json.loads((FROZEN / name).read_bytes())


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_opens_with_every_value_and_renders(kind):
    report = parse_report((FROZEN / f"{kind}.json").read_bytes(), kind)
    assert lost(stored(f"{kind}.json"), report.model_dump(mode="json")) == []
    html = api.render(FROZEN / f"{kind}.json", "out", formats="html") / "report.html"
    assert report.id in html.read_text(encoding="utf-8")


def test_the_settings_open_with_every_value():
    settings = load_settings(FROZEN / "settings.yaml", {}).model_dump(mode="json")
    assert lost(stored("settings.yaml"), settings) == []


@pytest.mark.parametrize("task", ["regression", "multilabel"])
def test_logged_predictions_need_no_flag(task, folder_store):
    run = folder_store.run()
    folder_store.client.log_artifact(
        run, shutil.copy(FROZEN / f"{task}.parquet", "test.parquet"), "reportgen-predictions"
    )
    figures = api.evaluate(f"runs:/{run}").candidate.overall
    for key, figure in stored(f"{task}.json")["candidate"]["overall"].items():
        assert figures[key].value == pytest.approx(figure.get("value"))


@pytest.fixture
def own_store(registry_at, empty_database, tmp_path):
    return registry_at(f"sqlite:///{shutil.copy(empty_database, tmp_path / 'own.db')}")


def files_of(client, run):
    return client.get_run(run).info.artifact_uri.removeprefix("file://")


@pytest.fixture
def frozen_run(own_store):
    kept, client = stored("registry.json"), own_store.client
    with patch("uuid.uuid4", return_value=UUID(kept["run"])):
        run = own_store.run(tags=kept["run_tags"])
    # MLflow would log to wherever a run of this id last lay.
    shutil.copytree(FROZEN / "artifacts", files_of(client, run), dirs_exist_ok=True)
    client.create_registered_model("frozen")
    source = f"{client.get_run(run).info.artifact_uri}/model"
    client.create_model_version("frozen", source, run, kept["version_tags"], description=kept["description"])
    client.set_registered_model_alias("frozen", "champion", "1")
    return run


def test_an_approved_version_is_still_approved(frozen_run, mailbox):
    assert (
        lost(stored("registry.json")["status"], json.loads(reportgen("status", VERSION, "--json").stdout))
        == []
    )
    assert reportgen("verify", VERSION, "--recompute", "--trust", FROZEN / "seal.pem").code == 0
    assert reportgen("promote", VERSION, "--alias", "again", "--trust", FROZEN / "seal.pem").code == 0
    # Its receipts show that this edition has been mailed.
    assert (reportgen("send", VERSION).code, mailbox.mails) == (0, [])


@pytest.mark.parametrize("event", ["rename", "copy", "loss of the run"])
def test_its_approval_follows_it(frozen_run, own_store, event):
    client, uri = own_store.client, "models:/moved/1"
    if event == "rename":
        client.rename_registered_model("frozen", "moved")
    elif event == "copy":
        client.copy_model_version(VERSION, "moved")
    else:
        # Any write copies what was signed into the model's own run.
        api.promote(uri := VERSION, alias="before")
        client.delete_run(frozen_run)
        shutil.rmtree(files_of(client, frozen_run))
    outcome = reportgen("promote", uri, "--alias", "again", "--trust", FROZEN / "seal.pem")
    assert outcome.code == 0, outcome.said
