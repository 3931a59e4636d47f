"""Regression's figures against scikit-learn, SciPy and statsmodels, and what must hold for all of them."""

from dataclasses import astuple

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from scipy import optimize, stats
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from statsmodels.stats.proportion import proportion_confint

from reportgen.report.model import Report
from reportgen.stats.intervals import Z
from reportgen.stats.quantiles import tail_of
from reportgen.stats.sample import Sample
from tests.evaluation.building import all_figures, seeds
from tests.evaluation.regression.building import every_kind_of_report, random_numbers, report_of

few = settings(max_examples=8)
ORACLES = {
    "mae": metrics.mean_absolute_error,
    "rmse": metrics.root_mean_squared_error,
    "r2": metrics.r2_score,
    "median_ae": metrics.median_absolute_error,
    "mape": metrics.mean_absolute_percentage_error,
}


def ends(found):
    return found.low, found.high


@few
@given(seeds)
def test_estimates_are_scikit_learns(seed):
    random, label, ours, theirs, interval = random_numbers(seed)
    weight = random.uniform(0.2, 5, len(label)) if seed % 2 else None
    sample = {} if weight is None else {"weight": weight}
    report = report_of(label, ours, {"tolerance": 3}, champion=theirs, interval=interval, **sample)
    expected = {key: oracle(label, ours, sample_weight=weight) for key, oracle in ORACLES.items()}
    expected |= {
        "max_error": metrics.max_error(label, ours),
        "bias": np.average(ours - label, weights=weight),
        "wape": expected["mae"] / np.average(np.abs(label), weights=weight),
        "within_tolerance": np.average(np.abs(ours - label) <= 3, weights=weight),
        "interval_coverage": np.average(label == label.clip(*interval.T), weights=weight),
        "interval_width": np.average(np.ptp(interval, axis=1), weights=weight),
    }
    assert {key: report.candidate.overall[key].value for key in expected} == pytest.approx(expected)
    for key, oracle in ORACLES.items():
        change = expected[key] - oracle(label, theirs, sample_weight=weight)
        assert report.comparison.difference.overall[key].value == pytest.approx(change, abs=1e-9)
    for name, key in (("mean", "rmse"), ("mean", "mae"), ("median", "mae")):
        guess = DummyRegressor(strategy=name).fit(label, label, weight).predict(label)
        assert report.baselines[name][key].value == pytest.approx(
            ORACLES[key](label, guess, sample_weight=weight)
        )


def test_many_rows_far_from_zero_lose_no_digits():
    _, label, ours, *_ = random_numbers(1, rows=150_000)
    order = np.argsort(label)
    near, far = (report_of(label[order] + shift, ours[order] + shift).candidate.overall for shift in (0, 1e9))
    assert near["r2"].value == pytest.approx(metrics.r2_score(label, ours))
    for key in ("mae", "rmse", "r2", "bias"):
        assert astuple(far[key])[:3] == pytest.approx(astuple(near[key])[:3], rel=1e-6)


class TestIntervals:
    """Ordinary data, in which no few cases dominate a figure, has the published intervals."""

    random = np.random.default_rng(3)
    label = random.uniform(10, 40, 400)
    errors = 12 * random.beta(1.5, 2, 400) - 5
    theirs = label + errors + random.normal(0, 2, 400)

    @pytest.fixture
    def report(self):
        return report_of(self.label, self.label + self.errors, {"tolerance": 2}, champion=self.theirs)

    @pytest.mark.parametrize(("key", "power"), [("mae", 1), ("rmse", 2)])
    def test_mean_sizes_have_fay_and_feuers(self, report, key, power):
        amounts = np.abs(self.errors) ** power
        mean, variance, step = amounts.mean(), amounts.var() / 400, amounts.max() / 400
        sides = ((0.025, mean, variance), (0.975, mean + step, variance + step**2))
        expected = [stats.gamma.ppf(share, m**2 / v, scale=v / m) ** (1 / power) for share, m, v in sides]
        assert ends(report.candidate.overall[key]) == pytest.approx(expected, rel=1e-4)

    def test_bias_ends_where_halls_statistic_reaches_students_quantile(self, report):
        skew, found = stats.skew(self.errors), report.candidate.overall["bias"]
        for end, share in zip(ends(found), (0.975, 0.025), strict=True):
            t = stats.ttest_1samp(self.errors, end).statistic / 20
            transformed = t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 2400
            assert 20 * transformed == pytest.approx(stats.t.ppf(share, 399))

    def test_wape_ends_where_a_t_test_of_the_residual_rejects(self, report):
        for end in ends(report.candidate.overall["wape"]):
            assert stats.ttest_1samp(np.abs(self.errors) - end * self.label, 0).pvalue == pytest.approx(0.05)

    @pytest.mark.parametrize("rows", [6, 12, 25, 50, 100])
    def test_the_median_has_the_sign_tests(self, rows):
        found = report_of(self.label[:rows], (self.label + self.errors)[:rows]).candidate.overall["median_ae"]
        expected = stats.quantile_test(np.abs(self.errors[:rows])).confidence_interval()
        assert ends(found) == pytest.approx(tuple(expected))

    def test_a_share_has_wilsons(self, report):
        expected = proportion_confint(np.sum(np.abs(self.errors) <= 2), 400, method="wilson")
        assert ends(report.candidate.overall["within_tolerance"]) == pytest.approx(expected)

    def half_width(self, statistic):
        """By differentiating scikit-learn's figure in each row's weight."""
        influence = optimize.approx_fprime(np.ones(400), statistic, 1e-6)
        return stats.t.ppf(0.975, 399) * np.sqrt(influence @ influence * 400 / 399)

    def test_r2_has_the_delta_method_on_its_logarithm(self, report):
        ours, found = self.label + self.errors, report.candidate.overall["r2"]
        half = self.half_width(lambda w: np.log(1 - metrics.r2_score(self.label, ours, sample_weight=w)))
        assert ends(found) == pytest.approx(1 - (1 - found.value) * np.exp([half, -half]), rel=1e-5)

    @pytest.mark.parametrize("key", ["rmse", "r2", "mape"])
    def test_differences_have_the_delta_method(self, report, key):
        def change(weight):
            models = self.label + self.errors, self.theirs
            return np.subtract(*(ORACLES[key](self.label, each, sample_weight=weight) for each in models))

        found = report.comparison.difference.overall[key]
        assert found.high - found.value == pytest.approx(self.half_width(change), rel=1e-3)

    def test_a_difference_in_mae_has_the_paired_t(self, report):
        expected = stats.ttest_rel(
            np.abs(self.errors), np.abs(self.theirs - self.label)
        ).confidence_interval()
        assert ends(report.comparison.difference.overall["mae"]) == pytest.approx(tuple(expected))

    def test_a_difference_in_medians_is_about_as_wide_as_the_bootstraps(self):
        random, label, ours, *_ = random_numbers(2, rows=3000)
        ours = ours + random.normal(size=3000)
        theirs = ours + random.normal(size=3000)
        found = report_of(label, ours, champion=theirs).comparison.difference.overall["median_ae"]
        rows = random.integers(0, 3000, (400, 3000))
        changes = np.median(np.abs(ours - label)[rows], 1) - np.median(np.abs(theirs - label)[rows], 1)
        assert found.high - found.low == pytest.approx(2 * Z * changes.std(), rel=0.25)

    def test_clusters_have_the_sandwich_variance(self):
        cluster = np.arange(400) // 5
        ours = self.label + self.errors + np.linspace(0, 8, 80)[cluster]
        found = report_of(self.label, ours, champion=self.theirs, cluster=cluster).comparison.difference
        gaps = np.abs(ours - self.label) - np.abs(self.theirs - self.label)
        fit = sm.OLS(gaps, np.ones(400)).fit(cov_type="cluster", cov_kwds={"groups": cluster}, use_t=True)
        assert ends(found.overall["mae"]) == pytest.approx(tuple(fit.conf_int()[0]))


def test_the_tail_index_is_the_likeliest_pareto_shape_of_the_largest_amounts():
    amounts = stats.pareto.rvs(3, size=2500, random_state=0)
    top = np.sort(amounts)[-51:]
    shape = stats.pareto.fit(top[1:], floc=0, fscale=top[0])[0]
    assert tail_of(np.append(amounts, np.zeros(999)), Sample()).value == pytest.approx(shape)


def example(seed):
    random, label, ours, theirs, interval = random_numbers(seed)
    groups = random.integers(0, 2, len(label))

    def figures(rows=slice(None), scale=1.0, **sample):
        numbers = {"champion": theirs[rows] * scale, "interval": interval[rows] * scale}
        asked = {"tolerance": 3 * scale}
        report = report_of(
            label[rows] * scale, ours[rows] * scale, asked, groups=groups[rows], **numbers, **sample
        )
        found = {
            place: [end or 0 for end in astuple(each)[:3]] for place, each in all_figures(report).items()
        }
        found |= {
            ("tail", each.share): (each.error, each.of_all_error, 0) for each in report.regression.tails
        }
        found |= {("cell", x, y): (share, 0, 0) for x, y, share in report.regression.density.cells}
        return {place: each for place, each in found.items() if place[-1] != "weight"}

    return random, len(label), figures


def assert_same(ours, theirs):
    assert ours == {place: pytest.approx(found, rel=1e-6, abs=1e-9) for place, found in theirs.items()}


@few
@given(seeds)
def test_row_order_equal_weights_and_clusters_of_one_change_nothing(seed):
    random, rows, figures = example(seed)
    plain = figures()
    assert_same(plain, figures(random.permutation(rows)))
    assert_same(plain, figures(weight=np.full(rows, 0.001)))
    assert_same(plain, figures(cluster=np.arange(rows)))


@few
@given(seeds)
def test_a_count_is_repeated_rows(seed):
    random, rows, figures = example(seed)
    count = random.integers(1, 4, rows)
    repeated = np.repeat(np.arange(rows), count)
    more = {"weight": random.uniform(1, 3, rows), "cluster": random.integers(0, 20, rows)} if seed % 2 else {}
    assert_same(figures(count=count, **more), figures(repeated, **{k: v[repeated] for k, v in more.items()}))


@pytest.mark.parametrize("scale", [2.0**-60, 2.0**60])
def test_the_labels_unit_only_scales_the_figures(scale):
    figures = example(5)[2]
    plain, scaled = figures(), figures(scale=scale)
    for place in (place for place in plain if place[0] != "tail"):
        factor = (
            scale if place[-1] in ("mae", "rmse", "bias", "median_ae", "max_error", "interval_width") else 1
        )
        assert scaled[place] == pytest.approx([end * factor for end in plain[place]], rel=1e-9, abs=0)


def test_copies_within_a_cluster_add_no_evidence():
    _, label, ours, *_ = random_numbers(2, rows=800)
    copies = np.repeat(np.arange(800), 5)
    once = report_of(label, ours, {"tolerance": 3}).candidate.overall
    copied = report_of(label[copies], ours[copies], {"tolerance": 3}, cluster=copies).candidate.overall
    for key in ("mae", "rmse", "r2", "bias", "median_ae", "mape", "wape", "within_tolerance"):
        assert np.ptp(ends(copied[key])) == pytest.approx(np.ptp(ends(once[key])), rel=0.03), key


@pytest.mark.parametrize(
    ("label", "key", "note"),
    [
        ([0, 1, 2], "mape", "zero-label"),
        ([0.1] * 3, "r2", "constant-label"),
        ([0] * 3, "wape", "only-zero-labels"),
    ],
)
def test_what_is_undefined_says_why(label, key, note):
    report = report_of(label, [1, 2, 4], champion=[1, 1, 1])
    for results in (report.candidate, report.comparison.difference):
        assert (results.overall[key].value, results.overall[key].note) == (None, note)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_an_error_of_exactly_the_tolerance_is_within_it(precision):
    label, ours = np.array([[0.6, 100.2, 7, -20], [1.1, 100.7, 7.501, -22]], precision)
    shares = [report_of(label, ours, {"tolerance": each}).candidate.overall for each in (0.5, "10%")]
    assert [found["within_tolerance"].value for found in shares] == [0.5, 0.75]


def test_the_tail_and_the_bands_describe_the_errors():
    ours = np.arange(1.0, 301)
    found = report_of(ours - ours / 10, ours).regression
    worst = next(tail for tail in found.tails if tail.share == 0.01)
    assert (worst.error, worst.of_all_error) == pytest.approx((29.75, (298 + 299 + 300) / ours.sum()))
    assert [(band.low, band.high) for band in found.by_size] == [(n + 1, n + 30) for n in range(0, 300, 30)]
    assert [band.figures["bias"].value for band in found.by_size] == pytest.approx(np.arange(1.55, 30, 3))
    assert found.density.outside + sum(cell[2] for cell in found.density.cells) == pytest.approx(1)


def test_a_report_survives_json_and_its_id_follows_every_digit():
    report = every_kind_of_report(0)
    assert Report.model_validate_json(report.model_dump_json()) == report
    assert len({report_of([1, y], [1, p]).id for y, p in ((2.1, 2.1), (2.2, 2.1), (2.1, 2.2))}) == 3
