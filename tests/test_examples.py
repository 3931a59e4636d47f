import runpy
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from reportgen import evaluate
from reportgen.bundle.folder import open_bundle
from tests.command.running import reportgen
from tests.tracking.registry import holdout

pytestmark = pytest.mark.xdist_group("mlflow")

EXAMPLES = Path(__file__).parents[1] / "examples"


def report_of(example, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["make_data.py"])
    runpy.run_path(str(EXAMPLES / example / "make_data.py"), run_name="__main__")
    return evaluate(None, f"build/{example}/settings.yaml")


def test_the_fraud_example_passes_and_shows_its_weak_region(monkeypatch):
    report = report_of("fraud", monkeypatch)
    assert (report.verdict, report.candidate.overall["prevalence"].value) == ("pass", 0.02)
    assert {threshold.solved_on for threshold in report.thresholds if threshold.rule} == {"tuning"}
    assert [group.name for group in report.slices[0].groups if group.weak] == ["Overseas"]


def test_the_digits_example_passes(monkeypatch):
    report = report_of("digits", monkeypatch)
    assert (report.verdict, len(report.data.classes)) == ("pass", 10)
    assert report.comparison


def test_the_delivery_example_passes_and_shows_its_weak_zone(monkeypatch):
    report = report_of("delivery", monkeypatch)
    assert (report.verdict, report.data.task) == ("pass", "regression")
    assert [group.name for group in report.slices[0].groups if group.weak] == ["Hills"]


def test_the_demo_attaches_a_comparison_with_the_champion(empty_database, tmp_path):
    from mlflow import MlflowClient

    (tmp_path / "mlflow.db").write_bytes(empty_database.read_bytes())
    command = [sys.executable, EXAMPLES / "breast_cancer/demo.py", tmp_path]
    assert "report.pdf" in subprocess.run(command, check=True, capture_output=True, text=True).stdout
    report = open_bundle(tmp_path / "report").report
    assert (report.verdict, report.data.classes[1]) == ("pass", "malignant")
    assert report.data.origins["champion"].version.alias == "champion"
    version = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db").get_model_version("breast-cancer", "2")
    assert version.tags["reportgen.id"] == report.id


@pytest.mark.parametrize(("gates", "champion"), [("{}", 1), ("{ranks: {metric: roc_auc, at_least: 0.7}}", 2)])
def test_the_workflow_promotes_only_a_pass(store, monkeypatch, gates, champion):
    steps = YAML(typ="safe").load(EXAMPLES / "promotion.yml")["jobs"]["promote"]["steps"]
    script = next(step["run"] for step in steps if step.get("name") == "Promote")
    store.logged(holdout(1))
    Path("reportgen.yaml").write_text(f"gates: {gates}")
    flags = ["-c", "reportgen.yaml", "--champion", store.alias("champion", 1), "--format", "json"]
    assert reportgen("run", store.logged(holdout(3)), *flags).code == 0
    monkeypatch.setenv("MODEL", store.name)
    monkeypatch.setenv("VERSION", "2")
    with suppress(SystemExit):
        exec("\n".join(script.splitlines()[1:-1]), {})
    assert int(store.client.get_model_version_by_alias(store.name, "champion").version) == champion
