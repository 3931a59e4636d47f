"""Who has been mailed which edition of a report in a folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from reportgen.approval.records import Receipt
from reportgen.bundle.manifest import RECEIPTS
from reportgen.errors import DeliveryError

_NEXT = ".reportgen-receipts"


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
    """Holds the space that `record` will need, so that a full disk shows before anyone is mailed."""
    try:
        with _explained(folder, "Nothing was sent."):
            (folder / _NEXT).write_bytes(_extended(folder, receipts))
        yield
    finally:
        with suppress(OSError):
            (folder / _NEXT).unlink()


def record(folder: Path, receipts: Sequence[Receipt]) -> None:
    """The file is written whole: some drives cannot append."""
    with _explained(folder, f"Sent to {', '.join(each.to for each in receipts) or 'nobody'}."):
        (folder / _NEXT).write_bytes(_extended(folder, receipts))
        (folder / _NEXT).replace(folder / RECEIPTS)


def _extended(folder: Path, receipts: Sequence[Receipt]) -> bytes:
    earlier = (folder / RECEIPTS).read_bytes().rstrip().splitlines() if (folder / RECEIPTS).exists() else []
    return b"".join(
        line + b"\n" for line in [*earlier, *(each.model_dump_json().encode() for each in receipts)]
    )


@contextmanager
def _explained(folder: Path, outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DeliveryError(f"Cannot write {folder / RECEIPTS}: {error.strerror}. {outcome}") from None
