"""Mail a report from its folder, which then keeps the receipts, or from its version, whose run does."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reportgen.approval.approvers import approvers, yet_to_answer
from reportgen.approval.decisions import Decisions
from reportgen.approval.history import AttachedReport, History
from reportgen.approval.link import Invitation
from reportgen.bundle.folder import read_bundle, reading
from reportgen.bundle.look import look_of
from reportgen.bundle.verified import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.mail.invite import invite
from reportgen.mail.message import Mailing, parties
from reportgen.mail.receipts import Receipt, read_receipts, record
from reportgen.mail.send import Sent, send_mail, write_draft
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.attach.files import INVITATIONS, RECEIPTS
from reportgen.tracking.attach.subject import version_judged
from reportgen.tracking.errors import StoreError
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.fetch import check_id, fetch


@dataclass(frozen=True)
class Request:
    place: str | Path
    to: Sequence[str] = ()
    sender: str | None = None
    report_id: str | None = None
    templates: Path | None = None
    tracking_uri: str | None = None


def send(request: Request, *, again: bool = False) -> tuple[Sent, tuple[str, ...]]:
    """Who was served, and any remarks for the user."""
    if not is_mlflow_uri(request.place):
        with reading(folder := Path(request.place)):
            bundle = read_bundle(folder)
            check_id(bundle.report.id, request.report_id, folder)
            look = look_of(bundle, request.templates)
            if request.to or not bundle.report.settings.approval.approvers:
                mailing = Mailing(bundle, Decisions.within(bundle), look)
                return send_mail(mailing, request.to, request.sender, folder, again=again), look.remarks
        # A link leads to the attached report, so that is the one that is sent.
        request = replace(
            request, place=_version_of(bundle), report_id=bundle.report.id, templates=look.templates
        )
    with attached_to(str(request.place), request.tracking_uri) as attached:
        history = attached.history()
        outbox = Outbox(
            attached, history, history.chosen(request.report_id), request.templates, request.sender
        )
        if request.to or not outbox.report.report.settings.approval.approvers:
            sent = outbox.copies(request.to, again=again)
        else:
            sent = outbox.invitations(again=True) if again else outbox.to_everyone()
        return sent, outbox.mailing.look.remarks


def draft(request: Request) -> tuple[Path, tuple[str, ...]]:
    """A version's draft goes to the working directory."""
    found = fetch(request.place, request.report_id, request.tracking_uri)
    mailing = Mailing(found.bundle, found.decisions, look_of(found.bundle, request.templates))
    folder = Path() if is_mlflow_uri(request.place) else Path(request.place)
    return write_draft(mailing, request.to, request.sender, folder), mailing.look.remarks


class Outbox:
    """The mails about one attached report."""

    def __init__(
        self,
        attached: Attached,
        history: History,
        report: AttachedReport,
        templates: Path | None,
        sender: str | None = None,
    ) -> None:
        self._attached, self._history, self._sender = attached, history, sender
        self.report = report
        self.mailing = Mailing(report.copy, history.decisions(report), look_of(report.copy, templates))

    def receipts(self) -> list[Receipt]:
        """Those of the copies."""
        return self._attached.notes(self.report, RECEIPTS, Receipt)

    def to_everyone(self, leave_out: Collection[str] = ()) -> Sent:
        """Until the report is decided, an approver gets their own mail and no copy besides."""
        settings, is_decided = (
            self.report.report.settings,
            self.mailing.decisions.state in ("approved", "rejected"),
        )
        # Read first, so that a bad address stops every mail.
        has_readers = bool(parties(self.mailing.bundle, (), self._sender).recipients)
        invited = self.invitations()
        if not has_readers:
            return invited
        asked = [] if is_decided else [address for _role, address in approvers(settings.approval)]
        copied = self.copies(leave_out=[*leave_out, *asked])
        return Sent([*invited.served, *copied.served], [*invited.skipped, *copied.skipped])

    def invitations(self, *, again: bool = False) -> Sent:
        """To the approvers who have yet to answer."""
        approval, version = self.report.report.settings.approval, self._attached.version
        invitations = [
            Invitation.to(self.mailing.bundle, version.name, str(version.version), *each, approval.link_days)
            for each in yet_to_answer(approval, self.report.signoffs, self.mailing.decisions)
        ]
        if invitations:
            self._history.check_not_replaced(self.report, "Name that one with --report.")
        earlier = [] if again else self._attached.notes(self.report, INVITATIONS, Receipt)
        return invite(
            self.mailing, invitations, self._sender, earlier, lambda one: self._keep([one], INVITATIONS)
        )

    def copies(self, to: Sequence[str] = (), *, again: bool = False, leave_out: Collection[str] = ()) -> Sent:
        """One mail without a link, to those given or else to `email.to` and `email.cc`."""
        earlier, scratch = [] if again else self.receipts(), self._attached.scratch
        record(scratch, earlier)
        try:
            return send_mail(self.mailing, to, self._sender, scratch, again=again, leave_out=leave_out)
        finally:
            self._keep(read_receipts(scratch)[len(earlier) :], RECEIPTS)

    def _keep(self, receipts: Sequence[Receipt], folder: str) -> None:
        try:
            for receipt in receipts:
                self._attached.add_note(self.report, folder, receipt)
        except StoreError as error:
            served = ", ".join(each.to for each in receipts)
            raise DeliveryError(
                f"{error}\nSent to {served}, but without a receipt: a retry sends again."
            ) from None


def _version_of(bundle: Bundle) -> str:
    if (version := version_judged(bundle.report)) is None:
        raise ReportgenError(
            f"approval.approvers: a link leads to a registered version, and {bundle.folder} names none. "
            "Attach the report to one and send models:/NAME/7, or mail a copy without a link with --to."
        )
    return version
