"""Finding a model's tuning rows, and checking that they are not the test rows again."""

from dataclasses import replace

import numpy as np

from reportgen.findings import about_data, about_model
from reportgen.predictions import Inputs, Predictions
from reportgen.report.model import Finding
from reportgen.settings.criteria import Rule
from reportgen.stats.arrays import Floats
from reportgen.stats.significance import are_too_alike

_SCORES_COMPARED = 200_000


def without_false_tuning(inputs: Inputs) -> Inputs:
    """Drop tuning data that is only the test data under another name, in whatever order."""
    test, tuning = inputs.test, inputs.tuning
    if tuning is None or tuning.candidate.score is None or test.candidate.score is None:
        return inputs
    same = len(tuning.label) == len(test.label) and tuning.label.sum() == test.label.sum()
    if same and np.array_equal(
        np.sort(tuning.candidate.score, axis=0), np.sort(test.candidate.score, axis=0)
    ):
        return replace(inputs, tuning=None)
    return inputs


def tuning_rows(inputs: Inputs, model: str) -> Predictions | None:
    shared = inputs.tuning if inputs.tuning and model in inputs.tuning.outputs else None
    return shared or inputs.own_tuning.get(model)


def overlap_without_ids(inputs: Inputs) -> list[Finding]:
    """Return a finding if labels and scores recur in the tuning rows more than by chance.

    The check is skipped if both tables have ids, as those show an overlap directly.
    """
    test, tuning = inputs.test, without_false_tuning(inputs).tuning
    is_tuned = any(isinstance(ask, Rule) and ask.uses_labels for ask in inputs.settings.thresholds.values())
    is_known = any(finding.code == about_data.TUNING_OVERLAP.code for finding in inputs.findings)
    have_ids = tuning and test.cases_sha256 and tuning.cases_sha256
    is_unseen = tuning and is_tuned and not (is_known or have_ids) and share_rows(test, tuning)
    return [about_model.TUNING_RESEMBLES_TEST()] if is_unseen else []


def share_rows(first: Predictions, other: Predictions) -> bool:
    """Say whether two tables have the same labels and outputs more often than by chance."""
    if first.candidate.score is None and first.task != "regression":
        return False
    scores = _top_score(first), _top_score(other)
    # Shared rows have the same score in both, so the highest scores show them as well as all would.
    rank = max(len(scores[0]) - _SCORES_COMPARED, 0)
    lowest = np.partition(scores[0], rank)[rank] if rank else -np.inf
    kept = [score >= lowest for score in scores]
    kinds = [
        score[rows] + 1j * one.label.reshape(len(score), -1)[rows].sum(axis=1)
        for one, score, rows in zip((first, other), scores, kept, strict=True)
    ]
    distinct, kind = np.unique(np.concatenate(kinds), return_inverse=True)
    counts = (
        np.bincount(own, None if one.sample.count is None else one.sample.count[rows], len(distinct)).astype(
            float
        )
        for one, rows, own in zip((first, other), kept, np.split(kind, [len(kinds[0])]), strict=True)
    )
    return are_too_alike(*counts)


def _top_score(rows: Predictions) -> Floats:
    output = rows.candidate.predicted if rows.candidate.score is None else rows.candidate.score
    assert output is not None
    return np.asarray(output.reshape(len(rows.label), -1).max(axis=1), dtype=np.float64)
