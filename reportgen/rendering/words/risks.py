"""The risks of page 1, the mail and the terminal. Each problem is told once, with one figure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from reportgen.findings.about_model import WORSE_THAN_CHAMPION
from reportgen.findings.problems import GATHERED_ERRORS, Problem, groups_around, problems_of
from reportgen.rendering.words.finding_text import (
    error_name,
    error_of,
    finding_text,
    in_words,
    place_of,
    remarks_on,
    where_errors_gather,
)
from reportgen.rendering.words.gate_text import shortfall
from reportgen.rendering.words.user_text import shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Severity
from reportgen.resources import translatable as _

_MOST_RISKS = 3
_MOST_NAMED = 4
_MOST_GROUPS = 2
_LEANS = {
    ("fail", True): _("It predicts too low"),
    ("fail", False): _("It predicts too high"),
    ("inconclusive", True): _("It may predict too low"),
    ("inconclusive", False): _("It may predict too high"),
}


@dataclass(frozen=True)
class Risk:
    severity: Severity
    title: str
    sentence: str
    gates: Sequence[Gate] = ()
    """The gates whose shortfall the sentence tells."""
    about: tuple[str, str] = ("", "")
    """The group and the error that the sentence is about, as far as it names them."""


@dataclass(frozen=True)
class Risks:
    main: Risk | None
    """The risk that stands beside the answer. Only a sign-off report has one."""
    further: Sequence[Risk]
    others: str
    """Sentences that name what there is no room for, so that no warning goes unseen."""


def risks(words: Wording) -> Risks:
    report = words.report
    has_main = report.kind == "signoff" and report.data.task is not None
    problems = problems_of(report, report.gates if has_main else (), partial(error_name, words=words))
    # The table of criteria shows every other gate, so only a finding makes a further risk.
    problems[1:] = [each for each in problems[1:] if each.findings]
    told = [_risk(each, problems, words) for each in problems[:_MOST_RISKS]]
    others = _others(problems, told, words)
    return Risks(told[0], told[1:], others) if has_main and told else Risks(None, told, others)


def _risk(problem: Problem, every: Sequence[Problem], words: Wording) -> Risk:
    is_main = problem is every[0]
    is_of_gate = is_main and _is_told_by_gate(problem, words)
    risk = _of_gate(problem, words) if is_of_gate else _of_finding(problem, words, is_main=is_main)
    place, told = risk.about
    there = {error for where, error in _gathered(every, words) if where == place and error != told}
    others = remarks_on([error for error in words.task.errors if error.key in there], words)
    besides = words.say("The same group also has {error}.", error=others) if others else ""
    return replace(risk, sentence=words.sentences(risk.sentence, besides))


def _of_finding(problem: Problem, words: Wording, *, is_main: bool) -> Risk:
    first, *later = problem.findings
    text = finding_text(first, words, plain=True)
    failed = [
        gate
        for gate in problem.gates
        if is_main
        and gate.status == "fail"
        and not gate.blocking
        and _is_same_error(gate.metric, first, words)
    ]
    # Further groups in which an error gathers are named after the risks, and so are not counted here.
    alike = [each for each in later if each.code == first.code and each.code not in GATHERED_ERRORS]
    is_also_overall = "group" in first.values and any("group" not in each.values for each in alike)
    sentence = words.sentences(
        text.sentence,
        words.say("That fails an advisory criterion.") if failed else "",
        words.say("Over all cases it also does worse than the current model.") if is_also_overall else "",
        words.say("See Findings for {more:count} more.", more=len(alike)) if alike else "",
    )
    return Risk(text.severity, text.title, sentence, failed[:1], _about(first, words))


def _is_told_by_gate(problem: Problem, words: Wording) -> bool:
    """Tell whether the gate gives the figure. An advisory one leaves that to a finding on its error."""
    if not problem.is_led_by_gate:
        return False
    gate, findings = problem.gates[0], problem.findings
    return gate.blocking or not (findings and _is_same_error(gate.metric, findings[0], words))


def _is_same_error(metric: str, finding: Finding, words: Wording) -> bool:
    return error_name(metric, words) == error_name(str(finding.values.get("metric", "")), words)


def _of_gate(problem: Problem, words: Wording) -> Risk:
    gate = problem.gates[0]
    severity: Severity = "critical" if gate.blocking and gate.status == "fail" else "warning"
    has_lost = not gate.compares and any(each.code == WORSE_THAN_CHAMPION.code for each in problem.findings)
    lost = words.say("It also loses ground against the current model.") if has_lost else ""
    about = words.place(gate.slice or "", gate.group or ""), error_name(gate.metric, words)
    return Risk(
        severity, _title_of(gate, words), words.sentences(shortfall(gate, words), lost), [gate], about
    )


def _title_of(gate: Gate, words: Wording) -> str:
    """Name the error that a gate limits. A gate on a gap or a change is clear only from its sentence."""
    if gate.compares or gate.is_between_groups or gate.of_bands or gate.estimate.value is None:
        return ""
    if gate.metric == "bias":
        return words.say(_LEANS[gate.status, gate.needs_high])
    error = error_of(gate.metric, words)
    if error is None or gate.needs_high != (gate.definition.better == "higher"):
        return ""
    title = error.too_much if gate.status == "fail" else error.maybe_too_much
    return in_words(title, error, words)


def _others(problems: Sequence[Problem], told: Sequence[Risk], words: Wording) -> str:
    left = (each.findings[0] for each in problems[len(told) :])
    texts = (finding_text(each, words) for each in left if each.code not in GATHERED_ERRORS)
    named = [words.with_full_stop(text.title) or shortened(text.sentence, 120) for text in texts]
    if more := len(named[_MOST_NAMED:]):
        named[_MOST_NAMED:] = [words.say("See Findings for {more:count} more.", more=more)]
    said_already = {risk.about[0] for risk in told}
    places = [(place, error) for place, error in _gathered(problems, words) if place not in said_already]
    groups, counted = where_errors_gather(places, words), ""
    if (total := len({place for place, _error in places})) > _MOST_GROUPS:
        groups, counted = "", words.say("{more:count} more groups are under Findings.", more=total)
    said = words.sentences(groups, *named)
    return words.sentences(words.say("Also: {risks}", risks=said) if said else "", counted)


def _gathered(problems: Sequence[Problem], words: Wording) -> list[tuple[str, str]]:
    findings = (finding for each in problems for finding in each.findings)
    return [_about(finding, words) for finding in findings if finding.code in GATHERED_ERRORS]


def _about(finding: Finding, words: Wording) -> tuple[str, str]:
    """Return the place and the error that a finding is about. A segment goes by a weak group around it."""
    values, error = finding.values, error_name(str(finding.values.get("metric", "")), words)
    if "segment" in values:
        weak = {(one.name, group.name) for one in words.report.slices for group in one.groups if group.weak}
        around = (each for each in groups_around(str(values["segment"]), words.report) if each in weak)
        if group := next(around, None):
            return words.place(*group), error
    return place_of(finding, words), error
