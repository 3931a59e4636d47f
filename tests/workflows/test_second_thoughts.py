"""No second report, changed policy or signed folder loses a rejection or leaves a version stuck."""

from dataclasses import replace

import pytest

import reportgen as api
from tests.command.running import reportgen
from tests.server.site import serving, until
from tests.workflows.team import (
    OWNER,
    TEAM,
    against_champion,
    approve,
    approved,
    asking,
    made,
    refusal,
    reported,
    set_policy,
    sign,
    status,
    under_policy,
)

LAX = {"ranks": {"metric": "roc_auc", "at_least": 0.5}}
MAIL = {"from": "models@example.com", "to": [TEAM]}


def test_a_role_that_rejects_the_champions_second_report_is_still_inherited(folder_store):
    api.promote(first := approved(folder_store.logged()))
    second = reported(first, title="Second review")
    sign(first, "Owner", "approve", "--report", second)
    sign(first, "Risk", "reject", "--report", second)
    reported(successor := folder_store.logged(), signers=["Owner"])
    sign(successor, "Owner")
    assert 'waiting for the sign-off of "Risk"' in refusal(folder_store, successor)


def test_a_promotion_shows_on_a_successor_that_now_needs_more(folder_store):
    first, second = approved(folder_store.logged()), folder_store.logged()
    reported(second, signers=["Owner"])
    sign(second, "Owner")
    api.promote(first)
    assert folder_store.tags(2)["reportgen.signoff"] == status(second)["signoff"] == "pending"


def test_a_rejection_in_the_folder_of_an_attached_report_stops_the_version(folder_store):
    api.attach(folder := made(uri := folder_store.logged()))
    approve(uri)
    assert "also recorded" in sign(folder, "Risk", "reject").said
    assert "rejected" in refusal(folder_store, uri)
    assert "until you run: reportgen attach" in sign(made(uri, title="Apart"), "Risk", "reject").said


def test_a_folder_is_never_sent_as_approved_once_its_version_is_rejected(folder_store, mailbox):
    approve(folder := made(uri := folder_store.logged(), "pdf", email=MAIL))
    api.attach(folder)
    sign(uri, "Risk", "reject")
    api.send(folder)
    assert mailbox.to(TEAM)[0]["Subject"].startswith("Rejected")
    sign(folder, "Owner", "approve", "--note", "Once more")
    assert "each hold a sign-off that the other lacks" in reportgen("send", folder).said


def test_sending_a_folder_keeps_its_roles_asked_and_uses_the_present_addresses(folder_store, mailbox):
    set_policy(folder_store, signers=["Owner"], email=MAIL)
    api.attach(folder := made(uri := folder_store.logged(), "pdf", email=MAIL | {"to": ["old@example.com"]}))
    api.send(folder)
    assert mailbox.recipients == [[TEAM]]
    sign(uri, "Owner", "approve", "--report", under_policy(uri))
    assert status(uri)["waiting_for"] == ["Risk"]


def test_a_lax_report_that_was_signed_in_its_folder_takes_no_version_back(folder_store):
    lax, other = folder_store.logged(), folder_store.logged()
    approve(folder := made(lax, gates=LAX))
    set_policy(folder_store)
    folder_store.alias("champion", 1)
    under_policy(other)
    approve(other)
    api.promote(other)
    api.attach(folder)
    assert "does not meet the model's policy" in refusal(folder_store, lax)


def test_a_rejected_trial_does_not_block_the_report_that_meets_the_policy(folder_store):
    set_policy(folder_store)
    good, _trial = under_policy(uri := folder_store.logged()), reported(uri, gates=LAX)
    sign(uri, "Risk", "reject")
    assert sign(uri, "Owner", "approve", "--report", good).code == 0
    assert "rejected" in refusal(folder_store, uri)
    assert sign(uri, "Risk", "approve", "--report", good).code == 0
    assert api.promote(uri).report == good


def test_a_rejection_without_a_name_goes_to_the_report_that_is_out(folder_store, mailbox):
    set_policy(folder_store, **asking())
    sent = under_policy(uri := folder_store.logged(), "pdf")
    api.send(uri)
    reported(uri, gates=LAX)
    sign(uri, "Risk", "reject")
    assert [each["report"] for each in folder_store.records("decided")] == [sent]


def test_after_going_back_the_report_against_the_old_champion_counts_again(folder_store):
    set_policy(folder_store, **against_champion(folder_store))
    first, second, third = (folder_store.logged() for _ in range(3))
    reports = []
    for champion in (first, second):
        approve(champion, "--report", under_policy(champion))
        api.promote(champion)
        reports.append(under_policy(third))
        approve(third, "--report", reports[-1])
    api.promote(first)
    assert api.promote(third).report == reports[0]


def test_a_shed_role_is_not_brought_back_by_an_unsent_report_but_can_still_reject(folder_store):
    set_policy(folder_store)
    under_policy(uri := folder_store.logged())
    set_policy(folder_store, signers=["Owner"])
    sign(uri, "Owner")
    assert status(uri)["signoff"] == "approved"
    assert sign(uri, "Legal", "reject").code == 0
    assert "rejected" in refusal(folder_store, uri)


def test_a_rename_does_not_excuse_the_comparison_with_whoever_is_replaced(store):
    first, second, third = approved(store.logged()), approved(store.logged()), store.logged()
    approved(third, champion={"source": first})
    api.promote(second)
    store.client.rename_registered_model(store.name, (renamed := replace(store, name=f"{store.name}-x")).name)
    assert "compared it with version 1" in refusal(renamed, f"models:/{renamed.name}/3")


@pytest.mark.parametrize("source_is", ["renamed", "deleted"])
def test_a_copy_that_came_before_the_report_keeps_its_rejection(store, source_is):
    uri, copy = store.logged(), replace(store, name=f"{store.name}-live")
    store.client.copy_model_version(uri, copy.name)
    reported(uri)
    sign(uri, "Risk", "reject")
    if source_is == "renamed":
        store.client.rename_registered_model(store.name, f"{store.name}-x")
    else:
        store.client.delete_model_version(store.name, "1")
    assert "rejected" in refusal(copy, f"models:/{copy.name}/1")


def test_a_policy_that_settles_a_version_is_followed_up_but_not_with_its_new_readers(folder_store, mailbox):
    set_policy(folder_store, **asking())
    under_policy(uri := folder_store.logged(), "pdf")
    api.send(uri)
    with serving(folder_store) as site:
        site.answer(mailbox.link(OWNER))
        until(lambda: folder_store.records("noted"))
    later = asking(approvers={"Owner": [OWNER]}) | {"email": MAIL | {"to": [TEAM, "new@example.com"]}}
    set_policy(folder_store, **later)
    with serving(folder_store) as site:
        site.said("Sent the outcome")
    assert (mailbox.to(TEAM)[-1]["Subject"][:8], mailbox.to("new@example.com")) == ("Approved", [])
    assert "does not show these decisions yet" not in reportgen("verify", uri).said
