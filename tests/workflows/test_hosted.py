"""From report to promotion under the rules of hosted services."""

import pytest

import reportgen as api
from reportgen.tracking.records.description_block import linked_places
from tests.command.running import reportgen
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")


def test_sync_attach_signoff_promote_and_status(stand_in, monkeypatch):
    team.without_printing(monkeypatch)
    uri = stand_in.logged(description="Ours. " * 790)
    assert reportgen("sync", stand_in.name, "-c", team.settings_file(signers=["Risk"])).code == 0
    assert stand_in.tags()["reportgen.verdict"] == "pass"
    failing = team.reported(uri, gates=team.FAILING, signers=["Risk"])
    assert stand_in.tags()["reportgen.verdict"] == "fail"
    assert team.sign(uri, "Risk", "approve", "--report", failing, "--note", "A pilot").code == 0
    alias = api.promote(uri, alias="Champion").alias
    [found] = api.status(stand_in.name)
    assert (found.id, found.signoff, found.aliases) == (failing, "approved", [alias])
    assert team.holder(stand_in, alias) == 1
    description = stand_in.version().description
    assert description.startswith("Ours. " * 790)
    assert [place.endswith(stand_in.tags()["reportgen.folder"]) for place in linked_places(description)] == [
        True
    ]
