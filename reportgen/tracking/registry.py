"""Read and set tags and aliases under their usual names, which Unity Catalog has to store differently."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from reportgen.errors import quoted
from reportgen.tracking.errors import needing_right
from reportgen.tracking.mlflow_internals import registry_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion

# Unity Catalog allows no dot in a key, so `reportgen.a.b` is stored as `reportgen_a__b`.
_PREFIX, _UNDOTTED_PREFIX = "reportgen.", "reportgen_"


def is_unity_catalog(client: "MlflowClient") -> bool:
    return registry_uri(client).partition(":")[0] in ("databricks-uc", "uc")


def read_tags(client: "MlflowClient", tags: Mapping[str, str]) -> dict[str, str]:
    """Return a model's or a version's tags under their usual keys, with dots."""
    return {_dotted(key): tag for key, tag in tags.items()} if is_unity_catalog(client) else dict(tags)


def set_version_tag(client: "MlflowClient", version: "ModelVersion", key: str, value: str) -> None:
    with editing(client, version.name):
        client.set_model_version_tag(version.name, str(version.version), _stored_key(client, key), value)


def set_model_tag(client: "MlflowClient", name: str, key: str, value: str) -> None:
    with editing(client, name):
        client.set_registered_model_tag(name, _stored_key(client, key), value)


def editing(client: "MlflowClient", name: str) -> AbstractContextManager[None]:
    """Return a context in which a denied request says that EDIT on the model is needed."""
    return needing_right(client.tracking_uri, f"EDIT on the registered model {quoted(name)}")


def _stored_key(client: "MlflowClient", key: str) -> str:
    """Return a key as the registry stores it. Our keys must not contain two underscores in a row."""
    return key.replace(_PREFIX, _UNDOTTED_PREFIX, 1).replace(".", "__") if is_unity_catalog(client) else key


def stored_alias(client: "MlflowClient", alias: str) -> str:
    return alias.lower() if is_unity_catalog(client) else alias


def move_alias(client: "MlflowClient", name: str, alias: str, number: str | None) -> None:
    """Point an alias at a version, or delete the alias if `number` is None."""
    with editing(client, name):
        if number is None:
            client.delete_registered_model_alias(name, stored_alias(client, alias))
        else:
            client.set_registered_model_alias(name, stored_alias(client, alias), number)


def _dotted(key: str) -> str:
    if not key.startswith(_UNDOTTED_PREFIX):
        return key
    return _PREFIX + key.removeprefix(_UNDOTTED_PREFIX).replace("__", ".")
