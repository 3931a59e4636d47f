"""An approver opens a link and answers."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest
import requests

import reportgen as api
from reportgen.approval import clock
from reportgen.approval.links import SECRET_VARIABLE, Links
from reportgen.rendering.renderer import Renderer
from tests.command.running import reportgen
from tests.mail.mailbox import LINK_SECRET
from tests.server.site import asked, records, serving
from tests.workflows.team import (
    DEPUTY,
    FAILING,
    OWNER,
    RISK,
    TEAM,
    asking,
    refusal,
    reported,
    set_policy,
    settings_file,
    status,
    under_policy,
)

pytestmark = pytest.mark.xdist_group("mlflow")


def test_two_answers_approve_and_the_team_is_told_once(store, mailbox):
    uri = asked(store)
    with serving(store) as site:
        before = store.state()
        page = site.get(mailbox.link(OWNER))
        assert (page.status_code, page.headers["Referrer-Policy"], store.state()) == (
            200,
            "same-origin",
            before,
        )
        page = site.answer(
            mailbox.link(OWNER), name="<b>O</b>", conditions="One\r\n\r\nTwo", review_by="2999-01-01"
        )
        assert "Your approval is recorded" in page.text
        assert ("<b>O</b>" in page.text, "One\nTwo</textarea>" in page.text) == (False, True)
        assert (status(uri)["waiting_for"], status(uri)["conditions"]) == (["Risk"], ["One", "Two"])
        with ThreadPoolExecutor() as clicks:
            pages = list(clicks.map(site.answer, [mailbox.link(RISK)] * 2))
        assert all("Everyone who is needed has approved" in page.text for page in pages)
        site.said("Sent the outcome")
    assert [(each["role"], each["address"], each["known_by"]) for each in records(store)] == [
        ("Owner", OWNER, "link"),
        ("Risk", RISK, "link"),
    ]
    assert [mail["Subject"].partition(":")[0] for mail in mailbox.to(TEAM)] == ["Criteria met", "Approved"]
    assert mailbox.link(OWNER).rpartition(".")[2] not in repr([site.log, store.state()])


def test_a_rejection_is_told_and_stands_until_overridden(store, mailbox):
    uri = asked(store)
    with serving(store) as site:
        reason = "Too many misses. " * 20 + "That is all."
        site.answer(mailbox.link(RISK), "reject", note=reason)
        site.said("Sent the outcome")
        assert reason in mailbox.to(TEAM)[-1].get_body("plain").get_content()
        assert 'name="override"' in site.get(mailbox.link(DEPUTY)).text
        assert "A rejection still stands" in site.answer(mailbox.link(DEPUTY), note="Fixed").text
        site.answer(mailbox.link(DEPUTY), note="Fixed", override="yes")
        assert "has since overridden it" in site.get(mailbox.link(RISK)).text
        site.said("Sent word of the override")
    assert mailbox.to(RISK)[-1]["Subject"].startswith("Your rejection was overridden")
    assert "Fixed" in mailbox.to(RISK)[-1].get_content()
    assert (status(uri)["signoff"], len(records(store))) == ("pending", 3)


def test_a_faulty_answer_is_explained_and_keeps_what_was_typed(store, mailbox):
    asked(store, gates=FAILING)
    faults = [
        ({"decision": "reject"}, "Give a reason"),
        ({}, "Give a reason"),
        ({"decision": ["approve", "reject"]}, "Choose to approve or to reject"),
        ({"name": " ", "note": "Kept text"}, "Give your name"),
        ({"review_by": "2020-01-01", "note": "Kept text"}, "today or later"),
    ]
    with serving(store) as site:
        for fields, said in faults:
            page = site.answer(mailbox.link(RISK), **fields)
            assert (page.status_code, said in page.text, fields.get("note", "") in page.text) == (
                422,
                True,
                True,
            )
        assert records(store) == []
        assert "Approved with a waiver" in site.answer(mailbox.link(RISK), note="Accepted").text


def test_the_form_is_read_as_typed_and_two_decisions_count_as_none(store, mailbox):
    asked(store)
    with serving(store) as site:
        link = mailbox.link(RISK)
        assert site.answer(link, ["approve", "reject"]).status_code == 422
        assert requests.post(site.at(link), {"decision": "approve"}, files={"name": b"A"}).status_code == 400
        assert records(store) == []
        site.answer(link, name="Zoë 李", note="a+b & 5%", conditions="First\r\nSecond")
    [record] = records(store)
    assert (record["by"], record["note"], record["conditions"]) == ("Zoë 李", "a+b & 5%", ["First", "Second"])


def test_links_and_posts_that_must_record_nothing(store, mailbox):
    uri, links = asked(store), Links({SECRET_VARIABLE: LINK_SECRET})
    good = mailbox.link(RISK)
    invitation = links.read(token := good.rpartition("/")[2])
    as_owner = links.token(replace(invitation, role="Owner"))
    refused = {
        Links({SECRET_VARIABLE: "another-secret-altogether"}).token(invitation): "is not valid",
        f"{as_owner.partition('.')[0]}.{token.partition('.')[2]}": "is not valid",
        token[:-1]: "is not valid",
        "": "is not valid",
        links.token(replace(invitation, expires=1)): "has expired",
        links.token(replace(invitation, expires=1, language="zh")): "已过期",
        links.token(replace(invitation, files="0" * 32)): "has been replaced",
        links.token(replace(invitation, version="9")): "no such report",
        as_owner: "cannot be used here",
    }
    with serving(store) as site:
        for bad, said in refused.items():
            for page in (site.get(f"/review/{bad}"), site.answer(f"/review/{bad}")):
                assert (page.status_code // 100, said in page.text, "<form" in page.text) == (4, True, False)
        for headers in (
            {"Origin": "https://other.example"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert site.answer(good, headers=headers).status_code == 403
        assert requests.post(site.at(good), iter([b"x" * 100_000] * 3)).status_code == 413
        asked(store, uri, title="Newer")
        page = site.answer(good)
        assert ("has been replaced" in page.text, "Nothing was recorded" in page.text) == (True, True)
    assert records(store) == []


@pytest.mark.parametrize("own", [{"approvers": {"Risk": [DEPUTY]}}, {"url": "https://reviews.example.com"}])
def test_the_servers_own_settings_limit_who_may_answer(store, mailbox, own):
    asked(store)
    with serving(store, asking(**own)) as site:
        assert (site.answer(mailbox.link(RISK)).status_code, records(store)) == (403, [])


def test_a_sign_in_is_believed_only_in_the_named_header(store, mailbox):
    asked(store, **(options := asking(identity_header="X-Email")))
    page, risk = f"/models/{store.name}/1", {"X-Email": f"accounts.google.com:{RISK.upper()}"}
    with serving(store) as site:
        assert "<form" not in site.get(page, **risk).text
    with serving(store, options) as site:
        assert "<form" not in site.get(page, **{"X-Email": TEAM}).text
        assert "for someone else" in site.answer(mailbox.link(OWNER), headers=risk).text
        action = site.get(page, **risk).text.partition('action="../..')[2].partition('"')[0]
        assert site.answer(action, headers=risk).status_code == 200
    assert [(each["role"], each["known_by"]) for each in records(store)] == [("Risk", "sign_in")]


def test_the_page_has_the_reports_own_templates_and_the_form_but_none_of_their_scripts(
    store, mailbox, browser
):
    page = browser.new_page()
    Path("own").mkdir()
    Path("own/report.html").write_text("<p>Our own look<script>document.title = 'Theirs ran'</script>")
    asked(store, report={"templates": "own"})
    Path("own/report.html").write_text("<p>Edited since")
    with serving(store, asking() | {"report": {"templates": "own"}}) as site:
        page.goto(site.at(mailbox.link(RISK)))
        assert ("Our own look" in page.content(), page.locator("form").count(), page.title()) == (True, 1, "")


def test_the_shipped_scripts_run_and_the_button_shows_that_it_is_working(store, mailbox, page):
    asked(store)
    with serving(store) as site:
        page.goto(site.at(mailbox.link(RISK)))
        assert page.get_by_role("button", name="Save as CSV").count()
        page.evaluate("document.querySelector('.panel form').dispatchEvent(new Event('submit'))")
        assert page.locator(".panel button").inner_text() == "Recording your decision…"


def test_a_link_outlasts_an_unsent_report_and_a_translation(store, mailbox, monkeypatch):
    uri = asked(store)
    monkeypatch.setattr(Renderer, "pdf", lambda _self, *_files: b"%PDF in Chinese")
    api.attach(api.render(uri, "translated", formats="pdf", language="zh"))
    sent = status(uri)["id"]
    reported(uri, title="Newer")
    with serving(store) as site:
        assert "Your approval is recorded" in site.answer(mailbox.link(RISK)).text
    assert (status(uri)["id"], status(uri)["waiting_for"]) == (sent, ["Owner"])


def test_a_changed_file_is_neither_shown_nor_approved_but_can_be_rejected(store, mailbox):
    uri = asked(store)
    Path("report.json").write_text("{}")
    for place in (each for record in store.records("attached") for each in record["places"]):
        _scheme, run_id, folder = place.split("/", 2)
        store.client.log_artifact(run_id, "report.json", folder)
    with serving(store) as site:
        assert "cannot be trusted" in site.get(mailbox.link(RISK)).text
        assert ("cannot be trusted" in site.answer(mailbox.link(RISK)).text, records(store)) == (True, [])
        assert "Your rejection is recorded" in site.answer(mailbox.link(RISK), "reject", note="Unread").text
        site.said("Sent the outcome")
    assert (status(uri)["signoff"], mailbox.to(TEAM)[-1]["Subject"].partition(":")[0]) == (
        "rejected",
        "Rejected",
    )


def test_when_mlflow_fails_the_person_is_told_what_is_known(behind, mailbox, monkeypatch):
    failing = set()
    registry = behind(lambda request, onward: (503, b"") if request.method in failing else onward(request))
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    asked(registry)
    with serving(registry) as site:
        failing.add("PUT")
        assert "may not have been saved" in site.answer(mailbox.link(RISK)).text
        failing.add("GET")
        page = site.answer(mailbox.link(RISK))
        assert (page.status_code, "Nothing was recorded" in page.text) == (503, True)
        assert "Nothing was recorded" not in site.get(mailbox.link(RISK)).text
        failing.clear()
        assert "Your approval is recorded" in site.answer(mailbox.link(RISK)).text
    assert len(records(registry)) == 1


def test_what_stops_the_start(store, mailbox, monkeypatch):
    scoring = settings_file(data={"predict": True})
    with serving(store) as site:
        taken = ["--port", site.url.rpartition(":")[2]]
        for arguments, said in [
            ([], "Change --host or --port"),
            (["-c", scoring], "never loads a model"),
            (["typo"], "no registered model"),
        ]:
            outcome = reportgen("serve", *arguments, *taken)
            assert (outcome.code, said in outcome.said) == (2, True)
        monkeypatch.delenv(SECRET_VARIABLE)
        assert f"export {SECRET_VARIABLE}=" in reportgen("serve", *taken).said


def test_a_rerun_without_risk_still_needs_risk_whose_old_link_can_still_reject(store, mailbox):
    uri = asked(store)
    old = mailbox.link(RISK)
    asked(store, uri, **asking(approvers={"Owner": [OWNER]}))
    with serving(store) as site:
        site.answer(mailbox.link(OWNER))
        assert ('sign-off of "Risk"' in refusal(store, uri), mailbox.link(RISK) != old) == (True, True)
        page = site.get(old).text
        assert ('value="reject"' in page, 'value="approve"' in page) == (True, False)
        assert (
            "Your rejection is recorded" in site.answer(old, "reject", note="Too weak", conditions="A").text
        )
        site.said("Sent the outcome")
    assert "Too weak" in refusal(store, uri)
    assert mailbox.to(TEAM)[-1]["Subject"].startswith("Rejected")


def test_a_report_that_misses_the_policy_can_be_rejected_and_not_approved(store, mailbox):
    asked(store)
    set_policy(store, **asking(), beta=2)
    with serving(store) as site:
        assert "beta: the report has" in site.get(mailbox.link(RISK)).text
        assert (site.answer(mailbox.link(RISK)).status_code, records(store)) == (409, [])
        assert "Your rejection is recorded" in site.answer(mailbox.link(RISK), "reject", note="No").text


def test_addresses_follow_the_policy_and_changing_them_voids_nothing(store, mailbox):
    set_policy(store, **asking())
    under_policy(uri := store.logged(), "pdf")
    api.send(uri)
    with serving(store) as site:
        site.answer(mailbox.link(OWNER))
        set_policy(store, **asking(approvers={"Owner": ["next@example.com"], "Risk": ["new@example.com"]}))
        assert site.answer(mailbox.link(RISK)).status_code == 403
        assert "new@example.com" in api.send(uri)
        site.answer(mailbox.link("new@example.com"))
    assert (mailbox.to("next@example.com"), api.promote(uri).version) == ([], "1")


def test_the_form_keeps_conditions_for_a_renewal_and_no_reason_for_another_decision(
    store, mailbox, monkeypatch
):
    uri = asked(store, gates=FAILING)
    with serving(store) as site:
        assert (
            "Far too weak</textarea>"
            not in site.answer(mailbox.link(RISK), "reject", note="Far too weak").text
        )
        site.answer(mailbox.link(OWNER), note="A pilot", conditions="Cards only", review_by=str(date.today()))
        monkeypatch.setattr(clock, "today", lambda: date.today() + timedelta(days=2))
        page = site.get(mailbox.link(OWNER)).text
        assert ("Cards only</textarea>" in page, 'name="review_by" value=""' in page) == (True, True)
        site.answer(mailbox.link(OWNER), note="A longer pilot")
    assert (status(uri)["conditions"], status(uri)["review_by"]) == (["Cards only"], None)


def test_a_link_outlasts_a_rename_and_the_training_run(store, mailbox):
    asked(store)
    store.client.rename_registered_model(store.name, f"{store.name}-renamed")
    store.client.create_registered_model(store.name)
    renamed = replace(store, name=f"{store.name}-renamed")
    renamed.purge(renamed.version().run_id)
    with serving(renamed, every_model=True) as site:
        assert "Your rejection is recorded" in site.answer(mailbox.link(RISK), "reject", note="No").text
    assert "It was rejected" in refusal(renamed, f"models:/{renamed.name}/1")


def test_the_teams_mail_opens_the_overview_behind_a_proxy_and_signs_nothing(store, mailbox):
    asked(store, **(options := asking("https://reviews.example.com")))
    mail = mailbox.to(TEAM)[0]
    link = re.search(r"https://\S+", mail.get_body("plain").get_content())[0]
    assert json.loads(mail["X-SMTPAPI"])["filters"]["clicktrack"]["settings"] == {"enable": 0}
    with serving(store, options) as site:
        assert [site.get().status_code, site.get(link).status_code] == [403, 200]
        assert "<form" not in site.get(f"/models/{store.name}/1?{link.rpartition('?')[2]}").text
        assert site.answer(f"/review/{link.rpartition('=')[2]}").status_code == 403
