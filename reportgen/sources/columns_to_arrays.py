"""From aligned tables whose roles are known to Predictions."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError, quoted
from reportgen.findings import about_data
from reportgen.predictions import Predictions
from reportgen.report.model import Finding
from reportgen.sources.columns.frame import Cases
from reportgen.sources.columns.roles import Roles
from reportgen.sources.layouts import IDS, matching
from reportgen.sources.readers import Reader
from reportgen.sources.slice_groups import read_grouping
from reportgen.sources.values.column import MissingValuesError
from reportgen.sources.values.ids import cases_sha256, fingerprints, read_ids, repeats
from reportgen.sources.weights_and_costs import read_sample, rows_behind
from reportgen.stats.sample import Sample

# Past this, reading a column that no setting names takes noticeable time.
_ROWS_TO_CHECK_UNASKED = 500_000


@dataclass(frozen=True)
class Reading:
    predictions: Predictions
    findings: list[Finding]
    ids: pa.Array | None
    dropped: int = 0
    total: int = 0


def read_predictions(cases: Cases, roles: Roles, reader: Reader, like: Predictions | None = None) -> Reading:
    """Rows are left out and the rest read anew, so what is left out shapes no class, scale or group."""
    total = rows_behind(cases, np.ones(cases.labels.column(roles.label, "data.label").rows, bool))
    dropped = weightless = 0
    while True:
        try:
            sample = read_sample(cases, roles)
            if sample.mass is None or sample.mass.all():
                reading = _read(cases, roles, reader, sample, like)
                break
            gone, cause = sample.mass == 0, "has a count or weight of zero"
            weightless += rows_behind(cases, gone)
        except MissingValuesError as gap:
            gone, cause = gap.rows, f"is missing a value in the column {quoted(gap.column.name)}"
            if roles.missing == "refuse":
                raise MissingValuesError(gap.column, gone, rows_behind(cases, gone)) from None
            dropped += rows_behind(cases, gone)
        if gone.all():
            raise ReportgenError(f"{cases.candidate.location}: no rows are left, as every one {cause}.")
        cases = cases.where(~gone)
    if weightless:
        reading.findings.append(about_data.ZERO_WEIGHT_ROWS(rows=weightless))
    return replace(reading, dropped=dropped, total=total)


def _read(cases: Cases, roles: Roles, reader: Reader, sample: Sample, like: Predictions | None) -> Reading:
    findings: list[Finding] = []
    predictions = reader.read(cases, roles, like, findings)
    slices = {
        name: read_grouping(
            cases.column(one.column, f"slices.{name}.column"), one, roles.date_format, findings
        )
        for name, one in roles.slices.items()
    }
    predictions, label = replace(predictions, sample=sample, slices=slices), predictions.label
    if roles.id is None:
        return Reading(predictions, findings + _about_unnamed_id(cases, roles, len(label)), None)
    ids = read_ids(cases.candidate.column(roles.id, "data.id"))
    prints = fingerprints(ids)
    if roles.cluster is None and (repeated := repeats(ids, prints)):
        findings.append(about_data.REPEATED_IDS(repeated=repeated, total=len(ids)))
    return Reading(replace(predictions, cases_sha256=cases_sha256(prints, label)), findings, ids)


def _about_unnamed_id(cases: Cases, roles: Roles, rows: int) -> list[Finding]:
    """A column called `id` shows repeated cases even if the settings do not name it."""
    names = matching(cases.candidate.table.names, IDS)
    if len(names) != 1 or roles.cluster or roles.count or rows > _ROWS_TO_CHECK_UNASKED:
        return []
    with suppress(ReportgenError):
        ids = read_ids(cases.candidate.column(names[0], "data.id"))
        if repeated := repeats(ids, fingerprints(ids)):
            return [about_data.REPEATED_IDS(repeated=repeated, total=rows)]
    return []
