"""All that is recorded about one version, or about a run alone."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from reportgen.approval.clock import now_after
from reportgen.approval.history import History
from reportgen.approval.records import Asked, Attachment, Decided, Note, Promotion, Record, Records
from reportgen.approval.terms import Holder, Terms
from reportgen.errors import ReportgenError, quoted
from reportgen.report.signoff import Required
from reportgen.tracking.attach import topics
from reportgen.tracking.attach.cache import Cache
from reportgen.tracking.attach.journal import Entry, Journal, read_records
from reportgen.tracking.attach.legacy import Legacy, Marks, read_legacy
from reportgen.tracking.attach.lineage import is_copy, key_of, parse_key, runs_named_in, source_of
from reportgen.tracking.attach.model_records import RECORDS_TAG, ModelRecords
from reportgen.tracking.attach.session import Session, session
from reportgen.tracking.attach.stored_bundles import StoredBundles
from reportgen.tracking.registry import dotted, is_unity_catalog, stored_alias
from reportgen.tracking.targets import Target, target_of, version_in
from reportgen.tracking.uris import parse, version_uri

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

_Record = TypeVar("_Record", bound=Record)


class Attached:
    """It reads the store as the session last listed it."""

    def __init__(self, session: Session, about: "tuple[ModelRecords, ModelVersion] | Target") -> None:
        self.session, self.client = session, session.client
        self.bundles = StoredBundles(session)
        self._registered = None if isinstance(about, Target) else about
        self._run_target = about if isinstance(about, Target) else None
        self._is_searched = False

    @classmethod
    def to(cls, session: Session, target: Target) -> "Attached":
        if target.version is None:
            return cls(session, target)
        attached = cls(session, (ModelRecords(session, target.version.name), target.version))
        attached.target = target
        return attached

    @classmethod
    def listed(cls, model: ModelRecords, version: "ModelVersion") -> "Attached":
        """For a version that a search found. On Unity Catalog that has no tags, so it is read again."""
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
        return key_of(self.version) if self.is_version else "run"

    @property
    def uri(self) -> str:
        return version_uri(self.version.name, self.number) if self.is_version else self.target.uri

    @cached_property
    def target(self) -> Target:
        return self._run_target or target_of(self.client, self.version)

    @cached_property
    def tags(self) -> dict[str, str]:
        """Read before the journal is listed, so every bundle that a tag names is in that listing."""
        if self.is_version:
            return dotted(self.client, self.version.tags)
        return dict(self.target.run.data.tags) if self.target.run else {}

    @cached_property
    def marks(self) -> Marks:
        return Marks(self.tags, self.version.description or "" if self.is_version else "")

    def beside(self, number: str) -> "Attached":
        return Attached(self.session, (self.model, self.model.version(number)))

    # The versions that it was copied from.

    @property
    def is_copy(self) -> bool:
        return self.is_version and is_copy(self.version)

    @cached_property
    def sources(self) -> list["Attached"]:
        """Nearest first, as far as their names still lead to them."""
        found = source_of(self.session, self.version) if self.is_version else None
        source = Attached(self.session, found) if found else None
        return [source, *source.sources] if source else []

    @cached_property
    def _lost_sources(self) -> dict[str, list[str]]:
        """The keys and runs of the sources whose model was renamed or deleted."""
        chain = (self, *self.sources)
        named = {
            key: runs for each in chain if each.is_copy for key, runs in runs_named_in(each.tags).items()
        }
        return {key: runs for key, runs in named.items() if key not in (each.key for each in chain)}

    @property
    def lineage(self) -> tuple[tuple[str, int], ...]:
        keys = (*(each.key for each in (self, *self.sources)), *self._lost_sources)
        return tuple(filter(None, map(parse_key, keys)))

    # Reading records.

    def entries(self) -> list[Entry]:
        """Its own and its sources', with those that an earlier release's files stand for."""
        return [*self._entries_but_own_legacy(), *self._unsaved(self._legacy())]

    def own_entries(self) -> list[Entry]:
        """Those that are saved in its own journal."""
        if self.is_version:
            return self.model.entries(self.key)
        return self.journal().entries(self.key) if self.target.run else []

    def read(self, kind: type[_Record], faults: list[str] | None = None) -> list[tuple[Entry, _Record]]:
        return read_records(self.entries(), kind, self.session.cache, [] if faults is None else faults)

    def history(self, alias: str | None = None, also_alias: str | None = None) -> History:
        """`alias` is the one that it would take. Unset: the live one."""
        faults = self._faults()
        records = Records(
            [(entry.at, each) for entry, each in self.read(Attachment, faults)],
            [(entry.at, each) for entry, each in self.read(Asked, faults)],
            [(entry.at, each) for entry, each in self.read(Decided, faults)],
        )
        history = History(self.uri, records, remarks=tuple(dict.fromkeys(self._legacy().remarks)))
        if self.is_version:
            history = replace(
                history, promotions=self.promotions(), terms=self._terms(alias, also_alias, faults)
            )
            history = replace(
                history, terms=replace(history.terms, inherited=self._inherited(history, faults))
            )
        return replace(history, faults=tuple(dict.fromkeys(faults)))

    def promotions(self) -> tuple[Promotion, ...]:
        """Those that gave it an alias or took one from it, oldest first. A copy starts with none."""
        own = [each for each in self.entries() if each.subject == self.key]
        withdrawn = {each.digest for each in self.model.entries() if each.topic.startswith("withdrawn")}
        done = [
            each
            for each in own
            if each.topic.startswith(("done", "displaced")) and each.digest not in withdrawn
        ]
        return tuple(each for _entry, each in read_records(done, Promotion, self.session.cache, []))

    def has_note(self, text: str, entries: Iterable[Entry]) -> bool:
        wanted = (self.key, Note.kind, topics.short(text))
        return any((each.subject, each.kind, each.topic) == wanted for each in entries)

    def search_run(self) -> None:
        """From here on, also count bundles on the training run that no tag or record points at."""
        self._is_searched = True

    def _entries_but_own_legacy(self) -> list[Entry]:
        lost = [
            entry
            for key, runs in self._lost_sources.items()
            for journal in filter(None, map(self.session.journal, runs))
            for entry in journal.entries(key)
        ]
        return [*self.own_entries(), *(self.sources[0].entries() if self.sources else ()), *lost]

    def _legacy(self) -> Legacy:
        saved = read_records(self._entries_but_own_legacy(), Attachment, self.session.cache, [])
        known = frozenset(place for _entry, each in saved for place in each.places)
        if not (self.marks.point_beyond(known) or (self._is_searched and not known)):
            return Legacy()
        key = (self.uri, self.key, known, tuple(self.marks.expected), self.marks.folder)
        found: Legacy | None = self.session.legacy.get(key) or self.session.cache.get(key)
        if found is None:
            found = self.session.legacy[key] = read_legacy(
                self.session, self.target, self.lineage, self.marks, known
            )
            if found.records and not found.faults:
                self.session.cache.put(key, found)
        return found

    def _unsaved(self, legacy: Legacy) -> list[Entry]:
        saved = {each.content_key for each in self.own_entries()}
        entries = (Entry.of(self.key, at, record, topic) for at, record, topic in legacy.records)
        return [each for each in entries if each.content_key not in saved]

    def _faults(self) -> list[str]:
        faults = [fault for each in (self, *self.sources) for fault in each._legacy().faults]
        faults += [
            fault for each in (self, *self.sources) if each.is_version for fault in each.model.faults()
        ]
        return faults + [
            f"Run {run_id}, which kept the sign-offs of the version that this one was copied from, is gone. "
            f"Restore it from a backup, or delete this version's tag {RECORDS_TAG}{key}."
            for key, runs in self._lost_sources.items()
            for run_id in runs
            if self.session.run(run_id) is None
        ]

    def _terms(self, alias: str | None, also_alias: str | None, faults: list[str]) -> Terms:
        model, policy = self.model, self.model.policy(faults)
        live, aliases = model.live_alias(policy), model.aliases
        at_stake = [stored_alias(self.client, each) for each in (alias or live, live, also_alias) if each]
        others = {
            each: self.beside(aliases[each])
            for each in at_stake
            if aliases.get(each, self.number) != self.number
        }
        holders = {
            each.lower(): Holder(model.name, other.number, other.version.run_id or None, other.lineage)
            for each, other in others.items()
        }
        return Terms(model.name, policy, at_stake[0], live, holders, self.is_copy)

    def _inherited(self, history: History, faults: list[str]) -> Required:
        terms = history.terms
        if terms.policy or faults or (holder := terms.holder_of(terms.alias)) is None:
            return Required()
        theirs = self.beside(holder.number).history(terms.alias)
        if theirs.faults and not history.held_before:
            faults.append(
                f"It is unknown who approved version {holder.number}, which this one would replace: "
                f"{theirs.problems[0]} Or set a policy: reportgen policy {terms.model} -c FILE --reason TEXT"
            )
        return theirs.approved_by()

    # Writing records.

    def journal(self) -> Journal:
        """That which takes new records."""
        if self.is_version:
            return self.model.writable()
        journal = self.session.journal(self.target.live_run("").info.run_id)
        assert journal is not None
        return journal

    def record(self, record: Record, topic: str = "") -> Entry:
        """A record that is there already is not written again, unless its file is damaged."""
        entry = Entry.of(self.key, self.now(), record, topic)
        there = [each for each in self.own_entries() if each.content_key == entry.content_key]
        found = read_records(there, type(record), self.session.cache, [])
        return found[0][0] if found else self.journal().save(entry)

    def note(self, text: str) -> None:
        self.record(Note(text=text), topics.short(text))

    def now(self) -> datetime:
        """Later than every record that bears on it, whatever the clocks of those who wrote them said."""
        others = self.model.entries() if self.is_version else []
        return now_after(each.at for each in (*others, *self.entries()))

    def adopt_legacy(self) -> None:
        """Save what an earlier release attached as records, unless a part of it cannot be read."""
        for each in (*reversed(self.sources), self):
            if not (legacy := each._legacy()).faults:
                own = [
                    one for one in legacy.records if each is self or not isinstance(one[1], Promotion | Note)
                ]
                for entry in self._unsaved(Legacy(own)):
                    self.journal().save(entry)


@contextmanager
def attached_to(uri: str, tracking_uri: str | None, cache: Cache | None = None) -> Iterator[Attached]:
    """An alias is resolved once, here."""
    if (reference := parse(uri)).name is None:
        raise ReportgenError(
            f"{quoted(uri)} is no registered version. Write models:/NAME/7 or models:/NAME@alias."
        )
    with session(tracking_uri, cache) as opened:
        version = version_in(opened.client, opened.model(reference.name), reference)
        yield Attached(opened, (ModelRecords(opened, version.name), version))
