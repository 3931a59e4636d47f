"""Findings, worded anew in the document's language."""

from dataclasses import dataclass

from reportgen.findings import KINDS
from reportgen.rendering.gates import plain_name
from reportgen.rendering.text import short_name, shortened
from reportgen.rendering.wording import Wording
from reportgen.report import Finding, Severity

_MOST_FINDINGS = 3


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
            values[name] = plain_name(str(value), words)
        elif isinstance(value, str):
            values[name] = short_name(value, 48 if plain else 300)
    said = words.language.format(sentence, **values)
    return FindingText(finding.code, finding.severity, words.say(kind.title), said)


def headline_findings(words: Wording) -> tuple[list[FindingText], int]:
    """One of each kind before a second of any; and how many do not fit."""
    serious = [finding for finding in words.report.findings if finding.severity != "note"]
    firsts = list({finding.code: None for finding in serious})[:_MOST_FINDINGS]
    shown = [next(finding for finding in serious if finding.code == code) for code in firsts]
    return [finding_text(finding, words, plain=True) for finding in shown], len(serious) - len(shown)
