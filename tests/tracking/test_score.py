"""Scoring a table with a logged model."""

import lightgbm
import mlflow
import numpy as np
import pandas as pd
import pytest
import xgboost
from mlflow.models import infer_signature
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from reportgen import ReportgenError, evaluate
from tests.command.running import reportgen
from tests.evaluation.building import all_figures
from tests.tracking.registry import auc

pytestmark = [pytest.mark.xdist_group("mlflow"), pytest.mark.filterwarnings("ignore:.*Add type hints")]

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(
    {"a": RANDOM.normal(size=300), "b": RANDOM.normal(size=300), "n": RANDOM.integers(0, 3, 300) * 1.0}
)
SIGNAL = X.a - 0.3 * X.b + RANDOM.normal(size=300)
Y = (SIGNAL > 0.5).astype(int)
WORDS = Y.map({1: "bad", 0: "good"})
GRADES = pd.Series(np.digitize(SIGNAL, [-0.5, 0.5]))


def table(labels=Y):
    """Return the features in another order, among columns that the model has never seen."""
    return X[["n", "b", "a"]].assign(y=labels, region="NO")


def register(registry, flavor, model, **options):
    with mlflow.start_run(experiment_id=registry.experiment) as run:
        if flavor is mlflow.pyfunc:
            logged = flavor.log_model(name="model", python_model=model, pip_requirements=[], **options)
        else:
            logged = flavor.log_model(model, name="model", pip_requirements=[], **options)
    return registry.register(run.info.run_id, logged.model_uri)


def sklearn_model(registry, model):
    return register(registry, mlflow.sklearn, model, serialization_format="cloudpickle")


def pyfunc_model(registry, answer, **options):
    class Model(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input):
            return answer(model_input)

    return register(registry, mlflow.pyfunc, Model(), **options)


def predicted(uri, rows=None, **settings):
    return evaluate(table() if rows is None else rows, model=uri, predict=True, label="y", **settings)


def logistic():
    model = LogisticRegression().fit(X, Y)
    return mlflow.sklearn, model, model.predict_proba(X)[:, 1]


def margins():
    model = LinearSVC().fit(X, Y)
    return mlflow.sklearn, model, model.decision_function(X)


def xgboost_classifier():
    model = xgboost.XGBClassifier(n_estimators=3, n_jobs=1).fit(X, Y)
    return mlflow.xgboost, model, model.predict_proba(X)[:, 1]


def xgboost_booster():
    model = xgboost.train({"objective": "binary:logistic", "nthread": 1}, xgboost.DMatrix(X, Y), 3)
    return mlflow.xgboost, model, model.predict(xgboost.DMatrix(X))


def lightgbm_classifier():
    model = lightgbm.LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1).fit(X, Y)
    return mlflow.lightgbm, model, model.predict_proba(X)[:, 1]


def lightgbm_booster():
    model = lightgbm.train(
        {"objective": "binary", "verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, Y), 3
    )
    return mlflow.lightgbm, model, model.predict(X)


@pytest.mark.parametrize(
    "train", [logistic, margins, xgboost_classifier, xgboost_booster, lightgbm_classifier, lightgbm_booster]
)
def test_each_flavor_gives_its_own_scores_for_either_class(store, train):
    flavor, model, scores = train()
    uri = register(store, flavor, model)
    report = predicted(uri)
    # The last bit of the model's output depends on how the features are laid out in memory.
    wanted = all_figures(evaluate(pd.DataFrame({"y": Y, "s": scores}), label="y", score="s"))
    assert np.array([each.numbers for each in all_figures(report).values()]) == pytest.approx(
        np.array([each.numbers for each in wanted.values()]), rel=1e-14, abs=1e-14, nan_ok=True
    )
    assert auc(predicted(uri, positive=0).candidate) == pytest.approx(roc_auc_score(Y, scores))


def test_candidate_and_champion_score_the_same_rows_whatever_their_class_order(server):
    old, new = LogisticRegression().fit(X[["b"]], WORDS), LogisticRegression().fit(X, WORDS)
    champion, candidate = sklearn_model(server, old), sklearn_model(server, new)
    table(WORDS).to_csv("rows.csv", index=False)
    table(WORDS)[:150].to_csv("tuning.csv", index=False)
    settings = {"positive": "bad", "champion": server.alias("champion", 1), "tuning": "tuning.csv"}
    report = predicted(candidate, "rows.csv", thresholds={"review": {"capacity": 0.1}}, **settings)
    assert auc(report.candidate) == pytest.approx(roc_auc_score(Y, new.predict_proba(X)[:, 0]))
    assert auc(report.comparison.champion) == pytest.approx(
        roc_auc_score(Y, old.predict_proba(X[["b"]])[:, 0])
    )
    assert report.data.origins["champion"].location == report.settings.champion.source == champion
    assert report.data.origins["test"].sha256
    assert report.thresholds[0].solved_on == "tuning"
    assert evaluate(None, report.settings).id == report.id


def test_encoded_labels_need_their_names(store):
    uri = sklearn_model(store, model := LogisticRegression().fit(X, Y))
    with pytest.raises(ReportgenError, match=r'answers with "0", "1", but the labels are "bad", "good"'):
        predicted(uri, table(WORDS), positive="bad")
    report = predicted(uri, table(WORDS), positive="bad", classes=["good", "bad"])
    assert auc(report.candidate) == pytest.approx(roc_auc_score(Y, model.predict_proba(X)[:, 1]))


def test_a_multiclass_booster_trained_on_labels_less_one(store):
    settings = {"objective": "multi:softprob", "num_class": 3, "nthread": 1}
    model = xgboost.train(settings, xgboost.DMatrix(X, GRADES), 3)
    uri, expected = register(store, mlflow.xgboost, model), model.predict(xgboost.DMatrix(X)).argmax(axis=1)
    with pytest.raises(ReportgenError, match=r"data\.classes"):
        predicted(uri, table(GRADES + 1))
    report = predicted(uri, table(GRADES + 1), classes=[1, 2, 3])
    assert report.candidate.overall["accuracy"].value == pytest.approx(accuracy_score(GRADES, expected))


def test_the_models_class_order_outranks_the_settings(store):
    grades = GRADES.map({0: "low", 1: "mid", 2: "high"})
    uri = sklearn_model(store, model := LogisticRegression().fit(X, grades))
    report = predicted(uri, table(grades), classes=["low", "mid", "high"])
    assert report.candidate.overall["accuracy"].value == pytest.approx(model.score(X, grades))


@pytest.mark.parametrize(
    ("answer", "settings"),
    [
        (lambda rows: rows.a.to_numpy(), {}),
        (lambda rows: rows.a.sort_values(), {}),
        (lambda rows: np.column_stack([-rows.a, rows.a]), {}),
        (lambda rows: pd.DataFrame({"1": rows.a, "0": -rows.a}), {}),
        (lambda rows: pd.DataFrame({"reason": "size", "risk": rows.a}), {"score": "risk"}),
    ],
)
def test_the_scores_of_a_plain_pyfunc_model(store, answer, settings):
    report = predicted(pyfunc_model(store, answer), **settings)
    assert auc(report.candidate) == pytest.approx(roc_auc_score(Y, X.a))
    assert evaluate(table(), report.settings).id == report.id


def test_the_labels_of_a_plain_pyfunc_model_with_a_signature(store):
    uri = pyfunc_model(store, lambda rows: np.where(rows.a > 0, "bad", "good"), signature=infer_signature(X))
    report = predicted(uri, table(WORDS).astype({"n": int}), positive="bad")
    assert report.candidate.overall["accuracy"].value == pytest.approx(accuracy_score(Y, X.a > 0))


def test_a_model_never_sees_the_label(store):
    with pytest.raises(ReportgenError, match=r'fails on the columns "n", "b", "a", "region"'):
        predicted(pyfunc_model(store, lambda rows: rows["y"]))


def test_a_missing_feature_is_named(store):
    with pytest.raises(ReportgenError, match='needs the columns "b"'):
        predicted(sklearn_model(store, LogisticRegression().fit(X, Y)), table().drop(columns="b"))


def test_a_model_is_found_by_its_run_and_through_a_copy(store):
    uri = sklearn_model(store, LogisticRegression().fit(X, Y))
    run = f"runs:/{store.version().run_id}"
    copy = store.client.copy_model_version(uri, f"{store.name}-live")
    spellings = [uri, run, f"{run}/model", store.version().source, f"models:/{copy.name}/1"]
    assert len({auc(predicted(spelling).candidate) for spelling in spellings}) == 1


def test_a_models_code_runs_only_when_asked(store, tmp_path):
    trace = str(tmp_path / "ran")

    def answer(rows):
        rows.to_csv(trace)
        return rows.a

    uri = pyfunc_model(store, answer)
    table().to_csv("rows.csv", index=False)
    flags = ["run", "rows.csv", "--model", uri, "--label", "y", "--format", "json"]
    assert reportgen(*flags, "--score", "a").code == 0
    assert not (tmp_path / "ran").exists()
    assert reportgen(*flags, "--predict").code == 0
    assert (tmp_path / "ran").exists()


def test_categorical_features_reach_the_model_as_categories(store):
    features = pd.DataFrame({"grade": pd.Categorical(GRADES.astype(str), ["2", "0", "1"])})
    model = lightgbm.LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1).fit(features, Y)
    features.assign(y=Y).to_parquet("rows.parquet")
    report = predicted(register(store, mlflow.lightgbm, model), "rows.parquet")
    assert auc(report.candidate) == pytest.approx(roc_auc_score(Y, model.predict_proba(features)[:, 1]))


def test_categories_meet_a_signature_as_plain_values(store):
    rows = table().assign(region=WORDS)
    signature = infer_signature(rows[["region"]])
    uri = pyfunc_model(
        store, lambda features: np.where(features.region == "bad", 0.9, 0.1), signature=signature
    )
    assert auc(predicted(uri, rows.astype({"region": "category"})).candidate) == 1


def test_digits_in_a_text_file_stay_text_where_the_signature_says_so(server):
    features = X.assign(n=Y.astype(str))
    known = FunctionTransformer(lambda rows: rows[["n"]].isin(["1"]))
    model = make_pipeline(known, LogisticRegression()).fit(features, Y)
    options = {"serialization_format": "cloudpickle", "signature": infer_signature(features)}
    uri = register(server, mlflow.sklearn, model, **options)
    features.assign(y=Y).to_csv("rows.csv", index=False)
    assert predicted(uri, "rows.csv").candidate.overall["roc_auc"].value == 1
