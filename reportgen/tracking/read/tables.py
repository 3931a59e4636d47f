"""Open the tables when the settings name anything in MLflow."""

from dataclasses import replace

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.criteria import Rule
from reportgen.settings.inputs import DataSettings, TuningSettings
from reportgen.settings.model import Settings
from reportgen.sources.changes import changed
from reportgen.sources.formats.files import is_table_name
from reportgen.sources.formats.table import Table, open_table
from reportgen.sources.open_tables import OpenTables, open_beside
from reportgen.tracking.provenance import origin_of
from reportgen.tracking.read.downloads import Store
from reportgen.tracking.read.logged_columns import with_candidate_roles, with_champion_roles
from reportgen.tracking.targets import Target
from reportgen.tracking.uris import is_mlflow_uri


def open_from_mlflow(store: Store, settings: Settings, data: object | None) -> OpenTables:
    """The resulting settings name versions by number, so they read the same data after an alias moves."""
    model = store.target(settings.model.uri) if settings.model.uri else None
    source = settings.data.source or settings.model.uri
    if data is not None or not is_mlflow_uri(source):
        subject, test = model, open_table(source if data is None else data, settings.data)
    else:
        subject = model or store.target(source)
        settings, test = candidate_table(store, settings, source)
        _check_same_model("data.source", store.target(source), subject, settings)
    settings = _named(settings, subject) if subject else settings
    settings, tuning = _tuning(store, settings, subject)
    settings, labels = _labels(store, settings)
    tables = OpenTables(settings, test, tuning=tuning, labels=labels)
    if model:
        settings = changed(settings, "model", uri=model.uri)
        tables = replace(tables, settings=settings, origins={"model": origin_of(model)})
    if model and settings.data.predict:
        tables = _predicted(store, tables, model)
    return tables if "champion" in tables.origins else _with_champion(store, tables)


def candidate_table(store: Store, settings: Settings, uri: str) -> tuple[Settings, Table]:
    target = store.target(uri)
    path = store.search(uri).path("test", settings.data.artifact, "data.artifact")
    found = store.download(uri, path, settings.data)
    settings = changed(settings, "data", source=target.uri, artifact=None if target.path else path)
    return with_candidate_roles(settings, found.roles, target.uri) if found.roles else settings, found.table


def _named(settings: Settings, subject: Target) -> Settings:
    name, number = settings.model.name, settings.model.version
    if subject.version is None:
        run = origin_of(subject).run
        return changed(settings, "model", name=name or (run.name if run else None))
    registered = str(subject.version.version)
    if number and number.isdecimal() and number != registered:
        raise ReportgenError(
            f"model.version: {quoted(number)}, but the report is about {subject.uri}. Unset it."
        )
    return changed(settings, "model", name=name or subject.version.name, version=number or registered)


def _check_same_model(key: str, holder: Target, subject: Target | None, settings: Settings) -> None:
    if subject is None or settings.data.predict or not (holder.is_model and subject.is_model):
        return
    if (holder.model_id or holder.uri) != (subject.model_id or subject.uri):
        raise ReportgenError(
            f"{key}: {holder.uri} holds another model's scores, but the report is about {subject.uri}. "
            "Name the same version in both places."
        )


def _tuning(store: Store, settings: Settings, subject: Target | None) -> tuple[Settings, Table | None]:
    tuning, source = settings.tuning, settings.data.source
    has_rules = any(isinstance(threshold, Rule) for threshold in settings.thresholds.values())
    if tuning is None and has_rules and is_mlflow_uri(source) and not store.target(source).path:
        tuning = TuningSettings(source=source) if store.search(source).logged("tuning") else None
    if tuning is None:
        return settings, None
    if not is_mlflow_uri(tuning.source):
        return settings, open_beside(tuning.source, settings, tuning.sheet)
    target = store.target(tuning.source)
    _check_same_model("tuning.source", target, subject, settings)
    path = store.search(tuning.source).path("tuning", tuning.artifact, "tuning.artifact")
    found = store.download(
        tuning.source, path, DataSettings(encoding=settings.data.encoding, sheet=tuning.sheet)
    )
    tuning = tuning.model_copy(update={"source": target.uri, "artifact": None if target.path else path})
    return settings.model_copy(update={"tuning": tuning}), found.table


def _labels(store: Store, settings: Settings) -> tuple[Settings, Table | None]:
    source = settings.data.labels_from
    if not is_mlflow_uri(source):
        return settings, open_beside(source, settings) if source else None
    if store.target(source).path is None:
        raise ReportgenError(f"data.labels_from: {quoted(source)} names no file. Write runs:/ID/PATH.")
    path = store.search(source).path("test", None, "runs:/ID/PATH")
    return settings, store.download(source, path, DataSettings(encoding=settings.data.encoding)).table


def _with_champion(store: Store, tables: OpenTables) -> OpenTables:
    settings = tables.settings
    source = settings.champion.source if settings.champion else None
    if not is_mlflow_uri(source):
        return replace(tables, champion=open_beside(source, settings) if source else None)
    search, like_candidate = store.search(source), settings.data.artifact
    if search.logged("test") or not (like_candidate and search.artifacts.exists(like_candidate)):
        like_candidate = None
    path = search.path("test", like_candidate, "runs:/ID/PATH")
    found = store.download(source, path, DataSettings(encoding=settings.data.encoding))
    settings = _champion_named(settings, store.target(source))
    if found.roles:
        settings = with_champion_roles(settings, found.roles, found.table.origin.location)
    return replace(tables, settings=settings, champion=found.table)


def _champion_named(settings: Settings, target: Target) -> Settings:
    name = settings.champion.name if settings.champion else None
    if name is None and target.version:
        name = f"{target.version.name} v{target.version.version}"
    return changed(settings, "champion", source=target.uri, name=name)


def _predicted(store: Store, tables: OpenTables, model: Target) -> OpenTables:
    from reportgen.tracking.score.loaded_model import LoadedModel
    from reportgen.tracking.score.scored_table import Models, scored

    settings, origins = tables.settings, tables.origins
    models: Models = {"data": LoadedModel(store.client, model, store.scratch)}
    source = settings.champion.source if settings.champion else None
    if is_mlflow_uri(source) and not (is_table_name(source) or source.endswith(".json")):
        champion = store.target(source)
        models = {**models, "champion": LoadedModel(store.client, champion, store.scratch)}
        settings, origins = _champion_named(settings, champion), {**origins, "champion": origin_of(champion)}
    tuning = scored(tables.tuning, tables.labels, models, settings)[0] if tables.tuning else None
    test, settings = scored(tables.test, tables.labels, models, settings)
    return replace(tables, settings=settings, test=test, tuning=tuning, origins=origins)
