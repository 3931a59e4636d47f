"""Findings, worded anew in the document's language."""

from dataclasses import dataclass

from reportgen.findings import KINDS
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


def finding_text(finding: Finding, words: Wording, name_width: int) -> FindingText:
    if (kind := KINDS.get(finding.code)) is None:
        # From a later reportgen, which knows more kinds.
        return FindingText(finding.code, finding.severity, "", shortened(finding.message, 400))
    values = {
        key: short_name(value, name_width) if isinstance(value, str) else value
        for key, value in finding.values.items()
    }
    return FindingText(
        finding.code, finding.severity, words.say(kind.title), words.say(kind.sentence, **values)
    )


def headline_findings(words: Wording) -> tuple[list[FindingText], int]:
    """One of each kind before a second of any; and how many do not fit."""
    serious = [finding for finding in words.report.findings if finding.severity != "note"]
    firsts = list({finding.code: None for finding in serious})[:_MOST_FINDINGS]
    shown = [next(finding for finding in serious if finding.code == code) for code in firsts]
    return [finding_text(finding, words, 32) for finding in shown], len(serious) - len(shown)
