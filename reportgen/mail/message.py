"""The mail for a bundle: who gets it, what it says and what it carries."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from email import policy
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from functools import cached_property
from unicodedata import category, normalize

import idna

from reportgen.bundle.manifest import PDF, SIGNED_PDF
from reportgen.bundle.theme import Theme
from reportgen.bundle.verification import Bundle
from reportgen.errors import ReportgenError, quoted
from reportgen.rendering.mail_body import PersonalLink, mail_body
from reportgen.rendering.words.user_text import visible
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions
from reportgen.settings.model import EmailSettings

MAX_PDF_BYTES = 10_000_000
"""The largest PDF that is mailed whole. Encoding adds a third, and many servers bounce larger mails."""
# Without these headers, SendGrid and Mailgun would rewrite each personal link and keep it in their logs.
_NO_CLICK_TRACKING = {
    "X-SMTPAPI": '{"filters": {"clicktrack": {"settings": {"enable": 0}}}}',
    "X-Mailgun-Track-Clicks": "no",
}


@dataclass(frozen=True)
class Mailing:
    """What a mail is made from: a bundle, the decisions on it so far, and the theme of the mail."""

    bundle: Bundle
    decisions: Decisions
    theme: Theme

    @property
    def edition(self) -> str:
        """The key under which receipts are kept. It changes with the report, language and decisions."""
        bundle, decisions = self.bundle, self.decisions
        later = [f"{each.at:%Y%m%d%H%M%S%f}" for each in decisions.carried if each not in decisions.earlier]
        return " ".join(
            [bundle.report.id, bundle.manifest.language, *(each.seal for each in bundle.log[-1:]), *later]
        )

    def check_pdf(self) -> str:
        """Return the name of the PDF to send, preferring the signed copy. Raise if there is no PDF."""
        name = next((name for name in (SIGNED_PDF, PDF) if name in self.bundle.contents), None)
        if name is None:
            raise ReportgenError(f"{self.bundle.folder} holds no {PDF}. Make it with reportgen render.")
        return name

    @property
    def is_too_large(self) -> bool:
        return len(self.bundle.contents[self.check_pdf()]) > MAX_PDF_BYTES

    @cached_property
    def pdf(self) -> tuple[str, bytes]:
        """The attachment's name and content.

        A PDF that is too large loses its embedded files. Its name then says so, because it fails `verify`.
        """
        stored = self.check_pdf()
        name = _file_stem(self.bundle.report) + "-signed" * (stored == SIGNED_PDF)
        if not self.is_too_large:
            return f"{name}.pdf", self.bundle.contents[stored]
        from reportgen.bundle.embedded_json import pages_alone

        return f"{name}-pages.pdf", pages_alone(self.bundle.contents[stored])


def _file_stem(report: Report) -> str:
    """Return a name such as fraud-detector-v7-report. The report's id stands in for a missing version."""
    if report.kind == "comparison":
        return f"comparison-{report.id}"
    model, kind = report.settings.model, "report" if report.kind == "signoff" else report.kind
    name, version = _for_file_name(model.name, 100), _for_file_name(model.version, 30, keep=".")
    version = f"v{version}" if version[:1].isdigit() else version
    return "-".join(filter(None, [name, version or report.id, kind] if name else [kind, version, report.id]))


def _for_file_name(text: str | None, most_bytes: int, keep: str = "") -> str:
    """Keep the letters and digits of any script, and put one hyphen in place of whatever is between them."""
    chars = normalize("NFKC", text or "")
    safe = "".join(char if category(char)[0] in "LMN" or char in f"_{keep}" else "-" for char in chars)
    return re.sub("-+", "-", safe).encode()[:most_bytes].decode(errors="ignore").strip("-.")


@dataclass(frozen=True)
class Parties:
    """The sender and the recipients of a mail."""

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
        """The addresses in To and Cc, each once however it is capitalised."""
        return list({each.addr_spec.lower(): each.addr_spec for each in (*self.to, *self.cc)}.values())


def parties(settings: EmailSettings, to: Sequence[str], sender: str | None) -> Parties:
    """Parse the addresses. A given `to` replaces email.to and email.cc, so a trial reaches nobody else."""
    sender = sender or settings.from_
    senders = _addresses([sender] if sender else [], "from")
    if len(senders) > 1:
        raise ReportgenError(f"from: found {quoted(sender)}. Give one address.")
    copies = _addresses(() if to else settings.cc, "cc")
    return Parties(senders[0] if senders else None, _addresses(to or settings.to, "to"), copies)


def compose(
    mailing: Mailing, parties: Parties, link: PersonalLink | None = None, overview: str | None = None
) -> EmailMessage:
    bundle, decisions, theme = mailing.bundle, mailing.decisions, mailing.theme
    name, pdf = mailing.pdf
    body = mail_body(
        bundle.report,
        language=theme.language,
        templates=theme.templates,
        decisions=decisions,
        link=link,
        overview=overview,
        pages_only=mailing.is_too_large,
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
    """Put the text on one line and break up "=?", which opens an encoded word, which can hide a newline."""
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
    # The parser reports a dot in a name, as in "J. Smith", as a defect, but it is harmless.
    defects = [defect for defect in header.defects if "period in 'phrase'" not in str(defect)]
    if defects or not header.addresses or "\n" in entry or "\r" in entry:
        raise ValueError(entry)
    return [
        Address(_header_text(each.display_name), each.username, _in_ascii(each.domain))
        for each in header.addresses
    ]


def _in_ascii(domain: str) -> str:
    """Encode a domain by IDNA 2008. Python's own codec would turn straße into strasse, a different domain."""
    return domain if domain.isascii() else idna.encode(domain, uts46=True).decode()
