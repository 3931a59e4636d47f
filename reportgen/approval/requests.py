"""Which of a version's reports is put to people, and when it is too late or too lax to approve."""

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History, check_signable
from reportgen.errors import ReportgenError


def to_send(history: History, report_id: str | None) -> AttachedReport:
    """The report of record, unless it cannot lead to a promotion and another is waiting to take its place."""
    record = history.chosen(report_id)
    if report_id:
        return record
    current = history.replacement_of(record) or record
    if _is_promising(history, current):
        return current
    others = [each for each in history.reports if not (each.decided or history.replacement_of(each))]
    fit = [each for each in others if _is_promising(history, each)]
    judged = [each for each in fit if each.outline.settings.gates]
    return (judged or fit or [current])[-1]


def to_sign(history: History, report_id: str | None, *, approving: bool) -> AttachedReport:
    """People approve a report that they name, never whatever is there. A rejection is always taken."""
    report = history.named(report_id)
    check_signable(report.id, report.outline.kind)
    if not approving:
        reviewed = history.fittest([each for each in history.reports if each.is_under_review])
        return reviewed[-1] if reviewed and not report_id else report
    if report_id is None and len(history.reports) > 1:
        raise ReportgenError(
            f"{history.uri} has {len(history.reports)} reports. "
            f"Name the one that you read with --report ID:{history.listing}"
        )
    check_approvable(history, report, "Read that one, and sign it.")
    return report


def check_approvable(history: History, report: AttachedReport, if_replaced: str) -> None:
    history.check_whole()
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


def _is_promising(history: History, report: AttachedReport) -> bool:
    decisions = history.decisions(report)
    if decisions.is_decided and decisions.state == "rejected":
        return False
    is_newest = not history.newer_than(report)
    if history.held_before and decisions.state == "approved" and is_newest:
        return True
    return not history.missed_keys(report) and (history.held_before or not history.uncompared(report))
