"""The files of a run or a model.

Some stores, such as Azure ML's, neither overwrite nor delete. There a second `test.parquet` is stored as
`test.reportgen-2.parquet`, and the newest of these revisions stands for the plain name.
"""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path, PurePosixPath
from shutil import copyfile
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING
from urllib.parse import quote

from reportgen.tracking.errors import StoreError, UnreachableError, faults_explained

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

REPORTS_FOLDER = "reportgen"
_READ_AT_ONCE = 8
_MOST_ATTEMPTS = 5
_REVISION = re.compile(r"\.reportgen-([1-9]\d*)(?=(\.[^.]+)?$)")


class Artifacts:
    """Uses MLflow's private repository: the public calls mix in logged models and fail on a 2.x server."""

    def __init__(self, client: "MlflowClient", location: str) -> None:
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
        from mlflow.utils.uri import add_databricks_profile_info_to_artifact_uri as with_profile

        from reportgen.tracking.moved_store import where_it_lies

        address = client.tracking_uri
        location = where_it_lies(location, address)
        self._explained = partial(faults_explained, address, Exception)
        with self._explained():
            self._repository = get_artifact_repository(with_profile(location, address), tracking_uri=address)

    def names(self, folder: str = "") -> dict[str, bool]:
        """What lies directly in the folder, and whether each is itself a folder."""
        return {_REVISION.sub("", name): is_folder for name, is_folder in self._stored(folder).items()}

    def exists(self, path: str) -> bool:
        folder, _slash, name = path.rpartition("/")
        return name in self.names(folder)

    def walk(self, folder: str = "") -> Iterator[str]:
        """The paths of the files below the folder, but not those of a model or an attached report."""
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
        """A file's newest revision, or a folder as it is stored."""
        folder, slash, name = path.rpartition("/")
        stored = folder + slash + _revised(name, self._newest(folder, name)) if name else path
        with self._explained():
            return Path(self._repository.download_artifacts(stored, mkdtemp(dir=scratch)))

    def files_in(self, folder: str) -> dict[str, str]:
        """The name under which the newest revision of each file in the folder is stored."""
        stored = sorted(
            (name for name, is_folder in self._stored(folder).items() if not is_folder), key=_revision
        )
        return {_REVISION.sub("", name): name for name in stored}

    def read(self, folder: str, stored_names: Sequence[str]) -> list[bytes]:
        """Side by side, and with one request each. MLflow's public call would list every file first."""

        def read_one(name: str) -> bytes:
            with TemporaryDirectory(prefix="reportgen-") as scratch, self._explained():
                self._repository._download_file(f"{folder}/{name}", str(path := Path(scratch) / name))
                return path.read_bytes()

        with ThreadPoolExecutor(_READ_AT_ONCE) as pool:
            return list(pool.map(read_one, stored_names))

    def write(self, folder: str, name: str, content: bytes, replacing: str | None = None) -> None:
        """`replacing` is the stored name of a file that is known to be there."""
        with TemporaryDirectory(prefix="reportgen-") as scratch:
            (file := Path(scratch) / name).write_bytes(content)
            self._upload(file, folder, _revision(replacing or name))

    def upload(self, file: Path, folder: str) -> None:
        """Takes the place of a file of the same name."""
        self._upload(file, folder, self._newest(folder, file.name))

    def _upload(self, file: Path, folder: str, first_revision: int) -> None:
        for revision in range(first_revision, first_revision + _MOST_ATTEMPTS):
            name = _revised(file.name, revision)
            try:
                with TemporaryDirectory() as scratch, self._explained():
                    self._repository.log_artifact(str(copyfile(file, Path(scratch) / name)), folder)
            except StoreError as error:
                # Azure ML's refusal is a bare Exception, so only the name being taken can tell it apart.
                is_last = revision == first_revision + _MOST_ATTEMPTS - 1
                if is_last or isinstance(error, UnreachableError) or name not in self._stored(folder):
                    raise
            else:
                return

    def _stored(self, folder: str) -> dict[str, bool]:
        with self._explained():
            entries = self._repository.list_artifacts(folder or None)
        paths = {PurePosixPath(entry.path): entry.is_dir for entry in entries}
        # Azure ML also lists what is in `reportgen-predictions` when asked for `reportgen`.
        return {path.name: is_dir for path, is_dir in paths.items() if str(path.parent).endswith(folder)}

    def _newest(self, folder: str, name: str) -> int:
        return _revision(self.files_in(folder).get(name, name))


def workspace_of(client: "MlflowClient", experiment_id: str) -> str:
    # Older releases of MLflow have no workspaces.
    return getattr(client.get_experiment(experiment_id), "workspace", None) or "default"


def artifact_link(client: "MlflowClient", run: "Run", path: str, workspace: str) -> str:
    """It has no host, so it works under whatever name the reader reaches the server."""
    page = f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}/artifacts/{quote(path)}"
    if client.tracking_uri.startswith("databricks"):
        return f"/ml/{page}"
    return f"#/{page}" if workspace == "default" else f"#/{page}?workspace={quote(workspace, safe='')}"


def _revision(stored_name: str) -> int:
    return int(found[1]) if (found := _REVISION.search(stored_name)) else 1


def _revised(name: str, revision: int) -> str:
    path = PurePosixPath(name)
    return name if revision == 1 else f"{path.stem}.reportgen-{revision}{path.suffix}"
