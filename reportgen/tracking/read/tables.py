"""Open the tables that are in MLflow. Versions are noted by number, so an alias may move afterwards."""

from reportgen.errors import ReportgenError, quoted
from reportgen.findings import about_data, about_runs
from reportgen.predictions import CANDIDATE, CHAMPION, Claims
from reportgen.settings.criteria import Rule
from reportgen.settings.data_sections import DataSettings, ModelSettings, TuningSettings
from reportgen.settings.load import overridden
from reportgen.settings.model import Settings
from reportgen.sources.formats.files import is_table_name
from reportgen.sources.report_inputs import OpenTables
from reportgen.sources.rows.marker_columns import split_of_path
from reportgen.tracking.errors import NoPredictionsError, OnlyClaimsError
from reportgen.tracking.provenance import origin_of, origin_with_own_metrics
from reportgen.tracking.read.downloads import Store
from reportgen.tracking.read.logged_columns import with_candidate_roles, with_champion_roles
from reportgen.tracking.targets import Target
from reportgen.tracking.uris import is_mlflow_uri


def add_from_mlflow(store: Store, settings: Settings, opened: OpenTables) -> None:
    subject = model = store.target(settings.model.uri) if settings.model.uri else None
    if "test" not in opened.tables and (source := settings.data.source or settings.model.uri):
        subject = model or store.target(source)
        add_test(store, settings, source, opened)
        _check_same_model("data.source", store.target(source), subject, settings)
    if subject:
        opened.resolved |= _name_and_version(settings.model, subject)
    _add_tuning(store, settings, subject, opened)
    if is_mlflow_uri(labels := settings.data.labels_from):
        if store.target(labels).path is None:
            raise ReportgenError(f"data.labels_from: {quoted(labels)} names no file. Write runs:/ID/PATH.")
        path = store.search(labels).path("test", None, "runs:/ID/PATH")
        opened.tables["labels"], _ = store.download(labels, path, settings.data.for_another_table())
    if model:
        opened.resolved["model.uri"], opened.origins["model"] = model.uri, origin_of(model)
    to_score = {CANDIDATE: model} if model and settings.data.predict else {}
    if (champion := settings.champion) and is_mlflow_uri(source := champion.source):
        target = store.target(source)
        opened.resolved["champion.source"] = target.uri
        if champion.name is None and target.version:
            opened.resolved["champion.name"] = f"{target.version.name} v{target.version.version}"
        if to_score and not (is_table_name(source) or source.endswith(".json")):
            to_score[CHAMPION], opened.origins["champion"] = target, origin_of(target)
        else:
            _add_champion(store, settings, source, opened)
    if to_score:
        from reportgen.tracking.score.loaded_model import LoadedModel
        from reportgen.tracking.score.scored_table import add_scores

        add_scores(
            {name: LoadedModel(store.client, one, store.scratch) for name, one in to_score.items()}, opened
        )


def add_test(store: Store, settings: Settings, uri: str, opened: OpenTables) -> None:
    target = store.target(uri)
    opened.resolved["data.source"] = target.uri
    if target.run and target.run.info.status in ("FAILED", "KILLED"):
        store.findings.append(about_runs.RUN_NOT_FINISHED(run=target.run.info.run_id))
    try:
        path = store.search(uri).path("test", settings.data.artifact, "data.artifact")
    except NoPredictionsError as error:
        if (table := store.dataset(uri, settings.data)) is None:
            raise _with_claims(error, store, target, settings) from None
        opened.tables["test"] = table
        opened.origins.setdefault("model", origin_of(target))
        return
    opened.tables["test"], logged = store.download(uri, path, settings.data)
    if not (target.path or settings.data.artifact) and split_of_path(path) == "train":
        # The path stays out of the settings, which would ask for this table by name when they are run again.
        store.findings.append(about_data.TRAINING_ROWS(table=path))
    else:
        opened.resolved["data.artifact"] = None if target.path else path
    if logged:
        gated = {gate.slice for gate in settings.gates.values()}
        opened.roles = with_candidate_roles(opened.roles, logged, target.uri, gated)


def _with_claims(
    error: NoPredictionsError, store: Store, target: Target, settings: Settings
) -> NoPredictionsError:
    origin, model = origin_with_own_metrics(store.client, target), settings.model.uri
    is_the_subject = model is None or store.target(model).uri == target.uri
    if settings.data.predict or not (is_the_subject and origin.run and origin.run.metrics):
        return error
    found = _name_and_version(settings.model, target) | dict.fromkeys(
        ["data.source", "model.uri"], target.uri
    )
    return OnlyClaimsError(str(error), Claims(overridden(settings, found), origin))


def _name_and_version(given: ModelSettings, subject: Target) -> dict[str, str]:
    if subject.version is None:
        run = origin_of(subject).run
        return {"model.name": run.name} if run and run.name and not given.name else {}
    number = str(subject.version.version)
    if given.version and given.version.isdecimal() and given.version != number:
        raise ReportgenError(
            f"model.version: {quoted(given.version)}, but the report is about {subject.uri}. Unset it."
        )
    return {"model.name": given.name or subject.version.name, "model.version": given.version or number}


def _check_same_model(key: str, holder: Target, subject: Target | None, settings: Settings) -> None:
    if subject is None or settings.data.predict or not (holder.is_model and subject.is_model):
        return
    if (holder.model_id or holder.uri) != (subject.model_id or subject.uri):
        raise ReportgenError(
            f"{key}: {holder.uri} holds another model's scores, but the report is about {subject.uri}. "
            "Name the same version in both places."
        )


def _add_tuning(store: Store, settings: Settings, subject: Target | None, opened: OpenTables) -> None:
    tuning, source = settings.tuning, opened.resolved.get("data.source")
    if tuning is None and _has_rules(settings) and source and not store.target(source).path:
        tuning = TuningSettings(source=source) if store.search(source).logged("tuning") else None
    if tuning is None or not is_mlflow_uri(tuning.source):
        return
    target = store.target(tuning.source)
    _check_same_model("tuning.source", target, subject, settings)
    path = store.search(tuning.source).path("tuning", tuning.artifact, "tuning.artifact")
    opened.tables["tuning"], _ = store.download(
        tuning.source, path, settings.data.for_another_table(tuning.sheet)
    )
    opened.resolved |= {"tuning.source": target.uri, "tuning.artifact": None if target.path else path}


def _add_champion(store: Store, settings: Settings, source: str, opened: OpenTables) -> None:
    search, like_candidate = (
        store.search(source),
        opened.resolved.get("data.artifact", settings.data.artifact),
    )
    if search.logged("test") or not (like_candidate and search.artifacts.exists(like_candidate)):
        like_candidate = None
    try:
        path = search.path("test", like_candidate, "runs:/ID/PATH")
    except NoPredictionsError as error:
        if (table := store.dataset(source, settings.data.model_copy(update={"sheet": None}))) is None:
            raise ReportgenError(f"champion.source: {error}") from None
        opened.tables["champion"], opened.origins["champion"] = table, origin_of(store.target(source))
        return
    opened.tables["champion"], logged = store.download(source, path, settings.data.for_another_table())
    if logged:
        opened.roles = with_champion_roles(opened.roles, logged, opened.tables["champion"].origin.location)
    if logged and _has_rules(settings) and not store.target(source).path and search.logged("tuning"):
        path = search.path("tuning", None, "runs:/ID/PATH")
        opened.own_tuning[CHAMPION] = store.download(source, path, DataSettings())[0], logged.label


def _has_rules(settings: Settings) -> bool:
    return any(isinstance(threshold, Rule) for threshold in settings.thresholds.values())
