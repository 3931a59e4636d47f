"""Check a model's own decisions against its scores: whether the two agree, and whether both are needed."""

from collections.abc import Mapping, Sequence

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE, Output
from reportgen.report.model import Finding
from reportgen.sources.questions import OpenQuestionError
from reportgen.sources.roles import OutputColumns, Roles
from reportgen.sources.values.numbers import top_columns
from reportgen.stats.arrays import Flags, Floats, Indices

# A class that is predicted in fewer rows than this may contradict its score by chance.
_ROWS_TO_CONTRADICT = 5


def drop_spare_decisions(
    outputs: Mapping[str, Output], roles: Roles, spare: Sequence[str], findings: list[Finding]
) -> dict[str, Output]:
    """Drop the decisions of the `spare` models, which no setting asked for, if no model's decisions are
    needed.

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
            f"{'higher' if columns.flags_low else 'lower'} scores in {listed(columns.columns[:-1])}. Check "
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
