"""Finding a classifier's columns by their names: one score, a score per class, or the predicted label."""

import re
from collections.abc import Sequence

from reportgen.errors import ReportgenError
from reportgen.predictions import CANDIDATE
from reportgen.settings.data_sections import ScoreColumns
from reportgen.sources.classification.classes import (
    Labels,
    class_key,
    declared_classes,
    usual_positive,
    which_is_positive,
)
from reportgen.sources.classification.doubts import doubt_padding
from reportgen.sources.classification.truth import class_order, classes_seen, read_truth
from reportgen.sources.classification.unseen_classes import with_unseen_classes
from reportgen.sources.classification.worded_scores import worded_scores
from reportgen.sources.columns.frame import Cases
from reportgen.sources.columns.inference import holds_scores
from reportgen.sources.columns.questions import OpenQuestionError, only
from reportgen.sources.columns.roles import Roles
from reportgen.sources.layouts import (
    Layout,
    class_pattern,
    folded,
    layouts_for,
    matching,
    output_candidates,
    predicted_candidates,
)
from reportgen.sources.name_words import says_logit
from reportgen.sources.values.categories import natural_order
from reportgen.sources.values.vectors import holds_vectors

_WEKA_CLASS = re.compile(r"(\d+):.+")


def infer_output(cases: Cases, roles: Roles, model: str) -> Roles:
    labels = read_truth(cases.labels, roles, declared_classes(roles))
    if not (seen := classes_seen(labels, roles)):
        raise ReportgenError(
            f"{labels.column.title}: every label is missing or in data.ignore_labels. Check that it is the "
            "right column."
        )
    classes = class_order(roles) or seen
    try:
        found = _with_columns(cases, roles, model, labels, classes)
    except OpenQuestionError as question:
        # Reading will show whether the model predicts -1, once its column is settled.
        could_predict = predicted_candidates(cases.frame_of(model).table.names, roles.label)
        doubt_padding(labels, classes, declared_classes(roles), classes if could_predict else ())
        if len(classes) == 2 and not (roles.positive or usual_positive(classes)):
            raise OpenQuestionError(f"{question}\n{which_is_positive(classes, labels.column)}") from None
        raise
    output = found.outputs[model]
    if output.score and not output.scale and all(map(says_logit, output.columns)):
        return found.with_output(model, scale="logit")
    return found


def _with_columns(cases: Cases, roles: Roles, model: str, labels: Labels, classes: Sequence[str]) -> Roles:
    frame, output = cases.frame_of(model), roles.outputs[model]
    key, label = output.key, "" if roles.label_by_class else labels.column.name
    # A competition's submission names its scores after the label.
    same_name = cases.has_labels_apart and frame.find(label)
    if same_name and not output_candidates(frame.table.names, same_name) and holds_scores(frame, same_name):
        return roles.with_output(model, score=same_name)
    taken = {*map(frame.find, roles.with_output(CANDIDATE, score=None, predicted=None).columns)}
    names = [name for name in frame.table.names if name not in taken]
    readings = score_readings(names, label, classes, roles.positive)
    if not class_order(roles):
        readings = [with_unseen_classes(frame, names, one) for one in readings]
    predicted = predicted_candidates(names, label)
    answers = [name for name in predicted if not holds_scores(frame, name)]
    if not readings and (answers or not predicted):
        readings = [*worded_scores(frame, names, answers, classes, roles.positive, output.scale)]
    if len(classes) > 2:
        per_class = [
            one for one in readings if isinstance(one, dict) or holds_vectors(frame.column(one, key))
        ]
        readings = per_class if per_class or predicted else readings
    if readings:
        shown = [one if isinstance(one, str) else " + ".join(one.values()) for one in readings]
        only(shown, frame, "the score", "--score or data.score" if key == "data" else f"{key}.score")
        partner = answers[0] if output.scale == "confidence" and len(answers) == 1 else None
        return roles.with_output(model, score=readings[0], predicted=partner)
    remedy = "--score or --predicted" if key == "data" else f"{key}.score or {key}.predicted"
    name = only(predicted, frame, "the model's score or predicted label", remedy)
    return roles.with_output(model, **{"predicted" if name in answers else "score": name})


def score_readings(
    names: Sequence[str], label: str, classes: Sequence[str], positive: str | None
) -> list[ScoreColumns]:
    """Each way in which a known layout would find the score among these columns."""
    readings: list[ScoreColumns] = []
    spelled = {folded(class_key(name)): name for name in classes}
    for layout in layouts_for(names):
        per_class = [
            reading
            for template in layout.per_class
            if (reading := _per_class(names, template, layout, label, classes, spelled, positive))
        ]
        single = matching(names, layout.score, label)
        readings += [reading for reading in (*single, *per_class) if reading not in readings]
        if per_class and layout.confidence:
            readings = [reading for reading in readings if reading not in single]
    mapped = {name for reading in readings if isinstance(reading, dict) for name in reading.values()}
    readings = [reading for reading in readings if isinstance(reading, dict) or reading not in mapped]
    # Logits beside probabilities are the same answer twice.
    return [one for one in readings if not all(map(says_logit, _columns(one)))] or readings


def _columns(score: ScoreColumns) -> list[str]:
    return [*score.values()] if isinstance(score, dict) else [score]


def _per_class(
    names: Sequence[str],
    template: str,
    layout: Layout,
    label: str,
    classes: Sequence[str],
    spelled: dict[str, str],
    positive: str | None,
) -> ScoreColumns | None:
    pattern = class_pattern(template.replace("{label}", folded(label)))
    answers = matching(filter(pattern.fullmatch, names), layout.predicted, label)
    if layout.only_with:
        spelled = {found[1]: name for name in classes if (found := _WEKA_CLASS.fullmatch(name))}
    numbered = all(key.isdigit() for key in spelled) and template != "{class}"
    columns = {}
    for name in names:
        if (match := pattern.fullmatch(name)) and name not in answers:
            key = folded(class_key(match[1]))
            if key in spelled or layout.names_classes or (numbered and key.isdigit()):
                columns[spelled.get(key, match[1])] = name
    if len(columns) > 1 and columns.keys() >= set(classes):
        return {name: columns[name] for name in sorted(columns, key=natural_order)}
    if len(classes) > 2 or template == "{class}" or len(columns.keys() | set(classes)) > 2:
        return None
    wanted = class_key(positive or usual_positive(classes) or "")
    return next((column for name, column in columns.items() if class_key(name) == wanted), None)
