"""Read a Spark DataFrame: reduce it to counts on the cluster, then read those like any other table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from pyspark.sql import Column
from pyspark.sql import functions as sql

from reportgen.errors import ReportgenError, quoted
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.settings.data_sections import SliceSettings
from reportgen.settings.grades import GRADED
from reportgen.settings.model import Settings
from reportgen.sources.column_names import (
    INDEXES,
    REPEATS,
    are_equally_large,
    columns_named,
    confidence_partner,
    unnamed_id,
)
from reportgen.sources.formats.spark_table import spark_faults, spark_table
from reportgen.sources.frame import Cases
from reportgen.sources.pipeline import Reading, prepare_cases
from reportgen.sources.repeated_cases import about_rounds
from reportgen.sources.roles import Roles
from reportgen.sources.spark.binary_scores import read_one_score
from reportgen.sources.spark.cells import Grouped, SparkColumns, frame_of, read_cells, slice_key, too_fine
from reportgen.sources.spark.dated_rows import dated_rows
from reportgen.sources.spark.multiclass_scores import has_many_scores, read_class_scores
from reportgen.sources.spark.regression_errors import read_errors
from reportgen.sources.task_readers import with_own_decisions
from reportgen.sources.values.dates import Period, period_of


def read_from_spark(
    settings: Settings, tables: Cases, given: Roles, findings: list[Finding]
) -> tuple[Roles, Reading]:
    _refuse_unsupported(settings, tables)
    with spark_faults():
        cases, roles = prepare_cases(tables, given, findings)
        roles, spark = with_own_decisions(cases, given, roles), spark_table(cases.candidate.table.parts)
        assert spark is not None
        columns = SparkColumns(roles, cases.candidate, spark)
        findings += islice(_repeats(columns), 1)
        reading = _read_exactly(columns) or _read_on_grid(columns, settings)
        if not roles.date:
            return roles, reading
        period = _period(columns, roles.date)
        drawn = dated_rows(columns, _labels_and_outputs(columns), roles.date, reading.predictions)
        return roles, replace(reading, period=period, predictions=replace(reading.predictions, drawn=drawn))


def _read_exactly(columns: SparkColumns) -> Reading | None:
    """Fetch every distinct row with its count, or return None if there are too many."""
    grouped, of_cells = columns.grouped(_labels_and_outputs(columns))
    return read_cells(grouped.fetch(), columns.frame, of_cells) if grouped.fits() else None


def _labels_and_outputs(columns: SparkColumns) -> dict[str, Column]:
    roles, keys = columns.roles, columns.labels()
    for output in roles.outputs.values():
        named = columns.named(output.columns, f"{output.key}.score")
        partners = (confidence_partner(columns.frame.table.names, name, columns.label) for name in named)
        keys |= named | columns.named([found[1] for found in partners if found], output.key)
    if roles.interval:
        keys |= columns.named([roles.interval.low, roles.interval.high], "data.interval")
    return keys


def _read_on_grid(columns: SparkColumns, settings: Settings) -> Reading:
    if columns.roles.task == "multilabel":
        raise too_fine("task", "a score for each label", "Round the scores, or write the table as Parquet.")
    if columns.roles.task == "regression":
        return read_errors(columns, settings)
    return (read_class_scores if has_many_scores(columns) else read_one_score)(columns, settings)


def _repeats(columns: SparkColumns) -> Iterator[Finding]:
    """Yield findings about repeated cases.

    Spark's rows have no order, so a row number counts only if its labels always agree, and a seed only if
    every seed has about as many rows.
    """
    roles, names = columns.roles, () if columns.roles.count else columns.frame.table.names
    if name := roles.id or unnamed_id(names):
        ids = columns.column(name, "data.id")
        total, present, distinct = _counted(columns, sql.count(ids), sql.countDistinct(ids))
        if present > distinct:
            yield about_data.REPEATED_IDS(repeated=present - distinct, total=total)
    for name in columns_named(names, INDEXES):
        ids, label = columns.column(name, "data"), sql.struct(*columns.labels().values())
        counts = sql.count(ids), sql.countDistinct(ids), sql.countDistinct(ids, label)
        total, present, distinct, with_labels = _counted(columns, *counts)
        if present > distinct == with_labels:
            yield about_data.REPEATED_IDS(column=name, repeated=present - distinct, total=total)
    for name in () if roles.id else columns_named(names, REPEATS):
        if are_equally_large(sizes := [*columns.frame.value_counts(name).values()]):
            yield about_rounds(name, sizes)


def _counted(columns: SparkColumns, *counts: Column) -> tuple[int, ...]:
    return tuple(columns.rows.agg(sql.count("*"), *counts).collect()[0])


def _period(columns: SparkColumns, name: str) -> Period | None:
    """Find the first and last day.

    The days are fetched separately, since as a key they would multiply the cells.
    """
    dates = columns.column(name, "data.date")
    day = slice_key(dates, columns.kind(dates), SliceSettings(column=name, every="day"))
    if not (days := Grouped(columns.rows.where(_is_used(columns)), {name: day})).fits():
        raise ReportgenError(
            f"data.date: the Spark column {quoted(name)} has too many distinct values. Cast it to a date."
        )
    return period_of(
        frame_of(days.fetch(), columns.frame).column(name, "data.date"), columns.roles.date_format
    )


def _is_used(columns: SparkColumns) -> Column:
    """Return the condition that a row is judged: it is complete, weighs something and is not ignored."""
    roles = columns.roles
    needed = columns.named(roles.judged_columns, "data").values()
    # The columns go in an array, as a chain of conditions on many scores is too deep for Spark Connect.
    texts = sql.array(*(sql.trim(cells.cast("string")) for cells in needed))
    used = sql.forall(texts, lambda text: ~text.isin("", "NaN"))
    for cells in columns.named([*filter(None, [roles.count, roles.weight])], "data").values():
        used &= (cells > 0) & ~sql.isnan(cells)
    label = columns.column(columns.label, "data.label").cast("string")
    return used & ~sql.regexp_replace(label, r"\.0$", "").isin(*roles.ignore_labels)


def _refuse_unsupported(settings: Settings, tables: Cases) -> None:
    costs = settings.costs
    remedies = {
        "task": (settings.task == GRADED or settings.data.grades) and "Give the grades with toPandas().",
        "data.cluster": settings.data.cluster and "Take a sample of whole clusters with toPandas().",
        "explore": settings.explore and "Name the columns as slices, or explore a sample.",
        "data.labels_from": tables.has_labels_apart and "Join the labels in Spark.",
        "champion.source": tables.models_apart and "Join its score in Spark, as a column.",
        "costs.false_positive": costs and isinstance(costs.false_positive, str) and "Give a number.",
        "costs.false_negative": costs and isinstance(costs.false_negative, str) and "Give a number.",
        **{
            f"metrics.{key}": not each.formula and "Use a formula of the counts, or a sample from toPandas()."
            for key, each in settings.metrics.items()
        },
        "data.id": settings.data.id
        and settings.tuning
        and "Unset it: ids cannot be checked against tuning data.",
    }
    for key, remedy in remedies.items():
        if remedy:
            raise ReportgenError(
                f"{key}: does not work with a Spark DataFrame, which is reduced to counts. {remedy}"
            )
