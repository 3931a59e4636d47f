"""Dates and times for approvals: when one lapses, and which time a new record gets."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from reportgen.report.signoff import Decisions, SignOff, approvals, review_date


def today() -> date:
    return datetime.now(UTC).date()


def now_after(earlier: Iterable[datetime]) -> datetime:
    """Return the present time, or a moment just after the latest of the given times if that is later.

    Records are ordered by time, so a machine with a slow clock must not date a record before one that it
    answers.
    """
    return max([datetime.now(UTC), *(moment + timedelta(microseconds=1) for moment in earlier)])


def has_lapsed(signoff: SignOff) -> bool:
    """Return whether the sign-off's review date has passed."""
    return (signoff.review_by or date.max) < today()


def is_review_within(decisions: Decisions, days: int) -> bool:
    return (review_date(decisions.signoffs) or date.max) <= today() + timedelta(days)


def is_overdue(decisions: Decisions) -> bool:
    return any(map(has_lapsed, approvals(decisions.signoffs)))
