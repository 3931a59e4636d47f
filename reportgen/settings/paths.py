"""The keys that hold a path, and what such a path is relative to."""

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
    """A scheme has at least two letters; one is a Windows drive."""
    return bool(re.match(r"[a-zA-Z][\w+.-]+:/|(runs|models):", source))


def absolute(source: str, base: Path) -> str:
    """Links are not followed: a link's own name gives the file's format and the model's name."""
    if is_uri(source) or not source:
        return source
    return os.path.normpath(base / os.path.expanduser(source))  # noqa: PTH111 - Path's raises on "~name.csv"


def make_paths_absolute(given: dict[str, Any], base: Path) -> None:
    for name, key in _PATH_KEYS:
        section = given.get(name)
        if isinstance(section, dict) and isinstance(section.get(key), str):
            section[key] = absolute(section[key], base)


def paths_in(settings: Settings) -> dict[tuple[str, str], str]:
    """By section and key, for those that are set."""
    found = {(name, key): getattr(getattr(settings, name), key, None) for name, key in _PATH_KEYS}
    return {place: path for place, path in found.items() if path}


def with_paths(settings: Settings, changed: Callable[[str], str]) -> Settings:
    for (name, key), path in paths_in(settings).items():
        section = getattr(settings, name).model_copy(update={key: changed(path)})
        settings = settings.model_copy(update={name: section})
    return settings
