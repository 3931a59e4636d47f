"""The output folder: written as one step, and opened only if it is as it was written."""

import shlex
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from reportgen.bundle.atomic_write import locked, replace_files, settle
from reportgen.bundle.documents import Format, render_documents
from reportgen.bundle.manifest import (
    ALL_FILES,
    DRAFT,
    INDEX,
    MANIFEST,
    METRICS_CSV,
    REPORT_FILES,
    REPORT_JSON,
    SIGNING_FILES,
    SIGNOFFS,
    Manifest,
    digest,
    holds_draft,
    read_manifest,
)
from reportgen.bundle.signoff_log import Entry, log_faults, parse_log
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.rendering.metrics_csv import metrics_csv
from reportgen.rendering.templates import templates_folder
from reportgen.report.model import Report
from reportgen.report.signoff import Required, SignOff, SignOffState, signoff_state
from reportgen.report.stored_json import dump_report, parse_report


@dataclass(frozen=True)
class Bundle:
    folder: Path
    report: Report
    manifest: Manifest
    contents: Mapping[str, bytes]
    """The bytes that were verified, by file name, with the manifest last."""
    log: tuple[Entry, ...] = ()

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(self.contents)

    @property
    def templates(self) -> Path | None:
        return templates_folder(None, self.manifest.templates or self.report.settings.report.templates)

    @property
    def signoffs(self) -> tuple[SignOff, ...]:
        return tuple(entry.signoff for entry in self.log)

    @property
    def signoff_state(self) -> SignOffState:
        return signoff_state(self.signoffs, Required.by(self.report.settings))


def write_bundle(
    report: Report,
    folder: Path,
    formats: Collection[Format] = ("html", "pdf"),
    *,
    language: str | None = None,
    templates: Path | None = None,
    report_json: bytes | None = None,
) -> Bundle:
    """If a document cannot be made for want of Pango or a font, the rest is written before that is raised."""
    report_json = report_json or dump_report(report)
    retry = ["reportgen", "render", str(folder)]
    for flag, value in (("--language", language), ("--templates", templates)):
        retry += [flag, str(value)] if value else []
    language = language or report.settings.report.language
    templates = templates_folder(templates, report.settings.report.templates) if formats else None
    documents, failure = render_documents(report, report_json, formats, language, templates)
    contents = documents | {REPORT_JSON: report_json, METRICS_CSV: metrics_csv(report)}
    manifest = Manifest(
        generator="reportgen", language=language, templates=str(templates) if templates else None, files={}
    ).listing(contents)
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
            "or name another folder."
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
    manifest = read_manifest(folder)
    if manifest is None:
        raise _unverified(
            folder, [f"{MANIFEST} is {'damaged' if (folder / MANIFEST).exists() else 'missing'}"]
        )
    names = [name for name in (*manifest.files, MANIFEST) if (folder / name).is_file()]
    contents = {name: (folder / name).read_bytes() for name in names}
    hashes = {name: digest(content) for name, content in contents.items()}
    faults = [
        f"{name} {'has changed' if name in hashes else 'is missing'}"
        for name, expected in manifest.files.items()
        if hashes.get(name) != expected
    ]
    faults += [
        f"{name} is not listed in {MANIFEST}"
        for name in SIGNING_FILES
        if name not in manifest.files and (folder / name).exists()
    ]
    try:
        log = parse_log(contents.get(SIGNOFFS, b"[]"))
    except ValidationError:
        raise _unverified(folder, [*faults, f"{SIGNOFFS} is damaged"]) from None
    if faults := [*faults, *log_faults(log, hashes)]:
        raise _unverified(folder, faults)
    return Bundle(folder, parse_report(contents[REPORT_JSON], folder / REPORT_JSON), manifest, contents, log)


def _unverified(folder: Path, faults: list[str]) -> DeliveryError:
    return DeliveryError("\n  ".join([f"{folder} fails verification:", *faults]))
