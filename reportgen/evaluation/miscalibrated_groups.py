"""Searching all slices for groups in which the probabilities are clearly too high or too low."""

from collections.abc import Iterator
from math import erfc, sqrt

from reportgen.findings import about_model
from reportgen.report.figures import Estimate
from reportgen.report.model import Finding, Report
from reportgen.stats.intervals import Z
from reportgen.stats.significance import binomial_tail, holm

# With millions of rows every gap is significant; a smaller one than this is not worth a signer's time.
_SMALLEST_FACTOR, _SMALLEST_GAP = 1.25, 0.05
_FINDINGS_KEPT = 5


def miscalibrated_groups(report: Report) -> Iterator[Finding]:
    """What the model gets wrong everywhere is one finding about the model, and none about a group."""
    overall = report.candidate.overall.get("observed_expected", Estimate()).value
    is_off_overall = report.calibration and report.calibration.conclusion in ("overstates", "understates")
    p_values: list[float] = []
    findings: list[Finding | None] = []
    for one in report.slices:
        for group in one.groups if overall is not None and len(one.groups) > 1 else ():
            ratio, figures = group.candidate.overall["observed_expected"], group.candidate.overall
            expected = figures["mean_probability"].value
            if ratio.value is None or ratio.low is None or ratio.high is None or expected is None:
                continue
            observed = min(ratio.value * expected, 1.0)
            is_large = max(observed, expected) >= _SMALLEST_FACTOR * min(observed, expected)
            is_own = not (is_off_overall and ratio.low <= (overall or 0.0) <= ratio.high)
            matters = is_own and (is_large or abs(observed - expected) >= _SMALLEST_GAP)
            # A few cases that all turn out alike have a narrow interval. The tail for their mean chance is
            # at least that for their own chances (Hoeffding 1956), and must be small too.
            cases = int(figures["rows"].value or 0)
            by_count = 2 * binomial_tail(round(observed * cases), cases, expected)
            p_values.append(
                max(by_count, _p_value(ratio.value, ratio.low if ratio.value > 1 else ratio.high))
            )
            found = (
                about_model.MISCALIBRATED_GROUP(
                    slice=one.name, group=group.name, observed=observed, expected=expected
                )
                if matters
                else None
            )
            findings.append(found)
    yield from list(filter(None, (findings[position] for position in holm(p_values))))[:_FINDINGS_KEPT]


def _p_value(ratio: float, end: float) -> float:
    """Two-sided, from the interval's end that faces 1. On the scale of roots a count has one variance."""
    reach = abs(sqrt(ratio) - sqrt(end))
    return erfc(Z * abs(sqrt(ratio) - 1) / reach / sqrt(2)) if reach else 1.0
