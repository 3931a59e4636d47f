"""From aligned tables whose roles are known to Predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.predictions import Predictions
from reportgen.report import Finding
from reportgen.settings.model import DataSettings, Settings
from reportgen.sources.classes import (
    Classes,
    Labels,
    class_key,
    distinct_classes,
    read_labels,
    refuse_measurements,
    settle_classes,
)
from reportgen.sources.column import MissingValuesError
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.outputs import Said, as_output, read_said
from reportgen.sources.roles import Roles
from reportgen.sources.sampling import read_costs, read_sample, rows_behind
from reportgen.sources.slicing import read_grouping
from reportgen.sources.values.ids import cases_sha256, fingerprints, read_ids, repeats
from reportgen.sources.values.numbers import MISSING_WORDS
from reportgen.stats.arrays import Flags, Indices
from reportgen.stats.sample import Sample

# With fewer rows than this, scores may all lie above a half by chance.
_ROWS_TO_SUSPECT = 5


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
        _said(cases, cases.candidate, Roles(data.score, data.predicted), "data", data, labels, declared)
    ]
    if champion := settings.champion:
        roles = Roles(champion.score, champion.predicted)
        models.append(_said(cases, cases.champion, roles, "champion", data, labels, declared))
    _refuse_repeated_header(labels, models[0].predicted)
    classes = classes or _find_classes(labels, models, data, findings)
    label = classes.code(labels)
    if champion and cases.champion.table is not cases.candidate.table:
        _check_champion_labels(cases.champion, roles, labels, label, classes)
    scales = [data.scale, champion.scale if champion else None]
    outputs = [as_output(said, classes, scale, findings) for said, scale in zip(models, scales, strict=False)]
    findings += _about_labels(labels, classes)
    findings += [
        about_data.CONFIDENCE_SUSPECTED(column=said.columns[0].name)
        for said, output in zip(models, outputs, strict=True)
        if output.scale == "probability" and _looks_like_confidence(said, label)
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
        classes.names, label, outputs[0], outputs[1] if champion else None, sample, costs, slices
    )
    if data.id is None:
        return Reading(predictions, findings, None)
    ids = read_ids(cases.candidate.column(data.id, "data.id"))
    prints = fingerprints(ids)
    if data.cluster is None and (repeated := repeats(ids, prints)):
        findings.append(about_data.REPEATED_IDS(repeated=repeated, total=len(ids)))
    return Reading(replace(predictions, cases_sha256=cases_sha256(prints, label)), findings, ids)


def declared_classes(data: DataSettings) -> tuple[str, ...]:
    if isinstance(data.score, dict) and len(data.score) > 1:
        return tuple(data.score)
    return data.classes or ((data.positive,) if data.positive else ())


def _said(
    cases: Cases,
    frame: Frame,
    roles: Roles,
    key: str,
    data: DataSettings,
    labels: Labels,
    declared: Sequence[str],
) -> Said:
    label = (
        frame.find(data.label or "") if cases.labels.table is cases.candidate.table or key != "data" else None
    )
    if frame.table is cases.labels.table and label in map(frame.find, roles.columns):
        raise ReportgenError(
            f"{key}: the column {quoted(label)} is given as both the true label and the model's output. Name "
            "another, or take the labels from data.labels_from."
        )
    said = read_said(frame, roles, key, label, declared)
    if said.width < 2 or said.classes:
        return said
    names = data.classes or tuple(map(str, range(said.width)))
    if len(names) != said.width or not (data.classes or {*map(class_key, labels.values)} <= {*names}):
        raise ReportgenError(
            f"{said.columns[0].title}: holds {said.width} scores a row, and the labels are "
            f"{listed(distinct_classes(labels.values))}. List {said.width} classes in data.classes, in the "
            "order of the scores."
        )
    return replace(said, classes=names)


def _find_classes(
    labels: Labels, models: Sequence[Said], data: DataSettings, findings: list[Finding]
) -> Classes:
    scored = next((said.classes for said in models if said.width > 1), None)
    positive = data.positive
    if declared := scored or data.classes:
        # A class keeps the labels' spelling: a vector's class "1" may be their "yes".
        spelled = {class_key(name): name for name in distinct_classes(labels.values)}
        are_apart = len({*map(class_key, declared)}) == len(declared)
        names = [spelled.get(class_key(name), name) if are_apart else name for name in declared]
        return settle_classes(names, positive, labels.column)
    predictions = [said.predicted for said in models if said.predicted]
    actual = distinct_classes(labels.values)
    for column in (labels, *predictions):
        if len(distinct_classes(column.values)) > 2 or column is not labels:
            refuse_measurements(column)
    names = distinct_classes(labels.values, *(predicted.values for predicted in predictions))
    for predicted in predictions:
        _check_predicted(predicted, actual, findings)
    if models[0].classes:
        positive = positive or models[0].classes[0]
    if len(names) > 2 and models[0].width == 1:
        return Classes(tuple(names))  # Refused as its output is read.
    return settle_classes(names, positive, labels.column)


def _refuse_repeated_header(labels: Labels, predicted: Labels | None) -> None:
    """Among hard labels, the header of a second file that was pasted in would pass for a case."""
    if predicted is None or not all(one.column.name in one.values for one in (labels, predicted)):
        return
    first, second = (
        one.categories.rows([value == one.column.name for value in one.categories.values])
        for one in (labels, predicted)
    )
    if (first & second).any():
        raise labels.column.refusal(first & second, "repeats the header. Delete the row.")


def _check_predicted(predicted: Labels, actual: Sequence[str], findings: list[Finding]) -> None:
    """A model that spells its classes otherwise would seem to be always wrong."""
    said, known = distinct_classes(predicted.values), {*map(class_key, actual)}
    strange = [name for name in said if class_key(name) not in known]
    if len(actual) + len(strange) <= 2 or not strange:
        return
    if len(strange) == len(said) or len(actual) == len(said) == 2:
        raise ReportgenError(
            f"{predicted.column.title}: the model predicts {listed(said)}, but the labels are "
            f"{listed(actual)}. Spell the classes alike, or list them all in data.classes if they do differ."
        )
    findings.append(about_data.UNKNOWN_CLASS_PREDICTED(column=predicted.column.name, value=strange[0]))


def _check_champion_labels(
    champion: Frame, roles: Roles, labels: Labels, label: Flags | Indices, classes: Classes
) -> None:
    name = champion.find(labels.column.name)
    if name is None or name in map(champion.find, roles.columns):
        return
    theirs = read_labels(champion.column(name, "data.label"), classes.names)
    codes = [-1 if at is None else at for at in classes.positions(theirs.categories.values)]
    differs = (theirs.categories.recoded(codes) != label) & ~theirs.categories.rows(theirs.missing)
    if differs.any():
        places = ", ".join(theirs.column.place(int(row)) for row in np.flatnonzero(differs)[:5])
        raise ReportgenError(
            f"{theirs.column.title}: labels conflict with the candidate's in {differs.sum():,} of "
            f"{len(label):,} rows, such as {places}. Judge both models against the same labels."
        )


def _about_labels(labels: Labels, classes: Classes) -> list[Finding]:
    name = labels.column.name
    kept = [word for word in classes.names if word.casefold() in MISSING_WORDS]
    findings = [about_data.WORD_KEPT(column=name, value=word) for word in kept]
    if len(set(classes.positions(labels.values))) < len(labels.values):
        findings.append(about_data.SPELLINGS_MERGED(column=name))
    return findings


def _looks_like_confidence(said: Said, label: Flags | Indices) -> bool:
    if said.scores is None or said.width != 1 or said.is_confidence or len(label) < _ROWS_TO_SUSPECT:
        return False
    return said.scores.high > said.scores.low >= 0.5 and bool(label.any() and not label.all())
