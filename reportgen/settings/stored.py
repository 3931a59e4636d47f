"""The settings in a stored report, which another release may have written."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import ValidationError, WrapValidator

from reportgen.settings.keys import Key, fields, section_at
from reportgen.settings.model import Settings

# An unknown key, choice or metric. A value of the wrong type is damage, and is refused.
_UNKNOWN = ("extra_forbidden", "literal_error", "value_error")


def _tolerantly(given: Any, validate: Callable[[Any], Settings]) -> Any:
    try:
        return validate(given)
    except ValidationError as error:
        unknown = {detail["loc"][:2] for detail in error.errors() if detail["type"] in _UNKNOWN}
        if any(detail["loc"][:2] not in unknown for detail in error.errors()):
            raise
        return _as_written(given, ())


def _as_written(value: Any, key: Key) -> Any:
    if not isinstance(value, dict):
        return tuple(value) if isinstance(value, list) else value
    entries = {name: _as_written(inner, (*key, name)) for name, inner in value.items()}
    if (section := section_at(key)) is None:
        return entries
    built = section.model_construct(**entries)
    unknown = {name: inner for name, inner in value.items() if name not in fields(section)}
    object.__setattr__(built, "__pydantic_extra__", unknown)
    return built


StoredSettings = Annotated[Settings, WrapValidator(_tolerantly)]
