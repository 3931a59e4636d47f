"""Record a decision on a report, in its folder or on its version."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reportgen.approval.answer import Answer, dropped_conditions, record_of
from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History
from reportgen.approval.records import Decided
from reportgen.approval.requests import to_sign
from reportgen.approval.sign import Signed, sealer_for, sign_folder
from reportgen.approval.signed_copy import seal_remarks
from reportgen.bundle.manifest import PDF, REPORT_JSON
from reportgen.bundle.theme import theme_of
from reportgen.bundle.verification import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.signoff import folded, rejections, same_person
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.attach.attachment import attach_bundle
from reportgen.tracking.attach.copies import show_copies
from reportgen.tracking.attach.editions import current_copy, mend, seal_mark
from reportgen.tracking.attach.subject import version_judged
from reportgen.tracking.errors import StoreError, faults_explained
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.fetch import as_attached, check_folder_meets_policy, history_behind, open_folder


class MaybeRecordedError(DeliveryError):
    """The request that stores a decision failed, and may have arrived all the same."""


def sign(
    place: str | Path,
    answer: Answer,
    report_id: str | None = None,
    templates: Path | None = None,
    tracking_uri: str | None = None,
) -> Signed:
    if not is_mlflow_uri(place):
        return _in_folder(open_folder(Path(place), report_id), answer, templates, tracking_uri)
    with attached_to(place, tracking_uri) as attached:
        history = attached.history()
        report = to_sign(history, report_id, approving=answer.decision == "approve")
        remarks = record_decision(attached, history, report, answer)
        try:
            with faults_explained(attached.client.tracking_uri):
                return _with_views(attached, report, templates, remarks)
        except ReportgenError as error:
            raise DeliveryError(
                f"{error}\nThe sign-off is recorded and counts, but the signed copy or MLflow's tags lag "
                f"behind it. The next sign-off mends them, as does: reportgen sync {attached.version.name}"
            ) from None


def _in_folder(bundle: Bundle, answer: Answer, templates: Path | None, tracking_uri: str | None) -> Signed:
    if answer.decision == "approve":
        check_folder_meets_policy(bundle, history_behind(bundle, tracking_uri))
        return sign_folder(bundle, answer, templates)
    signed = sign_folder(bundle, answer, templates)
    if (uri := version_judged(bundle.report)) is None:
        return signed
    remark = f"This does not count for {uri} until you run: reportgen attach {bundle.folder}"
    # Whoever rejects an attached report expects that to stop its promotion.
    with suppress(ReportgenError):
        if as_attached(bundle, history_behind(bundle, tracking_uri)):
            attach_bundle(signed.bundle, tracking_uri=tracking_uri)
            remark = f"The rejection is also recorded on {uri}."
    return replace(signed, remarks=(*signed.remarks, remark))


def record_decision(
    attached: Attached, history: History, report: AttachedReport, answer: Answer
) -> list[str]:
    """One write, before anything is rendered, tagged or mailed. It returns remarks for the signer."""
    decisions, sealer, edition = history.decisions(report), sealer_for(answer), report.current
    signoff = record_of(
        answer, report.outline, edition.manifest.files[REPORT_JSON], decisions, history.signoffs
    )
    if signoff.decision == "approve":
        # People approve files that are whole. A rejection needs none.
        attached.bundles.files_of(report)
    in_role = [each for each in rejections(decisions.signoffs) if folded(each.role) == folded(signoff.role)]
    decided = Decided(
        report=report.id,
        verdict=report.outline.verdict,
        files=report.files,
        required=decisions.required,
        signoff=signoff,
        order=signoff.at,
        seal_mark=seal_mark(sealer, signoff) if sealer else None,
        overridden=tuple(each for each in in_role if signoff.override and not same_person(each, signoff)),
    )
    try:
        with faults_explained(attached.client.tracking_uri):
            attached.record(decided)
    except StoreError as error:
        raise MaybeRecordedError(
            f"{error}\nThe sign-off may not be recorded. Check with: reportgen verify {history.uri}"
        ) from None
    about_seal = seal_remarks(
        has_pdf=PDF in edition.manifest.files,
        was_signed=bool(report.log),
        was_sealed=edition.attachment.is_sealed or bool(report.log and report.log[-1].seal_mark),
        sealing=sealer is not None,
    )
    return [*about_seal, *dropped_conditions(signoff, history.signoffs)]


def _with_views(
    attached: Attached, report: AttachedReport, templates: Path | None, remarks: list[str]
) -> Signed:
    try:
        history = mend(attached, templates, report)
    finally:
        show_copies(attached)
    report = history.again(report)
    bundle = current_copy(attached, history, report, templates)
    remarks = [*theme_of(bundle, templates).remarks, *remarks, *history.remarks_on(report)]
    return Signed(bundle.fetched, history.decisions(report), tuple(remarks))
