"""Read and write the bundles and records on one run. Each is written once, and a bundle again to repair it.

reportgen/<id>/          on a training run, the first bundle with that id
reportgen/<id>-<hash>/   every other bundle: signed, in another language, or in the model's own run
reportgen/records/       the records, each in a file of its own
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypeVar

from pydantic import ValidationError

from reportgen.approval.record_types import Record
from reportgen.bundle.manifest import ALL_FILES, MANIFEST, digest, parse_manifest
from reportgen.bundle.verification import Bundle, verified_bundle
from reportgen.tracking.artifacts import REPORTS_FOLDER, Artifacts
from reportgen.tracking.errors import needing_right
from reportgen.tracking.provenance import OWN_PREFIX

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

RECORDS_FOLDER = "records"
_RECORDS_PATH = f"{REPORTS_FOLDER}/{RECORDS_FOLDER}"
_TIME = "%Y%m%dT%H%M%S%f"
_RECORD_NAME = re.compile(r"([a-z0-9]+)_(\d{8}T\d{12})_([a-z]+)_([a-z0-9-]*)_([0-9a-f]{16})\.json")
_Record = TypeVar("_Record", bound=Record)
MailKind = Literal["link", "copy", "notice"]
PromotionStep = Literal["begun", "done", "withdrawn", "displaced"]
"""The steps of a promotion. `displaced` is recorded for the version that lost the alias."""


class RunFiles:
    """The `reportgen/` folder of one run. The `folder` arguments are relative to it."""

    def __init__(self, client: "MlflowClient", run: "Run") -> None:
        self.run = run
        self.artifacts = Artifacts(client, run.info.artifact_uri)
        self.client = client

    @property
    def id(self) -> str:
        return str(self.run.info.run_id)

    @property
    def is_live(self) -> bool:
        return bool(self.run.info.lifecycle_stage == "active")

    def place(self, folder: str) -> str:
        """Return a folder's `runs:/` URI, which is called its place throughout this package."""
        return f"runs:/{self.id}/{REPORTS_FOLDER}/{folder}"

    def folders(self) -> list[str]:
        return sorted(name for name, is_folder in self.artifacts.names(REPORTS_FOLDER).items() if is_folder)

    def contents(self, folder: str, suffix: str | None = None) -> dict[str, bytes]:
        """Download a bundle's files by name, or else all files in the folder that end in `suffix`."""
        path = f"{REPORTS_FOLDER}/{folder}"
        stored = {
            name: stored
            for name, stored in sorted(self.artifacts.files_in(path).items())
            if (name.endswith(suffix) if suffix else name in ALL_FILES)
        }
        return dict(zip(stored, self.artifacts.read(path, list(stored.values())), strict=True))

    def bundle(self, folder: str) -> Bundle | None:
        """Download and verify a bundle. Return None if there is no manifest, which is uploaded last."""
        found, place = self.contents(folder), Path(self.place(folder))
        return verified_bundle(place, found, found.__getitem__) if MANIFEST in found else None

    def add(self, bundle: Bundle, *, is_first: bool = False) -> str:
        """Upload the bundle, and return its place."""
        report_id = bundle.report.id
        own = f"{report_id}-{digest(bundle.contents[MANIFEST])[:8]}"
        folder = report_id if is_first and self._claims_plain_name(report_id, own) else own
        for name, content in bundle.contents.items():
            self.artifacts.write(f"{REPORTS_FOLDER}/{folder}", name, content)
        return self.place(folder)

    def repair(self, folder: str, manifest: bytes | None, good: Mapping[str, bytes]) -> None:
        """Rewrite each file that does not match the manifest. `good` maps hashes to undamaged content."""
        there, path = self.contents(folder), f"{REPORTS_FOLDER}/{folder}"
        listing = manifest or there.get(MANIFEST, b"")
        if (parsed := parse_manifest(listing, Path(self.place(folder)))) is None:
            return
        wanted = {name: good[each] for name, each in parsed.files.items() if each in good}
        wanted[MANIFEST] = listing
        if damaged := [name for name, content in wanted.items() if there.get(name) != content]:
            stored = self.artifacts.files_in(path)
            for name in damaged:
                self.artifacts.write(path, name, wanted[name], stored.get(name))

    def _claims_plain_name(self, report_id: str, own: str) -> bool:
        """Return whether this upload may use the folder that is named after the report's id alone.

        Two first uploads at the same time would mix their files there. So each sets a tag as its claim, and
        backs off if it sees another's.
        """
        prefix = f"{OWN_PREFIX}claim."
        names = self.artifacts.files_in(f"{REPORTS_FOLDER}/{report_id}").keys() & ALL_FILES
        if not names:
            self.client.set_tag(self.id, prefix + own, self.place(report_id), synchronous=True)
        claims = {key for key in self.client.get_run(self.id).data.tags if key.startswith(prefix + report_id)}
        return claims == {prefix + own}


def folder_of(place: str) -> str:
    return place.rpartition("/")[2]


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
    """The records of one run.

    A file's name gives the record's owner, time, kind, label and hash. One listing therefore shows all that
    has happened to a model, and only the records that bear on a question have to be downloaded.
    """

    def __init__(self, files: RunFiles) -> None:
        self.files = files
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
        right = f"EDIT on the experiment {self.files.run.info.experiment_id}"
        with needing_right(self.files.client.tracking_uri, right):
            self.files.artifacts.write(_RECORDS_PATH, entry.name, _dumped(entry.record))
        saved = replace(entry, folder=self)
        if self._by_owner is not None:
            self._by_owner.setdefault(entry.owner, []).append(saved)
        return saved

    def download(self, entries: Sequence[RecordEntry]) -> list[bytes]:
        return self.files.artifacts.read(_RECORDS_PATH, [self._stored_names[each.name] for each in entries])

    def _listed(self) -> dict[str, list[RecordEntry]]:
        self._stored_names = self.files.artifacts.files_in(_RECORDS_PATH)
        found: dict[str, list[RecordEntry]] = {}
        for match in filter(None, map(_RECORD_NAME.fullmatch, self._stored_names)):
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
