"""Download and open the tables that the settings name by an MLflow URI.

The settings are updated to name each version by its number, so that they stay true when an alias moves.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from reportgen.errors import ReportgenError, quoted
from reportgen.findings import about_data, about_runs
from reportgen.predictions import CANDIDATE, CHAMPION, Claims
from reportgen.report.model import Finding
from reportgen.settings.criteria import Rule
from reportgen.settings.data_sections import DataSettings, ModelSettings, TuningSettings
from reportgen.settings.grades import GRADED
from reportgen.settings.load import overridden
from reportgen.settings.model import Settings
from reportgen.sources.column_names import split_of, split_of_path
from reportgen.sources.formats.table import Table, is_table_name, open_table
from reportgen.sources.report_inputs import OpenTables
from reportgen.sources.roles import Roles
from reportgen.tracking.errors import NoPredictionsError, OnlyClaimsError, OnlyDatasetsError, StoreError
from reportgen.tracking.predictions.find_in_run import (
    RunSearch,
    evaluated_roles,
    held_out_dataset,
    open_dataset,
)
from reportgen.tracking.predictions.logged_format import (
    LoggedRoles,
    dataset_at,
    read_roles,
    with_candidate_roles,
    with_champion_roles,
)
from reportgen.tracking.predictions.traces.choose_run import (
    champions_evaluation,
    check_can_pair,
    latest_evaluation,
)
from reportgen.tracking.predictions.traces.graded_traces import ID_COLUMN, Evaluation, holds_predictions
from reportgen.tracking.provenance import origin_of, origin_with_own_metrics
from reportgen.tracking.uris import Target, is_mlflow_uri, resolve

if TYPE_CHECKING:
    from mlflow import MlflowClient


@dataclass(frozen=True)
class TableDownloader:
    """Downloads the tables of one report into a scratch folder, and collects findings about their origin."""

    client: "MlflowClient"
    scratch: Path
    findings: list[Finding] = field(default_factory=list)
    _targets: dict[str, Target] = field(default_factory=dict)

    def target(self, uri: str) -> Target:
        """Resolve a URI only once, so that an alias which moves meanwhile cannot mix two versions."""
        if uri not in self._targets:
            self._targets[uri] = resolve(self.client, uri)
        return self._targets[uri]

    def search(self, uri: str) -> RunSearch:
        return RunSearch(self.client, self.target(uri))

    def download(self, uri: str, path: str, reading: DataSettings) -> tuple[Table, LoggedRoles | None]:
        """Download and open a run's table. Return it with its columns' roles, if the run records them."""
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

    def traces(self, uri: str, found: Evaluation, roles: Roles, data: DataSettings) -> Table:
        """Open the table of an evaluation. Its origin is the run, and the version that `uri` names."""
        found.check_one_evaluation(data, roles)
        found.check_judges_not_overridden(roles)
        return found.table(origin_of(replace(self.target(uri), run=found.run)), roles)

    def dataset(self, uri: str, reading: DataSettings) -> Table | None:
        """Open the test dataset that the run logged with `log_input`, or return None if it has none."""
        target = self.target(uri)
        if target.run is None or (dataset := held_out_dataset(target.run, reading)) is None:
            return None
        table = open_dataset(self.client, target.run, dataset, reading, self.scratch)
        self.findings.append(about_data.DATASET_FOLLOWED(name=dataset.name))
        return table


class TableInRun(NamedTuple):
    """Where in MLflow the test table was found."""

    target: Target
    path: str | None = None
    """The table's path within the run, or None for a dataset from `log_input` or for traces."""
    logged: LoggedRoles | None = None
    evaluation: Evaluation | None = None
    """The traces that the table was made from, if it was."""


class _File(NamedTuple):
    path: str
    table: Table
    logged: LoggedRoles | None


class FoundInMlflow(NamedTuple):
    subject: Target | None
    """The run or model that the report is about."""
    test: TableInRun | None
    to_score: dict[str, Target]
    """The models that `data.predict` has to load, by their part in the report."""


def add_from_mlflow(downloader: TableDownloader, settings: Settings, opened: OpenTables) -> FoundInMlflow:
    """Add to `opened` each of the test, tuning, labels and champion tables that is in MLflow."""
    test = None
    subject = model = downloader.target(settings.model.uri) if settings.model.uri else None
    if "test" not in opened.tables and (source := settings.data.source or settings.model.uri):
        subject = model or downloader.target(source)
        test = add_test(downloader, settings, source, opened)
        check_same_model("data.source", downloader.target(source), subject, settings)
    if subject:
        opened.resolved |= _name_and_version(settings.model, subject)
    _add_tuning(downloader, settings, subject, opened)
    if is_mlflow_uri(labels := settings.data.labels_from):
        if downloader.target(labels).path is None:
            raise ReportgenError(f"data.labels_from: {quoted(labels)} names no file. Write runs:/ID/PATH.")
        path = downloader.search(labels).path("test", None, "runs:/ID/PATH")
        opened.tables["labels"], _ = downloader.download(labels, path, settings.data.for_another_table())
    if model:
        opened.resolved["model.uri"], opened.origins["model"] = model.uri, origin_of(model)
    to_score = {CANDIDATE: model} if model and settings.data.predict else {}
    if (champion := settings.champion) and is_mlflow_uri(source := champion.source):
        target = downloader.target(source)
        opened.resolved["champion.source"] = target.uri
        if champion.name is None and target.version:
            opened.resolved["champion.name"] = f"{target.version.name} v{target.version.version}"
        if to_score and not (is_table_name(source) or source.endswith(".json")):
            to_score[CHAMPION], opened.origins["champion"] = target, origin_of(target)
        else:
            _add_champion(downloader, settings, source, opened, test and test.evaluation)
    return FoundInMlflow(subject, test, to_score)


def add_test(downloader: TableDownloader, settings: Settings, uri: str, opened: OpenTables) -> TableInRun:
    """Add the test table of a run or version to `opened`."""
    target = downloader.target(uri)
    opened.resolved["data.source"] = target.uri
    _note_if_unfinished(downloader, target)
    data, subject = settings.data, downloader.target(settings.model.uri) if settings.model.uri else None
    is_other_task = opened.roles.task not in (None, GRADED) or any((data.label, data.score, data.predicted))
    may_be_graded = not (is_other_task or target.path or data.artifact or data.predict)

    def file() -> _File:
        path = downloader.search(uri).path("test", data.artifact, "data.artifact")
        return _File(path, *downloader.download(uri, path, data))

    def traces() -> Evaluation | None:
        return latest_evaluation(downloader.client, target, subject) if may_be_graded else None

    try:
        if isinstance(found := _file_or_traces(file, traces, opened.roles), Evaluation):
            return _add_graded(downloader, settings, uri, found, opened)
    except NoPredictionsError as error:
        if (table := downloader.dataset(uri, settings.data)) is None:
            raise _with_claims(_for_task(error, target, opened), downloader, target, settings) from None
        opened.tables["test"] = table
        opened.origins.setdefault("model", origin_of(target))
        return TableInRun(target)
    path, opened.tables["test"], logged = found
    if not (target.path or settings.data.artifact) and split_of_path(path) == "train":
        # The path is not stored in the settings: a rerun would then name this table explicitly, and lose the
        # finding that it looks like training data.
        downloader.findings.append(about_data.TRAINING_ROWS(table=path))
    else:
        opened.resolved["data.artifact"] = None if target.path else path
    if split_of(dataset_at(path) or "") == "train":
        downloader.findings.append(about_data.TRAINING_ROWS(table=path))
    if logged:
        gated = {gate.slice for gate in settings.gates.values()}
        opened.roles = with_candidate_roles(opened.roles, logged, target.uri, gated)
    return TableInRun(target, path, logged)


def _note_if_unfinished(downloader: TableDownloader, target: Target) -> None:
    if target.run and target.run.info.status in ("FAILED", "KILLED"):
        downloader.findings.append(about_runs.RUN_NOT_FINISHED(run=target.run.info.run_id))


def _file_or_traces(
    file: Callable[[], _File], traces: Callable[[], Evaluation | None], roles: Roles
) -> _File | Evaluation:
    """Return the run's file of predictions. Traces are looked for only if it has none."""
    try:
        found = file()
    except (StoreError, OnlyDatasetsError):
        raise
    except ReportgenError:
        if evaluation := traces():
            return evaluation
        raise
    return found if found.logged or holds_predictions(found.table, roles) else traces() or found


def _add_graded(
    downloader: TableDownloader, settings: Settings, uri: str, found: Evaluation, opened: OpenTables
) -> TableInRun:
    target, given, run = downloader.target(uri), opened.roles, Target(found.uri, found.run)
    _note_if_unfinished(downloader, run)
    opened.roles = found.with_roles(given, settings.gates.values())
    opened.tables["test"] = downloader.traces(uri, found, opened.roles, settings.data)
    downloader.findings.extend(found.findings(given, opened.roles))
    # The settings name the run, so that they stay true when the model is evaluated again.
    opened.resolved["data.source"] = found.uri
    if target.is_model:
        opened.resolved["model.uri"], opened.origins["model"] = target.uri, origin_of(target)
    return TableInRun(run, evaluation=found)


def _for_task(error: NoPredictionsError, target: Target, opened: OpenTables) -> NoPredictionsError:
    """Replace the advice to log predictions where the model's answers are graded instead."""
    if opened.roles.task != GRADED or not target.model_id or isinstance(error, OnlyDatasetsError):
        return error
    return NoPredictionsError(
        f"{target.uri} has no table of grades and no evaluation with usable ones. Pass "
        f"model_id={target.model_id!r} to mlflow.genai.evaluate, with a scorer that returns True or False."
    )


def _with_claims(
    error: NoPredictionsError, downloader: TableDownloader, target: Target, settings: Settings
) -> NoPredictionsError:
    """Return an OnlyClaimsError if the run's metrics allow a self-reported report, or else `error`."""
    if isinstance(error, OnlyDatasetsError):
        return error  # A self-reported report would say that the run logged no predictions.
    origin, model = origin_with_own_metrics(downloader.client, target), settings.model.uri
    is_the_subject = model is None or downloader.target(model).uri == target.uri
    if settings.data.predict or not (is_the_subject and origin.run and origin.run.metrics):
        return error
    found = _name_and_version(settings.model, target) | {"data.source": target.uri, "model.uri": target.uri}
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


def check_same_model(key: str, holder: Target, subject: Target | None, settings: Settings) -> None:
    if subject is None or settings.data.predict or not (holder.is_model and subject.is_model):
        return
    if (holder.model_id or holder.uri) != (subject.model_id or subject.uri):
        raise ReportgenError(
            f"{key}: {holder.uri} holds another model's scores, but the report is about {subject.uri}. "
            "Name the same version in both places."
        )


def _add_tuning(
    downloader: TableDownloader, settings: Settings, subject: Target | None, opened: OpenTables
) -> None:
    tuning, source = settings.tuning, opened.resolved.get("data.source")
    if tuning is None and _has_rules(settings) and source and not downloader.target(source).path:
        tuning = TuningSettings(source=source) if downloader.search(source).logged("tuning") else None
    if tuning is None or not is_mlflow_uri(tuning.source):
        return
    target = downloader.target(tuning.source)
    check_same_model("tuning.source", target, subject, settings)
    path = downloader.search(tuning.source).path("tuning", tuning.artifact, "tuning.artifact")
    opened.tables["tuning"], _ = downloader.download(
        tuning.source, path, settings.data.for_another_table(tuning.sheet)
    )
    opened.resolved |= {"tuning.source": target.uri, "tuning.artifact": None if target.path else path}


def _add_champion(
    downloader: TableDownloader,
    settings: Settings,
    source: str,
    opened: OpenTables,
    candidate: Evaluation | None,
) -> None:
    target = downloader.target(source)
    search = cache(partial(downloader.search, source))

    def file() -> _File:
        named = opened.resolved.get("data.artifact", settings.data.artifact)
        if search().logged("test") or not (named and search().artifacts.exists(named)):
            named = None
        path = search().path("test", named, "runs:/ID/PATH")
        return _File(path, *downloader.download(source, path, settings.data.for_another_table()))

    def traces() -> Evaluation | None:
        may_be_graded = opened.roles.task == GRADED and not target.path
        return champions_evaluation(downloader.client, target, candidate) if may_be_graded else None

    try:
        found = _file_or_traces(file, traces, opened.roles)
    except NoPredictionsError as error:
        if (table := downloader.dataset(source, settings.data.model_copy(update={"sheet": None}))) is None:
            raise ReportgenError(f"champion.source: {_for_task(error, target, opened)}") from None
        opened.tables["champion"], opened.origins["champion"] = table, origin_of(target)
        return
    if isinstance(found, Evaluation):
        # With data.where, the chosen rows may match although the runs do not.
        if candidate and opened.roles.id == ID_COLUMN and not opened.roles.where:
            check_can_pair(candidate, found)
        downloader.findings.extend(found.findings_as_champion(candidate, opened.roles))
        opened.tables["champion"] = downloader.traces(source, found, opened.roles, settings.data)
        return
    _path, opened.tables["champion"], logged = found
    if logged:
        opened.roles = with_champion_roles(opened.roles, logged, opened.tables["champion"].origin.location)
    if logged and _has_rules(settings) and not target.path and search().logged("tuning"):
        path = search().path("tuning", None, "runs:/ID/PATH")
        opened.own_tuning[CHAMPION] = downloader.download(source, path, DataSettings())[0], logged.label


def _has_rules(settings: Settings) -> bool:
    return any(isinstance(threshold, Rule) for threshold in settings.thresholds.values())
