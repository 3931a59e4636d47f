"""Since when a server has watched a model. It is a tag on the model, so that it outlasts the server."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from reportgen.tracking.provenance import OWN_PREFIX
from reportgen.tracking.registry import is_unity_catalog, stored_key, version_tags
from reportgen.tracking.targets import model_names, registered_model, versions_where

if TYPE_CHECKING:
    from mlflow import MlflowClient

_SINCE = f"{OWN_PREFIX}watched_since"
# A model that was created while the server was stopped has no tag. The other models say that it is new.
_ALL_SINCE = f"{OWN_PREFIX}all_watched_since"


def watched_versions(
    client: "MlflowClient", names: Sequence[str], started: datetime
) -> Iterator[tuple[str, str]]:
    """No names: every model. One that was never watched is tagged now."""
    own_key, all_key = stored_key(client, _SINCE), stored_key(client, _ALL_SINCE)
    tags = {name: registered_model(client, name).tags for name in names or model_names(client)}
    if not names:
        started = min([started, *(_moment(each.get(all_key)) or started for each in tags.values())])
    for name, there in tags.items():
        for key in [own_key] if names else [own_key, all_key]:
            if _moment(there.get(key)) is None:
                client.set_registered_model_tag(name, key, started.isoformat())
        since = (_moment(there.get(own_key)) or started).timestamp() * 1000
        versions = sorted(versions_where(client, "name", name), key=lambda each: int(each.version))
        yield from ((name, str(each.version)) for each in versions if each.creation_timestamp >= since)


def decided_versions(client: "MlflowClient", names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Going by their tags."""
    for name in names or model_names(client):
        for version in versions_where(client, "name", name):
            tags = version_tags(client, version) if is_unity_catalog(client) else version.tags
            if tags.get(f"{OWN_PREFIX}signoff") in ("approved", "rejected"):
                yield name, str(version.version)


def _moment(tag: str | None) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(tag or "").astimezone(UTC)
    return None
