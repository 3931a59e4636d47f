"""A score under a name that no layout knows, such as `Probability_Malignant`."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.sources.classification.classes import class_key, read_labels, usual_positive
from reportgen.sources.columns.frame import Frame
from reportgen.sources.columns.inference import holds_scores
from reportgen.sources.layouts import folded
from reportgen.sources.name_words import says_models_score, says_score, subject
from reportgen.sources.values.numbers import read_numbers
from reportgen.sources.values.vectors import holds_vectors


def worded_scores(
    frame: Frame,
    names: Sequence[str],
    answers: Sequence[str],
    classes: Sequence[str],
    positive: str | None,
    scale: str | None,
) -> list[str]:
    """`answers` are the columns of predicted labels. An input such as `credit_score` must not pass."""
    frame.load(worded := [*filter(says_score, names)])
    worded = [name for name in worded if holds_scores(frame, name)]
    if scale == "confidence":
        return worded
    if vectors := [
        name for name in filter(says_models_score, worded) if holds_vectors(frame.column(name, "data"))
    ]:
        return vectors
    positive = class_key(positive or usual_positive(classes) or "")
    if len(answers) == 1 and positive:
        return [name for name in worded if decides(frame, name, answers[0], positive)]
    negatives = {folded(class_key(name)) for name in classes} - {folded(positive)} if positive else set()
    return [name for name in filter(says_models_score, worded) if class_key(subject(name)) not in negatives]


def decides(frame: Frame, score: str, answer: str, positive: str, *, flags_low: bool = False) -> bool:
    """Whether some threshold on the score gives the model's own answers."""
    with suppress(ReportgenError):
        scores, answers = frame.first_rows([score, answer])
        values, said = read_numbers(scores).values * (-1 if flags_low else 1), read_labels(answers)
        flagged = said.categories.rows([class_key(value) == positive for value in said.categories.values])
        known = ~np.isnan(values) & ~said.categories.rows(said.missing)
        above, below = values[known & flagged], values[known & ~flagged]
        return bool(above.size and below.size and above.min() >= below.max() and above.max() > below.min())
    return False
