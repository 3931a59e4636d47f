import json
import shutil
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import reportgen as api
from reportgen.approval import clock
from tests.command.running import reportgen
from tests.tracking.registry import holdout
from tests.workflows.team import (
    FAILING,
    GATES,
    approve,
    approved,
    holder,
    refusal,
    reported,
    settings,
    settings_file,
    sign,
    status,
)

pytestmark = pytest.mark.xdist_group("mlflow")


@pytest.fixture
def store(folder_store):
    return folder_store


def on_disk(registry, number=1):
    return Path(urlsplit(registry.client.get_run(registry.version(number).run_id).info.artifact_uri).path)


def test_only_an_approved_version_is_promoted_and_that_is_recorded(store, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTOR", "release-manager")
    uri = store.logged()
    assert "has no report" in refusal(store, uri)
    report_id = reported(uri)
    assert '"Owner", "Risk"' in refusal(store, uri)
    sign(uri, "Risk", "reject", "--note", "Too weak")
    said = refusal(store, uri)
    assert ("Too weak" in said, 'sign-off of "Owner"' in said) == (True, True)
    approve(uri)
    before = store.state()
    assert "would take" in reportgen("promote", uri, "--dry-run").said
    assert (holder(store), store.state()) == (None, before)
    assert (reportgen("promote", uri).code, holder(store)) == (0, 1)
    record = json.loads(store.tags()["reportgen.promotion"])
    assert (record["by"], record["replaced"], record["report"]) == ("release-manager", None, report_id)
    assert record.items() <= store.records("promoted_done", 1)[0].items()
    before = store.state()
    assert ("already holds" in reportgen("promote", uri).said, store.state()) == (True, before)


def test_a_comparison_must_be_with_the_holder_unless_the_version_held_the_alias_before(store):
    first = approved(store.logged(holdout(2)))
    champion = {"source": store.alias("champion", 1)}
    second, third, fourth = (
        approved(store.logged(holdout(skill)), champion=champion) for skill in (2.5, 3, 4)
    )
    assert api.promote(second).replaced == "1"
    assert "compared it with version 1, but version 2 holds" in refusal(store, third)
    # The first version counts as a former holder: it got the alias by hand, but lost it to a promotion.
    policy = settings(champion=champion, gates=GATES | {"better": {"metric": "roc_auc", "max_worsening": 0}})
    assert api.promote(first, settings=policy).replaced == "2"
    assert api.promote(fourth).replaced == "1"
    assert (api.promote(second).replaced, holder(store)) == ("4", 2)


def test_tags_edited_by_hand_promote_nothing(store):
    uri = store.logged()
    reported(uri)
    sign(uri, "Risk", "reject")
    store.client.set_model_version_tag(store.name, "1", "reportgen.signoff", "approved")
    assert "rejected" in refusal(store, uri)
    for key in store.tags():
        store.client.delete_model_version_tag(store.name, "1", key)
    assert "rejected" in refusal(store, uri)


@pytest.mark.parametrize("change", ["edit", "remove"])
def test_a_changed_or_removed_artifact_promotes_nothing(store, change):
    uri = approved(store.logged())
    folder = on_disk(store) / store.tags()["reportgen.folder"]
    if change == "edit":
        log = folder / "signoffs.json"
        log.write_text(log.read_text().replace("The Risk", "Someone else"))
    else:
        shutil.rmtree(folder)
    assert ("fails verification" in refusal(store, uri), reportgen("verify", uri).code) == (True, 1)
    # The model's own run has a good copy.
    api.attach(api.render(uri, "fetched", formats="json"))
    assert [reportgen(command, uri).code for command in ("verify", "promote")] == [0, 0]


def test_a_rejection_outlasts_its_files_and_a_damaged_record_promotes_nothing(store):
    uri = approved(store.logged())
    sign(uri, "Risk", "reject")
    shutil.rmtree(on_disk(store) / store.tags()["reportgen.folder"])
    assert "It was rejected" in refusal(store, uri)
    own_run = store.client.get_run(store.own_runs()[0])
    record = max(Path(urlsplit(own_run.info.artifact_uri).path).glob("reportgen/records/*_decided_*"))
    record.write_text(record.read_text().replace("reject", "approve"))
    assert f"{record.name} is damaged" in refusal(store, uri)
    assert (status(uri)["signoff"], reportgen("verify", uri).code, sign(uri, "Owner").code) == (
        "pending",
        1,
        1,
    )


def test_an_approved_bundle_copied_from_another_version_promotes_nothing(store):
    approved(store.logged())
    other, twin = store.logged(), store.register(store.version().run_id)
    shutil.copytree(on_disk(store) / "reportgen", on_disk(store, 2) / "reportgen")
    for number, uri in ((2, other), (3, twin)):
        for key, tag in store.tags().items():
            store.client.set_model_version_tag(store.name, str(number), key, tag)
        assert f"is about models:/{store.name}/1" in refusal(store, uri)


def test_a_report_that_names_no_version_promotes_nothing(store):
    uri = store.logged()
    api.attach(api.render(api.evaluate(holdout(), settings(), label="y", score="p"), formats="json"), uri)
    approve(uri)
    assert "does not name this version" in refusal(store, uri)


def test_a_review_date_ends_an_approval_and_raises_the_alarm(store, monkeypatch):
    uri, day = store.logged(), date.today() + timedelta(days=30)
    reported(uri)
    approve(uri, "--review-by", day)
    store.logged()
    monkeypatch.setattr(clock, "today", lambda: day)
    assert (reportgen("promote", uri).code, reportgen("status", store.name, "--check").code) == (0, 0)
    monkeypatch.setattr(clock, "today", lambda: day + timedelta(days=1))
    assert f"due by {day}" in refusal(store, uri, "--alias", "other")
    assert [reportgen("status", store.name, *flag).code for flag in ([], ["--check"])] == [0, 5]
    approve(uri)
    assert reportgen("status", store.name, "--check").code == 0
    store.alias("by-hand", 2)
    outcome = reportgen("status", store.name, "--check")
    assert (outcome.code, "Version 2 holds by-hand" in outcome.said) == (5, True)


def test_the_report_must_have_the_gates_and_signers_of_the_settings(store):
    uri = approved(store.logged(), gates=GATES | {"catches": {"metric": "recall", "at_least": 0.1}})
    for options, says in [
        ({"signers": ["Legal"]}, 'ask "Legal"'),
        ({"gates": FAILING}, 'defines "ranks" otherwise'),
        ({"gates": {"other": GATES["ranks"]}}, 'no gate "other"'),
        ({"gates": {"catches": {"metric": "recall", "at_least": 0.1}}, "thresholds": [0.9]}, "thresholds"),
        ({"approval": {"distinct_signers": True}}, "distinct_signers"),
    ]:
        assert says in refusal(store, uri, "-c", settings_file(**options))
    better = {"better": {"metric": "roc_auc", "max_worsening": 0}}
    file = settings_file(gates=GATES | better, champion={"source": f"models:/{store.name}@champion"})
    assert reportgen("promote", uri, "-c", file).code == 0
    assert 'no gate "better"' in refusal(store, approved(store.logged()), "-c", file)


def test_a_newer_failure_is_told_and_a_refusal_in_python_has_the_exit_code(store):
    uri = approved(store.logged())
    reported(uri, gates=FAILING)
    with pytest.warns(UserWarning, match="newer, unsigned report fails"):
        api.promote(uri, alias="live")
    with pytest.raises(api.ReportgenError) as refused:
        api.promote(store.logged())
    assert refused.value.exit_code == 5
    assert [each.aliases for each in api.status(store.name)] == [["live"], []]
    assert reportgen("promote", uri, "--alias", "latest", "--dry-run").code == 2
