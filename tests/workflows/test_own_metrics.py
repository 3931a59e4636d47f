"""A team's own metrics from end to end: formulas and columns in the settings, and functions in Python."""

import csv
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as oracle

import reportgen
from reportgen.approval.policy_comparison import missed_keys
from reportgen.approval.record_types import ReportSummary
from reportgen.errors import ReportgenError
from reportgen.settings.load import load_settings
from reportgen.stats import bootstrap
from tests.command.running import reportgen as command
from tests.rendering.reading import text_of

ROWS = 600
PROFIT = {"formula": "(200 * tp - 10 * fp) / rows", "better": "higher"}
LATENCY = {"mean_of": "ms", "better": "lower"}
BY_REGION = {"region": {"column": "region"}}
DATA = {
    "binary": {"label": "y", "score": "s"},
    "regression": {"label": "y", "predicted": "p"},
    "multiclass": {"label": "y", "score": {name: f"s_{name}" for name in "cab"}},
    "multilabel": {
        key: {name: f"{prefix}_{name}" for name in "ab"} for key, prefix in [("label", "y"), ("score", "s")]
    },
}


@pytest.fixture(autouse=True)
def _with_the_fewest_resamples(monkeypatch):
    monkeypatch.setattr(bootstrap, "_CASES_DRAWN", 0)


def table(task="binary", skill=3.0, seed=0, ms=50.0):
    """Synthetic rows. Tables with the same seed have the same cases."""
    random = np.random.default_rng(seed)
    truth, region = random.random((ROWS, 3)), random.choice(["north", "south"], ROWS)
    rows = {"id": np.arange(ROWS) + seed * ROWS, "region": region, "w": random.choice([1.0, 2.0], ROWS)}
    random = np.random.default_rng([seed, int(10 * skill)])
    noise, rows["ms"] = random.normal(size=(ROWS, 3)), random.gamma(9, ms / 9, ROWS)
    marks = truth < 0.4
    scores = 1 / (1 + np.exp(-noise - skill * (marks - 0.5)))
    powers = np.exp(noise + skill * np.eye(3)[truth.argmax(axis=1)])
    columns = {
        "binary": {"y": 1 * marks[:, 0], "s": scores[:, 0]},
        "regression": {"y": 100 * truth[:, 0], "p": 100 * truth[:, 0] + 10 * noise[:, 0] / skill},
        "multiclass": {"y": np.array([*"abc"])[truth.argmax(axis=1)]}
        | {f"s_{name}": powers[:, at] / powers.sum(axis=1) for at, name in enumerate("abc")},
        "multilabel": {
            "y_a": 1 * marks[:, 0],
            "y_b": 1 * marks[:, 1],
            "s_a": scores[:, 0],
            "s_b": scores[:, 1],
        },
    }
    return pd.DataFrame(rows | columns[task])


def saved(rows, name="rows"):
    rows.to_parquet(path := Path(f"{name}.parquet").absolute())
    return str(path)


def settings(task="binary", data=None, **more):
    return {"task": task, "data": DATA[task] | {"id": "id"} | (data or {}), **more}


def figure(report, key, results=None):
    return (results or report.candidate).figures(report.operating)[key]


def outcomes(report):
    return {gate.name: (gate.status, gate.note) if gate.note else gate.status for gate in report.gates}


def wrong(y_true, y_pred, sample_weight=None):
    errors = np.abs(y_true - y_pred) if y_true.dtype.kind == "f" else y_true != y_pred
    return np.average(errors.reshape(len(errors), -1).mean(axis=1), weights=sample_weight)


def gain(y_true, y_pred):
    return np.mean(y_pred * np.where(y_true, 200, -10))


def expected_wrong(task, rows):
    if task == "regression":
        return oracle.mean_absolute_error(rows.y, rows.p, sample_weight=rows.w)
    if task == "multilabel":
        return oracle.hamming_loss(rows[["y_a", "y_b"]], rows[["s_a", "s_b"]] >= 0.5, sample_weight=rows.w)
    decided = rows.s >= 0.5 if task == "binary" else rows.filter(like="s_").idxmax(axis=1).str[2:]
    return 1 - oracle.accuracy_score(rows.y, decided, sample_weight=rows.w)


@pytest.mark.parametrize("task", DATA)
def test_columns_and_functions_are_gated_sliced_and_paired_in_every_task(task):
    rows, old, later = table(task), table(task, 1.0, ms=80).iloc[::-1], table(task, seed=1)
    values = {"latency": np.average(rows.ms, weights=rows.w), "wrong": expected_wrong(task, rows)}
    gates = {
        f"{key} {name}": {"metric": key} | gate
        for key, value in values.items()
        for name, gate in {
            "easy": {"at_most": 3 * value},
            "hard": {"at_most": value / 3},
            "groups": {"at_most": 4 * value, "slice": "region"},
            "gap": {"max_gap": 3 * value, "slice": "region"},
            "champion": {"max_worsening": 0},
            "later": {"max_worsening": 3 * value, "dataset": "later", "against": "test"},
        }.items()
    }
    given = settings(task, {"weight": "w"}, gates=gates, slices=BY_REGION, champion={"source": saved(old)})
    given |= {"datasets": {"later": {"source": saved(later, "later")}}}
    given |= {"metrics": {"latency": LATENCY, "wrong": {"better": "lower"}}}
    report = reportgen.evaluate(rows, given, metrics=[wrong])

    assert outcomes(report) == {name: "fail" if "hard" in name else "pass" for name in gates}
    theirs = {"latency": np.average(old.ms, weights=old.w), "wrong": expected_wrong(task, old)}
    for key, value in values.items():
        assert figure(report, key).value == pytest.approx(value)
        assert figure(report, key, report.comparison.difference).value == pytest.approx(value - theirs[key])
    assert figure(report, "wrong", report.datasets[0].results).value == pytest.approx(
        expected_wrong(task, later)
    )
    for group in report.slices[0].groups:
        own = rows[rows.region == group.name]
        assert figure(report, "wrong", group.candidate).value == pytest.approx(expected_wrong(task, own))


def test_a_function_gets_scores_and_classes_as_scikit_learn_takes_them():
    rows, asked = table("multiclass"), partial(oracle.top_k_accuracy_score, k=2)
    report = reportgen.evaluate(rows, settings("multiclass"), metrics={"top_two": asked})
    assert figure(report, "top_two").value == asked(rows.y, rows[["s_a", "s_b", "s_c"]])

    def lead(y_true, y_score):
        return y_score[y_true == 1].mean()

    rows = table()
    turned = reportgen.evaluate(
        rows.assign(s=1 - rows.s), settings(data={"direction": "lower"}), metrics=[lead]
    )
    assert figure(turned, "lead").value == pytest.approx(rows.s[rows.y == 1].mean())


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_a_formula_is_measured_for_each_class(task):
    gates = {"each": {"metric": "profit", "class": "*", "at_least": 20}}
    report = reportgen.evaluate(table(task), settings(task, gates=gates), metrics={"profit": PROFIT})
    counts = report.candidate.classes["a"].figures(report.operating)
    assert counts["profit"].value == pytest.approx(
        (200 * counts["tp"].value - 10 * counts["fp"].value) / ROWS
    )
    assert report.verdict == "pass"
    html = (reportgen.render(report, formats="html") / "report.html").read_text(encoding="utf-8")
    assert f"{counts['profit'].value:.1f}" in text_of(html, "own_measures")


def test_a_rule_finds_the_best_threshold_by_a_formula_or_a_function():
    rows, balance = table(skill=1.0), {"formula": "(fp - fn) ** 2 / rows ** 2", "better": "lower"}
    own = {"profit": PROFIT, "balance": balance, "gain": {"function": gain, "better": "higher"}}
    rules = {key: {"best": key} for key in own} | {"floor": {"best": "precision", "at_least": {"gain": 50}}}
    gates = {"g": {"metric": "gain", "threshold": "floor", "at_least": 1}}
    given = settings(thresholds=rules, operating="gain", gates=gates)
    report = reportgen.evaluate(rows, given, metrics=own)
    at, best = report.candidate.at, max(gain(rows.y, rows.s >= cut) for cut in rows.s)
    assert at["profit"]["profit"].value == pytest.approx(best) == at["gain"]["gain"].value
    assert at["balance"]["balance"].value == 0
    assert 50 <= at["floor"]["gain"].low < 53
    assert outcomes(report) == {"g": ("inconclusive", "tuned-on-test")}


def test_missing_values_are_refused_or_count_against_a_pass_and_move_no_other_figure():
    rows = table().assign(ok=np.repeat(["yes", "no", ""], [550, 10, 40]))
    rows.loc[:4, "ms"] = np.nan
    gates = {"fast": {"metric": "latency", "at_most": 500}, "safe": {"metric": "ok", "at_least": 0.85}}
    gates["safer"] = {"metric": "ok", "at_least": 0.95}
    own = {"latency": LATENCY, "ok": {"mean_of": "ok"}}
    with pytest.raises(ReportgenError, match='column "ms", row 1: the value is missing'):
        reportgen.evaluate(rows, settings(gates=gates), metrics=own)
    report = reportgen.evaluate(rows, settings(data={"missing": "drop"}, gates=gates), metrics=own)
    assert outcomes(report) == {
        "fast": ("inconclusive", "values-missing"),
        "safe": "pass",
        "safer": "inconclusive",
    }
    assert figure(report, "latency").value == pytest.approx(rows.ms.mean())
    assert figure(report, "recall") == figure(reportgen.evaluate(rows, settings()), "recall")
    assert [each.values["missing"] for each in report.findings if each.code == "values-missing"] == [5, 40]


def test_rows_with_no_answer_count_against_columns_and_functions():
    def short(y_true, y_pred):
        return np.maximum(y_true - y_pred, 0).mean()

    rows = table("regression")
    gates = {"fast": {"metric": "latency", "at_most": 60}, "enough": {"metric": "short", "at_most": 2}}
    given, own = (
        settings("regression", {"missing": "drop"}, gates=gates),
        {"latency": LATENCY, "short": short},
    )
    assert reportgen.evaluate(rows, given, metrics=own).verdict == "pass"
    rows.loc[:60, "p"] = np.nan
    assert {*outcomes(reportgen.evaluate(rows, given, metrics=own)).values()} == {
        ("inconclusive", "unscored-rows")
    }


def test_a_champion_in_the_same_table_never_takes_the_column_of_the_candidate():
    rows, gates = (
        table().assign(old=table(skill=1.0).s, old_ms=20.0),
        {"g": {"metric": "ms", "max_worsening": 1}},
    )
    given = settings(champion={"score": "old"})
    report = reportgen.evaluate(rows, given, metrics={"ms": LATENCY})
    assert figure(report, "ms", report.comparison.difference).note == "no-column"
    with pytest.raises(ReportgenError, match=r"name its column in metrics\.ms\.champion"):
        reportgen.evaluate(rows, given, metrics={"ms": LATENCY}, gates=gates)
    named = {"ms": LATENCY | {"champion": "old_ms"}}
    assert reportgen.evaluate(rows, given, metrics=named, gates=gates).verdict == "fail"


@pytest.mark.parametrize(
    ("task", "metric", "more", "says"),
    [
        ("regression", PROFIT, {}, "metrics.m.formula: regression has no counts"),
        ("binary", {"better": "higher"}, {}, "metrics.m: nothing defines it"),
        ("binary", {"mean_of": "msec"}, {}, 'metrics.m.mean_of: no column "msec"'),
        ("binary", {"mean_of": "region"}, {}, "is not a finite number"),
        ("binary", {"mean_of": "took"}, {}, "holds durations"),
        ("binary", LATENCY | {"range": [0, 5]}, {}, "lies outside 0 to 5"),
        (
            "multiclass",
            LATENCY,
            {"gates": {"g": {"metric": "m", "class": "a", "at_most": 1}}},
            "Remove class",
        ),
        ("binary", 7, {}, "Give a function"),
        ("binary", lambda y: 1, {}, "cannot be called with the labels and one output"),
        ("binary", lambda y, p: 1, {}, "y_score or y_pred"),
        ("regression", lambda y, score: 1, {}, "asks for scores"),
        ("binary", lambda y, y_pred: y.nope, {}, "metrics.m: the function fails with AttributeError"),
        ("binary", lambda y, y_pred: y, {}, "one number is needed"),
        ("binary", lambda y, y_pred: y @ y_pred, {}, "grows with the number of cases"),
        (
            "binary",
            gain,
            {"scale": "raw", "gates": {"g": {"metric": "m", "at_most": 1}}},
            "needs a threshold",
        ),
        ("binary", gain, {"weight": "w"}, "Give it a sample_weight"),
        ("binary", gain, {"count": "n"}, "at most 1,000,000 cases"),
        (
            "binary",
            gain,
            {"slices": "k", "gates": {"g": {"metric": "m", "slice": "k", "at_most": 1}}},
            "coarser",
        ),
        (
            "multiclass",
            {"function": wrong, "better": "lower"},
            {"thresholds": {"t": {"best": "m"}}},
            "each class",
        ),
    ],
)
def test_what_cannot_be_measured_is_refused(task, metric, more, says):
    rows = table(task).assign(n=2_000, k=[f"k{at % 60}" for at in range(ROWS)], took=pd.Timedelta("1s"))
    with pytest.raises(ReportgenError, match=says):
        reportgen.evaluate(rows, settings(task), metrics={"m": metric}, **more)


def test_runs_are_ranked_by_a_column_or_a_function_on_paired_rows():
    runs = {"slow": table(ms=80), "quick": table(skill=1.0).iloc[::-1]}
    own = {"latency": LATENCY, "gain": {"function": gain, "better": "higher"}}
    for key, best in (("latency", "quick"), ("gain", "slow")):
        assert reportgen.compare(runs, settings(), metric=key, metrics=own).leaders == (best,)
    with pytest.raises(ReportgenError, match=r"Set metrics\.gain\.better"):
        reportgen.compare(runs, settings(), metric="gain", metrics=[gain])


OWN = {"profit": PROFIT, "sum": {"formula": "tp - fp"}, "latency": LATENCY, "gain": gain}
GATES = {key: {"metric": key, "at_least": 50} for key in ("profit", "sum", "gain")}
GATES |= {"latency": {"metric": "latency", "at_most": 60}, "groups": GATES["gain"] | {"slice": "region"}}


@pytest.fixture
def signed():
    report = reportgen.evaluate(saved(table()), settings(gates=GATES, slices=BY_REGION), metrics=OWN)
    assert report.verdict == "pass"
    assert "gate-on-total" in [each.code for each in report.findings]
    return reportgen.render(report, "signed", formats="json")


def test_a_recheck_judges_what_it_can_and_says_what_it_cannot(signed):
    reportgen.signoff(signed, by="The approver", role="Risk", decision="approve")
    new, passed = table(seed=1, ms=90), dict.fromkeys(GATES, "pass")
    known = {"latency": "fail", "sum": ("inconclusive", "not-rechecked")}
    assert outcomes(reportgen.recheck(signed, new, metrics=OWN)) == passed | known
    without = dict.fromkeys(["gain", "groups"], ("inconclusive", "no-function"))
    assert outcomes(reportgen.recheck(signed, new)) == passed | known | without
    assert outcomes(reportgen.recheck(signed, new.drop(columns="y")))["latency"] == "fail"
    renamed = new.rename(columns={"ms": "time"})
    assert outcomes(reportgen.recheck(signed, renamed))["latency"] == ("inconclusive", "no-column")
    assert (
        outcomes(reportgen.recheck(signed, renamed, metrics={"latency": {"mean_of": "time"}}))["latency"]
        == "fail"
    )
    with pytest.raises(ReportgenError, match="Pass the same function"):
        reportgen.recheck(signed, new, metrics={"gain": wrong})
    with pytest.raises(ReportgenError, match=r'"metrics\.profit" is frozen'):
        reportgen.recheck(signed, new, metrics={"profit": {"formula": "tp / rows"}})


def test_recompute_checks_all_but_the_function_and_says_so(signed):
    rechecked = reportgen.recheck(signed, saved(table(seed=1), "new"), metrics=OWN)
    runs = [saved(table(), "a"), saved(table(skill=1.0), "b")]
    compared = reportgen.compare(runs, settings(gates=GATES, slices=BY_REGION), metrics=OWN)
    others = [reportgen.render(each, each.kind, formats="json") for each in (rechecked, compared)]
    for folder in (signed, *others):
        outcome = command("verify", folder, "--recompute")
        said = " ".join((outcome.said + outcome.stdout).split())
        assert outcome.code == 0, said
        assert 'the figures of "gain"' in said
        assert 'the gates "gain", "groups", nor the verdict' in said
    own = {"gain": {"function": gain, "better": "higher"}}
    tuned = reportgen.evaluate(runs[0], settings(thresholds={"t": {"best": "gain"}}), metrics=own)
    outcome = command("verify", reportgen.render(tuned, "tuned", formats="json"), "--recompute")
    assert outcome.code == 2
    assert "cannot be computed without the Python function of gain" in " ".join(outcome.said.split())
    saved(table(ms=51))
    assert command("verify", signed, "--recompute").code == 1


def test_the_id_follows_the_column_and_what_a_function_is_and_gives():
    class Prices:
        catch = 200

    def priced(y_true, y_pred):
        return Prices.catch * np.mean(y_true * y_pred)

    def id_of(rows, **own):
        return reportgen.evaluate(rows, settings(), metrics=own).id

    rows = table()
    first = id_of(rows, m=priced, ms=LATENCY)
    assert id_of(rows, ms=LATENCY, m=priced) == first
    others = [id_of(rows.assign(ms=rows.ms + 1), m=priced, ms=LATENCY)]
    others.append(id_of(rows, m=lambda y_true, y_pred: priced(y_true, y_pred), ms=LATENCY))
    Prices.catch = 100
    assert len({first, *others, id_of(rows, m=priced, ms=LATENCY)}) == 4


@pytest.mark.parametrize(
    ("in_report", "missed"),
    [
        ({"profit": PROFIT | {"formula": "(200*tp-10*fp)/rows", "label": "Margin"}, "more": LATENCY}, []),
        ({"profit": PROFIT | {"formula": "(300 * tp - 10 * fp) / rows"}}, ["formula"]),
        ({"profit": PROFIT | {"better": "lower"}}, ["better"]),
        ({"profit": {"function": gain, "better": "higher"}}, ["formula", "function"]),
    ],
)
def test_a_policy_binds_the_definitions_but_not_the_words(in_report, missed):
    report = reportgen.evaluate(table(), settings(), metrics=in_report)
    policy = load_settings(settings(metrics={"profit": PROFIT}), {})
    lines = missed_keys(ReportSummary.of(report), policy, needs_comparison=False)
    assert [line.partition(":")[0] for line in lines] == [f"metrics.profit.{key}" for key in missed]


def test_documents_show_the_words_as_written_and_digits_that_suit_the_size():
    label, meaning = "<b>Recall</b> {cost}", "What a {recall} costs & brings."
    rows = table().assign(tiny=lambda rows: rows.ms / 1e6, huge=lambda rows: rows.ms * 1e4)
    own = {"tiny": {"mean_of": "tiny", "label": label, "meaning": meaning}, "huge": {"mean_of": "huge"}}
    gates = {"g": {"metric": "tiny", "at_most": 0.001}}
    given = settings(gates=gates, slices=BY_REGION, report={"terms": "clinical"})
    folder = reportgen.render(reportgen.evaluate(rows, given, metrics=own | {"gain": gain}), formats="html")
    html = (folder / "report.html").read_text(encoding="utf-8")
    assert "<b>Recall</b> {" not in html
    for section in ("own_measures", "slices", "criteria", "glossary"):
        assert label in text_of(html, section)
    assert meaning in text_of(html, "glossary")
    for shown in (f" {rows.tiny.mean():.7f} ", f" {rows.huge.mean():,.0f} ", "gain(y_true, y_pred)"):
        assert shown in text_of(html, "own_measures")
    with (folder / "metrics.csv").open(encoding="utf-8-sig") as file:
        listed = {(row["metric"], row["group"]) for row in csv.DictReader(file) if row["low"]}
    assert listed >= {(key, group) for key in ("tiny", "huge", "gain") for group in ("", "north", "south")}


def in_streaks(rows, size):
    """Give a regression's rows dates, and errors that last for thirty days."""
    lasting = np.random.default_rng(1).normal(size=ROWS // 30).repeat(30)
    return rows.assign(day=pd.date_range("2024-01-01", periods=ROWS), p=rows.p + size * lasting)


def test_a_function_is_resampled_by_blocks_of_time_when_errors_run_in_streaks():
    gates = {"small": {"metric": "wrong", "at_most": 20}}
    given = settings("regression", {"date": "day"}, gates=gates)
    metrics = {"wrong": {"function": wrong, "better": "lower"}}
    rows = in_streaks(table("regression"), 8)
    report = reportgen.evaluate(rows, given, metrics=metrics)
    by_block = stats.ttest_1samp((rows.p - rows.y).abs().to_numpy().reshape(10, -1).mean(axis=1), 0)
    low, high = by_block.confidence_interval()
    found = figure(report, "wrong")
    assert (outcomes(report), found.low < low, found.high > high) == ({"small": "pass"}, True, True)
    runs = {"best": rows, "other": rows.assign(p=rows.p + 30)}
    assert reportgen.compare(runs, given, metric="wrong", metrics=metrics).leaders == ("best",)


def test_runs_are_resampled_in_pairs_whatever_the_order_of_their_clusters():
    rows = table("regression").assign(site=lambda rows: "site " + (rows.id // 10).astype(str))
    worse = rows.assign(p=rows.p + 0.02 * (rows.p - rows.y))
    given, metrics = (
        settings("regression", {"cluster": "site"}),
        {"f": {"function": wrong, "better": "lower"}},
    )
    ordered, reversed_ = (
        reportgen.compare({"best": rows, "worse": each}, given, metric="f", metrics=metrics)
        for each in (worse, worse[::-1])
    )
    assert reversed_.ranking.runs[1].from_best == ordered.ranking.runs[1].from_best


def test_a_column_of_yes_and_no_has_the_interval_and_the_mark_of_a_shipped_rate():
    rows = table().assign(right=lambda rows: (rows.s >= 0.5) == rows.y)
    rows["w"] = np.where(rows.right & (rows.id % 10 == 0), 100.0, 1.0)
    given = settings(data={"weight": "w"}, metrics={"right": {"mean_of": "right", "unit": "share"}})
    report = reportgen.evaluate(rows, given)
    own, shipped = figure(report, "right"), figure(report, "accuracy")
    assert (own.note, shipped.note) == ("widened", "widened")
    assert [*own.numbers] == pytest.approx([*shipped.numbers], abs=0.002)
