"""Open the tables of the further data sets: those that the settings name, and those that a run has logged."""

from dataclasses import dataclass, replace
from functools import cached_property

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.settings.data_sections import DatasetSettings
from reportgen.settings.model import MAX_DATASETS, Settings
from reportgen.sources.column_names import split_of
from reportgen.sources.datasets import OpenDataset
from reportgen.sources.formats.table import open_table
from reportgen.sources.frame import Frame
from reportgen.sources.report_inputs import OpenTables
from reportgen.sources.roles import Roles
from reportgen.tracking.errors import blamed_on
from reportgen.tracking.predictions.download_tables import FoundInMlflow, TableDownloader, check_same_model
from reportgen.tracking.predictions.find_in_run import RunSearch
from reportgen.tracking.predictions.line_up import lined_up, roles_of_test
from reportgen.tracking.predictions.traces.choose_run import latest_evaluation
from reportgen.tracking.uris import is_mlflow_uri

_HOW_TO_LEAVE_OUT = "To read only the sets that the settings name, give the test table as data.artifact."


def local_datasets(settings: Settings) -> dict[str, OpenDataset]:
    """Open the data sets of a report that has nothing in MLflow."""
    return {name: _open_local(name, given, settings) for name, given in settings.datasets.items()}


def _open_local(name: str, given: DatasetSettings, settings: Settings) -> OpenDataset:
    if given.artifact:
        raise ReportgenError(
            f"datasets.{name}.artifact: {quoted(given.artifact)} is a path within a run, but no run holds "
            f"these rows. Name the run in datasets.{name}.source, or remove the artifact."
        )
    if given.source is None and given.sheet:
        if settings.data.source is None:
            raise _no_workbook(name, given.sheet)
        given = given.model_copy(update={"source": settings.data.source})
    if given.source is None:
        return OpenDataset(given)
    with blamed_on(f"datasets.{name}.source"):
        return OpenDataset(given, open_table(given.source, settings.data.for_another_table(given.sheet)))


def _no_workbook(name: str, sheet: str) -> ReportgenError:
    return ReportgenError(
        f"datasets.{name}.sheet: {quoted(sheet)} is in no workbook. Name one as its source."
    )


@dataclass(frozen=True)
class DatasetOpener:
    """Opens the data sets of a report that uses MLflow, once its test table is open."""

    downloader: TableDownloader
    settings: Settings
    opened: OpenTables
    found: FoundInMlflow

    def open(self, with_logged: bool) -> dict[str, OpenDataset]:
        test = self.found.test
        logged = {}
        if test and with_logged and (self.settings.datasets or self._may_add_logged):
            logged = RunSearch(self.downloader.client, test.target).logged_datasets(test.path)
        named = {
            name: self._named(name, one, logged.get(name)) for name, one in self.settings.datasets.items()
        }
        unnamed = self._unnamed(logged, named)
        if len(named) + len(unnamed) > MAX_DATASETS:
            raise ReportgenError(
                f"datasets: with the logged {listed(unnamed)} there are {len(named) + len(unnamed)}, and a "
                f"report can show {MAX_DATASETS}. {_HOW_TO_LEAVE_OUT}"
            )
        return named | {
            name: self._download(name, self._in_test_run(DatasetSettings(), logged[name]), _HOW_TO_LEAVE_OUT)
            for name in unnamed
        }

    @property
    def _may_add_logged(self) -> bool:
        """Whether sets that the settings do not name are added.

        A stored report names its test table, so a set that is logged afterwards cannot change its figures.
        Logged sets hold scores and not the inputs that `data.predict` needs.
        """
        data, test = self.settings.data, self.found.test
        return test is not None and not (test.target.path or data.artifact or data.predict)

    def _unnamed(self, logged: dict[str, str], named: dict[str, OpenDataset]) -> list[str]:
        """Return the logged sets to add to those of the settings, in the order of a model's making."""
        if not (logged and self._may_add_logged):
            return []
        places: dict[tuple[str | None, str | None], str] = {
            (self._test_run, path): name for name, path in logged.items()
        }
        if any((one.source, one.artifact) in places for one in self.settings.datasets.values()):
            return []
        taken = {
            *named,
            *(places.get((one.settings.source, one.settings.artifact)) for one in named.values()),
        }
        return sorted(
            (name for name in logged if name not in taken),
            key=lambda name: (split_of(name) != "train", split_of(name) != "validation", name),
        )

    def _named(self, name: str, given: DatasetSettings, logged_path: str | None) -> OpenDataset:
        test = self.found.test
        if is_mlflow_uri(given.source):
            return self._download(name, given)
        if given.source is not None or test is None:
            return _open_local(name, given, self.settings)
        if path := given.artifact or (test.path if given.sheet else None):
            return self._download(name, self._in_test_run(given, path))
        if given.sheet:
            raise _no_workbook(name, given.sheet)
        if logged_path is None or self._is_in_test_table(given, logged_path):
            return OpenDataset(given)
        return self._download(name, self._in_test_run(given, logged_path))

    def _is_in_test_table(self, given: DatasetSettings, logged_path: str) -> bool:
        """Return whether `where` chooses by columns that the test table has and the logged set lacks."""
        if not (given.where and all(map(Frame(self.opened.tables["test"]).find, given.where))):
            return False
        assert self._test_run is not None
        table, _ = self.downloader.download(
            self._test_run, logged_path, self.settings.data.for_another_table()
        )
        return not all(map(Frame(table).find, given.where))

    @property
    def _test_run(self) -> str | None:
        """The URI of the test data's run or model, without any path."""
        if (test := self.found.test) is None:
            return None
        target = test.target
        return f"runs:/{target.run.info.run_id}" if target.path and target.run else target.uri

    def _in_test_run(self, given: DatasetSettings, path: str) -> DatasetSettings:
        return given.model_copy(update={"source": self._test_run, "artifact": path})

    def _download(self, name: str, given: DatasetSettings, remedy: str = "") -> OpenDataset:
        key, data = f"datasets.{name}", self.settings.data
        assert given.source is not None
        with blamed_on(f"{key}.source"):
            target = self.downloader.target(given.source)
        check_same_model(f"{key}.source", target, self.found.subject, self.settings)
        if self.found.test and self.found.test.evaluation and not (target.path or given.artifact):
            with blamed_on(key):
                if graded := self._graded(given.source, given):
                    return graded
        with blamed_on(key):
            path = self._path(name, given.source, given)
            table, logged = self.downloader.download(given.source, path, data.for_another_table(given.sheet))
        if logged and not data.predict:
            roles, test = self._roles, self.found.test
            with blamed_on(key, remedy):
                table = lined_up(table, logged, roles, test.logged if test else None)
        resolved = {"source": target.uri, "artifact": None if target.path else path}
        return OpenDataset(given.model_copy(update=resolved), table)

    def _graded(self, uri: str, given: DatasetSettings) -> OpenDataset | None:
        """Open the traces of another evaluation run, if the URI names one."""
        found = latest_evaluation(self.downloader.client, self.downloader.target(uri), self.found.subject)
        if found is None:
            return None
        if found.uri == self._test_run and not given.where:
            raise ReportgenError(
                f"{found.uri} is the test data. Name another run, or choose rows with where."
            )
        roles = replace(self.opened.roles, where={**self.opened.roles.where, **given.where})
        table = self.downloader.traces(uri, found, roles, self.settings.data)
        return OpenDataset(given.model_copy(update={"source": found.uri}), table)

    def _path(self, name: str, uri: str, given: DatasetSettings) -> str:
        """Return the path that the settings name, else the logged set's, else that of the predictions."""
        search, target, named = self.downloader.search(uri), self.downloader.target(uri), given.artifact
        if not (named or target.path) and (logged := search.logged_datasets(search.logged("test"))):
            if name not in logged:
                raise ReportgenError(
                    f"{target.uri} logged no data set of this name, only {listed(sorted(logged))}. Use one "
                    "of those names, or name a table as its artifact."
                )
            named = logged[name]
        path, test = search.path("test", named, f"datasets.{name}.artifact"), self.found.test
        runs = {each.run.info.run_id for each in (target, test.target) if each.run} if test else set()
        if test and len(runs) == 1 and path == test.path and not (given.where or given.sheet):
            raise ReportgenError(
                f"{quoted(path)} of {target.uri} is the test data. Log these rows with "
                "log_predictions(..., dataset=), name another artifact, or choose them with where."
            )
        return path

    @cached_property
    def _roles(self) -> Roles:
        return roles_of_test(self.opened)
