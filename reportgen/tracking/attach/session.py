"""One command's or one page's view of the store, in which each run and each model is asked for once."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from reportgen.tracking.artifacts import artifact_link, workspace_of
from reportgen.tracking.attach.cache import Cache
from reportgen.tracking.attach.files import RunFiles
from reportgen.tracking.attach.journal import Journal
from reportgen.tracking.connection import connect
from reportgen.tracking.targets import registered_model, run_if_any
from reportgen.tracking.uris import parse

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import RegisteredModel


class Session:
    def __init__(self, client: "MlflowClient", cache: Cache) -> None:
        self.client, self.cache = client, cache
        self.models: dict[str, RegisteredModel] = {}
        self.legacy: dict[Hashable, Any] = {}
        """What earlier releases attached. Unlike the cache, this also keeps a reading that found damage."""
        self._workspaces: dict[str, str] = {}
        self._runs: dict[str, RunFiles | None] = {}
        self._journals: dict[str, Journal] = {}

    def model(self, name: str) -> "RegisteredModel":
        if name not in self.models:
            self.models[name] = registered_model(self.client, name)
        return self.models[name]

    def run(self, run_id: str) -> RunFiles | None:
        """None if it was purged."""
        if run_id not in self._runs:
            run = run_if_any(self.client, run_id)
            self._runs[run_id] = RunFiles(self.client, run) if run else None
        return self._runs[run_id]

    def run_of(self, place: str) -> RunFiles | None:
        return self.run(str(parse(place).run_id))

    def link(self, files: RunFiles, path: str) -> str:
        experiment = files.run.info.experiment_id
        if experiment not in self._workspaces:
            self._workspaces[experiment] = workspace_of(self.client, experiment)
        return artifact_link(self.client, files.run, path, self._workspaces[experiment])

    def journal(self, run_id: str) -> Journal | None:
        if run_id not in self._journals and (files := self.run(run_id)):
            self._journals[run_id] = Journal(files, self.client.tracking_uri)
        return self._journals.get(run_id)

    def refresh(self) -> None:
        """From here on, see the aliases and the records as they are now."""
        self.models.clear()
        self.refresh_records()

    def refresh_records(self) -> None:
        for journal in self._journals.values():
            journal.forget_listing()


@contextmanager
def session(tracking_uri: str | None, cache: Cache | None = None) -> Iterator[Session]:
    cache = cache or Cache()
    with connect(tracking_uri, checked=cache.client) as client:
        cache.client = client
        yield Session(client, cache)
