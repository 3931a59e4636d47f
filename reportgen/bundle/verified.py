"""A bundle whose files are as its manifest and its sign-offs say, wherever they were read from."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from reportgen.bundle.manifest import (
    MANIFEST,
    REPORT_JSON,
    SIGNING_FILES,
    SIGNOFFS,
    Manifest,
    digest,
    parse_manifest,
)
from reportgen.bundle.signoff_log import Entry, log_faults, parse_log
from reportgen.errors import DeliveryError
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions, Required, SignOff, SignOffState
from reportgen.report.stored_json import parse_report


@dataclass(frozen=True)
class Bundle:
    folder: Path
    """Where it lies: on this machine, or for messages alone, on a run."""
    report: Report
    manifest: Manifest
    contents: Mapping[str, bytes]
    """The bytes that were verified, by file name, with the manifest last."""
    log: tuple[Entry, ...] = ()

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(self.contents)

    @property
    def signoffs(self) -> tuple[SignOff, ...]:
        return tuple(entry.signoff for entry in self.log)

    @property
    def decisions(self) -> Decisions:
        """As far as one copy can tell."""
        return Decisions(self.signoffs, Required.by(self.report.settings))

    @property
    def signoff_state(self) -> SignOffState:
        return self.decisions.state

    @property
    def fetched(self) -> Self:
        """Marked as somebody else's work."""
        return self.listed_in(self.manifest.model_copy(update={"fetched": True}), {})

    @property
    def unsigned(self) -> Self:
        """The report's own files alone."""
        manifest = self.manifest.model_copy(update={"files": self.manifest.report_files})
        contents = {name: self.contents[name] for name in manifest.files}
        return replace(self, contents=contents, log=()).listed_in(manifest, {})

    @property
    def size(self) -> int:
        return sum(map(len, self.contents.values()))

    def moved_to(self, place: str | Path) -> Self:
        return replace(self, folder=Path(place))

    def holds(self, other: "Bundle") -> bool:
        """Whether it is the other bundle, or that one with more sign-offs."""
        same_files = self.manifest.report_files == other.manifest.report_files
        return same_files and Counter(other.signoffs) <= Counter(self.signoffs)

    def listed_in(self, manifest: Manifest, added: Mapping[str, bytes]) -> Self:
        """With another manifest, which lists the added files too."""
        manifest = manifest.listing(dict(added))
        files = {name: content for name, content in self.contents.items() if name != MANIFEST}
        return replace(self, manifest=manifest, contents={**files, **added, MANIFEST: manifest.dump()})


def verified_bundle(folder: Path, present: Collection[str], read: Callable[[str], bytes]) -> Bundle:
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
    if faults := [*faults, *log_faults(log, hashes)]:
        raise unverified(folder, faults)
    return Bundle(folder, parse_report(contents[REPORT_JSON], folder / REPORT_JSON), manifest, contents, log)


def unverified(place: object, faults: list[str]) -> DeliveryError:
    return DeliveryError("\n  ".join([f"{place} fails verification:", *faults]))
