"""Flags, `--set` and keyword arguments, laid over the settings file."""

import re
from collections.abc import Mapping
from typing import Any

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.inputs import DataSettings
from reportgen.settings.keys import Key, fields, section_at
from reportgen.settings.model import Settings
from reportgen.settings.yaml_text import parse_yaml

_SHORT_NAMES = {name: ("data", name) for name in fields(DataSettings)} | {"language": ("report", "language")}
_MAIN_KEYS = {"model": "uri", "champion": "source", "tuning": "source"}
# The dot in "champion.thresholds.0.7" belongs to the name.
_SEPARATOR = re.compile(r"(?<!\d)\.|\.(?!\d)")


def parse_assignment(assignment: str) -> tuple[str, object]:
    """`key.path=value`. The value is text unless it opens with a bracket or quote; an empty one unsets."""
    key, equals, value = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise ReportgenError(
            f"--set: found {quoted(assignment)}. Write key.path=value, as in data.id=case_id."
        )
    if value in ("", "null") or value[0] in "[{'\"":
        return key, parse_yaml(value, f"--set {quoted(key)}")
    return key, value


def overridden(settings: Settings, values: Mapping[str, object]) -> Settings:
    """With these values, by dotted key, which the program has found and so need no checking."""
    given = settings.model_dump(exclude_defaults=True)
    for name, value in values.items():
        apply_override(given, name, value)
    return Settings.model_validate(given)


def apply_override(given: dict[str, Any], name: str, value: Any) -> None:
    if name == "slices" and isinstance(value, str | list):
        for column in [value] if isinstance(value, str) else value:
            _assign(given, ("slices", str(column), "column"), column)
    elif name == "thresholds" and isinstance(value, str | int | float):
        given[name] = [value]
    elif name in _MAIN_KEYS and isinstance(value, str):
        _assign(given, (name, _MAIN_KEYS[name]), value)
    else:
        _assign(given, _SHORT_NAMES.get(name) or tuple(_SEPARATOR.split(name)), value)


def _assign(given: dict[str, Any], key: Key, value: object) -> None:
    """A section keeps the keys that the value leaves out; anything else is replaced."""
    if isinstance(value, Mapping) and value and "thresholds" not in key and section_at(key):
        for name, inner in value.items():
            _assign(given, (*key, name), inner)
        return
    for name in key[:-1]:
        if not isinstance(given.get(name), dict):
            if value is None:
                return
            given[name] = {}
        given = given[name]
    if value is None and key[-1] in given:
        del given[key[-1]]
    else:
        given[key[-1]] = value
