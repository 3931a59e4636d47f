"""The keys that hold a path, and what such a path is relative to."""

import os
import re
from pathlib import Path
from typing import Any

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
