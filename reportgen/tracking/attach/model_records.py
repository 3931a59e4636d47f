"""A registered model's own run, which keeps its policy, its versions' records, and what was signed.

A tag on the model names the run. So the records outlast a rename and the deletion of any training run, and
a new model of the same name starts with none.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from reportgen.approval.clock import now_after
from reportgen.approval.policy import DEFAULT_ALIAS, Policy, champion_alias
from reportgen.bundle.manifest import digest
from reportgen.errors import ReportgenError, quoted
from reportgen.tracking.attach.journal import Entry, Journal, read_records
from reportgen.tracking.attach.session import Session
from reportgen.tracking.errors import StoreError, faults_explained, if_absent, needing
from reportgen.tracking.provenance import OWN_PREFIX
from reportgen.tracking.registry import dotted, set_model_tag, stored_alias
from reportgen.tracking.store_check import is_database
from reportgen.tracking.targets import versions_where

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

RECORDS_TAG = f"{OWN_PREFIX}records."
_MODEL = "model"
_NOTE = (
    "reportgen keeps the policy and the sign-offs of the registered model {} here. "
    "Do not delete this run: no version can be promoted without it."
)


@dataclass(frozen=True)
class ModelRecords:
    session: Session
    name: str
    _versions: dict[str, "ModelVersion"] = field(default_factory=dict)

    @property
    def aliases(self) -> dict[str, str]:
        """The number of the version that holds each."""
        return {alias: str(number) for alias, number in (self.session.model(self.name).aliases or {}).items()}

    def holder_of(self, alias: str) -> str | None:
        return self.aliases.get(stored_alias(self.session.client, alias))

    @property
    def run_ids(self) -> list[str]:
        tags = dotted(self.session.client, self.session.model(self.name).tags)
        return sorted(run_id for key, run_id in tags.items() if key.startswith(RECORDS_TAG))

    @property
    def journals(self) -> list[Journal]:
        return list(filter(None, map(self.session.journal, self.run_ids)))

    def entries(self, subject: str | None = None) -> list[Entry]:
        return [entry for journal in self.journals for entry in journal.entries(subject)]

    def faults(self) -> list[str]:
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
        """By number, oldest first."""
        self.session.model(self.name)
        found = sorted(
            versions_where(self.session.client, "name", self.name), key=lambda each: int(each.version)
        )
        return {str(each.version): each for each in found}

    def remember(self, version: "ModelVersion") -> None:
        self._versions[str(version.version)] = version

    @property
    def policy_count(self) -> int:
        return len(self.entries(_MODEL))

    def policies(self, faults: list[str]) -> list[Policy]:
        """Oldest first."""
        return [
            policy
            for _entry, policy in read_records(self.entries(_MODEL), Policy, self.session.cache, faults)
        ]

    def policy(self, faults: list[str]) -> Policy | None:
        """The present one. If it cannot be read, that is added to `faults`."""
        newest = sorted(self.entries(_MODEL), key=lambda each: each.at)[-1:]
        for _entry, policy in read_records(newest, Policy, self.session.cache, faults):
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
        policy = self.policy(faults := self.faults())
        if faults:
            raise ReportgenError("\n".join(faults))
        return policy

    def live_alias(self, policy: Policy | None) -> str:
        return stored_alias(self.session.client, (policy and champion_alias(policy.parsed)) or DEFAULT_ALIAS)

    def now(self) -> datetime:
        return now_after(each.at for each in self.entries())

    def add_policy(self, policy: Policy) -> None:
        self.writable().save(Entry.of(_MODEL, policy.at, policy))

    def writable(self) -> Journal:
        """The journal that takes new records. The model's own run is made when the first one comes."""
        if not self.journals:
            self.session.refresh()
        if not self.journals:
            self._make_run()
        return max(self.journals, key=lambda each: each.files.is_live)

    def _make_run(self) -> None:
        client = self.session.client
        with needing(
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
            # Each run has a tag of its own, so two people who start one at once lose none of their records.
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
        """Spelt as every hosted service allows."""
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
        """With a database, MLflow would put the files in the working directory, out of others' reach."""
        client = self.session.client
        if not is_database(client.tracking_uri):
            return None
        runs = (self.session.run(each.run_id) for each in reversed(self.versions().values()) if each.run_id)
        near = next(filter(None, runs), None)
        beside = (
            client.get_experiment(near.run.info.experiment_id)
            if near
            else client.search_experiments(max_results=1)[0]
        )
        return f"{beside.artifact_location.rstrip('/')}/reportgen"


def _tag_for(run_id: str) -> str:
    return RECORDS_TAG + digest(run_id.encode())[:8]
