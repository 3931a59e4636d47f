"""The bundles that the records name, each verified against its record before it is used."""

from contextlib import suppress
from dataclasses import dataclass

from reportgen.approval.attached_report import AttachedReport, Edition
from reportgen.bundle.manifest import MANIFEST
from reportgen.bundle.verification import Bundle, unverified
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.tracking.attach.files import folder_of
from reportgen.tracking.attach.session import Session
from reportgen.tracking.errors import StoreError

_REPAIR = (
    "Repair it with reportgen attach DIR, from a good copy. reportgen render URI fetches any that is left."
)


@dataclass(frozen=True)
class StoredBundles:
    session: Session

    def read(self, edition: Edition) -> Bundle:
        """From the first of its copies that is whole."""
        faults: list[str] = []
        if known := self._known(edition):
            return known
        for place in edition.places:
            try:
                return self._copy_at(place, edition)
            except DeliveryError as error:
                faults.append(str(error))
        raise DeliveryError("\n".join([*faults, _REPAIR]))

    def files_of(self, report: AttachedReport) -> Bundle:
        """The report's own files, from any edition that has them whole."""
        first, *later = report.editions_of_its_files
        for edition in (*filter(self._known, (first, *later)), *reversed(later)):
            with suppress(DeliveryError):
                return self.read(edition).unsigned
        return self.read(first).unsigned

    def damage(self, edition: Edition) -> list[str]:
        """What is wrong with each copy that people can still open. That of a deleted run may be gone."""
        faults = []
        for place in edition.places:
            try:
                if (files := self.session.run_of(place)) and files.is_live:
                    self._copy_at(place, edition)
            except DeliveryError as error:
                faults.append(f"{error}\n  {_REPAIR}")
        return faults

    def remember(self, bundle: Bundle) -> None:
        self.session.cache.put(bundle.contents[MANIFEST].decode(), bundle, bundle.size)

    def _known(self, edition: Edition) -> Bundle | None:
        bundle: Bundle | None = self.session.cache.get(edition.attachment.manifest)
        return bundle

    def _copy_at(self, place: str, edition: Edition) -> Bundle:
        files = self.session.run_of(place)
        try:
            bundle = files.bundle(folder_of(place)) if files else None
        except (StoreError, DeliveryError):
            raise
        except ReportgenError as error:
            raise unverified(place, [str(error)]) from None
        if bundle is None:
            raise unverified(place, ["it was attached, and is gone or has lost its manifest"])
        if bundle.contents[MANIFEST] != edition.attachment.manifest.encode():
            raise unverified(place, ["it is not the bundle that was attached there"])
        self.remember(bundle)
        return bundle
