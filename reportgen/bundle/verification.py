"""The Bundle, and the checks of its files against the manifest and the hash-chained sign-off log."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from reportgen.bundle.manifest import (
    DOCX,
    MANIFEST,
    REPORT_FILES,
    REPORT_JSON,
    SIGNING_FILES,
    SIGNOFFS,
    Manifest,
    digest,
    parse_manifest,
)
from reportgen.errors import DeliveryError
from reportgen.report.figures import Part
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions, Required, SignOff, SignOffState
from reportgen.report.stored_json import parse_report


class LogEntry(Part):
    """One decision in `signoffs.json`. The entries are in the order in which they were made."""

    signoff: SignOff
    files: dict[str, str]
    """The SHA-256 of the report's files as the signer had them."""
    seal: str
    """The SHA-256 of the two fields above together with the previous entry's seal."""


_RESTORING_WORD = (
    f"Keep an edited {DOCX} under another name. reportgen render makes the original again; for a signed "
    "report add -o, and copy the file back."
)
_LOG = TypeAdapter(tuple[LogEntry, ...])


def parse_log(content: bytes) -> tuple[LogEntry, ...]:
    return _LOG.validate_json(content)


def chained(signoffs: Sequence[SignOff], files: dict[str, str]) -> tuple[LogEntry, ...]:
    """Return the sign-offs as log entries, each with a hash that also covers all the entries before it."""
    log: list[LogEntry] = []
    for signoff in signoffs:
        log.append(LogEntry(signoff=signoff, files=files, seal=_seal(signoff, files, log)))
    return tuple(log)


def dump_log(log: tuple[LogEntry, ...]) -> bytes:
    return _LOG.dump_json(log, indent=2) + b"\n"


def _log_faults(log: Sequence[LogEntry], hashes: Mapping[str, str]) -> Iterator[str]:
    for position, entry in enumerate(log):
        if entry.seal != _seal(entry.signoff, entry.files, log[:position]):
            yield f"{SIGNOFFS}: sign-off {position + 1} was edited or moved, or one before it was removed"
        signed = entry.files | {REPORT_JSON: entry.signoff.report_sha256}
        for name in REPORT_FILES:
            if hashes.get(name) != signed.get(name):
                yield f"{name} is not the file that sign-off {position + 1} was given for"


def _seal(signoff: SignOff, files: Mapping[str, str], before: Sequence[LogEntry]) -> str:
    sealed = [
        signoff.model_dump(mode="json", exclude_defaults=True),
        files,
        before[-1].seal if before else "",
    ]
    return digest(json.dumps(sealed, sort_keys=True).encode())


@dataclass(frozen=True)
class Bundle:
    """A report's files, verified against their manifest and sign-offs, wherever they were read from."""

    folder: Path
    """The bundle's local folder. For a bundle read from MLflow, this only names its place in messages."""
    report: Report
    manifest: Manifest
    contents: Mapping[str, bytes]
    """The bytes that were verified, by file name, with the manifest last."""
    log: tuple[LogEntry, ...] = ()

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(self.contents)

    @property
    def signoffs(self) -> tuple[SignOff, ...]:
        return tuple(entry.signoff for entry in self.log)

    @property
    def decisions(self) -> Decisions:
        """The decisions that this copy records. Other copies of the report may record more."""
        return Decisions(self.signoffs, Required.by(self.report.settings))

    @property
    def signoff_state(self) -> SignOffState:
        return self.decisions.state

    @property
    def fetched(self) -> Self:
        """This bundle, marked as downloaded from MLflow and so as somebody else's work."""
        return self.listed_in(self.manifest.model_copy(update={"fetched": True}), {})

    @property
    def unsigned(self) -> Self:
        """This bundle without its sign-offs and its signed copy."""
        manifest = self.manifest.model_copy(update={"files": self.manifest.report_files})
        contents = {name: self.contents[name] for name in manifest.files}
        return replace(self, contents=contents, log=()).listed_in(manifest, {})

    @property
    def size(self) -> int:
        return sum(map(len, self.contents.values()))

    def moved_to(self, place: str | Path) -> Self:
        return replace(self, folder=Path(place))

    def holds(self, other: "Bundle") -> bool:
        """Return whether this bundle has the same report files as the other, and all of its sign-offs."""
        same_files = self.manifest.report_files == other.manifest.report_files
        return same_files and Counter(other.signoffs) <= Counter(self.signoffs)

    def listed_in(self, manifest: Manifest, added: Mapping[str, bytes]) -> Self:
        """Return this bundle with the added files, under the given manifest extended to list them."""
        manifest = manifest.listing(dict(added))
        files = {name: content for name, content in self.contents.items() if name != MANIFEST}
        return replace(self, manifest=manifest, contents={**files, **added, MANIFEST: manifest.dump()})


def verified_bundle(folder: Path, present: Collection[str], read: Callable[[str], bytes]) -> Bundle:
    """Read a bundle's files through `read`, and raise one error that lists every fault found in them."""
    if MANIFEST not in present:
        raise unverified(folder, [f"{MANIFEST} is missing"])
    if (manifest := parse_manifest(listing := read(MANIFEST), folder / MANIFEST)) is None:
        raise unverified(folder, [f"{MANIFEST} is damaged"])
    contents = {name: read(name) for name in manifest.files if name in present} | {MANIFEST: listing}
    hashes = {name: digest(content) for name, content in contents.items()}
    faults = [
        f"{name} {'has changed' if name in hashes else 'is missing'}"
        for name, expected in manifest.files.items()
        if hashes.get(name) != expected
    ]
    faults += [
        f"{name} is not listed in {MANIFEST}"
        for name in SIGNING_FILES
        if name in present and name not in manifest.files
    ]
    try:
        log = parse_log(contents.get(SIGNOFFS, b"[]"))
    except ValidationError:
        raise unverified(folder, [*faults, f"{SIGNOFFS} is damaged"]) from None
    if faults := [*faults, *_log_faults(log, hashes)]:
        is_edited = hashes.get(DOCX) != manifest.files.get(DOCX)
        raise unverified(folder, [*faults, _RESTORING_WORD] if is_edited else faults)
    return Bundle(folder, parse_report(contents[REPORT_JSON], folder / REPORT_JSON), manifest, contents, log)


def unverified(place: object, faults: list[str]) -> DeliveryError:
    return DeliveryError("\n  ".join([f"{place} fails verification:", *faults]))
