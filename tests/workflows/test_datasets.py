"""Further data sets and folds, from the table to the page, for every task."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import reportgen
from reportgen import ReportgenError
from reportgen.approval.policy_comparison import missed_keys
from reportgen.approval.record_types import ReportSummary
from reportgen.disclosure.excerpt import excerpt_of
from reportgen.disclosure.small_groups import without_small_groups
from reportgen.evaluation.assess import assess
from reportgen.findings import about_data
from reportgen.predictions import Dataset, Inputs
from reportgen.rendering.metrics_csv import metrics_csv
from reportgen.rendering.renderer import Renderer
from reportgen.report.model import Origin
from reportgen.settings.load import load_settings
from reportgen.settings.model import Settings
from tests.command.running import reportgen as command
from tests.evaluation.building import predictions, random_binary
from tests.rendering.reading import sections_in, text_of
from tests.workflows.every_task import MAIN_METRIC, SETTINGS, table

KEYS = {
    "binary": "average_precision",
    "multiclass": "f1_macro",
    "regression": "mae",
    "multilabel": "average_precision_macro",
}
BINARY = {"data": {"label": "y", "score": "p"}}


def splits(task="binary", **noises):
    noises = noises or {"train": 0.3, "test": 1.0, "oot": 1.5}
    parts = [table(task, noise, seed).assign(split=name) for seed, (name, noise) in enumerate(noises.items())]
    return pd.concat(parts, ignore_index=True)


def by_name(report):
    return {each.name: each for each in report.datasets}


def codes(report):
    return [finding.code for finding in report.findings]


def judged(rows, settings=BINARY, **gate):
    return reportgen.evaluate(rows, settings | {"gates": {"it": gate}}).gates[0]


@pytest.mark.parametrize("task", SETTINGS)
def test_a_split_column_gives_the_test_rows_the_verdict_and_measures_the_others(task):
    rows = splits(task)
    report = reportgen.evaluate(rows, SETTINGS[task])
    alone = reportgen.evaluate(rows[rows.split == "test"].drop(columns="split"), SETTINGS[task])
    assert (report.candidate, report.gates, report.thresholds) == (
        alone.candidate,
        alone.gates,
        alone.thresholds,
    )
    assert [(each.name, each.is_training) for each in report.datasets] == [("oot", False), ("train", True)]
    for name, dataset in by_name(report).items():
        expected = MAIN_METRIC[task](rows[rows.split == name])
        assert dataset.results.overall[KEYS[task]].value == pytest.approx(expected)
    assert "overfit" in codes(report)
    html = Renderer(report).html()
    assert "much better on the training data" in text_of(html, "datasets")
    assert "clearly worse on “oot”" in text_of(html, "datasets")
    assert "split = test" in text_of(html, "decision")


def test_a_threshold_is_solved_once_and_applied_to_every_set():
    rows = splits()
    report = reportgen.evaluate(rows, SETTINGS["binary"])
    later, cut = rows[rows.split == "oot"], report.thresholds[0].value
    listed = csv.DictReader(io.StringIO(metrics_csv(report).decode("utf-8-sig")))
    found = {(row["group"], row["metric"]): row["value"] for row in listed if row["slice"] == "dataset"}
    assert float(found["oot", "recall"]) == pytest.approx(metrics.recall_score(later.y, later.p >= cut))
    assert {group for group, metric in found if metric == "psi"} == {"oot", "test"}


@pytest.mark.parametrize(
    "names", [("train", "validation"), ("train", "test", "holdout"), ("test", "train", None)]
)
def test_without_one_plain_test_split_the_user_is_asked(names):
    rows = pd.concat(table("binary", seed=n).assign(split=name) for n, name in enumerate(names))
    with pytest.raises(ReportgenError, match="names several splits"):
        reportgen.evaluate(rows, BINARY)


def test_a_flag_names_the_training_rows_and_an_unscored_split_is_left_out():
    rows = splits(train=0.3, test=1.0)
    flagged = rows.assign(is_train=(rows.pop("split") == "train").astype(int))
    assert list(by_name(reportgen.evaluate(flagged, BINARY))) == ["train"]
    assert reportgen.evaluate(flagged.assign(p=flagged.p.mask(flagged.is_train == 1)), BINARY).datasets == ()


def test_a_fault_in_a_set_names_the_set(tmp_path):
    table("binary").drop(columns="p").to_csv(tmp_path / "later.csv")
    with pytest.raises(ReportgenError, match=r'datasets\.later: .*no column "p"'):
        reportgen.evaluate(
            table("binary"), BINARY | {"datasets": {"later": {"source": str(tmp_path / "later.csv")}}}
        )


def test_a_small_or_unclear_loss_is_not_called_overfitting():
    assert "overfit" not in codes(reportgen.evaluate(splits(train=0.95, test=1.0), BINARY))
    few = splits(train=0.6, test=1.0).groupby("split").head(25)
    assert "overfit" not in codes(reportgen.evaluate(few, BINARY))


@pytest.mark.parametrize("shown_by", ["ids", "scores", "filters"])
def test_test_cases_among_the_training_rows_withhold_a_pass(tmp_path, shown_by):
    test, clean = table("binary", seed=1), table("binary", seed=2)
    if shown_by != "ids":
        test, clean = test.drop(columns="id"), clean.drop(columns="id")
    settings = BINARY | {"gates": {"good": {"metric": "roc_auc", "at_least": 0.7}}}
    for leaked, verdict in ((0, "pass"), (400, "inconclusive")):
        pd.concat([clean, test.head(leaked)]).to_parquet(tmp_path / "fitted.parquet")
        training = {"source": str(tmp_path / "fitted.parquet"), "training": True}
        if shown_by == "filters" and leaked:
            # Hard labels show nothing by themselves, so only the filter can tell.
            test, training = test.assign(p=test.p.round()), {"where": {"region": "north"}, "training": True}
            settings = {
                "data": {"label": "y", "predicted": "p"},
                "gates": {"g": {"metric": "accuracy", "at_least": 0.5}},
            }
        report = reportgen.evaluate(test, settings | {"datasets": {"fitted": training}})
        assert (report.verdict, "datasets-overlap" in codes(report)) == (verdict, bool(leaked))


def test_a_gate_judges_the_set_that_it_names_and_training_rows_never_pass():
    rows, asked = splits(), {"metric": "roc_auc", "at_least": 0.8}
    assert [judged(rows, **asked, dataset=name).status for name in ("test", "oot")] == ["pass", "fail"]
    on_training = judged(rows, **asked, dataset="train")
    assert (on_training.status, on_training.note) == ("inconclusive", "training-rows")


def test_a_gate_against_another_set_judges_their_difference():
    rows, asked = splits(), {"metric": "roc_auc", "against": "train"}
    aucs = {name: metrics.roc_auc_score(part.y, part.p) for name, part in rows.groupby("split")}
    loss = aucs["train"] - aucs["test"]
    gates = [judged(rows, **asked, max_worsening=limit) for limit in (loss / 2, loss, 2 * loss)]
    assert [gate.status for gate in gates] == ["fail", "inconclusive", "pass"]
    assert gates[0].estimate.value == pytest.approx(-loss)


def test_a_gate_between_sets_can_judge_every_class():
    settings = {"data": SETTINGS["multiclass"]["data"]}
    gate = judged(
        splits("multiclass"), settings, metric="recall", against="train", max_worsening=0.05, **{"class": "*"}
    )
    assert (gate.status, gate.statuses) == ("fail", {"fail": 3})


def test_the_champion_can_be_compared_on_a_later_set():
    rows = splits()
    rows["old"] = np.where(rows.split == "oot", rows.y * 0.8 + 0.1, 0.5 + 0.1 * rows.index.to_numpy() % 0.2)
    settings, asked = BINARY | {"champion": {"score": "old"}}, {"metric": "roc_auc", "max_worsening": 0.01}
    assert [judged(rows, settings, **asked, dataset=name).status for name in ("test", "oot")] == [
        "pass",
        "fail",
    ]


def test_a_threshold_earns_no_pass_on_the_rows_that_tuned_it(tmp_path):
    table("binary", seed=1).to_parquet(tuning := tmp_path / "a.parquet")
    table("binary", seed=2).to_parquet(later := tmp_path / "b.parquet")
    settings = BINARY | {
        "tuning": {"source": str(tuning)},
        "thresholds": {"best": {"best": "f1"}},
        "datasets": {"validation": {"source": str(tuning)}, "later": {"source": str(later)}},
    }
    gates = [
        judged(table("binary"), settings, metric="recall", at_least=0.3, dataset=name)
        for name in ("validation", "later")
    ]
    assert [(gate.status, gate.note) for gate in gates] == [
        ("inconclusive", "tuning-overlap"),
        ("pass", None),
    ]


def test_the_psi_is_that_of_the_training_tenths_and_can_be_gated():
    rows = splits(train=1.0, test=1.0, oot=1.0)
    rows.loc[rows.split == "oot", "p"] **= 3
    then, now = (rows.p[rows.split == name] for name in ("train", "oot"))
    edges = [-np.inf, *np.quantile(then, np.arange(1, 10) / 10), np.inf]
    first, second = (np.histogram(each, edges)[0] / len(each) for each in (then, now))
    gates = [
        judged(rows, metric="psi", dataset=name, against="train", at_most=0.1) for name in ("test", "oot")
    ]
    assert [gate.status for gate in gates] == ["pass", "fail"]
    assert gates[1].estimate.value == pytest.approx((second - first) @ np.log(second / first), rel=0.02)


@pytest.mark.parametrize(
    ("gate", "says"),
    [
        ({"metric": "recall", "dataset": "ott", "at_least": 0.5}, 'Did you mean "oot"'),
        ({"metric": "recall", "against": "train", "at_least": 0.5}, "Use max_worsening"),
        ({"metric": "psi", "at_most": 0.1}, "with itself"),
        ({"metric": "recall", "dataset": "oot", "slice": "region", "at_least": 0.5}, "test rows alone"),
    ],
)
def test_a_gate_that_cannot_be_judged_is_refused(gate, says):
    with pytest.raises(ReportgenError, match=says):
        judged(splits(), **gate)


GATES = {
    "later": {"metric": "roc_auc", "dataset": "oot", "at_least": 0.7},
    "fit": {"metric": "roc_auc", "against": "train", "max_worsening": 0.1},
    "stable": {"metric": "psi", "dataset": "oot", "against": "train", "at_most": 0.1},
}


def test_such_a_report_is_recomputed_and_rechecked(tmp_path):
    splits(train=1.0, test=1.0).to_csv(tmp_path / "p.csv", index=False)
    table("binary", seed=7).to_csv(later := tmp_path / "later.csv", index=False)
    settings = BINARY | {"gates": GATES, "datasets": {"oot": {"source": str(later)}}}
    folder = reportgen.render(
        reportgen.evaluate(tmp_path / "p.csv", settings), tmp_path / "r", formats="html"
    )
    assert command("verify", folder, "--recompute").code == 0
    assert str(tmp_path) not in (folder / "report.html").read_text()
    reportgen.signoff(folder, by="A signer", role="Risk", decision="approve")
    same, worse = table("binary", seed=8), table("binary", 3.0, seed=9)
    rechecks = [reportgen.recheck(folder, rows) for rows in (same, worse)]
    assert [[gate.status for gate in each.gates] for each in rechecks] == [["pass"] * 3, ["fail"] * 3]
    assert "worse than on “train”" in text_of(Renderer(rechecks[1]).html(), "decision")
    table("binary", seed=10).to_csv(later, index=False)
    assert command("verify", folder, "--recompute").code == 1


def test_a_comparison_judges_each_run_on_its_own_sets(tmp_path):
    for name, later in (("steady", 1.0), ("fading", 3.0)):
        splits(train=1.0, test=1.0, oot=later).to_csv(tmp_path / f"{name}.csv", index=False)
    report = reportgen.compare(sorted(tmp_path.glob("*.csv")), BINARY | {"gates": {"later": GATES["later"]}})
    assert {run.name: run.verdict for run in report.ranking.runs} == {"steady": "pass", "fading": "fail"}


@pytest.mark.parametrize(
    ("in_policy", "in_report", "missed"),
    [
        ({}, {}, []),
        ({"train": {"training": True}}, {"train": {"training": True}}, []),
        ({}, {"oot": {"where": {"split": "validation"}}}, ["datasets.oot"]),
        ({"fitted": {"source": "a.csv", "training": True}}, {}, ["datasets.fitted"]),
    ],
)
def test_a_policy_binds_the_rows_of_the_sets_that_it_names(in_policy, in_report, missed):
    rows, settings = splits(train=1.0, test=1.0, oot=1.0, validation=1.0), BINARY | {"gates": GATES}
    report = reportgen.evaluate(rows, settings | {"datasets": in_report})
    policy = load_settings(settings | {"datasets": in_policy}, {})
    lines = missed_keys(ReportSummary.of(report), policy, needs_comparison=False)
    assert [line.partition(":")[0] for line in lines] == missed


def test_a_document_gives_only_the_size_of_a_tiny_set():
    rows = splits(train=0.3, test=1.0)
    report = reportgen.evaluate(pd.concat([rows[rows.split == "test"], rows.head(9)]), BINARY)
    assert by_name(report)["train"].results.overall["roc_auc"].value is not None
    shown = json.loads(excerpt_of(report).model_dump_json())
    figures = shown["datasets"][0]["results"]["overall"]
    assert [key for key, found in figures.items() if found["value"] is not None] == ["rows"]
    assert (shown["shifts"], shown["datasets"][0]["curve"]) == ({}, None)
    assert "too few to judge" in text_of(Renderer(report).html(), "datasets")


def with_folds(task="binary", model=0):
    return table(task, rows=300, model=model).assign(part=np.arange(300) % 5, seed=model)


@pytest.mark.parametrize("task", SETTINGS)
def test_folds_are_pooled_and_shown_one_by_one(task):
    rows = with_folds(task)
    report = reportgen.evaluate(rows, SETTINGS[task], fold="part")
    assert report.candidate.overall[KEYS[task]].value == pytest.approx(MAIN_METRIC[task](rows))
    groups = {group.name: group.candidate.overall[KEYS[task]].value for group in report.slices[0].groups}
    assert groups == pytest.approx({str(n): MAIN_METRIC[task](part) for n, part in rows.groupby("part")})
    html = Renderer(report).html()
    assert "judges the method, not the final model" in text_of(html, "decision")
    assert ("folds" in sections_in(html), "slices" in sections_in(html)) == (True, False)


def test_the_page_gives_the_spread_of_the_folds():
    rows = with_folds()
    aucs = pd.Series(metrics.roc_auc_score(part.y, part.p) for _, part in rows.groupby("part"))
    text = text_of(Renderer(reportgen.evaluate(rows, BINARY, fold="part")).html(), "folds")
    assert f"Mean of the folds {aucs.mean():.3f}" in text
    assert f"Standard deviation {aucs.std():.3f}" in text


def test_repeats_of_a_cross_validation_count_each_case_once():
    once = with_folds()
    single, repeated = (
        reportgen.evaluate(pd.concat(once.assign(seed=n) for n in range(seeds)), BINARY, fold="part")
        for seeds in (1, 5)
    )
    ours, theirs = (each.candidate.at["0.5"] for each in (repeated, single))
    assert ours["tp"].value == pytest.approx(theirs["tp"].value)
    assert ours["recall"].low == pytest.approx(theirs["recall"].low, abs=0.01)
    assert "repeated-ids" not in codes(repeated)
    assert "Tested on 300 cases" in text_of(Renderer(repeated).html(), "decision")


def test_a_cross_validation_is_rechecked_on_rows_without_folds(tmp_path):
    gates = {"each": {"metric": "roc_auc", "slice": "fold", "at_least": 0.6}}
    report = reportgen.evaluate(with_folds(), BINARY | {"gates": gates}, fold="part")
    folder = reportgen.render(report, tmp_path, formats="json")
    recheck = reportgen.recheck(folder, table("binary", seed=5))
    assert ("cross-validated" in codes(recheck), recheck.gates[0].estimate.low > 0.6) == (False, True)


def test_logged_sets_are_picked_up_recomputed_and_left_out_of_a_recheck(folder_store, tmp_path):
    def log(seed, noise=1.0, **options):
        rows = table("binary", noise, seed)
        reportgen.log_predictions(rows.y, rows.p, ids=rows.id, run_id=run, **options)

    run = folder_store.run()
    log(0)
    log(1, 0.3, dataset="train")
    report = reportgen.evaluate(f"runs:/{run}")
    assert ([*by_name(report)], "overfit" in codes(report)) == (["train"], True)
    folder = reportgen.render(report, tmp_path / "r", formats="json")
    log(2, dataset="later")
    assert command("verify", folder, "--recompute").code == 0
    assert reportgen.recheck(folder, f"runs:/{run}").datasets == ()


def test_a_recheck_holds_a_sets_gate_to_the_champion_on_that_set(tmp_path):
    rows = splits(test=1.0, oot=1.0)
    rows["old"] = np.where(rows.split == "oot", rows.p, np.random.default_rng(0).random(len(rows)))
    gates = {"it": {"metric": "roc_auc", "dataset": "oot", "max_worsening": 0.05}}
    report = reportgen.evaluate(rows, BINARY | {"champion": {"score": "old"}, "gates": gates})
    new, oot = table("binary", 3, 9).assign(split="oot"), rows[rows.split == "oot"]
    (gate,) = reportgen.recheck(reportgen.render(report, tmp_path, formats="json"), new).gates
    loss = metrics.roc_auc_score(new.y, new.p) - metrics.roc_auc_score(oot.y, oot.old)
    assert gate.estimate.value == pytest.approx(loss)
    assert gate.status != "pass"


@pytest.mark.parametrize("split", ["train", "oot"])
def test_a_signed_data_set_is_not_new_data(tmp_path, split):
    rows = splits()
    folder = reportgen.render(reportgen.evaluate(rows, BINARY), tmp_path, formats="json")
    assert "same-data" in codes(reportgen.recheck(folder, rows[rows.split == split].drop(columns="split")))


@pytest.mark.parametrize("name", ["train_val", "trainval"])
def test_training_rows_with_others_earn_no_pass(name):
    gate = judged(splits(**{name: 0.3, "test": 1.0}), metric="roc_auc", dataset=name, at_least=0.6)
    assert (gate.status, gate.note) == ("inconclusive", "training-rows")


def test_test_cases_in_training_show_by_their_ids_or_by_their_scores():
    rows = splits(train=0.5, test=1.0)
    copied = rows[rows.split == "test"].assign(split="train")
    refitted = pd.concat([rows, copied.assign(p=0.9 * copied.p + 0.1 * copied.y)])
    assert "datasets-overlap" in codes(reportgen.evaluate(refitted, BINARY))
    numbered = pd.concat([rows, copied]).assign(id=range(len(refitted)))
    assert "datasets-overlap" in codes(reportgen.evaluate(numbered, {"data": BINARY["data"] | {"id": "id"}}))


@pytest.mark.parametrize("threshold", [0.5, {"best": "f1"}], ids=["fixed", "tuned on the compared set"])
def test_the_repeated_cases_of_the_compared_set_count_once(threshold):
    later, few = table("binary", seed=1).assign(split="oot"), table("binary", rows=100).assign(split="test")
    rows = pd.concat([later, *[few] * 20])
    settings = {"data": BINARY["data"] | {"id": "id"}, "thresholds": {"cut": threshold}}
    asked = {"metric": "recall", "dataset": "oot", "against": "test"}
    limit = 0.01 - min(judged(rows, settings, **asked, max_worsening=1).estimate.low, 0)
    assert judged(pd.concat([later, few]), settings, **asked, max_worsening=limit).status == "inconclusive"
    gate = judged(rows, settings, **asked, max_worsening=limit)
    assert (gate.status, gate.note) == ("inconclusive", "repeated-cases")


@pytest.mark.parametrize(
    "limit", [{"metric": "recall", "max_worsening": 0.5}, {"metric": "psi", "at_most": 9}]
)
def test_no_pass_against_a_set_whose_repeats_were_reduced_to_counts(limit):
    test, train = (predictions(*random_binary(seed, 500)[1:3]) for seed in (0, 1))
    asked = {"datasets": {"train": {"source": "t.csv"}}, "gates": {"it": limit | {"against": "train"}}}
    inputs = Inputs(Settings.model_validate(asked), test, {"test": Origin(location="test")})
    notes = [
        assess(replace(inputs, datasets={"train": Dataset(train, is_training=True, findings=found)}))
        .gates[0]
        .note
        for found in ((), (about_data.REPEATED_IDS(repeated=100, total=500),))
    ]
    assert notes == [None, "repeats-unweighed"]


def test_unscored_rows_do_not_make_a_set_easier_to_match():
    rows = splits(train=0.5, test=1.0)
    rows.loc[(rows.split == "train") & (rows.y == 1) & (rows.p > 0.8), "p"] = np.nan
    settings = {"data": BINARY["data"] | {"missing": "drop"}}
    gate = judged(rows, settings, metric="recall", against="train", max_worsening=0.9)
    assert (gate.status, gate.note) == ("inconclusive", "unscored-rows")


@pytest.mark.parametrize(
    ("unscored", "outcome"), [("test", ("pass", None)), ("train", ("inconclusive", "unscored-rows"))]
)
def test_a_recheck_minds_unscored_rows_only_in_the_set_that_it_compares_with(tmp_path, unscored, outcome):
    rows = splits(train=1.0, test=1.0)
    rows.loc[(rows.split == unscored) & (rows.index % 3 == 0), "p"] = np.nan
    gates = {"it": {"metric": "roc_auc", "against": "train", "max_worsening": 0.1}}
    report = reportgen.evaluate(rows, {"data": BINARY["data"] | {"missing": "drop"}, "gates": gates})
    assert report.gates[0].note == "unscored-rows"
    folder = reportgen.render(report, tmp_path, formats="json")
    reportgen.signoff(folder, by="The reviewer", role="Risk", decision="approve", note="Accepted")
    (gate,) = reportgen.recheck(folder, table("binary", seed=9)).gates
    assert (gate.status, gate.note) == outcome


def test_a_split_is_never_joined_to_another_splits_table(tmp_path):
    rows = splits(test=1.0, oot=1.0)
    rows["id"] = rows.groupby("split").cumcount()
    rows[rows.split == "test"].to_csv(other := str(tmp_path / "other.csv"), index=False)
    data = BINARY["data"] | {"id": "id"}
    assert not reportgen.evaluate(rows.drop(columns="y"), {"data": data | {"labels_from": other}}).datasets
    settings = {"data": data, "champion": {"source": other, "score": "p"}}
    with pytest.raises(ReportgenError, match="holds only other rows"):
        judged(rows, settings, metric="roc_auc", dataset="oot", max_worsening=0.05)


def test_a_table_that_cannot_tell_splits_with_the_same_ids_apart_is_refused(tmp_path):
    rows = splits(test=1.0, oot=1.0)
    rows["id"] = rows.groupby("split").cumcount()
    rows.loc[rows.split == "test", ["id", "y", "p"]].to_csv(other := str(tmp_path / "other.csv"), index=False)
    data = BINARY["data"] | {"id": "id"}
    with pytest.raises(ReportgenError, match="does not say which rows"):
        reportgen.evaluate(rows.drop(columns="y"), {"data": data | {"labels_from": other}})
    rows.loc[rows.split == "test", ["id", "p"]].to_csv(other, index=False)
    settings = {"data": data, "champion": {"source": other, "score": "p"}}
    with pytest.raises(ReportgenError, match="does not say which rows"):
        judged(rows, settings, metric="roc_auc", dataset="oot", max_worsening=0.05)


def saved(rows, columns, path):
    rows[columns].to_csv(path, index=False)
    return str(path)


@pytest.mark.parametrize("joined", ["labels", "champion"])
def test_a_set_in_its_own_file_is_not_joined_to_the_test_rows_with_its_ids(tmp_path, joined):
    test, later = (table("binary", seed=seed).assign(id=range(1500)) for seed in (0, 1))
    own = ["id", "p"] if joined == "labels" else ["id", "p", "y"]
    settings = {
        "data": BINARY["data"] | {"id": "id"},
        "datasets": {"oot": {"source": saved(later, own, tmp_path / "later.csv")}},
    }
    if joined == "labels":
        settings["data"]["labels_from"] = saved(test, ["id", "y"], tmp_path / "labels.csv")
    else:
        settings["champion"] = {"source": saved(test, ["id", "p"], tmp_path / "old.csv"), "score": "p"}
    limit = {"at_least": 0.5} if joined == "labels" else {"max_worsening": 0.05}
    with pytest.raises(ReportgenError, match=r'datasets.oot: "test" has some of the same ids'):
        judged(test[own], settings, metric="roc_auc", dataset="oot", **limit)


@pytest.mark.parametrize("apart_by", ["id", "split", None])
def test_sets_in_their_own_files_share_labels_only_if_those_tell_them_apart(tmp_path, apart_by):
    rows = splits(test=1.0, first=1.0, second=1.5).assign(region="north")
    if apart_by != "id":
        rows["id"] = rows.id.where(rows.split == "test", rows.groupby("split").cumcount().astype(str))
    labelled = rows if apart_by else rows[rows.split != "second"]
    own = ["id", "p", "region", *["split"] * (apart_by == "split")]
    labels = saved(labelled, ["y", *own[:1], *own[2:]], tmp_path / "labels.csv")
    sets = {
        name: {
            "source": saved(rows[rows.split == name], own, tmp_path / f"{name}.csv"),
            "where": {"split": name} if apart_by == "split" else {"region": "north"},
        }
        for name in ("test", "first", "second")
    }
    data = BINARY["data"] | {"id": "id", "labels_from": labels} | sets.pop("test")
    if not apart_by:
        with pytest.raises(ReportgenError, match=r'datasets.second: "first" has some of the same ids'):
            reportgen.evaluate(None, {"data": data, "datasets": sets})
        return
    for name, found in by_name(reportgen.evaluate(None, {"data": data, "datasets": sets})).items():
        expected = MAIN_METRIC["binary"](rows[rows.split == name])
        assert found.results.overall["average_precision"].value == pytest.approx(expected)


def test_splits_that_only_the_labels_have_are_left_out(tmp_path):
    rows = splits()
    rows[["id", "y", "split"]].to_csv(labels := str(tmp_path / "labels.csv"), index=False)
    scored = rows.loc[rows.split == "test", ["id", "p"]]
    report = reportgen.evaluate(scored, {"data": BINARY["data"] | {"id": "id", "labels_from": labels}})
    assert (report.datasets, report.candidate.overall["rows"].value) == ((), len(scored))


@pytest.mark.parametrize(("repeats", "data"), [(1, {}), (3, {}), (3, {"cluster": "id"})])
def test_each_case_of_a_cross_validation_costs_once(repeats, data):
    once = table("binary", 1, 0, 200).assign(part=np.arange(200) % 5)
    # Without repeats the ids start again in each fold, which must not merge their rows.
    once["id"] = np.arange(200) // (5 if repeats == 1 else 1)
    rows = pd.concat([once.assign(seed=seed) for seed in range(repeats)])
    settings = {"data": BINARY["data"] | data, "costs": {"false_negative": 1, "false_positive": 1}}
    cost = reportgen.evaluate(rows, settings, fold="part").candidate.at["0.5"]["cost"].value
    assert cost == pytest.approx(((once.p >= 0.5) != once.y).sum())


def test_repeats_do_not_lift_a_fold_to_ten_cases():
    once = table("regression", 1, 0, 25).assign(part=np.arange(25) % 5)
    rows = pd.concat([once.assign(seed=seed) for seed in range(3)])
    report = reportgen.evaluate(rows, SETTINGS["regression"], fold="part")
    assert [group.pooled for group in without_small_groups(report).slices[0].groups] == [5]


def test_nothing_is_said_of_shifts_that_are_withheld():
    rows = splits()
    rows = pd.concat([rows[rows.split != "train"], rows.head(4)])
    assert "spread alike" not in text_of(Renderer(reportgen.evaluate(rows, BINARY)).html(), "datasets")
