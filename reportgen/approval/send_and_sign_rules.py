"""Choose which of a version's reports to send or sign, and refuse one that may not be approved."""

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.version_history import VersionHistory, check_signable
from reportgen.errors import ReportgenError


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
    A rejection is always accepted, and by default applies to the report that is under review.
    """
    report = history.find(report_id)
    check_signable(report.id, report.summary.kind)
    if not approving:
        reviewed = history.prefer_promotable([each for each in history.reports if each.is_under_review])
        return reviewed[-1] if reviewed and not report_id else report
    if report_id is None and len(history.reports) > 1:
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
