"""The run that reportgen creates for a registered model, to keep its policy and its versions' records.

A tag on the model names this run. The records therefore survive a rename and the deletion of any training
run, and a new model of the same name starts with none.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from reportgen.approval.clock import now_after
from reportgen.approval.record_types import DEFAULT_ALIAS, Policy, champion_alias
from reportgen.bundle.manifest import digest
from reportgen.errors import ReportgenError, quoted
from reportgen.tracking.connection import is_database
from reportgen.tracking.errors import AbsentError, StoreError, faults_explained, if_absent, needing_right
from reportgen.tracking.provenance import OWN_PREFIX
from reportgen.tracking.records.run_files import RecordEntry, RecordFolder
from reportgen.tracking.records.session import Session
from reportgen.tracking.registry import is_unity_catalog, read_tags, set_model_tag, stored_alias
from reportgen.tracking.uris import reference_in, registered_models, versions_where

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

RECORDS_TAG = f"{OWN_PREFIX}records."
_WATCHED_TAG = f"{OWN_PREFIX}watched_since"
# This tag says since when a server has watched all models. A model that was created while the server was
# stopped has no tag of its own, so the other models' tags show that it is new.
_ALL_WATCHED_TAG = f"{OWN_PREFIX}all_watched_since"
_MODEL = "model"
_NOTE = (
    "reportgen keeps the policy and the sign-offs of the registered model {} here. "
    "Do not delete this run: no version can be promoted without it."
)
_KEY = re.compile(r"v(\d+)t(\d+)")


@dataclass(frozen=True)
class ModelRecords:
    """One registered model, with its aliases, its policy and the records of all its versions."""

    session: Session
    name: str
    _versions: dict[str, "ModelVersion"] = field(default_factory=dict)

    @property
    def aliases(self) -> dict[str, str]:
        """The number of the version that holds each alias."""
        return {alias: str(number) for alias, number in (self.session.model(self.name).aliases or {}).items()}

    def holder_of(self, alias: str) -> str | None:
        return self.aliases.get(stored_alias(self.session.client, alias))

    @property
    def _tags(self) -> dict[str, str]:
        return read_tags(self.session.client, self.session.model(self.name).tags)

    def watched_since(self, *, with_all: bool = False) -> datetime | None:
        """Return since when a server has watched this model for new versions, or `with_all` every model."""
        tag = self._tags.get(_ALL_WATCHED_TAG if with_all else _WATCHED_TAG, "")
        with suppress(ValueError):
            return datetime.fromisoformat(tag).astimezone(UTC)
        return None

    def mark_watched(self, started: datetime, *, with_all: bool) -> None:
        """Tag the model with the time when watching began, so that this outlasts the server process."""
        if not self.watched_since():
            set_model_tag(self.session.client, self.name, _WATCHED_TAG, started.isoformat())
        if with_all and not self.watched_since(with_all=True):
            set_model_tag(self.session.client, self.name, _ALL_WATCHED_TAG, started.isoformat())

    @property
    def run_ids(self) -> list[str]:
        """The ids of the model's own runs. There are several if two people made the first record at once."""
        return sorted(run_id for key, run_id in self._tags.items() if key.startswith(RECORDS_TAG))

    @property
    def record_folders(self) -> list[RecordFolder]:
        return list(filter(None, map(self.session.record_folder, self.run_ids)))

    def entries(self, owner: str | None = None) -> list[RecordEntry]:
        return [entry for record_folder in self.record_folders for entry in record_folder.entries(owner)]

    def faults(self) -> list[str]:
        """Return a message for each of the model's own runs that was deleted."""
        about, faults = f"keeps the policy and sign-offs of {quoted(self.name)}", []
        for run_id in self.run_ids:
            if (files := self.session.run(run_id)) is None:
                faults.append(
                    f"Run {run_id}, which {about}, is gone. Restore it from a backup. Or delete the model's "
                    f"tag {_tag_for(run_id)} and set the policy again: sign-offs are then read from the "
                    "training runs."
                )
            elif not files.is_live:
                faults.append(
                    f"Run {run_id}, which {about}, is deleted. "
                    f"Restore it: mlflow runs restore --run-id {run_id}"
                )
        return faults

    def version(self, number: str) -> "ModelVersion":
        if number not in self._versions:
            with if_absent(f"Model {quoted(self.name)} has no version {number}."):
                self._versions[number] = self.session.client.get_model_version(self.name, number)
        return self._versions[number]

    def versions(self) -> dict[str, "ModelVersion"]:
        """Return the model's versions by number, oldest first."""
        self.session.model(self.name)
        found = sorted(
            versions_where(self.session.client, "name", self.name), key=lambda each: int(each.version)
        )
        return {str(each.version): each for each in found}

    @cached_property
    def versions_found_once(self) -> dict[str, "ModelVersion"]:
        """The versions as they were when this was first asked for, which spares a second search."""
        return self.versions()

    def remember(self, version: "ModelVersion") -> None:
        self._versions[str(version.version)] = version

    @property
    def policy_count(self) -> int:
        return len(self.entries(_MODEL))

    def policies(self, faults: list[str]) -> list[Policy]:
        """Return every policy that the model has had, oldest first."""
        return [policy for _entry, policy in self.session.read_records(self.entries(_MODEL), Policy, faults)]

    def policy(self, faults: list[str]) -> Policy | None:
        """Return the present policy. If it cannot be read, append a message to `faults` and return None."""
        newest = sorted(self.entries(_MODEL), key=lambda each: each.at)[-1:]
        for _entry, policy in self.session.read_records(newest, Policy, faults):
            try:
                policy.parsed  # noqa: B018 - reading the settings is the check
            except ReportgenError as error:
                faults.append(
                    f"The policy of {quoted(self.name)} cannot be read: {error} "
                    "Upgrade reportgen, or set the policy again."
                )
            else:
                return policy
        return None

    def readable_policy(self) -> Policy | None:
        """Return the present policy, if there is one, and raise if it cannot be read."""
        policy = self.policy(faults := self.faults())
        if faults:
            raise ReportgenError("\n".join(faults))
        return policy

    def live_alias(self, policy: Policy | None) -> str:
        """Return the alias of the version in production: the policy's champion alias, or `champion`."""
        return stored_alias(self.session.client, (policy and champion_alias(policy.parsed)) or DEFAULT_ALIAS)

    def now(self) -> datetime:
        return now_after(each.at for each in self.entries())

    def add_policy(self, policy: Policy) -> None:
        self.writable().save(RecordEntry.of(_MODEL, policy.at, policy))

    def writable(self) -> RecordFolder:
        """Return the folder that takes new records, creating the model's own run if there is none yet."""
        if not self.record_folders:
            self.session.refresh()
        if not self.record_folders:
            self._make_run()
        return max(self.record_folders, key=lambda each: each.files.is_live)

    def _make_run(self) -> None:
        client = self.session.client
        with needing_right(
            client.tracking_uri, f"the right to create and edit the experiment {self._experiment_name}"
        ):
            note = {"mlflow.note.content": _NOTE.format(self.name)}
            run_id = client.create_run(
                self._experiment(), tags=note, run_name="policy and sign-offs"
            ).info.run_id
        try:
            with faults_explained(client.tracking_uri):
                # `set_terminated` would print the run's address into the command's output.
                client.update_run(run_id, status="FINISHED")
            # Each run gets its own tag, so if two people create one at once, neither loses any records.
            set_model_tag(client, self.name, _tag_for(run_id), run_id)
        except StoreError:
            self.session.refresh()
            with suppress(StoreError), faults_explained(client.tracking_uri):
                if run_id not in self.run_ids:
                    client.delete_run(run_id)
            raise
        self.session.refresh()

    @property
    def _experiment_name(self) -> str:
        """The name of the experiment for the model's own run, in characters that every service allows."""
        name = "reportgen-" + re.sub(r"[^\w-]", "-", self.name)[:200]
        return f"/Shared/{name}" if self.session.client.tracking_uri.startswith("databricks") else name

    def _experiment(self) -> str:
        from mlflow.exceptions import MlflowException

        client, name = self.session.client, self._experiment_name
        while (found := client.get_experiment_by_name(name)) and found.lifecycle_stage != "active":
            name += "-new"
        if found:
            return str(found.experiment_id)
        try:
            return str(client.create_experiment(name, self._location()))
        except MlflowException:
            if (found := client.get_experiment_by_name(name)) is None:
                raise
            return str(found.experiment_id)

    def _location(self) -> str | None:
        """Return where a new experiment should keep its files, or None for MLflow's default.

        With a database as the store, the default is the working directory, which others cannot reach. The
        files then go beside those of the model's training runs.
        """
        client = self.session.client
        if not is_database(client.tracking_uri):
            return None
        runs = (self.session.run(each.run_id) for each in reversed(self.versions().values()) if each.run_id)
        if near := next(filter(None, runs), None):
            beside = client.get_experiment(near.run.info.experiment_id)
        else:
            beside = client.search_experiments(max_results=1)[0]
        return f"{beside.artifact_location.rstrip('/')}/reportgen"


def every_model(opened: Session) -> list[ModelRecords]:
    """Return all registered models by name. Each has a session of its own, so threads can share them out."""
    models = []
    for found in sorted(registered_models(opened.client), key=lambda each: each.name):
        own = Session(opened.client, opened.cache)
        # Unity Catalog's search results have neither tags nor aliases, so they cannot be reused.
        if not is_unity_catalog(opened.client):
            own.models[found.name] = found
        models.append(ModelRecords(own, found.name))
    return models


def _tag_for(run_id: str) -> str:
    return RECORDS_TAG + digest(run_id.encode())[:8]


def version_key(version: "ModelVersion") -> str:
    """Return the key under which a version's records are stored.

    The key survives a rename, and differs for a new version that reuses the same name and number.
    """
    return f"v{version.version}t{version.creation_timestamp}"


def parse_version_key(key: str) -> tuple[str, int] | None:
    """Return the version number and time of registration in a key, or None if it is no version's key."""
    return (found[1], int(found[2])) if (found := _KEY.fullmatch(key)) else None


def is_copy(version: "ModelVersion") -> bool:
    """Return whether the version was made by `copy_model_version`."""
    return (reference_in(version.source).version or "").isdecimal()


def source_of(session: Session, copy: "ModelVersion") -> "tuple[ModelRecords, ModelVersion] | None":
    """Return the version that this one was copied from, unless that was renamed, deleted or replaced."""
    if not is_copy(copy):
        return None
    named = reference_in(copy.source)
    model = ModelRecords(session, str(named.name))
    try:
        session.model(model.name)
        version = model.version(str(named.version))
    except AbsentError:
        return None
    is_source = version.creation_timestamp < copy.creation_timestamp and version.run_id == copy.run_id
    return (model, version) if is_source else None


def runs_named_in(tags: Mapping[str, str]) -> dict[str, list[str]]:
    """Map version keys to the runs that keep their records, going by the tags that a copy inherits."""
    named = {key.removeprefix(RECORDS_TAG): tag for key, tag in tags.items() if key.startswith(RECORDS_TAG)}
    return {key: tag.split() for key, tag in named.items() if parse_version_key(key)}
