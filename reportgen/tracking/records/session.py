"""Read runs, models, records and bundles from MLflow without asking for anything twice."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from cachetools import LRUCache

from reportgen.approval.attached_report import AttachedReport, Upload
from reportgen.approval.record_types import Record
from reportgen.bundle.manifest import MANIFEST
from reportgen.bundle.verification import Bundle, unverified
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.tracking.connection import connect
from reportgen.tracking.errors import StoreError
from reportgen.tracking.records.run_files import (
    RECORDS_FOLDER,
    RecordEntry,
    RecordFolder,
    RunFiles,
    folder_of,
)
from reportgen.tracking.uris import parse, registered_model, run_if_any

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import RegisteredModel

_MOST_BYTES = 300_000_000
_USUAL_BYTES = 10_000
_Record = TypeVar("_Record", bound=Record)
_REPAIR = (
    "Repair it with reportgen attach DIR, from a good copy. reportgen render URI fetches any that is left."
)


class Cache:
    """Keeps verified records and bundles, which never change, for as long as a command or server runs."""

    def __init__(self) -> None:
        self._kept: LRUCache[Hashable, tuple[Any, int]] = LRUCache(_MOST_BYTES, lambda entry: entry[1])
        self._lock = Lock()
        self.making = Lock()
        """Held while a signed PDF is printed, so that two visitors do not both print the same one."""
        self.client: MlflowClient | None = None
        """A client whose store has already been checked, for later sessions to reuse."""

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._kept.get(key, (None, 0))[0]

    def put(self, key: Hashable, value: object, size: int = _USUAL_BYTES) -> None:
        # A value that is larger than the whole cache is not kept.
        with self._lock, suppress(ValueError):
            self._kept[key] = (value, size)


class Session:
    """One command's or one web page's view of the store. Each run and model is fetched only once."""

    def __init__(self, client: "MlflowClient", cache: Cache) -> None:
        self.client, self.cache = client, cache
        self.models: dict[str, RegisteredModel] = {}
        self.earlier_records: dict[Hashable, Any] = {}
        """The records read from earlier releases' files, kept even if the reading found damage."""
        self._workspaces: dict[str, str] = {}
        self._runs: dict[str, RunFiles | None] = {}
        self._record_folders: dict[str, RecordFolder] = {}

    def model(self, name: str) -> "RegisteredModel":
        if name not in self.models:
            self.models[name] = registered_model(self.client, name)
        return self.models[name]

    def run(self, run_id: str) -> RunFiles | None:
        """Return a run's files, or None if the run has been deleted for good."""
        if run_id not in self._runs:
            run = run_if_any(self.client, run_id)
            self._runs[run_id] = RunFiles(self.client, run) if run else None
        return self._runs[run_id]

    def run_of(self, place: str) -> RunFiles | None:
        return self.run(str(parse(place).run_id))

    def link(self, files: RunFiles, path: str) -> str:
        """Return a link to a file in MLflow's UI. It has no host, so it works under any server name."""
        experiment = files.run.info.experiment_id
        page = f"experiments/{experiment}/runs/{files.id}/artifacts/{quote(path)}"
        if self.client.tracking_uri.startswith("databricks"):
            return f"/ml/{page}"
        if experiment not in self._workspaces:
            # Older releases of MLflow have no workspaces.
            named = getattr(self.client.get_experiment(experiment), "workspace", None)
            self._workspaces[experiment] = named or "default"
        workspace = self._workspaces[experiment]
        return f"#/{page}" if workspace == "default" else f"#/{page}?workspace={quote(workspace, safe='')}"

    def record_folder(self, run_id: str) -> RecordFolder | None:
        if run_id not in self._record_folders and (files := self.run(run_id)):
            self._record_folders[run_id] = RecordFolder(files)
        return self._record_folders.get(run_id)

    def read_records(
        self, entries: Iterable[RecordEntry], kind: type[_Record], faults: list[str] | None = None
    ) -> list[tuple[RecordEntry, _Record]]:
        """Return the records of one kind among the entries, oldest first and without duplicates.

        A damaged record is left out, and a message about it is appended to `faults`.
        """
        wanted = sorted(
            (each for each in entries if each.kind == kind.kind), key=lambda each: (each.at, each.name)
        )
        records = {each.digest: each.record or self.cache.get(each.digest) for each in wanted}
        missing = [each for each in wanted if records[each.digest] is None]
        for folder in dict.fromkeys(each.folder for each in missing if each.folder):
            in_folder = [each for each in missing if each.folder is folder]
            for entry, content in zip(in_folder, folder.download(in_folder), strict=True):
                if record := entry.parse(content, kind):
                    records[entry.digest] = record
                    self.cache.put(entry.digest, record, len(content))
        if faults is not None:
            faults += [
                f"{each.folder.files.place(RECORDS_FOLDER)}/{each.name} is damaged. Restore it from a "
                "backup, or remove it and record again what it said."
                for each in wanted
                if each.folder and records[each.digest] is None
            ]
        first = {each.content_key: each for each in reversed(wanted)}
        found = [(each, records[each.digest]) for each in wanted if first[each.content_key] is each]
        return [(entry, record) for entry, record in found if isinstance(record, kind)]

    def refresh(self) -> None:
        """Forget the models and listings read so far, so the next read sees the store as it is now."""
        self.models.clear()
        self.refresh_records()

    def refresh_records(self) -> None:
        for record_folder in self._record_folders.values():
            record_folder.forget_listing()


@contextmanager
def session(tracking_uri: str | None, cache: Cache | None = None) -> Iterator[Session]:
    cache = cache or Cache()
    with connect(tracking_uri, checked=cache.client) as client:
        cache.client = client
        yield Session(client, cache)


@dataclass(frozen=True)
class VerifiedBundles:
    """Downloads the bundles that records name, and verifies each against its record before it is used."""

    session: Session

    def read(self, upload: Upload) -> Bundle:
        """Return the uploaded bundle from the first of its places where it is undamaged."""
        if known := self._known(upload):
            return known
        faults: list[str] = []
        for place in upload.places:
            try:
                return self._copy_at(place, upload)
            except DeliveryError as error:
                faults.append(str(error))
        raise DeliveryError("\n".join([*faults, _REPAIR]))

    def files_of(self, report: AttachedReport) -> Bundle:
        """Return the report's own files, without sign-offs, from any upload that has them undamaged."""
        first, *later = report.uploads_of_same_files
        for upload in (*filter(self._known, (first, *later)), *reversed(later)):
            with suppress(DeliveryError):
                return self.read(upload).unsigned
        return self.read(first).unsigned

    def damage(self, upload: Upload) -> list[str]:
        """Return a message for each damaged copy of an upload. Copies on deleted runs are not checked."""
        faults = []
        for place in upload.places:
            try:
                if (files := self.session.run_of(place)) and files.is_live:
                    self._copy_at(place, upload)
            except DeliveryError as error:
                faults.append(f"{error}\n  {_REPAIR}")
        return faults

    def damage_unless_verified(self, upload: Upload) -> list[str]:
        """Return what `damage` does, but do not download again what this command or server found whole."""
        key = ("whole", upload.record.manifest, upload.places)
        faults = [] if self.session.cache.get(key) else self.damage(upload)
        self.session.cache.put(key, not faults)
        return faults

    def remember(self, bundle: Bundle) -> None:
        self.session.cache.put(bundle.contents[MANIFEST].decode(), bundle, bundle.size)

    def _known(self, upload: Upload) -> Bundle | None:
        bundle: Bundle | None = self.session.cache.get(upload.record.manifest)
        return bundle

    def _copy_at(self, place: str, upload: Upload) -> Bundle:
        files = self.session.run_of(place)
        try:
            bundle = files.bundle(folder_of(place)) if files else None
        except (StoreError, DeliveryError):
            raise
        except ReportgenError as error:
            raise unverified(place, [str(error)]) from None
        if bundle is None:
            raise unverified(place, ["it was attached, and is gone or has lost its manifest"])
        if bundle.contents[MANIFEST] != upload.record.manifest.encode():
            raise unverified(place, ["it is not the bundle that was attached there"])
        self.remember(bundle)
        return bundle
