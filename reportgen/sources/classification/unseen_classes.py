"""The score of a class that no test case has. Left out, it would make every such answer look right."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from reportgen.errors import ReportgenError, listed
from reportgen.settings.data_sections import ScoreColumns
from reportgen.sources.classification.outputs import misses_one
from reportgen.sources.columns.frame import Frame
from reportgen.sources.columns.questions import OpenQuestionError
from reportgen.sources.layouts import LAYOUTS, class_pattern
from reportgen.sources.values.categories import natural_order
from reportgen.sources.values.numbers import read_numbers
from reportgen.stats.arrays import Floats

_ROUNDING = 0.05


def with_unseen_classes(frame: Frame, names: Sequence[str], score: ScoreColumns) -> ScoreColumns:
    """`prob_owl` is one and `prob_max` is not: only the first completes each row's sum."""
    if not isinstance(score, dict):
        return score
    seen, others = set(score.values()), columns_alike(names, score)
    if not others or not misses_one(_side_by_side(_numbers(frame, [*seen]))).any():
        return score
    numbers = _numbers(frame, [*seen, *others.values()])
    rest = 1 - sum(numbers[name] for name in seen)
    others = {name: column for name, column in others.items() if np.nansum(numbers[column] % 1) > 0}
    whole = score | {
        name: column
        for name, column in others.items()
        if not ((numbers[column] < 0) | (numbers[column] > rest + _ROUNDING)).any()
    }
    if not misses_one(_side_by_side({name: numbers[name] for name in whole.values()})).any():
        return {name: whole[name] for name in sorted(whole, key=natural_order)}
    if others and has_prefix(score):
        raise OpenQuestionError(
            f"{frame.location}: {listed(others.values())} could hold the score of a class that no case has. "
            "List every class in data.classes."
        )
    return score


def columns_alike(names: Sequence[str], score: dict[str, str]) -> dict[str, str]:
    """The other columns that are named as these scores are, by the class that they would be of."""
    pattern, seen = _pattern(score), set(score.values())
    return {found[1]: name for name in names if name not in seen and (found := pattern.fullmatch(name))}


def has_prefix(score: dict[str, str]) -> bool:
    """Or a suffix. If scores go by the bare names of classes, any column is alike."""
    return not _pattern(score).fullmatch("x")


def _pattern(score: dict[str, str]) -> re.Pattern[str]:
    patterns = [class_pattern(template) for layout in LAYOUTS for template in layout.per_class]
    fitting = [one for one in patterns if all(map(one.fullmatch, score.values()))]
    return max(fitting, key=lambda one: len(one.pattern))


def _numbers(frame: Frame, names: Sequence[str]) -> dict[str, Floats]:
    """All NaN for a column that holds no numbers."""
    numbers = {}
    for name, column in zip(names, frame.first_rows(names), strict=True):
        numbers[name] = np.full(column.rows, np.nan)
        with suppress(ReportgenError):
            numbers[name] = read_numbers(column).values
    return numbers


def _side_by_side(numbers: dict[str, Floats]) -> Floats:
    return np.column_stack([*numbers.values()])
