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
from reportgen.workflows.inputs import load
from tests.formats.test_format_1 import lost

FROZEN = Path(__file__).parent / "1"
ROOT = Path(__file__).parents[2]
START = "CLASSIFICATION_METRICS = ("
NEW_METRIC = 'Rate("jaccard", "Jaccard index", "Catches among all.", compute=lambda c: (c.tp, c.fp + c.fn)),'


def test_a_release_with_one_more_metric_verifies_the_format_1_bundle(tmp_path):
    shutil.copytree(ROOT / "reportgen", tmp_path / "later/reportgen")
    shutil.copytree(ROOT / "templates", tmp_path / "later/templates")
    catalogue = tmp_path / "later/reportgen/stats/metrics/classification_metrics.py"
    catalogue.write_text(catalogue.read_text().replace(START, START + NEW_METRIC))
    stored = shutil.copytree(FROZEN, tmp_path / "stored")

    def later(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "later")}
        command = [sys.executable, "-m", "reportgen", *arguments]
        return subprocess.run(command, cwd=stored, env=environment, capture_output=True, text=True)

    verified = later("verify", "bundle", "--recompute")
    assert verified.returncode == 0, verified.stderr
    later("run", "-c", "settings.yaml", "--format", "json", "-o", "new")
    assert ",jaccard," in (stored / "new/metrics.csv").read_text(encoding="utf-8")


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
