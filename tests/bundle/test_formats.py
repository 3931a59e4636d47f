"""What becomes of the Word, Markdown and JUnit files, and of a reference.docx, in a bundle's life."""

import json
import shutil
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import docx
import pytest
from docx.shared import Pt, RGBColor

import reportgen as api
from reportgen.bundle.folder import open_bundle
from reportgen.rendering.renderer import Renderer
from reportgen.rendering.templating.own_templates import OwnTemplates
from tests.command.running import contents, reportgen
from tests.workflows.team import approve, settings, sign, without_printing

NEW = {"report.docx", "report.md", "report.junit.xml"}
# Without scores or slices a report has no charts, and is quick to write.
QUICK = ("--label=y", "--predicted=said")


@pytest.fixture
def written():
    Path("p.csv").write_text("y,said\n" + "1,1\n0,0\n0,1\n1,1\n" * 20)
    assert reportgen("run", "p.csv", *QUICK, "--format=docx,md,junit").code == 0
    return Path("report")


@pytest.fixture
def company():
    """A templates folder whose reference.docx has styles, and much that must not be copied."""
    file = docx.Document()
    file.add_paragraph("Private words")
    file.sections[0].header.paragraphs[0].text = "Private head"
    file.core_properties.author = "Private author"
    file.styles["Normal"].font.name = "Georgia"
    font = file.styles["Heading 1"].font
    font.size, font.color.rgb = Pt(21), RGBColor(0xAA, 0x00, 0x55)
    Path("company").mkdir()
    file.save("company/reference.docx")
    return Path("company")


def test_each_is_made_only_if_asked_for_and_is_verified(written, master):
    assert not NEW & set(master.files)
    assert set(json.loads((written / "manifest.json").read_text())["files"]) >= NEW
    for name in NEW:
        assert reportgen("verify", written / name).code == 0
        copy = shutil.copytree(written, f"with-{name}")
        Path(copy, name).write_text("changed")
        assert f"{name} has changed" in reportgen("verify", copy).said


def test_render_keeps_them_unless_it_is_given_formats(written, monkeypatch):
    without_printing(monkeypatch)
    assert reportgen("render", written, "--language=zh").code == 0
    assert set(contents(written)) >= NEW | {"report.pdf"}
    assert "报告" in (written / "report.md").read_text(encoding="utf-8")
    assert reportgen("render", written, "--format=md").code == 0
    assert set(contents(written)) == {"report.md", "report.json", "metrics.csv", "manifest.json"}


def test_an_edited_word_file_is_never_overwritten_and_can_be_restored(written):
    original = (path := written / "report.docx").read_bytes()
    path.write_bytes(b"The committee's comments")
    for command in (("render", written, "--format=md"), ("run", "p.csv", *QUICK)):
        outcome = reportgen(*command)
        assert (outcome.code, "has been edited" in outcome.said) == (2, True)
    assert "under another name" in reportgen("verify", written).said
    path.rename("comments.docx")
    assert reportgen("render", written, "--format=docx").code == 0
    assert path.read_bytes() == original


def test_signing_covers_them_and_leaves_them_as_they_were(written):
    before = contents(written)
    assert sign(written, "Owner", "approve", "--note=No criteria yet").code == 0
    after = contents(written)
    assert all(after[name] == before[name] for name in NEW)
    assert set(json.loads(after["signoffs.json"])[0]["files"]) >= NEW
    assert reportgen("verify", written).code == 0
    assert reportgen("render", written, "--format=md").code == 2


def test_compare_and_recheck_make_them(written):
    Path("q.csv").write_text("y,said\n" + "1,1\n0,1\n0,1\n1,0\n" * 20)
    for command in (("compare", "p.csv", "q.csv", *QUICK), ("recheck", written, "q.csv")):
        outcome = reportgen(*command, "--format=docx,md,junit", "-o", command[0])
        assert set(contents(Path(command[0]))) >= NEW, outcome.said


@pytest.mark.xdist_group("mlflow")
def test_they_are_attached_and_a_policy_keeps_the_styles_alone(store, company):
    chosen = settings()
    chosen["report"]["templates"] = str(company.resolve())
    api.policy(store.name, chosen, reason="As agreed")
    shutil.rmtree(company)
    folder = api.render(api.evaluate(uri := store.logged()), "made", formats="docx,md,junit")
    assert docx.Document(str(folder / "report.docx")).styles["Normal"].font.name == "Georgia"
    api.attach(folder)
    approve(uri)
    assert reportgen("verify", uri).code == 0
    fetched = contents(api.render(uri, "fetched", formats="md"))
    assert all(fetched[name] == contents(folder)[name] for name in NEW)


def test_a_reference_file_gives_its_styles_and_nothing_else(written, company):
    api.render(written, formats="docx", templates=company)
    word = (written / "report.docx").read_bytes()
    styles = docx.Document(BytesIO(word)).styles
    heading = styles["Heading 1"]
    assert (heading.font.size.pt, str(heading.font.color.rgb)) == (21, "AA0055")
    # The heading's typeface is its theme's, and the body's its own.
    assert (heading.font.name, styles["Normal"].font.name) == ("Calibri", "Georgia")
    assert heading.element.pPr.outlineLvl.val == 0
    archive = ZipFile(BytesIO(word))
    assert not any(
        b"Private" in each for each in (*map(archive.read, archive.namelist()), *contents(written).values())
    )
    shutil.rmtree(company)
    assert (api.render(written, "again", formats="docx") / "report.docx").read_bytes() == word


def zipped(styles):
    with ZipFile(content := BytesIO(), "w") as archive:
        archive.writestr("word/styles.xml", styles)
    return content.getvalue()


STYLES = '<styles xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main">{}</styles>'
BAD = {
    "no archive": b"Not Word",
    "no styles": zipped("<other/>"),
    "cut short": zipped("<styles"),
    "entities": zipped('<!DOCTYPE s [<!ENTITY e SYSTEM "p.csv">]>' + STYLES.format("&e;")),
    "too large": zipped(STYLES.format(" " * 5_000_000)),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_reference_file_gets_one_message(bare, fault):
    Path("bad").mkdir()
    Path("bad/reference.docx").write_bytes(BAD[fault])
    before = contents(bare)
    outcome = reportgen("render", bare, "--format=docx", "--templates=bad")
    assert (outcome.code, contents(bare)) == (2, before)
    assert "reference.docx: not a Word file" in outcome.said


def test_stored_styles_are_filtered_again(written):
    style = '<w:style><w:name w:val="normal"/><w:rPr><w:vanish/><w:i>Private</w:i></w:rPr></w:style>'
    stored = STYLES.replace("xmlns=", "xmlns:w=").replace("styles", "w:styles").format(style)
    templates = OwnTemplates({"reference.docx.styles.xml": stored})
    word = Renderer(open_bundle(written).report, templates=templates).word()
    font = docx.Document(BytesIO(word)).styles["Normal"].font
    assert (font.italic, font.hidden) == (True, None)
    assert b"Private" not in ZipFile(BytesIO(word)).read("word/styles.xml")
