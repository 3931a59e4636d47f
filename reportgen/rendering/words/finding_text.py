"""The findings of a report, worded from their codes and values in the document's language."""

from dataclasses import dataclass, replace

from reportgen.findings import KINDS, all_findings
from reportgen.findings.about_model import UNEQUAL_ERRORS, WEAK_GROUP, WORSE_THAN_CHAMPION
from reportgen.rendering.words.summary import beside_champion
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import by_consequence
from reportgen.report.model import Finding, Severity

_MOST_RISKS = 3
_MOST_NAMED = 4
_ABOUT_WEAK_GROUPS = (UNEQUAL_ERRORS.code, WEAK_GROUP.code)


@dataclass(frozen=True)
class FindingText:
    code: str
    severity: Severity
    title: str
    sentence: str


def finding_text(finding: Finding, words: Wording, *, plain: bool = False) -> FindingText:
    """Word a finding. `plain` is for page 1, where names are shorter and metrics go by everyday words."""
    if (kind := KINDS.get(finding.code)) is None:
        # A later release wrote this kind of finding, so its stored English message is all that there is.
        return FindingText(finding.code, finding.severity, "", shortened(finding.message, 400))
    worded = kind.worded_for(finding.values)
    said = _in_everyday_words(finding, words, plain=plain) or _filled(
        worded.sentence, finding, words, plain=plain
    )
    return FindingText(finding.code, finding.severity, words.say(worded.title), said)


def risks(words: Wording) -> tuple[list[FindingText], str]:
    """Return the gravest risks, and a sentence that names the others, so that no warning goes unseen."""
    kinds = by_consequence(finding for finding in all_findings(words.report) if finding.severity != "note")
    # Two kinds of finding are about the same groups, so they share a place and leave room for another risk.
    if len(weak := [alike for alike in kinds if alike[0].code in _ABOUT_WEAK_GROUPS]) == 2:
        kinds.remove(weak[1])
        weak[0].extend(weak[1])
    shown = [_risk(alike, words) for alike in kinds[:_MOST_RISKS]]
    others = [finding_text(alike[0], words) for alike in kinds[_MOST_RISKS:]]
    named = [words.with_full_stop(text.title) or shortened(text.sentence, 120) for text in others]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = [
            words.say("See Findings for {more:count} more.", more=len(named) - _MOST_NAMED)
        ]
    return shown, words.say("Also: {risks}", risks=words.sentences(*named)) if named else ""


def _filled(sentence: str, finding: Finding, words: Wording, *, plain: bool) -> str:
    """Fill in a finding's sentence, with its figures formatted in the unit of the metric that it is about."""
    sentence, values = words.language.translations.gettext(sentence), dict(finding.values)
    for name, value in finding.values.items():
        if f"{{{name}:metric}}" in sentence:
            sentence = sentence.replace(f"{{{name}:metric}}", f"{{{name}}}")
            values[name] = (words.plain_name if plain else words.metric)(str(value))
        elif isinstance(value, str):
            values[name] = short_name(value, 48 if plain else 300)
        elif "metric" in values and f"{{{name}:number}}" in sentence:
            sentence = sentence.replace(f"{{{name}:number}}", f"{{{name}}}")
            values[name] = words.figure(str(finding.values["metric"]), value)
    return words.language.format(sentence, **values)


def _in_everyday_words(finding: Finding, words: Wording, *, plain: bool) -> str:
    values, key = finding.values, str(finding.values.get("metric"))
    if finding.code == WORSE_THAN_CHAMPION.code:
        measure = words.plain_name(key) if plain else words.metric(key)
        if "group" in values:
            measure = words.say("{measure}, in {place}", measure=measure, place=_place(finding, words))
        return beside_champion(measure, key, float(values["value"]), float(values["champion"]), words)
    if finding.code != UNEQUAL_ERRORS.code or key not in words.task.unequal_errors:
        return ""
    value, rest, base = float(values["value"]), float(values["rest"]), 100
    while 0 < base * (rest or value) < 2.5:
        base *= 10
    return words.say(
        words.task.unequal_errors[key],
        cases=words.cases,
        positives=words.positives,
        place=_place(finding, words),
        other=short_name(str(values["other"]), 28),
        base=words.count(base),
        value=words.count(round(base * value)),
        rest=words.count(round(base * rest)),
    )


def _place(finding: Finding, words: Wording) -> str:
    return words.place(str(finding.values["slice"]), str(finding.values["group"]))


def _risk(alike: list[Finding], words: Wording) -> FindingText:
    text, others = finding_text(alike[0], words, plain=True), alike[1:]
    more = words.say("See Findings for {more:count} more.", more=len(others)) if others else ""
    if text.code in _ABOUT_WEAK_GROUPS:
        _first, *places = dict.fromkeys(_place(each, words) for each in alike)
        more = words.say("{more:count} more groups are under Findings.", more=len(places)) if places else ""
        if 0 < len(places) <= _MOST_NAMED:
            more = words.say("It is also weaker for {groups}.", groups=words.language.listed(places))
    return replace(text, sentence=words.sentences(text.sentence, more))
