"""Turning the thresholds that were asked for into values, once per model."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from reportgen.errors import quoted, suggestion
from reportgen.evaluation.binary.rows import PREDICTED, BinaryRows, Cutoffs
from reportgen.evaluation.binary.threshold_rules import solve
from reportgen.predictions import CHAMPION, Inputs
from reportgen.report.figures import Estimate
from reportgen.report.model import Threshold
from reportgen.settings.criteria import Rule

Wanted = Mapping[str, float | Rule]


def own_values(inputs: Inputs, model: str) -> Mapping[str, float]:
    champion = inputs.settings.champion
    given = champion.thresholds if champion and model == CHAMPION else {}
    return {name: value for name, value in given.items() if not isinstance(value, dict)}


def judges_own_decisions(inputs: Inputs) -> bool:
    """No threshold is set, and the usual one would not give the decisions that came with the scores."""
    settings, outputs, candidate = inputs.settings, inputs.test.outputs, inputs.test.candidate
    if settings.thresholds or settings.operating or candidate.score is None or candidate.predicted is None:
        return False
    if inputs.frozen:
        return "tp" in inputs.frozen.overall
    return any(
        one.decides_otherwise(flags_low=settings.flags_low_scores(name)) for name, one in outputs.items()
    )


def lacking_decisions(inputs: Inputs) -> Iterator[str]:
    """A recheck must not fall back on a threshold that the signed model was seen not to use."""
    signed, settings, candidate = inputs.frozen, inputs.settings, inputs.test.candidate
    if not signed or settings.thresholds or settings.operating or candidate.predicted is not None:
        return
    usual = next(iter(signed.at.values()), {})
    if "tp" in signed.overall and any(signed.overall[key] != usual.get(key) for key in ("tp", "fp")):
        yield (
            "data.predicted: the earlier report judged the model's own decisions, and the new data has only "
            "scores. Name their column with --set data.predicted=COLUMN."
        )


def direction_problems(inputs: Inputs) -> Iterator[str]:
    """A champion that is read upside down would make any candidate look good."""
    ours, theirs = inputs.test.candidate, inputs.test.outputs.get(CHAMPION)
    champion = inputs.settings.champion
    if not inputs.settings.flags_low_scores():
        return
    if ours.score is None:
        yield "data.direction: the model gives labels, not scores. Name a score column, or remove it."
    elif theirs and theirs.scale not in (None, ours.scale) and not (champion and champion.direction):
        yield (
            f"champion.direction: the champion's scale is {theirs.scale}, and the candidate's {ours.scale}. "
            "Say whether its higher or its lower scores are the positive ones."
        )


def cutoffs_of(model: str, rows: BinaryRows, tuning: BinaryRows, wanted: Wanted, inputs: Inputs) -> Cutoffs:
    """A model takes its own value where one is set, else the candidate's number or rule."""
    same_scale = inputs.test.outputs[model].scale == inputs.test.candidate.scale
    same_scale &= inputs.settings.flags_low_scores(model) == inputs.settings.flags_low_scores()
    asked = {name: ask if same_scale or isinstance(ask, Rule) else None for name, ask in wanted.items()}
    asked |= own_values(inputs, model)
    cutoffs: dict[str, float | None] = {PREDICTED: None} if rows.predicted is not None else {}
    if rows.score is None:
        return cutoffs | dict.fromkeys(asked)
    if inputs.frozen:
        signed = {name: inputs.frozen.at[name].get("threshold", Estimate()).value for name in asked}
        return cutoffs | {name: rows.turned(value) for name, value in signed.items()}
    beta = inputs.settings.beta
    return cutoffs | {
        name: solve(ask, tuning, beta) if isinstance(ask, Rule) else rows.turned(ask)
        for name, ask in asked.items()
    }


def of_class(inputs: Inputs, position: int) -> Inputs:
    """With the frozen thresholds of one class or label."""
    frozen = inputs.frozen
    return replace(inputs, frozen=frozen.classes[inputs.test.classes[position]]) if frozen else inputs


def as_asked(wanted: Wanted, inputs: Inputs) -> tuple[Threshold, ...]:
    rows: Literal["tuning", "test"] = "tuning" if inputs.tuning else "test"
    return tuple(
        Threshold(
            name=name, value=None, rule=ask, solved_on=rows if ask.is_solved and not inputs.frozen else None
        )
        if isinstance(ask, Rule)
        else Threshold(name=name, value=ask)
        for name, ask in wanted.items()
    )


def threshold_problems(wanted: Wanted, inputs: Inputs, *, are_probabilities: bool) -> Iterator[str]:
    if wanted and inputs.test.candidate.score is None:
        yield "thresholds: the model gives labels, not scores. Name a score column, or remove the thresholds."
    for name, ask in wanted.items():
        if are_probabilities and not isinstance(ask, Rule) and not 0 <= ask <= 1:
            yield (
                f"thresholds.{name}: {ask:g} lies outside the scores, which are probabilities. "
                "Write 70% as 0.7, or set data.scale to raw."
            )
        if isinstance(ask, Rule) and ask.per_label:
            yield f"thresholds.{name}.per_label: this is for multilabel models. Give one number or rule."
    for name, given in inputs.settings.champion.thresholds.items() if inputs.settings.champion else ():
        if isinstance(given, dict):
            yield f"champion.thresholds.{name}: values by label are for multilabel models. Give one number."
    if (operating := inputs.settings.operating) is not None and operating not in wanted:
        yield f"operating: no threshold {quoted(operating)}. {suggestion(operating, wanted)}"


def unknown_own_values(wanted: Wanted, inputs: Inputs) -> Iterator[str]:
    for name in own_values(inputs, CHAMPION).keys() - wanted.keys():
        yield f"champion.thresholds: no threshold {quoted(name)}. {suggestion(name, wanted)}"
