"""Replace several files of a folder as one step, leaving its other files alone.

Renaming the files one by one would leave a mix of old and new if the process died in between. So each name
first becomes a link through one switch, which points at copies of the old files; one rename turns the switch
to the new files; then the files take the links' places. At every instant all names read old or all read new,
and whoever writes next finishes the job. Where links cannot be made, only the second promise holds.
"""

import os
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

WORK = ".reportgen-work"
_SWITCH = "current"
_ABSENT = ".absent"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for other reportgen processes to leave the folder. The lock ends with the process."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(folder / ".reportgen-lock"):
            yield
    else:
        import fcntl

        # Locking the folder itself leaves no file behind, and works when it is read-only.
        with _opened(folder) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield


def replace_files(folder: Path, contents: Mapping[str, bytes | None]) -> None:
    """Give each name its content; None removes it. The caller holds the lock and has called `settle`."""
    before = {name: _content(folder / name) for name in contents}
    try:
        _switch(folder, before, contents)
    except PermissionError:
        # Windows refuses to replace a file that is open. Those that were replaced before it are put back.
        if (folder / WORK).exists() and not any((folder / name).is_symlink() for name in contents):
            shutil.rmtree(folder / WORK)
            changed = [name for name in contents if _content(folder / name) != before[name]]
            _switch(
                folder, {name: contents[name] for name in changed}, {name: before[name] for name in changed}
            )
        raise


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _switch(folder: Path, before: Mapping[str, bytes | None], contents: Mapping[str, bytes | None]) -> None:
    work = folder / WORK
    work.mkdir()
    try:
        _store(work / "new", contents)
        if _link(work / _SWITCH, "old"):
            _store(work / "staged", before)
            (work / "staged").rename(work / "old")
            for name in contents:
                _point(folder / name, f"{WORK}/{_SWITCH}/{name}", work)
            _flush(folder)
            _point(work / _SWITCH, "new", work)
        else:
            (work / "new").rename(work / _SWITCH)
        _flush(work)
    finally:
        settle(folder, contents)


def settle(folder: Path, names: Collection[str]) -> None:
    """Put in place the side that the switch points at. It can be interrupted and run again."""
    work = folder / WORK
    if not work.exists():
        return
    side = work / _SWITCH
    if side.resolve().parent == folder.resolve() / WORK:
        for name in names:
            if (side / name).exists():
                (side / name).replace(folder / name)
            elif (side / (name + _ABSENT)).exists():
                (folder / name).unlink(missing_ok=True)
        _flush(folder)
    shutil.rmtree(work)


def _store(side: Path, contents: Mapping[str, bytes | None]) -> None:
    side.mkdir()
    for name, content in contents.items():
        with (side / (name + _ABSENT if content is None else name)).open("wb") as file:
            file.write(content or b"")
            file.flush()
            os.fsync(file.fileno())
    _flush(side)


def _link(path: Path, target: str) -> bool:
    """Windows cannot rename over a link to a folder, and some network drives have no links."""
    if sys.platform == "win32":
        return False
    try:
        path.symlink_to(target)
    except OSError:
        return False
    return True


def _point(path: Path, target: str, work: Path) -> None:
    (work / "link").symlink_to(target)
    (work / "link").replace(path)


def _flush(folder: Path) -> None:
    if sys.platform != "win32":
        with _opened(folder) as descriptor:
            os.fsync(descriptor)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
