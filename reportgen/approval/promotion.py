"""Why a version may not take an alias."""

from collections.abc import Iterator

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.clock import is_overdue
from reportgen.approval.conformity import missed_signers
from reportgen.approval.history import History
from reportgen.approval.requests import policy_refusal
from reportgen.errors import listed, quoted
from reportgen.report.signoff import Decisions, rejections, review_date
from reportgen.settings.model import Settings

FAILED_RECHECK = "It has failed a recheck, and no recheck on newer cases has passed since."


def objections(history: History, decisions: Decisions, also: Settings | None = None) -> Iterator[str]:
    """Those that no reason can excuse. `also` are settings that are checked beside the policy."""
    yield from history.problems
    yield from standing_rejections(decisions)
    if (report := history.in_force) is None:
        yield from history.remarks if history.faults else (*history.remarks, history.no_report)
        return
    if decisions.waiting:
        why = _why_asked(history, decisions)
        yield f"It is waiting for the sign-off of {listed(decisions.waiting)}.{why}"
    elif not decisions.signoffs:
        yield "It is unsigned."
    # A version that goes back to an alias is judged by what it was approved under.
    if history.approved_under(report) is None and not (history.held_before and decisions.state == "rejected"):
        yield from _about_the_report(history, report, decisions, also)


def lapses(history: History, decisions: Decisions) -> Iterator[str]:
    """These block a first promotion. For going back, they need a reason."""
    if is_overdue(decisions):
        day = review_date(decisions.signoffs)
        yield f"Its review was due by {day}. Whoever set that date must sign again."
    if history.recheck == "fail":
        yield FAILED_RECHECK


def standing_rejections(decisions: Decisions) -> Iterator[str]:
    for each in rejections(decisions.signoffs):
        note = f": {each.note}" if each.note else "."
        yield f"It was rejected by {quoted(each.by)} as {quoted(each.role)} on {each.at:%Y-%m-%d}{note}"


def newer_failures(history: History) -> list[str]:
    """They do not undo an approval, but whoever relies on it should know."""
    record = history.of_record
    reports = [
        f"A newer, unsigned report fails its criteria: {each.id}."
        for each in (history.newer_than(record) if record else ())
        if each.outline.verdict == "fail"
    ]
    return [*reports, FAILED_RECHECK] if history.recheck == "fail" else reports


def rerun_command(history: History) -> str:
    terms = history.terms
    own = "" if terms.policy else " -c SETTINGS"
    is_named = terms.policy and terms.policy.parsed.champion and terms.alias == terms.live_alias
    champion = "" if is_named else f" --champion models:/{terms.model}@{terms.alias}"
    return f"reportgen run {history.uri}{own}{champion} --attach"


def _about_the_report(
    history: History, report: AttachedReport, decisions: Decisions, also: Settings | None
) -> Iterator[str]:
    if missed := history.missed_keys(report):
        yield " ".join(policy_refusal(history.uri, report.id, missed))
    if uncompared := history.uncompared(report, also):
        yield f"{uncompared} Make a new report and have it signed: {rerun_command(history)}"
    if also and (missed := [*missed_signers(decisions.required, also), *history.missed_keys(report, also)]):
        remedy = f"Make a report with them and have it signed: reportgen run {history.uri} -c FILE --attach"
        yield " ".join([f"Report {report.id} does not meet the given settings.", *missed, remedy])


def _why_asked(history: History, decisions: Decisions) -> str:
    terms = history.terms
    holder, inherited = terms.holder_of(terms.alias), list(filter(terms.inherited.has, decisions.waiting))
    if not (holder and inherited):
        return ""
    return (
        f" Version {holder.number}, which it would replace, was approved by {listed(inherited)}. To ask for "
        f"other roles, set a policy: reportgen policy {terms.model} -c FILE --reason TEXT"
    )
