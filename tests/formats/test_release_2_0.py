"""What release 2.0 was the first to store: a policy, records, data sets, and a team's own content."""

import json
import shutil
from pathlib import Path

import pytest
from pypdf import PdfReader

import reportgen as api
from reportgen.bundle.folder import open_bundle
from reportgen.report.stored_json import parse_report
from reportgen.workflows.recompute import check_recomputed
from tests.command.running import reportgen
from tests.formats.frozen import FORMATS, LIVE, lost, stored
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")

FROZEN = FORMATS / "2.0"
HALF_SIGNED, REJECTED = "models:/frozen/2", "models:/frozen/3"
IN_THE_THEME = "In the house style"


@pytest.fixture
def release():
    return "2.0"


def test_a_report_of_each_kind_and_task_recomputes(frozen):
    tasks = ("graded", "multiclass", "multilabel", "regression")
    for kind in (*tasks, "comparison", "recheck", "self-reported"):
        report = parse_report((FROZEN / f"{kind}.json").read_bytes(), kind)
        assert check_recomputed(report, None, predict=False)


def test_a_bundle_opens_whole_recomputes_and_is_signed_in_its_own_theme():
    bundle = shutil.copytree(FROZEN / "bundle", Path("bundle"))
    shutil.copy(FROZEN / "payments.csv", ".")
    report = open_bundle(bundle).report
    assert lost(stored("2.0", "bundle/report.json"), report.model_dump(mode="json")) == []
    for place in (bundle, shutil.copy(bundle / "report-signed.pdf", "lone.pdf")):
        outcome = reportgen("verify", place, "--recompute")
        assert outcome.code == 0, outcome.said
    assert api.signoff(bundle, by="The risk officer", role="Risk", decision="approve") == "approved"
    signed = "".join(page.extract_text() for page in PdfReader(bundle / "report-signed.pdf").pages)
    assert ("The owner" in signed, "The risk officer" in signed, IN_THE_THEME in signed) == (True, True, True)
    html = (api.render(bundle, "again", formats="html") / "report.html").read_text(encoding="utf-8")
    shown = [IN_THE_THEME, "<b>trees</b>", 'class="picture"', "Profit per case", 'id="datasets"']
    assert [text for text in shown if text not in html] == []


def test_the_policy_opens_whole_and_reports_on_logged_predictions_as_it_did(frozen):
    kept = stored("2.0", "registry.json")
    assert lost(kept["policy"], json.loads(reportgen("policy", "frozen", "--json").stdout)) == []
    report = api.evaluate(HALF_SIGNED)
    assert (report.id, report.verdict) == (kept["status"][1]["id"], "pass")
    assert ([each.name for each in report.datasets], report.sections[0].title) == (["train"], "Method")


def test_work_goes_on_where_it_stopped(frozen):
    assert reportgen("verify", HALF_SIGNED, "--recompute").code == 0
    assert "It misses too much." in team.refusal(frozen, REJECTED)
    assert '"Owner"' in team.refusal(frozen, HALF_SIGNED)
    assert api.signoff(HALF_SIGNED, by="The owner", role="Owner", decision="approve") == "approved"
    assert (api.promote(HALF_SIGNED).replaced, team.holder(frozen)) == ("1", 2)
    team.set_policy(frozen, gates=team.FAILING)
    # Only the record of its promotion lets version 1 go back, as it misses this policy.
    assert (api.promote(LIVE).replaced, team.holder(frozen)) == ("2", 1)
