"""Write a bundle into its output folder, and open one from there."""

import shlex
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from reportgen.bundle.atomic_write import locked, recover, replace_files
from reportgen.bundle.formats import USUAL_FORMATS, Format
from reportgen.bundle.manifest import (
    ALL_FILES,
    DOCX,
    DRAFT,
    MANIFEST,
    REPORT_FILES,
    REPORT_JSON,
    SIGNOFFS,
    Manifest,
    digest,
    holds_draft,
    read_manifest,
)
from reportgen.bundle.render_files import render_files
from reportgen.bundle.theme import dump_templates
from reportgen.bundle.verification import Bundle, verified_bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.rendering.pdf_printer import Printer
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.model import Report
from reportgen.report.stored_json import dump_report


def write_bundle(
    report: Report,
    folder: Path,
    formats: Collection[Format] = USUAL_FORMATS,
    *,
    language: str | None = None,
    templates: Path | None = None,
    kept: OwnTemplates | None = None,
    report_json: bytes | None = None,
    fetched: bool = False,
    printer: Printer | None = None,
) -> Bundle:
    """Write the report's files into the folder, in place of any unsigned bundle there.

    `templates` is a folder that the user named, and `kept` the templates of an earlier bundle of this report.
    `report_json` gives the stored bytes to keep, and `fetched` says that the report came from MLflow. If a
    document cannot be made because Pango or a font is missing, the other files are written before the error
    is raised.
    """
    report_json = report_json or dump_report(report)
    retry = ["reportgen", "render", str(folder)]
    unusual = ",".join(formats) if set(formats) - set(USUAL_FORMATS) else None
    for flag, value in (("--format", unusual), ("--language", language), ("--templates", templates)):
        retry += [flag, str(value)] if value else []
    language = language or report.settings.report.language
    own = _templates(report, templates, kept, fetched=fetched)
    contents, failure = render_files(report, report_json, formats, language, own, printer)
    contents |= dump_templates(own)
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
    """Choose the templates: the given folder, else the settings' folder, else those that a bundle kept.

    The settings of a fetched report were written by somebody else, so the folder that they name is never
    read.
    """
    in_settings = report.settings.report.templates
    if given:
        return OwnTemplates.read(given)
    if fetched or (kept and not (in_settings and Path(in_settings).is_dir())):
        return kept or OwnTemplates()
    return OwnTemplates.of(report)


def copy_bundle(bundle: Bundle, folder: Path) -> Bundle:
    """Copy a bundle into a folder. Of signed reports, it may replace only an earlier copy of itself."""
    with writing(folder):
        is_signed = (folder / SIGNOFFS).exists()
        if is_signed and bundle.holds(earlier := read_bundle(folder)):
            stale = [*earlier.files, *([DRAFT] if holds_draft(folder) else [])]
        else:
            stale = _replaceable(folder, bundle.contents)
        replace_files(folder, dict.fromkeys(stale) | dict(bundle.contents))
    return replace(bundle, folder=folder)


def check_unsigned(folder: Path) -> None:
    """Refuse a folder that holds a signed bundle, before any time is spent on a new report."""
    if folder.exists():
        with writing(folder):
            _replaceable(folder, {})


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Create and lock the folder in order to write to it, and recover from any interrupted write."""
    try:
        if folder.exists() and not folder.is_dir():
            raise ReportgenError(f"{folder} is a file. Name a folder for the report.")
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            recover(folder)
            yield
    except OSError as error:
        raise DeliveryError(
            f"Cannot write to {folder}: {error.strerror}. Free some space, check the permissions, "
            "close any of its files that is open, or name another folder."
        ) from None


def _replaceable(folder: Path, contents: Mapping[str, bytes]) -> list[str]:
    """Return the names of an earlier bundle's files, which may be removed to make way for `contents`.

    Raise if that bundle is signed, or if writing `contents` would overwrite somebody's own work.
    """
    earlier = read_manifest(folder)
    ours = [*earlier.files, MANIFEST] if earlier else []
    if SIGNOFFS in ours or (folder / SIGNOFFS).exists():
        raise ReportgenError(f"{folder} holds a signed report, which is never replaced. Name another folder.")
    if earlier and DOCX in ours and _is_edited(folder / DOCX, earlier):
        raise ReportgenError(
            f"{folder / DOCX} has been edited, and would be lost. Move it, or name another folder."
        )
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


def _is_edited(path: Path, manifest: Manifest) -> bool:
    return path.is_file() and digest(path.read_bytes()) != manifest.files[path.name]


def open_bundle(folder: Path) -> Bundle:
    """Lock the folder, and read and verify its bundle."""
    with reading(folder):
        return read_bundle(folder)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Lock a folder that must hold a report, in order to read it."""
    no_report = ReportgenError(f"{folder}: no report there. Name the folder that reportgen run wrote.")
    try:
        if not folder.is_dir():
            raise no_report
        with locked_for_reading(folder):
            if not any((folder / name).exists() for name in (MANIFEST, REPORT_JSON)):
                raise no_report
            yield
    except OSError as error:
        raise DeliveryError(f"Cannot use {error.filename or folder}: {error.strerror}.") from None


@contextmanager
def locked_for_reading(folder: Path) -> Iterator[None]:
    with locked(folder):
        # A read-only folder cannot be recovered. Verification then reports any file that it lacks.
        with suppress(OSError):
            recover(folder)
        yield


def read_bundle(folder: Path) -> Bundle:
    """Read and verify the bundle in a folder that the caller has locked."""
    present = [name for name in ALL_FILES if (folder / name).is_file()]
    return verified_bundle(folder, present, lambda name: (folder / name).read_bytes())
