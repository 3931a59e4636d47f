"""A verified report with the decisions on it, from its folder or from its version."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from reportgen.approval.decisions import Decisions
from reportgen.approval.sign import Signed
from reportgen.approval.trust import sealed_decisions
from reportgen.bundle.documents import DOCUMENTS
from reportgen.bundle.folder import check_unsigned, copy_bundle, open_bundle, write_bundle
from reportgen.bundle.formats import Format
from reportgen.bundle.manifest import REPORT_JSON
from reportgen.bundle.rebuild import rebuild_bundle
from reportgen.bundle.verified import Bundle
from reportgen.errors import ReportgenError, quoted
from reportgen.tracking.attach.attached import attached_to
from reportgen.tracking.uris import is_mlflow_uri


def fetch(
    place: str | Path,
    report_id: str | None = None,
    tracking_uri: str | None = None,
    trust: Path | None = None,
) -> Signed:
    """Nothing is written. With `trust`, a version's approvals count only if that seal covers them."""
    if not is_mlflow_uri(place):
        bundle = open_folder(Path(place), report_id)
        return Signed(bundle, Decisions.within(bundle))
    with attached_to(place, tracking_uri) as attached:
        history = attached.history()
    report = history.chosen(report_id)
    signed = Signed(report.copy, history.decisions(report), tuple(history.remarks_on(report)))
    return replace(signed, decisions=sealed_decisions(history, report, trust)) if trust else signed


def open_folder(folder: Path, report_id: str | None) -> Bundle:
    bundle = open_bundle(folder)
    check_id(bundle.report.id, report_id, folder)
    return bundle


def check_id(found: str, asked: str | None, place: Path) -> None:
    if asked not in (None, found):
        raise ReportgenError(f"--report: {place} holds report {found}, not {quoted(asked)}.")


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
        return rebuild_bundle(Path(source), folder, formats, language, templates)
    bundle, folder = fetch(source, report_id, tracking_uri).bundle, folder or Path("report")
    has_all = all(DOCUMENTS[kind] in bundle.files for kind in formats)
    if has_all and templates is None and language in (None, bundle.manifest.language):
        return copy_bundle(bundle, folder)
    check_unsigned(folder)
    stored = bundle.contents[REPORT_JSON]
    return write_bundle(
        bundle.report,
        folder,
        formats,
        language=language,
        templates=templates,
        report_json=stored,
        fetched=True,
    )
