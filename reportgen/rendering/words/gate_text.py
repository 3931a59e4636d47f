"""A gate in words, with enough digits that no figure seems to contradict its status."""

from dataclasses import dataclass
from math import ceil, floor, isclose, log10

from reportgen.findings.about_grades import GRADES_MISSING
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import REMEDIES, WITHHELD
from reportgen.report.gates import Gate, Status
from reportgen.report.judgements import rests_on_too_few
from reportgen.resources import translatable as _
from reportgen.stats.arrays import ROUNDING

STATUS_WORDS = {"pass": _("Met"), "fail": _("Not met"), "inconclusive": _("Inconclusive")}
_BETWEEN_GROUPS = {
    "max_gap": _("{measure}: the widest gap between “{name}” groups"),
    "min_ratio": _("{measure}: the lowest “{name}” group, as a share of the highest"),
}
_OF_A_BAND = {
    "precision": _("Share that are {positives}"),
    "flag_rate": _("Share of all {cases}"),
    "recall": _("Share of all {positives}"),
}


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
    supported: str
    """The strictest limit that an inconclusive gate would have met."""


def gate_text(gate: Gate, words: Wording) -> GateText:
    decimals = _decimals_clear_of_limit(gate, words)
    plain = words.plain_name(gate.metric)
    if gate.of_bands:
        plain = words.say(_OF_A_BAND[gate.metric], cases=words.cases, positives=words.positives)
    ends = [
        shown(gate, end, decimals, words)
        for end in (gate.estimate.low, gate.estimate.high)
        if end is not None
    ]
    interval = words.interval(gate.metric, gate.estimate, decimals, signed=gate.compares)
    if gate.is_between_groups and len(ends) == 2:
        interval = words.say("{low} to {high}", low=ends[0], high=ends[1])
    worst = [None if gate.one_group else gate.group, gate.class_name if gate.every_class else None]
    return GateText(
        name=short_name(gate.name),
        status=gate.status,
        status_word=words.say(STATUS_WORDS[gate.status]),
        measure=_with_scope(plain if gate.of_bands else words.metric(gate.metric), gate, words),
        plain_measure=_with_scope(plain, gate, words),
        requirement=_requirement(gate, words),
        result=shown(gate, gate.estimate.value, decimals, words),
        plain_result=_plain_result(gate, decimals, words),
        interval=interval,
        worst=" / ".join(short_name(name, 28) for name in worst if name is not None),
        blocking=gate.blocking,
        reason=_reason(gate, words),
        remedy=_remedy(gate, words),
        supported=_supported(gate, words),
    )


def shortfall(gate: Gate, words: Wording) -> str:
    """Say what a gate asks for, and why it is not met or not decided."""
    say, text = words.say, gate_text(gate, words)
    asked = {"measure": text.plain_measure, "requirement": text.requirement}
    if gate.estimate.value is None or rests_on_too_few(words.report, gate):
        why = text.reason or say("A group has too few cases to judge.")
        return words.sentences(say("{measure} must be {requirement}.", **asked), why)
    result = text.plain_result
    if text.worst:
        result = say("{result} for “{name}”", result=result, name=text.worst)
    required = _("{measure} must be {requirement}; the result is {result}.")
    advised = _("{measure} should be {requirement}; the result is {result}.")
    stated = say(required if gate.blocking else advised, **asked, result=result)
    if gate.status == "fail":
        return stated
    close = _("That is too close to call: the true figure could be anywhere from {interval}.")
    if gate.estimate.note == GRADES_MISSING.code:
        close = _("With some answers ungraded, the true figure could be anywhere from {interval}.")
    return words.sentences(stated, text.reason or say(close, interval=text.interval))


def unit_key(gate: Gate) -> str:
    """Return a metric that has the unit of the gate's figure. A ratio is shown as a share, as recall is."""
    return "recall" if gate.requirement == "min_ratio" else gate.metric


def shown(gate: Gate, value: float | None, decimals: int, words: Wording) -> str:
    if gate.requirement == "max_gap" and value is not None:
        return words.distance(gate.metric, value, decimals)
    return (words.difference if gate.compares else words.figure)(unit_key(gate), value, decimals)


def _reason(gate: Gate, words: Wording) -> str:
    if gate.note == WITHHELD:
        return words.say("The result would reveal a group of under ten cases, so only metrics.csv shows it.")
    if gate.estimate.value is None:
        why = words.note(gate.note or gate.estimate.note or "no-threshold")
        return words.say("It cannot be measured, because {why}.", why=why)
    return (
        words.say("The test cannot settle it, because {why}.", why=words.note(gate.note)) if gate.note else ""
    )


def _remedy(gate: Gate, words: Wording) -> str:
    if gate.status != "inconclusive":
        return ""
    if remedy := REMEDIES.get(gate.note or gate.estimate.note or ""):
        return words.say("To settle it: {remedy}", remedy=words.say(remedy))
    more = _("About {more:count} more test cases would decide it, if the result holds.")
    if any(each.key == gate.metric and each.check for each in words.report.grades):
        more = _(
            "About {more:count} more test cases would decide it, if the result holds and a person checks the "
            "same share of them."
        )
    return words.say(more, more=gate.more_cases) if gate.more_cases else ""


def _supported(gate: Gate, words: Wording) -> str:
    if gate.status != "inconclusive" or gate.supported_limit is None:
        return ""
    sentence = _("This test supports a limit of {requirement}.")
    return words.say(sentence, requirement=requirement_at(gate, gate.supported_limit, words))


def requirement_at(gate: Gate, limit: float, words: Wording) -> str:
    """Word the gate's requirement at another limit, which is rounded to the side on which it is met."""
    key = unit_key(gate)
    decimals = _decimals_clear_of_limit(gate, words) + 2 * (words.definition(key).unit == "share")
    lenient = floor if gate.needs_high and not gate.compares else ceil
    rounded = round(lenient(round(limit * 10**decimals, 6)) / 10**decimals, decimals)
    return _requirement(gate.model_copy(update={"limit": rounded}), words)


def _with_scope(measure: str, gate: Gate, words: Wording) -> str:
    say = words.say
    if gate.every_class:
        measure = say(words.task.in_every_class, measure=measure)
    elif gate.class_name is not None:
        measure = say(words.task.in_one_class, measure=measure, name=short_name(gate.class_name, 28))
    if gate.slice is not None:
        name, group = short_name(gate.slice, 28), short_name(gate.group or "", 28)
        measure = say(_scope_of_slice(gate), measure=measure, name=name, group=group)
    if gate.dataset:
        measure = say("{measure}, on “{name}”", measure=measure, name=short_name(gate.dataset, 28))
    if gate.against and not gate.compares:
        measure = say("{measure}, against “{name}”", measure=measure, name=short_name(gate.against, 28))
    if gate.threshold not in (None, words.report.operating):
        name = words.threshold(gate.threshold or "")
        measure = say("{measure}, at the separate threshold “{name}”", measure=measure, name=name)
    return measure


def _scope_of_slice(gate: Gate) -> str:
    if gate.of_bands:
        return _("{measure}, for the band “{group}”") if gate.one_group else _("{measure}, for every band")
    if gate.one_group:
        return _("{measure} for {name} “{group}”")
    return _BETWEEN_GROUPS.get(gate.requirement, _("{measure} in every “{name}” group"))


def _requirement(gate: Gate, words: Wording) -> str:
    decimals = words.exact_decimals(unit_key(gate), gate.limit)
    if not gate.compares:
        sentence = _("at least {limit}") if gate.needs_high else _("at most {limit}")
        return words.say(sentence, limit=shown(gate, gate.limit, decimals, words))
    limit = words.distance(gate.metric, gate.limit, decimals)
    if gate.against:
        sentence = (
            _("at most {limit} worse than on “{name}”") if gate.limit else _("no worse than on “{name}”")
        )
        return words.say(sentence, limit=limit, name=short_name(gate.against, 28))
    if words.report.recheck:
        sentence = _("at most {limit} worse than the replaced model")
        return words.say(sentence if gate.limit else _("no worse than the replaced model"), limit=limit)
    if not gate.limit:
        return words.say("no worse than the current model")
    return words.say("at most {limit} worse than the current model", limit=limit)


def _decimals_clear_of_limit(gate: Gate, words: Wording) -> int:
    """Return enough decimals that no figure is rounded onto or across the gate's limit."""
    key, limit, estimate = unit_key(gate), gate.boundary, gate.estimate
    scale, decimals = 100 if words.definition(key).unit == "share" else 1, words.usual_decimals(key)
    if words.definition(key).unit == "money" and 0 < abs(estimate.value or 0) < 100:
        decimals = max(2, 2 - floor(log10(abs(estimate.value or 1))))
    for figure in (estimate.value, estimate.low, estimate.high):
        if figure is None:
            continue
        if isclose(figure, limit, rel_tol=ROUNDING) or words.is_nil(key, figure - limit):
            decimals = max(decimals, words.exact_decimals(key, limit))
        else:
            decimals = max(decimals, ceil(-log10(1.99 * scale * abs(figure - limit))))
    return decimals


def _plain_result(gate: Gate, decimals: int, words: Wording) -> str:
    """Word a gate's result. A difference reads as "better" or "worse", whichever way its metric points."""
    value = gate.estimate.value
    if not gate.compares or value is None:
        return shown(gate, value, decimals, words)
    if words.is_nil(gate.metric, value):
        return words.say("no change")
    amount = words.distance(gate.metric, abs(value), decimals)
    if (value > 0) == gate.needs_high:
        return words.say("{amount} better", amount=amount)
    return words.say("{amount} worse", amount=amount)
