"""The output folder: written as one step, and opened only if it is as it was written."""

import shlex
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from reportgen.bundle.atomic_write import locked, replace_files, settle
from reportgen.bundle.documents import render_documents
from reportgen.bundle.formats import Format
from reportgen.bundle.look import dump_templates
from reportgen.bundle.manifest import (
    ALL_FILES,
    DRAFT,
    INDEX,
    MANIFEST,
    METRICS_CSV,
    REPORT_FILES,
    REPORT_JSON,
    SIGNOFFS,
    Manifest,
    holds_draft,
    read_manifest,
)
from reportgen.bundle.verified import Bundle, verified_bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.rendering.metrics_csv import metrics_csv
from reportgen.rendering.pdf.printer import Printer
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.model import Report
from reportgen.report.stored_json import dump_report


def write_bundle(
    report: Report,
    folder: Path,
    formats: Collection[Format] = ("html", "pdf"),
    *,
    language: str | None = None,
    templates: Path | None = None,
    kept: OwnTemplates | None = None,
    report_json: bytes | None = None,
    fetched: bool = False,
    printer: Printer | None = None,
) -> Bundle:
    """If a document cannot be made for want of Pango or a font, the rest is written before that is raised."""
    report_json = report_json or dump_report(report)
    retry = ["reportgen", "render", str(folder)]
    for flag, value in (("--language", language), ("--templates", templates)):
        retry += [flag, str(value)] if value else []
    language = language or report.settings.report.language
    own = _templates(report, templates, kept, fetched=fetched)
    table = cache(partial(metrics_csv, report))
    documents, failure = render_documents(report, report_json, formats, language, own, printer, table)
    contents = documents | {REPORT_JSON: report_json, METRICS_CSV: table()} | dump_templates(own)
    manifest = Manifest(generator="reportgen", language=language, fetched=fetched, files={}).listing(contents)
    contents[MANIFEST] = manifest.dump()
    with writing(folder):
        stale = _replaceable(folder, contents)
        replace_files(folder, dict.fromkeys(stale) | contents)
    if failure:
        raise DeliveryError(
            f"{failure}\nThe rest is written to {folder}: {', '.join(contents)}. "
            f"After installing, finish with: {shlex.join(retry)}"
        )
    return Bundle(folder, report, manifest, contents)


def _templates(
    report: Report, given: Path | None, kept: OwnTemplates | None, *, fetched: bool
) -> OwnTemplates:
    """Those that an earlier bundle `kept` are used unless a folder of the user's own is at hand."""
    in_settings = report.settings.report.templates
    if given:
        return OwnTemplates.read(given)
    if fetched or (kept and not (in_settings and Path(in_settings).is_dir())):
        return kept or OwnTemplates()
    return OwnTemplates.of(report)


def copy_bundle(bundle: Bundle, folder: Path) -> Bundle:
    """It may take the place of an earlier copy of itself, but of no other signed report."""
    with writing(folder):
        is_signed = (folder / SIGNOFFS).exists()
        if is_signed and bundle.holds(earlier := read_bundle(folder)):
            stale = [*earlier.files, *([DRAFT] if holds_draft(folder) else [])]
        else:
            stale = _replaceable(folder, bundle.contents)
        replace_files(folder, dict.fromkeys(stale) | dict(bundle.contents))
    return replace(bundle, folder=folder)


def check_unsigned(folder: Path) -> None:
    """Refuse a signed bundle before the work, not after it."""
    if folder.exists():
        with writing(folder):
            _replaceable(folder, {})


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Hold the folder, with any interrupted write finished."""
    try:
        if folder.exists() and not folder.is_dir():
            raise ReportgenError(f"{folder} is a file. Name a folder for the report.")
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            settle(folder, (*ALL_FILES, DRAFT, INDEX))
            yield
    except OSError as error:
        raise DeliveryError(
            f"Cannot write to {folder}: {error.strerror}. Free some space, check the permissions, "
            "close any of its files that is open, or name another folder."
        ) from None


def _replaceable(folder: Path, contents: Mapping[str, bytes]) -> list[str]:
    """The files of an earlier bundle. Refuses one that is signed, and names that others' files hold."""
    earlier = read_manifest(folder)
    ours = [*earlier.files, MANIFEST] if earlier else []
    if SIGNOFFS in ours or (folder / SIGNOFFS).exists():
        raise ReportgenError(f"{folder} holds a signed report, which is never replaced. Name another folder.")
    for name, content in contents.items():
        path = folder / name
        taken = path.is_dir() or (name not in ours and (path.exists() or path.is_symlink()))
        if taken and not (path.is_file() and path.read_bytes() == content):
            why = (
                "is damaged or another program's"
                if name == MANIFEST
                else f"no {MANIFEST} of reportgen lists it"
            )
            raise ReportgenError(f"{path} exists, and {why}. Move it, or name another folder.")
    return [*(name for name in ours if name in REPORT_FILES), *([DRAFT] if holds_draft(folder) else [])]


def open_bundle(folder: Path) -> Bundle:
    with reading(folder):
        return read_bundle(folder)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Hold the folder without writing to it."""
    try:
        if not any((folder / name).exists() for name in (MANIFEST, REPORT_JSON)):
            raise ReportgenError(f"{folder}: no report there. Name the folder that reportgen run wrote.")
        with locked(folder):
            yield
    except OSError as error:
        raise DeliveryError(f"Cannot use {error.filename or folder}: {error.strerror}.") from None


def read_bundle(folder: Path) -> Bundle:
    """Verify and read a folder that the caller holds."""
    present = [name for name in ALL_FILES if (folder / name).is_file()]
    return verified_bundle(folder, present, lambda name: (folder / name).read_bytes())
