"""Read the settings in a stored report, which may hold keys and choices that this release does not know."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ValidationError

_SectionAt = Callable[[tuple[str, ...]], type[BaseModel] | None]
# These are pydantic's errors for an unknown key, choice or metric. Any other error means a damaged file.
_UNKNOWN = ("extra_forbidden", "literal_error", "value_error")


def read_stored_settings(stored: Any, validate: Callable[[Any], Any], section_at: _SectionAt) -> Any:
    """Validate the settings, or keep them as they were written if they fail only on unknown names.

    `section_at` returns the class of the section at a key, or None if that key holds a plain value.
    """
    try:
        return validate(stored)
    except ValidationError as error:
        unknown = {detail["loc"][:2] for detail in error.errors() if detail["type"] in _UNKNOWN}
        if any(detail["loc"][:2] not in unknown for detail in error.errors()):
            raise
        return _unvalidated(stored, (), section_at)


def _unvalidated(value: Any, key: tuple[str, ...], section_at: _SectionAt) -> Any:
    """Build the sections without checking them. Unknown keys are kept, so that they are shown and saved."""
    if not isinstance(value, dict):
        return tuple(value) if isinstance(value, list) else value
    entries = {name: _unvalidated(inner, (*key, name), section_at) for name, inner in value.items()}
    if (section := section_at(key)) is None:
        return entries
    built = section.model_construct(**entries)
    known = {field.alias or name for name, field in section.model_fields.items()}
    object.__setattr__(
        built, "__pydantic_extra__", {name: value[name] for name in value if name not in known}
    )
    return built
