"""The rules that choose which report is sent or signed, and that refuse an approval or a promotion."""

from collections.abc import Iterator

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.clock import is_overdue
from reportgen.approval.policy_comparison import missed_signers
from reportgen.approval.version_history import VersionHistory, check_signable
from reportgen.errors import ReportgenError, listed, quoted
from reportgen.report.signoff import Decisions, rejections, review_date
from reportgen.report.standing import Blocker
from reportgen.settings.model import Settings

FAILED_RECHECK = "It has failed a recheck, and no recheck on newer cases has passed since."


def report_to_send(history: VersionHistory, report_id: str | None) -> AttachedReport:
    """Return the report to mail. Unless an id is given, that is normally the report of record.

    If the report of record cannot lead to a promotion, the newest undecided report that can is chosen
    instead.
    """
    record = history.find_if_readable(report_id)
    if report_id:
        return record
    current = history.replacement_of(record) or record
    if _can_lead_to_promotion(history, current):
        return current
    others = [each for each in history.reports if not (each.decision_records or history.replacement_of(each))]
    fit = [each for each in others if _can_lead_to_promotion(history, each)]
    judged = [each for each in fit if each.summary.settings.gates]
    return (judged or fit or [current])[-1]


def report_to_sign(history: VersionHistory, report_id: str | None, *, approving: bool) -> AttachedReport:
    """Return the report that a sign-off applies to.

    If there are several, an approval must name one, so that nobody approves a report that they have not read.
    Trials do not count beside a report that is not one. A rejection is always accepted, and by default
    applies to the report that is under review.
    """
    report = history.find(report_id)
    check_signable(report.id, report.summary.kind)
    if not approving:
        reviewed = history.prefer_promotable([each for each in history.reports if each.is_under_review])
        return reviewed[-1] if reviewed and not report_id else report
    others = [each for each in history.reports if each is not report]
    if report_id is None and any(report.is_trial or not each.is_trial for each in others):
        raise ReportgenError(
            f"{history.uri} has {len(history.reports)} reports. "
            f"Name the one that you read with --report ID:{history.listing}"
        )
    check_approvable(history, report, "Read that one, and sign it.")
    return report


def check_approvable(history: VersionHistory, report: AttachedReport, if_replaced: str) -> None:
    """Raise if the report is replaced or misses the policy. `if_replaced` is the remedy to suggest."""
    history.check_readable()
    if newer := history.replacement_of(report):
        raise ReportgenError(
            f"Report {report.id} is replaced by {newer.id}, which is newer and "
            f"{'signed' if newer.signoffs else 'was sent to approvers'}. {if_replaced}"
        )
    check_meets_policy(history.uri, report.id, history.missed_keys(report))


def check_meets_policy(uri: str, report_id: str, missed: list[str]) -> None:
    if missed:
        raise ReportgenError("\n  ".join(policy_refusal(uri, report_id, missed)))


def policy_refusal(uri: str, report_id: str, missed: list[str]) -> list[str]:
    remedy = f"Make a report that does: reportgen run {uri} --attach"
    return [f"Report {report_id} does not meet the model's policy.", *missed, remedy]


def _can_lead_to_promotion(history: VersionHistory, report: AttachedReport) -> bool:
    decisions = history.decisions(report)
    if decisions.is_decided and decisions.state == "rejected":
        return False
    is_newest = not history.newer_than(report)
    if history.held_before and decisions.state == "approved" and is_newest:
        return True
    return not history.missed_keys(report) and (history.held_before or not history.why_not_compared(report))


def promotion_blockers(
    history: VersionHistory, decisions: Decisions, also: Settings | None = None
) -> Iterator[Blocker]:
    """Yield each reason in the records to refuse a promotion. `promote` and every view go by these.

    `also` holds the settings of `promote -c`, which are checked in addition to the policy.
    """
    for position, problem in enumerate(history.problems):
        yield Blocker("unreadable" if position < len(history.faults) else "other_version", problem)
    yield from (Blocker("rejected", each) for each in standing_rejections(decisions))
    if report := history.in_force:
        yield from _about_the_signers(history, decisions)
        # A version that returns to an alias is judged by the rules under which it was approved, so its report
        # is not checked against the present ones.
        is_returning = history.approved_under(report) or (
            history.held_before and decisions.state == "rejected"
        )
        if not is_returning:
            yield from _about_the_report(history, report, decisions, also)
    else:
        absent = history.remarks if history.faults else (*history.remarks, history.no_report)
        yield from (Blocker("no_report", each) for each in absent)
    if is_overdue(decisions):
        day = review_date(decisions.signoffs)
        yield Blocker("overdue", f"Its review was due by {day}. Whoever set that date must sign again.")
    if history.recheck == "fail":
        yield Blocker("recheck", FAILED_RECHECK)


def awaited_roles(history: VersionHistory) -> list[str]:
    """Return the roles that have yet to sign the report that can still be approved."""
    report = history.newer_report_out or history.of_record
    return history.decisions(report).waiting if report else []


def standing_rejections(decisions: Decisions) -> Iterator[str]:
    for each in rejections(decisions.signoffs):
        note = f": {each.note}" if each.note else "."
        yield f"It was rejected by {quoted(each.by)} as {quoted(each.role)} on {each.at:%Y-%m-%d}{note}"


def newer_failures(history: VersionHistory) -> list[str]:
    """Return warnings about failing reports and rechecks that came later. They do not undo an approval."""
    reports = [f"A newer, unsigned report fails its criteria: {each.id}." for each in history.newer_failing]
    return [*reports, FAILED_RECHECK] if history.recheck == "fail" else reports


def rerun_command(history: VersionHistory) -> str:
    """Return the command that makes a new report which compares the version with the right champion."""
    rules = history.rules
    own = "" if rules.policy else " -c SETTINGS"
    is_named = rules.policy and rules.policy.parsed.champion and rules.alias == rules.live_alias
    champion = "" if is_named else f" --champion models:/{rules.model}@{rules.alias}"
    return f"reportgen run {history.uri}{own}{champion} --attach"


def _about_the_signers(history: VersionHistory, decisions: Decisions) -> Iterator[Blocker]:
    if decisions.waiting:
        # A report that was replaced takes no more approvals, so the roles to name are those of the newer one.
        newer = history.newer_report_out
        asked = history.decisions(newer) if newer and history.decisions(newer).waiting else decisions
        on = f" on the newer report {newer.id}" if newer and asked is not decisions else ""
        why = _why_asked(history, asked)
        yield Blocker("waiting", f"It is waiting for the sign-off of {listed(asked.waiting)}{on}.{why}")
    elif not decisions.signoffs:
        yield Blocker("unsigned", "It is unsigned.")


def _about_the_report(
    history: VersionHistory, report: AttachedReport, decisions: Decisions, also: Settings | None
) -> Iterator[Blocker]:
    if missed := history.missed_keys(report):
        yield Blocker("policy", " ".join(policy_refusal(history.uri, report.id, missed)))
    if why_not_compared := history.why_not_compared(report, also):
        remedy = f"Make a new report and have it signed: {rerun_command(history)}"
        yield Blocker("not_compared", f"{why_not_compared} {remedy}")
    if also and (missed := [*missed_signers(decisions.required, also), *history.missed_keys(report, also)]):
        remedy = f"Make a report with them and have it signed: reportgen run {history.uri} -c FILE --attach"
        fault = f"Report {report.id} does not meet the given settings."
        yield Blocker("settings", " ".join([fault, *missed, remedy]))


def _why_asked(history: VersionHistory, decisions: Decisions) -> str:
    """Return a sentence that explains which of the awaited roles are inherited, or an empty string."""
    rules = history.rules
    holder, inherited = rules.holder_of(rules.alias), list(filter(rules.inherited.has, decisions.waiting))
    if not (holder and inherited):
        return ""
    return (
        f" Version {holder.number}, which it would replace, was approved by {listed(inherited)}. To ask for "
        f"other roles, set a policy: reportgen policy {rules.model} -c FILE --reason TEXT"
    )
