"""The names of a bundle's files, and the manifest that lists them with their hashes."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from reportgen.bundle.formats import Format
from reportgen.report.figures import Part
from reportgen.report.model import SCHEMA_VERSION
from reportgen.report.stored_json import require_known_version

HTML = "report.html"
PDF = "report.pdf"
DOCX = "report.docx"
MARKDOWN = "report.md"
JUNIT = "report.junit.xml"
REPORT_JSON = "report.json"
METRICS_CSV = "metrics.csv"
TEMPLATES_JSON = "report-templates.json"
SIGNOFFS = "signoffs.json"
SIGNED_PDF = "report-signed.pdf"
MANIFEST = "manifest.json"
# `send` keeps these two in the folder. They are no part of the report, so they are neither listed in the
# manifest nor attached.
RECEIPTS = "report-receipts.jsonl"
DRAFT = "report-draft.eml"
# `sync` writes this above the folders of the versions.
INDEX = "index.html"
# `status -o` writes these three.
INVENTORY_HTML, INVENTORY_PDF, INVENTORY_CSV = INVENTORY = (
    "inventory.html",
    "inventory.pdf",
    "inventory.csv",
)
# `sync` writes this beside a signed report that has no PDF.
SIGNED_HTML = "report-signed.html"
# `X-Unsent` makes a mail program open the draft for editing.
DRAFT_HEADERS = b"X-Mailer: reportgen\r\nX-Unsent: 1\r\n"

DOCUMENTS: dict[Format, str] = {"html": HTML, "pdf": PDF, "docx": DOCX, "md": MARKDOWN, "junit": JUNIT}
REPORT_FILES = (*DOCUMENTS.values(), REPORT_JSON, METRICS_CSV, TEMPLATES_JSON)
SIGNING_FILES = (SIGNOFFS, SIGNED_PDF)
ALL_FILES = (*REPORT_FILES, *SIGNING_FILES, MANIFEST)


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def holds_draft(folder: Path) -> bool:
    """Return whether the folder has a mail draft that reportgen wrote, and not a user's file of that name."""
    return (folder / DRAFT).is_file() and (folder / DRAFT).read_bytes().startswith(DRAFT_HEADERS)


class _Ours(BaseModel):
    generator: Literal["reportgen"]


class Manifest(Part):
    generator: Literal["reportgen"]
    schema_version: int = SCHEMA_VERSION
    language: str
    """The language of the documents, which the signed copy and the mail use too."""
    templates: str | None = None
    """The folder of the user's templates. Only releases 1.0 and 1.1 set it, as they kept no copy of them."""
    fetched: bool = False
    """Whether the bundle came from MLflow. A templates folder that its settings name is then not trusted."""
    files: dict[str, str]
    """The SHA-256 of each file, by name."""

    def listing(self, contents: dict[str, bytes]) -> Self:
        """Return a copy of this manifest that also lists these files."""
        hashes = {name: digest(content) for name, content in contents.items()}
        return self.model_copy(update={"files": self.files | hashes})

    @property
    def report_files(self) -> dict[str, str]:
        """The hashes of the report's own files, which do not change when it is signed."""
        return {name: self.files[name] for name in REPORT_FILES if name in self.files}

    @property
    def files_sha256(self) -> str:
        """A single hash that identifies the report's own files together."""
        return digest(json.dumps(self.report_files, sort_keys=True).encode())[:32]

    def dump(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"


def read_manifest(folder: Path) -> Manifest | None:
    """Return the folder's manifest, or None if it is missing, damaged or another program's."""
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
