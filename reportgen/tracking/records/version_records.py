"""Read and add the records of one version, and gather them into its history."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from reportgen.approval.clock import now_after
from reportgen.approval.policy_comparison import AliasHolder, ModelRules
from reportgen.approval.record_types import (
    ApprovalRecords,
    DecisionRecord,
    DoneMarker,
    Promotion,
    Record,
    RequestRecord,
    UploadRecord,
)
from reportgen.approval.version_history import VersionHistory
from reportgen.earlier_releases.registry import BundlePointers
from reportgen.errors import ReportgenError, quoted
from reportgen.report.signoff import Required
from reportgen.tracking.records.description_block import linked_places
from reportgen.tracking.records.model_records import (
    RECORDS_TAG,
    ModelRecords,
    is_copy,
    parse_version_key,
    runs_named_in,
    source_of,
    version_key,
)
from reportgen.tracking.records.read_earlier_releases import EarlierRecords, read_earlier_records
from reportgen.tracking.records.run_files import RecordEntry, RecordFolder, short_hash
from reportgen.tracking.records.session import Cache, Session, VerifiedBundles, session
from reportgen.tracking.registry import is_unity_catalog, read_tags, stored_alias
from reportgen.tracking.uris import Target, parse, target_of, version_in, version_uri

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

_Record = TypeVar("_Record", bound=Record)


class VersionRecords:
    """The records of one model version, or of a run that has no version.

    Reads see the store as the session last listed it.
    """

    def __init__(self, session: Session, about: "tuple[ModelRecords, ModelVersion] | Target") -> None:
        self.session, self.client = session, session.client
        self.bundles = VerifiedBundles(session)
        self._registered = None if isinstance(about, Target) else about
        self._run_target = about if isinstance(about, Target) else None
        self._includes_untagged = False

    @classmethod
    def for_target(cls, session: Session, target: Target) -> "VersionRecords":
        if target.version is None:
            return cls(session, target)
        records = cls(session, (ModelRecords(session, target.version.name), target.version))
        records.target = target
        return records

    @classmethod
    def from_search(cls, model: ModelRecords, version: "ModelVersion") -> "VersionRecords":
        """Open a version that a search found. On Unity Catalog it lacks tags, so it is read again."""
        if not is_unity_catalog(model.session.client):
            model.remember(version)
        return cls(model.session, (model, model.version(str(version.version))))

    @property
    def is_version(self) -> bool:
        return self._registered is not None

    @property
    def version(self) -> "ModelVersion":
        assert self._registered is not None
        return self._registered[1]

    @property
    def model(self) -> ModelRecords:
        assert self._registered is not None
        return self._registered[0]

    @property
    def number(self) -> str:
        return str(self.version.version)

    @property
    def key(self) -> str:
        """The owner's name in the file names of this version's records."""
        return version_key(self.version) if self.is_version else "run"

    @property
    def uri(self) -> str:
        return version_uri(self.version.name, self.number) if self.is_version else self.target.uri

    @cached_property
    def target(self) -> Target:
        return self._run_target or target_of(self.client, self.version)

    @cached_property
    def tags(self) -> dict[str, str]:
        """The tags, which are read before the records are listed so that the records are never older."""
        if self.is_version:
            return read_tags(self.client, self.version.tags)
        return dict(self.target.run.data.tags) if self.target.run else {}

    @cached_property
    def pointers(self) -> BundlePointers:
        return BundlePointers(
            self.tags, linked_places(self.version.description or "") if self.is_version else []
        )

    def sibling(self, number: str) -> "VersionRecords":
        """Return the records of another version of the same model."""
        return VersionRecords(self.session, (self.model, self.model.version(number)))

    # A copied version also counts the records of the versions that it was copied from.

    @property
    def is_copy(self) -> bool:
        return self.is_version and is_copy(self.version)

    @cached_property
    def sources(self) -> list["VersionRecords"]:
        """The versions that this one was copied from, nearest first, as far as they can be found by name."""
        found = source_of(self.session, self.version) if self.is_version else None
        source = VersionRecords(self.session, found) if found else None
        return [source, *source.sources] if source else []

    @cached_property
    def _lost_sources(self) -> dict[str, list[str]]:
        """The sources whose model was renamed or deleted, as a map from their keys to their records' runs."""
        chain = (self, *self.sources)
        named = {
            key: runs for each in chain if each.is_copy for key, runs in runs_named_in(each.tags).items()
        }
        return {key: runs for key, runs in named.items() if key not in (each.key for each in chain)}

    @property
    def copy_chain(self) -> tuple[tuple[str, int], ...]:
        """The number and time of registration of this version and of each one that it was copied from."""
        keys = (*(each.key for each in (self, *self.sources)), *self._lost_sources)
        return tuple(filter(None, map(parse_version_key, keys)))

    # The methods below read records.

    def entries(self) -> list[RecordEntry]:
        """Return the version's own entries, its sources', and those made from earlier releases' files."""
        return [*self._entries_without_own_earlier(), *self._unsaved(self._earlier().entries)]

    def own_entries(self) -> list[RecordEntry]:
        """Return only the entries that are saved under this version's key."""
        if self.is_version:
            return self.model.entries(self.key)
        return self.record_folder().entries(self.key) if self.target.run else []

    def read(self, kind: type[_Record], faults: list[str] | None = None) -> list[tuple[RecordEntry, _Record]]:
        return self.session.read_records(self.entries(), kind, faults)

    def history(self, alias: str | None = None, also_alias: str | None = None) -> VersionHistory:
        """Read the records and return the version's history, as a candidate for `alias`.

        `alias` defaults to the live alias. The holder of `also_alias` is looked up too, for `promote -c`.
        """
        faults = self._faults()
        read = ApprovalRecords(
            [(entry.at, each) for entry, each in self.read(UploadRecord, faults)],
            [(entry.at, each) for entry, each in self.read(RequestRecord, faults)],
            [(entry.at, each) for entry, each in self.read(DecisionRecord, faults)],
        )
        history = VersionHistory(self.uri, read, remarks=tuple(dict.fromkeys(self._earlier().remarks)))
        if self.is_version:
            promotions, rules = self.promotions(), self._rules(alias, also_alias, faults)
            history = replace(history, promotions=promotions, rules=rules)
            history = replace(history, rules=replace(rules, inherited=self._inherited(history, faults)))
        return replace(history, faults=tuple(dict.fromkeys(faults)))

    def promotions(self) -> tuple[Promotion, ...]:
        """Return the promotions that gave this version an alias or took one away. A copy inherits none."""
        own = [each for each in self.entries() if each.owner == self.key]
        withdrawn = {each.digest for each in self.model.entries() if each.label.startswith("withdrawn")}
        standing = (each for each in own if each.digest not in withdrawn)
        done = [each for each in standing if each.label.startswith(("done", "displaced"))]
        return tuple(each for _entry, each in self.session.read_records(done, Promotion))

    def is_marked_done(self, text: str, entries: Iterable[RecordEntry]) -> bool:
        wanted = (self.key, DoneMarker.kind, short_hash(text))
        return any((each.owner, each.kind, each.label) == wanted for each in entries)

    def include_untagged_bundles(self) -> None:
        """From here on, also search the training run for bundles that no tag or record points at."""
        self._includes_untagged = True

    def _entries_without_own_earlier(self) -> list[RecordEntry]:
        lost = [
            entry
            for key, runs in self._lost_sources.items()
            for record_folder in filter(None, map(self.session.record_folder, runs))
            for entry in record_folder.entries(key)
        ]
        return [*self.own_entries(), *(self.sources[0].entries() if self.sources else ()), *lost]

    def _earlier(self) -> EarlierRecords:
        """Return what earlier releases attached. Their files are read only if some have no record yet."""
        saved = self.session.read_records(self._entries_without_own_earlier(), UploadRecord)
        known = frozenset(place for _entry, each in saved for place in each.places)
        if not (self.pointers.point_beyond(known) or (self._includes_untagged and not known)):
            return EarlierRecords()
        key = (self.uri, self.key, known, tuple(self.pointers.places), self.pointers.shown_folder)
        found: EarlierRecords | None = self.session.earlier_records.get(key) or self.session.cache.get(key)
        if found is None:
            found = self.session.earlier_records[key] = read_earlier_records(
                self.session, self.target, self.copy_chain, self.pointers, known
            )
            if found.entries and not found.faults:
                self.session.cache.put(key, found)
        return found

    def _unsaved(self, earlier: Iterable[RecordEntry]) -> list[RecordEntry]:
        """Assign an earlier release's entries to this version, and return those that are not saved yet."""
        saved = {each.content_key for each in self.own_entries()}
        entries = (replace(each, owner=self.key) for each in earlier)
        return [each for each in entries if each.content_key not in saved]

    def _faults(self) -> list[str]:
        chain = (self, *self.sources)
        faults = [fault for each in chain for fault in each._earlier().faults]
        faults += [fault for each in chain if each.is_version for fault in each.model.faults()]
        return faults + [
            f"Run {run_id}, which kept the sign-offs of the version that this one was copied from, is gone. "
            f"Restore it from a backup, or delete this version's tag {RECORDS_TAG}{key}."
            for key, runs in self._lost_sources.items()
            for run_id in runs
            if self.session.run(run_id) is None
        ]

    def _rules(self, alias: str | None, also_alias: str | None, faults: list[str]) -> ModelRules:
        model, policy = self.model, self.model.policy(faults)
        live, aliases = model.live_alias(policy), model.aliases
        at_stake = [stored_alias(self.client, each) for each in (alias or live, live, also_alias) if each]
        holders = {}
        for each in at_stake:
            if aliases.get(each, self.number) != self.number:
                other = self.sibling(aliases[each])
                run_id = other.version.run_id or None
                holders[each.lower()] = AliasHolder(model.name, other.number, run_id, other.copy_chain)
        return ModelRules(model.name, policy, at_stake[0], live, holders, self.is_copy)

    def _inherited(self, history: VersionHistory, faults: list[str]) -> Required:
        """Return the roles that approved the version to be replaced, which apply if there is no policy."""
        rules = history.rules
        if rules.policy or faults or (holder := rules.holder_of(rules.alias)) is None:
            return Required()
        theirs = self.sibling(holder.number).history(rules.alias)
        if theirs.faults and not history.held_before:
            faults.append(
                f"It is unknown who approved version {holder.number}, which this one would replace: "
                f"{theirs.problems[0]} Or set a policy: reportgen policy {rules.model} -c FILE --reason TEXT"
            )
        return theirs.approved_by()

    # The methods below write records.

    def record_folder(self) -> RecordFolder:
        """Return the folder that takes new records."""
        if self.is_version:
            return self.model.writable()
        record_folder = self.session.record_folder(self.target.live_run("").info.run_id)
        assert record_folder is not None
        return record_folder

    def add(self, record: Record, label: str = "") -> RecordEntry:
        """Store a record and return its entry. An identical, undamaged record is not written again."""
        entry = RecordEntry.of(self.key, self.now(), record, label)
        there = [each for each in self.own_entries() if each.content_key == entry.content_key]
        found = self.session.read_records(there, type(record))
        return found[0][0] if found else self.record_folder().save(entry)

    def mark_done(self, text: str) -> None:
        self.add(DoneMarker(text=text), short_hash(text))

    def now(self) -> datetime:
        """Return a time for a new record that is later than all others, even if the clocks disagree."""
        others = self.model.entries() if self.is_version else []
        return now_after(each.at for each in (*others, *self.entries()))

    def save_earlier_records(self) -> None:
        """Save as records what earlier releases attached, unless some of it cannot be read."""
        for each in (*reversed(self.sources), self):
            if not (earlier := each._earlier()).faults:
                # A copy takes over neither its source's promotions nor the server's markers.
                left_out = () if each is self else (Promotion.kind, DoneMarker.kind)
                for entry in self._unsaved(one for one in earlier.entries if one.kind not in left_out):
                    self.record_folder().save(entry)


@contextmanager
def open_version(uri: str, tracking_uri: str | None, cache: Cache | None = None) -> Iterator[VersionRecords]:
    """Connect to MLflow and yield the records of the version that a URI names. An alias is resolved once."""
    if (reference := parse(uri)).name is None:
        raise ReportgenError(
            f"{quoted(uri)} is no registered version. Write models:/NAME/7 or models:/NAME@alias."
        )
    with session(tracking_uri, cache) as opened:
        version = version_in(opened.client, opened.model(reference.name), reference)
        yield VersionRecords(opened, (ModelRecords(opened, version.name), version))
