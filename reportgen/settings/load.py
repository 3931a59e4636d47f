"""From a file, a mapping and overrides to valid Settings, or to one message with every mistake."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from reportgen.errors import ReportgenError
from reportgen.settings.keys import Key, fields, section_at
from reportgen.settings.messages import found, not_a_number, problem, problems
from reportgen.settings.model import Settings, threshold_name
from reportgen.settings.overrides import apply_override
from reportgen.settings.paths import make_paths_absolute
from reportgen.settings.references import broken_references, respell_threshold_names
from reportgen.settings.yaml_text import MAX_DEPTH, TOO_DEEP, read_yaml

_PROBLEMS_LISTED = 50

SettingsLike = str | Path | Mapping[str, Any] | Settings | None


def load_settings(settings: SettingsLike, overrides: Mapping[str, object]) -> Settings:
    """Overrides are dotted keys or flag names; None unsets. Their paths start at the working directory."""
    file = Path(settings) if isinstance(settings, str | os.PathLike) else None
    given = _plain(read_yaml(file) if file else settings) or {}
    if not isinstance(given, dict):
        raise ReportgenError(f"{file or 'settings'}: {found(given)}. Give sections such as data and gates.")
    if file:
        make_paths_absolute(given, file.parent.resolve())
    mistakes = _name_listed_thresholds(given)
    if overrides.get("predicted") and "score" not in overrides:
        # With two classes a score is preferred, so the file's would silently win over the flag.
        apply_override(given, "score", None)
    for name, value in overrides.items():
        apply_override(given, name, _plain(value))
        mistakes += _name_listed_thresholds(given)
    make_paths_absolute(given, Path.cwd())
    _drop_unset(given)
    respell_threshold_names(given)
    mistakes += broken_references(given)
    try:
        valid = Settings.model_validate(given)
    except ValidationError as error:
        raise _refusal(problems(error, given) + mistakes, file) from None
    if mistakes:
        raise _refusal(mistakes, file)
    return valid


def _plain(value: Any, depth: int = 0) -> Any:
    """A copy made of dicts, lists and scalars, whatever Python objects were passed."""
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
    """Turn the list form into the mapping, so that overrides and references meet one shape."""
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
    """A known key without a value is unset. A gate or slice without one stays, to be refused."""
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
