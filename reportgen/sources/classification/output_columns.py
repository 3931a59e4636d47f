"""Finding a classifier's columns by their names: one score, a score per class, or the predicted label."""

import re
from collections.abc import Sequence

from reportgen.errors import ReportgenError
from reportgen.predictions import CANDIDATE
from reportgen.settings.inputs import ScoreColumns
from reportgen.sources.classification.classes import (
    class_key,
    declared_classes,
    distinct_classes,
    read_labels,
    usual_positive,
)
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.inference import holds_scores, only
from reportgen.sources.columns.roles import Roles
from reportgen.sources.layouts import LAYOUTS, Layout, folded, matching, output_candidates
from reportgen.sources.values.categories import natural_order
from reportgen.sources.values.vectors import holds_vectors


def infer_output(cases: Cases, roles: Roles, model: str) -> Roles:
    labels = read_labels(cases.labels.column(roles.label, "data.label"), declared_classes(roles))
    if not labels.values:
        raise ReportgenError(
            f"{labels.column.title}: every label is missing. Check that it is the right column."
        )
    frame, key, label = cases.frame_of(model), roles.outputs[model].key, labels.column.name
    # A competition's submission names its scores after the label.
    same_name = cases.has_labels_apart and frame.find(label)
    if same_name and not output_candidates(frame.table.names, same_name) and holds_scores(frame, same_name):
        return roles.with_output(model, score=same_name)
    taken = {*map(frame.find, roles.with_output(CANDIDATE, score=None, predicted=None).columns)}
    names = [name for name in frame.table.names if name not in taken]
    classes = roles.classes or distinct_classes(labels.values)
    readings = score_readings(names, label, classes, roles.positive)
    predicted = matching(names, (one for layout in LAYOUTS for one in layout.predicted), label)
    if len(classes) > 2:
        per_class = [
            one for one in readings if isinstance(one, dict) or holds_vectors(frame.column(one, key))
        ]
        readings = per_class if per_class or predicted else readings
    if readings:
        shown = [one if isinstance(one, str) else " + ".join(one.values()) for one in readings]
        only(shown, frame, "the score", "--score or data.score" if key == "data" else f"{key}.score")
        return roles.with_output(model, score=readings[0])
    remedy = "--score or --predicted" if key == "data" else f"{key}.score or {key}.predicted"
    name = only(predicted, frame, "the model's score or predicted label", remedy)
    return roles.with_output(model, **{"score" if holds_scores(frame, name) else "predicted": name})


def score_readings(
    names: Sequence[str], label: str, classes: Sequence[str], positive: str | None
) -> list[ScoreColumns]:
    """Each way in which a known layout would find the score among these columns."""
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
    return [reading for reading in readings if isinstance(reading, dict) or reading not in mapped]


def confidence_partner(frame: Frame, score: str, label: str | None) -> tuple[Layout, str] | None:
    """The layout in which this score is the confidence in a predicted class, and that class's column."""
    others = [name for name in frame.table.names if name != label]
    for layout in LAYOUTS:
        stems = [label] if label else others
        for stem in stems if layout.confidence else ():
            if matching([score], layout.score, stem) and (found := matching(others, layout.predicted, stem)):
                return layout, found[0]
    return None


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
