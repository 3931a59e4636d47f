"""The settings that hold a path or a URI, and making those paths absolute."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from reportgen.settings.model import Settings

_PATH_KEYS = (
    ("model", "uri"),
    ("data", "source"),
    ("data", "labels_from"),
    ("tuning", "source"),
    ("champion", "source"),
    ("report", "logo"),
    ("report", "templates"),
)


def is_uri(source: str) -> bool:
    """Return whether the source is a URI. A one-letter scheme does not count, as that is a Windows drive."""
    return bool(re.match(r"[a-zA-Z][\w+.-]+:/|(runs|models):", source))


def absolute(source: str, base: Path) -> str:
    """Make a path absolute without resolving links, since a link's own name gives the file's format."""
    if is_uri(source) or not source:
        return source
    # Path.expanduser would raise on a file name such as "~name.csv".
    return os.path.normpath(base / os.path.expanduser(source))  # noqa: PTH111


def make_paths_absolute(given: dict[str, Any], base: Path) -> None:
    datasets = given["datasets"].values() if isinstance(given.get("datasets"), dict) else ()
    places = [*((given.get(name), key) for name, key in _PATH_KEYS), *((each, "source") for each in datasets)]
    own = given["report"].get("sections") if isinstance(given.get("report"), dict) else None
    # A section keeps its paths as written, since the same pattern may be meant for a run's artifacts.
    for section in own if isinstance(own, list) else ():
        if isinstance(section, dict):
            section["folder"] = section.get("folder") or "."
            places.append((section, "folder"))
    for section, key in places:
        if isinstance(section, dict) and isinstance(section.get(key), str):
            section[key] = absolute(section[key], base)


def paths_in(settings: Settings) -> dict[tuple[str, ...], str]:
    """Return every path or URI that is set, by its key. A Report's settings have no `report.sections`."""
    found: dict[tuple[str, ...], str | None] = {
        (name, key): getattr(getattr(settings, name), key, None) for name, key in _PATH_KEYS
    }
    found |= {("datasets", name, "source"): one.source for name, one in settings.datasets.items()}
    return {place: path for place, path in found.items() if path}


def with_paths(settings: Settings, changed: Callable[[str], str]) -> Settings:
    """Return the settings with `changed` applied to every path and URI."""

    def with_value(part: Any, key: tuple[str, ...], value: str) -> Any:
        name, rest = key[0], key[1:]
        if isinstance(part, dict):
            return part | {name: with_value(part[name], rest, value)}
        return part.model_copy(update={name: with_value(getattr(part, name), rest, value) if rest else value})

    for key, path in paths_in(settings).items():
        settings = with_value(settings, key, changed(path))
    return settings
