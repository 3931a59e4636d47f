from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from reportgen.stats.class_averages import Matrix, of_decisions, of_scores
from reportgen.stats.metrics.metric_kinds import Influence, OfRanking
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.ranking import Ranking
from reportgen.stats.sample import Sample
from reportgen.stats.significance import fisher_lower, holm
from tests.evaluation.building import random_binary, random_multiclass, seeds


@pytest.mark.parametrize("metric", [m for m in SHIPPED if isinstance(m, OfRanking)], ids=lambda m: m.key)
@given(seed=seeds)
def test_influence_is_the_effect_of_more_weight_on_a_row(metric, seed):
    random, label, score, _ = random_binary(seed)
    weight, nudge = random.uniform(1, 3, len(label)), random.normal(0, 1e-6, len(label))
    before, after = (Ranking(label, score, Sample(weight=each)) for each in (weight, weight + nudge))
    influence = metric.compute(before.tallies[0])
    moved = metric.compute(after.tallies[0]).value - influence.value
    assert before.influence_of_rows(influence) @ nudge == pytest.approx(moved, rel=1e-3, abs=1e-12)


@pytest.mark.parametrize("lead", [0, 0.2])
def test_the_influence_on_every_multiclass_average_is_its_derivative(lead):
    random, label, score, _ = random_multiclass(0)
    # With a lead, many rows score below all of a class's own.
    score = score + lead * np.eye(4)[label]
    weight, nudge = random.uniform(1, 3, len(label)), random.normal(0, 1e-6, len(label))

    def averages(weight):
        predicted = score.argmax(axis=1)
        matrix = Matrix.of(label, predicted, weight, 4)
        return dict(of_decisions(label, predicted, matrix, 2.0, SHIPPED)) | dict(
            of_scores(label, score, Sample(weight=weight), SHIPPED)
        )

    before, after = averages(weight), averages(weight + nudge)
    for key, averaged in before.items():
        assert averaged.influence @ nudge == pytest.approx(
            after[key].value - averaged.value, rel=1e-3, abs=1e-12
        ), key


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("decimals", [2, 12])
@pytest.mark.parametrize("gap", [1, 20])
def test_rows_of_a_large_table_land_in_the_bins_that_were_tallied(dtype, decimals, gap):
    random = np.random.default_rng(0)
    label = random.random(200_000) < 0.05
    ranking = Ranking(label, np.round(random.normal(gap * label, 3), decimals).astype(dtype), Sample())
    tally = ranking.tallies[0]
    number = np.arange(len(tally.positive), dtype=float)
    bins = ranking.influence_of_rows(Influence(0, number, number)).astype(int)
    assert np.array_equal(np.bincount(bins, ~label, len(number)), tally.negative)
    assert np.array_equal(np.bincount(bins, label, len(number)), tally.positive)


@given(st.lists(st.integers(0, 300), min_size=4, max_size=4))
def test_fisher_agrees_with_scipy_where_the_first_share_is_lower(table):
    a, b, c, d = table
    expected = stats.fisher_exact([[a, b], [c, d]], alternative="less").pvalue if a * d < b * c else 1
    assert fisher_lower(a, a + b, c, c + d) == pytest.approx(expected)


@given(st.lists(st.floats(0, 0.06), min_size=1, max_size=6))
def test_holm_agrees_with_statsmodels(p_values):
    # statsmodels collects garbage at each call, which takes seconds in a long test run.
    with patch("gc.collect"):
        rejected = multipletests(p_values, method="holm")[0]
    assert sorted(holm(p_values)) == np.flatnonzero(rejected).tolist()
