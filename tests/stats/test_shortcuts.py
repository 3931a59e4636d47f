"""What only large tables reach, against the plain way of doing it."""

import numpy as np
import pytest
from sklearn import metrics

from reportgen.stats import ranking
from reportgen.stats.confusion_tables import cell_of, cross
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.ranking import Pooled
from reportgen.stats.sample import Population, Sample
from reportgen.stats.sorting import Bins, order_of
from tests.evaluation.building import all_figures, report_of

RANDOM, ROWS = np.random.default_rng(0), 30_000
VALUES = {
    "spread": RANDOM.normal(size=ROWS),
    "probabilities": RANDOM.random(ROWS) ** 9,
    "tied": RANDOM.normal(size=ROWS).round(1),
    "a few bits apart": 0.5 + RANDOM.integers(0, 99_999, ROWS) * 2.0**-53,
    "single precision": RANDOM.normal(size=ROWS).astype(np.float32),
    "extremes": RANDOM.choice([-1e300, -1.0, -0.0, 0.0, 5e-324, 0.25, 1e300], ROWS),
}


@pytest.mark.parametrize("values", VALUES.values(), ids=VALUES)
def test_the_order_is_that_of_a_stable_argsort(values):
    assert np.array_equal(order_of(values), np.argsort(values, kind="stable"))
    bits = values.astype(np.float64).view(np.uint64)
    assert np.array_equal(order_of(bits), np.argsort(bits, kind="stable"))


@pytest.mark.parametrize("values", VALUES.values(), ids=VALUES)
@pytest.mark.parametrize("levels", [1, 500])
@pytest.mark.parametrize("lowest", [-1, 0.2])
def test_bins_are_those_that_a_search_finds(values, levels, lowest):
    bins = Bins.around(np.unique(values[(values > lowest) & (values < 9)][:levels]))
    assert np.array_equal(bins.of(values), np.searchsorted(bins.edges, values, side="right"))


@pytest.mark.parametrize("values", VALUES.values(), ids=VALUES)
def test_values_of_several_blocks_are_ordered_as_a_whole(values):
    many = np.resize(values, 300_001)
    assert np.array_equal(order_of(many), np.argsort(many, kind="stable"))


def test_more_bins_than_the_lookup_table_holds_are_found_too():
    values = np.random.default_rng(0).normal(size=800_000)
    bins = Bins.around(np.unique(values[:600_000]))
    assert np.array_equal(bins.of(values), np.searchsorted(bins.edges, values, side="right"))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [6_000, 150_000])
@pytest.mark.parametrize("sure_mistakes", [False, True])
def test_losses_of_mostly_small_scores_agree_with_scikit_learn_and_row_by_row(dtype, rows, sure_mistakes):
    random = np.random.default_rng(0)
    label = random.random(rows) < 0.01
    score = (1 / (1 + np.exp(8 - random.normal(7 * label, 1.5)))).astype(dtype)
    if sure_mistakes:
        score[[label.argmax(), label.argmin()]] = 0, 1
    found = report_of(label, score).candidate.overall
    row_by_row = report_of(label, score, count=np.ones(rows)).candidate.overall
    for key, oracle in (("brier", metrics.brier_score_loss), ("log_loss", metrics.log_loss)):
        ours, plain = found[key], row_by_row[key]
        assert ours.value == pytest.approx(oracle(label, score.astype(float)), rel=1e-12, abs=0)
        assert (ours.low, ours.high) == pytest.approx((plain.low, plain.high), rel=1e-12, abs=0)
        assert ours.note == plain.note


def _many_classes(classes, rows, decimals):
    random, label = np.random.default_rng(1), np.arange(rows) % classes
    return label, (random.normal(size=(rows, classes)) + 4.5 * np.eye(classes)[label]).round(decimals)


@pytest.mark.parametrize("decimals", [0, 9])
@pytest.mark.parametrize("weighted", [False, True])
def test_classes_that_few_other_rows_reach_agree_with_scikit_learn(decimals, weighted):
    label, score = _many_classes(30, 1200, decimals)
    weight = np.random.default_rng(2).uniform(1, 3, len(label)) if weighted else None
    results = report_of(label, score, classes=30, **({"weight": weight} if weighted else {})).candidate
    marks = np.eye(30)[label]
    oracles = {"roc_auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}
    for key, oracle in oracles.items():
        each = [of_class.overall[key].value for of_class in results.classes.values()]
        assert each == pytest.approx(oracle(marks, score, average=None, sample_weight=weight), abs=1e-12)
        for average in ("macro", "weighted", "micro"):
            expected = oracle(marks, score, average=average, sample_weight=weight)
            assert results.overall[f"{key}_{average}"].value == pytest.approx(expected, abs=1e-12)


def test_scores_stored_by_class_give_the_same_report_as_scores_stored_by_row():
    label, score = _many_classes(30, 9000, 9)
    by_row, by_class = (report_of(label, np.array(score, order=order), classes=30) for order in "CF")
    assert by_row.id == by_class.id
    assert dict(all_figures(by_row)) == dict(all_figures(by_class))


@pytest.mark.parametrize("decimals", [2, 9])
def test_leaving_out_empty_bins_changes_no_figure(monkeypatch, decimals):
    random = np.random.default_rng(3)
    label = random.random(2000) < 0.5
    ours, theirs = random.normal(2 * label, size=(2, 2000)).round(decimals)

    def figures():
        found = all_figures(report_of(label, ours, champion=theirs))
        return np.array([estimate.numbers for _, estimate in sorted(dict(found).items())])

    with_all = figures()
    monkeypatch.setattr(ranking, "_MANY_LEVELS", 0)
    np.testing.assert_allclose(figures(), with_all, atol=1e-12)


@pytest.mark.parametrize("decimals", [1, 9])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("several_labels", [False, True])
def test_scores_pooled_in_tiles_are_one_ranking(decimals, weighted, several_labels):
    random, (label, score) = np.random.default_rng(4), _many_classes(120, 3001, decimals)
    marks = np.eye(120, dtype=bool)[label] | (random.random(score.shape) < 0.002 * several_labels)
    weight = random.uniform(1, 3, len(label)) if weighted else None
    pooled = Pooled(marks if several_labels else label, score, Sample(weight=weight))
    whole = ranking.Ranking(
        marks.ravel(), score.ravel(), Sample(weight=weight.repeat(120) if weighted else None)
    )
    np.testing.assert_allclose(pooled.tally(), whole.tallies[0], atol=1e-8)
    influence = SHIPPED["average_precision"].compute(whole.tallies[0])
    expected = whole.influence_of_rows(influence).reshape(score.shape).sum(axis=1)
    np.testing.assert_allclose(pooled.influence_of_rows([influence])[0], expected, atol=1e-15)


@pytest.mark.parametrize("models", [0, 1, 2])
def test_cells_that_are_counted_are_those_that_are_numbered(models):
    label, *flags = np.random.default_rng(5).random((models + 1, 500)) < [[0.2], [0.5], [0.9]][: models + 1]
    expected = np.bincount(cell_of(label, flags), minlength=2 << models)
    assert cross(Population(label, Sample()), flags).total.tolist() == expected.tolist()
