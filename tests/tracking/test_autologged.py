"""The account of runs that scikit-learn, XGBoost and LightGBM really autologged, on synthetic data."""

import warnings
from contextlib import contextmanager

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.entities import Metric
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen as api
from tests.tracking.trained import said

pytestmark = pytest.mark.xdist_group("mlflow")

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(300, 3)), columns=["noise", "main cause", "side cause"])
Y = (2 * X["main cause"] + X["side cause"] + RANDOM.normal(size=300) > 0).astype(int)
TRAIN, VALID = (X[:200], Y[:200]), (X[200:], Y[200:])


@contextmanager
def autologging(flavour, registry):
    """Yield the run. Its model is logged by hand, as autolog takes seconds to find the requirements."""
    flavour.autolog(log_models=False, silent=True)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            mlflow.start_run(experiment_id=registry.experiment) as run,
        ):
            yield run
    finally:
        flavour.autolog(disable=True)


def report_on(run):
    api.log_predictions(Y, X["main cause"], run_id=run.info.run_id)
    return api.evaluate(f"runs:/{run.info.run_id}")


def test_a_search_of_scikit_learn_counts_more_trials_than_it_has_runs(folder_store):
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    grid = {"logisticregression__C": [1e-4, 1e-3, 0.01, 0.1, 1, 10, 100]}
    with autologging(mlflow.sklearn, folder_store) as run:
        search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss").fit(*TRAIN)
    report = report_on(run)
    best, text = report.account.tuning.best[0], said(report)
    assert best.score == pytest.approx(search.best_score_)
    assert {name: float(value) for name, value in best.parameters.items()} == search.best_params_
    assert "GridSearchCV of StandardScaler and LogisticRegression" in text
    assert ("7 settings were tried" in text, "trained on 200 rows" in text) == (True, True)
    assert ("None" in text.partition("report.")[2], report.account.pictures) == (False, ())


def test_xgboost_s_first_validation_set_is_known_for_the_training_rows(folder_store):
    from xgboost import XGBClassifier

    with autologging(mlflow.xgboost, folder_store) as run:
        model = XGBClassifier(n_estimators=60, early_stopping_rounds=5, n_jobs=1)
        model.fit(*TRAIN, eval_set=[TRAIN, VALID], verbose=False)
        mlflow.xgboost.log_model(model, name="model", pip_requirements=["xgboost"])
    report = report_on(run)
    (curve,), text = report.account.curves, said(report)
    assert [(one.role, list(one.values)) for one in curve.series] == [
        (role, pytest.approx(model.evals_result()[f"validation_{n}"]["logloss"]))
        for n, role in enumerate(["training", "validation"])
    ]
    assert f"Validation data: logloss was best at step {model.best_iteration} " in text
    assert ("XGBClassifier (XGBoost)" in text, "The trees use" in text) == (True, True)
    assert report.account.pictures == ()


@pytest.mark.parametrize("kind", ["folder_store", "store"])
def test_the_repeat_of_the_best_step_is_left_out_even_if_logged_in_the_same_millisecond(kind, request):
    registry, losses = request.getfixturevalue(kind), [0.5, 0.4, 0.2, 0.3, 0.35]
    run = registry.client.get_run(registry.run())
    steps = [Metric("valid-logloss", loss, 1000 + step, step) for step, loss in enumerate(losses)]
    repeat = Metric("valid-logloss", 0.2, 1004, 5, dataset_name="dataset", dataset_digest="af14dd31")
    registry.client.log_batch(run.info.run_id, [*steps, repeat, Metric("stopped_iteration", 4, 1004, 0)])
    (curve,) = report_on(run).account.curves
    assert [list(one.values) for one in curve.series] == [losses]


def test_lightgbm_s_gain_is_charted_under_the_names_in_the_signature(folder_store):
    import lightgbm

    with autologging(mlflow.lightgbm, folder_store) as run:
        sets, history = [lightgbm.Dataset(*TRAIN), lightgbm.Dataset(*VALID)], {}
        callbacks = [lightgbm.early_stopping(5, verbose=False), lightgbm.record_evaluation(history)]
        options = {"objective": "binary", "verbose": -1, "num_threads": 1}
        model = lightgbm.train(options, sets[0], 200, valid_sets=sets, callbacks=callbacks)
        signature = mlflow.models.infer_signature(X)
        mlflow.lightgbm.log_model(model, name="model", signature=signature, pip_requirements=["lightgbm"])
    report, gain = report_on(run), model.feature_importance("gain")
    assert f"“main cause” matters most, with {gain[1] / gain.sum():.0%} of the importance" in said(report)
    assert list(report.account.curves[0].series[1].values) == pytest.approx(
        history["valid_1"]["binary_logloss"]
    )
