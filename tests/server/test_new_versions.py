"""The webhook, and catching up on what it missed."""

import hmac
import json
import shutil
import time
from base64 import b64encode

import pytest
import requests

import reportgen as api
from reportgen.server import background
from tests.server.site import asked, serving, until
from tests.tracking.registry import holdout
from tests.workflows.team import DEPUTY, OWNER, RISK, TEAM, asking, reported, status

pytestmark = pytest.mark.xdist_group("mlflow")
SECRET = "the-webhook-secret"
EVERYONE = [[OWNER], [RISK], [DEPUTY], [TEAM]]


@pytest.fixture
def done(monkeypatch):
    """The jobs that have ended well, so that a test can tell that one had nothing to do."""
    monkeypatch.setenv("REPORTGEN_WEBHOOK_SECRET", SECRET)
    ended = []

    def noting(name, work):
        def noted(service, *more):
            result = work(service, *more)
            ended.append(name)
            return result

        return noted

    for name in ("backlog", "report_on", "follow_up"):
        monkeypatch.setattr(background, name, noting(name, getattr(background, name)))
    return ended


def event(site, name, version=1, entity="model_version", secret=SECRET, age=0):
    body = json.dumps({"entity": entity, "action": "created", "data": {"name": name, "version": version}})
    moment = str(int(time.time()) - age)
    signature = b64encode(hmac.digest(secret.encode(), f"id.{moment}.{body}".encode(), "sha256")).decode()
    headers = {
        "X-MLflow-Delivery-Id": "id",
        "X-MLflow-Timestamp": moment,
        "X-MLflow-Signature": f"v1,{signature}",
    }
    return requests.post(site.at("/webhook"), body, headers=headers).status_code


def test_it_waits_for_late_predictions_and_ignores_a_repeat(store, mailbox, done):
    with serving(store) as site:
        uri = store.register(run_id := store.run())
        assert event(site, store.name) == 202
        site.said("no predictions")
        api.log_predictions(holdout().y, holdout().p, run_id=run_id)
        site.said("Sent the report")
        state, before = store.state(), done.count("report_on")
        assert event(site, store.name) == 202
        until(lambda: done.count("report_on") > before)
    assert (mailbox.recipients, status(uri)["verdict"], store.state()) == (EVERYONE, "pass", state)


def test_only_a_signed_and_recent_new_version_is_accepted(store, mailbox, done, monkeypatch):
    store.logged()
    with serving(store) as site:
        assert [event(site, store.name, **how) for how in ({"secret": "wrong"}, {"age": 900})] == [401, 401]
        assert [event(site, store.name, entity="model_version_tag"), event(site, "another")] == [200, 200]
        assert event(site, store.name, version="../1") == 400
    monkeypatch.delenv("REPORTGEN_WEBHOOK_SECRET")
    with serving(store) as site:
        assert event(site, store.name, secret="") == 403
    assert (mailbox.mails, store.tags()) == ([], {})


def test_a_restart_neither_loses_nor_repeats_a_mail(registry_at, empty_database, tmp_path, mailbox, done):
    old = registry_at(f"sqlite:///{shutil.copy(empty_database, tmp_path)}")
    old.logged()
    with serving(old, every_model=True):
        until(lambda: "backlog" in done)
    (new := registry_at(old.uri)).logged()
    mailbox.replies[RISK] = "451 Later"
    with serving(old, every_model=True) as site:
        site.said("451 Later")
    mailbox.replies = {}
    with serving(old, every_model=True) as site:
        site.said("Sent the report")
        mailbox.replies[TEAM] = "451 Later"
        for address in (OWNER, RISK):
            site.answer(mailbox.link(address))
        site.said("451 Later")
    mailbox.replies = {}
    for _start in range(2):
        done.clear()
        with serving(old, asking() | {"title": "Other settings"}, every_model=True):
            until(lambda: {"report_on", "tell_outcome"} <= set(done))
    assert mailbox.recipients == [[OWNER], [DEPUTY], [RISK], [TEAM], [TEAM]]
    assert (old.tags(), new.tags()["reportgen.signoff"]) == ({}, "approved")


def test_a_report_that_people_have_is_not_made_anew(store, mailbox, done):
    report_id = status(uri := asked(store))["id"]
    with serving(store, asking() | {"title": "Other settings"}) as site:
        event(site, store.name)
        until(lambda: "report_on" in done)
    assert (status(uri)["id"], mailbox.recipients) == (report_id, EVERYONE)


def test_a_strangers_report_gets_no_links(store, mailbox, done):
    reported(store.logged(), formats="pdf", **asking(approvers={"Risk": ["author@example.com"]}))
    with serving(store, asking() | {"gates": {}}) as site:
        event(site, store.name)
        site.said("names other people")
    assert mailbox.mails == []
