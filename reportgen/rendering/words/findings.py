"""Findings, worded anew in the document's language."""

from dataclasses import dataclass, replace

from reportgen.findings import KINDS
from reportgen.findings.about_model import WEAK_GROUP, WORSE_THAN_CHAMPION
from reportgen.rendering.words.conclusions import beside_champion
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import by_consequence, losses_to_champion
from reportgen.report.model import Finding, Report, Severity

_MOST_RISKS = 3
_MOST_NAMED = 4


@dataclass(frozen=True)
class FindingText:
    code: str
    severity: Severity
    title: str
    sentence: str


def finding_text(finding: Finding, words: Wording, *, plain: bool = False) -> FindingText:
    """`plain` is for page 1: short names, and metrics in everyday words."""
    if (kind := KINDS.get(finding.code)) is None:
        # From a later reportgen, which knows more kinds.
        return FindingText(finding.code, finding.severity, "", shortened(finding.message, 400))
    sentence = words.language.translations.gettext(kind.sentence)
    values = dict(finding.values)
    for name, value in finding.values.items():
        if plain and f"{{{name}:metric}}" in sentence:
            sentence = sentence.replace(f"{{{name}:metric}}", f"{{{name}}}")
            values[name] = words.plain_name(str(value))
        elif isinstance(value, str):
            values[name] = short_name(value, 48 if plain else 300)
    said = words.language.format(sentence, **values)
    if kind is WORSE_THAN_CHAMPION:
        said = _loss(finding, words, plain=plain)
    return FindingText(finding.code, finding.severity, words.say(kind.title), said)


def risks(words: Wording) -> tuple[list[FindingText], str]:
    """The gravest kinds, and a sentence that names the others: no one signs under an unseen warning."""
    kinds = by_consequence(finding for finding in all_findings(words.report) if finding.severity != "note")
    shown = [_risk(alike, words) for alike in kinds[:_MOST_RISKS]]
    others = [finding_text(alike[0], words) for alike in kinds[_MOST_RISKS:]]
    named = [
        words.say("{title}.", title=text.title) if text.title else shortened(text.sentence, 120)
        for text in others
    ]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = [
            words.say("{more:count} more are under Findings.", more=len(named) - _MOST_NAMED)
        ]
    return shown, words.say("Also: {risks}", risks=words.sentences(*named)) if named else ""


def all_findings(report: Report) -> list[Finding]:
    """Format 1 did not store a loss to the champion as a finding, though its figures show it."""
    if any(finding.code == WORSE_THAN_CHAMPION.code for finding in report.findings):
        return list(report.findings)
    return [
        *(
            WORSE_THAN_CHAMPION(metric=loss.metric, value=loss.ours or 0, champion=loss.theirs or 0)
            for loss in losses_to_champion(report)
        ),
        *report.findings,
    ]


def _risk(alike: list[Finding], words: Wording) -> FindingText:
    text, others = finding_text(alike[0], words, plain=True), alike[1:]
    if not others:
        return text
    more = words.say("{more:count} more are under Findings.", more=len(others))
    if text.code == WEAK_GROUP.code and len(others) <= _MOST_NAMED:
        places = (words.place(str(each.values["slice"]), str(each.values["group"])) for each in others)
        more = words.say(
            "It is also weaker for {groups}.", groups=words.language.listed(list(dict.fromkeys(places)))
        )
    return replace(text, sentence=words.sentences(text.sentence, more))


def _loss(finding: Finding, words: Wording, *, plain: bool) -> str:
    """In the metric's own unit, which the stored sentence cannot know."""
    key, values = str(finding.values["metric"]), finding.values
    measure = words.plain_name(key) if plain else words.metric(key)
    return beside_champion(measure, key, float(values["value"]), float(values["champion"]), words)
