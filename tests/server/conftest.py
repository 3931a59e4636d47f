import pytest

from tests.workflows.team import without_printing


@pytest.fixture(autouse=True)
def _quick_documents(monkeypatch):
    without_printing(monkeypatch)
    monkeypatch.delenv("REPORTGEN_WEBHOOK_SECRET", raising=False)
