"""All that bears on one report's approval."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import Self

from reportgen.bundle.verified import Bundle
from reportgen.report.signoff import Required, SignOff, SignOffState, review_date, signoff_state, yet_to_sign


@dataclass(frozen=True)
class Decisions:
    signoffs: tuple[SignOff, ...] = ()
    """The report's own, oldest first, then the rejections that stand from other reports."""
    required: Required = field(default_factory=Required)

    @classmethod
    def within(cls, bundle: Bundle) -> Self:
        """As far as one copy can tell."""
        return cls(bundle.signoffs, Required.by(bundle.report.settings))

    @property
    def state(self) -> SignOffState:
        return signoff_state(self.signoffs, self.required)

    @property
    def waiting(self) -> list[str]:
        return yet_to_sign(self.signoffs, self.required)

    @property
    def is_overdue(self) -> bool:
        return (review_date(self.signoffs) or date.max) < today()


def today() -> date:
    return datetime.now(UTC).date()


def now_after(earlier: Iterable[datetime]) -> datetime:
    """Records are put in order by their time, so a slow clock must not date one before those it answers."""
    return max([datetime.now(UTC), *(moment + timedelta(microseconds=1) for moment in earlier)])
