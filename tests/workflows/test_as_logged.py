"""Runs as people log them: with `log_input`, with MLflow's evaluate, or with nothing but figures."""

import csv
import re
import warnings
from pathlib import Path

import mlflow
import pytest
from mlflow.metrics import MetricValue, make_metric
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import reportgen as api
from reportgen.rendering.renderer import Renderer
from reportgen.rendering.sections.metric_pairs import paired_metrics
from tests.command.running import reportgen
from tests.rendering.reading import pages_of, text_of
from tests.tracking.registry import auc, holdout
from tests.workflows import team
from tests.workflows.test_sync import linked_reports

pytestmark = pytest.mark.xdist_group("mlflow")


@pytest.fixture
def registry(folder_store):
    mlflow.set_tracking_uri(folder_store.uri)
    with warnings.catch_warnings(action="ignore"):
        yield folder_store
    mlflow.set_tracking_uri(None)


def version_of(registry, logging):
    with mlflow.start_run(experiment_id=registry.experiment) as run:
        logging()
    return registry.register(run.info.run_id)


def with_datasets(registry, *datasets):
    def logging():
        mlflow.log_metric("auc", 0.99)
        for table, source, context in datasets:
            mlflow.log_input(
                mlflow.data.from_pandas(table, source=str(source), name=Path(source).name), context
            )

    return version_of(registry, logging)


def saved(table, name):
    table.to_csv(name, index=False)
    return Path(name).absolute()


def evaluated(registry, table, kind, *, by_row=True, times=1):
    right = make_metric(
        eval_fn=lambda predictions, targets: MetricValue(scores=list(1.0 * (predictions == targets))),
        greater_is_better=True,
        name="right",
    )
    options = {"targets": "churned", "predictions": "guess", "extra_metrics": [right] * by_row}
    return version_of(
        registry,
        lambda: [mlflow.models.evaluate(data=table, model_type=kind, **options) for _ in range(times)],
    )


def only_figures(registry):
    def logging():
        mlflow.log_metrics(FIGURES)
        mlflow.log_params({"max_depth": 6, "api_key": "hunter2", "note": "<b>bold</b>"})
        mlflow.log_dict({"f": 1}, "feature_importance_gain.json")

    return version_of(registry, logging)


FIGURES = {"training_score": 1.0, "val_auc": 0.9731}
SCORED = holdout().rename(columns={"p": "score"})
GUESSED = SCORED.assign(age=40.0, guess=(SCORED.score > 0.5).astype(int)).rename(columns={"y": "churned"})[
    ["guess", "churned", "age"]
]


def test_the_test_dataset_is_followed_to_its_file_and_the_training_data_is_not(registry):
    train = holdout(9, seed=1).rename(columns={"p": "score"})
    uri = with_datasets(
        registry, (train, saved(train, "a.csv"), "training"), (SCORED, saved(SCORED, "b.csv"), "eval")
    )
    assert reportgen("run", uri, "--format", "json", "--attach").code == 0
    report = api.evaluate(uri)
    assert auc(report.candidate) == pytest.approx(metrics.roc_auc_score(SCORED.y, SCORED.score))
    assert "dataset-followed" in [finding.code for finding in report.findings]
    assert (report.settings.model.version, registry.tags()["reportgen.id"]) == ("1", report.id)
    assert reportgen("verify", "report", "--recompute").code == 0

    champion = api.evaluate(with_datasets(registry, (SCORED, "b.csv", "test")), champion=uri, id="case")
    assert auc(champion.comparison.difference) == 0
    assert champion.data.origins["champion"].version.version == "1"


def test_a_dataset_that_cannot_be_followed_says_why(registry):
    changed = with_datasets(registry, (SCORED, saved(SCORED.head(300), "changed.csv"), "eval"))
    gone = with_datasets(registry, (SCORED, Path("gone.csv").absolute(), "eval"))
    remote = with_datasets(registry, (SCORED, "http://me:hunter2@127.0.0.1:1/test.csv", "eval"))
    for uri, reason in [(changed, "300 rows where 400"), (gone, "does not have"), (remote, "not contact")]:
        outcome = reportgen("run", uri)
        assert (outcome.code, reason in outcome.said, "hunter2" in outcome.said) == (2, True, False)


def test_a_model_with_a_test_set_and_no_predictions_is_told_of_predict(registry, monkeypatch):
    team.without_printing(monkeypatch)
    table = SCORED[["score", "y"]].rename(columns={"score": "age"})
    model, path = LogisticRegression().fit(table[["age"]], table.y), saved(table, "test.csv")
    for figures, has_dataset in [({"auc": 0.9}, True), ({}, True), ({"auc": 0.9}, False)]:
        with mlflow.start_run(experiment_id=registry.experiment) as run:
            logged = mlflow.sklearn.log_model(model, name="model", pip_requirements=["scikit-learn"])
            mlflow.log_metrics(figures)
            if has_dataset:
                mlflow.log_input(mlflow.data.from_pandas(table, source=str(path)), "test")
        registry.register(run.info.run_id, logged.model_uri)
    said = " ".join(reportgen("sync", registry.name).said.split())
    commands = re.findall(r"reportgen (run --model \S+ --predict --label) COLUMN", said)
    assert [each.split()[2][-1] for each in commands] == ["1", "2"]
    assert "--predict" in reportgen("run", f"models:/{registry.name}/1", "--format", "json").said
    assert "Of the 400 cases" in reportgen(*commands[0].split(), "y", "--format", "json").said


def test_an_input_of_the_model_is_not_taken_for_its_score(registry):
    features = SCORED.rename(columns={"score": "credit_score"})
    assert (
        api.evaluate(with_datasets(registry, (features, saved(features, "x.csv"), "eval"))).data.task is None
    )


@pytest.mark.parametrize(
    ("kind", "key", "oracle"),
    [("classifier", "recall", metrics.recall_score), ("regressor", "r2", metrics.r2_score)],
)
def test_the_table_of_mlflow_s_evaluate_is_read_whatever_its_columns_are_called(registry, kind, key, oracle):
    report = api.evaluate(evaluated(registry, GUESSED, kind))
    assert report.candidate.overall[key].value == pytest.approx(oracle(GUESSED.churned, GUESSED.guess))


def test_two_evaluations_in_one_table_are_not_mixed(registry):
    with pytest.raises(api.ReportgenError, match="800 rows, but the last evaluation had 400"):
        api.evaluate(evaluated(registry, GUESSED, "regressor", times=2))


def test_a_version_with_only_figures_never_passes_and_can_be_signed_with_a_waiver(registry):
    uri = only_figures(registry)
    outcome = reportgen("run", uri, "-c", team.settings_file(signers=["Risk"]), "--attach")
    assert (outcome.code, "Self-reported" in outcome.said) == (4, True)
    page = pages_of(Path("report/report.pdf").read_bytes())[0]
    assert all(part in page for part in ("Self-reported", "val_auc", "0.9731", "Inconclusive", "waiver"))
    html = Path("report/report.html").read_text()
    assert ("max_depth 6" in text_of(html), "hunter2" in html, "<b>bold" in html) == (True, False, False)
    rows = list(csv.DictReader(Path("report/metrics.csv").read_text("utf-8-sig").splitlines()))
    assert {row["metric"]: (row["model"], float(row["value"]), row["low"]) for row in rows} == {
        name: ("self_reported", value, "") for name, value in FIGURES.items()
    }
    assert reportgen("verify", uri, "--recompute").code == 0
    assert (team.sign(uri, "Risk").code, reportgen("promote", uri).code) == (2, 5)
    assert team.sign(uri, "Risk", "approve", "--note", "Low stakes").code == 0
    assert reportgen("promote", uri).code == 0
    registry.client.log_metric(registry.version().run_id, "val_auc", 0.5, step=1)
    assert reportgen("verify", uri, "--recompute").code == 1
    assert "自行报告" in Renderer(api.evaluate(uri), language="zh").html()


def first_page_and_rest(registry, figures):
    report = api.evaluate(version_of(registry, lambda: mlflow.log_metrics(figures)))
    text = text_of(Renderer(report).html())
    first, _heading, rest = text.rpartition("Logged figures")
    return (first, rest) if first else (rest, "")


def test_figures_that_were_logged_for_several_data_sets_stand_side_by_side(registry):
    figures = {"train_auc": 0.991, "test_auc": 0.812, "val_loss": 0.431, "loss": 0.122, "epochs": 30}
    first, rest = first_page_and_rest(registry, figures)
    assert "Self-reported figure Data not stated Training data Validation data Test data" in first
    assert "auc not logged 0.991 not logged 0.812 loss 0.122 not logged 0.431 not logged" in first
    assert ("epochs 30" in first, "train_auc 0.991" in first, rest) == (True, False, "")


def test_each_other_figure_has_a_row_of_its_own(registry):
    figures = {"auc": 0.5, "epochs": 30, "loss": 0.25}
    page = Renderer(api.evaluate(version_of(registry, lambda: mlflow.log_metrics(figures)))).html()
    rows = re.findall(r'<th scope="row">(.*?)</tr>', page, re.S)
    assert {"auc 0.5", "epochs 30", "loss 0.25"} <= set(map(text_of, rows))


def test_pairs_that_page_one_has_no_room_for_are_on_the_next(registry):
    figures = {f"{part}/m{at}": at + add for at in range(7) for part, add in (("train", 10), ("test", 20))}
    first, rest = first_page_and_rest(registry, figures | {"a": 1, "b": 2, "c": 3})
    assert ("m3 13 23" in first, "m4" in first, "7 more are on the next page" in first) == (True, False, True)
    assert ("m6 16 26" in rest, "c 3" in rest) == (True, True)


@pytest.mark.parametrize(
    ("names", "sets"),
    [
        (["training_f1_score", "f1_score_X_test"], ["train", "test"]),
        (["train/acc", "val/acc", "Test/Acc"], ["train", "validation", "test"]),
        (["mean_train_score", "mean_test_score"], ["train", "test"]),
        (["train-logloss", "valid-logloss"], ["train", "validation"]),
        (["train_auc", "test_pr_auc"], []),
        (["train_auc", "training_auc", "test_auc"], []),
        (["train_test_gap", "val_gap"], []),
        (["latest_loss", "constraint_loss", "loss"], []),
        (["p_val", "p", "valid_rows", "rows"], []),
        (["train", "test"], []),
    ],
)
def test_only_what_is_plainly_the_same_metric_is_paired(names, sets):
    expected = [dict(zip(sets, names, strict=True))] if sets else []
    assert [one.names for one in paired_metrics(names)] == expected


def test_one_sync_gives_every_version_of_a_mixed_registry_a_report_or_a_reason(registry, monkeypatch):
    team.without_printing(monkeypatch)
    registry.logged()
    with_datasets(registry, (SCORED, saved(SCORED, "b.csv"), "eval"))
    evaluated(registry, GUESSED, "regressor")
    evaluated(registry, GUESSED, "regressor", by_row=False)
    registry.register(registry.run())
    registry.register(registry.run({"odd.csv": "a,b\n1,2\n"}))
    only_figures(registry)
    said = reportgen("sync", registry.name).said
    tasks = {number: report.data.task for number, report in linked_reports(Path("report")).items()}
    assert tasks == {"1": "binary", "2": "binary", "3": "regression", "4": None, "7": None}
    assert all(line.startswith(("Version", "Index")) for line in said.splitlines())
    assert re.findall(r"Version (\d): no report\. \S", said) == ["5", "6"]

    api.log_predictions(SCORED.y, SCORED.score, run_id=registry.version(7).run_id)
    assert reportgen("sync", registry.name).said.count("already attached") == 4
    assert linked_reports(Path("report"))["7"].data.task == "binary"
