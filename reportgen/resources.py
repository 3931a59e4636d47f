"""The paths of the shipped templates, translations and starter settings."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds these folders inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

TEMPLATES = _ROOT / "templates"
CONFIG = _ROOT / "config"
TRANSLATIONS = TEMPLATES / "translations"


def translatable(text: str) -> str:
    """Mark text for the translation catalogues; it is looked up when a document is rendered."""
    return text
