"""List, download and upload the files of a run or a logged model.

Some stores, such as Azure ML's, can neither overwrite nor delete a file. There a second `test.parquet` is
stored as `test.reportgen-2.parquet`, and the newest such revision is read in place of the plain name.
"""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError
from reportgen.tracking.connection import local_folder
from reportgen.tracking.errors import StoreError, UnreachableError, faults_explained
from reportgen.tracking.mlflow_internals import artifact_repository, download_file

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import FileInfo

REPORTS_FOLDER = "reportgen"
_READ_AT_ONCE = 8
_MOST_ATTEMPTS = 5
_REVISION = re.compile(r"\.reportgen-([1-9]\d*)(?=(\.[^.]+)?$)")
_WITHIN_STORE = re.compile(r"(.*)/(\w+/(?:[0-9a-f]{32}|models/m-[0-9a-f]{32}))/artifacts(/.*)?")
_SQLITE = "sqlite:///"


class Artifacts:
    """The files below one artifact location."""

    def __init__(self, client: "MlflowClient", location: str) -> None:
        address = client.tracking_uri
        location = _present_location(location, address)
        self._explained = partial(faults_explained, address, Exception)
        with self._explained():
            self._repository = artifact_repository(location, address)

    def names(self, folder: str = "") -> dict[str, bool]:
        """Map the name of each item directly in the folder to whether it is itself a folder."""
        return {_REVISION.sub("", name): is_folder for name, is_folder in self._stored(folder).items()}

    def exists(self, path: str) -> bool:
        folder, _slash, name = path.rpartition("/")
        return name in self.names(folder)

    def walk(self, folder: str = "") -> Iterator[str]:
        """Yield the path of every file below the folder, skipping saved models and attached reports."""
        names = self.names(folder)
        if "MLmodel" in names:
            return
        for name, is_folder in names.items():
            path = f"{folder}/{name}" if folder else name
            if not is_folder:
                yield path
            elif path != REPORTS_FOLDER:
                yield from self.walk(path)

    def download(self, path: str, scratch: Path) -> Path:
        """Download a folder, or the newest revision of a file, into `scratch` and return its local path."""
        folder, slash, name = path.rpartition("/")
        stored = folder + slash + self.files_in(folder).get(name, name) if name else path
        with self._explained():
            return Path(self._repository.download_artifacts(stored, mkdtemp(dir=scratch)))

    def size(self, path: str) -> int:
        """Return the bytes in a file's newest revision, or 0 if the store does not say."""
        folder, _slash, name = path.rpartition("/")
        with self._explained():
            entries = self._repository.list_artifacts(folder or None)
        sizes = {PurePosixPath(entry.path).name: entry.file_size or 0 for entry in entries}
        return sizes.get(max(sizes, key=lambda each: (_REVISION.sub("", each) == name, _revision(each))), 0)

    def files_in(self, folder: str) -> dict[str, str]:
        """Map the plain name of each file in the folder to the stored name of its newest revision."""
        stored = sorted(
            (name for name, is_folder in self._stored(folder).items() if not is_folder), key=_revision
        )
        return {_REVISION.sub("", name): name for name in stored}

    def sizes_and_folders(self, folder: str) -> tuple[dict[str, int | None], list[str]]:
        """Return the size of each file in the folder by its stored name, and the folders in it."""
        entries = self._entries(folder)
        sizes = {name: entry.file_size for name, entry in entries.items() if not entry.is_dir}
        return sizes, [name for name in entries if name not in sizes]

    def read_small(self, path: str, size: int | None, most_bytes: int) -> bytes:
        """Return a file's content, unless the size that its listing gave is too large or unknown."""
        if size is None or size > most_bytes:
            raise ReportgenError(f"{path} may have more than {most_bytes:,} bytes.")
        return self._read([path])[0]

    def read(self, folder: str, stored_names: Sequence[str]) -> list[bytes]:
        """Return the content of several files."""
        return self._read([f"{folder}/{name}" for name in stored_names])

    def write(self, folder: str, name: str, content: bytes, replacing: str | None = None) -> None:
        """Store bytes as a file. To replace a file that exists, pass its stored name as `replacing`.

        If the store refuses to overwrite, the file is stored under the name of the next revision.
        """
        first_revision = _revision(replacing or name)
        for revision in range(first_revision, first_revision + _MOST_ATTEMPTS):
            stored = _revised(name, revision)
            try:
                with TemporaryDirectory(prefix="reportgen-") as scratch, self._explained():
                    (file := Path(scratch) / stored).write_bytes(content)
                    self._repository.log_artifact(str(file), folder)
            except StoreError as error:
                # Azure ML refuses to overwrite with a bare Exception, so look whether the name is taken.
                is_last = revision == first_revision + _MOST_ATTEMPTS - 1
                if is_last or isinstance(error, UnreachableError) or stored not in self._stored(folder):
                    raise
            else:
                return

    def overwrite(self, folder: str, name: str, content: bytes) -> None:
        """Store bytes as a file, in place of any file of the same name in the folder."""
        self.write(folder, name, content, self.files_in(folder).get(name))

    def _read(self, paths: Sequence[str]) -> list[bytes]:
        """Fetch the files in parallel, which hides the server's latency."""
        with TemporaryDirectory(prefix="reportgen-") as scratch, ThreadPoolExecutor(_READ_AT_ONCE) as pool:
            files = [Path(scratch, str(position)) for position in range(len(paths))]
            with self._explained():
                list(pool.map(partial(download_file, self._repository), paths, files))
                return [file.read_bytes() for file in files]

    def _stored(self, folder: str) -> dict[str, bool]:
        return {name: entry.is_dir for name, entry in self._entries(folder).items()}

    def _entries(self, folder: str) -> dict[str, "FileInfo"]:
        with self._explained():
            entries = self._repository.list_artifacts(folder or None)
        paths = {PurePosixPath(entry.path): entry for entry in entries}
        # Azure ML also lists what is in `reportgen-predictions` when asked for `reportgen`.
        return {path.name: entry for path, entry in paths.items() if str(path.parent).endswith(folder)}


def _revision(stored_name: str) -> int:
    return int(found[1]) if (found := _REVISION.search(stored_name)) else 1


def _revised(name: str, revision: int) -> str:
    path = PurePosixPath(name)
    return name if revision == 1 else f"{path.stem}.reportgen-{revision}{path.suffix}"


def _present_location(location: str, tracking_uri: str) -> str:
    """Return where a run's files are if its `mlruns` folder was moved or cloned, or else `location`.

    MLflow goes on recording the absolute path at which the files were first written.
    """
    store, recorded = _folder_of(tracking_uri), local_folder(location)
    if not (store and recorded and (found := _WITHIN_STORE.fullmatch(str(recorded).replace("\\", "/")))):
        return location
    old_store, owner, rest = found.groups("")
    here = store.absolute() / owner / "artifacts"
    # An empty folder proves nothing: MLflow makes one even for an experiment that keeps its files elsewhere.
    has_files = here.is_dir() and any(here.iterdir())
    is_copy = all(Path(root, owner, "meta.yaml").is_file() for root in (old_store, store))
    return f"{here}{rest}" if has_files or is_copy else location


def _folder_of(tracking_uri: str) -> Path | None:
    """Return the folder of a local store's files. For SQLite that is `mlruns` beside the database."""
    if tracking_uri.startswith(_SQLITE):
        return Path(tracking_uri.removeprefix(_SQLITE)).parent / "mlruns"
    return local_folder(tracking_uri)
