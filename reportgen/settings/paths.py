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
    for name, key in _PATH_KEYS:
        section = given.get(name)
        if isinstance(section, dict) and isinstance(section.get(key), str):
            section[key] = absolute(section[key], base)


def paths_in(settings: Settings) -> dict[tuple[str, str], str]:
    """Return every path or URI that is set, by its section and key."""
    found = {(name, key): getattr(getattr(settings, name), key, None) for name, key in _PATH_KEYS}
    return {place: path for place, path in found.items() if path}


def with_paths(settings: Settings, changed: Callable[[str], str]) -> Settings:
    """Return the settings with `changed` applied to every path and URI."""
    for (name, key), path in paths_in(settings).items():
        section = getattr(settings, name).model_copy(update={key: changed(path)})
        settings = settings.model_copy(update={name: section})
    return settings
