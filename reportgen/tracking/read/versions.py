"""One set of settings, applied to each version of a registered model."""

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.model import Settings
from reportgen.settings.overrides import overridden
from reportgen.tracking.connection import connect
from reportgen.tracking.targets import registered_model, resolve, versions_where
from reportgen.tracking.uris import is_mlflow_uri, parse, version_uri


def settings_by_version(name: str, settings: Settings, tracking_uri: str | None) -> dict[str, Settings]:
    """Oldest first. The champion's alias is resolved once, so every version meets the same champion."""
    if not settings.data.predict:
        _check_own_predictions(name, settings)
    with connect(tracking_uri) as client:
        registered_model(client, name)
        numbers = sorted({int(version.version) for version in versions_where(client, "name", name)})
        if settings.champion and is_mlflow_uri(settings.champion.source):
            settings = overridden(
                settings, {"champion.source": resolve(client, settings.champion.source).uri}
            )
    if not numbers:
        raise ReportgenError(f"Model {quoted(name)} has no versions. Register one.")
    return {str(number): _for_version(settings, version_uri(name, number)) for number in numbers}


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
