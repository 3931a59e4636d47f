"""Download what releases 1.0 and 1.1 attached to a training run, and turn it into present-day records.

`earlier_releases/registry.py` describes what they stored and interprets their tags.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from pydantic import ValidationError

from reportgen.approval.record_types import (
    REQUEST_HANDLED,
    DecisionRecord,
    DoneMarker,
    Promotion,
    Receipt,
    RequestRecord,
    UploadRecord,
    decisions_in,
)
from reportgen.bundle.manifest import MANIFEST, REPORT_JSON, digest
from reportgen.bundle.verification import Bundle, unverified
from reportgen.earlier_releases.registry import (
    INVITATIONS_FOLDER,
    LAST_PROMOTION_TAG,
    PROMOTIONS_FOLDER,
    RECEIPTS_FOLDER,
    SIGNOFFS_FOLDER,
    BundlePointers,
    invited_role,
)
from reportgen.errors import ReportgenError, quoted
from reportgen.report.signoff import Required, SignOff
from reportgen.tracking.errors import StoreError
from reportgen.tracking.provenance import is_about_version, judged_version_uri, why_about_another_version
from reportgen.tracking.records.model_records import ModelRecords, is_copy
from reportgen.tracking.records.run_files import (
    RECORDS_FOLDER,
    RecordEntry,
    RunFiles,
    folder_of,
    mail_label,
    promotion_label,
    short_hash,
)
from reportgen.tracking.records.session import Session, VerifiedBundles
from reportgen.tracking.registry import is_unity_catalog
from reportgen.tracking.uris import Target

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

_REMEDY = "Repair it by attaching a good copy, or register the model from a new run."
# An entry gets its owner from the version that takes it over, which may be a copy.
_NO_OWNER = ""
_Stored = TypeVar("_Stored", SignOff, Receipt, Promotion)


@dataclass
class EarlierRecords:
    """The records that stand for an earlier release's files, with any damage that was found."""

    entries: list[RecordEntry] = field(default_factory=list)
    """Tagged bundles come last, because the old files are not read again once their entries are saved."""
    faults: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def read_earlier_records(
    session: Session,
    target: Target,
    copy_chain: Collection[tuple[str, int]],
    pointers: BundlePointers,
    known_places: Collection[str],
) -> EarlierRecords:
    """Return the records for every bundle of a version that has no upload record yet."""
    found = EarlierRecords()
    for key in pointers.edited_keys:
        found.faults.append(f"The tag {quoted(key)} was edited. Restore it from its twin on the run.")
    own = [session.run(target.run.info.run_id)] if target.run else []
    runs = list(dict.fromkeys(filter(None, [*own, *map(session.run_of, pointers.places)])))
    in_runs = (
        files.place(name)
        for files in runs
        for name in files.folders()
        if name not in (RECORDS_FOLDER, PROMOTIONS_FOLDER)
    )
    bundles: dict[str, Bundle] = {}
    for place in dict.fromkeys([*pointers.places, *in_runs]):
        if place in known_places or (bundle := _bundle_at(session, place, pointers, found.faults)) is None:
            continue
        is_claimed = pointers.point_at(place)
        why = why_about_another_version(bundle.report, target, copy_chain, is_claimed=is_claimed)
        if target.version and why:
            found.remarks += [why] if is_claimed else []
        elif is_claimed or judged_version_uri(bundle.report) or not target.version:
            bundles[place] = bundle
    found.entries += _decisions_and_mails(session, bundles, found.faults)
    found.entries += _promotions(runs, target, {each.report.id for each in bundles.values()})
    for place in sorted(bundles, key=pointers.point_at):
        bundle = bundles[place]
        bound = is_about_version(session.client, bundle.report, target)
        record = UploadRecord.of(bundle, [place], bundle.decisions, is_bound=bound)
        at = pointers.attached_at(place, bundle.report.created)
        found.entries.append(RecordEntry.of(_NO_OWNER, at, record))
        VerifiedBundles(session).remember(bundle)
    return found


def earlier_displacements(model: ModelRecords, version: "ModelVersion") -> Iterator[Promotion]:
    """Yield the promotions by release 1.1 that took an alias away from this version.

    That release noted a promotion only on the version that gained the alias, so all versions are searched.
    """
    for other in () if is_unity_catalog(model.session.client) else model.versions_found_once.values():
        if LAST_PROMOTION_TAG not in other.tags:
            continue
        try:
            promotion = Promotion.model_validate_json(other.tags[LAST_PROMOTION_TAG])
        except ValidationError:
            continue
        # A copy carries the tag of its source's promotion, which took place before the copy was registered.
        both_registered = max(version.creation_timestamp, other.creation_timestamp)
        if promotion.at.timestamp() * 1000 > both_registered and promotion.replaced == str(version.version):
            yield promotion


def repair_earlier_bundles(session: Session, pointers: BundlePointers, good: Bundle) -> None:
    """Repair damaged bundles of release 1.1 from a good copy, going by the manifest's hash in their tags."""
    as_attached = good.listed_in(good.manifest.model_copy(update={"fetched": False}), {})
    by_hash = {digest(each): each for bundle in (good, as_attached) for each in bundle.contents.values()}
    for tag in pointers.bundle_tags:
        files = session.run_of(tag.place)
        if files and files.is_live and folder_of(tag.place).startswith(good.report.id):
            files.repair(folder_of(tag.place), by_hash.get(tag.manifest_sha256), by_hash)


def _bundle_at(session: Session, place: str, pointers: BundlePointers, faults: list[str]) -> Bundle | None:
    try:
        files = session.run_of(place)
        if (bundle := files.bundle(folder_of(place)) if files else None) is None:
            if place in pointers.places:
                raise unverified(place, ["it was attached, and is gone or has lost its manifest"])
            return None
        hash_chain = [bundle.manifest.files[REPORT_JSON], *(entry.seal for entry in bundle.log)]
        if not pointers.match(place, digest(bundle.contents[MANIFEST]), hash_chain):
            raise unverified(place, ["it is not the bundle that was attached there"])
    except StoreError:
        # A store that fails to answer is no evidence that its files are damaged.
        raise
    except ReportgenError as error:
        faults.append(f"{error}\n  {_REMEDY}")
        return None
    return bundle


def _decisions_and_mails(
    session: Session, bundles: Mapping[str, Bundle], faults: list[str]
) -> Iterator[RecordEntry]:
    known: list[SignOff] = []
    for bundle in bundles.values():
        for decision in list(decisions_in(bundle, known, Required.by(bundle.report.settings))):
            known.append(decision.signoff)
            yield RecordEntry.of(_NO_OWNER, decision.order, decision)
    by_report = {(session.run_of(place), bundle.report.id): bundle for place, bundle in bundles.items()}
    for (files, report_id), bundle in by_report.items():
        assert files is not None
        about: dict[str, object] = {
            "report": report_id,
            "verdict": bundle.report.verdict,
            "files": bundle.manifest.files_sha256,
            "required": Required.by(bundle.report.settings),
        }
        # A sign-off that no bundle holds, as after an interrupted upload, counts only if it is a rejection.
        for signoff in _read_folder(files, f"{report_id}/{SIGNOFFS_FOLDER}", SignOff, faults):
            if signoff.decision == "reject" and signoff not in known:
                decision = DecisionRecord.model_validate(about | {"signoff": signoff, "order": signoff.at})
                yield RecordEntry.of(_NO_OWNER, signoff.at, decision)
        for receipt in _read_folder(files, f"{report_id}/{RECEIPTS_FOLDER}", Receipt, []):
            label, handled = mail_label("copy", receipt.to, receipt.edition), DoneMarker(text=REQUEST_HANDLED)
            yield RecordEntry.of(_NO_OWNER, receipt.at, receipt, label)
            yield RecordEntry.of(_NO_OWNER, receipt.at, handled, short_hash(REQUEST_HANDLED))
        for receipt in _read_folder(files, f"{report_id}/{INVITATIONS_FOLDER}", Receipt, []):
            invited = [(invited_role(receipt.edition), receipt.to)]
            label = mail_label("link", receipt.to, receipt.edition)
            yield RecordEntry.of(
                _NO_OWNER, receipt.at, RequestRecord.model_validate(about | {"invited": invited})
            )
            yield RecordEntry.of(_NO_OWNER, receipt.at, receipt, label)


def _promotions(
    runs: Collection[RunFiles], target: Target, report_ids: Collection[str]
) -> Iterator[RecordEntry]:
    if (version := target.version) is None:
        return
    for each in (one for files in runs for one in _read_folder(files, PROMOTIONS_FOLDER, Promotion, [])):
        # Another name can mean that the model was renamed. For a copy, it means the source's promotion.
        is_its_model = each.model == version.name or not is_copy(version)
        if is_its_model and each.version == str(version.version) and each.report in report_ids:
            yield RecordEntry.of(_NO_OWNER, each.at, each, promotion_label("done", each.alias))


def _read_folder(files: RunFiles, folder: str, kind: type[_Stored], faults: list[str]) -> list[_Stored]:
    parsed: list[_Stored] = []
    for name, content in files.contents(folder, ".json").items():
        try:
            parsed.append(kind.model_validate_json(content))
        except ValidationError:
            faults.append(f"{files.place(folder)}/{name} is damaged. Restore it from a backup.")
    return parsed
