"""The intervals of a column's mean and of a function, against other libraries and in seeded simulations."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from reportgen.evaluation.function_figures import FunctionCall, function_estimate
from reportgen.evaluation.own_metrics.column_figures import column_estimate
from reportgen.stats import bootstrap
from reportgen.stats.metrics.metric_kinds import ANY_NUMBER
from reportgen.stats.metrics.own_kinds import OfFunction
from reportgen.stats.sample import Population, Sample


@pytest.fixture(autouse=True)
def _as_in_an_evaluation():
    with np.errstate(all="ignore"):
        yield


def of_column(*sides, possible=ANY_NUMBER, are_marks=False, **sample):
    population = Population(np.zeros(len(sides[0]), bool), Sample(**sample))
    return column_estimate(sides, population, possible, are_marks=are_marks)


def mean(_label, output, sample_weight):
    return output @ sample_weight / sample_weight.sum()


def of_function(*sides, compute=mean, **sample):
    metric = OfFunction(
        "f", "", "", takes="either", compute=compute, weights_as="sample_weight", range=ANY_NUMBER
    )
    label = np.zeros(len(sides[0]))
    return function_estimate([FunctionCall(metric, label, each, Sample(**sample)) for each in sides])


def assert_just_outside(found, low, high, slack):
    width = high - low
    assert low - slack * width < found.low < low + 0.02 * width
    assert high - 0.02 * width < found.high < high + slack * width


@pytest.mark.parametrize("measure", [of_column, of_function])
def test_a_mean_has_about_the_interval_of_student_alone_paired_and_by_cluster(measure):
    random = np.random.default_rng(0)
    ours, cluster = random.normal(5, 2, 2_000), np.arange(2_000) // 10
    theirs, shared = ours + random.normal(0.1, 0.1, 2_000), ours + random.normal(0, 3, 200)[cluster]
    assert_just_outside(measure(ours), *stats.ttest_1samp(ours, 0).confidence_interval(), 0.15)
    assert_just_outside(measure(ours, theirs), *stats.ttest_rel(ours, theirs).confidence_interval(), 0.15)
    by_cluster = stats.ttest_1samp(shared.reshape(200, 10).mean(axis=1), 0).confidence_interval()
    assert_just_outside(measure(shared, cluster=cluster), *by_cluster, 0.15)


@pytest.mark.parametrize("measure", [of_column, of_function])
def test_a_row_with_a_count_is_that_many_cases(measure):
    amounts, count = np.array([1.0, 2.0, 7.0]), np.array([40.0, 25.0, 5.0])
    counted, spelt_out = measure(amounts, count=count), measure(amounts.repeat(count.astype(int)))
    assert [*counted.numbers] == pytest.approx([*spelt_out.numbers])


def test_the_end_on_the_side_of_the_skew_is_that_of_fay_and_feuer():
    amounts = np.random.default_rng(0).lognormal(size=50)
    centre, step = amounts.mean() - amounts.min(), (amounts.max() - amounts.mean()) / 50
    variance = stats.sem(amounts) ** 2 * (stats.t.ppf(0.975, 49) / stats.norm.ppf(0.975)) ** 2 + step**2
    end = amounts.min() + stats.gamma.ppf(
        0.975, (centre + step) ** 2 / variance, scale=variance / (centre + step)
    )
    assert of_column(amounts).high == pytest.approx(end)
    assert of_column(-amounts).low == pytest.approx(-end)


def test_yes_and_no_get_the_interval_of_wilson_whatever_the_missing_ones_were():
    marks = np.repeat([1.0, 0.0, np.nan], [90, 4, 6])
    whole, partial = of_column(marks[:94], are_marks=True), of_column(marks, are_marks=True)
    assert (whole.low, whole.high) == pytest.approx(proportion_confint(90, 94, method="wilson"))
    assert partial.value == whole.value
    assert of_column(marks[85:], are_marks=True).value is None
    assert partial.low == pytest.approx(proportion_confint(90, 100, method="wilson")[0])
    assert partial.high == pytest.approx(proportion_confint(96, 100, method="wilson")[1])


def test_a_skewed_function_has_at_least_the_bca_interval_of_scipy():
    errors = np.random.default_rng(0).lognormal(0, 0.6, 400)
    found = of_function(errors, compute=lambda _label, output, sample_weight: np.sqrt(np.mean(output**2)))
    oracle = stats.bootstrap((errors**2,), lambda x, axis: np.sqrt(x.mean(axis)), random_state=0)
    assert_just_outside(found, *oracle.confidence_interval, 0.35)


def test_no_spread_gives_no_interval():
    amounts = np.random.default_rng(0).normal(size=100)
    largest = of_function(amounts, compute=lambda _label, output, sample_weight: output.max())
    for found in (
        largest,
        of_function(amounts, amounts),
        of_function(np.ones(50)),
        of_column(np.full(50, 0.1)),
    ):
        assert (found.low, found.high, found.note) == (None, None, "no-spread")
    assert of_function(amounts, cluster=np.arange(100) % 5).note == "too-few-cases"
    assert of_column(np.full(50, 5.0), possible=(1, 5)).low == pytest.approx(5 - 4 * 3.689 / 50, abs=1e-3)


@pytest.mark.parametrize("failure", [lambda: np.nan, lambda: 1 / 0])
def test_resamples_that_fail_widen_the_interval_or_remove_it(failure):
    amounts = np.arange(200.0)

    def needing(rare):
        return lambda _label, output, sample_weight: (
            output.mean() if (output % rare == 7).any() else failure()
        )

    sound, seldom, often = (of_function(amounts, compute=needing(rare)) for rare in (8, 40, 100))
    assert (sound.note, seldom.note, often.note) == (None, "resamples-undefined", "resamples-undefined")
    assert seldom.low < sound.low < sound.high < seldom.high
    assert (often.value, often.low, often.high) == (99.5, None, None)


def skewed(random):
    return [random.lognormal(0, 0.8, 200)], {}, np.exp(0.32)


def clustered(random):
    cluster = np.arange(200) // 8
    return [random.normal(size=25)[cluster] + random.normal(size=200)], {"cluster": cluster}, 0.0


def thinly_sampled(random):
    weight = np.where(np.arange(400) < 75, 20.0, 1.0)
    chance = np.where(weight > 1, 0.02, 0.05)
    return [1.0 * (random.random(400) < chance)], {"weight": weight}, np.average(chance, weights=weight)


def near_copy(random):
    theirs = random.lognormal(3, 0.5, 300)
    return [theirs + 30 * (random.random(300) < 0.02), theirs], {}, 0.6


@pytest.mark.parametrize("draw", [skewed, clustered, thinly_sampled, near_copy])
@pytest.mark.parametrize(("measure", "samples"), [(of_column, 600), (of_function, 100)])
def test_a_limit_at_the_truth_is_seldom_passed(measure, samples, draw, monkeypatch):
    # This is the number of resamples that the largest tests get.
    monkeypatch.setattr(bootstrap, "_CASES_DRAWN", 0)
    random = np.random.default_rng(0)
    drawn = [draw(random) for _ in range(samples)]
    _, low, high = np.array([measure(*sides, **sample).numbers for sides, sample, _ in drawn]).T
    truth, most = drawn[0][2], stats.binom.ppf(0.95, samples, 0.04)
    assert np.mean((low <= truth) & (truth <= high)) > 0.9
    assert max(np.sum(low >= truth), np.sum(high <= truth)) <= most


@pytest.mark.parametrize("sign", [1, -1])
def test_a_column_without_a_variance_is_widened_and_seldom_passes_a_limit_at_the_truth(sign):
    random = np.random.default_rng(0)
    found = [of_column(sign * (1 + random.pareto(1.5, 1000))) for _ in range(400)]
    assert np.mean([not each.low <= sign * 3 <= each.high for each in found]) < 0.06
    assert np.mean([each.note == "widened" for each in found]) > 0.5
    assert of_column(sign * random.exponential(size=1000)).note is None
