"""Read the rows of a recheck as an earlier report's rows were read. Their labels may not have arrived yet."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reportgen.findings.about_recheck import LABEL_COLUMN_ABSENT
from reportgen.predictions import CANDIDATE, Inputs, NewData, Predictions
from reportgen.report.model import Finding
from reportgen.settings.data_sections import CostSettings, Period, SliceSettings
from reportgen.settings.model import Settings, TaskName
from reportgen.sources.column_names import ANY_MODELS, FLAGS, PARTS, REPEATS, SPLITS, columns_named
from reportgen.sources.formats.spark_table import spark_table
from reportgen.sources.formats.table import Table
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.inference.column_roles import about_unused_columns, truth_candidates
from reportgen.sources.pipeline import prepare_cases, read_predictions
from reportgen.sources.report_inputs import OpenTables, as_inputs, inputs_from
from reportgen.sources.roles import Roles
from reportgen.sources.row_filters import check_pooling, filter_before_joins
from reportgen.sources.task_readers import infer_output, reader_for
from reportgen.sources.values.column import Column
from reportgen.sources.values.dates import period_of
from reportgen.stats.arrays import Flags

_LONGEST_SPANS: Mapping[Period, int] = {"day": 21, "week": 120, "month": 1100}
"""A trend uses each step for a span of up to this many days."""


def read_new_data(
    settings: Settings,
    opened: OpenTables,
    task: TaskName,
    classes: tuple[str, ...],
    insisted: Collection[str],
) -> NewData:
    """Read the new rows, with placeholder labels for every row if any label has not arrived.

    `insisted` lists the keys of `data` that the user set for these rows. Any other column that the earlier
    report used and the new table lacks is inferred again.
    """
    test = Frame(opened.tables["test"])
    if spark_table(test.table.parts):
        return NewData(inputs := inputs_from(settings, opened), inputs)
    cases = Cases(test, Frame(opened.tables["labels"]) if "labels" in opened.tables else test)
    roles = given = replace(_without_absent(opened.roles, cases, insisted), is_recheck=True)
    findings = list[Finding]()
    reader, like = reader_for(task), Predictions(task, classes, np.zeros(0), {})
    has_labels = bool(
        roles.label or roles.grades or cases.has_labels_apart or truth_candidates(test.table.names)
    )
    if has_labels:
        cases, roles = prepare_cases(cases, roles, findings)
    else:
        cases = filter_before_joins(cases, roles.where, findings)
        findings += check_pooling(cases, roles)
        roles = replace(roles, label=opened.roles.label, label_by_class=opened.roles.label_by_class)
    if absent := [name for name in opened.roles.label_columns if name and not cases.labels.find(name)]:
        used = {"used": ", ".join(roles.label_columns)} if has_labels else {}
        findings.append(LABEL_COLUMN_ABSENT(column=", ".join(absent), **used))
    roles, placeholders = _with_trend(roles, cases), _with_placeholder_labels(cases, roles, classes)
    if not roles.outputs[CANDIDATE].is_named:
        roles = infer_output(placeholders, roles, CANDIDATE)
    if (signed := opened.roles.outputs[CANDIDATE]).score and not roles.outputs[CANDIDATE].predicted:
        # The score may have a new name while the decisions still have their old one.
        roles = roles.with_output(CANDIDATE, predicted=cases.candidate.find(signed.predicted))
    findings += about_unused_columns(cases, given, roles)

    def read(rows: Cases, roles: Roles) -> tuple[Inputs, Flags | None]:
        reading = read_predictions(rows, roles, reader, like)
        inputs = as_inputs(settings, opened, reader.as_read(roles, reading.predictions), reading, findings)
        return inputs, reading.kept

    labelled = None
    if has_labels:
        if not (lacking := reader.rows_unlabelled(cases, roles, like)).any():
            return NewData(inputs := read(cases, roles)[0], inputs)
        placeholders = placeholders.where(~(ignored := reader.rows_ignored(cases, roles)))
        labelled = None if (lacking | ignored).all() else read(cases.where(~lacking), roles)[0]
    # A cost column may be filled in only when the label arrives, so fixed costs stand in for it.
    costs = roles.costs and CostSettings(false_positive=1, false_negative=1)
    everyone, kept = read(placeholders, replace(roles, costs=costs, ignore_labels=()))
    return NewData(everyone, labelled, ~lacking[~ignored][kept] if labelled else None)


def _without_absent(roles: Roles, cases: Cases, insisted: Collection[str]) -> Roles:
    """Forget the earlier report's columns that the new table lacks, unless the user insisted on them."""
    if "label" not in insisted and not all(map(cases.labels.find, roles.label_columns)):
        roles = replace(roles, label="", label_by_class={})
    if not {"score", "predicted"} & {*insisted}:
        output, find = roles.outputs[CANDIDATE], cases.candidate.find
        has_score = all(map(find, output.score_columns))
        score, predicted = output.score if has_score else None, find(output.predicted)
        roles = roles.with_output(CANDIDATE, score=score, predicted=predicted if has_score else None)
    if "where" not in insisted:
        # Live data has no column of splits, seeds or models, but a filter such as a region must still apply.
        marks = columns_named(roles.where, SPLITS, PARTS, FLAGS, ANY_MODELS, REPEATS)
        absent = {name for name in marks if not cases.frame_with(name).find(name)}
        roles = replace(roles, where={name: one for name, one in roles.where.items() if name not in absent})
    found = {key: cases.candidate.find(getattr(roles, key)) for key in ("id", "date") if key not in insisted}
    return replace(roles, id=found.get("id", roles.id), date=found.get("date", roles.date))


def _with_trend(roles: Roles, cases: Cases) -> Roles:
    """Add a slice by period, with a step that suits the span of the dates, unless there is one already."""
    if not roles.date or any(one.every for one in roles.slices.values()):
        return roles
    first, last = period_of(cases.column(roles.date, "data.date"), roles.date_format)
    days = (last - first).days
    every: Period = next((step for step, most in _LONGEST_SPANS.items() if days <= most), "quarter")
    return replace(roles, slices={roles.date: SliceSettings(column=roles.date, every=every), **roles.slices})


@dataclass(frozen=True)
class _PlaceholderLabels:
    """A table with the same label in every row, which lets unlabelled rows go through the usual readers."""

    values: Mapping[str, str]
    real: Frame
    rows: int

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.values, *self.real.table.names]))

    def read(self, names: Sequence[str]) -> dict[str, Column]:
        return {
            name: self._same(name) if name in self.values else self.real.column(name, "data")
            for name in names
        }

    def _same(self, name: str) -> Column:
        return Column(name, self.rows, lambda: [pa.repeat(self.values[name], self.rows)])


def _with_placeholder_labels(cases: Cases, roles: Roles, classes: Sequence[str]) -> Cases:
    if not (names := [cases.labels.find(name) or name for name in roles.label_columns]):
        return cases
    first = classes[-1] if classes and not roles.label_by_class else "1"
    rows = cases.candidate.column(cases.candidate.table.names[0], "data").rows
    part = _PlaceholderLabels(dict.fromkeys(names, "0") | {names[0]: first}, cases.labels, rows)
    return Cases(cases.candidate, Frame(Table(cases.labels.table.origin, {"labels": part})))
