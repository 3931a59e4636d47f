"""Which column plays which role, where the settings do not say. Two readings that fit are an error."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.settings.inputs import ScoreColumns
from reportgen.sources.columns.frame import Frame
from reportgen.sources.columns.layouts import IDS, LABELS, LAYOUTS, Layout, folded
from reportgen.sources.values.categories import TooManyValuesError, natural_order, read_categories
from reportgen.sources.values.classes import class_key, usual_positive
from reportgen.sources.values.numbers import read_numbers
from reportgen.sources.values.vectors import holds_vectors


@dataclass(frozen=True)
class Roles:
    """Where one model's output is."""

    score: ScoreColumns | None = None
    predicted: str | None = None

    @property
    def columns(self) -> list[str]:
        scores = self.score.values() if isinstance(self.score, dict) else [self.score]
        return [name for name in (*scores, self.predicted) if name]


def matching(names: Iterable[str], templates: Iterable[str], label: str = "") -> list[str]:
    wanted = _filled(templates, label)
    return [name for name in names if folded(name) in wanted]


def _filled(templates: Iterable[str], label: str) -> set[str]:
    stems = {folded(label), folded(label).removeprefix("is_")}
    return {template.replace("{label}", stem) for template in templates for stem in stems}


def id_candidates(names: Sequence[str]) -> list[str]:
    return matching(names, IDS) or [name for name in names if folded(name).endswith("_id")]


def label_candidates(names: Sequence[str]) -> list[str]:
    """Columns with a usual name, else those that another is named after, as `p_fraud` is after `is_fraud`."""
    if usual := matching(names, LABELS):
        return usual
    named_after = [one for layout in LAYOUTS for one in layout.score + layout.predicted if "{label}" in one]
    known = {folded(name) for name in names}
    return [name for name in names if not known.isdisjoint(_filled(named_after, name))]


def output_candidates(names: Sequence[str], label: str) -> list[str]:
    return matching(names, (one for layout in LAYOUTS for one in layout.score + layout.predicted), label)


def infer_label(frame: Frame, taken: Collection[str]) -> str:
    found = [name for name in label_candidates(frame.table.names) if name not in taken]
    return _only(found, frame, "the true label", "--label or data.label")


def infer_id(frame: Frame, other: Frame) -> str:
    shared = [name for name in frame.table.names if other.find(name)]
    found = id_candidates(shared) or id_candidates(frame.table.names)
    return _only(found, frame, f"the id to join {other.location} on", "data.id")


def infer_output(
    frame: Frame, label: str, classes: Sequence[str], positive: str | None, taken: Collection[str], key: str
) -> Roles:
    names = [name for name in frame.table.names if name not in taken]
    remedy = "--score or --predicted" if key == "data" else f"{key}.score or {key}.predicted"
    readings: list[ScoreColumns] = []
    for layout in LAYOUTS:
        per_class = [
            reading
            for template in layout.per_class
            if (reading := _per_class(names, template, layout, label, classes, positive))
        ]
        single = matching(names, layout.score, label)
        readings += [reading for reading in (*single, *per_class) if reading not in readings]
        if per_class and layout.confidence:
            readings = [reading for reading in readings if reading not in single]
    mapped = {name for reading in readings if isinstance(reading, dict) for name in reading.values()}
    readings = [reading for reading in readings if isinstance(reading, dict) or reading not in mapped]
    if len(classes) > 2:
        readings = [
            one for one in readings if isinstance(one, dict) or holds_vectors(frame.column(one, key))
        ] or ([] if _predicted_candidates(names, label) else readings)
    if len(readings) > 1:
        shown = [one if isinstance(one, str) else " + ".join(one.values()) for one in readings]
        _only(shown, frame, "the score", f"{key}.score" if key != "data" else "--score or data.score")
    if readings:
        return Roles(score=readings[0])
    name = _only(_predicted_candidates(names, label), frame, "the model's score or predicted label", remedy)
    return Roles(score=name) if holds_scores(frame, name) else Roles(predicted=name)


def confidence_partner(frame: Frame, score: str, label: str | None) -> tuple[Layout, str] | None:
    """The layout in which this score is the confidence in a predicted class, and that class's column."""
    others = [name for name in frame.table.names if name != label]
    for layout in LAYOUTS:
        stems = [label] if label else others
        for stem in stems if layout.confidence else ():
            if matching([score], layout.score, stem) and (found := matching(others, layout.predicted, stem)):
                return layout, found[0]
    return None


def stated_in_file(frame: Frame, label: str) -> tuple[str | None, float | None]:
    """The positive class and the threshold, from a layout that repeats them in every row."""
    names = frame.table.names
    for layout in LAYOUTS:
        if layout.positive and layout.threshold and matching(names, layout.predicted, label):
            positive, threshold = (_constant(frame, name) for name in (layout.positive, layout.threshold))
            return positive, read_numbers(frame.column(layout.threshold, "data")).low if threshold else None
    return None, None


def _constant(frame: Frame, name: str) -> str | None:
    try:
        values = read_categories(frame.column(name, "data")).values if frame.find(name) else ()
    except TooManyValuesError:
        return None
    return values[0] if len(values) == 1 and values[0] else None


def _predicted_candidates(names: Sequence[str], label: str) -> list[str]:
    return matching(names, (one for layout in LAYOUTS for one in layout.predicted), label)


def _per_class(
    names: Sequence[str],
    template: str,
    layout: Layout,
    label: str,
    classes: Sequence[str],
    positive: str | None,
) -> ScoreColumns | None:
    before, after = template.replace("{label}", folded(label)).split("{class}")
    pattern = re.compile(f"{_loosely(before)}(.+){_loosely(after)}", re.IGNORECASE)
    spelled = {folded(class_key(name)): name for name in classes}
    numbered = all(key.isdigit() for key in spelled) and template != "{class}"
    columns = {}
    for name in names:
        if (match := pattern.fullmatch(name)) and not matching([name], layout.predicted, label):
            key = folded(class_key(match[1]))
            if key in spelled or layout.names_classes or (numbered and key.isdigit()):
                columns[spelled.get(key, match[1])] = name
    if len(columns) > 1 and columns.keys() >= set(classes):
        return {name: columns[name] for name in sorted(columns, key=natural_order)}
    if len(classes) > 2 or template == "{class}" or len(columns.keys() | set(classes)) > 2:
        return None
    wanted = class_key(positive or usual_positive(classes) or "")
    return next((column for name, column in columns.items() if class_key(name) == wanted), None)


def _loosely(text: str) -> str:
    return re.escape(text).replace("_", r"[\s_-]")


def holds_scores(frame: Frame, name: str) -> bool:
    """A column such as `prediction` holds labels in one script and probabilities in the next."""
    column = frame.column(name, "data")
    if holds_vectors(column):
        return True
    try:
        return bool((np.mod(read_numbers(column).values, 1) > 0).any())
    except ReportgenError:
        return False


def _only(found: Sequence[str], frame: Frame, role: str, remedy: str) -> str:
    if len(found) == 1:
        return found[0]
    if found:
        choices = " or ".join(map(quoted, found))
        raise ReportgenError(f"{frame.location}: {role} could be {choices}. Choose with {remedy}.")
    raise ReportgenError(
        f"{frame.location}: cannot tell which of the columns {listed(frame.table.names)} holds {role}. "
        f"Name it with {remedy}."
    )
