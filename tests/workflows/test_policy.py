"""The model's policy: what it keeps, what meets it, and who must sign with and without one."""

import json
import shutil
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest
from PIL import Image

import reportgen as api
from reportgen.approval import clock
from reportgen.approval.policy_comparison import ModelRules
from reportgen.approval.record_types import ReportSummary
from reportgen.bundle.folder import open_bundle
from reportgen.rendering.renderer import Renderer
from reportgen.settings.load import load_settings
from tests.command.running import reportgen
from tests.rendering.reading import text_of
from tests.tracking.registry import holdout
from tests.workflows.team import (
    DEPUTY,
    FAILING,
    GATES,
    OWNER,
    RISK,
    TEAM,
    against_champion,
    approve,
    approved,
    asking,
    by_link,
    holder,
    made,
    refusal,
    reported,
    set_policy,
    settings,
    settings_file,
    sign,
    status,
    under_policy,
    without_printing,
)

pytestmark = pytest.mark.xdist_group("mlflow")


@pytest.fixture
def store(folder_store):
    return folder_store


def test_a_policy_is_set_shown_and_kept_with_every_earlier_one(store, monkeypatch):
    assert "has no policy" in reportgen("policy", store.name).said
    assert (api.policy(store.name), store.own_runs()) == (None, [])
    for who, beta in [("the-lead", 2), ("a-colleague", 3), ("a-pipeline", 3)]:
        monkeypatch.setenv("GITHUB_TRIGGERING_ACTOR", who)
        outcome = reportgen("policy", store.name, "-c", settings_file(beta=beta), "--reason", f"Beta {beta}")
    assert "is unchanged" in outcome.said
    shown = json.loads(reportgen("policy", store.name, "--json").stdout)
    told = [(each["by"], each["reason"], each["settings"]["beta"]) for each in (*shown["earlier"], shown)]
    assert told == [("the-lead", "Beta 2", 2), ("a-colleague", "Beta 3", 3)]
    Path("shown.yaml").write_text(reportgen("policy", store.name).stdout)
    assert load_settings("shown.yaml", {}) == load_settings("settings.yaml", {})


def test_what_cannot_be_a_policy_changes_nothing(store):
    for arguments, says in [
        ([store.name, "-c", settings_file()], "--reason"),
        ([store.name, "--reason", "Why"], "-c FILE"),
        ([store.name, "-c", settings_file("p.yaml", data={"predict": True}), "--reason", "Why"], "--predict"),
        ([store.name, "-c", settings_file("e.yaml", email={"to": ["a b"]}), "--reason", "Why"], "address"),
        (["typo", "-c", settings_file(), "--reason", "Why"], "no registered model"),
        ([f"models:/{store.name}/1"], "name alone"),
    ]:
        outcome = reportgen("policy", *arguments)
        assert (outcome.code, says in outcome.said, store.own_runs()) == (2, True, [])


def test_commands_start_from_the_policy_with_its_logo_and_templates_unless_given_settings(store):
    Path("own").mkdir()
    Path("own/report.html").write_text('<html lang="en">Our look {{ report.logo[:14] }} {{ report.verdict }}')
    Path("own/holdout.csv").write_text("no table is stored")
    Image.new("RGB", (9, 3)).save("own/logo.png")
    found = set_policy(store, report={"templates": "own", "logo": "own/logo.png"}, model={"version": 7})
    shutil.rmtree("own")
    assert (found.templates, found.has_logo) == (["report.html"], True)
    uri, other = store.logged(), store.logged(holdout(3))
    assert reportgen("run", uri, "--format=html", "--attach").code == 0
    assert Path("report/report.html").read_text().endswith("Our look data:image/png pass")
    assert "Our look" in (api.render("report", "again", formats="html") / "report.html").read_text()
    holdout().to_csv("p.csv", index=False)
    assert api.evaluate("p.csv", model=uri, label="y", score="p").verdict == "pass"
    assert [each.name for each in api.compare([uri, other]).gates] == ["ranks"]
    assert api.evaluate(uri, {}).verdict == "not_assessed"
    said = reportgen("sync", store.name, "-o", "all").said
    assert ("1: pass (already attached)" in said, "2: pass (attached)" in said) == (True, True), said


BINARY = holdout().assign(w=lambda rows: 1 + rows.y, day="2026-01-01", other=lambda rows: rows.p / 2)
CATCHES = {"gates": {"catches": {"metric": "recall", "at_least": 0.1}}}
BY_REGION = {"gates": {"each": {"metric": "recall", "slice": "region", "at_least": 0.1}}}
REGION = {"slices": {"region": {"column": "region"}}}


def missed(policy, used, rows=BINARY, released=False):
    columns = {"label": "y", "score": "p"} if rows is BINARY else {"label": "y", "predicted": "p"}
    report = api.evaluate(rows, used | {"data": columns | used.get("data", {})})
    outline = ReportSummary.of(report.model_copy(update={"as_given": None}) if released else report)
    return [line.partition(":")[0] for line in ModelRules().missed_keys(outline, load_settings(policy, {}))]


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(
    ("policy", "used", "key"),
    [
        ({}, {"beta": 20}, "beta"),
        ({"beta": 2}, {}, "beta"),
        ({}, {"data": {"weight": "w"}}, "data.weight"),
        ({"data": {"cluster": "region"}}, {}, "data.cluster"),
        ({}, {"data": {"positive": 0}}, "data.positive"),
        ({"data": {"positive": 0}}, {}, "data.positive"),
        ({}, {"data": {"ignore_labels": [9]}}, "data.ignore_labels"),
        ({}, {"data": {"missing": "drop"}}, "data.missing"),
        ({}, {"data": {"direction": "lower"}}, "data.direction"),
        ({"data": {"score": "other"}}, {}, "data.score"),
        ({}, {"thresholds": [0.2]}, "thresholds"),
        ({}, {"operating": "0.1"}, "thresholds"),
        ({"thresholds": {"a": 0.3, "b": 0.6}}, {"thresholds": {"b": 0.6, "a": 0.3}}, "thresholds"),
        ({"tuning": {"source": "t.csv"}}, {}, "tuning"),
        (BY_REGION | REGION, BY_REGION | {"slices": {"region": {"column": "day"}}}, "slices.region"),
        ({"champion": {"score": "other"}}, {}, "champion"),
        (CATCHES, {}, "gates"),
    ],
)
def test_a_setting_that_can_move_a_gated_figure_must_be_the_same(policy, used, key, released):
    assert missed(policy, used, released=released) == [key]


def test_a_tolerance_must_be_the_same_and_so_must_a_key_that_is_added_later():
    amounts = holdout().assign(y=lambda rows: rows.p * 9 + rows.y)
    policy = {"task": "regression", "tolerance": 5}
    assert missed(policy, policy | {"tolerance": "5%"}, amounts) == ["tolerance"]
    assert missed(policy, policy | {"tolerance": "5.0"}, amounts) == []
    outline = ReportSummary.of(api.evaluate(BINARY, label="y", score="p")).model_dump(mode="json")
    outline["settings"]["data"]["later_key"] = 1
    (line,) = ModelRules().missed_keys(ReportSummary.model_validate(outline), load_settings({}, {}))
    assert line.startswith("data.later_key")


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(
    ("policy", "used"),
    [
        ({}, {"data": {"id": "case", "date": "day", "description": "May"}, "report": {"title": "Other"}}),
        ({"data": {"source": "elsewhere.csv", "positive": "TRUE"}, "model": {"name": "Other"}}, {}),
        ({}, {"thresholds": {"usual": 0.5, "strict": 0.9}, "data": {"positive": 1}, "task": "binary"}),
        (CATCHES, {"gates": CATCHES["gates"] | GATES, "explore": ["region"]} | REGION),
        ({"report": {"signers": ["Legal"]}} | REGION, {}),
    ],
)
def test_places_wording_people_and_what_is_inferred_may_differ(policy, used, released):
    assert missed(policy, used, released=released) == []


def test_a_logged_positive_class_is_inferred_and_one_from_a_flag_is_not(store):
    set_policy(store)
    rows, run_id = holdout(), store.run()
    api.log_predictions(rows.y, 1 - rows.p, positive=0, run_id=run_id)
    under_policy(uri := store.register(run_id))
    approve(uri)
    assert api.promote(uri).version == "1"
    uri = store.logged()
    report = api.evaluate(rows.assign(p=1 - rows.p), model=uri, label="y", score="p", positive=0)
    api.attach(api.render(report, "flagged", formats="json"))
    assert "data.positive" in sign(uri, "Risk").said


def test_a_report_that_misses_the_policy_is_refused_early_and_can_be_rejected(store, mailbox, monkeypatch):
    without_printing(monkeypatch)
    set_policy(store, **asking())
    folder = made(uri := store.logged(), "pdf", beta=20, gates={})
    assert "beta: the report has" in reportgen("attach", folder).said
    for place in (uri, folder):
        for outcome in (
            reportgen("send", place),
            reportgen("send", place, "--to", RISK),
            sign(place, "Risk"),
        ):
            told = ("beta:", 'no gate "ranks"', f"reportgen run {uri} --attach")
            assert (outcome.code, all(each in outcome.said for each in told)) == (2, True), outcome.said
    assert ("Sign-off: rejected" in sign(uri, "Risk", "reject").said, mailbox.mails) == (True, [])


def test_promote_checks_the_policy_and_then_the_file(store):
    uri = approved(store.logged(), beta=20)
    assert "beta: the report has" in refusal(store, uri, "-c", settings_file(beta=1))
    set_policy(store)
    assert "does not meet the model's policy" in refusal(store, uri, "-c", settings_file(beta=20))
    set_policy(store, beta=20, signers=["Risk", "Legal"])
    assert (status(uri)["waiting_for"], store.tags()["reportgen.signoff"]) == (["Legal"], "pending")
    sign(uri, "Legal")
    assert api.promote(uri).version == "1"


def test_promote_refuses_if_the_policy_cannot_be_read(store):
    set_policy(store)
    uri, (run_id,) = approved(store.logged()), store.own_runs()
    store.client.delete_run(run_id)
    assert f"mlflow runs restore --run-id {run_id}" in refusal(store, uri)
    store.client.restore_run(run_id)
    (name,) = [name for name in store.files(run_id, "reportgen/records") if "_policy_" in name]
    store.client.log_text(run_id, "{}", f"reportgen/records/{name}")
    assert ("is damaged" in refusal(store, uri), reportgen("run", uri).code) == (True, 2)
    set_policy(store)
    assert api.promote(uri).version == "1"


def test_roles_that_were_sent_stay_and_cannot_be_typed_until_a_policy_sheds_them(store, mailbox, monkeypatch):
    without_printing(monkeypatch)
    reported(uri := store.logged(), formats="pdf", **asking())
    api.send(uri)
    plain = ["--report", under_policy(uri), "--note", "No criteria"]
    assert "personal link" in sign(uri, "Risk", "approve", *plain).said
    by_link(uri, "Owner", OWNER, report_id=status(uri)["id"])
    file = settings_file(**asking(approvers={"Owner": [OWNER]}))
    outcome = reportgen("policy", store.name, "-c", file, "--reason", "Risk now audits afterwards")
    assert ('No longer required: "Risk"' in outcome.said, mailbox.recipients[-2:]) == (
        True,
        [[RISK], [DEPUTY]],
    )
    assert "Risk now audits afterwards" in mailbox.to(RISK)[-1].get_content()
    assert api.promote(uri).version == "1"


def test_a_rejection_outlasts_its_role_and_its_author_is_still_asked(store, mailbox, monkeypatch):
    without_printing(monkeypatch)
    set_policy(store, **asking())
    first = under_policy(uri := store.logged(), "pdf")
    api.send(uri)
    by_link(uri, "Risk", RISK, "reject", note="It misses too much abroad.")
    with pytest.warns(UserWarning, match="No longer required|Mailed"):
        set_policy(store, **asking(approvers={"Owner": [OWNER]}), title="Second try")
    second = under_policy(uri, "pdf")
    assert (first != second, api.send(uri)) == (True, [OWNER, RISK, TEAM])
    for mail in (mailbox.to(address)[-1] for address in (OWNER, RISK, TEAM)):
        text = mail.get_body("plain").get_content()
        assert text.startswith("You are asked to approve")
        assert ("rejected an earlier report" in text, "too much abroad" in text, second in text) == (
            True,
        ) * 3
        assert "Rejected" not in mail["Subject"]
    assert api.send(uri, again=True) == [OWNER, RISK]
    by_link(uri, "Owner", OWNER, report_id=second)
    assert "It was rejected" in refusal(store, uri)
    by_link(uri, "Risk", RISK, report_id=second)
    assert api.promote(uri).report == second


def test_an_approval_from_an_address_that_no_policy_named_fills_no_role(store):
    reported(uri := store.logged(), **asking(approvers={"Risk": ["author@example.com"]}))
    by_link(uri, "Risk", "author@example.com")
    set_policy(store, **asking(approvers={"Risk": [RISK]}))
    assert 'sign-off of "Risk"' in refusal(store, uri)


def test_with_no_policy_a_version_needs_the_roles_that_approved_the_champion(store, mailbox, monkeypatch):
    without_printing(monkeypatch)
    reported(first := store.logged(), **asking(approvers={"Risk": [RISK]}))
    by_link(first, "Risk", RISK)
    api.promote(first)
    reported(second := store.logged(), formats="pdf", signers=["Owner"])
    sign(second, "Owner")
    assert 'Version 1, which it would replace, was approved by "Risk"' in refusal(store, second)
    assert (status(second)["waiting_for"], "personal link" in sign(second, "Risk").said) == (["Risk"], True)
    assert api.send(second, sender="models@example.com") == [RISK]
    by_link(second, "Risk", RISK)
    assert api.promote(second).replaced == "1"


def test_gates_against_no_champion_are_waived_and_shown_until_one_appears(store):
    with pytest.warns(UserWarning, match="of its own model"):
        set_policy(store, **against_champion(replace(store, name="its-former-name"), "production"))
    first, second = store.logged(), store.logged(holdout(3))
    store.alias("challenger", 2)
    assert "waived       better" in reportgen("run", first, "--format=json").said
    page = text_of(Renderer(open_bundle(Path("report")).report).html(), "decision")
    assert ("Waived" in page, "No other version was in use" in page) == (True, True)
    for uri in (first, second):
        under_policy(uri)
        approve(uri)
    assert api.promote(first).alias == "production"
    assert [(each.live, each.aliases) for each in api.status(store.name)] == [
        (True, ["production"]),
        (False, ["challenger"]),
    ]
    outcome = reportgen("promote", second)
    assert (outcome.code, f"have it signed: reportgen run {second} --attach" in outcome.said) == (5, True)
    approve(second, "--report", under_policy(second))
    assert api.promote(second).replaced == "1"


def test_the_champions_alias_must_be_the_policys(store):
    store.logged(holdout(3)), store.logged(holdout(0))
    store.alias("champion", 1), store.alias("weak", 2)
    set_policy(store, **against_champion(store))
    uri = store.logged()
    assert (
        "champion.source"
        in sign(uri, "Risk", "approve", "--report", under_policy(uri, champion=store.alias("weak", 2))).said
    )


def test_a_champion_that_appeared_after_a_report_by_sync_is_not_replaced(store, monkeypatch):
    without_printing(monkeypatch)
    first, second = store.logged(), store.logged()
    assert reportgen("sync", store.name, "-c", settings_file(**against_champion(store))).code == 0
    approve(first), approve(second)
    api.promote(first)
    assert "with no version, but version 1 holds" in refusal(store, second)
    assert api.promote(second, alias="staging").alias == "staging"


def test_going_back_is_judged_by_what_was_approved_and_a_lapse_needs_a_reason(store, monkeypatch):
    reported(first := store.logged())
    approve(first, "--review-by", date.today())
    api.promote(first)
    set_policy(store, gates=FAILING, signers=["Owner", "Risk", "Legal"])
    assert (status(first)["signoff"], reportgen("status", store.name, "--check").code) == ("approved", 0)
    under_policy(second := store.logged())
    for role in ("Owner", "Risk", "Legal"):
        sign(second, role, "approve", "--note", "A pilot")
    api.promote(second)
    assert api.promote(first, settings=settings(beta=3)).replaced == "2"
    api.promote(second)
    monkeypatch.setattr(clock, "today", lambda: date.today() + timedelta(days=2))
    assert "say why with --reason" in refusal(store, first)
    assert reportgen("promote", first, "--reason", "Version 2 is down").code == 0
    assert (holder(store), store.records("promoted_done")[-1]["reason"]) == (1, "Version 2 is down")
    sign(second, "Legal", "reject")
    assert "It was rejected" in refusal(store, second, "--reason", "No reason lifts a rejection")


def test_a_policy_that_names_columns_is_told_that_logged_predictions_have_their_own(store):
    for data, is_told in [({"label": "is_fraud", "score": "p_fraud"}, True), ({"label": "label"}, False)]:
        outcome = reportgen("policy", store.name, "-c", settings_file(data=data), "--reason", "Why")
        assert (outcome.code, "every version's table must have" in outcome.said) == (0, is_told)
