import numpy as np
import pytest

from reportgen.errors import ReportgenError
from tests.evaluation.building import columns, random_multiclass, report_of

RUNS = [(160, 1, 0.9), (300, 0, 0.9), (40, 1, 0.1), (9500, 0, 0.1)]


def gated(gate, runs=RUNS, **arrays):
    label, score, *champion = columns(runs)
    return report_of(label, score, {"gates": {"g": gate}}, champion=next(iter(champion), None), **arrays)


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ({"metric": "recall", "at_least": 0.7}, "pass"),
        ({"metric": "recall", "at_least": 0.78}, "inconclusive"),
        ({"metric": "recall", "at_least": 0.84}, "inconclusive"),
        ({"metric": "recall", "at_least": 0.86}, "fail"),
        ({"metric": "recall", "at_least": 0.8, "basis": "estimate"}, "pass"),
        ({"metric": "recall", "at_least": 0.81, "basis": "estimate"}, "fail"),
        ({"metric": "fpr", "at_most": 0.01}, "fail"),
        ({"metric": "fpr", "at_most": 0.04}, "pass"),
    ],
)
def test_a_gate_is_judged_on_its_interval(gate, status):
    report = gated(gate)
    assert (report.gates[0].status, report.verdict) == (status, status)


def test_the_verdict_is_that_of_the_worst_blocking_gate():
    clear, close, missed = ({"metric": "recall", "at_least": limit} for limit in (0.7, 0.78, 0.9))
    advisory = missed | {"blocking": False}
    verdicts = [
        report_of(*columns(RUNS), {"gates": dict(zip("abc", gates, strict=False))}).verdict
        for gates in ([], [advisory], [clear, advisory], [clear, close], [clear, close, missed])
    ]
    assert verdicts == ["not_assessed", "not_assessed", "pass", "inconclusive", "fail"]


@pytest.mark.parametrize("basis", ["interval", "estimate"])
def test_undefined_never_passes(basis):
    gate = gated({"metric": "fnr", "at_most": 1, "basis": basis}, [(50, 0, 0.1)]).gates[0]
    assert (gate.status, gate.note, gate.more_cases) == ("inconclusive", "no-positives", None)


@pytest.mark.parametrize(
    ("gate", "runs"),
    [
        ({"metric": "recall", "at_least": 0.78}, RUNS),
        ({"metric": "recall", "at_least": 0.82}, RUNS),
        ({"metric": "recall", "at_least": 0.99}, [(20, 1, 0.9), (100, 0, 0.1)]),
        ({"metric": "mcc", "at_least": 0.5}, RUNS),
        (
            {"metric": "recall", "max_worsening": 0.01},
            [(15, 1, 0.9, 0.8), (5, 1, 0.1, 0.2), (100, 0, 0.1, 0.1)],
        ),
    ],
)
def test_about_the_cases_asked_for_do_settle_an_inconclusive_gate(gate, runs):
    rows = sum(run[0] for run in runs)
    growth = 1 + gated(gate, runs).gates[0].more_cases / rows
    too_few, enough = (
        gated(gate, runs, count=np.full(rows, growth * share)).verdict for share in (0.75, 1.15)
    )
    assert too_few == "inconclusive"
    assert enough != "inconclusive"


def test_worsening_is_judged_in_the_direction_of_the_metric():
    runs = [(500, 1, 0.9, 0.9), (100, 0, 0.9, 0.1), (900, 0, 0.1, 0.1)]
    statuses = [
        gated({"metric": key, "max_worsening": limit}, runs).verdict
        for key in ("fpr", "specificity")
        for limit in (0.05, 0.1, 0.15)
    ]
    assert statuses == ["fail", "inconclusive", "pass"] * 2


def test_a_group_with_no_positives_keeps_a_gate_over_groups_from_passing():
    label, score, groups = columns([(300, 1, 0.9, "a"), (300, 0, 0.1, "a"), (5, 0, 0.1, "b")])
    gate = report_of(
        label, score, {"gates": {"g": {"metric": "recall", "slice": "g", "at_least": 0.5}}}, groups=groups
    ).gates[0]
    assert (gate.status, gate.group, gate.statuses) == ("inconclusive", "b", {"pass": 1, "inconclusive": 1})


def test_worsening_is_judged_in_every_group():
    label, score, champion, groups = columns(
        [(900, 1, 0.9, 0.1, "a"), (100, 1, 0.1, 0.9, "b"), (100, 0, 0.1, 0.1, "b")]
    )
    gates = {
        name: {"metric": "recall", "max_worsening": 0.05, "slice": by}
        for name, by in [("all", None), ("each", "g")]
    }
    overall, each = report_of(label, score, {"gates": gates}, champion=champion, groups=groups).gates
    assert (overall.status, each.status, each.group, each.estimate.value) == ("pass", "fail", "b", -1)


def test_multiclass_gates_judge_an_average_one_class_or_every_class():
    label, predicted = columns([(200, 0, 0), (200, 1, 1), (100, 2, 2), (100, 2, 0)])
    gates = {
        "average": {"metric": "recall_macro", "at_least": 0.7},
        "one": {"metric": "recall", "class": "1", "at_least": 0.7},
        "every": {"metric": "recall", "class": "*", "at_least": 0.7},
    }
    judged = report_of(label, predicted, {"gates": gates}, classes=3).gates
    assert [(gate.status, gate.class_name) for gate in judged] == [
        ("pass", None),
        ("pass", "1"),
        ("fail", "2"),
    ]


def test_an_average_over_an_undefined_class_is_undefined():
    overall = report_of([0, 1, 2, 2], [0, 1, 1, 0], classes=3).candidate.overall
    assert (overall["precision_macro"].value, overall["precision_macro"].note) == (None, "undefined-class")
    assert overall["recall_macro"].value == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("gate", "multiclass", "says"),
    [
        ({"metric": "recall", "threshold": "0.55"}, False, 'no threshold "0.55". Did you mean "0.5"'),
        ({"metric": "roc_auc", "threshold": "0.5"}, False, "does not depend on a threshold"),
        ({"metric": "recall", "slice": "region"}, False, 'no slice "region"'),
        ({"metric": "recall_macro"}, False, "three or more classes"),
        ({"metric": "recall", "class": "1"}, False, "two classes"),
        ({"metric": "recall"}, True, "use recall_macro"),
        ({"metric": "recall", "class": "9"}, True, 'no class "9"'),
        ({"metric": "recall_macro", "class": "1"}, True, "over all classes"),
    ],
)
def test_a_gate_that_the_data_cannot_serve_is_refused(gate, multiclass, says):
    label, score = random_multiclass(0)[1:3] if multiclass else columns(RUNS)
    with pytest.raises(ReportgenError) as refusal:
        report_of(label, score, {"gates": {"g": gate | {"at_least": 0.5}}}, classes=4 if multiclass else None)
    assert str(refusal.value).startswith("gates.g")
    assert says in str(refusal.value)
