"""What releases 1.0 and 1.1 attached, read where it lies and turned into records.

They kept everything on the training run. 1.1 left a tag for each bundle, and 1.0 only a link.

reportgen/<id>/signoff-records/   each sign-off once more, in a file of its own
reportgen/<id>/receipts/          who was mailed the report
reportgen/<id>/invitations/       who was mailed a personal link
reportgen/promotions/             who moved which alias
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, TypeVar

from pydantic import AwareDatetime, BaseModel, ValidationError

from reportgen.approval.records import (
    Asked,
    Attachment,
    Decided,
    Note,
    Promotion,
    Receipt,
    Record,
    decisions_in,
)
from reportgen.bundle.manifest import MANIFEST, REPORT_JSON, digest
from reportgen.bundle.verification import Bundle, unverified
from reportgen.errors import ReportgenError, quoted
from reportgen.report.figures import Part
from reportgen.report.signoff import Required, SignOff
from reportgen.tracking.attach import journal, topics
from reportgen.tracking.attach.description import linked_places
from reportgen.tracking.attach.files import RunFiles, folder_of
from reportgen.tracking.attach.lineage import is_copy
from reportgen.tracking.attach.session import Session
from reportgen.tracking.attach.stored_bundles import StoredBundles
from reportgen.tracking.attach.subject import is_bound, mismatch, version_judged
from reportgen.tracking.errors import StoreError
from reportgen.tracking.provenance import OWN_PREFIX
from reportgen.tracking.targets import Target

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

FOLDER_TAG = f"{OWN_PREFIX}folder"
PROMOTION_TAG = f"{OWN_PREFIX}promotion"
ANNOUNCED = "announced"
"""The note that no server is to start a request for the version any more."""
_LEDGER = f"{OWN_PREFIX}attached."
_REMEDY = "Repair it by attaching a good copy, or register the model from a new run."
_Note = TypeVar("_Note", bound=BaseModel)


class _LedgerTag(Part):
    place: str
    at: AwareDatetime
    manifest_sha256: str
    last_sha256: str
    """The hash of its last sign-off, or of `report.json` if it has none."""

    def matches(self, bundle: Bundle) -> bool:
        """Release 1.0 added sign-offs to a bundle in its place, and that is no damage."""
        earlier = [bundle.manifest.files[REPORT_JSON], *(entry.seal for entry in bundle.log)][:-1]
        return self.manifest_sha256 == digest(bundle.contents[MANIFEST]) or self.last_sha256 in earlier


class Marks:
    """The tags and links by which a version or a run points at its bundles."""

    def __init__(self, tags: Mapping[str, str], description: str) -> None:
        read = {
            key: _ledger_tag(key, value) for key, value in sorted(tags.items()) if key.startswith(_LEDGER)
        }
        self.ledger = list(filter(None, read.values()))
        self.edited = [key for key, tag in read.items() if tag is None]
        self.linked = linked_places(description)
        self.expected = [*(each.place for each in self.ledger), *self.linked]
        self.folder = folder_of(tags[FOLDER_TAG]) if FOLDER_TAG in tags else None

    def point_beyond(self, known: Collection[str]) -> bool:
        """Whether they show a bundle that the journal does not know."""
        is_tag_known = self.folder is None or self.folder in map(folder_of, known)
        return bool(self.edited) or not is_tag_known or any(place not in known for place in self.expected)

    def claim(self, place: str) -> bool:
        return place in self.expected or folder_of(place) == self.folder


@dataclass
class Legacy:
    records: list[tuple[datetime, Record, str]] = field(default_factory=list)
    """Each with its time and topic. Tagged bundles come last: saving them ends the reading of old files."""
    faults: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def read_legacy(
    session: Session,
    target: Target,
    lineage: Collection[tuple[str, int]],
    marks: Marks,
    known: Collection[str],
) -> Legacy:
    found = Legacy(
        faults=[
            f"The tag {quoted(key)} was edited. Restore it from its twin on the run." for key in marks.edited
        ]
    )
    own = [session.run(target.run.info.run_id)] if target.run else []
    runs = list(dict.fromkeys(filter(None, [*own, *map(session.run_of, marks.expected)])))
    in_runs = (
        files.place(name)
        for files in runs
        for name in files.folders()
        if name not in (journal.FOLDER, "promotions")
    )
    bundles: dict[str, Bundle] = {}
    for place in dict.fromkeys([*marks.expected, *in_runs]):
        if place in known or (bundle := _bundle(session, place, marks, found.faults)) is None:
            continue
        is_claimed = marks.claim(place)
        if target.version and (why := mismatch(bundle.report, target, lineage, is_claimed=is_claimed)):
            found.remarks += [why] if is_claimed else []
        elif is_claimed or version_judged(bundle.report) or not target.version:
            bundles[place] = bundle
    found.records += _decisions_and_mails(session, bundles, found.faults)
    found.records += _promotions(runs, target, {each.report.id for each in bundles.values()})
    for place in sorted(bundles, key=marks.claim):
        bundle = bundles[place]
        bound = is_bound(session.client, bundle.report, target)
        attachment = Attachment.of(bundle, [place], bundle.decisions, is_bound=bound)
        found.records.append((_time(bundle, place, marks), attachment, ""))
        StoredBundles(session).remember(bundle)
    return found


def displacing(other: "ModelVersion", version: "ModelVersion") -> Promotion | None:
    """The other version's last promotion by release 1.1, if that took an alias from this one."""
    try:
        promotion = Promotion.model_validate_json(other.tags.get(PROMOTION_TAG, ""))
    except ValidationError:
        return None
    # A copy carries the tag of its source's promotion, which came before the copy did.
    is_since = promotion.at.timestamp() * 1000 > max(version.creation_timestamp, other.creation_timestamp)
    return promotion if is_since and promotion.replaced == str(version.version) else None


def _ledger_tag(key: str, value: str) -> _LedgerTag | None:
    try:
        return _LedgerTag.model_validate_json(value) if key == _LEDGER + digest(value.encode())[:12] else None
    except ValidationError:
        return None


def _bundle(session: Session, place: str, marks: Marks, faults: list[str]) -> Bundle | None:
    try:
        files = session.run_of(place)
        bundle = files.bundle(folder_of(place)) if files else None
        if bundle is None and place in marks.expected:
            raise unverified(place, ["it was attached, and is gone or has lost its manifest"])
        if bundle and not all(each.matches(bundle) for each in marks.ledger if each.place == place):
            raise unverified(place, ["it is not the bundle that was attached there"])
    except StoreError:
        # A store that fails to answer says nothing about its files.
        raise
    except ReportgenError as error:
        faults.append(f"{error}\n  {_REMEDY}")
        return None
    return bundle


def _time(bundle: Bundle, place: str, marks: Marks) -> datetime:
    """Without a tag, the report's own date. That is to the second: the links' order breaks ties."""
    position = marks.linked.index(place) if place in marks.linked else 0
    times = (each.at for each in marks.ledger if each.place == place)
    return min(times, default=bundle.report.created + timedelta(microseconds=position))


def _decisions_and_mails(
    session: Session, bundles: Mapping[str, Bundle], faults: list[str]
) -> Iterator[tuple[datetime, Record, str]]:
    known: list[SignOff] = []
    for bundle in bundles.values():
        for decided in list(decisions_in(bundle, known, Required.by(bundle.report.settings))):
            known.append(decided.signoff)
            yield decided.order, decided, ""
    beside = {(session.run_of(place), bundle.report.id): bundle for place, bundle in bundles.items()}
    for (files, report_id), bundle in beside.items():
        assert files is not None
        about = {"report": report_id, "verdict": bundle.report.verdict, "files": bundle.manifest.files_sha256}
        about |= {"required": Required.by(bundle.report.settings)}  # type: ignore[dict-item]
        # A sign-off that no bundle holds, as after an interrupted upload, counts only if it is a rejection.
        for signoff in _notes(files, f"{report_id}/signoff-records", SignOff, faults):
            if signoff.decision == "reject" and signoff not in known:
                yield (
                    signoff.at,
                    Decided.model_validate(about | {"signoff": signoff, "order": signoff.at}),
                    "",
                )
        for receipt in _notes(files, f"{report_id}/receipts", Receipt, []):
            yield receipt.at, receipt, topics.of_mail("copy", receipt.to, receipt.edition)
            yield receipt.at, Note(text=ANNOUNCED), topics.short(ANNOUNCED)
        for receipt in _notes(files, f"{report_id}/invitations", Receipt, []):
            invited = [(receipt.edition.split(" ", 2)[-1], receipt.to)]
            yield receipt.at, Asked.model_validate(about | {"invited": invited}), ""
            yield receipt.at, receipt, topics.of_mail("link", receipt.to, receipt.edition)


def _promotions(
    runs: Collection[RunFiles], target: Target, report_ids: Collection[str]
) -> Iterator[tuple[datetime, Record, str]]:
    if (version := target.version) is None:
        return
    # The model may have been renamed since. A copy shares the run, and none of the promotions in it.
    for each in (note for files in runs for note in _notes(files, "promotions", Promotion, [])):
        is_its_model = each.model == version.name or not is_copy(version)
        if is_its_model and each.version == str(version.version) and each.report in report_ids:
            yield each.at, each, topics.of_promotion("done", each.alias)


def _notes(files: RunFiles, folder: str, kind: type[_Note], faults: list[str]) -> list[_Note]:
    notes = []
    for name, content in files.contents(folder, ".json").items():
        try:
            notes.append(kind.model_validate_json(content))
        except ValidationError:
            faults.append(f"{files.place(folder)}/{name} is damaged. Restore it from a backup.")
    return notes
