"""`verify --recompute` on a report that was signed under earlier methods."""

import shutil
from pathlib import Path

import pytest

from reportgen.bundle.folder import open_bundle
from reportgen.errors import DeliveryError
from reportgen.report.figures import Estimate
from reportgen.workflows.recompute import check_recomputed

FROZEN = Path(__file__).parent / "1"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FROZEN, tmp_path / "stored"))
    return open_bundle(Path("bundle")).report


def recomputed(report):
    return "\n".join(check_recomputed(report, None, predict=False))


def test_a_changed_method_is_said_and_fails_nothing(stored):
    said = recomputed(stored)
    assert "same estimates" in said
    assert "methods have changed" in said
    assert "verdict" not in said


def test_a_verdict_that_would_now_differ_is_said(stored):
    gates = tuple(gate.model_copy(update={"status": "pass"}) for gate in stored.gates)
    said = recomputed(stored.model_copy(update={"gates": gates, "verdict": "pass"}))
    assert "The verdict is pass in the report, and would now be inconclusive." in said


def test_changed_data_still_fails(stored):
    lines = Path("test.csv").read_text().splitlines()
    Path("test.csv").write_text("\n".join(lines[:-1]))
    with pytest.raises(DeliveryError, match="the data has changed"):
        recomputed(stored)


def test_an_edited_figure_or_verdict_still_fails(stored):
    with pytest.raises(DeliveryError, match='verdict: "pass" in the report'):
        recomputed(stored.model_copy(update={"verdict": "pass"}))
    stored.candidate.at["review"]["recall"] = Estimate(0.99, 0.98, 1.0)
    with pytest.raises(DeliveryError, match=r"candidate\.review\.recall"):
        recomputed(stored)
