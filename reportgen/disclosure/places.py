"""A file's name without the folders and the server, which tell of a machine and its user."""

import re
from collections.abc import Collection
from pathlib import PureWindowsPath

_IN_MLFLOW = re.compile(r"(runs|models):")
_SERVER = re.compile(r"^[a-zA-Z][\w+.-]+:(//[^/]*)?(?=/)")
_HOME = re.compile(r"^(/root|.*?/(home|Users)/[^/]+)(?=/|$)")


def without_folders(places: Collection[str]) -> dict[str, str]:
    """Each cut to its file's name, or to as much as tells it from the others and keeps a pattern whole."""
    parts = {place: _parts(place) for place in places}
    return {
        place: place if own is None else _tail(own, [each for each in parts.values() if each and each != own])
        for place, own in parts.items()
    }


def _parts(place: str) -> tuple[str, ...] | None:
    """None for what is no path, such as an MLflow URI or the type of a table."""
    path = PureWindowsPath(_SERVER.sub("", place, count=1))
    if _IN_MLFLOW.match(place) or not path.root:
        return None
    return tuple(filter(None, _HOME.sub("", "/" + "/".join(path.parts[1:])).split("/")))


def _tail(parts: tuple[str, ...], rivals: list[tuple[str, ...]]) -> str:
    for kept in range(1, len(parts)):
        # A pattern keeps the folder that it searches.
        is_whole = not set("*?") & set("".join(parts[: len(parts) - kept + 1]))
        if is_whole and all(rival[-kept:] != parts[-kept:] for rival in rivals):
            return "/".join(parts[-kept:])
    return "/".join(parts) or "."
