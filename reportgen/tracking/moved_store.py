"""An `mlruns` folder that was moved or cloned. MLflow still records where its files were first written."""

import re
from pathlib import Path

from reportgen.tracking.store_check import local_folder

_WITHIN_STORE = re.compile(r"(.*)/(\w+/(?:[0-9a-f]{32}|models/m-[0-9a-f]{32}))/artifacts(/.*)?")
_SQLITE = "sqlite:///"


def where_it_lies(location: str, tracking_uri: str) -> str:
    """The same files within the store that is open, if it has them or is a copy of the one recorded."""
    store, recorded = _folder_of(tracking_uri), local_folder(location)
    if not (store and recorded and (found := _WITHIN_STORE.fullmatch(str(recorded).replace("\\", "/")))):
        return location
    old_store, owner, rest = found.groups("")
    here = store.absolute() / owner / "artifacts"
    # MLflow makes this folder even for an experiment that keeps its files elsewhere, and leaves it empty.
    has_files = here.is_dir() and any(here.iterdir())
    is_copy = all(Path(root, owner, "meta.yaml").is_file() for root in (old_store, store))
    return f"{here}{rest}" if has_files or is_copy else location


def _folder_of(tracking_uri: str) -> Path | None:
    """A SQLite store keeps its files in `mlruns`, which by default lies beside the database."""
    if tracking_uri.startswith(_SQLITE):
        return Path(tracking_uri.removeprefix(_SQLITE)).parent / "mlruns"
    return local_folder(tracking_uri)
