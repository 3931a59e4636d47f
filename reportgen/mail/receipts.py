"""Who has been mailed which edition of the report."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from reportgen.bundle.manifest import RECEIPTS
from reportgen.errors import DeliveryError
from reportgen.report.figures import Part


class Receipt(Part):
    edition: str
    """What was sent: the report's id, its language and its last sign-off."""
    to: str
    at: datetime
    message_id: str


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


def reserve_room(folder: Path, receipts: Sequence[Receipt]) -> None:
    """Blank lines that the receipts will overwrite, so that a full disk shows before anyone is mailed."""
    _add(folder, b"\n" * len(_lines(receipts)), "Nothing was sent.")


def record(folder: Path, receipts: Sequence[Receipt]) -> None:
    _add(folder, _lines(receipts), f"Sent to {', '.join(each.to for each in receipts) or 'nobody'}.")


def _lines(receipts: Sequence[Receipt]) -> bytes:
    return "".join(receipt.model_dump_json() + "\n" for receipt in receipts).encode()


def _add(folder: Path, content: bytes, outcome: str) -> None:
    """Write after the last line that is not blank."""
    path = folder / RECEIPTS
    try:
        path.touch()
        with path.open("r+b") as file:
            end = file.seek(len(file.read().rstrip()))
            file.write(b"\n" + content if end else content)
            file.truncate()
    except OSError as error:
        raise DeliveryError(f"Cannot write {path}: {error.strerror}. {outcome}") from None
