"""The sentences of page 1, in plain text. The mail and the terminal say them too."""

from dataclasses import dataclass

from reportgen.language import Language
from reportgen.rendering.words.gates import gate_text
from reportgen.rendering.words.scaled_counts import Outcome, outcome
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.gates import Gate, worst_first
from reportgen.report.model import Report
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


def summary(report: Report, language: Language) -> Summary:
    words = Wording(report, language)
    return Summary(words.say(VERDICT_WORDS[report.verdict]), _reason(words), _outcome(words))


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


def _outcome(words: Wording) -> str:
    say = words.say
    if (counted := outcome(words)) is None:
        if words.operating:
            return say(
                "No threshold meets the rule “{name}”, so the report cannot say what the model would flag.",
                name=short_name(words.operating.name),
            )
        return say("No threshold is set, so the report can only say how well the model ranks the cases.")
    if counted.is_actual:
        of_all = say("Of the {base:count} {cases} tested", base=counted.base, cases=words.cases)
    else:
        of_all = say("Of every {base:count} {cases}", base=counted.base, cases=words.cases)
    if not words.report.multiclass:
        return _binary_outcome(of_all, counted, words)
    right, wrong = (words.language.number(count, counted.decimals) for count in counted.counts)
    return say(
        "{of_all}, the model puts {wrong} in the wrong class and {right} in the right one.",
        of_all=of_all,
        right=right,
        wrong=wrong,
    )


def _binary_outcome(of_all: str, counted: Outcome, words: Wording) -> str:
    def shown(count: float) -> str:
        return words.language.number(count, counted.decimals)

    tp, fp, fn, _tn = counted.counts
    flags = words.say("{of_all}, the model flags {flagged}.", of_all=of_all, flagged=shown(tp + fp))
    alarms = words.say_counted(
        "{alarms} false alarm", "{alarms} false alarms", 1 if shown(fp) == "1" else 2, alarms=shown(fp)
    )
    if not tp + fn:
        errors = words.say(
            "The data holds no {positives}, so that makes {alarms}.", positives=words.positives, alarms=alarms
        )
    else:
        errors = words.say(
            "It catches {caught} of the {total} {positives}, misses {missed} and raises {alarms}.",
            caught=shown(tp),
            total=shown(tp + fn),
            positives=words.positives,
            missed=shown(fn),
            alarms=alarms,
        )
    return words.sentences(flags, errors)
