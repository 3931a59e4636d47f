"""Why a version may not take an alias, and the record of one that did."""

from collections.abc import Iterator

from pydantic import AwareDatetime

from reportgen.approval.decisions import Decisions
from reportgen.approval.history import History
from reportgen.errors import listed, quoted
from reportgen.report.figures import Part
from reportgen.report.model import Report
from reportgen.report.signoff import rejections, review_date

FAILED_RECHECK = "It has failed a recheck, and passed none since."


class Promotion(Part):
    model: str
    version: str
    alias: str
    replaced: str | None
    """The version that held the alias until then."""
    report: str
    by: str
    at: AwareDatetime


def objections(history: History, decisions: Decisions) -> Iterator[str]:
    """None only if the report of record is whole, about this version, approved and not overdue for review."""
    yield from history.problems
    if history.of_record is None:
        yield from history.remarks if history.faults else (*history.remarks, history.no_report)
        return
    for each in rejections(decisions.signoffs):
        note = f": {each.note}" if each.note else "."
        yield f"It was rejected by {quoted(each.by)} as {quoted(each.role)} on {each.at:%Y-%m-%d}{note}"
    if decisions.waiting:
        yield f"It is waiting for the sign-off of {listed(decisions.waiting)}."
    elif not decisions.signoffs:
        yield "It is unsigned."
    if decisions.is_overdue:
        day = review_date(decisions.signoffs)
        yield f"Its review was due by {day}. Whoever set that date must sign again."


def newer_failures(history: History) -> list[str]:
    """They do not undo an approval, but whoever relies on it should know."""
    record = history.of_record
    reports = [
        f"A newer, unsigned report fails its criteria: {each.report.id}."
        for each in (history.newer_than(record) if record else ())
        if each.report.verdict == "fail"
    ]
    return [*reports, FAILED_RECHECK] if history.recheck == "fail" else reports


def compared_with(report: Report, model: str) -> str | None:
    """The number of the version of this model that the report took for the champion."""
    origin = report.data.origins.get("champion")
    return origin.version.version if origin and origin.version and origin.version.name == model else None
