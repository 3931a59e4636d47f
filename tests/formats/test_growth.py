"""A stored report outlives the metrics, findings and settings that come and go around it."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import reportgen
from reportgen.evaluation.provenance import identity_of
from reportgen.report.stored_json import parse_report
from reportgen.settings.load import load_settings
from reportgen.workflows.load_inputs import load
from tests.formats.frozen import lost

FROZEN = Path(__file__).parent / "1"
ROOT = Path(__file__).parents[2]


def release_with(definition, file, tmp_path):
    """Runs the command of a copy of reportgen that has one more metric, at the end of this file's tuple."""
    shutil.copytree(ROOT / "reportgen", tmp_path / "later/reportgen")
    shutil.copytree(ROOT / "templates", tmp_path / "later/templates")
    source = tmp_path / "later/reportgen/stats/metrics" / file
    source.write_text(source.read_text("utf-8").removesuffix(")\n") + definition + ",)", "utf-8")

    def later(folder, *arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "later")}
        command = [sys.executable, "-m", "reportgen", *arguments]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return later


def test_a_release_with_one_more_metric_verifies_the_format_1_bundle(tmp_path):
    jaccard = 'Rate("jaccard", "Jaccard index", "Catches among all.", compute=lambda c: (c.tp, c.fp + c.fn))'
    later = release_with(jaccard, "classification_metrics.py", tmp_path)
    stored = shutil.copytree(FROZEN, tmp_path / "stored")
    verified = later(stored, "verify", "bundle", "--recompute")
    assert verified.returncode == 0, verified.stderr
    later(stored, "run", "-c", "settings.yaml", "--format", "json", "-o", "new")
    assert ",jaccard," in (stored / "new/metrics.csv").read_text(encoding="utf-8")


def test_one_definition_gives_a_regression_metric_its_gate_its_row_and_its_glossary_entry(tmp_path):
    p90 = 'Quantile("p90", "Large error", "Nine in ten are smaller.", amount=error_size, level=0.9)'
    later = release_with(p90, "regression_metrics.py", tmp_path)
    (tmp_path / "rows.csv").write_text("y,p\n" + "".join(f"{n + 0.5},{n + n % 7}\n" for n in range(300)))
    flags = ["--label=y", "--predicted=p", "--format=html", "--set=gates.tail={metric: p90, at_most: 9}"]
    done = later(tmp_path, "run", "rows.csv", *flags)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "report/report.json").read_bytes())["verdict"] == "pass"
    assert ",p90,5.5," in (tmp_path / "report/metrics.csv").read_text(encoding="utf-8")
    assert "Nine in ten are smaller." in (tmp_path / "report/report.html").read_text(encoding="utf-8")


@pytest.fixture
def from_a_later_release():
    stored = json.loads((FROZEN / "bundle/report.json").read_bytes())
    stored["candidate"]["overall"]["later_score"] = {"value": 0.4321, "low": 0.4, "high": 0.5}
    stored["candidate"]["at"]["review"]["later_rate"] = {"value": 0.8765, "low": 0.8, "high": 0.9}
    stored["candidate"]["at"]["block"]["later_rate"] = {"note": "later-reason"}
    stored["gates"][0]["metric"] = stored["settings"]["gates"]["catches"]["metric"] = "later_rate"
    stored["findings"].append({"code": "later-code", "severity": "note", "message": "A later finding."})
    stored["method_codes"], stored["methods"] = ["later-method"], ["A later method."]
    stored["settings"]["later_section"] = {"later_list": [1, 2]}
    stored["settings"]["data"]["later_key"] = "later value"
    stored["settings"]["slices"]["month"]["every"] = "fortnight"
    stored["settings"]["thresholds"]["review"]["later_limit"] = 3
    return stored


@pytest.mark.filterwarnings("error::UserWarning")
def test_what_a_later_release_added_is_kept_and_shown(from_a_later_release, tmp_path):
    content = json.dumps(from_a_later_release).encode()
    report = parse_report(content, "report.json")
    assert lost(from_a_later_release, report.model_dump(mode="json")) == []
    assert report.settings.data.label == "label"
    folder = reportgen.render(report, tmp_path, formats="html")
    html, table = ((folder / name).read_text(encoding="utf-8") for name in ("report.html", "metrics.csv"))
    shown = ["later_score", "0.432", "0.876", "A later finding.", "A later method.", "later_key", "fortnight"]
    assert [text for text in shown if text not in html] == []
    assert "block,later_rate,,,,later-reason" in table


def test_a_setting_of_the_wrong_type_is_damage(from_a_later_release):
    from_a_later_release["settings"]["report"]["signers"] = 3
    with pytest.raises(reportgen.ReportgenError, match="damaged"):
        parse_report(json.dumps(from_a_later_release).encode(), "report.json")


def identity_with(path=()):
    settings = load_settings(FROZEN / "settings.yaml", {}).model_dump(exclude_defaults=True)
    settings["champion"]["thresholds"]["review"] = 0.5
    settings["thresholds"]["unmet"]["at_least"]["recall"] = 0.1
    if path:
        holder = settings
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = dict(reversed(holder[path[-1]].items()))
    return identity_of(load(load_settings(settings, {})))


@pytest.mark.parametrize(
    "path", [["gates"], ["slices"], ["champion", "thresholds"], ["thresholds", "unmet", "at_least"]]
)
def test_the_id_ignores_an_order_that_means_nothing(path):
    plain, reordered = identity_with(), identity_with(path=path)
    assert plain.id == reordered.id
    assert plain.as_written != reordered.as_written


def test_the_order_of_thresholds_is_part_of_the_id():
    assert identity_with().id != identity_with(path=["thresholds"]).id


def test_the_id_that_format_1_gave_to_any_order_is_still_known():
    inputs = load(load_settings(FROZEN / "settings.yaml", {}))
    gates = dict(reversed(inputs.settings.gates.items()))
    identity = identity_of(replace(inputs, settings=inputs.settings.model_copy(update={"gates": gates})))
    assert (identity.id, identity.as_written) == ("4f535202d772", "78f4b8e37100")
