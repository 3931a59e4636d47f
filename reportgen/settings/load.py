"""Build valid Settings from a file or a mapping and overrides, or list every mistake in one message."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.data_sections import DataSettings
from reportgen.settings.keys import Key, fields, section_at
from reportgen.settings.model import Settings, threshold_name
from reportgen.settings.paths import make_paths_absolute
from reportgen.settings.references import broken_references, respell_threshold_names
from reportgen.settings.validation_messages import found, not_a_number, problem, problems
from reportgen.settings.yaml_text import MAX_DEPTH, TOO_DEEP, parse_yaml, read_yaml
from reportgen.stats.metrics.registry import SHIPPED

_PROBLEMS_LISTED = 50

SettingsLike = str | Path | Mapping[str, Any] | Settings | None


def load_settings(settings: SettingsLike, overrides: Mapping[str, object]) -> Settings:
    """Read and validate the settings, with the overrides laid over them.

    An override is named by a dotted key or a flag's name, and a value of None unsets the key. Paths in a file
    are relative to that file, and all other paths to the working directory.
    """
    file = Path(settings) if isinstance(settings, str | os.PathLike) else None
    given = _plain(read_yaml(file) if file else settings) or {}
    if not isinstance(given, dict):
        raise ReportgenError(f"{file or 'settings'}: {found(given)}. Give sections such as data and gates.")
    if file:
        make_paths_absolute(given, file.parent.resolve())
    mistakes = _name_listed_thresholds(given)
    if overrides.get("predicted") and "score" not in overrides:
        # A binary task prefers a score to predicted labels, so the file's score would silently win over
        # --predicted.
        apply_override(given, "score", None)
    for name, value in overrides.items():
        apply_override(given, name, _plain(value))
        mistakes += _name_listed_thresholds(given)
    make_paths_absolute(given, Path.cwd())
    _drop_unset(given)
    respell_threshold_names(given)
    mistakes += broken_references(given)
    try:
        valid = Settings.model_validate(given, context=SHIPPED)
    except ValidationError as error:
        raise _refusal(problems(error, given) + mistakes, file) from None
    if mistakes:
        raise _refusal(mistakes, file)
    return valid


def _plain(value: Any, depth: int = 0) -> Any:
    """Return a copy that is made only of dicts, lists and scalars, whatever Python objects were passed."""
    if depth > MAX_DEPTH:
        raise ReportgenError(f"settings: {TOO_DEEP}")
    if isinstance(value, BaseModel):
        value = value.model_dump(exclude_defaults=True)
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(inner, depth + 1) for inner in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _name_listed_thresholds(given: dict[str, Any]) -> list[str]:
    """Turn a list of thresholds into a mapping by name, in place, and return the mistakes found.

    Overrides and references to thresholds then have only one form to deal with.
    """
    if not isinstance(listed := given.get("thresholds"), list):
        return []
    given["thresholds"], mistakes = {}, []
    for value in listed:
        try:
            given["thresholds"][threshold_name(float(value))] = value
        except (TypeError, ValueError, OverflowError):
            rule = "a rule needs a name. Write thresholds: {review: {capacity: 0.02}}."
            mistakes.append(
                problem(("thresholds",), rule if isinstance(value, dict) else not_a_number(value))
            )
    return mistakes


def _drop_unset(given: dict[str, Any], key: Key = ()) -> None:
    """Remove each known key that has no value. A gate or slice with no value stays, so that it is refused."""
    section = section_at(key)
    for name, value in list(given.items()):
        if value is None and section and name in fields(section):
            del given[name]
        elif isinstance(value, dict):
            _drop_unset(value, (*key, name))


def _refusal(mistakes: list[str], file: Path | None) -> ReportgenError:
    if len(mistakes) == 1:
        return ReportgenError(mistakes[0])
    more = [f"and {len(mistakes) - _PROBLEMS_LISTED:,} more"] if len(mistakes) > _PROBLEMS_LISTED else []
    heading = f"{len(mistakes):,} mistakes in the settings" + (f" ({file}):" if file else ":")
    return ReportgenError("\n  ".join([heading, *mistakes[:_PROBLEMS_LISTED], *more]))


_SHORT_NAMES = {name: ("data", name) for name in fields(DataSettings)} | {"language": ("report", "language")}
_MAIN_KEYS = {"model": "uri", "champion": "source", "tuning": "source"}
# A key is split at each dot that is not between digits, as the one in "champion.thresholds.0.7" is.
_SEPARATOR = re.compile(r"(?<!\d)\.|\.(?!\d)")


def parse_assignment(assignment: str) -> tuple[str, object]:
    """Split a `--set key.path=value` argument into its key and its value.

    The value is text, unless it opens with a bracket or a quote and is then YAML. An empty value gives None.
    """
    key, equals, value = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise ReportgenError(
            f"--set: found {quoted(assignment)}. Write key.path=value, as in data.id=case_id."
        )
    if value in ("", "null") or value[0] in "[{'\"":
        return key, parse_yaml(value, f"--set {quoted(key)}")
    return key, value


def overridden(settings: Settings, values: Mapping[str, object]) -> Settings:
    """Return the settings with these values set by dotted key. This is for values that the program found.

    Unlike `load_settings`, it does not resolve paths, check references or reword errors for the user.
    """
    given = settings.model_dump(exclude_defaults=True)
    for name, value in values.items():
        apply_override(given, name, value)
    return Settings.model_validate(given)


def apply_override(given: dict[str, Any], name: str, value: Any) -> None:
    """Set one override in the settings tree. Its name is a dotted key, or a short name such as `label`."""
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
    """Set the value at a key. A mapping is merged into a section, while any other value replaces the old."""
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
