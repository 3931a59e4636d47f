"""The verdict and each section's conclusion in plain text, for page 1, the mail and the terminal."""

from dataclasses import dataclass

from reportgen.rendering.words.gate_text import gate_text
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Contrast
from reportgen.report.gates import Gate, worst_first
from reportgen.report.judgements import against_champion, rests_on_too_few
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
    answer: str
    """One sentence that says how many criteria are met."""
    detail: str
    reason: str
    """The answer and the detail together, for a reader who has no table of criteria."""
    outcome: str


def summary_of(words: Wording, outcome: str | None = None) -> Summary:
    answer, detail = _answer(words), _detail(words)
    verdict = words.say(VERDICT_WORDS[words.report.verdict])
    reason = words.sentences(answer, detail, _advisory_shortfall(words))
    return Summary(verdict, answer, detail, reason, outcome or words.task.outcome(words))


def _answer(words: Wording) -> str:
    report, say = words.report, words.say
    if not (total := sum(gate.blocking for gate in report.gates)):
        if report.gates:
            return say("Every criterion is advisory, so this report neither passes nor fails the model.")
        return say("No criteria were set, so this report describes the model but does not judge it.")
    alike = sum(gate.blocking and gate.status == report.verdict for gate in report.gates)
    if report.verdict == "fail":
        return words.say_counted(
            "The model fails its one required criterion.",
            "The model fails {alike:count} of {n:count} required criteria.",
            total,
            alike=alike,
        )
    if report.verdict == "inconclusive":
        return words.say_counted(
            "This test cannot tell whether the one required criterion is met.",
            "This test cannot decide {alike:count} of {n:count} required criteria.",
            total,
            alike=alike,
        )
    if total == 2:
        return say("The model meets both required criteria.")
    return words.say_counted(
        "The model meets its one required criterion.",
        "The model meets all {n:count} required criteria.",
        total,
    )


def _detail(words: Wording) -> str:
    """Say what stands in the way of a pass or, if the model passes, what qualifies that."""
    gates = worst_first(words.report.gates)
    if words.report.verdict in ("fail", "inconclusive"):
        return _shortfall(gates[0], words)
    on_estimate = any(gate.blocking and gate.basis == "estimate" for gate in gates)
    luck = words.say("At least one was judged on the result alone, which may be luck.")
    return words.sentences(
        luck if on_estimate else "", _advisory([gate for gate in gates if not gate.blocking], words)
    )


def _advisory(gates: list[Gate], words: Wording) -> str:
    statuses = [gate.status for gate in gates]
    if failed := [gate_text(gate, words) for gate in gates if gate.status == "fail"]:
        said = words.say_counted(
            "It fails one advisory criterion.", "It fails {n:count} advisory criteria.", len(failed)
        )
        where = [
            words.say("“{name}”", name=name) for name in dict.fromkeys(each.worst for each in failed) if name
        ]
        weakest = words.say("It falls short for {groups}.", groups=words.language.listed(where[:3]))
        return words.sentences(said, weakest if where else "")
    if open_ := statuses.count("inconclusive"):
        return words.say_counted(
            "One advisory criterion is inconclusive.", "{n:count} advisory criteria are inconclusive.", open_
        )
    return ""


def _advisory_shortfall(words: Wording) -> str:
    failed = [gate for gate in words.report.gates if gate.status == "fail"]
    return _shortfall(failed[0], words) if failed and words.report.verdict in ("pass", "not_assessed") else ""


def _shortfall(gate: Gate, words: Wording) -> str:
    say, text = words.say, gate_text(gate, words)
    asked = {"measure": text.plain_measure, "requirement": text.requirement}
    if gate.estimate.value is None or rests_on_too_few(words.report, gate):
        why = text.reason or say("A group has too few cases to judge.")
        return words.sentences(say("{measure} must be {requirement}.", **asked), why, text.remedy)
    result = (
        say("{result} for “{name}”", result=text.plain_result, name=text.worst)
        if text.worst
        else text.plain_result
    )
    stated = say("{measure} must be {requirement}; the result is {result}.", **asked, result=result)
    if gate.status == "fail":
        return stated
    close = say(
        "That is too close to call: the true figure could be anywhere from {interval}.",
        interval=text.interval,
    )
    return words.sentences(stated, text.reason or close, text.remedy)


_CHANGE_SENTENCES = {
    "better": _("That is a clear improvement."),
    "worse": _("That is clearly worse."),
    "unclear": _("A difference of that size could be luck."),
}
_CALIBRATION_SENTENCES = {
    "calibrated": _("The model's scores can be read as chances."),
    "overstates": _("The model's scores overstate the chances."),
    "understates": _("The model's scores understate the chances."),
    "mixed": _("The model's scores overstate some chances and understate others."),
    "unclear": _("There are too few cases to tell whether the scores can be read as chances."),
}


def beside_champion(measure: str, key: str, ours: float | None, theirs: float | None, words: Wording) -> str:
    new, old = words.figure(key, ours), words.figure(key, theirs)
    return words.say(
        "{measure}: {new}, against {old} for the current model.", measure=measure, new=new, old=old
    )


def champion_conclusion(words: Wording) -> str:
    if lead := words.task.champion_lead(words):
        return lead
    for key in words.task.champion_metrics:
        if contrast := against_champion(words.report, key, words.report.operating):
            stated = beside_champion(words.plain_name(key), key, contrast.ours, contrast.theirs, words)
            return with_reading(stated, contrast, words)
    return ""


def with_reading(stated: str, contrast: Contrast, words: Wording) -> str:
    return words.sentences(stated, words.say(_CHANGE_SENTENCES[contrast.reading]))


def calibration_conclusion(words: Wording) -> str:
    if (calibration := words.report.calibration) is None:
        return ""
    example = calibration.bins[calibration.example]
    conclusion = words.say(_CALIBRATION_SENTENCES[calibration.conclusion])
    if calibration.conclusion == "unclear" or example.observed.value is None:
        return conclusion
    return words.sentences(
        conclusion,
        words.say(
            "Where it gave a chance of {expected}, that came true {observed} of the time.",
            expected=words.share(example.expected, 0),
            observed=words.share(example.observed.value, 0),
        ),
    )
