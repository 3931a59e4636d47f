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
    monkeypatch.setattr("reportgen.sources.spark.cells.MAX_CELLS", 3_000)
    monkeypatch.setattr("reportgen.sources.spark.score_grid.QUANTILES", 64)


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
    _assert_within_bounds(report, wanted)
    assert report.calibration.expected == pytest.approx(wanted.calibration.expected)
    assert report.calibration.conclusion == wanted.calibration.conclusion


def _in_spark(table, frame, folder):
    table.to_parquet(folder / "table.parquet")
    return frame.sparkSession.read.parquet(str(folder / "table.parquet"))


def _all_figures(report):
    def of(results, where):
        for name, figures in {"": results.overall, **results.at}.items():
            yield from (((*where, name, key), found) for key, found in figures.items())
        for name, of_class in results.classes.items():
            yield from of(of_class, (*where, name))

    sides = {
        ("all",): report.candidate,
        ("old",): report.comparison.champion,
        ("gain",): report.comparison.difference,
    }
    sides |= {(part.name, group.name): group.candidate for part in report.slices for group in part.groups}
    return {key: found for where, results in sides.items() for key, found in of(results, where)}


def _assert_within_bounds(report, wanted):
    """The figures that the grid moves say so, and all others are equal."""
    found, bounds = _all_figures(report), values_of(report, "scores-on-grid")
    named = {"roc_auc": "auc", "average_precision": "ap", "brier": "brier", "log_loss": "log_loss"}
    for where, exact in _all_figures(wanted).items():
        ours, key = found[where], where[-1]
        if ours.value is None:
            assert exact.value is None or key == "partial_auc", where
        elif ours.note == "on-grid":
            assert ours.low <= exact.value <= ours.high, where
            bound = next(
                (bounds[f"{name}_error"] for start, name in named.items() if key.startswith(start)), None
            )
            if where[0] == "all" and bound and (len(where) == 3 or key != "log_loss"):
                assert abs(ours.value - exact.value) <= bound, where
                assert ours.low <= exact.low <= exact.high <= ours.high, where
        elif key != "mean_probability":
            assert ours.value == pytest.approx(exact.value), where


@pytest.mark.parametrize("as_vector", [False, True])
def test_three_classes_on_a_grid(frame, rows, low_bound, monkeypatch, tmp_path, as_vector):
    monkeypatch.setattr("reportgen.sources.spark.cells.MAX_CELLS", 5_900)
    random, names = np.random.default_rng(1), ["c", "a", "b"]
    label = random.integers(3, size=ROWS)
    table = {"y": np.array(names)[label], "region": rows["region"], "w": random.choice([1.0, 3.0], ROWS)}
    score = np.exp(1.5 * np.eye(3)[label] + random.normal(size=(ROWS, 3)))
    score[:40], score[40:50, 1] = [1, 1, 0.5], np.nan
    score /= np.nansum(score, axis=1, keepdims=True)
    table = pd.DataFrame(table | dict(zip(names, score.T, strict=True)))
    table["old"] = np.where(random.random(ROWS) < 0.9, table["y"], "a")
    spark, data = _in_spark(table, frame, tmp_path), {"score": {name: name for name in names}}
    if as_vector:
        from pyspark.sql.functions import array

        spark, table = spark.withColumn("p", array(*names)), table.assign(p=list(score))
        data = {"score": "p", "classes": names, "weight": "w"}
    settings = {"thresholds": [0.4], "abstain_below": 0.61, "champion": {"predicted": "old"}}
    settings |= {} if as_vector else {"slices": {"region": {"column": "region"}}}
    inputs, local = (
        read(one, label="y", missing="drop", settings=settings, **data) for one in (spark, table)
    )
    assert inputs.test.on_grid
    report, wanted = assess(inputs), assess(local)
    assert report.multiclass.confusions == wanted.multiclass.confusions
    _assert_within_bounds(report, wanted)


def test_a_regression_keeps_its_averages_and_bounds_its_median(frame, rows, low_bound, tmp_path):
    random = np.random.default_rng(2)
    label = 1e6 + random.lognormal(3, 1, ROWS)
    new = label + random.standard_t(5, ROWS) + 0.2
    table = pd.DataFrame({"y": label, "new": new, "old": new + random.normal(size=ROWS) / 3})
    table = table.assign(low=new - 2, high=new + 1.5, region=rows["region"], w=rows["w"])
    table.loc[:5, "new"] = np.nan
    data = {"predicted": "new", "interval": {"low": "low", "high": "high", "level": 0.9}, "weight": "w"}
    settings = {"tolerance": 1, "champion": {"predicted": "old"}, "slices": {"region": {"column": "region"}}}
    settings["gates"] = {"close": {"metric": "mae", "at_most": 1.2}, "far": {"metric": "mae", "at_most": 9}}
    report, wanted = (
        assess(read(one, label="y", missing="drop", settings=settings, **data))
        for one in (_in_spark(table, frame, tmp_path), table)
    )
    for one in (report, wanted):
        assert [(gate.status, gate.note) for gate in one.gates] == [
            ("inconclusive", "unscored-rows"),
            ("pass", None),
        ]
    found, stated = _all_figures(report), values_of(report, "errors-on-grid")
    for where, exact in _all_figures(wanted).items():
        if where[-1] == "median_ae":
            assert found[where].low <= exact.low <= exact.high <= found[where].high, where
        else:
            assert found[where].value == pytest.approx(exact.value), where
    medians = [one.candidate.overall["median_ae"].value for one in (report, wanted)]
    assert abs(medians[0] - medians[1]) <= stated["median_error"] < 0.3
    for key in ("mae", "rmse", "bias"):
        ours, exact = (one.candidate.overall[key] for one in (report, wanted))
        assert ours.high - ours.low == pytest.approx(exact.high - exact.low, rel=0.1)


def test_label_sets_are_counted_while_they_fit(frame, low_bound):
    from pyspark.sql.functions import round as rounded

    table = frame.select(
        "y", (frame["n"] > 1).alias("big"), rounded("score", 1).alias("s"), frame["`p.old`"].alias("t")
    )
    data = {"label": {"y": "y", "big": "big"}, "score": {"y": "s", "big": "t"}}
    assert "Parquet" in refusal(table, **data)
    coarse = table.withColumn("t", rounded("t", 1))
    report, wanted = (assess(read(one, **data)) for one in (coarse, coarse.toArrow()))
    keys = list(wanted.candidate.overall)
    assert _numbers(report.candidate.overall, keys) == pytest.approx(_numbers(wanted.candidate.overall, keys))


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


def test_repeated_ids_earn_no_pass(frame):
    gates = {"gates": {"ranks": {"metric": "roc_auc", "at_least": 0.6}}}
    table = frame.select("y", "score", frame["`p.old`"].alias("id"))
    assert assess(read(table, settings=gates)).verdict == "pass"
    (gate,) = assess(read(table.union(table), settings=gates)).gates
    assert (gate.status, gate.note) == ("inconclusive", "repeats-unweighed")


def test_on_a_grid_a_list_of_one_is_a_score_and_a_gap_in_either_score_counts(frame, rows, low_bound):
    from pyspark.sql.functions import array

    assert read(frame.select("y", array("score").alias("score"))).test.on_grid
    gaps = read(frame, score={"0": "amount", "1": "score"}, missing="drop")
    assert values_of(gaps, "rows-dropped")["dropped"] == rows["amount"].isna().sum()


def test_what_needs_rows_is_refused_by_name(frame, rows):
    assert "data.cluster" in refusal(frame, cluster="region")
    assert "costs.false_negative" in refusal(
        frame, settings={"costs": {"false_positive": 1, "false_negative": "w"}}
    )
    assert "metrics.size" in refusal(frame, settings={"metrics": {"size": {"mean_of": "w"}}})
    assert "champion.source" in refusal(frame, {"champion": rows})
    assert "data.labels_from" in refusal(frame, {"labels": rows})


@pytest.mark.parametrize(("drift", "verdict"), [(0.0, "pass"), (1.5, "inconclusive")])
def test_errors_in_streaks_withhold_a_pass_as_they_do_in_memory(frame, low_bound, drift, verdict):
    random = np.random.default_rng(0)
    month, y = np.repeat(np.arange(10), 600), random.random(6000) < 0.5
    score = 1 / (1 + np.exp(1 - 2 * y - drift * (-1) ** month * y - random.normal(size=6000)))
    dated = pd.DataFrame({"y": y.astype(int), "score": score, "day": [date(2026, 1 + at, 1) for at in month]})
    gates = {"found": {"metric": "recall", "at_least": ((score >= 0.5) & y).sum() / y.sum() - 0.04}}
    dated.to_parquet("dated.parquet")
    for table in (dated, frame.sparkSession.read.parquet(str(Path("dated.parquet").resolve()))):
        report = assess(read(table, date="day", settings={"gates": gates}))
        assert report.verdict == verdict
        assert ("errors-correlated" in {each.code for each in report.findings}) == bool(drift)


def test_the_period_is_that_of_the_rows(frame):
    assert read(frame, date="day").period == (date(2025, 12, 31), date(2026, 1, 1))
    late = frame.withColumn("w", (frame["day"] < date(2026, 1, 1)).cast("int"))
    assert read(late, date="day", weight="w").period == (date(2025, 12, 31), date(2025, 12, 31))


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


def test_many_bin_edges_make_one_flat_expression(frame, rows):
    """Spark Connect cannot send one that is nested some 45 deep."""
    from reportgen.settings.data_sections import SliceSettings
    from reportgen.sources.spark.cells import slice_key

    by = {"column": "p.old", "bins": [edge / 61 for edge in range(1, 61)]}
    key = slice_key(frame["`p.old`"], frame.schema["p.old"].dataType, SliceSettings(**by))
    assert str(key).count("CASE") == 1
    ours, theirs = (assess(read(table, settings={"slices": {"by": by}})) for table in (frame, rows))
    _assert_same_counts(ours, theirs)


def test_splits_repeats_and_own_decisions_are_found_on_the_cluster(frame, rows):
    from pyspark.sql import functions as sql

    split = sql.when(frame["region"] == "EU", "Test").otherwise("train")
    table = frame.select("y", "score", split.alias("split"), (frame["score"] > 0.8).cast("int").alias("pred"))
    (training,) = assess(read(table)).datasets
    assert (training.name, training.is_training) == ("train", True)
    assert training.results.overall["rows"].value == (rows.region != "EU").sum()
    inputs, chosen = read(table, where={"split": "test"}), rows[rows.region == "EU"]
    assert values_of(inputs, "rows-chosen")["rows"] == ROWS - len(chosen)
    report = assess(inputs)
    assert (report.operating, report.candidate.overall["rows"].value) == (None, len(chosen))
    assert report.candidate.overall["tp"].value == ((chosen.score > 0.8) & (chosen.y == 1)).sum()

    numbered = frame.select("y", "score", sql.monotonically_increasing_id().alias("idx"))
    seeds = frame.select("y", "score", sql.explode(sql.array(sql.lit(1), sql.lit(2))).alias("seed"))
    for twice in (numbered.union(numbered), seeds):
        assert values_of(read(twice), "repeated-ids")["repeated"] == ROWS
