"""Real Spark in local mode, against the same rows in memory."""

import os
import re
import shutil
import sqlite3
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.evaluation.assess import assess
from tests.sources.reading import codes, read, refusal, values_of

pytestmark = pytest.mark.xdist_group("spark")

ROWS = 6_000
SETTINGS = {
    "thresholds": {"block": 0.7, "odd": 0.3337},
    "champion": {"score": "p.old", "thresholds": {"odd": 0.4123}},
    "slices": {
        "region": {"column": "region"},
        "size": {"column": "amount", "bins": [0.7]},
        "half": {"column": "day", "every": "year"},
    },
}
COUNTS = ("tp", "fp", "fn", "tn", "recall", "precision")


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    y = random.random(ROWS) < 0.2
    score, old = (1 / (1 + np.exp(1 - strength * y - random.normal(size=ROWS))) for strength in (2, 1))
    score[:50] = 0.7
    return pd.DataFrame(
        {
            "y": y.astype(int),
            "score": score.astype(np.float32),
            "p.old": old,
            "region": random.choice(["NA", "EU"], ROWS),
            "amount": random.choice([0.1, 0.7, np.nan], ROWS).astype(np.float32),
            "day": pd.to_datetime(random.choice(["2025-12-31", "2026-01-01"], ROWS)).date,
            "w": random.choice([0, 0.5, 1, 10], ROWS),
            "n": random.integers(1, 4, ROWS),
        }
    )


@pytest.fixture(scope="module")
def frame(rows, tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java.")
    folder = tmp_path_factory.mktemp("spark")
    rows.to_parquet(folder / "rows.parquet")
    options = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = sql.SparkSession.builder.master("local[1]").config(map=options).getOrCreate()
    yield session.read.parquet(str(folder / "rows.parquet"))
    session.stop()


@pytest.fixture
def low_bound(frame, monkeypatch):
    monkeypatch.setattr("reportgen.sources.spark.reducer.MAX_CELLS", 3_000)
    monkeypatch.setattr("reportgen.sources.spark.grid.QUANTILES", 64)


def _numbers(figures, keys):
    return [value for key in keys for value in (figures[key].value, figures[key].low, figures[key].high)]


def _assert_same_counts(report, expected):
    def results(one):
        groups = {(part.name, group.name): group.candidate for part in one.slices for group in part.groups}
        return {"all": one.candidate, **groups} | ({"old": one.comparison.champion} if one.comparison else {})

    found, wanted = results(report), results(expected)
    assert found.keys() == wanted.keys()
    for where, one in wanted.items():
        for name, figures in one.at.items():
            assert _numbers(found[where].at[name], COUNTS) == pytest.approx(_numbers(figures, COUNTS))


def test_few_cells_give_exactly_the_figures_of_the_rows(frame, rows):
    coarse = frame.withColumns(
        {
            "score": frame["score"].cast("decimal(2,1)").cast("float"),
            "p.old": frame["`p.old`"].cast("decimal(2,1)"),
        }
    )
    local = coarse.toArrow() if hasattr(coarse, "toArrow") else coarse.toPandas()
    inputs, expected = (read(table, weight="w", count="n", settings=SETTINGS) for table in (coarse, local))
    assert not inputs.test.on_grid
    assert len(inputs.test.label) < ROWS / 2
    assert values_of(inputs, "zero-weight-rows") == {"rows": (rows["w"] == 0).sum()}
    assert inputs.settings == expected.settings
    report, wanted = assess(inputs), assess(expected)
    _assert_same_counts(report, wanted)
    keys = ("rows", "roc_auc", "average_precision", "brier")
    assert _numbers(report.candidate.overall, keys) == pytest.approx(_numbers(wanted.candidate.overall, keys))


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_on_a_grid_counts_are_exact_and_areas_within_their_bounds(frame, rows, low_bound, direction):
    inputs = read(frame, weight="w", direction=direction, settings=SETTINGS)
    assert inputs.test.on_grid
    assert len(inputs.test.label) <= 3_000
    report, wanted = assess(inputs), assess(read(rows, weight="w", direction=direction, settings=SETTINGS))
    _assert_same_counts(report, wanted)
    bounds = values_of(report, "scores-on-grid")
    for key, bound in (("roc_auc", "auc_error"), ("average_precision", "ap_error")):
        assert abs(report.candidate.overall[key].value - wanted.candidate.overall[key].value) <= bounds[bound]


def test_a_vector_goes_on_a_grid_and_a_tuned_rule_lands_on_it(frame, rows, low_bound):
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql.functions import array

    old = frame["`p.old`"]
    vectors = frame.select(
        frame["y"].alias("label"), array_to_vector(array(1 - old, old)).alias("probability")
    )
    local = rows[["y", "p.old"]].set_axis(["label", "probability"], axis=1)
    tuning = local.assign(probability=np.sqrt(local["probability"]))
    report = assess(read(vectors, {"tuning": tuning}, settings={"thresholds": {"cut": {"capacity": 0.3}}}))
    fixed = {"thresholds": {"cut": report.thresholds[0].value}}
    _assert_same_counts(report, assess(read(local, settings=fixed)))


def test_multiclass_labels_are_counted(frame, rows):
    three = frame.select(frame["n"].alias("y"), (frame["y"] + 1).alias("prediction"))
    report = assess(read(three))
    assert report.data.classes == ("1", "2", "3")
    assert report.candidate.overall["accuracy"].value == pytest.approx((rows["n"] == rows["y"] + 1).mean())


def test_gaps_and_repeats_are_counted_in_rows(frame, rows):
    gaps = rows["amount"].isna().sum()
    assert f"rows like it: {gaps:,}" in refusal(frame, score="amount")
    inputs = read(frame, score="amount", missing="drop", id="region")
    assert values_of(inputs, "rows-dropped") == {"dropped": gaps, "total": ROWS}
    assert "repeated-ids" in codes(inputs)


def test_what_needs_rows_is_refused_by_name(frame, rows):
    assert "data.cluster" in refusal(frame, cluster="region")
    assert "costs.false_negative" in refusal(
        frame, settings={"costs": {"false_positive": 1, "false_negative": "w"}}
    )
    assert "champion.source" in refusal(frame, {"champion": rows})
    assert "data.labels_from" in refusal(frame, {"labels": rows})


def test_the_period_is_that_of_the_rows(frame):
    assert read(frame, date="day").period == (date(2025, 12, 31), date(2026, 1, 1))


def test_sparks_failures_are_one_line_with_the_cause(frame, rows, tmp_path):
    from pyspark.sql import functions as sql

    rows.to_parquet(tmp_path / "gone.parquet")
    gone = frame.sparkSession.read.parquet(str(tmp_path / "gone.parquet"))
    (tmp_path / "gone.parquet").unlink()
    failing = {
        "gone.parquet": gone,
        "ZeroDivisionError": frame.withColumn("score", sql.udf(lambda _y: 1 / 0, "double")("y")),
        "no such score": frame.withColumn("score", sql.raise_error("no such score").cast("double")),
    }
    for cause, broken in failing.items():
        said = refusal(broken)
        assert cause in said
        assert "\n" not in said


def test_the_documented_sql_gives_the_same_counts(rows):
    page = (Path(__file__).parents[2] / "docs/spark.md").read_text(encoding="utf-8")
    (query,) = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    table = pd.DataFrame({"label": rows["y"], "score": rows["p.old"], "region": rows["region"]})
    table.loc[:99, "score"] = np.arange(100) / 100
    database = sqlite3.connect(":memory:")
    table.to_sql("predictions", database)
    counts = pd.read_sql(query, database)
    database.close()
    settings = {"thresholds": [0.29, 0.57, 0.7], "slices": {"region": {"column": "region"}}}
    assert len(counts) < ROWS / 2
    _assert_same_counts(
        assess(read(counts, count="n", settings=settings)), assess(read(table, settings=settings))
    )
