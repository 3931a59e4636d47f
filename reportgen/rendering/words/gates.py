"""A gate in words, with enough digits that no figure seems to contradict its status."""

from dataclasses import dataclass
from math import ceil, floor, isclose, log10

from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording, exact_decimals
from reportgen.report.figures import REMEDIES
from reportgen.report.gates import Gate, Status
from reportgen.resources import translatable as _
from reportgen.stats.catalogue import split_key
from reportgen.stats.rounding import ROUNDING

STATUS_WORDS = {"pass": _("Met"), "fail": _("Not met"), "inconclusive": _("Inconclusive")}


@dataclass(frozen=True)
class GateText:
    name: str
    status: Status
    status_word: str
    measure: str
    plain_measure: str
    requirement: str
    result: str
    plain_result: str
    interval: str
    worst: str
    """The group or class that the result is from."""
    blocking: bool
    reason: str
    """Why the gate is inconclusive, when more than a wide interval is the cause."""
    remedy: str
    """What would settle an inconclusive gate."""


def gate_text(gate: Gate, words: Wording) -> GateText:
    decimals = _telling_decimals(gate, words)
    signed = gate.compares
    show = words.difference if signed else words.figure
    worst = [name for name in (gate.group, gate.class_name if gate.every_class else None) if name is not None]
    return GateText(
        name=short_name(gate.name),
        status=gate.status,
        status_word=words.say(STATUS_WORDS[gate.status]),
        measure=_with_scope(words.metric(gate.metric), gate, words),
        plain_measure=_with_scope(words.plain_name(gate.metric), gate, words),
        requirement=_requirement(gate, words),
        result=show(gate.metric, gate.estimate.value, decimals),
        plain_result=_plain_result(gate, decimals, words),
        interval=words.interval(gate.metric, gate.estimate, decimals, signed=signed),
        worst=" / ".join(short_name(name, 28) for name in worst),
        blocking=gate.blocking,
        reason=_reason(gate, words),
        remedy=_remedy(gate, words),
    )


def _reason(gate: Gate, words: Wording) -> str:
    if gate.estimate.value is None:
        why = words.note(gate.note or gate.estimate.note or "no-threshold")
        return words.say("It cannot be measured, because {why}.", why=why)
    return (
        words.say("The test cannot settle it, because {why}.", why=words.note(gate.note)) if gate.note else ""
    )


def _remedy(gate: Gate, words: Wording) -> str:
    if gate.status == "inconclusive" and (remedy := REMEDIES.get(gate.note or gate.estimate.note or "")):
        return words.say("To settle it: {remedy}", remedy=words.say(remedy))
    if not gate.more_cases:
        return ""
    sentence = _("About {more:count} more test cases would decide it, if the result holds.")
    return words.say(sentence, more=gate.more_cases)


def _with_scope(measure: str, gate: Gate, words: Wording) -> str:
    say = words.say
    if gate.every_class:
        measure = say(words.task.in_every_class, measure=measure)
    elif gate.class_name is not None:
        measure = say(words.task.in_one_class, measure=measure, name=short_name(gate.class_name, 28))
    if gate.slice is not None:
        measure = say("{measure} in every “{name}” group", measure=measure, name=short_name(gate.slice, 28))
    if gate.threshold not in (None, words.report.operating):
        name = words.threshold(gate.threshold or "")
        measure = say("{measure}, at the separate threshold “{name}”", measure=measure, name=name)
    return measure


def _requirement(gate: Gate, words: Wording) -> str:
    decimals = exact_decimals(gate.metric, gate.limit)
    if gate.requirement == "at_least":
        return words.say("at least {limit}", limit=words.figure(gate.metric, gate.limit, decimals))
    if gate.requirement == "at_most":
        return words.say("at most {limit}", limit=words.figure(gate.metric, gate.limit, decimals))
    if not gate.limit:
        return words.say("no worse than the current model")
    limit = words.distance(gate.metric, gate.limit, decimals)
    return words.say("at most {limit} worse than the current model", limit=limit)


def _telling_decimals(gate: Gate, words: Wording) -> int:
    """Enough decimals that rounding, which moves a figure by half a unit at most, cannot reach the limit."""
    scale = 100 if split_key(gate.metric)[0].unit == "share" else 1
    limit, estimate = gate.boundary, gate.estimate
    decimals = words.usual_decimals(gate.metric)
    if split_key(gate.metric)[0].unit == "money" and 0 < abs(estimate.value or 0) < 100:
        decimals = max(2, 2 - floor(log10(abs(estimate.value or 1))))
    for figure in (estimate.value, estimate.low, estimate.high):
        if figure is None:
            continue
        if isclose(figure, limit, rel_tol=ROUNDING) or words.is_nil(gate.metric, figure - limit):
            decimals = max(decimals, exact_decimals(gate.metric, limit))
        else:
            decimals = max(decimals, ceil(-log10(1.99 * scale * abs(figure - limit))))
    return decimals


def _plain_result(gate: Gate, decimals: int, words: Wording) -> str:
    """A difference reads as "better" or "worse", whichever way its metric points."""
    value = gate.estimate.value
    if not gate.compares or value is None:
        return words.figure(gate.metric, value, decimals)
    if words.is_nil(gate.metric, value):
        return words.say("no change")
    amount = words.distance(gate.metric, abs(value), decimals)
    if (value > 0) == gate.needs_high:
        return words.say("{amount} better", amount=amount)
    return words.say("{amount} worse", amount=amount)
