"""What holds for everything that was frozen from release 1.1 on."""

import json
import shutil

import pytest

import reportgen as api
from reportgen.report.stored_json import parse_report
from reportgen.settings.load import load_settings
from tests.command.running import reportgen
from tests.formats.frozen import FORMATS, LIVE, files_of, kinds_of, lost, stored

pytestmark = pytest.mark.xdist_group("mlflow")

RELEASES = ("1.1", "2.0")


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.mark.parametrize(("release", "kind"), [(each, kind) for each in RELEASES for kind in kinds_of(each)])
def test_a_report_opens_with_every_value_and_renders(release, kind):
    path = FORMATS / release / f"{kind}.json"
    report = parse_report(path.read_bytes(), kind)
    assert lost(stored(release, path.name), report.model_dump(mode="json")) == []
    html = api.render(path, "out", formats="html") / "report.html"
    assert report.id in html.read_text(encoding="utf-8")


def test_the_settings_open_with_every_value(release):
    settings = load_settings(FORMATS / release / "settings.yaml", {}).model_dump(mode="json")
    assert lost(stored(release, "settings.yaml"), settings) == []


def test_an_approved_version_is_still_approved(release, frozen, mailbox):
    status, seal = reportgen("status", "frozen", "--json"), FORMATS / release / "seal.pem"
    assert lost(stored(release, "registry.json")["status"], json.loads(status.stdout)) == []
    assert reportgen("verify", LIVE, "--recompute", "--trust", seal).code == 0
    assert reportgen("promote", LIVE, "--alias", "again", "--trust", seal).code == 0
    # Its receipts show that this edition has been mailed.
    assert (reportgen("send", LIVE).code, mailbox.mails) == (0, [])


@pytest.mark.parametrize("event", ["rename", "copy", "loss of the run"])
def test_its_approval_follows_it(release, frozen, event):
    client, uri, run = frozen.client, "models:/moved/1", frozen.version().run_id
    if event == "rename":
        client.rename_registered_model("frozen", "moved")
    elif event == "copy":
        client.copy_model_version(LIVE, "moved")
    else:
        # Any write copies what was signed into the model's own run.
        api.promote(uri := LIVE, alias="before")
        client.delete_run(run)
        shutil.rmtree(files_of(client, run))
    outcome = reportgen("promote", uri, "--alias", "again", "--trust", FORMATS / release / "seal.pem")
    assert outcome.code == 0, outcome.said
