"""`status` without a name: every model, and the inventory that it writes. The models are synthetic."""

import csv
import json
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from pypdf import PdfReader

import reportgen as api
from reportgen.approval import clock
from tests.chromium import FAULTS
from tests.command.running import reportgen
from tests.rendering.reading import text_of
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")
FORMULA = '=HYPERLINK("http://example.com","<b>x</b>")'


def model(registry, name):
    registry.client.create_registered_model(name)
    return replace(registry, name=name)


def live(registry, *terms, **options):
    team.reported(uri := registry.logged(), **options)
    team.approve(uri, *terms)
    api.promote(uri)


def rows_in(folder):
    with Path(folder, "inventory.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["model"]: row for row in csv.DictReader(file)}


def test_the_inventory_puts_what_needs_attention_first_in_every_format(folder_store, monkeypatch, page):
    today = datetime.now(UTC).date()
    sound, lapsed, by_hand, lost = (
        model(folder_store, name) for name in ("a-sound", "b-lapsed", "z-hand", "lost")
    )
    described = {"model": {"owner": FORMULA, "risk_tier": "High"}}
    team.set_policy(sound, **described)
    live(sound, "--condition", "Cards only", "--condition", "-2+3 \uf0b7", "--review-by", "2099-01-01")
    team.reported(sound.logged())
    live(lapsed, "--review-by", today, "--note", "A pilot", gates=team.FAILING, model={"risk_tier": "Low"})
    by_hand.logged(), by_hand.alias("champion", 1)
    live(lost)
    lost.client.delete_run(lost.own_runs()[0])
    monkeypatch.setattr(clock, "today", lambda: today + timedelta(days=1))

    outcome = reportgen("status", "-o", "out")
    order = ["z-hand", "lost", "b-lapsed", "a-sound", folder_store.name]
    assert (outcome.code, "Read 5 of 5 models" in outcome.said) == (0, True)
    assert [line.split()[0] for line in outcome.stdout.splitlines()[2:] if line[0] != " "] == order
    rows = rows_in("out")
    assert [(name, row["attention"]) for name, row in rows.items()] == list(
        zip(order, ["unapproved", "unreadable", "overdue", "", ""], strict=True)
    )
    expected = {
        "owner": f"'{FORMULA}",
        "risk_tier": "High",
        "live_version": "1",
        "approved_by": "The Owner (Owner)\nThe Risk (Risk)",
        "approved_on": str(today),
        "waiver": "no",
        "conditions": "Cards only\n'-2+3 \uf0b7",
        "review_by": "2099-01-01",
        "newest_version": "2",
        "newest_status": "awaiting",
        "waiting_for": "Owner\nRisk",
    }
    assert {key: rows["a-sound"][key] for key in expected} == expected
    assert (rows["b-lapsed"]["risk_tier"], rows["b-lapsed"]["waiver"]) == ("Low", "yes")
    html = Path("out/inventory.html").read_text(encoding="utf-8")
    pdf = " ".join(" ".join(each.extract_text() for each in PdfReader("out/inventory.pdf").pages).split())
    for text in (text_of(html), pdf):
        assert sorted(order, key=text.index) == order
        for words in ("3 of 5 models need attention", f"As of {today.day} ", "with a waiver", "Cards only"):
            assert words in text
    assert (FORMULA in text_of(html), lost.own_runs()[0] in html) == (True, False)
    for width in (320, 820, 1366):
        page.set_viewport_size({"width": width, "height": 700})
        page.set_content(html)
        assert page.evaluate(FAULTS) == []

    listed = json.loads(reportgen("status", "--json").stdout)
    assert [(each["model"], each["version"], each["live"]) for each in listed[:3]] == [
        ("a-sound", "1", True),
        ("a-sound", "2", False),
        ("b-lapsed", "1", True),
    ]
    assert [each.model_dump(mode="json") for each in api.status()] == listed
    checked = reportgen("status", "--check")
    assert (checked.code, "Version 1 of z-hand holds champion" in checked.said) == (5, True)


def test_one_model_in_chinese_with_a_review_that_is_near(folder_store, monkeypatch):
    team.without_printing(monkeypatch)
    monkeypatch.setattr("reportgen.rendering.inventory.inventory_pdf", lambda *_about: b"%PDF")
    live(folder_store, "--review-by", date.today() + timedelta(days=20))
    uri = folder_store.logged()
    assert [each.stage for each in api.status(uri, output="out", language="zh")] == ["no_report"]
    assert rows_in("out")[folder_store.name]["attention"] == "review_due"
    assert "该模型需要关注" in Path("out/inventory.html").read_text(encoding="utf-8")
    assert reportgen("status", "--check").code == 0


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["-o", "file"], "is a file"),
        (["-o", "out", "--language", "xx"], "no catalogue"),
        (["--language", "zh"], "-o DIR"),
        ([""], "name is empty"),
        (["absent", "-o", "out"], "no registered model"),
    ],
)
def test_a_bad_request_writes_nothing(folder_store, flags, said):
    Path("file").write_text("")
    outcome = reportgen("status", *flags)
    assert (outcome.code, said in outcome.said, Path("out").exists()) == (2, True, False)


def test_it_only_reads_costs_little_a_model_and_passes_over_one_that_is_denied(server, behind, monkeypatch):
    team.without_printing(monkeypatch)
    names = [f"{server.name}-{number}" for number in range(2)]
    readable, denied = (model(server, name) for name in names)
    for each in (readable, denied):
        live(each)
    for _ in range(5):
        readable.register(None, "s3://bucket/model")
    sent, secret = [], denied.own_runs()[0]

    def rule(request, onward):
        sent.append(request)
        if secret in str(request.fields):
            return 403, b'{"error_code": "PERMISSION_DENIED", "message": "Permission denied"}'
        # The server also holds the models of other tests.
        if request.path.endswith("registered-models/search"):
            request = replace(request, query=request.query | {"filter": f"name LIKE '{server.name}-%'"})
        return onward(request)

    behind(rule)
    outcome = reportgen("status")
    assert (outcome.code, f"{denied.name} cannot be read. MLflow at" in outcome.said) == (0, True)
    first, second = (line for line in outcome.stdout.splitlines()[2:] if line[0] != " ")
    assert (first.split()[0], "Cannot be read" in first, "Live and approved" in second) == (
        names[1],
        True,
        True,
    )
    # Five of these verify the files of the live version.
    assert len(sent) <= 20
    assert reportgen("status", "--check").code == 5
    with pytest.warns(UserWarning, match="cannot be read"):
        assert {each.model for each in api.status()} == {readable.name}
    assert {each.method for each in sent} == {"GET"}


@pytest.fixture
def unprinted(folder_store, monkeypatch):
    team.without_printing(monkeypatch)
    monkeypatch.setattr("reportgen.rendering.inventory.inventory_pdf", lambda *_about: b"%PDF")
    return folder_store


def written(*target):
    assert reportgen("status", *target, "-o", "out").code == 0
    return text_of(Path("out/inventory.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["inventory.csv", "inventory.pdf", "inventory.html"])
def test_it_replaces_only_an_inventory_that_it_wrote_and_nobody_edited(unprinted, name):
    unprinted.client.delete_registered_model(unprinted.name)
    Path(name).write_text("Our own list")
    outcome = reportgen("status", "-o", ".")
    assert (outcome.code, f"{name} is not as reportgen wrote it" in outcome.said) == (2, True)
    assert [each.read_text() for each in Path().glob("inventory.*")] == ["Our own list"]
    assert "No model is registered yet" in written()
    written()
    Path("out", name).write_bytes(edited := b"Checked. " + Path("out", name).read_bytes())
    assert (reportgen("status", "-o", "out").code, Path("out", name).read_bytes()) == (2, edited)


def test_a_damaged_policy_does_not_make_a_live_model_look_retired(unprinted):
    team.set_policy(unprinted, **team.against_champion(unprinted, "production"))
    team.under_policy(uri := unprinted.logged())
    team.approve(uri)
    api.promote(uri)
    files = unprinted.client.get_run(unprinted.own_runs()[0]).info.artifact_uri.removeprefix("file://")
    [policy] = Path(files).rglob("*policy*")
    policy.write_text("damaged")
    text = written()
    assert rows_in("out")[unprinted.name]["attention"] == "unreadable"
    assert ("unknown whether it is live" in text, "not live" in text) == (True, False)


def test_a_live_version_whose_report_is_damaged_needs_attention(unprinted):
    live(unprinted)
    for run in (unprinted.own_runs()[0], unprinted.client.get_model_version(unprinted.name, "1").run_id):
        files = unprinted.client.get_run(run).info.artifact_uri.removeprefix("file://")
        for report in Path(files).rglob("report.json"):
            report.write_text("damaged")
    written()
    assert rows_in("out")[unprinted.name]["attention"] == "unreadable"


def test_the_inventory_passes_nothing_off_as_better_than_it_is(unprinted):
    live(unprinted, "--note", "A pilot", gates=team.FAILING)
    team.reported(f"models:/{unprinted.name}/1", gates=team.FAILING, title="Again")
    other = model(unprinted, "other")
    team.reported(rejected := other.logged())
    team.sign(rejected, "Risk", "reject", "--note", "Too soon")
    other.alias("production", 1)
    team.reported(other.logged(), gates={}, signers=())
    text = written()
    for words in (
        *("Criteria not met", "A newer, unsigned report fails its criteria.", "New versions 0"),
        *("Its report is an evaluation", "“production”, but is not cleared for it."),
    ):
        assert words in text
    alone = written(unprinted.name)
    assert ("This model is live" in alone, "Every live" in alone) == (True, False)
