"""The sentences of page 1, in plain text. The mail and the terminal say them too."""

from dataclasses import dataclass

from reportgen.rendering.words.gates import gate_text
from reportgen.rendering.words.wording import Wording
from reportgen.report.gates import Gate, worst_first
from reportgen.resources import translatable as _

VERDICT_WORDS = {
    "pass": _("Criteria met"),
    "fail": _("Criteria not met"),
    "inconclusive": _("Inconclusive"),
    "not_assessed": _("Not assessed"),
}


@dataclass(frozen=True)
class Summary:
    verdict: str
    reason: str
    outcome: str


def summary_of(words: Wording) -> Summary:
    return Summary(words.say(VERDICT_WORDS[words.report.verdict]), _reason(words), words.task.outcome(words))


def _reason(words: Wording) -> str:
    report = words.report
    required = [gate for gate in worst_first(report.gates) if gate.blocking]
    if not required:
        if report.gates:
            return words.say(
                "Every criterion is advisory, so this report neither passes nor fails the model."
            )
        return words.say("No criteria were set, so this report describes the model but does not judge it.")
    total = len(required)
    alike = sum(gate.status == report.verdict for gate in required)
    if report.verdict == "pass":
        return words.sentences(
            words.say("The model meets both required criteria.")
            if total == 2
            else words.say_counted(
                "The model meets its one required criterion.",
                "The model meets all {n:count} required criteria.",
                total,
            ),
            _margin(required, words),
            _advisory(words),
        )
    if report.verdict == "fail":
        headline = words.say_counted(
            "The model fails its one required criterion.",
            "The model fails {alike:count} of {n:count} required criteria.",
            total,
            alike=alike,
        )
    else:
        headline = words.say_counted(
            "This test cannot tell whether the one required criterion is met.",
            "This test cannot decide {alike:count} of {n:count} required criteria.",
            total,
            alike=alike,
        )
    return words.sentences(headline, _shortfall(required[0], words))


def _margin(required: list[Gate], words: Wording) -> str:
    if all(gate.basis == "interval" for gate in required):
        return words.say("The test is large enough to be confident of that.")
    return words.say("At least one was judged on the result alone, which may be luck.")


def _advisory(words: Wording) -> str | None:
    advisory = [gate for gate in worst_first(words.report.gates) if not gate.blocking]
    statuses = [gate.status for gate in advisory]
    if failed := statuses.count("fail"):
        counted = words.say_counted(
            "It fails one advisory criterion.", "It fails {n:count} advisory criteria.", failed
        )
        return words.sentences(counted, _shortfall(advisory[0], words))
    if open_ := statuses.count("inconclusive"):
        return words.say_counted(
            "One advisory criterion is inconclusive.", "{n:count} advisory criteria are inconclusive.", open_
        )
    return None


def _shortfall(gate: Gate, words: Wording) -> str:
    say, text = words.say, gate_text(gate, words)
    if gate.estimate.value is None:
        why = words.note(gate.note or gate.estimate.note or "no-threshold")
        if text.worst:
            why = say("for “{name}”, {why}", name=text.worst, why=why)
        return say("{measure} cannot be measured: {why}.", measure=text.plain_measure, why=why)
    result = (
        say("{result} for “{name}”", result=text.plain_result, name=text.worst)
        if text.worst
        else text.plain_result
    )
    stated = say(
        "{measure} must be {requirement}; the result is {result}.",
        measure=text.plain_measure,
        requirement=text.requirement,
        result=result,
    )
    if gate.status == "fail":
        return stated
    if gate.note:
        return words.sentences(stated, say("That proves nothing, because {why}.", why=words.note(gate.note)))
    return words.sentences(
        stated,
        say(
            "That is too close to call: the true figure could be anywhere from {interval}.",
            interval=text.interval,
        ),
    )
