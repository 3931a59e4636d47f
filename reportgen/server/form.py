"""The answer form's fields, as they were typed."""

from dataclasses import dataclass, fields
from typing import Self, cast
from urllib.parse import parse_qs

from reportgen.approval.answer import Answer
from reportgen.report.signoff import Decision, SignOff


@dataclass(frozen=True)
class Form:
    name: str = ""
    decision: str = ""
    note: str = ""
    conditions: str = ""
    """One to a line."""
    review_by: str = ""
    override: str = ""

    @classmethod
    def posted(cls, body: bytes) -> Self:
        """A field that comes twice is joined, so that two decisions count as none."""
        given = parse_qs(body.decode(errors="replace"))
        return cls(*("\n".join(given.get(each.name, ())).replace("\r\n", "\n") for each in fields(cls)))

    @classmethod
    def showing(cls, given: SignOff) -> Self:
        """For a change of mind, which must not drop a condition unseen."""
        return cls(
            given.by,
            given.decision,
            given.note or "",
            "\n".join(given.conditions),
            str(given.review_by or ""),
        )

    def answer(self, role: str) -> Answer:
        """It is checked when it is made into a record."""
        conditions = [line for line in self.conditions.splitlines() if line.strip()]
        decision, review_by = cast(Decision, self.decision), self.review_by.strip() or None
        return Answer(self.name, role, decision, self.note, conditions, review_by, self.override == "yes")
