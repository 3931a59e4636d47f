"""Reading a Spark DataFrame: reduce it on the cluster to counts, then read those like any table."""

from dataclasses import replace

from reportgen.errors import ReportgenError
from reportgen.report.model import Finding
from reportgen.settings.model import DEFAULT_THRESHOLDS, Settings
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.inference import infer_roles
from reportgen.sources.columns.roles import Roles
from reportgen.sources.columns_to_arrays import Reading, read_predictions
from reportgen.sources.formats.spark import SparkTable
from reportgen.sources.formats.spark_faults import spark_faults
from reportgen.sources.formats.table import Table
from reportgen.sources.readers import infer_output, reader_for
from reportgen.sources.spark.cells import Grouped
from reportgen.sources.spark.reducer import Reducer
from reportgen.sources.values.dates import period_of


def read_from_spark(
    settings: Settings,
    tables: Cases,
    given: Roles,
    spark: SparkTable,
    findings: list[Finding],
) -> tuple[Roles, Reading]:
    _refuse_unsupported(settings, tables)
    with spark_faults():
        roles = infer_roles(tables, given, infer_output, findings)
        if not reader_for(roles.task).is_countable:
            raise ReportgenError(
                f"task: {roles.task} does not work with a Spark DataFrame. Write it as Parquet first."
            )
        reducer = Reducer(roles, tables.candidate, spark)
        findings += reducer.repeated_ids()
        exact = reducer.exact()
        grouped, reduced = exact or reducer.on_grid(_thresholds(settings, roles), settings.flags_low_scores)
        cells, period = _fetched(grouped, tables), None
        if roles.date:
            days = _fetched(reducer.days(roles.date), tables).column(roles.date, "data.date")
            period = period_of(days, roles.date_format)
    reading = read_predictions(Cases(cells, cells, are_cells=True), reduced, reader_for(roles.task))
    predictions = replace(reading.predictions, on_grid=exact is None)
    return roles, replace(reading, predictions=predictions, period=period)


def _fetched(grouped: Grouped, tables: Cases) -> Frame:
    cells = Frame(Table(tables.candidate.table.origin, {"cells": grouped.fetch()}))
    # A cell's number would mean nothing in a message.
    return cells.then(lambda column: replace(column, place=lambda _: "some row"))


def _thresholds(settings: Settings, roles: Roles) -> list[float]:
    """Each that the evaluation may use, and so must be a point of the grid."""
    fixed = [one for one in settings.thresholds.values() or [roles.threshold] if isinstance(one, float)]
    own = settings.champion.thresholds.values() if settings.champion else ()
    return [*fixed, *DEFAULT_THRESHOLDS, 0.0, *(one for one in own if isinstance(one, float))]


def _refuse_unsupported(settings: Settings, tables: Cases) -> None:
    costs = settings.costs
    remedies = {
        "data.cluster": settings.data.cluster and "Take a sample of whole clusters with toPandas().",
        "explore": settings.explore and "Name the columns as slices, or explore a sample.",
        "data.labels_from": tables.has_labels_apart and "Join the labels in Spark.",
        "champion.source": tables.models_apart and "Join its score in Spark, as a column.",
        "costs.false_positive": costs and isinstance(costs.false_positive, str) and "Give a number.",
        "costs.false_negative": costs and isinstance(costs.false_negative, str) and "Give a number.",
        "data.id": settings.data.id
        and settings.tuning
        and "Unset it: ids cannot be checked against tuning data.",
    }
    for key, remedy in remedies.items():
        if remedy:
            raise ReportgenError(
                f"{key}: does not work with a Spark DataFrame, which is reduced to counts. {remedy}"
            )
