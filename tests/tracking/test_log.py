import mlflow
import numpy as np
import pandas as pd
import polars as pl
import pytest

from reportgen import ReportgenError, evaluate, log_predictions
from tests.tracking.registry import auc, holdout

pytestmark = pytest.mark.xdist_group("mlflow")


def test_values_are_stored_exactly_and_a_rerun_replaces_them(either):
    scores, ids = [0.49999999999999994, 0.5, 1e-300, 0.9], ["01", "1", "001", "NA"]
    with mlflow.start_run(experiment_id=either.experiment) as run:
        log_predictions([1, 0], [0.1, 0.2])
        uri = log_predictions([1, 1, 0, 0], scores, ids=ids)
    stored = pd.read_parquet(either.client.download_artifacts(run.info.run_id, uri.split("/", 2)[2], "."))
    assert stored.to_dict("list") == {"label": [1, 1, 0, 0], "score_1": scores, "id": ids}
    figures = evaluate(uri).candidate.figures("0.5")
    assert [figures[key].value for key in ("rows", "tp", "fn")] == [4, 1, 1]


def test_a_float32_score_keeps_its_precision(store):
    uri = log_predictions([True, False], np.float32([0.7, 0.1]), run_id=store.run())
    assert evaluate(uri, thresholds=[0.7]).candidate.at["0.7"]["tp"].value == 1


def test_two_columns_serve_either_positive_class(store):
    table = holdout()
    words, both = table.y.map({1: "fraud", 0: "honest"}), np.column_stack([table.p, 1 - table.p])
    uri = log_predictions(words, both, classes=["fraud", "honest"], positive="fraud", run_id=store.run())
    expected = pytest.approx(auc(evaluate(table, label="y", score="p").candidate))
    for positive in (None, "honest"):
        report = evaluate(uri, positive=positive)
        assert (report.data.classes[1], auc(report.candidate)) == (positive or "fraud", expected)
    with pytest.raises(ReportgenError, match='logged as the score for "honest"'):
        evaluate(uri, score="score_honest")


def test_one_column_serves_only_its_own_class(store):
    uri = log_predictions([0, 1], [0.2, 0.7], run_id=store.run())
    with pytest.raises(ReportgenError, match='has a score for "1", but the positive class is "0"'):
        evaluate(uri, positive=0)


def test_multiclass_models_are_compared_by_class_name(store):
    labels, ids = list("abcabc"), range(6)
    scores = np.tile(np.eye(3) * 0.7 + 0.1, (2, 1))
    candidate = log_predictions(labels, scores, classes="abc", ids=ids, run_id=store.run())
    champion = log_predictions(labels, scores[:, ::-1], classes="cba", ids=ids, run_id=store.run())
    report = evaluate(candidate, champion=champion)
    assert report.candidate.overall["accuracy"].value == 1
    assert report.comparison.champion.overall["accuracy"].value == 1


@pytest.mark.parametrize("labels", [[1, 0, 0, 1], ["a", "b", "c", "a"]])
def test_hard_labels(store, labels):
    uri = log_predictions(labels, predicted=[*labels[:3], labels[1]], run_id=store.run())
    assert evaluate(uri).candidate.overall["accuracy"].value == 0.75


def test_slice_columns_become_slices_unless_the_settings_have_their_own(store):
    table = holdout().assign(amount=np.arange(400.0), day=pd.date_range("2025-01-01", periods=400))
    slices = table[["region", "amount", "day"]].astype({"region": "category"})
    uri = log_predictions(table.y, table.p, slices=slices, extra={"loss": table.amount}, run_id=store.run())
    kinds = {one.name: (one.kind, len(one.groups)) for one in evaluate(uri).slices}
    assert kinds == {"region": ("category", 2), "amount": ("bins", 4), "day": ("period", 14)}
    report = evaluate(uri, slices=["region"], costs={"false_positive": 0, "false_negative": "loss"})
    assert [one.name for one in report.slices] == ["region"]
    missed = table.amount[(table.y == 1) & (table.p < 0.5)].sum()
    assert report.candidate.at["0.5"]["cost"].value == missed


def test_polars_columns(store):
    table = pl.from_pandas(holdout())
    uri = log_predictions(
        table["y"], table["p"], ids=table["case"], slices=table[["region"]], run_id=store.run()
    )
    assert auc(evaluate(uri).candidate) == auc(evaluate(holdout(), label="y", score="p").candidate)


@pytest.mark.parametrize(
    ("labels", "arguments", "message"),
    [
        ([0, 1], {}, "either scores or predicted"),
        ([0, 1], {"scores": [0.1]}, "1 rows for 2 in labels"),
        ([0, 1], {"scores": "p"}, "is not a column"),
        ([0, 1], {"scores": ["a", "b"]}, "is not a finite number"),
        ([0, "a"], {"scores": [0.1, 0.2]}, 'The classes are "0", "a"'),
        ([], {"scores": []}, "no rows"),
        (["a", "b"], {"scores": [0.1, 0.2]}, "positive="),
        (["a", "b"], {"scores": [0.1, 0.2], "positive": "c"}, "is not a class"),
        (["a", "b"], {"scores": np.eye(2), "positive": "a"}, "Pass classes="),
        ([1, 2, 3], {"scores": np.eye(3)}, "Pass classes="),
        ([0, 1, 2], {"scores": [0.1, 0.2, 0.3]}, "one per class"),
        ([0, 1], {"scores": [0.1, 0.2], "slices": {"label": [1, 2]}}, "is taken"),
        ([0, 1], {"scores": [0.1, 0.2], "slices": ["a", "b"]}, "no names"),
        (pd.Series([0, 1]), {"scores": pd.Series([0.1, 0.2], index=[1, 0])}, "another order"),
        ([0, 1], {"scores": [0.1, 0.2]}, "No run is active"),
    ],
)
def test_mistakes_are_refused_in_the_script(store, labels, arguments, message):
    with pytest.raises(ReportgenError, match=message):
        log_predictions(labels, **arguments)


def test_a_gate_keeps_the_logged_slice_that_it_judges(store):
    table = holdout().assign(band=lambda rows: pd.cut(rows.p, 3))
    uri = log_predictions(table.y, table.p, slices=table[["region", "band"]], run_id=store.run())
    gates = {"everywhere": {"metric": "recall", "slice": "region", "at_least": 0.1}}
    report = evaluate(uri, slices=["band"], gates=gates)
    assert {one.name: len(one.groups) for one in report.slices} == {"band": 3, "region": 2}
    assert report.verdict == "pass"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scores": [[0.1], [0.1, 0.9], [0.2, 0.8]]}, "differ in length"),
        ({"scores": np.zeros((3, 3, 1))}, "shape"),
        ({"scores": np.eye(3), "positive": 1}, "there are 3 classes"),
        ({"predicted": [0.1, 0.5, 0.7]}, "is not a class"),
        ({"scores": pd.DataFrame(np.eye(3), columns=["2", "1", "0"]), "classes": [0, 1, 2]}, "not the order"),
    ],
)
def test_what_no_report_could_read_is_not_logged(arguments, message):
    with pytest.raises(ReportgenError, match=message):
        log_predictions([0, 1, 2], **arguments)
