"""Replace several files of a folder as one transaction, leaving its other files alone.

The new files are written into a hidden staging folder, and the old ones are moved there. One rename then
commits the change, and the new files are moved into place. So the folder never shows old and new files side
by side. If the process dies on the way, the next one to take the lock calls `recover`, which moves the old
files back if the commit had not happened, and the new ones into place if it had.
"""

import errno
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from reportgen.bundle.manifest import ALL_FILES, DRAFT, INDEX, INVENTORY, SIGNED_HTML
from reportgen.earlier_releases.bundles import finish_interrupted_write

STAGING = ".reportgen-staging"
# Files move into place in this order and leave in the reverse. The manifest is the last name, so a folder
# that shows a manifest is complete.
_NAMES = (DRAFT, INDEX, SIGNED_HTML, *INVENTORY, *ALL_FILES)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other reportgen process uses the folder. The lock is released if the process dies."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(folder / ".reportgen-lock"):
            yield
    else:
        import fcntl

        # Locking the folder itself leaves no file behind, and works when the folder is read-only.
        with _opened(folder) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield


def replace_files(folder: Path, contents: Mapping[str, bytes | None]) -> None:
    """Write each named file, or remove it if its content is None.

    The caller must hold the folder's lock and have called `recover`.
    """
    pending = folder / STAGING / "pending"
    try:
        (pending / "old").mkdir(parents=True)
        _write_files(pending / "new", contents)
        for name in sorted(contents, key=_NAMES.index, reverse=True):
            _set_aside(folder / name, pending / "old")
        pending.rename(pending.with_name("committed"))
        _flush(pending.parent)
    finally:
        recover(folder)


def recover(folder: Path) -> None:
    """Finish a committed change or undo a pending one. This can itself be interrupted and run again."""
    finish_interrupted_write(folder, _NAMES)
    staging = folder.resolve() / STAGING
    if not staging.exists():
        return
    for source in (staging / "pending" / "old", staging / "committed" / "new"):
        # A folder from somebody else may hold a link here, which must not make us move files from elsewhere.
        if source.resolve() == source:
            for name in _NAMES:
                if os.path.lexists(source / name):
                    (source / name).replace(folder / name)
    _flush(folder)
    shutil.rmtree(staging)


def _write_files(folder: Path, contents: Mapping[str, bytes | None]) -> None:
    folder.mkdir()
    for name, content in contents.items():
        if content is not None:
            with (folder / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
    _flush(folder)


def _set_aside(path: Path, folder: Path) -> None:
    """Move an old file out of the way. Windows refuses if it is open, and the change is then undone."""
    if path.is_dir():
        # Whatever is set aside gets deleted, and a folder of this name can only be the user's own.
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    with suppress(FileNotFoundError):
        path.replace(folder / path.name)


def _flush(folder: Path) -> None:
    """Make the folder's list of names survive a power cut. Windows has no call for this."""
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
