"""One view of where versions stand, as `status`, the index of `sync` and MLflow's description show it."""

import re
from datetime import date, timedelta
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import reportgen as api
from reportgen.approval import clock
from reportgen.language import Language
from reportgen.tracking.account.descriptions import descriptions_of
from reportgen.tracking.records.description_block import linked_places, with_our_lines, without_our_lines
from reportgen.tracking.uris import resolve
from tests.command.running import reportgen
from tests.rendering.reading import text_of
from tests.tracking.registry import holdout
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")
LINK = "#/experiments/1/runs/abc/artifacts/reportgen/0123/report.html"
PLACE = "runs:/abc/reportgen/0123"


@pytest.fixture
def registry(folder_store, monkeypatch):
    team.without_printing(monkeypatch)
    return folder_store


def description(registry, number=1):
    """Return the description as a reader of Markdown sees it."""
    return text_of(MarkdownIt("commonmark").render(registry.version(number).description))


def test_the_terminal_the_index_and_the_description_say_the_same(registry, monkeypatch):
    day = date.today() + timedelta(days=5)
    team.reported(live := registry.logged(), gates=team.FAILING, formats="html,pdf")
    team.approve(live, "--note", "A pilot", "--condition", "Norway only", "--review-by", day)
    api.promote(live)
    rows = holdout(0, seed=1).rename(columns={"y": "label", "p": "score_1"})
    api.attach(api.render(api.recheck(live, rows), "recheck", formats="json"))
    team.reported(rejected := registry.logged())
    team.sign(rejected, "Risk", "reject", "--note", "Too soon")
    team.reported(awaited := registry.logged())
    team.sign(awaited, "Owner")
    monkeypatch.setattr(clock, "today", lambda: day + timedelta(days=1))
    assert reportgen("sync", registry.name).code == 0

    index, long = Path("report/index.html").read_text(encoding="utf-8"), Language().date
    said = {
        1: [
            *("Live, failed its recheck", f"Its review was due by {long(day)}.", "Condition: Norway only"),
            "The Risk (Risk) approved it with a waiver on",
        ],
        2: ["Rejected", "The Risk (Risk) rejected it on", "The reason: “Too soon”"],
        3: ["Not yet approved", "It awaits the sign-off of Risk.", "The Owner (Owner) approved it on"],
    }
    for number, sentences in said.items():
        terminal = reportgen("status", f"models:/{registry.name}/{number}").stdout
        for shown in (terminal, description(registry, number), text_of(index)):
            assert [each for each in sentences if each not in shown] == []
        assert (
            description(registry, number)
            .lower()
            .replace("partly ", "")
            .startswith(f"{sentences[0]} signed report".lower())
        )
    assert f"{long(clock.today())} {registry.name} Version 1 is live" in text_of(index)
    assert "status approved" not in index
    links = re.findall(r'href="([^"]+)"[^>]*>(?:Signed|Partly signed) report', index)
    assert [Path("report", each).name for each in links] == ["report-signed.pdf", *["report-signed.html"] * 2]
    assert all(Path("report", each).is_file() for each in links)


def test_a_signed_version_without_a_pdf_opens_with_its_decisions(folder_store):
    team.approved(folder_store.logged(), formats="html")
    assert reportgen("sync", folder_store.name).code == 0
    first = re.search(r'<a href="([^"]+)"', Path("report/index.html").read_text(encoding="utf-8"))[1]
    page = text_of(Path("report", first).read_text(encoding="utf-8"))
    assert ("has been approved" in page, "Yet to sign" in page) == (True, False)


def test_once_a_newer_report_is_out_its_roles_are_awaited(registry, mailbox):
    older = team.reported(uri := registry.logged(), **team.asking())
    team.by_link(uri, "Risk", team.RISK)
    assert team.status(uri)["waiting_for"] == ["Owner"]
    newer = team.reported(uri, title="Second", formats="pdf", **team.asking())
    assert reportgen("send", uri, "--report", newer).code == 0
    assert (team.status(uri)["id"], team.status(uri)["waiting_for"]) == (older, ["Owner", "Risk"])
    assert f'"Owner", "Risk" on the newer report {newer}' in team.refusal(registry, uri)
    for shown in (reportgen("status", uri).stdout, description(registry)):
        assert "A newer report awaits the sign-off of Owner and Risk." in shown


def test_a_promotion_mends_the_descriptions_of_the_versions_that_it_affects(registry):
    team.set_policy(registry, **team.against_champion(registry))
    for _ in range(3):
        team.under_policy(uri := registry.logged())
        team.approve(uri)
        if uri.endswith("/1"):
            api.promote(uri)
    assert description(registry, 2).startswith("Approved, may go live")
    api.promote(uri)
    assert [description(registry, number).partition(" Signed")[0] for number in (1, 2, 3)] == [
        "No longer live",
        "Cannot go live",
        "Live and approved",
    ]
    assert [each.stage for each in api.status(registry.name)] == ["former", "blocked", "live"]
    assert team.status(f"models:/{registry.name}/2")["signoff"] == "approved"


def test_damaged_files_block_a_version_in_the_view_as_they_do_in_promote(registry):
    report_id = team.reported(uri := registry.logged())
    team.approve(uri)
    files = registry.client.get_run(registry.version().run_id).info.artifact_uri.removeprefix("file://")
    Path(files, "reportgen", report_id, "metrics.csv").write_text("changed")
    [found] = api.status(uri)
    assert (found.stage, [each.kind for each in found.blockers]) == ("unreadable", ["files"])
    assert found.blockers[0].message in team.refusal(registry, uri)


def test_people_s_words_stay_theirs_and_signers_words_stay_text(registry):
    hostile = "<img src=x> [a](https://example.com) **b** `c` &amp; www.example.com"
    team.reported(uri := registry.logged(description="Trained on *May*."))
    team.sign(uri, "Owner", "approve", "--condition", hostile, by="12. # _The_ owner")
    html = MarkdownIt("commonmark").render(registry.version().description)
    assert (html.count("<a "), "<img" in html, "<ol" in html, "<code" in html) == (1, False, False, False)
    assert hostile in description(registry)
    edited = registry.version().description.replace("\n", "\r\n") + "\r\n\r\nAsk the fraud team."
    registry.client.update_model_version(registry.name, "1", edited)
    team.sign(uri, "Risk")
    assert description(registry).startswith("Trained on May . Ask the fraud team. Approved, may go live")
    own = descriptions_of(registry.client, resolve(registry.client, uri))[1]
    assert own == ("Trained on May.", "Ask the fraud team.")


@pytest.mark.parametrize(
    "own", ["", "Ours", "Ours\n", "\nA\n\n\n    code\n", f"See [this]({LINK})", "x" * 4990]
)
def test_writing_our_lines_again_and_removing_them_leaves_the_description_as_it_was(own):
    lines = ["**Live**", f"[Signed report]({LINK})"]
    written = with_our_lines(own, [PLACE], lines)
    assert (with_our_lines(written, [PLACE], lines), len(written) <= 5_000) == (written, True)
    assert without_our_lines(written) == own
    assert linked_places(written) == ([] if written == own else [PLACE])


def test_an_edited_line_and_a_link_to_an_unknown_report_are_kept():
    written = with_our_lines("", [], ["**Live**", f"[Signed report]({LINK})", "Old"])
    rewritten = with_our_lines(written.replace("**Live**", "**Live** in Norway"), [], ["New"])
    assert (without_our_lines(rewritten), linked_places(rewritten)) == ("**Live** in Norway", [PLACE])
    assert "Old" not in rewritten


def test_a_promotion_mends_a_candidate_that_holds_another_alias(registry):
    team.approved(first := registry.logged())
    team.reported(staged := registry.logged(), signers=["Owner"])
    team.sign(staged, "Owner")
    api.promote(staged, alias="staging")
    api.promote(first)
    assert '"Risk"' in team.refusal(registry, staged)
    assert description(registry, 2).startswith("Not yet approved")
    assert registry.version(2).tags["reportgen.signoff"] == "pending"


def test_a_link_that_a_signer_pastes_is_not_taken_for_an_attached_report(registry):
    team.reported(uri := registry.logged())
    team.approve(uri, "--condition", f"As in [the pilot]({LINK})")
    assert PLACE not in linked_places(registry.version().description)
    assert reportgen("promote", uri).code == 0
    assert description(registry).count("the pilot") == 1


def test_words_typed_right_after_our_comment_are_kept_without_it():
    written = with_our_lines("Ours", [], ["**Live**"]) + " Ask the fraud team."
    assert without_our_lines(written) == "Ours\n\nAsk the fraud team."


def test_a_version_whose_run_is_denied_hides_no_other(server, behind, monkeypatch):
    team.without_printing(monkeypatch)
    team.reported(uri := server.logged(), signers=["Owner"])
    team.sign(uri, "Owner")
    server.register(None, "s3://bucket/model")
    secret = server.version(1).run_id

    def rule(request, onward):
        if secret in str(request.fields):
            return 403, b'{"error_code": "PERMISSION_DENIED", "message": "Permission denied"}'
        return onward(request)

    behind(rule)
    assert [(each.signoff, each.stage) for each in api.status(server.name)] == [
        ("approved", "unreadable"),
        ("unsigned", "no_report"),
    ]
    server.alias("champion", 1)
    reportgen("sync", server.name)
    index = text_of(Path("report/index.html").read_text(encoding="utf-8"))
    assert [each in index for each in ("Version 1 is live", "Cannot be read", "Version 2", "denies")] == [
        *[True] * 3,
        False,
    ]
