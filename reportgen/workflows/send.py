"""Mail a report from its folder, which then keeps the receipts, or from its version, whose records do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History
from reportgen.approval.promotion import rerun_command
from reportgen.approval.requests import to_send
from reportgen.approval.sign import with_its_signed_copy
from reportgen.bundle.folder import read_bundle, reading
from reportgen.bundle.theme import mail_theme_of
from reportgen.bundle.verification import Bundle
from reportgen.errors import ReportgenError
from reportgen.mail.message import Mailing, Parties, parties
from reportgen.mail.sending import Sent, send_mail, write_draft
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.attach.subject import version_judged
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.fetch import (
    as_attached,
    check_folder_meets_policy,
    check_id,
    history_behind,
    open_folder,
)
from reportgen.workflows.outbox import Outbox, Sender


@dataclass(frozen=True)
class Request:
    place: str | Path
    to: Sequence[str] = ()
    sender: str | None = None
    report_id: str | None = None
    templates: Path | None = None
    tracking_uri: str | None = None


def send(request: Request, *, again: bool = False) -> tuple[Sent, tuple[str, ...]]:
    """Who was served, and any remarks. A refused address is raised only when all others are served."""
    if is_mlflow_uri(request.place):
        sent, remarks = _from_version(request, again)
    else:
        sent, remarks = _from_folder(request, again)
    sent.check_none_refused()
    return sent, remarks


def draft(request: Request) -> tuple[Path, tuple[str, ...]]:
    """A version's draft goes to the working directory."""
    folder = Path()
    if not is_mlflow_uri(request.place):
        bundle = open_folder(folder := Path(request.place), request.report_id)
        if not _lags_behind(bundle, history := history_behind(bundle, request.tracking_uri)):
            mailing, people = _folder_mailing(bundle, history, request)
            return write_draft(mailing, people, folder), mailing.theme.remarks
        request = _of_version(request, bundle)
    with attached_to(str(request.place), request.tracking_uri) as attached:
        outbox, remarks = _outbox(attached, request)
        path = write_draft(outbox.mailing, outbox.people(request.to), folder)
        return path, (*outbox.mailing.theme.remarks, *remarks)


def _from_folder(request: Request, again: bool) -> tuple[Sent, tuple[str, ...]]:
    with reading(folder := Path(request.place)):
        bundle = read_bundle(folder)
        check_id(bundle.report.id, request.report_id, folder)
        history = history_behind(bundle, request.tracking_uri)
        if not _lags_behind(bundle, history):
            mailing, people = _folder_mailing(bundle, history, request)
            # A link leads to the attached report, so where there are links, that is the one that is sent.
            if request.to or not _has_approvers(bundle, history):
                if not request.to:
                    _keep_roles_asked(bundle, history, people, request)
                return send_mail(mailing, people, folder, again=again), mailing.theme.remarks
    return _from_version(_of_version(request, bundle), again)


def _lags_behind(bundle: Bundle, history: History | None) -> bool:
    """Whether the version holds a decision that the folder would leave out."""
    if history is None or (report := as_attached(bundle, history)) is None:
        return False
    there, here = set(history.decisions(report).signoffs), set(bundle.signoffs)
    if there - here and here - set(history.signoffs):
        raise ReportgenError(
            f"{bundle.folder} and {history.uri} each hold a sign-off that the other lacks. "
            f"Run reportgen attach {bundle.folder}, and send again."
        )
    return bool(there - here)


def _has_approvers(bundle: Bundle, history: History | None) -> bool:
    policy = history.terms.policy if history and not bundle.decisions.is_decided else None
    return bool(bundle.report.settings.approval.approvers or (policy and policy.required.approvers))


def _folder_mailing(bundle: Bundle, history: History | None, request: Request) -> tuple[Mailing, Parties]:
    if not bundle.decisions.is_decided:
        check_folder_meets_policy(bundle, history)
    bundle, policy = with_its_signed_copy(bundle, request.templates), history and history.terms.policy
    email = Sender().email_for(*([policy.parsed] if policy else []), bundle.report.settings)
    mailing = Mailing(bundle, bundle.decisions, mail_theme_of(bundle, request.templates))
    return mailing, parties(email, request.to, request.sender)


def _keep_roles_asked(bundle: Bundle, history: History | None, people: Parties, request: Request) -> None:
    report = as_attached(bundle, history)
    if history and report and not (report.asks or report.decided) and history.required(report).roles:
        people.check_recipients()
        with attached_to(history.uri, request.tracking_uri) as attached:
            Outbox(attached, history, report, Sender(request.sender)).record_asking((), people.recipients)


def _from_version(request: Request, again: bool) -> tuple[Sent, tuple[str, ...]]:
    with attached_to(str(request.place), request.tracking_uri) as attached:
        outbox, remarks = _outbox(attached, request)
        if request.to or not outbox.has_approvers:
            outbox.people(request.to).check_recipients()
        sent = outbox.trial(request.to, again=again) if request.to else outbox.ask(again=again)
        return sent, (*outbox.mailing.theme.remarks, *remarks)


def _outbox(attached: Attached, request: Request) -> tuple[Outbox, list[str]]:
    history = attached.history()
    report = to_send(history, request.report_id)
    outbox = Outbox(attached, history, report, Sender(request.sender, request.templates))
    outbox.check_sendable()
    return outbox, _remarks(history, report, is_named=request.report_id is not None)


def _remarks(history: History, report: AttachedReport, *, is_named: bool) -> list[str]:
    remarks = []
    if report.outline.kind == "signoff" and not history.held_before and (why := history.uncompared(report)):
        remarks.append(
            f"{why} It cannot be promoted on this report. Make a new one: {rerun_command(history)}"
        )
    if not is_named and (newer := history.newer_than(report)):
        remarks.append(f"This is report {report.id}. To send the newest, add --report {newer[-1].id}")
    return remarks


def _of_version(request: Request, bundle: Bundle) -> Request:
    if (version := version_judged(bundle.report)) is None:
        raise ReportgenError(
            f"approval.approvers: a link leads to a registered version, and {bundle.folder} names none. "
            "Attach the report to one and send models:/NAME/7, or mail a copy without a link with --to."
        )
    return replace(request, place=version, report_id=bundle.report.id)
