"""Read the two text files that describe a saved model. The files of the model itself are never fetched."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ruamel.yaml import YAML

from reportgen.errors import ReportgenError
from reportgen.report.model_account import ModelInput
from reportgen.tracking.account.run_listing import RunListing
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.errors import AbsentError, if_absent
from reportgen.tracking.uris import Target, logged_models, model_location, models_in, reference_in

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import LoggedModel

_MOST_BYTES = 1_000_000
_MOST_MODELS = 4
_ANY_PYTHON = "python_function"
_NAME, _VERSION = re.compile(r"[A-Za-z][\w.-]{0,99}", re.ASCII), re.compile(r"\d[\w.+!]{0,39}", re.ASCII)
# Only plain pins are taken, as other lines of a requirements file can hold a path, an address or a token.
_PIN = re.compile(rf"^({_NAME.pattern})(?:\[[\w,-]*\])?==({_VERSION.pattern})\s*(?:[;#\\].*)?$", re.MULTILINE)
_LIBRARY_OF_KEY = {"sklearn_version": "scikit-learn", "xgb_version": "xgboost", "lgb_version": "lightgbm"}


@dataclass(frozen=True)
class SavedModel:
    flavour: str = ""
    model_class: str = ""
    libraries: dict[str, str] = field(default_factory=dict)
    inputs: tuple[ModelInput, ...] = ()
    logged: "LoggedModel | None" = None


def saved_model(client: "MlflowClient", target: Target, files: RunListing | None) -> SavedModel:
    """Describe the target's model, which for a run is its only one. The result is empty if there is none."""
    if logged := _logged_model(client, target):
        return replace(_described(Artifacts(client, logged.artifact_location)), logged=logged)
    location = _location(client, target, files)
    return _described(Artifacts(client, location)) if location else SavedModel()


def _logged_model(client: "MlflowClient", target: Target) -> "LoggedModel | None":
    model_id = target.model_id
    if target.run and not target.is_model:
        if len(ids := logged_models(target.run)) == 1:
            model_id = ids[0]
        elif target.path and len(ids) <= _MOST_MODELS:
            models = models_in(client, target.run)
            named = [each for each in models if target.path == each.name or each.model_id in target.path]
            return named[0] if len(named) == 1 else None
    with suppress(AbsentError), if_absent("The model was deleted."):
        return client.get_logged_model(model_id) if model_id else None
    return None


def _location(client: "MlflowClient", target: Target, files: RunListing | None) -> str | None:
    """Return the folder of a model that is kept as plain files, as MLflow 2 keeps one within its run."""
    store = target.run.info.artifact_uri if target.run else ""
    if target.version is None:
        folders = files.model_folders if files and not target.model_id else []
        found = [each for each in folders if len(folders) == 1 or each == target.path]
        return f"{store}/{found[0]}" if found else None
    location = model_location(client, target.version)
    if (within := reference_in(location)).run_id:
        is_own_run = target.run and target.run.info.run_id == within.run_id
        return f"{store}/{within.path or ''}" if is_own_run else None
    # Whoever registers a version can give any address as its source.
    if (place := urlsplit(location)).netloc and place[:2] != urlsplit(store)[:2]:
        raise ReportgenError("The model is kept outside its run's store, which is not contacted unasked.")
    return location


def _described(folder: Artifacts) -> SavedModel:
    sizes, _folders = folder.sizes_and_folders("")
    if "MLmodel" not in sizes:
        return SavedModel()

    def text(name: str) -> str:
        return folder.read_small(name, sizes[name], _MOST_BYTES).decode() if name in sizes else ""

    stated = YAML(typ="safe", pure=True).load(text("MLmodel"))
    if not (flavours := stated.get("flavors")):
        return SavedModel()  # An agent whose code is kept outside MLflow has no flavour.
    flavour = next((name for name in flavours if name != _ANY_PYTHON), _ANY_PYTHON)
    own = flavours[flavour] or {}
    versions = {
        "python": (flavours.get(_ANY_PYTHON) or {}).get("python_version"),
        **{library: own.get(key) for key, library in _LIBRARY_OF_KEY.items()},
    }
    libraries = {name: found for name, each in versions.items() if (found := _if_like(_VERSION, each))}
    pins = {name.lower().replace("_", "-"): each for name, each in _PIN.findall(text("requirements.txt"))}
    columns = json.loads((stated.get("signature") or {}).get("inputs") or "[]")
    return SavedModel(
        _if_like(_NAME, flavour),
        class_name(own.get("model_class")),
        pins | libraries,
        tuple(map(_input, columns)),
    )


def class_name(dotted: object) -> str:
    """Return the last part of a name such as `xgboost.sklearn.XGBClassifier`, or "" if it is not one."""
    return _if_like(_NAME, dotted).rpartition(".")[2]


def _if_like(pattern: re.Pattern[str], value: object) -> str:
    return value if isinstance(value, str) and pattern.fullmatch(value) else ""


def _input(column: dict[str, Any]) -> ModelInput:
    kind = _if_like(_NAME, column["type"])
    if array := column.get("tensor-spec"):
        shape = " × ".join("n" if size == -1 else str(int(size)) for size in array["shape"])
        kind = f"{_if_like(_NAME, array['dtype'])}, {shape}"
    name = column.get("name")
    return ModelInput(name="" if name is None else str(name), type=kind)
