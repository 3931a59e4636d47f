"""The mail for a bundle: who gets it, what it says and what it carries."""

from collections.abc import Sequence
from dataclasses import dataclass
from email import policy
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from functools import cached_property

import idna

from reportgen.bundle.look import Look
from reportgen.bundle.manifest import PDF, SIGNED_PDF
from reportgen.bundle.verified import Bundle
from reportgen.errors import ReportgenError, quoted
from reportgen.rendering.mail_body import PersonalLink, mail_body
from reportgen.rendering.words.user_text import visible
from reportgen.report.signoff import Decisions
from reportgen.settings.model import EmailSettings

MAX_PDF_BYTES = 10_000_000
"""Mail makes a file a third larger, and many servers bounce much more than this."""
# SendGrid and Mailgun would rewrite each personal link, and keep it in their logs.
_NO_CLICK_TRACKING = {
    "X-SMTPAPI": '{"filters": {"clicktrack": {"settings": {"enable": 0}}}}',
    "X-Mailgun-Track-Clicks": "no",
}


@dataclass(frozen=True)
class Mailing:
    bundle: Bundle
    decisions: Decisions
    look: Look

    @property
    def edition(self) -> str:
        """What a receipt is for. Another report, language or decision is a new mail."""
        bundle, decisions = self.bundle, self.decisions
        later = [f"{each.at:%Y%m%d%H%M%S%f}" for each in decisions.carried if each not in decisions.earlier]
        return " ".join(
            [bundle.report.id, bundle.manifest.language, *(each.seal for each in bundle.log[-1:]), *later]
        )

    def check_pdf(self) -> str:
        """The name of the file that would be sent."""
        name = next((name for name in (SIGNED_PDF, PDF) if name in self.bundle.contents), None)
        if name is None:
            raise ReportgenError(f"{self.bundle.folder} holds no {PDF}. Make it with reportgen render.")
        return name

    @cached_property
    def pdf(self) -> tuple[str, bytes]:
        """Its name and content. One that is cut down has another name, as it no longer verifies."""
        contents, name = self.bundle.contents, self.check_pdf()
        if len(contents[name]) <= MAX_PDF_BYTES:
            return name, contents[name]
        from reportgen.bundle.embedded_json import pages_alone

        return name.replace(".pdf", "-pages.pdf"), pages_alone(contents[name])


@dataclass(frozen=True)
class Parties:
    sender: Address | None
    to: tuple[Address, ...]
    cc: tuple[Address, ...]

    @property
    def envelope_sender(self) -> str:
        return self.check_sender().addr_spec

    def check_sender(self) -> Address:
        if not self.sender:
            raise ReportgenError("There is no sender. Give --from, or set email.from.")
        return self.sender

    def check_recipients(self) -> None:
        if not self.recipients:
            raise ReportgenError("There is no recipient. Give --to, or set email.to.")

    @property
    def recipients(self) -> list[str]:
        """Each mailbox once, however it is capitalised."""
        return list({each.addr_spec.lower(): each.addr_spec for each in (*self.to, *self.cc)}.values())


def parties(settings: EmailSettings, to: Sequence[str], sender: str | None) -> Parties:
    """Recipients that are given replace all those of the settings, so that a trial reaches nobody else."""
    sender = sender or settings.from_
    senders = _addresses([sender] if sender else [], "from")
    if len(senders) > 1:
        raise ReportgenError(f"from: found {quoted(sender)}. Give one address.")
    copies = _addresses(() if to else settings.cc, "cc")
    return Parties(senders[0] if senders else None, _addresses(to or settings.to, "to"), copies)


def compose(
    mailing: Mailing, parties: Parties, link: PersonalLink | None = None, overview: str | None = None
) -> EmailMessage:
    bundle, decisions, look = mailing.bundle, mailing.decisions, mailing.look
    name, pdf = mailing.pdf
    body = mail_body(
        bundle.report,
        language=look.language,
        templates=look.templates,
        decisions=decisions,
        link=link,
        overview=overview,
        pages_only=name not in bundle.contents,
    )
    message = plain_mail(body.subject, body.text, parties)
    message.add_alternative(body.html, subtype="html")
    message.add_attachment(pdf, maintype="application", subtype="pdf", filename=name)
    return message


def plain_mail(subject: str, text: str, parties: Parties) -> EmailMessage:
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    message["Subject"] = _header_text(subject)
    for header, value in (("From", parties.sender), ("To", parties.to), ("Cc", parties.cc)):
        if value:
            message[header] = value
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = make_msgid(domain=parties.sender.domain if parties.sender else "localhost")
    for header, text_of_header in _NO_CLICK_TRACKING.items():
        message[header] = text_of_header
    message.set_content(text)
    return message


def _header_text(text: str) -> str:
    """One line. "=?" would open an encoded word, which can hide a line break."""
    return visible(" ".join(text.split())).replace("=?", "= ?")


def _addresses(entries: Sequence[str], place: str) -> tuple[Address, ...]:
    addresses: list[Address] = []
    for entry in entries:
        try:
            addresses += _parse(entry)
        except (ValueError, IndexError, AttributeError, MessageError):  # The parser raises all of these.
            raise ReportgenError(
                f"{place}: found {quoted(entry)}. Give an address such as risk@example.com "
                "or Model risk <risk@example.com>, with commas between several."
            ) from None
    return tuple(addresses)


def _parse(entry: str) -> list[Address]:
    header = policy.default.header_factory("To", entry)
    # A dot in a name, as in "J. Smith", counts as a defect, but an obsolete and harmless one.
    defects = [defect for defect in header.defects if "period in 'phrase'" not in str(defect)]
    if defects or not header.addresses or "\n" in entry or "\r" in entry:
        raise ValueError(entry)
    return [
        Address(_header_text(each.display_name), each.username, _in_ascii(each.domain))
        for each in header.addresses
    ]


def _in_ascii(domain: str) -> str:
    """Python's own codec follows the rules of 2003, which turn straße into strasse: another domain."""
    return domain if domain.isascii() else idna.encode(domain, uts46=True).decode()
