"""Versions as reportgen 1.0 left them: one folder a report, signed in place, with tags for the last one."""

import json
from pathlib import Path

import pytest

import reportgen as api
from reportgen.bundle.folder import open_bundle
from tests.command.running import reportgen
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")


def attach_as_released(registry, folder):
    bundle, version, client = open_bundle(Path(folder)), registry.version(), registry.client
    report, path = bundle.report, f"reportgen/{bundle.report.id}"
    client.log_artifacts(version.run_id, str(folder), path)
    for position, entry in enumerate(bundle.log, start=1):
        record = json.loads(entry.signoff.model_dump_json(exclude_defaults=True))
        client.log_dict(
            version.run_id, record, f"{path}/signoff-records/{position:04}-{entry.seal[:16]}.json"
        )
    tags = {"id": report.id, "folder": path, "signoff": bundle.signoff_state, "verdict": report.verdict}
    for key, tag in tags.items():
        client.set_tag(version.run_id, f"reportgen.{key}", tag)
        client.set_model_version_tag(registry.name, "1", f"reportgen.{key}", tag)
    link = f"#/experiments/{registry.experiment}/runs/{version.run_id}/artifacts/{path}/report.json"
    if link not in (text := version.description or ""):
        verdict = report.verdict.replace("_", " ")
        line = f"[Sign-off report {report.id}]({link}): {verdict}, {report.created:%Y-%m-%d}"
        client.update_model_version(registry.name, "1", f"{text}\n\n{line}")
    return report.id


@pytest.mark.parametrize(
    ("decision", "state", "code"), [("approve", "approved", 0), ("reject", "rejected", 5)]
)
def test_a_decision_that_a_later_report_hid_is_found_again(folder_store, monkeypatch, decision, state, code):
    team.without_printing(monkeypatch)
    uri = folder_store.logged(description="Ours")
    team.sign(folder := team.made(uri), "Owner")
    team.sign(folder, "Risk", decision)
    signed = attach_as_released(folder_store, folder)
    attach_as_released(folder_store, api.render(api.evaluate(uri), "plain", formats="json"))
    assert folder_store.tags()["reportgen.signoff"] == "unsigned"
    assert (team.status(uri)["id"], team.status(uri)["signoff"]) == (signed, state)
    assert reportgen("promote", uri).code == code
    assert reportgen("sync", folder_store.name).code == 0
    assert (folder_store.tags()["reportgen.signoff"], folder_store.tags()["reportgen.verdict"]) == (
        state,
        "pass",
    )
    own, stage, link, *rest = folder_store.version().description.split("\n\n")
    assert (own, stage) == ("Ours", "**Rejected**" if code else "**Live and approved**")
    assert (link.startswith("[Signed report]"), signed in link, "Sign-off report" in str(rest)) == (
        True,
        True,
        False,
    )


def test_a_bundle_that_the_first_release_signs_in_place_promotes_nothing(folder_store):
    uri = folder_store.logged()
    api.attach(folder := team.made(uri))
    team.approve(uri)
    team.sign(folder, "Risk", "reject")
    attach_as_released(folder_store, folder)
    outcome = reportgen("promote", uri)
    assert (outcome.code, "not the bundle that was attached" in outcome.said) == (5, True)
