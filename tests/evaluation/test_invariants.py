"""What must hold for every metric in the catalogue, for both models and in every group."""

from dataclasses import astuple
from itertools import compress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.evaluation.assess import assess
from reportgen.predictions import CANDIDATE, Dataset, Inputs, Output, Predictions
from reportgen.report.figures import NOTES
from reportgen.report.model import Report
from reportgen.settings.model import Settings
from reportgen.stats.metrics.registry import SHIPPED
from tests.evaluation.building import all_figures, random_binary, random_multiclass, report_of, seeds
from tests.evaluation.labelled import example as labels_example
from tests.evaluation.labelled import report as labels_report
from tests.evaluation.regression.building import every_kind_of_report

THRESHOLDS = {"t": 0.5, "room": {"capacity": 0.3}, "safe": {"best": "f1", "at_least": {"precision": 0.2}}}
few = settings(max_examples=8)


def example(seed, multiclass):
    """Columns, and a function that gives every figure of some rows of them."""
    random, label, score, champion = (random_multiclass if multiclass else random_binary)(seed)
    groups, amount = random.integers(0, 2, len(label)), random.uniform(1, 50, len(label))

    def figures(rows=slice(None), **sample):
        task = {"classes": 4} if multiclass else {"costs": (3.0, amount[rows])}
        more = {"abstain_below": 0.45} if multiclass else {}
        arrays = {"champion": champion[rows], "groups": groups[rows], **task, **sample}
        return all_figures(report_of(label[rows], score[rows], {"thresholds": THRESHOLDS} | more, **arrays))

    return random, len(label), figures


def assert_same(ours, theirs, skip_units=()):
    assert ours.keys() == theirs.keys()
    places = [place for place in ours if SHIPPED[place[-1]].unit not in skip_units]
    one, other = (
        np.array([astuple(found[place])[:3] for place in places], dtype=float) for found in (ours, theirs)
    )
    same = np.isclose(one, other, rtol=1e-5, atol=1e-7, equal_nan=True).all(axis=1)
    assert [(place, ours[place], theirs[place]) for place in compress(places, ~same)] == []


@few
@given(seeds, st.booleans())
def test_row_order_changes_nothing(seed, multiclass):
    random, rows, figures = example(seed, multiclass)
    assert_same(figures(), figures(random.permutation(rows)))


@few
@given(seeds, st.booleans(), st.booleans())
def test_a_count_is_repeated_rows(seed, multiclass, clustered):
    random, rows, figures = example(seed, multiclass)
    count = random.integers(1, 4, rows)
    repeated = np.repeat(np.arange(rows), count)
    more = (
        {"weight": random.uniform(1, 3, rows), "cluster": random.integers(0, 20, rows)} if clustered else {}
    )
    assert_same(
        figures(count=count, **more), figures(repeated, **{key: v[repeated] for key, v in more.items()})
    )


@few
@given(seeds, st.booleans())
def test_rescaling_weights_changes_no_rate_or_interval(seed, multiclass):
    random, rows, figures = example(seed, multiclass)
    weight, totals = random.uniform(0.2, 5, rows), ("count", "money")
    assert_same(figures(weight=weight), figures(weight=weight * 1234.5), totals)
    assert_same(figures(), figures(weight=np.full(rows, 0.001)), totals)


@few
@given(seeds, st.booleans())
def test_clusters_of_one_row_are_no_clusters(seed, multiclass):
    _, rows, figures = example(seed, multiclass)
    assert_same(figures(), figures(cluster=np.arange(rows)))


def test_copies_within_a_cluster_add_no_evidence():
    _, label, score, _ = random_binary(0, rows=800)
    copies = np.repeat(np.arange(800), 5)
    once, copied = (
        all_figures(report_of(label, score)),
        all_figures(report_of(label[copies], score[copies], cluster=copies)),
    )
    for key in ("recall", "precision", "mcc", "roc_auc", "average_precision", "brier"):
        place = ("candidate", "0.5" if SHIPPED[key].at_threshold else None, key)
        assert copied[place].high - copied[place].low == pytest.approx(
            once[place].high - once[place].low, rel=0.03
        )


@few
@given(seeds, st.booleans())
def test_a_figure_is_within_its_interval_and_range_or_says_why_it_is_undefined(seed, multiclass):
    random, rows, figures = example(seed, multiclass)
    for place, found in figures(
        weight=random.uniform(0.2, 5, rows), cluster=random.integers(0, 9, rows)
    ).items():
        metric = SHIPPED[place[-1]]
        if found.value is None:
            assert found.note in NOTES, place
        elif metric.has_interval:
            assert found.low <= found.value <= found.high, place
            assert found.low < found.high, place
            if place[0] not in ("difference", "equal"):
                assert metric.range[0] - 1e-9 <= found.low <= found.high <= metric.range[1] + 1e-9, place


def test_every_metric_that_can_be_gated_is_reported_with_an_interval():
    found = example(1, False)[2]() | example(1, True)[2]() | all_figures(every_kind_of_report(1))
    found |= all_figures(labels_report(*labels_example()[1:3]))
    rows = Predictions("regression", (), np.arange(50.0), {CANDIDATE: Output(predicted=np.arange(1.0, 51))})
    later = {"later": Dataset(rows, is_training=False)}
    found[("later", "psi")] = assess(Inputs(Settings(), rows, {}, datasets=later)).shifts["later"].psi
    assert {place[-1] for place in found} == set(SHIPPED.all_keys)
    assert {place[-1] for place, estimate in found.items() if estimate.low is not None} == set(
        SHIPPED.gateable_keys
    )


@given(seeds)
def test_a_difference_is_the_candidate_less_the_champion(seed):
    found = example(seed, seed % 4 == 0)[2]()
    for place, difference in found.items():
        if place[0] == "difference" and difference.value is not None:
            ours, theirs = (found[(model, *place[1:])].value for model in ("candidate", "champion"))
            assert difference.value == pytest.approx(ours - theirs, abs=1e-9), place


def test_a_report_survives_json_and_its_id_follows_data_and_settings():
    _, label, score, champion = random_binary(2)
    report = report_of(label, score, champion=champion, groups=label)
    assert Report.model_validate_json(report.model_dump_json()) == report
    plain = report_of(label, score).id
    assert (
        plain
        == report_of(
            label, score, {"data": {"source": "/elsewhere.csv"}, "email": {"to": ["a@example.com"]}}
        ).id
    )
    assert (
        len({plain, report.id, report_of(label, champion).id, report_of(label, score, {"beta": 2}).id}) == 4
    )
