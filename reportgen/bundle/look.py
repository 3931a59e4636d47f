"""The language and templates in which a bundle's signed copy and its mail are made."""

from dataclasses import dataclass
from pathlib import Path

from reportgen.bundle.manifest import PDF
from reportgen.bundle.verified import Bundle
from reportgen.errors import ReportgenError
from reportgen.language import Language
from reportgen.rendering.templates import templates_folder
from reportgen.resources import TEMPLATES


@dataclass(frozen=True)
class Look:
    language: str
    templates: Path
    remarks: tuple[str, ...] = ()


def look_of(bundle: Bundle, given: Path | None) -> Look:
    """That of the bundle's documents, unless its folder is gone or is a stranger's choice."""
    manifest = bundle.manifest
    at_hand = manifest.templates and not manifest.fetched and Path(manifest.templates).is_dir()
    if folder := templates_folder(given, manifest.templates if at_hand else None):
        return Look(manifest.language, folder)
    if not manifest.templates or PDF not in bundle.files:
        return Look(manifest.language, TEMPLATES)
    language = manifest.language if _is_shipped(manifest.language) else "en"
    remark = (
        f"The report has its own templates. The shipped ones stand in for them (language {language}), "
        "unless you name their folder with --templates."
    )
    return Look(language, TEMPLATES, (remark,))


def _is_shipped(language: str) -> bool:
    try:
        Language(language)
    except ReportgenError:
        return False
    return True
