"""From open tables to all that an evaluation needs."""

from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE, CHAMPION, Inputs, Output, Predictions
from reportgen.report.model import Finding, Origin, OriginRole
from reportgen.settings.model import Settings, threshold_name
from reportgen.settings.overrides import overridden
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.inference import infer_roles
from reportgen.sources.columns.joins import join_labels, joined
from reportgen.sources.columns.roles import Roles
from reportgen.sources.columns_to_arrays import Reading, read_predictions
from reportgen.sources.formats.spark import spark_table
from reportgen.sources.formats.table import Table
from reportgen.sources.readers import CLASSIFIER, Reader
from reportgen.sources.values.ids import positions_in

_ORIGINS: tuple[OriginRole, ...] = ("test", "labels", "tuning", "champion")


@dataclass
class OpenTables:
    """The tables of one report, before their columns are read. Filled in as each source is opened."""

    roles: Roles
    tables: dict[OriginRole, Table]
    resolved: dict[str, str | None] = field(default_factory=dict)
    """By key of the settings: the model's name, and the versions and files that URIs stood for."""
    origins: dict[OriginRole, Origin] = field(default_factory=dict)
    """Of what is not a table: the model that the report is about, and a champion that scored the rows."""


def inputs_from(settings: Settings, opened: OpenTables) -> Inputs:
    tables, reader, findings = opened.tables, CLASSIFIER, list[Finding]()
    if any(spark_table(table.parts) for role, table in tables.items() if role != "test"):
        raise ReportgenError(
            "Only the test data can be a Spark DataFrame. Join the others to it, or use files."
        )
    frames = {role: Frame(table) for role, table in tables.items()}
    apart = {CHAMPION: frames["champion"]} if "champion" in frames else {}
    cases = Cases(frames["test"], frames.get("labels", frames["test"]), apart)
    if spark := spark_table(tables["test"].parts):
        from reportgen.sources.spark.counting import read_from_spark

        roles, test = read_from_spark(settings, cases, opened.roles, reader, spark, findings)
    else:
        roles = infer_roles(cases, opened.roles, reader.infer_output, findings)
        test = read_predictions(joined(cases, roles.id or "", findings), roles, reader)
    findings += test.findings
    if test.dropped:
        findings.append(about_data.ROWS_DROPPED(dropped=test.dropped, total=test.total))
    roles, tuning = reader.as_read(roles, test.predictions), None
    if "tuning" in frames:
        tuning = _read_tuning(frames["tuning"], cases, roles, reader, test, findings)
    found = opened.resolved | roles.by_settings_key()
    if roles.threshold is not None and not settings.thresholds:
        found["thresholds"] = [roles.threshold]
        findings.insert(0, about_data.THRESHOLD_FROM_FILE(threshold=threshold_name(roles.threshold)))
    return Inputs(
        overridden(settings, found),
        test.predictions,
        {role: tables[role].hashed_origin() for role in _ORIGINS if role in tables} | opened.origins,
        tuning,
        tuple({finding.message: finding for finding in findings}.values()),
    )


def _read_tuning(
    tuning: Frame, cases: Cases, roles: Roles, reader: Reader, test: Reading, findings: list[Finding]
) -> Predictions:
    own = {*map(tuning.find, roles.outputs[CANDIDATE].columns)}
    outputs = {
        model: output
        for model, output in roles.outputs.items()
        if model == CANDIDATE or {*map(tuning.find, output.columns)}.isdisjoint({None, *own})
    }
    roles = replace(roles, outputs=outputs, slices={}, id=tuning.find(roles.id))
    tuning.load(roles.columns)
    labels = tuning
    if cases.has_labels_apart and tuning.find(roles.label) in (None, *own):
        labels, _ = join_labels(tuning, cases.labels, roles.id or "")
    reading = read_predictions(Cases(tuning, labels), roles, reader, like=test.predictions)
    if reading.dropped:
        findings.append(about_data.TUNING_ROWS_DROPPED(dropped=reading.dropped, total=reading.total))
    if reading.ids is not None and test.ids is not None:
        shared = int(np.count_nonzero(positions_in(test.ids, reading.ids) >= 0))
        findings += [about_data.TUNING_OVERLAP(shared=shared, total=len(test.ids))] if shared else []
    tuned_on, judged = reading.predictions, test.predictions
    if not judged.on_grid:
        return tuned_on
    on_grid = {name: _on_grid_of(judged.outputs[name], output) for name, output in tuned_on.outputs.items()}
    return replace(tuned_on, outputs=on_grid)


def _on_grid_of(test: Output, tuning: Output) -> Output:
    """Rules then settle on grid points, where the test data's counts are exact."""
    if test.score is None or tuning.score is None:
        return tuning
    grid = np.unique(test.score)
    below = grid[np.maximum(np.searchsorted(grid, tuning.score, side="right") - 1, 0)]
    return tuning._replace(score=below)
