"""Read the open tables of a report (test, labels, champion and tuning) into the `Inputs` of an evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.findings import about_data, about_datasets
from reportgen.predictions import CANDIDATE, CHAMPION, Inputs, Output, Predictions
from reportgen.report.model import Finding, Origin, OriginRole
from reportgen.settings.data_sections import FOLD
from reportgen.settings.grades import registry_of
from reportgen.settings.load import overridden
from reportgen.settings.model import Settings, threshold_name
from reportgen.sources.datasets import DatasetReader, OpenDataset, with_splits_inferred
from reportgen.sources.formats.spark_table import spark_table
from reportgen.sources.formats.table import Table
from reportgen.sources.frame import Cases, Frame, join_labels
from reportgen.sources.inference.column_roles import about_unused_columns
from reportgen.sources.pipeline import Reading, prepare_cases, read_predictions, shared_cases
from reportgen.sources.repeated_cases import each_case_once
from reportgen.sources.roles import OutputColumns, Roles
from reportgen.sources.row_filters import filter_other_table, refuse_several_models
from reportgen.sources.task_readers import TaskReader, reader_for, with_own_decisions

_ORIGINS: tuple[OriginRole, ...] = ("test", "labels", "tuning", "champion")


@dataclass
class OpenTables:
    """The tables of one report, before their columns are read. It is filled in as each source is opened."""

    roles: Roles
    tables: dict[OriginRole, Table]
    datasets: dict[str, OpenDataset] = field(default_factory=dict)
    """The further data sets that the settings name or that the run has logged, by name."""
    resolved: dict[str, str | None] = field(default_factory=dict)
    """Values to write into the settings, by key: the model's name, and what each URI resolved to."""
    origins: dict[OriginRole, Origin] = field(default_factory=dict)
    """The origins that are not tables: the model under review, and a champion that scored the rows."""
    own_tuning: dict[str, tuple[Table, str]] = field(default_factory=dict)
    """For each model that logged its own tuning rows, that table and the name of its label column."""
    findings: Sequence[Finding] = ()
    """The findings that were raised while the sources were opened."""
    logo: str | None = None


def inputs_from(settings: Settings, opened: OpenTables) -> Inputs:
    inputs = _read(settings, opened)
    # Arrow's allocator keeps the memory that reading has freed, which the evaluation could not then use.
    pa.default_memory_pool().release_unused()
    return inputs


def _read(settings: Settings, opened: OpenTables) -> Inputs:
    tables, findings = opened.tables, list[Finding]()
    if any(spark_table(table.parts) for role, table in tables.items() if role != "test"):
        raise ReportgenError(
            "Only the test data can be a Spark DataFrame. Join the others to it, or use files."
        )
    frames = {role: Frame(table) for role, table in tables.items()}
    apart = {CHAMPION: frames["champion"]} if "champion" in frames else {}
    whole = Cases(frames["test"], frames.get("labels", frames["test"]), apart)
    given, datasets = with_splits_inferred(whole, opened.roles, opened.datasets)
    if spark_table(tables["test"].parts):
        from reportgen.sources.spark.counting import read_from_spark

        roles, test = read_from_spark(settings, whole, given, findings)
        cases = whole
    else:
        cases, roles = prepare_cases(whole, given, findings)
        # If `data.predict` scored the table, any decisions in it are from some other model.
        roles = roles if settings.data.predict else with_own_decisions(cases, given, roles)
        test = read_predictions(cases, roles, reader_for(roles.task))
    reader = reader_for(roles.task)
    roles, about_tuning = reader.as_read(roles, test.predictions), list[Finding]()
    findings += about_unused_columns(cases, given, roles)
    tunings = _TuningReader(roles, reader, test, about_tuning)
    shared = tunings.shared(frames["tuning"], whole) if "tuning" in frames else None
    tuning = shared.predictions if shared else None
    own_tuning = {
        model: rows
        for model, (table, label) in opened.own_tuning.items()
        if not (tuning and model in tuning.outputs) and (rows := tunings.own(model, Frame(table), label))
    }
    further, overlaps = DatasetReader(settings, whole, roles, test, shared).read_all(datasets)
    inputs = as_inputs(
        settings, opened, roles, _as_cross_validated(test, roles), [*findings, *overlaps], about_tuning
    )
    stored = {
        name: datasets[name].settings.model_copy(update={"training": one.is_training})
        for name, one in further.items()
    }
    used = inputs.settings.model_copy(update={"datasets": stored})
    return replace(inputs, settings=used, datasets=further, tuning=tuning, own_tuning=own_tuning)


def _as_cross_validated(test: Reading, roles: Roles) -> Reading:
    """Say that rows with folds judge the method, and count once each case that was predicted again."""
    if not roles.fold:
        return test
    rows, unscored = test.predictions, test.unscored
    folds = len(rows.slices[FOLD].names)
    same_case = test.repeats.rerun_cases(rows.label, rows.slices[FOLD].index) if test.repeats else None
    if same_case is None:
        findings = [about_datasets.CROSS_VALIDATED(folds=folds), *test.findings]
        return replace(test, findings=findings, repeats=None if roles.cluster else test.repeats)
    if unscored and unscored.sample.weight is None:
        unscored = replace(unscored, sample=replace(unscored.sample, weight=np.ones(len(unscored.label))))
    finding = about_datasets.CROSS_VALIDATED(folds=folds, cases=int(same_case.max()) + 1)
    once = replace(rows, sample=each_case_once(rows.sample, same_case))
    return replace(
        test, predictions=once, unscored=unscored, repeats=None, findings=[finding, *test.findings]
    )


def as_inputs(
    settings: Settings,
    opened: OpenTables,
    roles: Roles,
    test: Reading,
    about_columns: Sequence[Finding],
    about_tuning: Sequence[Finding] = (),
) -> Inputs:
    """Build the `Inputs` for the test rows, without any tuning rows."""
    tables, findings = opened.tables, [*about_columns, *test.findings, *test.findings_on_rows]
    found = opened.resolved | roles.by_settings_key()
    if roles.threshold is not None and not settings.thresholds:
        found["thresholds"] = [roles.threshold]
        findings.insert(0, about_data.THRESHOLD_FROM_FILE(threshold=threshold_name(roles.threshold)))
    origins = {role: tables[role].hashed_origin() for role in _ORIGINS if role in tables}
    return Inputs(
        used := overridden(settings, found),
        test.predictions,
        origins | opened.origins,
        findings=tuple(
            {each.message: each for each in (*findings, *about_tuning, *opened.findings)}.values()
        ),
        logo=opened.logo,
        unscored=test.unscored,
        same_case=test.repeats.same_case if test.repeats else None,
        period=test.period,
        ids=test.ids.fingerprints if test.ids else None,
        metrics=registry_of(used),
    )


@dataclass(frozen=True)
class _TuningReader:
    """Reads the rows on which threshold rules are solved, with the test data's classes and scale."""

    roles: Roles
    reader: TaskReader
    test: Reading
    findings: list[Finding]

    def shared(self, tuning: Frame, cases: Cases) -> Reading:
        """Read the candidate's tuning table, along with any other model whose columns it holds."""
        refuse_several_models(tuning := filter_other_table(tuning, self.roles.where), self.roles)
        needed = {model: _needed(output, tuning) for model, output in self.roles.outputs.items()}
        own = {*map(tuning.find, needed[CANDIDATE].columns)}
        outputs = {
            model: output
            for model, output in needed.items()
            if model == CANDIDATE or {*map(tuning.find, output.columns)}.isdisjoint({None, *own})
        }
        roles = replace(self._for_tuning, outputs=outputs, id=tuning.find(self.roles.id))
        labels = tuning
        if cases.has_labels_apart and tuning.find(roles.label) in (None, *own):
            labels, _ = join_labels(tuning, cases.labels, roles.id or "")
        reading = self._read(Cases(tuning, labels), roles)
        if shared := shared_cases(self.test, reading):
            total = len(self.test.predictions.label)
            self.findings.append(about_data.TUNING_OVERLAP(shared=shared, total=total))
        return replace(reading, predictions=self._on_grid(reading.predictions))

    def own(self, model: str, tuning: Frame, label: str) -> Predictions | None:
        """Read the tuning rows that another model logged.

        Return None if they lack a column, such as the weights.
        """
        tuning = filter_other_table(tuning, self.roles.where)
        outputs = {CANDIDATE: _needed(self.roles.outputs[model], tuning)}
        roles = replace(self._for_tuning, outputs=outputs, label=label, id=None)
        if not all(map(tuning.find, roles.columns)):
            return None
        read = self._read(Cases(tuning, tuning), roles).predictions
        return self._on_grid(replace(read, outputs={model: read.candidate}))

    @property
    def _for_tuning(self) -> Roles:
        return replace(self.roles, slices={}, explore=(), date=None, where={}, fold=None)

    def _read(self, cases: Cases, roles: Roles) -> Reading:
        reading = read_predictions(cases, roles, self.reader, self.test.predictions, is_tuning=True)
        if reading.dropped:
            self.findings.append(about_data.TUNING_ROWS_DROPPED(dropped=reading.dropped, total=reading.total))
        return reading

    def _on_grid(self, tuning: Predictions) -> Predictions:
        """Round the tuning scores to the test data's Spark grid, on which alone its counts are exact."""
        test = self.test.predictions
        if not test.grids:
            return tuning
        outputs = {name: _rounded_down(one, test.outputs[name]) for name, one in tuning.outputs.items()}
        return replace(tuning, outputs=outputs)


def _needed(output: OutputColumns, tuning: Frame) -> OutputColumns:
    """Leave out the column of decisions if the tuning table lacks it, since rules are solved on scores."""
    is_spare = output.score is not None and output.scale != "confidence" and not tuning.find(output.predicted)
    return replace(output, predicted=None) if is_spare else output


def _rounded_down(tuning: Output, test: Output) -> Output:
    if test.score is None or tuning.score is None:
        return tuning
    grid = np.unique(test.score)
    return tuning._replace(score=grid[np.maximum(np.searchsorted(grid, tuning.score, side="right") - 1, 0)])
