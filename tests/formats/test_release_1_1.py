"""What only release 1.1 stored, and how its registry comes under a policy."""

import shutil

import pytest

import reportgen as api
from tests.formats.frozen import FORMATS, LIVE, stored
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")

FROZEN = FORMATS / "1.1"


@pytest.fixture
def release():
    return "1.1"


@pytest.mark.parametrize("task", ["regression", "multilabel"])
def test_logged_predictions_need_no_flag(task, folder_store):
    run = folder_store.run()
    folder_store.client.log_artifact(
        run, shutil.copy(FROZEN / f"{task}.parquet", "test.parquet"), "reportgen-predictions"
    )
    figures = api.evaluate(f"runs:/{run}").candidate.overall
    for key, figure in stored("1.1", f"{task}.json")["candidate"]["overall"].items():
        assert figures[key].value == pytest.approx(figure.get("value"))


def test_reading_its_status_changes_nothing_and_a_write_renews_its_description(frozen):
    before = frozen.state()
    [found] = api.status("frozen")
    assert (found.stage, found.conditions) == ("live", ["Card payments only"])
    assert (found.reports[0].is_signed, found.rechecked_on is None, frozen.state()) == (True, False, before)
    api.promote(LIVE)
    shown = frozen.version().description
    assert ("**Live and approved**\n\n[Signed report]" in shown, "Sign-off report" in shown) == (True, False)


def test_its_approval_meets_a_policy_of_the_same_settings_and_no_stricter_one(frozen):
    stricter = stored("1.1", "settings.yaml")
    stricter["gates"]["finds"]["at_least"] = 0.65
    api.policy("frozen", stricter, reason="Stricter")
    assert '"finds"' in team.refusal(frozen, LIVE, "--alias", "again")
    api.policy("frozen", FROZEN / "settings.yaml", reason="As before")
    api.promote(LIVE, alias="again", trust=FROZEN / "seal.pem")
    assert team.holder(frozen, "again") == 1


def test_a_successor_needs_its_roles_and_one_can_go_back_to_it_under_another_policy(frozen):
    team.reported(successor := frozen.logged(), signers=["Owner"])
    assert team.sign(successor, "Owner").code == 0
    assert '"Risk"' in team.refusal(frozen, successor)
    with pytest.warns(UserWarning, match='No longer required: "Risk"'):
        team.set_policy(frozen, signers=["Owner"])
    assert (api.promote(successor).replaced, team.holder(frozen)) == ("1", 2)
    assert (api.promote(LIVE).replaced, team.holder(frozen)) == ("2", 1)
