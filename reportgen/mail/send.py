"""Mail a bundle once to each recipient, with a receipt for each who was served."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import writing
from reportgen.bundle.manifest import DRAFT, DRAFT_HEADERS, holds_draft
from reportgen.bundle.verified import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.mail.message import Mailing, compose, parties
from reportgen.mail.receipts import Receipt, read_receipts, record, room_for
from reportgen.mail.smtp import server_from


@dataclass(frozen=True)
class Sent:
    served: list[str]
    skipped: list[str]


def send_mail(
    mailing: Mailing,
    to: Sequence[str],
    sender: str | None,
    folder: Path,
    *,
    again: bool,
    leave_out: Collection[str] = (),
) -> Sent:
    """The receipts are kept in the folder, which the caller holds."""
    people = parties(mailing.bundle, to, sender)
    if not people.recipients:
        raise ReportgenError("There is no recipient. Give --to, or set email.to.")
    sender, server, edition = people.envelope_sender, server_from(os.environ), _edition(mailing.bundle)
    earlier = [] if again else read_receipts(folder)
    done = {each.to.lower() for each in earlier if each.edition == edition}
    wanted = [address for address in people.recipients if address.lower() not in map(str.lower, leave_out)]
    skipped = [address for address in wanted if address.lower() in done]
    pending = [address for address in wanted if address not in skipped]
    if not pending:
        return Sent([], skipped)
    message = compose(mailing, people)
    now, message_id = datetime.now(UTC), str(message["Message-ID"])
    receipts = [Receipt(edition=edition, to=each, at=now, message_id=message_id) for each in pending]
    with room_for(folder, receipts):
        refused = server.send(message, sender, pending)
        served = [address for address in pending if address not in refused]
        record(folder, [receipt for receipt in receipts if receipt.to in served])
    check_none_refused(refused, served)
    return Sent(served, skipped)


def check_none_refused(refused: dict[str, str], served: Sequence[str]) -> None:
    if refused:
        lines = [f"The server refused {address}: {reason}" for address, reason in refused.items()]
        raise DeliveryError(
            "\n".join([*lines, f"Sent to {', '.join(served) or 'nobody'}. A retry skips those served."])
        )


def write_draft(mailing: Mailing, to: Sequence[str], sender: str | None, folder: Path) -> Path:
    """A draft may lack its addresses: they can be typed in the mail program."""
    message = compose(mailing, parties(mailing.bundle, to, sender))
    path = folder / DRAFT
    with writing(folder):
        if path.exists() and not holds_draft(folder):
            raise ReportgenError(f"{path} exists, and is not a draft that reportgen wrote. Move it.")
        replace_files(folder, {DRAFT: DRAFT_HEADERS + message.as_bytes()})
    return path


def _edition(bundle: Bundle) -> str:
    return " ".join([bundle.report.id, bundle.manifest.language, *(entry.seal for entry in bundle.log[-1:])])
