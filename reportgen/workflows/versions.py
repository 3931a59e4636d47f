"""One set of settings, applied to each version of a registered model."""

from collections.abc import Callable

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.model import Settings
from reportgen.tracking.attach.model_records import ModelRecords
from reportgen.tracking.targets import Target, resolve
from reportgen.tracking.uris import is_mlflow_uri, parse, version_uri
from reportgen.workflows.basis import Basis


def basis_by_version(model: ModelRecords, basis: Basis, *, may_lack_champion: bool) -> Callable[[str], Basis]:
    """The champion's alias is resolved once, so every other version meets the same champion."""
    settings, champion = basis.settings, None
    if not settings.data.predict:
        _check_own_predictions(model.name, settings, is_policy=basis.policy is not None)
    if settings.champion and is_mlflow_uri(source := settings.champion.source):
        alias = basis.champion_alias if parse(source).name == model.name else None
        if alias and may_lack_champion and model.holder_of(alias) is None:
            basis = basis.without_champion()
        else:
            champion = resolve(model.session.client, source)
            basis = basis.changed({"champion.source": champion.uri})

    def of_version(number: str) -> Basis:
        uri = version_uri(model.name, number)
        own = (
            [] if settings.data.predict else ["data.source", *(["tuning.source"] if settings.tuning else [])]
        )
        start = basis.without_champion() if champion and _is_itself(champion, model, number) else basis
        return start.changed({"model.uri": uri, "model.version": None, **dict.fromkeys(own, uri)})

    return of_version


def _is_itself(champion: Target, model: ModelRecords, number: str) -> bool:
    if champion.version:
        return champion.uri == version_uri(model.name, number)
    version = model.version(number)
    if champion.model_id:
        return champion.model_id in (version.source or "")
    return champion.path is None and champion.run is not None and champion.run.info.run_id == version.run_id


def _check_own_predictions(name: str, settings: Settings, *, is_policy: bool) -> None:
    """A fixed table holds one model's scores, which would be reported under every version's name."""
    sources = {
        "data.source": settings.data.source,
        "tuning.source": settings.tuning and settings.tuning.source,
    }
    for key, source in sources.items():
        # A policy may have been written before the model was renamed.
        named = parse(source).name if is_mlflow_uri(source) else None
        if source and not (named == name or (named and is_policy)):
            raise ReportgenError(
                f"{key}: {quoted(source)} would give every version the same scores. Write "
                f"models:/{name}/latest, which stands for each version's own run, or set data.predict."
            )
