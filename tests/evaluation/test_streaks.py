"""Errors that run in streaks over time."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter
from scipy.special import softmax

import reportgen
from tests.evaluation.building import codes

ROWS = 1000
MAIN = {"binary": "accuracy", "multiclass": "accuracy", "regression": "mae", "multilabel": "hamming_loss"}


def table(task, correlation=0.9, seed=0):
    random = np.random.default_rng(seed)
    noise = lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], random.normal(size=(3, ROWS)))
    label = random.integers(3, size=ROWS)
    truth = np.eye(3)[label].T
    columns = {
        "binary": {"label": truth[0], "score": 1 / (1 + np.exp(1 - 2 * truth[0] - noise[0]))},
        "multiclass": {"label": label, "prediction": softmax(1.5 * truth + noise, axis=0).argmax(axis=0)},
        "regression": {
            "label": 10.5 * label + random.random(ROWS),
            "prediction": 10.5 * label + 3 * noise[0],
        },
        "multilabel": {
            name: ["|".join("abc"[n] for n in np.flatnonzero(row)) or "d" for row in given.T]
            for name, given in (("label", truth), ("prediction", 2 * truth + noise > 1))
        },
    }[task]
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(ROWS), "D")
    return pd.DataFrame(columns | {"day": days})


def main_figure(report):
    return report.candidate.figures(report.operating)[MAIN[report.data.task]]


def width(found):
    return found.high - found.low


@pytest.mark.parametrize("task", MAIN)
def test_streaks_widen_the_intervals_of_every_task_in_any_order_of_the_rows(task):
    rows = table(task)
    plain, dated = reportgen.evaluate(rows, task=task), reportgen.evaluate(rows, task=task, date="day")
    shuffled = reportgen.evaluate(rows.sample(frac=1, random_state=0), task=task, date="day")
    assert "errors-correlated" in codes(dated)
    assert main_figure(dated).value == main_figure(plain).value
    assert width(main_figure(dated)) > 1.2 * width(main_figure(plain))
    assert width(main_figure(shuffled)) == pytest.approx(width(main_figure(dated)))
    assert (dated.data.clusters, dated.data.sha256) == (None, plain.data.sha256)
    assert dated.profile.size == plain.profile.size


@pytest.mark.parametrize("task", MAIN)
def test_independent_errors_keep_their_intervals(task):
    rows = table(task, correlation=0.0)
    dated = reportgen.evaluate(rows, task=task, date="day")
    assert "errors-correlated" not in codes(dated)
    assert dated.candidate == reportgen.evaluate(rows, task=task).candidate


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_waves_in_the_labels_are_streaks_too(task):
    rows = table(task, correlation=0.0)
    in_waves = rows.sort_values("label", kind="stable").assign(day=rows.day.array)
    assert "errors-correlated" in codes(reportgen.evaluate(in_waves, task=task, date="day"))


def test_a_few_dates_are_enough_to_show_streaks():
    rows = table("regression", correlation=0.99)
    rows = rows.assign(day=rows.day.iloc[np.arange(ROWS) // 200].array)
    assert "errors-correlated" in codes(reportgen.evaluate(rows, task="regression", date="day"))


def test_a_comparison_with_clusters_must_also_tell_runs_apart_by_blocks_of_time():
    first = table("regression", 0.98).assign(store=np.arange(ROWS) % 200)
    second = first.assign(prediction=first.label + table("regression", 0.98, 2).eval("prediction - label"))
    leaders = [
        len(reportgen.compare([first, second], task="regression", cluster="store", date=date).leaders)
        for date in (None, "day")
    ]
    assert leaders == [1, 2]


def test_a_file_that_is_sorted_within_each_day_shows_no_streak():
    rows = table("regression", correlation=0.0)
    rows = rows.assign(day=rows.day.iloc[np.arange(ROWS) // 25].array, error=rows.prediction - rows.label)
    report = reportgen.evaluate(rows.sort_values(["day", "error"]), task="regression", date="day")
    assert "errors-correlated" not in codes(report)


def test_the_interval_is_that_of_ten_blocks_as_clusters():
    rows = table("regression").assign(old=table("regression", seed=1).eval("prediction - label"))
    rows["old"] += rows.label
    report = reportgen.evaluate(rows, {"champion": {"predicted": "old"}}, task="regression", date="day")
    gaps = (rows.prediction - rows.label).abs() - (rows.old - rows.label).abs()
    fit = sm.OLS(gaps, np.ones(ROWS)).fit(
        cov_type="cluster", cov_kwds={"groups": np.arange(ROWS) // 100}, use_t=True
    )
    found = report.comparison.difference.overall["mae"]
    assert (found.low, found.high) == pytest.approx(tuple(fit.conf_int().iloc[0]))


def test_each_period_of_a_slice_keeps_an_interval():
    slices = {"month": {"column": "day", "every": "month"}}
    report = reportgen.evaluate(table("regression"), {"slices": slices}, task="regression", date="day")
    assert all(group.candidate.overall["mae"].high for group in report.slices[0].groups)


def test_with_clusters_of_their_own_a_gate_must_hold_for_the_streaks_too():
    rows = table("regression").assign(store=np.arange(ROWS) % 200)
    by_store = main_figure(reportgen.evaluate(rows, task="regression", cluster="store"))
    gates = {"g": {"metric": "mae", "at_most": by_store.high}}
    (gate,) = reportgen.evaluate(rows, task="regression", cluster="store", date="day", gates=gates).gates
    assert (gate.status, gate.note, gate.estimate) == ("inconclusive", "errors-correlated", by_store)


def test_what_one_cluster_has_in_common_is_no_streak():
    rows = table("regression", correlation=0.0)
    visits = rows.iloc[np.arange(ROWS) // 5].assign(patient=np.arange(ROWS) // 5)
    assert "errors-correlated" in codes(reportgen.evaluate(visits, task="regression", date="day"))
    report = reportgen.evaluate(visits, task="regression", date="day", cluster="patient")
    assert "errors-correlated" not in codes(report)


def test_a_further_data_set_and_a_comparison_allow_for_streaks(tmp_path):
    table("regression").to_parquet(tmp_path / "later.parquet")
    settings = {"task": "regression", "datasets": {"later": {"source": str(tmp_path / "later.parquet")}}}
    (later,) = reportgen.evaluate(table("regression", 0.0, seed=2), settings, date="day").datasets
    alone = reportgen.evaluate(table("regression"), task="regression", date="day")
    assert later.results.overall["mae"] == main_figure(alone)
    first = table("regression")
    second = first.assign(prediction=first.label + table("regression", seed=1).eval("prediction - label"))
    plain, dated = (
        reportgen.compare([first, second], task="regression", date=date).ranking.runs[1].from_best
        for date in (None, "day")
    )
    assert width(dated) > 1.5 * width(plain)


def test_dated_rows_without_a_score_count_against_a_gate_on_their_group():
    rows = table("binary").assign(side=np.arange(ROWS) % 2)
    rows.loc[:9, "score"] = np.nan
    gates = {"each": {"metric": "accuracy", "at_least": 0.5, "slice": "side"}}
    assert reportgen.evaluate(rows, date="day", missing="drop", slices="side", gates=gates).verdict == "pass"
