"""A look at a run's files that takes few requests, however many files and folders it has."""

from typing import TYPE_CHECKING

from reportgen.tracking.artifacts import REPORTS_FOLDER, Artifacts
from reportgen.tracking.predictions.logged_format import LOGGED_FOLDER

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

MOST_FOLDERS = 8
_LIKELY_FOLDERS = ("plot", "fig", "chart", "image", "shap", "explain", "explanation", "importance", "model")


class RunListing:
    """The files in the run's first few folders: the nearest, and of those the likeliest to hold figures."""

    def __init__(self, client: "MlflowClient", run: "Run") -> None:
        self._artifacts = Artifacts(client, run.info.artifact_uri)
        self.sizes: dict[str, int | None] = {}
        """The size of each file by its path. Files of saved models are left out."""
        self.model_folders: list[str] = []
        waiting = [""]
        for _listed in range(MOST_FOLDERS):
            if waiting:
                waiting = sorted([*waiting[1:], *self._list(waiting[0])], key=_promise)

    def read(self, path: str, most_bytes: int) -> bytes:
        return self._artifacts.read_small(path, self.sizes[path], most_bytes)

    def _list(self, folder: str) -> list[str]:
        """Note the files in a folder, and return the folders in it."""
        sizes, folders = self._artifacts.sizes_and_folders(folder)
        if "MLmodel" in sizes:
            self.model_folders.append(folder)
            return []
        prefix = f"{folder}/" if folder else ""
        self.sizes |= {prefix + name: size for name, size in sorted(sizes.items())}
        return [prefix + name for name in folders if prefix + name not in (REPORTS_FOLDER, LOGGED_FOLDER)]


def _promise(folder: str) -> tuple[int, bool, str]:
    return folder.count("/"), not any(word in folder.casefold() for word in _LIKELY_FOLDERS), folder
