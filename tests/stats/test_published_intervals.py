"""Each printed interval against another implementation of its method.

Figures marked R come from pROC 1.19.1, survey 4.5, PropCIs 0.3.0 and epitools 0.5.10.1.
"""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import assume, given
from scipy import special, stats
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.rates import confint_poisson_2indep

from reportgen.stats.confusion_tables import Cells, square_and_add
from reportgen.stats.intervals import Z, gamma, newcombe, quantile
from reportgen.stats.sample import Population, Sample
from reportgen.stats.significance import rao_scott_lower
from tests.evaluation.building import columns, random_binary, random_multiclass, report_of, seeds


def ends(found):
    return found.low, found.high


@pytest.fixture(scope="module")
def given_to_r():
    """Labels, two models' scores, weights, and 40 clusters of six rows."""
    random, cluster, label = np.random.default_rng(13), np.arange(240) // 6, np.arange(240) % 3 == 0
    common = random.normal(size=40)[cluster]
    new, old = (
        special.expit(s * label - 1 + 1.5 * common + random.normal(size=240)).round(2) for s in (2, 1.2)
    )
    return label, new, old, random.integers(1, 9, 240), cluster


def test_paired_delong_is_procs(given_to_r):
    label, new, old, *_ = given_to_r
    found = report_of(label, new, champion=old).comparison.difference.overall["roc_auc"]
    assert ends(found) == pytest.approx((-0.0118359221, 0.105585922), abs=1e-8)  # R: roc.test


def test_roc_auc_takes_the_outer_ends_of_logit_delong_and_newcombe(given_to_r):
    label, new, *_ = given_to_r
    auc, variance = 0.744609375, 0.00119763313  # R: auc, var
    delong = special.expit(special.logit(auc) + np.array([-Z, Z]) * variance**0.5 / (auc * (1 - auc)))
    score = newcombe(auc, 80, 160)
    found = report_of(label, new).candidate.overall["roc_auc"]
    assert ends(found) == pytest.approx((min(delong[0], score[0]), max(delong[1], score[1])), abs=1e-7)


@pytest.mark.parametrize("auc", [0.0, 0.6, 0.9, 1.0])
@pytest.mark.parametrize(("positives", "negatives"), [(20, 60), (1, 1), (2, 1e7)])
def test_newcombes_ends_are_where_hanley_and_mcneils_variance_puts_the_estimate(auc, positives, negatives):
    ends, shared = np.array(newcombe(auc, positives, negatives)), (positives + negatives) / 2 - 1
    q1, q2 = ends / (2 - ends), 2 * ends**2 / (1 + ends)
    variance = (ends * (1 - ends) + shared * (q1 - ends**2) + shared * (q2 - ends**2)) / (
        positives * negatives
    )
    assert (auc - ends) ** 2 == pytest.approx(Z**2 * variance, abs=1e-12)
    assert ends[0] <= auc <= ends[1]
    assert (ends != auc).tolist() == [auc > 0, auc < 1]


def test_clustered_paired_auc_has_obuchowskis_variance(given_to_r):
    label, new, old, _, cluster = given_to_r
    gap = (np.sign(new[label, None] - new[~label]) - np.sign(old[label, None] - old[~label])) / 2
    of_positives = np.bincount(cluster[label], gap.mean(axis=1) - gap.mean()) / label.sum()
    of_negatives = np.bincount(cluster[~label], gap.mean(axis=0) - gap.mean()) / (~label).sum()
    variance = 40 / 39 * np.sum((of_positives + of_negatives) ** 2)
    # Every row is there twice, which changes no sum and makes the clusters count.
    twice = np.tile(np.arange(240), 2)
    report = report_of(label[twice], new[twice], champion=old[twice], cluster=cluster[twice])
    expected = gap.mean() + stats.t.ppf([0.025, 0.975], 39) * variance**0.5
    assert ends(report.comparison.difference.overall["roc_auc"]) == pytest.approx(expected)


@given(seeds)
def test_average_precision_has_the_logit_interval_of_boyd_eng_and_page(seed):
    _, label, score, _ = random_binary(seed, rows=200)
    found = report_of(label, score).candidate.overall["average_precision"]
    error = (label.sum() * found.value * (1 - found.value)) ** -0.5
    published = special.expit(special.logit(found.value) + np.array([-Z, Z]) * error)
    if found.note == "widened":
        assert found.low <= published[0] + 1e-9
        assert found.high >= published[1] - 1e-9
    # Hypothesis fails the test if most samples are left out here.
    assume(found.note is None)
    assert ends(found) == pytest.approx(published)


@pytest.mark.parametrize(
    ("gained", "lost", "cases", "expected"),
    [
        (1, 7, 21, (-0.5172324, -0.0260030)),
        (20, 40, 160, (-0.2180642, -0.0308646)),
        (5, 0, 50, (0.0215176, 0.2136023)),
    ],
)
def test_a_paired_share_has_tangos_interval(gained, lost, cases, expected):
    runs = [
        (gained, 1, 0.9, 0.1),
        (lost, 1, 0.1, 0.9),
        (cases - gained - lost, 1, 0.9, 0.9),
        (9, 0, 0.9, 0.1),
    ]
    label, new, old = columns(runs)
    found = report_of(label, new, champion=old).comparison.difference.at["0.5"]["recall"]
    assert ends(found) == pytest.approx(expected, abs=1e-6)  # R: scoreci.mp


@given(seeds)
def test_paired_precision_has_kosinskis_wald_interval(seed):
    _, label, *scores = random_binary(seed, rows=600)
    ours, theirs = (score >= 0.5 for score in scores)
    first, second, both = label[ours].mean(), label[theirs].mean(), ours & theirs
    shared = (both & label).sum() * (1 - first) * (1 - second) + (both & ~label).sum() * first * second
    variance = first * (1 - first) / ours.sum() + second * (1 - second) / theirs.sum()
    half = Z * (variance - 2 * shared / ours.sum() / theirs.sum()) ** 0.5
    found = report_of(label, scores[0], champion=scores[1]).comparison.difference.at["0.5"]["precision"]
    assert ends(found) == pytest.approx((first - second - half, first - second + half))


def test_a_weighted_share_has_wilsons_interval_at_korn_and_graubards_size(given_to_r):
    label, new, _, weight, _ = given_to_r
    share, variance = 0.778106509, 0.00279456051  # R: svymean, which multiplies the variance by n / (n - 1)
    size = share * (1 - share) / (variance * 79 / 80)
    found = report_of(label, new, weight=weight).candidate.at["0.5"]["recall"]
    assert ends(found) == pytest.approx(proportion_confint(share * size, size, method="wilson"))


def test_a_clustered_share_has_the_survey_packages_wilson_interval(given_to_r):
    label, new, _, _, cluster = given_to_r
    found = report_of(label, new, cluster=cluster).candidate.at["0.5"]["recall"]
    assert ends(found) == pytest.approx((0.636204914, 0.837302754), abs=1e-7)  # R: svyciprop


def test_the_freedom_of_unequal_clusters_is_bell_and_mccaffreys():
    cluster = np.repeat(np.arange(6), [40, 3, 9, 1, 14, 5])
    rows = len(cluster)
    residual_maker = np.eye(rows) - 1 / rows
    members = [cluster == number for number in range(6)]
    g = np.column_stack([residual_maker[:, own].sum(axis=1) / np.sqrt(1 - own.mean()) for own in members])
    roots = np.linalg.eigvalsh(g.T @ g)
    with np.errstate(all="ignore"):
        found = Population(np.ones(rows, bool), Sample(cluster=cluster)).freedom[1]
    assert found == pytest.approx(roots.sum() ** 2 / np.sum(roots**2))


@pytest.mark.parametrize("clustered", [False, True])
def test_a_difference_in_brier_score_has_the_interval_of_a_robust_regression(given_to_r, clustered):
    label, new, old, _, cluster = (np.tile(column, 2) for column in given_to_r)
    options = (
        {"cov_type": "cluster", "cov_kwds": {"groups": cluster}, "use_t": True}
        if clustered
        else {"cov_type": "HC0"}
    )
    fit = sm.OLS((new - label) ** 2 - (old - label) ** 2, np.ones(len(label))).fit(**options)
    report = report_of(label, new, champion=old, **({"cluster": cluster} if clustered else {}))
    assert ends(report.comparison.difference.overall["brier"]) == pytest.approx(fit.conf_int()[0])


def test_the_cost_of_rare_errors_has_fay_and_feuers_interval():
    label, score = np.array([0, 1, 0]), np.array([0.9, 0.1, 0.1])
    report = report_of(label, score, costs=(10.0, 50.0), count=[12, 3, 1e9])
    assert ends(report.candidate.at["0.5"]["cost"]) == pytest.approx(
        (119.298954, 558.357577)
    )  # R: ageadjust.direct


@pytest.mark.parametrize("count", [0.4, 10, 101, 226, 5000])
def test_the_quantiles_are_scipys(count):
    assert gamma(count, count, 1) == pytest.approx(
        stats.gamma.ppf([0.025, 0.975], [count, count + 1]), rel=2e-5
    )
    assert quantile(count) == pytest.approx(stats.t.ppf(0.975, count))


def test_square_and_add_is_the_mover_of_statsmodels():
    counts = np.array([17.0, 4.0])
    with np.errstate(all="ignore"):
        found = square_and_add(lambda total: total[..., 0] - total[..., 1], Cells(counts, counts))
    expected = confint_poisson_2indep(17, 1, 4, 1, method="mover", compare="diff", method_mover="score")
    assert ends(found) == pytest.approx(expected)


@given(seeds)
def test_multiclass_kappa_and_macro_f1_have_the_delta_methods_interval(seed):
    _, label, score, _ = random_multiclass(seed)
    table = 20 * np.bincount(label * 4 + score.argmax(axis=1), minlength=16).reshape(4, 4)
    overall = report_of(label, score, classes=4, count=np.full(len(label), 20)).candidate.overall
    kappa = cohens_kappa(table)
    assert ends(overall["kappa"]) == pytest.approx((kappa.kappa_low, kappa.kappa_upp), abs=1e-5)
    # The variance as Takahashi and others write it.
    p = table / table.sum()
    both = p.sum(axis=0) + p.sum(axis=1)
    f1 = 2 * p.diagonal() / both
    own = np.sum(f1 * (both - 2 * p.diagonal()) / both**2 * ((both - 2 * p.diagonal()) / both + f1 / 2))
    crossed = np.sum((p - np.diag(p.diagonal())) * np.outer(f1 / both, f1 / both))
    half = Z * (2 / 16 * (own + crossed) / table.sum()) ** 0.5
    assert ends(overall["f1_macro"]) == pytest.approx((f1.mean() - half, f1.mean() + half), abs=1e-5)


def test_weak_groups_are_tested_by_chi_square_on_effective_counts_or_else_by_fisher():
    table = np.array([[30.4, 19.6], [161.2, 40.3]])
    sizes = table.sum(axis=1)
    found = rao_scott_lower(table[0, 0] / sizes[0], sizes[0], table[1, 0] / sizes[1], sizes[1])
    assert found == pytest.approx(stats.chi2_contingency(table).pvalue / 2)
    assert rao_scott_lower(0.5, 4, 0.99, 200) == pytest.approx(
        stats.fisher_exact([[2, 2], [198, 2]], "less").pvalue
    )
