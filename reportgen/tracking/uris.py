"""Parse `runs:/` and `models:/` URIs, and look up the run, version or logged model that one names."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeGuard

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.tracking.errors import if_absent
from reportgen.tracking.redaction import redacted
from reportgen.tracking.registry import is_unity_catalog, stored_alias

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import LoggedModel, Run
    from mlflow.entities.model_registry import ModelVersion, RegisteredModel

_RUN = re.compile(r"runs:/(?P<run_id>[\w-]+)(?:/(?P<path>.+))?")
_LOGGED_MODEL = re.compile(r"models:/(?P<model_id>m-[0-9a-f]{32})")
_ALIAS = re.compile(r"models:/(?P<name>[^/]+)@(?P<alias>[\w-]+)")
_VERSION = re.compile(r"models:/(?P<name>[^/]+)/(?P<version>\w+)")
PAGE_SIZE = 1000
_MODEL_FOLDER = re.compile(r"models/(m-[0-9a-f]{32})/artifacts/?$")


@dataclass(frozen=True)
class Reference:
    """The parts of a URI, before anything is looked up."""

    run_id: str | None = None
    path: str | None = None
    model_id: str | None = None
    name: str | None = None
    version: str | None = None
    """A version number, a stage or `latest`."""
    alias: str | None = None


def is_mlflow_uri(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and source.startswith(("runs:", "models:"))


def parse(uri: str) -> Reference:
    for spelling in (_RUN, _LOGGED_MODEL, _ALIAS, _VERSION):
        if match := spelling.fullmatch(uri.rstrip("/")):
            return Reference(**match.groupdict())
    raise ReportgenError(
        f"{quoted(redacted(uri))} names no run or model version. Write runs:/ID, runs:/ID/PATH, "
        "models:/NAME/7, models:/NAME@alias, models:/NAME/latest or models:/MODEL_ID."
    )


def version_uri(name: str, version: str | int) -> str:
    return f"models:/{name}/{version}"


@dataclass(frozen=True)
class Target:
    """What a URI named at the moment when it was looked up."""

    uri: str
    """The URI, with any alias, stage or `latest` replaced by the version's number."""
    run: "Run | None"
    path: str | None = None
    version: "ModelVersion | None" = None
    alias: str | None = None
    model_id: str | None = None

    @property
    def is_model(self) -> bool:
        return self.version is not None or self.model_id is not None

    def live_run(self, remedy: str) -> "Run":
        """Return the run, or raise if it is missing or deleted. MLflow lets a deleted run take files."""
        if self.run is None:
            raise ReportgenError(f"{self.uri} has no run: it was logged outside one, or it is gone. {remedy}")
        if self.run.info.lifecycle_stage != "active":
            run_id = self.run.info.run_id
            raise ReportgenError(
                f"{self.uri}: run {run_id} is deleted. Restore it: mlflow runs restore --run-id {run_id}"
            )
        return self.run


def resolve(client: "MlflowClient", uri: str) -> Target:
    reference = parse(uri)
    if reference.run_id:
        with if_absent(f"There is no run {quoted(reference.run_id)}. Check the id and the tracking URI."):
            return Target(uri.rstrip("/"), client.get_run(reference.run_id), path=reference.path)
    if reference.model_id:
        with if_absent(f"There is no logged model {reference.model_id}. Check the id and the tracking URI."):
            model = client.get_logged_model(reference.model_id)
        return Target(model.model_uri, run_if_any(client, model.source_run_id), model_id=model.model_id)

    alias = reference.alias and stored_alias(client, reference.alias)
    version = version_in(client, registered_model(client, str(reference.name)), reference)
    target = target_of(client, version)
    return replace(target, alias=alias or (None if str(reference.version).isdecimal() else reference.version))


def target_of(client: "MlflowClient", version: "ModelVersion") -> Target:
    model_id = model_id_of(client, version)
    run_id = version.run_id or reference_in(version.source).run_id
    run_id = run_id or (model_id and client.get_logged_model(model_id).source_run_id)
    uri = version_uri(version.name, version.version)
    return Target(uri, run_if_any(client, run_id), version=version, model_id=model_id)


def registered_model(client: "MlflowClient", name: str) -> "RegisteredModel":
    with if_absent(f"There is no registered model {quoted(name)}. Check the name and the tracking URI."):
        return client.get_registered_model(name)


def all_pages(search: Callable[..., Any], *arguments: object, **options: object) -> Iterator[Any]:
    """Call one of the client's search methods page by page, and yield all that it finds."""
    token = None
    while True:
        page = search(*arguments, **options, max_results=PAGE_SIZE, page_token=token)
        yield from page
        if not (token := page.token):
            return


def registered_models(client: "MlflowClient") -> Iterator["RegisteredModel"]:
    return all_pages(client.search_registered_models)


def versions_where(client: "MlflowClient", key: str, value: str) -> Iterator["ModelVersion"]:
    """Yield every version with this `name` or `run_id`. Unity Catalog can search only by name."""
    mark = '"' if "'" in value else "'"
    return all_pages(client.search_model_versions, f"{key} = {mark}{value}{mark}")


def model_id_of(client: "MlflowClient", version: "ModelVersion") -> str | None:
    """Return the id of the logged model behind a version. `ModelVersion.model_id` is often empty."""
    return (
        _model_id_at(client, version.source)
        or _model_id_at(client, model_location(client, version))
        or version.model_id
        or None
    )


def _model_id_at(client: "MlflowClient", uri: str | None) -> str | None:
    source = reference_in(uri)
    if source.model_id:
        return source.model_id
    if folder := _MODEL_FOLDER.search(uri or ""):
        return folder[1]
    if source.path and (run := run_if_any(client, source.run_id)):
        # MLflow 3 keeps a model outside its run, and reads `runs:/ID/NAME` as the model of that name.
        named = [model.model_id for model in models_in(client, run) if model.name == source.path]
        if len(named) == 1:
            return str(named[0])
    return None


def model_location(client: "MlflowClient", version: "ModelVersion") -> str:
    """Return where a version's model files are.

    For Unity Catalog this is the version's source, as the catalog's own copy is in a bucket that users cannot
    open.
    """
    if is_unity_catalog(client):
        return version.source or ""
    return client.get_model_version_download_uri(version.name, version.version)


def logged_models(run: "Run") -> list[str]:
    return sorted({output.model_id for output in run.outputs.model_outputs}) if run.outputs else []


def models_in(client: "MlflowClient", run: "Run") -> list["LoggedModel"]:
    models = []
    for model_id in logged_models(run):
        with suppress(ReportgenError), if_absent("The model was deleted."):
            models.append(client.get_logged_model(model_id))
    return models


def reference_in(source: str | None) -> Reference:
    """Parse a version's source. The result is empty if the source is a storage path and not an MLflow URI."""
    with suppress(ReportgenError):
        return parse(source or "")
    return Reference()


def version_in(client: "MlflowClient", model: "RegisteredModel", reference: Reference) -> "ModelVersion":
    """Return the version that a reference names by number, alias, stage or `latest`."""
    by_stage = {version.current_stage.lower(): version.version for version in model.latest_versions or ()}
    # `latest_versions` has the highest version of each stage. Unity Catalog has no stages, so it is searched.
    numbers = list(by_stage.values())
    if is_unity_catalog(client):
        numbers = [version.version for version in versions_where(client, "name", model.name)]
    latest = {"latest": max(numbers, key=int)} if numbers else {}
    number, lacks = reference.version, f"Model {quoted(model.name)} has no"
    if reference.alias:
        if (number := (model.aliases | latest).get(stored_alias(client, reference.alias))) is None:
            remedy = suggestion(reference.alias, model.aliases)
            raise ReportgenError(f"{lacks} alias {quoted(reference.alias)}. {remedy}")
    elif number and not number.isdecimal() and (number := (by_stage | latest).get(number.lower())) is None:
        raise ReportgenError(
            f"{lacks} version in the stage {quoted(reference.version)}. "
            f"Give a number, or an alias after an @: {listed(model.aliases) or 'none is set'}."
        )
    remedy = f"Its latest is {latest['latest']}." if latest else "Register one."
    with if_absent(f"{lacks} version {number}. {remedy}"):
        return client.get_model_version(model.name, str(number))


def run_if_any(client: "MlflowClient", run_id: str | None) -> "Run | None":
    with suppress(ReportgenError), if_absent("The run was purged."):
        return client.get_run(run_id) if run_id else None
    return None
