"""Gather the gates and findings that tell of one problem, and put the gravest problem first."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from reportgen.findings import about_model, all_findings
from reportgen.report.gates import Gate, worst_first
from reportgen.report.judgements import are_gaps_at_issue, by_consequence, is_graver_than, rests_on_too_few
from reportgen.report.model import Finding, Report

ErrorOf = Callable[[str], str]
"""Names the kind of error that a metric measures. Recall and the miss rate, for one, get the same name."""

GATHERED_ERRORS = (
    about_model.WEAK_GROUP.code,
    about_model.UNEQUAL_ERRORS.code,
    about_model.WEAK_SEGMENT.code,
)
_COLLAPSES = (about_model.FLAGS_NOTHING.code, about_model.FLAGS_EVERYTHING.code)
_LOSS = about_model.WORSE_THAN_CHAMPION.code


@dataclass
class Problem:
    gates: list[Gate] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    is_led_by_gate: bool = False
    subjects: list[Hashable] = field(default_factory=list)
    """What the problem is about, such as a group. It takes in all else that is about the same."""


def problems_of(report: Report, gates: Sequence[Gate], error_of: ErrorOf) -> list[Problem]:
    """Return the problems that the report's warnings, and those of `gates` that are not met, point to."""
    problems: list[Problem] = []
    for sign in _gravest_first(report, gates):
        is_gate = isinstance(sign, Gate)
        subjects = list(
            _of_gate(sign, report, error_of)
            if isinstance(sign, Gate)
            else _of_finding(sign, report, error_of)
        )
        problem = next((each for subject in subjects for each in problems if subject in each.subjects), None)
        # Only a problem's first signs widen it, or a chain of likenesses would join all problems into one.
        if problem is None:
            problems.append(problem := Problem(is_led_by_gate=is_gate, subjects=subjects))
        elif not (is_gate or problem.findings):
            problem.subjects += subjects
        if isinstance(sign, Gate):
            problem.gates.append(sign)
        else:
            problem.findings.append(sign)
    return problems


def _gravest_first(report: Report, gates: Iterable[Gate]) -> list[Gate | Finding]:
    """Put what spoils every figure first, then the required gates, and advisory ones among the warnings."""
    # A loss in a group comes before one over all cases, which it may explain.
    warnings = sorted(_warnings(report), key=lambda each: each.code == _LOSS and "group" not in each.values)
    findings = [each for alike in by_consequence(warnings) for each in alike]
    unmet = [gate for gate in worst_first(gates) if gate.status != "pass"]
    first = [each for each in findings if each.severity == "critical" or _is_collapse(each, report)]
    rest = [each for each in findings if each not in first]
    return [
        *first,
        *(gate for gate in unmet if gate.blocking),
        *(each for each in rest if is_graver_than(each, about_model.WEAK_GROUP.code)),
        *(gate for gate in unmet if not gate.blocking and gate.status == "fail"),
        *(each for each in rest if not is_graver_than(each, about_model.WEAK_GROUP.code)),
    ]


def _warnings(report: Report) -> Iterator[Finding]:
    """Yield the findings that may be risks."""
    findings = [each for each in all_findings(report) if each.severity != "note"]
    at_issue = {one.name for one in report.slices if are_gaps_at_issue(one, report)}
    paired = {
        _group(each) for each in findings if "other" in each.values and each.values["slice"] in at_issue
    }
    is_accuracy_gated = any(gate.metric in ("accuracy", "error_rate") for gate in report.gates)
    for finding in findings:
        if finding.code == about_model.ACCURACY_MISLEADING.code and not is_accuracy_gated:
            continue
        # Where the settings ask about the gaps between groups, a group is set against one other group.
        if finding.code != about_model.WEAK_GROUP.code or _group(finding) not in paired:
            yield finding


def _is_collapse(finding: Finding, report: Report) -> bool:
    return finding.code in _COLLAPSES and finding.values.get("threshold") == report.operating


def _group(finding: Finding) -> Hashable:
    return "group", finding.values.get("slice"), finding.values.get("group")


def _of_gate(gate: Gate, report: Report, error_of: ErrorOf) -> Iterator[Hashable]:
    if gate.slice is not None:
        # A gate that rests on too few cases shows no figure, so it cannot stand for a finding on the group.
        if not rests_on_too_few(report, gate):
            yield "group", gate.slice, gate.group
    elif gate.compares and not gate.against:
        yield _LOSS
    elif gate.class_name is None and not gate.dataset and gate.threshold in (None, report.operating):
        yield "everywhere", error_of(gate.metric)
    # A gate that a finding leaves open has that finding's code as its note.
    if gate.note:
        yield about_model.TUNED_ON_TEST.code if gate.note == "tuned-on-test" else gate.note


def _of_finding(finding: Finding, report: Report, error_of: ErrorOf) -> Iterator[Hashable]:
    """Yield what a finding is about, the closest likeness first."""
    code, error = finding.code, error_of(str(finding.values.get("metric", "")))
    if "group" in finding.values:
        yield _group(finding)
    elif code == about_model.WEAK_SEGMENT.code:
        yield from (("group", *each) for each in groups_around(str(finding.values["segment"]), report))
    elif code == _LOSS:
        yield from (("everywhere", error), _LOSS, (_LOSS, "in groups"))
    elif _is_collapse(finding, report):
        yield "everywhere", error_of("fnr" if code == about_model.FLAGS_NOTHING.code else "fpr")
        yield from (_LOSS, about_model.COSTS_MORE_THAN_NOTHING.code, about_model.ACCURACY_MISLEADING.code)
    if code in GATHERED_ERRORS:
        yield "gathered", error
    else:
        yield (code, "in groups") if "group" in finding.values else code


def groups_around(segment: str, report: Report) -> Iterator[tuple[str, str]]:
    """Yield the slice and the name of each group that holds the whole of a segment."""
    conditions = next((each.conditions for each in report.segments if each.name == segment), ())
    for name, asked in report.settings.slices.items():
        for condition in conditions:
            if (group := condition.removeprefix(f"{asked.column} = ")) != condition:
                yield name, group
