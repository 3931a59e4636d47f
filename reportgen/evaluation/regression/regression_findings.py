"""The tests behind a regression's findings on fixed guesses and predicted ranges."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.evaluation.regression.regression_figures import differences
from reportgen.evaluation.regression.regression_rows import RegressionRows
from reportgen.findings import about_model
from reportgen.report.model import Finding, Report

# A model is shown to be of no use if it cannot remove even this part of a fixed guess's error.
_LEAST_USEFUL_GAIN = 0.1
# With millions of rows every shortfall in coverage is significant, so it must also be this large.
_SMALLEST_SHORTFALL = 0.01


def against_fixed_guesses(report: Report, rows: RegressionRows) -> Iterator[Finding]:
    """Compare the model with the best fixed guesses: the median for MAE, and the mean for RMSE and R²."""
    figures, median, mean = report.candidate.overall, report.baselines["median"], report.baselines["mean"]
    if not (r2 := figures["r2"].numbers).low > 0:
        least, most = _gain_in_mae(report, rows)
        if not least > 0:
            is_shown = most < _LEAST_USEFUL_GAIN and r2.high < _LEAST_USEFUL_GAIN
            yield about_model.NO_BETTER_THAN_GUESS(**({} if is_shown else {"too_few": 1}))
            return
    unbeaten = [
        key
        for key, baseline in (("mae", median), ("rmse", mean))
        if (figures[key].value or 0.0) >= (baseline[key].value or 0.0) * (1 - 1e-9)
    ]
    if (key := "within_tolerance") in figures and (figures[key].value or 0.0) <= (median[key].value or 0.0):
        unbeaten.append(key)
    yield from (about_model.BASELINE_AS_GOOD(metric=key) for key in unbeaten)


def _gain_in_mae(report: Report, rows: RegressionRows) -> tuple[float, float]:
    """Return the ends of the paired interval for the part of the median's error that the model removes."""
    assert report.regression is not None
    drawn = replace(rows, interval=None, summaries=None)
    guess = replace(drawn, predicted=np.broadcast_to(report.regression.label_median, len(rows.label)))
    (saved,) = differences([(guess, drawn)], rows.metrics)
    _, low, high = saved.overall["mae"].numbers
    error = report.baselines["median"]["mae"].numbers.value
    return float(low / error), float(high / error)


def ranges_too_narrow(report: Report) -> Iterator[Finding]:
    """Yield a finding if the predicted ranges clearly hold the actual value less often than they promise."""
    if (promised := report.settings.data.interval) is None:
        return
    held, _, most = map(float, report.candidate.overall["interval_coverage"].numbers)
    if most < promised.level and promised.level - held >= _SMALLEST_SHORTFALL:
        yield about_model.RANGES_TOO_NARROW(level=promised.level, coverage=held)
