"""A metric that a run adds to the registry works wherever a shipped one does, in every task."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as oracle

import reportgen
from reportgen.errors import ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.evaluation.compare_runs import rank
from reportgen.evaluation.recheck.reassess import reassess
from reportgen.evaluation.recheck.signed_report import signed_of
from reportgen.predictions import Inputs, NewData, Output
from reportgen.report.run_ranking import Entrant
from reportgen.report.stored_json import dump_report, parse_report
from reportgen.settings.model import Settings
from reportgen.stats.metrics.metric_kinds import (
    ANY_NUMBER,
    Largest,
    Loss,
    Mean,
    Metric,
    OfCounts,
    OfMeans,
    Quantile,
    Rate,
    ShareOf,
)
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.score_grid import Summaries
from tests.evaluation import building, labelled
from tests.evaluation.building import all_figures
from tests.evaluation.regression import building as regression

ROWS = 3_000
GROUPS = np.arange(ROWS) % 2


def define(kind, key, **rest):
    return kind(key, f"The {key} label", f"What {key} means.", **rest)


JACCARD = define(Rate, "jaccard", compute=lambda c: (c.tp, c.fp + c.fn), averaged=True)
PROFIT = define(OfCounts, "profit", compute=lambda c: (200 * c.tp - 10 * c.fp) / c.total)
DOUBT = define(Loss, "doubt", compute=lambda truth: 1 - truth.probability(), range=(0, 1), multiclass=True)
SHORTFALL = define(Mean, "shortfall", amount=lambda cases: np.maximum(-cases.error, 0))
SCATTER = define(
    OfMeans,
    "scatter",
    means_of=(lambda cases: cases.error**2, lambda cases: cases.error),
    compute=lambda square, error: np.sqrt(square - error**2),
)
P90 = define(Quantile, "p90", amount=lambda cases: cases.size, level=0.9)
ENOUGH = define(ShareOf, "enough", amount=lambda cases: cases.error > -3)
OWN = SHIPPED.extended([JACCARD, PROFIT, DOUBT, SHORTFALL, SCATTER, P90, ENOUGH])


def rows_of(task, seed=0):
    """The candidate is clearly better than the champion."""
    random = np.random.default_rng(seed)
    if task == "regression":
        label = random.normal(50, 10, ROWS)
        ours, theirs = (Output(predicted=label + random.normal(0, size, ROWS)) for size in (2, 4))
        return regression.predictions(label, {"candidate": ours, "champion": theirs}, GROUPS)
    if task == "multiclass":
        label = random.integers(0, 3, ROWS)
        powers = [np.exp(random.normal(lead * np.eye(3)[label])) for lead in (2, 1)]
        ours, theirs = (each / each.sum(axis=1, keepdims=True) for each in powers)
        return building.predictions(label, ours, champion=theirs, groups=GROUPS, classes=3)
    label = random.random(ROWS if task == "binary" else (ROWS, 3)) < 0.4
    ours, theirs = (1 / (1 + np.exp(-random.normal(lead * (label - 0.5)))) for lead in (3, 1))
    build = building.predictions if task == "binary" else labelled.labelled
    return build(label, ours, champion=theirs, groups=GROUPS)


def inputs_of(test, settings=None, metrics=OWN, **more):
    given = {"slices": {name: {"column": name} for name in test.slices}} | (settings or {})
    return Inputs(Settings.model_validate(given), test, {}, metrics=metrics, **more)


def expected(key, test):
    label, (score, _, predicted, *_) = test.label, test.candidate
    if test.task == "regression":
        error = predicted - label
        return {
            "shortfall": np.maximum(-error, 0).mean(),
            "scatter": error.std(),
            "p90": np.quantile(np.abs(error), 0.9, method="averaged_inverted_cdf"),
            "enough": np.mean(error > -3),
        }[key]
    decided = score.argmax(axis=1) if test.task == "multiclass" else score >= 0.5
    if key == "profit":
        return (200 * np.sum(decided & label) - 10 * np.sum(decided & ~label)) / ROWS
    if key == "doubt":
        return np.mean(np.abs(label - score) if score.ndim == 1 else 1 - score[np.arange(ROWS), label])
    return oracle.jaccard_score(label, decided, average=key.partition("_")[2] or "binary")


CASES = [
    *(("binary", key) for key in ("jaccard", "profit", "doubt")),
    *(("multiclass", key) for key in ("jaccard_macro", "jaccard_weighted", "jaccard_micro", "doubt")),
    *(("multilabel", key) for key in ("jaccard_macro", "jaccard_micro")),
    *(("regression", key) for key in ("shortfall", "scatter", "p90", "enough")),
]


@pytest.mark.parametrize(("task", "key"), CASES)
def test_an_own_metric_is_measured_gated_sliced_compared_and_stored(task, key):
    test, metric = rows_of(task), OWN[key]
    value, is_loss = expected(key, test), metric.better == "lower"
    side, easy, hard = ("at_most", 1.5, 0.7) if is_loss else ("at_least", 0.7, 1.05)
    gates = {
        "easy": {side: easy * value},
        "hard": {side: hard * value},
        "each_group": {side: easy * value, "slice": "g"},
        "gap": {"max_gap": value / 2, "slice": "g"},
        "no_worse": {"max_worsening": 0},
    }
    made = assess(inputs_of(test, {"gates": {name: {"metric": key} | gate for name, gate in gates.items()}}))
    report = parse_report(dump_report(made), "report.json")
    assert report == made

    found = report.candidate.figures(report.operating)[key]
    assert found.low < found.value < found.high
    assert found.value == pytest.approx(value, rel=1e-12)
    assert [gate.status for gate in report.gates] == ["pass", "fail", "pass", "pass", "pass"]
    assert report.gates[-1].needs_high != is_loss
    (by_group,) = report.slices
    assert by_group.metric == key
    assert all(group.candidate.figures(report.operating)[key].low for group in by_group.groups)
    change = report.comparison.difference.figures(report.operating)[key]
    assert change.value == pytest.approx(
        value - report.comparison.champion.figures(report.operating)[key].value
    )
    assert change.high < 0 if is_loss else change.low > 0

    described = ("key", "label", "meaning", "better", "range", "unit", "average", "at_threshold")
    assert [getattr(report.metric(key), name) for name in described] == [
        getattr(metric, name) for name in described
    ]
    assert report.metric("recall") is SHIPPED["recall"]


@pytest.mark.parametrize(("task", "key"), dict(CASES).items())
def test_a_stored_report_shows_its_own_metric_without_the_definition(task, key, tmp_path):
    report = parse_report(dump_report(assess(inputs_of(rows_of(task)))), "report.json")
    folder = reportgen.render(report, tmp_path, formats="html")
    assert f",{key}," in (folder / "metrics.csv").read_text(encoding="utf-8")
    html = (folder / "report.html").read_text(encoding="utf-8")
    assert OWN[key].meaning in html
    assert html.count(OWN[key].label) > 1


@pytest.mark.parametrize("task", dict(CASES))
def test_a_copy_of_a_shipped_metric_has_its_figures_and_moves_no_other(task):
    shipped = [
        each for each in SHIPPED.for_task(task) if type(each) is not Metric and each.key != "prevalence"
    ]
    copies = SHIPPED.extended(replace(each, key=f"my_{each.key}") for each in shipped)
    plain, extended = (assess(inputs_of(rows_of(task), metrics=each)) for each in (SHIPPED, copies))
    before, after = all_figures(plain), all_figures(extended)
    assert {place: after[place] for place in before} == before
    copied = {(*place, key[3:]): found for (*place, key), found in after.items() if key.startswith("my_")}
    assert len(copied) > 20
    # Only the shipped weighted recall is known to be accuracy, and so a share.
    assert {place[-1] for place in copied if copied[place] != before[place]} <= {"recall_weighted"}


def test_only_a_report_with_own_metrics_stores_them_or_has_them_in_its_id():
    def report_with(*own):
        return assess(inputs_of(rows_of("binary"), metrics=SHIPPED.extended(own)))

    plain = report_with()
    assert b"own_metric" not in dump_report(plain)
    assert report_with(SHORTFALL).id == plain.id
    assert len({plain.id, report_with(PROFIT).id, report_with(replace(PROFIT, better="lower")).id}) == 3
    assert json.loads(dump_report(report_with(PROFIT)))["own_metrics"][0]["range"] == [None, None]


def test_a_rule_can_pick_its_threshold_by_an_own_metric():
    rule = {"best": "profit", "at_least": {"jaccard": 0.5}}
    at = assess(inputs_of(rows_of("binary"), {"thresholds": {"rule": rule, "half": 0.5}})).candidate.at
    assert at["rule"]["profit"].value > at["half"]["profit"].value
    assert at["rule"]["jaccard"].low >= 0.5


def test_runs_are_ranked_and_rechecked_by_an_own_metric():
    test, gates = rows_of("regression"), {"gates": {"tail": {"metric": "p90", "at_most": 4}}}
    runs = {
        name: inputs_of(replace(test, outputs={"candidate": test.outputs[name]}), gates)
        for name in ("champion", "candidate")
    }
    entrants = [(Entrant(name=name, source=None), inputs) for name, inputs in runs.items()]
    assert rank(entrants, [], Settings(), "p90").leaders == ("candidate",)
    signed = signed_of(assess(runs["candidate"]), "approved", [])
    later = rows_of("regression", seed=1)
    worse = inputs_of(replace(later, outputs={"candidate": later.outputs["champion"]}), gates)
    recheck = reassess(signed, NewData(worse, worse))
    assert recheck.verdict == "fail"
    assert recheck.recheck.difference.overall["p90"].low > 0


@pytest.mark.parametrize("metric", [SHORTFALL, SCATTER, P90], ids=lambda metric: metric.key)
def test_the_interval_of_an_own_regression_metric_holds_the_truth(metric):
    truth = {"shortfall": 1 / np.sqrt(2 * np.pi), "scatter": 1.0, "p90": 1.6448536}[metric.key]
    random = np.random.default_rng(0)
    label = random.normal(0, 5, 400 * 500)
    outputs = {"candidate": Output(predicted=label + random.normal(size=len(label)))}
    test = regression.predictions(label, outputs, np.arange(len(label)) % 400)
    groups = assess(inputs_of(test, metrics=SHIPPED.extended([metric]))).slices[0].groups
    found = [group.candidate.overall[metric.key] for group in groups]
    assert 0.92 < np.mean([each.low <= truth <= each.high for each in found]) < 0.985


def test_rows_with_no_prediction_count_against_a_metric_that_only_low_answers_harm():
    test, gates = rows_of("regression"), {"gates": {"short": {"metric": "shortfall", "at_most": 1.2}}}
    assert assess(inputs_of(test, gates)).verdict == "pass"
    unscored = regression.predictions(np.full(150, 50.0), {}, GROUPS[:150])
    assert assess(inputs_of(test, gates, unscored=unscored)).gates[0].note == "unscored-rows"


def test_an_amount_that_is_not_a_number_makes_only_its_own_metric_undefined():
    def root(cases):
        return np.sqrt(cases.error)

    own = [
        define(Mean, "a", amount=root),
        define(Quantile, "b", amount=root, level=0.1),
        define(Largest, "c", amount=root),
    ]
    report = assess(inputs_of(rows_of("regression"), metrics=SHIPPED.extended(own)))
    for results in (report.candidate, report.comparison.difference):
        assert [results.overall[key].note for key in "abc"] == ["undefined-formula"] * 3
        assert results.overall["mae"].low < results.overall["mae"].high


def test_cells_from_spark_give_no_figure_for_an_amount_that_they_did_not_sum():
    test = rows_of("regression")
    error, zero = test.candidate.predicted - test.label, np.zeros(ROWS)
    size = np.abs(error)
    cells = Summaries(error, size, size**2, size / test.label, zero, test.label, test.label, zero, size, size)
    test = replace(test, outputs={"candidate": test.candidate}, summaries={"candidate": cells})
    report = assess(inputs_of(test, {"gates": {"short": {"metric": "shortfall", "at_most": 9}}}))
    assert report.candidate.overall["mae"].value == pytest.approx(size.mean())
    assert (report.gates[0].status, report.gates[0].note) == ("inconclusive", "on-grid")


@pytest.mark.parametrize(
    ("settings", "metrics", "says"),
    [
        (
            {"gates": {"g": {"metric": "jaccard", "at_least": 0.5}}},
            SHIPPED,
            'gates.g.metric: no metric "jaccard"',
        ),
        ({"gates": {"g": {"metric": "jacard", "at_least": 0.5}}}, OWN, 'Did you mean "jaccard"'),
        ({"gates": {"g": {"metric": "jaccard", "at_least": 50}}}, OWN, "jaccard lies between 0 and 1"),
        ({"gates": {"g": {"metric": "p90", "at_most": 5}}}, OWN, "a binary model has no p90"),
        ({"thresholds": {"t": {"best": "profit"}}}, SHIPPED, 'thresholds.t.best: no metric "profit"'),
        ({}, SHIPPED.extended([define(Metric, "bare")]), "no formula to measure"),
        ({}, SHIPPED.extended([replace(PROFIT, range=(0, 1))]), "but its range is 0 to 1"),
    ],
)
def test_settings_and_figures_are_checked_against_the_registry_of_the_run(settings, metrics, says):
    with pytest.raises(ReportgenError, match=says):
        assess(inputs_of(rows_of("binary"), settings, metrics))


@pytest.mark.parametrize(
    ("metric", "says"),
    [
        *((replace(JACCARD, key=key), "another metric") for key in ("recall", "recall_macro", "ppv")),
        (replace(JACCARD, key="my metric"), "letters, digits and underscores"),
        (replace(JACCARD, key="mine_macro"), "kept for averages"),
        (replace(JACCARD, range=ANY_NUMBER), "between 0 and 1"),
        (replace(JACCARD, compute=lambda c: (c.tp * c.tn, c.fp)), "a sum of counts"),
        (replace(PROFIT, averaged=True), "can be averaged"),
        (replace(PROFIT, compute=lambda c: abs(c.fp - c.fn) / c.total), "needs its slope"),
        (replace(PROFIT, compute=lambda c: 200 * c.tp), "grows with the number of cases"),
        (replace(DOUBT, compute=lambda truth: -truth.probability()), "never negative"),
        (replace(SHORTFALL, then=lambda mean: -mean), "must rise"),
        (replace(SCATTER, compute=lambda square, error: abs(error) / square), "needs its slope"),
        (replace(SCATTER, interval="ratio"), "first mean over the second"),
        (replace(P90, level=90), "Write 90% as 0.9"),
    ],
)
def test_a_definition_that_would_give_a_wrong_figure_is_refused(metric, says):
    with pytest.raises(ReportgenError, match=says):
        SHIPPED.extended([metric])
