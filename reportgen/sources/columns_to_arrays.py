"""From aligned tables whose roles are known to Predictions."""

from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.errors import ReportgenError, quoted
from reportgen.findings import about_data
from reportgen.predictions import Predictions
from reportgen.report.model import Finding
from reportgen.sources.case_ids import CaseIds, read_case_ids
from reportgen.sources.columns.frame import Cases
from reportgen.sources.columns.roles import Roles
from reportgen.sources.dropped_rows import account_for_dropped
from reportgen.sources.readers import Reader
from reportgen.sources.repeated_cases import Repeats, find_repeats
from reportgen.sources.slice_groups import read_explored, read_grouping
from reportgen.sources.values.column import MissingValuesError
from reportgen.sources.values.dates import Period, period_of
from reportgen.sources.weights_and_costs import read_sample, rows_behind
from reportgen.stats.arrays import Flags
from reportgen.stats.sample import Sample


@dataclass(frozen=True)
class Reading:
    predictions: Predictions
    findings: list[Finding] = field(default_factory=list)
    ids: CaseIds | None = None
    period: Period | None = None
    unscored: Predictions | None = None
    dropped: int = 0
    total: int = 0
    kept: Flags | None = None
    """Which rows of the table the predictions are."""
    repeats: Repeats | None = None


def read_predictions(
    cases: Cases, roles: Roles, reader: Reader, like: Predictions | None = None, *, is_tuning: bool = False
) -> Reading:
    """Rows are left out and the rest read anew, so what is left out shapes no class, scale or group.

    `like` has the classes, if the test data or an earlier report has settled them.
    """
    ignored = reader.rows_ignored(cases, roles)
    kept, dropped, weightless = ~ignored, np.zeros(len(ignored), bool), np.zeros(len(ignored), bool)
    cause = "has a label that data.ignore_labels lists"
    while True:
        if not kept.any():
            raise ReportgenError(f"{cases.candidate.location}: no rows are left, as every one {cause}.")
        rest = cases if kept.all() else cases.where(kept)
        try:
            sample = read_sample(rest, roles)
            if sample.mass is None or sample.mass.all():
                reading = replace(_read(rest, roles, reader, sample, like), kept=kept)
                break
            weightless[kept], cause = sample.mass == 0, "has a count or weight of zero"
        except MissingValuesError as gap:
            if roles.missing == "refuse":
                raise MissingValuesError(gap.column, gap.rows, rows_behind(rest, gap.rows)) from None
            dropped[kept], cause = gap.rows, f"is missing a value in the column {quoted(gap.column.name)}"
        kept = kept & ~dropped & ~weightless
    if not is_tuning:
        reading.findings.extend(_about_unused(cases, ignored, weightless))
    if not (is_tuning or cases.are_cells):
        reading = replace(reading, repeats=find_repeats(rest, roles, reading.ids, reading.predictions.label))
    if not dropped.any():
        return reading
    if not is_tuning:
        counted = kept | dropped
        measured, unscored = account_for_dropped(
            cases.where(counted), kept[counted], roles, reader, reading.predictions
        )
        reading = replace(reading, predictions=measured, unscored=unscored)
    return replace(reading, dropped=rows_behind(cases, dropped), total=rows_behind(cases, ~ignored))


def _read(cases: Cases, roles: Roles, reader: Reader, sample: Sample, like: Predictions | None) -> Reading:
    findings: list[Finding] = []
    predictions = reader.read(cases, roles, like, findings)
    slices = {
        name: read_grouping(
            cases.column(one.column, f"slices.{name}.column"), one, roles.date_format, findings
        )
        for name, one in roles.slices.items()
    }
    explored = {
        name: read_explored(cases.column(name, "explore"), roles.date_format) for name in roles.explore
    }
    ids = read_case_ids(cases.candidate, roles)
    sha256 = ids.cases_sha256(predictions.label) if ids else None

    period = (
        period_of(cases.column(roles.date, "data.date"), roles.date_format)
        if roles.date and not cases.are_cells
        else None
    )
    return Reading(
        replace(predictions, sample=sample, slices=slices, explored=explored, cases_sha256=sha256),
        findings,
        ids,
        period,
    )


def _about_unused(cases: Cases, ignored: Flags, weightless: Flags) -> list[Finding]:
    kinds = {about_data.ZERO_WEIGHT_ROWS: weightless, about_data.LABELS_IGNORED: ignored}
    return [kind(rows=rows_behind(cases, rows)) for kind, rows in kinds.items() if rows.any()]
