"""Interpret the tags, links and folders that releases 1.0 and 1.1 left in MLflow.

Those releases kept everything on the training run. Release 1.1 set a tag for each bundle that it attached,
while 1.0 only put a link in the version's description. Beside the bundles they wrote:

reportgen/<id>/signoff-records/   each sign-off once more, in a file of its own
reportgen/<id>/receipts/          who was mailed the report
reportgen/<id>/invitations/       who was mailed a personal link
reportgen/promotions/             who moved which alias

`tracking/records/read_earlier_releases.py` downloads these files and turns them into records.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from hashlib import sha256

from pydantic import AwareDatetime, BaseModel, ValidationError

SIGNOFFS_FOLDER = "signoff-records"
RECEIPTS_FOLDER = "receipts"
INVITATIONS_FOLDER = "invitations"
PROMOTIONS_FOLDER = "promotions"
LAST_PROMOTION_TAG = "reportgen.promotion"
_BUNDLE_TAG_PREFIX = "reportgen.attached."


class BundleTag(BaseModel, frozen=True):
    """The value of the tag that release 1.1 set for one attached bundle."""

    place: str
    at: AwareDatetime
    manifest_sha256: str
    last_sha256: str
    """The hash of the bundle's last sign-off, or of its `report.json` if nobody had signed."""


class BundlePointers:
    """The tags and description links by which a version or a run points at its bundles.

    A place is the `runs:/` URI of a bundle's folder.
    """

    def __init__(self, tags: Mapping[str, str], linked_places: Sequence[str]) -> None:
        parsed = {
            key: _bundle_tag(key, value)
            for key, value in sorted(tags.items())
            if key.startswith(_BUNDLE_TAG_PREFIX)
        }
        self.bundle_tags = list(filter(None, parsed.values()))
        self.edited_keys = [key for key, tag in parsed.items() if tag is None]
        self.places = [*(tag.place for tag in self.bundle_tags), *linked_places]
        self.shown_folder = _last_part(tags["reportgen.folder"]) if "reportgen.folder" in tags else None
        self._linked_places = linked_places

    def point_beyond(self, known_places: Collection[str]) -> bool:
        """Return whether a tag or link may point at a bundle that is not among the known places."""
        is_shown_known = self.shown_folder is None or self.shown_folder in map(_last_part, known_places)
        has_unknown = any(place not in known_places for place in self.places)
        return bool(self.edited_keys) or not is_shown_known or has_unknown

    def point_at(self, place: str) -> bool:
        return place in self.places or _last_part(place) == self.shown_folder

    def match(self, place: str, manifest_sha256: str, hash_chain: Sequence[str]) -> bool:
        """Return whether the bundle found at a place is the one that was tagged there.

        `hash_chain` holds the hash of `report.json` and then that of each sign-off. A bundle that has only
        gained sign-offs since it was tagged still matches, because release 1.0 signed bundles in place.
        """
        return all(
            tag.manifest_sha256 == manifest_sha256 or tag.last_sha256 in hash_chain[:-1]
            for tag in self.bundle_tags
            if tag.place == place
        )

    def attached_at(self, place: str, report_created: datetime) -> datetime:
        """Return when a bundle was attached. If no tag says so, use the date of its report.

        A report is dated only to the second, so the order of the links breaks ties.
        """
        position = self._linked_places.index(place) if place in self._linked_places else 0
        times = (tag.at for tag in self.bundle_tags if tag.place == place)
        return min(times, default=report_created + timedelta(microseconds=position))


def tags_show_signoff(tags: Mapping[str, str]) -> bool:
    """Return whether a version's tags say that someone has signed it."""
    return tags.get("reportgen.signoff", "unsigned") != "unsigned"


def invited_role(edition: str) -> str:
    """Return the role in an invitation's receipt, whose `edition` reads "REPORT_ID FILES_HASH ROLE"."""
    return edition.split(" ", 2)[-1]


# A report names a version by its number and its time of registration, which a rename does not change. The
# earlier releases stored no such time, so the functions below go by weaker evidence. Times of registration
# are in milliseconds since 1970, as MLflow gives them.


def is_same_model(name: str, run_id: str | None, present_name: str, present_run_id: str | None) -> bool:
    """Return whether a report's champion belongs to a model, which may have been renamed since."""
    return name == present_name or (present_run_id is not None and run_id == present_run_id)


def came_with_rename_or_copy(stated_number: str, number: str, *, is_copy: bool, is_pointed_at: bool) -> bool:
    """Return whether a report that names another URI is about this version all the same.

    A version's tags survive a rename and are given to a copy, so they still point at the report.
    """
    return is_pointed_at and (stated_number == number or is_copy)


def is_about_deleted_namesake(report_created: datetime, registered: int, *, is_pointed_at: bool) -> bool:
    """Return whether a report was made for a deleted version that had this version's name and number."""
    return report_created.timestamp() < registered // 1000 and not is_pointed_at


def _bundle_tag(key: str, value: str) -> BundleTag | None:
    """Parse a bundle's tag, or return None if it was edited. The key ends in a hash of the value."""
    if key != _BUNDLE_TAG_PREFIX + sha256(value.encode()).hexdigest()[:12]:
        return None
    try:
        return BundleTag.model_validate_json(value)
    except ValidationError:
        return None


def _last_part(path: str) -> str:
    return path.rpartition("/")[2]
