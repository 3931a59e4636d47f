"""Where one version stands."""

from collections.abc import Sequence
from datetime import date

from pydantic import Field

from reportgen.approval.history import History
from reportgen.approval.promotion import lapses, newer_failures, objections
from reportgen.approval.requests import policy_refusal
from reportgen.report.figures import Part
from reportgen.report.gates import Verdict
from reportgen.report.signoff import SignOffState, conditions, review_date


class Status(Part):
    model: str
    version: str
    id: str | None
    """With `verdict`: that of the report of record, if the version has a report."""
    verdict: Verdict | None
    signoff: SignOffState
    waiting_for: list[str]
    aliases: list[str]
    live: bool
    """It holds the alias that the policy compares with, which is `champion` unless it names another."""
    conditions: list[str]
    review_by: date | None
    recheck: Verdict | None
    alarms: list[str] = Field(exclude=True)
    """Why it should not hold the aliases that it holds."""
    remarks: list[str] = Field(exclude=True)


def status_of(version: str, history: History, aliases: Sequence[str]) -> Status:
    record = history.of_record
    decisions, in_force = history.decisions(record), history.decisions(history.in_force)
    alarms = [*objections(history, in_force), *lapses(history, in_force)] if aliases else []
    remarks = [*history.problems, *history.remarks, *newer_failures(history)]
    if record and not history.held_before and (missed := history.missed_keys(record)):
        remarks.append(" ".join(policy_refusal(history.uri, record.id, missed)))
    return Status(
        model=history.terms.model,
        version=version,
        id=record.id if record else None,
        verdict=record.outline.verdict if record else None,
        signoff=history.state,
        waiting_for=decisions.waiting if record else [],
        aliases=sorted(aliases),
        live=history.terms.live_alias in aliases,
        conditions=conditions(decisions.signoffs),
        review_by=review_date(decisions.signoffs),
        recheck=history.recheck,
        alarms=alarms,
        remarks=[each for each in remarks if each not in alarms],
    )
