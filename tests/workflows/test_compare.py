import csv
import json
from pathlib import Path

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

import reportgen as api
from benchmarks import winners
from reportgen.rendering.document import Verdict
from reportgen.rendering.renderer import Renderer
from reportgen.stats.significance import stretch_for, stretched
from tests.command.running import reportgen
from tests.rendering.reading import characters_outside_margins, pages_of, text_of
from tests.workflows import team
from tests.workflows.every_task import MAIN_METRIC, SETTINGS, table


def codes(report):
    return {finding.code for finding in report.findings}


@pytest.mark.parametrize("task", SETTINGS)
def test_runs_are_ranked_and_only_the_clearly_worse_are_told_from_the_best(task):
    runs = {"poor": table(task, 3, model=2), "one": table(task, 0.9), "<b>twin": table(task, 0.9, model=1)}
    shuffled = runs | {"<b>twin": runs["<b>twin"].sample(frac=1, random_state=0)}
    report = api.compare(shuffled, SETTINGS[task])
    ranked = report.ranking.runs
    assert {run.name: run.estimate.value for run in ranked} == pytest.approx(
        {name: MAIN_METRIC[task](rows) for name, rows in runs.items()}
    )
    assert (set(report.leaders), ranked[-1].name) == ({"one", "<b>twin"}, "poor")
    assert [run.verdict for run in ranked] == ["pass", "pass", "fail"]
    in_order = api.compare(runs, SETTINGS[task]).ranking.runs
    for ours, theirs in zip(ranked[1:], in_order[1:], strict=True):
        assert ours.from_best.value == pytest.approx(ours.estimate.value - ranked[0].estimate.value)
        assert ours.from_best.numbers == pytest.approx(theirs.from_best.numbers)
    html = Renderer(report).html()
    assert ("2 of 3 runs could be the best" in text_of(html), "<b>twin" in html) == (True, False)
    assert "approve" not in text_of(html, "decision")


def test_a_small_but_steady_lead_is_found_because_rows_are_paired():
    one = table("regression")
    steady = one.assign(guess=one.y + 1.02 * (one.guess - one.y))
    report = api.compare({"one": one, "steady": steady}, SETTINGS["regression"])
    best, other = report.ranking.runs
    assert (report.leaders, other.estimate.low < best.estimate.high) == (("one",), True)


def test_runs_on_other_rows_are_listed_apart():
    rows = table("binary")
    runs = {
        "other cases": table("binary", 0.1, seed=1),
        "fewer": table("binary", 0.1).head(1000),
        "relabelled": rows.assign(y=(rows.p > 0.5).astype(int)),
        "no ids": rows.drop(columns="id"),
        "one": rows,
        "two": table("binary", model=1),
    }
    report = api.compare(runs, SETTINGS["binary"])
    assert {run.name for run in report.ranking.runs} == {"one", "two"}
    assert {run.name: run.reason for run in report.ranking.apart} == dict.fromkeys(
        list(runs)[:3], "other-rows"
    ) | {"no ids": "no-ids"}
    assert "runs-apart" in codes(report)
    with pytest.raises(api.ReportgenError, match=r'only "one" can be ranked(?s:.*)other cases'):
        api.compare({name: runs[name] for name in ("one", "fewer")}, SETTINGS["binary"])


def test_a_pass_allows_for_the_run_having_been_picked():
    rows = table("binary")
    low = api.evaluate(rows, label="y", score="p").candidate.at["0.5"]["recall"].low
    settings = {
        "data": {"label": "y", "score": "p"},
        "gates": {"g": {"metric": "recall", "at_least": low - 0.002}},
    }
    assert api.evaluate(rows, settings).verdict == "pass"
    report = api.compare([rows] * 10, settings)
    assert {(run.verdict, run.gates[0].note) for run in report.ranking.runs} == {("inconclusive", "picked")}
    assert len(report.leaders) == 10


@pytest.mark.parametrize(("hits", "size"), [(50, 100), (95, 100), (3, 400), (40, 40)])
def test_a_stretched_interval_holds_wilson_s_at_bonferroni_s_level(hits, size):
    usual, strict = (proportion_confint(hits, size, alpha, "wilson") for alpha in (0.05, 0.05 / 20))
    low, high = stretched(hits / size, *usual, stretch_for(20))
    assert low <= strict[0] + 1e-9
    assert strict[1] - 1e-9 <= high
    assert high - low < 1.15 * (strict[1] - strict[0])


@pytest.mark.parametrize(("task", "metric"), winners.CASES[1:])
def test_among_twenty_equal_models_a_sole_winner_is_rare(task, metric):
    found = [winners.leaders(seed, task, metric) for seed in range(40)]
    assert np.mean([len(each) == 1 for each in found]) <= winners.MOST_SOLE_WINNERS


def test_files_make_one_bundle_that_verifies_and_cannot_be_signed():
    for number, noise in enumerate([0.5, *[2.0] * 11]):
        Path(f"m{number}").mkdir()
        table("binary", noise, model=number, rows=400).to_csv(f"m{number}/p.csv", index=False)
    files = [f"m{number}/p.csv" for number in range(12)]
    outcome = reportgen("compare", *files, "--label=y", "--score=p", "--metric=f1", "--threshold=0.6")
    assert (outcome.code, "Reading 12 of 12" in outcome.said) == (0, True)
    assert json.loads(Path("report/report.json").read_text())["leaders"] == ["m0/p.csv"]
    rows = csv.DictReader(Path("report/metrics.csv").read_text("utf-8-sig").splitlines())
    assert {row["model"] for row in rows if (row["metric"], row["threshold"]) == ("f1", "0.6")} == set(files)
    pdf = Path("report/report.pdf").read_bytes()
    assert "m0/p.csv is clearly the best of 12 runs" in pages_of(pdf)[0]
    assert characters_outside_margins(pdf) == []
    assert reportgen("verify", "report", "--recompute").code == 0
    assert "approves nothing" in team.sign("report", "Risk", "approve", "--note", "x").said
    draft = api.send("report", to="a@example.com", sender="b@example.com", dry_run=True).read_text()
    assert ("One clear winner" in draft, "approve" in draft.partition("application/pdf")[0]) == (True, False)
    table("binary", 2.0, model=99, rows=400).to_csv(files[5], index=False)
    assert reportgen("verify", "report", "--recompute").code == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Name the sources"),
        ("a.csv", "Nothing to compare"),
        ("a.csv gone.csv", "no such file"),
        ("a.csv b.csv --metric recal", 'Did you mean "recall"'),
        ("a.csv b.csv --filter x", "Add --experiment"),
        ("a.csv b.csv --attach", "no source is an MLflow run"),
        ("a.csv b.csv --set tuning.source=a.csv", "one model's scores"),
    ],
)
def test_bad_input(arguments, message):
    for name in "ab":
        table("binary", rows=50).to_csv(f"{name}.csv", index=False)
    outcome = reportgen("compare", *arguments.split(), "--label=y", "--score=p")
    assert (outcome.code, message in outcome.said, Path("report").exists()) == (2, True, False)


@pytest.mark.xdist_group("mlflow")
def test_an_experiment_with_nested_trials(server):
    client, parent = server.client, server.run(run_name="search")

    def trial(name, depth, rows=None):
        run_id = server.run(run_name=name, tags={"mlflow.parentRunId": parent})
        for key, value in {"depth": depth, "seed": 0, "token": f"secret{depth}"}.items():
            client.log_param(run_id, key, value)
        if rows is None:
            client.log_metric(run_id, "auc", 0.999)
        else:
            api.log_predictions(rows.y, rows.p, ids=rows.id, run_id=run_id)
        client.set_terminated(run_id)
        return run_id

    best = trial("trial", 8, table("binary", 0.3))
    for depth in (2, 4, 6):
        trial(f"depth {depth}", depth, table("binary", 2, model=depth))
    trial("claims", 9)
    version = team.approved(server.register(best))
    before = server.tags()

    assert reportgen("compare", "--experiment", server.name, "--format=html", "--attach").code == 0
    stored = api.Report.model_validate_json(Path("report/report.json").read_bytes())
    assert (stored.leaders, len(stored.ranking.runs)) == (("trial",), 4)
    assert [(run.name, run.logged_metrics) for run in stored.ranking.apart] == [("claims", {"auc": 0.999})]
    html = Path("report/report.html").read_text()
    assert ("In the lead: depth of 8" in html, "secret" in html) == (True, False)
    assert stored.ranking.differing_parameters == ["depth"]
    assert f"{stored.id}/report.html" in server.files(best)
    assert (server.tags(), team.status(version)["signoff"]) == (before, "approved")
    assert reportgen("verify", "report", "--recompute").code == 0

    shallow = api.compare(experiment=server.name, filter="attributes.run_name LIKE 'depth%'")
    assert len(shallow.ranking.runs) == 3
    assert api.compare(f"runs:/{parent}").leaders == ("trial",)
    assert (
        "MLflow refuses" in reportgen("compare", "--experiment", server.name, "--filter", "depth is 2").said
    )
    assert "no experiment" in reportgen("compare", "--experiment", "none").said


@pytest.mark.xdist_group("mlflow")
def test_runs_that_did_not_finish_are_listed_apart(folder_store):
    runs = {}
    noises = {"FAILED": 0.1, "KILLED": 0.2, "RUNNING": 0.3, "good": 1, "poor": 3}
    for model, (name, noise) in enumerate(noises.items()):
        runs[name], rows = folder_store.run(run_name=name), table("binary", noise, model=model)
        api.log_predictions(rows.y, rows.p, ids=rows.id, run_id=runs[name])
        if name != "RUNNING":
            folder_store.client.set_terminated(runs[name], name if name.isupper() else "FINISHED")

    assert reportgen("compare", "--experiment", folder_store.name, "--format=html", "--attach").code == 0
    stored = api.Report.model_validate_json(Path("report/report.json").read_bytes())
    assert [run.name for run in stored.ranking.runs] == ["good", "poor"]
    apart = {run.name: run.reason for run in stored.ranking.apart}
    assert apart == dict.fromkeys(["FAILED", "KILLED", "RUNNING"], "run-not-finished")
    assert "run-not-finished" in codes(stored)
    attached = {name for name, run in runs.items() if folder_store.client.list_artifacts(run, "reportgen")}
    assert attached == {"good"}
    with pytest.raises(api.ReportgenError, match="It failed, was stopped or is still going"):
        api.compare([f"runs:/{runs[name]}" for name in ("FAILED", "good")])
    assert "run-not-finished" in codes(api.evaluate(f"runs:/{runs['FAILED']}"))
    assert "run-not-finished" not in codes(api.evaluate(f"runs:/{runs['RUNNING']}"))

    folder_store.client.set_terminated(runs["RUNNING"])
    assert reportgen("verify", "report", "--recompute").code == 0


def test_a_run_with_its_own_decisions_is_paired_with_one_that_has_only_scores():
    rows = table("binary")[["id", "y", "p"]].rename(columns={"p": "score"})
    own = rows.assign(prediction=(rows.score >= 0.8).astype(int))
    best, other = api.compare({"cut": rows, "own": own}, metric="recall").ranking.runs
    recalls = [(rows.score[rows.y == 1] >= cut).mean() for cut in (0.5, 0.8)]
    assert [best.estimate.value, other.estimate.value] == pytest.approx(recalls)
    assert other.from_best.value == pytest.approx(recalls[1] - recalls[0])


@pytest.mark.parametrize(
    ("limit", "status", "said"),
    [
        (0.1, "fail", "but fails the criteria"),
        (None, "inconclusive", "but is not shown to meet the criteria"),
    ],
)
def test_the_answer_says_when_the_winner_misses_the_criteria(limit, status, said):
    runs = {"one": table("regression"), "poor": table("regression", 3, model=1)}
    gates = {"good": {"metric": "mae", "at_most": limit or MAIN_METRIC["regression"](runs["one"])}}
    answer = next(
        part
        for part in Renderer(
            api.compare(runs, SETTINGS["regression"] | {"gates": gates})
        ).document.first_page.parts
        if isinstance(part, Verdict)
    )
    assert (answer.status, said in answer.answer) == (status, True)


def test_long_run_names_keep_the_part_that_differs():
    name = "gradient-boosting-on-card-payments-with-all-features-depth_{}-early-stopping-on-validation-loss"
    runs = {name.format(depth): table("regression", depth / 4, model=depth) for depth in (4, 6, 8)}
    html = Renderer(api.compare(runs, SETTINGS["regression"])).html()
    assert all(f"depth_{depth}" in text_of(html, "decision") for depth in (4, 6, 8))
    assert "depth_4" in text_of(html).partition("is clearly the best")[0][-80:]
