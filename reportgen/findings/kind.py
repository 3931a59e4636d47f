"""A kind of finding: its stable code and its wording."""

from collections.abc import Container
from dataclasses import dataclass, replace

from reportgen.language import Language
from reportgen.report.model import Finding, Severity
from reportgen.stats.metrics.metric_kinds import Metric


@dataclass(frozen=True)
class Kind:
    code: str
    severity: Severity
    """A critical finding or a warning can reach page 1. A note stays in the audit section."""
    title: str
    sentence: str
    """The sentence for a reader with no statistics. Stored reports use it, so it may gain no placeholder."""
    variant: tuple[str, "Kind"] | None = None
    """The name of a value, and the wording and severity to use for findings that have that value."""

    def or_with(
        self, value: str, *, sentence: str, title: str | None = None, severity: Severity | None = None
    ) -> "Kind":
        other = replace(
            self, sentence=sentence, title=title or self.title, severity=severity or self.severity
        )
        return replace(self, variant=(value, other))

    def worded_for(self, values: Container[str]) -> "Kind":
        return self.variant[1] if self.variant and self.variant[0] in values else self

    def __call__(self, **values: int | float | str | Metric) -> Finding:
        """Return a finding of this kind. A Metric is worded by its label and stored by its key."""
        worded = self.worded_for(values)
        message = Language().say(worded.sentence, **values)
        stored = {name: each.key if isinstance(each, Metric) else each for name, each in values.items()}
        return Finding(code=self.code, severity=worded.severity, message=message, values=stored)
