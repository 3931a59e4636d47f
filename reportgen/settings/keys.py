"""The tree of settings keys, read from the model."""

from collections.abc import Iterator, Sequence
from typing import get_args, get_origin

from pydantic.fields import FieldInfo

from reportgen.settings.model import Settings
from reportgen.settings.section import Section

ANY_NAME = "NAME"

Key = tuple[str, ...]


def fields(section: type[Section]) -> dict[str, FieldInfo]:
    return {field.alias or name: field for name, field in section.model_fields.items()}


def sections(section: type[Section] = Settings, key: Key = ()) -> Iterator[tuple[Key, type[Section]]]:
    """Every section with its key, parents first: `("gates", ANY_NAME)` for a gate."""
    yield key, section
    for name, field in fields(section).items():
        if inner := _section_in(field.annotation):
            named = (ANY_NAME,) if get_origin(field.annotation) is dict else ()
            yield from sections(inner, (*key, name, *named))


def section_at(key: Sequence[object]) -> type[Section] | None:
    for pattern, section in sections():
        if len(pattern) == len(key) and all(a in (ANY_NAME, b) for a, b in zip(pattern, key, strict=True)):
            return section
    return None


def _section_in(annotation: object) -> type[Section] | None:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)
