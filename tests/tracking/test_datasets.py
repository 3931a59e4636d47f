"""Logging further data sets, and opening the tables that a report reads them from."""

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from reportgen import ReportgenError, evaluate, log_predictions
from reportgen.settings.load import load_settings
from reportgen.workflows.load_inputs import open_tables
from tests.tracking.registry import holdout
from tests.tracking.test_score import X, Y, pyfunc_model, sklearn_model, table

pytestmark = [pytest.mark.xdist_group("mlflow"), pytest.mark.filterwarnings("ignore:.*Add type hints")]

TEST, TRAIN, LATER = holdout(), holdout(4, seed=1, rows=60), holdout(1, seed=2, rows=50)


def log(run_id, rows, dataset=None, **more):
    return log_predictions(rows.y, rows.p, dataset=dataset, run_id=run_id, **more)


def run_with(store, **datasets):
    log(run_id := store.run(), TEST)
    for name, rows in datasets.items():
        log(run_id, rows, name)
    return run_id


def opened(source, datasets=None, *, logged=True, **overrides):
    """Return each set's settings and rows, by name."""
    settings = load_settings({"datasets": datasets or {}}, {"source": source, **overrides})
    with open_tables(settings, None, None, logged_datasets=logged) as tables:
        return {
            name: (one.settings, one.table and one.table.to_pandas()) for name, one in tables.datasets.items()
        }


def test_a_version_brings_its_logged_sets_and_names_where_each_is(either):
    run_id = run_with(either, out_of_time=LATER, train=LATER)
    log(run_id, TRAIN, "train")
    uri = either.register(run_id)
    found = opened(either.alias("live", 1))
    assert [
        (name, one.source, one.artifact, rows.score_1.tolist()) for name, (one, rows) in found.items()
    ] == [
        ("train", uri, "reportgen-predictions/dataset-train.parquet", TRAIN.p.tolist()),
        ("out_of_time", uri, "reportgen-predictions/dataset-out_of_time.parquet", LATER.p.tolist()),
    ]
    assert opened(uri, logged=False) == {}


def test_a_set_is_replaced_on_a_store_that_cannot_overwrite(no_overwrite):
    run_id = run_with(no_overwrite, train=LATER)
    log(run_id, TRAIN, "train")
    assert {name: len(rows) for name, (_, rows) in opened(f"runs:/{run_id}").items()} == {"train": 60}


def test_a_set_that_is_logged_later_does_not_enter_a_stored_report(store):
    uri = f"runs:/{(run_id := run_with(store))}"
    without = evaluate(uri).settings
    log(run_id, TRAIN, "train")
    stored = {name: one for name, (one, _) in opened(uri).items()}
    log(run_id, LATER, "later")
    assert [*opened(uri, stored)] == ["train"]
    with open_tables(without, None, None) as tables:
        assert tables.datasets == {}


def test_an_entry_without_a_source_takes_the_logged_set_or_else_the_test_table(store):
    log(run_id := store.run(), TEST, extra={"region": TEST.region})
    log(run_id, TRAIN, "train", extra={"region": TRAIN.region})
    log(run_id, LATER, "later")
    log(run_id, LATER, "unnamed")
    north = {"where": {"region": "NO"}}
    found = opened(f"runs:/{run_id}", {"train": {"training": True, **north}, "later": north, "north": north})
    sizes = {name: None if rows is None else len(rows) for name, (_, rows) in found.items()}
    assert sizes == {"train": 60, "later": None, "north": None, "unnamed": 50}
    assert (found["train"][0].training, found["train"][0].where) == (True, {"region": ("NO",)})


def test_every_kind_of_source_is_opened_and_hashed(store):
    run_id, other = store.run({"test.csv": TEST, "more/a.csv": TRAIN}), store.run({"only.csv": LATER})
    uri = store.register(run_id)
    LATER.to_csv("later.csv", index=False)
    datasets = {
        "file": {"source": "later.csv"},
        "artifact": {"artifact": "more"},
        "alias": {"source": store.alias("live", 1), "artifact": "more/a.csv"},
        "path": {"source": f"runs:/{run_id}/more/a.csv"},
        "run": {"source": f"runs:/{other}"},
    }
    with open_tables(
        load_settings({"datasets": datasets}, {"source": uri, "artifact": "test.csv"}), None, None
    ) as tables:
        found = tables.datasets
        assert [len(one.table.to_pandas()) for one in found.values()] == [50, 60, 60, 60, 50]
    assert [(one.settings.source, one.settings.artifact) for one in found.values()][1:] == [
        (uri, "more"),
        (uri, "more/a.csv"),
        (f"runs:/{run_id}/more/a.csv", None),
        (f"runs:/{other}", "only.csv"),
    ]
    assert all(one.table.hashed_origin().sha256 for one in found.values())


def test_a_sheet_alone_is_one_of_the_test_data_s_workbook():
    with pd.ExcelWriter("rows.xlsx") as book:
        TEST.to_excel(book, sheet_name="Test", index=False)
        TRAIN.to_excel(book, sheet_name="Train", index=False)
    assert len(opened("rows.xlsx", {"train": {"sheet": "Train"}}, sheet="Test")["train"][1]) == 60


def test_a_source_that_is_not_this_set_is_refused(store):
    plain, rich = store.register(run_with(store)), store.register(run_with(store, train=TRAIN))
    TEST.to_csv("test.csv", index=False)
    for source, entry, message in [
        (plain, {"source": plain}, "is the test data"),
        (plain, {"source": rich}, "another model's scores"),
        (rich, {"source": rich}, 'no data set of this name, only "train"'),
        (rich, {"artifact": "gone.csv"}, "has no artifact"),
        ("test.csv", {"artifact": "a.csv"}, "no run holds"),
        ("test.csv", {"source": "gone.csv"}, "no such file"),
    ]:
        with pytest.raises(ReportgenError, match=rf"^datasets\.later.*{message}"):
            opened(source, {"later": entry})


def test_a_logged_set_is_never_taken_for_the_test_data(store):
    uri = log(run_id := store.run(), TRAIN, "train")
    store.client.log_metric(run_id, "auc", 0.9)
    with pytest.raises(ReportgenError, match='no test data, only the further data sets "train"'):
        evaluate(store.register(run_id))
    assert evaluate(uri, gates={"fits": {"metric": "roc_auc", "at_least": 0.5}}).verdict == "inconclusive"
    assert log(run_id, TEST, "test").endswith("/test.parquet")


def test_each_model_of_a_run_has_its_own_sets_and_a_champion_s_are_not_read(store):
    run_id = store.run()
    first, second = store.model_in(run_id, "a"), store.model_in(run_id, "b")
    for model, name in ((first, "train"), (second, "later")):
        log(run_id, TEST, model=model)
        log(run_id, TRAIN, name, model=model)
    log(run_id, LATER, "nobody_s")
    ours, theirs = store.register(run_id, first), store.register(run_id, second)
    assert ([*opened(ours, champion=theirs)], [*opened(theirs)]) == (["train"], ["later"])


def test_a_set_does_not_make_the_table_of_a_run_with_autolog_s_copy_unclear(store):
    run_id = run_with(store, train=TRAIN)
    store.model_in(run_id, "copy")
    assert [*opened(store.register(run_id, store.model_in(run_id, "model")))] == ["train"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dataset": "test", "tuning": True}, "with tuning=True"),
        ({"dataset": "train", "tuning": True}, "with tuning=True"),
        ({"dataset": "tuning"}, "Pass tuning=True"),
        *(({"dataset": name}, "not a plain name") for name in ("", "../a", "a.b", "OOT", "a\n", "a" * 41, 3)),
    ],
)
def test_a_name_that_is_not_plain_is_refused_in_the_script(arguments, message):
    with pytest.raises(ReportgenError, match=message):
        log_predictions([0, 1], [0.1, 0.9], **arguments)


def test_there_are_at_most_eight_sets(store):
    run_id = run_with(store, **dict.fromkeys("abcdefgh", LATER))
    log(run_id, TRAIN, "a")
    with pytest.raises(ReportgenError, match="one more than the 8"):
        log(run_id, TRAIN, "i")
    with pytest.raises(ReportgenError, match="there are 9"):
        opened(f"runs:/{run_id}", {"north": {"where": {"region": "NO"}}})


def test_scores_are_matched_by_class_however_it_is_spelled_or_ordered(store):
    scores = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.2, 0.3, 0.5]])
    log_predictions([0, 1, 2], scores, run_id=(run_id := store.run()))
    names = ["LABEL_2", "LABEL_1", "LABEL_0"]
    log_predictions(names[::-1], scores[:, ::-1], classes=names, dataset="train", run_id=run_id)
    rows = opened(f"runs:/{run_id}")["train"][1]
    assert rows[["score_0", "score_1", "score_2"]].to_numpy().tolist() == scores.tolist()

    run_id = run_with(store)
    both = np.column_stack([TRAIN.p, 1 - TRAIN.p])
    log_predictions(TRAIN.y == 1, both, classes=[True, False], dataset="train", run_id=run_id)
    assert opened(f"runs:/{run_id}")["train"][1].score_1.tolist() == TRAIN.p.tolist()


def test_a_logged_set_takes_the_names_of_a_test_table_that_was_saved_as_a_file(store):
    run_id = store.run({"test.csv": TEST.rename(columns={"y": "y_true", "p": "y_score"})})
    log(run_id, TRAIN, "train", ids=TRAIN.case)
    rows = opened(f"runs:/{run_id}", id="case")["train"][1]
    assert rows.to_dict("list") == {"y_true": [*TRAIN.y], "y_score": [*TRAIN.p], "case": [*TRAIN.case]}
    with pytest.raises(ReportgenError, match='scores in "y_score"'):
        opened(f"runs:/{run_id}", direction="lower")


BINARY = {"labels": [0, 1], "scores": [0.2, 0.9], "extra": {"w": [0.1, 0.8]}}
THREE = {"labels": [0, 1, 2], "scores": np.eye(3)}
MARKS = {"labels": np.array([[1, 1], [0, 1]]), "scores": np.array([[0.9, 0.8], [0.1, 0.7]])}


@pytest.mark.parametrize(
    ("test", "train", "settings", "message"),
    [
        (BINARY, BINARY | {"extra": None}, {"weight": "w"}, 'weights in "w"'),
        (BINARY, BINARY | {"extra": None}, {"score": "w"}, 'scores in "w"'),
        (BINARY, BINARY | {"positive": 0}, {}, 'has a score for "0"'),
        (BINARY, {"labels": [0, 1], "predicted": [0, 1]}, {}, 'scores in "score_1"'),
        (BINARY, THREE, {}, 'the one column "score_1"'),
        (THREE, {"labels": [0, 1, 2, 3], "scores": np.eye(4)}, {}, 'test data has scores for "0", "1", "2"'),
        (THREE, BINARY, {}, 'scores in "score_0"'),
        (MARKS | {"classes": "ba"}, MARKS, {}, "which label each"),
    ],
)
def test_a_set_that_cannot_be_lined_up_is_refused(store, test, train, settings, message):
    log_predictions(**test, run_id=(run_id := store.run()))
    log_predictions(**train, dataset="train", run_id=run_id)
    with pytest.raises(ReportgenError, match=rf"^datasets\.train: .*{message}.*data\.artifact"):
        opened(f"runs:/{run_id}", **settings)


@pytest.mark.parametrize(
    ("arguments", "columns"),
    [
        ({"labels": [1.5, 2.5, 4.1], "predicted": [1.4, 2.7, 3.9]}, ["label", "predicted"]),
        (MARKS | {"classes": "ab"}, ["label", "scores"]),
    ],
)
def test_a_regression_and_a_multilabel_model_have_sets_too(store, arguments, columns):
    run_id = store.run()
    for dataset in ("test", "train"):
        log_predictions(**arguments, dataset=dataset, run_id=run_id)
    assert [*opened(f"runs:/{run_id}")["train"][1]] == columns


def test_each_model_is_loaded_once_and_scores_every_set_and_the_whole_test_table(store, monkeypatch):
    new, old = LogisticRegression().fit(X, Y), LogisticRegression().fit(X[["b"]], Y)
    given = {"model": sklearn_model(store, new), "champion": sklearn_model(store, old), "predict": True}
    table()[:200].assign(split=["test", "train"] * 100).to_parquet("rows.parquet")
    table()[200:].to_parquet("later.parquet")
    loads, load = [], mlflow.pyfunc.load_model
    monkeypatch.setattr(mlflow.pyfunc, "load_model", lambda *a, **k: loads.append(a) or load(*a, **k))
    datasets = {"train": {"where": {"split": "train"}}, "later": {"source": "later.parquet"}}
    data = {"source": "rows.parquet", "label": "y", "where": {"split": "test"}}
    with open_tables(load_settings({"data": data, "datasets": datasets}, given), None, None) as tables:
        rows = pd.concat([tables.tables["test"].to_pandas(), tables.datasets["later"].table.to_pandas()])
    assert rows[tables.roles.outputs["candidate"].score].tolist() == pytest.approx(new.predict_proba(X)[:, 1])
    assert rows[tables.roles.outputs["champion"].score].tolist() == pytest.approx(
        old.predict_proba(X[["b"]])[:, 1]
    )
    assert (len(loads), tables.datasets["train"].table) == (2, None)


def test_a_model_without_names_gets_each_set_as_it_got_the_test_table_and_never_the_fold(store):
    uri = pyfunc_model(store, lambda rows: rows.iloc[:, 0])
    pd.DataFrame({"k": [1, 2], "a": [0.2, 0.7], "b": [5, 6], "y": [0, 1]}).to_parquet("rows.parquet")
    train = pd.DataFrame({"b": [5, 6], "y": [0, 1], "a": [0.0, 1.0]})
    train.to_parquet("train.parquet")
    settings = {"datasets": {"train": {"source": "train.parquet"}}, "model": uri, "label": "y", "fold": "k"}
    assert opened("rows.parquet", **settings, predict=True)["train"][1]["candidate:score"].tolist() == [0, 1]
    train.drop(columns="a").to_parquet("train.parquet")
    with pytest.raises(ReportgenError, match=r'^datasets\.train: .* needs the columns "a"'):
        opened("rows.parquet", **settings, predict=True)
