"""A regression over time, and one series against repeating its last value. All data is synthetic."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.errors import ReportgenError
from reportgen.rendering.metrics_csv import metrics_csv

DAYS = pd.date_range("2025-01-01", periods=240)
SEEDED = np.random.default_rng(5)
ARRIVALS = DAYS[0] + pd.to_timedelta(np.cumsum(1 + SEEDED.exponential(900, 240)).round(), "s")
HOURS = pd.date_range("2025-10-20", periods=240, freq="h", tz="Europe/Berlin")


def series(when=DAYS, error=0.3):
    """A random walk with steps of 1, in shuffled rows."""
    random = np.random.default_rng(1)
    actual = 100 + np.cumsum(random.normal(size=len(when)))
    table = pd.DataFrame({"when": when, "y": actual, "p": actual + random.normal(0, error, len(when))})
    return table.sample(frac=1, random_state=1)


def evaluated(table, settings=None, **data):
    data = {"label": "y", "predicted": "p", "date": "when", **data}
    return reportgen.evaluate(table, {"task": "regression", "data": data, **(settings or {})})


def forecast_of(table, settings=None, **data):
    return evaluated(table, settings, **data).regression.forecast


def codes(report):
    return {finding.code for finding in report.findings}


def test_stretches_are_weighted_means_of_whole_days_and_hold_every_dated_case():
    random = np.random.default_rng(2)
    table = series(DAYS[0] + pd.to_timedelta(random.integers(0, 400 * 24, 3000), "h"))
    table = table.assign(w=random.uniform(1, 9, 3000), n=random.integers(1, 4, 3000))
    table.loc[table.index <= 6, "when"] = pd.NaT
    found = forecast_of(table, weight="w", count="n")
    assert 60 < len(found.stretches) <= 120
    assert found.undated == table.n[table.when.isna()].sum()
    assert sum(each.cases for each in found.stretches) + found.undated == table.n.sum()
    for each in found.stretches:
        rows = table[table.when.dt.floor("D").between(each.first, each.last)]
        assert each.first <= each.middle <= each.last
        assert each.cases == rows.n.sum()
        means = np.average(rows[["y", "p"]], axis=0, weights=rows.w * rows.n)
        assert [each.actual, each.predicted] == pytest.approx(means)


@pytest.mark.parametrize(("rows", "cases"), [(29, []), (30, [10, 10, 10]), (49, [10, 10, 10, 19])])
def test_no_stretch_has_under_ten_cases_however_much_they_weigh(rows, cases):
    found = forecast_of(series(DAYS[:rows]).assign(w=50.0), weight="w")
    assert [each.cases for each in found.stretches] == cases


@pytest.mark.parametrize("when", [DAYS[:10], DAYS[:1].repeat(200)])
def test_too_few_cases_or_moments_give_no_forecast(when):
    assert forecast_of(series(when)) is None


def test_both_errors_are_weighted_means_over_all_rows_but_the_first():
    table = series().assign(w=np.random.default_rng(3).uniform(1, 5, 240))
    report, rows = evaluated(table, weight="w"), table.sort_values("when")
    ours = np.average((rows.p - rows.y).abs()[1:], weights=rows.w[1:])
    theirs = np.average(rows.y.diff().abs()[1:], weights=rows.w[1:])
    lines = csv.DictReader(io.StringIO(metrics_csv(report).decode("utf-8-sig")))
    assert {line["metric"]: float(line["value"]) for line in lines if line["model"] == "naive"} == (
        pytest.approx(
            {
                "rows": 239,
                "mae": theirs,
                "mae_candidate": ours,
                "mae_ratio": ours / theirs,
            }
        )
    )


@pytest.mark.parametrize(("error", "is_raised"), [(0.3, False), (1.1, False), (3, True)])
def test_only_a_clearly_worse_model_is_warned_of(error, is_raised):
    report = evaluated(series(error=error))
    assert (report.regression.forecast.naive.ratio > 1) == (error > 1)
    assert ("worse-than-naive" in codes(report)) == is_raised


@pytest.mark.parametrize(
    "when",
    [
        pd.bdate_range("2025-01-01", periods=250).delete(slice(7, None, 23)),
        pd.date_range("2015-01-31", periods=60, freq="ME"),
        pd.date_range("2025-01-01", periods=400, tz="Europe/Berlin"),
        HOURS,
    ],
    ids=["working days", "months", "midnights in a zone", "hours as summer time ends"],
)
def test_regular_moments_are_one_series(when):
    table = series(when)
    assert forecast_of(table).naive.naive_error == pytest.approx(table.sort_index().y.diff().abs().mean())


def test_a_strong_weekly_pattern_is_still_one_series():
    table = series(pd.bdate_range("2025-01-01", periods=240))
    table = table.assign(day=table.when.dt.day_name(), y=table.y + 40 * table.when.dt.day_of_week)
    assert forecast_of(table, {"slices": {"day": {"column": "day"}}}).naive


def stores(turns, gap):
    table = series().sort_index()
    return table.assign(
        store=[f"s{turn}" for turn in turns], y=table.y + gap * turns, p=table.p + gap * turns
    )


@pytest.mark.parametrize(
    ("table", "settings", "data"),
    [
        (series(ARRIVALS), {}, {}),
        (series(DAYS[:120].repeat(2)), {}, {}),
        (series(DAYS.where(DAYS[9] != DAYS)), {}, {}),
        (series().assign(n=1), {}, {"count": "n"}),
        (stores(np.arange(240) % 2, 20), {}, {}),
        (stores(np.arange(240) % 5, 20), {}, {}),
        (stores(np.arange(240) % 2, 0), {}, {"cluster": "store"}),
        (stores(np.arange(240) % 2, 0), {}, {"id": "store"}),
        (stores(SEEDED.integers(0, 4, 240), 20), {"slices": {"store": {"column": "store"}}}, {}),
        (series().assign(y=1.5), {}, {}),
    ],
    ids=[
        *("transactions", "two a day", "a missing date", "counts", "two stores in turn", "five in turn"),
        *("stores as clusters", "stores as ids", "stores as a slice", "a constant"),
    ],
)
def test_other_rows_get_a_chart_and_no_comparison(table, settings, data):
    found = forecast_of(table, settings, **data)
    assert found.stretches
    assert found.naive is None


@pytest.mark.parametrize(
    ("spell", "form"),
    [
        (lambda when: when.dt.strftime("%Y-%m-%dT%H:%M:%S"), None),
        (lambda when: when.dt.strftime("%Y-%m-%d %H:%M:%S+08:00"), None),
        (lambda when: when.dt.strftime("%Y-%m-%d %H:%M:%S UTC"), None),
        (lambda when: when.dt.strftime("%m/%d/%Y %I:%M %p"), None),
        (lambda when: when.dt.strftime("%d.%m.%Y %H:%M"), "%d.%m.%Y %H:%M"),
        (lambda when: when.dt.strftime("%Y%m%d%H%M"), "%Y%m%d%H%M"),
        (lambda when: (when - pd.Timestamp("1970-01-01")) // pd.Timedelta("1ms"), None),
        (lambda when: (when - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D"), None),
    ],
)
def test_the_time_of_day_is_read_in_any_spelling(spell, form):
    table = series(pd.date_range("2025-03-20", periods=240, freq="30min"))
    expected = forecast_of(table)
    assert expected.naive
    assert forecast_of(table.assign(when=spell(table.when)), date_format=form) == expected


def test_a_bad_date_is_refused_at_its_own_row():
    table = series(DAYS[:20].repeat(3)).sort_index()
    written = table.when.dt.strftime("%d %b %Y").where(table.index != 40, "soon")
    with pytest.raises(ReportgenError, match=r"row 41: .soon. is not a date"):
        evaluated(table.assign(when=written))


def test_written_offsets_keep_the_hour_that_repeats():
    table = series(HOURS)
    assert forecast_of(table.assign(when=table.when.map(pd.Timestamp.isoformat))) == forecast_of(table)


@pytest.mark.parametrize(("missing", "is_raised"), [(0, True), (1, True), (12, False)])
def test_a_recheck_compares_only_known_values(tmp_path, missing, is_raised):
    reportgen.render(evaluated(series()), tmp_path / "signed", formats=["html"])
    new = series(DAYS + pd.Timedelta(days=240), error=4)
    report = reportgen.recheck(tmp_path / "signed", new.assign(y=new.y.where(new.index % 12 >= missing)))
    assert ("worse-than-naive" in codes(report)) == is_raised


def test_a_comparison_of_runs_warns_if_even_the_best_is_worse():
    runs = {"a": series(error=3), "b": series(error=5)}
    report = reportgen.compare(runs, {"data": {"label": "y", "predicted": "p", "date": "when"}})
    assert report.leaders[0] == "a"
    assert "worse-than-naive" in codes(report)
