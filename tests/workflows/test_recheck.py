import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import reportgen as api
from reportgen.bundle.folder import open_bundle
from reportgen.disclosure.excerpt import excerpt_of
from reportgen.rendering.renderer import Renderer
from reportgen.stats.stability import bin_edges, shares_in, stability
from tests.command.running import contents, reportgen
from tests.rendering.reading import characters_outside_margins, pages_of, text_of
from tests.tracking.registry import holdout
from tests.workflows import team
from tests.workflows.every_task import MAIN_METRIC, NAMES, SETTINGS, label_columns, table

FORMAT_1 = Path(__file__).parents[1] / "formats/1"


def signed(task="binary", rows=None, **more):
    settings = SETTINGS[task] | {"slices": {"region": {"column": "region"}}} | more
    report = api.evaluate(table(task) if rows is None else rows, settings, date="day")
    folder = api.render(report, "signed", formats="json")
    terms = {"conditions": ["Daytime only"], "review_by": "2999-01-31", "note": "Fine"}
    api.signoff(folder, by="The reviewer", role="Risk", decision="approve", **terms)
    return report


def codes(report):
    return {finding.code for finding in report.findings}


def page_one(report):
    return text_of(Renderer(report).html(), "decision")


def without_labels(rows, missing):
    return rows.assign(**{name: rows[name].where(~missing) for name in label_columns(rows)})


@pytest.mark.parametrize("task", SETTINGS)
def test_a_model_that_holds_passes_and_one_that_has_decayed_fails(task):
    then = signed(task)
    same, decayed = (table(task, noise, seed=1) for noise in (1, 3))
    holds, fails = (api.recheck("signed", rows) for rows in (same, decayed))
    assert (then.verdict, holds.verdict, fails.verdict) == ("pass", "pass", "fail")
    assert ("scores-shifted" in codes(holds), "scores-shifted" in codes(fails)) == (False, True)
    main = {"binary": "average_precision", "multiclass": "f1_macro", "regression": "mae"}.get(
        task, "average_precision_macro"
    )
    now = MAIN_METRIC[task](decayed)
    assert fails.candidate.overall[main].value == pytest.approx(now)
    assert fails.recheck.difference.overall[main].value == pytest.approx(now - MAIN_METRIC[task](table(task)))
    assert "still meets the criteria" in page_one(holds)
    assert all(
        part in page_one(fails) for part in ("no longer meets", "Daytime only", "31 January 2999", "2026-05")
    )


def test_thresholds_are_not_solved_again():
    threshold = signed().thresholds[0].value
    new = table("binary", seed=1).assign(p=lambda rows: rows.p / 2)
    assert api.evaluate(new, SETTINGS["binary"]).verdict == "pass"
    report = api.recheck("signed", new)
    assert (report.verdict, report.thresholds[0].value) == ("fail", threshold)
    assert report.gates[0].estimate.value == metrics.recall_score(new.y, new.p >= threshold)


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_each_class_keeps_its_own_threshold(task):
    then, new = signed(task).candidate.classes, table(task, 3, seed=1)
    now = api.recheck("signed", new).candidate.classes
    for name in NAMES:
        threshold = then[name].at["review"]["threshold"].value
        assert now[name].at["review"]["flag_rate"].value == pytest.approx(
            (new[f"p_{name}"] >= threshold).mean()
        )


def test_low_scores_stay_the_risky_ones():
    old, new = (table("binary", seed=seed).assign(p=lambda rows: 800 - 500 * rows.p) for seed in (0, 1))
    threshold = signed(rows=old, data={"label": "y", "score": "p", "direction": "lower"}).thresholds[0].value
    report = api.recheck("signed", new)
    assert report.gates[0].estimate.value == metrics.recall_score(new.y, new.p <= threshold)
    assert "scores-shifted" not in codes(report)


@pytest.mark.parametrize("task", SETTINGS)
@pytest.mark.parametrize("how", ["no column", "empty column"])
def test_with_no_labels_it_shows_workload_and_shift_and_cannot_pass(task, how):
    signed(task)
    rows = table(task, 3, seed=1)
    blank = without_labels(rows, np.ones(len(rows), bool))
    (rows.drop(columns=label_columns(rows)) if how == "no column" else blank).to_csv("new.csv", index=False)
    assert reportgen("recheck", "signed", "new.csv", "--format=html").code == 4
    report, whole = open_bundle(Path("recheck")).report, api.recheck("signed", rows)
    assert {"labels-pending", "scores-shifted"} <= codes(report)
    assert [each.psi for each in report.recheck.outputs] == pytest.approx(
        [each.psi for each in whole.recheck.outputs]
    )
    lines = csv.DictReader(Path("recheck/metrics.csv").read_text("utf-8-sig").splitlines())
    known = {line["metric"] for line in lines if line["value"] and line["model"] == "candidate"}
    assert (
        {"rows", "psi"}
        <= known
        <= {*("rows", "labelled", "threshold", "flag_rate", "pass_rate", "psi", "psi_predicted", "psi_mix")}
    )
    assert "No outcome is known yet" in text_of(Path("recheck/report.html").read_text())
    assert reportgen("verify", "recheck", "--recompute").code == 0


def test_a_limit_on_workload_can_fail_with_no_labels_but_never_pass():
    signed(gates={"load": {"metric": "flag_rate", "at_most": 0.5}})
    rows = table("binary", seed=1).drop(columns="y")
    verdicts = [api.recheck("signed", rows.assign(p=rows.p**power)).verdict for power in (1, 0.2)]
    assert verdicts == ["inconclusive", "fail"]


@pytest.mark.parametrize("task", SETTINGS)
def test_labels_that_are_missing_evenly_are_counted_and_do_not_stop_a_pass(task):
    signed(task)
    rows = table(task, seed=1)
    missing = np.random.default_rng(0).random(len(rows)) < 0.3
    report = api.recheck("signed", without_labels(rows, missing))
    assert (report.verdict, report.recheck.labels.labelled) == ("pass", (~missing).sum())
    assert codes(report) & {"labels-missing", "labels-uneven"} == {"labels-missing"}
    assert report.gates[0].estimate == api.recheck("signed", rows[~missing]).gates[0].estimate


@pytest.mark.parametrize("apart", [False, True])
def test_labels_for_flagged_cases_alone_give_a_precision_and_no_recall(apart):
    gates = SETTINGS["binary"]["gates"] | {"right": {"metric": "precision", "at_least": 0.4}}
    threshold, rows = signed(gates=gates).thresholds[0].value, table("binary", seed=1)
    flagged = rows.p >= threshold
    if apart:
        rows[flagged][["id", "y"]].to_csv("labels.csv", index=False)
        report = api.recheck("signed", rows.drop(columns="y"), labels_from="labels.csv")
    else:
        report = api.recheck("signed", without_labels(rows, ~flagged))
    figures = report.candidate.figures("review")
    assert (figures["recall"].value, figures["roc_auc"].value, figures["fpr"].value) == (None, None, None)
    assert figures["precision"].value == pytest.approx(rows.y[flagged].mean())
    assert figures["flag_rate"].value == pytest.approx(flagged.mean())
    assert ([gate.status for gate in report.gates], "labels-uneven" in codes(report)) == (
        ["inconclusive", "pass"],
        True,
    )
    assert "100.0%" not in page_one(report)


def test_a_group_that_lacks_labels_withholds_a_pass():
    signed()
    rows = table("binary", seed=1)
    report = api.recheck("signed", without_labels(rows, (rows.region == "north") & (rows.index % 4 > 0)))
    assert (report.verdict, report.recheck.labels.gaps[0].part) == ("inconclusive", "north")


def test_clusters_that_lack_labels_by_decision_are_still_no_fair_sample():
    def in_clusters(rows):
        return rows.assign(customer=rows.index // 10)

    signed(rows=in_clusters(table("binary")), data={"label": "y", "score": "p", "cluster": "customer"})
    rows = in_clusters(table("binary", seed=1))
    report = api.recheck("signed", without_labels(rows, (rows.p < 0.5) & (rows.index % 3 == 0)))
    assert "labels-uneven" in codes(report)


@pytest.mark.parametrize(("cases", "missed", "is_said"), [(5, 2, False), (20, 16, True)])
def test_the_last_period_is_said_to_miss_a_limit_only_if_it_clearly_does(cases, missed, is_said):
    signed()
    rows = table("binary", seed=1)
    last = rows[rows.y == 1].head(cases).assign(day=pd.Timestamp("2026-06-01"), id=lambda part: part.id + "x")
    last["p"] = np.where(np.arange(cases) < missed, 0.01, 0.99)
    report = api.recheck("signed", pd.concat([rows, last]))
    assert report.verdict == "pass"
    assert ("In 2026-06 alone, the result misses a limit" in page_one(report)) == is_said


def test_a_threshold_that_now_flags_nothing_is_said_before_any_label_arrives():
    signed()
    rows = table("binary", seed=1).drop(columns="y")
    assert "flags-nothing" in codes(api.recheck("signed", rows.assign(p=rows.p / 10)))


def test_a_limit_on_total_cost_does_not_pass_because_the_new_data_is_small():
    costs = {"false_positive": 1, "false_negative": 5}
    assert signed(costs=costs, gates={"cheap": {"metric": "cost", "at_most": 1200}}).verdict == "pass"
    gate = api.recheck("signed", table("binary", 9, seed=1, rows=600)).gates[0]
    assert (gate.status, gate.metric, gate.limit) == ("fail", "cost_per_case", 1200 / 1500)


def test_the_mix_of_groups_and_other_column_names():
    signed()
    rows = table("binary", seed=1).rename(columns={"y": "label", "p": "score", "region": "area"})
    rows.assign(area=np.where(rows.index % 3, "north", "east")).to_csv("new.csv", index=False)
    assert 'no column "region"' in reportgen("recheck", "signed", "new.csv").said
    before = contents(Path("signed"))
    assert reportgen("recheck", "signed", "new.csv", "--set", "slices.region.column=area").code == 0
    report, pdf = open_bundle(Path("recheck")).report, Path("recheck/report.pdf").read_bytes()
    (mix,) = report.recheck.groups
    assert (mix.is_shifted, set(mix.bins), contents(Path("signed"))) == (
        True,
        {"north", "south", "east"},
        before,
    )
    assert ("Daytime only" in pages_of(pdf)[0], characters_outside_margins(pdf)) == (True, [])
    assert "approves nothing" in team.sign("recheck", "Risk").said
    assert "is a recheck" in reportgen("recheck", "recheck", "new.csv", "-o", "again").said


@pytest.mark.parametrize(
    "change",
    [
        "thresholds.review=0.1",
        "gates.good.at_least=0.1",
        "gates=",
        "data.positive=0",
        "slices.region=",
        "slices=",
    ],
)
def test_what_was_signed_cannot_be_changed(change):
    signed()
    outcome = reportgen("recheck", "signed", "new.csv", "--set", change)
    assert (outcome.code, "is frozen" in outcome.said) == (2, True)


def test_an_unsigned_report_is_not_called_approved():
    api.render(api.evaluate(table("binary"), SETTINGS["binary"]), "report", formats="json")
    report = api.recheck("report", table("binary"))
    assert {"not-approved", "same-data"} <= codes(report)
    assert "approved on" not in page_one(report)


def psi(then, now):
    edges = bin_edges(then, None)
    return stability(shares_in(edges, then, None), len(then), shares_in(edges, now, None), len(now))


def test_psi_is_the_textbook_s_and_handles_ties_and_scores_out_of_range():
    random = np.random.default_rng(0)
    then, now = random.normal(size=50_000), random.normal(0.5, size=50_000)
    tenths = np.quantile(then, np.arange(1, 10) / 10)
    old, new = (np.bincount(np.searchsorted(tenths, each)) / len(each) for each in (then, now))
    assert psi(then, now).psi == pytest.approx((new - old) @ np.log(new / old), rel=0.01)
    tied = np.where(then < 1, 0.0, then)
    assert not psi(tied[:25_000], tied[25_000:].astype(np.float32)).is_shifted
    assert psi(tied, tied + 0.01).is_shifted
    assert psi(np.zeros(500), np.ones(500)).is_shifted
    assert psi(then, np.where(then > tenths[-1], 100.0, then)).is_shifted


def test_noise_alone_is_seldom_called_a_shift():
    random = np.random.default_rng(0)
    found = [psi(*random.normal(size=(2, 200))) for _ in range(400)]
    assert np.mean([each.psi > 0.1 for each in found]) > 0.25
    assert np.mean([each.is_shifted for each in found]) <= 0.05


def test_a_report_of_format_1():
    folder = shutil.copytree(FORMAT_1 / "bundle", "old")
    old = open_bundle(Path(folder)).report
    report = api.recheck(folder, FORMAT_1 / "test.csv")
    assert old.profile is None
    assert [one.value for one in report.thresholds] == [one.value for one in old.thresholds]
    assert report.recheck.difference.at[old.operating]["recall"].value == pytest.approx(0)
    for shift in (report.recheck.outputs[0], *report.recheck.groups):
        assert (shift.now, shift.is_shifted) == (pytest.approx(shift.then), False)
    assert "Then" in page_one(report)


@pytest.mark.xdist_group("mlflow")
def test_an_attached_recheck_shows_in_status_and_changes_no_approval(either):
    uri = team.approved(either.logged())
    either.alias("champion", 1)
    before, status = either.tags(), team.status(uri)

    def rechecked(rows):
        rows.rename(columns={"y": "label", "p": "score_1"}).to_csv("new.csv", index=False)
        code = reportgen("recheck", uri, "new.csv", "--format=json", "--attach").code
        assert team.status(uri) == status | {"recheck": either.tags()["reportgen.recheck"]}
        assert before.items() <= either.tags().items()
        return code, team.status(uri)["recheck"], reportgen("status", uri, "--check").code

    assert rechecked(holdout(0, seed=1)) == (3, "fail", 5)
    assert "failed a recheck" in reportgen("promote", uri, "--dry-run").said
    assert rechecked(holdout(2).sample(frac=1, random_state=0)) == (4, "fail", 5)
    assert rechecked(holdout(2, seed=2).drop(columns="y")) == (4, "fail", 5)
    assert rechecked(holdout(2, seed=2)) == (0, "pass", 0)
    recheck_id = json.loads(Path("recheck/report.json").read_text())["id"]
    assert reportgen("verify", uri, "--report", recheck_id).code == 0
    assert "approves nothing" in team.sign(uri, "Risk", "approve", "--report", recheck_id).said
    assert "left alone" in reportgen("sync", either.name).said


@pytest.mark.parametrize("task", SETTINGS)
def test_the_signed_cases_never_pass_in_whatever_order_and_with_whatever_columns(task):
    signed(task)
    rows = table(task).sample(frac=1, random_state=0)
    for again in (table(task), rows, rows.drop(columns=["id", "day"])):
        report = api.recheck("signed", again)
        assert (report.verdict, "same-data" in codes(report)) == ("inconclusive", True)


def test_new_cases_whose_labels_are_alike_by_design_are_new():
    def balanced(seed):
        label = np.repeat([0, 1], 500)
        return pd.DataFrame(
            {"y": label, "p": 1 / (1 + np.exp(1 - np.random.default_rng(seed).normal(2 * label)))}
        )

    api.render(api.evaluate(balanced(0), team.settings(), label="y", score="p"), "signed", formats="json")
    team.approve("signed")
    assert api.recheck("signed", balanced(1)).verdict == "pass"


@pytest.mark.parametrize("scope", [{}, {"slice": "region"}])
def test_a_gate_against_the_champion_is_held_to_its_signed_figure(scope):
    gates = {"better": {"metric": "recall", "max_worsening": 0.1} | scope}
    settings = team.settings(gates=gates, champion={"score": "old"}, slices={"region": {"column": "region"}})
    rows = holdout(2.2, rows=4000).assign(old=holdout(2, rows=4000).p)
    then = api.evaluate(rows, settings, label="y", score="p")
    team.approve(api.render(then, "signed", formats="json"))
    holds, fallen, few = (
        holdout(skill, seed=1, rows=n) for skill, n in [(2.2, 4000), (0.6, 4000), (1.9, 100)]
    )
    reports = [api.recheck("signed", each) for each in (holds, fallen, few)]
    assert [each.verdict for each in (then, *reports)] == ["pass", "pass", "fail", "inconclusive"]
    group = reports[1].gates[0].group
    old, new = (each[each.region == group] if group else each for each in (rows, fallen))
    expected = metrics.recall_score(new.y, new.p >= 0.5) - metrics.recall_score(old.y, old.old >= 0.5)
    assert reports[1].gates[0].estimate.value == pytest.approx(expected)
    assert "no longer meets" in page_one(reports[1])


def test_a_gate_that_cannot_be_checked_again_is_not_met():
    cheap = {"cheap": {"metric": "cost", "slice": "region", "at_most": 5000}}
    signed(costs={"false_positive": 1, "false_negative": 5}, gates=SETTINGS["binary"]["gates"] | cheap)
    report = api.recheck("signed", table("binary", seed=1))
    assert (report.verdict, [gate.note for gate in report.gates]) == ("inconclusive", [None, "not-rechecked"])


@pytest.mark.xdist_group("mlflow")
def test_a_failed_recheck_stands_until_a_later_period_passes(folder_store):
    uri = team.approved(folder_store.logged())

    def after(skill, seed, day=None):
        rows = holdout(skill, seed).rename(columns={"y": "label", "p": "score_1"})
        report = api.recheck(uri, rows.assign(day=day), **({"date": "day"} if day else {}))
        api.attach(api.render(report, f"recheck-{report.id}", formats="json"))
        return report.verdict, team.status(uri)["recheck"]

    assert after(0, 1, "2026-06-30") == ("fail", "fail")
    assert [after(2, 2, "2026-03-31"), after(2, 3), after(2, 4, "2026-06-30")] == [("pass", "fail")] * 3
    team.approved(uri, title="Signed again, on the old holdout")
    assert "failed a recheck" in team.refusal(folder_store, uri, "--reason", "No first promotion takes one")
    assert after(2, 5, "2026-09-30") == ("pass", "pass")
    assert [after(0, 6), after(2, 6), after(2, 7)] == [("fail", "fail"), ("pass", "fail"), ("pass", "pass")]


@pytest.mark.parametrize(
    ("name", "said"), [("zq", "name it in data.label"), ("label", "“label” was read in its place")]
)
def test_the_answer_says_when_the_signed_label_column_is_absent(name, said):
    signed()
    table("binary", seed=1).rename(columns={"y": name}).to_csv("new.csv", index=False)
    terminal = " ".join(reportgen("recheck", "signed", "new.csv", "--format=json").said.split())
    for text in (terminal, page_one(open_bundle(Path("recheck")).report)):
        assert ("no column “y”" in text, said in text) == (True, True)
    assert "label-column-absent" not in codes(api.recheck("signed", "new.csv", label=name))


@pytest.mark.parametrize("task", SETTINGS)
def test_a_part_of_the_signed_cases_is_not_new_and_nor_is_a_table_that_includes_them(task):
    signed(task)
    part = table(task).sample(frac=0.7, random_state=0)
    waiting = without_labels(part, np.arange(len(part)) % 10 == 0)
    grown = pd.concat([table(task), table(task, seed=1)], ignore_index=True).drop(columns="id")
    for again in (part, waiting, grown):
        report = api.recheck("signed", again)
        assert (report.verdict, "same-data" in codes(report)) == ("inconclusive", True)


def test_no_document_holds_the_marks_of_single_cases():
    holdout(2, seed=2).assign(id=lambda rows: -1 - rows.index).to_csv("train.csv", index=False)
    gates = {"holds": {"metric": "roc_auc", "against": "train", "max_worsening": 0.2}}
    asked = team.settings(gates=gates, datasets={"train": {"source": "train.csv"}})
    api.render(first := api.evaluate(holdout(2), asked, label="y", score="p"), "signed", formats="json")
    for report in (first, api.recheck("signed", holdout(2, seed=1))):
        assert '"marks":{' in report.model_dump_json()
        assert '"marks":{' not in excerpt_of(report).model_dump_json()


@pytest.mark.parametrize("decimals", [1, 2, 3, 4])
def test_new_cases_whose_rounded_scores_recur_are_new(decimals):
    then, now = (holdout(2, seed=seed, rows=4000).round({"p": decimals}) for seed in (0, 1))
    api.render(api.evaluate(then, team.settings(), label="y", score="p"), "signed", formats="json")
    assert "same-data" not in codes(api.recheck("signed", now[:400]))


def test_flags_name_the_columns_of_the_new_data():
    data, later = signed().settings.data, table("binary", seed=1)
    expected = api.recheck("signed", later).candidate
    later.rename(columns={data.label: "a", data.score: "b"}).assign(c=0.5).to_parquet("later.parquet")
    flags = ("--label", "a", "--score", "b", "--format", "json")
    assert reportgen("recheck", "signed", "later.parquet", *flags).code == 0
    assert open_bundle(Path("recheck")).report.candidate == expected


def test_new_data_without_a_score_is_told_only_of_flags_that_a_recheck_has():
    later = table("binary", seed=1)
    later[[signed().settings.data.label]].assign(a=0.5, b=0.25).to_parquet("later.parquet")
    outcome = reportgen("recheck", "signed", "later.parquet")
    assert (outcome.code, "--score" in outcome.said, "--model" in outcome.said) == (2, True, False)
