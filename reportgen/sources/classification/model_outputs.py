"""Convert one model's scores and predicted labels to an `Output`, and check that the two agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE, Output
from reportgen.report.model import Finding
from reportgen.settings.data_sections import DeclaredScale, Scale
from reportgen.sources.classification.classes import Classes, Labels, as_classes, read_labels
from reportgen.sources.column_names import confidence_partner
from reportgen.sources.frame import Frame
from reportgen.sources.questions import OpenQuestionError
from reportgen.sources.roles import OutputColumns, Roles
from reportgen.sources.values.column import Column
from reportgen.sources.values.numbers import (
    Numbers,
    read_complete_numbers,
    read_matrix,
    refuse_inexact_scores,
    top_columns,
)
from reportgen.sources.values.vectors import holds_vectors, read_vectors
from reportgen.stats.arrays import Flags, Floats, Indices

# Each probability may have been rounded to two places.
_ROUNDING_PER_CLASS = 0.00501
_MOST_ROUNDING = 0.05
# Arithmetic in low precision can take a probability this far past 0 or 1.
OVERSHOOT = 1.001e-4


@dataclass(frozen=True)
class Answers:
    """One model's scores and predicted labels as they were read, before the classes are settled."""

    key: str
    """The model's section of the settings, "data" or "champion", for use in messages."""
    columns: tuple[Column, ...] = ()
    scores: Numbers | None = None
    """The values are one score a row, or an array of rows by classes."""
    classes: tuple[str, ...] | None = None
    """The class of each score, if the columns, the cells or the settings name it."""
    predicted: Labels | None = None
    is_confidence: bool = False

    @property
    def width(self) -> int:
        """The number of scores in a row."""
        return 0 if self.scores is None else self.scores.values[0].size

    def refusal(self, wrong: Flags, problem: str) -> ReportgenError:
        row, at = divmod(int(wrong.argmax()), wrong[0].size)
        return self.columns[min(at, len(self.columns) - 1)].refusal(row, problem)


def read_answers(
    frame: Frame, roles: Roles, model: str, label: str | None, declared: Sequence[str]
) -> Answers:
    """Read one model's columns. `label` names the column of true labels in `frame`, if it has one."""
    output = roles.outputs[model]
    answers = Answers(key := output.key)
    if isinstance(output.score, dict):
        answers = _read_per_class(frame, output.score, key)
    elif output.score is not None:
        answers = _read_one_column(frame, output.score, key, label, declared)
    if output.predicted is not None:
        column = as_classes(frame.column(output.predicted, f"{key}.predicted"), roles)
        answers = replace(answers, predicted=read_labels(column, declared, are_answers=True).complete())
    if output.scale != "confidence":
        return answers
    if answers.width != 1 or answers.predicted is None:
        lacks = (
            f"one column as {key}.score" if answers.width != 1 else f"that class's column as {key}.predicted"
        )
        raise ReportgenError(f"{key}.scale: a confidence is about the predicted class. Give {lacks}.")
    return replace(answers, is_confidence=True)


def _read_scores(column: Column) -> Numbers:
    refuse_inexact_scores(column, scores := read_complete_numbers(column))
    return scores


def _read_per_class(frame: Frame, names: dict[str, str], key: str) -> Answers:
    if not names or len(set(names.values())) < len(names):
        raise ReportgenError(
            f"{key}.score: give each class a column of its own, not {listed(names.values())}."
        )
    columns = tuple(frame.columns(names.values(), f"{key}.score"))
    scores = read_matrix(columns) if len(columns) > 1 else _read_scores(columns[0])
    if not scores.are_complete_and_exact:
        for column in columns:
            _read_scores(column)  # This raises the error that names the faulty cell.
    return Answers(key, columns, scores, tuple(names))


def _read_one_column(
    frame: Frame, name: str, key: str, label: str | None, declared: Sequence[str]
) -> Answers:
    column = frame.column(name, f"{key}.score")
    if holds_vectors(column):
        vectors = read_vectors(column)
        values = vectors.values if vectors.values.shape[1] > 1 else vectors.values[:, 0]
        return Answers(
            key, (column,), Numbers(values, float(values.min()), float(values.max())), vectors.classes
        )
    scores = _read_scores(column)
    if (partner := confidence_partner(frame.table.names, column.name, label)) and scores.high <= 1:
        layout, predicted = partner
        if scores.low >= (0 if layout.confidence == "always" else 0.5):
            labels = read_labels(frame.column(predicted, key), declared).complete()
            return Answers(key, (column,), scores, predicted=labels, is_confidence=True)
    return Answers(key, (column,), scores)


def as_output(
    answers: Answers,
    classes: Classes,
    label: Flags | Indices,
    declared: DeclaredScale | None,
    findings: list[Finding],
) -> Output:
    """Put a model's scores on their scale and in the order of the classes, and code its predicted labels."""
    predicted = classes.code_answers(answers.predicted, label) if answers.predicted else None
    if answers.scores is None:
        return Output(predicted=predicted)
    if answers.width == 1 and not classes.is_binary and predicted is not None:
        findings.append(about_data.ONE_SCORE_UNUSED(column=answers.columns[0].name))
        return Output(predicted=predicted)
    if answers.scores.percentages:
        findings.append(about_data.PERCENTAGES(column=answers.columns[0].name))
    values, scale = on_scale(answers, answers.scores, declared, findings)
    if answers.width == 1:
        return Output(_positive_score(answers, values, predicted, classes, findings), scale, predicted)
    values = _in_class_order(answers, values, classes)
    if classes.is_binary:
        return Output(_from_two_scores(values, scale, findings), scale, predicted)
    if scale == "probability" and not _sums_to_one(answers, values, declared=declared is not None):
        findings.append(about_data.NOT_SUMMING_TO_ONE())
        scale = "raw"
    return Output(values, scale, top_columns(values) if predicted is None else predicted)


def on_scale(
    answers: Answers, scores: Numbers, declared: DeclaredScale | None, findings: list[Finding]
) -> tuple[Floats, Scale]:
    """Decide whether scores are probabilities or raw. Clip probabilities that were rounded past 0 or 1."""
    values = scores.values
    if declared == "raw" or declared == "logit":
        return values, declared
    if scores.low >= 0 and scores.high <= 1:
        return values, "probability"
    # Scores that are all tiny and lie on both sides of zero are raw, and must not be clipped.
    lowest = -OVERSHOOT if declared else -min(OVERSHOOT, scores.high / 100)
    if scores.low >= lowest and scores.high <= 1 + OVERSHOOT:
        findings.append(about_data.SCORES_CLIPPED(column=answers.columns[0].name))
        return values.clip(0, 1), "probability"
    if declared:
        raise answers.refusal(
            (values < lowest) | (values > 1 + OVERSHOOT),
            f"is not a {declared}, which lies between 0 and 1. Correct it, or set {answers.key}.scale to "
            "raw or logit.",
        )
    return values, "raw"


def _positive_score(
    answers: Answers,
    values: Floats,
    predicted: Flags | Indices | None,
    classes: Classes,
    findings: list[Finding],
) -> Floats:
    """Return the positive class's score from a single column, which may hold a confidence."""
    if not classes.is_binary:
        raise ReportgenError(
            f"{answers.columns[0].title}: one score cannot rank {len(classes.names)} labels "
            f"({listed(classes.names)}). Give {answers.key}.score a column per class, or use "
            f"{answers.key}.predicted; if there should be two labels, correct the others or list them in "
            f"data.ignore_labels. For amounts, use {answers.key}.predicted with --task regression."
        )
    if answers.classes and classes.positions(answers.classes) != [1]:
        raise ReportgenError(
            f"{answers.key}.score: it is the score of {quoted(answers.classes[0])}, but the positive class "
            f"is {quoted(classes.names[1])}. Give that class's score, or change data.positive."
        )
    if not answers.is_confidence or predicted is None:
        return values
    findings.append(about_data.CONFIDENCE_CONVERTED(column=answers.columns[0].name))
    # The result is rounded, because 1 - 0.9 falls just short of the threshold 0.1.
    opposite = np.round(1 - values.astype(float), 15 if values.dtype == float else 7).astype(values.dtype)
    return np.where(predicted, values, opposite)


def _in_class_order(answers: Answers, values: Floats, classes: Classes) -> Floats:
    positions = classes.positions(answers.classes or ())
    order = [at for at in positions if at is not None]
    if sorted(order) != list(range(len(classes.names))) or len(positions) != len(order):
        raise ReportgenError(
            f"{answers.key}.score: it has scores for {listed(answers.classes or ())}, but the classes are "
            f"{listed(classes.names)}. Give one score for each class."
        )
    return values if order == sorted(order) else values[:, np.argsort(order)]


def _from_two_scores(values: Floats, scale: Scale, findings: list[Finding]) -> Floats:
    """Return the positive class's score, or its excess over the other's if their sum varies."""
    negative, positive = values.T
    totals = negative + positive
    if scale == "probability" or (scale == "raw" and np.allclose(totals, totals[0], rtol=1e-3)):
        return np.ascontiguousarray(positive)
    findings.append(about_data.SCORES_SUBTRACTED())
    difference: Floats = positive - negative
    return difference


def misses_one(probabilities: Floats) -> Flags:
    """Return the rows whose probabilities sum to something further from 1 than rounding explains."""
    totals = probabilities.sum(axis=1, dtype=float)
    wrong: Flags = np.abs(totals - 1) > rounding_of_sum(probabilities.shape[1])
    return wrong


def rounding_of_sum(classes: int) -> float:
    return min(_ROUNDING_PER_CLASS * classes, _MOST_ROUNDING)


def _sums_to_one(answers: Answers, values: Floats, *, declared: bool) -> bool:
    wrong = misses_one(values)
    if declared and wrong.any():
        row, first = int(wrong.argmax()), answers.columns[0]
        raise ReportgenError(
            f"{first.location}, {first.place(row)}: the probabilities of the classes sum to "
            f"{values[row].sum():.4g}, not 1. Add any class that is missing from {answers.key}.score, or set "
            f"{answers.key}.scale to raw."
        )
    return not wrong.any()


# A class that is predicted in fewer rows than this may contradict its score by chance.
_ROWS_TO_CONTRADICT = 5


def drop_spare_decisions(
    outputs: Mapping[str, Output], roles: Roles, spare: Sequence[str], findings: list[Finding]
) -> dict[str, Output]:
    """Drop the `spare` models' decisions, which no setting asked for, if no model's are needed.

    They are needed when a model has no threshold set and decides differently from the usual threshold.
    """
    differing = [
        model
        for model, columns in roles.outputs.items()
        if not columns.has_threshold and roles.threshold is None
        if outputs[model].decides_otherwise(flags_low=columns.flags_low)
    ]
    if not differing:
        return {
            model: one._replace(predicted=None) if model in spare else one for model, one in outputs.items()
        }
    if outputs[CANDIDATE].predicted is None:
        raise ReportgenError(
            "champion.thresholds: the champion's own decisions are not those of the usual threshold, and the "
            "candidate gives none. Name the candidate's in data.predicted, or set thresholds and "
            "champion.thresholds to those that the two models use."
        )
    found = (roles.outputs[model] for model in differing)
    findings += [
        about_data.DECISIONS_INFERRED(column=one.predicted or "") for one in found if one.is_predicted_spare
    ]
    return dict(outputs)


def ask_about_reversed_scores(output: Output, columns: OutputColumns, location: str) -> None:
    """Ask if most flagged cases score behind most cleared ones, which no threshold could cause."""
    if not output.decides_otherwise(flags_low=columns.flags_low):
        return
    assert output.score is not None
    assert output.predicted is not None
    sign, rows = -1 if columns.flags_low else 1, len(output.score)
    pairs = zip(output.score.reshape(rows, -1).T, output.predicted.reshape(rows, -1).T, strict=True)
    if any(_is_reversed(sign * score, flags) for score, flags in pairs):
        raise OpenQuestionError(
            f"{location}: the cases that {quoted(columns.predicted)} flags have the "
            f"{'higher' if columns.flags_low else 'lower'} scores in {listed(columns.score_columns)}. Check "
            f"which class {columns.key}.score is for, and {columns.key}.direction. If it is the chance of "
            f"the predicted class, set {columns.key}.scale to confidence."
        )


def _is_reversed(score: Floats, flags: Flags) -> bool:
    is_mixed = flags.any() and not flags.all()
    return bool(is_mixed and np.quantile(score[flags], 0.75) < np.quantile(score[~flags], 0.25))


def with_checked_classes(
    output: Output, columns: OutputColumns, classes: Sequence[str], location: str, findings: list[Finding]
) -> Output:
    """Check a multiclass model's decisions against its highest scores.

    Inferred decisions that differ only in how they break ties are replaced by the highest score's class.
    """
    assert output.score is not None
    assert output.predicted is not None
    predicted, top = output.predicted, top_columns(output.score)
    if not (rows := np.flatnonzero(predicted != top)).size:
        return output
    if len(crossed := _crossed_classes(predicted, top, len(classes))) > 1:
        raise OpenQuestionError(
            f"{location}: where {quoted(columns.predicted)} says {listed(classes[at] for at in crossed)}, "
            "another class mostly has the highest score, so the scores may be in another order. Give each "
            f"class its column in {columns.key}.score, or list their order in data.classes; or name only "
            f"{columns.key}.predicted."
        )
    if not columns.is_predicted_spare:
        return output
    given = predicted[rows]
    if given.max() < len(classes) and (output.score[rows, given] == output.score[rows, top[rows]]).all():
        return output._replace(predicted=top)
    findings.append(about_data.DECISIONS_INFERRED(column=columns.predicted or ""))
    return output


def _crossed_classes(predicted: Indices, top: Indices, classes: int) -> list[int]:
    """Return the classes whose scores seem to be in another class's column.

    Such a class is mostly predicted when it lacks the top score, and mostly not predicted when it has it. A
    rule that favours a costly class causes only one of the two for any class, so it passes.
    """
    given, leading, both = (
        np.bincount(codes, minlength=classes)[:classes] for codes in (predicted, top, top[predicted == top])
    )
    is_crossed = (2 * both < given) & (2 * both < leading)
    is_most = 2 * given[is_crossed].sum() > given.sum()
    return np.flatnonzero(is_crossed & (is_most | (given >= _ROWS_TO_CONTRADICT))).tolist()


def adds_to_scores(output: Output, task: str) -> bool:
    """Say whether the decisions that were read are still in use, and so belong in the report's settings."""
    if task != "multiclass" or output.score is None or output.predicted is None:
        return output.predicted is not None
    return not np.array_equal(output.predicted, top_columns(output.score))
