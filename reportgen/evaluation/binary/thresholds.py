"""Turning the thresholds that were asked for into values, once per model."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import repeat

import numpy as np

from reportgen.evaluation.binary.rows import PREDICTED, BinaryRows, Cutoffs
from reportgen.evaluation.binary.threshold_rules import solve
from reportgen.evaluation.models import Model, Rows, questions, rows_of
from reportgen.predictions import Inputs, Predictions
from reportgen.settings.criteria import Rule
from reportgen.settings.model import DEFAULT_THRESHOLDS, Settings, threshold_name

Wanted = Mapping[str, float | Rule | None]


def wanted_thresholds(settings: Settings, test: Predictions) -> dict[str, float | Rule]:
    if settings.thresholds or test.is_multiclass:
        return settings.thresholds
    defaults = {"probability": DEFAULT_THRESHOLDS, "logit": (0.0,)}.get(test.candidate.scale or "", ())
    return {threshold_name(value): value for value in defaults}


def without_false_tuning(inputs: Inputs) -> Inputs:
    """The test data under another name, in any order, is no tuning data."""
    test, tuning = inputs.test, inputs.tuning
    if tuning is None or tuning.candidate.score is None or test.candidate.score is None:
        return inputs
    same = len(tuning.label) == len(test.label) and tuning.label.sum() == test.label.sum()
    if same and np.array_equal(
        np.sort(tuning.candidate.score, axis=0), np.sort(test.candidate.score, axis=0)
    ):
        return replace(inputs, tuning=None)
    return inputs


def candidate_model(inputs: Inputs, wanted: Wanted) -> Model:
    beta, test, tuning = inputs.settings.beta, inputs.test, inputs.tuning
    tuning_rows = rows_of(tuning, tuning.candidate, beta) if tuning else None
    return _solved(rows_of(test, test.candidate, beta), tuning_rows, wanted, beta)


def champion_model(inputs: Inputs, wanted: Wanted) -> Model | None:
    """The champion takes its own value where one is set, else the same number or rule."""
    beta, test, tuning = inputs.settings.beta, inputs.test, inputs.tuning
    if test.champion is None:
        return None
    own = inputs.settings.champion.thresholds if inputs.settings.champion else {}
    same_scale = test.champion.scale == test.candidate.scale
    shared = {name: ask if same_scale or isinstance(ask, Rule) else None for name, ask in wanted.items()}
    tuning_rows = rows_of(tuning, tuning.champion, beta) if tuning and tuning.champion else None
    model = _solved(rows_of(test, test.champion, beta), tuning_rows, shared | own, beta)
    if test.is_multiclass:
        return model
    if test.candidate.score is None:
        # Against hard labels, a champion with scores has the one threshold that it was given.
        return model._replace(cutoffs=[{PREDICTED: next(iter(own.values()), None)}])
    return model._replace(cutoffs=[{name: model.cutoffs[0][name] for name in wanted}])


def _solved(rows: Rows, tuning: Rows | None, wanted: Wanted, beta: float) -> Model:
    has_rules = any(isinstance(ask, Rule) for ask in wanted.values())
    tuning_questions = questions(tuning) if tuning and has_rules else repeat(None)
    pairs = zip(questions(rows), tuning_questions, strict=False)
    return Model(
        rows, [_cutoffs(question, tuned_on or question, wanted, beta) for question, tuned_on in pairs]
    )


def _cutoffs(rows: BinaryRows, tuning: BinaryRows, wanted: Wanted, beta: float) -> Cutoffs:
    cutoffs: dict[str, float | None] = {PREDICTED: None} if rows.predicted is not None else {}
    if rows.score is None:
        return cutoffs | dict.fromkeys(wanted)
    return cutoffs | {
        name: solve(ask, tuning, beta) if isinstance(ask, Rule) else ask for name, ask in wanted.items()
    }
