"""Findings, worded anew in the document's language."""

from dataclasses import dataclass

from reportgen.findings import KINDS
from reportgen.findings.about_model import WEAK_GROUP
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.model import Finding, Severity

_MOST_FINDINGS = 3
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
    return FindingText(finding.code, finding.severity, words.say(kind.title), said)


def headline_findings(words: Wording) -> tuple[list[FindingText], str]:
    """The first of each kind, and a sentence that names the others: no one signs under an unseen warning."""
    serious = [finding for finding in words.report.findings if finding.severity != "note"]
    firsts = list({finding.code: None for finding in serious})[:_MOST_FINDINGS]
    shown = [next(finding for finding in serious if finding.code == code) for code in firsts]
    others = list(dict.fromkeys(_in_brief(finding, words) for finding in serious if finding not in shown))
    named = others[:_MOST_NAMED]
    if len(others) > len(named):
        named.append(
            words.say("Further cautions in the full report: {more:count}.", more=len(others) - len(named))
        )
    return [finding_text(finding, words, plain=True) for finding in shown], words.sentences(*named)


def _in_brief(finding: Finding, words: Wording) -> str:
    if finding.code == WEAK_GROUP.code:
        slice_, group = (short_name(str(finding.values[key]), 28) for key in ("slice", "group"))
        return words.say("Also weaker for {slice} “{group}”.", slice=slice_, group=group)
    text = finding_text(finding, words)
    return words.say("{title}.", title=text.title) if text.title else shortened(text.sentence, 120)
