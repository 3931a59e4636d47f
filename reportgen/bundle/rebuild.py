"""Make a bundle again from a stored `report.json`, without the data."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from reportgen.bundle.folder import check_unsigned, locked_for_reading, write_bundle
from reportgen.bundle.formats import USUAL_FORMATS, Format
from reportgen.bundle.manifest import (
    DOCUMENTS,
    MANIFEST,
    REPORT_JSON,
    TEMPLATES_JSON,
    digest,
    read_manifest,
)
from reportgen.bundle.theme import kept_templates
from reportgen.bundle.verification import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.stored_json import parse_report


def formats_to_render(source: str | Path) -> tuple[Format, ...]:
    """Return the usual formats, and any others that a bundle there has, so that rendering drops none."""
    path = Path(source)
    listed: Collection[str] = ()
    # A source that cannot be read is reported by whatever opens it next.
    with suppress(OSError):
        manifest = read_manifest(path.parent if path.name == REPORT_JSON else path)
        listed = manifest.files if manifest else ()
    return tuple(kind for kind, name in DOCUMENTS.items() if kind in USUAL_FORMATS or name in listed)


def rebuild_bundle(
    source: Path,
    folder: Path | None,
    formats: Collection[Format],
    language: str | None,
    templates: Path | None,
) -> Bundle:
    """Make a bundle again from a stored `report.json` or its folder. That file's bytes stay the same."""
    path = source / REPORT_JSON if source.is_dir() else source
    try:
        with locked_for_reading(path.parent):
            content = path.read_bytes()
            manifest = read_manifest(path.parent) if path.name == REPORT_JSON else None
            has_templates = manifest is not None and TEMPLATES_JSON in manifest.files
            kept = {TEMPLATES_JSON: (path.parent / TEMPLATES_JSON).read_bytes()} if has_templates else {}
    except OSError as error:
        raise ReportgenError(
            f"{error.filename or path}: {error.strerror}. Name a {REPORT_JSON} or its folder."
        ) from None
    report = parse_report(content, path)
    # Edited files are refused here, because the new manifest would otherwise list them as genuine.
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
