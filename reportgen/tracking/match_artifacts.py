"""Find the files of a run that match a pattern, listing only the folders that the pattern reaches."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import PurePosixPath

from reportgen.errors import ReportgenError, quoted
from reportgen.tracking.artifacts import REPORTS_FOLDER, Artifacts

MAX_FOLDERS = 50


def matching(artifacts: Artifacts, pattern: str) -> set[str]:
    """Return the paths that match. As for local files, `*` stays within a name and `**` crosses folders."""

    @cache
    def names(folder: str) -> dict[str, bool]:
        if names.cache_info().misses > MAX_FOLDERS:
            raise ReportgenError(
                f"{quoted(pattern)} searches over {MAX_FOLDERS} folders of the run. Name the folder in it."
            )
        return artifacts.names(folder)

    def below(folder: str, steps: Sequence[str]) -> Iterator[str]:
        step, *rest = steps
        if step == "**":
            yield from below(folder, rest or ["*"])
        for name, is_folder in names(folder).items():
            path = f"{folder}/{name}" if folder else name
            if path == REPORTS_FOLDER or not (name == step or fnmatchcase(name, step)):
                continue
            if is_folder and (further := steps if step == "**" else rest):
                yield from below(path, further)
            elif not (is_folder or rest):
                yield path

    return set(below("", PurePosixPath(pattern).parts or ["*"]))
