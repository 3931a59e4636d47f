import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfReader

from reportgen import ReportgenError, api
from reportgen.approval.record_types import Policy
from reportgen.bundle.manifest import SIGNED_PDF
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.session import session
from tests.command.running import reportgen
from tests.rendering.reading import text_of
from tests.tracking.registry import holdout
from tests.workflows.team import GATES, set_policy, without_printing

pytestmark = pytest.mark.xdist_group("mlflow")
SECTIONS = [{"title": "Method", "text": "method.md"}, {"title": "Drivers", "figures": ["shap/*.png"]}]


@pytest.fixture
def store(folder_store):
    return folder_store


def team_folder(name, text="We used **trees**.", colour="teal", **report):
    Path(name, "shap").mkdir(parents=True)
    Path(name, "method.md").write_text(text)
    Image.new("RGB", (9, 3), colour).save(f"{name}/shap/summary.png")
    holdout().to_csv("p.csv", index=False)
    data = {"source": "../p.csv", "label": "y", "score": "p"}
    settings = {"data": data, "gates": GATES, "report": {"sections": SECTIONS} | report}
    Path(name, "s.yaml").write_text(json.dumps(settings))
    return f"{name}/s.yaml"


def with_figures(store, *paths):
    uri = store.logged()
    for path in paths:
        store.client.log_image(store.version(uri.rpartition("/")[2]).run_id, Image.new("RGB", (9, 3)), path)
    return uri


def test_the_id_follows_the_content_and_not_its_place():
    first, moved, reworded, recoloured, without = (
        api.evaluate(None, settings).id
        for settings in (
            team_folder("a"),
            team_folder("b"),
            team_folder("c", text="We used **forests**."),
            team_folder("d", colour="red"),
            team_folder("e", sections=[]),
        )
    )
    assert (first == moved, len({first, reworded, recoloured, without})) == (True, 4)


def test_sections_are_signed_rendered_and_recomputed_without_their_files():
    settings = team_folder("private-folder", omit=["audit", "errors", "thresholds", "calibration", "further"])
    assert reportgen("run", "-c", settings).code == 0
    shutil.rmtree("private-folder")
    assert reportgen("verify", "report", "--recompute").code == 0
    html = (api.render("report", "again", formats="html") / "report.html").read_text()
    assert "We used trees" in text_of(html, "own-1")
    api.signoff("report", by="The reviewer", role="Risk", decision="approve")
    pdf = PdfReader(Path("report", SIGNED_PDF))
    printed = " ".join(page.extract_text() for page in pdf.pages)
    assert ("We used trees" in printed, "Sign-off record" in printed, "Sources" in printed) == (
        True,
        True,
        False,
    )
    for written in (html, printed, pdf.attachments["report.json"][0].decode()):
        assert ("private-folder" in written, "method.md" in written) == (False, False)


def test_a_comparison_and_a_recheck_hold_no_sections_and_none_of_their_paths():
    settings = team_folder("private-folder")
    api.render(api.evaluate(None, settings), formats="json")
    compared = api.compare([holdout(), holdout().assign(p=0.5)], settings)
    for report in (compared, api.recheck("report", holdout(3))):
        assert (report.sections, "private-folder" in report.model_dump_json()) == ((), False)
    with pytest.raises(ReportgenError, match="only a sign-off report"):
        api.recheck("report", holdout(3), **{"report.sections": SECTIONS})


def test_figures_that_are_not_local_come_from_the_run(store):
    uri = with_figures(store, "shap/b.png", "shap/a.png", "shap/cases/c.png", "d.png")

    def titles(pattern):
        report = api.evaluate(uri, {"report": {"sections": [{"title": "Drivers", "figures": pattern}]}})
        return "".join(block.title for block in report.sections[0].blocks)

    assert [titles(each) for each in ("shap/*.png", "**/*.png", "d.png")] == ["AB", "DABC", "D"]
    with pytest.raises(ReportgenError, match=r'matches "shp/\*.png" .* among the artifacts of run'):
        titles("shp/*.png")
    team_folder("local")
    shutil.move("local/shap", "shap")
    assert titles("shap/*.png") == "Summary"


def test_a_policy_stores_its_sections_and_takes_each_versions_own_figures(store, monkeypatch):
    without_printing(monkeypatch)
    Path("method.md").write_text("As agreed.")
    with pytest.warns(UserWarning, match="each version's run must hold"):
        assert set_policy(store, report={"sections": SECTIONS}).sections == ["Method", "Drivers"]
    assert "Stored with it: the section 'Method'" in reportgen("policy", store.name).stdout
    # Files that appear later under the same names are not the policy's.
    team_folder("later")
    shutil.copytree("later", ".", dirs_exist_ok=True)
    uri = with_figures(store, "shap/logged.png")
    method, drivers = api.evaluate(uri).sections
    assert (method.blocks[0].spans[0].text, [each.title for each in drivers.blocks]) == (
        "As agreed.",
        ["Logged"],
    )
    for outcome in ("(attached)", "(already attached)"):
        assert outcome in reportgen("sync", store.name, "-o", "all").said
    other = api.evaluate(uri, sections={"Method": "In other words."})
    assert [each.title for each in other.sections] == ["Method", "Drivers"]
    api.attach(api.render(other, "other", formats="html"))
    assert (
        api.signoff(uri, by="A reviewer", role="Risk", decision="approve", report_id=other.id) == "approved"
    )


def test_a_self_reported_run_shows_its_sections_too(store):
    store.client.log_metric(run_id := store.run(), "auc", 0.9)
    plain, told = (api.evaluate(f"runs:/{run_id}", sections=each) for each in (None, {"Method": "By hand."}))
    assert plain.id != told.id
    assert "By hand." in text_of((api.render(told, formats="html") / "report.html").read_text(), "own-1")


def test_a_path_written_into_a_stored_policy_is_not_read(store):
    Path("method.md").write_text("Only on this machine.")
    uri = store.logged()
    with session(None) as opened:
        model = ModelRecords(opened, store.name)
        stored = {"report": {"sections": [{"title": "Method", "text": str(Path("method.md").resolve())}]}}
        model.add_policy(Policy(settings=stored, by="someone", at=model.now(), reason="By hand"))
    assert api.evaluate(uri).sections == ()
