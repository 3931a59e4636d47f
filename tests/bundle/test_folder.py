import hashlib
import json

import jsonschema
import pytest

import reportgen as api
from reportgen.bundle.folder import open_bundle, write_bundle
from reportgen.errors import ReportgenError
from reportgen.report.stored_json import dump_report, parse_report
from reportgen.resources import CONFIG
from tests.command.running import contents, reportgen

pytestmark = pytest.mark.xdist_group("bundles")


def test_the_manifest_lists_the_hash_of_every_other_file(folder):
    files = contents(folder)
    listed = json.loads(files.pop("manifest.json"))["files"]
    assert set(listed) == {"report.html", "report.pdf", "report.json", "metrics.csv"}
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert len(list(folder.iterdir())) == 5


def test_report_json_round_trips_and_meets_its_schema(report):
    content = dump_report(report)
    assert parse_report(content, "here") == report
    assert dump_report(parse_report(content, "here")) == content
    assert "null" not in json.dumps(json.loads(content)["slices"][0]["groups"])
    jsonschema.validate(json.loads(content), json.loads((CONFIG / "report.schema.json").read_bytes()))


def test_a_change_of_format_removes_our_documents_only(report, folder):
    (folder / "notes.txt").write_text("mine")
    api.send(folder, dry_run=True)
    write_bundle(report, folder, ())
    assert set(contents(folder)) == {"report.json", "metrics.csv", "manifest.json", "notes.txt"}
    (folder / "report.html").write_text("mine")
    write_bundle(report, folder, ())
    assert (folder / "report.html").read_text() == "mine"


@pytest.mark.parametrize("name", ["report.json", "metrics.csv", "manifest.json"])
def test_another_s_file_of_the_same_name_is_never_replaced(report, tmp_path, name):
    (tmp_path / name).write_text('{"schema_version": 3, "files": {"report.json": "x"}}')
    before = contents(tmp_path)
    with pytest.raises(ReportgenError, match=f"{name} exists") as refusal:
        write_bundle(report, tmp_path, ())
    assert (refusal.value.exit_code, contents(tmp_path)) == (2, before)


def test_a_newer_bundle_is_not_taken_for_another_s(report, bare):
    (bare / "manifest.json").write_text('{"generator": "reportgen", "schema_version": 2}')
    with pytest.raises(ReportgenError, match="Upgrade reportgen"):
        write_bundle(report, bare, ())


def test_a_manifest_cannot_claim_other_files(report, bare):
    manifest = json.loads((bare / "manifest.json").read_bytes())
    manifest["files"]["../notes.txt"] = "0"
    (bare / "manifest.json").write_text(json.dumps(manifest))
    assert "manifest.json is damaged" in reportgen("verify", bare).said


def test_render_needs_only_report_json_and_keeps_its_bytes(master, tmp_path):
    spaced = json.dumps(json.loads(master.contents["report.json"]), indent=3).encode()
    (tmp_path / "report.json").write_bytes(spaced)
    assert reportgen("render", tmp_path / "report.json").code == 0
    rebuilt = open_bundle(tmp_path).contents
    assert rebuilt["report.json"] == spaced
    assert rebuilt["report.html"] == master.contents["report.html"]
    assert rebuilt["metrics.csv"] == master.contents["metrics.csv"]


def test_render_does_not_vouch_for_edited_numbers(bare):
    path = bare / "report.json"
    path.write_bytes(path.read_bytes().replace(b'"value":0.8,', b'"value":0.9,'))
    outcome = reportgen("render", bare)
    assert (outcome.code, "has changed" in outcome.said) == (1, True)


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda _: b'{"schema_version": 2, "all": "new"}', "Upgrade reportgen"),
        (lambda content: content[:500], "damaged"),
        (lambda content: content.replace(b'"verdict":"pass"', b'"verdict":"fine"'), "verdict"),
        (lambda _: b"", "damaged"),
        (lambda _: b"[" * 100_000, "damaged"),
        (lambda _: b"\xff\xfe", "damaged"),
    ],
)
def test_a_newer_or_damaged_report_gets_a_message(master, tmp_path, damage, says):
    (tmp_path / "report.json").write_bytes(damage(master.contents["report.json"]))
    outcome = reportgen("render", tmp_path)
    assert (outcome.code, says in outcome.said, len(contents(tmp_path))) == (2, True, 1)


def test_render_says_that_the_templates_are_gone(predictions, tmp_path):
    (own := tmp_path / "own").mkdir()
    flags = ["--label", "y", "--score", "s", "--format", "json", "--set", f"report.templates={own}"]
    assert reportgen("run", predictions, *flags, "-o", tmp_path / "out").code == 0
    own.rmdir()
    outcome = reportgen("render", tmp_path / "out")
    assert (outcome.code, str(own) in outcome.said) == (2, True)


def test_without_pango_the_rest_is_written(folder, tmp_path, monkeypatch):
    (tmp_path / "weasyprint.py").write_text("raise OSError(\"cannot load library 'libpango-1.0-0'\")")
    monkeypatch.syspath_prepend(tmp_path)
    outcome = reportgen("render", folder, "--language", "zh")
    assert outcome.code == 1
    assert "Install it: " in outcome.said
    assert f"reportgen render {folder} --language zh" in outcome.said
    assert set(open_bundle(folder).files) == set(contents(folder))
    assert set(contents(folder)) == {"report.html", "report.json", "metrics.csv", "manifest.json"}
