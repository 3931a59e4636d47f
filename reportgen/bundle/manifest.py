"""The names of a bundle's files, and the manifest that says which of them are ours and what they held."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from reportgen.report.figures import Part
from reportgen.report.model import SCHEMA_VERSION
from reportgen.report.stored_json import require_known_version

HTML = "report.html"
PDF = "report.pdf"
REPORT_JSON = "report.json"
METRICS_CSV = "metrics.csv"
TEMPLATES_JSON = "report-templates.json"
SIGNOFFS = "signoffs.json"
SIGNED_PDF = "report-signed.pdf"
MANIFEST = "manifest.json"
# These lie in the folder, but are no part of the report: they are neither listed nor attached.
RECEIPTS = "report-receipts.jsonl"
DRAFT = "report-draft.eml"
INDEX = "index.html"
# `X-Unsent` makes a mail program open the draft for editing.
DRAFT_HEADERS = b"X-Mailer: reportgen\r\nX-Unsent: 1\r\n"

REPORT_FILES = (HTML, PDF, REPORT_JSON, METRICS_CSV, TEMPLATES_JSON)
SIGNING_FILES = (SIGNOFFS, SIGNED_PDF)
ALL_FILES = (*REPORT_FILES, *SIGNING_FILES, MANIFEST)


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def holds_draft(folder: Path) -> bool:
    return (folder / DRAFT).is_file() and (folder / DRAFT).read_bytes().startswith(DRAFT_HEADERS)


class _Ours(BaseModel):
    generator: Literal["reportgen"]


class Manifest(Part):
    generator: Literal["reportgen"]
    schema_version: int = SCHEMA_VERSION
    language: str
    """That of the documents, for the signed copy and the mail to match."""
    templates: str | None = None
    """Up to release 1.1, which did not keep them: the folder of the user's templates."""
    fetched: bool = False
    """The bundle came from MLflow, so a templates folder that its settings name is somebody else's choice."""
    files: dict[str, str]
    """The SHA-256 of each file, by name."""

    def listing(self, contents: dict[str, bytes]) -> Self:
        hashes = {name: digest(content) for name, content in contents.items()}
        return self.model_copy(update={"files": self.files | hashes})

    @property
    def report_files(self) -> dict[str, str]:
        """The hashes that signing leaves as they are."""
        return {name: self.files[name] for name in REPORT_FILES if name in self.files}

    @property
    def files_sha256(self) -> str:
        """One hash over those of the report's files."""
        return digest(json.dumps(self.report_files, sort_keys=True).encode())[:32]

    def dump(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"


def read_manifest(folder: Path) -> Manifest | None:
    """None if there is none, or if the file of that name is not ours."""
    path = folder / MANIFEST
    return parse_manifest(path.read_bytes(), path) if path.is_file() else None


def parse_manifest(content: bytes, place: Path) -> Manifest | None:
    try:
        _Ours.model_validate_json(content)
        require_known_version(content, place)
        manifest = Manifest.model_validate_json(content)
    except ValidationError:
        return None
    return manifest if {REPORT_JSON} <= set(manifest.files) <= set(ALL_FILES) - {MANIFEST} else None
