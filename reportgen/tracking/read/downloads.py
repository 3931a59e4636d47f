"""Tables from MLflow, downloaded to a scratch folder."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.table import Table, open_table
from reportgen.tracking.logged_format import LoggedRoles, read_roles
from reportgen.tracking.provenance import origin_of
from reportgen.tracking.read.datasets import held_out_dataset, open_dataset
from reportgen.tracking.read.evaluate_output import evaluated_roles
from reportgen.tracking.read.run_search import RunSearch
from reportgen.tracking.targets import Target, resolve

if TYPE_CHECKING:
    from mlflow import MlflowClient


@dataclass(frozen=True)
class Store:
    client: "MlflowClient"
    scratch: Path
    findings: list[Finding] = field(default_factory=list)
    _targets: dict[str, Target] = field(default_factory=dict)

    def target(self, uri: str) -> Target:
        """Resolved once, so an alias that moves meanwhile cannot mix two versions in one report."""
        if uri not in self._targets:
            self._targets[uri] = resolve(self.client, uri)
        return self._targets[uri]

    def search(self, uri: str) -> RunSearch:
        return RunSearch(self.client, self.target(uri))

    def download(self, uri: str, path: str, reading: DataSettings) -> tuple[Table, LoggedRoles | None]:
        target = self.target(uri)
        file = self.search(uri).artifacts.download(path, self.scratch)
        location = target.uri if target.is_model or target.path else f"{target.uri}/{path}"
        try:
            table = open_table(str(file), reading)
        except ReportgenError as error:
            raise ReportgenError(str(error).replace(str(file), location)) from None
        if self.search(uri).is_unattributed(path):
            self.findings.append(about_data.PREDICTIONS_ASSUMED(model=target.uri))
        table = replace(table, origin=origin_of(replace(target, uri=location)))
        assert target.run is not None
        return table, read_roles(file) or evaluated_roles(path, table, target.run)

    def dataset(self, uri: str, reading: DataSettings) -> Table | None:
        """The test data that the run names, if it names any."""
        target = self.target(uri)
        if target.run is None or (dataset := held_out_dataset(target.run, reading)) is None:
            return None
        table = open_dataset(self.client, target.run, dataset, reading, self.scratch)
        self.findings.append(about_data.DATASET_FOLLOWED(name=dataset.name))
        return table
