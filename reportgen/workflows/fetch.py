"""A verified report with the decisions on it, from its folder or from its version."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History
from reportgen.approval.outline import Outline
from reportgen.approval.requests import check_meets_policy
from reportgen.approval.sign import finish_signing, lacks_signed_copy
from reportgen.bundle.folder import check_unsigned, copy_bundle, open_bundle, rebuild_bundle, write_bundle
from reportgen.bundle.formats import Format
from reportgen.bundle.manifest import DOCUMENTS, REPORT_JSON, SIGNOFFS
from reportgen.bundle.theme import kept_templates
from reportgen.bundle.verification import Bundle
from reportgen.errors import ReportgenError, quoted
from reportgen.tracking.attach.attached import attached_to
from reportgen.tracking.attach.editions import current_copy
from reportgen.tracking.attach.subject import version_judged
from reportgen.tracking.errors import AbsentError, StoreError
from reportgen.tracking.uris import is_mlflow_uri


def open_folder(folder: Path, report_id: str | None) -> Bundle:
    bundle = open_bundle(folder)
    check_id(bundle.report.id, report_id, folder)
    return bundle


def check_id(found: str, asked: str | None, place: Path) -> None:
    if asked not in (None, found):
        raise ReportgenError(f"--report: {place} holds report {found}, not {quoted(asked)}.")


def history_behind(bundle: Bundle, tracking_uri: str | None) -> History | None:
    """That of the report's version. A folder is also used far from MLflow, so the store need not answer."""
    if bundle.report.kind == "signoff" and (uri := version_judged(bundle.report)):
        with suppress(StoreError, AbsentError), attached_to(uri, tracking_uri) as attached:
            return attached.history()
    return None


def as_attached(bundle: Bundle, history: History | None) -> AttachedReport | None:
    reports = history.reports if history else []
    return next((each for each in reversed(reports) if each.id == bundle.report.id), None)


def check_folder_meets_policy(bundle: Bundle, history: History | None) -> None:
    if history and (policy := history.terms.policy):
        missed = history.terms.missed_keys(Outline.of(bundle.report), policy.parsed)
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
    """If a version already has the documents that are asked for, they are copied, sign-offs and all."""
    if not is_mlflow_uri(source):
        if report_id:
            raise ReportgenError("--report chooses among the reports of a version, such as models:/NAME/7.")
        is_signed_in_place = folder in (None, Path(source)) and (Path(source) / SIGNOFFS).exists()
        if is_signed_in_place and lacks_signed_copy(open_bundle(Path(source))):
            return finish_signing(Path(source), templates)
        return rebuild_bundle(Path(source), folder, formats, language, templates)
    with attached_to(source, tracking_uri) as attached:
        history = attached.history()
        bundle = current_copy(attached, history, history.chosen(report_id), None).fetched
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
