"""One set of settings, applied to each version of a registered model."""

from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.model import Settings
from reportgen.settings.overrides import overridden
from reportgen.tracking.connection import connect
from reportgen.tracking.registry import aliases_of
from reportgen.tracking.targets import Target, registered_model, resolve, versions_where
from reportgen.tracking.uris import is_mlflow_uri, parse, version_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion


def settings_by_version(name: str, settings: Settings, tracking_uri: str | None) -> dict[str, Settings]:
    """Oldest first. The champion's alias is resolved once, so every other version meets the same champion."""
    if not settings.data.predict:
        _check_own_predictions(name, settings)
    with connect(tracking_uri) as client:
        versions = versions_of(client, name)
        if not versions:
            raise ReportgenError(f"Model {quoted(name)} has no versions. Register one.")
        champion = None
        if settings.champion and is_mlflow_uri(source := settings.champion.source):
            if _has_no_champion_yet(client, name, source, len(versions)):
                settings = _without_champion(settings)
            else:
                champion = resolve(client, source)
                settings = overridden(settings, {"champion.source": champion.uri})
    return {
        number: _for_version(
            _without_champion(settings) if champion and _is_itself(champion, version) else settings,
            version_uri(name, number),
        )
        for number, version in versions.items()
    }


def versions_of(client: "MlflowClient", name: str) -> dict[str, "ModelVersion"]:
    """By number, oldest first."""
    registered_model(client, name)
    found = sorted(versions_where(client, "name", name), key=lambda version: int(version.version))
    return {str(version.version): version for version in found}


def _has_no_champion_yet(client: "MlflowClient", name: str, source: str, versions: int) -> bool:
    """Where another version could be meant, a missing alias is a typing mistake, and must drop no gate."""
    asked, aliases = parse(source), aliases_of(client, name)
    if asked.name != name or asked.alias in (None, "latest"):
        return False
    return not aliases or versions == 1


def _is_itself(champion: Target, version: "ModelVersion") -> bool:
    if champion.version:
        return champion.uri == version_uri(version.name, version.version)
    if champion.model_id:
        return champion.model_id in (version.source or "")
    return champion.path is None and champion.run is not None and champion.run.info.run_id == version.run_id


def _without_champion(settings: Settings) -> Settings:
    gates = {name: gate for name, gate in settings.gates.items() if gate.max_worsening is None}
    return settings.model_copy(update={"champion": None, "gates": gates})


def _check_own_predictions(name: str, settings: Settings) -> None:
    """A fixed table holds one model's scores, which would be reported under every version's name."""
    sources = {
        "data.source": settings.data.source,
        "tuning.source": settings.tuning and settings.tuning.source,
    }
    for key, source in sources.items():
        if source and not (is_mlflow_uri(source) and parse(source).name == name):
            raise ReportgenError(
                f"{key}: {quoted(source)} would give every version the same scores. Write "
                f"models:/{name}/latest, which stands for each version's own run, or set data.predict."
            )


def _for_version(settings: Settings, uri: str) -> Settings:
    own = [] if settings.data.predict else ["data.source", *(["tuning.source"] if settings.tuning else [])]
    return overridden(settings, {"model.uri": uri, "model.version": None, **dict.fromkeys(own, uri)})
