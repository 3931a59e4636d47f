"""Finding the predictions that a URI names."""

import shutil

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from reportgen import ReportgenError, evaluate, log_predictions
from reportgen.settings.load import load_settings
from reportgen.workflows.load_inputs import load
from tests.command.running import reportgen
from tests.tracking.registry import auc, holdout

pytestmark = pytest.mark.xdist_group("mlflow")

COLUMNS = {"label": "y", "score": "p"}
RULE = {"careful": {"best": "f1"}}


def true_auc(table):
    return pytest.approx(roc_auc_score(table.y, table.p))


def test_a_run_artifact_brings_the_runs_record_without_secrets(either):
    tags = {"mlflow.source.git.commit": "4f2a", "team": "risk", "apiKey": "s3cret", "reportgen.id": "old"}
    run_id = either.run({"out/p.csv": holdout()}, run_name="tuned", tags=tags)
    either.client.log_param(run_id, "db", "postgresql://ann:s3cret@db/cases")
    either.client.log_param(run_id, "max_tokens", 5)
    either.client.log_metric(run_id, "loss", float("nan"))
    report = evaluate(f"runs:/{run_id}/out/p.csv", **COLUMNS)
    origin = report.data.origins["test"]
    assert auc(report.candidate) == true_auc(holdout())
    assert (origin.location, len(origin.sha256)) == (f"runs:/{run_id}/out/p.csv", 64)
    assert (report.settings.model.name, origin.run.git_commit) == ("tuned", "4f2a")
    assert origin.run.parameters == {"db": "postgresql://***@db/cases", "max_tokens": "5"}
    assert origin.run.tags == {"apiKey": "***", "team": "risk"}
    assert origin.run.metrics == {"loss": None}
    assert "s3cret" not in report.model_dump_json()


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_every_spelling_of_a_version_gives_one_report(either):
    either.logged(holdout(1))
    uri = either.logged(holdout(3))
    either.client.transition_model_version_stage(either.name, "1", "Production")
    either.client.transition_model_version_stage(either.name, "2", "Staging")
    base = f"models:/{either.name}"
    spellings = {
        None: uri,
        "live": either.alias("live", 2),
        "latest": f"{base}/latest",
        "staging": f"{base}/staging",
    }
    reports = {alias: evaluate(spelling) for alias, spelling in spellings.items()}
    assert len({report.id for report in reports.values()}) == 1
    for alias, report in reports.items():
        assert auc(report.candidate) == true_auc(holdout(3))
        assert (report.settings.data.source, report.settings.model.version) == (uri, "2")
        assert report.data.origins["test"].version.alias == alias


def test_latest_is_the_highest_number_not_the_last_in_the_alphabet(store):
    run_id = store.version(store.logged().rpartition("/")[2]).run_id
    for _ in range(9):
        store.register(run_id)
    assert evaluate(f"models:/{store.name}/latest").settings.model.version == "10"


def test_recomputing_reads_the_same_versions_after_the_aliases_move(either):
    for skill in (1, 2, 3):
        either.logged(holdout(skill))
    flags = [either.alias("next", 2), "--champion", either.alias("champion", 1)]
    assert reportgen("run", *flags, "--format", "json").code == 0
    either.alias("next", 3)
    either.alias("champion", 2)
    outcome = reportgen("verify", "report", "--recompute")
    assert outcome.code == 0, outcome.said


@pytest.mark.parametrize("name", ["eval.json", "deep/eval.parquet"])
def test_the_only_table_is_found_among_other_files(store, name):
    run_id = store.run({"config.json": "{}", "model/MLmodel": "", "model/example.csv": holdout(0)})
    store.client.log_table(run_id, holdout(), name)
    report = evaluate(f"runs:/{run_id}", **COLUMNS)
    assert auc(report.candidate) == true_auc(holdout())
    assert report.data.origins["test"].location == f"runs:/{run_id}/{name}"


def test_of_several_tables_the_settings_choose(either):
    uri = either.register(either.run({"a.csv": holdout(1), "b/c.csv": holdout(3)}))
    with pytest.raises(ReportgenError, match=r'"a.csv", "b/c.csv". Name one with data.artifact'):
        evaluate(uri, **COLUMNS)
    assert auc(evaluate(uri, artifact="b/c.csv", **COLUMNS).candidate) == true_auc(holdout(3))


def test_a_folder_of_parts_is_one_table(either):
    run_id = either.run({"scored/part-0.csv": holdout()[:150], "scored/part-1.csv": holdout()[150:]})
    assert auc(evaluate(f"runs:/{run_id}/scored", **COLUMNS).candidate) == true_auc(holdout())


def test_logged_predictions_come_before_other_tables(store):
    run_id = store.run({"train.csv": holdout(4)})
    log_predictions(holdout().y, holdout().p, run_id=run_id)
    assert auc(evaluate(f"runs:/{run_id}").candidate) == true_auc(holdout())


def test_a_local_table_can_be_about_a_version(store):
    uri = store.logged(holdout(1))
    report = evaluate(holdout(3), model=store.alias("next", 1), **COLUMNS)
    assert auc(report.candidate) == true_auc(holdout(3))
    assert (report.settings.model.uri, report.settings.model.name) == (uri, store.name)
    assert report.data.origins["model"].version.alias == "next"


def test_one_versions_scores_are_not_reported_under_another(store):
    first, second = store.logged(holdout(1)), store.logged(holdout(3))
    for mixed in ({"model": second}, {"tuning": second}, {"settings": {"model": {"version": 2}}}):
        with pytest.raises(ReportgenError, match="but the report is about"):
            evaluate(first, **mixed)


def test_two_models_of_one_run_keep_their_own_predictions(store):
    run_id = store.run()
    models = {skill: store.model_in(run_id) for skill in (1, 3)}
    versions = {skill: store.register(run_id, model) for skill, model in models.items()}
    log_predictions(holdout(3).y, holdout(3).p, run_id=run_id)
    for named in (None, "reportgen-predictions/test.parquet"):
        with pytest.raises(ReportgenError, match="several models"):
            evaluate(versions[1], artifact=named)
    for skill, model in models.items():
        log_predictions(holdout(skill).y, holdout(skill).p, model=model, run_id=run_id)
    for skill in models:
        assert auc(evaluate(versions[skill]).candidate) == true_auc(holdout(skill))
        assert auc(evaluate(models[skill]).candidate) == true_auc(holdout(skill))
    copy = store.client.copy_model_version(versions[1], f"{store.name}-live")
    assert auc(evaluate(f"models:/{copy.name}/1").candidate) == true_auc(holdout(1))


def test_predictions_logged_for_one_model_are_not_given_to_the_other(store):
    run_id = store.run()
    scored, other = store.model_in(run_id), store.model_in(run_id)
    log_predictions(holdout().y, holdout().p, model=scored, run_id=run_id)
    with pytest.raises(ReportgenError, match="several models"):
        evaluate(store.register(run_id, other))


def test_a_logged_champion_is_joined_to_a_local_table_by_id(store):
    champion = store.logged(holdout(1).sample(frac=1, random_state=0))
    report = evaluate(holdout(3), champion=champion, id="case", **COLUMNS)
    assert auc(report.comparison.champion) == true_auc(holdout(1))
    assert report.settings.champion.name == f"{store.name} v1"
    with pytest.raises(ReportgenError, match="label"):
        evaluate(holdout(3).assign(y=lambda table: 1 - table.y), champion=champion, id="case", score="p")


def test_a_champion_logged_for_the_other_class(store):
    old, new = holdout(1), holdout(3)
    words = old.y.map({1: "bad", 0: "good"})
    both, one, candidate = store.run(), store.run(), store.run()
    scores = pd.DataFrame({"good": 1 - old.p, "bad": old.p})
    log_predictions(words, scores, positive="good", ids=old.case, run_id=both)
    log_predictions(words, scores.good, positive="good", ids=old.case, run_id=one)
    log_predictions(words, new.p, positive="bad", ids=new.case, run_id=candidate)
    assert auc(evaluate(f"runs:/{candidate}", champion=f"runs:/{both}").comparison.champion) == true_auc(old)
    with pytest.raises(ReportgenError, match='has a score for "good", but the positive class is "bad"'):
        evaluate(f"runs:/{candidate}", champion=f"runs:/{one}")


def test_rules_are_solved_on_the_logged_tuning_rows(store):
    uri, tuning = store.logged(), holdout(seed=1)
    with pytest.raises(ReportgenError, match="tuning=True"):
        evaluate(uri, tuning=uri, thresholds=RULE)
    log_predictions(tuning.y, tuning.p, ids=tuning.case, tuning=True, run_id=store.version().run_id)
    tuning.to_parquet("tuning.parquet")
    local = evaluate(holdout(), tuning="tuning.parquet", thresholds=RULE, **COLUMNS)
    report = evaluate(uri, thresholds=RULE)
    assert report.thresholds == local.thresholds
    assert report.thresholds[0].solved_on == "tuning"
    assert evaluate(None, report.settings).id == report.id


def test_the_champion_brings_its_own_tuning_rows(store):
    champion, tuning = store.logged(holdout(1)), holdout(1, seed=1)
    log_predictions(tuning.y, tuning.p, tuning=True, run_id=store.version().run_id)
    given = {"source": store.logged(holdout(3)), "champion": champion}
    own = load(load_settings(None, given | {"thresholds": RULE})).own_tuning["champion"]
    assert list(own.outputs) == ["champion"]
    assert own.outputs["champion"].score.tolist() == tuning.p.tolist()
    assert own.label.tolist() == tuning.y.tolist()
    assert not load(load_settings(None, given)).own_tuning


def test_init_writes_settings_that_run(store):
    uri = store.register(store.run({"p.csv": holdout().rename(columns={"y": "label", "p": "score"})}))
    assert reportgen("init", uri).code == 0
    assert reportgen("run", "-c", "reportgen.yaml", "--format", "json").code == 0


def test_init_keeps_the_roles_that_were_logged(store):
    table, run_id = holdout(), store.run()
    scores = table.assign(rare=table.p, usual=1 - table.p)[["rare", "usual"]]
    log_predictions(table.y.map({1: "rare", 0: "usual"}), scores, positive="usual", run_id=run_id)
    assert reportgen("init", f"runs:/{run_id}").code == 0
    assert evaluate(None, "reportgen.yaml").data.classes == ("rare", "usual")


def test_a_runs_table_goes_to_its_only_registered_model(store):
    run_id = store.run({"p.csv": holdout()})
    by_autolog, by_hand = store.model_in(run_id), store.model_in(run_id)
    report = evaluate(store.register(run_id, by_hand), **COLUMNS)
    assert auc(report.candidate) == true_auc(holdout())
    assert "predictions-assumed" in {finding.code for finding in report.findings}
    with pytest.raises(ReportgenError, match="several models"):
        evaluate(by_autolog, **COLUMNS)


@pytest.mark.parametrize("name", ["scores.pq", "scores.parquet"])
def test_a_run_is_searched_for_every_suffix_that_is_read(store, name):
    run_id = store.client.create_run(store.experiment).info.run_id
    holdout().to_parquet(name)
    store.client.log_artifact(run_id, name)
    assert evaluate(f"runs:/{run_id}", label="y", score="p").settings.data.artifact == name


@pytest.mark.parametrize(
    ("path", "is_training"),
    [
        ("train_predictions.csv", True),
        ("out/trainPreds.csv", True),
        ("training/predictions.csv", True),
        ("training/test_predictions.csv", False),
        ("trained_model_scores.csv", False),
        ("train_oof.csv", False),
    ],
)
def test_an_only_table_that_is_named_as_training_data_cannot_pass(folder_store, path, is_training):
    uri = f"runs:/{folder_store.run({path: holdout()})}"
    settings = {"data": COLUMNS, "gates": {"ranks": {"metric": "roc_auc", "at_least": 0.5}}}
    report = evaluate(uri, settings)
    assert ("training-rows" in [finding.code for finding in report.findings]) == is_training
    assert report.verdict == ("inconclusive" if is_training else "pass")
    assert evaluate(None, report.settings).verdict == report.verdict
    assert evaluate(f"{uri}/{path}", settings).verdict == "pass"


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("store", ["file://{}/mlruns", "sqlite:///{}/mlflow.db"])
def test_a_moved_or_cloned_store_is_read_where_it_lies(
    relocate, store, empty_database, tmp_path, monkeypatch
):
    from mlflow import MlflowClient

    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    (old := tmp_path / "old").mkdir()
    shutil.copy(empty_database, old)
    client = MlflowClient(store.format(old))
    experiment = client.create_experiment("moved")
    if store.startswith("sqlite"):
        experiment = client.create_experiment("beside", f"{old}/mlruns/7")
    run = client.create_run(experiment).info.run_id
    client.log_text(run, holdout().to_csv(index=False), "p.csv")
    relocate(old, tmp_path / "new")
    for stale in old.rglob("p.csv"):
        stale.write_text("y,p\n1,0.1\n0,0.9\n")
    report = evaluate(f"runs:/{run}", {"data": COLUMNS}, tracking_uri=store.format(tmp_path / "new"))
    assert auc(report.candidate) == true_auc(holdout())
