"""Records follow a version through a rename, into a copy and past its run, and promotions take turns."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import pytest

import reportgen as api
from reportgen.bundle.folder import open_bundle
from reportgen.tracking.connection import shared_by_threads
from reportgen.tracking.records import move_alias
from tests.command.running import reportgen
from tests.tracking.registry import holdout
from tests.workflows.team import (
    against_champion,
    approve,
    approved,
    holder,
    made,
    refusal,
    reported,
    set_policy,
    sign,
    status,
    under_policy,
)

pytestmark = pytest.mark.xdist_group("mlflow")


def renamed(registry):
    registry.client.rename_registered_model(registry.name, name := f"{registry.name}-renamed")
    return replace(registry, name=name)


def copied(uri, registry):
    return f"models:/{registry.name}/{registry.client.copy_model_version(uri, registry.name).version}"


def test_a_rename_keeps_the_policy_the_approvals_and_the_rejections(store):
    set_policy(store, **against_champion(store))
    for skill in (2, 3, 4):
        under_policy(uri := store.logged(holdout(skill)))
        approve(uri)
        if skill == 2:
            api.promote(uri)
    sign(uri, "Risk", "reject")
    store = renamed(store)
    first, second, third = (f"models:/{store.name}/{number}" for number in (1, 2, 3))
    assert "It was rejected" in refusal(store, third)
    assert reportgen("verify", second, "--recompute").code == 0
    assert [api.promote(uri).replaced for uri in (second, first)] == ["1", "2"]
    assert api.evaluate(third).data.origins["champion"].location == first


@pytest.mark.parametrize("source_is", ["as it was", "renamed", "deleted"])
def test_a_copy_has_the_approval_and_any_later_rejection(store, registry_at, source_is):
    middle, production = registry_at(store.uri), registry_at(store.uri)
    uri = approved(store.logged())
    copy = copied(copied(uri, middle), production)
    assert reportgen("promote", copy, "--dry-run").code == 0
    store = renamed(store) if source_is == "renamed" else store
    sign(f"models:/{store.name}/1", "Risk", "reject", "--note", "Found later")
    if source_is == "deleted":
        store.client.delete_registered_model(store.name)
    assert ("Found later" in refusal(production, copy), production.tags()["reportgen.signoff"]) == (
        True,
        "rejected",
    )
    sign(copy, "Risk")
    assert (api.promote(copy).version, status(f"models:/{middle.name}/1")["signoff"]) == ("1", "rejected")


def test_a_copy_is_judged_under_its_new_models_policy_and_champion(store, registry_at):
    production = registry_at(store.uri)
    set_policy(store, **against_champion(store))
    set_policy(production, **against_champion(production), signers=["Owner", "Risk", "Legal"])
    uris = []
    for skill in (2, 3, 4, 5):
        under_policy(uri := store.logged(holdout(skill)))
        approve(uri)
        api.promote(uri)
        uris.append(uri)
    for source in uris[:2]:
        copy = copied(source, production)
        assert 'sign-off of "Legal"' in refusal(production, copy)
        sign(copy, "Legal")
        assert reportgen("promote", copy).code == 0
    sign(copy := copied(uris[3], production), "Legal")
    said = refusal(production, copy)
    assert (f'version 3 of "{store.name}"' in said, f"reportgen run {copy} --attach" in said) == (True, True)


def test_what_was_signed_outlasts_the_training_run(store):
    uri = store.logged()
    reported(uri, formats="pdf")
    approve(uri)
    before = open_bundle(api.render(uri, "before", formats="pdf")).contents
    store.purge(store.version().run_id)
    assert open_bundle(api.render(uri, "after", formats="pdf")).contents == before
    assert [reportgen(command, uri).code for command in ("verify", "promote")] == [0, 0]
    assert store.own_runs()[0] in store.version().description


@pytest.mark.parametrize("purged", [False, True])
def test_a_rejection_is_taken_when_the_run_is_deleted(store, purged):
    uri = approved(store.logged())
    (store.purge if purged else store.client.delete_run)(store.version().run_id)
    assert sign(uri, "Risk", "reject").code == 0
    assert ("It was rejected" in refusal(store, uri), store.tags()["reportgen.signoff"]) == (True, "rejected")


def test_a_model_that_is_made_again_inherits_nothing(folder_store):
    store = folder_store
    approve(folder := made(uri := store.logged()))
    api.attach(folder)
    run_id = store.version().run_id
    store.client.delete_registered_model(store.name)
    store.client.create_registered_model(store.name)
    store.register(run_id)
    assert "has no report" in refusal(store, uri)
    assert "an earlier version that was also called" in reportgen("attach", folder).said
    assert reported(uri) == open_bundle(folder).report.id
    assert "waiting for" in refusal(store, uri)


def test_with_a_database_the_records_lie_beside_the_teams_files(store, tmp_path):
    reported(store.logged())
    shutil.rmtree(tmp_path / "report-0")
    location = store.client.get_run(store.own_runs()[0]).info.artifact_uri
    assert location.startswith(store.client.get_experiment(store.experiment).artifact_location)
    assert list(tmp_path.iterdir()) == []


def test_a_versions_tags_stay_few_and_short(folder_store, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTOR", "a-long-name-" * 30)
    uri = folder_store.logged()
    for number in range(20):
        approved(uri, title=f"Report {number}")
    api.promote(uri)
    tags = folder_store.tags()
    assert (len(tags) < 10, max(map(len, [*tags, *tags.values()])) < 256) == (True, True)


def during_the_move(monkeypatch, act, *, after=False):
    move = move_alias.move_alias

    def moved(*arguments):
        monkeypatch.setattr(move_alias, "move_alias", move)
        for step in (lambda: move(*arguments), act) if after else (act, lambda: move(*arguments)):
            step()

    monkeypatch.setattr(move_alias, "move_alias", moved)


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("has_champion", [False, True])
def test_a_rejection_that_lands_during_a_promotion_undoes_it(folder_store, monkeypatch, has_champion):
    first, second = (approved(folder_store.logged()) for _ in range(2))
    if has_champion:
        api.promote(first)
    during_the_move(monkeypatch, lambda: sign(second, "Risk", "reject"))
    assert "the move was undone" in refusal(folder_store, second)
    assert folder_store.records("promoted_done", 2) == []


@pytest.mark.parametrize("then", ["again", "another", "a rejection"])
def test_an_interrupted_promotion_is_completed(folder_store, monkeypatch, then):
    first, second, third = (approved(folder_store.logged()) for _ in range(3))
    api.promote(first)
    during_the_move(monkeypatch, interrupt, after=True)
    with pytest.raises(KeyboardInterrupt):
        api.promote(second)
    if then == "a rejection":
        sign(second, "Risk", "reject")
        assert (reportgen("promote", second).code, holder(folder_store)) == (5, 1)
        return
    assert api.promote(second if then == "again" else third).replaced == ("1" if then == "again" else "2")
    assert [each["replaced"] for each in folder_store.records("promoted_done", 2)] == ["1"]


def chain(registry, numbers):
    done = [each for number in numbers for each in registry.records("promoted_done", number)]
    return {each["version"]: each["replaced"] for each in done}


def test_two_promotions_at_once_each_name_what_they_replaced(server, monkeypatch):
    first, *others = (approved(server.logged()) for _ in range(3))
    api.promote(first)
    together, move = Barrier(2), move_alias._move

    def at_once(*arguments):
        if move_alias._move is at_once:
            together.wait()
            monkeypatch.setattr(move_alias, "_move", move)
        return move(*arguments)

    monkeypatch.setattr(move_alias, "_move", at_once)
    with shared_by_threads(None), ThreadPoolExecutor() as pool:
        list(pool.map(api.promote, others))
    last = str(holder(server))
    before = ({"2", "3"} - {last}).pop()
    assert chain(server, (2, 3)) == {before: "1", last: before}


def test_a_promotion_that_was_given_up_for_dead_does_not_overwrite_the_next(folder_store, monkeypatch):
    first, second, third = (approved(folder_store.logged()) for _ in range(3))
    api.promote(first)
    monkeypatch.setattr(move_alias, "LONGEST_TURN", 0.3)
    during_the_move(monkeypatch, lambda: api.promote(third))
    api.promote(second)
    assert (holder(folder_store), chain(folder_store, (2, 3))) == (2, {"3": "1", "2": "3"})
