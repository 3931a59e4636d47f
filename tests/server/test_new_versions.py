"""The webhook, and catching up on what it missed."""

import hmac
import json
import re
import shutil
import time
from base64 import b64encode
from datetime import timedelta

import pytest
import requests

import reportgen as api
from reportgen.bundle.folder import open_bundle
from reportgen.server import background
from reportgen.workflows.serve import new_version
from tests.server.site import asked, serving, until
from tests.tracking.registry import holdout
from tests.tracking.stand_ins import refusal
from tests.workflows.team import (
    DEPUTY,
    OWNER,
    RISK,
    TEAM,
    against_champion,
    asking,
    by_link,
    reported,
    set_policy,
    status,
)

pytestmark = pytest.mark.xdist_group("mlflow")
SECRET = "the-webhook-secret"
EVERYONE = [[OWNER], [RISK], [DEPUTY], [TEAM]]


@pytest.fixture
def done(monkeypatch):
    """List the jobs that end without an error, so that a test can wait for one that changes nothing."""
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
        store.client.log_metric(run_id, "training_score", 0.99)
        assert event(site, store.name) == 202
        site.said("is still going")
        assert "is still going" in site.get().text
        store.client.set_terminated(run_id)
        site.said("no predictions")
        assert ("log_predictions" in site.get().text, mailbox.mails, store.tags()) == (True, [], {})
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
    for job in ("follow_up", "backlog"):
        done.clear()
        with serving(old, asking() | {"title": "Other settings"}, every_model=True):
            until(lambda job=job: job in done)
    assert mailbox.recipients == [[OWNER], [DEPUTY], [TEAM], [RISK], [TEAM]]
    assert (old.tags(), new.tags()["reportgen.signoff"]) == ({}, "approved")


def test_a_report_that_people_have_is_not_made_anew(store, mailbox, done):
    report_id = status(uri := asked(store))["id"]
    with serving(store, asking() | {"title": "Other settings"}) as site:
        event(site, store.name)
        until(lambda: "report_on" in done)
    assert (status(uri)["id"], mailbox.recipients) == (report_id, EVERYONE)


def test_a_trial_report_is_not_sent_and_a_restart_leaves_the_links_alive(store, mailbox, done):
    trial = {"formats": "pdf", **asking(approvers={"Risk": ["author@example.com"]})}
    with serving(store) as site:
        until(lambda: "backlog" in done)
        reported(uri := store.logged(), **trial)
        event(site, store.name)
        site.said("Sent the report")
    reported(uri, title="Another trial", formats="pdf", **asking())
    done.clear()
    with serving(store) as site:
        event(site, store.name)
        until(lambda: {"backlog", "report_on"} <= set(done))
        assert "Your approval is recorded" in site.answer(mailbox.link(OWNER)).text
    assert mailbox.recipients == EVERYONE


@pytest.fixture
def two_models(registry_at, empty_database, tmp_path):
    uri = f"sqlite:///{shutil.copy(empty_database, tmp_path)}"
    return registry_at(uri), registry_at(uri)


def of_record(registry, number):
    return open_bundle(api.render(f"models:/{registry.name}/{number}", f"{registry.name}-{number}")).report


def test_each_model_has_its_own_policy_name_and_champion(two_models, mailbox, done):
    fraud, churn = two_models
    for registry in two_models:
        registry.logged(holdout(1))
    churn.alias("champion", 1)
    fraud.alias("challenger", 1)
    elsewhere = asking("https://elsewhere.example", approvers={"Legal": ["legal@example.com"]})
    set_policy(fraud, **elsewhere, **against_champion(fraud), model={"name": "By policy"})
    own = asking() | against_champion(fraud) | {"model": {"name": "Fraud", "purpose": "Finds fraud."}}
    with serving(fraud, own, every_model=True) as site:
        until(lambda: "backlog" in done)
        for registry in two_models:
            registry.logged()
            event(site, registry.name, 2)
        until(lambda: sum("Sent the report" in line for line in site.log) == 2, site.log)
    first, second = of_record(fraud, 2), of_record(churn, 2)
    assert (first.settings.model.name, [gate.name for gate in first.waived_gates]) == (
        "By policy",
        ["better"],
    )
    assert (second.settings.model.name, second.settings.model.purpose) == (churn.name, None)
    assert second.data.origins["champion"].location == f"models:/{churn.name}/1"
    assert mailbox.link("legal@example.com").startswith("http://127.0.0.1:8000/")


def test_a_policy_alone_is_enough_but_no_local_file_that_it_names_is_read(store, mailbox, done):
    holdout().to_csv("labels.csv", index=False)
    set_policy(store, **asking(None), data={"labels_from": "labels.csv", "id": "case"})
    with serving(store, {"signers": (), "gates": {}}) as site:
        store.logged()
        event(site, store.name)
        site.said("reads none that a policy names")
        set_policy(store, **asking(None))
        site.said("Sent the report")
        assert mailbox.link(RISK).startswith(site.url)


def test_the_owner_hears_that_a_version_has_no_report_and_can_look_up_why(store, mailbox, done, monkeypatch):
    monkeypatch.setattr(new_version, "_TELL_OWNER_BETWEEN", (timedelta(0), timedelta(days=1)))
    with serving(store, asking("https://reviews.example.com")) as site:
        store.register(store.run())
        event(site, store.name)
        site.said("is still going")
        (mail,) = mailbox.to(TEAM)
        link = re.search(r"https://\S+", mail.get_content())[0]
        assert "is still going" not in mail.get_content()
        assert (site.get().status_code, "is still going" in site.get(link).text) == (403, True)
        assert site.answer(f"/review/{link.rpartition('=')[2]}").status_code == 403


def test_a_model_that_may_not_be_tagged_holds_back_no_other(behind, registry_at, mailbox, done):
    def rule(request, onward):
        is_locked = request.method != "GET" and request.fields.get("name") in names[:1]
        return refusal(403, "PERMISSION_DENIED", "No.") if is_locked else onward(request)

    names = []
    first = behind(rule)
    locked, other = sorted([first, registry_at(first.uri)], key=lambda each: each.name)
    names += [locked.name, other.name]
    with serving(other, models=tuple(names)) as site:
        site.said(f'EDIT on the registered model "{locked.name}"')
    other.logged()
    with serving(other, models=tuple(names)) as site:
        site.said("Sent the report")


def test_a_refusal_for_good_is_not_repeated_and_holds_back_no_other_mail(store, mailbox, done):
    mailbox.replies[OWNER] = "550 No such user"
    with serving(store) as site:
        store.logged()
        event(site, store.name)
        site.said("left until the next start")
        event(site, store.name)
        until(lambda: sum("left until the next start" in line for line in site.log) == 2)
    assert (mailbox.recipients, mailbox.asked.count(OWNER)) == ([[RISK], [DEPUTY], [TEAM]], 1)


def test_a_copy_is_asked_about_only_for_the_roles_that_its_model_adds(two_models, mailbox, done):
    staging, production = two_models
    asked(staging)
    for role, address in [("Owner", OWNER), ("Risk", RISK)]:
        by_link(f"models:/{staging.name}/1", role, address)
    people = asking()["approval"]["approvers"] | {"Legal": ["legal@example.com"]}
    set_policy(production, **asking(approvers=people) | {"email": {"from": "models@example.com"}})
    with serving(production) as site:
        production.client.copy_model_version(f"models:/{staging.name}/1", production.name)
        event(site, production.name)
        site.said("Sent the report")
        site.answer(mailbox.link("legal@example.com"))
    assert mailbox.recipients[len(EVERYONE) :] == [["legal@example.com"]]
    assert api.promote(f"models:/{production.name}/1").version == "1"
