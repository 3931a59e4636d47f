"""The files of a run or a model."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from reportgen.tracking.errors import faults_explained

if TYPE_CHECKING:
    from mlflow import MlflowClient

REPORTS_FOLDER = "reportgen"


class Artifacts:
    """Uses MLflow's private repository: the public calls mix in logged models and fail on a 2.x server."""

    def __init__(self, client: "MlflowClient", location: str) -> None:
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        self._explained = partial(faults_explained, client.tracking_uri, Exception)
        with self._explained():
            self._repository = get_artifact_repository(location, tracking_uri=client.tracking_uri)

    def names(self, folder: str = "") -> dict[str, bool]:
        """What lies directly in the folder, and whether each is itself a folder."""
        with self._explained():
            entries = self._repository.list_artifacts(folder or None)
        return {entry.path.rpartition("/")[2]: entry.is_dir for entry in entries}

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
        with self._explained():
            return Path(self._repository.download_artifacts(path, mkdtemp(dir=scratch)))

    def upload(self, file: Path, folder: str) -> None:
        with self._explained():
            self._repository.log_artifact(str(file), folder)
