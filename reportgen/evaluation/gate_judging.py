"""Judging each gate on its interval, the cases that would settle it, and the verdict that follows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil, floor, inf, log10
from typing import NamedTuple

from reportgen.errors import ReportgenError, quoted
from reportgen.evaluation.groups.slices import furthest_apart, scale_of
from reportgen.evaluation.safeguards import Doubts, Safeguards, Subject
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import WORST_FIRST, Gate, Status, Verdict
from reportgen.report.model import Report
from reportgen.report.own_metrics import described
from reportgen.settings.criteria import BAND, BAND_METRICS, EVERY_CLASS, PSI, GateSettings
from reportgen.settings.data_sections import TEST
from reportgen.settings.model import Settings
from reportgen.stats.metrics.registry import Registry

_UNDEFINED_GROUP = "undefined-group"
_Figure = tuple[dict[Subject, Results], Estimate]
"""A figure's subjects, each with the candidate's results in its group, and the figure itself."""


class Outcome(NamedTuple):
    """How one figure fares against a gate. The fields are those of `Gate`."""

    status: Status
    estimate: Estimate
    note: str | None
    supported_limit: float | None

    @property
    def can_settle(self) -> bool:
        """Whether more cases like these would settle the gate."""
        return self.status == "inconclusive" and self.note is None


def as_asked(
    name: str, asked: GateSettings, settings: Settings, operating: str | None, metrics: Registry
) -> Gate:
    """Return the gate as the settings ask for it, not judged yet."""
    of_bands = asked.slice == BAND and bool(settings.bands)
    metric = BAND_METRICS.get(asked.metric, asked.metric) if of_bands else asked.metric
    has_threshold = metrics[metric].at_threshold and not of_bands
    own = {each.key: each for each in described(metrics)}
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
        dataset=None if asked.dataset == TEST else asked.dataset,
        against=asked.against or (TEST if metric == PSI else None),
        of_bands=of_bands,
        group=asked.group,
        one_group=asked.group is not None,
        every_class=asked.class_ == EVERY_CLASS,
        estimate=Estimate(),
        own_metric=own.get(metrics[metric].base_key),
    )


def judge(name: str, asked: GateSettings, report: Report, checks: Safeguards) -> Gate:
    """Return the judged gate. A gate over many groups or classes takes the outcome of the worst."""
    gate = as_asked(name, asked, report.settings, report.operating, checks.metrics)
    judged = list(_each_subject(gate, asked.class_, report, checks))
    subjects, worst = min(judged, key=lambda entry: _rank(entry[1], gate))
    outcomes = [outcome for _, outcome in judged]
    update = subjects[0]._asdict() | worst._asdict() | {"supported_limit": _supported_by_all(gate, outcomes)}
    if gate.is_between_groups and len(subjects) > 1:
        update["other_group"] = subjects[-1].group
    if (gate.slice is not None and not (gate.is_between_groups or gate.one_group)) or gate.every_class:
        update["statuses"] = dict(Counter(each.status for each in outcomes))
    # A total grows with the cases, so no number of them settles it.
    if worst.can_settle and not gate.definition.is_total:
        prospects = (gate.prospect(each.estimate) for each in outcomes if each.can_settle)
        growth = max(each.growth_to_settle if each else inf for each in prospects)
        # The cases are counted over the whole data, so that the groups of a slice keep their shares.
        update["more_cases"] = rounded_cases((report.candidate.overall["rows"].value or 0.0) * (growth - 1))
    return gate.model_copy(update=update)


def outcome_of(gate: Gate, found: Estimate, doubts: Doubts) -> Outcome:
    """Judge one figure. A doubt can withhold a pass, and never causes a failure."""
    status, is_open = gate.status_on(found), None in gate.ends_of(found) or found.note == _UNDEFINED_GROUP
    note = None if status == "fail" else (found.note if is_open else None) or doubts.about_gate
    if status == "pass" and note is None:
        missed = (reason for reason, each in doubts.at_worst if not gate.is_met_by(each.low, each.high))
        note = doubts.about_figure or next(missed, None)
    is_unearned = is_open or doubts.about_gate or doubts.about_figure or gate.basis == "estimate"
    supported = None if is_unearned else gate.strictest_limit([found, *(each for _, each in doubts.at_worst)])
    return Outcome("inconclusive" if note else status, found, note, supported)


def _supported_by_all(gate: Gate, judged: Sequence[Outcome | Gate]) -> float | None:
    limits = [each.supported_limit for each in judged if each.supported_limit is not None]
    if len(limits) < len(judged):
        return None
    return min(limits) if gate.needs_high and not gate.compares else max(limits)


def worst_of(judged: Sequence[Gate]) -> Gate:
    """Return the worst outcome of a gate that was judged once for each class or group."""

    def rank(gate: Gate) -> tuple[int, float]:
        value = gate.estimate.value
        return WORST_FIRST.index(gate.status), -float("inf") if value is None else gate.margin(value)

    worst = min(judged, key=rank)
    is_of_many = worst.every_class or (worst.slice is not None and not worst.one_group)
    statuses = dict(Counter(each.status for each in judged)) if is_of_many else {}
    return worst.model_copy(
        update={"statuses": statuses, "supported_limit": _supported_by_all(worst, judged)}
    )


def verdict_of(gates: Sequence[Gate]) -> Verdict:
    """Return the worst status of the blocking gates. With advisory gates alone, nothing was assessed."""
    statuses = {gate.status for gate in gates if gate.blocking}
    return next((status for status in WORST_FIRST if status in statuses), "not_assessed")


def figures_of(gate: Gate, class_name: str | None, report: Report) -> Iterator[_Figure]:
    """Yield each figure of the report that must meet the gate's limit."""
    return (_between_groups if gate.is_between_groups else _one_by_one)(gate, class_name, report)


def _each_subject(
    gate: Gate, class_name: str | None, report: Report, checks: Safeguards
) -> Iterator[tuple[list[Subject], Outcome]]:
    """Yield each outcome with its subject or, between groups, with every group that has the figure."""
    for subjects, found in figures_of(gate, class_name, report):
        yield list(subjects), outcome_of(gate, found, checks.doubts(gate, subjects, found))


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
    sign = -1 if gate.definition.better == "lower" else 1
    for groups in by_class.values():
        known = sorted(
            (each for each in groups if each[1].value is not None),
            key=lambda each: sign * (each[1].value or 0),
        )
        apart = furthest_apart(scale_of(gate), gate.definition, [found for _, found in known])
        if not known:
            apart = groups[0][1]
        elif len(known) < len(groups):
            apart = replace(apart, note=_UNDEFINED_GROUP)
        yield {subject: own for subjects, _ in known or groups for subject, own in subjects.items()}, apart


def _groups(gate: Gate, report: Report) -> Iterator[tuple[str | None, Results, Results]]:
    """Yield each group's name, the candidate's own results in it, and the results that the gate judges."""
    if gate.slice is None:
        whole = report.comparison.difference if gate.compares and report.comparison else report.candidate
        yield None, report.candidate, whole
    for band in report.bands if gate.of_bands else ():
        if gate.group in (None, band.name):
            yield band.name, band.as_flags, band.as_flags
    for group in next((one.groups for one in report.slices if one.name == gate.slice), ()):
        if gate.group in (None, group.name):
            yield group.name, group.candidate, (gate.compares and group.difference) or group.candidate


def _rank(entry: Outcome, gate: Gate) -> tuple[int, bool, float]:
    """Sort the worst outcome first: by status, then what more cases would not settle, then by margin."""
    margin = -float("inf") if entry.estimate.value is None else gate.margin(entry.estimate.value)
    return WORST_FIRST.index(entry.status), entry.can_settle, margin


def rounded_cases(more: float) -> int | None:
    """Round up to two significant digits. Return None for a number that no test could reach."""
    if not more < 1e12:
        return None
    two_digits: int = 10 ** max(floor(log10(max(more, 1))) - 1, 0)
    return max(ceil(more / two_digits), 1) * two_digits
