"""`send` to approvers: who gets a personal link, and where it must not end up."""

from datetime import UTC, datetime
from email import message_from_bytes, policy
from pathlib import Path

import pytest

import reportgen as api
from reportgen.approval.links import SECRET_VARIABLE, Links
from reportgen.approval.signer_answer import Answer
from reportgen.workflows import signoff
from tests.command.running import reportgen
from tests.mail.mailbox import LINK_SECRET, link_in
from tests.workflows.team import (
    DEPUTY,
    OWNER,
    RISK,
    TEAM,
    approve,
    asking,
    made,
    reported,
    settings_file,
    sign,
    status,
    without_printing,
)

pytestmark = pytest.mark.xdist_group("mlflow")


@pytest.fixture
def uri(store, monkeypatch):
    without_printing(monkeypatch)
    reported(uri := store.logged(), formats="pdf", **asking())
    return uri


def test_each_approver_gets_a_link_that_is_nowhere_else(store, uri, mailbox):
    outcome = reportgen("send", uri)
    assert mailbox.recipients == [[OWNER], [RISK], [DEPUTY], [TEAM]]
    assert link_in(mailbox.to(TEAM)[0]) is None
    stored = repr(store.state()) + outcome.said
    for address, role in [(OWNER, "Owner"), (RISK, "Risk"), (DEPUTY, "Risk")]:
        token = mailbox.link(address).removeprefix("http://127.0.0.1:8000/review/")
        invitation = Links({SECRET_VARIABLE: LINK_SECRET}).read(token)
        assert (invitation.address, invitation.role, invitation.report_id) == (
            address,
            role,
            status(uri)["id"],
        )
        assert (invitation.ends.date() - datetime.now(UTC).date()).days == 14
        assert token in mailbox.to(address)[0].get_body("html").get_content()
        assert token.rpartition(".")[2] not in stored
    assert api.send(uri) == []


def test_a_reminder_goes_to_those_yet_to_answer(uri, mailbox):
    api.send(uri)
    signoff.sign(uri, Answer("The deputy", "Risk", "approve", known_by="link", address=DEPUTY))
    assert api.send(uri, again=True) == [OWNER]
    signoff.sign(uri, Answer("The owner", "Owner", "approve", known_by="link", address=OWNER))
    assert "no approver is awaited" in reportgen("send", uri, "--again").said


def test_a_trial_or_a_draft_has_no_link(uri, mailbox):
    assert api.send(uri, to=RISK) == [RISK]
    draft = message_from_bytes(api.send(uri, dry_run=True).read_bytes(), policy=policy.default)
    assert [link_in(mailbox.to(RISK)[0]), link_in(draft)] == [None, None]
    assert RISK in api.send(uri)


def test_a_refused_approver_stops_no_other_and_is_tried_again(uri, mailbox):
    mailbox.replies[OWNER] = "550 No such user"
    assert (reportgen("send", uri).code, mailbox.recipients) == (1, [[RISK], [DEPUTY], [TEAM]])
    mailbox.replies.clear()
    assert api.send(uri) == [OWNER]


def test_a_folder_is_sent_as_it_is_attached(store, mailbox, monkeypatch):
    without_printing(monkeypatch)
    folder = made(uri := store.logged(), "pdf", **asking())
    assert ("--attach" in reportgen("send", folder).said, mailbox.mails) == (True, [])
    api.attach(folder)
    assert [api.send(folder), api.send(uri)] == [[OWNER, RISK, DEPUTY, TEAM], []]


def test_nobody_is_mailed_if_the_links_cannot_be_made(store, uri, mailbox, monkeypatch):
    Path("own").mkdir()
    Path("own/mail.txt").write_text("See the PDF.")
    assert "link.url" in reportgen("send", uri, "--templates", "own").said
    reported(other := store.logged(), formats="pdf", **asking(url=None))
    assert "approval.url: not set" in reportgen("send", other).said
    monkeypatch.delenv(SECRET_VARIABLE)
    outcome = reportgen("send", uri)
    assert (outcome.code, f"export {SECRET_VARIABLE}=" in outcome.said, mailbox.mails) == (2, True, [])


def test_a_report_that_went_to_approvers_replaces_older_ones(store, mailbox, monkeypatch):
    without_printing(monkeypatch)
    typed = reported(uri := store.logged())
    first, second = (reported(uri, formats="pdf", title=title, **asking()) for title in "AB")
    api.send(uri, report_id=second)
    assert f"replaced by {second}" in sign(uri, "Risk", "approve", "--report", typed).said
    assert f"replaced by {second}" in reportgen("send", uri, "--report", first).said


def test_an_approvers_role_cannot_be_typed_even_on_another_report(uri):
    outcome = sign(uri, "risk")
    assert (outcome.code, "personal link" in outcome.said) == (2, True)
    signoff.sign(uri, Answer("The owner", "Owner", "approve", known_by="link", address=OWNER))
    approve(folder := made(uri, title="Without approvers"))
    api.attach(folder)
    assert (status(uri)["signoff"], status(uri)["waiting_for"]) == ("pending", ["Risk"])
    assert reportgen("promote", uri).code == 5


def test_promote_holds_a_report_to_the_files_approvers(uri):
    for role, address in [("Owner", OWNER), ("Risk", DEPUTY)]:
        signoff.sign(uri, Answer(role, role, "approve", known_by="link", address=address))
    narrower = settings_file("narrower.yaml", **asking(approvers={"Risk": [RISK]}))
    outcome = reportgen("promote", uri, "-c", narrower)
    assert (outcome.code, f'also lets "{DEPUTY}" sign' in outcome.said) == (5, True)
    assert reportgen("promote", uri, "-c", settings_file(**asking())).code == 0
