"""What format 1 stored opens whole. The files in 1/ are frozen: mend the code, never the files."""

import json
import shutil
from pathlib import Path

import pytest
from pypdf import PdfReader

import reportgen
from reportgen.bundle.folder import open_bundle
from reportgen.report.stored_json import parse_report
from tests.command.running import reportgen as command
from tests.formats.frozen import lost

FROZEN = Path(__file__).parent / "1"
TAGS = {
    "reportgen.id": "4f535202d772",
    "reportgen.folder": "reportgen/4f535202d772",
    "reportgen.signoff": "pending",
    "reportgen.verdict": "inconclusive",
}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FROZEN, tmp_path / "stored"))


@pytest.mark.parametrize("name", ["bundle/report.json", "multiclass.json"])
def test_a_report_opens_with_every_value(name):
    content = (FROZEN / name).read_bytes()
    assert lost(json.loads(content), parse_report(content, name).model_dump(mode="json")) == []


@pytest.mark.parametrize(
    ("name", "language", "says"),
    [("bundle/report.json", "en", "Of every 1,000 payments"), ("multiclass.json", "zh", "混淆矩阵")],
)
def test_a_report_renders_without_its_data(name, language, says, tmp_path):
    folder = reportgen.render(FROZEN / name, tmp_path, language=language)
    assert says in "".join(page.extract_text() for page in PdfReader(folder / "report.pdf").pages)
    assert (folder / "report.json").read_bytes() == (FROZEN / name).read_bytes()


def test_a_signed_bundle_verifies_recomputes_and_takes_another_signature(stored):
    assert command("verify", "bundle", "--recompute").code == 0
    assert open_bundle(Path("bundle")).signoff_state == "pending"
    decision = ["--by", "The risk officer", "--role", "Risk", "--decision", "approve", "--note", "Agreed."]
    assert command("signoff", "bundle", *decision).code == 0
    assert open_bundle(Path("bundle")).signoff_state == "approved"


def test_the_settings_give_the_same_report_id_and_verdict():
    report, frozen = reportgen.evaluate(None, FROZEN / "settings.yaml"), open_bundle(FROZEN / "bundle").report
    assert (report.id, report.verdict) == (frozen.id, frozen.verdict)


def test_logged_predictions_need_no_flag_and_attaching_sets_the_same_tags(tmp_path):
    from mlflow import MlflowClient

    store = f"sqlite:///{tmp_path}/mlflow.db"
    client = MlflowClient(store)
    run = client.create_run(client.create_experiment("frozen", str(tmp_path / "artifacts"))).info.run_id
    client.log_artifact(
        run, shutil.copy(FROZEN / "logged.parquet", tmp_path / "test.parquet"), "reportgen-predictions"
    )
    report = reportgen.evaluate(f"runs:/{run}", tracking_uri=store)
    assert (report.candidate.overall["rows"].value, report.slices[0].name) == (400, "region")
    reportgen.attach(
        shutil.copytree(FROZEN / "bundle", tmp_path / "bundle"), f"runs:/{run}", tracking_uri=store
    )
    tags = {key: value for key, value in client.get_run(run).data.tags.items() if key.startswith("reportgen")}
    assert lost(TAGS, tags) == []


def test_a_newer_format_is_refused(stored):
    newer = json.loads(Path("multiclass.json").read_bytes()) | {"schema_version": 99}
    Path("newer.json").write_text(json.dumps(newer))
    outcome = command("render", "newer.json", "-o", "out")
    assert (outcome.code, "schema_version 99 is from a newer reportgen" in outcome.said) == (2, True)
