"""Which labels there are, and which of them each score or mark stands for. A place is never guessed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.sources.classification.class_order import could_count_from_one
from reportgen.sources.classification.classes import Classes, class_key, distinct_classes
from reportgen.sources.classification.outputs import Answers
from reportgen.sources.classification.truth import class_order
from reportgen.sources.columns.questions import OpenQuestionError
from reportgen.sources.columns.roles import Roles
from reportgen.sources.multilabel.label_sets import LabelSets
from reportgen.sources.values.categories import tidy
from reportgen.sources.values.column import Column
from reportgen.stats.arrays import Flags, Floats


@dataclass(frozen=True)
class LabelList:
    names: tuple[str, ...]
    places: tuple[str, ...] | None
    """The labels in the order of a list of scores or marks, if that is known."""

    def marks(self, sets: LabelSets, *, skip_unknown: bool = False) -> Flags:
        own = self._named(sets.names, sets.marks.shape[1], sets.column)
        if sets.is_complete:
            return sets.marks[:, self._order(own, sets.column.title, "marks")]
        marks = np.zeros((len(sets.marks), len(self.names)), bool)
        for name, rows, at in zip(own, sets.marks.T, Classes(self.names).positions(own), strict=True):
            if at is not None:
                marks[:, at] |= rows
            elif not skip_unknown:
                raise sets.column.refusal(
                    rows,
                    f"holds {quoted(name)}, which is not one of the labels {listed(self.names)}. Correct "
                    "it, or give that label a score or a place in data.classes.",
                )
        return marks

    def scores(self, answers: Answers, values: Floats) -> Floats:
        own = self._named(answers.classes, answers.width, answers.columns[0])
        order = self._order(own, f"{answers.key}.score", "scores")
        return values if order == sorted(order) else values[:, order]

    def _named(self, names: Sequence[str] | None, width: int, column: Column) -> Sequence[str]:
        if names is not None:
            return names
        if self.places is None:
            raise _which_order(column, width)
        if len(self.places) != width:
            raise ReportgenError(
                f"{column.title}: has {width} places a row, but the labels are {listed(self.places)}. Give "
                "one place to each label."
            )
        return self.places

    def _order(self, own: Sequence[str], where: str, what: str) -> list[int]:
        positions = [-1 if at is None else at for at in Classes(self.names).positions(own)]
        if sorted(positions) != list(range(len(self.names))):
            raise ReportgenError(
                f"{where}: it has {what} for {listed(own)}, but the labels are {listed(self.names)}. Give "
                "one for each label."
            )
        return sorted(range(len(own)), key=positions.__getitem__)


def find_labels(
    roles: Roles, truth: LabelSets, scores: Sequence[Answers], given: Sequence[LabelSets], like: Sequence[str]
) -> LabelList:
    """`given` are the labels that models gave; `like` those of the test data, when these are tuning rows."""
    places = class_order(roles) or (truth.names if truth.is_complete else None)
    by_place = [(one.columns[0], one.width) for one in scores if one.classes is None]
    by_place += [(one.column, one.marks.shape[1]) for one in (truth, *given) if one.names is None]
    named = [one.classes for one in scores if one.classes] + [
        one.names for one in given if one.names and one.is_complete
    ]
    if by_place and not places:
        if not all(class_key(name).isdigit() for names in named for name in names):
            raise _which_order(*by_place[0])
        places = _numbered(truth, *by_place[0], is_settled=bool(like))
    names = tuple(like or places or next(iter(named), ()))
    names = names or tuple(distinct_classes(*(one.names or () for one in (truth, *given))))
    if len({*map(tidy, names)} - {""}) < max(len(names), 2):
        raise ReportgenError(
            f"{truth.column.title}: a multilabel model needs two or more different labels, and these are "
            f"{listed(names) or 'none'}. List all in data.classes, or change task."
        )
    return LabelList(names, places)


def _numbered(truth: LabelSets, column: Column, width: int, *, is_settled: bool) -> tuple[str, ...]:
    """Places count from 0, if the true labels go by place or by such numbers."""
    numbers = tuple(map(str, range(width)))
    if truth.names is None or (
        {*truth.names} <= {*numbers} and (is_settled or not could_count_from_one(truth.names, width))
    ):
        return numbers
    raise _which_order(column, width)


def _which_order(column: Column, width: int) -> ReportgenError:
    return OpenQuestionError(
        f"{column.title}: cannot tell which label each of its {width} places stands for. List the labels in "
        "that order in data.classes."
    )
