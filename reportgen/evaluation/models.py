"""Measuring the candidate and the champion on any rows, whether the task is binary or multiclass."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reportgen.evaluation.binary.differences import Pair, differences
from reportgen.evaluation.binary.metrics import measure
from reportgen.evaluation.binary.rows import BinaryRows, Cutoffs
from reportgen.evaluation.multiclass.metrics import MulticlassRows, overall_differences, overall_figures
from reportgen.predictions import Output, Predictions
from reportgen.report.figures import Figures, Results

Rows = BinaryRows | MulticlassRows


class Model(NamedTuple):
    """One model's rows, with its thresholds for each question: one if binary, else one per class."""

    rows: Rows
    cutoffs: Sequence[Cutoffs]


def rows_of(predictions: Predictions, output: Output, beta: float) -> Rows:
    if predictions.is_multiclass:
        return MulticlassRows(predictions, output, beta)
    return BinaryRows.of(predictions, output)


def questions(rows: Rows) -> Iterator[BinaryRows]:
    """The yes-or-no questions that the model answers."""
    if isinstance(rows, BinaryRows):
        return iter([rows])
    return map(rows.against_rest, range(len(rows.predictions.classes)))


def results_for(models: Iterable[Model], beta: float) -> list[Results]:
    wholes: list[tuple[Sequence[str], Figures]] = []

    def parts() -> Iterator[tuple[BinaryRows, Cutoffs]]:
        for rows, cutoffs in models:
            if isinstance(rows, MulticlassRows):
                wholes.append((rows.predictions.classes, overall_figures(rows)))
            yield from zip(questions(rows), cutoffs, strict=True)

    return _nested(measure(parts(), beta), wholes)


def results_of_one(model: Model, beta: float) -> Results:
    return results_for([model], beta)[0]


def differences_for(pairs: Iterable[tuple[Model, Model]], beta: float) -> list[Results]:
    wholes: list[tuple[Sequence[str], Figures]] = []

    def parts() -> Iterator[Pair]:
        for (ours, our_cutoffs), (theirs, their_cutoffs) in pairs:
            if isinstance(ours, MulticlassRows) and isinstance(theirs, MulticlassRows):
                wholes.append((ours.predictions.classes, overall_differences(ours, theirs)))
            yield from map(Pair, questions(ours), questions(theirs), our_cutoffs, their_cutoffs)

    return _nested(differences(parts(), beta), wholes)


def _nested(answers: list[Results], wholes: list[tuple[Sequence[str], Figures]]) -> list[Results]:
    """Put each class's results under those of its multiclass whole."""
    if not wholes:
        return answers
    remaining = iter(answers)
    return [
        Results.model_construct(overall=overall, at={}, classes={name: next(remaining) for name in classes})
        for classes, overall in wholes
    ]
