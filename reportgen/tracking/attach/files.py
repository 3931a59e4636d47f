"""A report's files on a run. Sign-offs are added to them; nothing else there is ever replaced.

The first bundle with an id goes to `reportgen/<id>/`. One with the same id that cannot join it, being in
another language or signed separately, is another edition and goes to `reportgen/<id>-<hash>/`.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from pydantic import ValidationError

from reportgen.bundle.folder import Bundle
from reportgen.bundle.manifest import (
    ALL_FILES,
    HTML,
    MANIFEST,
    REPORT_FILES,
    REPORT_JSON,
    SIGNOFFS,
    Manifest,
    digest,
)
from reportgen.bundle.signoff_log import Entry, parse_log
from reportgen.report.signoff import SignOff
from reportgen.tracking.artifacts import REPORTS_FOLDER, Artifacts

_RECORDS = "signoff-records"
_DATE = re.compile(rb'<time\b.*?</time>|<meta name="dcterms.created"[^>]*>', re.DOTALL)


@dataclass(frozen=True)
class Edition:
    folder: str
    names: frozenset[str]
    manifest: Manifest | None
    """It is uploaded last, so an interrupted upload has none."""
    log: tuple[Entry, ...]

    @property
    def is_whole(self) -> bool:
        return self.manifest is not None and self.names >= set(self.manifest.files)


@dataclass(frozen=True)
class AttachedFiles:
    """All that one run holds under one report id."""

    artifacts: Artifacts
    report_id: str
    scratch: Path

    def add(self, bundle: Bundle) -> str:
        """Upload what is not there yet, and return the folder that holds the bundle."""
        editions = self.editions()
        self._record(bundle.log)
        for edition in editions:
            if _holds(edition, bundle) or self._is_rerun(bundle, edition):
                return edition.folder
        if edition_to_finish := next((each for each in editions if _leads_to(each, bundle)), None):
            folder, there = edition_to_finish.folder, _already_there(edition_to_finish)
        else:
            suffix = f"-{digest(bundle.contents[MANIFEST])[:8]}" if editions else ""
            folder, there = f"{REPORTS_FOLDER}/{self.report_id}{suffix}", set()
        self._upload(
            {name: content for name, content in bundle.contents.items() if name not in there}, folder
        )
        return folder

    def editions(self) -> list[Edition]:
        names = sorted(self.artifacts.names(REPORTS_FOLDER))
        ours = [f"{REPORTS_FOLDER}/{name}" for name in names if name.partition("-")[0] == self.report_id]
        return [self._edition(folder) for folder in ours]

    def signoffs(self) -> list[SignOff]:
        """Everyone's, on every edition, in the order they were made."""
        folder = f"{REPORTS_FOLDER}/{self.report_id}/{_RECORDS}"
        records = [self.read(folder, name) for name in sorted(self.artifacts.names(folder))]
        return sorted(map(SignOff.model_validate_json, records), key=lambda signoff: signoff.at)

    def read(self, folder: str, name: str) -> bytes:
        return self.artifacts.download(f"{folder}/{name}", self.scratch).read_bytes()

    def _edition(self, folder: str) -> Edition:
        names = frozenset(self.artifacts.names(folder)).intersection(ALL_FILES)
        try:
            manifest = (
                Manifest.model_validate_json(self.read(folder, MANIFEST)) if MANIFEST in names else None
            )
            log = parse_log(self.read(folder, SIGNOFFS)) if SIGNOFFS in names else ()
        except ValidationError:
            # Listing a name that no bundle has keeps a damaged edition from being used or written to.
            return Edition(folder, names | {"damaged"}, None, ())
        return Edition(folder, names, manifest, log)

    def _record(self, log: tuple[Entry, ...]) -> None:
        """Each sign-off also gets a file of its own, which two people attaching at once cannot lose."""
        folder = f"{REPORTS_FOLDER}/{self.report_id}/{_RECORDS}"
        records = {
            f"{position:04}-{entry.seal[:16]}.json": entry.signoff.model_dump_json(indent=2).encode()
            for position, entry in enumerate(log, start=1)
        }
        there = self.artifacts.names(folder) if records else {}
        self._upload({name: record for name, record in records.items() if name not in there}, folder)

    def _is_rerun(self, bundle: Bundle, edition: Edition) -> bool:
        """Whether an unsigned bundle says what the edition says, but for the date."""
        ours, theirs = bundle.manifest, edition.manifest
        if bundle.log or theirs is None or not edition.is_whole or ours.language != theirs.language:
            return False
        if not set(ours.files) <= set(theirs.files):
            return False
        if ours.files[REPORT_JSON] == theirs.files[REPORT_JSON]:
            return ours.files.items() <= theirs.files.items()
        return all(
            _undated(name, bundle.contents[name]) == _undated(name, self.read(edition.folder, name))
            for name in (REPORT_JSON, HTML)
            if name in ours.files
        )

    def _upload(self, contents: Mapping[str, bytes], folder: str) -> None:
        staging = Path(mkdtemp(dir=self.scratch))
        for name, content in contents.items():
            (staging / name).write_bytes(content)
            self.artifacts.upload(staging / name, folder)


def _same_documents(edition: Edition, bundle: Bundle) -> bool:
    theirs = edition.manifest.files if edition.manifest else {}
    return all(theirs.get(name) == bundle.manifest.files.get(name) for name in REPORT_FILES)


def _holds(edition: Edition, bundle: Bundle) -> bool:
    """The edition is the bundle, or the bundle with later sign-offs."""
    if edition.manifest is None or not edition.is_whole or not _same_documents(edition, bundle):
        return False
    if len(edition.log) > len(bundle.log):
        return edition.log[: len(bundle.log)] == bundle.log
    return edition.log == bundle.log and edition.manifest.files == bundle.manifest.files


def _leads_to(edition: Edition, bundle: Bundle) -> bool:
    """The bundle is the edition with later sign-offs, or can finish its interrupted upload."""
    if edition.log != bundle.log[: len(edition.log)]:
        return False
    return _same_documents(edition, bundle) if edition.manifest else edition.names <= set(bundle.files)


def _already_there(edition: Edition) -> set[str]:
    return set(REPORT_FILES) & edition.names if edition.manifest else set()


def _undated(name: str, content: bytes) -> object:
    return json.loads(content) | {"created": None} if name == REPORT_JSON else _DATE.sub(b"", content)
