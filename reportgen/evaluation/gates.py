"""Judging each gate on its interval, and the verdict that follows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reportgen.errors import ReportgenError, quoted
from reportgen.evaluation.earned_pass import RARE_FAILURE, PassChecks, Subject
from reportgen.evaluation.more_cases import growth_to_settle, rounded_cases
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import WORST_FIRST, Gate, Status, Verdict
from reportgen.report.model import Report
from reportgen.settings.criteria import EVERY_CLASS, GateSettings
from reportgen.stats.catalogue import split_key


class _Judged(NamedTuple):
    subject: Subject
    status: Status
    estimate: Estimate
    note: str | None

    @property
    def can_settle(self) -> bool:
        """With more cases like these."""
        return self.status == "inconclusive" and self.note in (None, RARE_FAILURE)


def judge(name: str, asked: GateSettings, report: Report, checks: PassChecks) -> Gate:
    gate = Gate(
        name=name,
        status="inconclusive",
        metric=asked.metric,
        requirement=asked.limit[0],
        limit=asked.limit[1],
        basis=asked.basis,
        blocking=asked.blocking,
        threshold=(asked.threshold or report.operating) if split_key(asked.metric)[0].at_threshold else None,
        slice=asked.slice,
        every_class=asked.class_ == EVERY_CLASS,
        estimate=Estimate(),
    )
    judged = list(_each_subject(gate, asked.class_, report, checks))
    worst = min(judged, key=lambda entry: _rank(entry, gate))
    outcome = worst.subject._asdict() | {
        "status": worst.status,
        "estimate": worst.estimate,
        "note": worst.note,
    }
    if gate.slice is not None or gate.every_class:
        outcome["statuses"] = dict(Counter(entry.status for entry in judged))
    # A total grows with the cases, so no number of them settles it.
    if worst.can_settle and not split_key(gate.metric)[0].is_total:
        growth = max(
            growth_to_settle(gate, entry.estimate, checks.as_tested.exposure(gate, entry.subject))
            for entry in judged
            if entry.can_settle
        )
        # Counted over the whole data, so that for a slice the groups keep their shares.
        outcome["more_cases"] = rounded_cases((report.candidate.overall["rows"].value or 0.0) * (growth - 1))
    return gate.model_copy(update=outcome)


def verdict_of(gates: Sequence[Gate]) -> Verdict:
    """Advisory gates alone are no assessment: nothing was required, so nothing was passed."""
    statuses = {gate.status for gate in gates if gate.blocking}
    return next((status for status in WORST_FIRST if status in statuses), "not_assessed")


def _each_subject(
    gate: Gate, class_name: str | None, report: Report, checks: PassChecks
) -> Iterator[_Judged]:
    is_checked = gate.basis == "interval"
    against_gate = checks.against_gate(gate) if is_checked else None
    for group, own, results in _groups(gate, report):
        for subject in (
            Subject(group, name) for name in (results.classes if gate.every_class else [class_name])
        ):
            found = subject.within(results).figures(gate.threshold).get(gate.metric)
            if found is None:
                raise ReportgenError(
                    f"gates.{gate.name}.metric: this report has no {quoted(gate.metric)}. Choose another."
                )
            status, note = _status(found, gate), found.note if None in _ends(found, gate) else None
            if status != "fail" and note is None:
                note = against_gate
            if status == "pass" and note is None and is_checked:
                note = checks.against_figure(gate, subject, own)
            yield _Judged(subject, "inconclusive" if note else status, found, note)


def _groups(gate: Gate, report: Report) -> Iterator[tuple[str | None, Results, Results]]:
    """Each with the candidate's own results, and those that the gate judges."""
    if gate.slice is None:
        whole = report.comparison.difference if gate.compares and report.comparison else report.candidate
        yield None, report.candidate, whole
    for group in next((one.groups for one in report.slices if one.name == gate.slice), ()):
        yield group.name, group.candidate, (gate.compares and group.difference) or group.candidate


def _ends(found: Estimate, gate: Gate) -> tuple[float | None, ...]:
    return (found.value,) if gate.basis == "estimate" else (found.low, found.high)


def _status(found: Estimate, gate: Gate) -> Status:
    ends = _ends(found, gate)
    if gate.is_met_by(*ends):
        return "pass"
    return "inconclusive" if None in ends or any(map(gate.is_met_by, ends)) else "fail"


def _rank(entry: _Judged, gate: Gate) -> tuple[int, bool, float]:
    """What no number of like cases would settle comes first, and an undefined figure before all."""
    margin = -float("inf") if entry.estimate.value is None else gate.margin(entry.estimate.value)
    return WORST_FIRST.index(entry.status), entry.can_settle, margin
