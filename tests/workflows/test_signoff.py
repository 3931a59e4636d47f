"""Signing a version, with no folder."""

import shlex
from datetime import date, timedelta
from pathlib import Path

import pytest

import reportgen as api
from reportgen.bundle.folder import open_bundle
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.records import write_tags
from reportgen.tracking.records.run_files import RunFiles
from reportgen.workflows import signoff
from tests.command.running import contents, reportgen
from tests.workflows.team import FAILING, approve, approved, made, reported, sign, status

pytestmark = pytest.mark.xdist_group("mlflow")


@pytest.fixture
def store(folder_store):
    return folder_store


def test_a_version_is_signed_verified_and_fetched_without_a_folder(store):
    uri, day = store.logged(), str(date.today() + timedelta(days=90))
    report_id = reported(uri)
    first = sign(uri, "Owner", "approve", "--condition", "Norway only", "--review-by", day)
    assert (first.code, "Yet to sign: Risk" in first.said) == (0, True)
    assert status(uri) == {
        "model": store.name,
        "version": "1",
        "id": report_id,
        "verdict": "pass",
        "signoff": "pending",
        "waiting_for": ["Risk"],
        "aliases": [],
        "live": False,
        "conditions": ["Norway only"],
        "review_by": day,
        "recheck": None,
    }
    assert open_bundle(api.render(uri, "copy", formats="json")).signoff_state == "pending"
    assert api.signoff(store.alias("next", 1), by="Another", role="risk", decision="approve") == "approved"
    assert store.tags()["reportgen.signoff"] == "approved"
    verified = reportgen("verify", uri, "--recompute")
    assert (verified.code, "Condition: Norway only" in verified.said) == (0, True)
    assert open_bundle(api.render(uri, "copy", formats="json")).signoff_state == "approved"
    table = reportgen("status", store.name).stdout.splitlines()
    assert table[1].split() == [
        "1",
        "next",
        report_id,
        "pass",
        "approved",
        day,
        "-",
        *["Approved,", "may", "go", "live"],
    ]
    assert [line.split(" on ")[0] for line in table[2:5]] == [
        "  The Owner (Owner) approved it",
        "  Another (Risk) approved it",
        "  Condition: Norway only",
    ]


def test_no_unsigned_report_undoes_an_approval(store):
    uri = approved(store.logged())
    before = store.tags()
    later = reported(uri, gates=FAILING)
    assert before.items() <= store.tags().items()
    outcome = reportgen("status", uri)
    assert ("approved" in outcome.stdout, f"fails its criteria: {later}" in outcome.said) == (True, True)


def test_a_trial_without_criteria_need_not_be_told_from_the_real_report(store):
    uri, trial = store.logged(), {"gates": {}, "signers": ()}
    reported(uri, **trial)
    second = reported(uri, title="Another trial", **trial)
    assert "--report ID" in sign(uri, "Owner", "approve", "--note", "Either").said
    real = reported(uri)
    reported(uri, title="A later trial", **trial)
    assert sign(uri, "Owner").code == 0
    assert (status(uri)["id"], status(uri)["signoff"]) == (real, "pending")
    sign(uri, "Audit", "reject", "--report", second)
    assert "--report ID" in sign(uri, "Risk").said


def test_of_several_reports_one_is_named_and_a_replaced_one_cannot_be_approved(store):
    uri = store.logged()
    older, newer = reported(uri), reported(uri, title="Again")
    unnamed = sign(uri, "Owner")
    assert (unnamed.code, older in unnamed.said, newer in unnamed.said) == (2, True, True)
    assert sign(uri, "Owner", "approve", "--report", "nothing").code == 2
    assert sign(uri, "Owner", "approve", "--report", older).code == 0
    assert status(uri)["id"] == older
    approve(uri, "--report", newer)
    assert "is replaced by" in sign(uri, "Risk", "approve", "--report", older).said
    assert sign(uri, "Risk", "reject", "--report", older).code == 0
    assert (status(uri)["id"], status(uri)["signoff"]) == (newer, "rejected")


@pytest.mark.parametrize("lifted_by", [("the  RISK",), ("A colleague", "--override", "--note", "On leave")])
def test_a_rejection_and_its_role_stand_across_reports(store, lifted_by):
    uri = store.logged()
    reported(uri)
    sign(uri, "Risk", "reject")
    again = ["--report", reported(uri, title="Another title", signers=["Owner"])]
    assert "Sign-off: rejected" in sign(uri, "Owner", "approve", *again).said
    assert "Sign-off: rejected" in sign(uri, "Risk", "approve", *again, by="A colleague").said
    assert sign(uri, "Risk", "approve", *again, "--override", by="A colleague").code == 2
    assert sign(uri, "Owner", "approve", *again, "--override", "--note", "Mine").code == 2
    assert store.tags()["reportgen.signoff"] == "rejected"
    assert "Sign-off: approved" in sign(uri, "Risk", "approve", *again, *lifted_by[1:], by=lifted_by[0]).said


def test_roles_that_a_signed_report_asked_for_stay_required(store):
    uri = store.logged()
    reported(uri)
    sign(uri, "Owner")
    sign(uri, "Owner", "approve", "--report", reported(uri, signers=["Owner"]))
    assert (status(uri)["signoff"], status(uri)["waiting_for"]) == ("pending", ["Risk"])


def test_one_person_fills_one_role_even_on_separate_copies(store):
    uri = store.logged()
    api.attach(folder := made(uri, approval={"distinct_signers": True}))
    sign(uri, "Owner", by="One person")
    assert "distinct_signers" in sign(uri, "Risk", by="ONE person").said
    assert sign(folder, "Risk", by="ONE PERSON").code == 0
    assert "Yet to sign: Risk" in reportgen("attach", folder).said


def test_attach_tells_of_a_rejection_on_another_copy(store):
    uri = store.logged()
    api.attach(folder := made(uri))
    sign(uri, "Risk", "reject", "--note", "Too weak", by="A colleague")
    approve(folder)
    said = reportgen("attach", folder).said
    assert ("Sign-off: rejected" in said, "Too weak" in said) == (True, True)


@pytest.mark.parametrize(("decision", "state"), [("approve", "approved"), ("reject", "rejected")])
@pytest.mark.parametrize(
    "moment",
    [
        (signoff, "record_decision"),
        (Artifacts, "write"),
        (RunFiles, "add"),
        (write_tags, "_write_version_tags"),
    ],
    ids=lambda m: m[1],
)
def test_two_who_sign_at_the_same_moment_both_keep_their_record(store, monkeypatch, moment, decision, state):
    uri = store.logged()
    reported(uri)
    original = getattr(*moment)

    def after_the_other(*arguments):
        monkeypatch.setattr(*moment, original)
        api.signoff(uri, by="The other", role="Risk", decision=decision)
        return original(*arguments)

    monkeypatch.setattr(*moment, after_the_other)
    assert sign(uri, "Owner").code == 0
    assert store.tags()["reportgen.signoff"] == state
    copy = open_bundle(api.render(uri, "copy", formats="json"))
    assert sorted(each.role for each in copy.signoffs) == ["Owner", "Risk"]


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["approve", "--review-by", "2020-01-01"], "has passed"),
        (["approve", "--review-by", "1/2/2090"], "year-month-day"),
        (["approve", "--condition", " "], "--condition"),
        (["reject", "--condition", "Never"], "go with an approval"),
        (["approve", "--report", "another"], "holds report"),
    ],
)
def test_a_bad_answer_is_not_recorded(bare, flags, says):
    before = contents(bare)
    outcome = sign(bare, "Risk", *flags)
    assert (outcome.code, says in outcome.said, contents(bare)) == (2, True, before)


def test_what_is_no_version_or_has_no_report_is_told_so(store):
    uri = store.logged()
    for place, says in [(uri, "--attach"), (f"runs:/{store.version().run_id}", "no registered version")]:
        for outcome in (
            sign(place, "Risk"),
            *(reportgen(name, place) for name in ("verify", "render", "send")),
        ):
            assert (outcome.code, says in outcome.said) == (2, True)
    assert (list(Path().iterdir()), status(uri)["id"], status(uri)["signoff"]) == ([], None, "unsigned")


def test_a_signer_is_told_how_to_download_the_signed_copy(store):
    reported(uri := store.logged(), formats="pdf")
    command = sign(uri, "Owner").said.partition("To download it: ")[2].splitlines()[0]
    assert reportgen(*shlex.split(command)[1:]).code == 0
    assert Path("signed/report-signed.pdf").is_file()
