import re
import runpy
import shlex
import subprocess
import sys
from itertools import product
from pathlib import Path
from string import Template

import pytest
from pypdf import PdfReader
from ruamel.yaml import YAML

from reportgen import evaluate, status
from reportgen.bundle.folder import open_bundle
from tests.command.running import reportgen
from tests.tracking.registry import holdout
from tests.workflows import team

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


def test_the_tickets_examples_pass(monkeypatch):
    tags, routing = report_of("tickets", monkeypatch), evaluate(None, "build/tickets/routing.yaml")
    assert (tags.data.task, tags.verdict, routing.verdict) == ("multilabel", "pass", "pass")
    assert [group.name for group in tags.slices[0].groups if group.weak] == ["Phone"]


def test_the_assistant_example_passes_once_its_lenient_judge_is_corrected(monkeypatch):
    report = report_of("assistant", monkeypatch)
    figures = report.candidate.overall
    assert (report.verdict, report.data.task) == ("pass", "graded")
    assert figures["correct"].high < figures["correct_judged"].low
    assert [group.name for group in report.slices[0].groups if group.weak] == ["Refunds"]


def test_the_digits_example_passes(monkeypatch):
    report = report_of("digits", monkeypatch)
    assert (report.verdict, len(report.data.classes)) == ("pass", 10)
    assert report.comparison


def test_the_delivery_example_passes_and_shows_its_weak_zone(monkeypatch):
    report = report_of("delivery", monkeypatch)
    assert (report.verdict, report.data.task) == ("pass", "regression")
    assert [group.name for group in report.slices[0].groups if group.weak] == ["Hills"]


def test_the_demo_goes_from_two_versions_to_a_promotion(empty_database, tmp_path):
    (tmp_path / "mlflow.db").write_bytes(empty_database.read_bytes())
    command = [sys.executable, EXAMPLES / "breast_cancer/demo.py", tmp_path]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    pdf = Path(re.search("PDF: +(.+)", printed)[1])
    report = open_bundle(pdf.parent).report
    assert (report.verdict, report.data.classes[1]) == ("pass", "malignant")
    assert report.data.origins["champion"].version.alias == "champion"
    assert "Demo reviewer" in PdfReader(pdf).pages[0].extract_text()
    about = " ".join(" ".join(page.extract_text() for page in PdfReader(pdf).pages[1:3]).split())
    for words in (
        "Added (28)",
        "StandardScaler and LogisticRegression",
        "trained on 284 rows",
        "matters most",
    ):
        assert words in about
    whole = " ".join(" ".join(page.extract_text() for page in PdfReader(pdf).pages).split())
    assert ("more false alarms in one group" in whole, "No group is shown to get" in whole) == (True, False)
    second = status("breast-cancer", tracking_uri=f"sqlite:///{tmp_path}/mlflow.db")[1]
    assert (second.id, second.signoff, second.aliases) == (report.id, "approved", ["champion"])


def test_the_demo_compares_and_rechecks_each_kind_of_model(empty_database, tmp_path):
    (tmp_path / "mlflow.db").write_bytes(empty_database.read_bytes())
    command = [sys.executable, EXAMPLES / "every_task/demo.py", tmp_path]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    reports = [open_bundle(Path(pdf).parent).report for pdf in re.findall(r"^  (.+\.pdf)$", printed, re.M)]
    tasks = ("binary", "multiclass", "regression", "multilabel")
    assert [(each.data.task, each.kind) for each in reports] == list(
        product(tasks, ("comparison", "recheck"))
    )
    assert printed.count("is approved, and its recheck is") == len(tasks)


def test_the_workflow_promotes_a_first_and_a_second_version_once_signed(folder_store, mailbox, monkeypatch):
    team.without_printing(monkeypatch)
    steps = YAML(typ="safe").load(EXAMPLES / "promotion.yml")["jobs"]["promote"]["steps"]
    email = {"from": "models@example.com", "to": [team.TEAM]}
    team.set_policy(folder_store, **team.against_champion(folder_store), email=email)

    def job(uri):
        codes = []
        for step in (each for each in steps if each.get("run", "").startswith("reportgen")):
            if "if" not in step or codes[0]:
                codes.append(reportgen(*shlex.split(Template(step["run"]).substitute(VERSION=uri))[1:]).code)
        return codes, team.holder(folder_store), len(mailbox.mails)

    for number, before in ((1, None), (2, 1)):
        uri = folder_store.logged(holdout(1 + number))
        assert [job(uri), job(uri)] == [([5, 0, 0, 5], before, number)] * 2
        team.approve(uri)
        assert job(uri) == ([0, 0], number, number)
    assert job(f"models:/{folder_store.name}/1") == ([0, 0], 1, 2)
