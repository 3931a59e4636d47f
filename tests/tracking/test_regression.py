"""Logging predicted numbers, and scoring a table with a logged regressor."""

import lightgbm
import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error

from reportgen import ReportgenError, evaluate, log_predictions
from tests.command.running import reportgen
from tests.tracking.test_score import SIGNAL, X, predicted, pyfunc_model, register, sklearn_model, table

pytestmark = [pytest.mark.xdist_group("mlflow"), pytest.mark.filterwarnings("ignore:.*Add type hints")]


def mae(results):
    return results.overall["mae"].value


def test_logged_numbers_need_no_flag_and_their_figures_reach_the_run(store):
    ids, run = np.arange(len(X)), store.run()
    theirs = log_predictions(SIGNAL, X[["b"]].to_numpy(), ids=ids, run_id=store.run())
    ours = log_predictions(SIGNAL, predicted=X.a, ids=ids, slices={"n": X.n}, run_id=run)
    assert reportgen("run", ours, "--champion", theirs, "--attach", "--format", "json").code == 0
    report, expected = evaluate(ours, champion=theirs), mean_absolute_error(SIGNAL, X.a)
    assert (mae(report.candidate), len(report.slices[0].groups)) == (pytest.approx(expected), 3)
    assert mae(report.comparison.champion) == pytest.approx(mean_absolute_error(SIGNAL, X.b))
    assert store.client.get_run(run).data.metrics["reportgen.mae"] == pytest.approx(expected)


def test_whole_numbers_are_logged_with_their_task(store):
    uri = log_predictions([0, 1, 1, 0], predicted=[0, 3, 1, 0], task="regression", run_id=store.run())
    assert mae(evaluate(uri).candidate) == 0.5
    with pytest.raises(ReportgenError, match='no task "counts"'):
        log_predictions([0, 1], predicted=[0, 1], task="counts", run_id=store.run())
    with pytest.raises(ReportgenError, match="not a finite number"):
        log_predictions([1.5, 2.5], predicted=["a", "b"], task="regression", run_id=store.run())


def test_regressors_score_the_same_rows(store):
    line = LinearRegression().fit(X, SIGNAL)
    trees = lightgbm.train({"verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, SIGNAL), 3)
    champion = register(store, mlflow.lightgbm, trees)
    report = predicted(sklearn_model(store, line), table(SIGNAL), champion=champion)
    expected = [mean_absolute_error(SIGNAL, each.predict(X)) for each in (line, trees)]
    assert [mae(report.candidate), mae(report.comparison.champion)] == pytest.approx(expected)
    assert (
        evaluate(table(SIGNAL), report.settings.model_dump(mode="json", exclude_defaults=True)).id
        == report.id
    )


def test_a_model_with_several_outputs_gives_its_prediction_and_its_interval(store):
    uri = pyfunc_model(store, lambda rows: pd.DataFrame({"lo": rows.a - 1, "mid": rows.a, "hi": rows.a + 1}))
    with pytest.raises(ReportgenError, match=r"Name the prediction in data\.predicted"):
        predicted(uri, table(SIGNAL))
    report = predicted(
        uri, table(SIGNAL), predicted="mid", interval={"low": "lo", "high": "hi", "level": 0.7}
    )
    covered = np.mean(np.abs(SIGNAL - X.a) <= 1)
    assert report.candidate.overall["interval_coverage"].value == pytest.approx(covered)
