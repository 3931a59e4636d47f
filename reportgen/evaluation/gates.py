"""Judging each gate on its interval, and the verdict that follows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from reportgen.errors import ReportgenError, quoted
from reportgen.evaluation.earned_pass import RARE_FAILURE, PassChecks, Subject
from reportgen.evaluation.gaps import furthest_apart, scale_of
from reportgen.evaluation.more_cases import growth_to_settle, rounded_cases
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import WORST_FIRST, Gate, Status, Verdict
from reportgen.report.model import Report
from reportgen.settings.criteria import BAND, BAND_METRICS, EVERY_CLASS, GateSettings
from reportgen.settings.model import Settings
from reportgen.stats.catalogue import split_key

_UNDEFINED_GROUP = "undefined-group"
_Figure = tuple[dict[Subject, Results], Estimate]
"""A figure to judge, and what it is about, each with the candidate's own results in its group."""


class _Judged(NamedTuple):
    subjects: list[Subject]
    """One, or between groups all that have the figure, the worst off first."""
    status: Status
    estimate: Estimate
    note: str | None

    @property
    def can_settle(self) -> bool:
        """With more cases like these."""
        return self.status == "inconclusive" and self.note in (None, RARE_FAILURE)


def as_asked(name: str, asked: GateSettings, settings: Settings, operating: str | None) -> Gate:
    """Not yet judged."""
    of_bands = asked.slice == BAND and bool(settings.bands)
    metric = BAND_METRICS.get(asked.metric, asked.metric) if of_bands else asked.metric
    has_threshold = split_key(metric)[0].at_threshold and not of_bands
    return Gate(
        name=name,
        status="inconclusive",
        metric=metric,
        requirement=asked.limit[0],
        limit=asked.limit[1],
        basis=asked.basis,
        blocking=asked.blocking,
        threshold=(asked.threshold or operating) if has_threshold else None,
        slice=asked.slice,
        of_bands=of_bands,
        group=asked.group,
        one_group=asked.group is not None,
        every_class=asked.class_ == EVERY_CLASS,
        estimate=Estimate(),
    )


def judge(name: str, asked: GateSettings, report: Report, checks: PassChecks) -> Gate:
    gate = as_asked(name, asked, report.settings, report.operating)
    judged = list(_each_subject(gate, asked.class_, report, checks))
    worst = min(judged, key=lambda entry: _rank(entry, gate))
    outcome = worst.subjects[0]._asdict() | {
        "status": worst.status,
        "estimate": worst.estimate,
        "note": worst.note,
    }
    if gate.is_between_groups and len(worst.subjects) > 1:
        outcome["other_group"] = worst.subjects[-1].group
    if (gate.slice is not None and not (gate.is_between_groups or gate.one_group)) or gate.every_class:
        outcome["statuses"] = dict(Counter(entry.status for entry in judged))
    # A total grows with the cases, so no number of them settles it.
    if worst.can_settle and not split_key(gate.metric)[0].is_total:
        growth = max(
            growth_to_settle(gate, entry.estimate, checks.as_tested.exposure(gate, entry.subjects))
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
    figures = _between_groups if gate.is_between_groups else _one_by_one
    for subjects, found in figures(gate, class_name, report):
        status, is_open = gate.status_on(found), None in gate.ends_of(found) or found.note == _UNDEFINED_GROUP
        note = None if status == "fail" else (found.note if is_open else None) or against_gate
        if status == "pass" and note is None and is_checked:
            note = checks.against_figure(gate, subjects) or checks.against_picking(gate, found)
        yield _Judged(list(subjects), "inconclusive" if note else status, found, note)


def _one_by_one(gate: Gate, class_name: str | None, report: Report) -> Iterator[_Figure]:
    for group, own, results in _groups(gate, report):
        for name in results.classes if gate.every_class else [class_name]:
            subject = Subject(group, name)
            if (found := subject.within(results).figures(gate.threshold).get(gate.metric)) is None:
                raise ReportgenError(
                    f"gates.{gate.name}.metric: this report has no {quoted(gate.metric)}. Choose another."
                )
            yield {subject: own}, found


def _between_groups(gate: Gate, class_name: str | None, report: Report) -> Iterator[_Figure]:
    by_class: dict[str | None, list[_Figure]] = {}
    for subjects, found in _one_by_one(gate, class_name, report):
        by_class.setdefault(next(iter(subjects)).class_name, []).append((subjects, found))
    sign = -1 if split_key(gate.metric)[0].better == "lower" else 1
    for groups in by_class.values():
        known = sorted(
            (each for each in groups if each[1].value is not None),
            key=lambda each: sign * (each[1].value or 0),
        )
        apart = furthest_apart(scale_of(gate), gate.metric, [found for _, found in known])
        if not known:
            apart = groups[0][1]
        elif len(known) < len(groups):
            apart = replace(apart, note=_UNDEFINED_GROUP)
        yield {subject: own for subjects, _ in known or groups for subject, own in subjects.items()}, apart


def _groups(gate: Gate, report: Report) -> Iterator[tuple[str | None, Results, Results]]:
    """Each with the candidate's own results, and those that the gate judges."""
    if gate.slice is None:
        whole = report.comparison.difference if gate.compares and report.comparison else report.candidate
        yield None, report.candidate, whole
    for band in report.bands if gate.of_bands else ():
        if gate.group in (None, band.name):
            yield band.name, band.as_flags, band.as_flags
    for group in next((one.groups for one in report.slices if one.name == gate.slice), ()):
        if gate.group in (None, group.name):
            yield group.name, group.candidate, (gate.compares and group.difference) or group.candidate


def _rank(entry: _Judged, gate: Gate) -> tuple[int, bool, float]:
    """What no number of like cases would settle comes first, and an undefined figure before all."""
    margin = -float("inf") if entry.estimate.value is None else gate.margin(entry.estimate.value)
    return WORST_FIRST.index(entry.status), entry.can_settle, margin
