"""Since when a server has watched a model. It is a tag on the model, so that it outlasts the server."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from reportgen.tracking.provenance import OWN_PREFIX
from reportgen.tracking.registry import dotted, set_model_tag

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import RegisteredModel

_SINCE = f"{OWN_PREFIX}watched_since"
# A model that was created while the server was stopped has no tag. The other models say that it is new.
_ALL_SINCE = f"{OWN_PREFIX}all_watched_since"


def all_watched_since(
    client: "MlflowClient", models: Sequence["RegisteredModel"], started: datetime
) -> datetime:
    return min([started, *(_moment(dotted(client, each.tags).get(_ALL_SINCE)) or started for each in models)])


def watched_since(client: "MlflowClient", model: "RegisteredModel", started: datetime) -> datetime:
    return _moment(dotted(client, model.tags).get(_SINCE)) or started


def mark_watched(
    client: "MlflowClient", model: "RegisteredModel", started: datetime, *, with_all: bool
) -> None:
    for key in [_SINCE, _ALL_SINCE] if with_all else [_SINCE]:
        if _moment(dotted(client, model.tags).get(key)) is None:
            set_model_tag(client, model.name, key, started.isoformat())


def _moment(tag: str | None) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(tag or "").astimezone(UTC)
    return None
