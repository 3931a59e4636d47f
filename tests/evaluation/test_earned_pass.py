"""Gates whose published interval meets the limit, and which must not pass all the same."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.metrics import average_precision_score

from reportgen import evaluate
from reportgen.report.figures import NOTES, REMEDIES
from tests.evaluation.building import (
    codes,
    columns,
    predictions,
    random_binary,
    random_multiclass,
    report_of,
    seeds,
)

CATCHES = {"metric": "recall", "at_least": 0.8}


def table(names, *runs):
    return pd.DataFrame([run[1:] for run in runs for _ in range(run[0])], columns=names.split())


def judged(rows, gate=CATCHES, settings=None, **data):
    asked = {"thresholds": [0.5], "gates": {"g": gate}} | (settings or {})
    return evaluate(rows, asked, **({"label": "y", "score": "s"} | data)).gates[0]


def withheld(gate):
    """The reason, for a gate that its interval alone would pass."""
    assert gate.status == "inconclusive"
    assert gate.is_met_by(gate.estimate.low, gate.estimate.high)
    assert NOTES[gate.note]
    assert REMEDIES[gate.note]
    return gate.note


def widened(gate):
    return (gate.status, gate.estimate.note) == ("inconclusive", "widened")


def test_an_unseen_miss_weighs_what_a_cleared_case_does():
    by_score = table("y s w", (200, 1, 0.9, 1), (2, 1, 0.4, 1), (50, 0, 0.9, 1), (100, 0, 0.1, 20))
    assert widened(judged(by_score, weight="w"))
    by_label = by_score.assign(w=np.where(by_score.y, 1, 20))
    assert judged(by_label, weight="w").status == "pass"


def test_with_no_error_seen_weights_are_not_taken_to_follow_the_label():
    rows = table("y s w", (35, 1, 0.9, 1), (5, 0, 0.1, 100))
    assert judged(rows, weight="w").status == "inconclusive"
    assert judged(rows).status == "pass"


def test_judging_the_estimate_stays_the_way_out():
    rows = table("y s w", (35, 1, 0.9, 1), (5, 0, 0.1, 100))
    assert judged(rows, CATCHES | {"basis": "estimate"}, weight="w").status == "pass"


@given(seeds, st.sampled_from(["recall", "precision", "f1", "specificity", "mcc"]))
def test_on_plain_cases_a_score_interval_that_clears_the_limit_is_enough(seed, key):
    _, label, score, _ = random_binary(seed, rows=300)
    low = report_of(label, score).candidate.at["0.5"][key].low
    report = report_of(label, score, {"gates": {"g": {"metric": key, "at_least": low}}})
    # A few seeds draw a model that ranks worse than chance, which rightly withholds every pass.
    assume(not any(finding.severity == "critical" for finding in report.findings))
    assert report.verdict == "pass"


def test_a_near_copy_of_the_champion_must_allow_for_losses_that_did_not_show():
    _, label, old, _ = random_binary(1, rows=100)
    new = np.where(np.arange(100) == 0, old - 0.01, old) + np.linspace(0, 1e-3, 100)
    gates = {"g": {"metric": "roc_auc", "max_worsening": 0.03}}
    gate = report_of(label, new, {"gates": gates}, champion=old).gates[0]
    assert widened(gate)
    enough = np.full(100, np.ceil(1.15 * (1 + gate.more_cases / 100)))
    assert report_of(label, new, {"gates": gates}, champion=old, count=enough).verdict == "pass"


@settings(max_examples=60)
@given(seeds, st.sampled_from(["plain", "by label", "weights", "clusters"]), st.booleans())
def test_a_worse_model_never_passes_where_an_identical_one_would_not(seed, design, multiclass):
    random, label, old, _ = (random_multiclass if multiclass else random_binary)(seed)
    harmed, harm = random.random(len(label)) < random.choice([0.02, 0.1]), random.uniform(0, 1, len(label))
    harmed[random.integers(len(label))] = True
    if multiclass:
        # Some of the true class's probability goes to the next class.
        lost = harmed * harm * old[np.arange(len(label)), label]
        new = old + lost[:, None] * (np.eye(4)[(label + 1) % 4] - np.eye(4)[label])
        keys, task = ["accuracy", "recall_macro", "f1_macro", "roc_auc_macro", "log_loss"], {"classes": 4}
    else:
        new = np.where(harmed, old + harm * (~label - old), old)
        keys = [
            "recall",
            "precision",
            "fpr",
            "accuracy",
            "f1",
            "mcc",
            "roc_auc",
            "average_precision",
            "brier",
            "log_loss",
            "cost_per_case",
        ]
        task = {"costs": (0.1, random.uniform(0, 1, len(label)))}
    sample = {
        "plain": {},
        "by label": {"weight": np.where(label, 1, 5)},
        "weights": {"weight": random.lognormal(0, 0.7, len(label))},
        "clusters": {"cluster": random.integers(0, len(label) // 2, len(label))},
    }[design]
    limits = np.geomspace(0.02, 0.8, 6) * random.uniform(0.6, 1)
    gates = {f"{key} {limit}": {"metric": key, "max_worsening": limit} for key in keys for limit in limits}
    worse, same = (
        {
            gate.name
            for gate in report_of(label, score, {"gates": gates}, champion=old, **task, **sample).gates
            if gate.status == "pass"
        }
        for score in (new, old)
    )
    assert worse <= same


def test_a_difference_in_averaged_precision_allows_for_a_cluster_at_the_top_of_a_ranking():
    random = np.random.default_rng(0)
    label, weight = random.choice(3, 3000, p=[0.05, 0.45, 0.5]), random.choice([1.0, 3.0], 3000)
    logits = random.normal(size=(3000, 3)) + np.eye(3)[label]
    ours, theirs = (softmax(logits + random.normal(0, 0.1, logits.shape), axis=1) for _ in range(2))
    report = report_of(label, ours, champion=theirs, classes=3, weight=weight, cluster=np.arange(3000) // 2)
    found = report.comparison.difference.overall["average_precision_macro"]
    rare = label == 0, ours[:, 0], weight
    seen, with_one_more = (
        average_precision_score(is_rare, score, sample_weight=weights)
        for is_rare, score, weights in (rare, map(np.append, rare, (False, 1.0, 3.0)))
    )
    # The variance must be at least that of two such cases, each of which moves one class of the three.
    assert found.value - found.low > 1.96 * 2**0.5 * (seen - with_one_more) / 3


def test_a_brier_score_of_zero_has_no_more_evidence_than_an_error_rate_of_zero():
    rows = table("y s", (50, 1, 1.0), (50, 0, 0.0))
    assert [judged(rows, {"metric": "brier", "at_most": limit}).status for limit in (0.01, 0.04)] == [
        "inconclusive",
        "pass",
    ]


def test_cost_needs_both_classes():
    costs = {"costs": {"false_positive": 1, "false_negative": "amount"}}
    rows = table("y s amount", (500, 0, 0.1, 0))
    gate = judged(rows, {"metric": "cost_per_case", "at_most": 5}, costs, positive=1)
    assert withheld(gate) == "no-positives"


def test_cost_per_case_ignores_the_weights_scale_and_a_gate_on_the_total_is_a_finding():
    rows = table("y s w", (1, 1, 0.1, 0.001), (1, 0, 0.9, 0.001), (1, 1, 0.9, 0.001), (1, 0, 0.1, 0.001))
    costs = {
        "costs": {"false_positive": 2, "false_negative": 10},
        "data": {"label": "y", "score": "s", "weight": "w"},
    }
    for key, is_total in (("cost", True), ("cost_per_case", False)):
        report = evaluate(rows, costs | {"gates": {"g": {"metric": key, "at_most": 5}}})
        assert report.candidate.at["0.5"]["cost_per_case"].value == pytest.approx(3)
        assert ("gate-on-total-cost" in codes(report)) == is_total


@pytest.mark.parametrize(
    ("other", "reason"),
    [((29, 1, 0.9, "B"), "small-group"), ((3, 1, None, "B"), "group-dropped"), ((30, 1, 0.9, "B"), None)],
)
def test_every_group_must_be_there_and_large_enough(other, reason):
    rows = table("y s g", (100, 1, 0.9, "A"), (100, 0, 0.1, "A"), other)
    gate = judged(rows, CATCHES | {"slice": "g"}, slices=["g"], missing="drop")
    assert (withheld(gate) if reason else gate.status) == (reason or "pass")


def test_an_empty_column_splits_nothing():
    rows = table("y s g", (100, 1, 0.9, ""), (100, 0, 0.1, ""))
    assert withheld(judged(rows, CATCHES | {"slice": "g"}, slices=["g"])) == "slice-empty"


@pytest.mark.parametrize(
    "gate",
    [
        CATCHES,
        CATCHES | {"slice": "g"},
        {"metric": "roc_auc", "at_least": 0.8},
        {"metric": "recall", "max_worsening": 0.1},
    ],
)
def test_rows_with_no_score_count_against_a_pass(gate):
    def with_unscored(positives):
        rows = table(
            "y s old g", (200, 1, 0.9, 0.9, "A"), (200, 0, 0.1, 0.1, "A"), (positives, 1, None, 0.9, "A")
        )
        return judged(rows, gate, {"champion": {"score": "old"}}, slices=["g"], missing="drop")

    assert withheld(with_unscored(60)) == "unscored-rows"
    assert with_unscored(2).status == "pass"


def test_unanswered_rows_count_against_a_multiclass_pass():
    def with_unanswered(count):
        rows = table("y p", *((100, name, name) for name in "abc"), (count, "c", None))
        gates = {"g": {"metric": "recall", "class": "*", "at_least": 0.8}}
        return evaluate(rows, {"gates": gates}, label="y", predicted="p", missing="drop").gates[0]

    gate = with_unanswered(40)
    assert (withheld(gate), gate.class_name, gate.statuses) == (
        "unscored-rows",
        "c",
        {"pass": 2, "inconclusive": 1},
    )
    assert with_unanswered(1).status == "pass"


@pytest.mark.parametrize("named", [{"id": "id"}, {}])
def test_a_repeated_case_counts_once_towards_a_pass(named):
    assert (
        withheld(judged(table("id y s", (40, "a", 1, 0.9), (40, "b", 0, 0.1)), **named)) == "repeated-cases"
    )
    nearly_distinct = table("y s", (100, 1, 0.9), (100, 0, 0.1)).assign(id=[0, *range(199)])
    assert judged(nearly_distinct, **named).status == "pass"


def test_no_pass_on_a_guessed_champion_threshold():
    rows, gate = (
        table("y s old", (400, 1, 60, 9), (400, 0, 10, 2)),
        {"metric": "recall", "max_worsening": 0.02},
    )
    asked = {"thresholds": [50], "champion": {"score": "old"}}
    assert withheld(judged(rows, gate, asked)) == "champion-threshold-guessed"
    asked["champion"]["thresholds"] = {"50": 5}
    assert judged(rows, gate, asked).status == "pass"


TUNED = {"thresholds": {"tuned": {"best": "f1"}}, "gates": {"g": {"metric": "recall", "at_least": 0.1}}}


def test_no_pass_when_tuning_rows_share_ids_with_the_test(tmp_path):
    _, label, score, _ = random_binary(2, rows=400)
    rows = pd.DataFrame({"id": range(400), "y": label, "s": score})
    for start, expected in ((200, "tuning-overlap"), (300, None)):
        rows[start:].to_csv(tmp_path / "tuning.csv")
        gate = evaluate(
            rows[:300], TUNED, label="y", score="s", id="id", tuning=tmp_path / "tuning.csv"
        ).gates[0]
        assert gate.note == expected


@pytest.mark.parametrize("decimals", [1, 2, 9])
@pytest.mark.parametrize(("tuning_rows", "overlaps"), [(slice(1, 2000), True), (slice(2000, 3500), False)])
def test_with_no_ids_an_overlap_shows_in_the_scores(decimals, tuning_rows, overlaps):
    random = np.random.default_rng(3)
    label = random.random(4000) < 0.3
    score = (random.random(4000) * 0.7 + 0.3 * label).round(decimals)
    report = report_of(
        label[:2000], score[:2000], TUNED, tuning=predictions(label[tuning_rows], score[tuning_rows])
    )
    assert ("tuning-resembles-test" in codes(report), report.verdict == "pass") == (overlaps, not overlaps)


def test_with_no_ids_a_small_overlap_shows_in_exact_scores():
    random = np.random.default_rng(3)
    label, score = random.random(4000) < 0.3, random.random(4000)
    report = report_of(label[:2000], score[:2000], TUNED, tuning=predictions(label[1970:], score[1970:]))
    assert withheld(report.gates[0]) == "tuning-overlap"


def test_a_clear_loss_to_the_champion_is_a_finding_even_within_the_limit():
    label, new, old = columns([(900, 1, 0.9, 0.9), (40, 1, 0.1, 0.9), (900, 0, 0.1, 0.1)])
    gates = {"gates": {"g": {"metric": "f1", "max_worsening": 0.1}}}
    report = report_of(label, new, gates, champion=old)
    lost = [finding.values["metric"] for finding in report.findings if finding.code == "worse-than-champion"]
    assert (report.verdict, lost) == ("pass", ["f1", "recall", "roc_auc"])
    assert "worse-than-champion" not in codes(report_of(label, old, gates, champion=new))
