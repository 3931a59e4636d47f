"""Reading a Spark DataFrame: reduce it on the cluster to counts, then read those like any table."""

from dataclasses import replace

from pyspark.errors import PySparkException

from reportgen.errors import ReportgenError
from reportgen.report.model import Finding
from reportgen.settings.model import Settings
from reportgen.sources.changes import changed
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.inference import infer_settings
from reportgen.sources.columns_to_arrays import Reading, read_predictions
from reportgen.sources.formats.spark import SparkTable
from reportgen.sources.formats.table import Table
from reportgen.sources.spark.reducer import Reducer


def read_from_spark(
    settings: Settings, tables: Cases, spark: SparkTable, findings: list[Finding]
) -> tuple[Settings, Reading]:
    _refuse_unsupported(settings, tables)
    try:
        settings = infer_settings(settings, tables, findings)
        reducer = Reducer(settings, tables.candidate, spark)
        findings += reducer.repeated_ids()
        exact = reducer.exact()
        grouped, reduced = exact or reducer.on_grid()
        cells = Frame(Table(tables.candidate.table.origin, {"cells": grouped.fetch()}))
    except PySparkException as error:
        reason = str(error).strip().splitlines()[0]
        raise ReportgenError(f"Spark could not count the rows: {reason}") from error
    reading = read_predictions(Cases(cells, cells, cells, are_cells=True), reduced)
    if settings.data.positive is None and reducer.positive:
        settings = changed(settings, "data", positive=reducer.positive)
    return settings, replace(reading, predictions=replace(reading.predictions, on_grid=exact is None))


def _refuse_unsupported(settings: Settings, tables: Cases) -> None:
    costs = settings.costs
    remedies = {
        "data.cluster": settings.data.cluster and "Take a sample of whole clusters with toPandas().",
        "data.labels_from": tables.labels is not tables.candidate and "Join the labels in Spark.",
        "champion.source": tables.champion is not tables.candidate
        and "Join its score in Spark, as a column.",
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
