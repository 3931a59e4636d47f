"""From open tables to all that an evaluation needs."""

from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.findings import about_data
from reportgen.predictions import CHAMPION, Inputs, Output, Predictions
from reportgen.report.model import Finding, Origin, OriginRole
from reportgen.settings.model import Settings
from reportgen.sources.changes import changed
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.inference import infer_settings, named_columns
from reportgen.sources.columns.joins import join_champion, join_labels
from reportgen.sources.columns.roles import Roles
from reportgen.sources.columns_to_arrays import Reading, read_predictions
from reportgen.sources.formats.spark import spark_table
from reportgen.sources.formats.table import Table
from reportgen.sources.values.classes import Classes
from reportgen.sources.values.ids import positions_in


def inputs_from(
    settings: Settings,
    test: Table,
    *,
    champion: Table | None = None,
    tuning: Table | None = None,
    labels: Table | None = None,
) -> Inputs:
    findings: list[Finding] = []
    own = Frame(test)
    tables = Cases(own, Frame(labels) if labels else own, Frame(champion) if champion else own)
    if any(spark_table(table.parts) for table in (champion, tuning, labels) if table):
        raise ReportgenError(
            "Only the test data can be a Spark DataFrame. Join the others to it, or use files."
        )
    if spark := spark_table(test.parts):
        from reportgen.sources.spark.counting import read_from_spark

        settings, reading = read_from_spark(settings, tables, spark, findings)
    else:
        settings = infer_settings(settings, tables, findings)
        reading = read_predictions(_joined(tables, settings.data.id or "", findings), settings)
    findings += reading.findings
    if reading.dropped:
        findings.append(about_data.ROWS_DROPPED(dropped=reading.dropped, total=reading.total))
    settings = _as_read(settings, reading.predictions)
    tuned_on = _read_tuning(settings, Frame(tuning), tables, reading, findings) if tuning else None
    origins: dict[OriginRole, Origin | None] = {
        "test": test.hashed_origin(),
        "labels": labels.hashed_origin() if labels else None,
        "tuning": tuning.hashed_origin() if tuning else None,
        "champion": champion.hashed_origin() if champion else None,
    }
    return Inputs(
        settings,
        reading.predictions,
        {role: origin for role, origin in origins.items() if origin},
        tuned_on,
        tuple({finding.message: finding for finding in findings}.values()),
    )


def _joined(tables: Cases, id_name: str, findings: list[Finding]) -> Cases:
    if tables.labels is not tables.candidate:
        labels, unused = join_labels(tables.candidate, tables.labels, id_name)
        tables = replace(tables, labels=labels)
        if unused:
            findings.append(about_data.LABELS_UNUSED(unused=unused))
    if tables.champion is not tables.candidate:
        tables = replace(tables, champion=join_champion(tables.candidate, tables.champion, id_name))
    return tables


def _as_read(settings: Settings, test: Predictions) -> Settings:
    positive = test.classes[1] if test.task == "binary" else None
    settings = changed(settings, "data", positive=positive, scale=test.candidate.scale)
    return (
        changed(settings, "champion", scale=test.outputs[CHAMPION].scale)
        if CHAMPION in test.outputs
        else settings
    )


def _read_tuning(
    settings: Settings, tuning: Frame, tables: Cases, test: Reading, findings: list[Finding]
) -> Predictions:
    data, champion = settings.data, settings.champion
    outputs = Roles(data.score, data.predicted).columns
    if champion:
        theirs = Roles(champion.score, champion.predicted).columns
        if not all(map(tuning.find, theirs)) or {*map(tuning.find, theirs)} & {*map(tuning.find, outputs)}:
            champion = None
    settings = settings.model_copy(update={"slices": {}, "champion": champion})
    settings = changed(settings, "data", id=data.id and tuning.find(data.id))
    tuning.load(named_columns(settings))
    labels = tuning
    has_labels = tuning.find(data.label or "") not in (None, *map(tuning.find, outputs))
    if tables.labels is not tables.candidate and not has_labels:
        labels, _ = join_labels(tuning, tables.labels, data.id or "")
    reading = read_predictions(Cases(tuning, labels, tuning), settings, Classes(test.predictions.classes))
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
