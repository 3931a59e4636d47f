"""Where one version stands."""

from collections.abc import Iterator, Sequence
from datetime import date

from pydantic import Field

from reportgen.approval.history import History
from reportgen.approval.promotion import FAILED_RECHECK, newer_failures, objections
from reportgen.report.figures import Part
from reportgen.report.gates import Verdict
from reportgen.report.signoff import SignOffState, conditions, review_date


class Status(Part):
    version: str
    id: str | None
    """With `verdict`: that of the report of record, if the version has a report."""
    verdict: Verdict | None
    signoff: SignOffState
    waiting_for: list[str]
    aliases: list[str]
    conditions: list[str]
    review_by: date | None
    recheck: Verdict | None
    alarms: list[str] = Field(exclude=True)
    """Why it should not hold the aliases that it holds."""
    remarks: list[str] = Field(exclude=True)


def status_of(version: str, history: History, aliases: Sequence[str]) -> Status:
    record = history.of_record
    decisions = history.decisions(record)
    alarms = list(_alarms(history)) if aliases else []
    remarks = [*history.problems, *history.remarks, *newer_failures(history)]
    return Status(
        version=version,
        id=record.report.id if record else None,
        verdict=record.report.verdict if record else None,
        signoff=history.state,
        waiting_for=decisions.waiting,
        aliases=sorted(aliases),
        conditions=conditions(decisions.signoffs),
        review_by=review_date(decisions.signoffs),
        recheck=history.recheck,
        alarms=alarms,
        remarks=[each for each in remarks if each not in alarms],
    )


def _alarms(history: History) -> Iterator[str]:
    yield from objections(history, history.decisions(history.of_record))
    if history.recheck == "fail":
        yield FAILED_RECHECK
