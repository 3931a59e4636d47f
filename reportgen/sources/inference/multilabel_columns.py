"""Find a multilabel model's columns by their names: a score for each label, or the labels that it gave."""

from contextlib import suppress

from reportgen.errors import ReportgenError, listed
from reportgen.predictions import CANDIDATE
from reportgen.settings.data_sections import ScoreColumns
from reportgen.sources.classification.classes import class_order, distinct_classes
from reportgen.sources.column_names import LABELS, names_matching, predicted_candidates, says_logit
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.inference.predicted_column import unused_names
from reportgen.sources.inference.score_columns import (
    columns_alike,
    has_prefix,
    require_one_score,
    score_candidates,
)
from reportgen.sources.multilabel.label_sets import read_true_sets
from reportgen.sources.questions import OpenQuestionError, only_candidate
from reportgen.sources.roles import Roles
from reportgen.sources.values.vectors import holds_vectors, read_vectors


def infer_multilabel_output(cases: Cases, roles: Roles, model: str) -> Roles:
    frame, output = cases.frame_of(model), roles.outputs[model]
    labels, is_complete = class_order(roles) or (), True
    if not labels:
        truth = read_true_sets(cases.labels, roles)
        numbered = map(str, range(truth.marks.shape[1]))
        labels = tuple(distinct_classes(numbered if truth.names is None else truth.names))
        is_complete = truth.is_complete
    taken = {*map(frame.find, roles.with_output(CANDIDATE, score=None, predicted=None).columns)}
    if frame.table is not cases.labels.table and model == CANDIDATE:
        # In a competition's submission file, the score columns have the same names as the label columns.
        taken -= {*map(frame.find, roles.label_by_class.values())}
    names = [name for name in frame.table.names if name not in taken]
    label = "" if roles.label_by_class else roles.label
    predicted = predicted_candidates(names, label)
    readings: list[ScoreColumns] = [
        one
        for one in score_candidates(names, label, labels, None)
        if isinstance(one, dict) or holds_vectors(frame.column(one, output.key))
    ] or [name for name in predicted if _holds_scores(frame, name)]
    if not readings:
        remedy = f"{output.key}.score, a column for each label, or {output.key}.predicted"
        return roles.with_output(
            model, predicted=only_candidate(predicted, frame, "the model's answers", remedy)
        )
    require_one_score(readings, frame, "the scores", f"{output.key}.score")
    if isinstance(score := readings[0], dict) and not is_complete:
        _ask_about_unseen_labels(frame, names, score)
    found = roles.with_output(model, score=score)
    are_logits = not output.scale and all(map(says_logit, found.outputs[model].columns))
    return found.with_output(model, scale="logit") if are_logits else found


def find_given_labels(cases: Cases, roles: Roles, model: str, is_score_named: bool) -> Roles:
    """Find the labels that the model itself gave, beside its scores.

    None are taken if two models share a table, since the labels could be either model's.
    """
    frame, is_shared = cases.frame_of(model), len(roles.outputs) > 1 + len(cases.models_apart)
    if roles.outputs[model].has_threshold or is_shared:
        return roles
    named = predicted_candidates(
        unused_names(frame, roles, model), "" if roles.label_by_class else roles.label
    )
    found = [name for name in named if not (_holds_scores(frame, name) or names_matching([name], LABELS))]
    if not found:
        return roles
    name = only_candidate(
        found, frame, "the labels that the model gave", f"{roles.outputs[model].key}.predicted"
    )
    return roles.with_output(model, predicted=name, is_predicted_spare=True)


def _ask_about_unseen_labels(frame: Frame, names: list[str], score: dict[str, str]) -> None:
    """Ask about a column that may score a label which no case has, as leaving it out would hide its false
    alarms.
    """
    if has_prefix(score) and (others := columns_alike(names, score)):
        raise OpenQuestionError(
            f"{frame.location}: {listed(others.values())} could hold the score of a label that no case has. "
            "List every label in data.classes."
        )


def _holds_scores(frame: Frame, name: str) -> bool:
    with suppress(ReportgenError):
        column = frame.column(name, "data").head()
        return holds_vectors(column) and bool((read_vectors(column).values % 1).any())
    return False
