"""Record a decision on a report, in its folder or on its version."""

from dataclasses import replace
from pathlib import Path

from reportgen.approval.answer import Answer
from reportgen.approval.sign import Signed, sign_attached, sign_folder, with_every_signoff
from reportgen.errors import DeliveryError
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.attach.attachment import add_edition
from reportgen.tracking.errors import StoreError
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.fetch import open_folder


def sign(
    place: str | Path,
    answer: Answer,
    report_id: str | None = None,
    templates: Path | None = None,
    tracking_uri: str | None = None,
) -> Signed:
    if not is_mlflow_uri(place):
        return sign_folder(open_folder(Path(place), report_id), answer, templates)
    with attached_to(place, tracking_uri) as attached:
        history = attached.history()
        report = history.to_sign(report_id, approving=answer.decision == "approve")
        signed = sign_attached(report, history.decisions(report), answer, templates)
        try:
            return attach_signed(attached, signed, report.current.place, templates)
        except StoreError as error:
            raise DeliveryError(
                f"{error}\nThe sign-off may not be recorded. Check with: reportgen verify {history.uri}"
            ) from None


def attach_signed(attached: Attached, signed: Signed, beside: str, templates: Path | None) -> Signed:
    """Of people who sign at the same moment, whoever finishes last makes the copy that shows them all."""
    place, history = add_edition(attached, signed.bundle, beside)
    while (report := history.holding(place)) and report.is_forked:
        joined = with_every_signoff(report, history.decisions(report), templates)
        _, history = add_edition(attached, joined.bundle, beside)
        history.check_whole()
    if report is None:
        raise DeliveryError("\n".join([f"The sign-off at {place} cannot be read back.", *history.problems]))
    remarks = [*signed.remarks, *history.remarks_on(report)]
    return replace(signed, bundle=report.copy, decisions=history.decisions(report), remarks=tuple(remarks))
