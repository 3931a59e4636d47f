"""Judging each gate on its interval, and the verdict that follows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from reportgen.errors import ReportgenError, quoted
from reportgen.evaluation.binary.differences import AGREE
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import Gate, Status, Verdict
from reportgen.report.model import Report
from reportgen.settings.criteria import EVERY_CLASS, GateSettings
from reportgen.stats.catalogue import split_key
from reportgen.stats.metric import Rate

_WORST_FIRST: tuple[Status, ...] = ("fail", "inconclusive", "pass")
# A value that is the limit but for binary rounding, such as 0.7 - 0.8 against -0.1, meets it.
_ROUNDING = 1e-12


class _Limit(NamedTuple):
    value: float
    sign: int
    """1 for a floor, -1 for a ceiling."""

    def margin(self, figure: float) -> float:
        return self.sign * (figure - self.value) + _ROUNDING * max(1.0, abs(self.value))


class _Judged(NamedTuple):
    status: Status
    estimate: Estimate
    group: str | None
    class_name: str | None


def judge(name: str, asked: GateSettings, report: Report) -> Gate:
    requirement, given = asked.limit
    limit = _limit(asked)
    threshold = (asked.threshold or report.operating) if split_key(asked.metric)[0].at_threshold else None
    judged = [
        _Judged(_status(found, limit, asked), found, group, class_name)
        for group, class_name, results in _subjects(asked, report)
        for found in [_figure(name, asked, results, threshold)]
    ]
    worst = min(
        judged, key=lambda entry: (_WORST_FIRST.index(entry.status), _pessimistic_margin(entry, limit))
    )
    status, note = worst.status, worst.estimate.note if worst.estimate.value is None else None
    tuned = any(entry.name == threshold and entry.tuned_on_test for entry in report.thresholds)
    if tuned and asked.basis == "interval" and status != "fail" and note is None:
        status, note = "inconclusive", "tuned-on-test"
    is_over_many = asked.slice is not None or asked.class_ == EVERY_CLASS
    can_settle = status == "inconclusive" and note is None
    return Gate(
        name=name,
        status=status,
        metric=asked.metric,
        requirement=requirement,
        limit=given,
        basis=asked.basis,
        blocking=asked.blocking,
        threshold=threshold,
        slice=asked.slice,
        every_class=asked.class_ == EVERY_CLASS,
        estimate=worst.estimate,
        group=worst.group,
        class_name=worst.class_name,
        statuses=Counter(entry.status for entry in judged) if is_over_many else {},
        note=note,
        more_cases=_more_cases(judged, limit, asked, report.candidate.overall["rows"])
        if can_settle
        else None,
    )


def verdict_of(gates: Sequence[Gate]) -> Verdict:
    """Advisory gates alone are no assessment: nothing was required, so nothing was passed."""
    statuses = {gate.status for gate in gates if gate.blocking}
    return next((status for status in _WORST_FIRST if status in statuses), "not_assessed")


def _limit(asked: GateSettings) -> _Limit:
    requirement, given = asked.limit
    if requirement == "max_worsening":
        return _Limit(-given, 1) if split_key(asked.metric)[0].better == "higher" else _Limit(given, -1)
    return _Limit(given, 1 if requirement == "at_least" else -1)


def _subjects(asked: GateSettings, report: Report) -> Iterator[tuple[str | None, str | None, Results]]:
    """The results that the gate judges, each with its group and class."""
    compares = asked.max_worsening is not None
    parts: dict[str | None, Results | None]
    if asked.slice is None:
        parts = {None: report.comparison.difference if compares and report.comparison else report.candidate}
    else:
        groups = next(one.groups for one in report.slices if one.name == asked.slice)
        parts = {group.name: group.difference if compares else group.candidate for group in groups}
    for group, results in parts.items():
        assert results is not None
        if asked.class_ is None:
            yield group, None, results
        for class_name, of_class in results.classes.items():
            if asked.class_ in (class_name, EVERY_CLASS):
                yield group, class_name, of_class


def _figure(name: str, asked: GateSettings, results: Results, threshold: str | None) -> Estimate:
    figures = results.figures(threshold)
    if asked.metric not in figures:
        raise ReportgenError(
            f"gates.{name}.metric: this report has no {quoted(asked.metric)}. Choose another."
        )
    return figures[asked.metric]


def _status(found: Estimate, limit: _Limit, asked: GateSettings) -> Status:
    if found.value is None or found.low is None or found.high is None:
        return "inconclusive"
    ends = (found.value,) if asked.basis == "estimate" else (found.low, found.high)
    meets = [limit.margin(end) >= 0 for end in ends]
    return "pass" if all(meets) else "inconclusive" if any(meets) else "fail"


def _pessimistic_margin(entry: _Judged, limit: _Limit) -> float:
    """An undefined figure comes first: no number of like cases would settle it."""
    return -float("inf") if entry.estimate.value is None else limit.margin(entry.estimate.value)


def _more_cases(judged: list[_Judged], limit: _Limit, asked: GateSettings, rows: Estimate) -> int | None:
    """Counted over the whole data, so that for a slice the groups keep their shares."""
    if split_key(asked.metric)[0].unit == "money":
        return None
    factors = [_growth(entry.estimate, limit, asked) for entry in judged if entry.status == "inconclusive"]
    more = (rows.value or 0.0) * (max(factors) - 1)
    if not more < 1e12:
        return None
    two_digits: int = 10 ** max(floor(log10(max(more, 1))) - 1, 0)
    return max(ceil(more / two_digits), 1) * two_digits


def _growth(found: Estimate, limit: _Limit, asked: GateSettings) -> float:
    """How many times the data it takes for the interval to shrink to one side of the limit."""
    assert found.value is not None
    end = found.low if found.value > limit.value else found.high
    assert end is not None
    if abs(found.value - limit.value) <= _ROUNDING:
        return float("inf")
    too_wide = (found.value - end) / (found.value - limit.value)
    if found.note == AGREE:
        # With no disagreement the interval shrinks with the cases, not with their square root.
        return too_wide / (1 - min(abs(end), 0.99))
    if isinstance(split_key(asked.metric)[0], Rate) and asked.max_worsening is None:
        # Wilson's interval takes its variance at its own end.
        if limit.value in (0, 1) or end in (0, 1):
            return float("inf")
        return too_wide**2 * limit.value * (1 - limit.value) / (end * (1 - end))
    return too_wide**2
