import logging
import os
import socket
import subprocess
import sys
import traceback
from pathlib import Path

import mlflow
import pytest

from reportgen import ReportgenError, attach, evaluate, render
from reportgen.tracking.redaction import redacted, redacted_values
from tests.command.running import reportgen
from tests.tracking.registry import holdout
from tests.tracking.servers import answering, free_port

pytestmark = pytest.mark.xdist_group("mlflow")

PASSWORD = "hunter2"


def refusal(address):
    """Return the message that the user gets on asking the server at this address for a run."""
    with pytest.raises(ReportgenError) as caught:
        evaluate("runs:/abc", tracking_uri=f"http://ann:{PASSWORD}@{address}")
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def test_what_is_missing_is_named(either):
    either.logged()
    either.alias("champion", 1)
    deleted, empty = either.run(), either.run({"plot.png": ""})
    either.client.delete_run(deleted)
    model = f"models:/{either.name}"
    expected = {
        "runs:/0123": 'no run "0123"',
        f"runs:/{deleted}": f"mlflow runs restore --run-id {deleted}",
        f"runs:/{empty}": 'no table, only "plot.png".*log_predictions',
        f"runs:/{empty}/p.csv": 'no artifact "p.csv"',
        f"{model}x/1": "no registered model",
        f"{model}/9": "no version 9. Its latest is 2",
        f"{model}@champoin": 'no alias "champoin". Did you mean "champion"',
        f"{model}/champion": 'an alias after an @: "champion"',
        model: "names no run or model version",
        either.register(None, "s3://bucket/model"): "has no run",
    }
    for uri, message in expected.items():
        with pytest.raises(ReportgenError, match=message):
            evaluate(uri)


def test_a_fault_in_an_artifact_names_the_artifact(store):
    run_id = store.run({"a.csv": "y,p\n1,high\n0,0.2\n", "b.parquet": "damaged"})
    for name in ("a.csv", "b.parquet"):
        with pytest.raises(ReportgenError, match=f"^runs:/{run_id}/{name}"):
            evaluate(f"runs:/{run_id}/{name}", label="y", score="p")


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (401, "Who are you?", "MLFLOW_TRACKING_TOKEN"),
        (401, '{"detail": "Who are you?"}', "MLFLOW_TRACKING_TOKEN"),
        (403, "No.", "denies access"),
        (403, '{"error_code": "PERMISSION_DENIED"}', "denies access"),
        (403, '{"detail": "No."}', "denies access"),
        (200, "<html>Sign in</html>", "login form"),
        (404, "<html>Not found</html>", "no MLflow store"),
        (400, f"Bad request from {PASSWORD}\x1b[2J", "Bad request from ***[2J"),
        (503, "Busy", "503"),
    ],
)
def test_a_server_that_refuses(status, body, message):
    with answering(status, body) as address:
        assert message in refusal(address)


def test_a_server_that_is_down():
    assert "does not answer" in refusal(f"127.0.0.1:{free_port()}")


def test_a_silent_server_is_given_up_on_after_two_attempts():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert "does not answer" in refusal(f"127.0.0.1:{listener.getsockname()[1]}")
        listener.setblocking(False)
        for _attempt in range(2):
            listener.accept()[0].close()
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_attaching_to_a_server_that_is_down_is_exit_code_1():
    render(evaluate(holdout(), label="y", score="p"), formats="json")
    address = f"http://ann:{PASSWORD}@127.0.0.1:{free_port()}"
    outcome = reportgen("attach", "report", "runs:/abc", "--tracking-uri", address)
    assert outcome.code == 1
    assert "Retry with: reportgen attach report runs:/abc --tracking-uri" in outcome.said
    assert PASSWORD not in outcome.said


@pytest.mark.parametrize("address", [None, "sqlite:///typo.db", "typo", "file:typo", "localhost:5000"])
def test_no_store_is_ever_created(address, tmp_path):
    with pytest.raises(ReportgenError, match="MLFLOW_TRACKING_URI"):
        evaluate("runs:/abc", tracking_uri=address)
    assert list(tmp_path.iterdir()) == []


def test_an_existing_mlruns_folder_works(registry_at, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
        folder = registry_at((tmp_path / "mlruns").as_uri())
        uri = folder.logged()
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert reportgen("run", uri, "--format", "json", "--attach").code == 0
    assert folder.version().tags["reportgen.verdict"] == "not_assessed"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mlruns", "report"]


def test_the_named_store_is_used_and_the_process_is_left_as_it_was(either, monkeypatch):
    uri = either.logged()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///other.db")

    def state():
        return (
            dict(os.environ),
            mlflow.get_tracking_uri(),
            mlflow.get_registry_uri(),
            logging.getLogger("mlflow").level,
        )

    before = state()
    attach(render(evaluate(uri, tracking_uri=either.uri), formats="json"), tracking_uri=either.uri)
    assert state() == before
    assert [path.name for path in Path().iterdir()] == ["report"]


def test_a_local_file_needs_no_mlflow():
    holdout().to_csv("p.csv", index=False)
    program = "import sys, reportgen; reportgen.evaluate('p.csv', label='y', score='p'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True)
    assert "mlflow" not in loaded.stdout.split()


@pytest.mark.parametrize(
    "text",
    [
        "https://ann:hunter2@host/path",
        "https://hunter2@github.example/team/repo.git",
        "postgresql://ann:p@ss/hunter2@host/db",
        "https://host/file?X-Amz-Signature=hunter2&part=1",
        "https://host/file?sv=1&sig=hunter2",
        "Server=db;PWD=hunter2;",
        "mssql+pyodbc:///?odbc_connect=UID%3Dann%3BPWD%3Dhunter2",
        "{'user': 'ann', 'db_password': 'a hunter2'}",
        '{"accessToken": "hunter2"}',
        '{"dbToken": "hunter2"}',
        "Authorization: Bearer hunter2",
        "train.py --api-key hunter2 --depth 3",
    ],
)
def test_credentials_are_hidden(text):
    assert PASSWORD not in redacted(text)


def test_ordinary_values_are_kept():
    kept = {
        "author": "risk@example.com",
        "max_tokens": "512",
        "model": "models:/fraud@champion",
        "sigma": "design=2",
        "sort_key": "date",
        "source": "http://host:5000/a/b",
        "tokenizer": "bert",
    }
    hidden = ["AWS_SECRET_ACCESS_KEY", "db.password", "hfToken", "OPENAI_API_KEY", "pgpassword"]
    assert redacted_values(kept | dict.fromkeys(hidden, "x")) == kept | dict.fromkeys(hidden, "***")
