"""Mail a report from its folder, which then keeps the receipts, or from its version, whose run does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reportgen.approval.decisions import Decisions
from reportgen.approval.history import AttachedReport
from reportgen.bundle.folder import read_bundle, reading
from reportgen.bundle.look import look_of
from reportgen.errors import DeliveryError
from reportgen.mail.message import Mailing
from reportgen.mail.receipts import Receipt, read_receipts, record
from reportgen.mail.send import Sent, send_mail, write_draft
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.attach.files import RECEIPTS
from reportgen.tracking.errors import StoreError
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.fetch import check_id, fetch


@dataclass(frozen=True)
class Request:
    place: str | Path
    to: Sequence[str] = ()
    sender: str | None = None
    report_id: str | None = None
    templates: Path | None = None
    tracking_uri: str | None = None


def send(request: Request, *, again: bool = False) -> tuple[Sent, tuple[str, ...]]:
    """Who was served, and any remarks for the user."""
    with _mailing(request, again=again) as (mailing, folder):
        return send_mail(mailing, request.to, request.sender, folder, again=again), mailing.look.remarks


def draft(request: Request) -> tuple[Path, tuple[str, ...]]:
    """A version's draft goes to the working directory."""
    found = fetch(request.place, request.report_id, request.tracking_uri)
    mailing = Mailing(found.bundle, found.decisions, look_of(found.bundle, request.templates))
    folder = Path() if is_mlflow_uri(request.place) else Path(request.place)
    return write_draft(mailing, request.to, request.sender, folder), mailing.look.remarks


@contextmanager
def _mailing(request: Request, *, again: bool) -> Iterator[tuple[Mailing, Path]]:
    """What to send, and the folder with its receipts."""
    if not is_mlflow_uri(request.place):
        with reading(folder := Path(request.place)):
            bundle = read_bundle(folder)
            check_id(bundle.report.id, request.report_id, folder)
            yield Mailing(bundle, Decisions.within(bundle), look_of(bundle, request.templates)), folder
        return
    with attached_to(request.place, request.tracking_uri) as attached:
        history = attached.history()
        report = history.chosen(request.report_id)
        mailing = Mailing(report.copy, history.decisions(report), look_of(report.copy, request.templates))
        earlier = [] if again else attached.notes(report, RECEIPTS, Receipt)
        record(attached.scratch, earlier)
        try:
            yield mailing, attached.scratch
        finally:
            _attach_receipts(attached, report, read_receipts(attached.scratch)[len(earlier) :])


def _attach_receipts(attached: Attached, report: AttachedReport, receipts: Sequence[Receipt]) -> None:
    try:
        for receipt in receipts:
            attached.add_note(report, RECEIPTS, receipt)
    except StoreError as error:
        served = ", ".join(each.to for each in receipts)
        raise DeliveryError(
            f"{error}\nSent to {served}, but without a receipt: a retry sends again."
        ) from None
