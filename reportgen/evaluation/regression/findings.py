"""What a signer should know about a model that predicts a number."""

from collections.abc import Iterator

from reportgen.evaluation.regression.rows import RegressionRows
from reportgen.evaluation.task import FEW_CASES
from reportgen.findings import about_errors
from reportgen.report.model import Finding, Report

LIGHT_TAIL = {"rmse": 4.0, "r2": 4.0, "mape": 2.0}
"""The tail index above which what the metric averages has a variance, as its interval assumes."""

_NEARLY_EXACT = 0.999999
# With millions of rows every shortfall is significant.
_SMALLEST_SHORTFALL = 0.01


def regression_findings(report: Report, rows: RegressionRows) -> Iterator[Finding]:
    figures, details = report.candidate.overall, report.regression
    assert details is not None
    if (r2 := figures["r2"].value) is None:
        yield about_errors.CONSTANT_LABEL()
    elif r2 >= _NEARLY_EXACT:
        yield about_errors.SUSPICIOUSLY_EXACT()
    else:
        yield from _against_baselines(report)
    if (promised := report.settings.data.interval) is not None:
        found = figures["interval_coverage"]
        held = found.value or 0.0
        if (found.high or 1.0) < promised.level and promised.level - held >= _SMALLEST_SHORTFALL:
            yield about_errors.RANGES_TOO_NARROW(level=promised.level, coverage=held)
    if (cases := figures["rows"].value or 0) < FEW_CASES:
        yield about_errors.FEW_CASES(cases=int(cases))
    if details.tail_index is not None and details.tail_index < LIGHT_TAIL["rmse"]:
        yield about_errors.HEAVY_TAIL()
    if rows.summaries:
        error = max(abs(end.value - rows.median.interval.value) for end in rows.median_ends)
        yield about_errors.ERRORS_ON_GRID(median_error=error, drawn=len(rows.label))


def _against_baselines(report: Report) -> Iterator[Finding]:
    """No fixed guess has a lower MAE than the median, or a lower RMSE than the mean."""
    figures, median, mean = report.candidate.overall, report.baselines["median"], report.baselines["mean"]
    unbeaten = [
        key
        for key, baseline in (("mae", median), ("rmse", mean))
        if (figures[key].value or 0.0) >= (baseline[key].value or 0.0) * (1 - 1e-9)
    ]
    if len(unbeaten) == 2:
        yield about_errors.NO_SKILL()
        return
    if (key := "within_tolerance") in figures and (figures[key].value or 0.0) <= (median[key].value or 0.0):
        unbeaten.append(key)
    yield from (about_errors.BASELINE_AS_GOOD(metric=key) for key in unbeaten)
