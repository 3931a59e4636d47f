"""Work out where a version stands from its history and from what would block its promotion."""

from collections.abc import Sequence
from datetime import UTC

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.clock import is_review_within
from reportgen.approval.sign_and_promote_rules import awaited_roles, newer_failures
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.manifest import SIGNED_PDF
from reportgen.report.signoff import approvals, conditions, rejections, review_date
from reportgen.report.standing import REVIEW_NOTICE_DAYS, Blocker, ReportStanding, Standing

_TO_MEND = ("policy", "not_compared", "files", "unreadable")


def standing_of(
    version: str,
    history: VersionHistory,
    aliases: Sequence[str],
    blockers: Sequence[Blocker],
    alarms: Sequence[Blocker],
) -> Standing:
    """`blockers` keep the version from the live alias, and `alarms` from an alias that it holds."""
    record, decisions = history.of_record, history.decisions(history.in_force)
    recheck, newer = history.deciding_recheck, history.newer_report_out
    raised = [each.message for each in alarms]
    to_mend = (each.message for each in blockers if each.kind in _TO_MEND)
    remarks = dict.fromkeys([*history.problems, *history.remarks, *newer_failures(history), *to_mend])
    return Standing(
        model=history.rules.model,
        version=version,
        id=record.id if record else None,
        verdict=record.summary.verdict if record else None,
        signoff=history.state,
        waiting_for=awaited_roles(history),
        aliases=sorted(aliases),
        live=history.rules.live_alias in aliases,
        conditions=conditions(decisions.signoffs),
        review_by=review_date(decisions.signoffs),
        recheck=history.recheck,
        blockers=tuple(blockers),
        alarms=raised,
        remarks=[each for each in remarks if each not in raised],
        reports=tuple(_report_standing(history, each) for each in history.reports_by_weight),
        newer_report=newer.id if newer else None,
        is_evaluation=history.in_force is not None and history.in_force.is_trial,
        has_newer_failure=bool(history.newer_failing),
        approvals=tuple(approvals(decisions.signoffs)),
        rejections=tuple(rejections(decisions.signoffs)),
        rechecked_on=recheck.summary.created.astimezone(UTC).date() if recheck else None,
        is_review_near=is_review_within(decisions, REVIEW_NOTICE_DAYS),
        was_live=history.held_before,
    )


def _report_standing(history: VersionHistory, report: AttachedReport) -> ReportStanding:
    upload = report.up_to_date_upload(history.decisions(report))
    copy = f"{upload.places[-1]}/{SIGNED_PDF}" if upload and SIGNED_PDF in upload.manifest.files else None
    created = report.summary.created.astimezone(UTC).date()
    return ReportStanding(report.id, report.summary.verdict, created, bool(report.signoffs), copy)
