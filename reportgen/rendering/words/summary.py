"""The verdict and each section's conclusion in plain text, for page 1, the mail and the terminal."""

from dataclasses import dataclass

from reportgen.rendering.words.finding_text import beside_champion
from reportgen.rendering.words.gate_text import gate_text, shortfall
from reportgen.rendering.words.risks import Risk, risks
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Contrast
from reportgen.report.gates import Gate, worst_first
from reportgen.report.judgements import against_champion, assumed_threshold, is_evaluation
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
    """The answer and all that qualifies it, such as the main risk, for a reader who has no page 1."""
    outcome: str


def summary_of(words: Wording, outcome: str | None = None) -> Summary:
    report, main, answer = words.report, risks(words).main, _answer(words)
    told = main.gates if main else ()
    untold = _shortfall_unless_told(words, main)
    detail = _qualifications(words, [gate for gate in report.gates if gate not in told])
    if report.kind == "signoff" or report.verdict in ("pass", "not_assessed"):
        reason = words.sentences(answer, detail, untold, _main_risk(main, words), remedy(words))
    else:
        # A recheck has no main risk beside its answer, so the gate that stands in the way goes there.
        detail = words.sentences(untold, remedy(words))
        reason = words.sentences(answer, detail)
    verdict = words.say(VERDICT_WORDS[report.verdict])
    return Summary(verdict, answer, detail, reason, outcome or words.task.outcome(words))


def remedy(words: Wording) -> str:
    """Say what would settle an inconclusive verdict."""
    is_open = words.report.verdict == "inconclusive" and words.report.gates
    return gate_text(worst_first(words.report.gates)[0], words).remedy if is_open else ""


def assumption(words: Wording) -> str:
    """Say so if the figures rest on a threshold that nobody chose."""
    if (value := assumed_threshold(words.report)) is None:
        return ""
    return words.say("No threshold was given, so {value} was assumed.", value=words.score(value))


def _main_risk(risk: Risk | None, words: Wording) -> str:
    if risk is None:
        return ""
    said = words.sentences(words.with_full_stop(risk.title), risk.sentence)
    return words.say("{role}: {decision}", role=words.say("Main risk"), decision=said)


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


def _qualifications(words: Wording, gates: list[Gate]) -> str:
    """Say what qualifies a pass, or what a report without criteria assumed and what comes next."""
    if is_evaluation(words.report):
        step = words.say("Next step: agree on what the model must achieve, and set that as criteria.")
        return words.sentences(assumption(words), step)
    if words.report.verdict in ("fail", "inconclusive"):
        return ""
    on_estimate = any(gate.blocking and gate.basis == "estimate" for gate in gates)
    luck = words.say("At least one was judged on the result alone, which may be luck.")
    return words.sentences(luck if on_estimate else "", _advisory(gates, words))


def _advisory(untold: list[Gate], words: Wording) -> str:
    """Count the advisory criteria that are not met, unless the main risk tells of the only one."""
    statuses = [gate.status for gate in words.report.gates if not gate.blocking]
    if any(gate.status == "fail" for gate in untold):
        return words.say_counted(
            "It fails one advisory criterion.",
            "It fails {n:count} advisory criteria.",
            statuses.count("fail"),
        )
    if open_ := statuses.count("inconclusive"):
        return words.say_counted(
            "One advisory criterion is inconclusive.", "{n:count} advisory criteria are inconclusive.", open_
        )
    return ""


def _shortfall_unless_told(words: Wording, main: Risk | None) -> str:
    """Word the gate that decides the verdict, or else a failed advisory one, unless the main risk does."""
    unmet = (
        gate
        for gate in worst_first(words.report.gates)
        if gate.status == "fail" or (gate.blocking and gate.status == "inconclusive")
    )
    gate = next(unmet, None)
    return "" if gate is None or (main and gate in main.gates) else shortfall(gate, words)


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
