"""The day on which approvals are judged, and the time that a new record gets."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from reportgen.report.signoff import Decisions, SignOff, approvals


def today() -> date:
    return datetime.now(UTC).date()


def now_after(earlier: Iterable[datetime]) -> datetime:
    """Records are put in order by their time, so a slow clock must not date one before those it answers."""
    return max([datetime.now(UTC), *(moment + timedelta(microseconds=1) for moment in earlier)])


def has_lapsed(signoff: SignOff) -> bool:
    return (signoff.review_by or date.max) < today()


def is_overdue(decisions: Decisions) -> bool:
    return any(map(has_lapsed, approvals(decisions.signoffs)))
