"""What a URI stands for at this moment: a run, a registered version or a logged model."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.tracking.errors import if_absent
from reportgen.tracking.uris import Reference, is_mlflow_uri, parse, version_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run
    from mlflow.entities.model_registry import ModelVersion, RegisteredModel

PAGE_SIZE = 1000


@dataclass(frozen=True)
class Target:
    uri: str
    """With an alias, a stage or `latest` replaced by the version's number."""
    run: "Run | None"
    path: str | None = None
    version: "ModelVersion | None" = None
    alias: str | None = None
    model_id: str | None = None

    @property
    def is_model(self) -> bool:
        return self.version is not None or self.model_id is not None

    def live_run(self, remedy: str) -> "Run":
        """A deleted run can still be read, and takes files though not tags, so the store is no guard."""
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
        return Target(model.model_uri, _run_if_any(client, model.source_run_id), model_id=model.model_id)

    version = _version(client, reference)
    model_id = model_id_of(client, version)
    run_id = version.run_id or (model_id and client.get_logged_model(model_id).source_run_id)
    return Target(
        version_uri(version.name, version.version),
        _run_if_any(client, run_id),
        version=version,
        alias=reference.alias or (None if str(reference.version).isdecimal() else reference.version),
        model_id=model_id,
    )


def registered_model(client: "MlflowClient", name: str) -> "RegisteredModel":
    with if_absent(f"There is no registered model {quoted(name)}. Check the name and the tracking URI."):
        return client.get_registered_model(name)


def versions_where(client: "MlflowClient", key: str, value: str) -> Iterator["ModelVersion"]:
    """Every registered version with this `name` or `run_id`, across pages."""
    mark = '"' if "'" in value else "'"
    token = None
    while True:
        page = client.search_model_versions(
            f"{key} = {mark}{value}{mark}", max_results=PAGE_SIZE, page_token=token
        )
        yield from page
        if not (token := page.token):
            return


def model_id_of(client: "MlflowClient", version: "ModelVersion") -> str | None:
    """The logged model behind a version, through any copies. `ModelVersion.model_id` is often empty."""
    source = client.get_model_version_download_uri(version.name, version.version)
    for uri in (version.source, source):
        if is_mlflow_uri(uri) and (model_id := parse(uri).model_id):
            return model_id
    folders = source.rstrip("/").split("/")
    return folders[-2] if folders[-3:][::2] == ["models", "artifacts"] else version.model_id or None


def _version(client: "MlflowClient", reference: Reference) -> "ModelVersion":
    model = registered_model(client, str(reference.name))
    # One version per stage: the highest of them is the latest.
    by_stage = {version.current_stage.lower(): version.version for version in model.latest_versions or ()}
    latest = {"latest": max(by_stage.values(), key=int)} if by_stage else {}
    number, lacks = reference.version, f"Model {quoted(model.name)} has no"
    if reference.alias:
        if (number := (model.aliases | latest).get(reference.alias)) is None:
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


def _run_if_any(client: "MlflowClient", run_id: str | None) -> "Run | None":
    with suppress(ReportgenError), if_absent("The run was purged."):
        return client.get_run(run_id) if run_id else None
    return None
