"""Mail a report from its folder or its version, and tell chat of it. The receipts are kept there too."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reportgen.approval.record_types import Receipt
from reportgen.approval.sign_and_promote_rules import report_to_send, rerun_command
from reportgen.approval.signed_bundle import with_its_signed_copy
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.folder import read_bundle, reading
from reportgen.bundle.theme import mail_theme_of
from reportgen.bundle.verification import Bundle
from reportgen.errors import ReportgenError
from reportgen.mail.chat import Channel, channels_from
from reportgen.mail.from_folder import read_receipts, send_mail, write_draft
from reportgen.mail.message import Mailing, Parties, parties
from reportgen.mail.sending import Sent
from reportgen.tracking.provenance import judged_version_uri
from reportgen.tracking.records.version_records import VersionRecords, open_version
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.mail_approvers import ReportMailer, Sender
from reportgen.workflows.post_news import post_about_folder, post_about_version
from reportgen.workflows.stored_reports import (
    attached_twin,
    check_folder_meets_policy,
    check_id,
    open_folder,
    version_history_of,
)


@dataclass(frozen=True)
class Request:
    place: str | Path
    to: Sequence[str] = ()
    sender: str | None = None
    report_id: str | None = None
    templates: Path | None = None
    tracking_uri: str | None = None
    notify: bool = False
    """Whether to post a note to the chat channels too. With nobody to mail, the note alone is sent."""


def send(request: Request, *, again: bool = False) -> tuple[Sent, tuple[str, ...]]:
    """Mail the report, and return who got it and any remarks. A refused address holds back no other."""
    channels = channels_from(os.environ) if request.notify else []
    send_from = _from_version if is_mlflow_uri(request.place) else _from_folder
    sent, remarks = send_from(request, channels, again)
    sent.check_none_refused()
    return sent, remarks


def draft(request: Request) -> tuple[Path, tuple[str, ...]]:
    """Write the mail as a draft, in the report's folder or, for a version, in the working directory."""
    if request.notify:
        channels_from(os.environ)
    folder = Path()
    if not is_mlflow_uri(request.place):
        bundle = open_folder(folder := Path(request.place), request.report_id)
        if not _lags_behind(bundle, history := version_history_of(bundle, request.tracking_uri)):
            mailing, people = _folder_mailing(bundle, history, request)
            return write_draft(mailing, people, folder), mailing.theme.remarks
        request = _of_version(request, bundle)
    with open_version(str(request.place), request.tracking_uri) as records:
        mailer, remarks = _mailer(records, request)
        path = write_draft(mailer.mailing, mailer.people(request.to), folder)
        return path, (*mailer.mailing.theme.remarks, *remarks)


def _from_folder(request: Request, channels: Sequence[Channel], again: bool) -> tuple[Sent, tuple[str, ...]]:
    with reading(folder := Path(request.place)):
        bundle = read_bundle(folder)
        check_id(bundle.report.id, request.report_id, folder)
        history = version_history_of(bundle, request.tracking_uri)
        if not _lags_behind(bundle, history):
            mailing, people = _folder_mailing(bundle, history, request)
            # Personal links lead to the attached report, so a report with approvers is sent from its version.
            if request.to or not _has_approvers(bundle, history):
                is_mailed = people.recipients or not channels
                if is_mailed and not request.to:
                    _record_request(bundle, history, people, request)
                sent = send_mail(mailing, people, folder, again=again) if is_mailed else Sent()
                if channels:
                    sent += _post(mailing, history, request, channels, again)
                return sent, mailing.theme.remarks
        receipts = read_receipts(folder) if channels else []
    return _from_version(_of_version(request, bundle), channels, again, receipts)


def _post(
    mailing: Mailing,
    history: VersionHistory | None,
    request: Request,
    channels: Sequence[Channel],
    again: bool,
) -> Sent:
    """Post about a folder's report. A version that knows as much gives the link and keeps the receipts."""
    report = attached_twin(mailing.bundle, history)
    if history is None or report is None or set(mailing.bundle.signoffs) - set(history.signoffs):
        return post_about_folder(mailing, channels, again=again)
    with open_version(history.uri, request.tracking_uri) as records:
        mailer, receipts = (
            ReportMailer(records, history, report, Sender()),
            read_receipts(mailing.bundle.folder),
        )
        return post_about_version(mailer, channels, again=again, from_folder=receipts)


def _lags_behind(bundle: Bundle, history: VersionHistory | None) -> bool:
    """Return whether the version has a decision that the folder lacks. Raise if each lacks one."""
    if history is None or (report := attached_twin(bundle, history)) is None:
        return False
    there, here = set(history.decisions(report).signoffs), set(bundle.signoffs)
    if there - here and here - set(history.signoffs):
        raise ReportgenError(
            f"{bundle.folder} and {history.uri} each hold a sign-off that the other lacks. "
            f"Run reportgen attach {bundle.folder}, and send again."
        )
    return bool(there - here)


def _has_approvers(bundle: Bundle, history: VersionHistory | None) -> bool:
    policy = history.rules.policy if history and not bundle.decisions.is_decided else None
    return bool(bundle.report.settings.approval.approvers or (policy and policy.required.approvers))


def _folder_mailing(
    bundle: Bundle, history: VersionHistory | None, request: Request
) -> tuple[Mailing, Parties]:
    if not bundle.decisions.is_decided:
        check_folder_meets_policy(bundle, history)
    bundle, policy = with_its_signed_copy(bundle, request.templates), history and history.rules.policy
    email = Sender().email_for(*([policy.parsed] if policy else []), bundle.report.settings)
    mailing = Mailing(bundle, bundle.decisions, mail_theme_of(bundle, request.templates))
    return mailing, parties(email, request.to, request.sender)


def _record_request(
    bundle: Bundle, history: VersionHistory | None, people: Parties, request: Request
) -> None:
    """Record on the version that its report is being sent from a folder, so its roles stay required."""
    report = attached_twin(bundle, history)
    if history is None or report is None or report.requests or report.decision_records:
        return
    if history.required(report).roles:
        people.check_recipients()
        with open_version(history.uri, request.tracking_uri) as records:
            mailer = ReportMailer(records, history, report, Sender(request.sender))
            mailer.record_request((), people.recipients)


def _from_version(
    request: Request, channels: Sequence[Channel], again: bool, receipts: Sequence[Receipt] = ()
) -> tuple[Sent, tuple[str, ...]]:
    with open_version(str(request.place), request.tracking_uri) as records:
        mailer, remarks = _mailer(records, request)
        if not channels and (request.to or not mailer.has_approvers):
            mailer.people(request.to).check_recipients()
        sent = mailer.copy_to(request.to, again=again) if request.to else mailer.ask(again=again)
        if channels:
            sent += post_about_version(mailer, channels, again=again, from_folder=receipts)
        return sent, (*mailer.mailing.theme.remarks, *remarks)


def _mailer(records: VersionRecords, request: Request) -> tuple[ReportMailer, list[str]]:
    history = records.history()
    report = report_to_send(history, request.report_id)
    mailer = ReportMailer(records, history, report, Sender(request.sender, request.templates))
    mailer.check_sendable()
    remarks, needs_comparison = [], report.summary.kind == "signoff" and not history.held_before
    if needs_comparison and (why := history.why_not_compared(report)):
        remarks.append(
            f"{why} It cannot be promoted on this report. Make a new one: {rerun_command(history)}"
        )
    if request.report_id is None and (newer := history.newer_than(report)):
        remarks.append(f"This is report {report.id}. To send the newest, add --report {newer[-1].id}")
    return mailer, remarks


def _of_version(request: Request, bundle: Bundle) -> Request:
    if (version := judged_version_uri(bundle.report)) is None:
        raise ReportgenError(
            f"approval.approvers: a link leads to a registered version, and {bundle.folder} names none. "
            "Attach the report to one and send models:/NAME/7, or mail a copy without a link with --to."
        )
    return replace(request, place=version, report_id=bundle.report.id)
