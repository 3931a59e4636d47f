"""Open or render a stored report, from its folder or from its version in MLflow."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.record_types import ReportSummary
from reportgen.approval.sign_and_promote_rules import check_meets_policy
from reportgen.approval.signed_bundle import finish_signing, lacks_signed_copy
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.folder import check_unsigned, copy_bundle, open_bundle, write_bundle
from reportgen.bundle.formats import Format
from reportgen.bundle.manifest import DOCUMENTS, REPORT_JSON, SIGNOFFS
from reportgen.bundle.rebuild import rebuild_bundle
from reportgen.bundle.theme import kept_templates
from reportgen.bundle.verification import Bundle
from reportgen.errors import ReportgenError, quoted
from reportgen.tracking.errors import AbsentError, StoreError
from reportgen.tracking.provenance import judged_version_uri
from reportgen.tracking.records.signed_copies import up_to_date_bundle
from reportgen.tracking.records.version_records import open_version
from reportgen.tracking.uris import is_mlflow_uri


def open_folder(folder: Path, report_id: str | None) -> Bundle:
    bundle = open_bundle(folder)
    check_id(bundle.report.id, report_id, folder)
    return bundle


def check_id(found: str, asked: str | None, place: Path) -> None:
    if asked not in (None, found):
        raise ReportgenError(f"--report: {place} holds report {found}, not {quoted(asked)}.")


def version_history_of(bundle: Bundle, tracking_uri: str | None) -> VersionHistory | None:
    """Return the history of the version that a bundle judges, or None if that cannot be read.

    A folder may be signed and sent without access to MLflow, so a store that does not answer is no error.
    """
    if bundle.report.kind == "signoff" and (uri := judged_version_uri(bundle.report)):
        with suppress(StoreError, AbsentError), open_version(uri, tracking_uri) as records:
            return records.history()
    return None


def attached_twin(bundle: Bundle, history: VersionHistory | None) -> AttachedReport | None:
    """Return the attached report with the same id as the bundle's, if there is one."""
    reports = history.reports if history else []
    return next((each for each in reversed(reports) if each.id == bundle.report.id), None)


def check_folder_meets_policy(bundle: Bundle, history: VersionHistory | None) -> None:
    if history and (policy := history.rules.policy):
        missed = history.rules.missed_keys(ReportSummary.of(bundle.report), policy.parsed)
        check_meets_policy(history.uri, bundle.report.id, list(missed))


def render_stored(
    source: str | Path,
    folder: Path | None,
    formats: Collection[Format],
    *,
    language: str | None = None,
    templates: Path | None = None,
    report_id: str | None = None,
    tracking_uri: str | None = None,
) -> Bundle:
    """Render a stored report again. A version's documents are copied if they are the ones asked for."""
    if not is_mlflow_uri(source):
        if report_id:
            raise ReportgenError("--report chooses among the reports of a version, such as models:/NAME/7.")
        is_signed_in_place = folder in (None, Path(source)) and (Path(source) / SIGNOFFS).exists()
        if is_signed_in_place and lacks_signed_copy(open_bundle(Path(source))):
            return finish_signing(Path(source), templates)
        return rebuild_bundle(Path(source), folder, formats, language, templates)
    with open_version(source, tracking_uri) as records:
        history = records.history()
        bundle = up_to_date_bundle(records, history, history.find_if_readable(report_id), None).fetched
    folder = folder or Path("report")
    has_all = all(DOCUMENTS[kind] in bundle.files for kind in formats)
    if has_all and templates is None and language in (None, bundle.manifest.language):
        return copy_bundle(bundle, folder)
    check_unsigned(folder)
    return write_bundle(
        bundle.report,
        folder,
        formats,
        language=language,
        templates=templates,
        kept=kept_templates(bundle.contents),
        report_json=bundle.contents[REPORT_JSON],
        fetched=True,
    )
