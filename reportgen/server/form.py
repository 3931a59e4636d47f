"""The answer form's fields, as they were typed."""

from dataclasses import dataclass, fields, replace
from typing import Self, cast
from urllib.parse import parse_qs

from reportgen.approval.answer import Answer
from reportgen.approval.clock import has_lapsed
from reportgen.report.signoff import Decision, SignOff


@dataclass(frozen=True)
class Form:
    name: str = ""
    decision: str = ""
    note: str = ""
    conditions: str | None = ""
    """One to a line. None if the field was not sent at all."""
    review_by: str = ""
    override: str = ""

    @classmethod
    def posted(cls, body: bytes) -> Self:
        """A field that comes twice is joined, so that two decisions count as none."""
        given = parse_qs(body.decode(errors="replace"), keep_blank_values=True)
        form = cls(*("\n".join(given.get(each.name, ())).replace("\r\n", "\n") for each in fields(cls)))
        return form if "conditions" in given else replace(form, conditions=None)

    @classmethod
    def after(cls, given: SignOff, *, on_this_report: bool) -> Self:
        """A new answer starts from the earlier conditions, so that none is dropped unseen, and no reason."""
        is_standing = on_this_report and not has_lapsed(given)
        review_by = "" if has_lapsed(given) else str(given.review_by or "")
        return cls(
            given.by, given.decision if is_standing else "", "", "\n".join(given.conditions), review_by
        )

    def answer(self, role: str) -> Answer:
        """It is checked when it is made into a record."""
        lines = (
            None
            if self.conditions is None
            else [each for each in self.conditions.splitlines() if each.strip()]
        )
        decision, review_by = cast(Decision, self.decision), self.review_by.strip() or None
        if decision == "reject":
            # The form may still hold the terms of an earlier approval, which must not stop a rejection.
            return Answer(self.name, role, decision, self.note)
        return Answer(self.name, role, decision, self.note, lines, review_by, self.override == "yes")
