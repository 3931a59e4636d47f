"""Send a mail once to each recipient, and keep receipts of who has it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.message import EmailMessage
from pathlib import Path

from pydantic import ValidationError

from reportgen.approval.record_types import Receipt
from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import writing
from reportgen.bundle.manifest import DRAFT, DRAFT_HEADERS, RECEIPTS, holds_draft
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.mail.message import Mailing, Parties, compose
from reportgen.mail.smtp import RefusedLoginError, RefusedMailError, Server, server_from

_NEXT_RECEIPTS = ".reportgen-receipts"


class RefusedForGoodError(DeliveryError):
    """The server gave a 5xx reply for every recipient that it refused, so trying again cannot help."""


@dataclass(frozen=True)
class Sent:
    """The outcome of sending: who was served, who was skipped as having the mail, and who was refused."""

    served: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """The server's reply to each address that it refused."""

    def __add__(self, other: "Sent") -> "Sent":
        return Sent(
            [*self.served, *other.served], [*self.skipped, *other.skipped], self.refused | other.refused
        )

    def check_none_refused(self) -> None:
        if self.refused:
            lines = [f"The server refused {address}: {reason}" for address, reason in self.refused.items()]
            kind = RefusedForGoodError if all(map(_is_final, self.refused.values())) else DeliveryError
            raise kind(
                "\n".join(
                    [*lines, f"Sent to {', '.join(self.served) or 'nobody'}. A retry skips those served."]
                )
            )


class Mailer:
    """Hands mails to the server that the environment names, and never repeats what it has refused for good.

    One Mailer lasts as long as a command, or as long as `serve` runs.
    """

    def __init__(self) -> None:
        self.without_receipt: set[tuple[str, ...]] = set()
        """The mails that were sent but whose receipts could not be stored yet, so that none goes twice."""
        self._refused_logins: dict[Server, str] = {}
        self._refused: dict[tuple[str, str], str] = {}

    def check(self) -> Server:
        """Return the server, or raise if it has already refused this same login."""
        if (server := server_from(os.environ)) in self._refused_logins:
            raise DeliveryError(self._refused_logins[server])
        return server

    def send(
        self, message: EmailMessage, sender: str, recipients: Sequence[str], secrets: Sequence[str] = ()
    ) -> Sent:
        """Send the mail. `secrets` are masked in the server's replies, as spam filters quote links."""
        server, subject = self.check(), str(message["Subject"])
        refused = {
            each: self._refused[each, subject] for each in recipients if (each, subject) in self._refused
        }
        pending = [each for each in recipients if each not in refused]
        try:
            refused |= server.send(message, sender, pending) if pending else {}
        except RefusedLoginError as error:
            self._refused_logins[server] = str(error)
            raise DeliveryError(str(error)) from None
        except RefusedMailError as error:
            refused |= dict.fromkeys(pending, error.reply)
        except DeliveryError as error:
            raise DeliveryError(_masked(secrets, str(error))) from None
        refused = {address: _masked(secrets, reason) for address, reason in refused.items()}
        self._refused |= {
            (address, subject): reason for address, reason in refused.items() if _is_final(reason)
        }
        return Sent([each for each in recipients if each not in refused], [], refused)


def _is_final(reply: str) -> bool:
    return reply.startswith("5")


def _masked(secrets: Iterable[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, "***")
    return text


def send_mail(mailing: Mailing, people: Parties, folder: Path, *, again: bool) -> Sent:
    """Mail each recipient who has no receipt in the folder, or all if `again`. The caller holds the lock."""
    people.check_recipients()
    sender, mailer = people.envelope_sender, Mailer()
    mailer.check()
    earlier = [] if again else read_receipts(folder)
    done = {each.to.lower() for each in earlier if each.edition == mailing.edition}
    skipped = Sent(skipped=[address for address in people.recipients if address.lower() in done])
    if not (pending := [address for address in people.recipients if address.lower() not in done]):
        return skipped
    message = compose(mailing, people)
    with room_for(folder, receipts_for(message, mailing.edition, pending)):
        sent = mailer.send(message, sender, pending)
        save_receipts(folder, receipts_for(message, mailing.edition, sent.served))
    return sent + skipped


def receipts_for(message: EmailMessage, edition: str, addresses: Sequence[str]) -> list[Receipt]:
    now, message_id = datetime.now(UTC), str(message["Message-ID"])
    return [Receipt(edition=edition, to=each, at=now, message_id=message_id) for each in addresses]


def write_draft(mailing: Mailing, people: Parties, folder: Path) -> Path:
    """Write the mail into the folder as a draft. Missing addresses can be typed in the mail program."""
    message = compose(mailing, people)
    path = folder / DRAFT
    with writing(folder):
        if path.exists() and not holds_draft(folder):
            raise ReportgenError(f"{path} exists, and is not a draft that reportgen wrote. Move it.")
        replace_files(folder, {DRAFT: DRAFT_HEADERS + message.as_bytes()})
    return path


def read_receipts(folder: Path) -> list[Receipt]:
    path = folder / RECEIPTS
    receipts = []
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else [], 1):
        try:
            receipts += [Receipt.model_validate_json(line)] if line.strip() else []
        except ValidationError:
            raise DeliveryError(
                f"{path}, line {number}: damaged, so it is unknown who has the report. "
                "Remove that line, or send to everyone with --again."
            ) from None
    return receipts


@contextmanager
def room_for(folder: Path, receipts: Sequence[Receipt]) -> Iterator[None]:
    """Reserve disk space for the receipts, so that a full disk is noticed before anyone is mailed."""
    try:
        with _explaining_write_errors(folder, "Nothing was sent."):
            (folder / _NEXT_RECEIPTS).write_bytes(_receipts_file_with(folder, receipts))
        yield
    finally:
        with suppress(OSError):
            (folder / _NEXT_RECEIPTS).unlink()


def save_receipts(folder: Path, receipts: Sequence[Receipt]) -> None:
    """Add the receipts by rewriting the whole file, because some network drives cannot append."""
    with _explaining_write_errors(folder, f"Sent to {', '.join(each.to for each in receipts) or 'nobody'}."):
        (folder / _NEXT_RECEIPTS).write_bytes(_receipts_file_with(folder, receipts))
        (folder / _NEXT_RECEIPTS).replace(folder / RECEIPTS)


def _receipts_file_with(folder: Path, receipts: Sequence[Receipt]) -> bytes:
    earlier = (folder / RECEIPTS).read_bytes().rstrip().splitlines() if (folder / RECEIPTS).exists() else []
    return b"".join(
        line + b"\n" for line in [*earlier, *(each.model_dump_json().encode() for each in receipts)]
    )


@contextmanager
def _explaining_write_errors(folder: Path, outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DeliveryError(f"Cannot write {folder / RECEIPTS}: {error.strerror}. {outcome}") from None
