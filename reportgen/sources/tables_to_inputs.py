"""From open tables to all that an evaluation needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.findings import about_data
from reportgen.predictions import CHAMPION, Inputs
from reportgen.report.model import Finding, Origin, OriginRole
from reportgen.settings.load import overridden
from reportgen.settings.model import Settings, threshold_name
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.roles import Roles
from reportgen.sources.columns_to_arrays import Reading, read_predictions
from reportgen.sources.formats.spark import spark_table
from reportgen.sources.formats.table import Table
from reportgen.sources.lined_up import lined_up
from reportgen.sources.readers import reader_for, with_own_decisions
from reportgen.sources.tuning_rows import TuningReader
from reportgen.sources.unused_columns import about_unused_columns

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
    own_tuning: dict[str, tuple[Table, str]] = field(default_factory=dict)
    """By name: the tuning rows that a model logged itself, and their column of labels."""
    findings: Sequence[Finding] = ()
    """What opening them brought to light."""
    logo: str | None = None


def inputs_from(settings: Settings, opened: OpenTables) -> Inputs:
    inputs = _read(settings, opened)
    # What reading has freed serves the evaluation, unless Arrow's own allocator sits on it.
    if (pool := pa.default_memory_pool()).backend_name != "system":
        pool.release_unused()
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
    if spark_table(tables["test"].parts):
        from reportgen.sources.spark.counting import read_from_spark

        roles, test = read_from_spark(settings, whole, opened.roles, findings)
        cases = whole
    else:
        cases, roles = lined_up(whole, opened.roles, findings)
        # A table that was scored just now may hold the decisions of some other model.
        roles = roles if settings.data.predict else with_own_decisions(cases, opened.roles, roles)
        test = read_predictions(cases, roles, reader_for(roles.task))
    reader = reader_for(roles.task)
    roles, about_tuning = reader.as_read(roles, test.predictions), list[Finding]()
    findings += about_unused_columns(cases, opened.roles, roles)
    tunings = TuningReader(roles, reader, test, about_tuning)
    tuning = tunings.shared(frames["tuning"], whole) if "tuning" in frames else None
    own_tuning = {
        model: rows
        for model, (table, label) in opened.own_tuning.items()
        if not (tuning and model in tuning.outputs) and (rows := tunings.own(model, Frame(table), label))
    }
    inputs = as_inputs(settings, opened, roles, test, findings, about_tuning)
    return replace(inputs, tuning=tuning, own_tuning=own_tuning)


def as_inputs(
    settings: Settings,
    opened: OpenTables,
    roles: Roles,
    test: Reading,
    about_columns: Sequence[Finding],
    about_tuning: Sequence[Finding] = (),
) -> Inputs:
    """Of the test rows alone."""
    tables, findings = opened.tables, [*about_columns, *test.findings]
    if test.repeats:
        findings.append(test.repeats.finding)
    if test.dropped:
        findings.append(about_data.ROWS_DROPPED(dropped=test.dropped, total=test.total))
    found = opened.resolved | roles.by_settings_key()
    if roles.threshold is not None and not settings.thresholds:
        found["thresholds"] = [roles.threshold]
        findings.insert(0, about_data.THRESHOLD_FROM_FILE(threshold=threshold_name(roles.threshold)))
    hashed = {role: tables[role].hashed_origin for role in _ORIGINS if role in tables}
    others = opened.origins  # Naming `opened` in the lambda would keep its tables in memory.
    return Inputs(
        overridden(settings, found),
        test.predictions,
        lambda: {role: origin() for role, origin in hashed.items()} | others,
        findings=tuple(
            {each.message: each for each in (*findings, *about_tuning, *opened.findings)}.values()
        ),
        logo=opened.logo,
        unscored=test.unscored,
        same_case=test.repeats.same_case if test.repeats else None,
        period=test.period,
        ids=test.ids.fingerprinter() if test.ids else None,
    )
