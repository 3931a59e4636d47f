"""Record a person's decision on a report, either in its folder or on its version in MLflow."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.record_types import DecisionRecord
from reportgen.approval.sign_and_promote_rules import report_to_sign
from reportgen.approval.signed_bundle import Signed, seal_remarks, sealer_for, sign_folder
from reportgen.approval.signer_answer import Answer, checked_signoff, dropped_conditions
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.manifest import PDF, REPORT_JSON
from reportgen.bundle.theme import theme_of
from reportgen.bundle.verification import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.signoff import folded, rejections, same_person
from reportgen.tracking.errors import StoreError, faults_explained
from reportgen.tracking.provenance import judged_version_uri
from reportgen.tracking.records.attach_bundle import attach_bundle
from reportgen.tracking.records.signed_copies import seal_mark, up_to_date_bundle, update_pdfs_and_tags
from reportgen.tracking.records.version_records import VersionRecords, open_version
from reportgen.tracking.records.write_tags import write_tags_of_copies
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.stored_reports import (
    attached_twin,
    check_folder_meets_policy,
    open_folder,
    version_history_of,
)


class MaybeRecordedError(DeliveryError):
    """The request that stores a decision failed, but the decision may have been stored all the same."""


def sign(
    place: str | Path,
    answer: Answer,
    report_id: str | None = None,
    templates: Path | None = None,
    tracking_uri: str | None = None,
) -> Signed:
    if not is_mlflow_uri(place):
        return _in_folder(open_folder(Path(place), report_id), answer, templates, tracking_uri)
    with open_version(place, tracking_uri) as records:
        history = records.history()
        report = report_to_sign(history, report_id, approving=answer.decision == "approve")
        remarks = record_decision(records, history, report, answer)
        try:
            with faults_explained(records.client.tracking_uri):
                return _update_after_signoff(records, report, templates, remarks)
        except ReportgenError as error:
            raise DeliveryError(
                f"{error}\nThe sign-off is recorded and counts, but the signed copy or MLflow's tags lag "
                f"behind it. The next sign-off mends them, as does: reportgen sync {records.version.name}"
            ) from None


def _in_folder(bundle: Bundle, answer: Answer, templates: Path | None, tracking_uri: str | None) -> Signed:
    if answer.decision == "approve":
        check_folder_meets_policy(bundle, version_history_of(bundle, tracking_uri))
        return sign_folder(bundle, answer, templates)
    signed = sign_folder(bundle, answer, templates)
    if (uri := judged_version_uri(bundle.report)) is None:
        return signed
    remark = f"This does not count for {uri} until you run: reportgen attach {bundle.folder}"
    # Whoever rejects an attached report expects that to stop its promotion, so the version is told too.
    with suppress(ReportgenError):
        if attached_twin(bundle, version_history_of(bundle, tracking_uri)):
            attach_bundle(signed.bundle, tracking_uri=tracking_uri)
            remark = f"The rejection is also recorded on {uri}."
    return replace(signed, remarks=(*signed.remarks, remark))


def record_decision(
    records: VersionRecords, history: VersionHistory, report: AttachedReport, answer: Answer
) -> list[str]:
    """Validate an answer, store it as a record, and return remarks for the signer.

    This is a single write, and comes before anything is printed, tagged or mailed, so no failure of those can
    lose the decision.
    """
    decisions, sealer, upload = history.decisions(report), sealer_for(answer), report.latest_upload
    signoff = checked_signoff(
        answer, report.summary, upload.manifest.files[REPORT_JSON], decisions, history.signoffs
    )
    if signoff.decision == "approve":
        # This raises if the report's files are damaged, which stops an approval but never a rejection.
        records.bundles.files_of(report)
    in_role = [each for each in rejections(decisions.signoffs) if folded(each.role) == folded(signoff.role)]
    decision = DecisionRecord(
        report=report.id,
        verdict=report.summary.verdict,
        files=report.files,
        required=decisions.required,
        signoff=signoff,
        order=signoff.at,
        seal_mark=seal_mark(sealer, signoff) if sealer else None,
        overridden=tuple(each for each in in_role if signoff.override and not same_person(each, signoff)),
    )
    try:
        with faults_explained(records.client.tracking_uri):
            records.add(decision)
    except StoreError as error:
        raise MaybeRecordedError(
            f"{error}\nThe sign-off may not be recorded. Check with: reportgen verify {history.uri}"
        ) from None
    about_seal = seal_remarks(
        has_pdf=PDF in upload.manifest.files,
        was_signed=bool(report.log),
        was_sealed=upload.record.is_sealed or bool(report.log and report.log[-1].seal_mark),
        sealing=sealer is not None,
    )
    return [*about_seal, *dropped_conditions(signoff, history.signoffs)]


def _update_after_signoff(
    records: VersionRecords, report: AttachedReport, templates: Path | None, remarks: list[str]
) -> Signed:
    try:
        history = update_pdfs_and_tags(records, templates, report)
    finally:
        write_tags_of_copies(records)
    report = history.reloaded(report)
    bundle = up_to_date_bundle(records, history, report, templates)
    remarks = [*theme_of(bundle, templates).remarks, *remarks, *history.remarks_on(report)]
    return Signed(bundle.fetched, history.decisions(report), tuple(remarks))
