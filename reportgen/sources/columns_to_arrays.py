"""From aligned tables whose roles are known to Predictions."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE, CHAMPION, Predictions
from reportgen.report.model import Finding
from reportgen.settings.inputs import DataSettings
from reportgen.settings.model import Settings
from reportgen.sources.classification.class_matching import (
    about_labels,
    check_champion_labels,
    find_classes,
    refuse_repeated_header,
)
from reportgen.sources.classification.outputs import Answers, as_output, read_answers
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.layouts import IDS
from reportgen.sources.columns.roles import Roles, matching
from reportgen.sources.slice_groups import read_grouping
from reportgen.sources.values.classes import Classes, Labels, class_key, distinct_classes, read_labels
from reportgen.sources.values.column import MissingValuesError
from reportgen.sources.values.ids import cases_sha256, fingerprints, read_ids, repeats
from reportgen.sources.weights_and_costs import read_costs, read_sample, rows_behind
from reportgen.stats.arrays import Flags, Indices
from reportgen.stats.sample import Sample

# With fewer rows than this, scores may all lie above a half by chance.
_ROWS_TO_SUSPECT = 5
# Past this, reading a column that no setting names takes noticeable time.
_ROWS_TO_CHECK_UNASKED = 500_000


@dataclass(frozen=True)
class Reading:
    predictions: Predictions
    findings: list[Finding]
    ids: pa.Array | None
    dropped: int = 0
    total: int = 0


def read_predictions(cases: Cases, settings: Settings, classes: Classes | None = None) -> Reading:
    """Rows are left out and the rest read anew, so what is left out shapes no class, scale or group."""
    data = settings.data
    total = rows_behind(cases, np.ones(cases.labels.column(data.label or "", "data.label").rows, bool))
    dropped = weightless = 0
    while True:
        try:
            sample = read_sample(cases, data)
            if sample.mass is None or sample.mass.all():
                reading = _read(cases, settings, sample, classes)
                break
            gone, cause = sample.mass == 0, "has a count or weight of zero"
            weightless += rows_behind(cases, gone)
        except MissingValuesError as gap:
            gone, cause = gap.rows, f"is missing a value in the column {quoted(gap.column.name)}"
            if data.missing == "refuse":
                raise MissingValuesError(gap.column, gone, rows_behind(cases, gone)) from None
            dropped += rows_behind(cases, gone)
        if gone.all():
            raise ReportgenError(f"{cases.candidate.location}: no rows are left, as every one {cause}.")
        cases = cases.where(~gone)
    if weightless:
        reading.findings.append(about_data.ZERO_WEIGHT_ROWS(rows=weightless))
    return replace(reading, dropped=dropped, total=total)


def _read(cases: Cases, settings: Settings, sample: Sample, classes: Classes | None) -> Reading:
    data, findings = settings.data, list[Finding]()
    declared = classes.names if classes else declared_classes(data)
    labels = read_labels(cases.labels.column(data.label or "", "data.label"), declared).complete()
    models = [
        _answers(cases, cases.candidate, Roles(data.score, data.predicted), "data", data, labels, declared)
    ]
    if champion := settings.champion:
        roles = Roles(champion.score, champion.predicted)
        models.append(_answers(cases, cases.champion, roles, "champion", data, labels, declared))
    refuse_repeated_header(labels, models[0].predicted)
    classes = classes or find_classes(labels, models, data, findings)
    label = classes.code(labels)
    if champion and cases.champion.table is not cases.candidate.table:
        check_champion_labels(cases.champion, models[1], data, label, classes)
    scales = [data.scale, champion.scale if champion else None]
    outputs = [
        as_output(answers, classes, scale, findings) for answers, scale in zip(models, scales, strict=False)
    ]
    findings += about_labels(labels, classes)
    findings += [
        about_data.CONFIDENCE_SUSPECTED(column=answers.columns[0].name)
        for answers, output in zip(models, outputs, strict=True)
        if output.scale == "probability" and _looks_like_confidence(answers, label)
    ]
    costs = None
    if settings.costs and classes.is_binary:
        costs = read_costs(cases, settings.costs, label.astype(bool, copy=False))
    slices = {
        name: read_grouping(
            cases.column(one.column, f"slices.{name}.column"), one, data.date_format, findings
        )
        for name, one in settings.slices.items()
    }
    predictions = Predictions(
        "binary" if classes.is_binary else "multiclass",
        classes.names,
        label,
        dict(zip((CANDIDATE, CHAMPION), outputs, strict=False)),
        sample,
        costs,
        slices,
    )
    if data.id is None:
        return Reading(predictions, findings + _about_unnamed_id(cases, data, len(label)), None)
    ids = read_ids(cases.candidate.column(data.id, "data.id"))
    prints = fingerprints(ids)
    if data.cluster is None and (repeated := repeats(ids, prints)):
        findings.append(about_data.REPEATED_IDS(repeated=repeated, total=len(ids)))
    return Reading(replace(predictions, cases_sha256=cases_sha256(prints, label)), findings, ids)


def _about_unnamed_id(cases: Cases, data: DataSettings, rows: int) -> list[Finding]:
    """A column called `id` shows repeated cases even if the settings do not name it."""
    names = matching(cases.candidate.table.names, IDS)
    if len(names) != 1 or data.cluster or data.count or rows > _ROWS_TO_CHECK_UNASKED:
        return []
    with suppress(ReportgenError):
        ids = read_ids(cases.candidate.column(names[0], "data.id"))
        if repeated := repeats(ids, fingerprints(ids)):
            return [about_data.REPEATED_IDS(repeated=repeated, total=rows)]
    return []


def declared_classes(data: DataSettings) -> tuple[str, ...]:
    if data.classes and len(data.classes) < 2:
        raise ReportgenError(f"data.classes: only {listed(data.classes)}. List every class, two or more.")
    if isinstance(data.score, dict) and len(data.score) > 1:
        return tuple(data.score)
    return data.classes or ((data.positive,) if data.positive else ())


def _answers(
    cases: Cases,
    frame: Frame,
    roles: Roles,
    key: str,
    data: DataSettings,
    labels: Labels,
    declared: Sequence[str],
) -> Answers:
    labels_elsewhere = key == "data" and frame.table is not cases.labels.table
    label = None if labels_elsewhere else frame.find(data.label or "")
    if frame.table is cases.labels.table and label in map(frame.find, roles.columns):
        raise ReportgenError(
            f"{key}: the column {quoted(label)} is given as both the true label and the model's output. Name "
            "another, or take the labels from data.labels_from."
        )
    answers = read_answers(frame, roles, key, label, declared)
    if answers.width < 2 or answers.classes:
        return answers
    names = data.classes or tuple(map(str, range(answers.width)))
    if len(names) != answers.width or not (data.classes or {*map(class_key, labels.values)} <= {*names}):
        raise ReportgenError(
            f"{answers.columns[0].title}: holds {answers.width} scores a row, and the labels are "
            f"{listed(distinct_classes(labels.values))}. List {answers.width} classes in data.classes, in "
            "the order of the scores."
        )
    return replace(answers, classes=names)


def _looks_like_confidence(answers: Answers, label: Flags | Indices) -> bool:
    if answers.scores is None or answers.width != 1 or answers.is_confidence or len(label) < _ROWS_TO_SUSPECT:
        return False
    return answers.scores.high > answers.scores.low >= 0.5 and bool(label.any() and not label.all())
