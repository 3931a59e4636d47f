import shutil

import pandas as pd
import pytest

import reportgen as api
from reportgen.bundle.folder import write_bundle
from tests.command.running import PREDICTIONS, reportgen

pytestmark = pytest.mark.xdist_group("bundles")


def test_it_names_each_file_that_changed(folder):
    assert reportgen("verify", folder).code == 0
    (folder / "report.pdf").write_bytes(b"%PDF")
    (folder / "metrics.csv").unlink()
    for path in (folder, folder / "report.pdf"):
        outcome = reportgen("verify", path)
        assert outcome.code == 1
        assert outcome.said.splitlines()[1:] == ["  report.pdf has changed", "  metrics.csv is missing"]
    (folder / "manifest.json").unlink()
    assert "manifest.json is missing" in reportgen("verify", folder).said


def test_a_folder_without_a_report_is_bad_input(tmp_path):
    assert [reportgen("verify", path).code for path in (tmp_path, tmp_path / "nothing")] == [2, 2]


def test_recompute_notices_changed_data(tmp_path):
    source = tmp_path / "p.csv"
    source.write_text(PREDICTIONS)
    folder = api.render(api.evaluate(source, label="y", score="s"), tmp_path / "out", formats="json")
    assert reportgen("verify", folder, "--recompute").code == 0
    source.write_text(PREDICTIONS.replace("1,0.9", "1,0.2", 1))
    assert reportgen("verify", folder).code == 0
    outcome = reportgen("verify", folder, "--recompute")
    assert (outcome.code, "the data has changed" in outcome.said) == (1, True)


def test_recompute_tells_changed_tuning_data_from_changed_arithmetic(predictions, tmp_path):
    tuning = tmp_path / "tuning.csv"
    tuning.write_text("y,s\n1,0.8\n0,0.2\n")
    rule = {"review": {"capacity": 0.5}}
    report = api.evaluate(predictions, label="y", score="s", tuning=tuning, thresholds=rule)
    folder = api.render(report, tmp_path / "out", formats="json")
    tuning.write_text("y,s\n1,0.7\n0,0.2\n")
    outcome = reportgen("verify", folder, "--recompute")
    assert (outcome.code, "the tuning data has changed" in outcome.said) == (1, True)


def test_recompute_notices_a_forged_verdict(failed_report, tmp_path):
    write_bundle(failed_report.model_copy(update={"verdict": "pass"}), tmp_path, ())
    outcome = reportgen("verify", tmp_path, "--recompute")
    assert outcome.code == 1
    assert 'verdict: "pass" in the report, "fail" now' in outcome.said


def test_recompute_shows_figures_that_differ_as_numbers(tmp_path):
    (source := tmp_path / "p.csv").write_text("y,s\n1,0.9\n0,0.2\n0,0.3\n")
    folder = api.render(api.evaluate(source, label="y", score="s"), tmp_path / "out", formats="json")
    source.write_text("y,s\n1,0.9\n0,0.2\n1,0.3\n")
    assert "positives.value: 1 in the report, 2 now" in reportgen("verify", folder, "--recompute").said


def test_recompute_says_when_there_is_no_source(predictions, tmp_path):
    report = api.evaluate(pd.read_csv(predictions), {"data": {"source": "other.csv"}}, label="y", score="s")
    outcome = reportgen("verify", api.render(report, tmp_path, formats="json"), "--recompute")
    assert (outcome.code, "in memory" in outcome.said) == (2, True)


def test_recompute_runs_no_model_unasked(report, tmp_path):
    data = report.settings.data.model_copy(update={"predict": True})
    settings = report.settings.model_copy(update={"data": data})
    write_bundle(report.model_copy(update={"settings": settings}), tmp_path, ())
    outcome = reportgen("verify", tmp_path, "--recompute")
    assert (outcome.code, "Add --predict" in outcome.said) == (2, True)


def test_a_pdf_on_its_own_can_be_recomputed(master, predictions, tmp_path):
    shutil.copy(predictions, tmp_path)
    pdf = shutil.copy(master.folder / "report.pdf", tmp_path / "from the mail.pdf")
    outcome = reportgen("verify", pdf, "--recompute")
    assert outcome.code == 0
    assert master.manifest.files["report.json"] in outcome.said
    assert "not checked" in outcome.said
    pdf.write_bytes(pdf.read_bytes()[:5000])
    assert "fails verification" in reportgen("verify", pdf).said
