"""The steps from tables to `Predictions`: filter the rows, infer the columns, join, and read the values."""

from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.errors import ReportgenError, quoted
from reportgen.findings import about_data
from reportgen.predictions import Grouping, Predictions
from reportgen.report.model import Finding
from reportgen.settings.data_sections import SliceSettings
from reportgen.settings.grades import GRADED
from reportgen.sources.frame import Cases, join_tables
from reportgen.sources.own_columns import with_amounts
from reportgen.sources.repeated_cases import CaseIds, Repeats, find_repeats, read_case_ids, same_labels
from reportgen.sources.roles import Roles
from reportgen.sources.row_filters import check_pooling, filter_after_joins, filter_before_joins
from reportgen.sources.slice_groups import MISSING_GROUP, read_explored, read_grouping
from reportgen.sources.task_readers import TaskReader, with_inferred
from reportgen.sources.values.column import MissingValuesError
from reportgen.sources.values.dates import Period, read_moments
from reportgen.sources.values.ids import cases_sha256, positions_in
from reportgen.sources.weights_and_costs import read_sample, read_sample_at_worst, rows_behind
from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.sample import Sample

# If this many labels differ from a neighbour's and none from its match's, chance is about one in a thousand.
_TELLING_LABELS = 10


def prepare_cases(tables: Cases, given: Roles, findings: list[Finding]) -> tuple[Cases, Roles]:
    """Filter the rows, infer the roles and join the tables. Return the cases to judge, and their roles."""
    cases = filter_before_joins(tables, given.where, findings)
    roles = with_inferred(cases, given, findings)
    cases = filter_after_joins(join_tables(cases, roles.id or "", findings), roles.where, findings)
    findings += check_pooling(cases, roles)
    return cases, roles


@dataclass(frozen=True)
class Reading:
    """The predictions that were read from one table, and all that was learnt while reading them."""

    predictions: Predictions
    findings: list[Finding] = field(default_factory=list)
    ids: CaseIds | None = None
    period: Period | None = None
    unscored: Predictions | None = None
    dropped: int = 0
    total: int = 0
    kept: Flags | None = None
    """For each row of the table, whether it is in `predictions`."""
    repeats: Repeats | None = None

    @property
    def findings_on_rows(self) -> list[Finding]:
        """The findings on cases that are repeated, and on rows that were dropped."""
        dropped = [about_data.ROWS_DROPPED(dropped=self.dropped, total=self.total)] if self.dropped else []
        return [self.repeats.finding, *dropped] if self.repeats else dropped


def read_predictions(
    cases: Cases,
    roles: Roles,
    reader: TaskReader,
    like: Predictions | None = None,
    *,
    is_tuning: bool = False,
) -> Reading:
    """Read aligned tables into arrays, leaving out ignored, weightless and, if allowed, incomplete rows.

    The rest is read again each time that rows are left out, so that those rows shape no class, scale or
    group. `like` supplies the classes if the test data or an earlier report has settled them.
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
        reading = replace(
            reading, predictions=with_amounts(reading.predictions, rest, roles, is_test=not like)
        )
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


def _read(
    cases: Cases, roles: Roles, reader: TaskReader, sample: Sample, like: Predictions | None
) -> Reading:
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
    sha256 = cases_sha256(ids.fingerprints, predictions.label) if ids and ids.are_named else None
    period = None
    # A cell from Spark holds rows of any date.
    if roles.date and not cases.are_cells:
        times, period = read_moments(cases.column(roles.date, "data.date"), roles.date_format)
        predictions = replace(predictions, times=times)
    predictions = replace(predictions, sample=sample, slices=slices, explored=explored, cases_sha256=sha256)
    return Reading(predictions, findings, ids, period)


def _about_unused(cases: Cases, ignored: Flags, weightless: Flags) -> list[Finding]:
    kinds = {about_data.ZERO_WEIGHT_ROWS: weightless, about_data.LABELS_IGNORED: ignored}
    return [kind(rows=rows_behind(cases, rows)) for kind, rows in kinds.items() if rows.any()]


def account_for_dropped(
    cases: Cases, kept: Flags, roles: Roles, reader: TaskReader, test: Predictions
) -> tuple[Predictions, Predictions | None]:
    """Record what `missing: drop` would otherwise hide.

    Return `test`, which was read from the kept rows, with the groups that lost every row marked as absent.
    Also return the labelled rows that the candidate did not score, or None if there are none.
    """
    sample = read_sample_at_worst(cases, roles)
    rows, unscored = reader.read_unscored(cases, roles, test)
    whole = {
        name: _all_groups(cases, kept, one, roles, test.slices[name]) for name, one in roles.slices.items()
    }
    weighs = np.ones_like(kept) if sample.mass is None else sample.mass > 0
    slices = {
        name: replace(one, absent=_absent(whole[name], kept, weighs)) for name, one in test.slices.items()
    }
    test = replace(test, slices=slices)
    if not (counted := np.flatnonzero(rows & weighs)).size:
        return test, None
    slices = {name: _among(one, counted) for name, one in whole.items()}
    return test, replace(replace(unscored, sample=sample).take(counted, ()), slices=slices)


def _all_groups(
    cases: Cases, kept: Flags, settings: SliceSettings, roles: Roles, measured: Grouping
) -> Grouping:
    """Group the kept and the dropped rows together, under the names that the measured groups have."""
    try:
        whole = read_grouping(cases.column(settings.column, "slices"), settings, roles.date_format, [])
    except ReportgenError:  # The kept rows were read without fault, so a dropped row is to blame.
        missing = len(measured.names) if measured.missing is None else measured.missing
        index = np.full(len(kept), missing)
        index[kept] = measured.index
        return Grouping((*measured.names, MISSING_GROUP), index, missing)
    measured_as = np.full(len(whole.names), -1)
    measured_as[whole.index[kept]] = measured.index
    names = (
        name if at < 0 else measured.names[at] for name, at in zip(whole.names, measured_as, strict=True)
    )
    return replace(whole, names=tuple(names))


def _absent(whole: Grouping, kept: Flags, weighs: Flags) -> tuple[str, ...]:
    """Name the groups in which every row was dropped."""
    gone = np.setdiff1d(whole.index[weighs & ~kept], np.flatnonzero(np.bincount(whole.index[kept])))
    return tuple(whole.names[at] for at in gone if at != whole.missing)


def _among(whole: Grouping, rows: Indices) -> Grouping:
    used, index = np.unique(whole.index[rows], return_inverse=True)
    missing = len(used) - 1 if used[-1] == whole.missing else None
    return Grouping(tuple(whole.names[at] for at in used), index, missing)


def shared_cases(test: Reading, other: Reading) -> int:
    """Count the cases of `test` whose ids are also in the other table."""
    if test.ids is None or other.ids is None:
        return 0
    positions = positions_in(test.ids.values, other.ids.values)
    rows = np.flatnonzero(positions >= 0)
    if not rows.size or (test.ids.are_named and other.ids.are_named):
        return rows.size
    # An inferred id may be a row number that restarts in each file. Rows matched by such a number agree no
    # better than neighbouring rows do.
    ours, theirs = test.predictions, other.predictions
    matches, neighbours = positions[rows], (positions[rows] + 1) % len(theirs.label)
    same, by_chance = (same_labels(ours.label[rows], theirs.label[at]) for at in (matches, neighbours))
    # A model that was refitted scores the same case differently, so the labels alone may have to tell.
    may_number_rows = test.ids.may_number_rows and other.ids.may_number_rows
    are_telling = ours.task == GRADED or np.count_nonzero(~by_chance) >= _TELLING_LABELS
    if not may_number_rows and same.all() and are_telling:
        return rows.size
    if (score := ours.candidate.score) is not None and (their_score := theirs.candidate.score) is not None:
        same &= _same_scores(score[rows], their_score[matches])
        by_chance &= _same_scores(score[rows], their_score[neighbours])
    return int(same.sum()) if same.mean() > (1 + by_chance.mean()) / 2 else 0


def _same_scores(ours: Floats, theirs: Floats) -> Flags:
    """Say which pairs of rows agree in their scores, allowing for digits that one file may have lost."""
    return np.asarray(np.isclose(ours, theirs, rtol=1e-6, atol=1e-6).reshape(len(ours), -1).all(axis=1))
