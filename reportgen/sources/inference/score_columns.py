"""Find a classifier's output columns by their names: one score, a score per class, or a predicted label."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from reportgen.errors import ReportgenError, listed
from reportgen.predictions import CANDIDATE
from reportgen.settings.data_sections import ScoreColumns
from reportgen.sources.classification.classes import (
    Labels,
    ask_about_padding,
    class_key,
    class_order,
    classes_seen,
    declared_classes,
    distinct_classes,
    read_labels,
    read_true_labels,
    usual_positive,
    which_is_positive,
)
from reportgen.sources.classification.model_outputs import misses_one
from reportgen.sources.column_names import (
    LAYOUTS,
    Layout,
    class_pattern,
    layouts_for,
    names_matching,
    normalised,
    output_candidates,
    predicted_candidates,
    says_logit,
    says_models_score,
    says_score,
    subject,
)
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.multilabel_reader import read_true_sets
from reportgen.sources.questions import OpenQuestionError, only_candidate
from reportgen.sources.roles import Roles
from reportgen.sources.values.categories import natural_order
from reportgen.sources.values.column import Column, is_text, matches
from reportgen.sources.values.numbers import as_floats, read_numbers, unwrap_single_values
from reportgen.sources.values.vectors import holds_vectors, read_vectors
from reportgen.stats.arrays import Floats, row_blocks

_WEKA_CLASS = re.compile(r"(\d+):.+")
_ROUNDING = 0.05


def infer_classifier_output(cases: Cases, roles: Roles, model: str) -> Roles:
    labels = read_true_labels(cases.labels, roles, declared_classes(roles))
    if not (seen := classes_seen(labels, roles)):
        raise ReportgenError(
            f"{labels.column.title}: every label is missing or in data.ignore_labels. Check that it is the "
            "right column."
        )
    classes = class_order(roles) or seen
    try:
        found = _with_columns(cases, roles, model, labels, classes)
    except OpenQuestionError as question:
        # If there is a column of predictions, it may hold -1, so that is not asked about until it is read.
        could_predict = predicted_candidates(cases.frame_of(model).table.names, roles.label)
        ask_about_padding(labels, classes, declared_classes(roles), classes if could_predict else ())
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
    # In a competition's submission file, the score column has the same name as the label.
    same_name = cases.has_labels_apart and frame.find(label)
    if same_name and not output_candidates(frame.table.names, same_name) and holds_scores(frame, same_name):
        return roles.with_output(model, score=same_name)
    names = possible_outputs(frame, roles)
    found_scores = score_candidates(names, label, classes, roles.positive)
    if not class_order(roles):
        found_scores = [_with_unseen_classes(frame, names, one) for one in found_scores]
    predicted = predicted_candidates(names, label)
    answers = [name for name in predicted if not holds_scores(frame, name)]
    if not found_scores and (answers or not predicted):
        found_scores = [*_scores_by_name_words(frame, names, answers, classes, roles.positive, output.scale)]
    if len(classes) > 2:
        per_class = [
            one for one in found_scores if isinstance(one, dict) or holds_vectors(frame.column(one, key))
        ]
        found_scores = per_class if per_class or predicted else found_scores
    if found_scores:
        _require_one_score(
            found_scores, frame, "the score", "--score or data.score" if key == "data" else f"{key}.score"
        )
        partner = answers[0] if output.scale == "confidence" and len(answers) == 1 else None
        return roles.with_output(model, score=found_scores[0], predicted=partner)
    remedy = "--score or --predicted" if key == "data" else f"{key}.score or {key}.predicted"
    if key == "data" and not (predicted or roles.is_recheck):
        remedy += ", or have a model score the table with --model URI --predict"
    name = only_candidate(predicted, frame, "the model's score or predicted label", remedy)
    return roles.with_output(model, **{"predicted" if name in answers else "score": name})


def possible_outputs(frame: Frame, roles: Roles) -> list[str]:
    """Return the columns that could hold a model's output: the candidate's, and those with no role yet."""
    return frame.names_except(roles.with_output(CANDIDATE, score=None, predicted=None).columns)


def _require_one_score(found: Sequence[ScoreColumns], frame: Frame, role: str, remedy: str) -> None:
    """Ask the user to choose unless exactly one score, or one set of scores by class, was found."""
    only_candidate([" + ".join(_columns(one)) for one in found], frame, role, remedy)


def score_candidates(
    names: Sequence[str], label: str, classes: Sequence[str], positive: str | None
) -> list[ScoreColumns]:
    """Return each score, or set of scores by class, that a known layout finds among these columns."""
    found_scores: list[ScoreColumns] = []
    spelled = {normalised(class_key(name)): name for name in classes}
    for layout in layouts_for(names):
        per_class = [
            score
            for template in layout.per_class
            if (score := _per_class(names, template, layout, label, classes, spelled, positive))
        ]
        single = names_matching(names, layout.score, label)
        found_scores += [score for score in (*single, *per_class) if score not in found_scores]
        if per_class and layout.confidence:
            found_scores = [score for score in found_scores if score not in single]
    mapped = {name for score in found_scores if isinstance(score, dict) for name in score.values()}
    found_scores = [score for score in found_scores if isinstance(score, dict) or score not in mapped]
    # Logits beside probabilities repeat them on another scale, so the probabilities are preferred.
    return [one for one in found_scores if not all(map(says_logit, _columns(one)))] or found_scores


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
    """Find the columns that fit one template: a column for every class, or else just the positive class's."""
    pattern = class_pattern(template.replace("{label}", normalised(label)))
    answers = names_matching(filter(pattern.fullmatch, names), layout.predicted, label)
    if layout.only_with:
        spelled = {found[1]: name for name in classes if (found := _WEKA_CLASS.fullmatch(name))}
    numbered = all(key.isdigit() for key in spelled) and template != "{class}"
    columns = {}
    for name in names:
        if (match := pattern.fullmatch(name)) and name not in answers:
            key = normalised(class_key(match[1]))
            if key in spelled or layout.names_classes or (numbered and key.isdigit()):
                columns[spelled.get(key, match[1])] = name
    if len(columns) > 1 and columns.keys() >= set(classes):
        return {name: columns[name] for name in sorted(columns, key=natural_order)}
    if len(classes) > 2 or template == "{class}" or len(columns.keys() | set(classes)) > 2:
        return None
    wanted = class_key(positive or usual_positive(classes) or "")
    return next((column for name, column in columns.items() if class_key(name) == wanted), None)


def _with_unseen_classes(frame: Frame, names: Sequence[str], score: ScoreColumns) -> ScoreColumns:
    """Add the scores of classes that no test case has. Without them, a wrong answer could look right.

    A column such as `prob_owl` is added and `prob_max` is not, because only the first brings each row's sum
    to 1.
    """
    if not isinstance(score, dict):
        return score
    seen, others = set(score.values()), _columns_alike(names, score)
    if not others or not misses_one(np.column_stack([*_first_numbers(frame, [*seen]).values()])).any():
        return score
    numbers = _first_numbers(frame, [*seen, *others.values()])
    rest = 1 - sum(numbers[name] for name in seen)
    others = {name: column for name, column in others.items() if np.nansum(numbers[column] % 1) > 0}
    whole = score | {
        name: column
        for name, column in others.items()
        if not ((numbers[column] < 0) | (numbers[column] > rest + _ROUNDING)).any()
    }
    if not misses_one(np.column_stack([numbers[name] for name in whole.values()])).any():
        return {name: whole[name] for name in sorted(whole, key=natural_order)}
    if others and _has_prefix(score):
        raise OpenQuestionError(
            f"{frame.location}: {listed(others.values())} could hold the score of a class that no case has. "
            "List every class in data.classes."
        )
    return score


def _columns_alike(names: Sequence[str], score: dict[str, str]) -> dict[str, str]:
    """Return the other columns that are named in the same pattern as these scores, keyed by their class."""
    pattern, seen = _pattern(score), set(score.values())
    return {found[1]: name for name in names if name not in seen and (found := pattern.fullmatch(name))}


def _has_prefix(score: dict[str, str]) -> bool:
    """Say whether the scores' names have a prefix or suffix.

    Bare class names form a pattern that any column fits.
    """
    return not _pattern(score).fullmatch("x")


def _pattern(score: dict[str, str]) -> re.Pattern[str]:
    patterns = [class_pattern(template) for layout in LAYOUTS for template in layout.per_class]
    fitting = [one for one in patterns if all(map(one.fullmatch, score.values()))]
    return max(fitting, key=lambda one: len(one.pattern))


def _first_numbers(frame: Frame, names: Sequence[str]) -> dict[str, Floats]:
    """Read the first rows of each column as numbers. A column of anything else is all NaN."""
    numbers = {}
    for name, column in zip(names, frame.first_rows(names), strict=True):
        numbers[name] = np.full(column.rows, np.nan)
        with suppress(ReportgenError):
            numbers[name] = read_numbers(column).values
    return numbers


def _scores_by_name_words(
    frame: Frame,
    names: Sequence[str],
    answers: Sequence[str],
    classes: Sequence[str],
    positive: str | None,
    scale: str | None,
) -> list[str]:
    """Find a score under a name that no layout knows, such as `Probability_Malignant`.

    An input such as `credit_score` must not pass, so a score has to explain the predicted labels in
    `answers`, or have a name that points to a model.
    """
    worded = [name for name in names if says_score(name) and holds_scores(frame, name)]
    if scale == "confidence":
        return worded
    if vectors := [
        name for name in filter(says_models_score, worded) if holds_vectors(frame.column(name, "data"))
    ]:
        return vectors
    positive = class_key(positive or usual_positive(classes) or "")
    if len(answers) == 1 and positive:
        return [name for name in worded if threshold_explains(frame, name, answers[0], positive)]
    negatives = (
        {normalised(class_key(name)) for name in classes} - {normalised(positive)} if positive else set()
    )
    return [name for name in filter(says_models_score, worded) if class_key(subject(name)) not in negatives]


def threshold_explains(
    frame: Frame, score: str, answer: str, positive: str, *, flags_low: bool = False
) -> bool:
    """Say whether some threshold on the score gives exactly the model's own answers."""
    with suppress(ReportgenError):
        scores, answers = frame.first_rows([score, answer])
        values, said = read_numbers(scores).values * (-1 if flags_low else 1), read_labels(answers)
        flagged = said.categories.rows([class_key(value) == positive for value in said.categories.values])
        known = ~np.isnan(values) & ~said.missing_rows
        above, below = values[known & flagged], values[known & ~flagged]
        return bool(above.size and below.size and above.min() >= below.max() and above.max() > below.min())
    return False


def holds_scores(frame: Frame, name: str) -> bool:
    """Say whether a column holds fractions or vectors.

    A name such as `prediction` does not tell, as it holds labels in one script and probabilities in the next.
    """
    with suppress(ReportgenError):
        if holds_vectors(column := unwrap_single_values(frame.column(name, "data"))):
            return not _holds_mostly_words(column.head())
        # A column of floats is looked at chunk by chunk, so that reading stops at the first fraction.
        are_floats = column.is_stored_as_floats
        parts = map(as_floats, column.chunks()) if are_floats else row_blocks(read_numbers(column).values)
        return any((some > np.floor(some)).any() for some in parts)
    return False


def _holds_mostly_words(column: Column) -> bool:
    """Tell a language model's answers, a few of which may start with a bracket, from a column of lists."""
    if not is_text((cells := column.whole()).type):
        return False
    is_filled, is_list = (matches(cells, one) for one in (r"\S", r"^\s*[\[{]"))
    return bool(2 * is_list.sum() < is_filled.sum())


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
    ] or [name for name in predicted if holds_label_scores(frame, name)]
    if not readings:
        remedy = f"{output.key}.score, a column for each label, or {output.key}.predicted"
        return roles.with_output(
            model, predicted=only_candidate(predicted, frame, "the model's answers", remedy)
        )
    _require_one_score(readings, frame, "the scores", f"{output.key}.score")
    if isinstance(score := readings[0], dict) and not is_complete:
        _ask_about_unseen_labels(frame, names, score)
    found = roles.with_output(model, score=score)
    are_logits = not output.scale and all(map(says_logit, found.outputs[model].columns))
    return found.with_output(model, scale="logit") if are_logits else found


def _ask_about_unseen_labels(frame: Frame, names: list[str], score: dict[str, str]) -> None:
    """Ask about a column that may score a label which no case has, as its false alarms would be hidden."""
    if _has_prefix(score) and (others := _columns_alike(names, score)):
        raise OpenQuestionError(
            f"{frame.location}: {listed(others.values())} could hold the score of a label that no case has. "
            "List every label in data.classes."
        )


def holds_label_scores(frame: Frame, name: str) -> bool:
    """Say whether a column holds lists of fractions, and so scores and not the labels that were given."""
    with suppress(ReportgenError):
        column = frame.column(name, "data").head()
        return holds_vectors(column) and bool((read_vectors(column).values % 1).any())
    return False
