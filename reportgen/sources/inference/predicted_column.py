"""Find the column of a model's own answers: the decisions beside its scores, or a regression's numbers."""

from collections.abc import Sequence

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.predictions import CANDIDATE, USUAL_CUTS
from reportgen.sources.classification.classes import (
    Labels,
    as_classes,
    class_key,
    classes_seen,
    declared_classes,
    read_labels,
    read_true_labels,
    usual_positive,
)
from reportgen.sources.column_names import (
    LABELS,
    names_matching,
    output_candidates,
    predicted_candidates,
    says_logit,
    says_models_score,
    says_output,
    subject,
)
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.inference.score_columns import (
    holds_label_scores,
    holds_scores,
    possible_outputs,
    threshold_explains,
)
from reportgen.sources.questions import OpenQuestionError, only_candidate
from reportgen.sources.roles import OutputColumns, Roles
from reportgen.sources.values.numbers import read_numbers


def find_decisions(cases: Cases, roles: Roles, model: str, is_score_named: bool) -> Roles:
    """Find a classifier's own decisions beside its scores, when no setting names them."""
    frame, output = cases.frame_of(model), roles.outputs[model]
    unused = _unused_names(frame, roles, model)
    if not (candidates := predicted_candidates(unused, roles.label)):
        return roles
    declared = declared_classes(roles)
    classes = {
        *map(class_key, [*classes_seen(read_true_labels(cases.labels, roles, declared), roles), *declared])
    }
    is_judged = len(classes) > 2 or not (output.has_threshold or roles.threshold is not None)
    found = [name for name in candidates if _holds_decisions(frame, name, roles, model, classes, is_judged)]
    has_rivals = len(roles.outputs) > 1 + len(cases.models_apart) and frame.table is cases.candidate.table
    has_rivals |= is_score_named and _has_other_scores(frame, unused, found, roles)
    # A column called `label` may be the model's answer or a copy of the truth, so the score must explain it.
    if has_rivals or names_matching(found, LABELS) or (len(found) > 1 and len(classes) <= 2):
        found = [name for name in found if _follows_score(frame, name, output, roles, sorted(classes))]
    if not found or (len(found) > 1 and not is_judged):
        return roles
    name = only_candidate(found, frame, "the model's own decisions", f"{output.key}.predicted")
    # Multiclass decisions are always kept, unless a setting names the score and they only break its ties.
    return roles.with_output(model, predicted=name, is_predicted_spare=len(classes) <= 2 or is_score_named)


def _unused_names(frame: Frame, roles: Roles, model: str) -> list[str]:
    """Return the columns that have no role yet. In its own table, a champion may reuse the candidate's."""
    return frame.names_except(roles.columns) if model == CANDIDATE else possible_outputs(frame, roles)


def _holds_decisions(
    frame: Frame, name: str, roles: Roles, model: str, classes: set[str], is_judged: bool
) -> bool:
    """Say whether a column holds this model's predicted classes.

    Decisions that will not be judged serve only to check the scores. They are then passed over unless every
    row has a class, so that a fault in them cannot stop the report.
    """
    try:
        column = frame.first_rows([name])[0] if is_judged else frame.column(name, "data")
        said = read_labels(as_classes(column, roles), declared_classes(roles), are_answers=True)
    except ReportgenError:
        return False
    are_classes = [class_key(value) in classes for value in said.categories.values]
    if all(are_classes) or not is_judged:
        return all(are_classes)
    if len(classes) == len(said.values) == 2 and not {*map(class_key, said.values)} <= classes:
        _ask_about_other_spelling(frame, said, roles.outputs[model])
        return False
    return bool(said.categories.rows(are_classes).mean() > 0.5) and not holds_scores(frame, name)


def _ask_about_other_spelling(frame: Frame, said: Labels, output: OutputColumns) -> None:
    """Ask about decisions such as `block` and `allow` beside labels of 0 and 1.

    They cannot be judged, which matters only if a threshold of 0.5 would decide differently.
    """
    if not isinstance(output.score, str):
        return
    try:
        score, answers = frame.first_rows([output.score, said.column.name])
        scores, index = read_numbers(score), read_labels(answers).categories.index
    except ReportgenError:
        return
    cut = USUAL_CUTS["probability"]
    is_usual = any(
        len(np.unique(2 * index + side)) <= 2 for side in (scores.values >= cut, scores.values > cut)
    )
    if scores.low >= 0 and scores.high <= 1 and output.scale in (None, "probability") and not is_usual:
        raise OpenQuestionError(
            f"{said.column.title}: {listed(sorted(said.values))} seem to be the model's decisions, and a cut "
            f"at {cut} on {quoted(output.score)} gives others. Spell them as the labels are, or give the "
            "model's threshold with --threshold."
        )


def _has_other_scores(frame: Frame, unused: Sequence[str], decisions: Sequence[str], roles: Roles) -> bool:
    """Say whether the table holds another model's scores, in which case the decisions may be that model's.

    Logits do not count, as they are usually the same model's scores on another scale.
    """
    others = [name for name in unused if name not in decisions and not says_logit(name)]
    worded = {*output_candidates(others, roles.label), *filter(says_models_score, others)}
    return any(holds_scores(frame, name) for name in worded)


def _follows_score(
    frame: Frame, name: str, output: OutputColumns, roles: Roles, classes: Sequence[str]
) -> bool:
    positive = class_key(roles.positive or usual_positive(classes) or "")
    by_class = output.score if isinstance(output.score, dict) else {positive: output.score}
    score = next((column for key, column in by_class.items() if class_key(key) == positive), None)
    return len(classes) <= 2 and bool(
        score and threshold_explains(frame, score, name, positive, flags_low=output.flags_low)
    )


def infer_regression_output(cases: Cases, roles: Roles, model: str) -> Roles:
    frame, key = cases.frame_of(model), roles.outputs[model].key
    names = possible_outputs(frame, roles)
    found = predicted_candidates(names, roles.label) or [
        name for name in names if says_output(name) and subject(name) in ("", subject(roles.label))
    ]
    # In a competition's submission file, the prediction column has the same name as the label.
    if not found and cases.has_labels_apart and (same_name := frame.find(roles.label)):
        found = [same_name]
    remedy = "--predicted or data.predicted" if key == "data" else f"{key}.predicted"
    return roles.with_output(model, predicted=only_candidate(found, frame, "the predicted number", remedy))


def find_given_labels(cases: Cases, roles: Roles, model: str, is_score_named: bool) -> Roles:
    """Find the labels that the model itself gave, beside its scores.

    None are taken if two models share a table, since the labels could be either model's.
    """
    frame, is_shared = cases.frame_of(model), len(roles.outputs) > 1 + len(cases.models_apart)
    if roles.outputs[model].has_threshold or is_shared:
        return roles
    named = predicted_candidates(
        _unused_names(frame, roles, model), "" if roles.label_by_class else roles.label
    )
    found = [
        name for name in named if not (holds_label_scores(frame, name) or names_matching([name], LABELS))
    ]
    if not found:
        return roles
    name = only_candidate(
        found, frame, "the labels that the model gave", f"{roles.outputs[model].key}.predicted"
    )
    return roles.with_output(model, predicted=name, is_predicted_spare=True)
