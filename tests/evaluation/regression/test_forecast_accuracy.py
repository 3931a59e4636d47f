"""The test of one forecast against another, on synthetic errors."""

import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.api import OLS

from reportgen.stats.forecast_accuracy import compare_losses, error_of_log_ratio


def losses(random, series, rows, correlation):
    """The sizes of errors that have this autocorrelation and a variance of 1."""
    shocks = random.normal(size=(series, rows))
    shocks[:, 1:] *= np.sqrt(1 - correlation**2)
    return np.abs(lfilter([1], [1, -correlation], shocks))


def test_the_standard_error_is_that_of_statsmodels():
    random = np.random.default_rng(0)
    (ours,), (theirs,) = 2 * losses(random, 1, 401, 0.9), losses(random, 1, 401, 0)
    influence = ours / ours.mean() - theirs / theirs.mean()
    slope = OLS(influence[1:], influence[:-1]).fit().params[0]
    slope += (1 + 3 * slope) / 401
    fit = OLS(influence[1:] - slope * influence[:-1], np.ones(400))
    expected = fit.fit(cov_type="HAC", cov_kwds={"maxlags": 25, "use_correction": False}).bse[0] / (1 - slope)
    assert error_of_log_ratio(ours, theirs) == pytest.approx(expected)


@pytest.mark.parametrize("rows", [24, 120])
@pytest.mark.parametrize("correlations", [(0, 0), (0.9, 0), (0, 0.9), (0.9, 0.9)])
def test_an_equally_good_forecast_is_seldom_called_worse(rows, correlations):
    random = np.random.default_rng(1)
    readings = [*map(compare_losses, *(losses(random, 1500, rows, each) for each in correlations))]
    assert readings.count("worse") <= 0.05 * len(readings)


def test_a_far_worse_forecast_is_found_in_spite_of_long_streaks():
    random = np.random.default_rng(2)
    ours, theirs = 4.7 * losses(random, 200, 120, 0.97), losses(random, 200, 120, 0)
    assert [*map(compare_losses, ours, theirs)].count("worse") >= 190
    assert [*map(compare_losses, theirs, ours)].count("better") >= 190


@pytest.mark.parametrize(("factor", "reading"), [(0, "better"), (1 + 1e-15, "unclear"), (2, "worse")])
def test_losses_that_never_vary_are_compared_as_they_are(factor, reading):
    assert compare_losses(np.full(20, float(factor)), np.ones(20)) == reading
