"""The mails about one version. Its records say who was asked, and who has had which mail."""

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
from reportgen.approval.history import History
from reportgen.approval.link import PATH, SECRET, Invitation, Links, expiry
from reportgen.approval.records import Asked
from reportgen.approval.requests import check_approvable, check_meets_policy
from reportgen.bundle.theme import mail_theme_of
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.language import Language
from reportgen.mail.message import Mailing, Parties, compose, parties, plain_mail
from reportgen.mail.sending import Mailer, Sent, receipts_for
from reportgen.rendering.mail_body import PersonalLink
from reportgen.rendering.notices import Notice
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.signoff import folded
from reportgen.settings.model import EmailSettings, Settings
from reportgen.tracking.attach import topics
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.editions import current_copy, keep
from reportgen.tracking.errors import StoreError, faults_explained

_NO_URL = (
    "approval.url: not set, so the approvers' links would lead nowhere. Give the address of reportgen serve "
    "in the policy, and in the settings that serve is started with. Or mail a copy without a link with --to."
)


@dataclass(frozen=True)
class Sender:
    """Who sends: a person at the command line, or a server."""

    address: str | None = None
    templates: Path | None = None
    url: str | None = None
    """A server's own address, which takes the place of any in a policy or a report."""
    email: EmailSettings = field(default_factory=EmailSettings)
    """A server's own, for a policy that names nobody."""
    is_server: bool = False
    post: Mailer = field(default_factory=Mailer)

    def email_for(self, *settings: Settings) -> EmailSettings:
        """That of the first settings to have any. Where those name no sender, a later one's is used."""
        named = [each for each in (*(one.email for one in settings), self.email) if each != EmailSettings()]
        sender = next((each.from_ for each in named if each.from_), None)
        return named[0].model_copy(update={"from_": sender}) if named else EmailSettings()


@dataclass(frozen=True)
class Mails:
    """Sends mails about a version, each with a receipt."""

    attached: Attached
    sender: Sender

    def has_had(
        self, kind: topics.Mail, address: str, edition: str | None = None, since: datetime | None = None
    ) -> bool:
        topic = topics.of_mail(kind, address, edition)
        return any(
            each.topic.startswith(topic) and (since is None or each.at >= since)
            for each in self.attached.entries()
        )

    def deliver(
        self,
        message: EmailMessage,
        people: Parties,
        pending: Sequence[str],
        kind: topics.Mail,
        edition: str,
        secret: str = "",
    ) -> Sent:
        """Each receipt is kept before the next mail leaves, so that an interruption can repeat only one."""
        post, about = self.sender.post, (self.attached.uri, kind, edition)
        # A server that could not store a receipt tries again for a day, and must not mail each time.
        served = [each for each in pending if (*about, each) in post.without_receipt]
        pending = [each for each in pending if each not in served]
        sent = Sent(served) + post.send(message, people.envelope_sender, pending, [secret] if secret else [])
        post.without_receipt.update((*about, each) for each in sent.served)
        try:
            with faults_explained(self.attached.client.tracking_uri):
                for receipt in receipts_for(message, edition, sent.served):
                    self.attached.record(receipt, topics.of_mail(kind, receipt.to, edition))
                    post.without_receipt.discard((*about, receipt.to))
        except StoreError as error:
            raise DeliveryError(
                f"{error}\nSent to {', '.join(sent.served)}, but without a receipt: a retry sends again."
            ) from None
        return sent

    def notify(
        self, notice: Notice, email: EmailSettings, to: Sequence[str], about: str, secret: str = ""
    ) -> Sent:
        """Once for each thing that it is `about`."""
        people = parties(email, to, self.sender.address)
        if not (pending := [each for each in people.recipients if not self.has_had("notice", each, about)]):
            return Sent()
        return self.deliver(
            plain_mail(notice.subject, notice.text, people), people, pending, "notice", about, secret
        )

    def reading_token(self, language: str, days: int) -> str:
        """It opens the model's pages, and cannot sign."""
        return Links(os.environ).token(self.invitation("", "", "", "", language, days))

    def invitation(
        self, report_id: str, files: str, role: str, address: str, language: str, days: int
    ) -> Invitation:
        attached = self.attached
        about = (attached.version.name, attached.number, report_id, files)
        return Invitation(
            *about, address, role, language, expiry(days), next(iter(attached.model.run_ids), None)
        )


class Outbox:
    """The mails that carry one attached report."""

    def __init__(self, attached: Attached, history: History, report: AttachedReport, sender: Sender) -> None:
        self._attached, self._history, self._sender = attached, history, sender
        self.report, self.decisions = report, history.decisions(report)
        self.mails = Mails(attached, sender)
        policy = history.terms.policy
        # Addresses come from the present policy, so changing them voids no report.
        self.settings: Settings = policy.parsed if policy else report.outline.settings
        self.email = sender.email_for(self.settings, report.outline.settings)

    @cached_property
    def mailing(self) -> Mailing:
        bundle = current_copy(self._attached, self._history, self.report, self._sender.templates).fetched
        return Mailing(bundle, self.decisions, mail_theme_of(bundle, self._sender.templates))

    @cached_property
    def language(self) -> Language:
        """For notices, which go out even if the report's files cannot be read."""
        policy = self._history.terms.policy
        with suppress(ReportgenError):
            return OwnTemplates(policy.templates if policy else {}).language(self._language)
        return Language()

    @property
    def has_approvers(self) -> bool:
        return bool(approvers(self.decisions, self._history.terms))

    @property
    def readers(self) -> list[str]:
        return self.people().recipients

    def readers_at(self, time: datetime) -> list[str]:
        """Without those whom a later policy added: what was decided before is no news for them."""
        if (policy := self._history.terms.policy) is None or policy.at < time:
            return self.readers
        own = parties(self.report.outline.settings.email, (), None).recipients
        known = {each.lower() for each in (*own, *(one for ask in self.report.asks for one in ask.readers))}
        return [each for each in self.readers if each.lower() in known]

    def people(self, to: Sequence[str] = ()) -> Parties:
        return parties(self.email, to, self._sender.address)

    def check_sendable(self) -> None:
        """A report that is decided can always be mailed. One that is not must meet the policy."""
        if self.report.outline.kind == "signoff" and not self.decisions.is_decided:
            check_meets_policy(self._history.uri, self.report.id, self._history.missed_keys(self.report))

    def ask(self, *, again: bool = False, resuming: Asked | None = None) -> Sent:
        """Links for the approvers who have yet to answer, and a copy for the readers.

        A reminder goes to the approvers alone, if there are any. Resuming reaches only those first asked.
        """
        is_open, terms = not self.decisions.is_decided, self._history.terms
        invited = [
            each for each in yet_to_answer(self.decisions, terms) if not resuming or each in resuming.invited
        ]
        # Until the report is decided, an approver gets their own mail and no copy besides.
        personal = {address.lower() for _role, address in approvers(self.decisions, terms) if is_open}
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
            if again or not self.mails.has_had("link", each[1], self._edition(each[0]))
        ]
        if due:
            check_approvable(self._history, self.report, "Name that one with --report.")
        # Every mail is made before any leaves, so that a mistake in the settings reaches nobody.
        letters = [(*each, *self._invitation(*each)) for each in due]
        if not resuming and (due or (readers and is_open and self.report.outline.kind == "signoff")):
            self.record_asking(invited, readers)
        sent = Sent(skipped=[address for role, address in invited if (role, address) not in due])
        for role, address, message, token in letters:
            sent += self.mails.deliver(
                message, self.people([address]), [address], "link", self._edition(role), token
            )
        return sent + self.copies(readers, again=again)

    def copies(self, readers: Collection[str], *, again: bool = False) -> Sent:
        """One mail to those of `email.to` and `email.cc`. It leads to the overview, but cannot sign."""
        url, token = self._url, ""
        if readers and url and os.environ.get(SECRET):
            token = self.mails.reading_token(self._language, self.settings.approval.link_days)
        return self._copy(self.people(), readers, again, token and f"{url}/?link={token}", token)

    def trial(self, to: Sequence[str], *, again: bool) -> Sent:
        """One mail without any link, to those given and nobody else."""
        people = self.people(to)
        return self._copy(people, people.recipients, again, "", "")

    def _copy(
        self, people: Parties, readers: Collection[str], again: bool, overview: str, token: str
    ) -> Sent:
        if not readers:
            return Sent()
        edition = self.mailing.edition
        skipped = [each for each in readers if not again and self.mails.has_had("copy", each, edition)]
        if not (pending := [each for each in readers if each not in skipped]):
            return Sent(skipped=skipped)
        message = compose(self.mailing, people, overview=overview or None)
        return self.mails.deliver(message, people, pending, "copy", edition, token) + Sent(skipped=skipped)

    @property
    def _url(self) -> str | None:
        if self._sender.is_server:
            return self._sender.url
        asked = (each.required.url for each in reversed(self.report.asks))
        known = (
            self.settings.approval.url,
            self.decisions.required.url,
            *asked,
            self.report.outline.settings.approval.url,
        )
        return next(filter(None, known), None)

    @property
    def _language(self) -> str:
        return self.report.current.manifest.language

    def _edition(self, role: str) -> str:
        return f"{self.report.id} {self.report.files} {folded(role)}"

    def _invitation(self, role: str, address: str) -> tuple[EmailMessage, str]:
        if not self._url:
            raise ReportgenError(_NO_URL)
        # The link names the model's own run, so that it outlasts a rename.
        self._attached.journal()
        days, report = self.settings.approval.link_days, self.report
        invitation = self.mails.invitation(report.id, report.files, role, address, self._language, days)
        token = Links(os.environ).token(invitation)
        link = PersonalLink(f"{self._url}{PATH}/{token}", role, invitation.ends.date())
        return compose(self.mailing, self.people([address]), link), token

    def record_asking(self, invited: Sequence[tuple[str, str]], readers: Sequence[str]) -> None:
        """Before the first mail, so that no link is ever out without its role staying on the version."""
        self.people().check_sender()
        self.mailing.check_pdf()
        self._sender.post.check()
        report = self.report
        asked = Asked(
            report=report.id,
            verdict=report.outline.verdict,
            files=report.files,
            required=self.decisions.required.model_copy(update={"url": self._url}),
            invited=tuple(invited),
            readers=tuple(readers),
            by_server=self._sender.is_server,
        )
        self._attached.record(asked)
        # An answer may come after the training run is deleted. A failure here is mended by the next write.
        with suppress(StoreError), faults_explained(self._attached.client.tracking_uri):
            keep(self._attached, self._history, report, self._sender.templates)
