"""The records in one run, each in a file of its own that is written once.

A file's name gives its version, time, kind, topic and hash. So one listing shows all that has happened to a
model, and only the records that bear on a question are downloaded.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Self, TypeVar

from pydantic import ValidationError

from reportgen.approval.records import Record
from reportgen.bundle.manifest import digest
from reportgen.tracking.artifacts import REPORTS_FOLDER
from reportgen.tracking.attach.cache import Cache
from reportgen.tracking.attach.files import RunFiles
from reportgen.tracking.errors import needing

FOLDER = "records"
_PATH = f"{REPORTS_FOLDER}/{FOLDER}"
_TIME = "%Y%m%dT%H%M%S%f"
_NAME = re.compile(r"([a-z0-9]+)_(\d{8}T\d{12})_([a-z]+)_([a-z0-9-]*)_([0-9a-f]{16})\.json")
_Record = TypeVar("_Record", bound=Record)


@dataclass(frozen=True)
class Entry:
    subject: str
    at: datetime
    kind: str
    topic: str
    digest: str
    journal: "Journal | None" = field(default=None, compare=False)
    """None until it is saved."""
    record: Record | None = field(default=None, compare=False)
    """Set if there is no need to download it."""

    @classmethod
    def of(cls, subject: str, at: datetime, record: Record, topic: str = "") -> Self:
        return cls(
            subject, at.astimezone(UTC), record.kind, topic, digest(_dumped(record))[:16], None, record
        )

    @property
    def name(self) -> str:
        return f"{self.subject}_{self.at:{_TIME}}_{self.kind}_{self.topic}_{self.digest}.json"

    @property
    def content_key(self) -> tuple[str, str, str, str]:
        """Equal for a record that was written twice."""
        return self.subject, self.kind, self.topic, self.digest


class Journal:
    def __init__(self, files: RunFiles, address: str) -> None:
        self.files, self._address = files, address
        self._by_subject: dict[str, list[Entry]] | None = None
        self._stored_names: dict[str, str] = {}

    def entries(self, subject: str | None = None) -> list[Entry]:
        """About one subject, or else about all."""
        if self._by_subject is None:
            self._by_subject = self._listed()
        if subject is None:
            return [entry for entries in self._by_subject.values() for entry in entries]
        return list(self._by_subject.get(subject, ()))

    def forget_listing(self) -> None:
        self._by_subject = None

    def save(self, entry: Entry) -> Entry:
        assert entry.record is not None
        with needing(self._address, f"EDIT on the experiment {self.files.run.info.experiment_id}"):
            self.files.artifacts.write(_PATH, entry.name, _dumped(entry.record))
        saved = replace(entry, journal=self)
        if self._by_subject is not None:
            self._by_subject.setdefault(entry.subject, []).append(saved)
        return saved

    def download(self, entries: Sequence[Entry]) -> list[bytes]:
        return self.files.artifacts.read(_PATH, [self._stored_names[each.name] for each in entries])

    def _listed(self) -> dict[str, list[Entry]]:
        self._stored_names, found = self.files.artifacts.files_in(_PATH), dict[str, list[Entry]]()
        for match in filter(None, map(_NAME.fullmatch, self._stored_names)):
            subject, time, kind, topic, hashed = match.groups()
            at = datetime.strptime(time, _TIME).replace(tzinfo=UTC)
            found.setdefault(subject, []).append(Entry(subject, at, kind, topic, hashed, self))
        return found


def read_records(
    entries: Iterable[Entry], kind: type[_Record], cache: Cache, faults: list[str]
) -> list[tuple[Entry, _Record]]:
    """Those of the kind, oldest first and each once. One that is damaged is added to `faults`."""
    wanted = sorted(
        (each for each in entries if each.kind == kind.kind), key=lambda each: (each.at, each.name)
    )
    records = {each.digest: each.record or cache.get(each.digest) for each in wanted}
    missing = [each for each in wanted if records[each.digest] is None]
    for journal in dict.fromkeys(each.journal for each in missing if each.journal):
        of_journal = [each for each in missing if each.journal is journal]
        for entry, content in zip(of_journal, journal.download(of_journal), strict=True):
            if record := _parsed(content, entry, kind):
                records[entry.digest] = record
                cache.put(entry.digest, record, len(content))
    faults += [
        f"{each.journal.files.place(FOLDER)}/{each.name} is damaged. Restore it from a backup, or remove it "
        "and record again what it said."
        for each in wanted
        if each.journal and records[each.digest] is None
    ]
    first = {each.content_key: each for each in reversed(wanted)}
    found = [(each, records[each.digest]) for each in wanted if first[each.content_key] is each]
    return [(entry, record) for entry, record in found if isinstance(record, kind)]


def _parsed(content: bytes, entry: Entry, kind: type[_Record]) -> _Record | None:
    try:
        return kind.model_validate_json(content) if digest(content).startswith(entry.digest) else None
    except ValidationError:
        return None


def _dumped(record: Record) -> bytes:
    return record.model_dump_json(indent=1).encode() + b"\n"
