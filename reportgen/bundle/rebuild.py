"""A bundle made again from a stored `report.json`, whose bytes it keeps."""

from collections.abc import Collection
from pathlib import Path

from reportgen.bundle.atomic_write import locked
from reportgen.bundle.folder import check_unsigned, write_bundle
from reportgen.bundle.formats import Format
from reportgen.bundle.look import kept_templates
from reportgen.bundle.manifest import MANIFEST, REPORT_JSON, TEMPLATES_JSON, digest, read_manifest
from reportgen.bundle.verified import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.stored_json import parse_report


def rebuild_bundle(
    source: Path,
    folder: Path | None,
    formats: Collection[Format],
    language: str | None,
    templates: Path | None,
) -> Bundle:
    path = source / REPORT_JSON if source.is_dir() else source
    try:
        with locked(path.parent):
            content = path.read_bytes()
            manifest = read_manifest(path.parent) if path.name == REPORT_JSON else None
            has_templates = manifest is not None and TEMPLATES_JSON in manifest.files
            kept = {TEMPLATES_JSON: (path.parent / TEMPLATES_JSON).read_bytes()} if has_templates else {}
    except OSError as error:
        raise ReportgenError(
            f"{error.filename or path}: {error.strerror}. Name a {REPORT_JSON} or its folder."
        ) from None
    report = parse_report(content, path)
    # A new manifest would otherwise vouch for edited numbers.
    for name, found in ({REPORT_JSON: content} | kept).items():
        if manifest and manifest.files[name] != digest(found):
            raise DeliveryError(
                f"{path.parent / name} has changed since {MANIFEST} listed it. Restore it, or make the "
                "report again."
            )
    folder = folder or path.parent
    check_unsigned(folder)
    fetched = manifest is not None and manifest.fetched
    return write_bundle(
        report,
        folder,
        formats,
        language=language,
        templates=templates,
        kept=kept_templates(kept),
        report_json=content,
        fetched=fetched,
    )
