"""Mail a bundle from its folder once to each recipient, with a receipt for each who was served."""

from collections.abc import Sequence
from datetime import UTC, datetime
from email.message import EmailMessage
from pathlib import Path

from reportgen.approval.records import Receipt
from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import writing
from reportgen.bundle.manifest import DRAFT, DRAFT_HEADERS, holds_draft
from reportgen.errors import ReportgenError
from reportgen.mail.message import Mailing, Parties, compose
from reportgen.mail.post import Post, Sent
from reportgen.mail.receipts import read_receipts, record, room_for


def send_mail(mailing: Mailing, people: Parties, folder: Path, *, again: bool) -> Sent:
    """The receipts are kept in the folder, which the caller holds."""
    people.check_recipients()
    sender, post = people.envelope_sender, Post()
    post.check()
    earlier = [] if again else read_receipts(folder)
    done = {each.to.lower() for each in earlier if each.edition == mailing.edition}
    skipped = Sent(skipped=[address for address in people.recipients if address.lower() in done])
    if not (pending := [address for address in people.recipients if address.lower() not in done]):
        return skipped
    message = compose(mailing, people)
    with room_for(folder, receipts_for(message, mailing.edition, pending)):
        sent = post.send(message, sender, pending)
        record(folder, receipts_for(message, mailing.edition, sent.served))
    return sent + skipped


def receipts_for(message: EmailMessage, edition: str, addresses: Sequence[str]) -> list[Receipt]:
    now, message_id = datetime.now(UTC), str(message["Message-ID"])
    return [Receipt(edition=edition, to=each, at=now, message_id=message_id) for each in addresses]


def write_draft(mailing: Mailing, people: Parties, folder: Path) -> Path:
    """A draft may lack its addresses: they can be typed in the mail program."""
    message = compose(mailing, people)
    path = folder / DRAFT
    with writing(folder):
        if path.exists() and not holds_draft(folder):
            raise ReportgenError(f"{path} exists, and is not a draft that reportgen wrote. Move it.")
        replace_files(folder, {DRAFT: DRAFT_HEADERS + message.as_bytes()})
    return path
