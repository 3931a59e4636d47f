"""A kind of finding: its stable code and its wording."""

from dataclasses import dataclass

from reportgen.language import Language
from reportgen.report.model import Finding, Severity


@dataclass(frozen=True)
class Kind:
    code: str
    severity: Severity
    """Critical and warning can reach page 1; a note stays in the audit section."""
    title: str
    sentence: str
    """For a reader with no statistics. Stored reports are worded from it, so it may gain no placeholder."""

    def __call__(self, **values: int | float | str) -> Finding:
        message = Language().say(self.sentence, **values)
        return Finding(code=self.code, severity=self.severity, message=message, values=values)
