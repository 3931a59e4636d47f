"""Judging each gate on its interval, and the verdict that follows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from reportgen.errors import ReportgenError, quoted
from reportgen.evaluation.estimates import AGREE
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import WORST_FIRST, Gate, Status, Verdict
from reportgen.report.model import Report
from reportgen.settings.criteria import EVERY_CLASS, GateSettings
from reportgen.stats.catalogue import split_key
from reportgen.stats.metric import Rate
from reportgen.stats.rounding import ROUNDING


class _Judged(NamedTuple):
    status: Status
    estimate: Estimate
    group: str | None
    class_name: str | None


def judge(name: str, asked: GateSettings, report: Report) -> Gate:
    threshold = (asked.threshold or report.operating) if split_key(asked.metric)[0].at_threshold else None
    gate = Gate(
        name=name,
        status="inconclusive",
        metric=asked.metric,
        requirement=asked.limit[0],
        limit=asked.limit[1],
        basis=asked.basis,
        blocking=asked.blocking,
        threshold=threshold,
        slice=asked.slice,
        every_class=asked.class_ == EVERY_CLASS,
        estimate=Estimate(),
    )
    judged = [
        _Judged(_status(found, gate), found, group, class_name)
        for group, class_name, results in _subjects(asked, report)
        for found in [_figure(gate, results)]
    ]
    worst = min(judged, key=lambda entry: (WORST_FIRST.index(entry.status), _margin(entry.estimate, gate)))
    status, note = worst.status, worst.estimate.note if worst.estimate.value is None else None
    tuned = any(entry.name == threshold and entry.tuned_on_test for entry in report.thresholds)
    if tuned and asked.basis == "interval" and status != "fail" and note is None:
        status, note = "inconclusive", "tuned-on-test"
    outcome = worst._asdict() | {"status": status, "note": note}
    if gate.slice is not None or gate.every_class:
        outcome["statuses"] = dict(Counter(entry.status for entry in judged))
    if status == "inconclusive" and note is None:
        outcome["more_cases"] = _more_cases(judged, gate, report.candidate.overall["rows"])
    return gate.model_copy(update=outcome)


def verdict_of(gates: Sequence[Gate]) -> Verdict:
    """Advisory gates alone are no assessment: nothing was required, so nothing was passed."""
    statuses = {gate.status for gate in gates if gate.blocking}
    return next((status for status in WORST_FIRST if status in statuses), "not_assessed")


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


def _figure(gate: Gate, results: Results) -> Estimate:
    figures = results.figures(gate.threshold)
    if gate.metric not in figures:
        raise ReportgenError(
            f"gates.{gate.name}.metric: this report has no {quoted(gate.metric)}. Choose another."
        )
    return figures[gate.metric]


def _status(found: Estimate, gate: Gate) -> Status:
    if found.value is None or found.low is None or found.high is None:
        return "inconclusive"
    ends = (found.value,) if gate.basis == "estimate" else (found.low, found.high)
    meets = [gate.margin(end) >= 0 for end in ends]
    return "pass" if all(meets) else "inconclusive" if any(meets) else "fail"


def _margin(found: Estimate, gate: Gate) -> float:
    """An undefined figure comes first: no number of like cases would settle it."""
    return -float("inf") if found.value is None else gate.margin(found.value)


def _more_cases(judged: list[_Judged], gate: Gate, rows: Estimate) -> int | None:
    """Counted over the whole data, so that for a slice the groups keep their shares."""
    if split_key(gate.metric)[0].unit == "money":
        return None
    factors = [_growth(entry.estimate, gate) for entry in judged if entry.status == "inconclusive"]
    more = (rows.value or 0.0) * (max(factors) - 1)
    if not more < 1e12:
        return None
    two_digits: int = 10 ** max(floor(log10(max(more, 1))) - 1, 0)
    return max(ceil(more / two_digits), 1) * two_digits


def _growth(found: Estimate, gate: Gate) -> float:
    """How many times the data it takes for the interval to shrink to one side of the limit."""
    assert found.value is not None
    end = found.low if found.value > gate.boundary else found.high
    assert end is not None
    if abs(found.value - gate.boundary) <= ROUNDING:
        return float("inf")
    too_wide = (found.value - end) / (found.value - gate.boundary)
    if found.note == AGREE:
        # With no disagreement the interval shrinks with the cases, not with their square root.
        return too_wide / (1 - min(abs(end), 0.99))
    if isinstance(split_key(gate.metric)[0], Rate) and gate.requirement != "max_worsening":
        # Wilson's interval takes its variance at its own end.
        if gate.boundary in (0, 1) or end in (0, 1):
            return float("inf")
        return too_wide**2 * gate.boundary * (1 - gate.boundary) / (end * (1 - end))
    return too_wide**2
