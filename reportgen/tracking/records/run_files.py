"""Read and write the bundles on one run. A bundle is written once, and again only to repair it.

reportgen/<id>/          on a training run, the first bundle with that id
reportgen/<id>-<hash>/   every other bundle: signed, in another language, or in the model's own run
reportgen/records/       the records
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.bundle.manifest import ALL_FILES, MANIFEST, digest, parse_manifest
from reportgen.bundle.verification import Bundle, verified_bundle
from reportgen.tracking.artifacts import REPORTS_FOLDER, Artifacts
from reportgen.tracking.provenance import OWN_PREFIX

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run


class RunFiles:
    """The `reportgen/` folder of one run. The `folder` arguments are relative to it."""

    def __init__(self, client: "MlflowClient", run: "Run") -> None:
        self.run = run
        self.artifacts = Artifacts(client, run.info.artifact_uri)
        self._client = client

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
        found = self.contents(folder)
        return (
            verified_bundle(Path(self.place(folder)), found, found.__getitem__) if MANIFEST in found else None
        )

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
        wanted = {name: good[each] for name, each in parsed.files.items() if each in good} | {
            MANIFEST: listing
        }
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
            self._client.set_tag(self.id, prefix + own, self.place(report_id), synchronous=True)
        claims = {
            key for key in self._client.get_run(self.id).data.tags if key.startswith(prefix + report_id)
        }
        return claims == {prefix + own}


def folder_of(place: str) -> str:
    return place.rpartition("/")[2]
