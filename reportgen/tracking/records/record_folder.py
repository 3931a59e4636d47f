"""The folder of records in one run. Each record is a file of its own that is written only once.

A file's name gives the record's owner, time, kind, label and hash. One listing therefore shows all that has
happened to a model, and only the records that bear on a question have to be downloaded.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal, Self, TypeVar

from pydantic import ValidationError

from reportgen.approval.record_types import Record
from reportgen.bundle.manifest import digest
from reportgen.tracking.artifacts import REPORTS_FOLDER
from reportgen.tracking.errors import needing_right
from reportgen.tracking.records.run_files import RunFiles

RECORDS_FOLDER = "records"
_PATH = f"{REPORTS_FOLDER}/{RECORDS_FOLDER}"
_TIME = "%Y%m%dT%H%M%S%f"
_NAME = re.compile(r"([a-z0-9]+)_(\d{8}T\d{12})_([a-z]+)_([a-z0-9-]*)_([0-9a-f]{16})\.json")
_Record = TypeVar("_Record", bound=Record)
MailKind = Literal["link", "copy", "notice"]
PromotionStep = Literal["begun", "done", "withdrawn", "displaced"]
"""The steps of a promotion. `displaced` is recorded for the version that lost the alias."""


@dataclass(frozen=True)
class RecordEntry:
    """What the name of a record's file says about the record.

    The owner is a version's key, "model" or "run". The label answers common questions without a download,
    such as whether an address has been mailed.
    """

    owner: str
    at: datetime
    kind: str
    label: str
    digest: str
    folder: "RecordFolder | None" = field(default=None, compare=False)
    """The folder that holds the file, or None if the record has not been saved."""
    record: Record | None = field(default=None, compare=False)
    """The record itself, if it is already in memory and need not be downloaded."""

    @classmethod
    def of(cls, owner: str, at: datetime, record: Record, label: str = "") -> Self:
        return cls(owner, at.astimezone(UTC), record.kind, label, digest(_dumped(record))[:16], None, record)

    @property
    def name(self) -> str:
        return f"{self.owner}_{self.at:{_TIME}}_{self.kind}_{self.label}_{self.digest}.json"

    @property
    def content_key(self) -> tuple[str, str, str, str]:
        """The entry without its time, which is equal for a record that was written twice."""
        return self.owner, self.kind, self.label, self.digest

    def parse(self, content: bytes, kind: type[_Record]) -> _Record | None:
        """Parse the content of this entry's file. Return None if it is damaged or does not match its hash."""
        try:
            return kind.model_validate_json(content) if digest(content).startswith(self.digest) else None
        except ValidationError:
            return None


class RecordFolder:
    def __init__(self, files: RunFiles, address: str) -> None:
        self.files, self._address = files, address
        self._by_owner: dict[str, list[RecordEntry]] | None = None
        self._stored_names: dict[str, str] = {}

    def entries(self, owner: str | None = None) -> list[RecordEntry]:
        """Return the entries of one owner, or all entries. The folder is listed on first use."""
        if self._by_owner is None:
            self._by_owner = self._listed()
        if owner is None:
            return [entry for entries in self._by_owner.values() for entry in entries]
        return list(self._by_owner.get(owner, ()))

    def forget_listing(self) -> None:
        self._by_owner = None

    def save(self, entry: RecordEntry) -> RecordEntry:
        assert entry.record is not None
        with needing_right(self._address, f"EDIT on the experiment {self.files.run.info.experiment_id}"):
            self.files.artifacts.write(_PATH, entry.name, _dumped(entry.record))
        saved = replace(entry, folder=self)
        if self._by_owner is not None:
            self._by_owner.setdefault(entry.owner, []).append(saved)
        return saved

    def download(self, entries: Sequence[RecordEntry]) -> list[bytes]:
        return self.files.artifacts.read(_PATH, [self._stored_names[each.name] for each in entries])

    def _listed(self) -> dict[str, list[RecordEntry]]:
        self._stored_names, found = self.files.artifacts.files_in(_PATH), dict[str, list[RecordEntry]]()
        for match in filter(None, map(_NAME.fullmatch, self._stored_names)):
            owner, time, kind, label, hashed = match.groups()
            at = datetime.strptime(time, _TIME).replace(tzinfo=UTC)
            found.setdefault(owner, []).append(RecordEntry(owner, at, kind, label, hashed, self))
        return found


def _dumped(record: Record) -> bytes:
    return record.model_dump_json(indent=1).encode() + b"\n"


def mail_label(kind: MailKind, address: str, content_id: str | None = None) -> str:
    """Return the label of a mail's receipt.

    Without `content_id`, the result is the prefix that all such mails to the address share.
    """
    return f"{kind}-{short_hash(address.lower())}-{'' if content_id is None else short_hash(content_id)}"


def promotion_label(step: PromotionStep, alias: str) -> str:
    return f"{step}-{short_hash(alias)}"


def short_hash(text: str) -> str:
    return digest(text.encode())[:12]
