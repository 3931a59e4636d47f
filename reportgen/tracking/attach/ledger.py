"""The tag that each attached bundle leaves, so that none can be removed or changed unseen."""

from collections.abc import Mapping
from datetime import datetime
from typing import Self

from pydantic import AwareDatetime, ValidationError

from reportgen.bundle.manifest import MANIFEST, REPORT_JSON, digest
from reportgen.bundle.verified import Bundle
from reportgen.errors import quoted
from reportgen.report.figures import Part
from reportgen.tracking.provenance import OWN_PREFIX

_PREFIX = f"{OWN_PREFIX}attached."


class Attachment(Part):
    place: str
    at: AwareDatetime
    manifest_sha256: str
    last_sha256: str
    """The hash of its last sign-off, or of `report.json` if it has none."""

    @classmethod
    def of(cls, bundle: Bundle, place: str, at: datetime) -> Self:
        manifest = digest(bundle.contents[MANIFEST])
        return cls(place=place, at=at, manifest_sha256=manifest, last_sha256=_hashes(bundle)[-1])

    @property
    def tag(self) -> tuple[str, str]:
        value = self.model_dump_json()
        return _key_of(value), value

    def matches(self, bundle: Bundle) -> bool:
        """reportgen 1.0 adds sign-offs to a bundle in its place, and that is no damage."""
        return (
            self.manifest_sha256 == digest(bundle.contents[MANIFEST])
            or self.last_sha256 in _hashes(bundle)[:-1]
        )


def read_ledger(tags: Mapping[str, str]) -> tuple[list[Attachment], list[str]]:
    """The attachments, and a fault for each tag that was edited."""
    attachments, faults = [], []
    for key, value in sorted(tags.items()):
        if key.startswith(_PREFIX):
            if attachment := _parsed(key, value):
                attachments.append(attachment)
            else:
                faults.append(f"The tag {quoted(key)} was edited. Restore it from its twin on the run.")
    return attachments, faults


def _parsed(key: str, value: str) -> Attachment | None:
    try:
        return Attachment.model_validate_json(value) if key == _key_of(value) else None
    except ValidationError:
        return None


def _key_of(value: str) -> str:
    return _PREFIX + digest(value.encode())[:12]


def _hashes(bundle: Bundle) -> list[str]:
    return [bundle.manifest.files[REPORT_JSON], *(entry.seal for entry in bundle.log)]
