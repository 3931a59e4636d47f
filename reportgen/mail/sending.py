"""Hand a mail to the server, and tell who was served and who was refused."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.message import EmailMessage

from reportgen.approval.record_types import Receipt
from reportgen.errors import DeliveryError
from reportgen.mail.smtp import RefusedLoginError, RefusedMailError, Server, server_from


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


class Outbox:
    """Hands mails to the server that the environment names, and never repeats what it has refused for good.

    One Outbox lasts as long as a command, or as long as `serve` runs.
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


def receipts_for(message: EmailMessage, edition: str, addresses: Sequence[str]) -> list[Receipt]:
    now, message_id = datetime.now(UTC), str(message["Message-ID"])
    return [Receipt(edition=edition, to=each, at=now, message_id=message_id) for each in addresses]
