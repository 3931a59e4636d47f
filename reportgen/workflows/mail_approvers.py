"""Mail a version's report to its approvers and readers.

The version's records say who was asked and who has received which mail, so a retry sends nothing twice.
"""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.message import EmailMessage
from functools import cached_property
from pathlib import Path

from reportgen.approval.approvers import approvers, yet_to_answer
from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.links import REVIEW_PATH, SECRET_VARIABLE, Invitation, Links, expiry
from reportgen.approval.record_types import RequestRecord
from reportgen.approval.sign_and_promote_rules import check_approvable, check_meets_policy
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.theme import mail_theme_of
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.language import Language
from reportgen.mail.message import Mailing, Parties, compose, parties, plain_mail
from reportgen.mail.sending import Outbox, Sent, receipts_for
from reportgen.rendering.mail_body import PersonalLink
from reportgen.rendering.notices import Notice
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.signoff import folded
from reportgen.settings.model import EmailSettings, Settings
from reportgen.tracking.errors import StoreError, faults_explained
from reportgen.tracking.records.run_files import MailKind, mail_label
from reportgen.tracking.records.signed_copies import store_up_to_date_bundle, up_to_date_bundle
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.tracking.records.write_tags import write_tags

_NO_URL = (
    "approval.url: not set, so the approvers' links would lead nowhere. Give the address of reportgen serve "
    "in the policy, and in the settings that serve is started with. Or mail a copy without a link with --to."
)


@dataclass(frozen=True)
class Sender:
    """The party that sends the mail: a person at the command line, or the review server."""

    address: str | None = None
    templates: Path | None = None
    url: str | None = None
    """The server's own address for links, which overrides any address in a policy or a report."""
    email: EmailSettings = field(default_factory=EmailSettings)
    """The server's own mail settings, which are used if neither the policy nor the report has any."""
    is_server: bool = False
    outbox: Outbox = field(default_factory=Outbox)

    def email_for(self, *settings: Settings) -> EmailSettings:
        """Return the first mail settings that are filled in, taking a missing sender from a later one."""
        named = [each for each in (*(one.email for one in settings), self.email) if each != EmailSettings()]
        sender = next((each.from_ for each in named if each.from_), None)
        return named[0].model_copy(update={"from_": sender}) if named else EmailSettings()


@dataclass(frozen=True)
class VersionMailer:
    """Sends mails about a version, and stores a receipt for each recipient."""

    records: VersionRecords
    sender: Sender

    def has_had(
        self, kind: MailKind, address: str, content_id: str | None = None, since: datetime | None = None
    ) -> bool:
        """Return whether the address has a receipt for such a mail, optionally with this content or time."""
        label = mail_label(kind, address, content_id)
        return any(
            each.label.startswith(label) and (since is None or each.at >= since)
            for each in self.records.entries()
        )

    def deliver(
        self,
        message: EmailMessage,
        people: Parties,
        pending: Sequence[str],
        kind: MailKind,
        content_id: str,
        secret: str = "",
    ) -> Sent:
        """Send one mail and store its receipts at once, so that an interruption can repeat only this mail."""
        outbox, about = self.sender.outbox, (self.records.uri, kind, content_id)
        # If a receipt could not be stored, the server retries for a day. It must not send the mail each time.
        served = [each for each in pending if (*about, each) in outbox.without_receipt]
        pending = [each for each in pending if each not in served]
        sent = Sent(served) + outbox.send(
            message, people.envelope_sender, pending, [secret] if secret else []
        )
        outbox.without_receipt.update((*about, each) for each in sent.served)
        try:
            with faults_explained(self.records.client.tracking_uri):
                for receipt in receipts_for(message, content_id, sent.served):
                    self.records.add(receipt, mail_label(kind, receipt.to, content_id))
                    outbox.without_receipt.discard((*about, receipt.to))
        except StoreError as error:
            raise DeliveryError(
                f"{error}\nSent to {', '.join(sent.served)}, but without a receipt: a retry sends again."
            ) from None
        return sent

    def notify(
        self, notice: Notice, email: EmailSettings, to: Sequence[str], about: str, secret: str = ""
    ) -> Sent:
        """Send a short notice to those who have not yet had one with the same `about`."""
        people = parties(email, to, self.sender.address)
        if not (pending := [each for each in people.recipients if not self.has_had("notice", each, about)]):
            return Sent()
        return self.deliver(
            plain_mail(notice.subject, notice.text, people), people, pending, "notice", about, secret
        )

    def reading_token(self, language: str, days: int) -> str:
        """Return a token that opens the model's review pages but cannot sign."""
        return Links(os.environ).token(self.invitation("", "", "", "", language, days))

    def invitation(
        self, report_id: str, files: str, role: str, address: str, language: str, days: int
    ) -> Invitation:
        records = self.records
        about = (records.version.name, records.number, report_id, files)
        return Invitation(
            *about, address, role, language, expiry(days), next(iter(records.model.run_ids), None)
        )


class ReportMailer:
    """Sends one attached report: personal links to its approvers, and copies to its readers."""

    def __init__(
        self, records: VersionRecords, history: VersionHistory, report: AttachedReport, sender: Sender
    ) -> None:
        self._records, self._history, self._sender = records, history, sender
        self.report, self.decisions = report, history.decisions(report)
        self.mails = VersionMailer(records, sender)
        policy = history.rules.policy
        # Addresses come from the present policy, so changing them voids no report.
        self.settings: Settings = policy.parsed if policy else report.summary.settings
        self.email = sender.email_for(self.settings, report.summary.settings)

    @cached_property
    def mailing(self) -> Mailing:
        bundle = up_to_date_bundle(self._records, self._history, self.report, self._sender.templates).fetched
        return Mailing(bundle, self.decisions, mail_theme_of(bundle, self._sender.templates))

    @cached_property
    def language(self) -> Language:
        """The language for notices, found without the report's files since those may be unreadable."""
        policy = self._history.rules.policy
        with suppress(ReportgenError):
            return OwnTemplates(policy.templates if policy else {}).language(self._language)
        return Language()

    @property
    def has_approvers(self) -> bool:
        return bool(approvers(self.decisions, self._history.rules))

    @property
    def readers(self) -> list[str]:
        return self.people().recipients

    def readers_at(self, time: datetime) -> list[str]:
        """Return who should hear of a decision made at this time, without readers who were added later."""
        if (policy := self._history.rules.policy) is None or policy.at < time:
            return self.readers
        own = parties(self.report.summary.settings.email, (), None).recipients
        known = {
            each.lower() for each in (*own, *(one for ask in self.report.requests for one in ask.readers))
        }
        return [each for each in self.readers if each.lower() in known]

    def people(self, to: Sequence[str] = ()) -> Parties:
        return parties(self.email, to, self._sender.address)

    def check_sendable(self) -> None:
        """Raise if an undecided report misses the policy. A report that is decided can always be mailed."""
        if self.report.summary.kind == "signoff" and not self.decisions.is_decided:
            check_meets_policy(self._history.uri, self.report.id, self._history.missed_keys(self.report))

    def ask(self, *, again: bool = False, resuming: RequestRecord | None = None) -> Sent:
        """Mail personal links to the approvers who have yet to answer, and a copy to the readers.

        With `again`, this is a reminder, which goes only to the approvers if there are any. With `resuming`,
        it finishes an interrupted request, and reaches only the people named in that request.
        """
        is_open, rules = not self.decisions.is_decided, self._history.rules
        invited = [
            each for each in yet_to_answer(self.decisions, rules) if not resuming or each in resuming.invited
        ]
        # Until the report is decided, an approver gets the mail with the link and no second copy as a reader.
        personal = {address.lower() for _role, address in approvers(self.decisions, rules) if is_open}
        readers = [
            each
            for each in self.readers
            if each.lower() not in personal and not (again and self.has_approvers)
        ]
        if resuming:
            readers = [
                each for each in readers if each in resuming.readers and not self.mails.has_had("copy", each)
            ]
        due = [
            each
            for each in invited
            if again or not self.mails.has_had("link", each[1], self._content_id(each[0]))
        ]
        if due:
            check_approvable(self._history, self.report, "Name that one with --report.")
        # All the approvers' mails are composed before any is sent, so a mistake in the settings reaches
        # nobody.
        letters = [(*each, *self._invitation(*each)) for each in due]
        if not resuming and (due or (readers and is_open and self.report.summary.kind == "signoff")):
            self.record_request(invited, readers)
        sent = Sent(skipped=[address for role, address in invited if (role, address) not in due])
        for role, address, message, token in letters:
            sent += self.mails.deliver(
                message, self.people([address]), [address], "link", self._content_id(role), token
            )
        return sent + self.copies(readers, again=again)

    def copies(self, readers: Collection[str], *, again: bool = False) -> Sent:
        """Send the report to readers in one mail, with a link that opens the overview but cannot sign."""
        token = ""
        if readers and self.url and os.environ.get(SECRET_VARIABLE):
            token = self.mails.reading_token(self._language, self.settings.approval.link_days)
        return self._copy(self.people(), readers, again, token)

    def copy_to(self, to: Sequence[str], *, again: bool) -> Sent:
        """Send the report without any link to the given addresses only, as `send --to` does."""
        people = self.people(to)
        return self._copy(people, people.recipients, again)

    def _copy(self, people: Parties, readers: Collection[str], again: bool, token: str = "") -> Sent:
        if not readers:
            return Sent()
        content_id = self.mailing.edition
        skipped = [each for each in readers if not again and self.mails.has_had("copy", each, content_id)]
        if not (pending := [each for each in readers if each not in skipped]):
            return Sent(skipped=skipped)
        message = compose(self.mailing, people, overview=f"{self.url}/?link={token}" if token else None)
        return self.mails.deliver(message, people, pending, "copy", content_id, token) + Sent(skipped=skipped)

    @property
    def url(self) -> str | None:
        """The address at which people reach `serve`, if one is known."""
        if self._sender.is_server:
            return self._sender.url
        asked = (each.required.url for each in reversed(self.report.requests))
        known = (
            self.settings.approval.url,
            self.decisions.required.url,
            *asked,
            self.report.summary.settings.approval.url,
        )
        return next(filter(None, known), None)

    @property
    def _language(self) -> str:
        return self.report.latest_upload.manifest.language

    def _content_id(self, role: str) -> str:
        return f"{self.report.id} {self.report.files} {folded(role)}"

    def _invitation(self, role: str, address: str) -> tuple[EmailMessage, str]:
        if not self.url:
            raise ReportgenError(_NO_URL)
        # This creates the model's own run if need be. The link names that run, so it survives a rename.
        self._records.record_folder()
        days, report = self.settings.approval.link_days, self.report
        invitation = self.mails.invitation(report.id, report.files, role, address, self._language, days)
        token = Links(os.environ).token(invitation)
        link = PersonalLink(f"{self.url}{REVIEW_PATH}/{token}", role, invitation.ends.date())
        return compose(self.mailing, self.people([address]), link), token

    def record_request(self, invited: Sequence[tuple[str, str]], readers: Sequence[str]) -> None:
        """Record who is being asked, after checking that the mail can be sent.

        This comes before the first mail, so that no link is ever out for a role that the version does not
        require.
        """
        self.people().check_sender()
        self.mailing.check_pdf()
        self._sender.outbox.check()
        report = self.report
        asked = RequestRecord(
            report=report.id,
            verdict=report.summary.verdict,
            files=report.files,
            required=self.decisions.required.model_copy(update={"url": self.url}),
            invited=tuple(invited),
            readers=tuple(readers),
            by_server=self._sender.is_server,
        )
        self._records.add(asked)
        # The report is copied to the model's own run, since an answer may come after the training run is
        # deleted. If that fails, the next write makes the copy.
        with suppress(StoreError), faults_explained(self._records.client.tracking_uri):
            store_up_to_date_bundle(self._records, self._history, report, self._sender.templates)
            # The version's description now names the wrong roles. A sender may lack the right to mend it.
            if report.id != self._history.find(None).id:
                write_tags(self._records)
