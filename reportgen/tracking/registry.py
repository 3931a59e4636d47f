"""Tags and aliases under their usual names, however the registry has to spell them."""

from typing import TYPE_CHECKING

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


def version_tags(client: "MlflowClient", version: "ModelVersion") -> dict[str, str]:
    """Read afresh: on Unity Catalog, a version that a search found has none."""
    tags: dict[str, str] = client.get_model_version(version.name, str(version.version)).tags
    return {_dotted(key): tag for key, tag in tags.items()} if is_unity_catalog(client) else dict(tags)


def set_version_tag(client: "MlflowClient", version: "ModelVersion", key: str, value: str) -> None:
    client.set_model_version_tag(version.name, str(version.version), stored_key(client, key), value)


def stored_key(client: "MlflowClient", key: str) -> str:
    """After `reportgen.`, a key may hold letters, digits, dots and single underscores."""
    return key.replace(_PREFIX, _UNDOTTED_PREFIX, 1).replace(".", "__") if is_unity_catalog(client) else key


def stored_alias(client: "MlflowClient", alias: str) -> str:
    return alias.lower() if is_unity_catalog(client) else alias


def aliases_of(client: "MlflowClient", name: str) -> dict[str, str]:
    """The number of the version that holds each."""
    return {alias: str(number) for alias, number in client.get_registered_model(name).aliases.items()}


def alias_holder(client: "MlflowClient", name: str, alias: str) -> str | None:
    return aliases_of(client, name).get(stored_alias(client, alias))


def move_alias(client: "MlflowClient", name: str, alias: str, number: str) -> None:
    client.set_registered_model_alias(name, stored_alias(client, alias), number)


def _dotted(key: str) -> str:
    if not key.startswith(_UNDOTTED_PREFIX):
        return key
    return _PREFIX + key.removeprefix(_UNDOTTED_PREFIX).replace("__", ".")
