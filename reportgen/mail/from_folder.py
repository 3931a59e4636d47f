"""Mail or post the report in a folder, and keep the draft and the receipts in that folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from reportgen.approval.record_types import Receipt
from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import writing
from reportgen.bundle.manifest import DRAFT, DRAFT_HEADERS, RECEIPTS, holds_draft
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.mail.chat import Channel, post_once
from reportgen.mail.message import Mailing, Parties, compose
from reportgen.mail.sending import Outbox, Sent, receipts_for
from reportgen.rendering.notices import Notice

_NEXT_RECEIPTS = ".reportgen-receipts"


def send_mail(mailing: Mailing, people: Parties, folder: Path, *, again: bool) -> Sent:
    """Mail each recipient who has no receipt in the folder, or all if `again`. The caller holds the lock."""
    people.check_recipients()
    sender, outbox = people.envelope_sender, Outbox()
    outbox.check()
    earlier = [] if again else read_receipts(folder)
    done = {each.to.lower() for each in earlier if each.edition == mailing.edition}
    skipped = Sent(skipped=[address for address in people.recipients if address.lower() in done])
    if not (pending := [address for address in people.recipients if address.lower() not in done]):
        return skipped
    message = compose(mailing, people)
    with _room_for(folder, receipts_for(message, mailing.edition, pending)):
        sent = outbox.send(message, sender, pending)
        _save_receipts(folder, receipts_for(message, mailing.edition, sent.served))
    return sent + skipped


def post_from_folder(
    note: Notice, channels: Sequence[Channel], edition: str, folder: Path, *, again: bool
) -> Sent:
    """Post to each channel without a receipt in the folder, or all if `again`. The caller holds the lock."""
    done = {each.to for each in ([] if again else read_receipts(folder)) if each.edition == edition}
    with _room_for(folder, [each.receipt(edition) for each in channels]):
        return post_once(
            note,
            channels,
            lambda each: each.key in done,
            lambda each: _save_receipts(folder, [each.receipt(edition)]),
        )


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
def _room_for(folder: Path, receipts: Sequence[Receipt]) -> Iterator[None]:
    """Reserve disk space for the receipts, so that a full disk is noticed before anyone is mailed."""
    try:
        with _explaining_write_errors(folder, "Nothing was sent."):
            (folder / _NEXT_RECEIPTS).write_bytes(_receipts_file_with(folder, receipts))
        yield
    finally:
        with suppress(OSError):
            (folder / _NEXT_RECEIPTS).unlink()


def _save_receipts(folder: Path, receipts: Sequence[Receipt]) -> None:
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
