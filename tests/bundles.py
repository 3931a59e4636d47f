"""Fixtures: one small report, and bundles of it."""

import shutil

import pytest

import reportgen
from reportgen.bundle.folder import write_bundle
from tests.command.running import PREDICTIONS

SETTINGS = {
    "model": {"name": "Fraud\r\nBcc: spy@example.com =?utf-8?q?x=0ABcc:_spy@example.com?= <b>", "version": 7},
    "data": {"label": "y", "score": "s"},
    "thresholds": [0.7],
    "slices": {"region": {"column": "region"}},
    "gates": {"catches": {"metric": "recall", "at_least": 0.7}},
    "report": {"signers": ["Model owner", "Risk"], "one_page": True},
    "email": {"from": "Models <models@example.com>", "to": ["ann@example.com"], "cc": ["bo@example.com"]},
}


@pytest.fixture(scope="session")
def predictions(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "p.csv"
    path.write_text(PREDICTIONS)
    return path


@pytest.fixture(scope="session")
def report(predictions):
    return reportgen.evaluate(predictions, SETTINGS)


@pytest.fixture(scope="session")
def failed_report(predictions):
    return reportgen.evaluate(
        predictions, SETTINGS, gates={"catches": {"metric": "recall", "at_least": 0.99}}
    )


@pytest.fixture(scope="session")
def master(report, tmp_path_factory):
    return write_bundle(report, tmp_path_factory.mktemp("master"))


@pytest.fixture
def folder(master, tmp_path):
    """A whole bundle that the test may change."""
    return shutil.copytree(master.folder, tmp_path / "report")


@pytest.fixture
def bare(report, tmp_path):
    """A bundle without documents, which is quick to sign."""
    return write_bundle(report, tmp_path / "bare", ()).folder
