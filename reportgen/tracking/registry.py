"""Tags and aliases under their usual names, however the registry has to spell them."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from reportgen.errors import quoted
from reportgen.tracking.errors import needing

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion

# Unity Catalog allows no dot in a key, so `reportgen.a.b` is stored as `reportgen_a__b`.
_PREFIX, _UNDOTTED_PREFIX = "reportgen.", "reportgen_"


def registry_uri(client: "MlflowClient") -> str:
    """Private, because `mlflow.get_registry_uri` ignores the tracking URI that a client was given."""
    return str(client._registry_uri)


def is_unity_catalog(client: "MlflowClient") -> bool:
    return registry_uri(client).partition(":")[0] in ("databricks-uc", "uc")


def dotted(client: "MlflowClient", tags: Mapping[str, str]) -> dict[str, str]:
    return {_dotted(key): tag for key, tag in tags.items()} if is_unity_catalog(client) else dict(tags)


def set_version_tag(client: "MlflowClient", version: "ModelVersion", key: str, value: str) -> None:
    with editing(client, version.name):
        client.set_model_version_tag(version.name, str(version.version), stored_key(client, key), value)


def set_model_tag(client: "MlflowClient", name: str, key: str, value: str) -> None:
    with editing(client, name):
        client.set_registered_model_tag(name, stored_key(client, key), value)


def editing(client: "MlflowClient", name: str) -> AbstractContextManager[None]:
    return needing(client.tracking_uri, f"EDIT on the registered model {quoted(name)}")


def stored_key(client: "MlflowClient", key: str) -> str:
    """After `reportgen.`, a key may hold letters, digits, dots and single underscores."""
    return key.replace(_PREFIX, _UNDOTTED_PREFIX, 1).replace(".", "__") if is_unity_catalog(client) else key


def stored_alias(client: "MlflowClient", alias: str) -> str:
    return alias.lower() if is_unity_catalog(client) else alias


def move_alias(client: "MlflowClient", name: str, alias: str, number: str | None) -> None:
    """With no number, nobody holds it afterwards."""
    with editing(client, name):
        if number is None:
            client.delete_registered_model_alias(name, stored_alias(client, alias))
        else:
            client.set_registered_model_alias(name, stored_alias(client, alias), number)


def _dotted(key: str) -> str:
    if not key.startswith(_UNDOTTED_PREFIX):
        return key
    return _PREFIX + key.removeprefix(_UNDOTTED_PREFIX).replace("__", ".")
