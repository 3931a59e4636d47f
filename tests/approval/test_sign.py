import errno
import hashlib
import json
import shutil
from datetime import date, timedelta
from email import message_from_bytes, policy
from pathlib import Path

import pytest
from pypdf import PdfReader

from reportgen import evaluate
from reportgen.approval import clock
from reportgen.bundle.folder import open_bundle, write_bundle
from reportgen.bundle.manifest import digest
from reportgen.rendering import pdf_printer
from reportgen.rendering.renderer import Renderer
from tests.command.running import contents, reportgen
from tests.rendering.reading import stated_hash

pytestmark = pytest.mark.xdist_group("bundles")


def sign(folder, by="A. Owner", role="Model owner", decision="approve", *more):
    return reportgen("signoff", folder, "--by", by, "--role", role, "--decision", decision, *more)


def relist(folder):
    """Update the manifest to match edited files, so that only the sign-offs can reveal the edit."""
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["files"] = {
        name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in manifest["files"]
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_the_signed_copy_shows_the_signer_and_is_what_is_sent(folder):
    before = contents(folder)
    assert reportgen("send", folder, "--dry-run").code == 0
    outcome = sign(folder, role="model OWNER")
    assert (outcome.code, "Yet to sign: Risk" in outcome.said) == (0, True)
    after = contents(folder)
    assert {name for name in after if after[name] != before.get(name)} == {
        "signoffs.json",
        "report-signed.pdf",
        "manifest.json",
    }
    signed = PdfReader(folder / "report-signed.pdf")
    assert "A. Owner" in signed.pages[0].extract_text()
    assert stated_hash(signed) == digest(before["report.json"])
    bundle = open_bundle(folder)
    assert set(bundle.files) == set(after)
    assert bundle.signoffs[0].report_sha256 == hashlib.sha256(before["report.json"]).hexdigest()
    assert reportgen("send", folder, "--dry-run").code == 0
    mail = message_from_bytes((folder / "report-draft.eml").read_bytes(), policy=policy.default)
    assert [part.get_content() for part in mail.iter_attachments()] == [after["report-signed.pdf"]]
    assert "A. Owner" in mail.get_body("plain").get_content()


def test_the_state_follows_each_person_s_latest_decision(bare):
    assert open_bundle(bare).signoff_state == "unsigned"
    for by, role, decision, state in [
        ("A", "Model owner", "approve", "pending"),
        ("B", "Risk", "reject", "rejected"),
        ("C", "Risk", "approve", "rejected"),
        ("B", "Risk", "approve", "approved"),
    ]:
        assert sign(bare, by, role, decision).code == 0
        assert open_bundle(bare).signoff_state == state
    assert [signoff.by for signoff in open_bundle(bare).signoffs] == ["A", "B", "C", "B"]


@pytest.mark.parametrize("signers", [(), ("Risk",)])
def test_other_capitals_name_the_same_person_and_role(predictions, tmp_path, signers):
    report = evaluate(predictions, label="y", score="s", report={"signers": signers})
    write_bundle(report, tmp_path, ())
    sign(tmp_path, "Ann Lee", "Risk", "reject")
    sign(tmp_path, "ann  lee", "RISK", "approve", "--note", "Mended")
    assert open_bundle(tmp_path).signoff_state == "approved"


def test_approving_what_did_not_pass_is_a_waiver_that_needs_a_note(failed_report, tmp_path):
    write_bundle(failed_report, tmp_path, ())
    for note in ([], ["--note", " "]):
        outcome = sign(tmp_path, "A", "Risk", "approve", *note)
        assert (outcome.code, "--note" in outcome.said) == (2, True)
    assert sign(tmp_path, "A", "Risk", "reject").code == 0
    assert "(waiver): Pilot only" in sign(tmp_path, "A", "Risk", "approve", "--note", "Pilot only").said
    assert [signoff.waiver for signoff in open_bundle(tmp_path).signoffs] == [False, True]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [(("A", "Rsik"), '"Risk"'), ((" ",), "--by"), (("A\x1b[2J",), "--by"), (("A", "Risk", "yes"), "approve")],
)
def test_a_mistake_is_not_recorded(bare, arguments, says):
    before = contents(bare)
    outcome = sign(bare, *arguments)
    assert (outcome.code, says in outcome.said, contents(bare)) == (2, True, before)


def test_a_signed_bundle_is_never_replaced(bare, predictions):
    sign(bare)
    before = contents(bare)
    for command in (["run", predictions, "--label", "y", "--score", "s", "-o", bare], ["render", bare]):
        outcome = reportgen(*command)
        assert (outcome.code, "signed" in outcome.said, contents(bare)) == (2, True, before)


@pytest.mark.parametrize(
    "change",
    [
        lambda log: log.reverse(),
        lambda log: log.pop(0),
        lambda log: log.pop(1),
        lambda log: log[1]["signoff"].update(decision="approve"),
        lambda log: log[2]["signoff"].update(at="2020-01-01T00:00:00Z"),
    ],
)
def test_a_changed_record_shows_even_with_a_new_manifest(bare, change):
    for decision in ("approve", "reject", "approve"):
        sign(bare, decision=decision)
    log = json.loads((bare / "signoffs.json").read_bytes())
    change(log)
    (bare / "signoffs.json").write_text(json.dumps(log))
    relist(bare)
    outcome = reportgen("verify", bare)
    assert (outcome.code, "was edited or moved" in outcome.said) == (1, True)


def test_taking_back_the_last_record_shows(bare):
    sign(bare)
    first = (bare / "signoffs.json").read_bytes()
    sign(bare, decision="reject")
    (bare / "signoffs.json").write_bytes(first)
    assert "signoffs.json has changed" in reportgen("verify", bare).said
    (bare / "signoffs.json").unlink()
    assert "signoffs.json is missing" in reportgen("verify", bare).said
    assert reportgen("render", bare).code == 2


@pytest.mark.parametrize("name", ["report.json", "metrics.csv"])
def test_a_sign_off_is_bound_to_the_files(bare, name):
    sign(bare)
    with (bare / name).open("a") as file:
        file.write("\n")
    relist(bare)
    outcome = reportgen("verify", bare)
    assert (outcome.code, f"{name} is not the file" in outcome.said) == (1, True)


def own_look(report, text="Profit: 100"):
    Path("own/translations").mkdir(parents=True)
    Path("own/translations/nb.po").write_text('msgid "Version"\nmsgstr "Versjon"\n')
    Path("own/report.html").write_text('<html lang="nb">{% include "profit.txt" %} {{ signoffs | length }}')
    Path("own/profit.txt").write_text(text)
    return write_bundle(report, Path("report"), ("pdf",), language="nb", templates=Path("own")).folder


def first_page(pdf):
    return PdfReader(pdf).pages[0].extract_text()


def test_what_is_signed_is_what_was_read_whatever_becomes_of_the_templates(report):
    folder = own_look(report)
    Path("own/profit.txt").write_text("Profit: 900")
    outcome = sign(folder, "A. Owner", "Risk", "approve", "--templates", "own")
    assert (outcome.code, "not those of the report" in outcome.said) == (0, True)
    assert first_page(folder / "report-signed.pdf") == "Profit: 100 1"
    shutil.rmtree("own")
    assert (sign(folder).code, first_page(folder / "report-signed.pdf")) == (0, "Profit: 100 2")
    assert reportgen("send", folder, "--dry-run").code == 0
    kept = folder / "report-templates.json"
    kept.write_text(kept.read_text().replace("100", "900"))
    relist(folder)
    assert "report-templates.json is not the file" in reportgen("verify", folder).said


def test_a_bundle_that_only_named_its_templates_does_not_read_them_unasked(report):
    folder = own_look(report, "Edited since")
    (folder / "report-templates.json").unlink()
    manifest = json.loads((folder / "manifest.json").read_bytes())
    del manifest["files"]["report-templates.json"]
    (folder / "manifest.json").write_text(json.dumps(manifest | {"templates": str(Path("own").resolve())}))
    for flags, shown in (([], "A. Owner"), (["--templates", "own"], "Edited since")):
        outcome = sign(folder, "A. Owner", "Risk", "approve", *flags)
        assert (outcome.code, "stand in" in outcome.said) == (0, not flags)
        assert shown in first_page(folder / "report-signed.pdf")


def test_a_character_that_no_font_prints_does_not_stop_a_rejection(folder):
    note = "\uf0b7 Too weak. " + "It misses most of the fraud abroad. " * 8 + "The end."
    assert sign(folder, "A. Owner", "Risk", "reject", "--note", note).code == 0
    page = " ".join(first_page(folder / "report-signed.pdf").split())
    assert ("[U+F0B7] Too weak" in page, "The end." in page) == (True, True)
    assert open_bundle(folder).signoffs[0].note == note


def test_a_decision_is_recorded_though_the_printer_fails_and_no_stale_copy_is_left(folder, monkeypatch):
    sign(folder, "A", "Risk")
    with monkeypatch.context() as hurried:
        hurried.setattr(pdf_printer, "TIME_LIMIT", 0.01)
        outcome = sign(folder, "A", "Risk", "reject")
    assert (outcome.code, "was not finished" in outcome.said, "is recorded" in outcome.said) == (
        1,
        True,
        True,
    )
    assert (open_bundle(folder).signoff_state, (folder / "report-signed.pdf").exists()) == ("rejected", False)
    assert reportgen("render", folder).code == 0
    assert "has been rejected" in first_page(folder / "report-signed.pdf")


def test_a_renewal_keeps_its_conditions_and_dropping_one_is_said(bare, monkeypatch):
    sign(bare, "A", "Risk", "approve", "--condition", "Cards only", "--review-by", date.today())
    monkeypatch.setattr(clock, "today", lambda: date.today() + timedelta(days=2))
    assert "  Condition: Cards only" in sign(bare, "A", "Risk").said
    assert "no longer has the condition: Cards only" in sign(bare, "A", "Risk").said


def test_a_signed_copy_that_is_open_on_windows_leaves_the_bundle_as_it_was(folder, monkeypatch):
    monkeypatch.setattr(Renderer, "pdf", lambda _self, _report, signoffs: signoffs)
    sign(folder)
    before, rename = contents(folder), Path.replace

    def refusing(path, target):
        if folder / "report-signed.pdf" in (path, Path(target)):
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(path, target)

    with monkeypatch.context() as windows:
        windows.setattr(Path, "replace", refusing)
        outcome = sign(folder, "Another", "Risk")
    assert (outcome.code, "is open" in outcome.said, contents(folder)) == (1, True, before)
    assert "Sign-off: approved" in sign(folder, "Another", "Risk").said
