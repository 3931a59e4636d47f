"""What reportgen keeps on a run. Each file is written once.

reportgen/<id>/                   the first bundle with that id
reportgen/<id>-<hash>/            each later one: signed, in another language, or with other documents
reportgen/<id>/signoff-records/   each sign-off once more, in a file of its own
reportgen/<id>/receipts/          who was mailed the report
reportgen/<id>/invitations/       who was mailed a personal link, but never the link
reportgen/promotions/             who moved which alias
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from reportgen.bundle.manifest import ALL_FILES, HTML, MANIFEST, REPORT_JSON, digest
from reportgen.bundle.verified import Bundle, verified_bundle
from reportgen.errors import DeliveryError
from reportgen.tracking.artifacts import REPORTS_FOLDER, Artifacts
from reportgen.tracking.provenance import OWN_PREFIX

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

RECORDS, RECEIPTS, PROMOTIONS = "signoff-records", "receipts", "promotions"
INVITATIONS = "invitations"
_DATE = re.compile(rb'<time\b.*?</time>|<meta name="dcterms.created"[^>]*>', re.DOTALL)


class RunFiles:
    """Folders are named from `reportgen/` on."""

    def __init__(self, client: "MlflowClient", run: "Run", scratch: Path) -> None:
        self.run = run
        self._client = client
        self._artifacts = Artifacts(client, run.info.artifact_uri)
        self._scratch = scratch
        self._verified: dict[str, Bundle] = {}

    def place(self, folder: str) -> str:
        return f"runs:/{self.run.info.run_id}/{REPORTS_FOLDER}/{folder}"

    def folders(self) -> list[str]:
        return sorted(
            name
            for name, is_folder in self._artifacts.names(REPORTS_FOLDER).items()
            if is_folder and name != PROMOTIONS
        )

    def bundle(self, folder: str) -> Bundle | None:
        """None if its upload has not ended: the manifest goes last."""
        if folder not in self._verified and MANIFEST in (names := self._names(folder)):
            self._verified[folder] = verified_bundle(
                Path(self.place(folder)), names, partial(self._read, folder)
            )
        return self._verified.get(folder)

    def notes(self, folder: str) -> dict[str, bytes]:
        """The records, receipts or promotions in a folder, by name."""
        return {
            name: self._read(folder, name) for name in sorted(self._names(folder)) if name.endswith(".json")
        }

    def has_notes(self, folder: str) -> bool:
        return bool(self._names(folder))

    def add_note(self, folder: str, content: bytes) -> None:
        self._upload(folder, {f"{digest(content)[:16]}.json": content})

    def add(self, bundle: Bundle) -> str:
        """Upload the bundle unless all that it holds is there, and return the folder that holds it."""
        report_id = bundle.report.id
        for folder in self.folders():
            with suppress(DeliveryError):  # A damaged bundle holds nothing, and is left as it is.
                there = self.bundle(folder) if folder.partition("-")[0] == report_id else None
                if there and (there.holds(bundle) or _is_rerun(bundle, there)):
                    return folder
        records = {
            f"{position:04}-{entry.seal[:16]}.json": entry.signoff.model_dump_json(indent=2).encode()
            for position, entry in enumerate(bundle.log, start=1)
        }
        self._upload(f"{report_id}/{RECORDS}", records)
        own = f"{report_id}-{digest(bundle.contents[MANIFEST])[:8]}"
        folder = report_id if self._claims_plain_name(report_id, own) else own
        if MANIFEST not in self._names(folder):
            self._upload(folder, bundle.contents)
        self.bundle(folder)  # Read back: nothing may point at files that did not arrive whole.
        return folder

    def _claims_plain_name(self, report_id: str, own: str) -> bool:
        """Two first uploads at once would mix their files. Each leaves a claim, and yields to any other."""
        prefix, run_id = f"{OWN_PREFIX}claim.", self.run.info.run_id
        names = self._names(report_id).intersection(ALL_FILES)
        if not names:
            self._client.set_tag(run_id, prefix + own, self.place(report_id), synchronous=True)
        claims = {key for key in self._client.get_run(run_id).data.tags if key.startswith(prefix + report_id)}
        return claims == {prefix + own} and MANIFEST not in names

    def _names(self, folder: str) -> set[str]:
        return set(self._artifacts.names(f"{REPORTS_FOLDER}/{folder}"))

    def _read(self, folder: str, name: str) -> bytes:
        return self._artifacts.download(f"{REPORTS_FOLDER}/{folder}/{name}", self._scratch).read_bytes()

    def _upload(self, folder: str, contents: Mapping[str, bytes]) -> None:
        """A file is written again only if an interruption left a part of it."""
        there, staging = self._names(folder) if contents else set(), Path(mkdtemp(dir=self._scratch))
        for name, content in contents.items():
            if name not in there or _is_cut_short(self._read(folder, name), content):
                (staging / name).write_bytes(content)
                self._artifacts.upload(staging / name, f"{REPORTS_FOLDER}/{folder}")


def _is_cut_short(there: bytes, whole: bytes) -> bool:
    return there != whole and whole.startswith(there)


def _is_rerun(bundle: Bundle, there: Bundle) -> bool:
    """Whether an unsigned bundle says what is there already, but for the date."""
    ours, theirs = bundle.manifest, there.manifest
    if bundle.log or ours.language != theirs.language or not set(ours.files) <= set(theirs.files):
        return False
    if ours.files[REPORT_JSON] == theirs.files[REPORT_JSON]:
        return ours.files.items() <= theirs.files.items()
    return all(
        _undated(name, bundle.contents[name]) == _undated(name, there.contents[name])
        for name in (REPORT_JSON, HTML)
        if name in ours.files
    )


def _undated(name: str, content: bytes) -> object:
    return json.loads(content) | {"created": None} if name == REPORT_JSON else _DATE.sub(b"", content)
